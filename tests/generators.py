"""Seeded random systems: sparse ones, dense ones, and ones with a planted answer."""

from dataclasses import replace
from itertools import product
from random import Random

from flint import fmpq

from psrcheck.model.partition import Partition
from psrcheck.model.system import system_of_edges


def distribution(rng, outcomes, most=3):
    weights = [rng.randint(1, most) for _ in outcomes]
    return {outcome: fmpq(weight, sum(weights)) for outcome, weight in zip(outcomes, weights, strict=True)}


def random_blocks(rng, labels, count):
    groups = {}
    for label in labels:
        groups.setdefault(rng.randrange(count), []).append(label)
    return list(groups.values())


def random_system(rng, states, actions, observations, branching, most=3):
    """Each state and action has at most `branching` outcomes, or all of them if that is `None`."""
    outcomes = list(product(range(states), range(observations)))
    edges = []
    for i, a in product(range(states), range(actions)):
        chosen = (
            rng.sample(outcomes, min(rng.randint(1, branching), len(outcomes))) if branching else outcomes
        )
        edges += [(i, a, j, o, p) for (j, o), p in distribution(rng, chosen, most).items()]
    first = rng.sample(range(states), rng.randint(1, min(2, states))) if branching else range(states)
    labels = "abcdefghijkl"[:observations]
    return system_of_edges(
        [f"s{i}" for i in range(states)],
        ["step"] if actions == 1 else "xyzw"[:actions],
        labels,
        distribution(rng, first, most),
        edges,
        interest=Partition.of(labels, random_blocks(rng, labels, 2)),
    )


def sparse_system(seed, max_states=4, max_observations=4):
    """A small system with many zeros, and a partition of interest with one or two blocks."""
    rng = Random(seed)
    actions = rng.choice([1, 1, 2])
    states, observations = rng.randint(2, max_states), rng.randint(2, max_observations)
    return random_system(rng, states, actions, observations, rng.choice([2, 2, 3]), rng.choice([1, 3]))


def late_system(seed):
    """A cycle with chords, with one start state, so that failures often come after several steps."""
    rng = Random(seed)
    states, edges = rng.randint(4, 6), []
    for i in range(states):
        outcomes = {((i + 1) % states, rng.choice([0, 1, 2, 3]))}
        outcomes |= {(rng.randrange(states), rng.choice([0, 1, 2, 3])) for _ in range(rng.randint(0, 2))}
        edges += [(i, 0, j, o, p) for (j, o), p in distribution(rng, sorted(outcomes), 1).items()]
    interest = Partition.of("abcd", "a,b|c,d")
    return system_of_edges(map(str, range(states)), ["step"], "abcd", {0: fmpq(1)}, edges, interest=interest)


def suffix_system(seed):
    """After a or b the interest is predicted alike, and they differ only once c or d has followed too."""
    rng = Random(seed)
    half, (low, high) = fmpq(1, 2), sorted(fmpq(k, 6) for k in rng.sample(range(1, 6), 2))
    edges = [(0, 0, 1, 0, half), (0, 0, 2, 1, half), (5, 0, 0, 4, fmpq(1))]
    for source, share in ((1, low), (2, high)):
        edges += [(source, 0, 3, 2, share / 2), (source, 0, 3, 3, (1 - share) / 2)]
        edges += [(source, 0, 4, 2, (1 - share) / 2), (source, 0, 4, 3, share / 2)]
    edges += [(3, 0, 5, 4, fmpq(1)), (4, 0, 5, rng.randrange(4), fmpq(1))]
    interest = Partition.of("abcde", "a,b|c,d")
    return system_of_edges(map(str, range(6)), ["step"], "abcde", {0: fmpq(1)}, edges, interest=interest)


def forked_system(seed):
    """Two branches with observations of their own, whose grouping decides the dimension of a refinement."""
    rng = Random(seed)
    edges = [(0, 0, 1, 0, fmpq(1, 2)), (0, 0, 2, 1, fmpq(1, 2))]
    for branch, seen in ((1, (2, 3)), (2, (4, 5))):
        edges += [
            (branch, 0, rng.choice([3, 4]), o, p) for o, p in distribution(rng, seen, 1 + seed % 2).items()
        ]
    edges += [(end, 0, end, 3 + end, fmpq(1)) for end in (3, 4)]
    interest = Partition.of("abcdefgh", "a,b|c,d,e,f")
    return system_of_edges(map(str, range(5)), ["step"], "abcdefgh", {0: fmpq(1)}, edges, interest=interest)


def dense_system(seed, states, actions=2, observations=3, most=100):
    return random_system(Random(seed), states, actions, observations, None, most)


def split_states(system, seed=0, most=9):
    """An equivalent system with two copies of each state. Each edge is shared out between them at random."""
    rng = Random(seed)

    def shared(value):
        return [(copy, value * share) for copy, share in distribution(rng, [0, 1], most).items()]

    edges = [
        (2 * i + source, a, 2 * j + copy, o, part)
        for i, a, j, o, value in system.numbered_edges()
        for source in (0, 1)
        for copy, part in shared(value)
    ]
    start = {2 * i + copy: part for i, value in system.start.items() for copy, part in shared(value)}
    states = [f"{state}.{copy}" for state in system.states for copy in (0, 1)]
    return system_of_edges(
        states, system.actions, system.observations, start, edges, interest=system.interest
    )


def with_noise(system, seed=0):
    """The system with a biased coin shown beside each observation. Ignoring the coin is a homomorphism."""
    rng = Random(seed)
    coins = {step: distribution(rng, [0, 1]) for step in system.matrices}
    edges = [
        (i, a, j, 2 * o + side, value * share)
        for i, a, j, o, value in system.numbered_edges()
        for side, share in coins[a, o].items()
    ]
    labels = [f"{o}{side}" for o in system.observations for side in (0, 1)]
    noisy = system_of_edges(system.states, system.actions, labels, system.start, edges)
    return replace(noisy, interest=Partition.of(labels, [[f"{o}0", f"{o}1"] for o in system.observations]))
