"""The linear equations of a Markov chain, v = rows · v, solved by eliminating one state at a time.

A row may have an entry at `CONSTANT`, where v is 1. The other entries are those of a chain that is left in the end,
by a discount or through a state that was taken out, or those of its transpose. Substitution keeps that so, and
therefore no pivot is 0, in whichever order the states are taken.
"""

from collections import Counter, defaultdict
from heapq import heapify, heappop, heappush
from itertools import chain
from math import lcm

from flint import fmpq_mat

from psrcheck.budget import Meter, tick
from psrcheck.linalg.field import ONE, ZERO, Matrix, Scalar, Vector
from psrcheck.linalg.sparse import add_multiple, scaled, size_of, times
from psrcheck.linalg.subspace import is_rational

CONSTANT = -1
_START = -(2**62)


def before_cycles(rows: Matrix) -> list[int]:
    """The states that no cycle leads to, each before those in its row."""
    users = Counter(chain.from_iterable(rows.values()))
    order = [state for state in rows if not users[state]]
    for state in order:
        for used in rows[state]:
            users[used] -= 1
            if not users[used] and used in rows:
                order.append(used)
    return order


def solution(rows: Matrix, storage: Meter) -> Vector:
    """v, without its zeros. `rows` is used up."""
    return {state: row[CONSTANT] for state, row in solutions(rows, storage).items() if row}


def solutions(rows: Matrix, storage: Meter) -> Matrix:
    """v for many right-hand sides, each at a negative index as `CONSTANT` is: a row of them for each state.

    `storage` pays for the equations and, if there are several sides, for those rows.
    """
    units = {side: {side: ONE} for row in rows.values() for side in row if side < 0}
    eliminated = {state: rows.pop(state) for state in before_cycles(rows)}
    values = units | _Elimination(rows, storage, eliminated).run()
    for state, row in reversed(eliminated.items()):
        values[state] = times(row, values)
        storage.charge(size_of(values[state].values()) if len(units) > 1 else 0)
    return {state: row for state, row in values.items() if state >= 0}


def solution_at(start: Vector, rows: Matrix, storage: Meter) -> Scalar:
    """start · v, which takes less memory and arithmetic than all of v. `rows` is used up."""
    rows[_START] = dict(start)
    return _Elimination(rows, storage, None).run()[_START].get(CONSTANT, ZERO)


def is_worth_eliminating(users: int, entries: int) -> bool:
    """Whether substituting a row of `entries` into `users` others leaves the equations no larger.

    Those steps solve paths, trees and rings of any size. Where rows fill up, FLINT's dense p-adic solver is faster
    by orders of magnitude, since it never reduces a long fraction.
    """
    return users * entries <= users + entries


class _Elimination:
    """`users[i]` are the rows with an entry at i. The rows that are taken out go to `eliminated`, if it is given."""

    def __init__(self, rows: Matrix, storage: Meter, eliminated: Matrix | None) -> None:
        self.rows, self.storage, self.eliminated = rows, storage, eliminated
        self.users = defaultdict[int, set[int]](set, {state: set() for state in rows})
        storage.charge(sum(map(len, rows.values())))
        for state, row in rows.items():
            for used in row:
                self.users[used].add(state)

    def run(self) -> Matrix:
        """The solutions at the states that are left. States are eliminated, cheapest first, until FLINT takes over."""
        over_rationals = all(is_rational([row]) for row in self.rows.values())
        queue = [(self._cost(state), state) for state in self.rows if state != _START]
        heapify(queue)
        while queue:
            cost, state = heappop(queue)
            if state not in self.rows or cost != self._cost(state):
                continue
            tick(f"{len(self.rows):,} equations left")
            is_cheap = is_worth_eliminating(*self._degrees(state))
            if over_rationals and not is_cheap and self.storage.has_room(len(self.rows) ** 2):
                return self._solve_densely()
            for changed in self._eliminate(state) - {_START, CONSTANT}:
                heappush(queue, (self._cost(changed), changed))
        return self.rows

    def _degrees(self, state: int) -> tuple[int, int]:
        row = self.rows[state]
        return len(self.users[state]) - (state in row), len(row) - (state in row) - (CONSTANT in row)

    def _cost(self, state: int) -> int:
        users, entries = self._degrees(state)
        return users * entries - users - entries

    def _eliminate(self, state: int) -> set[int]:
        """Substitute a state's equation into the others, and give the states whose cost that may change."""
        row, users = self.rows.pop(state), self.users.pop(state) - {state}
        if self.eliminated is None:
            self.storage.charge(-size_of(row.values()) - len(row))
        if loop := row.pop(state, None):
            row = scaled(row, 1 / (1 - loop))
        if self.eliminated is not None:
            self.eliminated[state] = row
        for used in row:
            self.users[used].discard(state)
            self.users[used] |= users
        for user in users:
            target = self.rows[user]
            before = size_of(target[i] for i in (state, *row) if i in target) + len(target)
            add_multiple(target, target.pop(state), row)
            self.storage.charge(size_of(target[i] for i in row if i in target) + len(target) - before)
        return (users | row.keys()) & self.rows.keys()

    def _solve_densely(self) -> Matrix:
        place = {state: k for k, state in enumerate(self.rows)}
        size = len(place)
        sides = sorted({i for row in self.rows.values() for i in row if i < 0})
        column = {side: k for k, side in enumerate(sides)}
        # FLINT clears each row's denominators, and holds the whole matrix modulo enough primes for the longest.
        denominators = (lcm(*(int(x.q) for i, x in row.items() if i >= 0)) for row in self.rows.values())
        self.storage.require_room(size * max(size, len(sides)) * size_of([max(denominators)]))
        matrix, constants = fmpq_mat(size, size), fmpq_mat(size, len(sides))
        for state, row in self.rows.items():
            tick()
            matrix[place[state], place[state]] = ONE
            for used, value in row.items():
                if used < 0:
                    constants[place[state], column[used]] = value
                else:
                    matrix[place[state], place[used]] -= value
        solved = matrix.solve(constants) if sides else constants
        return {
            state: {side: value for side, c in column.items() if (value := solved[k, c])}
            for state, k in place.items()
        }
