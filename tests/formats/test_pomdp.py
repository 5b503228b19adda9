import csv
import itertools
import random
import re
from fractions import Fraction
from random import Random

import pytest

from psrcheck import InputError, LimitError, loads
from psrcheck.formats.loading import load
from psrcheck.formats.pomdp import syntax
from psrcheck.formats.pomdp.reading import read_pomdp
from psrcheck.formats.pomdp.tables import TableReader
from psrcheck.formats.read_options import ReadOptions
from psrcheck.formats.rounding import Rounding
from tests.paths import watch

HEAD = "discount: 0.9\nvalues: reward\nstates: s t u\nactions: go\nobservations: a b\n"
TABLES = "T: go identity\nO: * uniform\n"
HALF, THIRD = Fraction(1, 2), Fraction(1, 3)


def read(text):
    return read_pomdp(text, "x", ReadOptions(Rounding("repair"), {}))


@pytest.mark.parametrize(
    ("start", "initial"),
    [
        ("", dict.fromkeys("stu", THIRD)),
        ("start: uniform", dict.fromkeys("stu", THIRD)),
        ("start: 0.333333 0.333333 0.333333", dict.fromkeys("stu", THIRD)),
        ("start: 5e-1 0 0.05E+1", {"s": HALF, "u": HALF}),
        ("start: 0 1. 0", {"t": 1}),
        ("start: t", {"t": 1}),
        ("start: 2", {"u": 1}),
        ("start: s t", {"s": HALF, "t": HALF}),
        ("start include: s 0 2", {"s": HALF, "u": HALF}),
        ("start\nexclude : 1", {"s": HALF, "u": HALF}),
    ],
)
def test_the_forms_of_start(start, initial):
    assert read(f"{HEAD}{start}\n{TABLES}").initial == initial


def test_reset_and_a_colon_before_the_value():
    system = read(HEAD + "start: u\nT:go:*\nreset T:0:u:u:0 T:0:u:s: 1 O:*:*:b:1.0 R:*:*:*:*: -1")
    assert [(edge[0], edge[2], edge[3]) for edge in system.edges] == [
        tuple("sub"),
        tuple("tub"),
        tuple("usb"),
    ]


def test_an_mdp_shows_its_state():
    system = read("states: 2 actions: 1 start: 1 T: 0 0 1 1 0 R: 0 1 2 3 4 R: 0 : 1 : 0 -2")
    assert system.edges == [("0", "0", "1", "1", 1), ("1", "0", "0", "0", 1)]


def test_oo_overrides_o_and_may_be_a_name():
    head = "states: OO x actions: 1 observations: 2 T: 0 : * : OO : 1 "
    for tables in (
        "OO: 0 : x : * 0 1 O: * : * 1 0",
        "O: * : * 1 0 OO: * : x : OO : 0 0 OO: * : x : OO : 1 1",
        "OO: * : * : * 0 1 OO: 0 : OO 1 0 1 0",
    ):
        assert read(head + tables).edges == [("OO", "0", "OO", "0", 1), ("x", "0", "OO", "1", 1)]


