"""Each shortcut for large systems, forced on small ones and checked against the enumeration and the checker."""

from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from flint import fmpq

import psrcheck
from psrcheck import systems
from psrcheck.aggregation import (
    accuracy,
    conflicts,
    contexts,
    failures,
    minimal_accurate,
    short_violations,
    violation_survey,
)
from psrcheck.aggregation.minimal_accurate import Refiner
from psrcheck.dynamics import column_spaces, reduction, set_tests
from psrcheck.dynamics.automata import automaton_of
from psrcheck.dynamics.set_tests import SetTests
from psrcheck.dynamics.target import Target
from psrcheck.linalg import closure as closures
from psrcheck.linalg.closure import closure
from psrcheck.model import possible_states
from psrcheck.model.partition import Partition, singletons
from psrcheck.model.rewards import RewardTable, split_reward
from psrcheck.model.system import system_of_edges
from tests.core.test_aggregation import agrees_with_the_enumeration, any_system, tangled_system
from tests.generators import dense_system, distribution, late_system, sparse_system, with_noise
from tests.paths import watch
from tests.questions.rewarded import with_rewards
from tests.reference import Reference

HALF = fmpq(1, 2)


def is_certified(result, system):
    return bool(psrcheck.verify(psrcheck.certify(result, system)))


def chain(labels, interest, edges):
    states = map(str, range(1 + max(max(i, j) for i, j, *_ in edges)))
    numbered = [(i, 0, j, labels.index(o), fmpq(p)) for i, j, o, p in edges]
    return system_of_edges(
        states, ["step"], labels, {0: fmpq(1)}, numbered, interest=Partition.of(labels, interest)
    )


def counter(seed, is_spoiled):
    """The block that is seen moves a counter. Each count has two states, which show different members of the blocks."""
    rng, edges = Random(seed), []
    for count in range(3):
        blocks, targets = distribution(rng, ["ab", "cd"], 9), rng.sample(range(3), 2)
        for state in (2 * count, 2 * count + 1):
            for (block, p), target in zip(blocks.items(), targets, strict=True):
                members = distribution(rng, range(2), 9)
                edges += [(state, 2 * target + k, block[k], p * share) for k, share in members.items()]
    if is_spoiled:
        i, j, o, p = edges[k := rng.randrange(len(edges))]
        edges[k] = i, (j + 2) % 6, o, p
    return chain("abcd", "a,b|c,d", edges)


