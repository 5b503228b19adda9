"""What `accurate`, `sufficient` and `refine` share when they are given a tolerance: options, fields and text."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from psrcheck.aggregation.gap.summary import Summary
from psrcheck.arguments import require_bounds
from psrcheck.dynamics.target import Target
from psrcheck.errors import InputError, UndecidedError, shown
from psrcheck.linalg.field import Number, Scalar, export, number_text
from psrcheck.model.computed_floats import meant_number
from psrcheck.model.system import System
from psrcheck.model.words import word_of
from psrcheck.proofs.draft import ModelDraft, Provable
from psrcheck.questions.claim import ClaimFields, Finding, verdict_finding
from psrcheck.questions.command import Option
from psrcheck.report.about_target import AboutTarget
from psrcheck.report.data import internal, optional
from psrcheck.report.result import Decision, Verdict
from psrcheck.report.table.table import Cell, Table
from psrcheck.report.text import counted, indented
from psrcheck.report.witness import WITNESS_HEADER, Witness, labelled_test

if TYPE_CHECKING:
    from psrcheck.aggregation.gap.predictor import Contrast, Predictor

DEFAULT_WORK = 20_000_000
DEFAULT_MERGING_WORK = 5 * DEFAULT_WORK

ToleranceLike: TypeAlias = float | Fraction | str

TOLERANCE_OPTIONS = {
    "tolerance": Option("E", "Let predictions differ by up to E, such as 0.05 or 1/20."),
    "test_length": Option("J", "Tests of up to J steps (with --tolerance, 1 by default).", int, least=1),
    "history_length": Option("I", "With --tolerance, only histories of up to I steps.", int, least=0),
    "work": Option(
        "N", f"With --tolerance, give up after N operations (default: {DEFAULT_WORK:,}).", int, least=1
    ),
}


class Tolerance(NamedTuple):
    """A tolerance and the options that go with it, once they are checked. Its `target` is listed or has a length."""

    value: Scalar
    target: Target
    history_length: int | None
    work: float

    def predictor(self, system: System) -> "Predictor":
        from psrcheck.aggregation.gap.predictor import Predictor

        system.require_numbers("a tolerance")
        return Predictor(self.target.columns(system), self.history_length, self.work)


def _scope(history_length: int | None) -> str | None:
    return None if history_length is None else f"histories of up to {counted(history_length, 'step')}"


def read_tolerance(
    target: Target,
    tolerance: ToleranceLike | None,
    test_length: int | None,
    history_length: int | None,
    work: int | None,
    default_work: int = DEFAULT_WORK,
) -> Tolerance | None:
    """`None` for the exact question, which takes none of the other options."""
    if tolerance is None:
        for name, given in (("history length", history_length), ("budget of work", work)):
            if given is not None:
                raise InputError(
                    f"a {name} goes with a tolerance, as the exact question covers every history; leave it out, "
                    "or add a tolerance such as 0",
                    "usage",
                )
        return None
    try:
        value = meant_number(str(tolerance) if isinstance(tolerance, bool) else tolerance)
    except InputError as error:
        raise InputError(f"the tolerance: {error}", "number") from None
    if value < 0:
        raise InputError(f"the tolerance is {shown(tolerance)}; give a number, 0 or more", "number")
    if test_length == math.inf:
        raise InputError("a tolerance needs tests of bounded length; give a whole number", "invalid")
    require_bounds(history_length=history_length)
    require_bounds(1, budget_of_work=work)
    return Tolerance(
        value,
        target if target.listed else replace(target, length=target.length or 1),
        None if history_length is None or history_length == math.inf else int(history_length),
        work if work == math.inf else int(work or default_work),
    )


def witness_of_difference(system: System, predictor: "Predictor", difference: "Contrast") -> Witness:
    (first, second), (one, other) = difference.histories, difference.values
    test, reward = labelled_test(predictor.judge.tests.alphabet(system), difference.test)
    histories = word_of(system, first), word_of(system, second)
    return Witness(histories, test, (export(one), export(other)), reward=reward)


def _decimal(value: Number, rounding: str) -> Decimal:
    return Context(prec=6, rounding=rounding).divide(Decimal(value.numerator), Decimal(value.denominator))


def gap_text(gap: tuple[Number, Number]) -> str:
    """The bounds as decimals, rounded outward so that they are still bounds.

    >>> gap_text((Fraction(1, 3), Fraction(2, 3))), gap_text((Fraction(1, 3), Fraction(1, 3)))
    ('from 0.333333 to 0.666667', 'exactly 1/3')
    """
    low, high = gap
    if low == high and len(number_text(low)) <= 20:
        return f"exactly {number_text(low)}"
    return f"from {_decimal(low, ROUND_FLOOR):g} to {_decimal(high, ROUND_CEILING):g}"


def at_least(value: Number) -> str:
    decimal = _decimal(value, ROUND_FLOOR)
    return f"{decimal:g}" if decimal == value else f"over {decimal:g}"


def tolerance_text(tolerance: Number) -> str:
    """A decimal where a short one is exact, and else a fraction."""
    decimal = _decimal(tolerance, ROUND_FLOOR)
    return f"{decimal:g}" if decimal == tolerance else number_text(tolerance)


@dataclass(frozen=True, kw_only=True)
class GapBounds(AboutTarget, Decision, Provable):
    """`gap` has exact lower and upper bounds, for tests of up to `test_length` steps, whatever the verdict."""

    tolerance: Number
    gap: tuple[Number, Number]
    test_length: int
    history_length: int | None = optional()

    @property
    def judged_for(self) -> str | None:
        """The histories that the verdict is about, if not all."""
        return _scope(self.history_length)

    @property
    def within(self) -> str:
        return f"within {tolerance_text(self.tolerance)}"

    @property
    def caveat(self) -> str:
        return f", for {self.judged_for}" if self.judged_for else ""

    @property
    def extent(self) -> str:
        histories = f"{self.judged_for} only" if self.judged_for else "histories of every length"
        tests = "tests and rewards" if self.rewards else "tests"
        if self.target.listed:
            return f"for {histories}, and the listed {tests}"
        unit = "step" if self.target.options is None else "option"
        return f"for {histories}, and {tests} of up to {counted(self.test_length, unit)}"

    @property
    def gap_line(self) -> str:
        return f"The gap is {gap_text(self.gap)}, {self.extent}."

    def gap_facts(self) -> dict[str, Cell]:
        low, high = self.gap
        return {
            "tolerance": self.tolerance,
            "gap low": low,
            "gap high": high,
            "test length": self.test_length,
            "judged for": self.judged_for,
        }

    def prove(self, about: ModelDraft, *others: System) -> None:
        from psrcheck.proofs.values import IsValid

        about.leave("tolerance", about.partition(self.target.partition), "the bounds on the gap")
        about.state(IsValid())


@dataclass(frozen=True, kw_only=True)
class WithinTolerance(GapBounds):
    """Whether the gap of a summary is at most `tolerance`. A `witness` differs by more.

    `scope` is set if the claim is only about short histories.
    """

    witness: Witness | None = None
    scope: str | None = optional()
    judged: Summary | None = internal()

    if TYPE_CHECKING:

        @property
        def subject(self) -> str:
            """The summary in words, which the exact question's result supplies."""

    def as_text(self) -> str:
        within = f"{self.within} for {self.target}{self.caveat}"
        headline = {
            Verdict.HOLDS: f"holds: {self.subject} keeps predictions {within}",
            Verdict.FAILS: f"fails: {self.subject} does not keep predictions {within}",
        }.get(self.verdict, f"unknown: {self.reason}")
        lines = [headline, self.gap_line]
        if self.witness:
            lines += ["It does not tell these histories apart:", indented(self.witness.as_text())]
        elif self.verdict is Verdict.UNKNOWN and self.scope is None:
            lines.append(
                "The bounds need not meet if the system never forgets; --history-length limits the claim."
            )
        return "\n".join(lines)

    def as_table(self) -> Table:
        rows = self.witness.rows() if self.witness else []
        return self.verdict_table(WITNESS_HEADER, rows, facts=self.gap_facts(), notes=[self.gap_line])

    def prove(self, about: ModelDraft, *others: System) -> None:
        from psrcheck.proofs.summaries import SummaryProofs

        if self.witness and self.judged:
            proofs = SummaryProofs(about, self.target)
            proofs.wide_gap(self.judged, self.tolerance, self.witness)
        else:
            super().prove(about)


