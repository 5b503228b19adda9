"""The paper's own search for violations: every pair of histories and every test, within bounds."""

import time
from collections.abc import Iterator, Sequence
from itertools import combinations

from psrcheck.aggregation.pairs import Violation, read_pair
from psrcheck.budget import Progress, budget, tick
from psrcheck.dynamics.automata import automaton_of
from psrcheck.dynamics.rank import dimension, set_test_dimension
from psrcheck.errors import InputError, UndecidedError
from psrcheck.linalg.automaton import Path
from psrcheck.linalg.field import Scalar, Vector, export
from psrcheck.linalg.sparse import scaled, total
from psrcheck.model.partition import PartitionLike, block_numbers
from psrcheck.model.results import Verdict
from psrcheck.model.system import System
from psrcheck.model.words import word_of

_Twins = tuple[Path, Path, Vector, Vector, int]
"""Two histories, their rows, and the step at which they differ, or 0 while they are the same."""


class Enumeration(Iterator[Violation]):
    """Violations by length of history and then of test. The attributes describe the search so far.

    `history_length` and `test_length` are its bounds. It has covered all histories of up to
    `finished_history_length` steps, and `reason` says why it fell short of the paper's bounds.
    """

    def __init__(
        self,
        system: System,
        pair: Sequence[object] | None,
        bounds: tuple[int | None, int | None],
        limit: int | None,
        timeout: float | None,
        progress: Progress | None,
    ) -> None:
        self.history_length, self.test_length = bounds
        self.count = self.finished_history_length = 0
        self.finished = False
        self.reason: str | None = "the search has not ended"
        self._system, self._pair, self._limit = system, read_pair(system, pair), limit
        self._blocks = system.partition().indices
        self._timeout, self._progress, self._began = timeout, progress, time.monotonic()
        self._search = self._violations()

    @property
    def verdict(self) -> Verdict:
        if self.count:
            return Verdict.FAILS
        return Verdict.UNKNOWN if self.reason else Verdict.HOLDS

    def __next__(self) -> Violation:
        if self.count == self._limit:
            self.reason = f"the limit of {self._limit:,} was reached"
            raise StopIteration
        try:
            with budget(self._timeout, self._progress, since=self._began):
                violation = next(self._search)
        except UndecidedError as error:
            self.reason = str(error)
            raise StopIteration from None
        self.count += 1
        return violation

    def _violations(self) -> Iterator[Violation]:
        system = self._system
        self._primitive, self._sets = automaton_of(system), automaton_of(system, self._blocks)
        longest_history, longest_test = dimension(system) ** 2 - 1, set_test_dimension(system)
        self.history_length = longest_history if self.history_length is None else self.history_length
        self.test_length = longest_test if self.test_length is None else self.test_length
        has_pairs = any(len(block) > 1 for block in self._blocks)
        for length in range(1, self.history_length + 1 if has_pairs else 0):
            for test_length in range(1, self.test_length + 1):
                status = f"histories of length {length}, tests of length {test_length}"
                twins = None
                for twins in self._twins(length, status):
                    histories = word_of(system, twins[0]), word_of(system, twins[1])
                    for test, one, other in self._differences(twins[2], twins[3], test_length):
                        yield Violation(
                            histories, word_of(system, test), (export(one), export(other)), twins[4]
                        )
                if twins is None:
                    break
            self.finished_history_length = length
        self.finished, self.finished_history_length, self.reason = True, self.history_length, None
        if has_pairs and (self.history_length < longest_history or self.test_length < longest_test):
            self.reason = (
                f"the paper's bounds are {longest_history:,} for histories and {longest_test:,} for tests"
            )

    def _twins(self, length: int, status: str) -> Iterator[_Twins]:
        """Depth first, so that memory stays small. An impossible history is not extended."""
        start, number = self._primitive.start, block_numbers(self._blocks)
        stack: list[Iterator[_Twins]] = [iter([((), (), start, start, 0)])]
        while stack:
            tick(status)
            twins = next(stack[-1], None)
            if twins is None:
                stack.pop()
            elif len(twins[0]) < length:
                stack.append(self._extensions(twins, number))
            elif twins[4]:
                yield twins

    def _extensions(self, twins: _Twins, number: dict[int, int]) -> Iterator[_Twins]:
        first, second, x, y, step = twins
        images = self._primitive.images(x)
        for letter, moved in images:
            if partner := self._primitive.image(y, letter) if step else moved:
                yield (*first, letter), (*second, letter), moved, partner, step
        groups: dict[tuple[int, int], list[tuple[object, Vector]]] = {}
        for letter, moved in [] if step else images:
            action, (o,) = letter
            if not self._pair or o in self._pair:
                groups.setdefault((action, number[o]), []).append((letter, moved))
        for group in groups.values():
            for (one, moved), (other, partner) in combinations(group, 2):
                yield (*first, one), (*second, other), moved, partner, len(first) + 1

    def _differences(self, x: Vector, y: Vector, length: int) -> Iterator[tuple[Path, Scalar, Scalar]]:
        stack: list[tuple[Path, Vector, Vector]] = [((), scaled(x, 1 / total(x)), scaled(y, 1 / total(y)))]
        while stack:
            tick()
            test, x, y = stack.pop()
            if len(test) == length:
                if total(x) != total(y):
                    yield test, total(x), total(y)
                continue
            left, right = dict(self._sets.images(x)), dict(self._sets.images(y))
            for letter in sorted(left | right, reverse=True):
                stack.append(((*test, letter), left.get(letter, {}), right.get(letter, {})))


def enumerate_violations(
    system: System,
    *,
    pair: Sequence[object] | None = None,
    interest: PartitionLike | None = None,
    history_length: int | None = None,
    test_length: int | None = None,
    limit: int | None = None,
    timeout: float | None = None,
    progress: Progress | None = None,
) -> Enumeration:
    """An iterator over the violations themselves, shortest first (Talvitie et al., 3.3).

    The bounds default to the paper's: histories shorter than n² and tests of up to n̄ steps. The cost is
    exponential in both. Afterwards, its `verdict` is `unknown` if it found nothing short of those bounds.

    >>> import psrcheck
    >>> next(psrcheck.enumerate_violations(psrcheck.load("ring:2"))).histories
    (<Word a a a a b>, <Word a a a a c>)
    """
    system.require_numbers("listing violations")
    require_counts(history_length=history_length, test_length=test_length, limit=limit)
    bounds = history_length, test_length
    return Enumeration(system.with_interest(interest), pair, bounds, limit, timeout, progress)


def require_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < 0:
            raise InputError(f"the {name.replace('_', ' ')} is {count}; give 0 or more")
