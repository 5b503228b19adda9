"""Finite blocks of the system dynamics matrix and its relatives (Talvitie et al., 1.1, 3.1 and 3.2)."""

from collections import Counter
from dataclasses import dataclass
from itertools import product
from typing import Any

from psrcheck import limits
from psrcheck.budget import budget, tick
from psrcheck.dynamics.automata import automaton_of
from psrcheck.errors import InputError, undeclared
from psrcheck.linalg.automaton import Automaton, Path
from psrcheck.linalg.closure import closure
from psrcheck.linalg.field import Number, Scalar, Vector, export
from psrcheck.linalg.sparse import dot, scaled, times, total
from psrcheck.linalg.subspace import Subspace
from psrcheck.model.generic import Generic
from psrcheck.model.partition import Partition, PartitionLike
from psrcheck.model.results import Result
from psrcheck.model.system import System
from psrcheck.model.words import Letter, word_of

KINDS = ("primitive", "set-test", "aggregate", "squared")
MAX_WORDS = 200_000
MAX_LENGTH = 1_000
_SHORTER = "ask for shorter histories or tests"


@dataclass(frozen=True)
class Block(Generic, Result):
    """`entries[i][j]` is p(tests[j] | histories[i]). In D², each label is a pair of words."""

    kind: str
    histories: tuple[Any, ...]
    tests: tuple[Any, ...]
    entries: tuple[tuple[Number, ...], ...]
    rank: int


def matrix(
    system: System,
    *,
    history_length: int,
    test_length: int,
    kind: str = "primitive",
    interest: PartitionLike | None = None,
    refinement: PartitionLike | None = None,
    timeout: float | None = None,
) -> Block:
    """The predictions of all tests up to `test_length` at all possible histories up to `history_length`.

    `set-test` has the set tests of `refinement`, which defaults to the partition of interest, and `aggregate`
    has its set histories too. `squared` is D², whose entries are p(t₁|h₁)·p(t₂|h₂). Words are ordered by
    length and then as their labels were declared, so the block's size is exponential in the lengths.

    >>> import psrcheck
    >>> block = psrcheck.matrix(psrcheck.load("switch"), history_length=1, test_length=1)
    >>> block.rank, block.tests[1], block.entries[0][1]
    (2, <Word alpha 0>, Fraction(1, 10))
    """
    if kind not in KINDS:
        raise undeclared("kind of matrix", kind, KINDS)
    for length in (history_length, test_length):
        if length < 0:
            raise InputError(f"the length {length} is negative; give 0 or more")
        limits.require_within(length, MAX_LENGTH, "steps in a block's words", _SHORTER)
    system = system.with_interest(interest)
    has_sets = kind in ("set-test", "aggregate")
    if refinement is not None and not has_sets:
        raise InputError(f"a {kind} matrix has no set observations; use the kind set-test or aggregate")
    blocks = (system.partition(refinement) if has_sets else Partition.primitive(system.observations)).indices
    rows = automaton_of(system, blocks if kind == "aggregate" else None)
    columns = automaton_of(system, blocks).reversed()
    with budget(timeout):
        width = sum((len(system.actions) * len(blocks)) ** k for k in range(test_length + 1))
        _require_size(rows, history_length, width, 2 if kind == "squared" else 1)
        beliefs = _beliefs(rows, history_length)
        letters = list(product(range(len(system.actions)), blocks)) if test_length else []
        outcomes = _outcomes(columns, letters, test_length)
        entries = [_predictions(belief, outcomes) for belief in beliefs.values()]
        tested = closure(columns, depth=test_length).space.columns()
        rank = len(Subspace(times(row, tested) for row in closure(rows, depth=history_length).space.basis()))
        histories, tests = (tuple(word_of(system, path) for path in paths) for paths in (beliefs, outcomes))
        if kind != "squared":
            return Block(kind, histories, tests, tuple(tuple(map(export, row)) for row in entries), rank)
        # D² is the Kronecker product of the block with itself, and ranks multiply.
        squared = tuple(
            tuple(export(x * y) for x, y in product(*pair)) for pair in product(entries, repeat=2)
        )
        return Block(
            kind, tuple(product(histories, repeat=2)), tuple(product(tests, repeat=2)), squared, rank**2
        )


def _require_size(rows: Automaton, length: int, width: int, power: int) -> None:
    """Count the possible histories by their sets of states alone, and refuse a block that is too large."""
    limits.require_within(width, MAX_WORDS, "tests in a block", _SHORTER)
    level, height = Counter([frozenset(rows.start)]), 1
    limits.require_within(width**power, limits.BLOCK_CELLS, "cells in a block", _SHORTER)
    for _ in range(length):
        following: Counter[frozenset[int]] = Counter()
        for support, count in level.items():
            tick()
            reached: dict[int, set[int]] = {}
            for i in support:
                for number, row in rows.fanout[i]:
                    reached.setdefault(number, set()).update(row)
            for states in reached.values():
                following[frozenset(states)] += count
            height += count * len(reached)
            limits.require_within(height, MAX_WORDS, "or more histories in a block", _SHORTER)
            cells = (height * width) ** power
            limits.require_within(cells, limits.BLOCK_CELLS, "or more cells in a block", _SHORTER)
        level = following


def _beliefs(rows: Automaton, length: int) -> dict[Path, Vector]:
    found = level = dict[Path, Vector]({(): rows.start})
    for _ in range(length):
        tick()
        level = {
            (*path, letter): scaled(image, 1 / total(image))
            for path, belief in level.items()
            for letter, image in rows.images(belief)
        }
        found = found | level
    return found


def _outcomes(columns: Automaton, letters: list[Letter], length: int) -> dict[Path, Vector]:
    """For each test, its probability from each state."""
    found = level = dict[Path, Vector]({(): columns.start})
    for _ in range(length):
        tick()
        level = {(x, *path): columns.image(column, x) for x in letters for path, column in level.items()}
        found = found | level
    return found


def _predictions(belief: Vector, outcomes: dict[Path, Vector]) -> list[Scalar]:
    tick()
    return [dot(belief, column) for column in outcomes.values()]
