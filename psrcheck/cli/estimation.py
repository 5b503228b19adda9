"""The commands `estimator`, `blind` and `explore`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import psrcheck.report.estimation  # noqa: F401
from psrcheck.cli.common import (
    History,
    HistoryLength,
    Json,
    Model,
    PolicyName,
    RoundingRule,
    Settings,
    TestLength,
    Timeout,
    finish,
    load_model,
    option,
    searching,
)
from psrcheck.cli.statuses import warn
from psrcheck.errors import InputError, shown
from psrcheck.estimation import blindness, exploration
from psrcheck.formats.targets import load_targets
from psrcheck.formats.writing import save
from psrcheck.parameters import estimators as symbolic


class Estimator(StrEnum):
    NAIVE = "naive"
    KNOWN_POLICY = "known-policy"
    PRODUCT = "product"


class Undefined(StrEnum):
    CONDITION = "condition"
    ZERO = "zero"


def estimator(
    model: Model,
    name: Annotated[Estimator, typer.Option("--estimator", help="The estimator to analyse.")],
    test: Annotated[str, option("--test", "T", "The test whose prediction is estimated.")],
    samples: Annotated[
        str,
        option("--samples", "N", "The number of trajectories. 1..10, 10..200:10 or 1,5,20 gives a table."),
    ],
    policy: PolicyName = "uniform",
    history: History = "",
    undefined: Annotated[
        Undefined, typer.Option("--undefined", help="At 0/0, leave the data set out or count it as 0.")
    ] = Undefined.CONDITION,
    visits: Annotated[
        int | None, option("--visits", "n", "Also give the variance given #h = n (known-policy: N).")
    ] = None,
    timeout: Timeout = None,
    rounding: RoundingRule = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """The exact expectation, bias and variance of an estimate of p(T|H) from N trajectories.

    The verdict is `holds` if the estimator is unbiased, and `fails` if it is biased or has no expectation.

    \b
    Example:
      psrcheck estimator switch --estimator naive --policy reactive --test 'alpha 0 alpha 0' --samples 10
    """
    system = load_model(model, rounding, settings)
    with searching(timeout):
        result = symbolic.estimator(
            system,
            test,
            history,
            estimator=name.value,
            samples=samples,
            policy=policy,
            undefined=undefined.value,
            visits=visits,
        )
    finish(result, as_json, system)


def blind(
    model: Model,
    policy: PolicyName,
    timeout: Timeout = None,
    rounding: RoundingRule = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Whether a policy's actions are independent of earlier observations, given its earlier actions.

    \b
    Example:
      psrcheck blind switch --policy reactive
    """
    system = load_model(model, rounding, settings)
    with searching(timeout):
        result = blindness.check_blindness(system, policy=policy)
    finish(result, as_json, system)


def explore(
    model: Model,
    samples: Annotated[int, option("--samples", "K", "The number of trajectories to plan for.")],
    target: Annotated[
        list[str] | None, option("--target", "'H / T'", "A test, or a history and a test. May be repeated.")
    ] = None,
    variance: Annotated[
        list[str] | None,
        option("--variance", "V", "The earlier variance of each --target in turn, or inf for no data."),
    ] = None,
    targets: Annotated[
        Path | None, option("--targets", "FILE", "A CSV file with the columns history, test and variance.")
    ] = None,
    history_length: HistoryLength = None,
    test_length: TestLength = None,
    output: Annotated[
        Path | None, option("--output", "SPEC", "Save the model with the policy added.")
    ] = None,
    name: Annotated[str, option("--name", "NAME", "The policy's name in the saved spec.")] = "explore",
    timeout: Timeout = None,
    rounding: RoundingRule = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """The exploration policy that solves Equation 9 of Bowling et al., with a proved interval for its value.

    The lengths add every possible history and every test up to them as targets.

    \b
    Example:
      psrcheck explore switch --target 'alpha 0 alpha 0' --target 'alpha 1 beta 0' --samples 100
    """
    system = load_model(model, rounding, settings)
    if output and output.suffix.lower() not in (".yaml", ".yml", ".json"):
        raise InputError("only a spec can hold a policy; end the name in .yaml or .json", "file", str(output))
    if output and (name in ("", "uniform") or name in system.policies):
        raise InputError(f"the policy name {shown(name)} is taken; choose another with --name", "duplicate")
    wanted = [*exploration.read_targets(target or (), variance), *(load_targets(targets) if targets else ())]
    with searching(timeout):
        result = exploration.explore(
            system, wanted, samples=samples, history_length=history_length, test_length=test_length
        )
    if output:
        extended = replace(system, policies={**system.policies, name: result.policy})
        save(extended, output, inputs=[model, *([targets] if targets else [])])
        warn(f"wrote {output}, with the policy {shown(name)}")
    finish(result, as_json, system)
