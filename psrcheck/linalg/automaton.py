"""Families of linear maps, one for each letter, with a row to start from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, TypeAlias, cast

from flint import fmpq

from psrcheck.budget import tick
from psrcheck.linalg.dense import DenseMap
from psrcheck.linalg.field import Matrix, Scalar, Vector
from psrcheck.linalg.mixture import Mixture, mixture_of
from psrcheck.linalg.sparse import add_multiple, dot, matrix_sum, outer, times, transposed
from psrcheck.linalg.subspace import Subspace, is_rational

Path: TypeAlias = tuple[Any, ...]
"""A word: letters in the order that their maps are applied."""
FEW_LETTERS = 12
"""Up to this many letters are each tried on a vector. Of more, `fanout` picks out those that meet it."""


@dataclass(eq=False)
class Automaton:
    """A weighted automaton, which gives a word the value start · M[x₁] ··· M[xₖ] · final.

    A word may also end with a letter of `more_finals`, whose column then takes the place of `final`. That is how
    rewards are asked about. Reversed, they are `more_starts`: rows whose letters can only begin a word.

    Its fields are never changed. It is not declared frozen, as that makes it three times slower to build.
    """

    size: int
    start: Vector
    matrices: Mapping[Any, Matrix]
    final: Vector
    more_starts: Mapping[Any, Vector] = field(default_factory=dict)
    more_finals: Mapping[Any, Vector] = field(default_factory=dict)

    @cached_property
    def letters(self) -> Sequence[Any]:
        return list(self.matrices)

    @cached_property
    def numbers(self) -> dict[Any, int]:
        return {letter: number for number, letter in enumerate(self.matrices)}

    @cached_property
    def entries(self) -> int:
        return sum(sum(map(len, matrix.values())) for matrix in self.matrices.values())

    @cached_property
    def scalar_types(self) -> set[type]:
        return set(map(type, self.parts.scalars()))

    def scalars(self) -> Iterator[Scalar]:
        """The entries of the starts and of the matrices."""
        steps = chain.from_iterable(map(dict.values, self.matrices.values()))
        return chain.from_iterable(map(dict.values, chain([self.start], self.more_starts.values(), steps)))

    @property
    def is_rational(self) -> bool:
        return self.scalar_types <= {fmpq}

    @property
    def has_residues(self) -> bool:
        """Whether the scalars can be taken modulo a prime: rationals, and any others with the method `residue`."""
        return all(kind is fmpq or hasattr(kind, "residue") for kind in self.scalar_types)

    @cached_property
    def is_dense(self) -> bool:
        """Whether the matrices are rational, and a quarter of all their cells are entries."""
        if self.is_mixed:
            return False
        return 4 * self.entries >= len(self.letters) * self.size**2 and self.is_rational

    @cached_property
    def fanout(self) -> dict[int, list[tuple[int, Vector]]]:
        """For each coordinate, its row in every matrix that has one, with the number of the letter."""
        rows: dict[int, list[tuple[int, Vector]]] = {}
        for number, matrix in enumerate(self.matrices.values()):
            for i, row in matrix.items():
                rows.setdefault(i, []).append((number, row))
        return rows

    @cached_property
    def residues(self) -> dict[int, tuple[Any, Any, Any, Any]]:
        """For each prime used so far, arrays of the entries' letters, rows, columns and residues."""
        return {}

    @property
    def is_mixed(self) -> bool:
        return type(self.matrices) is Mixture

    def factored(self) -> "Automaton":
        """The same automaton, with its matrices as a `Mixture` if they make one.

        Reversing, restricting and closing it then read only the parts, which can have a fortieth of the entries.
        """
        return self._mixed or self

    @property
    def _may_be_mixed(self) -> bool:
        return not self.is_mixed and self.entries > 16 * self.size and self.is_rational

    @cached_property
    def _mixed(self) -> "Automaton | None":
        if not self._may_be_mixed:
            return None
        if original := vars(self).get("_reverse"):
            return cast(Automaton, original._mixed and original._mixed.reversed())
        mixture = mixture_of(self.matrices, self.fanout, self.entries)
        return replace(self, matrices=mixture) if mixture else None

    @property
    def parts(self) -> "Automaton":
        """An automaton whose words of each length span what these do. Its letters are a mixture's parts."""
        return self._parts if self.is_mixed else self

    @cached_property
    def _parts(self) -> "Automaton":
        return replace(self, matrices=cast(Mixture, self.matrices).parts)

    def _mixing(self, parts: "Automaton") -> "Automaton":
        """The automaton that mixes other parts as this one mixes its own."""
        assert isinstance(self.matrices, Mixture)
        return replace(parts, matrices=Mixture(parts.matrices, self.matrices.weights))

    def summed(self, groups: Mapping[Any, Iterable[Any]]) -> "Automaton":
        """The automaton with a letter for each group of letters, whose matrix is the sum of theirs."""
        old = self.matrices
        if type(old) is Mixture:
            matrices = {letter: old.total(group) for letter, group in groups.items()}
        else:
            matrices = {letter: matrix_sum(map(old.__getitem__, group)) for letter, group in groups.items()}
        return Automaton(self.size, self.start, matrices, self.final, self.more_starts, self.more_finals)

    def image(self, vector: Vector, letter: Any) -> Vector:
        if self._multiplies_densely(vector) and letter in self.matrices:
            return self._dense_image(vector, letter)
        return times(vector, self.matrices.get(letter, {}))

    def images(self, vector: Vector) -> list[tuple[Any, Vector]]:
        """The nonzero images, in the order of the letters. Letters that miss the vector cost nothing."""
        return list(self.each_image(vector))

    def each_image(self, vector: Vector) -> Iterator[tuple[Any, Vector]]:
        """The same, for a search that may not need them all."""
        is_dense = self._multiplies_densely(vector)
        if is_dense or len(self.matrices) <= FEW_LETTERS:
            for letter, matrix in self.matrices.items():
                if image := self._dense_image(vector, letter) if is_dense else times(vector, matrix):
                    yield letter, image
            return
        found: dict[int, Vector] = {}
        for i, value in vector.items():
            for number, row in self.fanout.get(i, ()):
                add_multiple(found.setdefault(number, {}), value, row)
        yield from ((self.letters[number], found[number]) for number in sorted(found) if found[number])

    def work_of_images(self, vector: Vector) -> int:
        """How many products `images` takes."""
        return sum(len(row) for i in vector for _, row in self.fanout.get(i, ()))

    def _multiplies_densely(self, vector: Vector) -> bool:
        """Whether to leave a product to FLINT, which is ten times faster on a dense row and matrix of 81 states."""
        return len(vector) >= 16 and 2 * len(vector) >= self.size and self.is_dense and is_rational([vector])

    @cached_property
    def _dense_maps(self) -> dict[Any, DenseMap]:
        return {}

    def _dense_image(self, vector: Vector, letter: Any) -> Vector:
        if letter not in self._dense_maps:
            self._dense_maps[letter] = DenseMap(self.matrices[letter], self.size)
        return self._dense_maps[letter].image(vector)

    def reversed(self) -> "Automaton":
        """The automaton that reads words backward. Its rows are the columns M[t] · final of this one."""
        known = vars(self)
        if "_reverse" in known:
            return cast(Automaton, known["_reverse"])
        if self.is_mixed:
            return self._mixing(self.parts.reversed())
        matrices = {letter: transposed(matrix) for letter, matrix in self.matrices.items()}
        result = Automaton(self.size, self.final, matrices, self.start, self.more_finals, self.more_starts)
        vars(result)["_reverse"] = self
        for prime, (numbers, rows, columns, values) in known.get("residues", {}).items():
            result.residues[prime] = numbers, columns, rows, values
        return result

    def without_rewards(self) -> "Automaton":
        return replace(self, more_finals={}) if self.more_finals else self

    def restricted(self, space: Subspace) -> "Automaton":
        """The same values, in the coordinates of an invariant subspace that holds every start."""
        if len(space) == self.size:
            return self
        if self.is_mixed:
            return self._mixing(self.parts.restricted(space))
        position = {pivot: k for k, pivot in enumerate(space.pivots)}

        def coordinates(vector: Vector) -> Vector:
            return {position[i]: value for i, value in vector.items() if i in position}

        matrices: dict[Any, Matrix] = {letter: {} for letter in self.matrices}
        basis = space.basis()
        for k, row in enumerate(basis):
            tick()
            for letter, image in self.images(row):
                matrices[letter][k] = coordinates(image)

        def products(column: Vector) -> Vector:
            return {k: value for k, row in enumerate(basis) if (value := dot(row, column))}

        result = Automaton(
            len(space),
            coordinates(self.start),
            matrices,
            products(self.final),
            {letter: coordinates(row) for letter, row in self.more_starts.items()},
            {letter: products(column) for letter, column in self.more_finals.items()},
        )
        # Where a search for a mixture has failed, one on the subspace would most likely fail too.
        if "_mixed" in vars(self) and self._may_be_mixed and not self._mixed:
            result._mixed = None
        return result


