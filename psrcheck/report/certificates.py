"""Text for a verified certificate. The words for what is proved are the checker's own."""

import json

from psrcheck.certificates.verification import CertifiedModel, Verification
from psrcheck.model.results import Verdict
from psrcheck.report.text import as_text


@as_text.register
def _(result: Verification) -> str:
    if result.verdict is not Verdict.HOLDS:
        return f"{result.verdict}: {result.failure or result.reason}"
    lines = ["holds: the certificate proves what it states", result.proof_text()]
    if any(model.matches is not None for model in result.models):
        lines += [_comparison(number, model) for number, model in enumerate(result.models)]
    return "\n".join(lines)


def _comparison(number: int, model: CertifiedModel) -> str:
    if model.matches is None:
        return f"Model {number} is not one of the models given."
    line = (
        f"Model {number} has the labels and probabilities of {json.dumps(model.matches, ensure_ascii=False)}"
    )
    if model.interest is not None:
        return f"{line}, whose partition of interest is P{model.interest}."
    return (
        f"{line}, whose partition of interest is none of those above, if it has one."
        if model.partitions
        else f"{line}."
    )
