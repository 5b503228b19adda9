"""`rank` and `accurate` on 10 states with 2 parameters, beside SymPy: `python -m benchmarks.parameters`.

The peer finds only the generic rank, without conditions, by the plain closure over SymPy's field ℚ(p, q).
"""

import sys
import tempfile
from itertools import product
from pathlib import Path
from random import Random

import psrcheck
from benchmarks.harness import heading, measure, measure_psrcheck, row
from tests.parameters.families import dense_family, spec

PEER_SECONDS = 30


def sparse(states: int) -> str:
    """A cycle with random chords, whose rows depend on p and on q in turn."""
    rng, edges = Random(0), []
    for i in range(states):
        share = "pq"[i % 2]
        edges += [
            (i, (i + 1) % states, rng.choice("ab"), share),
            (i, rng.randrange(states), "c", f"1 - {share}"),
        ]
    return spec(states, "abc", edges, initial="uniform", more="interest: {X: [a, b]}")


def two_chains() -> str:
    """Independent chains of 5 and 2 states, of which the first is of interest, so that accuracy holds."""
    rng = Random(0)
    first = [
        (i, j, o, f"({share})*{weight}/{sum(weights)}")
        for i in range(5)
        for o, share in (("a", f"p/{i + 1}"), ("b", f"1 - p/{i + 1}"))
        for weights in [[rng.randint(1, 9) for _ in range(5)]]
        for j, weight in enumerate(weights)
    ]
    second = [(0, 0, "x", "q"), (0, 1, "y", "1 - q"), (1, 0, "x", "1/3"), (1, 1, "y", "2/3")]
    edges = [
        (2 * i + k, 2 * j + m, o + u, f"{x}*({y})") for (i, j, o, x), (k, m, u, y) in product(first, second)
    ]
    return spec(
        10, ["ax", "ay", "bx", "by"], edges, initial="uniform", more="interest: {A: [ax, ay], B: [bx, by]}"
    )


def with_sympy(path: str) -> None:
    from sympy import QQ, symbols, zeros
    from sympy.polys.matrices import DomainMatrix

    system, field = psrcheck.load(path), QQ.frac_field(*symbols("p q"))
    size, number = len(system.states), {state: i for i, state in enumerate(system.states)}
    tables = {o: zeros(size) for o in system.observations}
    for source, _, target, seen, value in system.edges:
        tables[seen][number[source], number[target]] = value
    maps = [DomainMatrix.from_Matrix(table).convert_to(field) for table in tables.values()]

    def closure(seed: list[object], steps: list[DomainMatrix]) -> DomainMatrix:
        basis = DomainMatrix.from_list_sympy(1, size, [seed]).convert_to(field).to_sparse()
        rows = [basis]
        for vector, step in ((vector, step) for vector in rows for step in steps):
            if len(rows) < size and basis.vstack(vector * step).rank() > len(rows):
                rows.append(vector * step)
                basis = basis.vstack(rows[-1])
        return basis

    forward = closure([system.initial.get(state, 0) for state in system.states], maps)
    print((forward * closure([1] * size, [step.transpose() for step in maps]).transpose()).rank())


def main() -> None:
    heading("Family", "Dimension", "`rank`", "`accurate`", "SymPy, generic rank alone")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.yaml")
        for name, text in [
            ("dense", dense_family(0, 10)),
            ("sparse", sparse(10)),
            ("two chains", two_chains()),
        ]:
            model.write_text(text, encoding="utf-8")
            rank, accurate = (
                measure_psrcheck(command, model, "--json", limit=120) for command in ("rank", "accurate")
            )
            peer = measure(sys.executable, "-m", "benchmarks.parameters", model, limit=PEER_SECONDS)
            assert peer.status < 0 or int(peer.output) == rank.json["dimension"]
            row(
                name,
                rank.json["dimension"],
                rank.cost,
                f"{accurate.cost} ({accurate.json['verdict']})",
                peer.cost,
            )


if __name__ == "__main__":
    with_sympy(sys.argv[1]) if sys.argv[1:] else main()
