"""The bias and variance of the Monte Carlo estimators in sections 3 and 4 of Bowling et al."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from psrcheck import limits
from psrcheck.budget import Progress, budget
from psrcheck.dynamics.prediction import prediction
from psrcheck.errors import InputError, UndecidedError, shown, undeclared
from psrcheck.estimation.enumeration import CountFunction, Enumeration
from psrcheck.estimation.joint import attempt_mass, blindly, follow, mass, policy_factors, product_of
from psrcheck.estimation.moments import Moments, Ratio, chain_moments
from psrcheck.estimation.sizes import read_count, read_sizes
from psrcheck.linalg.field import ONE, ZERO, Number, Scalar, export
from psrcheck.model.generic import Generic
from psrcheck.model.policy import Policy
from psrcheck.model.results import OPTIONAL, Decision, Result, Verdict
from psrcheck.model.system import System
from psrcheck.model.words import Letters, Word, WordLike, read_word, word_of

ESTIMATORS = ("naive", "known-policy", "product")
CONVENTIONS = ("condition", "zero")
ESTIMATOR_STEPS = 2_000


@dataclass(frozen=True)
class EstimatorRow(Result):
    """The moments for one number of trajectories. They are `None` if there is nothing to condition on."""

    samples: int
    expectation: Number | None
    bias: Number | None
    variance: Number | None
    defined: Number


@dataclass(frozen=True, kw_only=True)
class EstimatorResult(Generic, Decision):
    """`holds` means unbiased at every N asked for. The moments here are for the largest, `samples`.

    `limit` is the limit of the expectation as N grows, and `consistent` says whether it is the prediction.
    `conditional_variance` is the variance given #h = `visits`, and `variance_bound` is Equation 5.
    `reason` says why the estimator is never defined.
    """

    estimator: str
    undefined: str
    history: Word
    test: Word
    samples: int
    prediction: Number | None = None
    expectation: Number | None = None
    bias: Number | None = None
    variance: Number | None = None
    defined: Number | None = None
    limit: Number | None = None
    consistent: bool | None = None
    policy_probability: Number | None = None
    visits: int | None = field(default=None, metadata=OPTIONAL)
    conditional_variance: Number | None = field(default=None, metadata=OPTIONAL)
    variance_bound: Number | None = field(default=None, metadata=OPTIONAL)
    table: tuple[EstimatorRow, ...] | None = field(default=None, metadata=OPTIONAL)


class _Question(NamedTuple):
    system: System
    policy: Policy
    test: Letters
    history: Letters


class _Formula:
    """A built-in estimator: a product of ratios of nested counts, over a divisor."""

    def __init__(self, question: _Question, name: str) -> None:
        system, policy, test, history = self.question = question
        joint = follow(system, policy, history)
        self.divisor = product_of(policy_factors(*question)) if name == "known-policy" else ONE
        self.ratios: list[Ratio] = []
        if name == "product":
            for letter in test:
                attempt = attempt_mass(policy, joint, letter[0])
                joint = follow(system, policy, [letter], joint)
                self.ratios.append(Ratio(attempt, mass(joint)))
        else:
            tried = blindly(system, [action for action, _ in test if name == "naive"])
            attempt, success = (mass(follow(system, policy, word, joint)) for word in (tried, test))
            self.ratios.append(Ratio(attempt, success))
        self.ever_defined = bool(self.divisor) and all(ratio.attempt for ratio in self.ratios)

    def moments(self, sizes: Sequence[int], given: Letters = ()) -> list[Moments]:
        if not self.ever_defined:
            return [Moments(ZERO, ZERO, ZERO) for _ in sizes]
        whole = mass(follow(self.question.system, self.question.policy, given))
        return [
            Moments(defined, first / self.divisor, second / self.divisor**2)
            for defined, first, second in chain_moments(self.ratios, sizes, whole)
        ]

    def limit(self, undefined: str) -> Scalar | None:
        """Each ratio of counts tends to its ratio of probabilities, and the estimate is bounded."""
        if not self.ever_defined:
            return ZERO if undefined == "zero" else None
        return product_of(success / attempt for attempt, success in self.ratios) / self.divisor


class _Function:
    """A user's estimator. Finite sums say nothing of its limit."""

    def __init__(self, question: _Question, function: CountFunction) -> None:
        self.enumeration = Enumeration(*question, function)

    def moments(self, sizes: Sequence[int], given: Letters = ()) -> list[Moments]:
        # The largest comes first, so that a question past the limit is refused at once.
        return [self.enumeration.moments(size, given) for size in reversed(sizes)][::-1]

    def limit(self, undefined: str) -> None:
        return None


