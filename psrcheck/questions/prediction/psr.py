"""The linear predictive state representation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, product
from pathlib import Path
from typing import Any

from psrcheck import limits
from psrcheck.aggregation.aggregate_system import aggregate_alphabet
from psrcheck.algebra.rational_function import function_of
from psrcheck.budget import Progress, tick
from psrcheck.dynamics.automata import automaton_of, observable_part
from psrcheck.dynamics.linear_psr import CoreBasis
from psrcheck.errors import InputError, require_one_of, shown
from psrcheck.linalg.closure import closure
from psrcheck.linalg.field import ONE, Number, Scalar, export, number_text
from psrcheck.linalg.sparse import transposed
from psrcheck.model.alphabet import Alphabet
from psrcheck.model.labels import quote
from psrcheck.model.linear_model import HoldsModel, LinearModel, Model, ModelLike, linear_model_of, model_of
from psrcheck.model.numbers import as_rational
from psrcheck.model.partition import PartitionLike
from psrcheck.model.system import System
from psrcheck.model.words import Letters, Word, WordLike, read_word, word_of
from psrcheck.parameters.conditions import described
from psrcheck.parameters.conditions_of_answers import Fields
from psrcheck.parameters.family import Family
from psrcheck.parameters.quantities import GenericRank
from psrcheck.questions.command import Command, Option
from psrcheck.questions.runner import Arguments, question, with_notes
from psrcheck.report.data import INTERNAL, optional
from psrcheck.report.generic import Generic
from psrcheck.report.result import Result
from psrcheck.report.table.table import Cell, Table, Term, cell_text
from psrcheck.report.text import aligned
from psrcheck.report.witness import labelled_test, test_cell

State = tuple[Number, ...]
MOST_DIGITS = 500_000_000
"""Holding and printing so many takes 2 to 3 GB."""
ESTIMATED_FROM = 20_000
"""Fewer weights than this would need 25,000 digits each to pass the limit."""


@dataclass(frozen=True)
class Weights(Result):
    """The weight vectors of one step ao: `one_step` is m_ao, and `extensions[k]` is m_aoq for core test k."""

    step: Word
    one_step: State
    extensions: tuple[State, ...]


@dataclass(frozen=True)
class PSR(Generic, HoldsModel):
    """A linear PSR: p(t|h) = p(Q|h) · m_t, where Q is `core_tests` and p(Q|empty) is `initial`.

    In a reward-predictive one, core test k ends with the reward of the action `core_rewards[k]`, unless that is
    `None`, and the expected reward of an action is p(Q|h) · `reward_weights[action]`.
    """

    dimension: int
    core_tests: tuple[Word, ...]
    initial: State
    weights: tuple[Weights, ...]
    system: Model = field(metadata=INTERNAL, repr=False)
    core_rewards: tuple[str | None, ...] | None = optional()
    reward_weights: Mapping[str, State] | None = optional()

    def update(self, state: Sequence[Number], steps: WordLike) -> State:
        """The predictive state after more steps, by p(q|hao) = p(Q|h)·m_aoq / p(Q|h)·m_ao."""
        moved = self._advance(state, steps)
        if not moved or moved[0] == 0:
            raise InputError(
                f"{shown(steps)} has probability 0; give steps that can occur", "impossible-history"
            )
        return tuple(_tidy(value / moved[0]) for value in moved)

    def predict(self, test: WordLike, history: WordLike = "") -> Number:
        """p(test | history), from the weight vectors alone."""
        state = self.update(self.initial, history) if read_word(self.system, history) else self.initial
        return next(iter(self._advance(state, test)), export(0))

    def as_model(self) -> LinearModel:
        """The linear model whose states are the core tests. A block of the refinement is one observation."""
        source = self.system
        if isinstance(source, System):
            source.require_numbers("a linear model")
        labels = Alphabet(source.actions, source.observations, source.interest, source.partitions)
        steps = [read_word(source, weights.step)[0] for weights in self.weights]
        blocks = [weights.step[0].observations for weights in self._by_action[source.actions[0]]]
        if len(blocks) < len(source.observations):
            labels = aggregate_alphabet(labels, labels.partition(blocks))
        # `weights` lists the blocks in order under each action, as the aggregate numbers them.
        numbered = [(action, k % len(blocks)) for k, (action, _) in enumerate(steps)]
        extensions = dict(zip(numbered, (weights.extensions for weights in self.weights), strict=True))
        name = f"{source.name}, PSR" * bool(source.name)
        return replace(
            linear_psr_model(labels, self.initial, extensions, as_rational, name), inexact=source.inexact
        )

    def reward(self, action: str, history: WordLike = "") -> Number:
        """The expected reward of an action after a history, from the weight vectors alone."""
        if self.reward_weights is None:
            raise InputError("this PSR does not hold the rewards; build it with rewards=True", "no-rewards")
        require_one_of("action", str(action), self.reward_weights)
        state = self.update(self.initial, history)
        return _tidy(sum(x * m for x, m in zip(state, self.reward_weights[str(action)], strict=True)))

    @cached_property
    def _core_cells(self) -> list[Cell]:
        return list(map(test_cell, self.core_tests, self.core_rewards or [None] * self.dimension))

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

    def headline(self) -> str:
        return f"{'reward-predictive' if self.reward_weights else 'linear'} PSR of dimension {self.dimension}"

    def as_text(self) -> str:
        tests = [
            [f"q{k}", cell_text(q), number_text(p)]
            for k, (q, p) in enumerate(zip(self._core_cells, self.initial, strict=True), 1)
        ]
        vectors = [
            (f"m[{weights.step}{f' q{k}' if k > 1 else ''}]", vector)
            for weights in self.weights
            if any(map(any, weights.extensions))
            for k, vector in enumerate(weights.extensions, 1)
        ]
        vectors += [(f"m[reward of {quote(a)}]", vector) for a, vector in (self.reward_weights or {}).items()]
        width = max((len(name) for name, _ in vectors), default=0)
        lines = [
            self.headline(),
            aligned([["", "core test", "initial"], *tests], "  "),
            "weight vectors, with p(t|h) = p(Q|h) · m[t]",
            *(
                [f"  {name:{width}}  =  ({', '.join(map(number_text, row))})" for name, row in vectors]
                or [""]
            ),
        ]
        if not all(any(map(any, weights.extensions)) for weights in self.weights):
            lines.append("  the steps that are not listed never occur, and their weights are 0")
        return "\n".join([*lines, "update: p(q|h a o) = p(Q|h) · m[a o q] / p(Q|h) · m[a o]"])

    def as_table(self) -> Table:
        initial = (Term("initial", r"p(Q \mid \varepsilon)"), None, None, *self.initial)
        weights = (
            (Term("weights", "m_{aoq}"), step.step, test, *vector)
            for step in self.weights
            for test, vector in zip(self._core_cells, step.extensions, strict=True)
        )
        header = ("vector", Term("step", "ao"), Term("core test", "q"), *self._core_cells)
        rewards = [
            (Term("reward", "m_{r}"), action, None, *vector)
            for action, vector in (self.reward_weights or {}).items()
        ]
        height = 1 + len(self.weights) * self.dimension + len(rewards)
        title = f"{self.headline()}, with a column for each core test"
        return Table(title, header, chain([initial], weights, rewards), height, keys=3)


def linear_psr_model(
    labels: Alphabet,
    initial: Sequence[Number],
    extensions: Mapping[tuple[int, int], Sequence[Sequence[Number]]],
    exact: Callable[[Number], Scalar],
    name: str,
) -> LinearModel:
    """A PSR as a linear model: a word's row is p(word·q) for each core test q, of which the first is empty."""
    matrices = {
        step: transposed(
            {k: {i: exact(x) for i, x in enumerate(vector) if x} for k, vector in enumerate(vectors)}
        )
        for step, vectors in extensions.items()
    }
    # The model that is 0 everywhere has no core test, and a spec needs a state.
    states = [f"q{k + 1}" for k in range(len(initial) or 1)]
    return linear_model_of(
        states, labels, dict(enumerate(map(exact, initial))), matrices, {0: ONE}, name=name
    )


