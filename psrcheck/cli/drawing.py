"""The `draw` command."""

from pathlib import Path
from typing import Annotated

from psrcheck.aggregation.refinement import GOALS
from psrcheck.cli.common import (
    Interest,
    Json,
    Model,
    Refinement,
    RoundingRule,
    Settings,
    Timeout,
    finish,
    load_model,
    option,
    searching,
)
from psrcheck.cli.statuses import warn
from psrcheck.report import drawing


def draw(
    model: Model,
    kind: Annotated[
        str, option("--kind", "|".join(drawing.KINDS), "The state diagram or the conflict graph.")
    ] = "states",
    witness: Annotated[
        str | None, option("--witness", "|".join(GOALS), "Mark the witness against the refinement.")
    ] = None,
    pair: Annotated[
        tuple[str, str] | None, option("--pair", "A B", "Mark a violation of these two observations.")
    ] = None,
    refinement: Refinement = None,
    interest: Interest = None,
    output: Annotated[Path | None, option("--output", "FILE", "A .dot, .gv, .svg or .png file.")] = None,
    timeout: Timeout = None,
    rounding: RoundingRule = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Draw the state diagram, with a witness's two paths on request, or the conflict graph.

    The conflict graph is coloured by --refinement, or by the one that `refine` finds. Without --output it
    prints DOT. SVG and PNG need Graphviz's dot program.

    \b
    Example:
      psrcheck draw tiger
      psrcheck draw grid:3 --witness accuracy --output witness.svg
      psrcheck draw machine:3 --kind conflicts --output conflicts.png
    """
    system = load_model(model, rounding, settings, interest)
    with searching(timeout):
        result = drawing.draw(
            system,
            kind=kind,
            witness=witness,
            pair=pair,
            refinement=refinement,
            output=output,
            inputs=[model],
        )
    if (witness or pair) and result.witness is None:
        warn("no paths are marked, as there is no witness")
    finish(result, as_json, system)
