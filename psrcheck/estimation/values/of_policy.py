"""The expected return of a policy.

A system under a controller is a Markov chain on *places*: pairs of a node and a state. With its matrix P, its rewards r
and the discount γ, the return is start · Σₜ (γP)ᵗ · r. For ever, with γ < 1, that is start · v, where (I − γP)·v = r.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NoReturn

from psrcheck.budget import tick
from psrcheck.dynamics.controlled import Controlled
from psrcheck.dynamics.long_run import Drift
from psrcheck.estimation.values.no_total import NoTotalError, cycle_text, no_total
from psrcheck.estimation.values.objective import Objective
from psrcheck.estimation.values.process import (
    MOVE_OVERHEAD,
    Move,
    Process,
    bounding_solution,
    explored,
    long_run_of,
    solved,
)
from psrcheck.linalg.dense import cleared_vector
from psrcheck.linalg.elimination import CONSTANT, solution_at
from psrcheck.linalg.field import ONE, ZERO, Matrix, Scalar, Vector, export, number_text
from psrcheck.linalg.sparse import add_multiple, size_of, times
from psrcheck.linalg.subspace import is_rational
from psrcheck.model.memory import Memory
from psrcheck.model.policy import Policy


class Places(Controlled):
    """Under a memory, a place has a move for each enabled action. Under a policy it has one, or none if unsafe."""

    def __init__(self, objective: Objective, machine: Policy | Memory) -> None:
        self.objective, self.choices = objective, machine.choices if isinstance(machine, Policy) else None
        self.automaton = objective.automaton()
        super().__init__(self.automaton, machine.step, self.choices)

    def moves(self, place: int) -> list[Move]:
        moves, (node, _) = self.action_moves(place), self.places[place]
        return self.paid(moves if self.choices is None else _mixed(moves, self.choices[node]))

    def action_moves(self, place: int) -> list[Move]:
        """One for each enabled action that the node may take."""
        (_, state), objective = self.places[place], self.objective
        rows: Matrix = {}
        for (action, _), entered in self.steps(place):
            row = rows.setdefault(action, {})
            row |= {j: row[j] + p if j in row else p for j, p in entered.items()}
        discount = objective.discount_after(state)
        return [Move(a, objective.rewards[a].get(state, ZERO), discount, rows[a]) for a in sorted(rows)]

    def paid(self, moves: list[Move]) -> list[Move]:
        self.objective.storage.charge(sum(MOVE_OVERHEAD + size_of(move.row.values()) for move in moves))
        return moves

    def process(self, start: Vector, steps: int | None) -> Process:
        """To a horizon, place i at step t is the state t · len(places) + i."""
        if steps is None:
            return Process(start, explored(start, self.moves), self.objective.is_total)
        moves = [self.moves(place) for place, _ in enumerate(self.places)]

        def timed(state: int) -> list[Move]:
            step, place = divmod(state, len(moves))
            if not steps:
                return [Move(0, ZERO, ZERO, {})]
            later = (step + 1) * len(moves)
            rows = ({later + j: p for j, p in move.row.items() if step + 1 < steps} for move in moves[place])
            return self.paid([move._replace(row=row) for move, row in zip(moves[place], rows, strict=True)])

        return Process(start, explored(start, timed), is_layered=True)


def _mixed(moves: list[Move], choice: Vector) -> list[Move]:
    if len(moves) < len(choice) or len(choice) < 2:
        return moves if len(moves) == len(choice) else []
    row: Vector = {}
    for move in moves:
        add_multiple(row, choice[move.action], move.row)
    reward = sum((choice[move.action] * move.reward for move in moves), ZERO)
    return [moves[0]._replace(reward=reward, row=row)]


def policy_return(objective: Objective, policy: Policy, who: str = "the policy") -> Scalar:
    """For a policy that takes only available actions. A refusal calls it `who`.

    The objective's `sign` is applied, as in every value here.
    """
    places = Places(objective, policy)
    if objective.steps is not None:
        return _summed(places, objective.steps)
    chain = {place: places.moves(place)[0] for place, _ in enumerate(places.places)}
    if not objective.is_total:
        rows = {place: chain.pop(place).equation() for place in list(chain)}
        return solution_at(places.start, rows, objective.storage)
    long_run = long_run_of(chain, objective.storage)
    if isinstance(total := long_run.total(places.start), Drift):
        paid = [place for place in total.closed if chain[place].reward]
        is_ordered = is_rational([long_run.rewards, {0: total.size}])
        first = max(paid, key=lambda place: chain[place].reward * total.size) if is_ordered else paid[0]
        raise _refusal(places, total, first, who)
    return total


def refuse_total(objective: Objective, policy: Policy, who: str = "the best policy found") -> NoReturn:
    """For a policy whose total is known to be infinite or to have no limit."""
    policy_return(objective.with_scratch(), policy, who)
    raise AssertionError("the policy has a total")


def _summed(places: Places, steps: int) -> Scalar:
    equation = cache(lambda place: places.moves(place)[0].equation())
    earned, weights = ZERO, places.start
    for step in range(steps):
        tick(f"step {step + 1:,} of {steps:,}")
        following: Vector = {}
        for place, weight in weights.items():
            tick()
            add_multiple(following, weight, equation(place))
        earned += following.pop(CONSTANT, ZERO)
        places.objective.storage.require_room(2 * size_of(following.values()))
        weights = following
    return earned


def _refusal(places: Places, drift: Drift, first: int, who: str) -> NoTotalError:
    size = number_text(export(places.objective.sign * drift.size))
    if drift.swings:
        fault = f"of {who} has no limit: its sums go up and down for ever"
    else:
        rate = f"{size} a step" if len(size) <= 40 else "a steady amount that is not 0"
        fault = f"is infinite: in the long run {who} earns {rate}"
    cycle = cycle_text(places.objective.system, first, places.action_moves, lambda i: [places.places[i][1]])
    return no_total(fault, drift.size, cycle)


class Continuations:
    """What a policy earns, or the best agent that sees the state and a memory, from each node in each of `states`.

    Given a `side`, the values of a discounted process are only bounds on that side, which are far cheaper.
    They are within twice the `margin` of the exact ones.
    """

    def __init__(
        self, objective: Objective, machine: Policy | Memory, states: Iterable[int], side: int = 0
    ) -> None:
        self.places, self.nodes = Places(objective, machine), range(len(machine.nodes))
        roots = (self.places.place(node, state) for state in states for node in self.nodes)
        self.process = self.places.process(dict.fromkeys(roots, ZERO), objective.horizon)
        if is_bounded := bool(side and self.process.moves and not objective.is_total):
            self.solution, self.margin = bounding_solution(self.process, objective.discount, side)
        else:
            self.solution, self.margin = solved(self.process, objective.storage), ZERO
        # Short numbers have a short common denominator, and whole ones are far quicker.
        values, self._unit = cleared_vector(self.solution.value) if is_bounded else (self.solution.value, 1)
        self._gains, self._values = self._by_state(self.solution.gain), self._by_state(values)
        self._unsafe: dict[int, set[int]] = defaultdict(set)
        for place, (node, state) in enumerate(self.places.places):
            if place not in self.process.moves:
                self._unsafe[state].add(node)

    def safe_nodes(self, states: Iterable[int]) -> list[int]:
        """The nodes from which it is safe to go on in each of these states."""
        unsafe = set[int]().union(*map(self._unsafe.__getitem__, states))
        return [node for node in self.nodes if node not in unsafe]

    def best(self, row: Vector) -> tuple[int, Scalar] | None:
        """The first of the nodes from which a row over the states earns most, and the row's value there."""
        gains, values = times(row, self._gains), times(row, self._values)
        node = max(self.safe_nodes(row), key=lambda k: (gains.get(k, 0), values.get(k, 0)), default=None)
        return None if node is None else (node, ONE * values.get(node, 0) / self._unit)

    def _by_state(self, column: Vector) -> Matrix:
        """A column over the places, with a row for each state and a column for each node."""
        table: Matrix = {}
        for place, (node, state) in enumerate(self.places.places):
            if value := column.get(place):
                table.setdefault(state, {})[node] = value
        return table