def _tidy(value: Number) -> Number:
    return value.factor() if hasattr(value, "factor") else value


def _conditions(family: Family, model: PSR, given: Arguments) -> Fields:
    """The weights are defined, and no PSR is smaller."""
    (system,), names = family.systems, list(family.ranges)
    sets = None if given.get("refinement") is None else system.partition(given["refinement"]).indices
    rows = [
        *(row for step in model.weights for row in step.extensions),
        *(model.reward_weights or {}).values(),
    ]
    weights = {value for row in rows for value in row if value != 0}
    poles = family.live_factors(1 / function_of(value, names) for value in weights)
    found, _ = described(
        family,
        {"dimension": (GenericRank(sets, sets, rewards=model.reward_weights is not None), model.dimension)},
        poles.values(),
    )
    return {"conditions": found["conditions"]}


def _doubt(result: PSR, given: Arguments) -> PSR:
    from psrcheck.rounding.counts import require_rank

    model, refinement = given["system"], given.get("refinement")
    blocks = None if refinement is None else model.partition(refinement).indices
    rewards = result.reward_weights is not None
    tests = require_rank(model, result.dimension, blocks, blocks, rewards=rewards)
    is_same = tuple(labelled_test(model, path)[0] for path in tests) == result.core_tests
    return result if is_same and not rewards else _psr(model, refinement, rewards, tests)


