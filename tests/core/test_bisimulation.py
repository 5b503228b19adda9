from dataclasses import replace
from itertools import product
from math import log2
from random import Random

import pytest
from flint import fmpq

from psrcheck.algebra.rational_function import variables
from psrcheck.dynamics import bisimulation, fingerprints
from psrcheck.dynamics.bisimulation import coarsest_bisimulation
from psrcheck.linalg import modular
from psrcheck.linalg.automaton import Automaton, Walk
from psrcheck.linalg.modular_spans import entry_residues
from psrcheck.linalg.sparse import dot
from tests.paths import watch

ONE = fmpq(1)


def planted_automaton(seed, unit=ONE):
    """Copies of a few states, between which each signed weight is shared out at random, and then a few faults."""
    rng = Random(seed)
    kinds = [rng.randrange(5) for _ in range(rng.randint(1, 14))]
    copies = {kind: [i for i, other in enumerate(kinds) if other == kind] for kind in sorted(set(kinds))}
    matrices = {}
    for letter in "ab":
        weights = {pair: fmpq(rng.choice([0, 0, 0, 1, 1, -1, 2]), 3) for pair in product(copies, repeat=2)}
        rows = {i: dict.fromkeys(range(len(kinds)), 0 * unit) for i in range(len(kinds))}
        for i, kind in product(rows, copies):
            part = fmpq(rng.choice([0, 0, 0, 1, -1]), 2)
            rows[i][rng.choice(copies[kind])] += part * unit
            rows[i][rng.choice(copies[kind])] += (weights[kinds[i], kind] - part) * unit
        if rng.random() < 0.3:
            rows[rng.randrange(len(kinds))][rng.randrange(len(kinds))] += 1
        sparse = {i: {j: value for j, value in row.items() if value} for i, row in rows.items()}
        matrices[letter] = {i: row for i, row in sparse.items() if row}

    def column():
        chosen = rng.sample(range(5), rng.choice([0, 1, 5]))
        return {i: unit for i, kind in enumerate(kinds) if kind in chosen}

    more_starts = {"s": {rng.randrange(len(kinds)): ONE}} if seed % 2 else {}
    return Automaton(len(kinds), {0: ONE}, matrices, column(), more_starts, {"r": column()})


def slow_classes(automaton):
    """Split by every class and letter, round after round."""
    states = set(automaton.start).union(*automaton.more_starts.values())
    for _ in range(automaton.size):
        states |= {j for i in states for matrix in automaton.matrices.values() for j in matrix.get(i, ())}
    classes = [sorted(states)]
    for _ in range(automaton.size):
        groups = {}
        for i in sorted(states):
            key = [column.get(i, 0) for column in (automaton.final, *automaton.more_finals.values())]
            for matrix, members in product(automaton.matrices.values(), classes):
                key.append(sum(matrix.get(i, {}).get(j, 0) for j in members))
            groups.setdefault(tuple(map(str, key)), []).append(i)
        classes = list(groups.values())
    return tuple(map(tuple, classes))


def values(automaton):
    walk = Walk(automaton)
    words = [word for length in range(4) for word in product("ab", repeat=length)]
    starts = [(), *((letter,) for letter in automaton.more_starts)]
    ends = [automaton.final, automaton.more_finals["r"]]
    return [dot(walk[start + word], end) for start, word, end in product(starts, words, ends)]


@pytest.mark.parametrize("weights", ["rationals", "functions"])
def test_the_classes_are_those_of_naive_refinement(weights):
    unit = variables(["p"])[0] if weights == "functions" else ONE
    merged = 0
    for seed in range(200 if weights == "rationals" else 40):
        automaton = planted_automaton(seed, unit)
        found = coarsest_bisimulation(automaton)
        assert found.classes == slow_classes(automaton)
        assert found.quotient.size == len(found.classes)
        assert values(found.quotient) == values(automaton)
        merged += 1 < len(found.classes) < sum(map(len, found.classes))
    assert merged >= 10


