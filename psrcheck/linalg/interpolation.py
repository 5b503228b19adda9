"""Guessing the echelon form of a span over the rational functions, from its values at points modulo a prime.

The words of a protocol have long formulas, and eliminating among them is hopeless. Their span often has short ones.
A guess proves nothing, and the closure checks it exactly.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement, count
from math import prod
from operator import mul
from random import Random
from typing import Any

from flint import fmpq, nmod, nmod_mat

from psrcheck.budget import tick
from psrcheck.linalg.automaton import Automaton, Path, Walk
from psrcheck.linalg.field import Matrix, Scalar, Vector
from psrcheck.linalg.reconstruction import LARGE_PRIMES, small_fraction

PRIME = LARGE_PRIMES[0]
MOST_TERMS = 45
"""The most terms that a numerator or denominator may need, which allows degree 8 in two parameters."""


def guessed_tails(automaton: Automaton, words: Sequence[Path]) -> Matrix | None:
    """The `tails` of the span of some independent words, if their formulas are short."""
    try:
        samples = _Samples(automaton, words)
        formulas: dict[int, Scalar] = {}
        for degree in count(1):
            monomials = [m for k in range(degree + 1) for m in combinations_with_replacement(samples.used, k)]
            if len(monomials) > MOST_TERMS or degree > MOST_TERMS:
                return None
            samples.take(2 * len(monomials) + 1)
            for key in sorted(samples.values.keys() - formulas.keys()):
                if (formula := samples.fitted(key, monomials)) is None:
                    break
                formulas[key] = formula
            else:
                break
    except ZeroDivisionError:
        return None
    return {pivot: {j: formulas[key] for j, key in tail.items()} for pivot, tail in samples.first.items()}


class _Samples:
    """The echelon form at some irregular `points`. `first` has the tails at the first of them.

    Entries that are equal there are taken to be one function, and `values` lists it at each point.
    """

    def __init__(self, automaton: Automaton, words: Sequence[Path]) -> None:
        self._automaton, self._words, self._source = automaton, words, Random(0)
        self._functions = {id(x): x for x in automaton.scalars() if type(x) is not fmpq}
        self._any = next(iter(self._functions.values()))
        degrees = (part.degrees() for x in self._functions.values() for part in (x.top, x.bottom))
        self.used = sorted({k for each in degrees for k, degree in enumerate(each) if degree > 0})
        self.points: list[list[Any]] = []
        self.first: dict[int, dict[int, int]] = {}
        self._cells: dict[int, tuple[int, int]] = {}
        for r, row in enumerate(self._next_form().tolist()):
            if entries := {j: int(value) for j, value in enumerate(row) if value}:
                del entries[pivot := min(entries)]
                self.first[pivot] = entries
                self._cells |= {key: (r, j) for j, key in entries.items()}
        self.values = {key: [nmod(key, PRIME)] for key in self._cells}

    def take(self, points: int) -> None:
        while len(self.points) < points:
            form = self._next_form()
            for key, cell in self._cells.items():
                self.values[key].append(form[cell])

    def _next_form(self) -> Any:
        point = [nmod(self._source.randrange(PRIME), PRIME) for _ in range(self._any.top.context().nvars())]
        self.points.append(point)
        known, source = {key: x.at(point) for key, x in self._functions.items()}, self._automaton

        def evaluated(rows: Any) -> dict[Any, Vector]:
            return {key: {i: known.get(id(x), x) for i, x in row.items()} for key, row in rows.items()}

        matrices = {letter: evaluated(matrix) for letter, matrix in source.matrices.items()}
        start = evaluated({0: source.start})[0]
        walk = Walk(Automaton(source.size, start, matrices, {}, evaluated(source.more_starts)))
        form = nmod_mat(len(self._words), source.size, PRIME)
        for r, word in enumerate(self._words):
            for j, value in walk[word].items():
                form[r, j] = value
        return form.rref()[0]

    def fitted(self, key: int, monomials: Sequence[tuple[int, ...]]) -> Scalar | None:
        """top/bottom over these monomials, with top = value · bottom at each point, if its numbers are small."""
        tick()
        equations = []
        for point, value in zip(self.points, self.values[key], strict=True):
            terms = [prod(point[k] for k in monomial) for monomial in monomials]
            equations.append([*terms, *(-value * term for term in terms)])
        solutions, nullity = nmod_mat(equations, PRIME).nullspace()
        if not nullity:
            return None
        residues = [solutions[k, 0] for k in range(2 * len(monomials))]
        lead = next(filter(None, residues))
        factors = [small_fraction(int(x / lead), PRIME) if x else 0 for x in residues]
        if None in factors:
            return None
        ring, size = self._any.top.context(), len(monomials)
        terms = [prod(map(ring.gen, monomial), start=ring.constant(1)) for monomial in monomials]
        top, bottom = (sum(map(mul, part, terms)) for part in (factors[:size], factors[size:]))
        return type(self._any)(top, bottom) or None
