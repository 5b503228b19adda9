"""The coarsest bisimulation of an automaton's reachable states, and its quotient.

States are bisimilar when they have the same final weights, and give each letter and class entered the same weight.
Every word then has the same value from each of them, so merging them changes no value.

Classes are split by the weight that their members send into a splitter. When a class that has already served as a
splitter falls in two, only the smaller part need serve again: the weight into the other is the difference. So a
state is in a splitter at most 1 + log₂ s times, and m entries cost O(m log s) additions and hash look-ups
(Hopcroft, 1971; for weights, Valmari and Franceschinis, 2010). A large automaton is first split by `fingerprints`,
which usually leaves only the check that no class splits further.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TypeAlias

from psrcheck.budget import tick
from psrcheck.linalg.automaton import Automaton
from psrcheck.linalg.field import ZERO, Matrix, Scalar, Vector
from psrcheck.linalg.sparse import distinct_values, dot
from psrcheck.model.reachability import reachable_states

PAIRWISE_UP_TO = 8
"""So few states are first compared in pairs, which takes a quarter of the time of setting up the splitters."""
FINGERPRINTS_FROM = 50_000
"""From this many entries, splitting all the states at once repays the import of NumPy."""

Incoming: TypeAlias = list[list[tuple[int, int, Scalar]]]
"""For each state, the entries that lead to it: the state left, the number of the letter, and the weight."""
Sums: TypeAlias = dict[tuple[int, int], Scalar]
"""For a state and the number of a letter, the weight that it sends into one class."""


@dataclass(eq=False, repr=False)
class Bisimulation:
    """`classes` hold the reachable states of `source`, in order, and are ordered by their first members."""

    source: Automaton
    classes: tuple[tuple[int, ...], ...]

    @cached_property
    def _class_of(self) -> list[int]:
        numbers = [-1] * self.source.size
        for number, members in enumerate(self.classes):
            for i in members:
                numbers[i] = number
        return numbers

    @cached_property
    def quotient(self) -> Automaton:
        """The automaton on the classes. It has every letter of the source, and gives every word the same value."""
        source = self.source
        if len(self.classes) == source.size:
            return source
        return Automaton(
            len(self.classes),
            self.merged_row(source.start),
            {letter: self._merged_matrix(matrix) for letter, matrix in source.matrices.items()},
            self.merged_column(source.final),
            {letter: self.merged_row(row) for letter, row in source.more_starts.items()},
            {letter: self.merged_column(column) for letter, column in source.more_finals.items()},
        )

    def merged_row(self, row: Vector) -> Vector:
        """A row over reachable states, added up over each class."""
        class_of, merged = self._class_of, dict[int, Scalar]()
        for i, value in row.items():
            number = class_of[i]
            merged[number] = merged[number] + value if number in merged else value
        return {number: value for number, value in merged.items() if value}

    def merged_column(self, column: Vector) -> Vector:
        """A column that is constant on each class, with one entry for the class."""
        leaders = self._leaders
        return {leaders[i]: value for i, value in column.items() if i in leaders}

    @cached_property
    def _leaders(self) -> dict[int, int]:
        return {members[0]: number for number, members in enumerate(self.classes)}

    def _merged_matrix(self, matrix: Matrix) -> Matrix:
        tick()
        leaders, class_of, merged = self._leaders, self._class_of, {}
        for i, row in matrix.items():
            if i in leaders:
                renamed = {}
                for j, value in row.items():
                    renamed[class_of[j]] = value
                if renamed := renamed if len(renamed) == len(row) else self.merged_row(row):
                    merged[leaders[i]] = renamed
        return merged


def coarsest_bisimulation(automaton: Automaton) -> Bisimulation:
    """The fewest classes of reachable states whose members agree on `final`, `more_finals` and every step.

    Weights may have any sign, and be rational functions. A state is reachable if a path of nonzero entries leads to
    it from `start` or one of `more_starts`.
    """
    reachable = reachable_states(automaton)
    if len(reachable) <= PAIRWISE_UP_TO and _differ_at_once(automaton, reachable):
        return Bisimulation(automaton, tuple(zip(sorted(reachable))))
    groups = _by_final_weights(automaton, reachable)
    if automaton.entries >= FINGERPRINTS_FROM and automaton.has_residues:
        from psrcheck.dynamics.fingerprints import refined

        groups, is_stable = refined(automaton, groups)
        if is_stable:
            return _in_order(automaton, groups)
    partition = _Partition(automaton.size, groups)
    for sums in partition.splitters(_incoming(automaton, reachable)):
        partition.split(sums)
    return _in_order(automaton, partition.classes)


def _in_order(automaton: Automaton, classes: Iterable[Iterable[int]]) -> Bisimulation:
    return Bisimulation(automaton, tuple(sorted(map(tuple, map(sorted, classes)))))


def _differ_at_once(automaton: Automaton, states: set[int]) -> bool:
    """Whether every two of the states give some word of one letter different values, as they mostly do."""
    pairs, final = list(combinations(states, 2)), automaton.final
    for matrix in automaton.matrices.values():
        if not pairs:
            break
        values = {i: dot(row, final) for i, row in matrix.items()}
        pairs = [(i, j) for i, j in pairs if values.get(i, ZERO) == values.get(j, ZERO)]
    return not pairs


def distinctions(automaton: Automaton) -> Iterator[Scalar]:
    """Differences between weights that prove the classes distinct, wherever none of them is zero.

    With weights that depend on parameters, the same splits are right at every such point.
    """
    reachable = reachable_states(automaton)
    partition = _Partition(automaton.size, _by_final_weights(automaton, reachable))
    for column in (automaton.final, *automaton.more_finals.values()):
        yield from _differences(column.get(i, ZERO) for i in reachable)
    for sums in partition.splitters(_incoming(automaton, reachable)):
        compared = defaultdict(list)
        for (i, letter), weight in sums.items():
            compared[partition.class_of[i], letter].append(weight)
        for (number, _), weights in compared.items():
            some_send_nothing = len(weights) < len(partition.classes[number])
            yield from _differences([*weights, *[ZERO] * some_send_nothing])
        partition.split(sums)


def _differences(weights: Iterable[Scalar]) -> Iterator[Scalar]:
    for one, other in combinations(distinct_values(weights), 2):
        tick()
        yield one - other


def _incoming(automaton: Automaton, reachable: set[int]) -> Incoming:
    incoming: Incoming = [[] for _ in range(automaton.size)]
    for letter, matrix in enumerate(automaton.matrices.values()):
        tick()
        for i, row in matrix.items():
            if i in reachable:
                for j, value in row.items():
                    incoming[j].append((i, letter, value))
    return incoming


def _by_final_weights(automaton: Automaton, states: Iterable[int]) -> list[list[int]]:
    groups = [list(states)]
    for column in (automaton.final, *automaton.more_finals.values()):
        tick()
        parts, last, text = defaultdict(list), None, ""
        for number, members in enumerate(groups):
            for i in members:
                if (value := column.get(i)) is not last:
                    last, text = value, "" if value is None else str(value)
                parts[number, text].append(i)
        groups = list(parts.values())
    return groups


class _Partition:
    """Classes that are being split. Those in `_waiting` have yet to serve as splitters."""

    def __init__(self, size: int, groups: Iterable[Sequence[int]]) -> None:
        self.classes = [set(members) for members in groups]
        self.class_of = [0] * size
        self._has_company = [False] * size  # a state that is alone in its class can be left out of every sum
        for number, members in enumerate(self.classes):
            for i in members:
                self.class_of[i], self._has_company[i] = number, len(members) > 1
        self._waiting = dict.fromkeys(range(len(self.classes)))

    def splitters(self, incoming: Incoming) -> Iterator[Sums]:
        """The weights sent into each splitter in turn. If the caller splits by each, the classes end stable."""
        has_company, states = self._has_company, sum(map(len, self.classes))
        while self._waiting and len(self.classes) < states:
            tick()
            sums: Sums = {}
            for j in self.classes[self._waiting.popitem()[0]]:
                for i, letter, weight in incoming[j]:
                    if has_company[i]:
                        key = i, letter
                        sums[key] = sums[key] + weight if key in sums else weight
            if sums:
                yield sums

    def split(self, sums: Sums) -> None:
        # In a long chain, each splitter is entered from just one state.
        if len(sums) == 1 and all(sums.values()):
            i, _ = next(iter(sums))
            return self._move(self.class_of[i], [i])
        alike: dict[Hashable, list[int]] = defaultdict(list)
        class_of = self.class_of
        last, text = None, ""  # a FLINT rational is slow to hash, and its text is not
        for (i, letter), weight in sums.items():
            if weight is not last:
                last, text = weight, str(weight) if weight else ""
            if text:
                alike[letter, text].append(i)
        for group in alike.values():
            parts: dict[int, list[int]] = defaultdict(list)
            for i in group:
                parts[class_of[i]].append(i)
            for old, part in parts.items():
                self._move(old, part)

    def _move(self, old: int, part: list[int]) -> None:
        """Give some members of a class one of their own, at a cost that depends only on how many they are."""
        rest, new, waiting = self.classes[old], len(self.classes), self._waiting
        if len(part) == len(rest):
            return
        rest.difference_update(part)
        self.classes.append(set(part))
        for i in part:
            self.class_of[i] = new
        waiting[new if old in waiting or len(part) <= len(rest) else old] = None
        if len(part) == 1:
            self._has_company[part[0]] = False
        if len(rest) == 1:
            self._has_company[next(iter(rest))] = False
