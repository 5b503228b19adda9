from fractions import Fraction as F
from itertools import product
from math import prod

import pytest

import psrcheck
from psrcheck.estimation import moments
from tests.estimation.cases import STEPS, pi, random_case, text

TEST = "alpha 0 alpha 0"
BY_COUNTS = {
    "naive": lambda counts: counts.successes / counts.attempts,
    "known-policy": lambda counts: counts.successes / counts.visits / counts.policy_probability,
    "product": lambda counts: prod(top / bottom for top, bottom in counts.steps),
}


@pytest.fixture(scope="module")
def switch():
    return psrcheck.load("switch")


def ask(system, name, test=TEST, history=None, **options):
    options = {"samples": 3, "policy": "reactive", **options}
    return psrcheck.estimator(system, test, history, estimator=name, **options)


def summary(result):
    return result.verdict, result.expectation, result.variance, result.defined, result.conditional_variance


def test_the_papers_example(switch):
    naive = ask(switch, "naive")
    assert (naive.prediction, naive.expectation, naive.limit) == (F(9, 100), F(9, 20), F(9, 20))
    assert not naive and naive.consistent is False
    assert ask(switch, "naive", policy="uniform").expectation == F(9, 100)
    assert ask(switch, "known-policy").expectation == F(9, 100)


def test_theorem_3_fails_under_both_conventions(switch):
    zero, kept = (ask(switch, "product", samples=range(1, 4), undefined=u) for u in ("zero", "condition"))
    assert [row.expectation for row in zero.table] == [F(81, 2000), F(24381, 400000), F(5709771, 80000000)]
    assert [row.expectation for row in kept.table] == [F(9, 10), F(2709, 3910), F(211473, 382270)]
    assert [row.defined for row in kept.table] == [F(9, 200), F(3519, 40000), F(1032129, 8000000)]
    for result in (zero, kept, ask(switch, "product", policy="uniform")):
        assert not result and result.consistent and "Theorem 3" in str(result)


def test_the_bias_of_the_product_estimator_fades(switch):
    rows = ask(switch, "product", samples=[50, 200]).table
    assert 0 < rows[1].bias < rows[0].bias / 100


@pytest.mark.parametrize("name", BY_COUNTS)
def test_formulas_agree_with_enumeration(name):
    defined = 0
    for seed in range(70):
        rng, system, policy = random_case(seed)
        history, test = (text(rng.choices(STEPS, k=rng.randint(0, most))) for most in (1, 3))
        if seed % 3 == 0 and name != "known-policy":
            history, test = (word.replace("x", "{x,y}", 1) for word in (history, test))
        if not psrcheck.predict(system, history):
            continue
        size = rng.randint(1, 4)
        options = {"samples": size, "visits": size, "undefined": rng.choice(["condition", "zero"])}
        fast, slow = (
            ask(system, e, test, history, policy=policy, **options) for e in (name, BY_COUNTS[name])
        )
        assert summary(fast) == summary(slow), seed
        assert bool(fast.reason) == (fast.defined == 0)
        defined += fast.defined > 0
    assert defined > 30


def test_enumeration_agrees_with_listing_whole_trajectories():
    def function(counts):
        return (counts("a x b y") + 2 * counts("", "b", "a")) / counts("a y", "a") + counts.samples

    for seed in range(6):
        _, system, policy = random_case(seed)
        runs = {
            run: pi(policy, run) * psrcheck.predict(system, text(run)) for run in product(STEPS, repeat=2)
        }
        mean = square = 0
        for data in product(runs, repeat=2):
            top = sum((run == ((0, 0), (1, 1))) + 2 * ((run[0][0], run[1][0]) == (1, 0)) for run in data)
            if bottom := sum(run[0] == (0, 1) and run[1][0] == 0 for run in data):
                weight, value = prod(runs[run] for run in data), F(top, bottom) + 2
                mean, square = mean + weight * value, square + weight * value**2
        result = ask(system, function, "a x", policy=policy, samples=2, undefined="zero")
        assert (result.expectation, result.variance) == (mean, square - mean**2)


def test_the_integer_path_agrees_with_field_arithmetic(switch, monkeypatch):
    fast = ask(switch, "product", f"{TEST} beta 1", "beta 0", samples=[7, 12], visits=5)
    monkeypatch.setattr(moments, "_cleared", lambda masses, sizes: masses)
    assert ask(switch, "product", f"{TEST} beta 1", "beta 0", samples=[7, 12], visits=5) == fast


def test_the_conditional_variance_and_equation_5(switch):
    result = ask(switch, "known-policy", history="beta 1", samples=30, visits=7)
    p, weight = result.prediction, result.policy_probability
    assert weight == F(9, 100)
    assert result.conditional_variance == p / (7 * weight) - p**2 / 7
    assert result.variance_bound == 1 / (4 * 7 * weight**2) >= result.conditional_variance


