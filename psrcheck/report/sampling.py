"""Text for what comes from data. Estimates and exact grades are kept apart."""

from collections.abc import Iterable

from psrcheck.model.labels import quote
from psrcheck.report.text import as_text, counted, indented, listed, table, word_text
from psrcheck.sampling.learning import LearnedPSR
from psrcheck.sampling.sampler import Sample
from psrcheck.sampling.splitting import Split

_MOST_ROWS = 40


@as_text.register
def _(result: Sample) -> str:
    drawn = f"{_trajectories(result.trajectories)} of {counted(result.length, 'step')}"
    return f"wrote {drawn} to {result.output}" if result.output else f"{drawn}, seed {result.seed}"


@as_text.register
def _(result: Split) -> str:
    blocks = result.blocks.blocks
    scope = "for each comparison" if result.correction == "none" else "for each pass"
    lines = [
        f"estimated refinement, {counted(len(blocks), 'block')}:",
        indented(listed([listed(list(map(quote, block)), 30, ",") for block in blocks], _MOST_ROWS, "\n")),
        f"from {_trajectories(result.trajectories)}: {result.method}, α = {result.alpha:g} {scope}, "
        f"histories up to {result.history_length}, tests up to {result.test_length}",
    ]
    if result.untested:
        lines.append(f"too rare to compare: {listed(list(map(quote, result.untested)))}")
    if result.unresolved:
        lines.append(f"left in one block despite a difference: {counted(result.unresolved, 'pair')}")
    lines += [f"note: {note}" for note in result.notes]
    if result.accurate is False:
        lines += ["exact, from the model: not accurate", indented(as_text(result.witness))]
    elif result.accurate:
        minimal = {True: "and minimal", False: "but not minimal", None: f"(minimal unknown: {result.reason})"}
        lines.append(f"exact, from the model: accurate {minimal[result.minimal]}")
    elif result.reason:
        lines.append(f"accuracy unknown: {result.reason}")
    return "\n".join(lines)


@as_text.register
def _(result: LearnedPSR) -> str:
    lines = [
        f"estimated dimension: {result.dimension}",
        f"from {_trajectories(result.trajectories)}: {result.estimator} estimator, "
        + counted(result.rounds, "round"),
        "singular values, with the noise cutoff at 1: "
        + ", ".join(f"{x:.2f}" for x in result.singular_values),
        "core tests and their estimated initial predictions:",
        table(zip(map(word_text, result.core_tests), _decimals(result.initial), strict=True), "  "),
    ]
    rows = [
        [f"m[{' '.join(filter(None, [str(weights.step), str(test)]))}]", *_decimals(vector)]
        for weights in result.weights
        for test, vector in zip(result.core_tests, weights.extensions, strict=True)
    ]
    if len(rows) <= _MOST_ROWS:
        lines += ["estimated weight vectors:", table(rows, "  ")]
    else:
        lines.append(f"{len(rows):,} estimated weight vectors, which --json lists")
    lines += [f"note: {note}" for note in result.notes]
    if result.true_dimension is not None:
        lines.append(f"true dimension (exact): {result.true_dimension}")
    if result.one_step_error is not None:
        lines.append(f"one-step error (estimate): {result.one_step_error:.3g}")
    if result.reason:
        lines.append(f"grade unknown: {result.reason}")
    return "\n".join(lines)


def _trajectories(count: int) -> str:
    return counted(count, "trajectory", "trajectories")


def _decimals(values: Iterable[float]) -> list[str]:
    return [f"{value: z.4f}" for value in values]
