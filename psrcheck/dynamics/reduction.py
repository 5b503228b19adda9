"""Cheap ways to make an automaton smaller before it is closed. They keep the value of every word."""

from itertools import count

from psrcheck.dynamics.automata import observable_part
from psrcheck.dynamics.bisimulation import Bisimulation, coarsest_bisimulation
from psrcheck.linalg.automaton import Automaton, Maps
from psrcheck.linalg.closure import Closure, closure
from psrcheck.linalg.field import ONE
from psrcheck.linalg.subspace import Subspace

MERGED_FROM = 128
RACED_FROM = 2_000
_LAPS = (4, 32)  # the dimensions to which each side is tried in turn


def bisimulation_to_use(automaton: Automaton) -> Bisimulation | None:
    """The coarsest bisimulation, if the automaton is large and sparse enough to repay the search.

    It costs about as much as reading the matrices three times. The rank of the Crowds protocol takes 54 s on its
    8,607 states, and 0.2 s on their 1,907 classes. Noisy mazes have hundreds of entries a state, and little to merge.
    """
    size = automaton.size
    if (
        size < MERGED_FROM
        or (size < RACED_FROM and automaton.entries > 16 * size)
        or not automaton.has_residues
    ):
        return None
    return coarsest_bisimulation(automaton)


def reduced(automaton: Automaton) -> Automaton:
    """The automaton with bisimilar states merged and then, if it is still large, cut down to a side that is small."""
    if merged := bisimulation_to_use(automaton):
        automaton = merged.quotient
    if automaton.size < RACED_FROM:
        return automaton
    backward = automaton.reversed()
    for limit in _LAPS:
        if rows := closure_within(automaton, limit):
            return automaton.restricted(rows.space)
        if columns := closure_within(backward, limit):
            return observable_part(columns)
    return automaton


def closure_within(maps: Maps, limit: int) -> Closure | None:
    """The closure, unless it has more than `limit` dimensions."""
    found = count(1)
    result = closure(maps, stop=lambda _: next(found) > limit)
    return None if result.stopped else result


def lifted(merged: Bisimulation, rows: Subspace) -> Subspace:
    """The rows over reachable states whose sums over the classes lie in `rows`. It is invariant if `rows` is."""
    lasts = [members[-1] for members in merged.classes]
    # With each class at its last state, every pivot comes first in its row, as the checker expects.
    tails = Subspace({lasts[k]: value for k, value in row.items()} for row in rows.basis()).tails
    for members in merged.classes:
        tail = tails.get(members[-1], {members[-1]: -ONE})
        tails |= {i: dict(tail) for i in members[:-1]}
    return Subspace.of_tails(tails)
