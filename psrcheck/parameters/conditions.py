"""Putting exceptions into the form that results carry."""

from collections.abc import Container, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from psrcheck.algebra.rational_function import Polynomial, expression_of, function_of, used_by
from psrcheck.linalg.field import Number, export
from psrcheck.linalg.sparse import distinct_values
from psrcheck.model.conditions import Case, ExceptionalValue
from psrcheck.parameters.exceptional_sets import Locus, exceptions, never_cross
from psrcheck.parameters.family import Factors, Family
from psrcheck.parameters.quantities import Quantity


def in_order(factors: Iterable[Polynomial]) -> tuple[Number, ...]:
    distinct = {str(factor): factor for factor in factors}
    order = sorted(distinct, key=lambda text: (distinct[text].total_degree(), len(text), text))
    return tuple(expression_of(distinct[text]) for text in order)


def zeros_of(family: Family, numbers: Iterable[Number]) -> Factors:
    """The factors on which some of these exported numbers, of which `None` is passed over, may be zero."""
    names = list(family.ranges)
    return family.live_factors(function_of(number, names) for number in numbers if number is not None)


def described(
    family: Family,
    asked: Mapping[str, tuple[Quantity, int]],
    also: Iterable[Polynomial] = (),
    implied: Container[str] = (),
) -> tuple[dict[str, Any], dict[str, list[Locus]]]:
    """The `conditions` and `exceptional_values` for some named quantities with their generic answers.

    The exceptions of the `implied` quantities are known to be among those of the rest.
    """
    loci = {
        name: list(exceptions(family, quantity, generic))
        for name, (quantity, generic) in asked.items()
        if name not in implied
    }
    factors = [
        *family.poles.values(),
        *also,
        *(locus.equations[0] for found in loci.values() for locus in found),
    ]
    fields: dict[str, Any] = {"conditions": in_order(factors)}
    if asked and len(free := _used(family)) == 1:
        distinct = distinct_values(factor for factor in factors if used_by(factor) == free)
        values = [value for factor in distinct for value in _values(family, factor, asked)]
        fields["exceptional_values"] = tuple(sorted(values, key=lambda value: value.interval))
    return fields, loci


def case_of(family: Family, equations: Sequence[Polynomial], sufficient: bool, undefined: Factors) -> Case:
    """A case, with those of the `undefined` factors that may cross it."""
    rows = [{str(equation): equation} for equation in equations]
    crossing = (f for text, f in undefined.items() if not never_cross(family, [*rows, {text: f}]))
    return Case(in_order(equations), sufficient, in_order(crossing))


def cases_of(family: Family, loci: Iterable[Locus]) -> tuple[Case, ...]:
    distinct = {frozenset(map(str, locus.equations)): locus for locus in loci}
    return tuple(
        case_of(family, locus.equations, locus.answer is not None, family.poles)
        for locus in distinct.values()
    )


def _used(family: Family) -> list[int]:
    """The parameters that the systems depend on. Others belong to policies alone."""
    values = [
        value
        for system in family.systems
        for value in (
            *system.start.values(),
            *(edge[4] for edge in system.numbered_edges()),
            *(
                value
                for column in (system.reward_columns() if system.reward_table else ())
                for value in column.values()
            ),
        )
    ]
    parts = (part for value in values if hasattr(value, "top") for part in (value.top, value.bottom))
    return sorted({k for part in parts for k in used_by(part)}) or list(range(len(family.ranges)))


def _values(
    family: Family, factor: Polynomial, asked: Mapping[str, tuple[Quantity, int]]
) -> list[ExceptionalValue]:
    """The real zeros in range of an irreducible polynomial in one parameter."""
    import sympy

    (k,) = used_by(factor)
    name, (low, high) = list(family.ranges.items())[k]
    polynomial = sympy.Poly(expression_of(factor), sympy.Symbol(name))
    if polynomial.degree() == 1:
        root = function_of(-polynomial.TC() / polynomial.LC(), list(family.ranges))
        value, part = export(root.constant()), family.where(k, root)
        answers = {key: q.answer(part.systems) for key, (q, _) in asked.items()} if part else None
        return [ExceptionalValue(name, value, polynomial.as_expr(), (value, value), answers)]
    found = []
    intervals = polynomial.intervals(
        eps=sympy.Rational(1, 10**12), inf=sympy.Rational(low), sup=sympy.Rational(high)
    )
    below = len(polynomial.intervals(sup=sympy.Rational(low)))
    for index, ((left, right), _) in enumerate(intervals, below):
        ends = Fraction(left.p, left.q), Fraction(right.p, right.q)
        found.append(
            ExceptionalValue(name, sympy.rootof(polynomial, index), polynomial.as_expr(), ends, None)
        )
    return found
