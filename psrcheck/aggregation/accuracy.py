"""Accuracy and homomorphism, Equations 2 and 3 of Talvitie, Wolfe and Singh, for all lengths.

A partition is accurate when every history predicts the tests as its set history does. The pair closure decides
that. It is the last resort, as it can have n² dimensions: a cheaper proof and a cheaper failure come first.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from psrcheck.aggregation.contexts import Contexts
from psrcheck.aggregation.failures import Failures, Mismatch
from psrcheck.aggregation.invariants import coarse_invariant
from psrcheck.aggregation.state_classes import determined_classes, pair_space
from psrcheck.dynamics.automata import aggregated
from psrcheck.dynamics.column_spaces import Observed, observed, whole_space
from psrcheck.dynamics.reduction import closure_within
from psrcheck.dynamics.set_histories import SetHistories, agree
from psrcheck.dynamics.set_tests import SetTests
from psrcheck.linalg.automaton import Automaton, Path
from psrcheck.linalg.closure import Closure
from psrcheck.linalg.subspace import Subspace
from psrcheck.model.partition import Blocks, refines

SAMPLED_FROM = 32
"""From this many dense states, the exact rows of a pair closure's words cost more than the closure itself."""
UNREDUCED_UP_TO = 3
"""Pairs of so few states are closed sooner than the columns of each side."""
CONTEXTS_PAST = 128
CONTEXTS_UP_TO = 400
"""Contexts are tried past so many states, and on the span of the rows if that has at most so many dimensions."""


class Proof(NamedTuple):
    """Why a partition is accurate.

    With no field, no block holds two observations that follow one action. `coarse` is the space U of
    `invariants`. `pairs` holds spaces L and R of columns, closed under single observations and under the
    blocks, and an invariant space that holds every (x·L) ⊗ (y·R), in the coordinates of their echelon bases.
    `classes` are those of `state_classes`, and `by_contexts` is the proof of `contexts`.
    """

    coarse: Subspace | None = None
    pairs: tuple[Subspace, Subspace, Subspace] | None = None
    classes: Blocks | None = None
    by_contexts: bool = False


class Disagreement(NamedTuple):
    """Two possible primitive histories in one set history that predict some test differently."""

    first: Path
    second: Path


class _Reductions:
    """The smaller forms of an automaton, the same for all whole spaces of tests. Each is made when first needed."""

    def __init__(self, tests: SetTests) -> None:
        self._tests, self._primitive = tests, tests.primitive

    @cached_property
    def observable(self) -> Observed:
        return _observed(self._tests, self._primitive)

    @cached_property
    def contexts(self) -> Contexts | None:
        """For a large sparse system, cut down to the span of its rows if that is small."""
        primitive = self._primitive
        if (
            primitive.size <= CONTEXTS_PAST
            or primitive.entries > 32 * primitive.size
            or not primitive.is_rational
        ):
            return None
        automaton = self.observable.automaton
        rows = closure_within(automaton, CONTEXTS_UP_TO)
        return Contexts(automaton.restricted(rows.space) if rows else automaton)


def _observed(tests: SetTests, steps: Automaton) -> Observed:
    """`observed`, with a space that holds the tests. If they are whole, the words of `steps` must span them."""
    if steps.size <= UNREDUCED_UP_TO:
        return Observed(whole_space(steps.size), steps)
    return observed(steps if tests.is_whole else tests.as_finals(steps))


