"""The expected return of a policy, or the best one."""

from collections.abc import Hashable
from dataclasses import replace
from numbers import Number as AnyNumber
from os import PathLike
from pathlib import Path
from typing import Any

from psrcheck import limits
from psrcheck.algebra.rational_function import variables
from psrcheck.arguments import read_count, require_bounds
from psrcheck.budget import Meter, Progress
from psrcheck.dynamics.tabulation import FIRST, Tabulation
from psrcheck.errors import InputError, LimitError, log_note, shown
from psrcheck.estimation.policy_blocks import histories_told_apart
from psrcheck.estimation.usable_policies import usable_policy
from psrcheck.estimation.values.for_ever import optimum_for_ever
from psrcheck.estimation.values.no_total import NoTotalError
from psrcheck.estimation.values.objective import Objective
from psrcheck.estimation.values.of_policy import policy_return
from psrcheck.estimation.values.on_memory import optimum_on_memory
from psrcheck.estimation.values.to_horizon import optimum_to_horizon
from psrcheck.formats.policy_functions import tabulated
from psrcheck.linalg.field import ONE, Scalar, export
from psrcheck.linalg.sparse import distinct_values
from psrcheck.linalg.subspace import is_rational
from psrcheck.model.computed_floats import meant_number
from psrcheck.model.labels import quote
from psrcheck.model.memory import Memory
from psrcheck.model.partition import Partition, PartitionLike
from psrcheck.model.policy import Policy, PolicyLike
from psrcheck.model.system import System
from psrcheck.model.words import word_of
from psrcheck.parameters.conditions_of_answers import Fields, value_conditions
from psrcheck.parameters.family import Family
from psrcheck.questions.claim import ClaimFields, Finding
from psrcheck.questions.command import Command, Option, switch
from psrcheck.questions.policies._policy_graphs import is_graph_file, started_graph
from psrcheck.questions.policies._saving import SAVING_OPTIONS, require_place_for_policy, save_with_policy
from psrcheck.questions.policies._values import Value, ValueEvidence
from psrcheck.questions.runner import Arguments, question
from psrcheck.questions.summaries._memories import MemoryLike, summary_of
from psrcheck.report.result import Verdict
from psrcheck.report.text import abridged

STORED_NUMBERS = 4_000_000
SMALLER = "use a smaller model or controller"


def storage_meter(limit: int | None, remedy: str = SMALLER) -> Meter:
    if limit is None:
        return Meter()
    return Meter(limit, f"the limit of {limit:,} stored numbers was reached; raise --limit, or {remedy}")


def _conditions(family: Family, result: Value, _: Arguments) -> Fields:
    """I − γP has an inverse wherever the model is defined and γ < 1, so the formula has no other poles in range.

    A total reward depends on which steps can occur, so no probability may become 0.
    """
    objective, policy, *_rest = result.evidence
    nonzero = [] if result.horizon is not None else [1 - objective.discount]
    if objective.is_total and policy is not None:
        rows = [
            *policy.choices,
            *(row for matrix in objective.system.matrices.values() for row in matrix.values()),
        ]
        nonzero = distinct_values(p for row in rows if not is_rational([row]) for p in row.values())
    return {"conditions": value_conditions(family.systems[0], None, *map(export, nonzero))}


