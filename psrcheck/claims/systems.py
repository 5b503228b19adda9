"""Claims about predictions, dimensions, equivalence and aggregation."""

from typing import NamedTuple

from psrcheck.aggregation.pairs import violations
from psrcheck.claims.fields import Fields, Finding, Kind
from psrcheck.dynamics.equivalence import Equivalence
from psrcheck.dynamics.prediction import predict
from psrcheck.dynamics.rank import dimension, set_test_dimension
from psrcheck.model.system import System
from psrcheck.parameters.answers import (
    check_accuracy,
    check_equivalence,
    check_homomorphism,
    check_minimality,
    rank_conditions,
)


def _dimension(claim: Fields) -> Finding:
    expected, actual = claim.count("dimension"), dimension(claim.system, of=claim.values.get("of"))
    blocks = claim.partition().indices if "of" in claim.values else None
    return Finding(expected, actual, conditions=rank_conditions(claim.system, blocks, blocks, actual))


def _set_test_dimension(claim: Fields) -> Finding:
    expected, actual = claim.count("set_test_dimension"), set_test_dimension(claim.system)
    blocks = claim.system.partition().indices
    return Finding(expected, actual, conditions=rank_conditions(claim.system, None, blocks, actual))


def _predict(claim: Fields) -> Finding:
    expected, actual = (
        claim.number("equals"),
        predict(claim.system, claim["predict"], claim.values.get("history")),
    )
    return Finding(expected, actual, conditions=claim.conditions(expected, actual))


def _accurate(claim: Fields) -> Finding:
    expected, result = claim.truth("accurate"), check_accuracy(claim.system, refinement=claim.partition())
    return Finding(expected, bool(result), result.witness, result)


def _homomorphism(claim: Fields) -> Finding:
    expected = claim.truth("homomorphism")
    result = check_homomorphism(claim.system, refinement=claim.partition())
    return Finding(expected, bool(result), result.witness, result)


def _minimal(claim: Fields) -> Finding:
    expected, result = claim.truth("minimal"), check_minimality(claim.system, refinement=claim.partition())
    return Finding(expected, bool(result), result.witness, result)


class Comparison(NamedTuple):
    """What an `equivalent` claim was judged on."""

    source: str
    other: System
    result: Equivalence


def _equivalent(claim: Fields) -> Finding:
    expected, (source, other) = claim.truth("equivalent"), claim.other()
    result = check_equivalence(claim.system, other)
    return Finding(
        expected, bool(result), result.witness, Comparison(source, other, result), result.conditions
    )


def _violation(claim: Fields) -> Finding:
    expected, result = claim.truth("violation"), violations(claim.system, pair=claim["between"])
    return Finding(expected, not result, result.pairs[0].witness, result)


def _comparable(claim: Fields) -> Finding:
    expected, result = claim.truth("comparable"), violations(claim.system, pair=claim["between"])
    bool(result)  # raises if it was cut short
    return Finding(expected, result.pairs[0].status != "incomparable", None, result)


KINDS = {
    "dimension": Kind(("of",), _dimension),
    "set_test_dimension": Kind((), _set_test_dimension),
    "predict": Kind(("history", "equals"), _predict),
    "accurate": Kind(("of",), _accurate),
    "minimal": Kind(("of",), _minimal),
    "homomorphism": Kind(("of",), _homomorphism),
    "equivalent": Kind(("to", "set"), _equivalent),
    "violation": Kind(("between",), _violation),
    "comparable": Kind(("between",), _comparable),
}
