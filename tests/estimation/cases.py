"""Small random systems and policies, with many zeros, and the slow definitions to compare with."""

import random
from fractions import Fraction
from itertools import product

from flint import fmpq

from psrcheck.linalg.field import export
from psrcheck.model.policy import Policy
from psrcheck.model.system import system_of_edges

ACTIONS, OBSERVATIONS = ("a", "b"), ("x", "y")
STEPS = list(product(range(2), range(2)))


def distribution(rng, outcomes, most):
    weights = {key: rng.randint(1, 3) for key in rng.sample(list(outcomes), rng.randint(1, most))}
    return {key: fmpq(weight, sum(weights.values())) for key, weight in weights.items()}


def random_case(seed, states=2, nodes=3, branching=4):
    rng = random.Random(seed)
    edges = [
        (i, a, j, o, value)
        for i, a in product(range(states), range(2))
        for (j, o), value in distribution(rng, product(range(states), range(2)), branching).items()
    ]
    system = system_of_edges([f"s{i}" for i in range(states)], ACTIONS, OBSERVATIONS, {0: fmpq(1)}, edges)
    pool = [{0: fmpq(1, 3), 1: fmpq(2, 3)}, distribution(rng, range(2), 2)]
    policy = Policy(
        ACTIONS,
        OBSERVATIONS,
        tuple(f"q{q}" for q in range(nodes)),
        tuple(pool[rng.random() < 0.35] for _ in range(nodes)),
        tuple({step: rng.randrange(nodes) for step in STEPS} for _ in range(nodes)),
        (0,) * nodes,
    )
    return rng, system, policy


def text(steps):
    return " ".join(f"{ACTIONS[a]} {OBSERVATIONS[o]}" for a, o in steps)


def pi(policy, steps):
    node, value = 0, Fraction(1)
    for action, seen in steps:
        value *= export(policy.choices[node].get(action, 0))
        node = policy.after(node, action, seen)
    return value
