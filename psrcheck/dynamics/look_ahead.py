"""Counting predictive states modulo a prime, to see early that there are too many to list.

Rows that predict some irregular combination of the tests differently modulo the prime do so over ℚ. So the count is
never too high. It is about fifty times quicker than the exact search, whose numbers grow at each step.
"""

from collections import deque
from random import Random

import numpy as np

from psrcheck.budget import tick
from psrcheck.linalg import modular
from psrcheck.linalg.automaton import Automaton
from psrcheck.linalg.field import Matrix
from psrcheck.linalg.modular_spans import Table, dense_residues
from psrcheck.linalg.sparse import dot

WORK = 10**8
"""The most entries that are read, which takes about a second. Each row costs as much as 5,000 more.

Those read for a row that fills a tenth of the states do not count, as the exact search would take far longer.
"""


def has_more_states(
    automaton: Automaton, tests: Matrix, limit: float, depth: float, *, by_entries: bool = False
) -> bool:
    """Whether the histories of up to `depth` steps are proved to reach more than `limit` predictive states.

    With `by_entries`, each counts once for every entry of its row.
    """
    prime, size, source = modular.PRIMES[0], automaton.size, Random(0)
    mixes = [{k: source.randrange(1, prime) for k in range(size)} for _ in range(2)]
    columns = [automaton.final, *({i: dot(row, mix) for i, row in tests.items()} for mix in mixes)]
    try:
        table, start = Table(automaton, prime), dense_residues(automaton.start, size, prime)
        by_cell = [dense_residues(column, size, prime)[table.columns] for column in columns]
    except modular.UnusableError:
        return False
    seen: set[tuple[int, int]] = set()
    count, work, queue = 0, 0, deque([(0, np.arange(size), start)])
    while queue and count <= limit and queue[0][0] < depth and work < WORK:
        tick()
        (length, places, values), row = queue.popleft(), np.zeros(size, dtype=np.int64)
        row[places] = values
        work += 5_000 + automaton.entries * (10 * int(np.count_nonzero(values)) < size)
        cells = table.cells(row)
        masses, first, second = (table.by_letter(cells * column) % prime for column in by_cell)
        for number in np.flatnonzero(masses).tolist():
            inverse = pow(int(masses[number]), -1, prime)
            if (
                key := (int(first[number]) * inverse % prime, int(second[number]) * inverse % prime)
            ) not in seen:
                seen.add(key)
                own = table.cells_of(number)
                if length + 1 < depth:
                    queue.append((length + 1, table.columns[own], cells[own].copy()))
                count += int(np.count_nonzero(cells[own])) if by_entries else 1
    return count > limit
