"""The `theorems` and `falsify` commands."""

from functools import partial
from typing import Annotated

import typer

from psrcheck.cli.common import (
    Interest,
    Jobs,
    Json,
    Output,
    RoundingRule,
    Scheduler,
    Seed,
    Settings,
    Timeout,
    finish,
    load_model,
    option,
    searching,
)
from psrcheck.cli.statuses import INTERRUPTED
from psrcheck.report import search  # noqa: F401  (registers the text)
from psrcheck.report.statements import theorems_text
from psrcheck.search import falsifying
from psrcheck.statements import judging


def theorems(
    model: Annotated[
        str | None,
        typer.Argument(metavar="[MODEL]", help="A spec, a .pomdp file, or a built-in system such as grid:5."),
    ] = None,
    statements: Annotated[
        list[str] | None,
        option("--statement", "ID", "Only this statement, or talvitie or bowling. May be repeated."),
    ] = None,
    interest: Interest = None,
    effort: Annotated[
        int, option("--effort", "K", "Allow each statement K times the usual work.", min=1)
    ] = 1,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Give each wording, and what is judged.")
    ] = False,
    timeout: Timeout = None,
    rounding: RoundingRule = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Judge the papers' statements on a model. With no model, recompute the ledger of which ones are true.

    \b
    Example:
      psrcheck theorems ring:3 --statement talvitie
    """
    system = None if model is None else load_model(model, rounding, settings)
    with searching(None):
        result = judging.theorems(
            system, statements=statements, interest=interest, effort=effort, timeout=timeout
        )
    finish(result, as_json, *([system] if system else []), render=partial(theorems_text, verbose=verbose))


def falsify(
    statement: Annotated[
        str, typer.Argument(metavar="STATEMENT", help="An id that `theorems` lists, or FILE.py:FUNCTION.")
    ],
    seed: Seed = 0,
    seconds: Annotated[
        float | None, option("--seconds", "N", "Search for this long (60 by default).")
    ] = None,
    examples: Annotated[int | None, option("--examples", "N", "Try this many systems.", min=1)] = None,
    exhaustive: Annotated[
        bool, typer.Option("--exhaustive", help="List all small systems up to renaming.")
    ] = False,
    max_states: Annotated[int | None, option("--max-states", "N", "At most N states.", min=1)] = None,
    max_actions: Annotated[int | None, option("--max-actions", "N", "At most N actions.", min=1)] = None,
    max_observations: Annotated[
        int | None, option("--max-observations", "N", "At most N observations.", min=1)
    ] = None,
    denominator: Annotated[
        int | None,
        option("--denominator", "D", "List probabilities in multiples of 1/D (2 by default).", min=1),
    ] = None,
    with_policy: Annotated[
        bool, typer.Option("--with-policy", help="Give each system a policy named reactive.")
    ] = False,
    output: Output = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Search for a small counterexample to a statement of the papers, or to your own conjecture.

    A conjecture is a Python function that takes a system, and returns True, False or "not-applicable".
    Ctrl-C keeps the best counterexample so far.

    \b
    Example:
      psrcheck falsify talvitie.single-step --seed 1 --output gap.yaml
    """
    with searching(None):
        result = falsifying.falsify(
            statement,
            seed=seed,
            seconds=seconds,
            examples=examples,
            exhaustive=exhaustive,
            max_states=max_states,
            max_actions=max_actions,
            max_observations=max_observations,
            denominator=denominator,
            with_policy=with_policy,
            output=output,
            jobs=jobs,
            scheduler=scheduler,
            timeout=timeout,
        )
    finish(result, as_json, status=INTERRUPTED if result.interrupted else None)
