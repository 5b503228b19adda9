"""Reading exact numbers from text and from Python values."""

import numbers
import re

from flint import fmpq, fmpz

from psrcheck import limits
from psrcheck.errors import InputError, shown
from psrcheck.linalg.field import Scalar

_DECIMAL = re.compile(r"([+-]?)(?=\.?[0-9])([0-9]*+)\.?([0-9]*+)(?:[eE]([+-]?[0-9]+))?")


def parse_rational(text: str) -> Scalar:
    """The exact value of `1`, `0.1`, `1e-3` or `1/3`.

    >>> parse_rational("0.1"), parse_rational("2.5e-1"), parse_rational("1 / 3")
    (1/10, 1/4, 1/3)
    """
    top, slash, bottom = text.partition("/")
    value = _decimal(top, text)
    if not slash:
        return value
    divisor = _decimal(bottom, text)
    if not divisor:
        raise InputError(f"{shown(text)} divides by zero; correct the denominator", "number")
    return value / divisor


def is_decimal(text: str) -> bool:
    return _DECIMAL.fullmatch(text.strip()) is not None


def _decimal(part: str, text: str) -> Scalar:
    _require_short(len(part.strip()), text)
    match = _DECIMAL.fullmatch(part.strip())
    if not match:
        hint = "write the decimal mark as a point" if "," in text else "write it like 0.25 or 1/4"
        raise InputError(f"{shown(text)} is not a number; {hint}", "number")
    sign, whole, places, exponent = match.groups()
    power = int(fmpz(exponent.lstrip("+"))) if exponent else 0
    _require_short(abs(power), text)
    value = fmpq(fmpz(whole + places)) * fmpq(10) ** (power - len(places))
    return -value if sign == "-" else value


def _require_short(digits: int, text: str) -> None:
    if digits > limits.DIGITS:
        limits.require_within(
            digits, limits.DIGITS, "digits in a number", f"write {shown(text)} with fewer digits"
        )


def as_rational(value: object) -> Scalar:
    """The exact value of an integer, a fraction or text. A float is the decimal that it prints as."""
    if isinstance(value, fmpq):
        return value
    if isinstance(value, numbers.Rational):
        return fmpq(int(value.numerator), int(value.denominator))
    return parse_rational(str(value))
