"""The smallest equivalent model: of merged states, of signed weights, or of predictive states."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from psrcheck.aggregation.aggregate_system import aggregate
from psrcheck.arguments import require_bounds
from psrcheck.budget import Progress, tick, without_collection
from psrcheck.dynamics.automata import automaton_of, observable_part
from psrcheck.dynamics.bisimulation import Bisimulation, coarsest_bisimulation, distinctions
from psrcheck.dynamics.predictive_states import predictive_machine
from psrcheck.dynamics.rank import Histories
from psrcheck.dynamics.target import Target
from psrcheck.errors import InputError, UndecidedError, require_one_of, undeclared
from psrcheck.formats.emissions import observing_first, shown_states
from psrcheck.formats.outputs import outputs
from psrcheck.formats.registry import WRITTEN_SUFFIXES
from psrcheck.formats.saving import save
from psrcheck.linalg.automaton import Automaton
from psrcheck.linalg.field import Matrix, Scalar, Vector
from psrcheck.linalg.sparse import distinct_values, scaled, times, total
from psrcheck.model.first_step import FIRST_STEP_NOTE, with_first_step
from psrcheck.model.labels import quote
from psrcheck.model.linear_model import LinearModel, Model, ModelLike, linear_model_of, model_of
from psrcheck.model.partition import PartitionLike
from psrcheck.model.reachability import recurrent_classes
from psrcheck.model.system import System
from psrcheck.model.words import read_word, word_of
from psrcheck.parameters.conditions import described
from psrcheck.parameters.conditions_of_answers import Fields
from psrcheck.parameters.family import Family
from psrcheck.parameters.quantities import Systems
from psrcheck.questions.claim import ClaimFields, Finding
from psrcheck.questions.command import Command, Option
from psrcheck.questions.comparison._epsilon_machine import UnlistedStates, lost_rewards, on_other_states
from psrcheck.questions.comparison._minimization import Minimization, aggregate_of
from psrcheck.questions.prediction.beliefs import DEFAULT_LIMIT, SPARE_DEPTH
from psrcheck.questions.runner import Arguments, question, with_notes
from psrcheck.report.result import Verdict

FORMS = ("states", "linear", "predictive")


class _GenericClasses:
    """The number of classes, as a quantity that depends on the parameters."""

    def __init__(self, result: Minimization) -> None:
        self._blocks = result.refinement.indices if result.refinement else None
        self._rewards = bool(result.rewards)

    def _bisimulation(self, systems: Systems) -> Bisimulation:
        return coarsest_bisimulation(automaton_of(systems[0], self._blocks, rewards=self._rewards))

    def answer(self, systems: Systems) -> int:
        return len(self._bisimulation(systems).classes)

    def proofs(self, systems: Systems, copies: Systems, generic: int) -> Iterator[list[Scalar]]:
        """Every class stays reachable while no weight vanishes, and distinct while no distinction does."""
        quotient = self._bisimulation(systems).quotient
        rows = [quotient.start, *(row for matrix in quotient.matrices.values() for row in matrix.values())]
        values = [*(value for row in rows for value in row.values()), *distinctions(quotient)]
        yield distinct_values(values)


def _conditions(family: Family, result: Minimization, _: Arguments) -> Fields:
    assert result.size is not None
    classes = _GenericClasses(result)
    factors = family.live_factors(next(classes.proofs(family.systems, family.systems, result.size)))
    return described(family, {"size": (classes, result.size)}, factors.values(), implied=["size"])[0]


@question(conditions=_conditions, counts_first_observation=True)
def minimize(
    system: ModelLike,
    *,
    form: str = "states",
    refinement: PartitionLike | None = None,
    rewards: bool = False,
    limit: int | None = None,
    output: str | Path | None = None,
    epsilon_machine: str | Path | None = None,
    inputs: Iterable[str | Path] = (),
    timeout: float | None = None,
    progress: Progress | None = None,
) -> Minimization:
    """The smallest model of a form that is equivalent to `system`, aggregated by `refinement` if there is one.

    - `states` merges the classes of the coarsest bisimulation of the reachable states, in near-linear time. The
      result keeps a first observation, which is an extra step in the other forms.
    - `linear` gives a linear model with as many states as the linear dimension, at the cost of two closures.
    - `predictive` gives the unifilar machine of the reachable predictive states, whose recurrent part is the
      ε-machine. It is `unknown` past `limit` states or, with no limit given, where `beliefs` gives up. The
      ε-machine of a unifilar model is found all the same.

    With `rewards`, expected rewards are kept too. The result counts as a model, and has it as `model`. That is saved
    as `output`, and the ε-machine as `epsilon_machine`. Neither may be one of `inputs`.

    >>> import psrcheck
    >>> psrcheck.minimize(psrcheck.load("grid:3"), refinement="columns").classes
    (('1', '4', '7'), ('2', '5', '8'), ('3', '6', '9'))
    >>> machine = psrcheck.minimize(psrcheck.load("even"), form="predictive")
    >>> machine.size, len(machine.recurrent)
    (4, 2)
    >>> machine.entropy_rate, machine.statistical_complexity
    (2/3, -2/3 + log(3)/log(2))
    """
    _require_options(form, limit, output, epsilon_machine)
    if output is None and epsilon_machine is None and not inputs:
        return _minimized(model_of(system), form, refinement, bool(rewards), limit)
    with outputs(output, epsilon_machine, inputs=inputs):
        result = _minimized(model_of(system), form, refinement, bool(rewards), limit)
        if result.verdict is not Verdict.UNKNOWN:
            return _saved(result, output, epsilon_machine)
        if epsilon_machine is not None and output is not None:
            return with_notes(result, ["without --output, the ε-machine may be found all the same"])
        return result if epsilon_machine is None else _machine_alone(result, epsilon_machine)


def _minimized(
    source: Model, form: str, refinement: PartitionLike | None, rewards: bool, limit: int | None
) -> Minimization:
    if form != "states" and (stepped := with_first_step(source)) is not source:
        return with_notes(_minimized(stepped, form, refinement, rewards, limit), [FIRST_STEP_NOTE])
    partition = None if refinement is None else source.partition(refinement)
    if form != "linear" and isinstance(source, LinearModel):
        raise source.refusal(f"minimize --form {form}")
    if form != "states" and isinstance(source, System):
        source.require_numbers(f"minimize --form {form}")
    seen = source
    if partition is not None:
        seen = (
            aggregate(source, partition)
            if form != "linear" and isinstance(source, System)
            else aggregate_of(source, partition)
        )
    target = Target.all_tests(source, rewards=rewards)
    if partition:
        target = target.of_blocks(partition, "all tests of the aggregated model")
    asked = {"form": form, "source_size": len(source.states), "refinement": partition, "target": target}
    if form == "linear" or not isinstance(seen, System):
        found = _linear(seen, rewards, asked)
    else:
        found = (
            _states(seen, rewards, asked) if form == "states" else _predictive(seen, rewards, limit, asked)
        )
    if seen.inexact and found.size and (seen.inexact.step or rewards):
        _doubt_size(seen, found, rewards)
    if form == "states" and rewards and partition is None and isinstance(source, System):
        found = _noting_observed_states(found, source)
    return found


def _doubt_size(seen: Model, found: Minimization, rewards: bool) -> None:
    """This comes before anything is saved, and so is not left to `question`."""
    from psrcheck.rounding import counts

    assert found.size is not None
    if isinstance(seen, System) and found.histories is not None:
        counts.require_predictive_states(
            seen, [read_word(seen, word) for word in found.histories], rewards=rewards
        )
    elif isinstance(found.model, System):
        counts.require_classes(found.model, automaton_of(found.model, rewards=rewards))
    else:
        counts.require_rank(seen, found.size, rewards=rewards)


def _noting_observed_states(result: Minimization, system: System) -> Minimization:
    """The usual bisimulation of an MDP counts rewards and moves, and not that each state has its own observation."""
    if system.parameters or shown_states(system) is None:
        return result
    label = system.disabled if system.availability.lacking else None
    usual = "*" if label is None else f"{quote(label)}|*"
    size = len(
        coarsest_bisimulation(automaton_of(system, system.partition(usual).indices, rewards=True)).classes
    )
    note = f"the states are observed, which keeps them apart; --refinement '{usual}' gives the usual {size:,} classes"
    return result if size == result.size else with_notes(result, [note])


def _require_options(
    form: str, limit: int | None, output: str | Path | None, epsilon_machine: str | Path | None
) -> None:
    require_one_of("form", form, FORMS)
    require_bounds(1, limit=limit)
    for flag, value in (("--limit", limit), ("--epsilon-machine", epsilon_machine)):
        if value is not None and form != "predictive":
            raise InputError(f"{flag} is about predictive states; add --form predictive", "usage")
    for path in (Path(name) for name in (output, epsilon_machine) if name is not None):
        if path.suffix.lower() not in WRITTEN_SUFFIXES:
            raise undeclared("suffix", path.suffix.lower(), WRITTEN_SUFFIXES, str(path))


@without_collection()
def _states(system: System, rewards: bool, asked: Fields) -> Minimization:
    found = coarsest_bisimulation(automaton_of(system, rewards=rewards))
    columns = None
    if system.reward_table and all(_is_constant(found, column) for column in system.reward_columns()):
        columns = list(map(found.merged_column, system.reward_columns()))
    classes = tuple([tuple(map(system.states.__getitem__, members)) for members in found.classes])
    model = on_other_states(found.quotient, [members[0] for members in classes], system, columns, "minimized")
    if system.first_rows is not None:
        first = _merged_rows(system.first_rows, system.start, found.classes)
        model = observing_first(replace(model, emission_rows=(first,) * len(system.actions)), True)
    return Minimization(
        verdict=Verdict.HOLDS,
        size=len(classes),
        model=model,
        classes=classes,
        **asked,
        notes=lost_rewards(system, model),
    )


def _merged_rows(rows: Matrix, start: Vector, classes: Sequence[Sequence[int]]) -> Matrix:
    """What each class shows first: the mixture of its members' rows, by their chances at the start."""
    shares = ({i: start[i] for i in members if i in start} for members in classes)
    return {k: scaled(times(share, rows), 1 / total(share)) for k, share in enumerate(shares) if share}


