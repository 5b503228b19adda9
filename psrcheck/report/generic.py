"""Text for what a result adds when its system has parameters."""

from fractions import Fraction

from psrcheck.linalg.field import Number, number_text
from psrcheck.model.families import point_text
from psrcheck.model.generic import Case, ExceptionalValue, Generic
from psrcheck.report.text import as_text, indented, listed


def equation_text(polynomial: Number) -> str:
    """`p = q` or `p = 1/2` where the polynomial is linear, and else `... = 0`."""
    symbol = min(polynomial.free_symbols, key=str)
    slope = polynomial.diff(symbol)
    if slope.is_number:
        return f"{symbol} = {number_text((symbol - polynomial / slope).expand())}"
    return f"{number_text(polynomial)} = 0"


def conditions_text(conditions: tuple[Number, ...]) -> str:
    if not conditions:
        return "proved for all values of the parameters in their ranges"
    return "proved unless " + listed([f"{number_text(factor)} = 0" for factor in conditions], 20, " or ")


def _cases_text(cases: tuple[Case, ...], quality: str) -> list[str]:
    def alternatives(chosen: list[Case]) -> str:
        return ", or when ".join(
            " and ".join(
                [*map(equation_text, case.equations), *(f"{number_text(f)} ≠ 0" for f in case.unless)]
            )
            for case in chosen
        )

    proved, unproved = ([case for case in cases if case.sufficient == wanted] for wanted in (True, False))
    if not unproved:
        return [
            f"{quality} exactly when {alternatives(proved)}"
            if proved
            else f"{quality} for no values in range"
        ]
    lines = [f"{quality} when {alternatives(proved)}"] if proved else []
    otherwise = "otherwise " if proved else ""
    return [
        *lines,
        f"{otherwise}{quality} only when {alternatives(unproved)} (necessary only: not proved to suffice)",
    ]


def _value_text(value: ExceptionalValue) -> str:
    place = f"at {value.parameter} = {number_text(value.value)}"
    if not isinstance(value.value, Fraction):
        return f"{place} (≈ {float(value.interval[0]):.6g}): irrational, so the answer there is not computed"
    if value.answer is None:
        return f"{place}: the model is not defined"
    answers = [
        ("it holds" if answer else "it fails") if name == "holds" else f"{name.replace('_', ' ')} {answer}"
        for name, answer in value.answer.items()
    ]
    return f"{place}: {', '.join(answers)}"


def generic_lines(result: object) -> list[str]:
    """Nothing, unless the result has conditions."""
    # Claims show their own.
    if (
        not isinstance(result, Generic)
        or result.conditions is None
        or hasattr(result, "results")
        or hasattr(result, "claim")
    ):
        return []
    is_rank = hasattr(result, "core_histories")
    subject = "All of this is generic, and each dimension is" if is_rank else "This is the generic answer,"
    lines = [f"{subject} {conditions_text(result.conditions)}."]
    if result.holds_when is not None:
        qualities = {"accurate": "accurate", "homomorphism": "a homomorphism"}
        default = "unbiased" if hasattr(result, "bias") else "equivalent"
        lines += _cases_text(result.holds_when, qualities.get(getattr(result, "question", ""), default))
    lines += map(_value_text, result.exceptional_values or ())
    if result.example:
        lines.append(f"for example, it fails at {point_text(result.example.point)}:")
        lines.append(indented(as_text(result.example.witness)))
    return [lines[0], *map(indented, lines[1:])]


def full_text(result: object) -> str:
    """`as_text`, with the conditions."""
    return "\n".join([as_text(result), *generic_lines(result)])
