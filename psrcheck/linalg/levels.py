"""The proof that basis words are as short as they can be.

A level holds the words of one length. The candidates for it are the basis words of the level before, each with one
more letter. The words are shortest when every candidate that was left out lies, over ℚ, in the span of the basis words
that are no longer than it is.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from psrcheck.budget import count_step, tick
from psrcheck.linalg.automaton import Automaton, Maps, Path
from psrcheck.linalg.field import Vector
from psrcheck.linalg.subspace import Subspace

SHALLOW = 12
"""Up to this length, the exact span of every level costs too little to be worth avoiding."""
FEW = 16
"""The most dimensions that the candidates left out are followed for."""


def levels(maps: Maps, depth: int) -> Iterator[Subspace]:
    """The exact span of the words up to each length from 0 to `depth`, as one subspace that grows.

    It moves echelon rows, not word vectors, because their numbers are usually far smaller.
    """
    if isinstance(maps, Automaton) and depth:
        maps = maps.factored().parts
    space, old = Subspace([maps.start]), set[int]()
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
    expected = 0
    for length, space in enumerate(levels(maps, doubtful)):
        expected += counts[length]
        if len(space) != expected:
            return False
    return True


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
