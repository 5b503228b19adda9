"""What a search has learned about which observations may not share a block, with a witness for each fact."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from psrcheck.aggregation.accuracy import Disagreement, Judge
from psrcheck.budget import tick
from psrcheck.dynamics.set_tests import SetTests
from psrcheck.linalg.automaton import Path
from psrcheck.linalg.field import Vector
from psrcheck.linalg.sparse import are_multiples, vector_key
from psrcheck.model.bit_sets import components, mask_of
from psrcheck.model.partition import Blocks, block_numbers


class Probe(NamedTuple):
    """The histories `before · action o · after`. `classes[o]` numbers the predictions of each possible one."""

    before: Path
    action: int
    after: Path
    classes: dict[int, int]

    def history(self, o: int) -> Path:
        return (*self.before, (self.action, (o,)), *self.after)

    def separates(self, one: int, other: int) -> bool:
        return one in self.classes and other in self.classes and self.classes[one] != self.classes[other]


class _Classes:
    """Numbers for rows, which two share exactly when they agree on the tests.

    Noisy observations mostly differ on the very next step. So the tests are not closed until that leaves a doubt.
    """

    def __init__(self, tests: SetTests) -> None:
        self._tests = tests
        self._by_next_step: dict[str, tuple[int, Vector]] = {}
        self._by_signature: dict[Hashable, int] = {}

    def number(self, row: Vector) -> int:
        tests, early, numbers = self._tests, self._by_next_step, self._by_signature
        if not tests.is_closed:
            number, first = early.setdefault(vector_key(tests.next_predictions(row)), (len(early), row))
            if first is row or are_multiples([first, row]):
                return number
        if not numbers:
            numbers |= {tests.signature(first): number for number, first in early.values()}
        return numbers.setdefault(tests.signature(row), len(numbers))


class Conflicts:
    """`masks[o]` holds the observations that are known to have a violation with o.

    A disagreement at several steps forces no one split. It is kept whole, as a set of pairs that may not
    all be merged.
    """

    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self._room = block_numbers(judge.tests.ceiling)
        self.masks = [0] * len(self._room)
        self.probes: list[Probe] = []
        self.joint: list[tuple[set[tuple[int, int]], Disagreement]] = []
        self._classes = _Classes(judge.tests)

    def probe(self, before: Path, action: int | None = None, after: Path = ()) -> None:
        """Compare all observations at one step of a history at once, for one action or for each."""
        primitive, tests = self.judge.primitive, self.judge.tests
        found: dict[int, dict[int, int]] = {}
        for (a, (o,)), row in primitive.images(self.judge.rows[before]):
            if action in (None, a) and len(tests.ceiling[self._room[o]]) > 1:
                tick()
                for letter in after:
                    row = primitive.image(row, letter)
                if row:
                    found.setdefault(a, {})[o] = self._classes.number(row)
        for a, classes in found.items():
            self.keep(Probe(before, a, after, classes))

    def keep(self, probe: Probe) -> None:
        self.probes.append(probe)
        groups: dict[int, dict[int, list[int]]] = {}
        for o, number in probe.classes.items():
            groups.setdefault(self._room[o], {}).setdefault(number, []).append(o)
        for group in groups.values():
            everyone = mask_of(o for alike in group.values() for o in alike)
            for alike in group.values():
                others = everyone ^ mask_of(alike)
                for o in alike:
                    self.masks[o] |= others

    def learn(self, disagreement: Disagreement) -> None:
        """Keep a disagreement, and probe the hybrids of its histories, as in Lemma 2, for violations."""
        first, second = disagreement
        steps = [k for k in range(len(first)) if first[k] != second[k]]
        for k in steps:
            self.probe(first[:k], first[k][0], second[k + 1 :])
        pairs = {(first[k][1][0], second[k][1][0]) for k in steps}
        if not any(self.masks[one] >> other & 1 for one, other in pairs):
            self.joint.append((pairs, disagreement))

    def jointly_refuted(self, blocks: Blocks) -> Iterator[tuple[set[tuple[int, int]], Disagreement]]:
        """The kept disagreements that lie inside one set history of `blocks`."""
        number = block_numbers(blocks) if self.joint else {}
        return (entry for entry in self.joint if all(number[one] == number[other] for one, other in entry[0]))

    def violation(self, one: int, other: int) -> Disagreement:
        """The first violation found for a pair that `masks` lists."""
        probe = next(probe for probe in self.probes if probe.separates(one, other))
        return Disagreement(probe.history(one), probe.history(other))


def first_step_splits(judge: Judge, blocks: Blocks) -> tuple[Blocks, Conflicts]:
    """`blocks`, split wherever violations at the first step force it, and those violations."""
    conflicts = Conflicts(judge)
    conflicts.probe(())
    return components(blocks, lambda o: ~conflicts.masks[o]), conflicts