@pytest.mark.parametrize(
    ("name", "history", "test", "reason"),
    [
        ("naive", "beta 0", "alpha 0", '#h is always 0, because the policy never takes "beta" at the start'),
        ("naive", "", "alpha 0 alpha 0 beta 0", 'never takes "beta" after "alpha {0,1} alpha {0,1}"'),
        ("known-policy", "", "alpha 0 beta 0", 'π(t|h) is 0, because the policy never takes "beta" after'),
        ("known-policy", "beta 0", "beta 0", "#h is always 0"),
        ("product", "alpha 0", "beta 0", 'never takes "beta" after "alpha 0"'),
    ],
)
def test_never_defined_says_why(switch, name, history, test, reason):
    policy = psrcheck.policy(switch, table={}, default="alpha")
    result = ask(switch, name, test, history, policy=policy)
    assert (result.verdict, result.expectation, result.defined, result.limit) == ("fails", None, 0, None)
    assert reason in result.reason and reason in str(result)
    zero = ask(switch, name, test, history, policy=policy, undefined="zero")
    assert (zero.expectation, zero.limit, zero.bias) == (0, 0, -zero.prediction)


def test_an_impossible_test():
    grid = psrcheck.load("grid:3")
    assert ask(grid, "naive", "n 9 n 9", policy="uniform").expectation == 0
    assert '"n 9" never occurs' in ask(grid, "product", "n 9 n 9", policy="uniform").reason


def test_in_an_hmm_the_estimators_coincide():
    even = psrcheck.load("even")
    results = [ask(even, name, "1 1 0", policy="uniform", undefined="zero") for name in BY_COUNTS]
    assert all(results) and len({result.variance for result in results}) == 1


def test_policy_probability(switch):
    assert psrcheck.policy_probability(switch, "alpha 0", "beta 1", policy="reactive") == F(1, 10)
    assert psrcheck.policy_probability(switch, "alpha 0 beta {0,1}", policy="reactive") == F(1, 20)
    assert psrcheck.policy_probability(switch, "alpha {0,1} beta 0") == F(1, 4)
    with pytest.raises(psrcheck.InputError, match="no single value"):
        ask(switch, "known-policy", "alpha {0,1} beta 0")
    for seed in range(20):
        rng, system, policy = random_case(seed)
        steps = rng.choices(STEPS, k=4)
        assert psrcheck.policy_probability(system, text(steps), policy=policy) == pi(policy, steps)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("naive", {"samples": 10**9}, "limit of 10,000"),
        ("product", {"samples": 10_000}, "word operations"),
        ("naive", {"samples": 10_000, "test": "alpha 0 " * 50}, "digits"),
        ("naive", {"samples": range(1, 10**12)}, "rows in a table"),
        ("naive", {"samples": 0}, "1 or more"),
        ("naive", {"samples": 2.5}, "whole number"),
        ("naive", {"samples": []}, "empty"),
        ("naive", {"visits": 4}, "at most the number of samples"),
        ("niave", {}, 'did you mean "naive"'),
        ("naive", {"undefined": "skip"}, "unknown convention"),
        (lambda counts: 0.5, {}, "not exact"),
        (lambda counts: counts("", "gamma"), {}, "unknown action"),
        (BY_COUNTS["naive"], {"visits": 2}, "visits equal to samples"),
        (BY_COUNTS["product"], {"samples": 1000}, "data sets"),
    ],
)
def test_bad_input(switch, name, options, message):
    with pytest.raises(psrcheck.InputError, match=message):
        ask(switch, name, **options)


def test_a_timeout_gives_unknown(switch):
    assert ask(switch, "product", timeout=0).verdict == "unknown"


def test_combination_has_the_least_variance():
    variances = [F(1, 2), F(1, 3), F(2)]
    result = psrcheck.combine([1, "1/2", 0.25], variances)
    assert result.weights == (F(4, 11), F(6, 11), F(1, 11)) and result.estimate == F(29, 44)
    grid = [(F(a, 22), F(b, 22), F(22 - a - b, 22)) for a in range(23) for b in range(23 - a)]
    assert result.variance == min(sum(w * w * v for w, v in zip(ws, variances, strict=True)) for ws in grid)


def test_combination_of_exact_and_missing_estimates():
    result = psrcheck.combine([None, 1, F(1, 3)], [float("inf"), 1, 0])
    assert (result.estimate, result.variance, result.weights) == (F(1, 3), 0, (0, 0, 1))
    for estimates, variances in ([1, 2], [0, 0]), ([1], [-1]), ([1], [None]), ([1], [1, 1]), ([], []):
        with pytest.raises(psrcheck.InputError):
            psrcheck.combine(estimates, variances)
