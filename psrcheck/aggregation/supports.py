"""Which states can be possible together. Comparability depends on nothing else, so it needs no arithmetic."""

from collections import deque
from collections.abc import Iterator

from psrcheck.aggregation.masks import mask_of
from psrcheck.budget import tick
from psrcheck.linalg.automaton import Automaton, Path
from psrcheck.model.words import Letter


def covering_histories(primitive: Automaton) -> Iterator[tuple[Path, frozenset[int], list[Letter]]]:
    """Possible histories, shortest first, each with its possible states and the steps that can follow it.

    Two states that are both possible after some history are both possible after one of these, which is no
    longer. A history is kept only if it shows a new pair of states, so there are at most n² of them.
    """
    together = [0] * primitive.size
    seen: set[frozenset[int]] = set()

    def shows_new_pair(support: frozenset[int]) -> bool:
        if support in seen:
            return False
        seen.add(support)
        mask = mask_of(support)
        fresh = [i for i in support if mask & ~together[i]]
        for i in fresh:
            together[i] |= mask
        return bool(fresh)

    start = frozenset(primitive.start)
    shows_new_pair(start)
    queue: deque[tuple[Path, frozenset[int]]] = deque([((), start)])
    while queue:
        path, support = queue.popleft()
        tick(f"comparing observations at length {len(path) + 1:,}")
        reached: dict[int, set[int]] = {}
        for i in support:
            for number, row in primitive.fanout[i]:
                reached.setdefault(number, set()).update(row)
        numbers = sorted(reached)
        yield path, support, [primitive.letters[number] for number in numbers]
        for number in numbers:
            if shows_new_pair(following := frozenset(reached[number])):
                queue.append(((*path, primitive.letters[number]), following))
