"""What every result has in common. Its fields are its JSON, and its methods give its text and its table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, is_dataclass, replace
from enum import StrEnum
from typing import Any, Self

from psrcheck.errors import UndecidedError
from psrcheck.escapes import printable
from psrcheck.model.partition import Partition
from psrcheck.model.words import Word
from psrcheck.report.brief_repr import brief_repr
from psrcheck.report.data import json_fields, optional
from psrcheck.report.table.table import Cell, Row, Table, cell_text
from psrcheck.report.text import aligned, note_lines


class Verdict(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    UNKNOWN = "unknown"
    NOT_APPLICABLE = "not-applicable"
    NOT_REFUTED = "not-refuted"

    @classmethod
    def of(cls, truth: bool) -> "Verdict":
        return cls.HOLDS if truth else cls.FAILS

    def __repr__(self) -> str:
        return repr(self.value)


class Result:
    """An immutable answer. `print(result)` gives the text that the command line shows.

    A subclass overrides `as_text`. Its table lists its fields, unless it overrides `as_table` too.
    """

    def __init_subclass__(cls) -> None:
        # `dataclass` would otherwise write a `repr` of unbounded length.
        if "__repr__" not in vars(cls):
            cls.__repr__ = Result.__repr__  # type: ignore[method-assign]

    def as_text(self) -> str:
        """The answer in words, without its remarks."""
        return aligned([name, cell_text(value)] for name, value in _cells("", self))

    def as_table(self) -> Table:
        """The one form that CSV, LaTeX and HTML are written from."""
        rows = list(_cells("", self))
        return Table(self.headline(), ("field", "value"), rows, len(rows))

    def headline(self) -> str:
        return self.as_text().partition("\n")[0]

    def remarks(self) -> list[str]:
        """Lines that follow the text and the table."""
        return []

    def __bool__(self) -> bool:
        """Whether the verdict is `holds`. An answer with no verdict is true, and `unknown` is neither."""
        verdict, reason = getattr(self, "verdict", None), getattr(self, "reason", None)
        if verdict not in (Verdict.HOLDS, Verdict.FAILS, None):
            why = f": {reason}" if reason else ""
            raise UndecidedError(f"the verdict is {verdict}, which is neither true nor false{why}")
        return verdict is not Verdict.FAILS

    def __str__(self) -> str:
        return printable("\n".join([self.as_text(), *self.remarks()]))

    def __repr__(self) -> str:
        return brief_repr(self)

    def _repr_html_(self) -> str | None:
        from psrcheck.report.table.html import table_html

        return table_html(self.full_table())

    def full_table(self) -> Table:
        """The table with the remarks."""
        table = self.as_table()
        return replace(
            table, notes=[line for note in (*table.notes, *self.remarks()) for line in note.split("\n")]
        )


@dataclass(frozen=True, kw_only=True)
class Answer(Result):
    """The result of a question. `notes` point out what the user may not have meant to ask."""

    notes: tuple[str, ...] | None = optional()

    def remarks(self) -> list[str]:
        return note_lines(self.notes)


@dataclass(frozen=True, kw_only=True)
class Decision(Answer):
    """An answer with a verdict. `reason` says why it is `unknown`, and then `bool(result)` raises."""

    verdict: Verdict
    reason: str | None = optional()

    def as_text(self) -> str:
        return f"unknown: {self.reason}" if self.verdict is Verdict.UNKNOWN else self.decided_text()

    def decided_text(self) -> str:
        """The text for any verdict but `unknown`."""
        return super().as_text()

    def require_decided(self) -> Self:
        """The result itself. If it is `unknown`, raise `UndecidedError` with its reason."""
        if self.verdict is Verdict.UNKNOWN:
            raise UndecidedError(self.reason)
        return self

    def as_unknown(self, reason: str) -> Self:
        """The same result with the verdict `unknown`, and with no witness."""
        cleared = {"witness": None} if hasattr(self, "witness") else {}
        return replace(self, verdict=Verdict.UNKNOWN, reason=reason, **cleared)

    def verdict_table(self, header: Row, rows: Sequence[Row], **details: Any) -> Table:
        """A table whose title is the headline, and whose CSV has the verdict on every row."""
        facts = {"verdict": str(self.verdict), "reason": self.reason, **details.pop("facts", {})}
        return Table(self.headline(), header, rows, len(rows), facts=facts, **details)


def _cells(name: str, value: Any) -> Iterator[tuple[str, Cell]]:
    """Each number, word or text inside a value, with a name such as `witness.values.1`."""
    parts: Iterable[tuple[object, object]]
    if isinstance(value, Partition | float):
        yield name, str(value)
        return
    if is_dataclass(value):
        parts = json_fields(value)
    elif isinstance(value, Mapping):
        parts = value.items()
    elif isinstance(value, Sequence) and not isinstance(value, str | Word):
        parts = enumerate(value, 1)
    else:
        yield name, value
        return
    for key, part in parts:
        yield from _cells(f"{name}.{key}" if name else str(key), part)
