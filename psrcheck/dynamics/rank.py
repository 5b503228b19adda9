"""The rank of a matrix of predictions, with a row for each history and a column for each test.

An entry is, up to the scale of its row, a history's row times a test's column. The span of the rows may hold
directions that no test sees, and that of the columns directions that no history reaches. So the automaton is
first cut down to the span of its rows, and the columns are closed there: their dimension is the rank.
"""

from flint import nmod_mat

from psrcheck.budget import tick
from psrcheck.dynamics.automata import aggregated, observable_part
from psrcheck.dynamics.reduction import bisimulation_to_use, lifted, reduced
from psrcheck.linalg.automaton import Automaton, Path
from psrcheck.linalg.closure import FACTORED_FROM, Closure, closure, with_shortest_words
from psrcheck.linalg.dense import dense_row
from psrcheck.linalg.sparse import times
from psrcheck.linalg.subspace import Subspace, is_rational
from psrcheck.model.partition import Blocks

PRIME = 2**31 - 1
ONE_LETTER_FROM = 10


class Histories:
    """The span of an automaton's rows, on which the rank of any space of tests can be taken."""

    def __init__(self, automaton: Automaton) -> None:
        if automaton.size >= FACTORED_FROM:
            automaton = automaton.factored()
        self.closure = closure(automaton)
        self.reachable = automaton.restricted(self.closure.space)

    def tests(self, blocks: Blocks | None = None, *, shortest: bool = False) -> Closure:
        """Independent columns, for the set tests of `blocks` or else for the automaton's own. Words are reversed."""
        letters = self.reachable if blocks is None else aggregated(self.reachable, blocks)
        return closure(letters.reversed(), shortest=shortest)

    def rank(self, blocks: Blocks | None = None) -> int:
        return len(self.tests(blocks).words)

    def core(self) -> tuple[tuple[Path, ...], tuple[Path, ...]]:
        """Shortest core tests, and shortest core histories."""
        backward = self.tests(shortest=True)
        # Independent rows are independent in the matrix only once the directions that no test sees are gone.
        is_observable = len(backward.words) == self.reachable.size
        forward = self.closure if is_observable else closure(observable_part(backward))
        return tuple(path[::-1] for path in backward.words), with_shortest_words(forward).words


def rank_of(primitive: Automaton, histories: Blocks | None = None, tests: Blocks | None = None) -> int:
    """The rank for all lengths. Each side has the blocks given, or else single observations.

    Where the histories are aggregated, their blocks must refine those of the tests.
    """
    if histories is None:
        if tests is None and one_letter_has_full_rank(primitive):
            return primitive.size
        return Histories(reduced(primitive)).rank(tests)
    lumped = reduced(aggregated(primitive, histories))
    # The rank is the same from either side, and an aggregate's tests span far less than its histories.
    return Histories(lumped.reversed()).rank() if histories == tests else Histories(lumped).rank(tests)


def one_letter_has_full_rank(automaton: Automaton) -> bool:
    """Whether the repeats of the first letter, if its matrix is dense, prove the rank to be the number of states.

    They do for nearly every dense system. A minor that is not 0 modulo a prime is not 0, and no other letter is read.
    """
    size, matrix = automaton.size, next(iter(automaton.matrices.values()), {})
    if size < ONE_LETTER_FROM or 2 * sum(map(len, matrix.values())) < size**2:
        return False
    rows = [automaton.start, automaton.final, *(matrix.get(i, {}) for i in range(size))]
    if not is_rational(rows):
        return False
    try:
        row, column, step = (
            nmod_mat([dense_row(each, size) for each in part], PRIME)
            for part in (rows[:1], rows[1:2], rows[2:])
        )
    except ZeroDivisionError:
        return False
    column, values = column.transpose(), []
    for _ in range(2 * size - 1):
        tick()
        values.append((row * column)[0, 0])
        row = row * step
    return bool(nmod_mat([values[k : k + size] for k in range(size)], PRIME).rank() == size)


def rank_evidence(automaton: Automaton, tests: Blocks | None) -> tuple[tuple[Path, ...], Subspace, Closure]:
    """Histories that attain the rank, an invariant space that holds every row, and the columns closed on that space.

    The space is over the automaton's own states, however the search reduced them.
    """
    merged = bisimulation_to_use(automaton)
    found = closure(merged.quotient if merged else automaton)
    rows = lifted(merged, found.space) if merged else found.space
    restricted = automaton.restricted(rows)
    return (
        found.words,
        rows,
        closure((restricted if tests is None else aggregated(restricted, tests)).reversed()),
    )


def rank_between(rows: Subspace, columns: Subspace) -> int:
    """The rank of the products of some rows with some columns. Unlike `Histories`, neither need be closed."""
    table = columns.columns()
    return len(Subspace(times(row, table) for row in rows.basis()))
