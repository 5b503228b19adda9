"""The `check` command."""

from typing import Annotated

import typer

from psrcheck.claims.checking import check as check_claims
from psrcheck.cli.common import (
    Json,
    RoundingRule,
    Settings,
    Timeout,
    finish,
    report_repairs,
    searching,
    values_of,
)
from psrcheck.cli.output import Certificate, write_certificate
from psrcheck.cli.statuses import BAD_INPUT, warn
from psrcheck.errors import InputError
from psrcheck.report import claims  # noqa: F401  (registers the text)


def check(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Models, or folders of them.")],
    certificate: Certificate = None,
    timeout: Timeout = None,
    rounding: RoundingRule = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Decide every claim in some specs. A model with no claims is validated and summarised.

    \b
    Example:
      psrcheck check specs/
    """
    errors: list[InputError] = []
    with searching(timeout):
        result = check_claims(
            *paths, rounding=rounding and rounding.value, values=values_of(settings), on_error=errors.append
        )
    if len(errors) == 1 and not result.results and len(result.models) <= 1:
        raise errors[0]
    systems = [model.system for model in result.models]
    for model in result.models:
        report_repairs(model.file, model.system)
    if errors:
        for error in errors:
            warn(f"error: {error}")
        extra = {"verdict": None, "error": "\n".join(map(str, errors)), "code": errors[0].code}
        finish(result, as_json, *systems, status=BAD_INPUT, extra=extra)
    with searching(timeout):
        write_certificate(certificate, result, [], [model.file for model in result.models])
    finish(result, as_json, *systems)
