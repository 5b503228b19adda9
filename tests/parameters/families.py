"""Specs with parameters, for tests and benchmarks."""

from itertools import product
from random import Random

SHARES = ["p", "p", "q", "1 - q", "1/2", "1/3", "p*q", "p^2", "(p + q)/2", "1/(1 + p)"]


def spec(states, observations, edges, *, parameters="{p: [0, 1], q: [0, 1]}", initial="s0", more=""):
    rows = "".join(f'\n- [s{i}, s{j}, {o}, "{value}"]' for i, j, o, value in edges)
    return (
        f"psrcheck: 1\nparameters: {parameters}\nstates: [{', '.join(f's{i}' for i in range(states))}]\n"
        f"observations: [{', '.join(observations)}]\ninitial: {initial}\nedges:{rows}\n{more}"
    )


def sparse_family(seed, *, one_parameter=False):
    rng = Random(seed)
    states, edges = rng.randint(2, 3 + seed % 2), []
    for i in range(states):
        first, second = rng.sample(list(product(range(states), "abc")), 2)
        share = rng.choice(SHARES).replace("q", "p" if one_parameter else "q")
        edges += [(i, *first, share), (i, *second, f"1 - ({share})")]
    ranges = "{p: [0, 1]}" if one_parameter else "{p: [0, 1], q: [0, 1]}"
    return spec(states, "abc", edges, parameters=ranges, initial="uniform", more="interest: {X: [a, b]}")


def dense_family(seed, states):
    """Every row mixes three dense distributions, with weights that depend on both parameters."""
    rng, edges = Random(seed), []
    outcomes = list(product(range(states), "abc"))
    for i in range(states):
        parts = [[rng.randint(1, 9) for _ in outcomes] for _ in range(3)]
        for k, outcome in enumerate(outcomes):
            x, y, z = (f"{part[k]}/{sum(part)}" for part in parts)
            edges.append((i, *outcome, f"p/2*{x} + q/2*{y} + (1 - p/2 - q/2)*{z}"))
    return spec(states, "abc", edges, more="interest: {X: [a, b]}")


def coins(first, second, **options):
    """Coin a or b is shown and then tossed, with the given chances of heads."""
    edges = [(0, 1, "a", "1/2"), (0, 2, "b", "1/2")]
    for state, chances in ((1, first), (2, second)):
        edges += [(state, 0, f"h{k}", chance) for k, chance in enumerate(chances)]
        edges.append((state, 0, "t", " - ".join(["1", *(f"({chance})" for chance in chances)])))
    return spec(3, ["a", "b", "h0", "h1", "t"], edges, more="interest: {X: [a, b]}", **options)
