"""The best expected return to a horizon, by backward induction over the beliefs that can be reached.

For a row x over the states, V₀(x) = 0 and Vₖ(x) = maxₐ x·r(a) + γ·Σ Vₖ₋₁(x·M[a,b]), summed over the blocks b. The
maximum is over the available actions after which every belief has a value. A belief with no such action has none.
Where the beliefs multiply, `plan_vectors` solves the last steps for all beliefs at once, and rules out actions before.
"""

from collections.abc import Callable
from math import gcd
from typing import TYPE_CHECKING, TypeAlias

from psrcheck.budget import OutOfWorkError, tick
from psrcheck.dynamics.belief_graph import Transition
from psrcheck.estimation.values.beliefs import BELIEF_OVERHEAD, AvailableBeliefs
from psrcheck.estimation.values.objective import Objective, Optimum, Plan
from psrcheck.linalg.field import ONE, ZERO, Scalar
from psrcheck.linalg.sparse import size_of
from psrcheck.model.partition import Blocks, Members

if TYPE_CHECKING:
    from psrcheck.estimation.values.plan_vectors import PlanVectors

Level: TypeAlias = dict[int, list[int]]
"""The beliefs that can be held before one step, each with the actions that may be best. In the end one is left."""

LISTED_BELIEFS, BOUNDED_STATES = 30_000, 32
"""Listing that many beliefs takes about as long as the bounds. With more states, those rule out too little."""


def optimum_to_horizon(objective: Objective, blocks: Blocks | None) -> Optimum:
    """Among policies that see only `blocks`. The evidence is whether every belief was listed."""
    assert objective.steps is not None
    steps, lacking = objective.steps, objective.system.availability.lacking
    if not objective.discount and not lacking:
        steps = min(steps, 1 + (objective.opening is not None))
    if not objective.horizon:
        return Optimum(ZERO, ZERO, objective.controller([({0: ONE}, ())]), 1, evidence=True)
    beliefs, spent, vectors = AvailableBeliefs(objective, blocks), objective.storage.spent, None
    can_bound = not lacking and beliefs.automaton.size <= BOUNDED_STATES
    levels = [{0: beliefs.actions(0)}]

    def every_action(belief: int, _: int) -> list[int]:
        if not can_bound:
            beliefs.look_ahead(steps - 1)
        return beliefs.actions(belief)

    if not _extend(levels, beliefs, steps, steps, every_action, can_bound):
        from psrcheck.estimation.values.plan_vectors import PlanVectors

        vectors = PlanVectors(beliefs := AvailableBeliefs(objective, blocks), steps)
        objective.storage.spent = spent
        levels = [{0: vectors.candidates(0, steps)}]
        _extend(levels, beliefs, steps, steps - vectors.exact_steps, vectors.candidates, may_give_up=False)
    induction = _Induction(beliefs, levels, steps, vectors)
    if (best := induction.backward()) is None:
        raise objective.dead_end(blocks)
    induction.follow_best_actions()
    policy, value = objective.controller(induction.plans()), beliefs.scale * best
    return Optimum(value, value, policy, len(beliefs), evidence=vectors is None)


def _extend(
    levels: list[Level],
    beliefs: AvailableBeliefs,
    steps: int,
    depth: int,
    candidates: Callable[[int, int], list[int]],
    may_give_up: bool,
) -> bool:
    """Add levels until there are `depth`, and say if that was done. If the last looks large, it `may_give_up`.

    `candidates` gives the actions to follow, for a belief and the steps left.
    """
    for step in range(len(levels), depth):
        following: Level = {}
        for belief, actions in levels[-1].items():
            tick(f"step {step:,} of {steps:,}: {len(beliefs):,} beliefs")
            for _, _, target in (branch for action in actions for branch in beliefs.after(belief, action)):
                if target not in following:
                    following[target] = candidates(target, steps - step)
        beliefs.objective.storage.charge(BELIEF_OVERHEAD + len(following))
        growth, left = len(following) / max(len(levels[-1]), 1), min(steps - step - 1, 20)
        is_growing = left and len(following) > LISTED_BELIEFS // 100
        if may_give_up and is_growing and len(following) * growth**left > LISTED_BELIEFS:
            return False
        levels.append(following)
    return True


