"""Recognising the exact row behind computed floats, such as 0.85 and 0.15 behind `[0.85, 1 - 0.85]`.

A float may stand for a short decimal or a simple fraction that lies within a few units of rounding. The
units are those of 1, since `1 - p` inherits the error of p, or those of the float itself, which lets a tiny
product keep its digits. Some such number lies near any float if one looks far enough, so each reading has
odds against its being a coincidence. A row is accepted only if it sums to 1 and its odds are good.
"""

import math
from array import array
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache, reduce
from typing import NamedTuple

from flint import fmpq

from psrcheck.linalg.field import ZERO, Scalar
from psrcheck.model.numbers import as_rational, is_decimal
from psrcheck.model.rounding import digits_of, places_of, simplest_between

_LEAST_ODDS = 100


class Precision(NamedTuple):
    """A kind of float. It may be off by 1/`resolution`, and a short decimal has at most `places` digits.

    If it stands for no simple number, a probability that is made of it is taken to have the relative `error`.
    `code` is its type in the module `array`.
    """

    resolution: int
    places: int
    error: Scalar
    code: str

    def nearest(self, number: float) -> float:
        return float(array(self.code, [number])[0])


DOUBLE = Precision(2**50, 12, fmpq(1, 10**13), "d")
SINGLE = Precision(2**22, 5, fmpq(1, 10**6), "f")
_PRECISIONS = {"float32": SINGLE, "float64": DOUBLE, "float128": DOUBLE}


def precision_of(value: object) -> Precision | None:
    """The kind of a Python or NumPy float, and `None` for any other value."""
    name = getattr(getattr(value, "dtype", None), "name", "")
    return DOUBLE if isinstance(value, float) else _PRECISIONS.get(name)


class FloatReading(NamedTuple):
    """A number that a float may stand for. About one random float in `odds` has a reading this simple."""

    odds: int
    value: Scalar


@lru_cache(2**14)
def is_printed_double(text: str) -> bool:
    """Whether a decimal is what some double prints as, to that many places.

    >>> is_printed_double("0.15000000000000002"), is_printed_double("0.33333333333333333333")
    (True, False)
    """
    return is_decimal(text) and Decimal(f"{float(text):.{max(places_of(text), 0)}f}") == Decimal(text)


def remainders(texts: Sequence[str], precision: Precision) -> Iterator[int]:
    """The positions of a row's small floats that are 1 minus the others, and so have the error of 1, not their own.

    Such a float is a multiple of the step below 1, or is what taking away the others in turn leaves. For any other
    small float, the chance of that is about as small as the float.

    >>> list(remainders(["0.7", "0.3", str(1 - 0.7 - 0.3)], DOUBLE)), list(remainders(["0.7", "0.3", "1e-17"], DOUBLE))
    ([2], [])
    """
    row = [precision.nearest(float(text)) if is_decimal(text) else 0.0 for text in texts]
    step = 2.0**-53 if precision is DOUBLE else 2.0**-24
    for position, number in enumerate(row):
        if 0 < number < 1 / 16 and not number % (step / 256):
            others = row[:position] + row[position + 1 :]
            if not number % step or number == reduce(
                lambda left, x: precision.nearest(left - x), others, 1.0
            ):
                yield position


