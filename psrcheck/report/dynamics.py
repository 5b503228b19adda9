"""Text and JSON for ranks, matrix blocks, PSRs, equivalence and predictive states."""

from collections.abc import Iterable
from typing import Any

from psrcheck.dynamics.blocks import Block
from psrcheck.dynamics.equivalence import Difference, Equivalence
from psrcheck.dynamics.rank import Rank
from psrcheck.dynamics.reachable import Beliefs
from psrcheck.dynamics.representation import PSR
from psrcheck.linalg.field import Number, number_text
from psrcheck.model.labels import quote
from psrcheck.model.results import Verdict
from psrcheck.model.words import Word
from psrcheck.report.text import as_text, counted, indented, listed, table, with_decimal, word_text


def label_text(label: Any) -> str:
    """The label of a row or column: a word or, in D², a pair of words."""
    return word_text(label) if isinstance(label, Word) else "<" + ", ".join(map(word_text, label)) + ">"


def _words(words: Iterable[Word]) -> str:
    return listed([word_text(word) for word in words], separator="; ")


def _vector(values: Iterable[Number]) -> str:
    return "(" + ", ".join(map(number_text, values)) + ")"


@as_text.register
def _(rank: Rank) -> str:
    rows = [("dimension", str(rank.dimension))]
    if rank.set_test_dimension is not None:
        rows.append(("set test dimension", str(rank.set_test_dimension)))
        rows.append(("aggregate dimension", str(rank.aggregate_dimension)))
    rows += [("core tests", _words(rank.core_tests)), ("core histories", _words(rank.core_histories))]
    return table((f"{name}:", value) for name, value in rows)


@as_text.register
def _(block: Block) -> str:
    rows = [
        [label_text(h), *map(number_text, row)] for h, row in zip(block.histories, block.entries, strict=True)
    ]
    size = f"{counted(len(block.histories), 'row')} by {counted(len(block.tests), 'column')}"
    heading = ["history \\ test", *map(label_text, block.tests)]
    return f"{table([heading, *rows])}\n{block.kind} block of {size}, rank {block.rank}"


@as_text.register
def _(psr: PSR) -> str:
    tests = [
        [f"q{k}", word_text(q), number_text(p)]
        for k, (q, p) in enumerate(zip(psr.core_tests, psr.initial, strict=True), 1)
    ]
    weights = [
        [f"m[{weights.step}{f' q{k}' if k > 1 else ''}]", "=", _vector(vector)]
        for weights in psr.weights
        if any(weights.one_step)
        for k, vector in enumerate(weights.extensions, 1)
    ]
    lines = [
        f"linear PSR of dimension {psr.dimension}",
        table([["", "core test", "initial"], *tests], "  "),
        "weight vectors, with p(t|h) = p(Q|h) · m[t]",
        table(weights, "  "),
    ]
    if not all(any(weights.one_step) for weights in psr.weights):
        lines.append("  the steps that are not listed never occur, and their weights are 0")
    return "\n".join([*lines, "update: p(q|h a o) = p(Q|h) · m[a o q] / p(Q|h) · m[a o]"])


@as_text.register
def _(difference: Difference) -> str:
    return "\n".join(
        f"p({word_text(difference.test)}) = {with_decimal(value)} in the {which} model"
        for which, value in zip(("first", "second"), difference.values, strict=True)
    )


@as_text.register
def _(result: Equivalence) -> str:
    if result.verdict is Verdict.HOLDS:
        return "holds: the models give every test, of every length, the same prediction"
    if result.witness is None:
        return f"unknown: {result.reason}"
    return f"fails: the models are not equivalent. A shortest test that differs:\n{indented(as_text(result.witness))}"


@as_text.register
def _(result: Beliefs) -> str:
    shown = result.beliefs[:20] if result.reason else result.beliefs
    rows = [
        [
            word_text(belief.history),
            ", ".join(f"{quote(s)}: {number_text(p)}" for s, p in belief.distribution.items()),
        ]
        for belief in shown
    ]
    count = counted(result.count, "predictive state")
    if result.reason:
        ending = f"unknown: {count} found, of which --json lists all; {result.reason}"
    elif result.closed:
        ending = f"{count}; the set is closed, so no longer history reaches another"
    else:
        ending = (
            f"{count} up to depth {result.depth}; the set is not closed, as a longer history reaches another"
        )
    return f"{table([['history', 'distribution over states'], *rows])}\n{ending}"
