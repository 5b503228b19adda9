"""The numbers that the algorithms run on, and the way they leave the library.

A scalar is FLINT's `fmpq` or, in a system with parameters, a rational function of them. Both support
`+ - * /` with each other and with integers, `==`, and `bool` as the zero test. Only `fmpq` is ordered.
The search for counterexamples also runs them on the rationals of `traced.py`, which record their arithmetic.
"""

from fractions import Fraction
from numbers import Rational
from typing import Any, TypeAlias

from flint import fmpq

Scalar: TypeAlias = Any
Number: TypeAlias = Any
"""What callers get for a scalar: a `Fraction`, or a SymPy expression where there are parameters."""

Vector: TypeAlias = dict[int, Scalar]
"""A sparse vector. It never stores a zero."""
Matrix: TypeAlias = dict[int, Vector]
"""A sparse matrix by rows. It never stores an empty row."""

ZERO: Scalar = fmpq(0)
ONE: Scalar = fmpq(1)

_NOTHING = Fraction(0)
_LONG_BITS = 256  # from here a gcd costs more than the way round it
_PRINTABLE_BITS = 2_000  # within the lowest limit on digits that Python can be given


@Rational.register
class _LowestTerms:
    """`Fraction` copies the terms of another rational as they are. Given two integers, it would seek their gcd."""

    __slots__ = ("denominator", "numerator")

    def __init__(self, value: fmpq) -> None:
        self.numerator, self.denominator = int(value.p), int(value.q)


def export(value: Scalar) -> Number:
    """The public form of a scalar."""
    if isinstance(value, fmpq):
        if not value:
            return _NOTHING
        if value.height_bits() > _LONG_BITS:
            return Fraction(_LowestTerms(value))  # type: ignore[call-overload]
        return Fraction(int(value.p), int(value.q))
    if isinstance(value, int):
        return Fraction(value)
    return value.as_expression()


def number_text(value: Number | Scalar) -> str:
    """`9/20`, at any length: FLINT prints what is past Python's limit on digits."""
    if value is _NOTHING:  # Most of a large table is.
        return "0"
    if type(value) is int or isinstance(value, Fraction):
        top, bottom = value.as_integer_ratio()
        if top.bit_length() + bottom.bit_length() > _PRINTABLE_BITS:
            return str(fmpq(top, bottom))
        return str(top) if bottom == 1 else f"{top}/{bottom}"
    if hasattr(value, "free_symbols"):
        from psrcheck.linalg.expression_text import expression_text

        return expression_text(value)
    return str(value)


def is_scalar(value: object) -> bool:
    """Whether `value` is one of the numbers that the algorithms run on, and not one of the user's."""
    return type(value).__module__.startswith(("flint", "psrcheck"))
