"""The span of word vectors modulo a prime, as the closure's search grows it.

All the images of a vector are tried against one probe at once, and only those that it shows to lie outside the span
are written out. The probe can miss one, as the prime itself can, and the proof over ℚ that follows catches both.
"""

from collections.abc import Callable, Iterator
from functools import partial
from heapq import merge
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq, nmod

from psrcheck.budget import tick
from psrcheck.linalg import modular
from psrcheck.linalg.automaton import Automaton, Maps, Product
from psrcheck.linalg.field import Scalar, Vector
from psrcheck.linalg.mixture import Mixture
from psrcheck.linalg.modular import Array, Echelon, UnusableError, product

FactorPair: TypeAlias = tuple[Array, Array]

_WINDOW = 128  # images of a product that are probed at once


def residues_of(values: list[Scalar], prime: int, *, are_rational: bool = False) -> Array:
    one = nmod(1, prime)
    try:
        if are_rational:
            return np.fromiter(map(int, map(one.__mul__, values)), np.int64, len(values))
        return np.array([int(one * x) if type(x) is fmpq else x.residue(prime) for x in values], np.int64)
    except ZeroDivisionError as error:
        raise UnusableError from error


def dense_residues(vector: Vector, size: int, prime: int) -> Array:
    result = np.zeros(size, dtype=np.int64)
    result[list(vector)] = residues_of(list(vector.values()), prime)
    return result


def entry_residues(automaton: Automaton, prime: int) -> tuple[Array, Array, Array, Array]:
    """The letter's number, the row, the column and the residue of every entry."""
    if prime not in automaton.residues:
        matrices = list(automaton.matrices.values())
        rows = list(chain.from_iterable(map(dict.values, matrices)))
        lengths = np.fromiter(map(len, rows), np.int64)
        numbers = np.repeat(np.arange(len(matrices)), np.fromiter(map(len, matrices), np.int64))
        values = list(chain.from_iterable(map(dict.values, rows)))
        tick()
        automaton.residues[prime] = (
            np.repeat(numbers, lengths),
            np.repeat(np.fromiter(chain.from_iterable(matrices), np.int64), lengths),
            np.fromiter(chain.from_iterable(rows), np.int64),
            residues_of(values, prime, are_rational=automaton.is_rational),
        )
    return automaton.residues[prime]


def _run_starts(keys: Array) -> Array:
    return np.flatnonzero(np.diff(keys, prepend=-1))


class Table:
    """An automaton's matrices as one sparse table. A cell is a letter and a column that it enters, in that order."""

    def __init__(self, automaton: Automaton, prime: int) -> None:
        self.prime, self.size, self.count = prime, automaton.size, len(automaton.letters)
        if self.size > modular.MAX_STATES:
            raise UnusableError
        numbers, sources, targets, values = entry_residues(automaton, prime)
        cells = numbers * self.size + targets
        order = np.argsort(cells, kind="stable")
        self._sources, self._values, self._starts = sources[order], values[order], _run_starts(cells[order])
        self.numbers, self.columns = np.divmod(cells[order][self._starts], self.size)
        self._letter_starts = _run_starts(self.numbers)
        self._occurring = self.numbers[self._letter_starts]
        self._bounds = np.searchsorted(self.numbers, np.arange(self.count + 1)).tolist()

    def cells_of(self, number: int) -> slice:
        """Where the cells of one letter are."""
        return slice(self._bounds[number], self._bounds[number + 1])

    def cells(self, vector: Array) -> Array:
        """The entries of all the vector's images."""
        return np.add.reduceat(vector[self._sources] * self._values, self._starts) % self.prime

    def by_letter(self, terms: Array) -> Array:
        """For each letter, the sum over its cells."""
        sums = np.zeros(self.count, dtype=np.int64)
        sums[self._occurring] = np.add.reduceat(terms, self._letter_starts)
        return sums


def _newcomers(
    count: int, window: int, outside: Callable[[slice], Array], add: Callable[[int], bool]
) -> Iterator[int]:
    """Add the candidates that are new, in order. They are probed again once one that seemed new is not."""
    done = 0
    while done < count:
        tick()
        first, done = done, done + window
        for number in (first + np.flatnonzero(outside(slice(first, done)))).tolist():
            if not add(number):
                done = number + 1
                break
            yield number


