from math import isqrt
from random import Random

import numpy as np
import pytest
from flint import fmpq, fmpz, nmod, nmod_mat

from psrcheck.linalg import modular
from psrcheck.linalg.modular import PRIMES, Echelon, UnusableError, product
from psrcheck.linalg.reconstruction import small_fractions


def rows_of(form):
    rows = []
    for pivot, tail in sorted(form.residues().items()):
        rows.append([{pivot: 1, **tail}.get(j, 0) for j in range(form.size)])
    return rows


@pytest.mark.parametrize("prime", [3, PRIMES[0]])
@pytest.mark.parametrize("density", [0.02, 0.3])
@pytest.mark.parametrize(("size", "count"), [(10, 7), (70, 32), (70, 33), (70, 64), (150, 140), (40, 40)])
def test_the_echelon_form_grows_and_matches_flint(size, count, density, prime):
    rng, form, rows = Random(size), Echelon(size, prime), []
    for _ in range(50 * count):
        row = [rng.randrange(prime) if rng.random() < density else 0 for _ in range(size)]
        if form.rank < count and form.add(np.array(row)):
            rows.append(row)
            assert not form.add((np.array(row) * 2 + rows[0]) % prime)
    assert not (np.array(rows, dtype=object) @ form.probe() % prime).any()
    reduced, rank = nmod_mat(rows, prime).rref()
    assert rank == form.rank == len(rows)
    assert rows_of(form) == [list(map(int, row)) for row in reduced.tolist()]
    if prime > 3:
        assert (rank, form.probe().any()) == (count, count < size)


def test_an_echelon_form_will_not_outgrow_memory(monkeypatch):
    monkeypatch.setattr(modular, "MAX_CELLS", 32 * 100)
    form, rows = Echelon(100, PRIMES[0]), np.random.default_rng(0).integers(1, 99, (65, 100))
    assert all(form.add(row) for row in rows[:64])
    with pytest.raises(UnusableError):
        form.add(rows[64])


@pytest.mark.parametrize("shape", [(3, 2**14, 5), (5, 2**14 + 1, 3), (2, 2**16, 2), (90, 40, 30), (2, 9, 2)])
def test_products_are_exact_at_the_largest_residues(shape):
    prime, (height, inner, width) = PRIMES[0], shape
    rng = np.random.default_rng(inner)
    left, right = (prime - rng.integers(1, 4, each) for each in ((height, inner), (inner, width)))
    exact = left.astype(object) @ right.astype(object) % prime
    assert product(left, right, prime).tolist() == exact.tolist()
    assert product(left, right[:, 0], prime).tolist() == exact[:, 0].tolist()


def test_exactly_the_small_fractions_are_reconstructed():
    prime = 1009
    bound = isqrt(prime // 2)
    fractions = [fmpq(top, bottom) for top in range(-bound, bound + 1) for bottom in range(1, bound + 1)]
    small = {int(nmod(x, prime)): x for x in fractions}
    assert len(small) < prime
    for residue in range(1, prime):
        expected = {0: {1: small[residue]}} if residue in small else None
        assert small_fractions({0: {1: residue}}, prime) == expected


def test_the_limits_keep_every_sum_exact():
    assert all(fmpz(prime).is_prime() for prime in PRIMES)
    largest = max(PRIMES) - 1
    assert max(modular.MAX_STATES, modular._TERMS + 1, modular._PROBES + 1) * largest**2 < 2**63
