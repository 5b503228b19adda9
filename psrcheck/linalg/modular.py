"""Elimination modulo a prime, which chooses basis words quickly and proves only that they are independent.

Residues are below 2²⁴, in 64-bit integers, and no sum of their products has more than 2¹⁵ terms. So nothing overflows.
"""

from functools import reduce
from random import Random
from typing import Any, TypeAlias

import numpy as np

from psrcheck.budget import tick

Array: TypeAlias = np.ndarray[Any, np.dtype[np.int64]]

PRIMES = (16_777_213, 16_777_199, 16_777_183)
MAX_STATES = 2**15
MAX_CELLS = 2**25
MAX_PROBED = 2**20
"""Past this many coordinates, the probes of echelon forms could fill the memory."""
_TERMS = 2**14
_SMALL_PRODUCT = 50_000  # multiplications, below which `einsum` takes longer to start than it saves
_PROBES = 32


class UnusableError(Exception):
    """The prime divides a denominator, or the dense echelon form would not fit in memory."""


def product(left: Array, right: Array, prime: int) -> Array:
    """left · right modulo the prime, for matrices or vectors of residues."""
    return _reduced(_unreduced(left, right, prime), prime)


def _reduced(array: Array, prime: int) -> Array:
    # NumPy vectorises division by a constant, but not the remainder.
    return array % prime if array.size < 1000 else array - array // prime * prime


def _unreduced(left: Array, right: Array, prime: int) -> Array:
    """Nonnegative integers with the residues of left · right."""
    if len(right) > _TERMS:
        pieces = (slice(k, k + _TERMS) for k in range(0, len(right), _TERMS))
        return reduce(np.add, (product(left[..., piece], right[piece], prime) for piece in pieces))
    if left.ndim == 1 or right.ndim == 1 or len(left) * right.size < _SMALL_PRODUCT:
        return left @ right
    # On integers, `einsum` is about twice as fast as `@`.
    result: Array = np.einsum("ik,kj->ij", left, right)
    return result


class Echelon:
    """A reduced echelon form that grows by a batch of rows at a time.

    Whether a vector is new is read from its products with a few probes: fixed, irregular columns that vanish on the
    span, and so on little else. A nonzero product proves it new, and uses up one probe. When none is left, the
    vectors that wait are reduced together, by matrix products, and there are fresh probes.

    `_tails` holds the form without its pivots, and without the rows and columns that are then zero.
    """

    def __init__(self, size: int, prime: int) -> None:
        self.prime, self.size, self.rank = prime, size, 0
        self._is_free = np.ones(size, dtype=bool)
        self._tails = np.zeros((0, 0), dtype=np.int64)
        self._rows = self._columns = np.zeros(0, dtype=np.int64)  # the pivots and columns of `_tails`
        self._waiting: list[Array] = []
        count = min(size, _PROBES)
        irregular = np.frombuffer(Random(prime).randbytes(4 * count * size), dtype="<u4")
        self._weights = irregular.reshape(count, size).astype(np.int64) % prime
        self._probes = self._weights
        self._unused = np.eye(
            count, dtype=np.int64
        )  # the combinations of `_probes` that vanish on `_waiting`
        self._probe: Array | None = None

    def add(self, vector: Array) -> bool:
        """Add `vector` if the probes show that it is new, and say whether they did."""
        if self.rank == self.size:
            return False
        self._renew_probes()
        prime, unused = self.prime, self._unused
        seen = unused @ product(self._probes, vector, prime) % prime
        used = int(seen.argmax())
        if not seen[used]:
            return False
        unused = (unused * seen[used] - seen[:, None] * unused[used]) % prime
        unused[used] = unused[-1]
        self._unused, self._probe = unused[:-1], None
        self._waiting.append(vector)
        self.rank += 1
        return True

    def probe(self) -> Array:
        """One column that vanishes on the span."""
        if self._probe is None and self.rank == self.size:
            self._probe = np.zeros(self.size, dtype=np.int64)
        elif self._probe is None:
            self._renew_probes()
            self._probe = self._unused[0] @ self._probes % self.prime
        return self._probe

    def residues(self) -> dict[int, dict[int, int]]:
        """For each pivot, the rest of its row."""
        if self.rank == self.size:
            return {pivot: {} for pivot in range(self.size)}
        self._reduce_waiting()
        tails: dict[int, dict[int, int]] = {pivot: {} for pivot in np.flatnonzero(~self._is_free).tolist()}
        for pivot, row in zip(self._rows.tolist(), self._tails, strict=True):
            tick()
            used = np.flatnonzero(row)
            tails[pivot] = dict(zip(self._columns[used].tolist(), row[used].tolist(), strict=True))
        return tails

    def _renew_probes(self) -> None:
        if len(self._unused):
            return
        self._reduce_waiting()
        self._probes = self._weights * self._is_free
        at_pivots = _unreduced(self._weights[:, self._columns], self._tails.T, self.prime)
        self._probes[:, self._rows] = _reduced(-at_pivots, self.prime)
        self._unused = np.eye(len(self._probes), dtype=np.int64)

    def _reduce_waiting(self) -> None:
        if not self._waiting:
            return
        tick()
        prime, batch, old = self.prime, np.array(self._waiting), len(self._rows)
        is_used = batch.any(axis=0) & self._is_free
        is_used[self._columns] = True
        columns = np.flatnonzero(is_used)
        if (old + len(batch)) * len(columns) > MAX_CELLS:
            raise UnusableError
        tails = self._tails
        if len(columns) > len(self._columns):
            tails = np.zeros((old, len(columns)), dtype=np.int64)
            tails[:, np.searchsorted(columns, self._columns)] = self._tails
        fresh = _reduced(batch[:, columns] - _unreduced(batch[:, self._rows], tails, prime), prime)
        leads = _eliminate(fresh, prime)
        tails = np.concatenate([tails, fresh])
        hit = np.flatnonzero(tails[:old, leads].any(axis=1))
        rows = tails[hit]
        tails[hit] = _reduced(rows - _unreduced(rows[:, leads], fresh, prime), prime)
        tails[old:, leads] = 0
        self._is_free[columns[leads]] = False
        has_row, has_column = tails.any(axis=1), tails.any(axis=0)
        self._tails = (tails if has_row.all() else tails[has_row]).compress(has_column, axis=1)
        self._rows, self._columns = np.concatenate([self._rows, columns[leads]])[has_row], columns[has_column]
        self._waiting = []


def _eliminate(rows: Array, prime: int) -> list[int]:
    """Bring a few independent rows to reduced echelon form in place, and give their pivots.

    Only the row and column in use are reduced at each step. The others take at most `_PROBES` products meanwhile.
    """
    leads = []
    for k in range(len(rows)):
        row = rows[k] % prime
        lead = int((row != 0).argmax())
        row = row * pow(int(row[lead]), -1, prime) % prime
        rows -= (rows[:, lead] % prime)[:, None] * row
        rows[k] = row
        leads.append(lead)
    rows[:] = _reduced(rows, prime)
    return leads
