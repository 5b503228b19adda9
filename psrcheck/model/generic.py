"""What a result adds when its system has parameters. Without parameters, these fields are all `None`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from psrcheck.linalg.field import Number
from psrcheck.model.results import OPTIONAL


@dataclass(frozen=True)
class Case:
    """Polynomials that are all zero. If that is not proved `sufficient`, it is only necessary.

    Where one of `unless` is zero too, the model or the estimator is not defined.
    """

    equations: tuple[Number, ...]
    sufficient: bool
    unless: tuple[Number, ...] = ()


@dataclass(frozen=True)
class ExceptionalValue:
    """A zero in range of one of the conditions, exactly and between two rationals.

    `answer` is given at a rational value at which the model is defined.
    """

    parameter: str
    value: Number
    polynomial: Number
    interval: tuple[Fraction, Fraction]
    answer: Mapping[str, Any] | None


@dataclass(frozen=True)
class Example:
    """A rational point in range at which a property fails, and the witness there."""

    point: Mapping[str, Fraction]
    witness: Any


@dataclass(frozen=True, kw_only=True)
class Generic:
    """The answer is proved at every point in range at which none of the irreducible `conditions` is zero.

    A property that fails generically holds only in the cases `holds_when`, and fails at `example`. With one
    parameter, `exceptional_values` lists the zeros of the conditions.
    """

    conditions: tuple[Number, ...] | None = field(default=None, metadata=OPTIONAL)
    holds_when: tuple[Case, ...] | None = field(default=None, metadata=OPTIONAL)
    example: Example | None = field(default=None, metadata=OPTIONAL)
    exceptional_values: tuple[ExceptionalValue, ...] | None = field(default=None, metadata=OPTIONAL)
