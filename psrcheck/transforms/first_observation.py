"""An observation before the first action: o₁ a₁ o₂ … in place of a₁ o₁ a₂ …."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from psrcheck import limits
from psrcheck.arguments import typed
from psrcheck.errors import InputError, require_one_of, shown
from psrcheck.formats.arrays.nested_tables import probability_text
from psrcheck.formats.emissions import denominators, emissions_of
from psrcheck.formats.joint_matrices import joint_rows
from psrcheck.formats.parametric import probabilities_over
from psrcheck.formats.probabilities import Probabilities
from psrcheck.formats.rounding import Rounding
from psrcheck.linalg.field import Matrix
from psrcheck.linalg.sparse import total
from psrcheck.model.first_step import with_first_step
from psrcheck.model.machines import waiting
from psrcheck.model.system import System, matrices_of
from psrcheck.transforms.derived import derived


@typed
def observe_first(
    system: System,
    *,
    extra_step: bool = True,
    action: str | int | None = None,
    emissions: Mapping[Any, Any] | None = None,
) -> System:
    """The system that shows an observation of its start state before any action takes effect.

    With `extra_step`, it begins in a new state, where every action draws the start state, shows its observation
    and earns nothing. Without it the states are unchanged, and each step shows the state in which its action is
    taken: M[a,o] = diag(O[·,o])·T[a].

    A state shows by its emissions row, or by its row under `action`. `emissions` says what some states
    show first, as `{state: observation}` or `{state: {observation: probability}}`.

    >>> import psrcheck
    >>> tiger = psrcheck.observe_first(psrcheck.with_start(psrcheck.load("tiger"), "tiger-left"), action="listen")
    >>> psrcheck.predict(tiger, "open-left tiger-left")
    Fraction(17, 20)
    """
    if not extra_step and action is not None:
        raise InputError("without an extra step, every action must show the same; leave out action", "usage")
    rule = Rounding("repair")
    numbers = probabilities_over(system.parameters, rule)
    given = _read_emissions(system, emissions or {}, numbers)
    system = rule.marked(system)
    if action is not None:
        require_one_of("action", str(action), system.actions)
    by = None if action is None else system.action_numbers[str(action)]
    if extra_step:
        known = (system.first_rows or {}) | given if by is None else given
        shows = emissions_of(system, system.start.keys() - known.keys(), by) | known
        changed, notes = _with_extra_step(system, shows), []
    else:
        shows = emissions_of(system, range(len(system.states)), otherwise=given)
        if differing := [i for i in given if shows[i] != given[i]]:
            message = f"state {shown(system.states[min(differing)])} shows something else when it is entered"
            raise InputError(f"{message}; leave it out of emissions, or keep the extra step")
        changed = _showing_the_state_left(system, shows)
        lost = (
            "The policies, memories and options were left out, since each observation now comes a step later."
        )
        notes = [lost] if system.policies or system.memories or system.options else []
    divided_by = [*denominators(shows), *numbers.completed(system, is_stationary=False).divisors]
    return derived(changed, " observed first", divided_by=divided_by, notes=notes)


def _read_emissions(system: System, emissions: Mapping[Any, Any], numbers: Probabilities) -> Matrix:
    rows: Matrix = {}
    for state, row in emissions.items():
        require_one_of("state", str(state), system.states)
        name, texts = f"emissions[{shown(state)}]", {}
        if isinstance(row, Iterable) and not isinstance(row, str | Mapping):
            raise InputError(
                f"{name} has no labels; give an observation, or a dict of probabilities", "shape"
            )
        for label, value in (row if isinstance(row, Mapping) else {row: 1}).items():
            require_one_of("observation", str(label), system.observations)
            o = system.observation_numbers[str(label)]
            texts[o] = probability_text(value, name, o, numbers)
        rows[system.states.index(str(state))] = numbers.row(texts, name)
    return rows


def _with_extra_step(system: System, shows: Matrix) -> System:
    """Policies and memories that do not read a first observation let it pass."""
    if not system.observe_first:
        policies = {name: waiting(policy) for name, policy in system.policies.items()}
        memories = {name: waiting(memory) for name, memory in system.memories.items()}
        system = replace(system, policies=policies, memories=memories)
    return with_first_step(replace(system, first_rows=shows))


def _showing_the_state_left(system: System, shows: Matrix) -> System:
    if system.availability.lacking:
        raise InputError(
            f'without an extra step, the "disabled" label {shown(system.disabled)} would not follow the action that '
            "causes it; keep the extra step",
            "disabled",
        )
    if any(shows[i] != row for i, row in (system.first_rows or {}).items()):
        raise InputError("a start state shows something else first; keep the extra step", "ambiguous")
    joint = joint_rows(system.matrices, len(system.actions), len(system.states))
    limits.require_cells(sum(len(row) * len(shows[i]) for rows in joint for i, row in enumerate(rows)))
    edges = (
        (i, a, j, o, q * total(seen))
        for a, rows in enumerate(joint)
        for i, row in enumerate(rows)
        for j, seen in row.items()
        for o, q in shows[i].items()
    )
    return replace(
        system,
        matrices=matrices_of(edges),
        emission_rows=(),
        first_rows=None,
        policies={},
        memories={},
        options={},
    )
