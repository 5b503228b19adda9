"""Spaces of tests that the user chooses in place of the set tests: a list of tests, and the sequences of options."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from psrcheck.dynamics.automata import aggregated, automaton_of
from psrcheck.dynamics.options import option_automaton
from psrcheck.dynamics.set_tests import SetTests
from psrcheck.linalg.automaton import Automaton, Walk
from psrcheck.linalg.closure import Closure
from psrcheck.linalg.field import Vector
from psrcheck.linalg.subspace import Subspace
from psrcheck.model.alphabet import Alphabet
from psrcheck.model.partition import Blocks
from psrcheck.model.system import System
from psrcheck.model.words import Letters


class ListedTests(SetTests):
    """The span of 1, the columns of some tests, and each action's reward if the automaton has rewards.

    Its `blocks` are the sets of observations that the tests name, which may overlap.
    """

    is_whole = False

    def __init__(
        self, primitive: Automaton, tests: Iterable[Letters], *, ceiling: Blocks, rows: Walk | None = None
    ) -> None:
        tests = list(tests)
        self._letters = sorted({letter for test in tests for letter in test})
        sets = tuple(sorted({seen for _, seen in self._letters}))
        super().__init__(primitive, sets, max(map(len, tests)), ceiling=ceiling, rows=rows)
        self.listed = sorted([*tests, *((letter,) for letter in primitive.more_finals)], key=len)

    @cached_property
    def lumped(self) -> Automaton:
        occurring = self.primitive.matrices
        return self.primitive.summed(
            {(a, seen): [(a, (o,)) for o in seen if (a, (o,)) in occurring] for a, seen in self._letters}
        )

    @cached_property
    def closure(self) -> Closure:
        space = Subspace()
        words = tuple(test[::-1] for test in ((), *self.listed) if space.add(self.column(test)))
        return Closure(self.backward, words, space, stopped=False, shortest=True)

    @cached_property
    def single_steps(self) -> dict[Any, Vector]:
        return {test[0]: self.column(test) for test in self.listed if len(test) == 1}


class OptionTests(SetTests):
    """The set tests of the system whose actions are the options. Their columns are over the same states."""

    is_whole = False

    def __init__(
        self,
        system: System,
        blocks: Blocks,
        length: int | None = None,
        *,
        rewards: bool,
        ceiling: Blocks,
        rows: Walk | None = None,
    ) -> None:
        super().__init__(automaton_of(system, rewards=rewards), blocks, length, ceiling=ceiling, rows=rows)
        self.lumped = aggregated(option_automaton(system, rewards=rewards), blocks)
        self._names = tuple(system.options)

    def alphabet(self, system: System) -> Alphabet:
        labels = Alphabet(self._names, system.observations)
        labels.named_sets = system.named_sets
        return labels
