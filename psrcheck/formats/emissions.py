"""What a state shows, and so what is observed before the first action."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from psrcheck.algebra.rational_function import RationalFunction, factors_of
from psrcheck.errors import InputError, require_one_of, shown
from psrcheck.formats.joint_matrices import Factored, factored
from psrcheck.linalg.field import ONE, Matrix, Vector
from psrcheck.linalg.sparse import distinct_values, scaled, total
from psrcheck.model.system import System


def observing_first(system: System, wanted: bool | None) -> System:
    """`system` with its first observation on or off.

    `None` is the default of an MDP or a model checker's POMDP: on if the start states show different observations.
    """
    if wanted is False or (wanted is None and len(system.start) == 1):
        return replace(system, first_rows=None)
    rows = emissions_of(system, system.start)
    if wanted is None and len({o for row in rows.values() for o in row}) == 1:
        return replace(system, first_rows=None)
    factors = (RationalFunction(factor) for bottom in denominators(rows) for factor in factors_of(bottom.top))
    return replace(system, first_rows=rows, divisors=tuple(distinct_values([*system.divisors, *factors])))


def denominators(rows: Matrix) -> list[RationalFunction]:
    """With parameters, a row that was worked out from edges is defined only off the zeros of these."""
    values = (p for row in rows.values() for p in row.values())
    return [RationalFunction(p.bottom) for p in values if isinstance(p, RationalFunction)]


def emissions_of(
    system: System, states: Collection[int], action: int | None = None, otherwise: Matrix | None = None
) -> Matrix:
    """The one emissions row of each of `states`, under `action` or all.

    A state with several is refused, and so is one with none, unless `otherwise` has a row for it.
    """
    rows: Matrix = {}
    actions: dict[int, int] = {}
    for a, j, row in _known_rows(system, set(states)):
        if action in (None, a) and rows.setdefault(j, row) != row:
            cause = "the state that is left" if actions[j] == a else "the action"
            fault = f"what state {shown(system.states[j])} shows depends on {cause}"
            raise _refusal(fault, "ambiguous", ", or whose observation with action=" * (actions[j] != a))
        if j in rows:
            actions.setdefault(j, a)
    rows = (otherwise or {}) | rows
    if missing := [j for j in states if j not in rows]:
        edge = "no edge" if action is None else f"no edge of {shown(system.actions[action])}"
        state = shown(system.states[min(missing)])
        raise _refusal(f"{edge} enters state {state}, and no emissions row is declared for it", "missing")
    return rows


def _refusal(fault: str, code: str, more: str = "") -> InputError:
    return InputError(
        f'{fault}, so it has no first observation; give it one "emissions" row for all actions, or say what it '
        f"shows first with emissions= in observe_first(){more}, and keep the extra step",
        code,
    )


def _known_rows(system: System, states: set[int]) -> Iterator[tuple[int, int, Vector]]:
    """An action, a state and a row: the declared one, or else one for each state from which it is entered."""
    declared: Sequence[Matrix] = system.emission_rows or [{}] * len(system.actions)
    for a, rows in enumerate(declared):
        yield from ((a, j, rows[j]) for j in states & rows.keys())
    undeclared = [states - rows.keys() for rows in declared]
    moves: dict[tuple[int, int, int], Vector] = {}
    for i, a, j, o, p in system.numbered_edges() if any(undeclared) else ():
        if j in undeclared[a] and system.observations[o] != system.disabled:
            moves.setdefault((a, i, j), {})[o] = p
    for (a, _, j), seen in moves.items():
        yield a, j, scaled(seen, 1 / total(seen)) if len(seen) > 1 else dict.fromkeys(seen, ONE)


def shown_states(system: System) -> dict[int, int] | None:
    """If the system is an MDP, the observation by which each state is known. It has none if nothing enters it.

    What a final state shows does not count, since an episode may end there with a last observation of any kind.
    """
    moving = {i for i, _, j, _, _ in system.numbered_edges() if i != j} | system.start.keys()
    declared = ((j, o) for rows in system.emission_rows for j in rows.keys() & system.start for o in rows[j])
    entered = (
        (j, o) for _, _, j, o, _ in system.numbered_edges() if system.observations[o] != system.disabled
    )
    seen: dict[int, int] = {}
    if any(seen.setdefault(j, o) != o for j, o in chain(declared, entered) if j in moving):
        return None
    return seen if len(set(seen.values())) == len(seen) else None


def as_constructed(system: System, observe_first: bool | None, disabled: object) -> System:
    """A system from arrays or edges, with its constructor's options. An MDP observes first by default."""
    if disabled is not None:
        require_one_of("observation", str(disabled), system.observations)
        system = replace(system, disabled=str(disabled))
    is_default = observe_first is None and not system.is_hmm and len(system.start) > 1
    if (observe_first or is_default) and (seen := shown_states(system)) is not None:
        unseen = sorted(system.start.keys() - seen.keys())
        if unseen and seen and all(system.states[j] == system.observations[o] for j, o in seen.items()):
            return observing_first(_showing_own_labels(system, unseen), True)
        observe_first = observe_first or not unseen
    return observing_first(system, True) if observe_first else system


def _showing_own_labels(system: System, states: list[int]) -> System:
    """Where observations are states, those of `states` are too, though no edge shows them."""
    labels = tuple(dict.fromkeys([*system.observations, *(system.states[i] for i in states)]))
    number = {label: o for o, label in enumerate(labels)}
    rows = {i: {number[system.states[i]]: ONE} for i in states}
    return replace(system, observations=labels, emission_rows=(rows,) * len(system.actions))


def tables_of(system: System) -> Factored | None:
    """The transitions, and every known emissions row, unless what a state shows depends on how it is reached."""
    if tables := factored(system.matrices, len(system.actions), len(system.states)):
        for known, more in zip(tables.emissions, rows_beside_edges(system), strict=True):
            if any(known.setdefault(j, row) != row for j, row in more.items()):
                return None
    return tables


def rows_beside_edges(system: System) -> list[Matrix]:
    """For each action, the rows that its edges need not imply: those of states that it never enters, and the first."""
    spare = [dict(rows) for rows in system.emission_rows] or [{} for _ in system.actions]
    for _, a, j, _, _ in system.numbered_edges() if system.emission_rows else ():
        spare[a].pop(j, None)
    return [rows | (system.first_rows or {}) for rows in spare]
