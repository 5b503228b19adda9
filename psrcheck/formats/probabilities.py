"""Reading probabilities, and checking or repairing the rows that they form, for every format."""

from collections.abc import Hashable, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple, TypeVar

from flint import fmpq

from psrcheck.errors import InputError, shown, undeclared
from psrcheck.linalg.field import ZERO, Scalar, export, number_text
from psrcheck.model.numbers import parse_rational
from psrcheck.model.system import Repair

Key = TypeVar("Key", bound=Hashable)

TOLERANCE = fmpq(1, 100_000)
_ROUNDED_PLACES = 5


class Settled(NamedTuple):
    """A row that sums to 1. If it was repaired, `method` says how and `total` is its former sum."""

    values: Sequence[Scalar]
    method: str | None = None
    total: Scalar = None


def wants_repair(rounding: str | None, default: str) -> bool:
    if rounding not in (None, "strict", "repair"):
        raise undeclared("rounding rule", str(rounding), ("strict", "repair"))
    return (rounding or default) == "repair"


class Probabilities:
    """The numbers of one model. Another field of scalars overrides `parse` and `settle`.

    Both are cached by text, since models repeat few numbers and hashing a rational is slow.
    """

    def __init__(self, *, repair: bool) -> None:
        self.repair = repair
        self.repairs: list[Repair] = []
        self._values: dict[str, Scalar] = {}
        self._rows: dict[tuple[str, ...], Settled] = {}
        self._simplified: dict[str, Scalar] = {}

    def value(self, text: str) -> Scalar:
        """One probability."""
        value = self._values.get(text)
        if value is None:
            value = self._values[text] = self.parse(text)
        return value

    def row(self, cells: Mapping[Key, str], name: str, line: int | None = None) -> dict[Key, Scalar]:
        """A distribution without its zeros. `name` and `line` identify it in errors and repairs."""
        texts = tuple(cells.values())
        settled = self._rows.get(texts)
        if settled is None:
            settled = self._rows[texts] = self.settle(texts, name)
        if settled.method:
            self.repairs.append(Repair(name, line, export(settled.total), settled.method))
        return {key: value for key, value in zip(cells, settled.values, strict=True) if value}

    def parse(self, text: str) -> Scalar:
        value = parse_rational(text)
        # A rounded 1 may lie just above 1. The check of its row deals with that.
        if value < 0 or value > 1 + TOLERANCE:
            fault = "negative" if value < 0 else "more than 1"
            raise InputError(f"the probability {shown(text)} is {fault}; give one from 0 to 1", "range")
        return value

    def settle(self, texts: Sequence[str], name: str) -> Settled:
        values = [self.value(text) for text in texts]
        total = sum(values, ZERO)
        if total == 1:
            return Settled(values)
        if not self.repair or abs(total - 1) > TOLERANCE:
            raise InputError(self._wrong_sum(texts, total, name), "sum")
        for text in texts:
            if text not in self._simplified:
                self._simplified[text] = _meant(text, self.value(text), _ROUNDED_PLACES)
        simple = [self._simplified[text] for text in texts]
        if sum(simple, ZERO) == 1:
            return Settled(simple, "fractions", total)
        return Settled([value / total for value in values], "rescaled", total)

    def _wrong_sum(self, texts: Sequence[str], total: Scalar, name: str) -> str:
        gap = abs(total - 1)
        message = f"{name} sums to {_brief(total)}; it needs {_brief(gap)} {'more' if total < 1 else 'less'}"
        meant = {text: _meant(text, self.value(text), 2) for text in texts}
        if sum((meant[text] for text in texts), ZERO) == 1:
            changed = [(text, value) for text, value in meant.items() if value != self.value(text)]
            guesses = (f"{_brief(value)} for {shown(text)}" for text, value in changed[:4])
            message += f" (did you mean {', '.join(guesses)}?)"
        return message + (", or use --rounding repair" if gap <= TOLERANCE else "")


def _brief(value: Scalar) -> str:
    text = number_text(value)
    return text if len(text) <= 60 else f"about {Decimal(int(value.p)) / Decimal(int(value.q)):.12g}"


def _meant(text: str, value: Scalar, least_places: int) -> Scalar:
    """The simplest fraction within one unit of a decimal's last place. What is possible stays possible."""
    if "/" in text or not value:
        return value
    places = -int(Decimal(text).as_tuple().exponent)
    if places < least_places:
        return value
    unit = fmpq(1, 10) ** places
    return simplest_between(value - unit, value + unit) or value


def simplest_between(low: Scalar, high: Scalar) -> Scalar:
    """The fraction of least denominator in [low, high], for 0 ≤ low, by continued fractions.

    >>> simplest_between(fmpq(333332, 10**6), fmpq(333334, 10**6))
    1/3
    """
    a, b, c, d = int(low.p), int(low.q), int(high.p), int(high.q)
    p, q, earlier_p, earlier_q = 1, 0, 0, 1
    while (ceiling := -(-a // b)) * d > c:
        whole = ceiling - 1
        p, q, earlier_p, earlier_q = whole * p + earlier_p, whole * q + earlier_q, p, q
        a, b, c, d = d, c - whole * d, b, a - whole * b
    return fmpq(ceiling * p + earlier_p, ceiling * q + earlier_q)
