"""The distinct predictive states that histories reach, and the machine that moves between them."""

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from psrcheck.budget import tick
from psrcheck.dynamics.belief_graph import BeliefGraph
from psrcheck.dynamics.column_spaces import Columns
from psrcheck.errors import UndecidedError
from psrcheck.linalg.automaton import Automaton, Path
from psrcheck.linalg.field import ONE, Matrix, Scalar, Vector
from psrcheck.linalg.sparse import direction, dot, scaled, times

LOOK_AHEAD_AT = 1_000


class PredictiveMachine(NamedTuple):
    """A unifilar automaton that starts in state 0, and for each state the first history that reaches it."""

    automaton: Automaton
    histories: list[Path]


class PredictiveGraph(BeliefGraph):
    """Beliefs that predict every test alike count as one. The first stands for all, as their successors agree."""

    def __init__(self, automaton: Automaton) -> None:
        self._source, self._tests = automaton, Columns(automaton).closure.space.columns()
        super().__init__(automaton.start, automaton.images)

    def split(self, row: Vector) -> tuple[Scalar, Hashable, Any]:
        tick()
        probability, key = dot(row, self._source.final), direction(times(row, self._tests))
        return probability, key, None if key in self._numbers else scaled(row, 1 / probability)

    def look_ahead(self, found: int, limit: float, depth: float) -> None:
        """Once a search has found many states, raise `UndecidedError` if it is sure to pass its limit."""
        if found == LOOK_AHEAD_AT < limit < math.inf and self._source.is_rational:
            from psrcheck.dynamics.look_ahead import has_more_states

            if has_more_states(self._source, self._tests, limit, depth):
                raise _too_many(limit)

    def machine(self, beliefs: Sequence[int]) -> Automaton:
        """The unifilar automaton on beliefs that no step leaves, from the first. `more_finals` become expectations."""
        number = {belief: k for k, belief in enumerate(beliefs)}
        matrices: dict[Any, Matrix] = {letter: {} for letter in self._source.letters}
        for belief, k in number.items():
            tick()
            for letter, probability, target in self.transitions(belief):
                matrices[letter][k] = {number[target]: probability}
        columns = {
            letter: {k: value for belief, k in number.items() if (value := dot(self.row(belief), column))}
            for letter, column in self._source.more_finals.items()
        }
        return Automaton(len(number), {0: ONE}, matrices, dict.fromkeys(number.values(), ONE), {}, columns)


def _too_many(limit: float) -> UndecidedError:
    return UndecidedError(f"there are more predictive states than the limit of {limit:,}")


def predictive_states(
    automaton: Automaton, limit: float = math.inf, depth: float = math.inf
) -> Iterator[tuple[Path, Vector]]:
    """For each predictive state, the first history that reaches it and the belief there, breadth first.

    It may raise `UndecidedError` early, if more than `limit` lie within `depth` steps.
    """
    yield (), automaton.start
    graph, paths = PredictiveGraph(automaton), list[Path]([()])
    for origin, (letter, _, target) in graph.breadth_first():
        graph.look_ahead(target, limit, depth)
        paths.append((*paths[origin], letter))
        yield paths[-1], graph.row(target)


def predictive_machine(automaton: Automaton, limit: float, depth: float) -> PredictiveMachine:
    """The machine of predictive states. Each of `more_finals` becomes its expectation in each of them.

    The automaton must give words their probabilities, but may be in any coordinates.
    Raises `UndecidedError` past `limit` states, or at a state that takes more than `depth` steps to reach.
    """
    graph, depths, arrivals = PredictiveGraph(automaton), [0], []
    for origin, (letter, _, target) in graph.breadth_first():
        if target >= limit:
            raise _too_many(limit)
        graph.look_ahead(target, limit, depth)
        if depths[origin] >= depth:
            raise UndecidedError(
                f"new predictive states still appear after {depth:,} steps, with {target:,} found"
            )
        arrivals.append((origin, letter))
        depths.append(depths[origin] + 1)
        tick(f"{len(depths):,} predictive states at depth {depths[-1]:,}")
    histories: list[Path] = [()]
    for origin, letter in arrivals:
        tick()
        histories.append((*histories[origin], letter))
    return PredictiveMachine(graph.machine(range(len(graph))), histories)
