"""A minimal accurate or homomorphic refinement."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from psrcheck.aggregation.refinement_search import RefinementSearch
from psrcheck.aggregation.talvitie_algorithms import iterative, one_pass
from psrcheck.arguments import require_bounds
from psrcheck.budget import Progress
from psrcheck.dynamics.rank import rank_of
from psrcheck.dynamics.target import OptionsLike, Target, TestsLike
from psrcheck.errors import InputError, UndecidedError, log_note, require_one_of
from psrcheck.formats.outputs import note_when_written
from psrcheck.model.claims import Claim
from psrcheck.model.partition import Blocks, Partition, PartitionLike, singletons
from psrcheck.model.system import System
from psrcheck.questions.command import Command, Option, switch
from psrcheck.questions.runner import Arguments, question
from psrcheck.questions.summaries._refinements import Refinement, Refinements, Round, searched_goal
from psrcheck.questions.summaries._rounding import require_forced
from psrcheck.questions.summaries._tolerance import (
    DEFAULT_MERGING_WORK,
    TOLERANCE_OPTIONS,
    ToleranceLike,
    read_tolerance,
)
from psrcheck.questions.summaries.accurate import QUALITIES
from psrcheck.report.result import Verdict

METHODS = ("exact", "one-pass", "iterative")
DEFAULT_LIMIT = 10_000


class _Progress:
    """What one call has found. It is kept outside the search, so that it survives a timeout."""

    def __init__(self, system: System, goal: str, target: Target) -> None:
        self.system, self.goal, self.rewards = system, searched_goal(goal, target), target.rewards
        self.tests = target.columns(system)
        self.search = RefinementSearch(self.tests, self.goal)
        self.refiner = self.search.refiner
        self.found: list[Refinement] = []
        self.rounds: list[Round] = []
        self.bounds: tuple[int | None, int | None] = None, None

    def entry(self, blocks: Blocks, minimal: bool | None) -> Refinement:
        partition, proof = Partition(self.system.observations, blocks), self.search.engine.proofs.get(blocks)
        accurate = True if proof is not None else None
        return Refinement(partition.blocks, None, accurate, minimal, partition, evidence=proof)

    def measure_last(self) -> int:
        blocks = self.found[-1].partition.indices
        size = rank_of(self.tests.primitive, blocks, blocks)
        self.found[-1] = replace(self.found[-1], dimension=size)
        return size

    def exact(self, wanted: str, limit: int | None) -> None:
        for blocks in self.search.minimal(every_placement=wanted == "all"):
            if len(self.found) == limit:
                raise UndecidedError(f"there are more minimal refinements than the limit of {limit:,}")
            self.found.append(self.entry(blocks, minimal=True))
            size = self.measure_last()
            if wanted != "one" and len(self.found) == 1:
                self.bounds = self.search.bounds()
            if wanted == "one" or (wanted == "best" and size == self.bounds[0]):
                return

    def as_printed(self, method: str, history_length: int | None, test_length: int | None) -> None:
        self.found = [self.entry(self.tests.ceiling, None)]
        algorithm = one_pass if method == "one-pass" else iterative
        for blocks, *details in algorithm(self.tests, history_length, test_length):
            self.found = [self.entry(blocks, None)]
            self.rounds.append(Round(self.found[0].partition, *details))  # type: ignore[arg-type]
        self.found = [self.judged(self.found[0])]
        self.measure_last()

    def judged(self, entry: Refinement) -> Refinement:
        from psrcheck.questions.summaries.homomorphism import check_homomorphism
        from psrcheck.questions.summaries.minimal import check_minimality

        blocks = entry.partition.indices
        if self.goal == "accuracy":
            result = check_minimality(
                self.system, refinement=entry.partition, rewards=self.rewards
            ).require_decided()
            self.refiner = result.evidence
            witness, coarser, proof = result.witness, result.coarser, result.evidence.proofs.get(blocks)
        else:
            own = check_homomorphism(
                self.system, refinement=entry.partition, rewards=self.rewards
            ).require_decided()
            above = self.search.homomorphisms.coarser(blocks) if own else None
            witness, proof = own.witness, own.evidence
            coarser = Partition(self.system.observations, above) if above else None
        minimal = witness is None and coarser is None
        return replace(
            entry, accurate=witness is None, minimal=minimal, witness=witness, coarser=coarser, evidence=proof
        )


def _doubt(result: Refinements, given: Arguments) -> Refinements:
    """What is proved accurate stays so. That it is minimal, and its dimension, need differences."""
    from psrcheck.questions.summaries._tolerant_refinements import TolerantRefinements
    from psrcheck.rounding.bounds import doubt
    from psrcheck.rounding.counts import require_rank

    system, found = given["system"], result.refinements[0]
    blocks, target = found.partition.indices, result.target
    try:
        if isinstance(result, TolerantRefinements):
            merges = tuple(merge.beyond_rounding(system, result.tolerance) for merge in result.merges)
            result = replace(result, merges=merges)
            if not all(merge.refuted for merge in merges):
                raise doubt()
        elif found.minimal:
            parts = blocks if result.wanted == "one" else singletons(len(system.observations))
            require_forced(system, parts, blocks, target, searched_goal(result.goal, target))
        require_rank(system, found.dimension or 0, blocks, blocks, rewards=target.rewards)
    except UndecidedError as error:
        entries = tuple(replace(entry, minimal=None, dimension=None) for entry in result.refinements)
        result = replace(result, finished=False, refinements=entries, dimension_bound=None, block_bound=None)
        return result.as_unknown(str(error))
    return result


@question(doubt=_doubt, has_target=True)
def refine(
    system: System,
    *,
    goal: str = "accuracy",
    method: str = "exact",
    all: bool = False,
    best: bool = False,
    interest: PartitionLike | None = None,
    history_length: int | None = None,
    test_length: int | None = None,
    limit: int | None = DEFAULT_LIMIT,
    tests: TestsLike | None = None,
    options: OptionsLike = False,
    rewards: bool = False,
    tolerance: ToleranceLike | None = None,
    work: int | None = None,
    timeout: float | None = None,
    progress: Progress | None = None,
) -> Refinements:
    """A refinement of the partition of interest that is accurate, or a homomorphism, and minimal.

    The `exact` method finds an accurate one in polynomial time. `one-pass` and `iterative` are the paper's
    algorithms, within optional length bounds; their result is judged exactly, and may fail.

    A model with no interest asks about all tests, and any observations may then merge. A `dimension` is that of the
    aggregated system. With `rewards`, the expected rewards count among the tests, and so in the dimension too.

    `tests`, `test_length` and `options` give the exact method other tests to predict, as for `check_accuracy`.

    `all` lists every minimal refinement and `best` finds one of least linear dimension. They can take
    exponential time, so they stop after `limit` refinements, unless that is `None`. A search that is cut short
    is `unknown`, and gives the best that it had.

    With a `tolerance`, blocks are merged while the gap is proved to stay within it, as `check_accuracy` would, for
    at most `work` operations in all. The result lists the remaining `merges`, and holds if each is refuted.

    >>> import psrcheck
    >>> (found,) = psrcheck.refine(psrcheck.load("grid:3")).refinements
    >>> found.blocks, found.dimension
    ((('1', '4', '7'), ('2', '5', '8'), ('3', '6', '9')), 3)
    """
    lengths = (None, None) if tolerance is None else (test_length, history_length)
    # For the paper's algorithms a test length bounds the search, and the result is still judged on every test.
    target = Target.of(system, rewards, tests, test_length if method == "exact" else None, options)
    if asked := read_tolerance(target, tolerance, *lengths, work, DEFAULT_MERGING_WORK):
        if (goal, method) != ("accuracy", "exact") or all or best:
            raise InputError(
                "a tolerance finds one partition by merging blocks; leave out goal, method, all and best",
                "usage",
            )
        from psrcheck.questions.summaries._tolerant_refinements import refine_within

        return refine_within(system, asked)
    _require_options(goal, method, all, best, history_length is not None, target)
    require_bounds(history_length=history_length, test_length=test_length, limit=limit)
    wanted = "all" if all else "best" if best else "one"
    so_far, reason = _Progress(system, goal, target), None
    try:
        if method == "exact":
            so_far.exact(wanted, limit)
        else:
            so_far.as_printed(method, history_length, test_length)
    except UndecidedError as error:
        reason = str(error)
    found = so_far.found or [so_far.entry(so_far.search.engine.best, None)]
    if best:
        found = [min(found, key=lambda entry: (entry.dimension is None, entry.dimension, len(entry.blocks)))]
    return Refinements(
        verdict=Verdict.UNKNOWN if reason else Verdict.of(bool(found[0].minimal)),
        reason=reason,
        goal=goal,
        method=method,
        wanted=wanted,
        finished=reason is None,
        refinements=tuple(found),
        rounds=None if method == "exact" else tuple(so_far.rounds),
        dimension_bound=so_far.bounds[0],
        block_bound=so_far.bounds[1],
        target=target,
        evidence=so_far.refiner if so_far.goal == "accuracy" else None,
    )


def _require_options(
    goal: str, method: str, every: bool, best: bool, has_bound: bool, target: Target
) -> None:
    require_one_of("goal", goal, QUALITIES)
    require_one_of("method", method, METHODS)
    if every and best:
        raise InputError("all and best ask for different things; choose one", "usage")
    if method != "exact" and (every or best):
        raise InputError(
            f"the {method} method finds one partition; use the exact method for all or best", "usage"
        )
    if method == "exact" and has_bound:
        raise InputError(
            "the exact method covers histories of every length; give a history length to one-pass or iterative, "
            "or with a tolerance",
            "usage",
        )
    if not target.is_whole and (goal, method) != ("accuracy", "exact"):
        what = f"the goal {goal}" if method == "exact" else f"the {method} method"
        raise InputError(
            f"{what} is about all the set tests of a partition, and not {target}; leave one out", "usage"
        )


def _run(system: System, output: Path | None = None, **options: Any) -> Refinements:
    result = refine(system, **options)
    found = result.refinements[0] if result.refinements else None
    if output and (found is None or found.dimension is None):
        log_note(f"{output}: not written, as the search did not get that far")
    elif output and found:
        from psrcheck.aggregation.aggregate_system import aggregate
        from psrcheck.formats.saving import save

        interest = result.target.interest
        source = system.with_interest(interest) if interest else replace(system, interest=None)
        refined = aggregate(source, found.partition)
        key = "reward_dimension" if result.rewards else "dimension"
        claims = (Claim({key: str(found.dimension)}),)
        for note in save(replace(refined, claims=claims), output).notes:
            note_when_written(output, f"{output}: {note}")
        note_when_written(output, f"wrote {output}")
    return result


COMMAND = Command(
    refine,
    """A refinement of the partition of interest that is proved accurate and minimal, with its dimension.

    --output saves the refined system, whose observations are the blocks, as a spec.

    Example:
      psrcheck refine machine:3
      psrcheck refine grid:5 --method iterative --history-length 1 --test-length 1
      psrcheck refine grid:5 --tests 'e right; e rest e right'
      psrcheck refine grid:3 --tolerance 0.05
    """,
    {
        "goal": Option("|".join(QUALITIES), "What the refinement must be."),
        "method": Option("|".join(METHODS), "The exact search, or the paper's."),
        "all": switch("List every minimal refinement."),
        "best": switch("Find one of least linear dimension."),
        "limit": Option("N", "Stop --all or --best past N refinements.", int, least=1),
        "tolerance": TOLERANCE_OPTIONS["tolerance"],
        "work": TOLERANCE_OPTIONS["work"]._replace(
            help=f"With --tolerance, give up after N operations in all (default: {DEFAULT_MERGING_WORK:,})."
        ),
    },
    run=_run,
)
