"""The beliefs that available actions lead to.

The best return from c·x is c times that from a row x over the states, for c > 0. So proportional rows are merged: each
is kept as its multiple in coprime whole numbers.
"""

from dataclasses import replace
from typing import Any

from flint import fmpq

from psrcheck.budget import OutOfWorkError
from psrcheck.dynamics.belief_graph import Transition, WholeBeliefGraph, WholeSteps
from psrcheck.estimation.values.objective import Objective
from psrcheck.linalg.dense import cleared_together
from psrcheck.linalg.field import ONE, Matrix, Vector
from psrcheck.linalg.sparse import size_of, times, transposed
from psrcheck.model.partition import Blocks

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
        columns, self._reward_unit = cleared_together(objective.rewards)
        self._rewards = transposed(dict(enumerate(columns)))
        self._has_looked = False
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

    def look_ahead(self, depth: int) -> None:
        """Give up if the beliefs within `depth` steps, under all actions, are proved too many to store.

        They are counted once, when an eighth of the limit is spent.
        """
        automaton, storage = self.automaton, self.objective.storage
        if self._has_looked or 8 * storage.spent < storage.limit:
            return
        self._has_looked = True
        if automaton.is_rational and not self.objective.system.availability.lacking:
            from psrcheck.dynamics.look_ahead import has_more_states

            units = {i: {i: ONE} for i in range(automaton.size)}
            if has_more_states(automaton, units, storage.limit, depth, by_entries=True):
                raise OutOfWorkError(storage.reason.replace("was reached", "would be reached"))

    def rewards(self, belief: int) -> Vector:
        """What each action earns from the belief's row."""
        earned = times(dict(zip(*self.kept[belief], strict=True)), self._rewards)
        return {action: fmpq(value, self._reward_unit) for action, value in earned.items()}

    def _size_from(self, first: int) -> int:
        return sum(BELIEF_OVERHEAD + size_of(weights) for _, weights in self.kept[first:])
