"""The best return for ever, by policy iteration on the beliefs that can be reached.

They are expanded in rounds, the likeliest first. While some are not, there are two processes. In the upper one, an
agent that comes to such a belief sees the state from then on. In the lower one, it goes on with a simple controller.
Each round ends with both solved, and the search ends when they agree, which they do once no belief is left.
"""

from collections.abc import Sequence
from functools import cache, cached_property
from heapq import heappop, heappush
from math import log2
from typing import NamedTuple, TypeAlias

from psrcheck.budget import OutOfWorkError, tick
from psrcheck.errors import UndecidedError
from psrcheck.estimation.values.beliefs import AvailableBeliefs
from psrcheck.estimation.values.late_values import LateValues
from psrcheck.estimation.values.no_total import cycle_text, no_total
from psrcheck.estimation.values.objective import Objective, Optimum, Plan
from psrcheck.estimation.values.of_policy import Continuations, refuse_total
from psrcheck.estimation.values.process import (
    Move,
    Moves,
    Process,
    Solution,
    are_alike,
    earned_by,
    explored,
    solved,
)
from psrcheck.linalg.field import ONE, ZERO, Scalar, Vector
from psrcheck.linalg.sparse import add_multiple, dot, scaled
from psrcheck.model.memory import Memory
from psrcheck.model.partition import Blocks, Members
from psrcheck.model.policy import Policy

Branch: TypeAlias = tuple[Members, Scalar, int]
"""A block, its probability, and the belief that it leads to."""

FIRST_ROUND, EXACT_STATES = 128, 24
"""The beliefs of the first round. With more states than this, what follows a belief is bounded in short numbers."""
_STEP_COST, _DETOUR_COST = 0.1, 3
LATE_REWARDS = (
    "an agent that knows the horizon can wait at no cost, and may then earn more than the controller, by an amount "
    "that was not found exactly; give --horizon, or a --discount below 1"
)


class Inequalities(NamedTuple):
    """The upper process and its solution. Its states are some `beliefs`, and `states` of the system that are seen."""

    process: Process
    solution: Solution
    beliefs: dict[int, tuple[tuple[int, ...], tuple[int, ...]]]
    states: dict[int, int]


def optimum_for_ever(objective: Objective, blocks: Blocks | None) -> Optimum:
    """Among policies that see only `blocks`. If the limit or the time is reached, the bounds of the last round."""
    search, allowance, found = _Search(objective, blocks), FIRST_ROUND, None
    try:
        while True:
            try:
                is_whole, reason = search.expand(allowance), None
            except OutOfWorkError as error:
                is_whole, reason = False, str(error)
            found = search.bounds(is_whole)
            if not is_whole and search.may_be_rounding(found):
                search.stop_rounding()
                found = search.bounds(is_whole)
            if found.lower is not None and found.lower == found.upper:
                return found
            if reason or is_whole:
                return found._replace(reason=reason or LATE_REWARDS, evidence=None)
            allowance *= 4
    except UndecidedError as error:
        if found is None:
            raise
        return found._replace(reason=str(error), evidence=None)


class _Tail(Continuations):
    """What follows a belief that is not expanded. In a process, belief k is the state `size` + k."""

    def __init__(self, beliefs: AvailableBeliefs, machine: Policy | Memory, side: int) -> None:
        objective = beliefs.objective.with_scratch()
        states = [i for i in range(beliefs.automaton.size) if i != objective.opening]
        super().__init__(objective, machine, states, side)
        self.beliefs, self.size = beliefs, len(self.places.places)
        self.node = cache(self._node)

    def _node(self, belief: int) -> tuple[int, Scalar] | None:
        """The node that goes on from a belief, and what it earns."""
        tick()
        states, weights = self.beliefs.kept[belief]
        found = self.best(dict(zip(states, weights, strict=True)))
        return found and (found[0], found[1] / sum(weights))

    def row(self, belief: int, node: int) -> Vector:
        (states, weights), numbers = self.beliefs.kept[belief], self.places.numbers[node]
        return scaled(dict(zip((numbers[i] for i in states), weights, strict=True)), ONE / sum(weights))


