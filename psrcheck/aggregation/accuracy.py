"""Accuracy and homomorphism, Equations 2 and 3 of Talvitie, Wolfe and Singh, for all lengths.

With x the row of a history and y that of its set history, p(T|h) = p(T|H) reads (x·w)(y·1) = (x·1)(y·w), which
also holds when the history is impossible. That is linear in x ⊗ y, so one closure decides it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from psrcheck.aggregation.invariants import coarse_invariant
from psrcheck.aggregation.set_tests import SetTests
from psrcheck.budget import Progress, budget, tick
from psrcheck.dynamics.automata import aggregated, automaton_of, observable_part
from psrcheck.errors import InputError, UndecidedError, shown
from psrcheck.linalg.automaton import Automaton, Path, Product, Walk
from psrcheck.linalg.closure import Closure, closure
from psrcheck.linalg.field import Vector, export
from psrcheck.linalg.sparse import dot, total
from psrcheck.linalg.subspace import Subspace
from psrcheck.model.generic import Generic
from psrcheck.model.labels import set_text
from psrcheck.model.partition import Blocks, Partition, PartitionLike, block_numbers
from psrcheck.model.results import INTERNAL, Decision, Verdict, Witness
from psrcheck.model.system import System
from psrcheck.model.words import Letter, word_of


class Proof(NamedTuple):
    """Why a partition is accurate.

    With neither field, no block holds two observations that follow one action. `coarse` is the space U of
    `invariants`. `pairs` holds spaces L and R of columns, closed under single observations and under the
    blocks, and an invariant space that holds every (x·L) ⊗ (y·R), in the coordinates of their echelon bases.
    """

    coarse: Subspace | None = None
    pairs: tuple[Subspace, Subspace, Subspace] | None = None


class Disagreement(NamedTuple):
    """Two possible primitive histories in one set history that predict some test differently."""

    first: Path
    second: Path


@dataclass(frozen=True, kw_only=True)
class Accuracy(Generic, Decision):
    """Whether `refinement` is accurate for the set tests of `interest`. A homomorphism is its own interest."""

    witness: Witness | None = None
    question: str = field(metadata=INTERNAL, repr=False)
    refinement: Partition = field(metadata=INTERNAL, repr=False)
    interest: Partition = field(metadata=INTERNAL, repr=False)
    evidence: Proof | None = field(default=None, metadata=INTERNAL, repr=False, compare=False)


class Judge:
    """Decides accuracy against one space of tests, for as many partitions as a search tries."""

    def __init__(self, tests: SetTests) -> None:
        self.tests, self.primitive = tests, tests.primitive
        self.rows = Walk(self.primitive)

    @cached_property
    def observable(self) -> tuple[Closure, Automaton]:
        backward = closure(self.primitive.reversed())
        return backward, observable_part(backward)

    def decide(self, blocks: Blocks, *, shortest: bool = False) -> Proof | Disagreement:
        """With `shortest`, a disagreement has the shortest history, and among those the shortest test."""
        number = block_numbers(blocks)
        partner = {(a, (o,)): (a, blocks[number[o]]) for a, (o,) in self.primitive.letters}
        if len({(a, block[0]) for a, block in partner.values()}) == len(partner):
            return Proof()
        if (coarse := coarse_invariant(self.tests, blocks)) is not None:
            return Proof(coarse=coarse)
        lumped = aggregated(self.primitive, blocks)
        sets = Walk(lumped)

        def differs(path: Path) -> bool:
            row, set_row = self.rows[path], sets[tuple(partner[letter] for letter in path)]
            return self.tests.signature(row) != self.tests.signature(set_row)

        # Most failures show after one step, and finding those needs no closure.
        failure = self._failure_after([()], sets, number, blocks, shortest)
        if failure is None:
            right = closure(lumped.reversed())
            pairs = Product(self.observable[1], observable_part(right), partner)
            found = closure(pairs, stop=differs, shortest=shortest)
            if not found.stopped:
                return Proof(pairs=(self.observable[0].space, right.space, found.space))
            prefixes = [path for path in found.words if len(path) == len(found.words[-1]) - 1]
            failure = self._failure_after(prefixes, sets, number, blocks, shortest)
        assert failure is not None
        history, test = failure
        return Disagreement(
            *sorted((history, self._rival(history, test, [partner[x] for x in history], lumped)))
        )

    def _failure_after(
        self, prefixes: Iterable[Path], sets: Walk, number: dict[int, int], blocks: Blocks, shortest: bool
    ) -> tuple[Path, Path] | None:
        """A history, one step past a prefix, and a test on which it differs from its set history."""
        best: tuple[Path, Path] | None = None
        for prefix in prefixes:
            lumped = tuple((a, blocks[number[o]]) for a, (o,) in prefix)
            set_rows = {
                (a, block[0]): (row, self.tests.signature(row))
                for (a, block), row in sets.maps.images(sets[lumped])
            }
            tried = set()
            for (a, (o,)), row in self.primitive.images(self.rows[prefix]):
                step, signature = (a, blocks[number[o]][0]), self.tests.signature(row)
                set_row, set_signature = set_rows[step]
                if signature == set_signature or (step, signature) in tried:
                    continue
                tried.add((step, signature))
                below = len(best[1]) if best else None
                if found := self.tests.separating(row, set_row, shortest=shortest, below=below):
                    best = (*prefix, (a, (o,))), found[0]
                    if not shortest or len(best[1]) == 1:
                        return best
        return best

    def _rival(self, history: Path, test: Path, set_history: list[Letter], lumped: Automaton) -> Path:
        """A member of the set history that differs from `history` on `test`.

        With c = p(test | history) and f = M[test]·1 − c, the set history has y·f ≠ 0. That is a sum over its
        members, so at each step some observation of the block keeps it nonzero. The history's own comes first.
        """
        row, column = self.rows[history], Walk(self.tests.backward)[test[::-1]]
        value = dot(row, column) / total(row)
        differences = {i: column.get(i, 0) - value for i in range(lumped.size)}
        backward = lumped.reversed()
        forms: list[Vector] = [{i: entry for i, entry in differences.items() if entry}]
        for letter in reversed(set_history[1:]):
            tick()
            forms.append(backward.image(forms[-1], letter))
        row, rival = self.primitive.start, []
        for (action, (own,)), letter, form in zip(history, set_history, reversed(forms), strict=True):
            for o in (own, *letter[1]):
                moved = self.primitive.image(row, (action, (o,)))
                if dot(moved, form):
                    break
            row = moved
            rival.append((action, (o,)))
        return tuple(rival)

    def witness(self, system: System, disagreement: Disagreement, *, shortest: bool = True) -> Witness:
        """The disagreement in the user's labels, with a test and its two predictions."""
        first, second = disagreement
        found = self.tests.separating(self.rows[first], self.rows[second], shortest=shortest)
        assert found is not None
        test, one, other = found
        histories = word_of(system, first), word_of(system, second)
        return Witness(histories, word_of(system, test), (export(one), export(other)))


