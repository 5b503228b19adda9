"""Reading one claim's fields, and what judging it gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from psrcheck.errors import InputError, shown, undeclared
from psrcheck.formats.loading import load_leniently
from psrcheck.linalg.field import Number, export
from psrcheck.model.expressions import parse_expression
from psrcheck.model.labels import quote
from psrcheck.model.partition import Partition
from psrcheck.model.system import System
from psrcheck.parameters.answers import value_conditions


@dataclass(frozen=True)
class Fields:
    """A claim about `system`. Paths in it are relative to `folder`."""

    system: System
    values: Mapping[str, Any]
    folder: Path
    rounding: str | None = None

    def __getitem__(self, key: str) -> Any:
        if key not in self.values:
            raise InputError(f'the claim has no "{key}"; add it', "claim")
        return self.values[key]

    def text(self, key: str, default: str | None = None) -> str:
        value = self[key] if default is None else self.values.get(key, default)
        if not isinstance(value, str):
            raise InputError(f'"{key}" is {shown(claim_text(value))}; give a single value', "claim")
        return value

    def truth(self, key: str) -> bool:
        if self.text(key).lower() not in ("true", "false"):
            raise InputError(f'"{key}" is {shown(self[key])}; write true or false', "claim")
        return self.text(key).lower() == "true"

    def count(self, key: str) -> int:
        text = self.text(key)
        if not (text.isascii() and text.isdigit() and len(text) < 19):
            raise InputError(f'"{key}" is {shown(text)}; write a whole number such as 3', "claim")
        return int(text)

    def number(self, key: str) -> Number:
        text, names = self.text(key), list(self.system.parameters)
        value = parse_expression(text, names)
        return export(value if names else value.constant())

    def conditions(self, expected: Number, actual: Number) -> tuple[Number, ...] | None:
        """With parameters, where both numbers are defined and, if they differ, stay different."""
        if not self.system.parameters:
            return None
        return value_conditions(
            self.system, self.values.get("history"), expected - actual, *(1 / x for x in [expected] if x != 0)
        )

    def other(self) -> tuple[str, System]:
        """The name of the model under `to`, and the model with those values under `set` that it has parameters for."""
        beside, values = self.folder / self.text("to"), self.values.get("set", {})
        if not isinstance(values, Mapping):
            raise InputError(f'"set" is {shown(claim_text(values))}; write it like {{p: 1/3}}', "claim")
        source = str(beside) if beside.is_file() else self.text("to")
        return source, load_leniently(source, self.rounding, values)[0]

    def partition(self) -> Partition:
        """The partition under `of`, which defaults to that of interest."""
        return self.system.partition(self.values.get("of"))


class Finding(NamedTuple):
    """The claim holds if `actual` equals `expected`. `result` is the answer that it was read from.

    With parameters, `conditions` defaults to those of `result`.
    """

    expected: Any
    actual: Any
    witness: Any = None
    result: Any = None
    conditions: tuple[Number, ...] | None = None


class Kind(NamedTuple):
    """A kind of claim: the keys that may stand beside its own, and its judge.

    A judge that is cut short raises `UndecidedError`, as `bool(result)` does.
    """

    keys: tuple[str, ...]
    judge: Callable[[Fields], Finding]

    def require_known_keys(self, name: str, values: Mapping[str, Any]) -> None:
        for key in values:
            if key != name and key not in self.keys:
                raise undeclared(f'key in a "{name}" claim:', key, (name, *self.keys))


def claim_text(value: Any) -> str:
    """A claim, or a part of one, much as it stands in the spec."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {claim_text(entry)}" for key, entry in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(claim_text, value)) + "]"
    return str(value) or quote("")
