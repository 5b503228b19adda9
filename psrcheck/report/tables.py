"""Results as tables: the one form that CSV, LaTeX and HTML are written from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import singledispatch
from itertools import chain

from psrcheck.aggregation.accuracy import Accuracy
from psrcheck.aggregation.minimality import Minimality
from psrcheck.aggregation.pairs import PairStatus, Violations
from psrcheck.aggregation.refinement import Refinement, Refinements
from psrcheck.dynamics.blocks import Block
from psrcheck.dynamics.equivalence import Difference, Equivalence
from psrcheck.dynamics.rank import Rank
from psrcheck.dynamics.reachable import Beliefs
from psrcheck.dynamics.representation import PSR
from psrcheck.errors import InputError
from psrcheck.linalg.field import export, number_text
from psrcheck.model.labels import quote, set_text
from psrcheck.model.results import Decision, Verdict, Witness
from psrcheck.model.system import System
from psrcheck.report.aggregation import partition_text
from psrcheck.report.cells import Cell, Term
from psrcheck.report.text import as_text, counted, listed

Row = Sequence[Cell]

_WITNESS = ("history", "test", "prediction")
_WITNESS_ON_ONE_ROW = (
    Term("first history", "h"),
    Term("second history", "h'"),
    Term("test", "T"),
    Term("first prediction", r"p(T \mid h)"),
    Term("second prediction", r"p(T \mid h')"),
)


@dataclass(frozen=True)
class Table:
    """`height` rows, which are made only as they are read, and can be read once.

    The first `keys` columns name a row. `title` and `notes` are for readers. CSV has no place for prose, so it
    repeats `facts`, such as the verdict, on every row.
    """

    title: str
    header: Row
    rows: Iterable[Row]
    height: int
    keys: int = 1
    facts: Mapping[str, Cell] = field(default_factory=dict)
    notes: Sequence[str] = ()


@singledispatch
def _table(result: object) -> Table | None:
    return None


def table_of(result: object) -> Table | None:
    """The table of a result, if it has one. With parameters, it carries the conditions of the answer."""
    table = _table(result)
    if table is None or not (conditions := getattr(result, "conditions", None)):
        return table
    zeros = "; ".join(map(str, conditions))
    note = f"Proved where none of these is zero: {zeros}"
    return replace(table, facts={**table.facts, "conditions": zeros}, notes=[*table.notes, note])


def required_table(result: object) -> Table:
    if (table := table_of(result)) is None:
        raise InputError(
            f"a value of type {type(result).__name__} has no table; give a system, matrix, rank, PSR, set of "
            "beliefs or witness, or the result of a check, of violations or of refine",
            "no-table",
        )
    return table


def without_blank_columns(header: Row, rows: Sequence[Row]) -> list[Row]:
    """The header and the rows. CSV keeps its columns whatever the verdict, but a reader needs no empty one."""
    kept = [k for k in range(len(header)) if any(row[k] is not None for row in rows)]
    return [[row[k] for k in kept] for row in (header, *rows)]


def system_title(system: System) -> str:
    actions = [] if system.is_hmm else [counted(len(system.actions), "action")]
    sizes = [counted(len(system.states), "state"), *actions, counted(len(system.observations), "observation")]
    kind = "an HMM" if system.is_hmm else "a POMDP"
    return f"{system.name}{': ' * bool(system.name)}{kind} with {', '.join(sizes)}"


def _verdict(result: Decision) -> dict[str, Cell]:
    return {"verdict": str(result.verdict), "reason": result.reason}


def _headline(result: Decision) -> str:
    return as_text(result).partition("\n")[0]


@_table.register
def _(system: System) -> Table:
    edges = sorted(system.numbered_edges())
    actions = (None,) if system.is_hmm else system.actions
    rows = (
        (system.states[i], actions[a], system.states[j], system.observations[o], export(value))
        for i, a, j, o, value in edges
    )
    start = listed([f"{quote(state)}: {number_text(p)}" for state, p in system.initial.items()])
    notes = [*filter(None, [" ".join(system.description.split())]), f"Start: {start}"]
    if system.interest:
        notes.append(f"Partition of interest: {partition_text(system.interest)}")
    header = ("from", "action", "to", "observation", "probability")
    return Table(system_title(system), header, rows, len(edges), keys=4, notes=notes)


@_table.register
def _(block: Block) -> Table:
    size = f"{counted(len(block.histories), 'row')} by {counted(len(block.tests), 'column')}"
    rows = ((history, *row) for history, row in zip(block.histories, block.entries, strict=True))
    header = (Term("history", r"p(t \mid h)"), *block.tests)
    return Table(f"{block.kind} block of {size}, rank {block.rank}", header, rows, len(block.histories))


@_table.register
def _(psr: PSR) -> Table:
    initial = (Term("initial", r"p(Q \mid \varepsilon)"), None, None, *psr.initial)
    weights = (
        (Term("weights", "m_{aoq}"), step.step, test, *vector)
        for step in psr.weights
        for test, vector in zip(psr.core_tests, step.extensions, strict=True)
    )
    header = ("vector", Term("step", "ao"), Term("core test", "q"), *psr.core_tests)
    height = 1 + len(psr.weights) * psr.dimension
    title = f"linear PSR of dimension {psr.dimension}, with a column for each core test"
    return Table(title, header, chain([initial], weights), height, keys=3)


@_table.register
def _(rank: Rank) -> Table:
    facts = {
        "dimension": rank.dimension,
        "set test dimension": rank.set_test_dimension,
        "aggregate dimension": rank.aggregate_dimension,
    }
    title = ", ".join(f"{name} {value}" for name, value in facts.items() if value is not None)
    rows = zip(range(1, rank.dimension + 1), rank.core_tests, rank.core_histories, strict=True)
    return Table(title, (Term("number", "k"), "core test", "core history"), rows, rank.dimension, facts=facts)


@_table.register
def _(result: Beliefs) -> Table:
    states = list(dict.fromkeys(state for belief in result.beliefs for state in belief.distribution))
    zero = Fraction(0)
    rows = ((b.history, *(b.distribution.get(state, zero) for state in states)) for b in result.beliefs)
    count = counted(result.count, "predictive state")
    if result.reason:
        title = f"unknown: {count} found; {result.reason}"
    else:
        title = count + (
            "; the set is closed" if result.closed else f" up to depth {result.depth}; not closed"
        )
    facts = {"closed": "unknown" if result.reason else result.closed, "reason": result.reason}
    return Table(title, ("history", *states), rows, result.count, facts=facts)


def _witness_rows(witness: Witness | None) -> list[Row]:
    if witness is None:
        return []
    return [(h, witness.test, value) for h, value in zip(witness.histories, witness.values, strict=True)]


def _witness_cells(witness: Witness | None) -> Row:
    return (*witness.histories, witness.test, *witness.values) if witness else [None] * 5


def _difference_notes(witness: Witness | None) -> list[str]:
    if witness is None or len(witness.histories[0]) == 1:
        return []
    steps = [str(k) for k, (one, other) in enumerate(zip(*witness.histories, strict=True), 1) if one != other]
    length = len(witness.histories[0])
    return [f"The histories differ at step{'s' * (len(steps) > 1)} {listed(steps)} of {length}."]


@_table.register
def _(witness: Witness) -> Table:
    title = "two histories that predict a test differently"
    return Table(title, _WITNESS, _witness_rows(witness), 2, notes=_difference_notes(witness))


@_table.register
def _(result: Accuracy | Minimality) -> Table:
    rows, facts = _witness_rows(result.witness), _verdict(result)
    if isinstance(result, Minimality):
        facts["coarser"] = result.coarser and str(result.coarser)
    notes = _difference_notes(result.witness)
    return Table(_headline(result), _WITNESS, rows, len(rows), facts=facts, notes=notes)


def _difference_table(title: str, difference: Difference | None) -> Table:
    rows = [(difference.test, *difference.values)] if difference else []
    return Table(title, ("test", "first model", "second model"), rows, len(rows))


@_table.register
def _(difference: Difference) -> Table:
    return _difference_table("a test that two models predict differently", difference)


@_table.register
def _(result: Equivalence) -> Table:
    return replace(_difference_table(_headline(result), result.witness), facts=_verdict(result))


def _pair_table(title: str, pairs: Sequence[PairStatus]) -> Table:
    header = (
        Term("first observation", "o"),
        Term("second observation", "o'"),
        "status",
        *_WITNESS_ON_ONE_ROW,
    )
    rows = ((*pair.observations, pair.status, *_witness_cells(pair.witness)) for pair in pairs)
    return Table(title, header, rows, len(pairs), keys=2)


@_table.register
def _(pair: PairStatus) -> Table:
    return _pair_table(as_text(pair).partition("\n")[0], [pair])


@_table.register
def _(result: Violations) -> Table:
    notes = []
    if len(result.pairs) > 1:
        classes = listed([listed(list(map(quote, block)), 10, ",") for block in result.classes], 10, "|")
        notes.append(f"Classes, joined by comparable pairs with no violation: {classes}")
    if result.intransitive:
        triples = listed(list(map(set_text, result.intransitive)), 10)
        notes.append(f"Having no violations is not transitive on {triples}.")
    if result.verdict is Verdict.HOLDS and result.classes:
        notes.append("That alone does not make the partition accurate.")
    return replace(_pair_table(_headline(result), result.pairs), facts=_verdict(result), notes=notes)


def _refinement_table(title: str, found: Sequence[Refinement], quality: str) -> Table:
    def known(value: Cell) -> Cell:
        return "unknown" if value is None else value

    header = ("partition", "blocks", "dimension", quality, "minimal", "coarser", *_WITNESS_ON_ONE_ROW)
    rows = (
        (
            str(entry.partition),
            len(entry.blocks),
            *map(known, (entry.dimension, entry.accurate, entry.minimal)),
            entry.coarser and str(entry.coarser),
            *_witness_cells(entry.witness),
        )
        for entry in found
    )
    return Table(title, header, rows, len(found))


@_table.register
def _(found: Refinement) -> Table:
    return _refinement_table("a refinement", [found], "meets its goal")


@_table.register
def _(result: Refinements) -> Table:
    what = {
        "one": f"the refinement that the {result.method} method gives",
        "all": "every minimal refinement",
        "best": "a minimal refinement of least dimension",
    }[result.scope]
    title = f"{result.verdict}: {what}, with the goal of {result.goal}"
    if result.reason:
        title = f"unknown: {result.reason}. The search did not finish; the best so far:"
    quality = "accurate" if result.goal == "accuracy" else "homomorphism"
    notes = [
        f"Round {k}, {' '.join(as_text(step).splitlines())}" for k, step in enumerate(result.rounds or (), 1)
    ]
    return replace(_refinement_table(title, result.refinements, quality), facts=_verdict(result), notes=notes)