def estimator(
    system: System,
    test: WordLike,
    history: WordLike | None = None,
    *,
    estimator: str | CountFunction,
    samples: int | str | Iterable[int],
    policy: Policy | str = "uniform",
    undefined: str = "condition",
    visits: int | None = None,
    timeout: float | None = None,
    progress: Progress | None = None,
) -> EstimatorResult:
    """The exact moments of an estimate of p(test | history) from `samples` trajectories from reset.

    `estimator` is `naive` (#ht / #h a₁…aₙ), `known-policy` (Equation 3 of Bowling et al.), `product`
    (Equation 6), or a function that takes `Counts` and returns a `Fraction`. It is undefined on a data set
    where it divides by zero or returns `None`. `condition` leaves those data sets out, and `zero` counts
    them as 0. Several numbers of samples, such as a `range` or `"1..10"`, give a `table`. `visits` asks for the
    variance given #h = visits; for `known-policy` it defaults to the number of samples.

    For N samples and a test of n steps, the product estimator takes O(n·N²) operations and the other two
    O(N). A function is called on every data set, which is polynomial in N but exponential in its counts.

    >>> import psrcheck
    >>> switch, test = psrcheck.load("switch"), "alpha 0 alpha 0"
    >>> result = psrcheck.estimator(switch, test, estimator="product", samples=2, policy="reactive")
    >>> result.verdict, result.expectation, result.limit
    ('fails', Fraction(2709, 3910), Fraction(9, 100))
    """
    if not callable(estimator) and estimator not in ESTIMATORS:
        raise undeclared("estimator", str(estimator), ESTIMATORS)
    if undefined not in CONVENTIONS:
        raise undeclared("convention for an undefined estimate", str(undefined), CONVENTIONS)
    sizes = read_sizes(samples)
    if visits is not None:
        visits = read_count(visits, "visits", sizes[-1], "give at most the number of samples")
    question = _Question(system, system.policy(policy), read_word(system, test), read_word(system, history))
    steps = len(question.history) + len(question.test)
    limits.require_within(steps, ESTIMATOR_STEPS, "steps in a history and test", "use shorter ones")
    asked: dict[str, Number] = {
        "estimator": "function" if callable(estimator) else estimator,
        "undefined": undefined,
        "history": word_of(system, question.history),
        "test": word_of(system, question.test),
        "samples": sizes[-1],
    }
    with budget(timeout, progress):
        try:
            return EstimatorResult(**asked, **_answer(question, estimator, sizes, undefined, visits))
        except UndecidedError as error:
            return EstimatorResult(**asked, verdict=Verdict.UNKNOWN, reason=str(error))


def _answer(
    question: _Question, name: str | CountFunction, sizes: list[int], undefined: str, visits: int | None
) -> dict[str, Number]:
    system, policy, test, history = question
    truth = prediction(system, test, history)
    method = _Function(question, name) if callable(name) else _Formula(question, name)
    moments = method.moments(sizes)
    means = [_mean_and_variance(entry, undefined) for entry in moments]
    rows = tuple(
        EstimatorRow(
            size, *map(_export, (mean, None if mean is None else mean - truth, spread, entry.defined))
        )
        for size, entry, (mean, spread) in zip(sizes, moments, means, strict=True)
    )
    limit = method.limit(undefined)
    weight = None
    with suppress(InputError):
        weight = product_of(policy_factors(*question))
    answer = {
        "verdict": Verdict.of(all(mean is not None and mean == truth for mean, _ in means)),
        "reason": None if moments[-1].defined else _why_never_defined(question, name),
        "prediction": export(truth),
        **{key: getattr(rows[-1], key) for key in ("expectation", "bias", "variance", "defined")},
        "limit": _export(limit),
        "consistent": None if limit is None else limit == truth,
        "policy_probability": _export(weight),
        "table": rows if len(rows) > 1 else None,
    }
    visits = visits or (sizes[-1] if name == "known-policy" else None)
    if visits and moments[-1].defined and follow(system, policy, history):
        given = _given_visits(question, method, visits, sizes[-1])
        answer["visits"] = visits
        answer["conditional_variance"] = _export(_mean_and_variance(given, undefined)[1])
        if name == "known-policy" and weight is not None:
            answer["variance_bound"] = export(1 / (4 * visits * weight**2))
    return answer


def _given_visits(question: _Question, method: _Formula | _Function, visits: int, samples: int) -> Moments:
    """The trajectories that miss the history count for nothing, so the rest are a sample of their own."""
    if isinstance(method, _Function) and visits != samples:
        raise InputError(
            "a function may count trajectories that miss the history, so its variance given #h needs "
            f"visits equal to samples; ask with samples={visits}"
        )
    return method.moments([visits], question.history)[0]


def _mean_and_variance(moments: Moments, undefined: str) -> tuple[Scalar | None, Scalar | None]:
    whole = moments.defined if undefined == "condition" else ONE
    if not whole:
        return None, None
    mean = moments.first / whole
    return mean, moments.second / whole - mean**2


def _export(value: Scalar | None) -> Number | None:
    return None if value is None else export(value)


def _why_never_defined(question: _Question, name: str | CountFunction) -> str:
    """The first step that no trajectory takes, of those that a denominator needs."""
    system, policy, test, history = question
    if callable(name):
        return "on every possible data set, the function divides by zero or returns None"
    word = history + (blindly(system, [action for action, _ in test]) if name == "naive" else test)
    if name == "known-policy" and follow(system, policy, history):
        index = len(history) + len(policy_factors(*question)) - 1
        return f"π(t|h) is 0, because {_never_takes(system, word, index)}"
    joint, index = follow(system, policy, ()), 0
    while joint and attempt_mass(policy, joint, word[index][0]):
        joint, index = follow(system, policy, [word[index]], joint), index + 1
    if not joint:
        return f"a denominator is always 0, because {shown(word_of(system, word[:index]))} never occurs"
    count = "#h" if index < len(history) else "a denominator"
    return f"{count} is always 0, because {_never_takes(system, word, index)}"


def _never_takes(system: System, word: Letters, index: int) -> str:
    where = f"after {shown(word_of(system, word[:index]))}" if index else "at the start"
    return f"the policy never takes {shown(system.actions[word[index][0]])} {where}"
