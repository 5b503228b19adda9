"""Between transition and emission tables and a system's matrices."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from flint import fmpq

from psrcheck import limits
from psrcheck.linalg.field import ONE, Matrix, Scalar, Vector
from psrcheck.model.system import System

Matrices: TypeAlias = dict[tuple[int, int], Matrix]
RowsByAction: TypeAlias = Sequence[Sequence[Vector]]
"""A distribution for each action and state."""


def multiply_tables(
    transitions: RowsByAction,
    emissions: RowsByAction,
    special: Mapping[tuple[int, int, int], Vector] | None = None,
) -> Matrices:
    """M[a,o][i][j] = transitions[a][i][j] · emissions[a][j][o], counted before it is built.

    `special[a, i, j]` takes the place of `emissions[a][j]` for moves from state i.
    """
    special = special or {}
    _require_room(transitions, emissions, special)
    matrices: Matrices = {}
    for a, (moves, seen) in enumerate(zip(transitions, emissions, strict=True)):
        by_observation: dict[int, Matrix] = {}
        for i, row in enumerate(moves):
            targets: dict[int, Vector] = {}
            for j, p in row.items():
                emitted = special.get((a, i, j), seen[j]) if special else seen[j]
                certain = len(emitted) == 1
                for o, q in emitted.items():
                    if o not in targets:
                        targets[o] = by_observation.setdefault(o, {})[i] = {}
                    targets[o][j] = p if certain else p * q
        matrices.update({(a, o): by_observation[o] for o in sorted(by_observation)})
    return matrices


def declared_rows(emissions: RowsByAction) -> tuple[Matrix, ...]:
    """A system's `emission_rows`, from tables in which a row that was not declared is empty."""
    tables = {id(rows): rows for rows in emissions}
    sparse = {key: {j: row for j, row in enumerate(rows) if row} for key, rows in tables.items()}
    return tuple(sparse[id(rows)] for rows in emissions)


def _require_room(
    transitions: RowsByAction, emissions: RowsByAction, special: Mapping[tuple[int, int, int], Vector]
) -> None:
    """Refuse a product with too many cells or too many digits. Small tables can give a vast one."""
    cells = sum(len(row) - len(emissions[a][j]) for (a, _, j), row in special.items())
    for moves, seen in zip(transitions, emissions, strict=True):
        widths = list(map(len, seen))
        for row in moves:
            cells += sum(map(widths.__getitem__, row))
            limits.require_cells(cells)
    if cells * 4 * limits.DIGITS <= limits.TABLE_DIGITS:
        return
    bits = 0
    for moves, seen in zip(transitions, emissions, strict=True):
        # Where the observation is certain, the transition's number is shared and takes no more room.
        entered = set().union(*moves)
        sizes = {j: sum(map(_bits, seen[j].values())) for j in entered if len(seen[j]) > 1}
        for row in moves if sizes else ():
            bits += sum([_bits(p) * len(seen[j]) + sizes[j] for j, p in row.items() if j in sizes])
            limits.require_within(
                bits * 3 // 10, limits.TABLE_DIGITS, "or more digits in all", "use shorter numbers"
            )


def _bits(value: Scalar) -> int:
    return int(value.height_bits()) if isinstance(value, fmpq) else 0


def revealing(count: int) -> list[Vector]:
    """The emissions that show the state entered."""
    return [{j: ONE} for j in range(count)]


def system_numbers(system: System) -> Iterator[Scalar]:
    """The start, the edges' probabilities, the rewards and the discount."""
    yield from system.start.values()
    yield from (edge[-1] for edge in system.numbered_edges())
    for column in system.reward_table.columns if system.reward_table else ():
        yield from column.values()
    if system.discount_factor is not None:
        yield system.discount_factor


def joint_rows(matrices: Mapping[tuple[int, int], Matrix], actions: int, states: int) -> list[list[Matrix]]:
    """For each action and state, the probabilities by next state and then by observation."""
    joint: list[list[Matrix]] = [[{} for _ in range(states)] for _ in range(actions)]
    for a, o in sorted(matrices):
        for i, row in matrices[a, o].items():
            for j, p in row.items():
                joint[a][i].setdefault(j, {})[o] = p
    return joint


def split_row(joint: Matrix) -> tuple[Vector, Matrix]:
    """One of `joint_rows` as a transition row, and the distribution of observations on each move."""
    moves: Vector = {}
    seen: Matrix = {}
    for j in sorted(joint):
        first, *others = joint[j].values()
        total = moves[j] = sum(others, first)
        seen[j] = {o: p / total if others else ONE for o, p in joint[j].items()}
    return moves, seen


class Factored(NamedTuple):
    """For each action, a row for each state that is left, and one for each state that can be entered."""

    transitions: list[list[Vector]]
    emissions: list[Matrix]


def factored(matrices: Mapping[tuple[int, int], Matrix], actions: int, states: int) -> Factored | None:
    """The tables whose product the matrices are, unless some observation depends on the state that is left."""
    tables = Factored([], [])
    for rows in joint_rows(matrices, actions, states):
        tables.transitions.append([])
        tables.emissions.append({})
        for joint in rows:
            moves, seen = split_row(joint)
            tables.transitions[-1].append(moves)
            if any(tables.emissions[-1].setdefault(j, row) != row for j, row in seen.items()):
                return None
    return tables
