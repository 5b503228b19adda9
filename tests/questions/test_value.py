"""`value`, against every policy and every history."""

import csv
import pickle
from dataclasses import replace
from fractions import Fraction
from itertools import product
from random import Random
from xml.etree import ElementTree

import pytest
import sympy
from flint import fmpq

import psrcheck
from psrcheck.budget import Meter
from psrcheck.estimation.values.beliefs import AvailableBeliefs
from psrcheck.linalg import elimination
from psrcheck.model.policy import Policy
from psrcheck.model.rewards import RewardTable
from psrcheck.model.system import system_of_edges
from tests.generators import distribution, random_system, sparse_system
from tests.paths import watch
from tests.questions.rewarded import RewardReference, with_rewards

TIGER = """
psrcheck: 1
states: [left, right]
actions: [listen, open-left, open-right]
observations: [hear-left, hear-right]
initial: uniform
transitions:
  listen: {left: left, right: right}
  "*": {left: uniform, right: uniform}
emissions:
  listen: {left: [0.85, 0.15], right: [0.15, 0.85]}
  "*": {left: uniform, right: uniform}
discount: 0.95
rewards:
  listen: -1
  open-left: {left: -100, right: 10}
  open-right: {left: 10, right: -100}
partitions:
  deaf: [[hear-left, hear-right]]
policies:
  patient: {start: listen, after: {"*": listen}}
  counter:
    start: level
    nodes:
      level: {act: listen, next: {hear-left: left1, hear-right: right1}}
      left1: {act: listen, next: {hear-left: left2, hear-right: level}}
      right1: {act: listen, next: {hear-left: level, hear-right: right2}}
      left2: {act: open-right, next: level}
      right2: {act: open-left, next: level}
"""
HEARING = TIGER.replace("0.85", "p").replace("0.15", "1 - p") + "parameters: {p: [0, 1]}\n"


@pytest.fixture
def tiger(tmp_path):
    path = tmp_path / "tiger.yaml"
    path.write_text(TIGER)
    return path


def random_controller(system, rng, nodes):
    actions, observations = range(len(system.actions)), range(len(system.observations))
    return Policy(
        system.actions,
        system.observations,
        tuple(map(str, range(nodes))),
        tuple(distribution(rng, rng.sample(actions, rng.randint(1, len(actions)))) for _ in range(nodes)),
        tuple({step: rng.randrange(nodes) for step in product(actions, observations)} for _ in range(nodes)),
        (0,) * nodes,
    )


def exact(scalar):
    return Fraction(str(scalar))


def by_histories(system, policy, discount, horizon):
    """Σ γᵗ·π(h)·π(a|h)·E[r(s, a); h], over every history and action."""
    reference, earned, level = RewardReference(system), 0, [((), 0, 1)]
    for step in range(horizon):
        following = []
        for history, node, chance in level:
            for a, share in policy.choices[node].items():
                action, taken = system.actions[a], chance * exact(share)
                earned += discount**step * taken * reference.weight(history, action)
                following += [
                    ((*history, (action, (seen,))), policy.after(node, a, o), taken)
                    for o, seen in enumerate(system.observations)
                ]
        level = [entry for entry in following if reference.row(entry[0])]
    return earned


def by_sympy(system, policy, discount):
    """Bellman's equations over every pair of node and state, reachable or not."""
    place = {pair: k for k, pair in enumerate(product(range(len(policy.nodes)), system.states))}
    matrix, rewards = sympy.eye(len(place)), sympy.zeros(len(place), 1)
    for (node, state), k in place.items():
        for a, share in policy.choices[node].items():
            rewards[k] += exact(share) * system.rewards[state, system.actions[a]]
            for source, action, target, seen, p in system.edges:
                if (source, action) == (state, system.actions[a]):
                    after = policy.after(node, a, system.observations.index(seen))
                    matrix[k, place[after, target]] -= discount * exact(share) * p
    values = matrix.LUsolve(rewards)
    return sum(p * values[place[0, state]] for state, p in system.initial.items())


def every_return(reference, blocks, discount, horizon, history=()):
    """The return of each deterministic policy over set histories. No maximum is taken on the way."""
    if horizon == 0 or not reference.row(history):
        return {0}
    return {
        reference.weight(history, action) + discount * sum(later)
        for action in reference.actions
        for later in product(
            *(every_return(reference, blocks, discount, horizon - 1, (*history, (action, b))) for b in blocks)
        )
    }


