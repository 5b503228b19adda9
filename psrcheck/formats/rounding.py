"""The user's rule for rounded numbers, and what reading a model under it finds out about them."""

import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar, cast

from psrcheck.arguments import read_count
from psrcheck.errors import InputError, require_one_of, shown
from psrcheck.formats.stationary import with_solver_error
from psrcheck.linalg.field import ZERO, Scalar
from psrcheck.model.inexact import Inexact
from psrcheck.model.linear_model import LinearModel
from psrcheck.model.numbers import parse_rational
from psrcheck.model.system import System

T = TypeVar("T")

RULES = ("strict", "repair", "rescale")


class RoundingWarning(UserWarning):
    """A row could only be divided by its sum, so ranks may be higher than in the model that was meant."""


class Rounding:
    """One model's rule. `repair` accepts a row that nearly sums to 1, and `rescale` also trusts what floats become.

    `Probabilities` fills in the rest. `meant` has the fraction that some digits were found to stand for, and
    `kept` the digits that stand in a row as they were written. `lone_error` is that of the numbers in no row.
    `recognised` keeps what rows of floats stand for, since a file may be read twice.
    """

    def __init__(self, rule: str | None, default: str = "repair", max_denominator: int | None = None) -> None:
        self.rule = default if rule is None else rule
        require_one_of("rounding rule", self.rule, RULES)
        self.repair = self.rule != "strict"
        self.max_denominator = (
            None
            if max_denominator is None
            else read_count(max_denominator, "the max_denominator", code="range")
        )
        self.meant: dict[str, Scalar] = {}
        self.kept: set[str] = set()
        self.recognised: dict[tuple[str, ...], list[Scalar] | None] = {}
        self.rescaled: list[str] = []
        self.row_error = self.lone_error = ZERO

    def read(self, build: Callable[[], T]) -> T:
        """The model or policy that `build` reads under this rule, marked if it has inexact numbers.

        The same digits are the same number throughout. So if 0.333333 proves to be 1/3 after a row has kept it as
        written, everything is read again.
        """
        while True:
            known = set(self.meant)
            self.kept, self.rescaled = set(), []
            built = build()
            if self.kept.isdisjoint(self.meant.keys() - known):
                return self.marked(built)

    def marked(self, model: T) -> T:
        """The model or policy, with the errors of the numbers that were read into it."""
        built: Any = model
        if self.rescaled and not built.inexact:
            _warn(self.rescaled)
        if self.rule == "rescale":
            return cast(T, replace(built, inexact=None) if built.inexact else built)
        row_error = self.lone_error if isinstance(built, LinearModel) else self.row_error
        # An expected reward may be a sum over a row.
        errors = Inexact(row_error, row_error, max(row_error, self.lone_error))
        if not any(errors):
            return model
        built = replace(built, inexact=Inexact(*map(max, errors, built.inexact or errors)))
        return cast(T, with_solver_error(built) if isinstance(built, System) else built)


def error_text(inexact: Inexact) -> str:
    """The largest of the errors, rounded up to a power of ten, as a file states it."""
    error = max(inexact)
    return f"1e-{len(str(error.q // error.p)) - 1}"


def stated_errors(text: str) -> Inexact:
    error = parse_rational(text)
    if not 0 < error <= 1:
        raise InputError(f'"inexact" is {shown(text)}; give a small relative error, such as 1e-13', "range")
    return Inexact(error, error, error)


def _warn(rows: list[str]) -> None:
    which = rows[0] + (f" and {len(rows) - 1:,} more" if len(rows) > 1 else "")
    message = (
        f"{which} could only be rescaled to sum to 1, so ranks may be inflated; "
        "give exact fractions, or round on purpose with max_denominator="
    )
    warnings.warn(message, RoundingWarning, stacklevel=_depth_of_caller())


def _depth_of_caller() -> int:
    """The `stacklevel` of the user's own line."""
    frame, depth = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("psrcheck."):
        frame, depth = frame.f_back, depth + 1
    return depth
