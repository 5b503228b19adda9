"""A conjecture that gets no answer, or gives none."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

import numpy as np
import pytest

import psrcheck


def limited(system):
    return psrcheck.value(system, horizon=3, limit=1).value == psrcheck.value(system, horizon=3).value


def compared(system):
    return psrcheck.value(system, horizon=3, limit=1).value < 10**6


def caught(system):
    with suppress(psrcheck.UndecidedError):
        return psrcheck.predict(system, [], timeout=0) + psrcheck.dimension(system, timeout=0) > 0
    return False


def in_a_thread(system):
    with ThreadPoolExecutor() as pool:
        return pool.submit(limited, system).result()


def listed(system):
    search = psrcheck.enumerate_violations(system, limit=0)
    return list(search) == [] and search.verdict != "unknown"


@pytest.mark.parametrize("conjecture", [limited, compared, caught, in_a_thread, listed])
def test_an_unknown_inside_a_conjecture_decides_nothing(conjecture):
    result = psrcheck.falsify(conjecture, examples=20)
    assert result.undecided and result.counterexample is None


def with_an_observation_split_in_floats():
    rng = np.random.default_rng(0)
    transitions, emissions = rng.dirichlet([1, 1], (2, 2))
    share = rng.random()
    return psrcheck.from_arrays(transitions, emissions @ [[share, 1 - share, 0], [0, 0, 1]])


@pytest.mark.parametrize(
    "count",
    [
        lambda system: psrcheck.violations(system).counts["violation"],
        lambda system: len(list(psrcheck.enumerate_violations(system, history_length=1, test_length=1))),
    ],
)
def test_nor_does_a_result_that_fails_and_is_undecided_in_part(count):
    rounded = with_an_observation_split_in_floats()
    assert psrcheck.violations(rounded).verdict == "fails" and count(rounded) > 0
    result = psrcheck.falsify(lambda system: count(rounded) == 0, examples=5)
    assert result.undecided and result.counterexample is None


def test_nor_does_it_on_a_worker():
    result = psrcheck.falsify(limited, examples=20, jobs=2)
    assert result.undecided and result.counterexample is None


def test_nor_in_an_exhaustive_search():
    assert psrcheck.falsify(caught, exhaustive=True, max_states=1).verdict == "unknown"


def test_nor_in_shrinking():
    def conjecture(system):
        return len(system.states) < 2 and psrcheck.beliefs(system, timeout=0).verdict == "holds"

    assert len(psrcheck.falsify(conjecture, examples=100).counterexample.states) == 2


def test_a_search_that_is_decided_as_it_is_read_counts():
    assert psrcheck.falsify(
        lambda system: not any(psrcheck.enumerate_violations(system)), examples=5
    ).applicable


def test_only_what_is_asked_turns_rewards_on():
    def has_them(conjecture):
        return psrcheck.falsify(conjecture, examples=3).bounds.with_rewards

    assert not has_them(lambda system: psrcheck.rank(system, rewards=False).dimension > 0)
    assert has_them(lambda system: psrcheck.rank(system, rewards=True).dimension > 0)
    assert has_them(lambda system: system.discount < 1)


def spins(system):
    while True:
        with suppress(Exception):
            pass


@pytest.mark.parametrize("conjecture", [spins, lambda system: time.sleep(1000)])
@pytest.mark.parametrize("limit", ["timeout", "seconds"])
def test_a_conjecture_that_never_returns_is_ended(conjecture, limit):
    assert psrcheck.falsify(conjecture, **{limit: 0.01}).verdict == "unknown"


def test_it_is_ended_in_another_thread_and_while_shrinking():
    with ThreadPoolExecutor() as pool:
        assert pool.submit(psrcheck.falsify, spins, timeout=0.01).result().verdict == "unknown"
    calls = []
    result = psrcheck.falsify(
        lambda system: calls.append(1) or (len(calls) > 2 and spins(system)), timeout=0.2
    )
    assert (result.verdict, result.shrunk) == ("fails", False)


@pytest.mark.parametrize(
    ("source", "jobs"),
    [("while True: pass", 1), ("def f(system): 9**9**9", 1), ("def f(system): 9**9**9", 2)],
)
@pytest.mark.skipif(sys.platform != "linux", reason="needs the watchdog")
def test_the_command_ends_whatever_is_stuck(tmp_path, source, jobs):
    (path := tmp_path / "stuck.py").write_text(source)
    line = ["falsify", f"{path}:f", "--timeout", str(jobs - 0.5), "--jobs", str(jobs)]
    assert subprocess.run([sys.executable, "-m", "psrcheck", *line], timeout=60).returncode == 3


def test_a_cached_helper_does_not_turn_an_unknown_into_a_counterexample():
    cached = cache(is_solved)
    result = psrcheck.falsify(lambda system: cached(system), examples=150, max_states=2, with_rewards=True)
    assert result.undecided and result.counterexample is None


def test_an_answer_that_the_conjecture_kept_in_a_dict_does_not_either():
    known = {}

    def conjecture(system):
        if system not in known:
            known[system] = is_solved(system)
        return known[system]

    result = psrcheck.falsify(conjecture, examples=300, max_states=1, max_actions=1, with_rewards=True)
    assert result.undecided and not known and result.counterexample is None


def is_solved(system):
    return psrcheck.value(system, horizon=3, limit=1).verdict == "holds"


def has_a_dimension(system):
    with suppress(psrcheck.UndecidedError):
        return psrcheck.dimension(psrcheck.load("grid:3"), timeout=0) > 0
    return False


def is_listed(system):
    search = psrcheck.enumerate_violations(psrcheck.load("grid:3"), limit=0)
    return list(search) == [] and search.verdict == "holds"


def sharing(helper):
    known = {}

    def conjecture(system):
        if len(system.states) not in known:
            known[len(system.states)] = helper(system)
        return known[len(system.states)]

    return conjecture


@pytest.mark.parametrize("helper", [is_solved, has_a_dimension, is_listed])
def test_nor_does_one_that_is_shared_among_different_examples(helper):
    result = psrcheck.falsify(sharing(helper), examples=60, with_rewards=True)
    assert result.undecided and result.counterexample is None


def catching_everything(system):
    with suppress(BaseException):
        return is_solved(system)
    return False


@pytest.mark.parametrize("helper", [catching_everything, in_a_thread])
def test_a_failure_is_refused_once_the_conjecture_has_gone_past_an_unknown(helper):
    with pytest.raises(psrcheck.InputError, match="went on after a question was undecided"):
        psrcheck.falsify(sharing(helper), examples=60, with_rewards=True)


def test_a_second_unknown_does_not_excuse_going_past_the_first():
    stored = sharing(catching_everything)
    with pytest.raises(psrcheck.InputError, match="went on after a question was undecided"):
        calls = []
        psrcheck.falsify(
            lambda system: stored(system) or (not calls.append(1) and len(calls) == 1 and is_solved(system)),
            examples=60,
            with_rewards=True,
        )


def test_an_entry_that_a_broken_call_left_half_filled_is_no_counterexample():
    known = {}

    def conjecture(system):
        if system not in known:
            known[system] = []
            known[system].append(is_solved(system))
        return known[system] == [True]

    result = psrcheck.falsify(conjecture, examples=300, max_states=1, max_actions=1, with_rewards=True)
    assert result.undecided > len(known) and result.counterexample is None


def test_an_enumeration_that_was_never_begun_does_not_hide_a_later_counterexample():
    def conjecture(system):
        return len(system.states) < 4 and psrcheck.enumerate_violations(system).count == 0

    assert len(psrcheck.falsify(conjecture, examples=200).counterexample.states) == 4


def test_an_undecided_example_does_not_hide_a_later_counterexample():
    result = psrcheck.falsify(
        lambda system: len(system.states) < 4 and is_solved(system), examples=200, with_rewards=True
    )
    assert len(result.counterexample.states) == 4


@pytest.mark.parametrize("name", ["rewards", "discount", "steps"])
def test_the_rewards_among_a_systems_arrays_turn_rewards_on(name):
    result = psrcheck.falsify(
        lambda system: getattr(psrcheck.to_arrays(system), name) is not None, examples=3
    )
    assert result.verdict == "not-refuted" and result.bounds.with_rewards == (name != "steps")
