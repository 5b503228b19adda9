"""For each rank or property, the polynomials that prove its generic answer at any point where they are not zero.

A rank can only drop, and it stays wherever one minor is not zero. A property that fails generically fails
wherever one witness's difference is not zero. Which minor or witness to take is chosen on a copy of the
system modulo a prime, and its polynomial is then computed exactly.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from psrcheck.algebra.rational_function import determinant_factors, require_small_product
from psrcheck.dynamics.automata import automaton_of
from psrcheck.dynamics.equivalence import differing_tests_at, first_difference, side_by_side, weighted_row
from psrcheck.dynamics.rank import rank_between
from psrcheck.dynamics.set_histories import SetHistories
from psrcheck.dynamics.target import Target
from psrcheck.linalg.automaton import Automaton, Path, Product, Walk
from psrcheck.linalg.closure import closure
from psrcheck.linalg.field import ONE, Scalar, Vector
from psrcheck.linalg.sparse import times, total, transposed
from psrcheck.linalg.subspace import Subspace
from psrcheck.model.partition import Blocks
from psrcheck.model.system import System

Systems = Sequence[System]
CHOICES = 6


class Quantity(Protocol):
    def answer(self, systems: Systems) -> int:
        """A rank, or whether a property holds."""

    def proofs(self, systems: Systems, copies: Systems, generic: int) -> Iterator[list[Scalar]]:
        """Products, as lists of scalars of `systems`, that prove `generic` and are not zero in `copies`."""


class GenericRank(NamedTuple):
    """The rank with histories aggregated by `rows` and tests by `columns`, up to `depths` or for all lengths.

    With just one of `sides`, it is the dimension of the span of the histories (0) or of the tests (1).
    """

    rows: Blocks | None = None
    columns: Blocks | None = None
    depths: tuple[int | None, int | None] = (None, None)
    sides: tuple[int, ...] = (0, 1)
    rewards: bool = False

    def _sides(self, system: System) -> list[tuple[Automaton, int | None]]:
        both = (
            automaton_of(system, self.rows),
            automaton_of(system, self.columns, rewards=self.rewards).reversed(),
        )
        return [(both[k], self.depths[k]) for k in self.sides]

    def answer(self, systems: Systems) -> int:
        forward, *others = (closure(side, depth=depth).space for side, depth in self._sides(systems[0]))
        if not others:
            return len(forward)
        return rank_between(forward, others[0])

    def parts(self, system: System, generic: int) -> list["GenericRank"]:
        """A full rank drops just where one side's span does, and those have polynomials of half the degree."""
        return [self._replace(sides=(k,)) for k in self.sides] if generic == len(system.states) else [self]

    def proofs(self, systems: Systems, copies: Systems, generic: int) -> Iterator[list[Scalar]]:
        walks = [Walk(side) for side, _ in self._sides(systems[0])]
        pools = [_candidates(side, depth) for side, depth in self._sides(copies[0])]
        units = [{i: ONE} for i in range(len(systems[0].states))]
        against = Subspace(vector for _, vector in pools[1]).basis() if len(pools) > 1 else units
        uses, taken = [Counter[Path]() for _ in pools], set()
        for choice in range(CHOICES):
            first = _independent(pools[0], against)
            if len(first) < generic:
                return
            words = [first, *(_independent(pool, list(first.values())) for pool in pools[1:])]
            if (key := tuple(map(frozenset, words))) not in taken:
                taken.add(key)
                rows, *columns = (
                    [walk[path] for path in paths] for walk, paths in zip(walks, words, strict=True)
                )
                # One side alone has a minor that is not zero at the states where its copy has pivots.
                tests = columns[0] if columns else [units[i] for i in Subspace(first.values()).pivots]
                by_state = transposed(dict(enumerate(tests)))
                require_small_product(rows, by_state)
                yield determinant_factors([times(row, by_state) for row in rows])
            for pool, paths, used in zip(pools, words, uses, strict=True):
                used.update(list(paths))
                _reorder(pool, used, list(used)[:generic], choice)


def _candidates(side: Automaton, depth: int | None) -> list[tuple[Path, Vector]]:
    """The basis words, and then their extensions by one step."""
    walk = Walk(side)
    basis = {path: walk[path] for path in closure(side, depth=depth).words}
    longer = {
        (*path, letter): image
        for path, vector in basis.items()
        if depth is None or len(path) < depth
        for letter, image in side.images(vector)
    }
    return list((basis | longer | {(letter,): row for letter, row in side.more_starts.items()}).items())


def _reorder(pool: list[tuple[Path, Vector]], used: Counter[Path], first: list[Path], choice: int) -> None:
    """Prefer short words, whose degree is low, but avoid two more of the first choice each time.

    Minors that share all their rows but one have zeros in common that say nothing about the rank.
    """
    avoided = {first[(-2 * choice - k) % len(first)] for k in (1, 2)}
    pool.sort(key=lambda candidate: (candidate[0] in avoided, len(candidate[0]), used[candidate[0]]))


def _independent(candidates: list[tuple[Path, Vector]], against: list[Vector]) -> dict[Path, Vector]:
    space, columns, found = Subspace(), transposed(dict(enumerate(against))), {}
    for path, vector in candidates:
        if len(space) < len(against) and space.add(times(vector, columns)):
            found[path] = vector
    return found


def first_failures(maps: Automaton | Product, failures: Callable[[Path], list[Any]]) -> list[Any]:
    found: list[Any] = []

    def has_enough(path: Path) -> bool:
        found.extend(failures(path))
        return len(found) >= CHOICES

    closure(maps, stop=has_enough)
    return found


class GenericAccuracy(NamedTuple):
    """Whether `blocks` is accurate for `target`."""

    blocks: Blocks
    target: Target
    actions: Blocks | None = None

    def answer(self, systems: Systems) -> int:
        from psrcheck.aggregation.accuracy import Judge, Proof

        return isinstance(
            Judge(self.target.columns(systems[0])).decide(self.blocks, actions=self.actions), Proof
        )

    def proofs(self, systems: Systems, copies: Systems, generic: int) -> Iterator[list[Scalar]]:
        exact, copy = self.target.columns(systems[0]), self.target.columns(copies[0])
        exact_sets, copy_sets = (
            SetHistories(tests.rows, self.blocks, self.actions) for tests in (exact, copy)
        )

        def failures(history: Path) -> list[tuple[Path, Path]]:
            tests = (path[::-1] for path in copy.closure.words)
            return [(history, test) for test in tests if copy_sets.difference(history, copy.column(test))][:2]

        found = first_failures(copy_sets.pairs(), failures)
        return ([exact_sets.difference(history, exact.column(test))] for history, test in found)


class GenericEquivalence(NamedTuple):
    rewards: bool = False

    def _both(self, systems: Systems) -> Automaton:
        return side_by_side(systems[0], systems[1], rewards=self.rewards)[0]

    def answer(self, systems: Systems) -> int:
        return not isinstance(first_difference(self._both(systems)), tuple)

    def proofs(self, systems: Systems, copies: Systems, generic: int) -> Iterator[list[Scalar]]:
        exact, copy = Walk(self._both(systems)), self._both(copies)
        modular = Walk(copy)
        tests = first_failures(copy, lambda path: list(differing_tests_at(modular, path)))
        return ([total(weighted_row(exact, test))] for test in tests)
