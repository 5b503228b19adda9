"""Reading a spec: the model, its partitions and its claims."""

from dataclasses import replace
from typing import Any

from psrcheck import limits
from psrcheck.errors import InputError, located, shown
from psrcheck.formats.emissions import observing_first
from psrcheck.formats.joint_matrices import Matrices
from psrcheck.formats.parametric import probabilities_over, read_range
from psrcheck.formats.probabilities import Probabilities
from psrcheck.formats.read_options import ReadOptions
from psrcheck.formats.rounding import stated_errors
from psrcheck.formats.spec import VERSION
from psrcheck.formats.spec.distributions import Labels, declared_labels, read_distribution
from psrcheck.formats.spec.linear import is_linear, read_linear
from psrcheck.formats.spec.located_tree import (
    LocatedList,
    LocatedMapping,
    entry,
    place,
    plain,
    read_tree,
    require_keys,
)
from psrcheck.formats.spec.matrices import Declared, edge_matrices, table_matrices
from psrcheck.formats.spec.options import read_options
from psrcheck.formats.spec.policies import read_memories, read_policies
from psrcheck.formats.spec.rewards import read_discount, read_rewards
from psrcheck.formats.stationary import stationary
from psrcheck.linalg.field import Number, Vector
from psrcheck.model.claims import Claim
from psrcheck.model.expressions import MAX_PARAMETERS
from psrcheck.model.inexact import Inexact
from psrcheck.model.linear_model import Model
from psrcheck.model.partition import Partition
from psrcheck.model.system import System

_REQUIRED = ("psrcheck", "states", "observations", "initial")
_OPTIONAL = (
    *("actions", "transitions", "emissions", "edges", "rewards", "discount", "parameters"),
    *("name", "description", "interest", "partitions", "policies", "memories", "options", "claims"),
    *("observe_first", "disabled", "inexact"),
)


def read_spec(text: str, source: str, options: ReadOptions, *, is_json: bool = False) -> Model:
    """The model in the text of a spec. `source` names it in messages.

    The values that parameters will be fixed at can show a probability to be in range.
    """
    spec = read_tree(text, source, is_json=is_json)
    _require_version(spec, source)
    if is_linear(spec):
        linear = read_linear(spec, Probabilities(options.rounding))
        return replace(linear, **_details(spec, Labels("observation", linear.observations)))
    require_keys(spec, "the spec", _REQUIRED, _OPTIONAL)
    states, actions, observations = declared_labels(spec)
    numbers = probabilities_over(_read_ranges(spec), options.rounding, options.values)
    model = Declared(spec, states, actions, observations, numbers)
    matrices, emission_rows = edge_matrices(model) if "edges" in spec else table_matrices(model)
    details = _details(spec, observations)
    system = System(
        states.names,
        actions.names,
        observations.names,
        _start(model, matrices),
        matrices,
        **details,
        reward_table=read_rewards(model),
        discount_factor=read_discount(model),
        emission_rows=emission_rows,
        disabled=observations.names[observations.number(spec, "disabled")] if "disabled" in spec else None,
    )
    if _says_observe_first(spec) if options.observe_first is None else options.observe_first:
        with located(place(spec, "observe_first" if "observe_first" in spec else "initial")):
            system = observing_first(system, True)
    for key, read in (("policies", read_policies), ("memories", read_memories), ("options", read_options)):
        if key in spec:
            named: dict[str, Any] = {key: read(spec, system, numbers)}
            system = replace(system, **named)
    system = numbers.completed(system, is_stationary=_is_stationary(model))
    return replace(system, repairs=tuple(numbers.repairs))


def _says_observe_first(spec: LocatedMapping) -> bool:
    word = entry(spec, "observe_first", str, "true or false") if "observe_first" in spec else "false"
    if word.lower() not in ("true", "false"):
        message = f'"observe_first" is {shown(word)}; write true or false'
        raise InputError(message, "syntax", place(spec, "observe_first"))
    return word.lower() == "true"


def _details(spec: LocatedMapping, observations: Labels) -> dict[str, Any]:
    """What every kind of model may have."""
    partitions = _partitions(spec, observations)
    return {
        "name": entry(spec, "name", str, "text") if "name" in spec else "",
        "description": entry(spec, "description", str, "text").strip() if "description" in spec else "",
        "interest": partitions.pop("interest", None),
        "partitions": partitions,
        "claims": _claims(spec),
        "inexact": _inexact(spec),
    }


