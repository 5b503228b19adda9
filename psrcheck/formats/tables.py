"""Between transition and emission tables and a system's matrices."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from psrcheck import limits
from psrcheck.linalg.field import ONE, Matrix, Vector

Matrices: TypeAlias = dict[tuple[int, int], Matrix]
Rows: TypeAlias = Sequence[Sequence[Vector]]
"""A distribution for each action and state."""


def multiply_tables(
    transitions: Rows, emissions: Rows, special: Mapping[tuple[int, int, int], Vector] | None = None
) -> Matrices:
    """M[a,o][i][j] = transitions[a][i][j] · emissions[a][j][o], counted before it is built.

    `special[a, i, j]` takes the place of `emissions[a][j]` for moves from state i.
    """
    special = special or {}
    cells = sum(len(row) - len(emissions[a][j]) for (a, _, j), row in special.items())
    for moves, seen in zip(transitions, emissions, strict=True):
        widths = list(map(len, seen))
        for row in moves:
            cells += sum(map(widths.__getitem__, row))
            limits.require_cells(cells)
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


def revealing(count: int) -> list[Vector]:
    """The emissions that show the state entered."""
    return [{j: ONE} for j in range(count)]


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
