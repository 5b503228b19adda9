"""Systems and policies as the plain data of a spec."""

from collections import deque
from collections.abc import Sequence
from itertools import product
from typing import Any

from psrcheck.algebra.rational_function import RationalFunction
from psrcheck.formats.emissions import rows_beside_edges, tables_of
from psrcheck.formats.joint_matrices import system_numbers
from psrcheck.formats.rounding import error_text
from psrcheck.formats.spec import VERSION
from psrcheck.linalg.field import Scalar, Vector, number_text
from psrcheck.model.alphabet import HMM_ACTIONS
from psrcheck.model.inexact import combined
from psrcheck.model.labels import quote
from psrcheck.model.linear_model import LinearModel, Model
from psrcheck.model.memory import Memory
from psrcheck.model.options import TemporalOption
from psrcheck.model.partition import Partition
from psrcheck.model.policy import Policy, constant_policy, reactive_policy, table_policy, uniform_choice
from psrcheck.model.system import System
from psrcheck.model.words import Steps


def spec_data(system: Model, *, edges: bool = False) -> dict[str, Any]:
    """The spec of a model, as text, lists and dicts.

    It has `transitions` and `emissions` where they can hold the model. With `edges` it has the plain form
    for other programs: `edges`, and `initial` as a mapping.
    """
    data: dict[str, Any] = {"psrcheck": VERSION}
    data |= {key: text for key, text in (("name", system.name), ("description", system.description)) if text}
    if isinstance(system, LinearModel):
        data["kind"] = "linear"
    if system.parameters:
        data["parameters"] = {name: list(map(number_text, ends)) for name, ends in system.parameters.items()}
    data["states"] = list(system.states)
    if not system.is_hmm:
        data["actions"] = list(system.actions)
    data["observations"] = list(system.observations)
    if isinstance(system, LinearModel):
        data["initial"] = _mapping(system.start, system.states)
        data |= {"final": _mapping(system.end, system.states), "edges": _edges(system)}
    else:
        data |= _numbers_data(system, edges=edges)
    policies = (
        [*system.policies.values(), *(option.policy for option in system.options.values())]
        if isinstance(system, System)
        else []
    )
    if inexact := combined([system.inexact, *(policy.inexact for policy in policies)]):
        data["inexact"] = error_text(inexact)
    taken = set(system.observations) | set(system.named_sets)
    extras: dict[str, Any] = {
        "interest": system.interest and _partition(system.interest, taken),
        "partitions": {name: _partition(blocks, taken) for name, blocks in system.partitions.items()},
    }
    if isinstance(system, System):
        extras["policies"] = {
            name: policy_data(policy, tables=not system.observe_first)
            for name, policy in system.policies.items()
        }
        extras["memories"] = {name: _memory_data(memory) for name, memory in system.memories.items()}
        extras["options"] = {name: _option_data(system, option) for name, option in system.options.items()}
    extras["claims"] = [dict(claim.fields) for claim in system.claims]
    return data | {key: value for key, value in extras.items() if value}


def _numbers_data(system: System, *, edges: bool) -> dict[str, Any]:
    """The start, the steps, the discount and the rewards."""
    data = {"initial": (_mapping if edges else _distribution)(system.start, system.states)}
    if cancelled := _cancelled_divisors(system):
        data["initial"] = _mapping(system.start, system.states)
        state, value = next(iter(data["initial"].items()))
        data["initial"][state] = " * ".join([f"({value})", *(f"({d})/({d})" for d in cancelled)])
    if system.observe_first:
        data["observe_first"] = True
    if system.disabled is not None:
        data["disabled"] = system.disabled
    data |= (None if edges else _tables(system)) or {"edges": _edges(system), **_beside_edges(system)}
    if system.discount_factor is not None:
        data["discount"] = number_text(system.discount_factor)
    if system.reward_table is not None:
        data["rewards"] = _rewards(system, is_plain=edges)
    return data


def _cancelled_divisors(system: System) -> list[Scalar]:
    """The divisors that no number shows. They are conditions all the same, so they are written out."""
    values = system_numbers(system) if system.divisors else ()
    bottoms = [value.bottom for value in values if isinstance(value, RationalFunction)]
    return [divisor for divisor in system.divisors if all(bottom % divisor.top for bottom in bottoms)]


