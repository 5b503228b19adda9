"""The polynomials that prove, at any point where they are not zero, that a memory or a window is not sufficient."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from math import comb
from typing import Any, NamedTuple

from psrcheck.dynamics.automata import automaton_of
from psrcheck.dynamics.set_tests import SetTests
from psrcheck.dynamics.summaries.decoding import confusing_word
from psrcheck.dynamics.summaries.memories import HistoryPair, disagreements, judge_memory
from psrcheck.dynamics.summaries.windows import Windows
from psrcheck.dynamics.target import Target
from psrcheck.linalg.field import Scalar
from psrcheck.linalg.sparse import distinct_values, dot, total
from psrcheck.linalg.subspace import Subspace
from psrcheck.model.memory import Memory
from psrcheck.model.partition import Blocks
from psrcheck.model.system import System
from psrcheck.parameters.quantities import CHOICES, Systems

INFINITE = "infinite"


class GenericSufficiency(NamedTuple):
    """Whether a memory, or a window of some length, is sufficient for `target`."""

    summary: Memory | int
    target: Target

    def _tests(self, system: System) -> SetTests:
        return self.target.columns(system)

    def answer(self, systems: Systems) -> int:
        tests = self._tests(systems[0])
        if isinstance(self.summary, Memory):
            return isinstance(judge_memory(tests, self.summary), dict)
        return Windows(tests).failure(self.summary) is None

    def proofs(self, systems: Systems, copies: Systems, generic: int) -> Iterator[list[Scalar]]:
        exact, copy = self._tests(systems[0]), self._tests(copies[0])
        if isinstance(self.summary, Memory):
            return _differences(exact, copy, disagreements(copy, self.summary, defaultdict(Subspace)))
        return _differences(exact, copy, _window_failures(Windows(copy), self.summary))


class GenericOrder(NamedTuple):
    """The least sufficient window, or "infinite". At a point it can only be less than the generic one."""

    histories: Blocks | None
    target: Target

    def _tests(self, system: System) -> SetTests:
        return self.target.columns(system, self.histories)

    def answer(self, systems: Systems) -> Any:
        order = Windows(self._tests(systems[0])).order()
        return order if isinstance(order, int) else INFINITE

    def proofs(self, systems: Systems, copies: Systems, generic: Any) -> Iterator[list[Scalar]]:
        exact, copy = self._tests(systems[0]), self._tests(copies[0])
        windows = Windows(copy)
        if generic != INFINITE:
            return _differences(exact, copy, _window_failures(windows, generic - 1))
        # At no point do the rows span more than r dimensions. So the order is infinite wherever a window fails that
        # repeats one step r times, or that has r(r − 1)/2 steps.
        r = len(Windows(exact).rows.words)
        repeated = (islice(windows.disagreements((letter,) * r), 2) for letter in windows.maps.letters)
        pairs = list(islice(chain.from_iterable(repeated), CHOICES))
        return _differences(exact, copy, pairs or _window_failures(windows, comb(r, 2)))


class GenericDecodability(NamedTuple):
    """The steps that show the state, or "infinite". It depends only on which probabilities are not zero."""

    histories: Blocks | None

    def answer(self, systems: Systems) -> Any:
        found = confusing_word(automaton_of(systems[0], self.histories))
        return (found.order or INFINITE) if found else 0

    def proofs(self, systems: Systems, copies: Systems, generic: Any) -> Iterator[list[Scalar]]:
        """With fewer edges it can only be less, so it stays wherever the edges of the copy do."""
        if self.answer(copies) == generic:
            exact, copy = systems[0], copies[0]
            edges = (exact.matrices[a, o][i][j] for i, a, j, o, _ in copy.numbered_edges())
            yield distinct_values([*(exact.start[i] for i in copy.start), *edges])


def _window_failures(windows: Windows, length: int) -> Iterable[HistoryPair]:
    found = windows.failure(length)
    return windows.disagreements(found[1][len(found[1]) - length :]) if found else ()


def _differences(exact: SetTests, copy: SetTests, pairs: Iterable[HistoryPair]) -> Iterator[list[Scalar]]:
    """(x·w)(y·1) − (x·1)(y·w), for rows x and y and a test's column w. It is 0 if a history is impossible."""

    def difference(tests: SetTests, pair: HistoryPair, test: Any) -> Scalar:
        x, y, column = tests.rows[pair[0]], tests.rows[pair[1]], tests.column(test)
        return dot(x, column) * total(y) - total(x) * dot(y, column)

    for pair in islice(pairs, CHOICES // 2):
        tests = (path[::-1] for path in copy.closure.words)
        for test in islice((test for test in tests if difference(copy, pair, test)), 2):
            yield [difference(exact, pair, test)]
