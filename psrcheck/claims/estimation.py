"""Claims about estimators and policies."""

from functools import partial

from psrcheck.claims.fields import Fields, Finding, Kind
from psrcheck.estimation.blindness import check_blindness
from psrcheck.estimation.estimators import EstimatorResult
from psrcheck.parameters.estimators import estimator

_QUESTION = ("estimator", "test", "history", "policy", "undefined")


def _analysed(claim: Fields, samples: object) -> EstimatorResult:
    result = estimator(
        claim.system,
        claim["test"],
        claim.values.get("history"),
        estimator=claim.text("estimator"),
        samples=",".join(map(str, samples)) if isinstance(samples, list) else str(samples),
        policy=claim.text("policy", "uniform"),
        undefined=claim.text("undefined", "condition"),
    )
    bool(result)  # raises if it was cut short
    return result


def _unbiased(claim: Fields) -> Finding:
    """Over several numbers of samples, `true` claims no bias at any, and `false` a bias at some."""
    expected, result = claim.truth("unbiased"), _analysed(claim, claim["samples"])
    return Finding(expected, bool(result), result=result)


def _consistent(claim: Fields) -> Finding:
    expected, result = claim.truth("consistent"), _analysed(claim, 1)
    return Finding(expected, bool(result.consistent), result=result)


def _moment(key: str, claim: Fields) -> Finding:
    """The claim is about every number of samples given, so the first value that differs is reported."""
    expected, result = claim.number(key), _analysed(claim, claim["samples"])
    values = [getattr(row, key) for row in result.table or [result]]
    actual = next((value for value in values if value != expected), expected)
    if actual is None:
        return Finding(expected, "undefined", result=result)
    own = claim.conditions(expected, actual)
    conditions = None if own is None else tuple(dict.fromkeys((*own, *(result.conditions or ()))))
    return Finding(expected, actual, result=result, conditions=conditions)


def _blind(claim: Fields) -> Finding:
    expected, result = claim.truth("blind"), check_blindness(claim.system, policy=claim.text("policy"))
    return Finding(expected, bool(result), result.witness, result)


KINDS = {
    "unbiased": Kind((*_QUESTION, "samples"), _unbiased),
    "consistent": Kind(_QUESTION, _consistent),
    **{
        key: Kind((*_QUESTION, "samples"), partial(_moment, key))
        for key in ("expectation", "variance", "defined")
    },
    "blind": Kind(("policy",), _blind),
}
