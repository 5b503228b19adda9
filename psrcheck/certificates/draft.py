"""A certificate as it is put together: one method for each kind of statement."""

import hashlib
import json
from itertools import combinations_with_replacement, count

from flint import fmpz

from psrcheck.aggregation.accuracy import Judge, Proof, judge_of
from psrcheck.aggregation.conflicts import Conflicts, Probe
from psrcheck.aggregation.masks import components
from psrcheck.aggregation.minimality import Refiner
from psrcheck.aggregation.relation import Relation
from psrcheck.budget import tick
from psrcheck.certificates.evidence import (
    Data,
    accuracy_data,
    basis_data,
    model_data,
    parted,
    probes_data,
    probes_of,
    switches_data,
    witness_data,
    words_data,
)
from psrcheck.dynamics.automata import aggregated, automaton_of
from psrcheck.dynamics.equivalence import Equivalence
from psrcheck.dynamics.rank import Rank
from psrcheck.linalg.closure import closure
from psrcheck.model.partition import Blocks, Partition, sorted_blocks
from psrcheck.model.results import Witness
from psrcheck.model.system import System
from psrcheck.model.words import read_word

VERSION = 1


class Draft:
    """`notes` tell the user what is left unproved, and `inputs` are further files that were read."""

    def __init__(self) -> None:
        self.data: Data = {"psrcheck-certificate": VERSION, "models": [], "proofs": [], "unproved": []}
        self.notes: list[str] = []
        self.inputs: list[str] = []

    def about(self, system: System) -> "Subject":
        self.data["models"].append(model_data(system))
        return Subject(self, system, len(self.data["models"]) - 1)


class Subject:
    """One model of a draft."""

    def __init__(self, draft: Draft, system: System, number: int) -> None:
        self.draft, self.system, self.number = draft, system, number
        self._model = draft.data["models"][number]
        self._partitions: dict[Blocks, int] = {}
        # The checker is sound for any modulus. A prime that is drawn from the model is one that no model can
        # be built to be unlucky for.
        seed = int.from_bytes(hashlib.sha256(json.dumps(self._model).encode()).digest()[:7]) | 1 << 59
        self._modulus = next(number for number in count(seed) if fmpz(number).is_prime())

    def state(self, kind: str, evidence: Data, **statement: object) -> None:
        tick("writing the certificate")
        statement = {"kind": kind, "model": self.number, **statement}
        self.draft.data["proofs"].append({"statement": statement, "evidence": evidence})

    def leave(self, kind: str, number: int, note: str) -> None:
        """Record something that the result says and the certificate does not prove."""
        self.draft.data["unproved"].append({"model": self.number, "kind": kind, "number": number})
        self.draft.notes.append(note)

    def partition(self, partition: Partition) -> int:
        if partition.indices not in self._partitions:
            self._partitions[partition.indices] = len(self._partitions)
            self._model["partitions"].append(partition.indices)
        return self._partitions[partition.indices]

    def dimension(
        self, value: int, histories: Partition | None, tests: Partition | None, core: Rank | None = None
    ) -> None:
        """The rank over the set histories and set tests of two partitions. `None` is single observations."""
        fine, coarse = (each.indices if each else None for each in (histories, tests))
        rows = automaton_of(self.system, fine)
        forward = closure(rows)
        reachable = rows.restricted(forward.space)
        backward = closure((aggregated(reachable, coarse) if coarse and not fine else reachable).reversed())
        words = forward.words, tuple(path[::-1] for path in backward.words)
        if core:
            words = (
                tuple(read_word(self.system, word) for word in core.core_histories),
                tuple(read_word(self.system, word) for word in core.core_tests),
            )
        evidence = {
            "rows": basis_data(forward.space),
            "columns": basis_data(backward.space),
            "modulus": self._modulus,
            "histories": words_data(words[0], fine),
            "tests": words_data(words[1], coarse),
        }
        numbers = [self.partition(each) if each else None for each in (histories, tests)]
        self.state("dimension", evidence, histories=numbers[0], tests=numbers[1], value=value)

    def equivalence(self, result: Equivalence, other: System) -> None:
        number = self.draft.about(other).number
        if result.witness:
            self.state("different", {"test": result.witness.test}, other=number)
        else:
            assert result.evidence is not None
            self.state("equivalent", {"rows": basis_data(result.evidence)}, other=number)

    def violations(self, relation: Relation, interest: Partition) -> None:
        groups = _twins(relation)
        listed: Data = {"violation": [], "none": [], "incomparable": []}
        for g, h in combinations_with_replacement(range(len(groups)), 2):
            one, other = groups[g][0], groups[h][-1]
            if relation.wanted[one] >> other & 1:
                tick()
                listed[relation.status(one, other)].append((g, h))
        del listed["violation"]
        accurate = relation.accurate.items() if listed["none"] else ()
        evidence = {
            "probes": probes_data(relation.judge, probes_of(relation), relation.violating),
            "accurate": [
                {"blocks": b, "accuracy": accuracy_data(relation.judge, proof)} for b, proof in accurate
            ],
            "switches": switches_data(relation),
        }
        self.state("violations", evidence, interest=self.partition(interest), groups=groups, **listed)


