"""The stationary distribution of an HMM's hidden chain."""

from collections.abc import Mapping, Sequence

from flint import fmpq, fmpq_mat

from psrcheck import limits
from psrcheck.errors import InputError, shown
from psrcheck.linalg.field import ONE, ZERO, Matrix, Vector
from psrcheck.linalg.sparse import add_multiple, matrix_sum, scaled, total


def stationary(matrices: Mapping[tuple[int, int], Matrix], states: Sequence[str]) -> Vector:
    """The one distribution that a step leaves unchanged. It exists when there is one closed class."""
    import networkx

    if any(action for action, _ in matrices):
        message = 'a "stationary" start needs an HMM, but this model has actions; give a distribution'
        raise InputError(message, "stationary")
    chain = matrix_sum(matrices.values())
    graph = networkx.DiGraph((i, j) for i, row in chain.items() for j in row)
    closed, *others = sorted(map(sorted, networkx.attracting_components(graph)))
    if others:
        raise InputError(
            f"the stationary distribution is not unique, since {shown(states[closed[0]])} and "
            f"{shown(states[others[0][0]])} never reach each other; give the initial distribution",
            "stationary",
        )
    remedy = "give the initial distribution"
    limits.require_within(len(closed), limits.STATIONARY_STATES, "recurrent states to solve for", remedy)
    recurrent = {i: chain[i] for i in closed}
    is_rational = all(isinstance(p, fmpq) for row in recurrent.values() for p in row.values())
    weights = solved_weights(recurrent) if is_rational else eliminated_weights(recurrent)
    return scaled(weights, 1 / total(weights))


def solved_weights(chain: Matrix) -> Vector:
    """Stationary weights of an irreducible rational chain. Weight 1 for one state replaces its equation."""
    index = {state: number for number, state in enumerate(chain)}
    equations, right = fmpq_mat(len(index), len(index)), fmpq_mat(len(index), 1)
    for i, row in chain.items():
        for j, p in row.items():
            if index[j]:
                equations[index[j], index[i]] = -p
        equations[index[i], index[i]] += 1
    right[0, 0] = 1
    return dict(zip(chain, equations.solve(right).entries(), strict=True))


def eliminated_weights(chain: Matrix) -> Vector:
    """The same over any field, by removing one state at a time (Grassmann, Taksar and Heyman)."""
    rows = {i: dict(row) for i, row in chain.items()}
    removed = []
    while len(rows) > 1:
        state, leaving = rows.popitem()
        leaving.pop(state, None)
        rate = total(leaving)
        entering = {i: row.pop(state) / rate for i, row in rows.items() if state in row}
        for i, factor in entering.items():
            add_multiple(rows[i], factor, leaving)
        removed.append((state, entering))
    weights = dict.fromkeys(rows, ONE)
    for state, entering in reversed(removed):
        weights[state] = sum((weights[i] * factor for i, factor in entering.items()), ZERO)
    return weights
