"""The rows that windows of each length leave undetermined, without listing the windows.

Let F be a span of histories' rows. A window w fixes the predictions of some tests W when F·M[w]·W has rank at most 1,
which is when the exterior square Λ²(F·M[w]) vanishes on W. Level k is the sum of those squares over all w of k steps,
and the next level is the sum of its images. A level is held as the distinct subspaces F·M[w] while they are few, and
from then on as one subspace of the n(n − 1)/2 coordinates of Λ².
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import combinations
from math import comb
from typing import NamedTuple, TypeAlias, cast

from psrcheck.budget import count_step, tick
from psrcheck.linalg.automaton import Automaton
from psrcheck.linalg.field import Matrix, Vector
from psrcheck.linalg.sparse import add_multiple, times, vector_key
from psrcheck.linalg.subspace import Subspace


def most_subspaces(maps: Automaton) -> int:
    """How many subspaces a level may list. Systems whose states follow from their observations need about n."""
    return 2 * maps.size + len(maps.letters)


class Listed(NamedTuple):
    """A level as its distinct subspaces of dimension 2 or more, by their echelon forms."""

    spaces: dict[Hashable, Subspace]

    @classmethod
    def of(cls, spaces: Iterable[Subspace]) -> "Listed":
        wide = (space for space in spaces if len(space) > 1)
        return cls({_key(space): space for space in wide})

    def is_same(self, other: "Level") -> bool:
        return isinstance(other, Listed) and self.spaces.keys() == other.spaces.keys()

    def following(self, maps: Automaton) -> "Listed":
        return Listed.of(image for space in self.spaces.values() for image in _images(maps, space))

    def summed(self, size: int) -> "Exterior":
        total = Subspace()
        for space in self.spaces.values():
            total.extend(wedge(x, y, size) for x, y in combinations(space.basis(), 2))
        return Exterior(total, size)

    def seen_by(self, table: Matrix) -> tuple[int, int] | None:
        """The numbers of two of the table's columns on which the level does not vanish."""
        for space in self.spaces.values():
            seen = Subspace()
            for pivot in space.pivots:
                if seen.add(times(space.row(pivot), table)) and len(seen) == 2:
                    return min(seen.tails), max(seen.tails)
        return None


def _key(space: Subspace) -> Hashable:
    tails = space.tails
    return frozenset(tails), frozenset((pivot, vector_key(tail)) for pivot, tail in tails.items() if tail)


class Exterior(NamedTuple):
    """A level as a subspace of Λ², with the coordinate of eᵢ ∧ eⱼ, for i < j, at i · size + j."""

    space: Subspace
    size: int

    def is_same(self, other: "Level") -> bool:
        return isinstance(other, Exterior) and self.space.tails == other.space.tails

    def following(self, maps: Automaton) -> "Exterior":
        total = Subspace()
        total.extend(image for vector in self.space.basis() for image in self._images(maps, vector))
        return Exterior(total, self.size)

    def _images(self, maps: Automaton, vector: Vector) -> Iterator[Vector]:
        """A letter with no row for i sends every eᵢ ∧ eⱼ to 0, and is not tried."""
        firsts = {index // self.size for index in vector}
        for number in sorted({number for i in firsts for number, _ in maps.fanout.get(i, ())}):
            yield _moved(vector, maps.matrices[maps.letters[number]], self.size, self.size)

    def seen_by(self, table: Matrix) -> tuple[int, int] | None:
        width = 1 + max(map(max, table.values()), default=0)
        for vector in self.space.basis():
            if seen := _moved(vector, table, self.size, width):
                return divmod(min(seen), width)
        return None


Level: TypeAlias = Listed | Exterior


def levels_from(maps: Automaton, rows: Subspace) -> Iterator[Level]:
    """Levels 0, 1, and so on. They end if one is its own successor, since every later one is then the same."""
    levels: list[Level] = [Listed.of([rows])]
    while True:
        yield levels[-1]
        count_step(f"windows of length {len(levels):,}")
        level = levels[-1].following(maps)
        if level.is_same(levels[-1]):
            return
        if isinstance(level, Listed) and len(level.spaces) > most_subspaces(maps):
            level = _as_exterior(maps, [*levels, level])
        levels.append(level)


def _as_exterior(maps: Automaton, levels: Sequence[Level]) -> Exterior:
    """The last of some listed levels. Summing its many subspaces can cost more than moving an earlier sum forward."""

    def wedges(k: int) -> int:
        listed = cast(Listed, levels[k]).spaces.values()
        return sum(comb(len(space), 2) for space in listed) + (len(levels) - k) * comb(maps.size, 2)

    first = min(range(len(levels)), key=wedges)
    level = cast(Listed, levels[first]).summed(maps.size)
    for _ in levels[first + 1 :]:
        level = level.following(maps)
    return level


def wedge(x: Vector, y: Vector, size: int) -> Vector:
    """x ∧ y."""
    result: Vector = {}
    _add_wedge(result, x, y, size)
    return result


def _add_wedge(target: Vector, x: Vector, y: Vector, size: int) -> None:
    for i, value in x.items():
        add_multiple(target, value, {i * size + j: entry for j, entry in y.items() if i < j})
        add_multiple(target, -value, {j * size + i: entry for j, entry in y.items() if j < i})


def _moved(vector: Vector, matrix: Matrix, size: int, width: int) -> Vector:
    """The image under Λ² of a matrix with `size` rows and `width` columns."""
    tick()
    partners: Matrix = {}
    for index, value in vector.items():
        i, j = divmod(index, size)
        if i in matrix and j in matrix:
            add_multiple(partners.setdefault(i, {}), value, matrix[j])
    result: Vector = {}
    for i, partner in partners.items():
        _add_wedge(result, matrix[i], partner, width)
    return result


def _images(maps: Automaton, space: Subspace) -> Iterator[Subspace]:
    rows: dict[int, list[Vector]] = defaultdict(list)
    numbers = maps.numbers
    for pivot, tail in space.tails.items():
        if tail:
            tick()
            for letter, image in maps.each_image(space.row(pivot)):
                rows[numbers[letter]].append(image)
        else:
            for number, image in maps.fanout.get(pivot, ()):
                rows[number].append(image)
    for _, images in sorted(rows.items()):
        if len(images) > 1:
            tick()
            # Where states move to single states, as round a long cycle, there is nothing to eliminate.
            moved = Subspace.of_tails({j: {} for image in images if len(image) == 1 for j in image})
            moved.extend([image for image in images if len(image) > 1])
            yield moved