class RowSpan:
    """The span of an automaton's rows."""

    def __init__(self, automaton: Automaton, prime: int) -> None:
        self._automaton, self._prime, self._size = automaton, prime, automaton.size
        self._table = table = Table(automaton.parts, prime)
        self._weights: Array | None = None
        if isinstance(automaton.matrices, Mixture):
            weights = automaton.matrices.weights.values()
            self._weights = np.array([dense_residues(row, table.count, prime) for row in weights])
        self._echelon = Echelon(automaton.size, prime)

    def __len__(self) -> int:
        return self._echelon.rank

    def seed(self) -> Array:
        self._echelon.add(start := dense_residues(self._automaton.start, self._size, self._prime))
        return start

    def more_seeds(self) -> Iterator[tuple[Any, Array]]:
        for letter, row in self._automaton.more_starts.items():
            if self._echelon.add(vector := dense_residues(row, self._size, self._prime)):
                yield letter, vector

    def grow(self, vector: Array) -> Iterator[tuple[Any, Array]]:
        """Add each image that is new, in the order of the letters."""
        if len(self) * self._size > 2 * modular.MAX_CELLS:
            raise UnusableError
        cells, letters, images = self._table.cells(vector), self._automaton.letters, {}

        def add(number: int) -> bool:
            images[number] = self._image(cells, number)
            return self._echelon.add(images[number])

        for number in _newcomers(len(letters), len(letters), partial(self._probed, cells), add):
            yield letters[number], images[number]

    def residues(self) -> dict[int, dict[int, int]]:
        return self._echelon.residues()

    def _probed(self, cells: Array, letters: slice) -> Array:
        sums = self._table.by_letter(cells * self._echelon.probe()[self._table.columns]) % self._prime
        return sums[letters] if self._weights is None else product(self._weights[letters], sums, self._prime)

    def _image(self, cells: Array, number: int) -> Array:
        image, table = np.zeros(self._size, dtype=np.int64), self._table
        if self._weights is None:
            own = table.cells_of(number)
            image[table.columns[own]] = cells[own]
            return image
        np.add.at(image, table.columns, cells * self._weights[number][table.numbers])
        return image % self._prime


class _Side:
    """One factor of a product. Its coordinates fall into groups, so that each letter, and the start, enters one.

    Where the observation is a function of the state, a group holds the states that show it.
    """

    def __init__(self, automaton: Automaton, prime: int) -> None:
        self.table = table = Table(automaton, prime)
        self.start = dense_residues(automaton.start, automaton.size, prime)
        # The start counts as one more letter.
        numbers = np.concatenate([table.numbers, np.full(len(automaton.start), table.count)])
        columns = np.concatenate([table.columns, np.fromiter(automaton.start, np.int64)])
        self.group, column_group = _groups(numbers, columns, table.count + 1, table.size)
        order = np.argsort(column_group, kind="stable")
        bounds = np.searchsorted(column_group[order], np.arange(table.count + 2))
        self._order, self._bounds = order, bounds
        position = np.empty(table.size, dtype=np.int64)
        position[order] = np.arange(table.size) - bounds[column_group[order]]
        # All the images are laid end to end, each over the coordinates of its group.
        self._offsets = np.concatenate([[0], np.cumsum(np.diff(bounds)[self.group])])
        self._places = self._offsets[table.numbers] + position[table.columns]
        if self._offsets[-1] > 2 * modular.MAX_CELLS:
            raise UnusableError

    def columns(self, group: int) -> Array:
        return self._order[self._bounds[group] : self._bounds[group + 1]]

    def images(self, vector: Array) -> tuple[Array, Array]:
        """The images end to end, and a number for each letter that is zero when its image is."""
        cells, images = self.table.cells(vector), np.zeros(self._offsets[-1], dtype=np.int64)
        images[self._places] = cells
        return images, self.table.by_letter(cells)

    def rows(self, images: Array, numbers: Array, width: int) -> Array:
        rows: Array = images[self._offsets[numbers][:, None] + np.arange(width)]
        return rows

    def widened(self, row: Array, columns: Array) -> Array:
        vector = np.zeros(self.table.size, dtype=np.int64)
        vector[columns] = row
        return vector


def _groups(numbers: Array, columns: Array, count: int, size: int) -> tuple[Array, Array]:
    """The connected components of letters and the columns that they enter, each named by its first letter."""
    group = np.arange(count)
    while True:
        tick()
        column_group, joined = np.full(size, count), group.copy()
        np.minimum.at(column_group, columns, group[numbers])
        np.minimum.at(joined, numbers, column_group[columns])
        if (joined == group).all():
            return group, column_group
        group = joined[joined]


