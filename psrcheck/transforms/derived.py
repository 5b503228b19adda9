"""What every transformation does with the parts of a system that are not its dynamics."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from psrcheck.algebra.rational_function import RationalFunction, factors_of
from psrcheck.linalg.field import Scalar
from psrcheck.linalg.sparse import distinct_values
from psrcheck.model.system import System


def derived(
    system: System, how: str, *, divided_by: Iterable[Scalar] = (), notes: Iterable[str] = (), **changes: Any
) -> System:
    """`system` with `changes`, and without its claims and description, which were about the original.

    `how` follows the name. With parameters, the result is not defined where one of `divided_by` is 0.
    """
    tops = (value.top for value in (*system.divisors, *divided_by) if isinstance(value, RationalFunction))
    factors = distinct_values(factor for top in tops for factor in factors_of(top))
    dropped = ["The claims were left out, since they are about the original."] if system.claims else []
    return replace(
        system,
        name=system.name and f"{system.name}{how}",
        description="",
        claims=(),
        divisors=tuple(map(RationalFunction, factors)),
        notes=(*system.notes, *notes, *dropped),
        **changes,
    )
