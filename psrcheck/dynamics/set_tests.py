"""The span of a partition's set tests, which is all that accuracy asks about a history."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from psrcheck.budget import tick
from psrcheck.dynamics.automata import aggregated
from psrcheck.dynamics.column_spaces import Columns
from psrcheck.linalg.automaton import Automaton, Path, Walk
from psrcheck.linalg.closure import Closure, closure, exact_allowance, first_with_sum
from psrcheck.linalg.field import ONE, ZERO, Matrix, Scalar, Vector
from psrcheck.linalg.levels import misses_nothing
from psrcheck.linalg.sparse import add_multiple, direction, dot, scaled, times, total, transposed
from psrcheck.model.alphabet import Alphabet
from psrcheck.model.partition import Blocks, refines
from psrcheck.model.system import System

UNCLOSED_FROM = 64
"""From this many states, two rows are told apart without closing W if that can be done."""
FORWARD_READINGS = 32
"""Their difference is followed for as much work as reading the matrices this many times."""


class SetTests:
    """W: the span of the columns M[T]·1, for the set tests T of `blocks` up to `length`, or of any length.

    If the automaton has rewards, W also holds M[T]·r for each action's reward r, which counts as one step.
    Two possible histories agree on all those tests exactly when their rows have the same `signature`.
    The partitions that may be judged on them are those that refine `ceiling`, which defaults to `blocks`.

    Most searches need only `signature`, `separating` and `column`, and so serve any space of tests, such as those of
    `chosen_tests`. Only if it `is_whole` is W closed under the steps of `blocks`, and spanned by their words.
    """

    listed: Sequence[Path] = ()
    """The tests, shortest first, if they are not all the words of `lumped`."""

    def __init__(
        self,
        primitive: Automaton,
        blocks: Blocks,
        length: int | None = None,
        *,
        ceiling: Blocks | None = None,
        rows: Walk | None = None,
    ) -> None:
        self.primitive, self.blocks, self.length = primitive, blocks, length
        self.ceiling, self.rows = ceiling or blocks, rows or Walk(primitive)
        self._proved = 0  # up to this length, the words are known to span every test

    def up_to(self, length: int | None) -> "SetTests":
        return SetTests(self.primitive, self.blocks, length, ceiling=self.ceiling, rows=self.rows)

    def below(self, ceiling: Blocks) -> "SetTests":
        """For the refinements of `ceiling`, whose own set tests take the place of these if they span them."""
        blocks = ceiling if refines(ceiling, self.blocks) else self.blocks
        return SetTests(self.primitive, blocks, self.length, ceiling=ceiling, rows=self.rows)

    @cached_property
    def is_whole(self) -> bool:
        """Whether W is the span of all the set tests of `blocks`."""
        return self.length is None

    def as_finals(self, steps: Automaton) -> Automaton:
        """The automaton whose words may end with any column of W."""
        return replace(steps, more_finals={("test", k): w for k, w in enumerate(self.closure.space.basis())})

    def alphabet(self, system: System) -> Alphabet:
        """The labels of the tests' letters."""
        return system

    @cached_property
    def lumped(self) -> Automaton:
        return aggregated(self.primitive, self.blocks)

    @cached_property
    def backward(self) -> Automaton:
        return self.lumped.reversed()

    @cached_property
    def _all_lengths(self) -> Columns:
        return Columns(self.lumped)

    @cached_property
    def closure(self) -> Closure:
        if self.length is None:
            return self._all_lengths.closure
        return closure(self.backward, depth=self.length, shortest=True)

    @cached_property
    def _next_tests(self) -> tuple[list[Any], Matrix]:
        """The tests of one step, in the closure's order, and a table with a column for each."""
        columns = self.single_steps
        return list(columns), transposed(dict(enumerate(columns.values())))

    @cached_property
    def single_steps(self) -> dict[Any, Vector]:
        """The column of each test of one step."""
        lumped = self.lumped
        return {
            letter: {i: value for i, row in matrix.items() if (value := dot(row, lumped.final))}
            for letter, matrix in lumped.matrices.items()
        } | dict(lumped.more_finals)

    def next_predictions(self, row: Vector) -> Vector:
        """What a nonzero row predicts for each test of one step. That needs no closure."""
        return {} if self.length == 0 else scaled(times(row, self._next_tests[1]), 1 / total(row))

    def one_step_apart(self, one: Vector, other: Vector) -> tuple[Path, Scalar, Scalar] | None:
        """The first test on which two results of `next_predictions` differ, and both values."""
        for k in sorted(one.keys() | other.keys()):
            if (values := (one.get(k, ZERO), other.get(k, ZERO)))[0] != values[1]:
                return (self._next_tests[0][k],), *values
        return None

    @property
    def is_closed(self) -> bool:
        """Whether W has been found, so that asking for it costs nothing more."""
        return "closure" in vars(self) or "_all_lengths" in vars(self)

    @cached_property
    def columns(self) -> Matrix:
        return self.closure.space.columns()

    @cached_property
    def _signatures_of_states(self) -> dict[int, Hashable]:
        return {}

    def _products(self, row: Vector) -> Vector:
        return self._all_lengths.products(row) if self.length is None else times(row, self.columns)

    def signature(self, row: Vector) -> Hashable:
        if len(row) != 1:
            return direction(self._products(row))
        (state,) = row
        if state not in self._signatures_of_states:
            self._signatures_of_states[state] = direction(self._products({state: ONE}))
        return self._signatures_of_states[state]

    @cached_property
    def _walk(self) -> Walk:
        return Walk(self.backward)

    def column(self, test: Path) -> Vector:
        """M[test]·1."""
        return self._walk[test[::-1]]

    @cached_property
    def _words(self) -> tuple[Path, ...]:
        return self.closure.words

    def _spans_up_to(self, length: int) -> bool:
        """Whether the words of at most `length` steps span all tests that short. If not, they are replaced."""
        if self.closure.shortest or length <= self._proved:
            return True
        if misses_nothing(self.closure.maps, self._words, length):
            self._proved = length
            return True
        self._words = closure(self.closure.maps, shortest=True).words
        self._proved = self.primitive.size
        return False

    def separating(
        self, first: Vector, second: Vector, *, shortest: bool = True, below: int | None = None
    ) -> tuple[Path, Scalar, Scalar] | None:
        """A test, of fewer than `below` steps, that two nonzero rows predict differently, and both values.

        Only the lengths below that of the answer are proved complete, and a test of one step costs no closure.
        """
        found = self.one_step_apart(self.next_predictions(first), self.next_predictions(second))
        if found and (below is None or below > 1):
            return found
        if below is not None and below <= 2:
            return None
        if below is None and (apart := self.first_apart([(first, second)])):
            column = self.column(apart[1])
            return apart[1], dot(first, column) / total(first), dot(second, column) / total(second)
        found = self._first_separating(first, second, below)
        ruled_out = len(found[0]) if found else below
        if shortest and ruled_out is not None and not self._spans_up_to(ruled_out - 1):
            return self._first_separating(first, second, below)
        return found

    @property
    def _is_worth_avoiding(self) -> bool:
        return self.primitive.size >= UNCLOSED_FROM and self.is_whole and not self.is_closed

    @property
    def is_out_of_reach(self) -> bool:
        """Whether to avoid W at any cost. With parameters and many states, its formulas can outgrow any time limit."""
        return self._is_worth_avoiding and not self.primitive.is_rational and self.primitive.has_residues

    def first_apart(self, pairs: Sequence[tuple[Vector, Vector]]) -> tuple[int, Path] | None:
        """The number of a pair of nonzero rows, and a shortest test that parts any pair. `None` proves nothing."""
        if not self._is_worth_avoiding:
            return None
        gaps = {number: scaled(one, total(other)) for number, (one, other) in enumerate(pairs)}
        for number, (one, other) in enumerate(pairs):
            add_multiple(gaps[number], -total(one), other)
        return self._seen_backward(gaps) if self.is_out_of_reach else self._seen_forward(gaps)

    def _seen_backward(self, gaps: Matrix) -> tuple[int, Path] | None:
        """Close W no further than the first test that one of the differences meets."""
        if not (table := transposed(gaps)):
            return None
        found = closure(self.backward, stop=lambda path: bool(times(self._walk[path], table)), shortest=True)
        last = found.words[-1]
        return (min(times(self._walk[last], table)), last[::-1]) if found.stopped else None

    def _seen_forward(self, gaps: Matrix) -> tuple[int, Path] | None:
        """Follow the differences until one has a sum. In a large sparse system they reach few states."""
        lumped = self.lumped
        if not exact_allowance(lumped):
            return None
        # A reward counts as a step into one more state.
        rewards = {x: transposed({lumped.size: column}) for x, column in lumped.more_finals.items()}
        steps = Automaton(lumped.size + 1, {}, {**lumped.matrices, **rewards}, {}, more_starts=gaps)
        found = first_with_sum(steps, FORWARD_READINGS * lumped.entries)
        return (found[0], found[1:]) if found else None

    def telling_apart(self, rows: list[Vector], *, shortest: bool) -> list[Path]:
        """Few tests on which no two of the rows, whose signatures all differ, have the same predictions."""
        tests, groups = [], [rows]
        while groups := [group for group in groups if len(group) > 1]:
            found = self.separating(groups[0][0], groups[0][1], shortest=shortest)
            assert found is not None
            tests.append(found[0])
            column, parts = self.column(found[0]), dict[tuple[int, str], list[Vector]]()
            for number, group in enumerate(groups):
                tick()
                for row in group:
                    parts.setdefault((number, str(dot(row, column) / total(row))), []).append(row)
            groups = list(parts.values())
        return tests

    def _first_separating(
        self, first: Vector, second: Vector, below: int | None
    ) -> tuple[Path, Scalar, Scalar] | None:
        masses = total(first), total(second)
        for path in self._words[1:]:
            tick()
            if below is not None and len(path) >= below:
                break
            column = self._walk[path]
            one, other = dot(first, column) / masses[0], dot(second, column) / masses[1]
            if one != other:
                return path[::-1], one, other
        return None
