"""Estimators on systems and policies with parameters: where the formulas hold, and where the bias vanishes."""

from psrcheck.estimation import estimators
from psrcheck.model.generic import Case
from psrcheck.parameters.answers import Arguments, Fields, value_conditions, with_conditions
from psrcheck.parameters.conditions import in_order, zeros_of
from psrcheck.parameters.family import Family


def _definedness(family: Family, result: estimators.EstimatorResult, given: Arguments) -> list[object]:
    """Numbers off whose zeros the estimator can be defined. One trajectory is enough to show that."""
    if callable(given["estimator"]):
        return [row.defined for row in result.table or [result]]
    question = {key: value for key, value in given.items() if key not in ("system", "visits")}
    question["samples"] = 1
    once = estimators.estimator(family.systems[0], **question)
    bool(once)  # raises if it was cut short
    return [once.defined, result.policy_probability if result.estimator == "known-policy" else None]


def _estimator(family: Family, result: estimators.EstimatorResult, given: Arguments) -> Fields:
    needed = _definedness(family, result, given)
    biases = [row.bias for row in result.table or [result] if row.bias is not None and row.bias != 0]
    drift = None if result.limit is None else result.limit - result.prediction
    fields: Fields = {
        "conditions": value_conditions(family.systems[0], result.history, *needed, *biases, drift)
    }
    if biases:
        invalid = set(value_conditions(family.systems[0], result.history, *needed) or ())
        zeros = [set(in_order(zeros_of(family, [bias]).values())) for bias in biases]
        first = [
            factor for factor in in_order(zeros_of(family, biases[:1]).values()) if factor not in invalid
        ]
        cases = [Case((factor,), all(factor in found for found in zeros)) for factor in first]
        # Where the estimate is never defined it counts as 0, which may be the prediction.
        never = in_order(zeros_of(family, needed).values()) if result.undefined == "zero" else ()
        fields["holds_when"] = (*cases, *(Case((factor,), False) for factor in never))
    return fields


estimator = with_conditions(estimators.estimator, _estimator)