def _mapping(row: Vector, labels: Sequence[str]) -> dict[str, str]:
    return {labels[i]: number_text(row[i]) for i in sorted(row)}


def _distribution(row: Vector, labels: Sequence[str]) -> Any:
    if len(row) == 1:
        return labels[next(iter(row))]
    if len(row) == len(labels) and "uniform" not in labels and row == uniform_choice(len(labels)):
        return "uniform"
    return _mapping(row, labels)


def _starred(table: dict[str, Any], labels: Sequence[str]) -> dict[str, Any]:
    """`table`, as one entry for `*` if all its entries are the same."""
    first, *others = table.values()
    return {"*": first} if others and all(other == first for other in others) and "*" not in labels else table


def _rewards(system: System, *, is_plain: bool) -> Any:
    """The rewards other than zeros. Unless `is_plain`, one number stands for a column that has no other."""
    columns: dict[str, Any] = {}
    for action, column in zip(system.actions, system.reward_columns(), strict=True):
        texts = _mapping(column, system.states)
        distinct = set(texts.values())
        is_constant = not is_plain and len(distinct) == 1 and len(texts) == len(system.states)
        columns[action] = distinct.pop() if is_constant else texts
    if system.is_hmm:
        return columns[system.actions[0]]
    shortened = columns if is_plain else _starred(columns, system.actions)
    return {action: column for action, column in shortened.items() if column}


def _edges(system: Model) -> list[list[str]]:
    states, actions, observations = system.states, system.actions, system.observations
    return [
        [states[i], *([] if system.is_hmm else [actions[a]]), states[j], observations[o], number_text(value)]
        for i, a, j, o, value in sorted(system.numbered_edges(), key=lambda edge: edge[:4])
    ]


def _beside_edges(system: System) -> dict[str, Any]:
    tables = {
        action: {system.states[j]: _mapping(rows[j], system.observations) for j in sorted(rows)}
        for action, rows in zip(system.actions, rows_beside_edges(system), strict=True)
    }
    if not any(tables.values()):
        return {}
    return {"emissions": tables[system.actions[0]] if system.is_hmm else tables}


def _tables(system: System) -> dict[str, Any] | None:
    """`transitions` and `emissions`, unless what a state shows depends on how it is reached."""
    states, actions = system.states, system.actions
    if (tables := tables_of(system)) is None:
        return None
    transitions: dict[str, Any] = {}
    emissions: dict[str, Any] = {}
    for action, rows, emitting in zip(actions, *tables, strict=True):
        moving = {state: _distribution(row, states) for state, row in zip(states, rows, strict=True)}
        table = {states[j]: _distribution(emitting[j], system.observations) for j in sorted(emitting)}
        revealed = all([system.observations[o] for o in row] == [states[j]] for j, row in emitting.items())
        transitions[action] = _starred(moving, states)
        # A shorthand speaks for every state that it can, so it must not add a row.
        if revealed and len(table) == len(set(states) & set(system.observations)):
            emissions[action] = "state"
        else:
            emissions[action] = _starred(table, states) if len(table) == len(states) else table
    if system.is_hmm:
        return {"transitions": transitions[actions[0]], "emissions": emissions[actions[0]]}
    all_revealed = all(table == "state" for table in emissions.values())
    return {
        "transitions": _starred(transitions, actions),
        "emissions": "state" if all_revealed else _starred(emissions, actions),
    }


def _partition(partition: Partition, taken: set[str]) -> Any:
    """Blocks by name, or a list where they have none. A block without a name among others is given one."""
    pairs = zip(partition.indices, partition.blocks, strict=True)
    kept = {block: list(labels) for block, labels in pairs if len(block) > 1 or block in partition.names}
    if not partition.names:
        return list(kept.values()) or [list(partition.blocks[0])]
    named = {}
    for block, labels in kept.items():
        name = partition.names.get(block)
        if name is None:
            name = f"like-{labels[0]}"
            while name in taken:
                name += "'"
            taken.add(name)
        named[name] = labels
    return named


