"""The `convert` command."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import psrcheck.report.formats  # noqa: F401
from psrcheck.cli.common import Json, Model, RoundingRule, Settings, finish, load_model
from psrcheck.formats.writing import save


def convert(
    model: Model,
    output: Annotated[Path, typer.Argument(metavar="OUTPUT", help="A .yaml, .yml, .json or .pomdp file.")],
    rounding: RoundingRule = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Write a model in the format that OUTPUT's suffix names.

    YAML and JSON keep the model exactly, with its partitions, policies and claims. JSON is the plain form
    for other programs. For .pomdp, whatever had to change or was left out is listed.

    \b
    Example:
      psrcheck convert tiger tiger.yaml
    """
    system = load_model(model, rounding, settings)
    saved = save(system, output, inputs=[model])
    if Path(model).suffix.lower() == ".pomdp":
        saved = replace(saved, notes=(*saved.notes, "Rewards and the discount are not carried over."))
    finish(saved, as_json, system)
