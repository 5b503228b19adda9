"""A policy graph of pomdp-solve as a policy. Like the solver, it starts in the node that earns most from the start."""

from dataclasses import replace
from os import PathLike, fspath
from typing import NamedTuple

from psrcheck.dynamics.controlled import states_by_node
from psrcheck.errors import InputError, require_one_of, shown
from psrcheck.estimation.usable_policies import usable_policy
from psrcheck.estimation.values.objective import Objective
from psrcheck.estimation.values.of_policy import Continuations, Places
from psrcheck.formats.files import read_text
from psrcheck.formats.policy_graph import SUFFIX, GraphNode, read_policy_graph
from psrcheck.linalg.field import ONE, Matrix
from psrcheck.model.machines import starting_in, waiting
from psrcheck.model.policy import Policy
from psrcheck.model.system import System


class StartedGraph(NamedTuple):
    """`start` is `None` if it depends on a first observation."""

    policy: Policy
    start: str | None
    notes: tuple[str, ...]


def is_graph_file(system: System, policy: object) -> bool:
    if isinstance(policy, str):
        return policy.lower().endswith(SUFFIX) and policy not in system.policies
    return isinstance(policy, PathLike)


def started_graph(objective: Objective, path: str | PathLike[str], start: str | int | None) -> StartedGraph:
    system = objective.system
    nodes = read_policy_graph(read_text(fspath(path)), fspath(path), system)
    graph, rows = _with_dead_end(nodes, system), _first_rows(objective)
    if start is None:
        system.require_numbers("choosing the graph's start without --start-node")
        starts, notes = _best_starts(objective, graph, rows)
    else:
        require_one_of("node of the policy graph", str(start), nodes)
        starts, notes = dict.fromkeys(rows, graph.nodes.index(str(start))), ()
    first = next(iter(starts.values()))
    graph = starting_in(graph, first) if objective.opening is None else waiting(graph, starts, first)
    places = Places(objective.with_scratch(), graph)
    if not places.process(places.start, objective.steps).can_start:
        _require_fit(objective, graph, nodes)
    name = list(nodes)[first] if len(set(starts.values())) == 1 else None
    return StartedGraph(_without_dead_end(graph), name, notes)


def _with_dead_end(nodes: dict[str, GraphNode], system: System) -> Policy:
    """The graph, with one more node that has no action. A step that the graph lacks leads there."""
    numbers, actions = {name: k for k, name in enumerate(nodes)}, range(len(system.actions))
    successors = [
        {(a, o): numbers[target] for o, target in node.following.items() for a in actions}
        for node in nodes.values()
    ]
    choices = [{node.action: ONE} for node in nodes.values()]
    rest = (len(nodes),) * (len(nodes) + 1)
    return Policy(system.actions, system.observations, (*nodes, ""), (*choices, {}), (*successors, {}), rest)


def _without_dead_end(graph: Policy) -> Policy:
    """A step that cannot occur stays in its node."""
    end = graph.choices.index({})
    kept = [node for node in range(len(graph.nodes)) if node != end]
    return replace(
        graph,
        nodes=tuple(graph.nodes[node] for node in kept),
        choices=tuple(graph.choices[node] for node in kept),
        successors=tuple(
            {step: q - (q > end) for step, q in graph.successors[node].items()} for node in kept
        ),
        otherwise=tuple(range(len(kept))),
    )


def _first_rows(objective: Objective) -> Matrix:
    """The row over the states before the first action, for each first observation if there is one."""
    if objective.opening is None:
        return {0: objective.system.start}
    firsts = (
        (o, matrix.get(objective.opening)) for (a, o), matrix in objective.system.matrices.items() if not a
    )
    return {o: row for o, row in firsts if row}


def _best_starts(objective: Objective, graph: Policy, rows: Matrix) -> tuple[dict[int, int], tuple[str, ...]]:
    """Where no node will serve, it is the first, whose fault is then reported."""
    values = Continuations(objective.with_scratch(), graph, sorted(set().union(*rows.values())))
    starts = {seen: (values.best(row) or (0,))[0] for seen, row in rows.items()}
    unfit = {*range(len(graph.nodes) - 1)}.difference(*map(values.safe_nodes, rows.values()))
    note = (
        f"{len(unfit):,} of the graph's nodes, such as {graph.nodes[min(unfit, default=0)]}, cannot be the start: from "
        "there it can lack a next node, or take an action that is not available"
    )
    return starts, (note,) * bool(unfit)


def _require_fit(objective: Objective, graph: Policy, nodes: dict[str, GraphNode]) -> None:
    """Refuse a graph that can come to a step that it lacks, or to an action that is not available."""

    def after(node: int, action: int, seen: int) -> int:
        if graph.choices[target := graph.after(node, action, seen)]:
            return target
        raise InputError(
            f"node {graph.nodes[node]} has no next node for the observation {shown(graph.observations[seen])}, which "
            f"can follow its action {shown(graph.actions[action])}; give the .pg file of this model",
            "policy",
            nodes[graph.nodes[node]].place,
        )

    states_by_node(objective.automaton(), after, graph.choices.__getitem__)
    usable_policy(objective.system, _without_dead_end(graph), objective.steps)
