"""A system and a policy as arrays of floats, for drawing many steps at once."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from psrcheck.errors import InputError
from psrcheck.linalg.field import Scalar
from psrcheck.model.policy import Policy
from psrcheck.model.system import System

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]


def as_float(value: Scalar | float) -> float:
    if isinstance(value, fmpq):
        return int(value.p) / int(value.q)
    if isinstance(value, int | float):
        return float(value)
    raise InputError(
        "working from data needs numbers; fix every parameter with --set NAME=VALUE", "parameters"
    )


class Lotteries:
    """Distributions stored end to end. Entry e gives `rows[e]` its `outcomes[e]` with `chances[e]`."""

    def __init__(self, rows: Iterable[Mapping[int, Scalar]]) -> None:
        ordered = [sorted(row.items()) for row in rows]
        sizes = np.array([len(row) for row in ordered])
        self.last = np.cumsum(sizes) - 1
        self.first = self.last - sizes + 1
        self.rows = np.repeat(np.arange(len(sizes)), sizes)
        self.outcomes = np.array([outcome for row in ordered for outcome, _ in row], dtype=np.int64)
        self.chances = np.array([as_float(chance) for row in ordered for _, chance in row])
        self.cumulative, rest = self.chances.copy(), self.chances.copy()
        for row in np.flatnonzero(sizes > 1):
            span = slice(self.first[row], self.last[row] + 1)
            self.cumulative[span] = np.cumsum(self.chances[span])
            rest[span] = np.cumsum(self.chances[span][::-1])[::-1]
        # Rounding must leave no gap after a row's last entry.
        self.cumulative[self.last] = np.inf
        self._given_no_earlier = np.divide(self.chances, rest, out=np.ones_like(rest), where=rest > 0)
        self._halvings = int(sizes.max() - 1).bit_length()

    def draw(self, rows: Ints, uniform: Floats) -> Ints:
        """An outcome for each of `rows`, by bisection on the uniform number beside it."""
        low, high = self.first[rows], self.last[rows]
        for _ in range(self._halvings):
            middle = (low + high) >> 1
            later = self.cumulative[middle] <= uniform
            low, high = np.where(later, middle + 1, low), np.where(later, high, middle)
        outcomes: Ints = self.outcomes[low]
        return outcomes

    def share(self, rows: Ints, weights: Ints, random: np.random.Generator) -> tuple[Ints, Ints, Ints]:
        """Share each weight out over its row, multinomially: the positions in `rows`, outcomes and counts."""
        source, entry, left = np.arange(len(rows)), self.first[rows], weights
        parts = []
        while len(source):
            taken = random.binomial(left, self._given_no_earlier[entry])
            some = taken > 0
            parts.append((source[some], self.outcomes[entry[some]], taken[some]))
            more = taken < left
            source, entry, left = source[more], entry[more] + 1, (left - taken)[more]
        sources, outcomes, counts = map(np.concatenate, zip(*parts, strict=True))
        return sources, outcomes, counts


def look_up(keys: Ints, values: Ints, wanted: Ints, default: Ints | int) -> Ints:
    """The value for each of `wanted` among the sorted `keys`."""
    if not len(keys):
        return np.zeros_like(wanted) + default
    at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[at] == wanted, values[at], default)


class Controller:
    """A policy that follows many histories at once."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.choices = Lotteries(policy.choices)
        self._actions, self._observations = len(policy.actions), len(policy.observations)
        # The nodes of a reactive policy share one table of successors, which may be large.
        tables = {id(table): table for table in policy.successors}
        numbers = {key: number for number, key in enumerate(tables)}
        self._table = np.array([numbers[id(table)] for table in policy.successors])
        moves = sorted(
            (self._key(number, a, o), node)
            for number, table in enumerate(tables.values())
            for (a, o), node in table.items()
        )
        self._keys, self._targets = np.array(moves, dtype=np.int64).reshape(-1, 2).T.copy()
        self._otherwise = np.array(policy.otherwise)
        self._choice_keys = self.choices.rows * self._actions + self.choices.outcomes

    def _key(self, table: Any, action: Any, observation: Any) -> Any:
        return (table * self._actions + action) * self._observations + observation

    def start(self, count: int) -> Ints:
        return np.zeros(count, dtype=np.int64)

    def after(self, nodes: Ints, actions: Ints | int, observations: Ints | int) -> Ints:
        wanted = self._key(self._table[nodes], actions, observations)
        return look_up(self._keys, self._targets, wanted, self._otherwise[nodes])

    def chance(self, nodes: Ints, actions: Ints | int) -> Floats:
        entries = np.arange(len(self._choice_keys))
        found = look_up(self._choice_keys, entries, nodes * self._actions + actions, -1)
        return np.where(found >= 0, self.choices.chances[found], 0.0)


class Chain:
    """A system. Row state · |A| + action of `moves` draws the outcome next state · |O| + observation."""

    def __init__(self, system: System) -> None:
        self.actions: Sequence[str] = system.actions
        self.observations: Sequence[str] = system.observations
        self.states = len(system.states)
        rows: list[dict[int, Scalar]] = [{} for _ in range(self.states * len(self.actions))]
        for i, a, j, o, value in system.numbered_edges():
            rows[i * len(self.actions) + a][j * len(self.observations) + o] = value
        self.start = Lotteries([system.start])
        self.moves = Lotteries(rows)
