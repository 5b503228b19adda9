"""A subspace as a sparse reduced echelon basis that grows one vector at a time."""

from collections.abc import Iterable, Iterator, Mapping

from flint import fmpq, fmpq_mat

from psrcheck.budget import tick
from psrcheck.linalg.field import ONE, Matrix, Scalar, Vector
from psrcheck.linalg.sparse import add_multiple, scaled, size_of, transposed
from psrcheck.linalg.traced import Traced

MAX_SORTED_ENTRIES = 500_000
INDEXED_FROM = 16
"""Fewer rows than this are all read for a new pivot, which costs less than keeping track of who uses each column."""


class Subspace:
    """The span of some rows, over any field.

    Each basis row is 1 at its pivot, which is its first column, and 0 at every other pivot. `tails` holds
    the rest of each row. The coordinates of a member are therefore just its entries at the pivots.

    With `scattered`, the pivot is instead chosen in a fixed irregular order. Unit vectors that arrive in
    order would otherwise hit the pivot of one dense row again and again, at a quadratic cost.

    `work` counts products of short rationals, of about half a microsecond. One with the latest row counts as `price`.
    """

    def __init__(self, vectors: Iterable[Vector] = (), *, scattered: bool = False) -> None:
        self._scattered = scattered
        self.tails: dict[int, Vector] = {}
        self.work, self.price = 0, 1
        self._users: dict[int, set[int]] | None = None  # for each column, the pivots whose tails may use it
        for vector in vectors:
            self.add(vector)

    @classmethod
    def of_tails(cls, tails: Mapping[int, Vector]) -> "Subspace":
        space = cls()
        space.tails.update(tails)
        return space

    def __len__(self) -> int:
        return len(self.tails)

    def __contains__(self, vector: Vector) -> bool:
        return not self.residual(vector)

    @property
    def pivots(self) -> list[int]:
        return sorted(self.tails)

    def row(self, pivot: int) -> Vector:
        return {pivot: ONE, **self.tails[pivot]}

    def basis(self) -> list[Vector]:
        return [self.row(pivot) for pivot in self.pivots]

    def with_first_pivots(self) -> "Subspace":
        if not self._scattered or all(pivot < min(tail) for pivot, tail in self.tails.items() if tail):
            return self
        return Subspace(self.basis())

    def columns(self) -> Matrix:
        """The transposed basis: `times(x, columns)` lists the products of x with the basis rows."""
        return transposed(dict(enumerate(self.basis())))

    def residual(self, vector: Vector) -> Vector:
        """`vector` less the member that agrees with it at every pivot."""
        tails, rest = self.tails, vector.copy()
        for i in vector:
            if i in tails:
                value = rest.pop(i)
                if tail := tails[i]:
                    add_multiple(rest, -value, tail)
                    self.work += self.price * len(tail)
        return rest

    def add(self, vector: Vector) -> bool:
        """Add `vector` to the span, and say whether that made it larger."""
        tick()
        rest = self.residual(vector)
        if not rest:
            return False
        pivot = min(rest, key=_scatter) if self._scattered else min(rest)
        lead = rest.pop(pivot)
        if type(lead) is Traced:
            lead.tape.note_independent([lead, *rest.values()])
        self._insert(pivot, rest and scaled(rest, ONE / lead))
        return True

    def extend(self, vectors: Iterable[Vector]) -> None:
        """Add many vectors, the sparsest first.

        One at a time is fastest while the numbers stay small. The spans on the way can need far larger
        numbers than the last one, though, so the large residuals are left for FLINT to reduce at once.
        """
        waiting = []
        for vector in _sparsest_first(vectors):
            tick()
            rest = self.residual(vector)
            if len(rest) > 1 and is_rational([rest]) and max(x.height_bits() for x in rest.values()) > 200:
                waiting.append(rest)
            elif rest:
                self.add(rest)
        for group in _connected([rest for rest in map(self.residual, waiting) if rest]):
            for pivot, tail in echelon_tails(group).items():
                tick()
                self._insert(pivot, tail)

    def _insert(self, pivot: int, tail: Vector) -> None:
        tails = self.tails
        if self._users is None and len(tails) >= INDEXED_FROM:
            self._users = {column: set(users) for column, users in transposed(tails).items()}
        if len(tail) > 2:
            self.price = _price(next(reversed(tail.values())))
        users, changed = self._users, [pivot]
        for other in tails if users is None else users.pop(pivot, ()):
            factor = tails[other].pop(pivot, None)
            if tail and factor is not None:
                tick()
                add_multiple(tails[other], -factor, tail)
                self.work += self.price * len(tail)
                changed.append(other)
        tails[pivot] = tail
        if users is not None:
            for column in tail:
                users.setdefault(column, set()).update(changed)


def _price(value: Scalar) -> int:
    if type(value) is fmpq:
        return 1 if (bits := value.height_bits()) < 32 else 2 + bits // 100
    return 5 * size_of([value]) if hasattr(value, "top") else 1


def is_rational(vectors: list[Vector]) -> bool:
    return all(type(value) is fmpq for vector in vectors for value in vector.values())


def _sparsest_first(vectors: Iterable[Vector]) -> Iterator[Vector]:
    """The vectors sorted by their number of entries, within batches that bound the memory."""
    batch, entries = [], 0
    for vector in vectors:
        tick()
        batch.append(vector)
        entries += len(vector)
        if entries > MAX_SORTED_ENTRIES:
            yield from sorted(batch, key=len)
            batch, entries = [], 0
    yield from sorted(batch, key=len)


def _scatter(column: int) -> int:
    return (column + 1) * 2654435761 & 0xFFFFFFFF


def echelon_tails(vectors: list[Vector]) -> dict[int, Vector]:
    """The reduced echelon form. FLINT finds that of rational vectors, on the columns that they use."""
    if not is_rational(vectors):
        return Subspace(vectors).tails
    columns = sorted({i for vector in vectors for i in vector})
    position = {column: k for k, column in enumerate(columns)}
    dense = fmpq_mat(len(vectors), len(columns))
    for r, vector in enumerate(vectors):
        for i, value in vector.items():
            dense[r, position[i]] = value
    tick()
    reduced, rank = dense.rref()
    tails = {}
    for r in range(rank):
        row = {column: value for k, column in enumerate(columns) if (value := reduced[r, k])}
        pivot = min(row)
        del row[pivot]
        tails[pivot] = row
    return tails


def _connected(vectors: list[Vector]) -> list[list[Vector]]:
    """The vectors in groups that share no column."""
    groups: list[tuple[set[int], list[Vector]]] = []
    for vector in vectors:
        columns, members = set(vector), [vector]
        apart = []
        for group in groups:
            if columns.isdisjoint(group[0]):
                apart.append(group)
            else:
                columns |= group[0]
                members = group[1] + members
        groups = [*apart, (columns, members)]
    return [members for _, members in groups]
