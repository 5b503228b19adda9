"""Text and JSON for accuracy, violations and refinements."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from psrcheck import limits
from psrcheck.aggregation.accuracy import Accuracy
from psrcheck.aggregation.enumeration import Enumeration
from psrcheck.aggregation.minimality import Minimality
from psrcheck.aggregation.pairs import Pairs, PairStatus, Violation, Violations
from psrcheck.aggregation.paper import Round
from psrcheck.aggregation.refinement import Refinement, Refinements
from psrcheck.linalg.field import number_text
from psrcheck.model.labels import quote
from psrcheck.model.partition import Partition
from psrcheck.model.results import Verdict
from psrcheck.report.data import as_data
from psrcheck.report.text import as_text, counted, indented, listed, table, with_decimal, word_text

MAX_PAIRS_IN_JSON = 2_000_000
_PAIRS_IN_TEXT = 40


def partition_text(partition: Partition) -> str:
    """The partition as users type it, cut short if it is long."""
    return listed([listed(list(map(quote, block)), 10, ",") for block in partition.blocks], 10, "|")


def _block_lines(blocks: Sequence[Sequence[str]]) -> str:
    return indented(listed(["{" + listed(list(map(quote, block)), 40) + "}" for block in blocks], 120, "\n"))


@as_text.register
def _(result: Accuracy) -> str:
    subject = partition_text(result.refinement)
    quality = "accurate" if result.question == "accurate" else "a homomorphism"
    if result.verdict is Verdict.HOLDS:
        return f"holds: {subject} is {quality}, for histories and tests of every length"
    if result.witness is None:
        return f"unknown: {result.reason}"
    return (
        f"fails: {subject} is not {quality}\n"
        f"It does not tell these histories of length {len(result.witness.histories[0]):,} apart, "
        f"and they predict differently:\n{indented(as_text(result.witness))}"
    )


@as_text.register
def _(result: Minimality) -> str:
    subject = partition_text(result.refinement)
    if result.witness:
        return f"fails: {subject} is not accurate\n{indented(as_text(result.witness))}"
    if result.coarser:
        return f"fails: {subject} is accurate, but so is the coarser {partition_text(result.coarser)}"
    return (
        f"holds: {subject} is accurate and minimal" if result.reason is None else f"unknown: {result.reason}"
    )


def violation_line(violation: Violation) -> str:
    first, second = (
        f"p({word_text(violation.test)} | {history}) = {with_decimal(value)}"
        for history, value in zip(violation.histories, violation.values, strict=True)
    )
    return f"{first} but {second}"


@as_text.register
def _(pair: PairStatus) -> str:
    one, other = map(quote, pair.observations)
    if pair.witness:
        return f"{one} and {other} have a violation. A shortest one:\n{indented(as_text(pair.witness))}"
    if pair.status == "none":
        return f"{one} and {other} are comparable and have no violation of any length"
    return f"{one} and {other} are incomparable: no history and action can be followed by both"


@as_text.register
def _(result: Violations) -> str:
    if result.verdict is Verdict.UNKNOWN:
        return f"unknown: {result.reason}"
    counts = result.counts
    lines = [
        f"{result.verdict}: of {counted(len(result.pairs), 'pair')} inside a block, {counts['violation']:,} with "
        f"a violation, {counts['none']:,} with none, {counts['incomparable']:,} incomparable"
    ]
    if len(result.pairs) == 1:
        lines.append(as_text(result.pairs[0]))
    elif len(result.pairs) <= _PAIRS_IN_TEXT:
        lines += _pair_table(result.pairs)
    else:
        lines.append("--pair A B shows the witness for one pair, and --json for all.")
    if len(result.pairs) > 1:
        lines.append(
            f"{counted(len(result.classes), 'class', 'classes')}, joined by comparable pairs with no violation:"
        )
        lines.append(_block_lines(result.classes))
    for a, b, c in (map(quote, triple) for triple in result.intransitive[:10]):
        lines.append(
            f'"Have no violations" is not transitive: {b} has none with {a} or {c}, and those have one.'
        )
    if result.verdict is Verdict.HOLDS and result.classes:
        lines.append("That alone does not make the partition accurate; `accurate` decides that.")
    return "\n".join(lines)


def _pair_table(pairs: Iterable[PairStatus]) -> list[str]:
    rows = [
        [*map(quote, p.observations), p.status, violation_line(p.witness) if p.witness else ""] for p in pairs
    ]
    return [table(rows, "  ")] if rows else []


@as_data.register
def _(pairs: Pairs) -> Any:
    """Written out by hand, and sharing the words, as there can be half a million."""
    limits.require_within(len(pairs), MAX_PAIRS_IN_JSON, "pairs in JSON", "ask for one with --pair A B")
    word = cache(as_data)
    return [
        {
            "observations": pair.observations,
            "status": pair.status,
            "witness": pair.witness
            and {
                "histories": list(map(word, pair.witness.histories)),
                "test": word(pair.witness.test),
                "values": list(map(number_text, pair.witness.values)),
                "step": pair.witness.step,
            },
        }
        for pair in pairs
    ]


@as_text.register
def _(search: Enumeration) -> str:
    found = f"{search.verdict}: {counted(search.count, 'violation')} found"
    if search.history_length is None or search.test_length is None:
        return f"{found}; {search.reason}"
    done = f"finished histories up to length {search.finished_history_length:,}"
    done += "" if search.finished else f" of {search.history_length:,}"
    done += f", with tests up to length {search.test_length:,}"
    return f"{found}; {done}" + (f"; {search.reason}" if search.reason else "")


@as_data.register
def _(search: Enumeration) -> Any:
    names = (
        "verdict",
        "reason",
        "count",
        "finished",
        "history_length",
        "test_length",
        "finished_history_length",
    )
    return {name: as_data(getattr(search, name)) for name in names}


@as_text.register
def _(step: Round) -> str:
    bounds = [
        f"{words} of any length" if bound is None else f"{words} up to {bound}"
        for words, bound in (("histories", step.history_length), ("tests", step.test_length))
    ]
    lines = [
        f"{', '.join(bounds)}: {counted(len(step.blocks.blocks), 'block')}, {partition_text(step.blocks)}"
    ]
    if not step.safe:
        lines.append("  this split is not safe: it also parts incomparable observations, as Appendix A does")
    if step.unresolved:
        lines.append(
            '  "have no violations" is not transitive and no safe split exists, so a block keeps a violation'
        )
    return "\n".join(lines)


def _refinement_text(found: Refinement, goal: str) -> str:
    quality = "accurate" if goal == "accuracy" else "a homomorphism"
    if found.accurate is None:
        judgement = "not judged"
    elif not found.accurate:
        judgement = f"not {quality}"
    else:
        minimal = {True: "and minimal", False: "but not minimal", None: "but not proved minimal"}
        judgement = f"{quality} {minimal[found.minimal]}"
    size = "" if found.dimension is None else f", dimension {found.dimension:,}"
    lines = [f"{counted(len(found.blocks), 'block')}{size}: {judgement}", _block_lines(found.blocks)]
    if found.witness:
        lines += ["It does not tell these histories apart:", indented(as_text(found.witness))]
    if found.coarser:
        lines.append(f"The coarser partition {partition_text(found.coarser)} is {quality} too.")
    return "\n".join(lines)


@as_text.register
def _(result: Refinements) -> str:
    lines = [f"round {k}, {as_text(step)}" for k, step in enumerate(result.rounds or (), 1)]
    if result.rounds == () and result.finished:
        lines.append("no violation was found, so nothing was split")
    entries = [_refinement_text(found, result.goal) for found in result.refinements]
    if result.reason:
        lines.append(f"unknown: {result.reason}. The search did not finish; the best so far:")
    elif result.scope == "all":
        lines.append(f"holds: the search finished, with {counted(len(entries), 'minimal refinement')} in all")
    elif result.scope == "best":
        lines.append("holds: the search finished, and no minimal refinement has a lower dimension than this")
    else:
        entries = [f"{result.verdict}: {entries[0]}"]
    lines.append(listed(entries, 100, "\n"))
    if result.reason and result.dimension_bound is not None:
        lines.append(
            f"None has a dimension below {result.dimension_bound}, or fewer than {result.block_bound} blocks."
        )
    return "\n".join(lines)
