"""Q^λ, the fixed point of TD(λ) for an agent whose state is its policy's node (Allen and others, 2024).

Let c(z, s) be the discounted occupancy of a node and a hidden state, and W(s | z) = c(z, s) / Σ c(z, ·). Then

    Q(z, a)    = Σₛ W(s | z) · q(z, s, a)
    q(z, s, a) = r(s, a) + γ Σ P(s′, o | s, a) · [λ · u(z′, s′) + (1 − λ) · V(z′)]

where u and V are the means of q and Q under the policy. These are the equations of a discounted Markov chain that,
with probability 1 − λ after each step, forgets its hidden state and draws another from W.

A *move* is the row [γP | r] of a state and an action. Nodes that have the same successors share their moves, and so
their q. The unknowns are q for each move or u for each place, whichever are fewer: a reactive policy has a move for
each state and action, and can have a place for each state and observation.
"""

from typing import TypeAlias

from psrcheck.budget import Meter, tick
from psrcheck.estimation.values.objective import Objective
from psrcheck.estimation.values.of_policy import Places
from psrcheck.linalg.dense import cleared_vector
from psrcheck.linalg.elimination import CONSTANT, solution
from psrcheck.linalg.field import ONE, Matrix, Scalar, Vector
from psrcheck.linalg.sparse import distinct_values, dot, scaled, size_of, times, total, transposed
from psrcheck.linalg.subspace import is_rational
from psrcheck.model.policy import Policy
from psrcheck.model.system import System

QTable: TypeAlias = dict[tuple[int, int], Scalar]
"""A number for each node that is visited, and each action that it may take."""


class AgentChain:
    """A system under a policy, with a discount below 1. A place is a node and a state in which the agent acts.

    `occupancy[node][place]` is c, which sums to 1 / (1 − γ).
    """

    def __init__(self, system: System, policy: Policy, discount: Scalar, storage: Meter) -> None:
        self.policy, self.discount, self.storage = policy, discount, storage
        self._product = product = Places(Objective(system, discount, None, False, storage), policy)
        self.places = product.places
        # With a first observation, place 0 only shows that.
        self._start = product.moves(0)[0].row if system.observe_first else product.start
        self._moves: Matrix = {}
        self._taken = self._explore(system.observe_first)
        # Each place's u is a mixture of the unknowns, and each unknown has a row over places.
        self._mixtures = {
            place: {move: policy.choices[self.places[place][0]][action] for action, move in moves.items()}
            for place, moves in self._taken.items()
        }
        self._rows = self._moves
        if len(self._taken) <= len(self._moves):
            self._rows = {place: _times(row, self._moves) for place, row in self._mixtures.items()}
            self._mixtures = {place: {place: ONE} for place in self._taken}
        self.occupancy = self._occupancy()

    def _explore(self, has_first_step: bool) -> dict[int, dict[int, int]]:
        """For each place, the number of each action's move."""
        kinds, numbers, taken = _kinds_of_node(self.policy), dict[tuple[int, int, int], int](), {}
        for place, (node, state) in enumerate(self.places):
            if has_first_step and not place:
                continue
            tick(f"{place:,} pairs of node and state")
            moves = {
                a: numbers.setdefault((kinds[node], state, a), len(numbers))
                for a in self.policy.choices[node]
            }
            if any(number not in self._moves for number in moves.values()):
                for move in self._product.action_moves(place):
                    if moves[move.action] not in self._moves:
                        self._moves[moves[move.action]] = row = move.equation()
                        self.storage.charge(size_of(row.values()))
            taken[place] = moves
        return taken

    def _occupancy(self) -> Matrix:
        """The visits to the unknowns solve the transposed equations, and those to the places follow in one step."""
        rows = {CONSTANT: self._start} | self._rows
        entering = transposed({k: _times(row, self._mixtures) for k, row in rows.items()})
        visits, scale = _whole(solution(entering, self.storage.scratch()) | {CONSTANT: ONE})
        found: Matrix = {}
        for place, count in sorted(times(visits, rows).items()):
            tick()
            if place != CONSTANT:
                found.setdefault(self.places[place][0], {})[place] = count / scale
        return dict(sorted(found.items()))

    def probabilities(self) -> list[Scalar]:
        """The distinct numbers that decide which places are visited, and which actions are taken, by not being 0."""
        rows = [self._start, *(self.policy.choices[node] for node in self.occupancy), *self._moves.values()]
        return distinct_values(p for row in rows for k, p in row.items() if k != CONSTANT)

    def q(self, trace: Scalar) -> QTable:
        """Q^λ for λ = `trace`. The number of the unknown V(z) is that of z, counted on from all the others."""
        shift = len(self.places) + len(self._moves)
        later: Matrix = {CONSTANT: {CONSTANT: ONE}}
        for place, mixture in self._mixtures.items():
            later[place] = scaled(mixture, trace) | scaled({shift + self.places[place][0]: ONE}, 1 - trace)
        moves = {move: _times(row, later) for move, row in self._moves.items()}
        rows = {k: _times(row, later) for k, row in self._rows.items()}
        weights = {node: _whole(visits)[0] for node, visits in self.occupancy.items()}
        equations = rows if trace else {}
        for node, weight in weights.items() if trace != 1 else ():
            mixture = _times(weight, self._mixtures)
            equations[shift + node] = scaled(mixture if trace else times(mixture, rows), 1 / total(weight))
        solved = solution(equations, self.storage.scratch()) | {CONSTANT: ONE}
        table: QTable = {}
        for node, weight in weights.items():
            sums = {
                action: _times({self._taken[place][action]: w for place, w in weight.items()}, moves)
                for action in sorted(self.policy.choices[node])
            }
            values, scale = _whole({k: solved[k] for row in sums.values() for k in row if k in solved})
            table |= {(node, a): dot(row, values) / (scale * total(weight)) for a, row in sums.items()}
        return table


def _kinds_of_node(policy: Policy) -> list[int]:
    """Nodes with one number have the same successors. A reactive policy's share one table, which is read once."""
    tables = {id(moves): moves for moves in policy.successors}
    keys = {key: frozenset(moves.items()) for key, moves in tables.items()}
    kinds: dict[object, int] = {}
    return [
        kinds.setdefault((keys[id(moves)], rest), len(kinds))
        for moves, rest in zip(policy.successors, policy.otherwise, strict=True)
    ]


def _times(row: Vector, matrix: Matrix) -> Vector:
    tick()
    return times(row, matrix)


def _whole(vector: Vector) -> tuple[Vector, Scalar]:
    """A multiple of the vector, and the factor. Rationals become whole, which spares a long gcd in each sum."""
    if not vector or not is_rational([vector]):
        return vector, ONE
    numerators, scale = cleared_vector(vector)
    return scaled(numerators, ONE), ONE * scale
