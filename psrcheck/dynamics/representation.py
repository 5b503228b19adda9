"""The linear PSR of a system (Bowling et al., section 2.1)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

from psrcheck import limits
from psrcheck.budget import Progress, budget, tick
from psrcheck.dynamics.automata import automaton_of, observable_part, reachable_part
from psrcheck.errors import InputError, shown
from psrcheck.linalg.automaton import Walk
from psrcheck.linalg.closure import closure
from psrcheck.linalg.dense import coordinates_in
from psrcheck.linalg.field import Number, export
from psrcheck.linalg.sparse import dot
from psrcheck.model.generic import Generic
from psrcheck.model.partition import Partition, PartitionLike
from psrcheck.model.results import INTERNAL, Result
from psrcheck.model.system import System
from psrcheck.model.words import Word, WordLike, read_word, word_of

State = tuple[Number, ...]


@dataclass(frozen=True)
class Weights(Result):
    """The weight vectors of one step ao: `one_step` is m_ao, and `extensions[k]` is m_aoq for core test k."""

    step: Word
    one_step: State
    extensions: tuple[State, ...]


@dataclass(frozen=True)
class PSR(Generic, Result):
    """A linear PSR: p(t|h) = p(Q|h) · m_t, where Q is `core_tests` and p(Q|empty) is `initial`."""

    dimension: int
    core_tests: tuple[Word, ...]
    initial: State
    weights: tuple[Weights, ...]
    system: System = field(metadata=INTERNAL, repr=False)

    def update(self, state: Sequence[Number], steps: WordLike) -> State:
        """The predictive state after more steps, by p(q|hao) = p(Q|h)·m_aoq / p(Q|h)·m_ao."""
        moved = self._advance(state, steps)
        if moved[0] == 0:
            raise InputError(
                f"{shown(steps)} has probability 0; give steps that can occur", "impossible-history"
            )
        return tuple(_tidy(value / moved[0]) for value in moved)

    def predict(self, test: WordLike, history: WordLike = "") -> Number:
        """p(test | history), from the weight vectors alone."""
        return self._advance(self.update(self.initial, history), test)[0]

    @cached_property
    def _by_action(self) -> dict[str, list[Weights]]:
        found: dict[str, list[Weights]] = {}
        for weights in self.weights:
            found.setdefault(weights.step[0].action, []).append(weights)
        return found

    def _advance(self, state: Sequence[Number], steps: WordLike) -> State:
        """p(steps·q | h) for each core test q. The first is the empty test."""
        if len(state) != self.dimension:
            raise InputError(
                f"the state has {len(state)} entries; give one for each of {self.dimension} core tests"
            )
        for step in word_of(self.system, read_word(self.system, steps)):
            seen = set(step.observations)
            parts = [w for w in self._by_action[step.action] if seen.issuperset(w.step[0].observations)]
            if sum(len(w.step[0].observations) for w in parts) != len(seen):
                raise InputError(f"{shown(steps)} splits a block of this PSR's partition; use whole blocks")
            state = [
                _tidy(sum(x * m for w in parts for x, m in zip(state, w.extensions[k], strict=True)))
                for k in range(self.dimension)
            ]
        return tuple(state)


def _tidy(value: Number) -> Number:
    return value.factor() if hasattr(value, "factor") else value


def psr(
    system: System,
    *,
    refinement: PartitionLike | None = None,
    timeout: float | None = None,
    progress: Progress | None = None,
) -> PSR:
    """The linear PSR with shortest core tests. With `refinement`, that of the system aggregated by it.

    It holds n² numbers for each action and observation, and costs one n × n inverse.

    >>> import psrcheck
    >>> model = psrcheck.psr(psrcheck.load("tiger"))
    >>> model.update(model.initial, "listen tiger-left")
    (Fraction(1, 1), Fraction(149, 200))
    """
    partition = (
        Partition.primitive(system.observations) if refinement is None else system.partition(refinement)
    )
    with budget(timeout, progress):
        automaton = automaton_of(system, partition.indices)
        if refinement is not None:
            automaton = observable_part(closure(automaton.reversed()))
        backward = reachable_part(automaton).reversed()
        found = closure(backward, shortest=True)
        size = len(found.words)
        cells = size**2 * len(system.actions) * len(partition.indices)
        limits.require_within(cells, limits.TABLE_CELLS, "weights in a PSR", "aggregate it with a refinement")
        minimal = backward.restricted(found.space)
        walk = Walk(minimal)
        columns = [walk[path] for path in found.words]
        coordinates = coordinates_in(columns, over_rationals=not system.parameters)
        weights = []
        for letter in product(range(len(system.actions)), partition.indices):
            step = word_of(system, [letter])
            tick(f"weights of {step}")
            rows = coordinates([minimal.image(column, letter) for column in columns])
            extensions = tuple(tuple(map(export, row)) for row in rows)
            weights.append(Weights(step, extensions[0], extensions))
    tests = tuple(word_of(system, path[::-1]) for path in found.words)
    initial = tuple(export(dot(minimal.final, column)) for column in columns)
    return PSR(size, tests, initial, tuple(weights), system)
