"""Matrices as combinations of a few sparser ones with the same span.

Noisy observations fill every letter's matrix with the same transitions. Their span often has a basis that holds
each transition once, as if the observation had no noise. Subspaces depend only on that span, though words do not.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from psrcheck.budget import tick
from psrcheck.linalg.field import ONE, Matrix, Scalar, Vector
from psrcheck.linalg.sparse import add_multiple, scaled, total
from psrcheck.linalg.subspace import Subspace

Fanout: TypeAlias = Mapping[int, list[tuple[int, Vector]]]
"""For each coordinate, its row in every matrix that has one, with the number of the letter."""

_PATIENCE = 100  # kinds that may turn up before the cells must begin to repeat them
_CROWDED = 48  # so many letters to a cell are likely to depend on each other, even if no two cells are alike
_MAX_WEIGHTS = 2**22


@dataclass(eq=False, repr=False)
class Mixture(Mapping[Any, Matrix]):
    """The matrix of letter x is Σ weights[x][k] · parts[k], and is written out only when it is asked for.

    Each part is in turn a combination of the letters' matrices.
    """

    parts: Mapping[int, Matrix]
    weights: Mapping[Any, Vector]
    written: dict[Any, Matrix] = field(default_factory=dict)

    def __getitem__(self, letter: Any) -> Matrix:
        if letter not in self.written:
            self.written[letter] = self.total([letter])
        return self.written[letter]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.weights)

    def __len__(self) -> int:
        return len(self.weights)

    def total(self, letters: Iterable[Any]) -> Matrix:
        """The sum of some letters' matrices."""
        weights: Vector = {}
        for letter in letters:
            add_multiple(weights, ONE, self.weights[letter])
        tick()
        result: Matrix = {}
        for k, weight in weights.items():
            for i, row in self.parts[k].items():
                add_multiple(result.setdefault(i, {}), weight, row)
        return {i: row for i, row in result.items() if row}


class _Kind(NamedTuple):
    """Cells whose entries across the letters are multiples of one `pattern`, each with its multiple."""

    pattern: Vector
    cells: list[tuple[int, int, Scalar]]


def mixture_of(matrices: Mapping[Any, Matrix], fanout: Fanout, entries: int) -> Mixture | None:
    """Rational matrices in terms of an echelon basis of their span, if that has under half of their `entries`."""
    kinds = _kinds(fanout)
    if kinds is None or 3 * sum(len(kind.cells) for kind in kinds) > entries:
        return None
    # Cells of one kind are multiples of each other in every combination of the letters, so one stands for all.
    kinds.sort(key=lambda kind: len(kind.pattern))
    rows: list[Vector] = [{} for _ in matrices]
    for k, kind in enumerate(kinds):
        for number, value in kind.pattern.items():
            rows[number][k] = value
    space = Subspace()
    for row in rows:
        space.add(row)
        # Long numbers mostly come of independent letters, whose basis is dense.
        allowance = entries if space.price > 3 else 4 * entries
        if space.work > allowance or len(space) * len(rows) > _MAX_WEIGHTS:
            return None
    basis = space.basis()
    if 2 * sum(len(kinds[k].cells) for row in basis for k in row) >= entries:
        return None
    parts: dict[int, Matrix] = {number: {} for number in range(len(basis))}
    for number, row in enumerate(basis):
        tick()
        for k, factor in row.items():
            for i, j, multiple in kinds[k].cells:
                parts[number].setdefault(i, {})[j] = factor * multiple
    position = {pivot: number for number, pivot in enumerate(space.pivots)}
    weights = {
        letter: {position[k]: value for k, value in row.items() if k in position}
        for letter, row in zip(matrices, rows, strict=True)
    }
    return Mixture(parts, weights, dict(matrices))


def _kinds(fanout: Fanout) -> list[_Kind] | None:
    """The cells (i, j) by kind, or `None` if a kind has too few cells, or a cell too few letters."""
    kinds: list[_Kind] = []
    # A cell's letters and their scaled sum nearly always tell its kind. If not, that kind is merely listed twice.
    likely: dict[object, _Kind] = {}
    count = entries = 0
    for i, rows in fanout.items():
        tick()
        cells: dict[int, Vector] = {}
        for number, row in rows:
            for j, value in row.items():
                if j in cells:
                    cells[j][number] = value
                else:
                    cells[j] = {number: value}
        for j, cell in cells.items():
            lead = next(iter(cell.values()))
            kind = likely.get(key := (tuple(cell), str(total(cell) / lead)))
            if kind is None or scaled(kind.pattern, lead) != cell:
                kinds.append(kind := _Kind(scaled(cell, 1 / lead), []))
                likely[key] = kind
            kind.cells.append((i, j, lead))
        count += len(cells)
        entries += sum(map(len, cells.values()))
        is_varied = len(kinds) > _PATIENCE + count // 2 and entries < _CROWDED * count
        if is_varied or 3 * count > entries + 10 * _PATIENCE:
            return None
    return kinds if 3 * len(kinds) <= count or entries >= _CROWDED * count else None
