"""The public questions that also take systems with parameters.

Each runs the ordinary algorithm over the field of rational functions, and then adds to its result the
conditions under which that generic answer is proved.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import wraps
from inspect import signature
from itertools import combinations, pairwise
from typing import Any, ParamSpec, TypeVar

from psrcheck.aggregation import accuracy, minimality
from psrcheck.aggregation.merging import merged
from psrcheck.budget import budget
from psrcheck.dynamics import blocks, equivalence, representation
from psrcheck.dynamics import rank as ranks
from psrcheck.dynamics.prediction import predict
from psrcheck.errors import UndecidedError
from psrcheck.linalg.field import Number, export
from psrcheck.linalg.functions import function_of
from psrcheck.model.generic import Example
from psrcheck.model.partition import Blocks, block_numbers
from psrcheck.model.results import Decision, Verdict
from psrcheck.model.system import System
from psrcheck.model.words import WordLike
from psrcheck.parameters.conditions import cases_of, described, in_order, zeros_of
from psrcheck.parameters.family import Family
from psrcheck.parameters.questions import AccuracyQuestion, EquivalenceQuestion, Question, RankQuestion

P = ParamSpec("P")
R = TypeVar("R")
Arguments = Mapping[str, Any]
Fields = dict[str, Any]


def with_conditions(
    function: Callable[P, R], describe: Callable[[Family, R, Arguments], Fields]
) -> Callable[P, R]:
    """`function`, with the fields that `describe` gives added to its result where there are parameters."""

    @wraps(function)
    def answer(*arguments: P.args, **options: P.kwargs) -> R:
        if not any(
            isinstance(value, System) and value.parameters for value in (*arguments, *options.values())
        ):
            return function(*arguments, **options)
        given = dict(signature(function).bind(*arguments, **options).arguments)
        keys = [key for key, value in given.items() if isinstance(value, System)]
        family = Family.of(*(given[key].with_interest(given.get("interest")) for key in keys))
        with budget(given.get("timeout"), given.get("progress")):
            result: Any = function(**given | dict(zip(keys, family.systems, strict=True)))  # type: ignore[call-arg, arg-type]
            if isinstance(result, Decision) and result.verdict is Verdict.UNKNOWN:
                return result  # type: ignore[return-value]
            try:
                fields = describe(family, result, given)
            except UndecidedError as error:
                if not isinstance(result, Decision):
                    raise
                fields = {"verdict": Verdict.UNKNOWN, "reason": f"{error}, before the conditions were found"}
                fields |= {"witness": None} if hasattr(result, "witness") else {}
        return replace(result, **fields)  # type: ignore[no-any-return]

    return answer


def _property(family: Family, question: Question, result: Decision, decide: Callable[..., Any]) -> Fields:
    """An identity holds wherever the systems are defined, so only a failure has exceptions."""
    if result:
        return described(family, {})[0]
    fields, loci = described(family, {"holds": (question, False)})
    point = next(family.points(off=[locus.equations[0] for locus in loci["holds"]]))
    there = decide(*family.at(point))
    assert not there
    example = Example(dict(zip(family.ranges, map(export, point), strict=True)), there.witness)
    return fields | {"holds_when": cases_of(family, loci["holds"]), "example": example}


def _accuracy(family: Family, result: accuracy.Accuracy | minimality.Minimality, _: Arguments) -> Fields:
    def decide(system: System) -> accuracy.Accuracy:
        return accuracy.check_accuracy(system, refinement=result.refinement, interest=result.interest)

    return _property(
        family, AccuracyQuestion(result.refinement.indices, result.interest.indices), result, decide
    )


def _minimality(family: Family, result: minimality.Minimality, given: Arguments) -> Fields:
    if result.witness:
        return {"conditions": _accuracy(family, result, given)["conditions"]}
    own, interest = result.refinement.indices, result.interest.indices
    number = block_numbers(interest)
    pairs = [pair for pair in combinations(own, 2) if result and number[pair[0][0]] == number[pair[1][0]]]
    asked = {str(pair): (AccuracyQuestion(merged(own, *pair), interest), False) for pair in pairs}
    return {"conditions": described(family, asked)[0]["conditions"]}


def _equivalence(family: Family, result: equivalence.Equivalence, _: Arguments) -> Fields:
    return _property(family, EquivalenceQuestion(), result, equivalence.check_equivalence)


def _rank(family: Family, result: ranks.Rank, _: Arguments) -> Fields:
    asked = {"dimension": (RankQuestion(), result.dimension)}
    if interest := family.systems[0].interest:
        assert result.set_test_dimension and result.aggregate_dimension
        asked["set_test_dimension"] = RankQuestion(None, interest.indices), result.set_test_dimension
        asked["aggregate_dimension"] = (
            RankQuestion(interest.indices, interest.indices),
            result.aggregate_dimension,
        )
    # n̂ ≤ n̄ ≤ n at every point, so a rank cannot drop unless an equal one after it does.
    implied = [name for name, following in pairwise(asked) if asked[name][1] == asked[following][1]]
    return described(family, asked, implied=implied)[0]


def _matrix(family: Family, block: blocks.Block, given: Arguments) -> Fields:
    """The rows are those of histories that are possible, and the rank stays."""
    (system,) = family.systems
    sets = (
        system.partition(given.get("refinement")).indices if block.kind in ("set-test", "aggregate") else None
    )
    question = RankQuestion(
        sets if block.kind == "aggregate" else None, sets, (given["history_length"], given["test_length"])
    )
    histories = {pair[0] for pair in block.histories} if block.kind == "squared" else block.histories
    possible = zeros_of(family, {predict(system, history) for history in histories})
    fields, _ = described(family, {"rank": (question, question.answer(family.systems))}, possible.values())
    return {"conditions": fields["conditions"]}


def _psr(family: Family, model: representation.PSR, given: Arguments) -> Fields:
    """The weights are defined, and no PSR is smaller."""
    (system,), names = family.systems, list(family.ranges)
    sets = None if given.get("refinement") is None else system.partition(given["refinement"]).indices
    weights = {value for step in model.weights for row in step.extensions for value in row if value != 0}
    poles = family.live_factors(1 / function_of(value, names) for value in weights)
    fields, _ = described(family, {"dimension": (RankQuestion(sets, sets), model.dimension)}, poles.values())
    return {"conditions": fields["conditions"]}


def rank_conditions(
    system: System, rows: Blocks | None, columns: Blocks | None, generic: int
) -> tuple[Number, ...] | None:
    if not system.parameters:
        return None
    return described(Family.of(system), {"rank": (RankQuestion(rows, columns), generic)})[0]["conditions"]  # type: ignore[no-any-return]


def value_conditions(system: System, history: WordLike | None, *nonzero: Number) -> tuple[Number, ...] | None:
    """Where the system is defined, the history is possible, and some other numbers are not zero."""
    if not system.parameters:
        return None
    family = Family.of(system)
    factors = zeros_of(family, [predict(system, history or ""), *nonzero])
    return in_order([*family.poles.values(), *factors.values()])


check_accuracy = with_conditions(accuracy.check_accuracy, _accuracy)
check_homomorphism = with_conditions(accuracy.check_homomorphism, _accuracy)
check_minimality = with_conditions(minimality.check_minimality, _minimality)
check_equivalence = with_conditions(equivalence.check_equivalence, _equivalence)
rank = with_conditions(ranks.rank, _rank)
matrix = with_conditions(blocks.matrix, _matrix)
psr = with_conditions(representation.psr, _psr)
