"""The ranks of the system dynamics matrix, the set test matrix and the aggregate matrix."""

from dataclasses import dataclass, field
from typing import NamedTuple

from psrcheck.budget import Progress, budget
from psrcheck.dynamics.automata import aggregated, automaton_of, observable_part, reachable_part
from psrcheck.linalg.automaton import Automaton, Path
from psrcheck.linalg.closure import closure, with_shortest_words
from psrcheck.model.generic import Generic
from psrcheck.model.partition import Partition, PartitionLike
from psrcheck.model.results import INTERNAL, OPTIONAL, Result
from psrcheck.model.system import System
from psrcheck.model.words import Word, word_of


@dataclass(frozen=True)
class Rank(Generic, Result):
    """n, with shortest core tests and histories, and n̄ and n̂ if there is a partition of interest."""

    dimension: int
    core_tests: tuple[Word, ...]
    core_histories: tuple[Word, ...]
    set_test_dimension: int | None = field(default=None, metadata=OPTIONAL)
    aggregate_dimension: int | None = field(default=None, metadata=OPTIONAL)
    interest: Partition | None = field(default=None, metadata=INTERNAL, repr=False)


class Core(NamedTuple):
    """Shortest core tests and histories, and the automaton on the span of the histories."""

    tests: tuple[Path, ...]
    histories: tuple[Path, ...]
    reachable: Automaton


def hankel_rank(automaton: Automaton) -> int:
    """The rank of the matrix of the automaton's values, prefixes by suffixes."""
    return len(closure(reachable_part(automaton).reversed()).words)


def core_of(automaton: Automaton) -> Core:
    forward = closure(automaton)
    reachable = automaton.restricted(forward.space)
    backward = closure(reachable.reversed(), shortest=True)
    if len(backward.words) < reachable.size:
        forward = closure(observable_part(backward))
    return Core(tuple(path[::-1] for path in backward.words), with_shortest_words(forward).words, reachable)


def dimension(system: System, *, of: PartitionLike | None = None, timeout: float | None = None) -> int:
    """The linear dimension: the rank of p(t|h) over all histories and tests, of every length.

    With `of`, it is that of the system aggregated by that partition. The cost is two closures, each at most
    cubic in the number of states. Raises `UndecidedError` if time runs out.

    >>> import psrcheck
    >>> grid = psrcheck.load("grid:3")
    >>> psrcheck.dimension(grid), psrcheck.dimension(grid, of="columns")
    (9, 3)
    """
    with budget(timeout):
        if of is None:
            return hankel_rank(automaton_of(system))
        # The rank is the same from either side, and an aggregate's tests span far less than its histories.
        return hankel_rank(automaton_of(system, system.partition(of).indices).reversed())


def set_test_dimension(
    system: System, *, interest: PartitionLike | None = None, timeout: float | None = None
) -> int:
    """n̄: the rank of p(T|h) over primitive histories and the set tests of interest (Talvitie et al., 3.1).

    >>> import psrcheck
    >>> psrcheck.set_test_dimension(psrcheck.load("grid:4"))
    4
    """
    blocks = system.partition(interest).indices
    with budget(timeout):
        return len(closure(aggregated(reachable_part(automaton_of(system)), blocks).reversed()).words)


def rank(
    system: System,
    *,
    interest: PartitionLike | None = None,
    timeout: float | None = None,
    progress: Progress | None = None,
) -> Rank:
    """The linear dimension with core tests and histories, and n̄ and n̂ for the partition of interest.

    The core tests are a basis of the columns, and the core histories of the rows. Each list starts with the
    empty word, and no basis has a shorter k-th word, for any k.

    >>> import psrcheck
    >>> result = psrcheck.rank(psrcheck.load("tiger"))
    >>> result.dimension, result.core_tests
    (2, (<Word (empty)>, <Word listen tiger-left>))
    """
    system = system.with_interest(interest)
    with budget(timeout, progress):
        core = core_of(automaton_of(system))
        tests, histories = (tuple(word_of(system, path) for path in paths) for paths in core[:2])
        if system.interest is None:
            return Rank(len(tests), tests, histories)
        set_tests = closure(aggregated(core.reachable, system.interest.indices).reversed())
        aggregate = closure(observable_part(set_tests))
        return Rank(len(tests), tests, histories, len(set_tests.words), len(aggregate.words), system.interest)
