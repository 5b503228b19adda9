"""The text for estimators, blindness and exploration, and the JSON form of a policy."""

from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from typing import Any

from psrcheck.estimation.blindness import ActionWitness, Blindness
from psrcheck.estimation.combination import Combination
from psrcheck.estimation.estimators import EstimatorResult, EstimatorRow
from psrcheck.estimation.exploration import Exploration
from psrcheck.formats.spec_writing import policy_data
from psrcheck.linalg.field import Number, number_text
from psrcheck.model.labels import quote
from psrcheck.model.numbers import as_rational
from psrcheck.model.policy import Policy
from psrcheck.model.results import Verdict
from psrcheck.report.data import as_data
from psrcheck.report.text import as_text, counted, listed, table, with_decimal, word_text

_LONGEST = 60
_POLICY_ROWS = 20
_ELIDED = "Digits are left out at each …; --json gives every number in full."
_CONVENTIONS = {
    "condition": "data sets with a 0/0 are left out (--undefined condition)",
    "zero": "an estimate with a 0/0 counts as 0 (--undefined zero)",
}


@as_data.register
def _(policy: Policy) -> Any:
    return policy_data(policy)


def _number(value: Number | None) -> str:
    """A number with its decimal. A fraction that would fill the screen keeps only its first digits."""
    if value is None:
        return "undefined"
    if not isinstance(value, Fraction) or len(text := number_text(value)) <= _LONGEST:
        return with_decimal(value)
    exact = as_rational(value)
    # Only the leading digits are converted, since Decimal takes quadratic time.
    shift = 30 - len(str(exact.p)) + len(str(exact.q))
    leading = Decimal(int((exact * as_rational(10) ** shift).floor()))
    decimal = leading.scaleb(-shift, Context(prec=6, Emin=MIN_EMIN, Emax=MAX_EMAX))
    return (
        "/".join(part if len(part) < 12 else f"{part[:8]}…" for part in text.split("/")) + f" (≈ {decimal:g})"
    )


def _interval(bounds: tuple[Number, Number]) -> str:
    low, high = bounds
    if low == high:
        return _number(low)
    # The ends of a wider interval are short decimals, so this division is exact.
    ends = (Context(prec=_LONGEST).divide(end.numerator, end.denominator) for end in bounds)
    return "between {:g} and {:g}".format(*ends)


def _elision_note(lines: list[str]) -> list[str]:
    return [_ELIDED] if any("… (≈" in line or "…/" in line for line in lines) else []


@as_text.register
def _(row: EstimatorRow) -> str:
    return _rows_text((row,))


def _rows_text(rows: tuple[EstimatorRow, ...]) -> str:
    cells = (
        [f"{row.samples:,}", *map(_number, (row.expectation, row.bias, row.variance, row.defined))]
        for row in rows
    )
    return table([["N", "expectation", "bias", "variance", "Pr(defined)"], *cells], "  ")


def _headline(result: EstimatorResult) -> str:
    given = f" | {result.history}" if result.history else ""
    name = "the function" if result.estimator == "function" else f"the {result.estimator} estimator"
    subject = f"{result.verdict}: {name} of p({word_text(result.test)}{given})"
    if result.expectation is None:
        return f"{subject} is never defined, so it has no expectation"
    if result.table is None:
        return f"{subject} is {'unbiased' if result else 'biased'} at N = {result.samples:,}"
    biased = [f"{row.samples:,}" for row in result.table if row.bias != 0]
    if len(biased) in (0, len(result.table)):
        return f"{subject} is {'biased' if biased else 'unbiased'} at every N in the table"
    return f"{subject} is biased at N = {listed(biased)}"


def _remarks(result: EstimatorResult) -> list[str]:
    if result.reason:
        return [f"It is never defined: {result.reason}."]
    if result.verdict is Verdict.HOLDS or result.consistent is None:
        return []
    if not result.consistent:
        return ["It is also inconsistent: more samples do not remove the bias."]
    remarks = ["It is consistent: the bias vanishes as N grows."]
    if result.estimator == "product":
        remarks.append(
            "Theorem 3 of Bowling et al. says that it is unbiased. At finite N that is false in general, "
            "under both conventions."
        )
    return remarks


@as_text.register
def _(result: EstimatorResult) -> str:
    if result.verdict is Verdict.UNKNOWN:
        return f"unknown: {result.reason}"
    rows = [["prediction", _number(result.prediction)]]
    if result.table is None:
        rows += [[name, _number(getattr(result, name))] for name in ("expectation", "bias", "variance")]
        rows.append(["Pr(defined)", _number(result.defined)])
    if result.limit is not None:
        rows.append(["limit as N grows", _number(result.limit)])
    if result.policy_probability is not None:
        rows.append(["π(t|h)", _number(result.policy_probability)])
    if result.visits is not None:
        rows.append([f"variance given #h = {result.visits:,}", _number(result.conditional_variance)])
    if result.variance_bound is not None:
        rows.append(["its bound, Equation 5", _number(result.variance_bound)])
    rows.append(["convention", _CONVENTIONS[result.undefined]])
    body = [table(rows, "  "), *(["", _rows_text(result.table), ""] if result.table else [])]
    return "\n".join([_headline(result), *body, *_remarks(result), *_elision_note(body)]).rstrip()


@as_text.register
def _(witness: ActionWitness) -> str:
    return "\n".join(
        f"Pr({quote(witness.action)} | {history}) = {with_decimal(value)}"
        for history, value in zip(witness.histories, witness.values, strict=True)
    )


@as_text.register
def _(result: Blindness) -> str:
    if result.witness:
        headline = "fails: the policy is not blind. These histories can occur, and have the same actions:"
        return "\n  ".join([headline, *as_text(result.witness).split("\n")])
    if result.verdict is Verdict.UNKNOWN:
        return f"unknown: {result.reason}"
    return "holds: the policy is blind, at every history that can occur"


@as_text.register
def _(result: Combination) -> str:
    weights = listed([_number(weight) for weight in result.weights])
    return table(
        [["estimate", _number(result.estimate)], ["variance", _number(result.variance)], ["weights", weights]]
    )


def _choice_text(choice: str | dict[str, str]) -> str:
    if isinstance(choice, str):
        return choice
    return ", ".join(
        f"{quote(action)} {chance if len(chance) <= 9 else f'≈ {float(as_rational(chance)):.6g}'}"
        for action, chance in choice.items()
    )


@as_text.register
def _(result: Exploration) -> str:
    values = [
        ["optimum of Equation 9", _interval(result.objective)],
        ["best blind policy", _interval(result.blind)],
        ["uniform policy", _interval(result.uniform)],
    ]
    choices = list(policy_data(result.policy).get("table", {}).items())
    rows = [[history or "(empty)", _choice_text(choice)] for history, choice in choices[:_POLICY_ROWS]]
    if len(choices) > _POLICY_ROWS:
        rows.append([f"… {len(choices) - _POLICY_ROWS:,} more", "see --json or --output"])
    sizes = counted(result.targets, "target"), counted(result.samples, "trajectory", "trajectories")
    return "\n".join(
        [
            f"proved optimal for {' and '.join(sizes)} ({counted(result.variables, 'variable')})",
            table(values, "  "),
            "",
            table([["history", "next action"], *rows, ["any other" if rows else "any", "uniform"]], "  "),
        ]
    )