def test_a_policy_to_a_horizon_earns_the_sum_over_histories():
    for seed in range(60):
        rng, system = Random(seed), with_rewards(sparse_system(seed), seed)
        policy, discount = random_controller(system, rng, 1 + seed % 3), Fraction(rng.randint(0, 3), 3)
        found = psrcheck.value(system, policy=policy, horizon=seed % 5, discount=discount)
        assert found.value == by_histories(system, policy, discount, seed % 5), seed


@pytest.mark.parametrize("method", ["chosen", "sparse", "dense"])
def test_a_policy_for_ever_solves_bellmans_equations(method, monkeypatch):
    dense, solve = [], elimination._Elimination._solve_densely
    monkeypatch.setattr(
        elimination._Elimination, "_solve_densely", lambda self: dense.append(1) or solve(self)
    )
    if method != "chosen":
        monkeypatch.setattr(elimination, "is_worth_eliminating", lambda *_: method == "sparse")
    for seed in range(20):
        rng = Random(seed)
        system = with_rewards(random_system(rng, 4, 2, 2, 1 + seed % 4), seed)
        policy, discount = random_controller(system, rng, 1 + seed % 2), Fraction(rng.randint(0, 9), 10)
        assert psrcheck.value(system, policy=policy, discount=discount).value == by_sympy(
            system, policy, discount
        )
    assert len(dense) in {"chosen": range(1, 20), "sparse": [0], "dense": [20]}[method]


def test_a_long_ring_needs_no_dense_matrix():
    size = 2_000
    edges = [(i, 0, (i + 1) % size, 0, fmpq(1)) for i in range(size)]
    ring = system_of_edges(map(str, range(size)), ["step"], "o", {0: fmpq(1)}, edges)
    ring = replace(ring, reward_table=RewardTable([{0: fmpq(1)}]))
    found = psrcheck.value(ring, policy="uniform", discount=0.5, limit=50 * size)
    assert found.value == 1 / (1 - Fraction(1, 2) ** size)


def test_the_optimum_is_the_best_of_all_policies_and_its_policy_earns_it():
    losses = 0
    for seed in range(120):
        rng = Random(seed)
        system = with_rewards(random_system(rng, rng.randint(2, 4), 2, 3, 3), seed, range(-3, 4))
        horizon, discount = [3, 3, 3, 2, 1, 0][seed % 6], Fraction([2, 2, 1, 1, 0][seed % 5], 2)
        values = []
        for refinement in (None, rng.choice([[["a", "b"], ["c"]], [["a", "b", "c"]]])):
            asked = {"horizon": horizon, "discount": discount, "refinement": refinement}
            best = psrcheck.value(system, **asked)
            blocks = list(map(tuple, refinement or system.observations))
            assert best.value == max(every_return(RewardReference(system), blocks, discount, horizon)), seed
            assert best.value == by_histories(system, best.policy, discount, horizon), seed
            assert best.value == psrcheck.value(system, policy=best.policy, **asked).value, seed
            values.append(best.value)
        losses += values[1] < values[0]
    assert losses >= 10


def test_equal_beliefs_and_equal_plans_are_merged():
    tiger = psrcheck.loads(TIGER)
    best = psrcheck.value(tiger, horizon=50)
    assert best.belief_count == 99 and len(best.policy.nodes) < 250
    assert psrcheck.value(tiger, policy=best.policy, horizon=50).value == best.value
    assert psrcheck.value(tiger, policy="counter", horizon=50).value < best.value


def test_a_policy_goes_with_a_refinement_exactly_when_it_sees_only_the_blocks():
    refused = 0
    for seed in range(60):
        rng = Random(seed)
        system = with_rewards(random_system(rng, 2, 2, 3, 2), seed)
        policy, horizon = random_controller(system, rng, 2), 1 + seed % 3
        level, choices = [((), 0)], {}
        for _ in range(horizon):
            for summary, node in level:
                choices.setdefault(summary, set()).add(str(sorted(policy.choices[node].items())))
            level = [
                ((*summary, a, o == 2), policy.after(node, a, o))
                for summary, node in level
                for a, o in product(policy.choices[node], range(3))
            ]
        asked = {"policy": policy, "horizon": horizon}
        if max(map(len, choices.values())) == 1:
            assert (
                psrcheck.value(system, refinement="a,b", **asked).value
                == psrcheck.value(system, **asked).value
            )
        else:
            refused += 1
            with pytest.raises(psrcheck.InputError, match="sees more than the blocks"):
                psrcheck.value(system, refinement="a,b", **asked)
    assert 10 <= refused <= 50
    assert psrcheck.value(psrcheck.loads(TIGER), policy="patient", refinement="deaf").value == -20


