"""Minimal homomorphic refinements.

Being a homomorphism is not inherited by refinements, so merging two blocks at a time does not find them.
What holds instead: if a homomorphism refines P, it predicts P's set tests, so it splits every pair that has a
violation against them. And P is a homomorphism exactly when there is no such pair.
"""

from collections.abc import Iterator

from psrcheck.aggregation.accuracy import Judge, Proof
from psrcheck.aggregation.conflicts import Conflicts
from psrcheck.aggregation.masks import components
from psrcheck.aggregation.merging import Merger
from psrcheck.aggregation.relation import Relation
from psrcheck.aggregation.set_tests import SetTests
from psrcheck.budget import tick
from psrcheck.linalg.automaton import Automaton
from psrcheck.model.partition import Blocks, refines


class Homomorphisms:
    """The search below one partition of interest. `best` is the homomorphism with fewest blocks so far."""

    def __init__(self, primitive: Automaton, interest: Blocks) -> None:
        self.primitive, self.interest = primitive, interest
        self.singletons: Blocks = tuple((o,) for o in range(sum(map(len, interest))))
        self.best = self.singletons
        self.proofs = {self.best: Proof()}
        self._forced: dict[Blocks, tuple[Blocks, list[int]]] = {}

    def forced(self, ceiling: Blocks) -> tuple[Blocks, list[int]]:
        """The partition after every forced split, and the violations that are left inside its blocks."""
        if ceiling not in self._forced:
            blocks, (split, violating) = ceiling, self._split(ceiling)
            while split != blocks:
                blocks, (split, violating) = split, self._split(split)
            self._forced[ceiling] = blocks, violating
        return self._forced[ceiling]

    def _split(self, blocks: Blocks) -> tuple[Blocks, list[int]]:
        tick(f"splitting {len(blocks):,} blocks")
        judge = Judge(SetTests(self.primitive, blocks))
        conflicts = Conflicts(judge)
        conflicts.probe(())
        split = components(blocks, lambda o: ~conflicts.masks[o])
        if split != blocks:
            return split, conflicts.masks
        if isinstance(outcome := judge.decide(blocks), Proof):
            self.proofs[blocks] = outcome
            self.best = min(self.best, blocks, key=len)
            return blocks, conflicts.masks
        relation = Relation(judge)
        return relation.forced, relation.violating

    def _covering(self, ceiling: Blocks, atoms: Blocks, seen: set[Blocks]) -> Iterator[Blocks]:
        """Homomorphisms such that each one between the homomorphism `atoms` and `ceiling` refines one."""
        blocks, violating = self.forced(ceiling)
        if blocks in seen:
            return
        seen.add(blocks)
        if blocks in self.proofs:
            yield blocks
            return
        for colouring in Merger(blocks, violating, lambda _: True).all_coarsest(atoms, []):
            yield from self._covering(colouring, atoms, seen)

    def coarser(self, blocks: Blocks) -> Blocks | None:
        """A homomorphism that is strictly coarser than the homomorphism `blocks`, within the interest."""
        return next(
            (other for other in self._covering(self.interest, blocks, set()) if other != blocks), None
        )

    def accept(self, blocks: Blocks) -> bool:
        """Whether the partition is a homomorphism."""
        return self.forced(blocks)[0] == blocks and blocks in self.proofs

    def minimal(self, atoms: Blocks | None = None) -> Iterator[Blocks]:
        """Every minimal homomorphic refinement, or those above the homomorphism `atoms`."""
        found: list[Blocks] = []
        for blocks in self._covering(self.interest, atoms or self.singletons, set()):
            if not any(refines(blocks, answer) for answer in found):
                while coarser := self.coarser(blocks):
                    blocks = coarser
                found.append(blocks)
                yield blocks
