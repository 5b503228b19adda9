"""The optimum with k steps left, as the greatest product of the belief with some vectors, one for each plan.

They are built by incremental pruning (Cassandra, Littman and Zhang, 1997), in whole numbers. Floats only propose, for
each vector, a mixture of others that may cover it. While the vectors are few, one is dropped only if it is covered, and
the optimum is exact. After that, one is also dropped if it gains little. What that can lose is added up, so an action
that trails another by more than the sum is proved worse.
"""

from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from psrcheck.budget import Meter, OutOfWorkError, tick
from psrcheck.estimation.values.beliefs import AvailableBeliefs
from psrcheck.linalg.dense import cleared_together
from psrcheck.linalg.field import ONE, Matrix, Scalar
from psrcheck.linalg.sparse import scaled
from psrcheck.model.partition import Members

Array: TypeAlias = Any

EXACT_VECTORS, PRECISION = 100, 10_000
"""Past that many vectors, one may be dropped if it gains less than the largest reward divided by `PRECISION`."""
WORK = 10**8
_SHARES = 2**40


class _Level(NamedTuple):
    """`vectors` are those of all actions, times `unit`. An action's optimum is within `width` of its best one.

    The plan of a vector is its entry of `actions`, and then for each block its entry of `following` in the level below.
    """

    vectors: Array
    actions: Array
    following: list[Array]
    unit: int
    width: Scalar


