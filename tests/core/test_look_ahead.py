"""Counting predictive states modulo a prime, against listing them."""

import math

import pytest
from flint import fmpq

import psrcheck
from psrcheck.dynamics import look_ahead, predictive_states
from psrcheck.dynamics.automata import automaton_of
from psrcheck.linalg import modular
from psrcheck.linalg.closure import closure
from tests.generators import dense_system, sparse_system, split_states


@pytest.mark.parametrize("prime", [modular.PRIMES[0], 5, 11])
def test_the_count_is_never_too_high(prime, monkeypatch):
    is_lucky = prime == modular.PRIMES[0]
    monkeypatch.setattr(modular, "PRIMES", (prime,))
    for seed in range(30):
        system = split_states(sparse_system(seed))
        count, automaton = psrcheck.beliefs(system, depth=2).count, automaton_of(system)
        tests = closure(automaton.reversed()).space.columns()
        assert not look_ahead.has_more_states(automaton, tests, count, 2)
        assert not is_lucky or look_ahead.has_more_states(
            automaton, tests, count - 2, 2
        )  # It omits the start.


def test_a_search_that_must_pass_the_default_limit_stops_early(monkeypatch):
    monkeypatch.setattr(predictive_states, "LOOK_AHEAD_AT", 10)
    system = dense_system(0, 2, observations=5)
    stopped = psrcheck.beliefs(system)
    assert (stopped.verdict, stopped.count) == ("unknown", 10) and "limit of 20,000" in stopped.reason
    assert "limit of 20,000" in psrcheck.minimize(system, form="predictive").reason
    assert psrcheck.beliefs(system, limit=50).count == 50
    assert psrcheck.beliefs(system, depth=1).count == 11


@pytest.mark.parametrize(("rows", "is_proved"), [(20, True), (10, False)])
def test_the_entries_of_full_rows_do_not_use_up_the_work(rows, is_proved, monkeypatch):
    monkeypatch.setattr(look_ahead, "WORK", rows * 5_000)
    automaton, units = automaton_of(dense_system(0, 30)), {i: {i: fmpq(1)} for i in range(30)}
    assert automaton.entries > 5_000 and len(automaton.letters) == 6
    assert look_ahead.has_more_states(automaton, units, 100, math.inf) == is_proved
