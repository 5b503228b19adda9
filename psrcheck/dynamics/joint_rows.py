"""The graph of beliefs of two models side by side, searched breadth first, so that each belief has a shortest word."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from flint import fmpq

from psrcheck.budget import Meter, tick
from psrcheck.dynamics.belief_graph import WholeBeliefGraph
from psrcheck.linalg.automaton import Automaton, Path
from psrcheck.linalg.dense import cleared_vector
from psrcheck.linalg.field import ZERO, Scalar, Vector

_BITS_A_STEP = 400
"""Arithmetic on numbers this long takes about twice the time of that on short ones."""
_STEPS_A_ROW = 40
_STEPS_A_FRACTION = 5


class Gap(NamedTuple):
    history: Path
    letter: Any
    values: tuple[Scalar, Scalar]


class JointRows(WholeBeliefGraph):
    """`both` gives f − g, and its first `shift` states are those of f. `are_systems` says so of each model.

    `depth` is the length up to which every word has been seen. At most `limit` steps of work are done, each about
    one product of short integers.
    """

    def __init__(self, both: Automaton, shift: int, are_systems: Sequence[bool], limit: int) -> None:
        self.shift, self.are_systems, self.depth = shift, are_systems, 0
        self._work = Meter(limit, f"the limit of {limit:,} steps of work was reached")
        self._final, self._final_denominator = cleared_vector(both.final)
        super().__init__(both)
        # The start is never merged, since the empty history's predictions are not divided by its value.
        self._numbers.clear()
        self._values: list[tuple[Scalar, Scalar]] = []
        """What each belief is worth in the two models."""
        self._levels = [self._evaluate()]
        """The beliefs that are first met at each length, and that are followed further."""

    def _evaluate(self) -> list[int]:
        """Find the values of the new beliefs, and give those that are to be followed.

        Where one model has ruled a belief out and the other is a system, nothing further need be seen.
        """
        moving = []
        for belief in range(len(self._values), len(self)):
            sums, alive = [0, 0], [False, False]
            for i, value in zip(*self.kept[belief], strict=True):
                side = i >= self.shift
                sums[side] += value * self._final.get(i, 0)
                alive[side] = True
            self._values.append(
                (fmpq(sums[0], self._final_denominator), fmpq(-sums[1], self._final_denominator))
            )
            if all(alive) or not self.are_systems[alive[1]] or not belief:
                moving.append(belief)
        return moving

    def _way_to(self, belief: int) -> tuple[Path, Scalar]:
        """The first word that led to a belief, and the multiple of it that is the word's row."""
        letters, multiple = [], self.scale
        while (parent := self.parents[belief]) is not None:
            letter, factor, _ = next(step for step in self.expanded[parent] if step[2] == belief)
            letters.append(letter)
            belief, multiple = parent, multiple * factor
        return tuple(reversed(letters)), multiple

    def _cost(self, belief: int) -> float:
        states, weights = self.kept[belief]
        leaving = list(map(self.steps.leaving, states))
        moves = [move for _, rows in leaving for move in rows]
        bits = max(map(int.bit_length, weights), default=0)
        step_bits = math.lcm(*(bottom for bottom, _ in leaving)).bit_length()
        weight = (1 + bits / _BITS_A_STEP) * (1 + step_bits / _BITS_A_STEP)
        products = sum(len(entries) for _, entries in moves)
        return weight * (products + _STEPS_A_ROW * len({letter for letter, _ in moves}))

    def extend(self, length: int) -> None:
        """See every word of up to `length` steps. A level that would pass the limit is not begun."""
        while self._levels[-1] and self.depth < length:
            tick(f"{len(self):,} distinct rows at length {self.depth:,}")
            for belief in self._levels[-1]:
                self._work.charge(math.ceil(self._cost(belief)))
            moving = []
            for belief in self._levels[-1]:
                tick()
                self.transitions(belief)
                moving += self._evaluate()
            self._levels.append(moving)
            self.depth += 1
        self.depth = length

    def negative(self) -> tuple[Path, Scalar, int] | None:
        """A shortest word seen that has a negative value, that value, and the number of the model that gives it."""
        for belief, values in enumerate(self._values):
            for side, value in enumerate(values):
                if value < 0:
                    word, multiple = self._way_to(belief)
                    return word, multiple * value, side
        return None

    def worst(self) -> Gap | None:
        """The first history and step whose predictions differ most. `None` if none differ."""
        largest, found, values = ZERO, None, self._values
        for belief, transitions in self.expanded.items():
            tick()
            masses = values[belief] if belief else (1 / self.scale,) * 2
            for letter, factor, target in transitions if all(values[belief]) else ():
                one, other = (factor * values[target][side] / masses[side] for side in (0, 1))
                if abs(one - other) > largest:
                    largest, found = abs(one - other), (belief, letter, (one, other))
        return found and Gap(self._way_to(found[0])[0], *found[1:])

    def variation(self) -> Scalar:
        """The largest ½·Σ|f − g| over the words of `depth` steps that one policy allows.

        With k steps to go, a row is worth the most, over actions, of the sum of its successors' worths with k − 1.
        """
        worth = {belief: abs(one - other) for belief, (one, other) in enumerate(self._values)}
        for to_go in range(1, self.depth + 1):
            levels = self._levels[: self.depth - to_go + 1]
            worth.update({belief: self._best(belief, worth) for level in levels for belief in level})
        return worth[0] * self.scale / 2

    def _best(self, belief: int, worth: Vector) -> Scalar:
        sums: dict[int, Scalar] = {}
        for (action, _), factor, target in (transitions := self.expanded[belief]):
            sums[action] = sums.get(action, ZERO) + factor * worth[target]
        best = max(sums.values(), default=ZERO)
        self._work.charge(
            math.ceil(_STEPS_A_FRACTION * len(transitions) * (1 + best.height_bits() / _BITS_A_STEP))
        )
        return best
