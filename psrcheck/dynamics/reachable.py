"""The distinct predictive states that histories reach."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from psrcheck.budget import Progress, budget, tick
from psrcheck.dynamics.automata import automaton_of
from psrcheck.errors import InputError, UndecidedError
from psrcheck.linalg.automaton import Automaton, Path
from psrcheck.linalg.closure import closure
from psrcheck.linalg.field import Number, Vector, export
from psrcheck.linalg.sparse import direction, scaled, times, total
from psrcheck.model.results import OPTIONAL, Result, Verdict
from psrcheck.model.system import System
from psrcheck.model.words import Word, word_of

DEFAULT_LIMIT = 20_000
SPARE_DEPTH = 200


@dataclass(frozen=True)
class Belief(Result):
    """A predictive state: the first history that reaches it, and the distribution over states there."""

    history: Word
    distribution: Mapping[str, Number]


@dataclass(frozen=True)
class Beliefs(Result):
    """`closed` says that no history of any length reaches another. `verdict` is set only to `unknown`."""

    count: int
    closed: bool
    depth: int
    beliefs: tuple[Belief, ...] = field(repr=False)
    verdict: Verdict | None = field(default=None, metadata=OPTIONAL)
    reason: str | None = field(default=None, metadata=OPTIONAL)


def beliefs(
    system: System,
    *,
    depth: int | None = None,
    limit: int = DEFAULT_LIMIT,
    timeout: float | None = None,
    progress: Progress | None = None,
) -> Beliefs:
    """The distinct predictive states after histories of up to `depth` steps, the start included.

    Two histories have the same predictive state when every test has the same prediction at both, even if
    their distributions over hidden states differ. Without a depth it runs until the set closes. It gives up,
    with `unknown`, past `limit` states or past 200 steps more than the system has hidden states.

    >>> import psrcheck
    >>> result = psrcheck.beliefs(psrcheck.load("even"))
    >>> result.count, result.closed
    (4, True)
    """
    system.require_numbers("listing predictive states")
    if limit < 1 or (depth or 0) < 0:
        raise InputError("give a depth of 0 or more and a limit of 1 or more")
    deepest = len(system.states) + SPARE_DEPTH if depth is None else depth
    found: list[Belief] = []
    closed, reason = False, None
    try:
        with budget(timeout, progress):
            for path, belief in _distinct(automaton_of(system)):
                if len(path) > deepest:
                    reason = f"the set had not closed after {deepest:,} steps" if depth is None else None
                    break
                if len(found) == limit:
                    raise UndecidedError(f"there are more than the limit of {limit:,}")
                shares = {system.states[i]: export(belief[i]) for i in sorted(belief)}
                found.append(Belief(word_of(system, path), shares))
                tick(f"{len(found):,} predictive states at depth {len(path):,}")
            else:
                closed = True
    except UndecidedError as error:
        reason = str(error)
    reached = len(found[-1].history) if found else 0
    return Beliefs(len(found), closed, reached, tuple(found), Verdict.UNKNOWN if reason else None, reason)


def _distinct(automaton: Automaton) -> Iterator[tuple[Path, Vector]]:
    """Breadth first. Histories with one predictive state have the same successors, so one is extended."""
    yield (), automaton.start
    tests = closure(automaton.reversed()).space.columns()
    seen = {direction(times(automaton.start, tests))}
    queue: deque[tuple[Path, Vector]] = deque([((), automaton.start)])
    while queue:
        path, belief = queue.popleft()
        for letter, image in automaton.images(belief):
            tick()
            if (key := direction(times(image, tests))) not in seen:
                seen.add(key)
                queue.append(((*path, letter), scaled(image, 1 / total(image))))
                yield queue[-1]