@dataclass(eq=False)
class Product:
    """Two automata that move together: a letter x acts as left[x] ⊗ right[partner[x]].

    Entry (i, j) of a vector is at i · right.size + j. No Kronecker product of matrices is ever formed.
    """

    left: Automaton
    right: Automaton
    partner: Mapping[Any, Any]

    @property
    def size(self) -> int:
        return self.left.size * self.right.size

    @property
    def start(self) -> Vector:
        return outer(self.left.start, self.right.start, self.right.size)

    @property
    def more_starts(self) -> Mapping[Any, Vector]:
        return {}

    @property
    def letters(self) -> Sequence[Any]:
        return self.left.letters

    @property
    def entries(self) -> int:
        return self.left.entries + self.right.entries

    @property
    def scalar_types(self) -> set[type]:
        return self.left.scalar_types | self.right.scalar_types

    @property
    def is_rational(self) -> bool:
        return self.left.is_rational and self.right.is_rational

    @property
    def has_residues(self) -> bool:
        return self.left.has_residues and self.right.has_residues

    def image(self, vector: Vector, letter: Any) -> Vector:
        result: Vector = {}
        matrix = self.left.matrices.get(letter, {})
        for i, row in self._rows(vector):
            if i in matrix:
                self._add_outer(result, matrix[i], self.right.image(row, self.partner[letter]))
        return result

    def images(self, vector: Vector) -> list[tuple[Any, Vector]]:
        found: dict[int, Vector] = {}
        for i, row in self._rows(vector):
            tick()
            moved = dict(self.right.images(row))
            for number, left_row in self.left.fanout.get(i, ()):
                if right_row := moved.get(self.partner[self.letters[number]]):
                    self._add_outer(found.setdefault(number, {}), left_row, right_row)
        return [(self.letters[number], found[number]) for number in sorted(found) if found[number]]

    def each_image(self, vector: Vector) -> Iterator[tuple[Any, Vector]]:
        return iter(self.images(vector))

    def _rows(self, vector: Vector) -> Iterable[tuple[int, Vector]]:
        rows: Matrix = {}
        for index, value in vector.items():
            i, j = divmod(index, self.right.size)
            rows.setdefault(i, {})[j] = value
        return rows.items()

    def _add_outer(self, target: Vector, left: Vector, right: Vector) -> None:
        for i, value in left.items():
            offset = i * self.right.size
            add_multiple(target, value, {offset + j: entry for j, entry in right.items()})


Maps: TypeAlias = Automaton | Product


class Walk:
    """The rows start · M[path], each computed once, from the longest prefix that is known."""

    def __init__(self, maps: Maps) -> None:
        self.maps = maps
        self._known: dict[Path, Vector] = {(): maps.start} | {
            (x,): row for x, row in maps.more_starts.items()
        }

    def __getitem__(self, path: Path) -> Vector:
        if (vector := self._known.get(path)) is not None:
            return vector
        length = len(path) - 1
        while path[:length] not in self._known:
            length -= 1
        vector = self._known[path[:length]]
        for letter in path[length:]:
            tick()
            vector = self.maps.image(vector, letter)
        self._known[path] = vector
        return vector
