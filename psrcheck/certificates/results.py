"""Which statements each kind of result comes to."""

from psrcheck.aggregation.accuracy import Accuracy
from psrcheck.aggregation.minimality import Minimality
from psrcheck.aggregation.pairs import Violations
from psrcheck.aggregation.refinement import Refinement, Refinements
from psrcheck.certificates.draft import Draft, Goal, Subject
from psrcheck.claims.checking import Checked, ClaimResult
from psrcheck.claims.fields import claim_text
from psrcheck.dynamics.equivalence import Equivalence
from psrcheck.dynamics.rank import Rank
from psrcheck.errors import InputError
from psrcheck.linalg.field import number_text
from psrcheck.model.results import Verdict
from psrcheck.model.system import System
from psrcheck.model.words import read_word, word_of

_OF_PARTITIONS = Accuracy | Minimality | Violations | Refinements


def draft_of(result: object, systems: tuple[System, ...]) -> Draft:
    if not isinstance(result, Checked | Equivalence | Rank | _OF_PARTITIONS):
        raise InputError(
            f"a {type(result).__name__} has no certificate; give the result of rank, check_equivalence, "
            "check_accuracy, check_homomorphism, check_minimality, violations, refine or check",
            "usage",
        )
    if not isinstance(result, Rank):
        bool(result)  # raises if nothing was decided
    needed = 0 if isinstance(result, Checked) else 2 if isinstance(result, Equivalence) else 1
    if len(systems) != needed or not all(isinstance(system, System) for system in systems):
        wanted = ("no system, as it carries its own", "the system that it is about", "both of its systems")
        raise InputError(f"after this result, give {wanted[needed]}", "usage")
    draft = Draft()
    if isinstance(result, Checked):
        _checked(draft, result)
    elif isinstance(result, Equivalence):
        draft.about(systems[0]).equivalence(result, systems[1])
    elif isinstance(result, Rank):
        _rank(draft.about(systems[0]), result)
    else:
        _partitions(draft.about(systems[0]), result)
    return draft


def _rank(subject: Subject, result: Rank) -> None:
    subject.dimension(result.dimension, None, None, core=result)
    if result.set_test_dimension is not None and result.aggregate_dimension is not None:
        interest = subject.system.partition(result.interest)
        subject.dimension(result.set_test_dimension, None, interest)
        subject.dimension(result.aggregate_dimension, interest, interest)


def _partitions(subject: Subject, result: _OF_PARTITIONS) -> None:
    if result.interest.observations != subject.system.observations:
        raise InputError("the result is about other observations; give the system that it came from", "usage")
    if isinstance(result, Violations):
        assert result.evidence is not None
        subject.violations(result.evidence, result.interest)
    elif isinstance(result, Refinements):
        _refinements(subject, result)
    else:
        is_homomorphism = isinstance(result, Accuracy) and result.question == "homomorphism"
        goal = Goal(subject, "homomorphism" if is_homomorphism else "accuracy", result.interest)
        if result.witness:
            goal.inaccurate(result.refinement, result.witness)
        elif isinstance(result, Accuracy):
            goal.accurate(result.refinement, result.evidence)
        elif result.coarser:
            goal.not_minimal(result.refinement, None, result.coarser)
        else:
            assert result.evidence is not None
            goal.minimal(result.refinement, result.evidence)


def _refinements(subject: Subject, result: Refinements) -> None:
    goal, first = Goal(subject, result.goal, result.interest), result.refinements[0]
    # One minimal accurate refinement needs no forced splits, which can cost a closure for each pair.
    needs_splits = result.goal == "homomorphism" or result.scope != "one"
    is_only = (
        needs_splits
        and len(result.refinements) == 1
        and bool(first.minimal)
        and goal.coarsest(first.partition, first.evidence)
    )
    for entry in result.refinements:
        if not is_only:
            _refinement(goal, entry, result)
        assert entry.dimension is not None
        subject.dimension(entry.dimension, entry.partition, entry.partition)
    if result.scope == "all" and not is_only:
        subject.leave("all", subject.partition(result.interest), "that the list of refinements is complete")
    if result.scope == "best" and not is_only:
        subject.leave("best", subject.partition(first.partition), "that the dimension is the least")


def _refinement(goal: Goal, entry: Refinement, result: Refinements) -> None:
    if entry.witness:
        goal.inaccurate(entry.partition, entry.witness)
    elif entry.coarser:
        goal.not_minimal(entry.partition, entry.evidence, entry.coarser)
    elif result.evidence:
        goal.minimal(entry.partition, result.evidence)
    else:
        goal.accurate(entry.partition, entry.evidence)
        number = goal.subject.partition(entry.partition)
        goal.subject.leave("minimal", number, f"that the homomorphism P{number} is minimal")


def _checked(draft: Draft, result: Checked) -> None:
    if not result.models:
        raise InputError("no model was checked, so there is nothing to certify; give one", "usage")
    for system in {id(summary.system): summary.system for summary in result.models}.values():
        subject, stated = draft.about(system), len(draft.data["proofs"])
        # Claims that were bad input have no result, and two claims may be the same.
        found = {id(entry.claim): entry for entry in result.results if entry.system is system}
        for number, claim in enumerate(system.claims, 1):
            entry = found.get(id(claim.fields))
            decided = entry is not None and entry.verdict is not Verdict.UNKNOWN
            if not (entry is not None and decided and _claim(subject, entry)):
                why = "its kind has no certificate" if decided else "it was not decided"
                place = f" at {claim.place}" if claim.place else ""
                subject.leave("claim", number, f"the claim {claim_text(claim.fields)}{place}, as {why}")
        if len(draft.data["proofs"]) == stated:
            subject.state("valid", {})


def _claim(subject: Subject, entry: ClaimResult) -> bool:
    """State the value that was found for a claim, upheld or not, and say whether there is a way to."""
    system, claim = subject.system, entry.claim
    if entry.kind == "dimension":
        partition = None if claim.get("of") is None else system.partition(claim["of"])
        subject.dimension(entry.actual, partition, partition)
    elif entry.kind == "set_test_dimension":
        subject.dimension(entry.actual, None, system.partition())
    elif entry.kind == "predict":
        history, test = (word_of(system, read_word(system, claim.get(key))) for key in ("history", "predict"))
        subject.state("prediction", {}, history=history, test=test, value=number_text(entry.actual))
    elif entry.kind == "equivalent":
        subject.draft.inputs.append(entry.evidence.source)
        subject.equivalence(entry.evidence.result, entry.evidence.other)
    elif entry.kind in ("accurate", "homomorphism", "minimal", "violation", "comparable"):
        _partitions(subject, entry.evidence)
    else:
        return False
    return True
