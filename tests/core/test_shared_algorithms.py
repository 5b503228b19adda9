"""The graph of beliefs, the product with a controller, the meter and elimination, against their definitions."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psrcheck import strategies
from psrcheck.budget import Meter, OutOfWorkError
from psrcheck.dynamics.automata import automaton_of
from psrcheck.dynamics.belief_graph import BeliefGraph, WholeBeliefGraph
from psrcheck.dynamics.controlled import Controlled, states_by_node
from psrcheck.linalg import elimination
from psrcheck.linalg.automaton import Walk
from psrcheck.linalg.field import ONE
from psrcheck.linalg.sparse import direction, dot, matrix_sum, scaled

SYSTEMS = strategies.pomdps(min_actions=1, max_actions=2, max_observations=3)
few = settings(max_examples=15)


@pytest.mark.parametrize("kind", [lambda x: BeliefGraph(x.start, x.images), WholeBeliefGraph])
@few
@given(SYSTEMS)
def test_a_words_row_is_its_factors_times_its_belief(kind, system):
    automaton = automaton_of(system)
    graph, rows = kind(automaton), Walk(automaton)
    level = {(): (graph.scale, 0)}
    for length in range(1, 4):
        level = {
            (*word, letter): (scale * factor, target)
            for word, (scale, belief) in level.items()
            for letter, factor, target in graph.transitions(belief)
        }
        possible = {word: rows[word] for word in product(automaton.letters, repeat=length) if rows[word]}
        assert {word: scaled(graph.row(belief), scale) for word, (scale, belief) in level.items()} == possible
    assert len({direction(graph.row(belief)) for belief in range(len(graph))}) == len(graph)


@few
@given(SYSTEMS)
def test_the_places_are_the_states_that_are_possible_at_each_node(system):
    def after(node, action, observation):
        return (2 * node + action + observation) % 3

    automaton = automaton_of(system)
    both = Controlled(automaton, after)
    for place, (node, state) in enumerate(both.places):
        for (a, (o,)), row in both.steps(place):
            expected = {(after(node, a, o), j): p for j, p in system.matrices[a, o][state].items()}
            assert {both.places[k]: p for k, p in row.items()} == expected
    assert {node: set(states) for node, states in both.numbers.items()} == states_by_node(automaton, after)


@few
@given(SYSTEMS, st.integers(-2, 2))
def test_the_solution_meets_every_equation(system, reward):
    def equations():
        chain = matrix_sum(system.matrices.values())
        constants = {i: scaled({elimination.CONSTANT: ONE}, ONE * (reward + i)) for i in chain}
        return {i: scaled(row, ONE / 3) | constants[i] for i, row in chain.items()}

    values = elimination.solution(equations(), Meter())
    for i, row in equations().items():
        assert dot(row, values | {elimination.CONSTANT: ONE}) == values.get(i, 0)
    assert elimination.solution_at(system.start, equations(), Meter()) == dot(system.start, values)


def test_a_meter_runs_out_only_past_its_limit():
    meter = Meter(5, "no room")
    meter.charge(3)
    meter.require_room(2)
    assert meter.spent == 3 and meter.has_room(2) and not meter.has_room(3)
    with pytest.raises(OutOfWorkError, match="no room"):
        meter.charge(3)
