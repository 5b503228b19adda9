"""Rational functions of named parameters: the second field that the algorithms run on."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from math import prod
from random import Random
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly_ctx, fmpz, nmod

from psrcheck.budget import tick
from psrcheck.errors import UndecidedError
from psrcheck.linalg.field import Matrix, Number, Scalar, Vector
from psrcheck.linalg.sparse import distinct_values, transposed

Polynomial: TypeAlias = Any
"""FLINT's `fmpq_mpoly`, whose variables are named for the parameters."""

MAX_PRODUCT_TERMS = 2 * 10**8
MAX_FACTORED_TERMS = 10_000
MAX_FACTORED_DEGREE = 600


def ring_of(names: Sequence[str]) -> Any:
    return fmpq_mpoly_ctx.get(tuple(names), "deglex")


class RationalFunction:
    """`top / bottom`, in lowest terms and with a monic `bottom`, so that equal functions print alike."""

    __slots__ = ("bottom", "top")

    def __init__(self, top: Polynomial, bottom: Polynomial | None = None, *, coprime: bool = False) -> None:
        if bottom is None:
            bottom = top.context().constant(1)
        elif not bottom.is_one():
            if not bottom:
                raise ZeroDivisionError("division by the zero function")
            tick()
            if not coprime or not top:
                common = top.gcd(bottom)
                top, bottom = top / common, bottom / common
            lead = bottom.leading_coefficient()
            top, bottom = top / lead, bottom / lead
        self.top, self.bottom = top, bottom

    def _parts(self, other: object) -> tuple[Polynomial, Polynomial]:
        if isinstance(other, RationalFunction):
            return other.top, other.bottom
        ring = self.top.context()
        return ring.constant(other), ring.constant(1)

    def __add__(self, other: Scalar) -> "RationalFunction":
        top, bottom = self._parts(other)
        if bottom == self.bottom:
            return RationalFunction(self.top + top, bottom)
        common = bottom.gcd(self.bottom)
        mine, theirs = self.bottom / common, bottom / common
        numerator = _product(self.top, theirs) + _product(top, mine)
        return RationalFunction(numerator, _product(mine, bottom), coprime=common.is_one())

    def __mul__(self, other: Scalar) -> "RationalFunction":
        return self._times(*self._parts(other))

    def __truediv__(self, other: Scalar) -> "RationalFunction":
        top, bottom = self._parts(other)
        if not top:
            raise ZeroDivisionError("division by the zero function")
        return self._times(bottom, top)

    def _times(self, top: Polynomial, bottom: Polynomial) -> "RationalFunction":
        if bottom.is_one() and self.bottom.is_one():
            return RationalFunction(_product(self.top, top), bottom)
        one, other = self.top.gcd(bottom), top.gcd(self.bottom)
        numerator = _product(self.top / one, top / other)
        return RationalFunction(numerator, _product(self.bottom / other, bottom / one), coprime=True)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "RationalFunction":
        return RationalFunction(-self.top, self.bottom, coprime=True)

    def __sub__(self, other: Scalar) -> "RationalFunction":
        return self.__add__(-other)

    def __rsub__(self, other: Scalar) -> "RationalFunction":
        return (-self).__add__(other)

    def __rtruediv__(self, other: Scalar) -> "RationalFunction":
        return RationalFunction(self.bottom, self.top, coprime=True).__mul__(other)

    def __pow__(self, power: int) -> "RationalFunction":
        if power < 0:
            return (1 / self) ** -power
        if power < 2:
            return self if power else RationalFunction(self.top.context().constant(1))
        half = self ** (power // 2)
        square = RationalFunction(
            _product(half.top, half.top), _product(half.bottom, half.bottom), coprime=True
        )
        return square * self if power % 2 else square

    def __bool__(self) -> bool:
        return bool(self.top)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RationalFunction | int | fmpq | fmpz):
            return NotImplemented
        return (self.top, self.bottom) == self._parts(other)

    def __hash__(self) -> int:
        constant = self.constant()
        return hash(str(self) if constant is None else constant)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.top.context().names(), self.top.to_dict(), self.bottom.to_dict())

    def __repr__(self) -> str:
        """In the grammar of specs. A constant prints as the rational does."""
        return str(self.top) if self.bottom.is_one() else f"({self.top})/({self.bottom})"

    def constant(self) -> Scalar | None:
        """The rational that this is, if it is one."""
        if not (self.top.is_constant() and self.bottom.is_one()):
            return None
        return self.top.leading_coefficient() if self.top else fmpq(0)

    def at(self, values: Sequence[Scalar]) -> Scalar:
        """The value with each parameter replaced by an element of any one field."""
        return evaluated(self.top, values) / evaluated(self.bottom, values)

    def residue(self, prime: int) -> int:
        """The value modulo a prime, at a fixed irregular point."""
        return int(self.at(_irregular_point(self.top.context().nvars(), prime)))

    def as_expression(self) -> Number:
        """The SymPy expression, factored."""
        import sympy

        tick()
        coefficient, factors = fmpq(1), []
        for polynomial, sign in ((self.top, 1), (self.bottom, -1)):
            content, parts = factored(polynomial)
            coefficient *= content**sign
            factors += [expression_of(part) ** (sign * int(power)) for part, power in parts]
        scale, rest = sympy.Rational(int(coefficient.p), int(coefficient.q)), sympy.Mul(*factors)
        # SymPy would multiply a number into a lone sum.
        return sympy.Mul(scale, rest, evaluate=False) if rest.is_Add and abs(scale) != 1 else scale * rest