class Judge:
    """Decides accuracy against one space of tests, for as many partitions as a search tries."""

    def __init__(self, tests: SetTests) -> None:
        self.tests, self.primitive, self.rows = tests, tests.primitive, tests.rows
        self._reductions = _Reductions(tests)

    def against(self, blocks: Blocks) -> "Judge":
        """A judge for other set tests, which shares what does not depend on them."""
        judge = Judge(SetTests(self.primitive, blocks, rows=self.rows))
        judge._reductions = self._reductions
        return judge

    @property
    def observable(self) -> Observed:
        """A space that holds all columns, and the automaton that knows a row only by its products with them."""
        return self._reductions.observable

    def cheap_proof(self, blocks: Blocks, actions: Blocks | None = None) -> Proof | None:
        """A proof of accuracy that needs no pair closure. `None` proves nothing either way."""
        sets = SetHistories(self.rows, blocks, actions)
        if sets.merges_nothing:
            return Proof()
        if (coarse := coarse_invariant(self.tests, blocks, actions)) is not None:
            return Proof(coarse=coarse)
        classes = determined_classes(self.tests, sets)
        return Proof(classes=classes) if classes else None

    def context_proof(self, blocks: Blocks, actions: Blocks | None = None) -> Proof | None:
        """Another such proof, which costs more, and so is tried only on large systems and after the cheap failures."""
        contexts = self._reductions.contexts if self._spans_the_tests(blocks, actions) else None
        return Proof(by_contexts=True) if contexts and contexts.prove(blocks) else None

    def checkable(self, proof: Proof, blocks: Blocks, actions: Blocks | None) -> Proof:
        """The proof in a form that a certificate can hold: one by classes or contexts becomes one by `pairs`."""
        if proof.classes:
            whole = whole_space(self.primitive.size)
            right = (
                _observed(self.tests, aggregated(self.primitive, blocks)).space
                if self._spans_the_tests(blocks, actions)
                else whole
            )
            return Proof(pairs=(whole, right, pair_space(proof.classes, right)))
        if proof.by_contexts:
            closed = self._close_pairs(SetHistories(self.rows, blocks))
            assert isinstance(closed, Proof)
            return closed
        return proof

    def _spans_the_tests(self, blocks: Blocks, actions: Blocks | None) -> bool:
        """Whether the words of set histories span the tests. If not, a set history needs all the columns.

        Only the set tests of a coarser partition are sums of those words. `_observed` adds tests that are not whole.
        """
        return actions is None and (not self.tests.is_whole or refines(blocks, self.tests.blocks))

    def _close_pairs(self, sets: SetHistories) -> Proof | Closure:
        """The proof, or else the search that stopped at a history."""
        left = self.observable
        right = (
            _observed(self.tests, sets.lumped)
            if self._spans_the_tests(sets.blocks, sets.actions)
            else Observed(left.space, aggregated(left.automaton, sets.blocks, sets.actions))
        )
        signature, reduced = self.tests.signature, (left.automaton, right.automaton)
        if self.primitive.size >= SAMPLED_FROM and self.primitive.is_dense:
            found = sets.sample(signature, reduced)
            if not found.stopped and agree(found.space, left, right, self.tests.columns):
                return Proof(pairs=(left.space, right.space, found.space))
        found = sets.search(signature, shortest=False, reduced=reduced)
        return found if found.stopped else Proof(pairs=(left.space, right.space, found.space))

    def decide(
        self,
        blocks: Blocks,
        *,
        shortest: bool = False,
        actions: Blocks | None = None,
        meanwhile: Callable[[Disagreement], None] | None = None,
    ) -> Proof | Disagreement:
        """With `shortest`, a disagreement has the shortest history, and among those the shortest test.

        Proving that can take longer than finding one, so `meanwhile` is given the first that is found.
        With `actions`, the set history merges the actions in each of those blocks too. Tests keep their own.
        """
        sets = SetHistories(self.rows, blocks, actions)
        is_own = actions is None and blocks == self.tests.blocks and sets.primitive is self.primitive
        if is_own and self.tests.is_whole and not sets.merges_nothing:
            sets.lumped = self.tests.lumped
        failures = Failures(self.tests, sets)
        is_worth_trying = (shortest or self.tests.is_out_of_reach) and not sets.merges_nothing
        if is_worth_trying and (failure := failures.immediate()):
            return _disagreement(failures, failure)
        if proof := self.cheap_proof(blocks, actions):
            return proof
        found: Proof | Closure | None = None
        if short := failures.short():
            prefixes, failure = short
        else:
            found = self.context_proof(blocks, actions) or self._close_pairs(sets)
            if isinstance(found, Proof):
                return found
            failure = failures.after(prefixes := _last_prefixes(found), shortest=False)
        is_least = (
            (not isinstance(found, Closure) or found.shortest)
            and failure is not None
            and len(failure[1]) == 1
        )
        if shortest and not is_least:
            if meanwhile:
                meanwhile(_disagreement(failures, failure))
            if isinstance(found, Closure):
                prefixes = _last_prefixes(sets.shortened(found, self.tests.signature))
            failure = failures.after(prefixes, shortest=True)
        return _disagreement(failures, failure)


def _disagreement(failures: Failures, failure: Mismatch | None) -> Disagreement:
    assert failure is not None
    return Disagreement(*sorted((failure[0], failures.rival(*failure))))


def _last_prefixes(found: Closure) -> list[Path]:
    """The basis words that are one step shorter than the one that stopped a search."""
    return [path for path in found.words if len(path) == len(found.words[-1]) - 1]
