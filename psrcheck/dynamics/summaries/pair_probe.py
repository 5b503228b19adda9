"""The window probe of a large system, modulo a prime.

Two fixed, irregular combinations of some rows are moved along a word. A 2 × 2 minor of their products with the tests
that is not 0 modulo the prime is not 0 over ℚ.
"""

from collections.abc import Collection, Iterable, Sequence
from random import Random
from typing import Any

import numpy as np

from psrcheck.budget import tick
from psrcheck.dynamics.summaries.window_probe import WindowProbe
from psrcheck.linalg.automaton import Automaton, Path
from psrcheck.linalg.field import Vector
from psrcheck.linalg.modular import Array
from psrcheck.linalg.modular_spans import residues_of
from psrcheck.linalg.sparse import transposed

PRIME = 2**31 - 1
"""Each product is reduced before it is added to others, so sums of up to 2³² terms fit in 64 bits."""


class PairProbe(WindowProbe[Array]):
    """Rows of an observable automaton whose `more_finals`, with its `final`, span the tests.

    The constructor and the methods raise `UnusableError` if the prime divides a denominator.
    """

    def __init__(self, maps: Automaton, rows: Sequence[Vector]) -> None:
        super().__init__(maps)
        self._source, self._dimension = Random(0), len(rows)
        self._tables: dict[Any, tuple[Array, Array, Array, Array]] = {}
        self.start = self._two_of(rows)
        self._tests = self._two_of([maps.final, *maps.more_finals.values()])

    def _two_of(self, vectors: Sequence[Vector]) -> Array:
        """Two combinations of `vectors`, as the columns of an array."""
        tick()
        weights = _array(self._source.randrange(1, PRIME) for _ in range(2 * len(vectors))).reshape(-1, 2)
        values = _column(vectors)
        terms = np.repeat(weights, _array(map(len, vectors)), axis=0) * values % PRIME
        result = np.zeros((self.maps.size, 2), dtype=np.int64)
        np.add.at(result, _array(i for vector in vectors for i in vector), terms)
        return result % PRIME

    def step(self, rows: Array, letter: Any) -> Array | None:
        tick()
        if letter not in self._tables:
            columns = transposed(self.maps.matrices[letter])
            lengths = _array(map(len, columns.values()))
            self._tables[letter] = (
                _array(i for column in columns.values() for i in column),
                _column(columns.values()),
                _array(columns),
                np.cumsum(lengths) - lengths,
            )
        sources, values, targets, starts = self._tables[letter]
        if len(targets) < 2:
            return None
        entered = np.add.reduceat(rows.take(sources, axis=0) * values % PRIME, starts) % PRIME
        x, y = entered[entered.argmax() // 2]
        if not ((entered[:, 0] * y - entered[:, 1] * x) % PRIME).any():
            return None
        moved = np.zeros_like(rows)
        moved[targets] = entered
        return moved

    def is_seen(self, rows: Array) -> bool:
        (a, b), (c, d) = (rows[:, :, None] * self._tests[:, None, :] % PRIME).sum(axis=0).tolist()
        return bool((a * d - b * c) % PRIME)

    def settled(self, loop: Path) -> Array | None:
        """The span has no more dimensions to lose than it has. Most loops fail where one repeat meets the next."""
        reach = self.maps.size.bit_length()
        if self._narrowest(loop[-reach:] + loop[:reach]) < 2:
            return None
        rows = self.after(self.start, loop)
        for _ in range(0 if rows is None else min(self._dimension, self._narrowest(loop))):
            if (rows := self.after(rows, loop)) is None:
                break
        return rows

    def _narrowest(self, word: Path) -> int:
        """The fewest coordinates that are possible at some point of the word, which bounds its rank."""
        possible: Collection[int] = self.maps.matrices[word[0]]
        fewest = self.maps.size
        for letter in word:
            matrix = self.maps.matrices[letter]
            possible = {j for i in possible for j in matrix.get(i, ())}
            fewest = min(fewest, len(possible))
        return fewest


def _array(integers: Iterable[int]) -> Array:
    return np.fromiter(integers, np.int64)


def _column(vectors: Iterable[Vector]) -> Array:
    """The residues of all their entries."""
    return residues_of([value for vector in vectors for value in vector.values()], PRIME).reshape(-1, 1)