class PlanVectors:
    """`levels[k − 1]` is for k steps left, and they end where work ran out. The first `exact_steps` have no width."""

    def __init__(self, beliefs: AvailableBeliefs, steps: int) -> None:
        self.beliefs, self.size, self.work = beliefs, beliefs.automaton.size, Meter(WORK)
        # For the level being built: what a vector that is dropped may gain, and the work of one product.
        self.slack, self.cost = 0, 1
        objective = beliefs.objective
        discounted = [
            {i: scaled(row, objective.discount) for i, row in matrix.items() if i != objective.opening}
            for matrix in beliefs.automaton.matrices.values()
        ]
        self.scale, tables = self._whole(discounted, self.size)
        self.matrices: list[dict[Members, Array]] = [{} for _ in objective.rewards]
        for (action, block), table in zip(beliefs.automaton.letters, tables, strict=True):
            self.matrices[action][block] = table
        self.levels: list[_Level] = []
        with suppress(OutOfWorkError):
            self._build(steps)
        self.exact_steps = min(sum(not level.width for level in self.levels), steps - 1)

    def candidates(self, belief: int, left: int) -> list[int]:
        """The actions that may be best."""
        actions = self.beliefs.actions(belief)
        if left > len(self.levels) or len(actions) == 1:
            return actions
        level, worths = self.levels[left - 1], self._worths(belief, left)
        least = worths.max() - int((level.width * level.unit * sum(self.beliefs.kept[belief][1])).ceil())
        return sorted(set(level.actions[worths >= least].tolist()))

    def best(self, belief: int, left: int) -> tuple[Scalar, int]:
        """The optimum with up to `exact_steps` left, and a vector of the first action that attains it."""
        worths = self._worths(belief, left)
        return ONE * worths.max() / self.levels[left - 1].unit, int(worths.argmax())

    def plan(self, left: int, vector: int) -> tuple[int, list[tuple[Members, int]]]:
        level = self.levels[left - 1]
        action = int(level.actions[vector])
        following = level.following[vector].tolist()
        return action, list(zip(self.matrices[action], following, strict=True)) if left > 1 else []

    def _worths(self, belief: int, left: int) -> Array:
        states, weights = self.beliefs.kept[belief]
        vectors = self.levels[left - 1].vectors
        return (vectors if len(states) == self.size else vectors[:, states]) @ np.array(weights, dtype=object)

    def _whole(self, matrices: list[Matrix], height: int) -> tuple[int, Array]:
        """A common denominator, and the matrices times that."""
        rows, scale = cleared_together([row for matrix in matrices for row in matrix.values()])
        tables = np.zeros((len(matrices), height, self.size), dtype=object)
        places = [(k, i) for k, matrix in enumerate(matrices) for i in matrix]
        for (k, i), row in zip(places, rows, strict=True):
            tables[k, i, list(row)] = list(row.values())
        return scale, tables

    def _build(self, steps: int) -> None:
        objective = self.beliefs.objective
        unit, (rewards,) = self._whole([dict(enumerate(objective.rewards))], len(objective.rewards))
        below, kept, width = np.zeros((1, self.size), dtype=object), np.zeros(1, dtype=int), 0 * ONE
        while len(self.levels) < steps:
            tick(f"vectors for {len(self.levels) + 1:,} of {steps:,} steps: {len(kept):,}")
            is_exact = not width and len(kept) <= EXACT_VECTORS
            self.slack = 0 if is_exact else np.abs(rewards).max() // PRECISION
            self.cost = 1 + unit.bit_length() // 256
            parts = [
                self._backed_up(reward, each, below, kept)
                for reward, each in zip(rewards, self.matrices, strict=True)
            ]
            sets, following, losses = zip(*parts, strict=True)
            below, width = np.concatenate(sets), width * objective.discount + ONE * max(losses) / unit
            actions = np.repeat(np.arange(len(sets)), list(map(len, sets)))
            self.levels.append(
                _Level(below, actions, [row for rows in following for row in rows], unit, width)
            )
            kept, loss = self._pruned(below)
            width, unit, rewards = width + ONE * loss / unit, unit * self.scale, rewards * self.scale

    def _backed_up(
        self, reward: Array, matrices: dict[Members, Array], below: Array, kept: Array
    ) -> tuple[Array, Array, int]:
        """The vectors of the plans that begin with one action, the vectors that follow in each, and what was lost."""
        sums, following, lost = reward[None], np.zeros((1, 0), dtype=int), 0
        for matrix in matrices.values():
            terms = below[kept] @ matrix.T
            useful, loss = self._pruned(terms)
            self.work.require_room(len(sums) * len(useful) * 500)
            left, right = np.divmod(np.arange(len(sums) * len(useful)), len(useful))
            both = sums[left] + terms[useful[right]]
            chosen, more = (np.arange(len(both)), 0) if 1 in (len(sums), len(useful)) else self._pruned(both)
            following = np.column_stack([following[left], kept[useful[right]]])[chosen]
            sums, lost = both[chosen], lost + loss + more
        return sums, following, lost

    def _pruned(self, vectors: Array) -> tuple[Array, int]:
        """Which vectors to keep, and a number by which no other exceeds a mixture of those in any state."""
        vectors = vectors - vectors[0]
        if not (vectors := vectors[:, (vectors != 0).any(axis=0)]).size:
            return np.zeros(1, dtype=int), 0
        rest = np.array(sorted({tuple(row): k for k, row in [*enumerate(vectors.tolist())][::-1]}.values()))
        bits = int(np.abs(vectors).max()).bit_length()
        floats = (vectors >> max(bits - 60, 0)).astype(float) / 2.0 ** min(bits, 60)
        corners = np.eye(vectors.shape[1]) + 1e-6
        kept, lost = np.unique(rest[(corners @ floats[rest].T).argmax(axis=1)]), 0
        while len(rest := np.setdiff1d(rest, kept)):
            self.work.charge(len(rest) * (len(kept) + self.cost * self.size**2) + 20_000)
            mixed, shares, witnesses = _games(floats[rest], floats[kept])
            gains = (floats[rest] - np.einsum("vk,vks->vs", shares, floats[kept[mixed]])).max(axis=1)
            is_tried = gains <= min(self.slack, 2 ** (bits + 1)) / 2**bits + 1e-10
            excess = _excess(vectors[rest[is_tried]], vectors[kept[mixed[is_tried]]], shares[is_tried])
            is_covered = (excess <= self.slack).astype(bool)
            lost = max(lost, excess[is_covered].max(initial=0))
            order = np.argsort(-gains, kind="stable")
            order = order[~is_tried[order]]
            kept, rest = np.concatenate([kept, rest[is_tried][~is_covered]]), rest[order]
            if len(rest):
                witnesses = witnesses[order[:: 1 + len(order) // (2 * len(kept))]] + 1e-9
                kept = np.union1d(kept, rest[(witnesses @ floats[rest].T).argmax(axis=1)])
        return kept, lost


def _excess(vectors: Array, others: Array, shares: Array) -> Array:
    """For each vector, exactly, a bound on how far it exceeds a mixture of its `others` in about these `shares`."""
    weights = np.rint(np.nan_to_num(shares).clip(0, 1) * _SHARES).astype(np.int64)
    weights[weights.sum(axis=1) == 0] = 1
    total = weights.sum(axis=1, keepdims=True).astype(object)
    above = vectors * total
    for k in range(weights.shape[1]):
        used = np.flatnonzero(weights[:, k])
        above[used] -= others[used, k] * weights[used, k, None].astype(object)
    return -(-above.max(axis=1) // total[:, 0])


def _games(vectors: Array, kept: Array) -> tuple[Array, Array, Array]:
    """For each vector, some rows of `kept`, the shares of their mixture that it exceeds least, and where it gains most.

    With D = vector − kept + 4, which is positive, that is the linear program max Σx, with Dᵀ·x ≤ 1 and x ≥ 0. The
    revised simplex method solves all of them together. Its columns are the slack variables and then the rows of D.
    """
    count, size = vectors.shape
    basis, inverse = np.tile(np.arange(size), (count, 1)), np.tile(np.eye(size), (count, 1, 1))
    prices, live = np.zeros((count, size)), np.arange(count)
    for _ in range(6 * size):
        tick()
        y, shifted = prices[live], vectors[live] + 4
        gains = np.hstack([-y, y @ kept.T + (1 - (y * shifted).sum(axis=1))[:, None]])
        entering = gains.argmax(axis=1)
        gain = gains[np.arange(len(live)), entering]
        live, entering, gain, shifted = (each[gain > 1e-11] for each in (live, entering, gain, shifted))
        if not len(live):
            break
        is_slack, own, rows = (entering < size)[:, None], inverse[live], np.arange(len(live))
        column = np.where(
            is_slack, np.arange(size) == entering[:, None], shifted - kept[(entering - size).clip(0)]
        )
        column = np.einsum("vks,vs->vk", own, column)
        leaving = np.where(column > 1e-9, own.sum(axis=2) / column.clip(1e-9), np.inf).argmin(axis=1)
        pivot = own[rows, leaving] / column[rows, leaving].clip(1e-9)[:, None]
        own -= column[:, :, None] * pivot[:, None]
        own[rows, leaving], basis[live, leaving] = pivot, entering
        inverse[live], prices[live] = own, prices[live] + gain[:, None] * pivot
    shares = np.where(basis >= size, inverse.sum(axis=2).clip(0), 0)
    return (basis - size).clip(0), shares / shares.sum(axis=1, keepdims=True).clip(1e-9), prices
