"""The proof that basis words are as short as they can be.

A level holds the words of one length. The candidates for it are the basis words of the level before, each with one
more letter. The words are shortest when every candidate that was left out lies, over ℚ, in the span of the basis words
that are no longer than it is.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import eq

from psrcheck.budget import count_step, tick
from psrcheck.linalg.automaton import Automaton, Maps, Path, Walk
from psrcheck.linalg.dense import whole_matrix
from psrcheck.linalg.field import Vector
from psrcheck.linalg.subspace import Subspace

SHALLOW = 12
"""Up to this length, the exact span of every level costs too little to be worth avoiding."""
FEW = 16
"""The most dimensions that the candidates left out are followed for."""
ALLOWANCE = 1_000_000
"""An echelon form that takes more work than this has long numbers. Each level's rank is then found without one."""
MOST_CELLS = 20_000_000


class _TooLongError(Exception):
    pass


class _Rationed(Subspace):
    allowance = math.inf

    def residual(self, vector: Vector) -> Vector:
        if self.work > self.allowance:
            raise _TooLongError
        return super().residual(vector)


def levels(maps: Maps, depth: int, allowance: float = math.inf) -> Iterator[Subspace]:
    """The exact span of the words up to each length from 0 to `depth`, as one subspace that grows.

    It moves echelon rows, not word vectors, because their numbers are usually far smaller.
    """
    if isinstance(maps, Automaton) and depth:
        maps = maps.factored().parts
    space, old = _Rationed([maps.start]), set[int]()
    space.allowance = allowance
    yield space
    for length in range(1, depth + 1):
        count_step(f"proving length {length:,} of {depth:,}")
        frontier = [space.row(pivot) for pivot in space.pivots if pivot not in old]
        if not frontier and length > 1:
            return
        old = set(space.tails)
        space.extend(image for row in frontier for _, image in maps.images(row))
        space.extend(maps.more_starts.values() if length == 1 else ())
        yield space


def misses_nothing(maps: Maps, words: Sequence[Path], depth: int | None = None) -> bool:
    """Whether each level up to `depth` has as many of these independent words as it has dimensions over ℚ.

    The last level is left out: it is complete if the words span the closure, and unfinished if the search stopped.
    """
    if not words:
        return True
    last = len(words[-1]) - 1 if depth is None else min(depth, len(words[-1]) - 1)
    counts = Counter(map(len, words))
    # A level that kept every candidate has missed none.
    letters, starts = len(maps.letters), len(maps.more_starts)
    doubtful = max(
        (k for k in range(1, last + 1) if counts[k] < counts[k - 1] * letters + (k == 1) * starts), default=0
    )
    if doubtful > SHALLOW:
        doubtful = _last_surprise(maps, words, doubtful)
    expected = accumulate(counts[length] for length in range(doubtful + 1))
    return all(map(eq, _dimensions(maps, words, doubtful), expected))


def _dimensions(maps: Maps, words: Sequence[Path], depth: int) -> Iterator[int]:
    """That of each level over ℚ, provided that the words span those before it."""
    parts = maps.factored().parts if isinstance(maps, Automaton) and 0 < depth <= SHALLOW else None
    has_ranks = parts and parts.is_rational and parts.size * parts.entries <= MOST_CELLS
    done = 0
    try:
        for space in levels(maps, depth, ALLOWANCE if has_ranks else math.inf):
            yield len(space)
            done += 1
    except _TooLongError:
        assert parts
        walk = Walk(maps)
        for length in range(done, depth + 1):
            count_step(f"proving length {length:,} of {depth:,}")
            yield _rank_after(parts, [walk[word] for word in words if len(word) < length])


def _rank_after(automaton: Automaton, rows: list[Vector]) -> int:
    """The dimension of the starts and the images of some rows, which FLINT finds with no echelon form to write out.

    Letters that read the same few coordinates have images with a small span, whose basis stands for them all.
    """
    groups: dict[frozenset[int], list[Vector]] = {}
    group_of = {
        letter: groups.setdefault(frozenset(matrix), []) for letter, matrix in automaton.matrices.items()
    }
    for row in rows:
        tick()
        for letter, image in automaton.images(row):
            group_of[letter].append(image)
    vectors = [automaton.start, *automaton.more_starts.values()]
    for images in groups.values():
        if len(set().union(*images)) < len(images):
            (span := Subspace()).extend(images)
            images = span.basis()
        vectors += images
    return int(whole_matrix(vectors)[0].transpose().rank())


def _last_surprise(maps: Maps, words: Sequence[Path], depth: int) -> int:
    """A length past which, up to `depth`, each candidate left out is a combination of earlier ones left out.

    Those levels miss nothing if the earlier ones don't. A long chain of words, whose exact span needs huge numbers,
    often leaves out only multiples of a few vectors, such as that of an absorbing state.
    """
    kept, left_out, last = set(words), Subspace(), 1
    vectors: dict[Path, Vector] = {(x,): row for x, row in maps.more_starts.items()} | {(): maps.start}
    # For each letter, the length of the last candidate that ends with it and was left out.
    doubts = {
        x: len(word) + 1
        for word in words
        if len(word) < depth
        for x in maps.letters
        if (*word, x) not in kept
    }
    for word in words:
        if len(word) >= max(doubts.values(), default=0):
            break
        tick()
        for letter, image in maps.images(vectors.pop(word)):
            if (*word, letter) in kept:
                vectors[*word, letter] = image
            elif left_out.add(image):
                last = len(word) + 1
                if len(left_out) > FEW:
                    return depth
                if isinstance(maps, Automaton) and all(
                    row in left_out for row in maps.matrices[letter].values()
                ):
                    doubts.pop(letter, None)  # every image under this letter is a combination of those rows
    return last
