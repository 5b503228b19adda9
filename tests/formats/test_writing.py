import itertools
import json
import os
import random
import re
from dataclasses import replace

import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from psrcheck import InputError, systems
from psrcheck.dynamics.prediction import prediction
from psrcheck.formats.loading import load, loads
from psrcheck.formats.outputs import replacing
from psrcheck.formats.pomdp.reading import read_pomdp
from psrcheck.formats.pomdp.writing import pomdp_text
from psrcheck.formats.read_options import ReadOptions
from psrcheck.formats.rounding import Rounding
from psrcheck.formats.saving import dumps, save
from psrcheck.formats.spec.reading import read_spec
from psrcheck.formats.spec.text import json_text
from psrcheck.formats.spec.writing import policy_data, spec_data
from psrcheck.model.alphabet import HMM_ACTIONS
from psrcheck.model.partition import Partition
from psrcheck.model.policy import Policy, reactive_policy, table_policy
from psrcheck.model.system import system_of_edges

AWKWARD = ["*", "uniform", "stationary", "state", "step", "no", "01", "1", "0", "~", "T", "OO"]
AWKWARD += ["a", "a-2", "s1", "a:b", "a,b", "-", "?", "#", "🎲", "'"]
LABELS = st.lists(
    st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8"), min_size=1, max_size=4),
    min_size=1,
    max_size=3,
    unique=True,
).map(tuple)


@st.composite
def models(draw):
    states, actions, observations = draw(LABELS), draw(st.just(HMM_ACTIONS) | LABELS), draw(LABELS)
    rng = draw(st.randoms(use_true_random=True))

    def row(keys):
        weights = {key: rng.randint(1, 4) for key in rng.sample(keys, rng.randint(1, min(3, len(keys))))}
        return {key: fmpq(weight, sum(weights.values())) for key, weight in weights.items()}

    n, k, m = range(len(states)), range(len(actions)), range(len(observations))
    edges = [(i, a, *to, p) for i in n for a in k for to, p in row([*itertools.product(n, m)]).items()]
    steps = [*itertools.product(k, m)]
    moves = tuple({step: rng.randrange(2) for step in steps if rng.random() < 0.7} for _ in range(2))
    table = {tuple(rng.choices(steps, k=rng.randrange(3))): row(k) for _ in range(3)}
    policies = {
        "reactive": reactive_policy(actions, observations, row(k), [row(k) for _ in m]),
        "table": table_policy(actions, observations, table, row(k)),
        "controller": Policy(actions, observations, ("*", "q"), (row(k), row(k)), moves, (1, 0)),
    }
    interest = Partition.of(observations, [observations[:2]])
    return system_of_edges(states, actions, observations, row(n), edges, interest=interest, policies=policies)


def behaviour(policy):
    steps = [*itertools.product(range(len(policy.actions)), range(len(policy.observations)))]
    return policy.choices, [[policy.after(q, *step) for step in steps] for q in range(len(policy.nodes))]


@settings(max_examples=150)
@given(models())
def test_specs_round_trip(system):
    as_json = json_text(spec_data(system, edges=True))
    for copy in (
        loads(dumps(system)),
        read_spec(as_json, "x", ReadOptions(Rounding("strict"), {}), is_json=True),
    ):
        assert replace(copy, policies={}) == replace(system, policies={})
        for name, policy in system.policies.items():
            assert behaviour(copy.policies[name]) == behaviour(policy)


@given(models())
def test_pomdp_files_make_the_same_predictions(system):
    text, exact, notes = pomdp_text(system)
    copy = read_pomdp(text, "x", ReadOptions(Rounding("repair"), {}))
    assert exact == (not copy.repairs and copy == replace(system, interest=None, policies={}))
    assert "the partition of interest, the policies" in notes[-1]
    letters = [(a, (o,)) for a in range(len(system.actions)) for o in range(len(system.observations))]
    for word in itertools.product(letters, repeat=2):
        assert prediction(copy, word) == prediction(system, word)


def test_a_policy_takes_its_simplest_form():
    system = systems.switch()
    table = table_policy(system.actions, system.observations, {((0, 1),): {1: fmpq(1)}}, {0: fmpq(1)})
    assert policy_data(table) == {"table": {"alpha 1": "beta"}, "default": "alpha"}
    assert list(policy_data(system.policy("reactive"))) == ["start", "after"]


def test_a_block_without_a_name_gets_one_beside_named_blocks():
    grid = systems.grid(2)
    system = grid.with_interest(replace(grid.interest, names={(1, 3): "right"}))
    assert loads(dumps(system)).interest.names == {(0, 2): "like-1", (1, 3): "right"}


