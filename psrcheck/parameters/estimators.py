"""Estimators on systems and policies with parameters: where the formulas hold, and where the bias vanishes."""

from psrcheck.dynamics.prediction import predict
from psrcheck.estimation import estimators
from psrcheck.parameters.answers import Arguments, Fields, value_conditions, with_conditions
from psrcheck.parameters.conditions import case_of, zeros_of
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
        invalid = family.poles | zeros_of(family, [predict(family.systems[0], result.history)])
        never = {text: factor for text, factor in zeros_of(family, needed).items() if text not in invalid}
        zeros = [zeros_of(family, [bias]) for bias in biases]
        cases = [
            case_of(family, [factor], all(text in found for found in zeros), invalid | never)
            for text, factor in zeros[0].items()
            if text not in invalid | never
        ]
        if result.undefined == "zero":
            # Where the estimate is never defined it counts as 0, which may be the prediction.
            cases += [case_of(family, [factor], False, invalid) for factor in never.values()]
        fields["holds_when"] = tuple(cases)
    return fields


estimator = with_conditions(estimators.estimator, _estimator)