@pytest.mark.parametrize("seed", range(150))
def test_later_statements_replace_earlier_ones_cell_by_cell(seed):
    """Random statements, against a dense table to which each is applied in turn."""
    rng, sizes = random.Random(seed), (2, 3, 3)
    dense = dict.fromkeys(itertools.product(*map(range, sizes)), Fraction(0))
    lines = ["states: 3 actions: 2 observations: 1 O: * uniform"]
    for _ in range(rng.randrange(12)):
        fields = [rng.choice(["*", *range(size)]) for size in sizes[: rng.choice([1, 2, 3, 3])]]
        values = [rng.choice(["0", "0.125", "0.25"]) for _ in range(3 ** (3 - len(fields)))]
        word = rng.choice([None, "uniform", "identity"][: 4 - len(fields)])
        lines.append(f"T: {' : '.join(map(str, fields))} {word or ' '.join(values)}")
        for a, i, j in dense:
            if all(field in ("*", index) for field, index in zip(fields, (a, i, j), strict=False)):
                listed = Fraction(values[(3 * i + j) % len(values)])
                dense[a, i, j] = {None: listed, "uniform": THIRD, "identity": Fraction(i == j)}[word]
    for a, i in itertools.product(range(2), range(3)):
        j = max(range(3), key=lambda j: dense[a, i, j])
        if gap := 1 - sum(dense[a, i, k] for k in range(3)):
            dense[a, i, j] += gap
            lines.append(f"T: {a} : {i} : {j} {float(dense[a, i, j]):.12f}")
    found = {(int(a), int(i), int(j)): p for i, a, j, _, p in read("\n".join(lines)).edges}
    assert found == {cell: p for cell, p in dense.items() if p}


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (TABLES + "T: go\n1 0 0\n0.4 0.7 0\n0 0 1", 10, 'row "T: go : t" sums to 11/10'),
        (TABLES + "T: go\n1 0 0\n0 1 0\n0 -1 2", 11, '"-1" is negative'),
        (TABLES + "T: go : s 1 0", 8, "has 2 numbers here; give exactly 3"),
        (TABLES + "T: go : s : s 1 0", 8, "give exactly 1"),
        (TABLES + "T: go : s : s", 8, "give exactly 1"),
        (TABLES + "T: go : s : s 1/3", 8, "write a decimal"),
        (TABLES + "T: go : s : s 1e-999999999", 8, "past the limit"),
        (TABLES + "T: goo : s : s 1", 8, 'did you mean "go"'),
        (TABLES + "T: go : 3 : s 1", 8, "use 0 to 2"),
        (TABLES + "T: go : : s 1", 8, "malformed"),
        (TABLES + "T: go : s : s 1\n\nt: go : s : s 1", 10, 'did you mean "T"'),
        (TABLES + "O: go identity", 8, "cannot stand here"),
        (TABLES + "T: go reset", 8, "cannot stand here"),
        (TABLES + "R: go : s : s : a x", 8, "not a reward"),
        (TABLES + "R: go 1", 8, "needs a state"),
        (TABLES + "start: s", 8, "move it before"),
        ("T: go identity", 3, 'row "O: go : s" is never given'),
        ("start exclude: s t u", 6, "no state"),
        ("start include: *", 6, "no meaning"),
        ("states: 2", 6, "also on line 3"),
        ("\nstrat: s", 7, 'did you mean "start"'),
        ("\nb", 5, "declared twice"),
        ("\nuniform", 7, "keyword"),
        ("\nc.d", 7, "not a name"),
        ("c, d", 6, "has a comma"),
        ("label 0: b\n" + TABLES, 6, 'unknown keyword "label"'),
        (TABLES + "O: go : s 1 0\nlabel 0: b", 9, "remove this line"),
        ("rows: 1\ncosts: 2\n" + TABLES + "horizon : 3", 6, "remove lines 6, 7, 10"),
        (TABLES + "T go : s : s 1", 8, "put a colon after it"),
        (TABLES + "T:\ngo :\ns : s 2", 10, "more than 1"),
        (TABLES + "O: go : s\n0.85, 0.15", 9, '"0.85," has a comma'),
        (TABLES + "O: go : s\n0.85,0.15", 9, "has a comma"),
        (TABLES + "O: go : s\n0,85 0,15", 9, "decimal mark as a point"),
        (TABLES + "O: go : s [0.85 0.15]", 8, "has a bracket"),
        (TABLES + "R: go : s : s 1, 2", 8, "has a comma"),
        (TABLES + "R: go : t : -2", 8, 'like "R: go : t : * : * -2"'),
        (TABLES + "R: go : t : - 2", 8, 'like "R: go : t : * : * -2"'),
        (TABLES + "R: go : t : 1", 8, 'like "R: go : t : * : * 1"'),
        (TABLES + "R: go : t 5", 8, 'like "R: go : t : * : * 5"'),
        (TABLES + "R: go : t : u : 0.5", 8, 'like "R: go : t : u : * 0.5"'),
        (TABLES + "T: go : t : 0.5", 8, 'write "T: action : state : next-state value"'),
    ],
)
def test_a_fault_names_its_line_and_cause(text, line, words):
    with pytest.raises(InputError) as caught:
        read(HEAD + text)
    assert caught.value.place == f"x:{line}" and words in caught.value.message


@pytest.mark.parametrize(
    "text",
    [
        "states: 2000000000 actions: 1",
        f"states: {'9' * 5000} actions: 1",
        "states: 60000 actions: 1000",
        "states: 60000 actions: 1 T: * uniform",
        "states: 60000 actions: 1 " + " ".join(f"T: * : * : {j} 0.001" for j in range(1000)),
        "states: 300 actions: 1 observations: 300 T: * uniform O: * uniform",
        f"states: 100 actions: 1 observations: 100 T: * uniform O: * : * {('0.01 ' * 50)}"
        + f"0.01{'0' * 9000}1 0.00{'9' * 9001} " * 25,
    ],
    ids=range(7),
)
def test_large_models_are_refused(text):
    with pytest.raises(LimitError, match=r"^x:1: "):
        read(text)


