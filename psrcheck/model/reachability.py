"""Where paths of nonzero entries lead, whatever their letters and weights."""

from collections.abc import Iterable

from psrcheck.budget import tick
from psrcheck.linalg.automaton import Automaton
from psrcheck.linalg.field import Matrix


def reachable_states(automaton: Automaton) -> set[int]:
    """The states that a path leads to from `start` or one of `more_starts`."""
    entered: list[list[int]] = [[] for _ in range(automaton.size)]
    for matrix in automaton.matrices.values():
        tick()
        for i, row in matrix.items():
            entered[i] += row
    found = list(set(automaton.start).union(*automaton.more_starts.values()))
    is_new = [True] * automaton.size
    for i in found:
        is_new[i] = False
    for i in found:
        for j in entered[i]:
            if is_new[j]:
                is_new[j] = False
                found.append(j)
    return set(found)


def recurrent_classes(matrices: Iterable[Matrix]) -> list[list[int]]:
    """The sets of states that reach each other, and that no step leaves."""
    import networkx

    graph = networkx.DiGraph((i, j) for matrix in matrices for i, row in matrix.items() for j in row)
    return sorted(map(sorted, networkx.attracting_components(graph)))