def _product(one: Polynomial, other: Polynomial) -> Polynomial:
    if len(one) * len(other) > 100:
        _require_few(len(one) * len(other))
    return one * other


def require_small_product(rows: Sequence[Vector], matrix: Matrix) -> None:
    """Hold a product of matrices to the limit on one product of formulas, before it is begun."""

    def terms(value: Scalar) -> int:
        return len(value.top) if isinstance(value, RationalFunction) else 1

    widths = {i: sum(map(terms, row.values())) for i, row in matrix.items()}
    _require_few(sum(terms(value) * widths.get(i, 0) for row in rows for i, value in row.items()))


def _require_few(pairs_of_terms: int) -> None:
    tick()
    if pairs_of_terms > MAX_PRODUCT_TERMS:
        raise UndecidedError("the formulas grew past the limit on their size; fix a parameter with --set")


def _restored(names: Sequence[str], top: dict[Any, Any], bottom: dict[Any, Any]) -> RationalFunction:
    return RationalFunction(ring_of(names).from_dict(top), ring_of(names).from_dict(bottom))


@cache
def _irregular_point(count: int, prime: int) -> list[Scalar]:
    source = Random(prime)
    return [nmod(source.randrange(prime), prime) for _ in range(count)]


def variables(names: Sequence[str]) -> list[RationalFunction]:
    return [RationalFunction(variable) for variable in ring_of(names).gens()]


def evaluated(polynomial: Polynomial, values: Sequence[Scalar]) -> Scalar:
    terms = (
        prod(
            (value ** int(power) for value, power in zip(values, powers, strict=True) if power),
            start=coefficient,
        )
        for powers, coefficient in polynomial.terms()
    )
    return sum(terms, values[0] * 0)


def used_by(polynomial: Polynomial) -> list[int]:
    """The numbers of the parameters that occur."""
    return [k for k, degree in enumerate(polynomial.degrees()) if degree > 0]


