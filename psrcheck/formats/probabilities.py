"""Reading probabilities, and checking or repairing the rows that they form, for every format."""

from collections.abc import Hashable, Mapping, Sequence
from decimal import Decimal
from numbers import Rational
from typing import Any, NamedTuple, TypeVar

from flint import fmpq

from psrcheck.errors import InputError, shown
from psrcheck.formats.rounding import Rounding
from psrcheck.linalg.field import ONE, ZERO, Scalar, export, number_text
from psrcheck.linalg.traced import TracedFraction
from psrcheck.model.computed_floats import (
    DOUBLE,
    SINGLE,
    FloatReading,
    Precision,
    is_printed_double,
    meant_number,
    precision_of,
    readings,
    recognised_row,
    remainders,
)
from psrcheck.model.expressions import constant_text
from psrcheck.model.numbers import as_rational, parse_rational
from psrcheck.model.rounding import digits_of, explained_gap, meant_fraction, places_of, rounded_row
from psrcheck.model.system import Repair, System

Key = TypeVar("Key", bound=Hashable)

TOLERANCE = fmpq(1, 100_000)
_ROUNDED_PLACES = 5
_WIDEST_GAP = fmpq(1, 20)
_FULL_DIGITS = 15  # R and MATLAB print a double with so many, and Python with up to 17
_SIMPLE_DENOMINATOR = 10**6
_WORST_REMAINDER = fmpq(
    1, 1000
)  # The error counts for the whole model, so more would hide plain differences.
_TINY = fmpq(1, SINGLE.resolution)


class Settled(NamedTuple):
    """A row that sums to 1. If it was repaired, `method` says how and `total` is its former sum.

    `error` is the relative error of its entries, which is 0 unless it is inexact.
    """

    values: Sequence[Scalar]
    method: str | None = None
    total: Scalar = None
    error: Scalar = ZERO


