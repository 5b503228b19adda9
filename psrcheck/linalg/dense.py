"""Dense rational matrices, on which FLINT works in integers, and changing basis with a square matrix."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mat, fmpz_mat

from psrcheck.budget import tick
from psrcheck.linalg.field import ONE, ZERO, Matrix, Scalar, Vector
from psrcheck.linalg.mixture import Mixture
from psrcheck.linalg.sparse import times
from psrcheck.linalg.subspace import Subspace
from psrcheck.linalg.traced import untraced

Rows: TypeAlias = list[list[Scalar]]


def dense_row(vector: Vector, size: int) -> list[Scalar]:
    return [vector.get(i, ZERO) for i in range(size)]


def dense_matrix(vectors: list[Vector], size: int) -> fmpq_mat:
    return fmpq_mat(len(vectors), size, [x for vector in vectors for x in dense_row(vector, size)])


def cleared(values: list[Scalar]) -> tuple[list[int], int]:
    """Rationals times their common denominator, and that denominator."""
    integers, common = fmpq_mat(1, len(values), list(map(untraced, values))).numer_denom()
    return list(map(int, integers.entries())), int(common)


def cleared_vector(vector: Vector) -> tuple[Vector, int]:
    integers, common = cleared(list(vector.values()))
    return dict(zip(vector, integers, strict=True)), common


def cleared_together(vectors: Sequence[Vector]) -> tuple[list[Vector], int]:
    """Vectors times the one denominator that they have in common, and that denominator."""
    integers, common = cleared([x for vector in vectors for x in vector.values()])
    rest = iter(integers)
    return [dict(zip(vector, rest, strict=False)) for vector in vectors], common


def cleared_rows(matrix: Matrix, size: int) -> tuple[list[list[int]], list[int]]:
    """A square matrix with each row scaled to integers, and the scales."""
    rows, scales = [], []
    for i in range(size):
        tick()
        integers, scale = cleared(dense_row(matrix.get(i, {}), size))
        rows.append(integers)
        scales.append(scale)
    return rows, scales


class DenseMap:
    """A square rational matrix whose denominators are cleared once, for many products."""

    def __init__(self, matrix: Matrix, size: int) -> None:
        rows, self._scales = cleared_rows(matrix, size)
        self._integers = fmpz_mat(rows)

    def image(self, vector: Vector) -> Vector:
        scaled = [
            x / scale for x, scale in zip(dense_row(vector, len(self._scales)), self._scales, strict=True)
        ]
        row, common = fmpq_mat(1, len(scaled), scaled).numer_denom()
        return {j: fmpq(value, common) for j, value in enumerate((row * self._integers).entries()) if value}


class RationalBasis:
    """A basis B of the whole space, with its inverse. Products with them are taken in integers."""

    def __init__(self, vectors: list[Vector]) -> None:
        self._size = len(vectors)
        dense = dense_matrix(vectors, self._size)
        integers, self._scale = dense.numer_denom()
        self._inverse, self._inverse_scale = dense.inv().numer_denom()
        self._columns = integers.transpose().tolist()

    def coordinates(self, vectors: list[Vector]) -> Rows:
        """Each vector as a combination of the basis."""
        rows: Rows = (dense_matrix(vectors, self._size) * self._inverse / self._inverse_scale).tolist()
        return rows

    def conjugates(self, matrices: Mapping[Any, Matrix]) -> Iterator[Rows]:
        """B · M · B⁻¹ for each matrix. For a mixture, the products are taken once for each part, and then mixed."""
        products = (
            self._mixed(matrices)
            if isinstance(matrices, Mixture)
            else map(self._conjugate, matrices.values())
        )
        for integers, common in products:
            yield (fmpq_mat(integers) / (self._scale * self._inverse_scale * common)).tolist()

    def _conjugate(self, matrix: Matrix) -> tuple[fmpz_mat, int]:
        """The product in integers, and the denominator of `matrix`. Rows that it lacks cost nothing."""
        tick()
        if not matrix:
            return fmpz_mat(self._size, self._size), 1
        rows, common = dense_matrix(list(matrix.values()), self._size).numer_denom()
        return fmpz_mat([self._columns[i] for i in matrix]).transpose() * (rows * self._inverse), int(common)

    def _mixed(self, mixture: Mixture) -> Iterator[tuple[fmpz_mat, int]]:
        parts = {k: self._conjugate(part) for k, part in mixture.parts.items()}
        for weights in mixture.weights.values():
            tick()
            factors, common = cleared([weight / parts[k][1] for k, weight in weights.items()])
            terms = (parts[k][0] * factor for k, factor in zip(weights, factors, strict=True))
            yield sum(terms, fmpz_mat(self._size, self._size)), common


class Basis:
    """The same for any field, by sparse elimination."""

    def __init__(self, vectors: list[Vector]) -> None:
        self._vectors, self._size = vectors, len(vectors)
        # Reducing [basis | identity] leaves the inverse in the tails.
        self._space = Subspace({**vector, self._size + k: ONE} for k, vector in enumerate(vectors))

    def coordinates(self, vectors: list[Vector]) -> Rows:
        rests = map(self._space.residual, vectors)
        return [[ZERO - rest.get(self._size + k, 0) for k in range(self._size)] for rest in rests]

    def conjugates(self, matrices: Mapping[Any, Matrix]) -> Iterator[Rows]:
        for matrix in matrices.values():
            yield self.coordinates([times(vector, matrix) for vector in self._vectors])
