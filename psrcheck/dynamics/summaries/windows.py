"""Whether the last steps of a history fix its predictions, and how many it takes: the Markov order.

The histories that end with a word w have the rows F·M[w], where F spans the rows of all histories. A failure is first
sought cheaply, by `window_probe`. What that does not find, `window_levels` decides.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import islice, tee
from math import comb
from typing import Any, NamedTuple, TypeVar

from psrcheck.budget import tick
from psrcheck.dynamics.column_spaces import Columns
from psrcheck.dynamics.set_tests import SetTests
from psrcheck.dynamics.summaries.memories import HistoryPair
from psrcheck.dynamics.summaries.window_levels import Level, levels_from
from psrcheck.dynamics.summaries.window_probe import SpanProbe, WindowProbe, may_keep_two
from psrcheck.linalg.automaton import Automaton, Path, Walk
from psrcheck.linalg.closure import Closure, closure
from psrcheck.linalg.field import Matrix, Vector
from psrcheck.linalg.sparse import direction, times, transposed

T = TypeVar("T")
EXACT_UP_TO = 8
"""On so few dimensions, moving a basis in rationals costs less than a call to NumPy."""
IMMEDIATE_FROM = 64
"""From this many states, a failure that needs no closure is sought first."""


class Cycle(NamedTuple):
    """F·M[loop]ᵏ·M[ending] has rank 2 or more on the tests for every k, so no window suffices."""

    loop: Path
    ending: Path


class Windows:
    """The windows of the histories in `tests.rows`, judged on those tests.

    Rows are known only by what they can show the tests after some further steps. Those are the coordinates of `maps`.
    """

    def __init__(self, tests: SetTests) -> None:
        histories = tests.rows.maps
        assert isinstance(histories, Automaton)
        self._tests, self._histories = tests, histories

    @cached_property
    def observable(self) -> Closure:
        """An invariant space of columns that holds the tests."""
        tests, histories = self._tests, self._histories
        is_invariant = tests.is_whole and tests.lumped.letters == histories.letters
        if is_invariant or len(tests.closure.space) == histories.size:
            return tests.closure
        return Columns(tests.as_finals(histories)).closure

    @cached_property
    def maps(self) -> Automaton:
        maps, space = self._tests.as_finals(self._histories), self.observable.space
        return maps if len(space) == maps.size else maps.reversed().restricted(space).reversed()

    @cached_property
    def table(self) -> Matrix:
        """It has a column for each of the `more_finals`, which span the tests."""
        return transposed(dict(enumerate(self.maps.more_finals.values())))

    @cached_property
    def _walk(self) -> Walk:
        return self._tests.rows if self.maps.size == self._histories.size else Walk(self.maps)

    def _one_step_suffices(self) -> bool:
        """Whether each step leaves or enters just one state, as in an MDP. That needs no arithmetic."""
        tick()
        return not any(map(may_keep_two, self._histories.matrices.values()))

    @cached_property
    def rows(self) -> Closure:
        return closure(self.maps)

    def shortest_failure(self, length: int) -> HistoryPair | None:
        """Two histories that end with the same `length` steps and disagree, the longer as short as it can be."""
        if length and self._one_step_suffices():
            return None
        found = (
            self._immediate_failure(length)
            or self._probed_failure(closure(self.maps, depth=1, shortest=True), length)
            or self.failure(length)
        )
        while found and len(found[1]) > length + 1:
            shorter = closure(self.maps, depth=len(found[1]) - length - 1, shortest=True)
            if not (better := self.failure(length, shorter)):
                break
            found = better
        return found

    def _immediate_failure(self, length: int) -> HistoryPair | None:
        """Histories with at most one step before the window, told apart by a test of one step."""
        tests, histories = self._tests, self._histories
        if histories.size < IMMEDIATE_FROM or tests.length == 0:
            return None
        firsts = [(), *((letter,) for letter, _ in histories.images(histories.start))]
        window: Path | None = ()
        if length:
            maps = replace(histories, more_finals=tests.single_steps)
            rows = [tests.rows[path] for path in firsts]
            window = _with_pair_probe(maps, rows, lambda probe: probe.window(length))
        if window is None:
            return None
        possible = ((*path, *window) for path in firsts if tests.rows[(*path, *window)])
        expected = tests.next_predictions(tests.rows[first := next(possible)])
        return next(((first, x) for x in possible if tests.next_predictions(tests.rows[x]) != expected), None)

    def failure(self, length: int, rows: Closure | None = None) -> HistoryPair | None:
        """Two words of `rows`, or else of all the rows, that disagree once the same `length` steps follow."""
        rows = rows or self.rows
        if found := self._probed_failure(rows, length):
            return found
        levels = self.levels() if rows is self.rows else levels_from(self.maps, rows.space)
        word = self._window_from(list(islice(levels, length + 1)), length)
        return None if word is None else next(self.disagreements(word, rows))

    def levels(self) -> Iterator[Level]:
        """The levels of all the rows. Each is computed once."""
        return copy(self._levels)

    @cached_property
    def _levels(self) -> Iterator[Level]:
        return tee(levels_from(self.maps, self.rows.space), 1)[0]

    def disagreements(self, window: Path, rows: Closure | None = None) -> Iterator[HistoryPair]:
        """The basis histories, with `window` added, that disagree with the first such history that is possible."""
        first = None
        for path in (rows or self.rows).words:
            history = (*path, *window)
            if self._walk[path] and (row := self._walk[history]):
                signature = direction(times(row, self.table))
                first = first or (history, signature)
                if signature != first[1]:
                    yield first[0], history

    def order(self) -> int | Cycle | None:
        """The least sufficient window. If there is none, a cycle that shows it, or `None` if the levels alone do."""
        if self._one_step_suffices() and self._immediate_failure(0):
            return 1
        if not next(self.levels()).seen_by(self.table):
            return 0  # before the probe, which is slow where there is nothing to find
        span = 2 * len(self.rows.words) + 2
        if cycle := self._probed(self.rows, lambda probe: self._quick_cycle(probe, span)):
            return cycle
        # The levels shrink until they stop changing, and Λ²F has only so many dimensions to lose.
        for length, level in enumerate(islice(self.levels(), comb(len(self.rows.words), 2) + 1)):
            if not level.seen_by(self.table):
                return length
        word = self._window_from(list(islice(self.levels(), span + 1)), span)
        return self._probed(self.rows, lambda probe: _cycle_among(probe, _factors(word or ())))

    def _quick_cycle(self, probe: WindowProbe[Any], span: int) -> Cycle | None:
        single = (Cycle((letter,), ()) for letter in probe.following())
        return _cycle_among(probe, single) or _cycle_among(probe, _factors(probe.window(span) or ()))

    def _probed(self, rows: Closure, search: Callable[[WindowProbe[Any]], T | None]) -> T | None:
        maps = self.maps
        if len(rows.words) < 2:
            return None
        if maps.size <= EXACT_UP_TO and maps.is_rational:
            return search(SpanProbe(maps, rows.space.basis(), self.table))
        return _with_pair_probe(maps, rows.space.basis(), search)

    def _probed_failure(self, rows: Closure, length: int) -> HistoryPair | None:
        word = self._probed(rows, lambda probe: probe.window(length))
        return None if word is None else next(self.disagreements(word, rows))

    @cached_property
    def _backward(self) -> Automaton:
        return self.maps.reversed()

    def _window_from(self, levels: Sequence[Level], length: int) -> Path | None:
        """A window that fails, found from its last step back. The last of `levels` stands for any later one."""
        if not (seen := levels[min(length, len(levels) - 1)].seen_by(self.table)):
            return None
        tests = list(self.maps.more_finals.values())
        word, columns = [], (tests[seen[0]], tests[seen[1]])
        for k in reversed(range(length)):
            level = levels[min(k, len(levels) - 1)]
            letter, columns = next(
                step
                for step in self._steps_back(*columns)
                if level.seen_by(transposed(dict(enumerate(step[1]))))
            )
            word.append(letter)
        return tuple(reversed(word))

    def _steps_back(self, one: Vector, other: Vector) -> Iterator[tuple[object, tuple[Vector, Vector]]]:
        for letter, image in self._backward.images(one):
            tick()
            yield letter, (image, self._backward.image(other, letter))


def _with_pair_probe(
    maps: Automaton, rows: Sequence[Vector], search: Callable[[WindowProbe[Any]], T | None]
) -> T | None:
    if not maps.has_residues:
        return None
    # NumPy takes longer to import than most other questions take to answer.
    from psrcheck.dynamics.summaries.pair_probe import PairProbe
    from psrcheck.linalg.modular import UnusableError

    try:
        return search(PairProbe(maps, rows))
    except UnusableError:
        return None


def _cycle_among(probe: WindowProbe[Any], candidates: Iterator[Cycle]) -> Cycle | None:
    for loop, ending in candidates:
        rows = probe.settled(loop)
        for steps in range(len(ending) + 1):
            if rows is None:
                break
            if probe.is_seen(rows):
                return Cycle(loop, ending[:steps])
            rows = probe.after(rows, ending[steps : steps + 1])
    return None


def _factors(word: Path) -> Iterator[Cycle]:
    """Parts of a long window that fails, each with the rest of it, shortest first. Often one can be repeated."""
    seen = set()
    for period in range(1, len(word) + 1):
        for start in (len(word) // 2, len(word) // 4, len(word) - period, 0):
            if len(loop := word[start : start + period]) == period and loop not in seen:
                seen.add(loop)
                yield Cycle(loop, word[start + period :])