def bounds_fields(asked: Tolerance, low: Scalar, high: Scalar) -> dict[str, Any]:
    """The fields of a `GapBounds`, besides its verdict."""
    return {
        "tolerance": export(asked.value),
        "gap": (export(low), export(high)),
        "test_length": asked.target.length or max(map(len, asked.target.listed)),
        "history_length": asked.history_length,
        "target": asked.target,
    }


def judge_gap(system: System, summary: Callable[[], Summary], asked: Tolerance) -> dict[str, Any]:
    """The fields of a `WithinTolerance`. There are bounds even if time runs out while the summary is built."""
    from psrcheck.aggregation.gap.bounds import GapSearch
    from psrcheck.aggregation.gap.predictor import Interval

    predictor, reason, judged = asked.predictor(system), None, None
    interval = Interval(predictor, asked.value)
    try:
        GapSearch(predictor).tighten(judged := summary(), interval)
    except UndecidedError as error:
        reason = None if interval.is_settled else str(error)
    exceeding = interval.widest if interval.is_exceeded else None
    return {
        **bounds_fields(asked, interval.low, interval.high),
        "verdict": Verdict.of(interval.is_within) if interval.is_settled else Verdict.UNKNOWN,
        "reason": reason,
        "witness": witness_of_difference(system, predictor, exceeding) if exceeding else None,
        "scope": _scope(asked.history_length),
        "judged": judged,
    }


def claimed_tolerance(claim: ClaimFields) -> dict[str, Any]:
    """The tolerance that a claim gives, and the bounds on its search, as arguments."""
    given = (key for key in ("tolerance", "history_length", "work") if key in claim.values)
    return {key: claim.text(key) if key == "tolerance" else claim.count(key) for key in given}


def summary_finding(expected: bool, result: Decision) -> Finding:
    """`verdict_finding`, with the bounds and the scope if there is a tolerance."""
    if not isinstance(result, WithinTolerance):
        return verdict_finding(expected, result)
    replace(result, reason=f"{result.reason}; the gap is {gap_text(result.gap)}").require_decided()
    return verdict_finding(expected, result)._replace(remarks=(result.gap_line,), scope=result.scope)
