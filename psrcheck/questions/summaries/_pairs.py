"""Pairs of observations and their violations, in the user's labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from psrcheck import limits
from psrcheck.aggregation.accuracy import Disagreement
from psrcheck.aggregation.conflicts import Probe
from psrcheck.aggregation.violation_relation import Pair, Relation
from psrcheck.budget import tick
from psrcheck.dynamics.target import Target
from psrcheck.errors import InputError, shown, undeclared
from psrcheck.linalg.automaton import Path
from psrcheck.linalg.field import Number, Vector, export, number_text
from psrcheck.model.labels import quote
from psrcheck.model.partition import block_numbers
from psrcheck.model.system import System
from psrcheck.model.words import Word, word_of
from psrcheck.report.data import OPTIONAL, as_data
from psrcheck.report.result import Result
from psrcheck.report.table.table import Row, Table, Term
from psrcheck.report.text import indented
from psrcheck.report.witness import WITNESS_ON_ONE_ROW, Witness, labelled_test, witness_cells

MAX_PAIRS_IN_JSON = 2_000_000
PAIR_HEADER = (
    Term("first observation", "o"),
    Term("second observation", "o'"),
    "status",
    *WITNESS_ON_ONE_ROW,
)


@dataclass(frozen=True)
class Violation(Witness):
    """A witness whose histories are h₁ a o₁ h₂ and h₁ a o₂ h₂: they differ at `step`, counted from 1."""

    step: int

    @property
    def observations(self) -> tuple[str, str]:
        first, second = (history[self.step - 1].observations[0] for history in self.histories)
        return first, second


def as_violation(witness: Witness) -> Violation:
    """A witness whose histories differ in one step."""
    step = next(k for k, (one, other) in enumerate(zip(*witness.histories, strict=True), 1) if one != other)
    return Violation(witness.histories, witness.test, witness.values, step, reward=witness.reward)


@dataclass(frozen=True)
class PairStatus(Result):
    """`status` is `violation`, with a shortest witness, `none` or `incomparable`.

    If time ran out, it can be `unknown`, and `shortest` is `False` for a witness that may not be.
    """

    observations: tuple[str, str]
    status: str
    witness: Violation | None
    shortest: bool | None = field(default=None, metadata=OPTIONAL)

    def as_text(self) -> str:
        if self.witness:
            which = "This one may not be shortest" if self.shortest is False else "A shortest one"
            return f"{self.finding()}. {which}:\n{indented(self.witness.as_text())}"
        return self.finding()

    def finding(self) -> str:
        findings = {
            "violation": "have a violation",
            "none": "are comparable and have no violation of any length",
            "incomparable": "are incomparable: no history and action can be followed by both",
            "unknown": "were not decided",
        }
        return f"{' and '.join(map(quote, self.observations))} {findings[self.status]}"

    def row(self) -> Row:
        return *self.observations, self.status, *witness_cells(self.witness)

    def as_table(self) -> Table:
        return Table(self.headline(), PAIR_HEADER, [self.row()], 1, keys=2)


class _Separation(NamedTuple):
    test: Word
    values: tuple[Number, Number]
    reward: str | None

    @property
    def length(self) -> int:
        return len(self.test) + (self.reward is not None)


class Pairs(Sequence[PairStatus]):
    """The pairs in order. There can be millions, so each is put into words only when it is asked for."""

    def __init__(self, system: System, relation: Relation) -> None:
        self._system, self._relation = system, relation
        self._separations: dict[tuple[int, int], _Separation] = {}
        self._words: dict[Path, Word] = {}
        self._predictions: dict[Path, Vector] = {}
        self._has_shortest_tests = True

    def prove_tests_shortest(self) -> None:
        """Do now, while there is a time limit, the search that putting the pairs into words would need."""
        relation, self._has_shortest_tests = self._relation, False
        tests, rows = relation.judge.tests, relation.judge.rows
        if any(relation.violating) and tests.is_closed and not tests.closure.shortest:
            for probe in relation.conflicts.probes:
                leaders = {number: o for o, number in probe.classes.items() if relation.violating[o]}
                tests.telling_apart([rows[probe.history(o)] for o in leaders.values()], shortest=True)
            for first, second in relation.deep.values():
                tests.separating(rows[first], rows[second])
        self._has_shortest_tests = True

    @property
    def are_shortest(self) -> bool:
        return self._has_shortest_tests and not any(self._relation.maybe_long)

    def __len__(self) -> int:
        return pair_count(self._relation.wanted)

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
        shortest = False if witness and self._may_be_long(one, other) else None
        return PairStatus((labels[one], labels[other]), status, witness, shortest)

    def _may_be_long(self, one: int, other: int) -> bool:
        return not self._has_shortest_tests or bool(self._relation.maybe_long[one] >> other & 1)

    def _witness(self, one: int, other: int) -> Violation:
        tick()
        if deep := self._relation.deep.get((one, other)):
            first, second = deep
            separation = self._separate(first, second)
        else:
            probes = [probe for probe in self._relation.conflicts.probes if probe.separates(one, other)]
            earliest = (probe for probe in probes if len(probe.before) == len(probes[0].before))
            probe = min(earliest, key=lambda probe: self._at(probe, one, other).length)
            first, second = Disagreement(probe.history(one), probe.history(other))
            separation = self._at(probe, one, other)
        step = next(k for k in range(len(first)) if first[k] != second[k]) + 1
        return Violation(
            (self._word(first), self._word(second)),
            separation.test,
            separation.values,
            step,
            reward=separation.reward,
        )

    def _at(self, probe: Probe, one: int, other: int) -> _Separation:
        key = probe.classes[one], probe.classes[other]
        if key not in self._separations:
            self._separations[key] = self._separate(probe.history(one), probe.history(other))
        return self._separations[key]

    def _separate(self, first: Path, second: Path) -> _Separation:
        judge = self._relation.judge
        for history in {first, second} - self._predictions.keys():
            self._predictions[history] = judge.tests.next_predictions(judge.rows[history])
        found = judge.tests.one_step_apart(self._predictions[first], self._predictions[second])
        found = found or judge.tests.separating(
            judge.rows[first], judge.rows[second], shortest=self._has_shortest_tests
        )
        assert found is not None
        test, reward = labelled_test(judge.tests.alphabet(self._system), found[0])
        return _Separation(test, (export(found[1]), export(found[2])), reward)

    def _word(self, path: Path) -> Word:
        if path not in self._words:
            self._words[path] = word_of(self._system, path)
        return self._words[path]

    def own_data(self) -> Any:
        """Written out by hand, and sharing the words, as there can be half a million."""
        limits.require_within(len(self), MAX_PAIRS_IN_JSON, "pairs in JSON", "ask for one with --pair A B")
        labels, relation, word = self._system.observations, self._relation, cache(as_data)
        entries = []
        for one, other in relation.pairs():
            status = relation.status(one, other)
            entry: dict[str, Any] = {
                "observations": (labels[one], labels[other]),
                "status": status,
                "witness": None,
            }
            if status == "violation":
                witness = self._witness(one, other)
                entry["witness"] = {
                    "histories": list(map(word, witness.histories)),
                    "test": word(witness.test),
                    "values": list(map(number_text, witness.values)),
                    **({} if witness.reward is None else {"reward": witness.reward}),
                    "step": witness.step,
                }
                entry |= {"shortest": False} if self._may_be_long(one, other) else {}
            entries.append(entry)
        return entries


def pair_count(masks: list[int]) -> int:
    """The number of pairs in a symmetric relation."""
    return sum(mask.bit_count() for mask in masks) // 2


def read_pair(system: System, target: Target, pair: Sequence[object] | None) -> Pair | None:
    """The numbers, in order, of two observations in one block of the target's ceiling."""
    if pair is None:
        return None
    labels = [] if isinstance(pair, str) else [str(label) for label in pair]
    if len(labels) != 2 or labels[0] == labels[1]:
        raise InputError(f"{shown(pair)} is not a pair; give two different observations")
    for label in labels:
        if label not in system.observation_numbers:
            raise undeclared("observation", label, system.observations)
    one, other = sorted(system.observation_numbers[label] for label in labels)
    number = block_numbers(target.ceiling)
    if number[one] != number[other]:
        raise InputError(
            f"the partition of interest already tells {shown(labels[0])} from {shown(labels[1])}; "
            "give two observations from one block"
        )
    return one, other