class _Induction:
    """Over the `levels` of beliefs. If they are fewer than the `steps`, then `vectors` have the plans for the rest."""

    def __init__(
        self, beliefs: AvailableBeliefs, levels: list[Level], steps: int, vectors: "PlanVectors | None"
    ) -> None:
        self.beliefs, self.levels, self.steps, self.vectors = beliefs, levels, steps, vectors

    def _after(self, step: int, belief: int, action: int) -> list[Transition]:
        tick()
        return self.beliefs.after(belief, action) if step + 1 < self.steps else []

    def _following(self, step: int, level: Level) -> set[int]:
        return {
            to
            for belief in level
            for action in level[belief]
            for _, _, to in self._after(step, belief, action)
        }

    def backward(self) -> Scalar | None:
        """The value of the first belief, if it has one.

        A level's values are held times `unit`, which takes in what their denominators share. Adding and comparing
        fractions with long denominators would cost more than all the rest.
        """
        objective, last = self.beliefs.objective, len(self.levels) - 1
        later: dict[int, Scalar] = {}
        if self.vectors:
            for belief in self._following(last, self.levels[last]):
                tick()
                later[belief] = self.vectors.best(belief, self.steps - last - 1)[0]
        objective.storage.charge(size_of(later.values()))
        unit = ONE
        for step, level in reversed(list(enumerate(self.levels))):
            shared = gcd(*(int(value.q) for value in later.values() if value)) or 1
            values, unit = {}, unit * shared
            for belief, actions in level.items():
                rewards, returns = self.beliefs.rewards(belief), {}
                discount = objective.discount_after(self.beliefs.kept[belief][0][0]) * shared
                for action in actions:
                    returns[action] = rewards.get(action, ZERO) * unit
                    for _, multiple, target in self._after(step, belief, action):
                        if target not in later:
                            del returns[action]
                            break
                        returns[action] += discount * multiple * later[target]
                if returns:
                    level[belief] = [max(returns, key=returns.__getitem__)]
                    values[belief] = returns[level[belief][0]]
                    objective.storage.charge(size_of([values[belief]]))
            objective.storage.charge(-size_of(later.values()))
            later = values
        return later[0] / unit if later else None

    def follow_best_actions(self) -> None:
        """Go on with the beliefs that the best actions reach, while they are few enough.

        The plan of a vector is optimal too, but among equally good actions it need not take the first.
        """
        if not (vectors := self.vectors):
            return
        reached = {0}
        for step, level in enumerate(self.levels):
            self.levels[step] = {belief: level[belief] for belief in reached}
            reached = self._following(step, self.levels[step])

        def first_best(belief: int, left: int) -> list[int]:
            return vectors.candidates(belief, left)[:1]

        listed, self.beliefs.objective = len(self.levels), self.beliefs.objective.with_scratch()
        try:
            _extend(self.levels, self.beliefs, self.steps, self.steps, first_best, may_give_up=True)
        except OutOfWorkError:
            del self.levels[listed:]

    def _taken(self, step: int, key: int) -> tuple[int, list[tuple[Members, int]]]:
        """The best action at a belief or, past the levels, at a vector, and what follows each block."""
        if self.vectors and step >= len(self.levels):
            return self.vectors.plan(self.steps - step, key)
        (action,) = self.levels[step][key]
        branches = [(block, to) for (_, block), _, to in self._after(step, key, action)]
        if self.vectors and step + 1 == len(self.levels):
            return action, [
                (block, self.vectors.best(to, self.steps - step - 1)[1]) for block, to in branches
            ]
        return action, branches

    def plans(self) -> list[Plan]:
        """The distinct plans that the best actions lead to, with the whole first."""
        reached = [[0]]
        for step in range(self.steps - 1):
            reached.append(
                sorted({target for key in reached[step] for _, target in self._taken(step, key)[1]})
            )
        plans: dict[tuple[int, tuple[tuple[Members, int], ...]], int] = {}
        later: dict[int, int] = {}
        for step in reversed(range(self.steps)):
            current = {}
            for key in reversed(reached[step]):
                action, branches = self._taken(step, key)
                plan = action, tuple((block, later[target]) for block, target in branches)
                current[key] = plans.setdefault(plan, len(plans))
            later = current
        last = len(plans) - 1
        return [({a: ONE}, [(block, last - plan) for block, plan in rest]) for a, rest in reversed(plans)]
