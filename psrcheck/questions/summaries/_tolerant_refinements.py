"""`refine` with a tolerance, and its result."""

from contextlib import suppress
from dataclasses import dataclass
from math import comb

from psrcheck import limits
from psrcheck.aggregation.gap.merging import TolerantMerger
from psrcheck.dynamics.automata import automaton_of
from psrcheck.dynamics.rank import rank_of
from psrcheck.errors import UndecidedError
from psrcheck.linalg.field import Number
from psrcheck.model.labels import set_text
from psrcheck.model.partition import Partition
from psrcheck.model.system import System
from psrcheck.proofs.draft import ModelDraft
from psrcheck.questions.summaries._refinements import Refinement, Refinements
from psrcheck.questions.summaries._tolerance import (
    GapBounds,
    Tolerance,
    at_least,
    bounds_fields,
    witness_of_difference,
)
from psrcheck.report.result import Result, Verdict
from psrcheck.report.table.table import Table
from psrcheck.report.text import block_lines, counted, indented, listed
from psrcheck.report.witness import WITNESS_ON_ONE_ROW, Witness, witness_cells

MERGEABLE_PAIRS = 500_000


@dataclass(frozen=True)
class Merge(Result):
    """Two blocks that were left apart. If merging them is `refuted`, the `witness` then exceeds the tolerance."""

    blocks: tuple[tuple[str, ...], ...]
    refuted: bool
    witness: Witness | None

    @property
    def name(self) -> str:
        return " with ".join(map(set_text, self.blocks))

    def beyond_rounding(self, system: System, tolerance: Number) -> "Merge":
        """The merge, left open if rounding could account for its witness."""
        from psrcheck.rounding.bounds import is_beyond_rounding

        is_real = self.witness and is_beyond_rounding(system, self.witness, tolerance)
        return self if is_real else Merge(self.blocks, False, None)

    def as_text(self) -> str:
        if self.witness is None:
            return f"{self.name}: neither proved nor refuted"
        size, (first, second) = abs(self.witness.values[0] - self.witness.values[1]), self.witness.histories
        return f"{self.name}: refuted, as {first} and {second} differ by {at_least(size)}"


@dataclass(frozen=True, kw_only=True)
class TolerantRefinements(GapBounds, Refinements):
    """One partition whose gap is proved to be at most `tolerance`. It holds if all remaining `merges` are refuted.

    `wanted` is always `one`. A `history_length` says that the claim is only about histories that short.
    """

    merges: tuple[Merge, ...]

    def headline(self) -> str:
        found = self.refinements[0]
        size = "" if found.dimension is None else f", {self.measure} {found.dimension:,}"
        what = f"{counted(len(found.blocks), 'block')}{size}: {self.within}"
        if self.reason:
            return f"unknown: {self.reason}. The best so far has {what} for {self.target}{self.caveat}"
        return f"holds: {what} and minimal for {self.target}{self.caveat}"

    def as_text(self) -> str:
        lines = [self.headline(), block_lines(self.refinements[0].blocks), self.gap_line]
        if self.merges:
            refuted = sum(merge.refuted for merge in self.merges)
            lines.append(f"Remaining merges: {refuted:,} refuted, {len(self.merges) - refuted:,} open.")
            ordered = sorted(self.merges, key=lambda merge: merge.refuted)
            lines.append(indented(listed([merge.as_text() for merge in ordered], 12, "\n")))
        return "\n".join(lines)

    def as_table(self) -> Table:
        """The partition, and then each remaining merge."""
        found = self.refinements[0]
        rows = [(str(found.partition), "holds", len(found.blocks), found.dimension, *witness_cells(None))]
        rows += [
            (
                f"merge {merge.name}",
                "fails" if merge.refuted else "unknown",
                len(found.blocks) - 1,
                None,
                *witness_cells(merge.witness),
            )
            for merge in self.merges
        ]
        header = "partition", "within the tolerance", "blocks", "dimension", *WITNESS_ON_ONE_ROW
        return self.verdict_table(header, rows, facts=self.gap_facts(), notes=[self.gap_line])

    def prove(self, about: ModelDraft, *others: System) -> None:
        from psrcheck.proofs.dimension import prove_dimension

        found = self.refinements[0]
        if found.dimension is not None:
            prove_dimension(
                found.dimension, found.partition, found.partition, about, rewards=self.target.rewards
            )
        super().prove(about)


def refine_within(system: System, asked: Tolerance) -> TolerantRefinements:
    ceiling, rewards = asked.target.ceiling, asked.target.rewards
    pairs = sum(comb(len(block), 2) for block in ceiling)
    limits.require_within(
        pairs, MERGEABLE_PAIRS, "pairs of observations to merge", "give an interest with smaller blocks"
    )
    merger, reason, dimension = TolerantMerger(asked.predictor(system), ceiling, asked.value), None, None
    try:
        merger.run()
    except UndecidedError as error:
        reason = str(error)
    blocks, low, high = merger.best
    with suppress(UndecidedError):
        dimension = rank_of(automaton_of(system, rewards=rewards), blocks, blocks)
    merges = []
    for pair in merger.remaining():
        labels = tuple(tuple(system.observations[o] for o in block) for block in pair)
        found = merger.refutation(*pair)
        witness = witness_of_difference(system, merger.predictor, found) if found else None
        merges.append(Merge(labels, found is not None, witness))
    partition, is_minimal = Partition(system.observations, blocks), all(merge.refuted for merge in merges)
    return TolerantRefinements(
        **bounds_fields(asked, low, high),
        verdict=Verdict.HOLDS if is_minimal else Verdict.UNKNOWN,
        reason=None if is_minimal else reason,
        goal="accuracy",
        method="exact",
        wanted="one",
        finished=is_minimal,
        refinements=(Refinement(partition.blocks, dimension, True, is_minimal or None, partition),),
        merges=tuple(merges),
    )