@question(conditions=_conditions, counts_first_observation=True, only_runs_policy=True)
def value(
    system: System,
    *,
    policy: PolicyLike | PathLike[str] | None = None,
    horizon: int | None = None,
    refinement: PartitionLike | None = None,
    discount: AnyNumber | float | str | None = None,
    minimize: bool = False,
    memory: MemoryLike | None = None,
    window: int | None = None,
    start_node: int | str | None = None,
    limit: int | None = STORED_NUMBERS,
    timeout: float | None = None,
    progress: Progress | None = None,
) -> Value:
    """The expected return E[Σ γᵗ·r(sₜ, aₜ)] of `policy`, over `horizon` steps or for ever. The first step is t = 0.

    `policy` may be the path of a `.pg` file of pomdp-solve, which starts in `start_node` or else in its best node.
    With no policy, it is the greatest return or, to `minimize`, the least, and the result's `policy` earns it. That is
    among the policies that see only the blocks of `refinement`, and among the deterministic ones that act on a `memory`
    or a `window`, if those are given. A policy that is given must see only those blocks itself.

    `discount` replaces the model's. With the discount 1, the return for ever is the limit of those to each horizon, and
    is refused if there is none. Where no controller earns that limit, the result has no `policy`. A first observation
    takes no step and no discount. Only policies that never cause the `disabled` label within the horizon count, and
    another is refused.

    A policy's value for ever is one linear solve over the reachable pairs of node and state. An optimum can take
    exponential time, or have no end. It is `unknown` past `limit` stored numbers, and may then have `bounds`.

    >>> import psrcheck
    >>> tiger = psrcheck.load("tiger")
    >>> best = psrcheck.value(tiger, horizon=3)
    >>> best.value, psrcheck.value(tiger, policy=best.policy, horizon=3).value
    (Fraction(11549, 5000), Fraction(11549, 5000))
    >>> psrcheck.value(tiger).value, psrcheck.value(tiger, memory="last-observation").value
    (Fraction(4063900, 209789), Fraction(-20, 1))
    """
    system.reward_columns()
    require_bounds(1, limit=limit)
    if horizon is not None:
        horizon = read_count(horizon, "the horizon", least=0)
        limits.require_within(horizon, limits.WORD_STEPS, "steps of horizon", "use a shorter one")
    has_summary = memory is not None or window is not None
    if has_summary and policy is not None:
        raise InputError(
            "a memory or a window asks for the best policy; leave it out, or the policy", "usage"
        )
    if start_node is not None and not is_graph_file(system, policy):
        raise InputError("--start-node is a node of a policy graph; give --policy FILE.pg too", "usage")
    if has_summary:
        remedy = "use a smaller summary"
    elif horizon is not None:
        remedy = "shorten the horizon"
    else:
        remedy = "give --horizon" if policy is None else SMALLER
    storage = storage_meter(limit, remedy)
    objective = Objective(system, _discount_of(system, discount), horizon, minimize, storage)
    asked = Value(
        verdict=Verdict.HOLDS,
        horizon=horizon,
        discount=export(objective.discount),
        refinement=None if refinement is None else system.partition(refinement),
        observe_first=system.observe_first or None,
        minimize=bool(minimize) or None,
    )
    try:
        if policy is not None:
            return _of_policy(system, objective, asked, policy, start_node)
        system.require_numbers("the optimal value")
        return _optimum(objective, asked, memory, window)
    except NoTotalError as error:
        _require_beyond_rounding(system, error.size)
        raise InputError(error.message, error.code) from None


def _of_policy(
    system: System, objective: Objective, asked: Value, policy: Any, start: int | str | None
) -> Value:
    if is_graph_file(system, policy):
        chosen, name, notes = started_graph(objective, policy, start)
        asked = replace(asked, policy=chosen, start_node=name, notes=notes or None)
    else:
        chosen = usable_policy(system, tabulated(system, policy), objective.steps)
    if asked.refinement is not None:
        _require_blocks_alone(system, chosen, asked.refinement, objective.steps, objective.storage)
    earned = objective.sign * policy_return(objective, chosen)
    if system.parameters:  # Then even a constant is an expression.
        earned += variables(list(system.parameters))[0] * 0
    return replace(asked, value=export(earned), evidence=ValueEvidence(objective, chosen))


def _optimum(objective: Objective, asked: Value, memory: MemoryLike | None, window: int | None) -> Value:
    blocks, summary = asked.refinement.indices if asked.refinement else None, None
    if memory is not None or window is not None:
        summary = _memory_of(objective.system, memory, window, asked.refinement)
        name = None if memory is None else memory if isinstance(memory, str) else "(given)"
        asked = replace(asked, memory=name, window=None if window is None else int(window))
        best = optimum_on_memory(objective, summary)
    elif objective.horizon is None:
        best = optimum_for_ever(objective, blocks)
    else:
        best = optimum_to_horizon(objective, blocks)
    if best.policy and best.lower == best.upper and not objective.is_rational:
        # Traced numbers lose their trace in the whole numbers of a belief, and keep it in the policy's own return.
        earned = policy_return(objective, best.policy)
        best = best._replace(lower=earned, upper=earned)
    ends = (None if end is None else export(objective.sign * end) for end in (best.lower, best.upper))
    lower, upper = list(ends)[:: objective.sign]
    asked = replace(asked, policy=best.policy, belief_count=best.beliefs, is_optimum=True)
    if best.controlled is not None:
        earned = abridged(export(objective.sign * best.controlled))
        asked = replace(asked, notes=(f"the best controller's total is {earned}",))
    if summary is not None or objective.horizon is None:
        asked = replace(asked, bounds=(lower, upper))
    if lower is None or lower != upper:
        return asked.as_unknown(str(best.reason))
    return replace(asked, value=lower, evidence=ValueEvidence(objective, best.policy, best.evidence, summary))


def _memory_of(
    system: System, memory: MemoryLike | None, window: int | None, seen: Partition | None
) -> Memory:
    """A window is the memory whose node is its steps. With a refinement, those are actions and blocks."""
    if isinstance(summary := summary_of(system, memory, window), Memory):
        if seen is not None:
            raise InputError(
                "a memory reads single observations; leave out the refinement, or give a window", "usage"
            )
        return summary
    blocks = seen.blocks if seen else [[label] for label in system.observations]
    texts = {label: ",".join(map(quote, block)) for block in blocks for label in block}

    def update(steps: Any, action: str | None, observation: str) -> Hashable:
        step = texts[observation] if action is None else f"{quote(action)} {texts[observation]}"
        return (*steps, step)[max(len(steps) + 1 - summary, 0) :]

    try:
        found = (table := Tabulation(system, (), update, "window")).possible_steps()
    except LimitError as error:
        raise LimitError(f"{error.message.partition(';')[0]}; use a shorter window") from None
    nodes: list[Any] = table.nodes
    names = (
        "first" if steps is FIRST else f"after {' '.join(steps)}" if steps else "start" for steps in nodes
    )
    # The members of a block go the same way, even those that cannot occur.
    members = {o: block for block in (seen.indices if seen else ()) for o in block}
    moves = (
        {(a, x): to for (a, o), to in each.items() for x in members.get(o, [o])} for each in found.successors
    )
    return replace(found, nodes=tuple(names), successors=tuple(moves))