def _is_constant(bisimulation: Bisimulation, column: Vector) -> bool:
    return all(
        column.get(i, 0) == column.get(first, 0) for first, *rest in bisimulation.classes for i in rest
    )


def _linear(source: Model, rewards: bool, asked: Fields) -> Minimization:
    smallest = _smallest(source, rewards)
    model = linear_model_of(
        [f"x{k + 1}" for k in range(smallest.size or 1)],  # a spec needs a state, even for the zero function
        source,
        smallest.start,
        {(a, o): matrix for (a, (o,)), matrix in smallest.matrices.items()},
        smallest.final,
        name=f"{source.name}, linear" if source.name else "",
        inexact=source.inexact,
    )
    result = Minimization(verdict=Verdict.HOLDS, size=smallest.size, model=model, **asked)
    if rewards:
        weights = {
            source.actions[a]: model.labelled(column) for (a, _), column in smallest.more_finals.items()
        }
        note = "a linear model holds no rewards; --json gives their weights, as reward_weights"
        return replace(result, reward_weights=weights, notes=(note,))
    if isinstance(source, System) and (source.reward_table or source.unchosen_rewards):
        return replace(result, notes=("the rewards are left out, as a linear model holds none",))
    return result


def _predictive(system: System, rewards: bool, limit: int | None, asked: Fields) -> Minimization:
    bounds = (DEFAULT_LIMIT, len(system.states) + SPARE_DEPTH) if limit is None else (limit, math.inf)
    try:
        machine = predictive_machine(_smallest(system, rewards), *bounds)
    except UndecidedError as error:
        tick()  # if it was time that ran out, no limit on states would help
        reason = f"{error}; there may be infinitely many, and --limit N searches up to N"
        return UnlistedStates(
            verdict=Verdict.UNKNOWN,
            reason=reason,
            source=system,
            with_rewards=rewards,
            bounds=bounds,
            **asked,
        )
    if system.reward_table and not rewards:
        # Rewards can only split predictive states. If they split none, the machine keeps them.
        with suppress(UndecidedError):
            machine = predictive_machine(_smallest(system, True), machine.automaton.size, math.inf)
        tick()
    states = [f"p{k}" for k in range(machine.automaton.size)]
    columns = list(machine.automaton.more_finals.values()) or None
    model = on_other_states(machine.automaton, states, system, columns, "predictive states")
    closed = recurrent_classes(model.matrices.values())
    return Minimization(
        verdict=Verdict.HOLDS,
        size=len(states),
        **asked,
        model=model,
        histories=tuple(word_of(system, path) for path in machine.histories),
        recurrent=tuple(states[i] for i in sorted(i for members in closed for i in members)),
        recurrent_classes=tuple(tuple(states[i] for i in members) for members in closed),
        notes=lost_rewards(system, model),
    )


