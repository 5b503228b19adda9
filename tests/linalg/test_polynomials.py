"""The limits and edge cases of rational functions and signs. `tests/parameters` has their ordinary use."""

from math import prod
from random import Random

import pytest
from flint import fmpq, fmpq_mat

from psrcheck import UndecidedError
from psrcheck.algebra import bernstein, rational_function
from psrcheck.algebra.rational_function import RationalFunction, ring_of, variables
from tests.paths import watch

UNIT = (fmpq(0), fmpq(1))


def test_division_by_the_zero_function_raises():
    (p,) = variables(["p"])
    with pytest.raises(ZeroDivisionError):
        p / (p - p)
    with pytest.raises(ZeroDivisionError):
        RationalFunction(p.top, (p - p).top)


def test_equal_functions_hash_alike():
    (p,) = variables(["p"])
    assert len({(1 - p * p) / (1 - p), 1 + p, p / (2 * p), fmpq(1, 2)}) == 2
    assert p != "p"


def test_a_product_past_the_limit_is_undecided(monkeypatch):
    (p,) = variables(["p"])
    long = (1 + p) ** 10
    monkeypatch.setattr(rational_function, "MAX_PRODUCT_TERMS", 11 * 11)
    assert (long * long).at([fmpq(1)]) == 2**20
    with pytest.raises(UndecidedError):
        long * (long * (1 + p))


def test_a_polynomial_too_large_to_tabulate_has_no_proved_sign(monkeypatch):
    (p,) = ring_of(["p"]).gens()
    assert bernstein.has_no_zero(p**3 + 1, (UNIT,))
    monkeypatch.setattr(bernstein, "MAX_COEFFICIENTS", 3)
    assert not bernstein.has_no_zero(p**3 + 1, (UNIT,))


def test_a_common_zero_at_the_only_point_of_a_box_is_not_ruled_out():
    (p,) = ring_of(["p"]).gens()
    half = ((fmpq(1, 2), fmpq(1, 2)),)
    assert not bernstein.never_vanish_together([[2 * p - 1], [4 * p * p - 1]], half)
    assert bernstein.never_vanish_together([[2 * p - 1], [3 * p - 1]], half)


def test_lines_that_are_parallel_only_modulo_the_prime_still_meet(monkeypatch):
    quick = watch(monkeypatch, bernstein, "_have_no_complex_zero")
    x, y = ring_of(["x", "y"]).gens()
    first, second = y - x, y - (1 + bernstein._PRIME) * x + bernstein._PRIME // 2
    meeting = fmpq(bernstein._PRIME // 2, bernstein._PRIME)
    assert first(meeting, meeting) == second(meeting, meeting) == 0
    assert not bernstein.never_vanish_together([[first], [second], [first + second]], (UNIT, UNIT))
    assert quick == [False]


def test_the_factors_of_a_sparse_determinant_multiply_to_it():
    rng, (p, q), counts = Random(0), variables(["p", "q"]), set()
    for _ in range(200):
        size = rng.randint(1, 5)
        rows = [
            {
                j: p * rng.randint(1, 3) + q * rng.randint(0, 2) + 1
                for j in range(size)
                if i == j or rng.random() < 0.4
            }
            for i in range(size)
        ]
        rng.shuffle(rows)
        factors = rational_function.determinant_factors(rows)
        counts.add(len(factors))
        point = [fmpq(2, 7), fmpq(3, 11)]
        dense = fmpq_mat([[row[j].at(point) if j in row else 0 for j in range(size)] for row in rows])
        assert abs(prod(factor.at(point) for factor in factors)) == abs(dense.det())
    assert counts == {1, 2, 3, 4, 5}


def test_a_product_of_matrices_past_the_limit_is_not_begun(monkeypatch):
    (p,) = variables(["p"])
    rows, matrix = [{0: 1 + p, 1: p}] * 3, {0: {0: 1 + p, 1: p}}
    monkeypatch.setattr(rational_function, "MAX_PRODUCT_TERMS", 18)
    rational_function.require_small_product(rows, matrix)
    with pytest.raises(UndecidedError, match="fix a parameter"):
        rational_function.require_small_product([*rows, {0: p}], matrix)
