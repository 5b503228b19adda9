"""Kernels on sparse vectors and matrices, for any field of scalars."""

from collections.abc import Iterable

from flint import fmpq, nmod

from psrcheck.linalg.field import ZERO, Matrix, Scalar, Vector
from psrcheck.linalg.traced import Traced


def total(vector: Vector) -> Scalar:
    return sum(vector.values(), ZERO)


def dot(left: Vector, right: Vector) -> Scalar:
    if len(right) < len(left):
        left, right = right, left
    result = ZERO
    for i, value in left.items():
        if i in right:
            result = result + value * right[i]
    return result


def scaled(vector: Vector, factor: Scalar) -> Vector:
    return {i: value * factor for i, value in vector.items()} if factor else {}


def add_multiple(target: Vector, factor: Scalar, source: Vector) -> None:
    """target += factor · source, in place. `factor` is not zero."""
    for i, value in source.items():
        if i not in target:
            target[i] = factor * value
        elif entry := target[i] + factor * value:
            target[i] = entry
        else:
            del target[i]


def times(vector: Vector, matrix: Matrix) -> Vector:
    """The row vector `vector · matrix`."""
    result: Vector = {}
    for i in vector if len(vector) <= len(matrix) else matrix:
        if i in matrix and i in vector:
            factor = vector[i]
            for j, value in matrix[i].items():  # `add_multiple`, whose call costs as much as a short row
                if j not in result:
                    result[j] = factor * value
                elif entry := result[j] + factor * value:
                    result[j] = entry
                else:
                    del result[j]
    return result


def transposed(matrix: Matrix) -> Matrix:
    result: Matrix = {}
    for i, row in matrix.items():
        for j, value in row.items():
            if j in result:
                result[j][i] = value
            else:
                result[j] = {i: value}
    return result


def matrix_sum(matrices: Iterable[Matrix]) -> Matrix:
    """The sum of matrices. A single one is returned as it is, so the result must not be changed."""
    terms = list(matrices)
    if len(terms) == 1:
        return terms[0]
    result: Matrix = {}
    for matrix in terms:
        for i, row in matrix.items():
            if i not in result:
                result[i] = row.copy()
                continue
            target = result[i]
            for j, value in row.items():
                if j not in target:
                    target[j] = value
                elif entry := target[j] + value:
                    target[j] = entry
                else:
                    del target[j]
    return result if all(result.values()) else {i: row for i, row in result.items() if row}


def outer(left: Vector, right: Vector, width: int) -> Vector:
    """left ⊗ right, with entry (i, j) at i · width + j."""
    return {i * width + j: x * y for i, x in left.items() for j, y in right.items()}


def flattened(matrix: Matrix, width: int) -> Vector:
    return {i * width + j: value for i, row in matrix.items() for j, value in row.items()}


def size_of(values: Iterable[Scalar]) -> int:
    """How many numbers these count as. A long one counts once for each 256 bits, and a formula for each term.

    All the terms of a polynomial are taken to be as long as its middle one.
    """
    size = 0
    for value in values:
        if isinstance(value, int):
            size += 1 + value.bit_length() // 256
        elif isinstance(value, (fmpq, Traced)):
            size += 1 + 2 * value.height_bits() // 256
        elif isinstance(value, nmod):
            size += 1
        else:
            for part in filter(None, (value.top, value.bottom)):
                size += len(part) * size_of([part.coefficient(len(part) // 2)])
    return size


def distinct_values(values: Iterable[Scalar]) -> list[Scalar]:
    """Each value once, in order. They are told apart by their text, as in `vector_key`."""
    return list({str(value): value for value in values}.values())


def vector_key(vector: Vector) -> str:
    """A key that only equal vectors share. A FLINT rational is slow to hash, and its text is not."""
    return str(sorted(vector.items()))


def are_multiples(vectors: Iterable[Vector]) -> bool:
    """Whether all have one direction. It reads no further than the first that differs."""
    others = iter(vectors)
    first = next(others, {})
    lead = min(first, default=0)
    for other in others:
        if other.keys() != first.keys():
            return False
        if len(first) > 1:
            ratio = other[lead] / first[lead]
            if any(other[i] != ratio * value for i, value in first.items()):
                return False
    return True


def direction(vector: Vector) -> tuple[tuple[int, str], ...]:
    """A key that two vectors share exactly when each is a multiple of the other."""
    if len(vector) <= 1:
        return tuple((i, "1") for i in vector)
    first, *others = sorted(vector)
    lead = vector[first]
    return ((first, "1"), *[(i, str(vector[i] / lead)) for i in others])
