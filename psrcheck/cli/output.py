"""The options that send a result somewhere else than plain text: `--format` and `--certificate`."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import psrcheck
from psrcheck.cli.common import option
from psrcheck.cli.statuses import warn
from psrcheck.model.results import Verdict
from psrcheck.model.system import System
from psrcheck.report.generic import full_text


class Format(StrEnum):
    TEXT = "text"
    CSV = "csv"
    LATEX = "latex"


FormatName = Annotated[Format, typer.Option("--format", help="How to print the result.")]
Certificate = Annotated[Path | None, option("--certificate", "FILE", "Write a proof that `verify` checks.")]


def renderer(format: Format) -> Callable[[Any], str]:
    if format is Format.TEXT:
        return full_text
    from psrcheck.report import csv, latex

    return csv.as_csv if format is Format.CSV else latex.as_latex


def write_certificate(
    path: Path | None, result: object, systems: Sequence[System], inputs: Sequence[str]
) -> None:
    if path is None:
        return
    if getattr(result, "verdict", None) is Verdict.UNKNOWN:
        warn(f"{path}: not written, as nothing was decided")
        return
    psrcheck.certify(result, *systems).save(path, inputs=inputs)