def _twins(relation: Relation) -> Blocks:
    """The observations of the relation, in groups whose members have one status with each other observation."""
    left, groups = [o for o, others in enumerate(relation.wanted) if others], []
    for comparable, violating in ((1, 0), (1, 1), (0, 0)):  # the status inside a group
        alike: dict[tuple[int, ...], list[int]] = {}
        for o in left:
            masks = (relation.wanted, 1), (relation.comparable, comparable), (relation.violating, violating)
            alike.setdefault(tuple(others[o] | own << o for others, own in masks), []).append(o)
        groups += [group for group in alike.values() if len(group) > 1]
        left = [group[0] for group in alike.values() if len(group) == 1]
    return sorted_blocks([*groups, *([o] for o in left)])


class Goal:
    """Statements that refinements of `interest` are accurate for it, or are homomorphisms."""

    def __init__(self, subject: Subject, goal: str, interest: Partition) -> None:
        self.subject, self.goal, self.interest = subject, goal, interest
        self._interest_judge = judge_of(subject.system, interest)

    def _judge(self, partition: Partition) -> Judge:
        return self._interest_judge if self.goal == "accuracy" else judge_of(self.subject.system, partition)

    def _state(self, kind: str, partition: Partition, evidence: Data, **more: Partition) -> None:
        named = {"interest": self.interest, "partition": partition, **more}
        numbers = {key: self.subject.partition(each) for key, each in named.items()}
        self.subject.state(kind, evidence, goal=self.goal, **numbers)

    def _accuracy(self, partition: Partition, proof: Proof | None) -> Data:
        judge = self._judge(partition)
        outcome = judge.decide(partition.indices) if proof is None else proof
        assert isinstance(outcome, Proof)
        return {"accuracy": accuracy_data(judge, outcome)}

    def accurate(self, partition: Partition, proof: Proof | None) -> None:
        self._state("accurate", partition, self._accuracy(partition, proof))

    def inaccurate(self, partition: Partition, witness: Witness) -> None:
        *histories, test = (
            read_word(self.subject.system, word) for word in (*witness.histories, witness.test)
        )
        blocks = self._judge(partition).tests.blocks
        evidence = {"histories": words_data(histories), "test": words_data([test], blocks)[0]}
        self._state("inaccurate", partition, evidence)

    def not_minimal(self, partition: Partition, proof: Proof | None, coarser: Partition) -> None:
        self.accurate(partition, proof)
        self._state("not-minimal", partition, self._accuracy(coarser, None), coarser=coarser)

    def minimal(self, partition: Partition, refiner: Refiner) -> None:
        """Accuracy, and a probe or a witness against each merge."""
        blocks, judge = partition.indices, refiner.judge
        against = [refiner.against_merge(blocks, *pair) for pair in refiner.merger.merges(blocks)]
        evidence = {
            **self._accuracy(partition, refiner.proofs.get(blocks)),
            "probes": probes_data(judge, refiner.conflicts.probes, parted(self.interest.indices, blocks)),
            "witnesses": [witness_data(judge, disagreement) for disagreement in against],
        }
        self._state("minimal", partition, evidence)

    def coarsest(self, partition: Partition, proof: Proof | None) -> bool:
        """State that forced splits lead from the interest to `partition`, and say whether they do."""
        current, splits = self.interest, []
        while current != partition:
            judge = self._judge(current)
            blocks, probes = _forced(judge, current.indices)
            if blocks == current.indices:
                return False
            splits.append(
                {"blocks": blocks, "probes": probes_data(judge, probes, parted(current.indices, blocks))}
            )
            current = Partition(current.observations, blocks)
        self._state("coarsest", partition, {**self._accuracy(partition, proof), "splits": splits})
        return True


def _forced(judge: Judge, blocks: Blocks) -> tuple[Blocks, list[Probe]]:
    """The splits that violations at the first step force or, if there are none, those that any do."""
    conflicts = Conflicts(judge)
    conflicts.probe(())
    split = components(blocks, lambda o: ~conflicts.masks[o])
    if split != blocks:
        return split, conflicts.probes
    relation = Relation(judge)
    return components(blocks, lambda o: ~relation.violating[o]), list(probes_of(relation))