def _smallest(model: Model, rewards: bool) -> Automaton:
    """A minimal automaton. Merging states first is cheap, and can leave the two closures far less to do."""
    quotient = coarsest_bisimulation(automaton_of(model, rewards=rewards)).quotient
    return observable_part(Histories(quotient).tests())


def _saved(
    result: Minimization, output: str | Path | None, epsilon_machine: str | Path | None
) -> Minimization:
    files = [] if epsilon_machine is None else [(epsilon_machine, result.epsilon_machine())]
    for path, model in [*([] if output is None else [(output, result.as_model())]), *files]:
        if notes := save(model, path).notes:
            result = with_notes(result, (f"{path}: {note}" for note in notes))
    return replace(
        result,
        output=None if output is None else str(output),
        epsilon_machine_output=None if epsilon_machine is None else str(epsilon_machine),
        written_machine=files[0][1] if files else None,
    )


def _machine_alone(result: Minimization, path: str | Path) -> Minimization:
    """Write the ε-machine though the predictive states could not all be listed."""
    try:
        machine = result.epsilon_machine()
    except UndecidedError as error:
        tick()
        return with_notes(result, [f"no ε-machine was found either: {error}"])
    notes = [*machine.notes, *(f"{path}: {note}" for note in save(machine, path).notes)]
    notes.append("the transient predictive states are too many to list, and may be infinitely many")
    return replace(
        with_notes(result, notes),
        written_machine=machine,
        verdict=Verdict.HOLDS,
        reason=None,
        recurrent=machine.states,
        recurrent_classes=(machine.states,),
        epsilon_machine_output=str(path),
    )


def _claim(claim: ClaimFields) -> Finding:
    """The finding names no result, since that one's certificate does not prove the number of classes."""
    expected = claim.count("classes")
    result = minimize(claim.system, refinement=claim.refinement, rewards=claim.rewards).require_decided()
    return Finding(expected, result.size, conditions=result.conditions, predicting=result.predicting)


CLAIMS = {"classes": _claim}
COMMAND = Command(
    minimize,
    """The smallest equivalent model: by bisimulation, as a linear model, or as a machine of predictive states.

    With --refinement, it is that of the aggregated model, such as a lumped chain. The recurrent predictive
    states are the ε-machine.

    Example:
      psrcheck minimize grid:3 --refinement columns --output columns.yaml
      psrcheck minimize tiger --form linear
      psrcheck minimize even --form predictive
    """,
    {
        "form": Option("|".join(FORMS), "The kind of model to give."),
        "limit": Option("N", "Stop with `unknown` past N predictive states.", int, least=1),
        "output": Option("FILE", "Save the model as .yaml, .yml, .json or .pomdp.", Path),
        "epsilon_machine": Option("FILE", "Save the recurrent predictive states as a model.", Path),
    },
    outputs=("output", "epsilon_machine"),
)
