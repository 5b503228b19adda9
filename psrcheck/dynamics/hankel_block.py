"""Finite blocks of the system dynamics matrix, which is the Hankel matrix of the system with its rows scaled."""

from collections import Counter
from typing import NamedTuple

from psrcheck import limits
from psrcheck.budget import tick
from psrcheck.dynamics.rank import rank_between
from psrcheck.linalg.automaton import Automaton, Path
from psrcheck.linalg.closure import closure
from psrcheck.linalg.dense import dense_row
from psrcheck.linalg.field import Matrix, Scalar, Vector
from psrcheck.linalg.sparse import dot, scaled, times, transposed
from psrcheck.linalg.subspace import Subspace
from psrcheck.model.possible_states import States, following_states
from psrcheck.model.words import Letter

MAX_WORDS = 200_000
SHORTER = "ask for shorter histories or tests"


class HankelBlock(NamedTuple):
    histories: list[Path]
    tests: list[Path]
    entries: list[list[Scalar]]
    rank: int
    is_partial: bool
    """Whether a history of value 0 was left out whose tests are not all 0. That takes signed weights."""


def hankel_block(
    rows: Automaton, columns: Automaton, letters: list[Letter], lengths: tuple[int, int]
) -> HankelBlock:
    """The predictions of all tests over `letters` at the possible histories of `rows`, up to `lengths`."""
    (beliefs, cancelled), outcomes = _beliefs(rows, lengths[0]), _outcomes(columns, letters, lengths[1])
    table = transposed(dict(enumerate(outcomes.values())))
    entries = [_predictions(belief, table, len(outcomes)) for belief in beliefs.values()]
    tests = closure(columns, depth=lengths[1]).space
    is_partial = bool(cancelled) and rank_between(Subspace(cancelled), tests) > 0
    histories = Subspace(beliefs.values()) if is_partial else closure(rows, depth=lengths[0]).space
    return HankelBlock(list(beliefs), list(outcomes), entries, rank_between(histories, tests), is_partial)


def require_small_block(rows: Automaton, length: int, width: int, power: int) -> None:
    """Refuse a block of `width` tests whose cells, to the `power`, are too many.

    The possible histories are counted by their sets of possible states, so no number is computed.
    """
    limits.require_within(width, MAX_WORDS, "tests in a block", SHORTER)
    limits.require_within(width**power, limits.BLOCK_CELLS, "cells in a block", SHORTER)
    level, height = Counter([frozenset(rows.start)]), 1
    for _ in range(length):
        following: Counter[States] = Counter()
        for states, count in level.items():
            tick()
            for entered in following_states(rows, states).values():
                following[entered] += count
                height += count
            limits.require_within(height, MAX_WORDS, "or more histories in a block", SHORTER)
            cells = (height * width) ** power
            limits.require_within(cells, limits.BLOCK_CELLS, "or more cells in a block", SHORTER)
        level = following


def _beliefs(rows: Automaton, length: int) -> tuple[dict[Path, Vector], list[Vector]]:
    """Each history's row over its value, and the nonzero rows whose value is 0. The start is kept as it is."""
    found: dict[Path, Vector] = {(): rows.start}
    level, cancelled = dict(found), []
    for _ in range(length):
        tick()
        level = {(*path, letter): image for path, row in level.items() for letter, image in rows.images(row)}
        for path, row in level.items():
            if value := dot(row, rows.final):
                found[path] = level[path] = scaled(row, 1 / value)
            else:
                cancelled.append(row)
    return found, cancelled


def _outcomes(columns: Automaton, letters: list[Letter], length: int) -> dict[Path, Vector]:
    """For each test, its probability from each state."""
    found = level = dict[Path, Vector]({(): columns.start})
    for _ in range(length):
        tick()
        level = {(x, *path): columns.image(column, x) for x in letters for path, column in level.items()}
        found = found | level
    return found


def _predictions(belief: Vector, table: Matrix, width: int) -> list[Scalar]:
    tick()
    return dense_row(times(belief, table), width)
