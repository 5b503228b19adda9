"""The rows that words lead to, with the positive multiples of a row kept once, as one *belief*.

Such rows make the same predictions, and all that follows them differs by the same factor. So the words of every
length fold into one graph, whose edges carry the factors. It can be infinite, and is built as far as it is asked for.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from math import gcd, lcm
from typing import Any, TypeAlias

from flint import fmpq

from psrcheck.linalg.automaton import Automaton
from psrcheck.linalg.dense import cleared_together, cleared_vector
from psrcheck.linalg.field import Scalar, Vector
from psrcheck.linalg.sparse import scaled, total, vector_key

Transition: TypeAlias = tuple[Any, Scalar, int]
"""A letter, after which the row is this multiple of the belief with this number."""


class BeliefGraph:
    """Beliefs are numbered as they are met, and the start is `scale` times belief 0.

    `images` gives the rows that follow a row, as `Automaton.images` does. It may leave letters out, or charge a meter.
    Here a belief is a distribution, so the factors are probabilities. A subclass may choose another form in `split`.
    """

    def __init__(self, start: Vector, images: Callable[[Vector], Iterable[tuple[Any, Vector]]]) -> None:
        self._images = images
        self._numbers: dict[Hashable, int] = {}
        self.kept: list[Any] = []
        self.parents: list[int | None] = []
        """For each belief, the one from which a transition first led to it."""
        self.expanded: dict[int, list[Transition]] = {}
        self.scale, _ = self.locate(start)

    def __len__(self) -> int:
        return len(self.kept)

    def split(self, row: Vector) -> tuple[Scalar, Hashable, Any]:
        """A row as a factor, a key that tells its belief from all others, and what to keep of that belief."""
        mass = total(row)
        belief = scaled(row, 1 / mass)
        return mass, vector_key(belief), belief

    def row(self, belief: int) -> Vector:
        row: Vector = self.kept[belief]
        return row

    def locate(self, row: Vector, parent: int | None = None) -> tuple[Scalar, int]:
        """The factor by which `row` is a multiple of a belief, and that belief, which may be new."""
        factor, key, kept = self.split(row)
        belief = self._numbers.setdefault(key, len(self.kept))
        if belief == len(self.kept):
            self.kept.append(kept)
            self.parents.append(parent)
        return factor, belief

    def transitions(self, belief: int) -> list[Transition]:
        """In the order of the letters. They are computed once, at however many depths the belief recurs."""
        if belief not in self.expanded:
            self.expanded[belief] = self.expand(belief)
        return self.expanded[belief]

    def expand(self, belief: int) -> list[Transition]:
        return [(letter, *self.locate(image, belief)) for letter, image in self._images(self.row(belief))]

    def breadth_first(self) -> Iterator[tuple[int, Transition]]:
        """Of a new graph, each transition that finds a belief, with the belief that it leaves."""
        found = 1
        for origin, _ in enumerate(self.kept):
            for transition in self.transitions(origin):
                if transition[2] == found:
                    found += 1
                    yield origin, transition


class WholeSteps:
    """An automaton's steps in whole numbers, which are four times quicker than fractions."""

    def __init__(self, automaton: Automaton) -> None:
        self._automaton = automaton
        self._known: dict[int, tuple[int, list[tuple[int, Vector]]]] = {}

    def leaving(self, state: int) -> tuple[int, list[tuple[int, Vector]]]:
        """A denominator, and the state's `fanout` times that."""
        if state not in self._known:
            rows = self._automaton.fanout.get(state, ())
            whole, bottom = cleared_together([row for _, row in rows])
            self._known[state] = bottom, list(zip((number for number, _ in rows), whole, strict=True))
        return self._known[state]

    def images(self, states: Sequence[int], weights: Sequence[int]) -> tuple[int, list[tuple[Any, Vector]]]:
        """A denominator, and the nonzero images of a row times that, in the order of the letters."""
        moves = list(map(self.leaving, states))
        common = lcm(*(bottom for bottom, _ in moves))
        found: dict[int, Vector] = defaultdict(lambda: defaultdict(int))
        for weight, (bottom, rows) in zip(weights, moves, strict=True):
            factor = weight * (common // bottom)
            for number, row in rows:
                image = found[number]
                for j, value in row.items():
                    image[j] += factor * value
        images = []
        for number, image in sorted(found.items()):
            if nonzero := image if all(image.values()) else {j: x for j, x in image.items() if x}:
                images.append((self._automaton.letters[number], nonzero))
        return common, images


class WholeBeliefGraph(BeliefGraph):
    """A belief is the multiple of a rational row in coprime whole numbers, which takes the least memory.

    It is kept as a tuple of states and a tuple of their weights.
    """

    def __init__(self, automaton: Automaton) -> None:
        self.steps = WholeSteps(automaton)
        start, bottom = cleared_vector(automaton.start)
        super().__init__(start, automaton.images)
        self.scale = fmpq(self.scale, bottom)

    def split(self, row: Vector) -> tuple[Scalar, Hashable, Any]:
        """Of a row of whole numbers."""
        divisor, states = gcd(*row.values()) or 1, tuple(sorted(row))
        key = states, tuple([row[i] // divisor for i in states])
        return divisor, key, key

    def row(self, belief: int) -> Vector:
        states, weights = self.kept[belief]
        return dict(zip(states, map(fmpq, weights), strict=True))

    def expand(self, belief: int, steps: WholeSteps | None = None) -> list[Transition]:
        """With `steps`, under those alone."""
        bottom, images = (steps or self.steps).images(*self.kept[belief])
        located = ((letter, *self.locate(image, belief)) for letter, image in images)
        return [(letter, fmpq(divisor, bottom), target) for letter, divisor, target in located]
