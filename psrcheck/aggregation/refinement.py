"""`refine`: minimal accurate or homomorphic refinements, by the exact search or the paper's algorithms."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from psrcheck.aggregation import paper
from psrcheck.aggregation.absent import Absent
from psrcheck.aggregation.accuracy import Proof, check_homomorphism, judge_of
from psrcheck.aggregation.enumeration import require_counts
from psrcheck.aggregation.graphs import colouring_and_clique
from psrcheck.aggregation.homomorphic import Homomorphisms
from psrcheck.aggregation.minimality import Refiner, check_minimality
from psrcheck.aggregation.relation import Relation
from psrcheck.budget import Progress, budget
from psrcheck.dynamics.rank import dimension, set_test_dimension
from psrcheck.errors import InputError, UndecidedError, undeclared
from psrcheck.model.partition import Blocks, Partition, PartitionLike
from psrcheck.model.results import INTERNAL, OPTIONAL, Decision, Result, Verdict, Witness
from psrcheck.model.system import System

GOALS = ("accuracy", "homomorphism")
METHODS = ("exact", "one-pass", "iterative")
DEFAULT_LIMIT = 10_000


@dataclass(frozen=True)
class Refinement(Result):
    """A partition and what is proved of it. `None` is what time did not allow.

    `accurate` says that it meets the goal, and if not there is a `witness`. If it meets the goal but is not
    `minimal`, the `coarser` partition meets it too.
    """

    blocks: tuple[tuple[str, ...], ...]
    dimension: int | None
    accurate: bool | None
    minimal: bool | None
    partition: Partition = field(metadata=INTERNAL, repr=False)
    witness: Witness | None = field(default=None, metadata=OPTIONAL)
    coarser: Partition | None = field(default=None, metadata=OPTIONAL)
    evidence: Proof | None = field(default=None, metadata=INTERNAL, repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class Refinements(Decision):
    """It holds when the search `finished` and each refinement is proved to meet the goal and be minimal.

    `scope` is `one`, `all` or `best`. The last two also give bounds: no refinement that meets the goal has a
    dimension below `dimension_bound`, or fewer blocks than `block_bound`.
    """

    goal: str
    method: str
    scope: str
    finished: bool
    refinements: tuple[Refinement, ...]
    rounds: tuple[paper.Round, ...] | None = field(default=None, metadata=OPTIONAL)
    dimension_bound: int | None = field(default=None, metadata=OPTIONAL)
    block_bound: int | None = field(default=None, metadata=OPTIONAL)
    interest: Partition = field(metadata=INTERNAL, repr=False)
    evidence: Refiner | None = field(default=None, metadata=INTERNAL, repr=False, compare=False)


class _Search:
    """One call's state. It lives outside the budget, so that what was found survives a timeout."""

    def __init__(self, system: System, goal: str) -> None:
        self.system, self.goal = system, goal
        self.refiner = Refiner(judge_of(system, system.partition()))
        self.homomorphisms = Homomorphisms(self.refiner.judge.primitive, system.partition().indices)
        self.engine = self.refiner if goal == "accuracy" else self.homomorphisms
        self.found: list[Refinement] = []
        self.rounds: list[paper.Round] = []
        self.dimension_bound: int | None = None
        self.block_bound: int | None = None

    def entry(self, blocks: Blocks, minimal: bool | None) -> Refinement:
        partition = Partition(self.system.observations, blocks)
        proof = self.engine.proofs.get(blocks)
        accurate = True if proof is not None else None
        return Refinement(partition.blocks, None, accurate, minimal, partition, evidence=proof)

    def measure_last(self) -> int:
        size = dimension(self.system, of=self.found[-1].partition)
        self.found[-1] = replace(self.found[-1], dimension=size)
        return size

    @cached_property
    def relation(self) -> Relation:
        return Relation(self.refiner.judge)

    def exact(self, scope: str, limit: int) -> None:
        least = None
        for blocks in self.minimal(scope):
            if len(self.found) == limit:
                raise UndecidedError(f"there are more minimal refinements than the limit of {limit:,}")
            self.found.append(self.entry(blocks, minimal=True))
            size = self.measure_last()
            if scope == "one":
                return
            if least is None:
                self.find_bounds()
            least = size if least is None else min(least, size)
            if scope == "best" and least == self.dimension_bound:
                return

    def find_bounds(self) -> None:
        """Refining never lowers the dimension, and an accurate model holds the whole set test matrix."""
        is_accuracy = self.goal == "accuracy"
        forced = self.relation.forced if is_accuracy else self.homomorphisms.forced(self.relation.blocks)[0]
        self.colouring, needed = colouring_and_clique(self.relation)
        self.block_bound = max(needed, len(forced))
        coarse = dimension(self.system, of=Partition(self.system.observations, forced))
        self.dimension_bound = max(coarse, set_test_dimension(self.system))

    def minimal(self, scope: str) -> Iterator[Blocks]:
        """The minimal refinements, each with its proof. Where absent observations go changes no dimension."""
        absent = Absent(self.homomorphisms.primitive, self.homomorphisms.interest)
        atoms = absent.parked(self.homomorphisms.singletons)
        search = (
            self.accurate(absent, atoms) if self.goal == "accuracy" else self.homomorphisms.minimal(atoms)
        )
        for parked in search:
            for blocks in absent.placements(parked) if scope == "all" else [parked]:
                is_proved = self.engine.accept(blocks)
                assert is_proved
                yield blocks

    def accurate(self, absent: Absent, atoms: Blocks) -> Iterator[Blocks]:
        refiner = self.refiner
        found = [absent.parked(refiner.minimal())]
        yield found[0]
        # The search is narrowed by every violation, while `refiner.conflicts` keeps those it has witnesses for.
        merger, colouring = (
            replace(refiner.merger, conflicts=self.relation.violating),
            absent.parked(self.colouring),
        )
        if refiner.accept(colouring) and (blocks := merger.coarsened(colouring)) not in found:
            found.append(blocks)
            yield blocks
        yield from merger.all_coarsest(atoms, found)

    def as_printed(self, method: str, history_length: int | None, test_length: int | None) -> None:
        self.found = [self.entry(self.system.partition().indices, None)]
        algorithm = paper.one_pass if method == "one-pass" else paper.iterative
        for step in algorithm(self.system, history_length, test_length):
            self.rounds.append(step)
            self.found = [self.entry(step.blocks.indices, None)]
        self.found = [self.judged(self.found[0])]
        self.measure_last()

    def judged(self, entry: Refinement) -> Refinement:
        blocks = entry.partition.indices
        if self.goal == "accuracy":
            result = check_minimality(self.system, refinement=entry.partition)
            bool(result)  # raises if it was cut short
            witness, coarser, proof = result.witness, result.coarser, None
            if result.evidence:
                self.refiner, proof = result.evidence, result.evidence.proofs[blocks]
        else:
            own = check_homomorphism(self.system, refinement=entry.partition)
            above = self.homomorphisms.coarser(blocks) if own else None
            witness, proof = own.witness, own.evidence
            coarser = Partition(self.system.observations, above) if above else None
        minimal = witness is None and coarser is None
        return replace(
            entry, accurate=witness is None, minimal=minimal, witness=witness, coarser=coarser, evidence=proof
        )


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
    limit: int = DEFAULT_LIMIT,
    timeout: float | None = None,
    progress: Progress | None = None,
) -> Refinements:
    """A refinement of the partition of interest that is accurate, or a homomorphism, and minimal.

    The `exact` method finds an accurate one in polynomial time. `one-pass` and `iterative` are the paper's
    algorithms, within optional length bounds; their result is judged exactly, and may fail.

    `all` lists every minimal refinement and `best` finds one of least linear dimension. They can take
    exponential time, so they stop after `limit` refinements. A search that is cut short is `unknown`, and
    gives the best that it had.

    >>> import psrcheck
    >>> (found,) = psrcheck.refine(psrcheck.load("grid:3")).refinements
    >>> found.blocks, found.dimension
    ((('1', '4', '7'), ('2', '5', '8'), ('3', '6', '9')), 3)
    """
    system.require_numbers("finding a refinement")
    _require_options(goal, method, all, best, history_length is not None or test_length is not None)
    require_counts(history_length=history_length, test_length=test_length, limit=limit)
    scope = "all" if all else "best" if best else "one"
    search, reason = _Search(system.with_interest(interest), goal), None
    try:
        with budget(timeout, progress):
            if method == "exact":
                search.exact(scope, limit)
            else:
                search.as_printed(method, history_length, test_length)
    except UndecidedError as error:
        reason = str(error)
    found = search.found or [search.entry(search.engine.best, None)]
    if best:
        found = [min(found, key=lambda entry: (entry.dimension is None, entry.dimension, len(entry.blocks)))]
    return Refinements(
        verdict=Verdict.UNKNOWN if reason else Verdict.of(bool(found[0].minimal)),
        reason=reason,
        goal=goal,
        method=method,
        scope=scope,
        finished=reason is None,
        refinements=tuple(found),
        rounds=None if method == "exact" else tuple(search.rounds),
        dimension_bound=search.dimension_bound,
        block_bound=search.block_bound,
        interest=search.system.partition(),
        evidence=search.refiner if goal == "accuracy" else None,
    )


def _require_options(goal: str, method: str, every: bool, best: bool, has_bounds: bool) -> None:
    if goal not in GOALS:
        raise undeclared("goal", goal, GOALS)
    if method not in METHODS:
        raise undeclared("method", method, METHODS)
    if every and best:
        raise InputError("all and best ask for different things; choose one", "usage")
    if method != "exact" and (every or best):
        raise InputError(
            f"the {method} method finds one partition; use the exact method for all or best", "usage"
        )
    if method == "exact" and has_bounds:
        raise InputError(
            "the exact method covers every length; give bounds to one-pass or iterative", "usage"
        )
