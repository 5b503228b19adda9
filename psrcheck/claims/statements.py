"""The claim that a statement of the papers holds, or fails, on the system."""

from psrcheck.claims.fields import Fields, Finding, Kind
from psrcheck.model.results import Verdict, Witness
from psrcheck.statements.judging import check_statement


def _statement(claim: Fields) -> Finding:
    effort = claim.count("effort") if "effort" in claim.values else 1
    expected, result = (
        claim.truth("holds"),
        check_statement(claim.system, claim.text("statement"), effort=effort),
    )
    if result.verdict is Verdict.NOT_APPLICABLE:
        return Finding(expected, f"{result.verdict} ({result.reason})", None, result)
    return Finding(
        expected, bool(result), result.witness if isinstance(result.witness, Witness) else None, result
    )


KINDS = {"statement": Kind(("holds", "effort"), _statement)}
