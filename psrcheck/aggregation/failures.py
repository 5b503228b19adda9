"""Finding a history that predicts some test differently from its set history, and a member of that to blame."""

from collections.abc import Hashable, Iterable, Iterator
from typing import TypeAlias

from psrcheck.budget import tick
from psrcheck.dynamics.set_histories import SetHistories
from psrcheck.dynamics.set_tests import SetTests
from psrcheck.linalg.automaton import Path
from psrcheck.linalg.field import Vector
from psrcheck.linalg.sparse import are_multiples, direction, dot, total

LISTED_FROM = 250
READINGS = 4
"""If the matrices have this many entries, histories are listed for as much work as reading them that many times."""

Mismatch: TypeAlias = tuple[Path, Path]
"""A history, and a test on which it differs from its set history."""


class Failures:
    """The searches for a failure of one partition that need no pair closure."""

    def __init__(self, tests: SetTests, sets: SetHistories) -> None:
        self.tests, self.sets, self.primitive, self.rows = tests, sets, tests.primitive, tests.rows

    def immediate(self) -> Mismatch | None:
        """A shortest failure, if it is found without closing the span of the tests.

        Only a history whose row is no multiple of its set history's can fail. The shortest of those are tried.
        """
        predictions = self.tests.next_predictions
        for level in self._levels():
            doubtful: list[tuple[Path, Vector, Vector]] = []
            expected: dict[Path, Vector] = {}
            for history, row, set_row in self._parted(level):
                if (key := self.sets.set_history(history)) not in expected:
                    expected[key] = predictions(set_row)
                if found := self.tests.one_step_apart(predictions(row), expected[key]):
                    return history, found[0]
                doubtful.append((history, row, set_row))
            if doubtful:
                apart = self.tests.first_apart([each[1:] for each in doubtful])
                return (doubtful[apart[0]][0], apart[1]) if apart else None
        return None

    def short(self) -> tuple[list[Path], Mismatch] | None:
        """The first failure, and all that matter of the histories one step shorter, if it is soon reached."""
        for level in self._levels():
            if failure := self.after(level, shortest=False):
                return level, failure
        return None

    def _levels(self) -> Iterator[list[Path]]:
        """The histories of each length, without those whose two rows are multiples of an earlier one's.

        Most failures show after one step. In a large system, trying some more one by one costs far less than setting
        up a closure, and what that finds is shortest with no further proof.
        """
        level: list[Path] = [()]
        seen: set[Hashable] = set()
        work = READINGS * self.primitive.entries if self.primitive.entries >= LISTED_FROM else 0
        while level:
            yield level
            prefixes, level = level, []
            for prefix in prefixes if work else ():
                for letter, row in self.primitive.images(self.rows[prefix]):
                    set_row = self.sets.set_row(history := (*prefix, letter))
                    work -= len(history) + len(set_row)
                    if (key := (direction(row), direction(set_row))) not in seen:
                        seen.add(key)
                        level.append(history)
                        work -= self.primitive.work_of_images(row) + len(set_row)
                    if work <= 0:
                        return

    def _parted(self, prefixes: Iterable[Path]) -> Iterator[tuple[Path, Vector, Vector]]:
        """Each history one step past a prefix, its row and its set history's, unless the rows are multiples."""
        for prefix in prefixes:
            for letter, row in self.primitive.each_image(self.rows[prefix]):
                tick()
                set_row = self.sets.set_row(history := (*prefix, letter))
                if not are_multiples([row, set_row]):
                    yield history, row, set_row

    def after(self, prefixes: Iterable[Path], *, shortest: bool) -> Mismatch | None:
        """A history, one step past a prefix, and a test on which it differs from its set history."""
        best: Mismatch | None = None
        expected: dict[Path, Hashable] = {}
        tried = set()
        for history, row, set_row in self._parted(prefixes):
            if (key := self.sets.set_history(history)) not in expected:
                expected[key] = self.tests.signature(set_row)
            signature = self.tests.signature(row)
            if signature == expected[key] or (key, signature) in tried:
                continue
            tried.add((key, signature))
            below = len(best[1]) if best else None
            if found := self.tests.separating(row, set_row, shortest=shortest, below=below):
                best = history, found[0]
                if not shortest or len(best[1]) == 1:
                    break
        return best

    def rival(self, history: Path, test: Path) -> Path:
        """A member of the set history that differs from `history` on `test`.

        With c = p(test | history) and f = M[test]·1 − c, the set history has y·f ≠ 0. That is a sum over its
        members, so at each step some observation of the block keeps it nonzero. The history's own comes first.
        """
        row, column = self.rows[history], self.tests.column(test)
        value, set_history = dot(row, column) / total(row), self.sets.set_history(history)
        differences = {i: column.get(i, 0) - value for i in range(self.primitive.size)}
        forms: list[Vector] = [{i: entry for i, entry in differences.items() if entry}]
        for letter in reversed(set_history[1:]):
            tick()
            rows = self.sets.lumped.matrices[letter].items()
            forms.append({i: entry for i, moves in rows if (entry := dot(moves, forms[-1]))})
        row, rival = self.primitive.start, []
        for own, form in zip(history, reversed(forms), strict=True):
            for letter in (own, *self.sets.members(own)):
                moved = self.primitive.image(row, letter)
                if dot(moved, form):
                    break
            row = moved
            rival.append(letter)
        return tuple(rival)