def readings(value: Scalar, precision: Precision) -> Sequence[FloatReading]:
    """What a float may stand for, likeliest first. A positive float never stands for 0.

    >>> [str(reading.value) for reading in readings(fmpq(15000000000000002, 10**17), DOUBLE)]
    ['3/20']
    """
    if value <= 0:
        return [FloatReading(precision.resolution, ZERO)]
    found: list[FloatReading] = []
    for rivals, number in sorted(_nearby(value, precision)):
        if number > 0 and rivals <= 10**precision.places and all(number != known.value for known in found):
            found.append(FloatReading(precision.resolution // (2 * rivals), number))
    return found


def meant_number(value: object) -> Scalar:
    """The exact value of a number that is in no row, such as a reward or a parameter's value.

    >>> meant_number(-10 * 1.1), meant_number(1 - 0.85), meant_number("0.15000000000000002")
    (-11, 3/20, 7500000000000001/50000000000000000)
    """
    given, precision = as_rational(value), precision_of(value)
    is_short = precision and digits_of(str(value)) <= precision.places
    return given if is_short else lone_reading(given, precision)


def lone_reading(value: Scalar, precision: Precision | None) -> Scalar:
    """What a float of any sign stands for where no sum confirms it. That needs far better odds."""
    found = readings(abs(value), precision) if precision else []
    if not (precision and found) or found[0].odds ** 2 < precision.resolution:
        return value
    return found[0].value if value > 0 else -found[0].value


def _nearby(value: Scalar, precision: Precision) -> Iterator[tuple[int, Scalar]]:
    """Decimals and fractions near `value`, each after the rough count of numbers that are as simple."""
    error = fmpq(1, precision.resolution)
    leading_zeros = max(len(str(value.q // value.p)) - 1, 0)
    for skipped, margin in ((0, error), (leading_zeros, error * value)):
        scale = 10 ** (skipped + precision.places)
        digits = int((value * scale + fmpq(1, 2)).floor())
        if digits and abs(fmpq(digits, scale) - value) <= margin:
            trailing_zeros = len(str(digits)) - len(str(digits).rstrip("0"))
            yield 10 ** (precision.places - trailing_zeros), fmpq(digits, scale)
    if value > error:
        plain = simplest_between(value - error, value + error)
        yield int(plain.q) ** 2, plain
        # Any other fraction that is simple enough to count lies at least 1/(q · 10^(places − 2)) from this one.
        is_alone = 2 * plain.q * 10 ** (precision.places - 2) < precision.resolution
        # A product of a decimal and a fraction, such as 0.123 · 0.456 / 7, is simple once the point is moved.
        for scale in (10**shift for shift in range(2, precision.places - 2, 2)):
            ends = (value - error) * scale, (value + error) * scale
            fraction = plain * scale if is_alone else simplest_between(*ends)
            yield int(fraction.q) ** 2 * scale * 10, fraction / scale
    # Of the fractions that are near in the float's own units, the powers of 1/2 are a kind of their own.
    fraction = simplest_between(value - error * value, value + error * value)
    top, bottom = int(fraction.p), int(fraction.q)
    yield top * (bottom.bit_length() if top == bottom.bit_count() == 1 else bottom), fraction


def recognised_row(
    values: Sequence[Scalar],
    options: Sequence[Sequence[FloatReading]],
    precision: Precision,
    largest: int | None,
) -> list[Scalar] | None:
    """The row that `values` stand for, given the readings of each, or `None` if there is no telling.

    The entry at `largest` may take what the others leave: no float can tell 1 − 10⁻¹⁸ from 1.
    """
    rows: list[tuple[int, list[Scalar]]] = []
    for row in _choices(options):
        exact = [reading.value for reading in row]
        # The sum fixes one entry, which is therefore no evidence.
        odds = _odds(sorted(row)[1:] if sum(map(bool, exact)) > 1 else row)
        if sum(exact, ZERO) == 1 and odds >= _LEAST_ODDS:
            rows.append((odds, exact))
    if largest is not None:
        for row in _choices([*options[:largest], *options[largest + 1 :]]):
            exact = [reading.value for reading in row]
            exact.insert(largest, 1 - sum(exact, ZERO))
            # No sum confirms this row, so it needs far better odds.
            is_near = abs(exact[largest] - values[largest]) * precision.resolution <= 1
            if is_near and (odds := _odds(row)) ** 2 >= precision.resolution:
                rows.append((odds, exact))
    return max(rows, key=lambda row: row[0])[1] if rows else None


def _choices(options: Sequence[Sequence[FloatReading]]) -> Iterator[list[FloatReading]]:
    """The likeliest readings. The few floats with two, a decimal and a fraction, are tried with each kind."""
    if all(options):
        yield [found[0] for found in options]
        if any(len(found) > 1 for found in options):
            for pick in (max, min):
                yield [pick(found, key=_terminates) for found in options]


def _terminates(reading: FloatReading) -> bool:
    bottom = int(reading.value.q)
    return pow(10, bottom.bit_length(), bottom) == 0


def _odds(row: Sequence[FloatReading]) -> int:
    """The odds against all these readings together. A repeated number counts once, and 0 not at all."""
    distinct = {(int(value.p), int(value.q)): odds for odds, value in row if value}
    return math.prod(sorted(distinct.values())[-20:])
