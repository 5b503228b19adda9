"""`accurate` and `refine` as whole processes on files, beside the paper's enumeration, and how they grow.

python -m benchmarks.aggregation [--models FOLDER]

FOLDER holds hallway2.POMDP.
"""

import argparse
import tempfile
from pathlib import Path

import psrcheck
from benchmarks.harness import Run, heading, measure_psrcheck, row
from psrcheck import systems
from tests.generators import dense_system

ENUMERATION_SECONDS = 10


def answer(run: Run) -> str:
    if run.status not in (0, 1):
        return "no answer"
    if "refinements" in run.json:
        (found,) = run.json["refinements"]
        return f"{len(found['blocks'])} blocks, dimension {found['dimension']}"
    witness = run.json["witness"]
    return f"fails at length {len(witness['histories'][0])}" if witness else "holds"


def compare(command: str, name: str, model: Path, *options: str) -> None:
    """`accurate` needs the enumeration's first violation, if there is one, and `refine` needs them all."""
    run = measure_psrcheck(command, model, *options, "--json")
    first = ["--limit", 1] if command == "accurate" else []
    listing = (
        "violations",
        model,
        *options,
        "--enumerate",
        *first,
        "--timeout",
        ENUMERATION_SECONDS,
        "--json",
    )
    plain = measure_psrcheck(*listing, limit=6 * ENUMERATION_SECONDS)
    is_done = plain.status >= 0 and (plain.json["finished"] or (first and plain.json["count"]))
    reached = plain.json["finished_history_length"] + 1 if plain.status >= 0 else 1
    row(
        f"`{command}` {name}",
        answer(run),
        run.cost,
        plain.cost if is_done else f"cut short at length {reached}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", metavar="FOLDER", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:

        def saved(system: psrcheck.System) -> Path:
            psrcheck.save(system, Path(folder, "model.yaml"))
            return Path(folder, "model.yaml")

        heading("Work", "Answer", "psrcheck", f"Enumeration, for up to {ENUMERATION_SECONDS} s")
        for name in ("ring:2", "machine:5", "grid:32"):
            compare("refine", name, saved(psrcheck.load(name)))
        for name in ("ring:4", "ring:6", "ring:15"):
            compare("accurate", name, saved(psrcheck.load(name)))
        both = systems.product(dense_system(1, 7), dense_system(2, 7))
        compare("accurate", "product of two dense 7-state systems", saved(both))
        if options.models:
            compare(
                "refine",
                "hallway2, goal against the rest",
                options.models / "hallway2.POMDP",
                "--interest",
                "16|*",
            )
    heading("Built-in system", "States", "Answer", "psrcheck")
    larger = [("refine", f"machine:{k}", 4**k) for k in (4, 5, 6, 7)]
    larger += [("refine", f"grid:{k}", k * k) for k in (32, 64, 100, 200)]
    larger += [("accurate", f"ring:{k}", 2 * k - 1) for k in (15, 30)]
    for command, name, states in larger:
        run = measure_psrcheck(command, name, "--json", limit=240)
        row(f"`{command}` {name}", f"{states:,}", answer(run), run.cost)


if __name__ == "__main__":
    main()