def judge_of(system: System, interest: Partition, test_length: int | None = None) -> Judge:
    return Judge(SetTests(automaton_of(system), interest.indices, test_length))


def refinement_of(system: System, refinement: PartitionLike | None) -> Partition:
    """The partition, which defaults to that of interest and must refine it."""
    interest, partition = system.partition(), system.partition(refinement)
    number = block_numbers(interest.indices)
    for block in partition.indices:
        for o in block:
            if number[o] != number[block[0]]:
                pair = set_text((system.observations[block[0]], system.observations[o]))
                raise InputError(
                    f"the partition {shown(partition)} does not refine the partition of interest, which "
                    f"tells {pair} apart; put those in different blocks",
                    "not-a-refinement",
                )
    return partition


def check_accuracy(
    system: System,
    *,
    refinement: PartitionLike | None = None,
    interest: PartitionLike | None = None,
    timeout: float | None = None,
    progress: Progress | None = None,
) -> Accuracy:
    """Equation 2: whether all histories in a set history of `refinement` agree on every set test of interest.

    It covers every length in polynomial time: at worst one closure in n² dimensions. A witness has the
    shortest history, and then the shortest test.

    >>> import psrcheck
    >>> grid = psrcheck.load("grid:3")
    >>> psrcheck.check_accuracy(grid, refinement="1,4,7|2,5,8|3,6,9").verdict
    'holds'
    >>> witness = psrcheck.check_accuracy(grid).witness
    >>> witness.histories, witness.test
    ((<Word n 1>, <Word n 2>), <Word e rest>)
    """
    system = system.with_interest(interest)
    with budget(timeout, progress):
        return _check(system, refinement_of(system, refinement), system.partition(), "accurate")


def check_homomorphism(
    system: System,
    *,
    refinement: PartitionLike | None = None,
    interest: PartitionLike | None = None,
    timeout: float | None = None,
    progress: Progress | None = None,
) -> Accuracy:
    """Equation 3: whether `refinement` is accurate for its own set tests. It costs what accuracy does.

    >>> import psrcheck
    >>> psrcheck.check_homomorphism(psrcheck.load("grid:3"), refinement="corner").verdict
    'fails'
    """
    system = system.with_interest(interest)
    partition = system.partition(refinement)
    with budget(timeout, progress):
        return _check(system, partition, partition, "homomorphism")


def _check(system: System, refinement: Partition, interest: Partition, question: str) -> Accuracy:
    blank = Accuracy(verdict=Verdict.UNKNOWN, question=question, refinement=refinement, interest=interest)
    try:
        judge = judge_of(system, interest)
        outcome = judge.decide(refinement.indices, shortest=True)
        if isinstance(outcome, Proof):
            return replace(blank, verdict=Verdict.HOLDS, evidence=outcome)
        return replace(blank, verdict=Verdict.FAILS, witness=judge.witness(system, outcome))
    except UndecidedError as error:
        return replace(blank, reason=str(error))
