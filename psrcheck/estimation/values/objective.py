"""Which return is meant, and what a search for the best one finds."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from psrcheck.budget import Meter
from psrcheck.dynamics.automata import automaton_of
from psrcheck.errors import InputError
from psrcheck.estimation.usable_policies import dead_end
from psrcheck.linalg.automaton import Automaton
from psrcheck.linalg.field import ONE, Scalar, Vector
from psrcheck.linalg.sparse import scaled
from psrcheck.linalg.subspace import is_rational
from psrcheck.model.first_step import with_first_step
from psrcheck.model.partition import Blocks, Members
from psrcheck.model.policy import Policy
from psrcheck.model.possible_states import possible_sets
from psrcheck.model.system import System

Plan: TypeAlias = tuple[Vector, Sequence[tuple[Members, int]]]
"""A node of a controller: a distribution over actions, and the node that follows each block that can occur."""

_NODE_OVERHEAD = 16


class Optimum(NamedTuple):
    """The greatest return is from `lower` to `upper`, where `None` is no bound. `policy` earns at least `lower`.

    `reason` says why the two differ, and `evidence` is what a proof of `upper` is written from. A total that no
    controller earns has no `policy`. Then `controlled` is the best controller's total, unless its sums swing.
    """

    lower: Scalar | None
    upper: Scalar | None
    policy: Policy | None
    beliefs: int | None = None
    reason: str | None = None
    evidence: Any = None
    controlled: Scalar | None = None


class Objective:
    """The return of the first `steps` steps of `system`, or of all if that is `None`. `storage` pays for the work.

    A first observation is one of those steps. It leaves the state `opening`, and is not discounted. To `minimize`,
    every reward is multiplied by the `sign` −1, so that all searches maximise.
    """

    def __init__(
        self, system: System, discount: Scalar, horizon: int | None, minimize: bool, storage: Meter
    ) -> None:
        self.opening = len(system.states) if system.observe_first else None
        self.system, self.discount, self.storage = with_first_step(system), discount, storage
        self.horizon, self.steps = horizon, None if horizon is None else horizon + system.observe_first
        self.is_total = horizon is None and discount == 1
        self.sign, self.rewards = -1 if minimize else 1, self.system.reward_columns()
        if minimize:
            self.rewards = [scaled(column, -ONE) for column in self.rewards]

    def with_scratch(self) -> "Objective":
        """The same, with a meter of its own, for work that must still be done when the limit has been reached."""
        same = copy(self)
        same.storage = self.storage.scratch()
        return same

    @property
    def is_rational(self) -> bool:
        return automaton_of(self.system).is_rational and is_rational(list(self.rewards))

    def discount_after(self, state: int) -> Scalar:
        return ONE if state == self.opening else self.discount

    def available(self, states: Sequence[int]) -> list[int]:
        """The actions that are enabled in all these states."""
        availability = self.system.availability
        barred = availability.unavailable(states if availability.lacking else ())
        return [action for action in range(len(self.rewards)) if action not in barred]

    def automaton(self, blocks: Blocks | None = None) -> Automaton:
        """The system as an agent that sees `blocks` meets it, with no step for an action that is not enabled."""
        whole, lacking = automaton_of(self.system, blocks), self.system.availability.lacking
        if not lacking:
            return whole
        matrices = {
            letter: {i: row for i, row in matrix.items() if letter[0] not in lacking.get(i, ())}
            for letter, matrix in whole.matrices.items()
        }
        return replace(whole, matrices={letter: matrix for letter, matrix in matrices.items() if matrix})

    def dead_end(self, blocks: Blocks | None) -> InputError:
        """The refusal where no policy avoids `disabled`, with a shortest history after which no action is available."""
        visits = possible_sets(self.automaton(blocks), barred=self.system.availability.unavailable)
        who = "no policy avoids" if blocks is None else "no policy that sees only these blocks avoids"
        return dead_end(self.system, next(history for history, _, following in visits if not following), who)

    def controller(self, plans: Sequence[Plan]) -> Policy:
        """A node for each plan. Blocks that cannot occur go the commonest way, and a plan with none is repeated."""
        storage, actions = self.storage.scratch(), self.system.actions
        successors, otherwise = [], []
        for node, (_, branches) in enumerate(plans):
            shares: Counter[int] = Counter()
            for block, target in reversed(branches):
                shares[target] += len(block)
            commonest = max(shares, key=shares.__getitem__, default=node)
            moves = {o: target for block, target in branches if target != commonest for o in block}
            storage.charge(_NODE_OVERHEAD + len(moves) * len(actions))
            successors.append({(a, o): target for o, target in moves.items() for a in range(len(actions))})
            otherwise.append(commonest)
        nodes = ("start", *(f"n{node}" for node in range(1, len(plans))))
        choices = tuple(choice for choice, _ in plans)
        return Policy(actions, self.system.observations, nodes, choices, tuple(successors), tuple(otherwise))
