"""The cost of writing and verifying certificates, beside the search alone and a bare parse of the file.

Run `python -m benchmarks.certificates [hallway2.POMDP ...]`. The rank of each file given is certified too.
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import heading, measure, measure_psrcheck, row
from psrcheck import checker

QUESTIONS = [
    ("refine", "machine:5"),
    ("violations", "machine:5"),
    ("rank", "machine:5"),
    ("refine", "grid:32", "--goal", "homomorphism"),
    ("accurate", "ring:15"),
]
PARSE = "import json, sys; json.load(open(sys.argv[1]))"


def honest(questions: list[tuple[str, ...]], file: Path) -> None:
    heading("Question", "Search alone", "With --certificate", "File", "json.load", "Checker alone")
    for question in questions:
        file.unlink(missing_ok=True)
        search, written = measure_psrcheck(*question), measure_psrcheck(*question, "--certificate", file)
        verified = measure(sys.executable, "-I", checker.__file__, file)
        if verified.status != 0:
            raise SystemExit(f"the certificate for {' '.join(question)} was not accepted")
        name = " ".join(Path(part).name for part in question)
        parsed = measure(sys.executable, "-I", "-c", PARSE, file)
        row(
            name, search.cost, written.cost, f"{file.stat().st_size / 1e6:.2f} MB", parsed.cost, verified.cost
        )


def prediction(denominator: int, length: int) -> str:
    """A well-formed certificate that asks for the probability of a long test."""
    chances = [f"1/{denominator}", f"{denominator - 1}/{denominator}"]
    model = {"name": "", "states": ["s", "t"], "actions": ["a"], "observations": ["x", "y"], "partitions": []}
    edges = [[i, 0, j, i & j, chances[i ^ j]] for i in (0, 1) for j in (0, 1)]
    statement = {
        "kind": "prediction",
        "model": 0,
        "history": [],
        "test": [["a", ["x"]]] * length,
        "value": "0",
    }
    return json.dumps(
        {
            "psrcheck-certificate": 1,
            "models": [{**model, "initial": [[0, "1"]], "edges": edges}],
            "proofs": [{"statement": statement, "evidence": {}}],
            "unproved": [],
        }
    )


def costly(file: Path) -> None:
    heading("Costly file", "Exit status", "Checker alone")
    for name, text in [
        ("10,000,000 nested lists", "[" * 10**7),
        ("a number of 50,000,000 digits", "9" * (5 * 10**7)),
        ("a test of 500,000 steps", prediction(3, 500_000)),
        ("a test of 1,000 steps, on numbers of 4,000 digits", prediction(10**4000 + 1, 1_000)),
    ]:
        file.write_text(text)
        run = measure(sys.executable, "-I", checker.__file__, file)
        row(name, run.status, run.cost)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        honest([*(("rank", path) for path in sys.argv[1:]), *QUESTIONS], Path(folder, "proof.json"))
        costly(Path(folder, "costly.json"))
