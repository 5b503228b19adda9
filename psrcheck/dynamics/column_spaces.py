"""Invariant spaces of an automaton's columns. A row need be known only by its products with such a space."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from psrcheck.dynamics.automata import observable_part
from psrcheck.dynamics.bisimulation import Bisimulation
from psrcheck.dynamics.reduction import bisimulation_to_use, closure_within
from psrcheck.linalg.automaton import Automaton
from psrcheck.linalg.closure import Closure, closure
from psrcheck.linalg.field import ONE, Matrix, Vector
from psrcheck.linalg.sparse import times
from psrcheck.linalg.subspace import Subspace

CLOSED_UP_TO = 300
"""Past this many states, the columns are closed only if they span at most a quarter of the space."""


class Observed(NamedTuple):
    """An invariant space that holds every test's column, and the automaton in the coordinates of its echelon basis."""

    space: Subspace
    automaton: Automaton


def whole_space(size: int) -> Subspace:
    return Subspace.of_tails({i: {} for i in range(size)})


def observed(automaton: Automaton) -> Observed:
    """A space that is small for what it costs to find. A proof may use any, so it need not be the smallest."""
    merged = _merged(automaton)
    quotient = merged.quotient if merged else automaton
    backward = quotient.reversed()
    found = (
        closure(backward) if quotient.size <= CLOSED_UP_TO else closure_within(backward, quotient.size // 4)
    )
    space = found.space if found else whole_space(quotient.size)
    return Observed(
        _lifted(merged, space) if merged else space, observable_part(found) if found else quotient
    )


class Columns:
    """The span of an automaton's columns, closed over classes of bisimilar states where that is worth while."""

    def __init__(self, automaton: Automaton) -> None:
        self._merged = _merged(automaton)
        self._found = closure((self._merged.quotient if self._merged else automaton).reversed())

    @cached_property
    def closure(self) -> Closure:
        """Its space is over the states, though its maps may be over the classes."""
        found = self._found
        return found._replace(space=_lifted(self._merged, found.space)) if self._merged else found

    @cached_property
    def _table(self) -> Matrix:
        return self._found.space.columns()

    def products(self, row: Vector) -> Vector:
        """The row's products with the echelon basis."""
        return times(self._merged.merged_row(row) if self._merged else row, self._table)


def _merged(automaton: Automaton) -> Bisimulation | None:
    """A bisimulation of all the states, reachable or not, since a column has an entry for each."""
    found = bisimulation_to_use(replace(automaton, start=dict.fromkeys(range(automaton.size), ONE)))
    return Bisimulation(automaton, found.classes) if found and len(found.classes) < automaton.size else None


def _lifted(merged: Bisimulation, columns: Subspace) -> Subspace:
    """The same columns with an entry for each state. Classes are in order, so the basis stays the echelon one."""
    tails = {}
    for pivot, tail in columns.tails.items():
        first, *others = merged.classes[pivot]
        spread = {i: value for number, value in tail.items() for i in merged.classes[number]}
        tails[first] = dict.fromkeys(others, ONE) | spread
    return Subspace.of_tails(tails)