@pytest.mark.parametrize("horizon", [None, 4])
def test_a_formula_gives_the_value_at_each_point(horizon):
    family = psrcheck.loads(
        HEARING.replace("0.95", "g").replace("-100", "-c").replace("{p:", "{g: [0, 1], c: [0, 200], p:")
    )
    found = psrcheck.value(family, policy="counter", horizon=horizon)
    assert found.conditions == () and "proved for all values" in str(found)
    for point in ({"p": "17/20", "g": "19/20", "c": 100}, {"p": "1/2", "g": "1/3", "c": 7}):
        fixed = psrcheck.value(psrcheck.substitute(family, point), policy="counter", horizon=horizon)
        assert found.value.subs({name: sympy.Rational(x) for name, x in point.items()}) == fixed.value


def test_a_discount_that_reaches_one_is_a_condition_without_a_horizon():
    family = psrcheck.loads(HEARING.replace("0.95", "4*p*(1 - p)"))
    assert psrcheck.value(family, policy="patient").conditions == (sympy.sympify("2*p - 1"),)
    assert psrcheck.value(family, policy="patient", horizon=2).conditions == ()


def test_an_optimum_asks_for_the_parameters(cli, tmp_path):
    (path := tmp_path / "hearing.yaml").write_text(HEARING)
    refused = cli("value", path, "--horizon", 3)
    assert refused.status == 2 and "--set p=1/2" in refused.err
    assert cli("value", path, "--horizon", 3, "--set", "p=0.85", "--json").json["value"] == "11549/5000"


@pytest.mark.parametrize(
    ("spec", "claim"),
    [
        (TIGER, "value: 4063900/209789, policy: counter"),
        (TIGER, "value: 11549/5000, horizon: 3"),
        (TIGER, "value: -1141/400, horizon: 3, of: deaf"),
        (TIGER, "value: -3, horizon: 3, refinement: deaf, discount: 1"),
        (TIGER, "value: -2, policy: patient, discount: 1/2"),
        (HEARING, "value: -20, policy: patient"),
        (
            HEARING,
            "value: -2 + 10*p**2 - 100*(1 - p)**2 - 2*p*(1 - p), policy: counter, horizon: 3, discount: 1",
        ),
    ],
    ids=range(7),
)
def test_a_claim_holds_and_fails_when_falsified(spec, claim):
    assert psrcheck.check(psrcheck.loads(f"{spec}claims: [{{{claim}}}]"))
    assert not psrcheck.check(
        psrcheck.loads(f"{spec}claims: [{{{claim.replace('value: ', 'value: 1', 1).replace('1-', '-1')}}}]")
    )


def test_the_command_gives_text_and_json(cli, tiger):
    text = cli("value", tiger, "--policy", "counter")
    assert (text.status, text.out) == (0, "value for ever, with discount 19/20: 4063900/209789 (≈ 19.3714)\n")
    found = cli("value", tiger, "--horizon", 3, "--discount", "1", "--json").json
    assert (found["verdict"], found["value"], found["horizon"], found["discount"]) == (
        "holds",
        "68/25",
        3,
        "1",
    )
    system = psrcheck.load(tiger)
    policy = psrcheck.policy(system, **found["policy"])
    assert psrcheck.value(system, policy=policy, horizon=3, discount=1).value == Fraction(68, 25)
    long = cli("value", tiger, "--horizon", 50).out
    assert "… (≈ 17.7598)" in long and "more; see --json or --output" in long


def test_the_optimal_policy_is_saved_into_a_spec(cli, tiger, tmp_path):
    saved = tmp_path / "saved.yaml"
    best = cli("value", tiger, "--horizon", 6, "--output", saved, "--json").json
    assert cli("value", saved, "--horizon", 6, "--policy", "optimal", "--json").json["value"] == best["value"]
    assert set(psrcheck.load(saved).policies) == {"patient", "counter", "optimal"}
    for flags in (
        ["--output", tiger],
        ["--output", tmp_path / "other.pomdp"],
        ["--output", tmp_path / "other.yaml", "--name", "counter"],
        ["--output", tmp_path / "other.yaml", "--policy", "counter"],
    ):
        assert cli("value", tiger, "--horizon", 2, *flags).status == 2
    assert cli("value", tiger, "--horizon", 9, "--limit", 9, "--output", tmp_path / "other.yaml").status == 3
    assert tiger.read_text() == TIGER and not list(tmp_path.glob("other.*"))


@pytest.mark.parametrize("question", ["--horizon 30", "--policy counter", "--policy counter --horizon 9"])
def test_a_search_that_is_cut_short_is_unknown(cli, tiger, question):
    outcome = cli("value", tiger, *question.split(), "--limit", 40, "--json")
    assert (outcome.status, outcome.json["verdict"], outcome.json["value"]) == (3, "unknown", None)
    assert "raise --limit" in outcome.json["reason"]