def policy_data(policy: Policy, *, tables: bool = True) -> dict[str, Any]:
    """A policy as a spec gives it: reactive or a table if it has that shape, and else a controller.

    Without `tables`, a table is given as a controller too.

    >>> from psrcheck.systems import switch
    >>> policy_data(switch().policy("reactive"))["after"]["0"]
    {'alpha': '9/10', 'beta': '1/10'}
    """
    actions, observations = policy.actions, policy.observations
    choices = [_distribution(choice, actions) for choice in policy.choices]
    if len(choices) == len(observations) + 1 and policy == reactive_policy(
        actions, observations, policy.choices[0], policy.choices[1:]
    ):
        after = dict(zip(observations, choices[1:], strict=True))
        return {"start": choices[0], "after": _starred(after, observations)}
    if tables and (table := _history_table(policy)) is not None:
        rows = {_history_text(policy, steps): _distribution(row, actions) for steps, row in table.items()}
        is_uniform = policy.choices[-1] == uniform_choice(len(actions))
        return {"table": rows} if is_uniform else {"table": rows, "default": choices[-1]}
    nodes = {name: {"act": choices[q], "next": _next(policy, q)} for q, name in enumerate(policy.nodes)}
    return {"start": policy.nodes[0], "nodes": nodes}


def _history_table(policy: Policy) -> dict[Steps, Vector] | None:
    """The table from which `table_policy` builds this very policy, if there is one."""
    histories: dict[int, Steps] = {0: ()}
    waiting = deque([0])
    while waiting:
        node = waiting.popleft()
        for step, target in sorted(policy.successors[node].items()):
            if target in histories:
                return None
            histories[target] = (*histories[node], step)
            waiting.append(target)
    default = policy.choices[-1]
    whole = {history: policy.choices[node] for node, history in histories.items()}
    needed = {
        history: whole[history]
        for node, history in histories.items()
        if whole[history] != default or (node and not policy.successors[node])
    }
    for table in (needed, whole):
        if table_policy(policy.actions, policy.observations, table, default) == policy:
            return table
    return None


def _history_text(policy: Policy, history: Steps) -> str:
    steps = ((policy.actions[a], policy.observations[o]) for a, o in history)
    return " ".join(quote(label) for step in steps for label in step[policy.actions == HMM_ACTIONS :])


def _option_data(system: System, option: TemporalOption) -> dict[str, Any]:
    """Its policy goes by a name that is read as that policy, and is otherwise written out."""
    policy, choice = option.policy, option.policy.choices[0]
    names = [name for name, named in system.policies.items() if named == policy and not system.observe_first]
    if len(choice) == 1 and policy == constant_policy(system.actions, system.observations, choice):
        names += {system.actions[min(choice)]} - system.policies.keys()
    data = {
        "policy": names[0] if names else policy_data(policy),
        "until": [system.observations[o] for o in option.until],
        "steps": option.steps and str(option.steps),
    }
    return {key: value for key, value in data.items() if value}


def _memory_data(memory: Memory) -> dict[str, Any]:
    return {
        "start": memory.nodes[0],
        "nodes": {name: _next(memory, q) for q, name in enumerate(memory.nodes)},
    }


def _next(policy: Policy | Memory, node: int) -> Any:
    rest = policy.otherwise[node]
    if not policy.successors[node]:
        return {} if rest is None else policy.nodes[rest]
    moves = dict(policy.successors[node])
    # A label that is a star leaves no star for "the rest", so then every step is spelled out.
    if rest is not None and "*" in policy.observations:
        steps = product(range(len(policy.actions)), range(len(policy.observations)))
        moves, rest = dict.fromkeys(steps, rest) | moves, None
    by_observation: dict[str, dict[str, str]] = {}
    for a, o in sorted(moves, key=lambda step: step[::-1]):
        by_observation.setdefault(policy.observations[o], {})[policy.actions[a]] = policy.nodes[moves[a, o]]
    data: dict[str, Any] = {}
    for observation, targets in by_observation.items():
        first, *others = set(targets.values())
        data[observation] = targets if others or len(targets) < len(policy.actions) else first
    is_complete = len(moves) == len(policy.actions) * len(policy.observations)
    is_implied = is_complete and rest == 0 and isinstance(policy, Policy)
    return data if rest is None or is_implied else data | {"*": policy.nodes[rest]}