def test_classes_of_states_prove_only_what_is_accurate(monkeypatch):
    proofs, verdicts = watch(monkeypatch, accuracy, "determined_classes"), Counter()
    for seed in range(16):
        system = counter(seed // 2, is_spoiled=seed % 2)
        slow, result = Reference(system), psrcheck.check_accuracy(system)
        agrees_with_the_enumeration(slow, result, slow.interest, slow.interest)
        assert is_certified(result, system)
        verdicts[result.verdict, bool(result and result.evidence.classes)] += 1
    assert verdicts["holds", True] >= 4 and verdicts["fails", False] >= 4 and None in proofs


def test_classes_of_states_give_a_certificate_for_a_finer_partition():
    system = with_noise(counter(1, is_spoiled=False)).with_interest("a0,a1,b0,b1|*")
    result = psrcheck.check_accuracy(system, refinement="a0,a1,b0,b1|c0,d0|c1,d1")
    assert result.evidence.classes and is_certified(result, system)


def mirrored(tilt):
    """A hidden coin biases the way out. Then a and b lead to mirror images, unless `tilt` spoils that a step later."""
    edges = [(0, 1, "n", HALF), (0, 2, "n", HALF)]
    for state, stay in ((1, fmpq(1, 3)), (2, fmpq(3, 4))):
        edges += [(state, state, "n", stay)]
        edges += [(state, state + 2 * side, o, (1 - stay) / 2) for side, o in ((1, "a"), (2, "b"))]
    for state, o in ((3, "a"), (4, "a"), (5, "b"), (6, "b")):
        stay = fmpq(1 + state % 2, 5) + (tilt if state == 6 else 0)
        edges += [(state, state, o, stay), (state, 7, "z", 1 - stay)]
    return chain("nabz", "n|a,b|z", [*edges, (7, 7, "z", 1)])


@pytest.fixture
def with_contexts(monkeypatch):
    monkeypatch.setattr(accuracy, "CONTEXTS_PAST", 0)
    return watch(monkeypatch, contexts.Contexts, "prove")


def test_contexts_prove_a_symmetry_and_not_a_broken_one(with_contexts):
    result = psrcheck.check_accuracy(system := mirrored(0))
    assert result.evidence.by_contexts and is_certified(result, system)
    assert Reference(system).shortest_disagreement(system.interest.blocks, system.interest.blocks, 6) is None
    assert not psrcheck.check_accuracy(mirrored(fmpq(1, 10**9)))
    assert with_contexts == [True, False]


def test_contexts_prove_only_homomorphisms(with_contexts, monkeypatch):
    monkeypatch.setattr(accuracy.Judge, "cheap_proof", lambda *_: None)
    for seed in range(60):
        system = any_system(seed) if seed % 4 else with_noise(sparse_system(seed), seed)
        slow = Reference(system)
        agrees_with_the_enumeration(slow, psrcheck.check_accuracy(system), slow.interest, slow.interest)
    assert min(with_contexts.count(True), with_contexts.count(False)) >= 5


def test_contexts_are_not_used_for_a_partition_that_crosses_the_interest(with_contexts):
    judge = accuracy.Judge(SetTests(automaton_of(mirrored(0)), singletons(4)))
    assert (
        isinstance(judge.decide(((0,), (1, 2), (3,))), accuracy.Disagreement)
        and judge.context_proof(((0,), (1, 2), (3,))) is None
    )


def doubled(system):
    """Two bisimilar copies of each state, and one that cannot be reached."""
    size = len(system.states)
    edges = [
        (i + copy * size, a, j + (i + o + copy) % 2 * size, o, p)
        for i, a, j, o, p in system.numbered_edges()
        for copy in (0, 1)
    ]
    edges += [(2 * size, a, 0, 0, fmpq(1)) for a in range(len(system.actions))]
    states = map(str, range(2 * size + 1))
    return system_of_edges(
        states, system.actions, system.observations, system.start, edges, interest=system.interest
    )


@pytest.mark.parametrize("closed_up_to", [0, 300])
def test_evidence_is_lifted_from_a_quotient(monkeypatch, closed_up_to):
    cases = [doubled(any_system(seed)) for seed in range(12)]
    monkeypatch.setattr(accuracy.Judge, "cheap_proof", lambda *_: None)
    monkeypatch.setattr(violation_survey, "short_violations", lambda *_: ())
    questions = psrcheck.check_accuracy, psrcheck.violations, psrcheck.refine
    expected = [[str(ask(system)) for ask in questions] for system in cases]
    monkeypatch.setattr(reduction, "MERGED_FROM", 0)
    monkeypatch.setattr(column_spaces, "CLOSED_UP_TO", closed_up_to)
    lifts = watch(monkeypatch, column_spaces, "_lifted")
    for system, texts in zip(cases, expected, strict=True):
        results = [ask(system) for ask in questions]
        assert list(map(str, results)) == texts and all(is_certified(result, system) for result in results)
        automaton = automaton_of(system)
        assert (
            column_spaces.Columns(automaton).closure.space.tails == closure(automaton.reversed()).space.tails
        )
    assert len(lifts) > 3 * len(cases)


@pytest.mark.parametrize("readings", [1, 3, 100])
def test_listed_histories_give_the_witness_of_the_closure(monkeypatch, readings):
    cases = [*map(any_system, range(60)), systems.ring(2)]
    monkeypatch.setattr(failures, "LISTED_FROM", 10**9)
    expected = [psrcheck.check_accuracy(system).witness for system in cases]
    monkeypatch.setattr(failures, "LISTED_FROM", 0)
    monkeypatch.setattr(failures, "READINGS", readings)
    listed = watch(monkeypatch, failures.Failures, "short")
    immediate = watch(monkeypatch, failures.Failures, "immediate")
    assert [psrcheck.check_accuracy(system).witness for system in cases] == expected
    assert None in listed and max(len(found[1][0]) for found in listed if found) >= 2
    assert max(len(found[0]) for found in immediate if found) >= min(readings + 1, 3)
    monkeypatch.setattr(failures.Failures, "immediate", lambda _: None)
    assert [psrcheck.check_accuracy(system).witness for system in cases] == expected
    assert max(len(found[1][0]) for found in listed if found) >= min(readings + 1, 3)


def test_a_failure_at_the_first_step_closes_nothing(monkeypatch):
    closures = watch(monkeypatch, set_tests, "Columns")
    system = dense_system(3, 3, 2, 4).with_interest("a,b|c,d")
    slow, result = Reference(system), psrcheck.check_accuracy(system)
    assert agrees_with_the_enumeration(slow, result, slow.interest, slow.interest) == 1 and not closures


def test_a_failure_after_a_forced_step_closes_nothing(monkeypatch):
    edges = [(0, 1, "a", HALF / 2), (0, 1, "b", HALF / 2), (0, 2, "a", HALF / 2), (0, 2, "b", HALF / 2)]
    edges += [(1, 1, "a", HALF), (1, 1, "c", HALF), (2, 2, "b", 1)]
    system = chain("abc", "a,b|c", edges)
    closures = watch(monkeypatch, set_tests, "Columns")
    monkeypatch.setattr(failures, "LISTED_FROM", 0)
    slow, result = Reference(system), psrcheck.check_accuracy(system)
    assert agrees_with_the_enumeration(slow, result, slow.interest, slow.interest) == 2 and not closures


@pytest.mark.parametrize("readings", [1, 1_000])
@pytest.mark.parametrize("rewards", [False, True])
def test_differences_that_are_followed_forward_give_witnesses_as_short(monkeypatch, readings, rewards):
    def answers():
        results = [psrcheck.check_accuracy(system, rewards=rewards) for system in cases]
        assert all(map(is_certified, results, cases))
        witnesses = (result.witness for result in results)
        return [each and (len(each.histories[0]), len(each.test) + bool(each.reward)) for each in witnesses]

    cases = [*map(late_system, range(40)), *map(any_system, range(40)), mirrored(0), mirrored(HALF / 5)]
    cases = [with_rewards(system, seed, values=(0, 0, 0, 0, 0, 1)) for seed, system in enumerate(cases)]
    fork = [(0, 1, "a", HALF), (0, 2, "b", HALF), *((i, min(i + 2, 5), "c", 1) for i in range(1, 6))]
    cases.append(replace(chain("abc", "a,b|c", fork), reward_table=RewardTable([{3: HALF}])))
    expected = answers()
    monkeypatch.setattr(set_tests, "UNCLOSED_FROM", 0)
    monkeypatch.setattr(set_tests, "exact_allowance", lambda _: 1)
    monkeypatch.setattr(set_tests, "FORWARD_READINGS", readings)
    found = watch(monkeypatch, SetTests, "first_apart")
    assert answers() == expected
    tests = [each[1] for each in found if each]
    assert None in found and tests
    assert readings == 1 or any(split_reward(test)[1] is not None for test in tests) == rewards


@pytest.mark.parametrize("chance", ["1/3", "p"])
def test_a_difference_that_no_test_sees_is_not_followed_through_all_the_states(monkeypatch, chance):
    rng, size = Random(0), 1_000
    edges = [("s", "go", "0", "a", "1/2"), ("s", "go", "1", "b", "1/2")]
    for i in range(size):
        j, k = rng.sample(range(size), 2)
        edges += [
            (str(i), "go", str(j), "c", chance),
            (str(i), "go", str(k), "c", "1 - p" if chance == "p" else "2/3"),
        ]
    parameters = {"p": [0, 1]} if chance == "p" else None
    system = psrcheck.from_edges(edges, initial="s", interest="a,b|c", parameters=parameters)
    searches = watch(monkeypatch, closures, "_search")
    assert psrcheck.check_accuracy(system)
    assert 0 < max(len(words) for words, _ in searches) < size // 10


def test_rows_are_numbered_by_their_next_step_as_by_all_tests():
    closed = Counter()
    for seed in range(60):
        system = late_system(seed) if seed % 2 else any_system(seed)
        automaton = automaton_of(system)
        quick, slow = (Target.of(system).columns(system) for _ in "12")
        rows = [row for _, row in automaton.images(automaton.start)]
        rows += [row for before in rows[: seed % 3] for _, row in automaton.images(before)]
        classes, seen = conflicts._Classes(quick), {}
        expected = [seen.setdefault(slow.signature(row), len(seen)) for row in rows]
        assert list(map(classes.number, rows)) == expected
        closed[quick.is_closed] += 1
    assert min(closed[True], closed[False]) >= 10


@pytest.mark.parametrize("up_to", [0, 100])
def test_pairs_are_closed_alike_with_and_without_reducing_them(monkeypatch, up_to):
    monkeypatch.setattr(accuracy, "UNREDUCED_UP_TO", up_to)
    monkeypatch.setattr(accuracy.Judge, "cheap_proof", lambda *_: None)
    reductions = watch(monkeypatch, accuracy, "observed")
    for system in [*map(any_system, range(20)), *map(late_system, range(10))]:
        slow, result = Reference(system), psrcheck.check_accuracy(system)
        agrees_with_the_enumeration(slow, result, slow.interest, slow.interest)
        assert is_certified(result, system)
    assert bool(reductions) == (up_to == 0)


@pytest.mark.parametrize("work", [0, 3, 500])
def test_twins_give_the_violations_of_the_closure(monkeypatch, work):
    cases = [*map(any_system, range(50)), systems.ring(2)]
    with monkeypatch.context() as patch:
        patch.setattr(violation_survey, "short_violations", lambda *_: ())
        expected = [list(psrcheck.violations(system).pairs) for system in cases]
    monkeypatch.setattr(short_violations, "READINGS", 1)
    monkeypatch.setattr(short_violations, "WORK_PER_PAIR", work)
    results = list(map(psrcheck.violations, cases))
    assert [list(result.pairs) for result in results] == expected
    by_closure = sum(len(result.evidence._found) for result in results)
    assert by_closure < sum(len(result.evidence.deep) for result in results)
    assert bool(by_closure) == (work < 500)


def test_a_sampled_closure_is_checked_on_its_whole_space(monkeypatch):
    monkeypatch.setattr(accuracy, "SAMPLED_FROM", 0)
    monkeypatch.setattr(accuracy.Judge, "cheap_proof", lambda *_: None)
    monkeypatch.setattr(type(automaton_of(systems.even())), "is_dense", True)
    checks = watch(monkeypatch, accuracy, "agree")
    product = systems.product(dense_system(0, 3, 1, 2, 5), dense_system(9, 2, 1, 2, 5))
    assert is_certified(result := psrcheck.check_accuracy(product), product) and result and checks == [True]
    for system in map(late_system, range(40)):
        slow, result = Reference(system), psrcheck.check_accuracy(system)
        agrees_with_the_enumeration(slow, result, slow.interest, slow.interest)
    assert False in checks


def test_a_refinement_after_a_survey_is_minimal(monkeypatch):
    monkeypatch.setattr(minimal_accurate, "SURVEY_AFTER", 0)
    surveys = watch(monkeypatch, violation_survey.Survey, "teach")
    for seed in range(30):
        system = tangled_system(seed) if seed % 2 else any_system(seed)
        result = psrcheck.refine(system)
        slow, blocks = Reference(system), result.refinements[0].blocks
        assert slow.shortest_disagreement(blocks, slow.interest, 4) is None and is_certified(result, system)
    assert len(surveys) == 30


def test_merging_hopefully_ends_where_checking_each_merge_does():
    refuted = 0
    for seed in range(80):
        system = tangled_system(seed) if seed % 2 else late_system(seed)
        hopeful, careful = (Refiner(accuracy.Judge(Target.of(system).columns(system))) for _ in "12")
        atoms = singletons(len(system.observations))
        assert hopeful._merged_back(atoms, hopeful.merger) == careful.merger.coarsened(atoms)
        assert len(hopeful.proofs) <= 2
        refuted += bool(hopeful.conflicts.probes)
    assert refuted > 20


def test_letters_with_the_same_cells_lead_to_the_same_states():
    for seed in range(10):
        automaton = automaton_of(with_noise(sparse_system(seed), seed))
        assert len(possible_states._Follower(automaton)._members) <= len(automaton.letters) // 2
        for _, states, following in possible_states.possible_sets(automaton):
            assert list(following.items()) == list(
                possible_states.following_states(automaton, states).items()
            )