class _Block:
    """The vectors of a product that lie in one pair of groups."""

    def __init__(self, rows: Array, columns: Array, prime: int) -> None:
        self.rows, self.columns, self._prime = rows, columns, prime
        self.echelon = Echelon(len(rows) * len(columns), prime)

    def add(self, left: Array, right: Array) -> bool:
        return self.echelon.add((left[:, None] * right).ravel() % self._prime)

    def newcomers(self, lefts: Array, rights: Array) -> Iterator[int]:
        def probed(window: slice) -> Array:
            halves = product(lefts[window], self.echelon.probe().reshape(len(self.rows), -1), self._prime)
            sums: Array = (halves * rights[window]).sum(axis=1)
            return sums % self._prime

        return _newcomers(len(lefts), _WINDOW, probed, lambda k: self.add(lefts[k], rights[k]))


class PairSpan:
    """The span of a product's vectors, each kept as its two factors.

    Vectors in different blocks share no coordinate, so each block has an echelon form of its own.
    """

    def __init__(self, pair: Product, prime: int) -> None:
        self._prime, self._letters, self._width, self._rank = prime, pair.letters, pair.right.size, 0
        self._left, self._right = _Side(pair.left, prime), _Side(pair.right, prime)
        number = {letter: k for k, letter in enumerate(pair.right.letters)}
        partners = np.array([number.get(pair.partner[letter], -1) for letter in pair.letters], np.int64)
        self._paired, self._partners = np.flatnonzero(partners >= 0), partners
        self._blocks: dict[tuple[int, int], _Block] = {}
        self._probed = 0

    def __len__(self) -> int:
        return self._rank

    def seed(self) -> FactorPair:
        block = self._block(int(self._left.group[-1]), int(self._right.group[-1]))
        self._rank += block.add(self._left.start[block.rows], self._right.start[block.columns])
        return self._left.start, self._right.start

    def more_seeds(self) -> Iterator[tuple[Any, FactorPair]]:
        return iter(())

    def grow(self, factors: FactorPair) -> Iterator[tuple[Any, FactorPair]]:
        """Add each image that is new, in the order of the letters."""
        left, right = self._left, self._right
        (lefts, left_sums), (rights, right_sums) = left.images(factors[0]), right.images(factors[1])
        live = self._paired[(left_sums[self._paired] > 0) & (right_sums[self._partners[self._paired]] > 0)]
        groups = zip(left.group[live].tolist(), right.group[self._partners[live]].tolist(), strict=True)
        members: dict[tuple[int, int], list[int]] = {}
        for number, key in zip(live.tolist(), groups, strict=True):
            members.setdefault(key, []).append(number)
        found = (
            self._grow_block(self._block(*key), np.array(each), lefts, rights)
            for key, each in members.items()
        )
        for number, image in merge(*found, key=lambda newcomer: newcomer[0]):
            self._rank += 1
            yield self._letters[number], image

    def residues(self) -> dict[int, dict[int, int]]:
        tails = {}
        for block in self._blocks.values():
            index = (block.rows[:, None] * self._width + block.columns).ravel().tolist()
            for pivot, tail in block.echelon.residues().items():
                tails[index[pivot]] = {index[j]: residue for j, residue in tail.items()}
        return tails

    def _block(self, left: int, right: int) -> _Block:
        if (left, right) not in self._blocks:
            rows, columns = self._left.columns(left), self._right.columns(right)
            self._probed += len(rows) * len(columns)
            if self._probed > modular.MAX_PROBED:
                raise UnusableError
            self._blocks[left, right] = _Block(rows, columns, self._prime)
        return self._blocks[left, right]

    def _grow_block(
        self, block: _Block, numbers: Array, left_images: Array, right_images: Array
    ) -> Iterator[tuple[int, FactorPair]]:
        if block.echelon.rank == block.echelon.size:
            return
        lefts = self._left.rows(left_images, numbers, len(block.rows))
        rights = self._right.rows(right_images, self._partners[numbers], len(block.columns))
        for k in block.newcomers(lefts, rights):
            image = self._left.widened(lefts[k], block.rows), self._right.widened(rights[k], block.columns)
            yield int(numbers[k]), image


def modular_span(maps: Maps, prime: int) -> RowSpan | PairSpan:
    return RowSpan(maps, prime) if isinstance(maps, Automaton) else PairSpan(maps, prime)
