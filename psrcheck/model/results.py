"""What every result has in common. A result's fields are also its JSON fields."""

from dataclasses import dataclass, field
from enum import StrEnum
from types import MappingProxyType

from psrcheck.errors import UndecidedError
from psrcheck.linalg.field import Number
from psrcheck.model.words import Word

INTERNAL = MappingProxyType({"json": "never"})
"""Metadata for a field that JSON leaves out, such as evidence."""
OPTIONAL = MappingProxyType({"json": "unless-none"})
"""Metadata for a field that JSON leaves out when it is `None`."""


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
    """An immutable answer. `print(result)` gives the text that the command line shows."""

    def __init_subclass__(cls) -> None:
        # `dataclass` would otherwise write a `repr` of unbounded length.
        if "__repr__" not in vars(cls):
            cls.__repr__ = Result.__repr__  # type: ignore[method-assign]

    def __str__(self) -> str:
        from psrcheck.report.display import display_text

        return display_text(self)

    def __repr__(self) -> str:
        from psrcheck.report.display import display_repr

        return display_repr(self)

    def _repr_html_(self) -> str:
        from psrcheck.report.display import display_html

        return display_html(self)


@dataclass(frozen=True, kw_only=True)
class Decision(Result):
    """A result with a verdict. `reason` says why it is `unknown`, and then `bool(result)` raises."""

    verdict: Verdict
    reason: str | None = field(default=None, metadata=OPTIONAL)

    def __bool__(self) -> bool:
        if self.verdict not in (Verdict.HOLDS, Verdict.FAILS):
            why = f": {self.reason}" if self.reason else ""
            raise UndecidedError(f"the verdict is {self.verdict}, which is neither true nor false{why}")
        return self.verdict is Verdict.HOLDS


@dataclass(frozen=True)
class Witness(Result):
    """Two possible primitive histories, a test, and its two predictions, which differ."""

    histories: tuple[Word, Word]
    test: Word
    values: tuple[Number, Number]
