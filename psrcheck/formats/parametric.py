"""The ranges of parameters, and probabilities that are rational functions of them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

from psrcheck.algebra.bernstein import negative_point
from psrcheck.algebra.rational_function import (
    Polynomial,
    RationalFunction,
    determinant_factors,
    factors_of,
    ring_of,
)
from psrcheck.errors import InputError, UndecidedError, shown
from psrcheck.formats.probabilities import Probabilities, Settled
from psrcheck.formats.rounding import Rounding
from psrcheck.linalg.field import ONE, Number, Scalar, export
from psrcheck.linalg.sparse import distinct_values, matrix_sum
from psrcheck.model.expressions import NAME, add_within_limits, parse_expression
from psrcheck.model.numbers import as_rational
from psrcheck.model.substitution import box_of, point_text, read_values
from psrcheck.model.system import System

_DECIMAL = re.compile(r"\+?[0-9.]+([eE][+-]?[0-9]+)?")


def read_range(name: str, ends: Sequence[object]) -> tuple[Number, Number]:
    if not NAME.fullmatch(name):
        message = f"{shown(name)} cannot name a parameter; use ASCII letters, digits and _, a letter first"
        raise InputError(message, "syntax")
    values = [export(as_rational(end)) for end in ends]
    if len(values) != 2 or values[0] >= values[1]:
        raise InputError(f"the range of {shown(name)} is not an interval; write it like [0, 1]", "range")
    return values[0], values[1]


class ParametricProbabilities(Probabilities):
    """Rows must sum to 1 identically, and no entry may be negative anywhere in the ranges.

    An entry whose sign cannot be decided there is tried again at `fixed`, the values that the user will set.
    """

    def __init__(
        self,
        ranges: Mapping[str, tuple[Number, Number]],
        fixed: Mapping[str, Scalar],
        rounding: Rounding,
    ) -> None:
        super().__init__(rounding)
        self.ranges, self.names, self._fixed = ranges, list(ranges), fixed
        self._divisors: list[Polynomial] = []

    def parse(self, text: str) -> Scalar:
        value = parse_expression(text, self.names, self._divisors)
        constant = value.constant()
        if constant is not None:
            return super().parse(str(constant))
        # In a row that sums to 1 the first check implies the second, which only gives a plainer message.
        self._require_in_range(value, value, text, must_decide=True)
        self._require_in_range(1 - value, value, text, must_decide=False)
        return value

    def number(self, text: str) -> Scalar:
        value = parse_expression(text, self.names, self._divisors)
        constant = value.constant()
        return value if constant is None else constant

    def discount(self, text: str) -> Scalar:
        value = super().discount(text)
        for margin in (value, 1 - value) if isinstance(value, RationalFunction) else ():
            self._require_in_range(margin, value, text, must_decide=True, noun="discount")
        return value

    def _require_in_range(
        self, margin: Scalar, value: Scalar, text: str, *, must_decide: bool, noun: str = "probability"
    ) -> None:
        point = negative_point(margin, box_of(self.ranges))
        if point is True and must_decide and self._fixed:
            narrowed = {name: (self._fixed[name],) * 2 for name in self._fixed}
            point = negative_point(margin, box_of({**self.ranges, **narrowed}))
        if point is True and must_decide:
            raise UndecidedError(
                f"psrcheck cannot decide whether the {noun} {shown(text)} stays in [0, 1] within the "
                "ranges; narrow them, or fix parameters with --set"
            )
        if isinstance(point, tuple):
            where = point_text(dict(zip(self.names, point, strict=True)))
            message = (
                f"the {noun} {shown(text)} is {value.at(point)} at {where}; narrow the ranges or correct it"
            )
            raise InputError(message, "range")

    def settle(self, texts: Sequence[str], name: str) -> Settled:
        values = [self.value(text) for text in texts]
        if not any(isinstance(value, RationalFunction) for value in values):
            # Only a plain decimal can have been rounded. Arithmetic is exact.
            plain = [
                text if _DECIMAL.fullmatch(text) else str(value)
                for text, value in zip(texts, values, strict=True)
            ]
            return super().settle(plain, name)
        zero = RationalFunction(ring_of(self.names).constant(0))
        total = reduce(add_within_limits, (zero + value for value in values))
        if total != 1:
            raise InputError(
                f"{name} sums to {shown(total)}, and must sum to 1 for all values of the parameters; "
                f"it needs {shown(1 - total)} more",
                "sum",
            )
        return Settled(values)

    def completed(self, system: System, *, is_stationary: bool) -> System:
        """The system with its parameters, and the irreducible factors of everything that it divides by."""
        divisors = [*self._divisors, *(divisor.top for divisor in system.divisors)]
        if is_stationary:
            # The start solves x·(P − I) = 0 with one equation replaced by x·1 = 1, uniquely if that is regular.
            chain = matrix_sum(system.matrices.values())
            rows = [{**row, i: row.get(i, 0) - 1, 0: ONE} for i, row in chain.items()]
            divisors += [each.top for each in determinant_factors(rows) if isinstance(each, RationalFunction)]
        factors = distinct_values(factor for each in distinct_values(divisors) for factor in factors_of(each))
        return replace(system, parameters=self.ranges, divisors=tuple(map(RationalFunction, factors)))


def probabilities_over(
    ranges: Mapping[str, tuple[Number, Number]],
    rounding: Rounding,
    values: Mapping[str, object] | None = None,
) -> Probabilities:
    """The reader for a model with these parameters, or with none. Some `values` may be for other models."""
    if not ranges:
        return Probabilities(rounding)
    fixed = read_values(ranges, {name: value for name, value in (values or {}).items() if name in ranges})
    return ParametricProbabilities(ranges, fixed, rounding)
