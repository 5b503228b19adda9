"""How time and memory grow with ten times the size, and what a question costs on a small system.

python -m benchmarks.scaling [--rows PATTERN...] [--peer CHECKOUT|PYTHON] [--cpu SECONDS]

Each figure comes from a fresh process. It is the CPU time of the call alone, after the model is built and the same
question has been asked of a small one. Memory is the process's peak. The peer runs this checkout's copy of this file.
"""

import argparse
import gc
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

import psrcheck
from psrcheck.model.partition import Partition
from psrcheck.model.system import System, system_of_edges

SMALL_SYSTEMS = 200


def system_of(
    states: int, actions: int, observations: int, outcomes: Callable[..., Any], most: int = 9
) -> System:
    """`outcomes(rng, state)` gives the pairs of a state and an observation that may follow. Their weights are drawn."""
    rng, edges = Random(states), []
    for i in range(states):
        for a in range(actions):
            weights = {outcome: rng.randint(1, most) for outcome in outcomes(rng, i)}
            whole = sum(weights.values())
            edges += [(i, a, j, o, fmpq(weight, whole)) for (j, o), weight in weights.items()]
    names, labels = ([f"{kind}{k}" for k in range(n)] for kind, n in (("s", states), ("o", observations)))
    halves = Partition.of(labels, [labels[: observations // 2], labels[observations // 2 :]])
    return system_of_edges(names, "xy"[:actions], labels, {0: fmpq(1)}, edges, interest=halves)


def cycle(states: int) -> System:
    """Only one state shows o1, so the order is one less than the number of states."""
    return system_of(states, 1, 2, lambda _, i: [((i + 1) % states, int(i == 0))])


def sparse(states: int, observations: int = 4) -> System:
    def outcomes(rng: Random, i: int) -> list[tuple[int, int]]:
        return [(j, rng.randrange(observations)) for j in ((i + 1) % states, rng.randrange(states))]

    return system_of(states, 2, observations, outcomes)


def dense(states: int, observations: int = 3) -> System:
    every = [(j, o) for j in range(states) for o in range(observations)]
    return system_of(states, 2, observations, lambda *_: every, most=100)


def doubled(states: int) -> System:
    """A dense system with each state split in two, so that its dimension is half of its states."""
    half, rng, edges = states // 2, Random(0), []
    for i, a, j, o, value in dense(half).numbered_edges():
        for source in (i, i + half):
            share = value * fmpq(rng.randint(1, 9), 10)
            edges += [(source, a, j, o, share), (source, a, j + half, o, value - share)]
    return system_of_edges([f"s{i}" for i in range(states)], "xy", "abc", {0: fmpq(1)}, edges)


def mdp(states: int) -> System:
    return system_of(
        states, 2, states, lambda rng, i: [(j, j) for j in ((i + 1) % states, rng.randrange(states))]
    )


def small(seed: int) -> System:
    """Three states, one or two actions, and up to four observations, as a search for counterexamples draws them."""
    draw = Random(seed)
    actions, observations, branching = draw.randint(1, 2), draw.randint(2, 4), draw.choice([2, 3, 6])
    every = [(j, o) for j in range(3) for o in range(observations)]
    return system_of(
        3, actions, observations, lambda *_: draw.sample(every, draw.randint(1, branching)), most=3
    )


class Row(NamedTuple):
    """`build` makes the arguments of `ask` for a size. `grows` is what the answer and the method need for ten times."""

    size: int
    build: Callable[[int], Any]
    ask: Callable[[Any], object]
    grows: str


def squared(pair: tuple[System, int]) -> object:
    system, length = pair
    return psrcheck.distance(system, psrcheck.with_start(system, "s1"), length=length, limit=0)


def window(system: System) -> object:
    return psrcheck.check_sufficiency(system, window=2).require_decided()


def tolerant(system: System) -> object:
    return psrcheck.check_accuracy(system, tolerance="1/20").require_decided()


def optimum(horizon: int) -> object:
    return psrcheck.value(psrcheck.load("tiger"), horizon=horizon).require_decided()


GROWTH = {
    "`dimension`, sparse, states": Row(50, sparse, psrcheck.dimension, "1,000"),
    "`dimension`, dense, states": Row(16, dense, psrcheck.dimension, "1,000"),
    "`dimension`, dense, observations": Row(30, lambda n: dense(12, n), psrcheck.dimension, "10"),
    "`minimize`, sparse, states": Row(5_000, sparse, psrcheck.minimize, "13"),
    "`accurate`, sparse, states": Row(500, sparse, psrcheck.check_accuracy, "10"),
    "`accurate`, dense, observations": Row(30, lambda n: dense(12, n), psrcheck.check_accuracy, "10"),
    "`accurate --tolerance`, sparse, states": Row(100, sparse, tolerant, "10"),
    "`order`, sparse, states": Row(50, sparse, psrcheck.markov_order, "100"),
    "`order`, an MDP, states": Row(200, mdp, psrcheck.markov_order, "10"),
    "`order`, a cycle, states": Row(60, cycle, psrcheck.markov_order, "100"),
    "`sufficient --window 2`, sparse, states": Row(100, sparse, window, "10"),
    "`sufficient --window 2`, an MDP, states": Row(200, mdp, window, "10"),
    "`distance`, a cycle, states": Row(1_000, lambda n: (cycle(n), 2), squared, "10"),
    "`distance`, dense, length": Row(20, lambda n: (dense(8), n), squared, "100"),
    "`value`, `tiger`, horizon": Row(30, int, optimum, "1,000"),
}
SMALL = {
    "`dimension`": [psrcheck.dimension],
    "`minimize`": [psrcheck.minimize],
    "`accurate`": [psrcheck.check_accuracy],
    "`order`": [psrcheck.markov_order],
}
SMALL["All four, of one system"] = [ask for (ask,) in SMALL.values()]
DENSE = {"full": dense, "half": doubled}


def timed(call: Callable[[], object]) -> float:
    """Under a limit on CPU time, the process's clock moves in ticks of milliseconds, and the thread's does not."""
    start = time.thread_time()
    call()
    return time.thread_time() - start


def float_dimension(system: System) -> Callable[[], int]:
    """Both closures in NumPy's floats, with Gram-Schmidt. The arrays are made beforehand."""
    size = len(system.states)
    steps = np.zeros((len(system.actions), len(system.observations), size, size))
    for i, a, j, o, value in system.numbered_edges():
        steps[a, o, i, j] = float(value)
    steps = steps.reshape(-1, size, size)
    initial = np.array([float(system.start.get(i, 0)) for i in range(size)])

    def closure(first: Any, matrices: Any) -> Any:
        basis, count, waiting = np.zeros((size, size)), 0, [first]
        for vector in waiting:
            rest = vector / np.linalg.norm(vector)
            for _ in range(2):
                rest = rest - (basis[:count] @ rest) @ basis[:count]
            if (norm := np.linalg.norm(rest)) > 1e-9:
                basis[count], count = rest / norm, count + 1
                if count == size:
                    break
                waiting.extend(basis[count - 1] @ matrices)
        return basis[:count]

    return lambda: np.linalg.matrix_rank(
        closure(initial, steps) @ closure(np.ones(size), steps.swapaxes(1, 2)).T
    )


def seconds_of(name: str, size: int) -> float:
    """One figure, in the process that is measured. Every call gets systems that nothing has been asked of."""
    if name in GROWTH:
        own = GROWTH[name]
        own.ask(own.build(12))
        subject = own.build(size)
        gc.collect()  # or a pass over what was built may fall within the call
        return timed(lambda: own.ask(subject))
    if name in SMALL:
        # The least time of each system is kept, which a busy machine disturbs least.
        def once(system: System) -> float:
            return timed(lambda: [ask(system) for ask in SMALL[name]])

        rounds = [list(map(once, list(map(small, range(size))))) for _ in range(12)]
        return sum(map(min, *rounds)) / size
    kind, _, arithmetic = name.partition(" ")
    systems = [DENSE[kind](size) for _ in range(4)]
    in_floats = float_dimension(systems[0])
    assert psrcheck.dimension(systems.pop()) == in_floats()
    return min(
        timed(in_floats if arithmetic == "floats" else lambda x=x: psrcheck.dimension(x)) for x in systems
    )


def main() -> None:
    from benchmarks.harness import Side, heading, is_chosen, row, sides

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--rows", metavar="PATTERN", nargs="+", help="parts of the rows' titles; '3 states' is a table"
    )
    parser.add_argument("--peer", metavar="CHECKOUT|PYTHON", type=Path)
    parser.add_argument("--cpu", metavar="SECONDS", type=int, default=30, help="when a process is stopped")
    options = parser.parse_args()
    runners = sides(options.peer)

    def cost(side: Side, name: str, size: int) -> tuple[float, float] | None:
        run = side.run(__file__, "--time", name, size, cpu=options.cpu)
        return None if run.status else (run.json, run.megabytes)

    def growth(side: Side, name: str) -> str:
        before, after = (cost(side, name, GROWTH[name].size * times) for times in (1, 10))
        texts = [f"{each[0]:.3f} s, {each[1]:.0f} MB" if each else "no answer" for each in (before, after)]
        return " → ".join(texts) + (f" (× {after[0] / before[0]:.0f})" if before and after else "")

    heading("Ten times as many", "From", "Its method needs", *(side.name for side in runners))
    for name, own in GROWTH.items():
        if is_chosen(name, options.rows):
            row(name, f"{own.size:,}", f"× {own.grows}", *(growth(side, name) for side in runners))
    heading("One call", *(side.name for side in runners), "Ratio")
    for name in SMALL:
        if is_chosen(title := f"{name}, 3 states", options.rows):
            times = [cost(side, name, SMALL_SYSTEMS)[0] for side in runners]
            row(
                title,
                *(f"{each * 1000:.3f} ms" for each in times),
                f"{times[-1] / times[0]:.1f} times as fast",
            )
    for kind in DENSE:
        if is_chosen(title := f"`dimension`, dense, 80 states, {kind} rank, beside floats", options.rows):
            floats = cost(runners[0], f"{kind} floats", 80)[0]
            times = [cost(side, f"{kind} exact", 80)[0] for side in runners]
            row(
                title,
                *(f"{each * 1000:.1f} ms" for each in times),
                f"{times[0] / floats:.1f} times the floats",
            )


if __name__ == "__main__":
    print(json.dumps(seconds_of(sys.argv[2], int(sys.argv[3])))) if sys.argv[1:2] == ["--time"] else main()
