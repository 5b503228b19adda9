"""Which states are possible after each history. That depends on no probability, so it needs no arithmetic."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from itertools import groupby
from typing import Any, TypeAlias

from psrcheck.budget import count_step, tick
from psrcheck.linalg.automaton import Automaton, Path
from psrcheck.linalg.field import Vector
from psrcheck.model.bit_sets import mask_of

States: TypeAlias = frozenset[int]
Visit: TypeAlias = tuple[Path, States, dict[Any, States]]
"""A history, the states that are possible after it, and those possible after each step that can follow."""


def following_states(automaton: Automaton, states: Iterable[int]) -> dict[Any, States]:
    """For each letter that can occur in one of `states`, in the letters' order, the states that it can enter."""
    entered: dict[int, set[int]] = {}
    for i in states:
        for number, row in automaton.fanout.get(i, ()):
            entered.setdefault(number, set()).update(row)
    return {automaton.letters[number]: frozenset(entered[number]) for number in sorted(entered)}


def by_action(letters: Iterable[Any]) -> Iterator[tuple[list[int], int]]:
    """For each action of some single steps in order, the observations that follow it, and their mask."""
    for _, steps in groupby(letters, key=lambda letter: letter[0]):
        seen = [o for _, (o,) in steps]
        yield seen, mask_of(seen)


class _Follower:
    """`following_states`, for many sets. Letters with the same nonzero cells, as noisy observations have, go once."""

    def __init__(self, automaton: Automaton) -> None:
        alike: dict[Hashable, list[int]] = {}
        self._letters = automaton.letters
        self._rows: dict[int, list[tuple[int, Vector]]] = {}
        for number, matrix in enumerate(automaton.matrices.values()):
            tick()
            cells = tuple(matrix), tuple(map(tuple, matrix.values()))
            if len(members := alike.setdefault(cells, [])) == 0:
                for i, row in matrix.items():
                    self._rows.setdefault(i, []).append((number, row))
            members.append(number)
        self._members = {members[0]: members for members in alike.values()}

    def following(self, states: Iterable[int]) -> dict[Any, States]:
        entered: defaultdict[int, set[int]] = defaultdict(set)
        for i in states:
            for first, row in self._rows.get(i, ()):
                entered[first].update(row)
        found: dict[int, States] = {}
        for first, targets in entered.items():
            found |= dict.fromkeys(self._members[first], frozenset(targets))
        return {self._letters[number]: found[number] for number in sorted(found)}


def possible_sets(
    automaton: Automaton,
    wanted: Callable[[States], bool] = lambda _: True,
    barred: Callable[[States], Collection[int]] = lambda _: (),
) -> Iterator[Visit]:
    """Each set of possible states once, with a shortest history that leads to it, shortest first.

    There can be exponentially many. A set that is not `wanted` is passed over, and is not followed. The
    actions that are `barred` in a set are not taken there.
    """
    start = frozenset(automaton.start)
    wanted(start)
    steps = _Follower(automaton)
    seen, queue = {start}, deque[tuple[Path, States]]([((), start)])
    while queue:
        path, states = queue.popleft()
        count_step(f"following the possible states at length {len(path) + 1:,}")
        following = steps.following(states)
        if actions := barred(states):
            following = {letter: entered for letter, entered in following.items() if letter[0] not in actions}
        yield path, states, following
        for letter, entered in following.items():
            if entered not in seen:
                seen.add(entered)
                if wanted(entered):
                    queue.append(((*path, letter), entered))


def covering_histories(automaton: Automaton) -> Iterator[Visit]:
    """Enough of `possible_sets` to show which two states can be possible together.

    Two states that are both possible after some history are both possible after one of these, which is no
    longer. A history is kept only if it shows a new pair of states, so there are at most n² of them.
    """
    together = [0] * automaton.size

    def shows_new_pair(states: States) -> bool:
        mask = mask_of(states)
        fresh = [i for i in states if mask & together[i] != mask]
        for i in fresh:
            together[i] |= mask
        return bool(fresh)

    return possible_sets(automaton, shows_new_pair)