def test_repeated_wildcards_cost_nothing():
    system = read("states: 5000 actions: 1\n" + "T: * uniform T: * : * : * 0.0\n" * 5000 + "T: * identity")
    assert len(system.edges) == 5000


def test_bytes_that_change_nothing(tmp_path):
    path = tmp_path / "x.PoMdP"
    path.write_bytes(b"\xef\xbb\xbf# caf\xe9 \x85 T:\r\n" + (HEAD + TABLES).replace("\n", "\r\n").encode())
    assert load(path) == read(HEAD + TABLES)


def test_the_public_collection(shared):
    with open(shared / "pomdp/EXPECTED.tsv") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if int(row["states"]) < 300]
    assert len(rows) > 60
    for row in rows:
        path = shared / "pomdp" / row["file"]
        if row["rows"] != "exact":
            with pytest.raises(InputError, match="sums to"):
                load(path, rounding="strict" if row["rows"] == "rounded" else None)
        if row["rows"] != "invalid":
            system = load(path)
            for key in ("states", "actions", "observations"):
                assert len(getattr(system, key)) == int(row[key])
            assert bool(system.repairs) == (row["rows"] == "rounded")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<?xml version="1.0"?>\n<pomdpx xmlns:xsi="urn:example"></pomdpx>', "is XML"),
        ("name: x\npsrcheck: 1\nstates: [s]", "--model-format yaml"),
        ("\x00".join(HEAD), "UTF-16"),
        ("pomdp\nmodule m\n  s : [0..1];\nendmodule", "PRISM"),
        (f"```\n{HEAD}{TABLES}```", "Markdown"),
        ("states: 0 1 actions: 1", 'write "states: 2"'),
        ("states: 1 actions: 1 2 3", 'like "a1"'),
        ("states: 1 actions: 1 T: 0 identity R: 0 : 0 : 0 : * 1", 'has no "observations:"'),
    ],
)
def test_a_fault_in_the_whole_file_is_named(text, words):
    with pytest.raises(InputError) as caught:
        read(text)
    assert words in caught.value.message


@pytest.mark.parametrize(
    "text",
    [
        HEAD + TABLES + "R: go : s : s : a - 2 R: go : s : s + 1\n- 1e-3 R: go : t : s 1-2",
        "discount: + 0.5 values: cost\n" + HEAD + TABLES,
        HEAD + "actions: go\n" + TABLES,
        HEAD + "T:*identity O:*:*:*0.5 R:*:*:*:*-1",
    ],
)
def test_forms_that_pomdp_solve_reads(text):
    assert read(text).edges == read(HEAD + TABLES).edges


@pytest.mark.parametrize("start", ["0", "1", "1.0"])
def test_the_start_of_one_state(start):
    assert read(f"states: 1 actions: 1 observations: 1 start: {start} T: 0 1 O: 0 1").initial == {"0": 1}


def lines_of_cells(rng):
    """A file of single cells in any order, with now and then a wildcard or a fault."""
    rows = [f"{key}: {a} : {i}" for key in "TO" for a in ("go", "1") for i in ("s", "1")]
    lines = [
        f"{row} : {j} {p}"
        for row in rows
        for j, p in enumerate(rng.choice([(0.5, 0.5), (0.333333, 0.666666)]))
    ]
    rng.shuffle(lines)
    lines = [*(f"{rng.choice(rows)} : 0 0.9" for _ in range(3)), "T: * : * : 1 0.1", "O: go uniform", *lines]
    odd = [
        "",
        "T: * : s : * 0.5",
        "R: * : * : * : * 1",
        "T: go : x : 0 1",
        "O: go : s : 0 1.5",
        "0.5",
        "T: go : 00 : 0 0.5",
    ]
    for _ in range(rng.randrange(3)):
        lines.insert(rng.randrange(len(lines)), rng.choice(odd))
    return "\n".join(["states: s t", "actions: go stay", "observations: 2", *lines])


def test_lines_that_are_read_together_give_what_they_do_one_at_a_time(monkeypatch):
    def outcome(text):
        try:
            system = loads(text, model_format="pomdp")
        except InputError as error:
            return str(error)
        return system, system.repairs

    rng = Random(0)
    texts = [lines_of_cells(rng) for _ in range(300)]
    taken = watch(monkeypatch, TableReader, "_read_cells")
    together = list(map(outcome, texts))
    assert set(taken) == {True, False} and {type(each) for each in together} == {str, tuple}
    monkeypatch.setattr(syntax, "_CELL_LINES", re.compile("(?!)"))
    assert together == list(map(outcome, texts))
