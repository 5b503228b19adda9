"""The beliefs that available actions lead to.

The best return from c·x is c times that from a row x over the states, for c > 0. So proportional rows are merged: each
is kept as its multiple in coprime whole numbers.
"""

from dataclasses import replace
from typing import Any

from flint import fmpq

from psrcheck.dynamics.belief_graph import Transition, WholeBeliefGraph, WholeSteps
from psrcheck.estimation.values.objective import Objective
from psrcheck.linalg.field import Matrix, Vector
from psrcheck.linalg.sparse import size_of, transposed
from psrcheck.model.partition import Blocks
from psrcheck.model.rewards import REWARD

# What the containers around a belief and a transition take, counted in numbers.
BELIEF_OVERHEAD, _TRANSITION_OVERHEAD = 4, 1


class AvailableBeliefs(WholeBeliefGraph):
    """For an agent that sees `blocks`. A belief is followed under one action at a time, and the objective pays."""

    def __init__(self, objective: Objective, blocks: Blocks | None) -> None:
        self.objective, self.automaton = objective, objective.automaton(blocks)
        by_action: list[dict[Any, Matrix]] = [{} for _ in objective.rewards]
        for letter, matrix in self.automaton.matrices.items():
            by_action[letter[0]][letter] = matrix
        self._by_action = [WholeSteps(replace(self.automaton, matrices=matrices)) for matrices in by_action]
        by_state = transposed(dict(enumerate(objective.rewards)))
        self._rewards = WholeSteps(replace(self.automaton, matrices={REWARD: by_state}))
        self._after: dict[tuple[int, int], list[Transition]] = {}
        super().__init__(self.automaton)
        objective.storage.charge(self._size_from(0))

    def actions(self, belief: int) -> list[int]:
        """Those that are available. Before a first observation all do the same, so one stands for them."""
        states, _ = self.kept[belief]
        return [0] if states[0] == self.objective.opening else self.objective.available(states)

    def after(self, belief: int, action: int) -> list[Transition]:
        if (found := self._after.get((belief, action))) is None:
            known = len(self)
            found = self._after[belief, action] = self.expand(belief, self._by_action[action])
            factors = size_of(factor for _, factor, _ in found)
            self.objective.storage.charge(
                self._size_from(known) + _TRANSITION_OVERHEAD * len(found) + factors
            )
        return found

    def rewards(self, belief: int) -> Vector:
        """What each action earns from the belief's row."""
        bottom, images = self._rewards.images(*self.kept[belief])
        return {action: fmpq(value, bottom) for _, earned in images for action, value in earned.items()}

    def _size_from(self, first: int) -> int:
        return sum(BELIEF_OVERHEAD + size_of(weights) for _, weights in self.kept[first:])