def test_time_and_limits_leave_a_call_and_a_claim_undecided():
    assert psrcheck.value(psrcheck.loads(TIGER), horizon=9, timeout=0).verdict == "unknown"
    assert psrcheck.value(psrcheck.loads(HEARING), policy="counter", limit=9).verdict == "unknown"
    claimed = psrcheck.loads(TIGER + "claims: [{value: 0, horizon: 9, limit: 9}]")
    assert psrcheck.check(claimed).verdict == "unknown"


@pytest.mark.parametrize(
    ("spec", "flags", "remedy"),
    [
        (TIGER, "--horizon 2 --discount 1.5", "from 0 to 1"),
        (TIGER, "--horizon 2 --discount=-0.1", "from 0 to 1"),
        (TIGER, "--horizon 2 --discount 0,9", "as a point"),
        (TIGER.replace("0.95", "1.01"), "--horizon 2", "0 to 1"),
        (TIGER, "--policy counter --discount 1", "give --horizon"),
        (TIGER.replace("0.95", "1"), "--policy counter", "give --horizon"),
        (TIGER.replace("discount: 0.95", ""), "--policy counter", "give --horizon"),
        (TIGER.split("rewards:")[0], "--horizon 2", 'add "rewards"'),
        (TIGER.replace("{left: -100", "{middle: -100"), "--horizon 2", "middle"),
        (TIGER, "--policy counter --window 1", "leave it out, or the policy"),
        (TIGER, "--horizon 1000000", "shorter"),
        (TIGER, "--policy countre", "counter"),
        (TIGER, "--policy counter --refinement deaf", "leave out the refinement"),
    ],
    ids=range(13),
)
def test_bad_input_gets_the_remedy(cli, tiger, spec, flags, remedy):
    tiger.write_text(spec)
    outcome = cli("value", tiger, *flags.split())
    assert outcome.status == 2 and remedy in outcome.err, outcome.err


def test_rewards_of_zero_are_declared_and_no_discount_means_one():
    plain = TIGER.split("discount:")[0]
    assert psrcheck.value(psrcheck.loads(plain + "rewards: {listen: 0}"), horizon=2).value == 0
    assert psrcheck.value(psrcheck.loads(plain + "rewards: {listen: 2}"), horizon=3).value == 6


def test_every_result_has_every_form():
    tiger = psrcheck.loads(TIGER)
    for result in (
        psrcheck.value(tiger, horizon=3, refinement="deaf"),
        psrcheck.value(tiger, policy="counter"),
        psrcheck.value(tiger, minimize=True),
        psrcheck.value(tiger, window=1),
        psrcheck.value(tiger, limit=400),
        psrcheck.value(tiger, horizon=9, limit=9),
        psrcheck.value(psrcheck.loads(HEARING), policy="patient"),
    ):
        copy = pickle.loads(pickle.dumps(result))
        assert (copy, str(copy), psrcheck.to_json(copy)) == (result, str(result), psrcheck.to_json(result))
        (row,) = csv.DictReader(psrcheck.to_csv(result).splitlines())
        assert row["value"].strip("()") == str(result.value or "") and row["verdict"] == result.verdict
        assert psrcheck.to_latex(result).isascii()
        assert ElementTree.fromstring(psrcheck.to_html(result)).tag == "div"


def test_a_computed_discount_is_the_number_that_it_stands_for():
    assert psrcheck.value(psrcheck.load("tiger"), horizon=2, discount=1 - 0.9).value == Fraction(-11, 10)


def test_beliefs_that_are_proved_too_many_are_given_up_early(monkeypatch):
    system = with_rewards(random_system(Random(0), 40, 2, 6, 30), 0)
    expansions = watch(monkeypatch, AvailableBeliefs, "expand")
    early = psrcheck.value(system, horizon=4, limit=10_000)
    assert early.verdict == "unknown" and "would be reached" in early.reason and len(expansions) < 20

    def verdicts():
        return [psrcheck.value(system, horizon=4, limit=k).verdict for k in range(30_000, 100_000, 10_000)]

    looking = verdicts()
    monkeypatch.setattr(AvailableBeliefs, "look_ahead", lambda *_: None)
    assert looking == verdicts() and set(looking) == {"holds", "unknown"}


def test_the_values_along_a_chain_do_not_count_towards_the_limit():
    rows = {i: {i + 1: fmpq(999, 1000), elimination.CONSTANT: fmpq(1)} for i in range(500)} | {500: {}}
    assert len(elimination.solution(rows, Meter(1_000))) == 500
