"""A system from rows of edges in memory."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice, product
from operator import itemgetter
from typing import Any

from psrcheck import limits
from psrcheck.arguments import typed
from psrcheck.errors import InputError, located, shown, undeclared
from psrcheck.formats.arrays.axes import LabelsLike, Positions, Spelling, read_axis_labels
from psrcheck.formats.arrays.nested_tables import probability_text
from psrcheck.formats.arrays.rewards import with_rewards
from psrcheck.formats.arrays.vectors import is_stationary, read_start
from psrcheck.formats.emissions import as_constructed
from psrcheck.formats.parametric import probabilities_over, read_range
from psrcheck.formats.probabilities import Probabilities
from psrcheck.formats.rounding import Rounding
from psrcheck.formats.trajectories.frames import has_columns, is_cell, named_rows, plain, text_of
from psrcheck.linalg.field import Number
from psrcheck.model.alphabet import HMM_ACTIONS
from psrcheck.model.expressions import MAX_PARAMETERS
from psrcheck.model.partition import PartitionLike
from psrcheck.model.roles import role_of
from psrcheck.model.system import Edge, System, system_of_edges

_FORM = "(from, action, to, observation, probability), with no action for an HMM"
_COLUMNS = ("from", "action", "to", "observation", "probability")
_Row = tuple[str, str, str, str, Any]


@typed
def from_edges(
    edges: Iterable[Any],
    *,
    initial: Any = "stationary",
    rewards: Any = None,
    discount: Any = None,
    observe_first: bool | None = None,
    disabled: str | int | None = None,
    interest: PartitionLike | None = None,
    parameters: Mapping[Any, Any] | None = None,
    states: LabelsLike = None,
    actions: LabelsLike = None,
    observations: LabelsLike = None,
    rounding: str | None = None,
    max_denominator: int | None = None,
) -> System:
    """A system from rows `(from, action, to, observation, probability)`, as `System.edges` gives them.

    Named columns may stand in any order. An HMM's rows may leave out the action, and repeated edges add up.
    Labels are in the order in which they first appear, unless they are listed.
    `parameters` maps names to open intervals, and numbers may then be expressions, as text or SymPy.
    The other options are those of `from_labelled_matrices`.

    >>> from_edges([("coin", "coin", "heads", "p"), ("coin", "coin", "tails", "1 - p")], parameters={"p": (0, 1)})
    <System: HMM, 1 state, 2 observations>
    """
    rule, ranges = Rounding(rounding, "repair", max_denominator), _ranges(parameters or {})
    rows = _rows(edges)
    # States that are left come first, so that a system's own edges give its own order.
    labels = [
        read_axis_labels(
            dict.fromkeys(row[k] for k in columns for row in rows) if given is None else given, kind
        )
        for kind, given, columns in (
            ("state", states, (0, 2)),
            ("action", actions, (1,)),
            ("observation", observations, (3,)),
        )
    ]
    limits.require_shape(*map(len, labels))

    def build() -> System:
        numbers = probabilities_over(ranges, rule)
        system = system_of_edges(labels[0], labels[1], labels[2], {}, _checked_edges(rows, labels, numbers))
        system = replace(system, start=read_start(initial, system.states, system.matrices, numbers))
        system = with_rewards(system, rewards, discount, numbers)
        system = numbers.completed(system, is_stationary=is_stationary(initial, system.states))
        return as_constructed(system, observe_first, disabled)

    system = rule.read(build)
    return system if interest is None else replace(system, interest=system.partition(interest))


def _ranges(parameters: Mapping[Any, Any]) -> dict[str, tuple[Number, Number]]:
    with located("parameters"):
        limits.require_within(len(parameters), MAX_PARAMETERS, "parameters")
        return {
            str(name): read_range(str(name), [] if is_cell(ends) else list(ends))
            for name, ends in parameters.items()
        }


def _in_order(names: list[Any], rows: Iterable[Any]) -> Iterator[Any]:
    """Rows whose cells have names. Columns that are not all named for their roles must stand in order."""
    roles = ["from" if role == "state" else role for role in map(role_of, names)]
    wanted = [role for role in _COLUMNS if role != "action" or role in roles]
    if all(roles.count(role) == 1 for role in wanted) and ("action" in roles or len(roles) == len(wanted)):
        return map(itemgetter(*map(roles.index, wanted)), rows)
    usual = [role for role in _COLUMNS if role != "action" or len(roles) != 4]
    if len(roles) != len(usual) or any(
        role not in (None, own) for role, own in zip(roles, usual, strict=True)
    ):
        message = f"the columns are {shown(', '.join(map(str, names)))}; name them {_FORM}"
        raise InputError(message, "shape", "edges")
    return iter(rows)


def _unnamed(edges: Any) -> Iterable[Any]:
    """The rows of a table, of dicts or of named tuples, in the order of `_COLUMNS`."""
    if is_cell(edges):
        raise InputError(f"edges is {shown(edges)}; give rows {_FORM}", "shape")
    if has_columns(edges):
        return _in_order(*named_rows(edges))
    rest = iter(edges)
    head = list(islice(rest, 1))
    rows = chain(head, rest)
    if head and isinstance(head[0], Mapping):
        names = list(head[0])
        return _in_order(names, (_cells(row, names) for row in rows))
    if head and hasattr(head[0], "_fields"):
        return _in_order(list(head[0]._fields), rows)
    if getattr(getattr(edges, "dtype", None), "kind", "") == "f" and edges.ndim == 2:
        # The probabilities have turned the labels into floats.
        return ([*(text_of(label) or label for label in row[:-1]), row[-1]] for row in rows)
    return rows


def _cells(row: Any, names: list[Any]) -> list[Any]:
    if not isinstance(row, Mapping) or any(name not in row for name in names):
        raise InputError(
            f"the edge {shown(row)} lacks keys of the first; give all the same keys", "shape", "edges"
        )
    return [row[name] for name in names]


def _rows(edges: Any) -> list[_Row]:
    given = _unnamed(plain(edges))
    rows: list[_Row] = []
    width = None
    state, action, seen = map(Spelling, ("state", "action", "observation"))
    for index, edge in enumerate(islice(given, limits.TABLE_CELLS + 1)):
        items = list(edge) if isinstance(edge, Iterable) and not isinstance(edge, str | Mapping) else []
        width = width or len(items)
        if len(items) != width or width not in (4, 5):
            message = f"the edge is {shown(edge)}; give every edge as {_FORM}"
            raise InputError(message, "shape", f"edges[{index}]")
        with located(f"edges[{index}]"):
            taken = action(items[1]) if width == 5 else HMM_ACTIONS[0]
            rows.append((state(items[0]), taken, state(items[-3]), seen(items[-2]), items[-1]))
    limits.require_cells(len(rows))
    if not rows:
        raise InputError(f"there are no edges; give rows {_FORM}", "missing")
    return rows


def _checked_edges(rows: list[_Row], labels: list[tuple[str, ...]], numbers: Probabilities) -> Iterator[Edge]:
    states, actions, observations = map(Positions, ("state", "action", "observation"), labels)
    leaving: dict[tuple[int, int], dict[int, str]] = {}
    for index, row in enumerate(rows):
        for known, label in zip((states, actions, states, observations), row, strict=False):
            if label not in known:
                raise undeclared(known.kind, label, known.labels, f"edges[{index}]")
        cells = leaving.setdefault((states[row[0]], actions[row[1]]), {})
        cells[index] = probability_text(row[4], "edges", index, numbers)
    for (i, state), (a, action) in product(enumerate(states.labels), enumerate(actions.labels)):
        name = f"the edge row of {shown(state)}" + f" under {shown(action)}" * (labels[1] != HMM_ACTIONS)
        if (i, a) not in leaving:
            message = f"{name} is empty; add edges that sum to 1, such as a loop if the state is final"
            raise InputError(message, "missing")
        for index, value in numbers.row(leaving[i, a], name).items():
            yield i, a, states[rows[index][2]], observations[rows[index][3]], value