def _inexact(spec: LocatedMapping) -> Inexact | None:
    if "inexact" not in spec:
        return None
    text = entry(spec, "inexact", str, "a relative error, such as 1e-13")
    with located(place(spec, "inexact")):
        return stated_errors(text)


def _require_version(spec: object, source: str) -> None:
    if not isinstance(spec, LocatedMapping) or "psrcheck" not in spec.lines:
        raise InputError(
            f'this is not a spec; begin it with "psrcheck: {VERSION}", or name its format with '
            "--model-format (in Python, model_format=), which is pomdp for Cassandra's",
            "version",
            f"{source}:1",
        )
    version = spec.get("psrcheck", "")
    if version not in (str(VERSION), f"{VERSION}.0"):
        raise InputError(
            f"the format version is {shown(version)}, and this psrcheck reads version {VERSION}; "
            f'upgrade psrcheck for a newer format, or write "psrcheck: {VERSION}"',
            "version",
            place(spec, "psrcheck"),
        )


def _is_stationary(model: Declared) -> bool:
    return model.spec["initial"] == "stationary" and "stationary" not in model.states.numbers


def _start(model: Declared, matrices: Matrices) -> Vector:
    spec, states = model.spec, model.states
    if _is_stationary(model):
        with located(place(spec, "initial")):
            return stationary(matrices, states.names)
    return read_distribution(spec, "initial", states, "the initial distribution", model.numbers)


def _partitions(spec: LocatedMapping, observations: Labels) -> dict[str, Partition]:
    """The partitions by name, `interest` among them."""
    named: Any = (
        entry(spec, "partitions", LocatedMapping, "{name: partition}") if "partitions" in spec else {}
    )
    for name in named:
        if name in ("interest", "primitive", ""):
            message = f"the partition name {shown(name)} is reserved; choose another"
            raise InputError(message, "reserved", place(named, name))
    if named:
        with located(place(spec, "partitions")):
            limits.require_cells(len(named) * len(observations))
    sources = [*([(spec, "interest")] if "interest" in spec else []), *((named, name) for name in named)]
    partitions = {}
    sets: dict[str, tuple[int, ...]] = {}
    for parent, name in sources:
        partitions[name] = _partition(parent, name, observations)
        for block, label in partitions[name].names.items():
            if sets.setdefault(label, block) != block:
                message = f"the block name {shown(label)} stands for two different sets; rename one"
                raise InputError(message, "duplicate", place(parent[name], label))
    return partitions


def _partition(parent: LocatedMapping, name: str, observations: Labels) -> Partition:
    blocks = parent[name]
    if not isinstance(blocks, str):
        _check_blocks(blocks, observations)
    with located(place(parent, name)):
        return Partition.of(observations.names, blocks)


def _check_blocks(blocks: Any, observations: Labels) -> None:
    """Find the faults that belong to one line of a partition."""
    used = set()
    for key in blocks if isinstance(blocks, LocatedMapping) else range(len(blocks)):
        # In a mapping, one label may stand for a list of one. A flat list could mean one block or many.
        block = entry(
            blocks, key, (LocatedList, str) if isinstance(key, str) else LocatedList, "a list of observations"
        )
        members = [(blocks, key)] if isinstance(block, str) else [(block, i) for i in range(len(block))]
        for holder, index in members:
            number = observations.number(holder, index)
            if number in used:
                message = (
                    f"observation {shown(holder[index])} is listed twice in a partition; keep it in one block"
                )
                raise InputError(message, "overlap", place(holder, index))
            used.add(number)


def _claims(spec: LocatedMapping) -> tuple[Claim, ...]:
    if "claims" not in spec:
        return ()
    claims = entry(spec, "claims", LocatedList, "a list, with a dash before each claim")
    return tuple(
        Claim(
            plain(entry(claims, index, LocatedMapping, "a claim like {dimension: 3}")), place(claims, index)
        )
        for index in range(len(claims))
    )


def _read_ranges(spec: LocatedMapping) -> dict[str, tuple[Number, Number]]:
    if "parameters" not in spec:
        return {}
    table = entry(spec, "parameters", LocatedMapping, "{name: [low, high]}")
    with located(place(spec, "parameters")):
        limits.require_within(len(table), MAX_PARAMETERS, "parameters")
    ranges = {}
    for name in table:
        ends = entry(table, name, LocatedList, "an open interval like [0, 1]")
        texts = [entry(ends, k, str, "a number") for k in range(len(ends))]
        with located(place(table, name)):
            ranges[name] = read_range(name, texts)
    return ranges
