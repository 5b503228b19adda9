"""Guessing a rational echelon form from its residues. A guess proves nothing, and the closure checks it exactly."""

from math import isqrt
from typing import TypeAlias

from flint import fmpq, fmpz_mat, nmod_mat

from psrcheck.budget import tick
from psrcheck.linalg.dense import cleared_vector
from psrcheck.linalg.field import Matrix, Scalar, Vector

Residues: TypeAlias = dict[int, dict[int, int]]
"""For each pivot, the rest of its row modulo some number."""

LARGE_PRIMES = tuple(2**62 - k for k in (57, 87, 117, 143, 153, 167, 171, 195))


def with_more_primes(vectors: list[Vector], tails: Residues, modulus: int) -> Matrix | None:
    """The echelon form of some vectors, known modulo one prime, if its numbers have at most about 250 bits.

    They are often far shorter than those of the vectors, on which the cost of an exact elimination depends.
    """
    position = {column: k for k, column in enumerate(sorted(set().union(*vectors)))}
    integers = fmpz_mat(len(vectors), len(position))
    for r, vector in enumerate(vectors):
        tick()
        for j, value in cleared_vector(vector)[0].items():
            integers[r, position[j]] = value
    for prime in LARGE_PRIMES:
        tick()
        form, inverse = nmod_mat(integers, prime).rref()[0], pow(modulus, -1, prime)
        tails = {
            pivot: {
                j: x + modulus * ((int(form[r, position[j]]) - x) * inverse % prime) for j, x in tail.items()
            }
            for r, (pivot, tail) in enumerate(sorted(tails.items()))
        }
        found = small_fractions(tails, modulus := modulus * prime) or {}
        # Most residues are those of some fraction. Only one that is shorter than it need be is no coincidence.
        bits = max((x.height_bits() for tail in found.values() for x in tail.values()), default=0)
        if found and 2 * bits + 20 < modulus.bit_length():
            return found
    return None


def small_fractions(tails: Residues, modulus: int) -> Matrix | None:
    """The rational rows with these residues, if their numbers are all small."""
    values = {}
    for residue in {residue for tail in tails.values() for residue in tail.values()}:
        tick()
        values[residue] = small_fraction(residue, modulus)
        if values[residue] is None:
            return None
    return {pivot: {j: values[residue] for j, residue in tail.items()} for pivot, tail in tails.items()}


def small_fraction(residue: int, modulus: int) -> Scalar | None:
    """Rational reconstruction: Euclid's algorithm, stopped half way."""
    bound = isqrt(modulus // 2)
    above, top, before, bottom = modulus, residue, 0, 1
    while top > bound:
        quotient = above // top
        above, top, before, bottom = top, above - quotient * top, bottom, before - quotient * bottom
    return fmpq(top, bottom) if top and abs(bottom) <= bound else None