def factored(polynomial: Polynomial) -> tuple[Scalar, list[tuple[Polynomial, int]]]:
    """FLINT cannot be interrupted, so what it might not factor in seconds is not tried."""
    tick()
    if len(polynomial) > MAX_FACTORED_TERMS or polynomial.total_degree() > MAX_FACTORED_DEGREE:
        raise UndecidedError(
            f"a formula has degree {polynomial.total_degree()} and {len(polynomial):,} terms, which is past the "
            "limit for factoring; ask a smaller question, or fix a parameter with --set"
        )
    return polynomial.factor()  # type: ignore[no-any-return]


def factors_of(polynomial: Polynomial) -> list[Polynomial]:
    """The distinct irreducible factors, with whole coprime coefficients of which the first is positive."""
    return [factor for factor, _ in factored(polynomial)[1]]


def expression_of(polynomial: Polynomial) -> Number:
    import sympy

    symbols = [sympy.Symbol(name) for name in polynomial.context().names()]
    return sympy.Add(
        *(
            sympy.Mul(
                sympy.Rational(int(c.p), int(c.q)),
                *(s ** int(k) for s, k in zip(symbols, powers, strict=True)),
            )
            for powers, c in polynomial.terms()
        )
    )


def function_of(number: Number, names: Sequence[str]) -> RationalFunction:
    """The inverse of `export`: a fraction, or a SymPy expression of sums, products and whole powers."""
    if isinstance(number, Fraction | int) or number.is_Rational:
        return RationalFunction(ring_of(names).constant(fmpq(number.numerator, number.denominator)))
    if number.is_Symbol:
        return variables(names)[names.index(number.name)]
    if number.is_Pow:
        return function_of(number.base, names) ** int(number.exp)
    first, *others = (function_of(part, names) for part in number.args)
    return sum(others, first) if number.is_Add else prod(others, start=first)


def determinant(rows: list[list[Polynomial]]) -> Polynomial:
    """Up to sign, by Bareiss's elimination, whose divisions are exact. It pivots on the shortest entry."""
    previous = None
    while True:
        sizes = [(len(entry), i, j) for i, row in enumerate(rows) for j, entry in enumerate(row) if entry]
        if len(rows) == 1 or not sizes:
            return rows[0][0]
        _, i, j = min(sizes)
        top, pivot = rows[i], rows[i][j]
        rows = [
            [
                _product(pivot, x) - _product(row[j], y)
                for k, (x, y) in enumerate(zip(row, top, strict=True))
                if k != j
            ]
            for row in rows[:i] + rows[i + 1 :]
        ]
        if previous is not None:
            rows = [[entry / previous for entry in row] for row in rows]
        previous = pivot
        tick()


def determinant_factors(rows: list[Vector]) -> list[Scalar]:
    """Their product is the determinant of a square matrix of sparse rows, up to a constant and to their denominators.

    An entry that is alone in its row or column is one of them. Where states are observed, nearly all are.
    """
    size = len(rows)
    assert all(j < size for row in rows for j in row)
    left, columns, factors = dict(enumerate(rows)), list(range(size)), []
    while lone := _lone_entry(left):
        factors.append(left.pop(lone[0])[lone[1]])
        columns.remove(lone[1])
        left = {i: {j: x for j, x in row.items() if j != lone[1]} for i, row in left.items()}
    functions = [
        value for row in left.values() for value in row.values() if isinstance(value, RationalFunction)
    ]
    if not functions:
        return factors
    zero, cleared = functions[0] * 0, []
    for row in left.values():
        entries = [zero + row.get(j, 0) for j in columns]
        scale = prod(map(RationalFunction, distinct_values(e.bottom for e in entries)), start=zero + 1)
        cleared.append([(entry * scale).top for entry in entries])
    return [*factors, RationalFunction(determinant(cleared))]


def _lone_entry(matrix: Matrix) -> tuple[int, int] | None:
    tick()
    in_rows = ((i, min(row)) for i, row in matrix.items() if len(row) == 1)
    return next(in_rows, None) or next(
        ((min(c), j) for j, c in transposed(matrix).items() if len(c) == 1), None
    )