@pytest.mark.parametrize(("prime", "rounds"), [(None, 40), (None, 1), (None, 0), (2, 40), (3, 40), (5, 40)])
def test_fingerprints_change_no_class(prime, rounds, monkeypatch):
    monkeypatch.setattr(bisimulation, "PAIRWISE_UP_TO", 0)
    monkeypatch.setattr(bisimulation, "FINGERPRINTS_FROM", 0)
    monkeypatch.setattr(fingerprints, "ROUNDS", rounds)
    monkeypatch.setattr(modular, "PRIMES", (prime or modular.PRIMES[0],))
    checks = watch(monkeypatch, fingerprints, "refined")
    for seed in range(200):
        automaton = planted_automaton(seed, variables(["p"])[0] if seed % 10 == 0 else ONE)
        assert coarsest_bisimulation(automaton).classes == (expected := slow_classes(automaton))
        groups, is_stable = checks[seed]
        assert is_stable == (len(groups) == len(expected)) or prime in (2, 3), seed
    assert all(is_stable for _, is_stable in checks) == (prime is None and rounds > 1)


@pytest.mark.parametrize(
    "row", [{2: ONE}, {2: ONE / 2}, {3: ONE}, {2: ONE, 3: ONE}, {}, {0: ONE, 1: -ONE, 2: ONE}]
)
@pytest.mark.parametrize("letter", "ab")
def test_the_exact_check_sees_each_way_in_which_rows_differ(row, letter, monkeypatch):
    monkeypatch.setattr(fingerprints, "ROUNDS", 0)
    matrices = {"a": {0: {2: ONE}}, "b": {}}
    matrices[letter] |= {1: row} if row else {}
    automaton = Automaton(4, dict.fromkeys(range(4), ONE), matrices, {2: ONE, 3: 2 * ONE})
    assert fingerprints.refined(automaton, [[0, 1], [2], [3]])[1] == (len(slow_classes(automaton)) == 3)


def test_a_reversed_automaton_is_checked_on_its_own_entries(monkeypatch):
    monkeypatch.setattr(bisimulation, "PAIRWISE_UP_TO", 0)
    monkeypatch.setattr(bisimulation, "FINGERPRINTS_FROM", 0)
    checks = watch(monkeypatch, fingerprints, "refined")
    for seed in range(40):
        automaton = planted_automaton(seed)
        backward = replace(automaton.reversed())
        entry_residues(backward, modular.PRIMES[0])
        assert coarsest_bisimulation(backward.reversed()).classes == slow_classes(automaton)
    assert [is_stable for _, is_stable in checks] == [True] * 40


def test_states_that_differ_in_one_step_need_no_splitter(monkeypatch):
    monkeypatch.setattr(bisimulation, "PAIRWISE_UP_TO", 100)
    outcomes = watch(monkeypatch, bisimulation, "_differ_at_once")
    for seed in range(100):
        for automaton in (planted := planted_automaton(seed, ONE), coarsest_bisimulation(planted).quotient):
            assert coarsest_bisimulation(automaton).classes == slow_classes(automaton)
    assert 20 < sum(outcomes) < len(outcomes) - 20


@pytest.mark.parametrize("step", [1, -1])
def test_a_long_chain_takes_few_splitters(step, monkeypatch):
    size, served = 2_000, []

    class Counting(list):
        def __getitem__(self, state):
            served.append(state)
            return super().__getitem__(state)

    incoming = bisimulation._incoming
    monkeypatch.setattr(bisimulation, "_incoming", lambda *arguments: Counting(incoming(*arguments)))
    order = range(size)[::step]
    moves = {order[k]: {order[k + 1]: ONE} for k in range(size - 1)}
    chain = Automaton(size, {order[0]: ONE}, {"a": moves}, dict.fromkeys(order, ONE))
    assert len(coarsest_bisimulation(chain).classes) == size
    assert size <= len(served) <= size * (1 + log2(size))
