"""The `verify` command."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from psrcheck.certificates.verification import DEFAULT_LIMIT
from psrcheck.certificates.verification import verify as verify_certificate
from psrcheck.cli.common import Json, RoundingRule, Settings, Timeout, finish, load_model, option, searching
from psrcheck.report import certificates  # noqa: F401  (registers the text)


def verify(
    certificate: Annotated[Path, typer.Argument(metavar="CERTIFICATE", help="A file from --certificate.")],
    models: Annotated[
        list[str] | None, option("--model", "MODEL", "Require that it is about this model. May be repeated.")
    ] = None,
    limit: Annotated[
        int, option("--limit", "N", "Stop with `unknown` after N steps of work.", min=1)
    ] = DEFAULT_LIMIT,
    timeout: Timeout = None,
    rounding: RoundingRule = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Check a certificate without any of the searches, and say in words what it proves about which model.

    \b
    Example:
      psrcheck refine grid:3 --certificate proof.json
      psrcheck verify proof.json --model grid:3
    """
    systems = [replace(load_model(model, rounding, settings), name=model) for model in models or ()]
    with searching(timeout):
        result = verify_certificate(certificate, model=systems, limit=limit)
    finish(result, as_json, *systems)