@pytest.mark.parametrize("suffix", [".yaml", ".YML", ".json"])
def test_every_example_survives_conversion(specs, tmp_path, suffix):
    for path in specs.glob("*.yaml"):
        system = load(path)
        assert save(system, tmp_path / f"x{suffix}").exact
        copy = load(tmp_path / f"x{suffix}")
        assert (copy, copy.description, copy.named_sets) == (system, system.description, system.named_sets)
        assert [claim.fields for claim in copy.claims] == [claim.fields for claim in system.claims]


def test_json_is_the_plain_form(cli, tmp_path):
    assert cli("convert", "switch", tmp_path / "x.json").status == 0
    data = json.loads((tmp_path / "x.json").read_text())
    assert (data["initial"], data["edges"][0]) == ({"L": "1"}, ["L", "alpha", "R", "0", "1/10"])


def test_convert_says_what_changed(cli, specs, tmp_path):
    outcome = cli("convert", specs / "grid3.yaml", tmp_path / "x.pomdp", "--json")
    assert outcome.json["exact"] is False
    assert all(words in " ".join(outcome.json["notes"]) for words in ('"1" is "s1"', "1/9", "the claims"))
    assert "5 states became 6" in cli("convert", "float-reset", tmp_path / "x.pomdp").out
    assert cli("convert", tmp_path / "x.pomdp", tmp_path / "x.yaml", "--json").json["notes"] == []


def test_convert_refuses_and_loses_nothing(cli, tmp_path):
    source = tmp_path / "x.yaml"
    source.write_text(text := "# mine\n" + dumps(systems.tiger()))
    (tmp_path / "link.json").symlink_to(source)
    for output in ("x.yaml", "link.json", "x.txt", "absent/x.json"):
        assert cli("convert", source, tmp_path / output).status == 2
    assert source.read_text() == text
    assert sorted(os.listdir(tmp_path)) == ["link.json", "x.yaml"]


def test_a_file_is_replaced_whole_and_keeps_its_permissions(tmp_path):
    path, ordinary = tmp_path / "x.txt", tmp_path / "ordinary"
    ordinary.touch()
    with replacing(path) as temporary:
        temporary.write_text("first")
    assert path.stat().st_mode == ordinary.stat().st_mode
    with pytest.raises(InputError, match="No space"), replacing(path) as temporary:
        temporary.write_text("sec")
        raise OSError(28, "No space left on device")
    assert path.read_text() == "first" and len(os.listdir(tmp_path)) == 2
    path.chmod(0o600)
    with replacing(path) as temporary:
        temporary.write_text("second")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("second", 0o600)


def follows_pomdp_solve(text):
    """Whether a text keeps to this part of the grammar of pomdp-solve, which also needs a reward."""
    name, number = r"(?:[0-9]+|[A-Za-z][A-Za-z0-9_-]*)", r"[01]\.[0-9]+"
    declared = "".join(rf"{key}:(?: {name})+\n" for key in ("states", "actions", "observations"))
    return re.fullmatch(
        rf"(?:#.*\n)*discount: {number}\nvalues: reward\n{declared}start:(?: {number})+\n+"
        rf"(?:[TO]: {name} : {name} : {name} {number}\n|\n#.*\n)+\nR: \* : \* : \* : \* {number}\n",
        text,
    )


@given(models())
def test_pomdp_files_keep_to_the_grammar_of_pomdp_solve(system):
    assert follows_pomdp_solve(pomdp_text(system).text)


@pytest.mark.parametrize(("small", "is_noted"), [("1e-10", False), ("9e-11", True)])
@pytest.mark.parametrize(
    "tables", ["transitions: {}\nemissions: uniform", "transitions: uniform\nemissions: {}"]
)
def test_probabilities_that_pomdp_solve_drops_get_a_note(tables, small, is_noted):
    rows = f"[[{small}, 1 - {small}], [0, 1]]"
    system = loads("psrcheck: 1\nstates: [s, t]\nobservations: [a, b]\ninitial: s\n" + tables.format(rows))
    text, exact, notes = pomdp_text(system)
    assert exact and read_pomdp(text, "x", ReadOptions(Rounding("strict"), {})) == system
    assert any("below 1e-10" in note for note in notes) == is_noted


def test_cut_rows_come_back_exactly():
    rng = random.Random(0)
    shares = [
        fmpq(rng.randrange(1, q), q) for q in (rng.randrange(2, 10 ** (2 + k % 14)) for k in range(3000))
    ]
    shares += [fmpq(1, 2) + fmpq(1, 3 * 10**k) for k in range(10, 30)]
    edges = [(0, a, 0, o, p) for a, share in enumerate(shares) for o, p in enumerate((share, 1 - share))]
    system = system_of_edges(("s",), tuple(map(str, range(len(shares)))), ("x", "y"), {0: fmpq(1)}, edges)
    assert read_pomdp(pomdp_text(system).text, "x", ReadOptions(Rounding("repair"), {})).edges == system.edges