def _discount_of(system: System, given: object) -> Scalar:
    factor: Scalar = system.discount_factor if given is None else meant_number(given)
    if given is not None and not 0 <= factor <= 1:
        raise InputError(f"the discount is {shown(given)}; give a number from 0 to 1, such as 0.95", "number")
    return ONE if factor is None else factor


def _require_beyond_rounding(system: System, drift: Scalar) -> None:
    """Doubt that a total has no limit, if the rewards of late steps are as small as the errors of 500 steps."""
    if system.inexact:
        from psrcheck.rounding.bounds import doubt, errors_of, largest_reward

        if 500 * max(errors_of(system)) * largest_reward(system) >= abs(drift):
            raise doubt(
                "the rewards of late steps are so small that the rounding of floats could explain them"
            )


def _require_blocks_alone(
    system: System, policy: Policy, partition: Partition, horizon: int | None, storage: Meter
) -> None:
    if histories := histories_told_apart(policy, partition.indices, horizon, storage):
        first, second = (shown(word_of(system, history)) for history in histories)
        raise InputError(
            f"the policy sees more than the blocks of the refinement: it acts differently after {first} and "
            f"{second}; leave out the refinement for this policy's value, or the policy for the optimum",
            "policy",
        )


def _claim(claim: ClaimFields) -> Finding:
    """A value that is not known can still be outside its bounds."""
    expected, texts = claim.number("value"), ("policy", "discount", "memory", "start_node")
    options: dict[str, Any] = {key: claim.text(key) for key in texts if key in claim.values}
    options |= {key: claim.count(key) for key in ("horizon", "window", "limit") if key in claim.values}
    if is_graph_file(claim.system, options.get("policy")):
        options["policy"] = claim.folder / options["policy"]
    result = value(
        claim.system, refinement=claim.refinement, minimize=claim.truth("minimize", "false"), **options
    )
    for side, end in zip((-1, 1), result.bounds or (), strict=False):
        if result.value is None and end is not None and side * expected > side * end:
            if claim.system.inexact:
                from psrcheck.rounding.bounds import require_apart

                require_apart(claim.system, expected, end)
            return Finding(expected, result.range_text())
    result.require_decided()
    return Finding(expected, result.value, result=result, conditions=claim.conditions(expected, result.value))


def _run(system: System, output: Path | None = None, name: str | None = None, **options: Any) -> Value:
    is_given, is_graph = options.get("policy") is not None, is_graph_file(system, options.get("policy"))
    if output and is_given and not is_graph:
        raise InputError("--output saves the optimal policy; leave out --policy, or --output", "invalid")
    if name is None and is_graph:
        name = "graph"
    if output:
        require_place_for_policy(system, output, "optimal" if name is None else name)
    result = value(system, **options)
    if output and result.policy is None and result.value is not None:
        raise InputError(
            "no controller earns the optimal total; leave out --output, or give --horizon", "usage"
        )
    if output and result.policy is None:
        log_note(f"{output}: not written, as no policy was found")
    elif output and result.policy is not None:
        if name is None:
            name = "best-found" if result.verdict is Verdict.UNKNOWN else "optimal"
        require_place_for_policy(system, output, name)
        save_with_policy(system, result.policy, output, name)
    return result


CLAIMS = {"value": _claim}
COMMAND = Command(
    value,
    """The exact expected discounted return of a policy, to a horizon or for ever.

    With no policy: the best return, and a controller that earns it. If that is not found, exact bounds.

    Examples:
      psrcheck value tiger --horizon 3
      psrcheck value cheese --memory last-observation
    """,
    {
        "policy": Option("NAME", "A policy of the spec, uniform, or a .pg file of pomdp-solve."),
        "horizon": Option("H", "Count the rewards of the first H steps.", int, least=0),
        "refinement": Option("P", "Policies see only the blocks of this partition."),
        "discount": Option("G", "A discount from 0 to 1, in place of the model's."),
        "minimize": switch("Seek the least value, for rewards that are costs."),
        "memory": Option("NAME", "The best deterministic policy on this memory, such as last-observation."),
        "window": Option("K", "The best deterministic policy on the last K steps.", int, least=0),
        "start_node": Option("N", "Start a .pg file in this node, in place of the best."),
        "limit": Option("N", "Stop with `unknown` past N stored numbers.", int, least=1),
        **SAVING_OPTIONS,
    },
    run=_run,
)
