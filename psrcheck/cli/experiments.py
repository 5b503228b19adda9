"""The command that reruns the papers' studies."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import psrcheck.report.experiments  # noqa: F401
from psrcheck.cli.common import Jobs, Json, Scheduler, Seed, Timeout, finish, option, searching
from psrcheck.experiments import running
from psrcheck.report.plots import new_figure, plot_experiment


def experiment(
    study: Annotated[str, typer.Argument(metavar="STUDY", help=f"One of {', '.join(running.STUDIES)}.")],
    size: Annotated[str, option("--size", "quick|paper", "Under a minute, or the paper's size.")] = "quick",
    runs: Annotated[
        int | None, option("--runs", "N", "Another number of runs than the size has.", min=1)
    ] = None,
    seed: Seed = 0,
    output: Annotated[Path, option("--output", "FOLDER", "Where the table, plot and runs go.")] = Path(
        "results"
    ),
    plot: Annotated[
        bool, typer.Option("--plot/--no-plot", help="Draw the table (needs the plot extra).")
    ] = True,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Rerun a study from the papers, and write its table and plot.

    Each run is saved as it ends, so the same command continues a study that was interrupted.

    \b
    Example:
      psrcheck experiment grid --size quick --output results
    """
    if plot:
        new_figure()  # A missing extra should show before the work, not after it.
    with searching(timeout):
        result = running.experiment(
            study, size=size, runs=runs, seed=seed, output=output, jobs=jobs, scheduler=scheduler
        )
    if plot:
        picture = Path(result.files[0]).with_suffix(".png")
        plot_experiment(result, picture)
        result = replace(result, files=(*result.files, str(picture)))
    finish(result, as_json)