@question(conditions=_conditions, doubt=_doubt)
def psr(
    system: ModelLike,
    *,
    refinement: PartitionLike | None = None,
    interest: PartitionLike | None = None,
    rewards: bool = False,
    timeout: float | None = None,
    progress: Progress | None = None,
) -> PSR:
    """The linear PSR with shortest core tests. With `refinement`, that of the system aggregated by it.

    With `rewards` it also predicts the expected rewards: the reward-predictive state representation of Baisero and
    Amato (2021). It holds n² numbers for each action and observation, and costs one n × n inverse.

    >>> import psrcheck
    >>> model = psrcheck.psr(psrcheck.load("tiger"))
    >>> model.update(model.initial, "listen tiger-left")
    (Fraction(1, 1), Fraction(149, 200))
    """
    return _psr(model_of(system), refinement, rewards)


def _psr(
    system: Model, refinement: PartitionLike | None, rewards: bool, given: Sequence[Letters] = ()
) -> PSR:
    blocks = system.partition("primitive" if refinement is None else refinement).indices
    automaton = automaton_of(system, blocks, rewards=rewards)
    if refinement is not None:
        # An aggregate's tests span far less than its histories, so they are closed first.
        automaton = observable_part(closure(automaton.reversed()))
    core = CoreBasis(automaton, given)
    cells = core.dimension**2 * len(system.actions) * len(blocks)
    remedy = "aggregate it with a refinement"
    limits.require_within(cells, limits.TABLE_CELLS, "weights in a PSR", remedy)
    if cells >= ESTIMATED_FROM:
        digits = core.estimated_digits()
        limits.require_within(digits, MOST_DIGITS, "digits in a PSR, by an estimate,", remedy)
    weights = []
    for letter in product(range(len(system.actions)), blocks):
        step = word_of(system, [letter])
        tick(f"weights of {step}")
        extensions = tuple(tuple(map(export, row)) for row in core.extensions(letter))
        weights.append(Weights(step, extensions[0] if extensions else (), extensions))
    labelled = [labelled_test(system, path) for path in core.tests]
    tests, endings = tuple(test for test, _ in labelled), tuple(ending for _, ending in labelled)
    model = PSR(len(tests), tests, tuple(map(export, core.initial())), tuple(weights), system)
    by_action = {
        system.actions[a]: tuple(map(export, vector)) for (a, _), vector in core.reward_weights().items()
    }
    return replace(model, core_rewards=endings, reward_weights=by_action) if rewards else model


def _run(output: Path | None = None, **options: Any) -> PSR:
    result = psr(**options)
    if output is None:
        return result
    from psrcheck.formats.saving import save

    save(result, output)
    return with_notes(result, [f"wrote {output}" + ", without the rewards" * bool(result.reward_weights)])


LINEAR_OUTPUT = Option("FILE", "Save it as a linear model, in a .yaml or .json spec.", Path)
COMMAND = Command(
    psr,
    """The linear PSR: core tests, their initial predictions, and the weight vectors that update them.

    With --refinement, that of the system aggregated by the partition.

    Example:
      psrcheck psr grid:3 --refinement columns
    """,
    {"output": LINEAR_OUTPUT},
    run=_run,
)