class _Search:
    """`options` has each expanded belief's actions, with their rewards and branches."""

    def __init__(self, objective: Objective, blocks: Blocks | None) -> None:
        self.objective, self.blocks = objective, blocks
        self.beliefs = AvailableBeliefs(objective, blocks)
        self.options: dict[int, dict[int, tuple[Scalar, list[Branch]]]] = {}
        self.preferred: dict[int, int] = {}
        states = self.beliefs.automaton.size - (objective.opening is not None)
        self.rounds = states > EXACT_STATES and not objective.is_total
        self._expand(0)

    def may_be_rounding(self, found: Optimum) -> bool:
        """Whether the short numbers of the tails could be all that keeps the bounds apart."""
        if not self.rounds or found.lower is None or found.upper is None:
            return False
        return bool(0 < found.upper - found.lower <= 2 * (self._seeing.margin + self._simple.margin))

    def stop_rounding(self) -> None:
        self.rounds = False
        del self._seeing, self._simple

    def expand(self, allowance: int) -> bool:
        """Expand more beliefs, and say if none is left.

        One of a single state is free, so an MDP takes one round. Beliefs are infinitely many only if paths *return* to
        the same possible states, with ever longer weights. So each bit that a return adds is charged as a number,
        which ends a hopeless search early.
        """
        queue, seen = [(0.0, 0)], set[int]()
        while queue:
            cost, belief = heappop(queue)
            if belief in seen:
                continue
            seen.add(belief)
            tick(f"{len(self.beliefs):,} beliefs")
            if belief not in self.options:
                is_mixed, known = len(self.beliefs.kept[belief][0]) > 1, len(self.beliefs)
                if (allowance := allowance - is_mixed) < 0:
                    return False
                self._expand(belief)
                added = self.beliefs.kept[known:] if is_mixed and self._is_return(belief) else []
                self.objective.storage.charge(sum(x.bit_length() for _, weights in added for x in weights))
            preferred = self._preferred(belief)
            for action, (_, branches) in self.options[belief].items():
                further = cost + _STEP_COST + _DETOUR_COST * (action != preferred)
                for _, chance, target in branches:
                    if target not in seen:
                        heappush(queue, (further + log2(int(chance.q)) - log2(int(chance.p)), target))
        return True

    def _is_return(self, belief: int) -> bool:
        kept, earlier = self.beliefs.kept, self.beliefs.parents[belief]
        while earlier is not None and kept[earlier][0] != kept[belief][0]:
            earlier = self.beliefs.parents[earlier]
        return earlier is not None

    def _expand(self, belief: int) -> None:
        beliefs, options = self.beliefs, {}
        rewards, mass = beliefs.rewards(belief), ONE * sum(beliefs.kept[belief][1])
        for action in beliefs.actions(belief):
            branches = [
                (block, factor * sum(beliefs.kept[target][1]) / mass, target)
                for (_, block), factor, target in beliefs.after(belief, action)
            ]
            options[action] = rewards.get(action, ZERO) / mass, branches
        self.options[belief] = options

    def _preferred(self, belief: int) -> int | None:
        """The action of the last upper solution or, for a newer belief, the best one if the state were seen next."""
        if self.preferred and belief not in self.preferred:
            worths = {
                action: reward + self.objective.discount * sum(p * after[1] for p, after in ahead if after)
                for action, (reward, branches) in self.options[belief].items()
                if (ahead := [(p, self._seeing.node(target)) for _, p, target in branches])
            }
            self.preferred[belief] = max(worths, key=worths.__getitem__, default=0)
        return self.preferred.get(belief)

    @cached_property
    def _seeing(self) -> _Tail:
        system = self.objective.system
        memory = Memory(system.actions, system.observations, ("start",), ({},), (0,))
        return _Tail(self.beliefs, memory, int(self.rounds))

    @cached_property
    def _simple_plans(self) -> list[Plan]:
        """Repeat one action. Or draw evenly from those that the last block shows to be available."""
        entered: dict[Members, set[int]] = {}
        for (_, block), matrix in self.beliefs.automaton.matrices.items():
            entered.setdefault(block, set()).update(*matrix.values())
        actions = len(self.objective.rewards)
        nodes: dict[tuple[int, ...], int] = {}
        branches = [
            (block, actions + nodes.setdefault(tuple(self.objective.available(list(states))), len(nodes)))
            for block, states in entered.items()
        ]
        drawing = [({a: ONE / len(each) for a in each} or {0: ONE}, branches) for each in nodes]
        return [*(({action: ONE}, []) for action in range(actions)), *drawing]

    @cached_property
    def _simple(self) -> _Tail:
        return _Tail(self.beliefs, self.objective.controller(self._simple_plans), -self.rounds)

    def _process(self, tail: _Tail | None) -> Process:
        """With a discount, what the tail earns is part of a move's reward. With none, the process goes on in it."""
        size, is_total = tail.size if tail else 0, self.objective.is_total

        def move_of(belief: int, action: int) -> list[Move]:
            (reward, branches), row = self.options[belief][action], dict[int, Scalar]()
            discount = self.objective.discount_after(self.beliefs.kept[belief][0][0])
            for _, chance, target in branches:
                if target in self.options:
                    row[size + target] = row.get(size + target, ZERO) + chance
                elif not tail or not (after := tail.node(target)):
                    return []
                elif is_total:
                    add_multiple(row, chance, tail.row(target, after[0]))
                else:
                    reward += discount * chance * after[1]
            return [Move(action, reward, discount, row)]

        def moves_of(state: int) -> list[Move]:
            if tail and state < size:
                return tail.process.moves[state]
            return [move for action in self.options[state - size] for move in move_of(state - size, action)]

        return Process({size: ONE}, explored([size], moves_of), is_total)

    def bounds(self, is_whole: bool) -> Optimum:
        objective, above = self.objective, None if is_whole else self._seeing
        upper = lower = self._process(above)
        if not upper.can_start:
            raise objective.dead_end(self.blocks)
        high = low = solved(upper, objective.storage)
        if above:
            self.preferred = {
                i - above.size: move.action for i, move in high.choices.items() if i >= above.size
            }
            low = solved(lower := self._process(self._simple), objective.storage)
        evidence = self._inequalities(upper, high, above)
        found = Optimum(None, dot(upper.start, high.value), None, len(self.beliefs), evidence=evidence)
        if lower.can_start:
            earned = earned_by(lower, low, objective.storage)
            found = found._replace(lower=earned, policy=self._controller(low, is_whole))
        return self._total(found, upper, high, lower, low) if objective.is_total else found

    def _total(
        self, found: Optimum, upper: Process, high: Solution, lower: Process, low: Solution
    ) -> Optimum:
        """With no discount, from bounds on the controllers' totals to bounds on the limit of the optimal values."""
        storage, gain = self.objective.storage, dot(upper.start, high.gain)
        has_choice = not all(map(are_alike, upper.moves.values()))
        is_final = gain < 0 or dot(lower.start, low.gain) > 0 or not has_choice
        if found.policy and found.lower is None and is_final:
            refuse_total(self.objective, found.policy)
        if gain:
            return found._replace(upper=None)
        if not upper.has_both_signs or (found.policy and not has_choice):
            return found
        are_equal = lower.can_start and low.at(lower.start) == high.at(upper.start)
        above = LateValues(upper, high, storage).limits(is_patient=are_equal)
        found = found._replace(upper=max(above.high))
        if not are_equal or found.lower == found.upper:
            return found
        below = above if lower is upper else LateValues(lower, low, storage).limits(is_patient=True)
        if below.cycles and (swing := max(below.low) - min(above.high)) > 0:
            fault = "has no limit: as the horizon grows, the optimum goes up and down for ever"
            raise no_total(fault, swing, self._cycle_text(below.cycles, lower is upper))
        if min(below.low) == found.upper:
            return found._replace(lower=found.upper, policy=None, controlled=found.lower)
        return found

    def _cycle_text(self, cycles: Moves, is_whole: bool) -> str:
        places = [] if is_whole else self._simple.places.places

        def hidden(i: int) -> Sequence[int]:
            return [places[i][1]] if i < len(places) else self.beliefs.kept[i - len(places)][0]

        return cycle_text(self.objective.system, min(cycles), cycles.__getitem__, hidden)

    def _inequalities(self, upper: Process, high: Solution, above: _Tail | None) -> Inequalities:
        size, places = (above.size, above.places.places) if above else (0, [])
        if above and not upper.is_total:
            high = high._replace(value=above.solution.value | high.value)
        beliefs = {size + belief: self.beliefs.kept[belief] for belief in self.options}
        return Inequalities(upper, high, beliefs, {place: state for place, (_, state) in enumerate(places)})

    def _controller(self, low: Solution, is_whole: bool) -> Policy:
        """A node for each belief that the best actions lead to, and for each simple plan. Plan q has the key −1 − q."""
        order, nodes, plans = [0], {0: 0}, list[Plan]()

        def node_of(key: int) -> int:
            if key >= 0 and key not in self.options:
                key = -1 - (self._simple.node(key) or (0,))[0]
            if nodes.setdefault(key, len(order)) == len(order):
                order.append(key)
            return nodes[key]

        for key in order:
            tick()
            if key < 0:
                choice, branches = self._simple_plans[-1 - key]
                plans.append((choice, [(block, node_of(-1 - plan)) for block, plan in branches]))
            else:
                action = low.choices[key + (0 if is_whole else self._simple.size)].action
                plans.append(({action: ONE}, [(b, node_of(to)) for b, _, to in self.options[key][action][1]]))
        return self.objective.controller(plans)
