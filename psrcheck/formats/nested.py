"""Nested lists, dicts and arrays of probabilities, with their shapes and labels."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from numbers import Rational
from typing import Any, TypeAlias

from psrcheck import limits
from psrcheck.errors import InputError, shown
from psrcheck.formats.probabilities import TOLERANCE, Key, Probabilities
from psrcheck.linalg.field import Scalar, Vector, number_text
from psrcheck.model.numbers import as_rational
from psrcheck.model.system import HMM_ACTIONS

LabelsLike: TypeAlias = Iterable[object] | None


def read_labels(given: LabelsLike, kind: str, count: int) -> tuple[str, ...]:
    """`count` distinct labels, by default 0, 1, 2, …."""
    if given is not None and not isinstance(given, Iterable):
        raise InputError(f"the {kind} labels are {shown(given)}; give a list", "shape")
    labels = tuple(map(str, range(count) if given is None else given))
    if len(labels) != count:
        raise InputError(f"there are {len(labels)} {kind} labels for {count} {kind}s; give one each", "shape")
    for label, times in Counter(labels).items():
        if times > 1 or not label:
            raise InputError(f"the {kind} label {shown(label)} is empty or repeated; rename it", "duplicate")
    return labels


def items_of(value: Any) -> Any:
    """The entries of a list, dict, NumPy array or SciPy or SymPy matrix, or `None` for a single value."""
    if isinstance(value, str | bytes | float | int):
        return None
    if isinstance(value, Sequence):
        return value
    if isinstance(value, Mapping):
        return list(value.values())
    if not getattr(value, "shape", ()):
        return None
    import numpy

    limits.require_cells(math.prod(value.shape))
    # Not `tolist`: that would widen a float32, which then prints with other digits.
    return numpy.asarray(value.toarray() if hasattr(value, "toarray") else value)


def probability_text(value: Any, name: str, index: int, numbers: Probabilities) -> str:
    """The text of `name[index]`, once it is known to be a probability."""
    is_exact = not isinstance(value, float) and isinstance(value, Rational)
    text = number_text(as_rational(value)) if is_exact else str(value)
    try:
        numbers.value(text)
    except InputError as error:
        error.place = f"{name}[{index}]"
        raise
    return text


class Array:
    """A table with the given axes. `shape` and `texts` always have an action level in front."""

    def __init__(self, value: Any, name: str, axes: tuple[str, ...], numbers: Probabilities) -> None:
        self.name, self.numbers = name, numbers
        shape: list[int] = []
        inner = value
        while len(shape) <= len(axes) and (items := items_of(inner)) is not None and len(items):
            shape.append(len(items))
            inner = items[0]
        self.has_actions = axes[0] == "action" and len(shape) >= len(axes)
        self.axes = axes if self.has_actions or axes[0] != "action" else axes[1:]
        self.form = name + "".join(f"[{axis}]" for axis in self.axes)
        if len(shape) != len(self.axes):
            raise InputError(f"{name} has the shape {tuple(shape)}; give {self.form}", "shape")
        limits.require_cells(math.prod(shape))
        self._keys: dict[str, tuple[str, ...]] = {}
        texts = self._read(value, name, shape, 0)
        self.texts: list[Any] = texts if self.has_actions else [texts]
        self.shape = shape if self.has_actions else [1, *shape]

    def _read(self, value: Any, name: str, shape: list[int], level: int) -> list[Any]:
        items = items_of(value)
        if items is None or len(items) != shape[level]:
            found = "is one value" if items is None else f"has {len(items)} entries"
            raise InputError(f"{name} {found}; give {shape[level]} entries, like the first", "shape")
        if isinstance(value, Mapping):
            items = self._by_label(value, name, level)
        if level == len(shape) - 1:
            return [probability_text(item, name, index, self.numbers) for index, item in enumerate(items)]
        return [self._read(item, f"{name}[{index}]", shape, level + 1) for index, item in enumerate(items)]

    def _by_label(self, value: Mapping[Any, Any], name: str, level: int) -> list[Any]:
        """A dict's values, in the order of the first dict on its level."""
        axis = self.axes[level]
        if axis not in ("action", "observation"):
            raise InputError(f"{name} is a dict; give a list, and name the states with states=", "shape")
        entries = dict(zip(read_labels(value, axis, len(value)), value.values(), strict=True))
        keys = self._keys.setdefault(axis, tuple(entries))
        if odd := entries.keys() - set(keys):
            raise InputError(
                f"{name} has the extra {axis} {shown(min(odd))}; use the same keys throughout", "shape"
            )
        return [entries[key] for key in keys]

    def labels(self, level: int, given: LabelsLike) -> tuple[str, ...]:
        """The labels of the actions (level 0) or of the observations: a dict's keys, or those given."""
        kind = "observation" if level else "action"
        keys = self._keys.get(kind)
        default = keys if level or self.has_actions else HMM_ACTIONS
        labels = read_labels(default if given is None else given, kind, self.shape[level])
        if keys is not None and labels != keys:
            message = (
                f"{self.name} has the {kind}s {shown(keys)}, not {shown(labels)}; use one list and order"
            )
            raise InputError(message, "shape")
        return labels

    def require_square(self) -> int:
        """The number of states."""
        if self.shape[-1] != self.shape[-2]:
            shape = tuple(self.shape[-len(self.axes) :])
            message = f"{self.name} has the shape {shape}, so its axes may be transposed; give {self.form}"
            raise InputError(message, "shape")
        return self.shape[-1]

    def require_rows(self, states: int) -> None:
        if self.shape[-2] != states:
            hint = ", so it looks transposed" if self.shape[-1] == states else ""
            message = f"{self.name} has {self.shape[-2]} rows for {states} states{hint}; give {self.form}"
            raise InputError(message, "transposed" if hint else "shape")

    def rows(self, actions: Sequence[str]) -> list[list[Vector]]:
        """A distribution for each action and state."""
        tables = [
            [self.row(dict(enumerate(row)), a, f"[{i}]", [matrix]) for i, row in enumerate(matrix)]
            for a, matrix in enumerate(self.texts)
        ]
        return tables if self.has_actions else tables * len(actions)

    def row(self, cells: dict[Key, str], action: int, index: str, stack: list[Any]) -> dict[Key, Scalar]:
        """One distribution out of the matrices in `stack`."""
        name = self.name + (f"[{action}]" if self.has_actions else "") + index
        try:
            return self.numbers.row(cells, name)
        except InputError as error:
            columns = zip(*(row for matrix in stack for row in matrix), strict=True)
            gaps = (abs(sum(map(self.numbers.value, column)) - 1) for column in columns)
            if "rounding" in error.message or any(gap > TOLERANCE for gap in gaps):
                raise
            message = f"{self.name} looks transposed: its columns sum to 1, not its rows; give {self.form}"
            raise InputError(message, "transposed") from error
