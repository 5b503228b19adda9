"""The closure: the smallest subspace that holds a start row and is invariant under some linear maps.

It is searched breadth first, keeping the word that led to each basis vector. A word whose vector depends on
earlier ones is not extended, since its extensions depend on theirs. So the search ends after at most `size`
additions, and the basis words of length at most k span the vectors of all words of length at most k.

A word's vector may be replaced by what is left of it after subtracting earlier ones. Their images are in the span by
the time that it is extended, so the same words come out new. What is left is often far sparser, with shorter numbers.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from flint import fmpq

from psrcheck.budget import count_step, tick
from psrcheck.linalg.automaton import Automaton, Maps, Path, Product, Walk
from psrcheck.linalg.field import ONE, Matrix, Vector
from psrcheck.linalg.levels import levels, misses_nothing
from psrcheck.linalg.sparse import total
from psrcheck.linalg.subspace import Subspace, echelon_tails

if TYPE_CHECKING:
    from psrcheck.linalg.modular_spans import PairSpan, RowSpan

FACTORED_FROM = 32
"""Below this many coordinates, a search reads the matrices too few times to repay writing them as a mixture."""
LEAST_ALLOWANCE = 20_000
"""So many operations on rationals cost less than importing NumPy, unless their numbers are very long."""
HEAD_START = 600
"""An exact search may cost at once what a prime would for this many dimensions: its first vectors are the fullest."""
GUESSED_FROM = 64
"""Fewer words than this are eliminated exactly sooner than they are at many points, or modulo many primes."""

Stop = Callable[[Path], bool]


class Closure(NamedTuple):
    """Independent basis words, in order of length, and how the search for them ended.

    If `stopped`, the last word met the condition. Otherwise `space` is their span, which is proved invariant
    unless a `depth` was given. `shortest` says that the words are proved to be as short as they can be.
    """

    maps: Maps
    words: tuple[Path, ...]
    space: Subspace
    stopped: bool
    shortest: bool


def closure(
    maps: Maps, *, stop: Stop | None = None, shortest: bool = False, depth: int | None = None
) -> Closure:
    """Close `maps.start`, and any `more_starts`, under the maps, over all words or those of at most `depth` letters.

    The search ends early at the first basis word for which `stop` is true. That must be an exact test of
    whether the word's vector lies outside some subspace: then, if no basis word passes it, no word does.
    With `shortest`, the word that stops the search is proved to be as short as it can be or, if there is no
    `stop`, all the words are.
    """
    allowance = exact_allowance(maps)
    if allowance != 0:
        try:
            return _exact(maps, stop, depth, allowance)
        except _TooMuchWorkError:
            pass
    # NumPy takes longer to import than a small question takes to answer.
    from psrcheck.linalg import modular

    for prime in modular.PRIMES:
        with suppress(modular.UnusableError):
            found = _guided(maps, stop, depth, prime)
            if found and not (shortest and (found.stopped or not stop)):
                return found
            if found and misses_nothing(maps, found.words):
                return found._replace(shortest=True)
    return _exact(maps, stop, depth, None)


def with_shortest_words(found: Closure) -> Closure:
    """The same complete closure, with words that are proved to be as short as they can be."""
    if found.shortest or misses_nothing(found.maps, found.words):
        return found._replace(shortest=True)
    return closure(found.maps, shortest=True)


def first_with_sum(maps: Automaton, allowance: int) -> Path | None:
    """The first word whose vector does not sum to 0, if an exact search finds it within so many operations."""
    span = _ExactSpan(maps, None)
    space = span.space

    def is_found() -> bool:
        # The earlier vectors sum to 0, so the newest has a sum exactly when what was left of it has.
        return bool(1 + total(next(reversed(space.tails.values()))))

    def is_over(_: Path) -> bool:
        space.work += (1 + len(next(reversed(space.tails.values())))) * maps.entries // maps.size
        return is_found() or space.work > allowance

    words, stopped = _search(span, maps.size, is_over, None)
    return words[-1] if stopped and is_found() else None


def exact_allowance(maps: Maps) -> int | None:
    """How far the work in exact arithmetic may exceed what a prime would have cost. `None` is no bound.

    Exact elimination wins while the vectors stay sparse: by 30 times on protocols of 4,000 states. Once they
    fill in, their numbers grow with the dimension, and the prime wins by orders of magnitude.
    Rational functions grow faster still. They are taken modulo the prime at a fixed point.

    Dense and noisy matrices fill the vectors in at once, so trying would only waste the allowance: 1.5 s on the
    pairs of 81 dense states, and 1.7 s on a maze of 1,052 states with 240 entries each.
    """
    if maps.size <= 3 or not maps.has_residues:
        return None
    if maps.scalar_types != {fmpq}:
        return maps.entries
    if maps.size <= 9:
        return None
    moving = maps.left if isinstance(maps, Product) else maps
    if moving.is_mixed:
        return 0
    if moving is maps and 2 * maps.entries >= maps.size**2 and maps.entries > 16 * maps.size:
        return 0
    rows = sum(map(len, moving.matrices.values()))
    if moving.entries > max(32 * moving.size, 2 * rows, 10_000):
        return 0
    return 3 * maps.entries + LEAST_ALLOWANCE + min(moving.size, HEAD_START) * _modular_cost(maps)


def _modular_cost(maps: Maps) -> int:
    """What one dimension costs modulo a prime, in the units of `Subspace.work`. The fit errs low, by about half."""
    if not maps.is_rational:
        return 5
    return 100 + maps.entries // 64 + (maps.left if isinstance(maps, Product) else maps).size // 4


class _TooMuchWorkError(Exception):
    pass


class _ExactSpan:
    def __init__(self, maps: Maps, allowance: int | None) -> None:
        self.maps, self.space = maps, Subspace(scattered=maps.size > 64)
        self._allowance, self._earned = allowance, _modular_cost(maps) if allowance else 0
        self._least = LEAST_ALLOWANCE if allowance and maps.is_rational else 0

    def __len__(self) -> int:
        return len(self.space)

    def seed(self) -> Vector:
        self.space.add(start := self.maps.start)
        return start

    def more_seeds(self) -> Iterator[tuple[Any, Vector]]:
        return ((letter, row) for letter, row in self.maps.more_starts.items() if self.space.add(row))

    def grow(self, vector: Vector) -> Iterator[tuple[Any, Vector]]:
        space = self.space
        for letter, image in self.maps.each_image(vector):
            if self._allowance:  # Long numbers seldom get short again, so they forfeit most of it.
                space.work += space.price * len(image)
                allowed = max(self._allowance // space.price**2, self._least * min(space.price, 3))
                if space.work > allowed + self._earned * len(space):
                    raise _TooMuchWorkError
            if space.add(image):
                pivot, tail = next(reversed(space.tails.items()))
                yield letter, image if len(image) <= len(tail) else {pivot: ONE, **tail}


def _search(
    span: "_ExactSpan | RowSpan | PairSpan", size: int, stop: Stop | None, depth: int | None
) -> tuple[tuple[Path, ...], bool]:
    seed = span.seed()
    words: list[Path] = [()] if len(span) else []
    if words and stop and stop(()):
        return ((),), True
    queue: deque[tuple[Path, Any]] = deque([((), seed)])
    while queue and len(words) < size:
        path, vector = queue.popleft()
        if depth is not None and len(path) >= depth:
            break
        if size > 100:
            count_step(f"{len(words):,} dimensions at length {len(path):,}")
        else:
            tick()
        for letter, image in span.grow(vector) if path else chain(span.grow(vector), span.more_seeds()):
            words.append((*path, letter))
            if stop and stop(words[-1]):
                return tuple(words), True
            queue.append((words[-1], image))
            if len(words) == size:
                break
    return tuple(words), False


def _exact(maps: Maps, stop: Stop | None, depth: int | None, allowance: int | None) -> Closure:
    span = _ExactSpan(maps, allowance)
    words, stopped = _search(span, maps.size, stop, depth)
    return Closure(
        maps, words, Subspace() if stopped else span.space.with_first_pivots(), stopped, shortest=True
    )


def _guided(maps: Maps, stop: Stop | None, depth: int | None, prime: int) -> Closure | None:
    """Choose the words modulo `prime`, then prove over ℚ that they span everything. `None` if they don't."""
    from psrcheck.linalg.modular_spans import modular_span

    factored = maps.factored() if isinstance(maps, Automaton) and maps.size >= FACTORED_FROM else maps
    span = modular_span(factored, prime)
    words, stopped = _search(span, maps.size, stop, depth)
    if maps.start and words[:1] != ((),):
        return None  # other words can span a start that was missed, but callers rely on every prefix being listed
    if stopped:
        return Closure(maps, words, Subspace(), stopped=True, shortest=False)
    # Words that are independent modulo a prime are independent over ℚ. So any invariant subspace of
    # that dimension which holds the start is their span, however it was guessed.
    if len(words) == maps.size:
        space = Subspace.of_tails({i: {} for i in range(maps.size)})
    elif depth is not None:
        *_, space = levels(maps, depth)
        if len(space) != len(words):
            return None
    else:
        for tails in _guesses(maps, words, span, prime):
            if tails is not None and _is_closed(factored, space := Subspace.of_tails(tails)):
                break
        else:
            return None
    return Closure(maps, words, space, stopped=False, shortest=False)


