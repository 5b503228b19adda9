"""A table of a `.pomdp` file, in which statements may have wildcards and later ones replace earlier ones.

A statement is stored once under its pattern and never expanded, so repeating a wildcard costs nothing
and the table can be counted before it is built.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

Pattern: TypeAlias = tuple[int | None, ...]
"""The rows that a statement covers. `None` is the wildcard."""
Fill: TypeAlias = dict[int, str] | str | None
"""A whole row: its cells other than zeros, one text for every cell, or `None` for a row of the identity."""


class Layer:
    """What one pattern was given: a whole row (`fill`) at the time `filled`, and single `cells` since.

    Time advances whenever the pattern changes. A cell keeps its time beside its text, so the latest wins.
    """

    __slots__ = ("cells", "fill", "filled", "line")

    def __init__(self) -> None:
        self.fill: Fill = {}
        self.filled = 0
        self.cells: dict[int, tuple[int, str]] = {}
        self.line = 0


_BLANK = Layer()


class WildcardTable:
    """Rows of `width` cells, named by an action and a state, or by an action and two states."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.layers: dict[Pattern, Layer] = {}
        self._clock = 0

    def _touch(self, pattern: Pattern, line: int) -> Layer:
        layer = self.layers.get(pattern)
        if layer is None:
            layer = self.layers[pattern] = Layer()
        layer.line = line
        self._clock += 1
        return layer

    def set_row(self, pattern: Pattern, fill: Fill, line: int) -> None:
        layer = self._touch(pattern, line)
        layer.fill, layer.filled, layer.cells = fill, self._clock, {}

    def set_cells(self, cells: Iterable[tuple[Pattern, int, str, int]]) -> None:
        """Each is given by its rows, its column, its text and its line."""
        last, layer = None, _BLANK
        for pattern, column, text, line in cells:
            if pattern != last:
                last, layer = pattern, self._touch(pattern, line)
            layer.line = line
            layer.cells[column] = self._clock, text

    def covering(self, row: Sequence[int]) -> list[Layer]:
        """The layers that apply to a row, with the one that filled it last at the front."""
        a, i, *rest = row
        patterns: list[Pattern] = [(a, i), (a, None), (None, i), (None, None)]
        for j in rest:
            patterns = [(*pattern, last) for pattern in patterns for last in (j, None)]
        found = [self.layers[pattern] for pattern in patterns if pattern in self.layers]
        if len(found) > 1:
            found.sort(key=lambda layer: -layer.filled)
        return found

    def size(self, layers: Sequence[Layer]) -> int:
        """How many cells `cells` will visit."""
        fill = (layers[0] if layers else _BLANK).fill
        whole = 1 if fill is None else self.width if isinstance(fill, str) else len(fill)
        return whole + sum(len(layer.cells) for layer in layers)

    def cells(self, layers: Sequence[Layer], state: int) -> dict[int, str]:
        """The texts in a row, by column."""
        base = layers[0] if layers else _BLANK
        fill = {state: "1"} if base.fill is None else base.fill
        row = dict.fromkeys(range(self.width), fill) if isinstance(fill, str) else dict(fill)
        written = [(j, cell) for layer in layers for j, cell in layer.cells.items() if cell[0] > base.filled]
        if len(layers) > 1:
            written.sort(key=lambda entry: entry[1][0])
        row.update({j: text for j, (_, text) in written})
        return row