class Probabilities:
    """The numbers of one model. Another field of scalars overrides `parse` and `settle`.

    Both are cached by text, since models repeat few numbers and hashing a rational is slow.
    With `read_floats`, Python's floats stand for the simple numbers near them even without `repair`.
    """

    def __init__(self, rounding: Rounding, *, read_floats: bool = False) -> None:
        self.rounding, self.repair, self.max_denominator = rounding, rounding.repair, rounding.max_denominator
        self._read_floats = read_floats or self.repair or self.max_denominator is not None
        self._floats: dict[str, Precision] = {}
        self._readings: dict[str, Sequence[FloatReading]] = {}
        self._lone: dict[str, tuple[Scalar, Scalar]] = {}
        self.repairs: list[Repair] = []
        self._values: dict[str, Scalar] = {}
        self._rows: dict[tuple[str, ...], Settled] = {}
        self._simplified: dict[str, Scalar] = {}

    def completed(self, system: System, *, is_stationary: bool) -> System:
        """The system with whatever its field of numbers adds to it. The rationals add nothing."""
        return system

    def text_of(self, value: Any) -> str:
        """The text of a Python value. That it came from a float is remembered, for `settle`."""
        value = _native(value)
        if isinstance(value, TracedFraction) and value.source is not None and 0 <= value.source <= 1:
            # Equal numbers may be different functions, so each gets a spelling of its own.
            scale = value.source.node + 2
            text = f"{value.numerator * scale}/{value.denominator * scale}"
            self._values[text] = value.source
            return text
        if isinstance(value, Rational):
            return number_text(as_rational(value))
        if getattr(getattr(value, "dtype", None), "name", "") == "bool":
            return "1" if value else "0"
        text = str(value)
        if self._read_floats and (precision := precision_of(value)):
            self._floats.setdefault(text, precision)
        return text

    def exact_text(self, value: Any, name: str) -> str:
        """The text of a Python value that is in no row. A computed float becomes the number that it stands for."""
        text = self.text_of(value)
        if text.lstrip("+-").lower() in ("nan", "inf", "none", "<na>") and not isinstance(value, str):
            raise InputError(
                f"{shown(text)} is not a number; give a finite one, or 0 for no reward", "number"
            )
        if isinstance(value, str) or text not in self._floats:
            return text
        if text not in self._lone:
            self._lone[text] = parse_rational(text), meant_number(_native(value))
        given, meant = self._lone[text]
        if meant != given:
            self.repairs.append(Repair(name, None, export(given), "fractions"))
        else:
            self.note_lone(text)
        return number_text(meant)

    def note_lone(self, text: str) -> None:
        """Note the error of a number that is in no row, if it is a float that is taken as it prints."""
        if precision := self._full_float(text, _FULL_DIGITS):
            self.rounding.lone_error = max(self.rounding.lone_error, precision.error)

    def value(self, text: str) -> Scalar:
        """One probability."""
        value = self._values.get(text)
        if value is None:
            value = self._values[text] = self.parse(text)
        return value

    def number(self, text: str) -> Scalar:
        """A number of any sign and size, such as a reward. It may be given as arithmetic."""
        self.note_lone(text)
        try:
            return parse_rational(text)
        except InputError as error:
            if error.code != "number" or not (fraction := constant_text(text)):
                raise
            return parse_rational(fraction)

    def discount(self, text: str) -> Scalar:
        value = self.number(text)
        if isinstance(value, fmpq) and not 0 <= value <= 1:
            raise InputError(f"the discount is {shown(text)}; give one number from 0 to 1", "range")
        return value

    def row(self, cells: Mapping[Key, str], name: str, line: int | None = None) -> dict[Key, Scalar]:
        """A distribution without its zeros. `name` and `line` identify it in errors and repairs."""
        texts = tuple(cells.values())
        settled = self._rows.get(texts)
        if settled is None:
            settled = self._rows[texts] = self.settle(texts, name)
        if settled.method:
            self.repairs.append(Repair(name, line, export(settled.total), settled.method))
        if settled.method == "rescaled" and (not settled.error or self.rounding.rule == "rescale"):
            self.rounding.rescaled.append(name)
        return {key: value for key, value in zip(cells, settled.values, strict=True) if value}

    def parse(self, text: str) -> Scalar:
        value = parse_rational(text)
        if value < 0 and text in self._floats and -value * self._floats[text].resolution <= 1:
            return value  # A computed 0, such as 1 - 0.9 - 0.1.
        # A rounded 1 may lie just above 1. The check of its row deals with that.
        if value < 0 or value > 1 + TOLERANCE:
            fault = "negative" if value < 0 else "more than 1"
            raise InputError(f"the probability {shown(text)} is {fault}; give one from 0 to 1", "range")
        return value

    def settle(self, texts: Sequence[str], name: str) -> Settled:
        """Make a row sum to 1, and note what its digits turned out to mean."""
        given = [self.value(text) for text in texts]
        settled, rounding = self._summing_to_one(texts, given, name), self.rounding
        rounding.row_error = max(rounding.row_error, settled.error)
        if settled.method != "fractions" or settled.error:
            rounding.kept.update(texts)
            return settled
        least_places = _ROUNDED_PLACES if self.max_denominator is None else 2
        for text, written, value in zip(texts, given, settled.values, strict=True):
            if value != written and places_of(text) >= least_places:
                rounding.meant.setdefault(text, value)
        return settled

    def _summing_to_one(self, texts: Sequence[str], given: list[Scalar], name: str) -> Settled:
        """The first of these that applies.

        1. Exact numbers that sum to 1 are kept, unless another row has shown what some of them stand for.
        2. With `max_denominator`, the row is rounded on purpose.
        3. Computed floats become the simple numbers that they stand for, if those can be recognised.
        4. With `repair`, a row that nearly sums to 1 is read as simple fractions, or else divided by its sum.
        """
        total = sum(given, ZERO)
        if zeros := self._computed_zeros(texts, given):
            texts = ["0" if text in zeros else text for text in texts]
            settled = self._summing_to_one(texts, list(map(self.value, texts)), name)
            return settled._replace(method=settled.method or "fractions", total=total)
        has_floats = bool(self._floats) and any(text in self._floats for text in texts)
        is_known = not self.rounding.meant.keys().isdisjoint(texts)
        if total == 1 and not (has_floats or is_known):
            # A single long number is what the others leave, and one of 15 digits may have been typed.
            if sum(bool(self._full_float(text, _FULL_DIGITS + 1)) for text in texts) < 2:
                return Settled(given)
            if self.max_denominator is None:
                return Settled(given, error=self._error(texts, given, total))
        values = self._recognised(texts, given, total) if has_floats or self.repair else None
        if self.max_denominator is not None:
            values = list(self._rounded(texts, values or given, self.max_denominator, name))
        if values is not None and not (is_known and values == given and self.max_denominator is None):
            return Settled(given) if values == given else Settled(values, "fractions", total)
        values = [max(value, ZERO) for value in given] if has_floats else given
        is_whole = total == 1 and values == given and not is_known
        settled = Settled(given) if is_whole else self._repaired(texts, values, total, name)
        return settled._replace(error=self._error(texts, settled.values, total))

    def _computed_zeros(self, texts: Sequence[str], values: Sequence[Scalar]) -> set[str]:
        """What is left of 1 by rounding alone, as in 1 - 0.7 - 0.3. Beside a near 1, it may be a rare event."""
        if not any(value < _TINY and value > ZERO for value in values) or max(values) > 1 - _TINY:
            return set()
        precision = self._precision(texts)
        small = (k for k in remainders(texts, precision) if values[k] * precision.resolution < 1)
        return {texts[k] for k in small if self._may_be_float(texts[k])}

    def _precision(self, texts: Sequence[str]) -> Precision:
        return min(self._floats.get(text, DOUBLE) for text in texts) if self._floats and texts else DOUBLE

    def _error(self, texts: Sequence[str], values: Sequence[Scalar], total: Scalar) -> Scalar:
        """That of the row's floats. A sum that is further from 1 shows that they were computed less well."""
        errors = [
            precision.error
            for text, value in zip(texts, values, strict=True)
            if value.q > _SIMPLE_DENOMINATOR or text in self._floats
            if (precision := self._full_float(text, _FULL_DIGITS))
        ]
        if not errors:
            return ZERO
        precision = SINGLE if min(errors) == SINGLE.error else DOUBLE
        errors += [
            min(1 / (values[k] * precision.resolution), _WORST_REMAINDER)
            for k in remainders(texts, precision)
        ]
        return max(*errors, 16 * abs(total - 1))

    def _full_float(self, text: str, least_digits: int) -> Precision | None:
        """The kind of a float that is no short decimal, or of a double that is printed in full."""
        if precision := self._floats.get(text):
            is_full = digits_of(text) > precision.places
        else:
            is_full = len(text) > least_digits and digits_of(text) >= least_digits and is_printed_double(text)
        if not is_full:
            return None
        was_widened = SINGLE.nearest(float(text)) == float(text)
        return SINGLE if was_widened else precision or DOUBLE

    def _recognised(self, texts: Sequence[str], values: list[Scalar], total: Scalar) -> list[Scalar] | None:
        """The row that computed floats stand for. In a file, a number may be a double that was printed."""
        key = (*texts, *(self._floats[text].code if text in self._floats else "" for text in texts))
        if key not in self.rounding.recognised:
            self.rounding.recognised[key] = self._recognise(texts, values, total)
        return self.rounding.recognised[key]

    def _recognise(self, texts: Sequence[str], values: list[Scalar], total: Scalar) -> list[Scalar] | None:
        precision = self._precision(texts)
        if abs(total - 1) * precision.resolution > len(texts):
            return None
        if total == 1 and all(places_of(text) <= precision.places for text in texts) and min(values) >= 0:
            return values
        if any(digits_of(text) > _FULL_DIGITS and not self._may_be_float(text) for text in texts):
            return None  # cut by a program that does not use floats
        top = max(values)
        index = values.index(top)
        options = []
        for position, text in enumerate(texts):
            if text not in self._readings:
                self._readings[text] = (
                    readings(values[position], self._floats.get(text, DOUBLE))
                    if self._may_be_float(text)
                    else [FloatReading(DOUBLE.resolution, values[position])]
                )
            options.append(self._readings[text])
            if not options[-1] and position != index:
                return None
        takes_rest = values.count(top) == 1 and self._may_be_float(texts[index])
        return recognised_row(values, options, precision, index if takes_rest else None)

    def _may_be_float(self, text: str) -> bool:
        return text in self._floats or (self.repair and is_printed_double(text))

    def _rounded(self, texts: Sequence[str], values: list[Scalar], most: int, name: str) -> Sequence[Scalar]:
        """Round on purpose, provided that the row is off by no more than its last places explain."""
        values = [max(value, ZERO) for value in values]
        total = sum(values, ZERO)
        gap = explained_gap([text for text, value in zip(texts, values, strict=True) if value])
        if abs(total - 1) > max(TOLERANCE, min(_WIDEST_GAP, gap)):
            raise InputError(self._wrong_sum(texts, total, name), "sum")
        meant = values
        if total != 1:
            meant = [meant_fraction(text, value, 2) for text, value in zip(texts, values, strict=True)]
        return rounded_row(values, meant, most, name)

    def _repaired(self, texts: Sequence[str], values: list[Scalar], total: Scalar, name: str) -> Settled:
        computed = (fmpq(1, self._floats[text].resolution) for text in texts if text in self._floats)
        if abs(total - 1) > (TOLERANCE if self.repair else sum(computed, ZERO)):
            raise InputError(self._wrong_sum(texts, total, name), "sum")
        for text, value in zip(texts, values, strict=True):
            if text not in self._simplified:
                self._simplified[text] = self._simplify(text, value)
        meant = self.rounding.meant
        simple: list[Scalar] = [meant.get(text, self._simplified[text]) for text in texts]
        if sum(simple, ZERO) == 1:
            return Settled(simple, "fractions", total)
        # Digits that are known from another row keep their meaning, and the others share what is left.
        left = 1 - sum((meant[text] for text in texts if text in meant), ZERO)
        weight = sum((value for text, value in zip(texts, values, strict=True) if text not in meant), ZERO)
        if not (weight and abs(left / weight - 1) <= _WIDEST_GAP):
            meant, left, weight = {}, ONE, sum(values, ZERO)
        row = [meant.get(text, value * left / weight) for text, value in zip(texts, values, strict=True)]
        return Settled(values) if row == values and total == 1 else Settled(row, "rescaled", total)

    def _simplify(self, text: str, value: Scalar) -> Scalar:
        simple = meant_fraction(text, value, _ROUNDED_PLACES)
        if text in self._floats and (places := places_of(text)) > self._floats[text].places + 1:
            # Any float in full has some fraction within its last place. Only a far simpler one means anything.
            return simple if 100 * simple.q**2 <= 10**places else value
        return simple

    def _wrong_sum(self, texts: Sequence[str], total: Scalar, name: str) -> str:
        gap = abs(total - 1)
        message = f"{name} sums to {_brief(total)}; it needs {_brief(gap)} {'more' if total < 1 else 'less'}"
        meant = {text: meant_fraction(text, self.value(text), 2) for text in texts}
        if sum((meant[text] for text in texts), ZERO) == 1:
            changed = [(text, value) for text, value in meant.items() if value != self.value(text)]
            guesses = (f"{_brief(value)} for {shown(text)}" for text, value in changed[:4])
            message += f" (did you mean {', '.join(guesses)}?)"
            if gap > TOLERANCE and gap <= _WIDEST_GAP and self.max_denominator is None:
                message += ", or round with --max-denominator (max_denominator= in Python)"
        return message + (", or use --rounding repair" if gap <= TOLERANCE else "")


def _native(value: Any) -> Any:
    """SymPy would print a double to 15 digits only."""
    return (
        float(value) if getattr(value, "is_Float", False) and getattr(value, "_prec", None) == 53 else value
    )


def _brief(value: Scalar) -> str:
    text = number_text(value)
    return text if len(text) <= 60 else f"about {Decimal(int(value.p)) / Decimal(int(value.q)):.12g}"
