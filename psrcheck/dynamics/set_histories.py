"""The pair closure: whether every history predicts some tests as its set history does.

Let x be the row of a history, y that of its set history, and w the column of a test. They predict the test
alike when (x·w)(y·1) = (x·1)(y·w), which also holds if the history is impossible. That is linear in x ⊗ y, so
it holds for every history once it holds on a basis of the span of those products: one closure decides it.
"""

from collections.abc import Callable, Hashable
from functools import cached_property, partial
from itertools import count

from psrcheck.budget import tick
from psrcheck.dynamics.automata import aggregated
from psrcheck.dynamics.column_spaces import Observed
from psrcheck.linalg.automaton import Automaton, Path, Product, Walk
from psrcheck.linalg.closure import Closure, closure
from psrcheck.linalg.field import ZERO, Matrix, Scalar, Vector
from psrcheck.linalg.levels import misses_nothing
from psrcheck.linalg.sparse import dot, times, total
from psrcheck.linalg.subspace import Subspace
from psrcheck.model.partition import Blocks, block_numbers, leaders
from psrcheck.model.words import Letter


class SetHistories:
    """Each history of `rows` beside its set history, which has each observation's block in its place.

    With `actions`, the set history does not tell apart the actions in one of those blocks either.
    """

    def __init__(self, rows: Walk, blocks: Blocks, actions: Blocks | None = None) -> None:
        assert isinstance(rows.maps, Automaton)
        self.rows, self.primitive, self.blocks, self.actions = rows, rows.maps, blocks, actions
        number, leader = block_numbers(blocks), leaders(actions)
        self.partner = {
            (a, seen): (leader.get(a, a), blocks[number[seen[0]]]) for a, seen in self.primitive.letters
        }

    @cached_property
    def merges_nothing(self) -> bool:
        """Whether each set history has just one member."""
        return len(set(self.partner.values())) == len(self.partner)

    @cached_property
    def lumped(self) -> Automaton:
        """The automaton whose words are set histories."""
        return aggregated(self.primitive, self.blocks, self.actions)

    @cached_property
    def _set_rows(self) -> Walk:
        return Walk(self.lumped)

    def set_history(self, history: Path) -> Path:
        return tuple(self.partner[letter] for letter in history)

    def members(self, letter: Letter) -> list[Letter]:
        """The steps that the set history does not tell from `letter`."""
        return self._members[self.partner[letter]]

    @cached_property
    def _members(self) -> dict[Letter, list[Letter]]:
        found: dict[Letter, list[Letter]] = {}
        for letter, step in self.partner.items():
            found.setdefault(step, []).append(letter)
        return found

    def set_row(self, history: Path) -> Vector:
        return self._set_rows[self.set_history(history)]

    def difference(self, history: Path, column: Vector) -> Scalar:
        """(x·w)(y·1) − (x·1)(y·w), which is 0 when the history predicts the test as its set history does."""
        x, y = self.rows[history], self.set_row(history)
        return dot(x, column) * total(y) - total(x) * dot(y, column)

    def pairs(self, reduced: tuple[Automaton, Automaton] | None = None) -> Product:
        """The maps that move x ⊗ y. `reduced` gives the two automata in coordinates that keep all their tests."""
        return Product(*(reduced or (self.primitive, self.lumped)), self.partner)

    def search(
        self,
        signature: Callable[[Vector], Hashable],
        *,
        shortest: bool,
        reduced: tuple[Automaton, Automaton] | None = None,
    ) -> Closure:
        """The closure of the pairs, stopped at the first history whose signature is not its set history's.

        `signature` stands for the space of tests: two rows share it when they are proportional on that space.
        """
        found = closure(self.pairs(reduced), stop=partial(self._differs, signature))
        return self.shortened(found, signature) if shortest and found.stopped else found

    def sample(
        self, signature: Callable[[Vector], Hashable], reduced: tuple[Automaton, Automaton]
    ) -> Closure:
        """`search`, testing only the 1st, 2nd, 4th, 8th... word. If it does not stop, `agree` has the last word."""
        numbers = count(1)
        return closure(
            self.pairs(reduced),
            stop=lambda path: next(numbers).bit_count() == 1 and self._differs(signature, path),
        )

    def shortened(self, found: Closure, signature: Callable[[Vector], Hashable]) -> Closure:
        """A search that stopped, with its last word proved to be as short as it can be."""
        if found.shortest or misses_nothing(found.maps, found.words):
            return found._replace(shortest=True)
        return closure(found.maps, stop=partial(self._differs, signature), shortest=True)

    def _differs(self, signature: Callable[[Vector], Hashable], history: Path) -> bool:
        return signature(self.rows[history]) != signature(self.set_row(history))


def agree(pairs: Subspace, left: Observed, right: Observed, tests: Matrix) -> bool:
    """Whether (x·w)(y·1) = (x·1)(y·w) on all of a space of pairs, for each column w of `tests`.

    Both sides' spaces hold w, and its coordinates in each are its entries at the pivots.
    """
    lefts, rights = left.space.pivots, right.space.pivots
    for vector in pairs.basis():
        tick()
        row: Vector = {}
        for index, value in vector.items():
            i, j = divmod(index, len(rights))
            row[lefts[i]] = row.get(lefts[i], ZERO) + value * right.automaton.final.get(j, ZERO)
            row[rights[j]] = row.get(rights[j], ZERO) - value * left.automaton.final.get(i, ZERO)
        if times({i: value for i, value in row.items() if value}, tests):
            return False
    return True
