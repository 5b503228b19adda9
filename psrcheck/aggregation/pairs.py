"""Violations ⟨T, a, h₁, h₂⟩ for each pair of observations (Talvitie et al., section 3), for all lengths."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from psrcheck.aggregation.accuracy import Disagreement, judge_of
from psrcheck.aggregation.conflicts import Probe
from psrcheck.aggregation.relation import Pair, Relation
from psrcheck.budget import Progress, budget, tick
from psrcheck.errors import InputError, UndecidedError, shown, undeclared
from psrcheck.linalg.automaton import Path
from psrcheck.linalg.field import Number, export
from psrcheck.model.partition import Partition, PartitionLike, block_numbers
from psrcheck.model.results import INTERNAL, Decision, Result, Verdict, Witness
from psrcheck.model.system import System
from psrcheck.model.words import Word, word_of


@dataclass(frozen=True)
class Violation(Witness):
    """A witness whose histories are h₁ a o₁ h₂ and h₁ a o₂ h₂: they differ at `step`, counted from 1."""

    step: int

    @property
    def observations(self) -> tuple[str, str]:
        first, second = (history[self.step - 1].observations[0] for history in self.histories)
        return first, second


@dataclass(frozen=True)
class PairStatus(Result):
    """`status` is `violation`, with a shortest witness, `none` or `incomparable`."""

    observations: tuple[str, str]
    status: str
    witness: Violation | None


class _Separation(NamedTuple):
    test: Word
    values: tuple[Number, Number]


class Pairs(Sequence[PairStatus]):
    """The pairs in order. There can be millions, so each is put into words only when it is asked for."""

    def __init__(self, system: System, relation: Relation) -> None:
        self._system, self._relation = system, relation
        self._separations: dict[tuple[int, int], _Separation] = {}
        self._word = cache(lambda path: word_of(system, path))

    def __len__(self) -> int:
        return _count(self._relation.wanted)

    def __iter__(self) -> Iterator[PairStatus]:
        return (self.status(*pair) for pair in self._relation.pairs())

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return self.status(*next(islice(self._relation.pairs(), chosen, None)))
        pairs = list(islice(self._relation.pairs(), max(chosen, default=0) + 1))
        return [self.status(*pairs[k]) for k in chosen]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self):,} pairs>"

    def status(self, one: int, other: int) -> PairStatus:
        tick()
        labels, status = self._system.observations, self._relation.status(one, other)
        witness = self._witness(one, other) if status == "violation" else None
        return PairStatus((labels[one], labels[other]), status, witness)

    def _witness(self, one: int, other: int) -> Violation:
        if deep := self._relation.deep.get((one, other)):
            first, second = deep
            separation = self._separate(first, second)
        else:
            probes = [probe for probe in self._relation.conflicts.probes if probe.separates(one, other)]
            earliest = (probe for probe in probes if len(probe.before) == len(probes[0].before))
            probe = min(earliest, key=lambda probe: len(self._at(probe, one, other).test))
            first, second = Disagreement(probe.history(one), probe.history(other))
            separation = self._at(probe, one, other)
        step = next(k for k in range(len(first)) if first[k] != second[k]) + 1
        return Violation((self._word(first), self._word(second)), *separation, step)

    def _at(self, probe: Probe, one: int, other: int) -> _Separation:
        key = probe.classes[one], probe.classes[other]
        if key not in self._separations:
            self._separations[key] = self._separate(probe.history(one), probe.history(other))
        return self._separations[key]

    def _separate(self, first: Path, second: Path) -> _Separation:
        judge = self._relation.judge
        found = judge.tests.separating(judge.rows[first], judge.rows[second])
        assert found is not None
        return _Separation(self._word(found[0]), (export(found[1]), export(found[2])))


@dataclass(frozen=True, kw_only=True)
class Violations(Decision):
    """It holds when no pair has a violation.

    `counts` gives the number of pairs with each status. `classes` are the components of "are comparable and
    have no violation". Each triple a, b, c in `intransitive` has a violation between a and c alone.
    """

    counts: Mapping[str, int] = field(default_factory=dict)
    classes: tuple[tuple[str, ...], ...] = ()
    intransitive: tuple[tuple[str, ...], ...] = ()
    pairs: Sequence[PairStatus] = ()
    interest: Partition = field(metadata=INTERNAL, repr=False)
    evidence: Relation | None = field(default=None, metadata=INTERNAL, repr=False, compare=False)


def read_pair(system: System, pair: Sequence[object] | None) -> Pair | None:
    """The numbers, in order, of two observations in one block of interest."""
    if pair is None:
        return None
    labels = [] if isinstance(pair, str) else [str(label) for label in pair]
    if len(labels) != 2 or labels[0] == labels[1]:
        raise InputError(f"{shown(pair)} is not a pair; give two different observations")
    for label in labels:
        if label not in system.observation_numbers:
            raise undeclared("observation", label, system.observations)
    one, other = sorted(system.observation_numbers[label] for label in labels)
    number = block_numbers(system.partition().indices)
    if number[one] != number[other]:
        raise InputError(
            f"the partition of interest already tells {shown(labels[0])} from {shown(labels[1])}; "
            "give two observations from one block"
        )
    return one, other


def violations(
    system: System,
    *,
    pair: Sequence[object] | None = None,
    interest: PartitionLike | None = None,
    timeout: float | None = None,
    progress: Progress | None = None,
) -> Violations:
    """Whether each pair inside a block of interest, or just `pair`, has a violation of any length.

    A violation is a set test of interest whose prediction differs at two possible histories that differ in
    one observation. A pair is incomparable if no history and action can be followed by both. Having no
    violations does not make a partition accurate. The cost is at most one closure for each pair.

    >>> import psrcheck
    >>> psrcheck.violations(psrcheck.load("grid:3")).classes
    (('1', '4', '7'), ('2', '5', '8'), ('3', '6', '9'))
    """
    system.require_numbers("finding violations")
    system = system.with_interest(interest)
    partition, chosen = system.partition(), read_pair(system, pair)
    try:
        with budget(timeout, progress):
            relation = Relation(judge_of(system, partition), pair=chosen, shortest=True)
            classes, triples = ((), []) if chosen else (relation.classes, relation.intransitive())
    except UndecidedError as error:
        return Violations(verdict=Verdict.UNKNOWN, reason=str(error), interest=partition)
    violating, comparable = _count(relation.violating), _count(relation.comparable)
    counts = {
        "violation": violating,
        "none": comparable - violating,
        "incomparable": _count(relation.wanted) - comparable,
    }
    return Violations(
        verdict=Verdict.of(not violating),
        counts=counts,
        classes=Partition(system.observations, classes).blocks,
        intransitive=tuple(tuple(system.observations[o] for o in triple) for triple in triples),
        pairs=Pairs(system, relation),
        interest=partition,
        evidence=relation,
    )


def _count(masks: list[int]) -> int:
    return sum(mask.bit_count() for mask in masks) // 2