def _guesses(
    maps: Maps, words: Sequence[Path], span: "RowSpan | PairSpan", prime: int
) -> Iterator[Matrix | None]:
    """Echelon forms that may be that of the words, cheapest first. The last is computed, and is no guess."""
    from psrcheck.linalg.interpolation import guessed_tails
    from psrcheck.linalg.reconstruction import small_fractions, with_more_primes

    yield small_fractions(residues := span.residues(), prime)
    is_large, walk = len(words) >= GUESSED_FROM, Walk(maps)
    if is_large and isinstance(maps, Automaton) and not maps.is_rational:
        yield guessed_tails(maps, words)
    vectors = [walk[path] for path in words]
    if is_large and maps.is_rational:
        yield with_more_primes(vectors, residues, prime)
    yield echelon_tails(vectors)


def _is_closed(maps: Maps, space: Subspace) -> bool:
    if not all(row in space for row in (maps.start, *maps.more_starts.values())):
        return False
    if isinstance(maps, Automaton):
        maps = maps.parts
    elif maps.left.size >= 8 and maps.left.is_dense and maps.is_rational and len(space) < maps.size:
        from psrcheck.linalg.dense_pairs import is_invariant

        return is_invariant(maps, space)
    for number, row in enumerate(space.basis()):
        count_step(f"proving row {number + 1:,} of {len(space):,}")
        if not all(image in space for _, image in maps.images(row)):
            return False
    return True
