"""The commands about the system dynamics matrix."""

from typing import Annotated

import typer

import psrcheck
from psrcheck.cli.common import (
    History,
    Interest,
    Json,
    Model,
    Refinement,
    RoundingRule,
    Settings,
    Timeout,
    finish,
    load_model,
    load_models,
    option,
    searching,
)
from psrcheck.cli.output import Certificate, Format, FormatName, renderer, write_certificate
from psrcheck.dynamics.blocks import KINDS
from psrcheck.dynamics.reachable import DEFAULT_LIMIT
from psrcheck.parameters.answers import value_conditions
from psrcheck.report import dynamics  # noqa: F401  (registers the text)
from psrcheck.report.generic import conditions_text
from psrcheck.report.text import with_decimal


def predict(
    model: Model,
    test: Annotated[str, typer.Argument(metavar="TEST", help="Actions and observations, like 'e {3,6,9}'.")],
    history: History = "",
    interest: Interest = None,
    timeout: Timeout = None,
    rounding: RoundingRule = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """The exact probability of a test's observations, if its actions are taken after a history.

    \b
    Example:
      psrcheck predict grid:3 'e right' --history 'n 2'
    """
    system = load_model(model, rounding, settings, interest)
    with searching(timeout):
        value = psrcheck.predict(system, test, history)
        conditions = value_conditions(system, history)
    lines = [with_decimal(value), *([conditions_text(conditions)] if conditions else [])]
    extra = None if conditions is None else {"conditions": conditions}
    finish({"prediction": value}, as_json, system, render=lambda _: "\n".join(lines), extra=extra)


def matrix(
    model: Model,
    history_length: Annotated[int, option("--history-length", "I", "Histories of up to I steps.", min=0)] = 1,
    test_length: Annotated[int, option("--test-length", "J", "Tests of up to J steps.", min=0)] = 1,
    kind: Annotated[str, option("--kind", "|".join(KINDS), "Which matrix.")] = "primitive",
    interest: Interest = None,
    refinement: Refinement = None,
    format: FormatName = Format.TEXT,
    timeout: Timeout = None,
    rounding: RoundingRule = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """A finite block of the system dynamics matrix, the set test matrix, the aggregate matrix or D², and its rank.

    \b
    Example:
      psrcheck matrix switch --history-length 1 --test-length 1
    """
    system = load_model(model, rounding, settings, interest)
    with searching(timeout):
        block = psrcheck.matrix(
            system, history_length=history_length, test_length=test_length, kind=kind, refinement=refinement
        )
    finish(block, as_json, system, render=renderer(format))


def rank(
    model: Model,
    interest: Interest = None,
    certificate: Certificate = None,
    format: FormatName = Format.TEXT,
    timeout: Timeout = None,
    rounding: RoundingRule = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """The linear dimension, for all lengths, with shortest core tests and histories.

    With a partition of interest, also the ranks of the set test matrix and the aggregate matrix.

    \b
    Example:
      psrcheck rank grid:5
    """
    system = load_model(model, rounding, settings, interest)
    with searching(timeout):
        result = psrcheck.rank(system)
        write_certificate(certificate, result, [system], [model])
    finish(result, as_json, system, render=renderer(format))


def psr(
    model: Model,
    interest: Interest = None,
    refinement: Refinement = None,
    format: FormatName = Format.TEXT,
    timeout: Timeout = None,
    rounding: RoundingRule = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """The linear PSR: core tests, their initial predictions, and the weight vectors that update them.

    With --refinement, that of the system aggregated by the partition.

    \b
    Example:
      psrcheck psr grid:3 --refinement columns
    """
    system = load_model(model, rounding, settings, interest)
    with searching(timeout):
        result = psrcheck.psr(system, refinement=refinement)
    finish(result, as_json, system, render=renderer(format))


def equivalent(
    first: Model,
    second: Model,
    certificate: Certificate = None,
    format: FormatName = Format.TEXT,
    timeout: Timeout = None,
    rounding: RoundingRule = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Whether two models give every test the same prediction, or a shortest test that they do not.

    \b
    Example:
      psrcheck equivalent ring:2 ring:3
    """
    systems = load_models([first, second], rounding, settings)
    with searching(timeout):
        result = psrcheck.check_equivalence(*systems)
        write_certificate(certificate, result, systems, [first, second])
    finish(result, as_json, *systems, render=renderer(format))


def beliefs(
    model: Model,
    depth: Annotated[int | None, option("--depth", "D", "Histories of up to D steps.", min=0)] = None,
    limit: Annotated[
        int, option("--limit", "N", "Stop with `unknown` past N states.", min=1)
    ] = DEFAULT_LIMIT,
    format: FormatName = Format.TEXT,
    timeout: Timeout = None,
    rounding: RoundingRule = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """The distinct predictive states that histories reach, the start included, and whether that set closes.

    \b
    Example:
      psrcheck beliefs even
    """
    system = load_model(model, rounding, settings)
    with searching(timeout):
        result = psrcheck.beliefs(system, depth=depth, limit=limit)
    finish(result, as_json, system, render=renderer(format))
