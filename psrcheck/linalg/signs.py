"""Exact facts about the signs of polynomials on an open box, by Bernstein coefficients and bisection.

Putting x = (high + low·t) / (1 + t) maps t > 0 onto the open interval. If the polynomial in t then has
coefficients of one sign, it has that sign on the whole box. A box that this does not settle is cut into its
two open halves and the face between them, up to a fixed number of cells.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from math import prod
from random import Random
from typing import TypeAlias

from flint import fmpq

from psrcheck.budget import tick
from psrcheck.linalg.field import Scalar
from psrcheck.linalg.functions import Polynomial, RationalFunction, used_by

Box: TypeAlias = tuple[tuple[Scalar, Scalar], ...]
"""An open interval for each parameter. Equal ends stand for that one value."""
Point: TypeAlias = tuple[Scalar, ...]

MAX_CELLS = 1_500
MAX_COEFFICIENTS = 1_000_000


def sign_on(polynomial: Polynomial, box: Box) -> int | None:
    """1 or -1 if it has that sign throughout the box, 0 if it is zero throughout, and else `None`."""
    tick()
    ring = polynomial.context()
    if _coefficients(polynomial) > MAX_COEFFICIENTS:
        return None
    unit = polynomial.compose(
        *(low + (high - low) * x for (low, high), x in zip(box, ring.gens(), strict=True))
    )
    if not unit:
        return 0
    degrees = unit.degrees()
    flipped = {tuple(d - k for d, k in zip(degrees, powers, strict=True)): c for powers, c in unit.terms()}
    signs = {c > 0 for c in ring.from_dict(flipped).compose(*(x + 1 for x in ring.gens())).coeffs()}
    return None if len(signs) > 1 else 1 if signs.pop() else -1


def _coefficients(polynomial: Polynomial) -> int:
    return prod(int(degree) + 1 for degree in polynomial.degrees())


def _unsettled(
    box: Box, polynomials: Sequence[Polynomial], settled: Callable[[Box], bool]
) -> Iterator[Point | None]:
    """The centres of the cells that are not settled, coarsest first, and last `None` if some are left."""
    used = sorted({k for polynomial in polynomials for k in used_by(polynomial)})
    allowance = min(MAX_CELLS, 10 + MAX_COEFFICIENTS // (1 + sum(map(_coefficients, polynomials))))
    queue = deque([(box, 0)])
    while queue and allowance:
        (cell, depth), allowance = queue.popleft(), allowance - 1
        if settled(cell):
            continue
        yield tuple((low + high) / 2 for low, high in cell)
        wide = [k for k in used if cell[k][0] != cell[k][1]]
        if not wide:
            yield None
            return
        k = wide[depth % len(wide)]
        low, high = cell[k]
        middle = (low + high) / 2
        for part in ((low, middle), (middle, high), (middle, middle)):
            queue.append(((*cell[:k], part, *cell[k + 1 :]), depth + 1))
    if queue:
        yield None


def has_no_zero(polynomial: Polynomial, box: Box) -> bool:
    """Whether it is shown to have no zero in the box."""
    signs = set()
    for centre in _unsettled(box, [polynomial], lambda cell: bool(sign_on(polynomial, cell))):
        if centre is None or not (value := polynomial(*centre)):
            return False
        signs.add(value > 0)
        if len(signs) > 1:
            return False
    return True


def never_vanish_together(products: Sequence[Sequence[Polynomial]], box: Box) -> bool:
    """Whether it is shown that, at every point of the box, one of the products has no factor that is zero."""

    def settled(cell: Box) -> bool:
        return any(all(sign_on(factor, cell) for factor in factors) for factors in products)

    return None not in _unsettled(box, [factor for factors in products for factor in factors], settled)


def negative_point(function: RationalFunction, box: Box) -> Point | bool:
    """A point where the function is negative. Otherwise `False` if there is none, and `True` if there may be."""
    content, parts = (function.top * function.bottom).factor()
    odd = prod((part for part, power in parts if power % 2), start=function.top.context().constant(content))
    for centre in _unsettled(box, [odd], lambda cell: sign_on(odd, cell) in (0, 1)):
        if centre is None:
            return True
        if odd(*centre) < 0:
            return _nearby_negative(function, box, centre)
    return False


def _nearby_negative(function: RationalFunction, box: Box, centre: Point) -> Point:
    """The function is negative near the centre, though a square factor or a pole may hide that at it."""
    point, others, scale = centre, simple_points(box), fmpq(1)
    while not (function.top * function.bottom)(*point) < 0:
        scale /= 2
        point = tuple(x + (y - x) * scale for x, y in zip(centre, next(others), strict=True))
    return point


def simple_points(box: Box) -> Iterator[Point]:
    """An endless, fixed sequence of points of the box, with denominators that grow slowly."""
    source, parts = Random(0), 2
    while True:
        for _ in range(1 if parts == 2 else 4):
            tick()
            yield tuple(low + (high - low) * fmpq(source.randrange(1, parts), parts) for low, high in box)
        parts += 1
