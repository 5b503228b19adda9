"""Variance-minimising exploration on a known model, section 5.2 of Bowling et al."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import NamedTuple

from flint import fmpq

from psrcheck import limits
from psrcheck.budget import Progress, budget, tick
from psrcheck.dynamics.prediction import advance, belief_after
from psrcheck.errors import InputError, located, shown
from psrcheck.estimation.combination import read_variance
from psrcheck.estimation.program import Goal, proved_plan
from psrcheck.estimation.sizes import read_count
from psrcheck.linalg.field import ZERO, Number, Scalar, Vector, export
from psrcheck.linalg.sparse import times, total
from psrcheck.model.labels import quote, tokens
from psrcheck.model.policy import Policy
from psrcheck.model.results import Result
from psrcheck.model.system import System
from psrcheck.model.words import Steps, Word, WordLike, read_primitive

TARGETS = 200_000
TARGET_STEPS = 1_000
TRAJECTORIES = 10**18


class Target(NamedTuple):
    """A prediction to estimate, the variance of its estimate so far, and its `file:line`."""

    history: WordLike | None
    test: WordLike
    variance: object = None
    place: str | None = None


@dataclass(frozen=True)
class Exploration(Result):
    """A policy, and an interval that holds both its value and the optimum of Equation 9.

    `uniform` encloses the value of the uniform policy, and `blind` that of the best policy that looks only
    at its own actions. `pivots` counts the exact pivots that were needed after HiGHS.
    """

    policy: Policy
    objective: tuple[Number, Number]
    uniform: tuple[Number, Number]
    blind: tuple[Number, Number]
    samples: int
    targets: int
    variables: int
    pivots: int


def explore(
    system: System,
    targets: str | Iterable[str | Sequence[object]] = (),
    *,
    samples: int,
    variances: Iterable[object] | None = None,
    history_length: int | None = None,
    test_length: int | None = None,
    timeout: float | None = None,
    progress: Progress | None = None,
) -> Exploration:
    """The policy that maximises the least √(1/v) + 2·√(k·p(h))·π(ht) over the targets, for k `samples`.

    That is Equation 9 of Bowling et al. A target is `"T"`, `"H / T"`, `(H, T)` or `(H, T, v)`, where v is
    the variance of an earlier estimate; `variances` can give one for each target instead. The lengths add
    every possible history and every test up to them, without earlier data.

    The optimum is proved over the rationals by a primal and a dual solution. Its interval is one point when
    the square roots are rational. Each exact pivot is linear in the number of variables.

    >>> import psrcheck
    >>> result = psrcheck.explore(psrcheck.load("switch"), ["alpha 0 alpha 0", "alpha 1 beta 0"], samples=100)
    >>> result.objective, result.uniform
    ((Fraction(20, 1), Fraction(20, 1)), (Fraction(5, 1), Fraction(5, 1)))
    """
    samples = read_count(samples, "samples", TRAJECTORIES)
    with budget(timeout, progress):
        goals = list(_given_goals(system, read_targets(targets, variances)))
        if history_length is not None or test_length is not None:
            known = {key for key, _ in goals}
            bounded = _bounded_goals(system, history_length or 0, 1 if test_length is None else test_length)
            goals += [(key, goal) for key, goal in bounded if key not in known]
        if not goals:
            raise InputError(
                "there is no target; give one with --target, --targets or --test-length", "missing"
            )
        if not all(isinstance(goal.history_probability, fmpq) for _, goal in goals):
            raise InputError("exploration compares numbers; fix each parameter with --set", "parameters")
        plan = proved_plan(system.actions, system.observations, [goal for _, goal in goals], samples)
    objective, uniform, blind = (
        (export(low), export(high)) for low, high in (plan.objective, plan.uniform, plan.blind)
    )
    return Exploration(
        plan.policy, objective, uniform, blind, samples, len(goals), plan.variables, plan.pivots
    )


def read_targets(
    targets: str | Iterable[str | Sequence[object]], variances: Iterable[object] | None
) -> list[Target]:
    given = [targets] if isinstance(targets, str) else islice(targets, TARGETS + 1)
    found = list(map(_read_target, given))
    limits.require_within(len(found), TARGETS, "or more targets", "use fewer")
    if variances is None:
        return found
    spreads = [variances] if isinstance(variances, str) else list(variances)
    if len(spreads) != len(found):
        raise InputError(
            f"the targets number {len(found)} and the variances {len(spreads)}; give one for each target, "
            "with inf where there is no earlier estimate"
        )
    return [target._replace(variance=spread) for target, spread in zip(found, spreads, strict=True)]


def _read_target(target: object) -> Target:
    if isinstance(target, Target):
        return target
    if isinstance(target, Word):
        return Target(None, target)
    if isinstance(target, list | tuple) and len(target) in (2, 3):
        return Target(*target)
    parts: list[list[str]] = [[]]
    for token in tokens(target) if isinstance(target, str) else ():
        if token == ("/", False):
            parts.append([])
        else:
            parts[-1].append(quote(token.text) if token.is_label else token.text)
    if len(parts) > 2 or not any(parts):
        raise InputError(
            f'the target {shown(target)} is neither "TEST" nor "HISTORY / TEST"; write one of those'
        )
    return Target(" ".join(parts[0]) if len(parts) == 2 else None, " ".join(parts[-1]))


def _given_goals(system: System, targets: list[Target]) -> Iterator[tuple[tuple[Steps, Steps], Goal]]:
    chances: dict[Steps, Scalar] = {}
    for target in targets:
        tick()
        with located(target.place):
            history = read_primitive(system, target.history, "history of a target")
            test = read_primitive(system, target.test, "test of a target")
            limits.require_within(len(history + test), TARGET_STEPS, "steps in a target", "use a shorter one")
            if history not in chances:
                letters = tuple((action, (seen,)) for action, seen in history)
                chances[history] = total(advance(system, system.start, letters))
                if not chances[history]:
                    belief_after(system, letters)  # raises the error that names the impossible step
            variance = read_variance(target.variance)
            if variance == 0:
                raise InputError("a target with variance 0 is known exactly; leave it out", "number")
        yield (history, test), Goal(history + test, chances[history], 1 / variance if variance else ZERO)


def _bounded_goals(
    system: System, history_length: int, test_length: int
) -> Iterator[tuple[tuple[Steps, Steps], Goal]]:
    """Every possible history with every test of at least one step. A learner cannot know which tests fail."""
    if history_length < 0 or test_length < 1:
        raise InputError(
            "a length is too small; give 0 or more for histories and 1 or more for tests", "number"
        )
    remedy = "use smaller lengths"
    limits.require_within(history_length + test_length, TARGET_STEPS, "steps in a target", remedy)
    alphabet = range(len(system.actions)), range(len(system.observations))
    count = sum((len(alphabet[0]) * len(alphabet[1])) ** length for length in range(1, test_length + 1))
    limits.require_within(count, TARGETS, "or more targets", remedy)
    histories: list[tuple[Steps, Vector]] = [((), system.start)]
    for history, row in histories:
        for step, matrix in system.matrices.items() if len(history) < history_length else ():
            tick()
            if following := times(row, matrix):
                histories.append(((*history, step), following))
                limits.require_within(len(histories) * count, TARGETS, "or more targets", remedy)
    steps = list(product(*alphabet))
    tests = [test for length in range(1, test_length + 1) for test in product(steps, repeat=length)]
    for history, row in histories:
        tick()
        chance = total(row)
        yield from (((history, test), Goal(history + test, chance)) for test in tests)
