"""Drawing trajectories beside hmmlearn, and reading them beside Python's own CSV reader.

Run it as `python -m benchmarks.sampling`.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import heading, measure, measure_psrcheck, row

_DRAW = """
import sys, time, psrcheck
system, policy, count, length = psrcheck.load(sys.argv[1]), sys.argv[2], *map(int, sys.argv[3:])
draw = psrcheck.sample
start = time.perf_counter()
steps = sum(piece.steps.size // 2 for piece in draw(system, trajectories=count, length=length, policy=policy).pieces())
print(steps / (time.perf_counter() - start))
"""
_HMMLEARN = """
import time
from hmmlearn.hmm import CategoricalHMM
model = CategoricalHMM(2, n_features=2)
model.startprob_, model.transmat_, model.emissionprob_ = [2 / 3, 1 / 3], [[0.5, 0.5], [1, 0]], [[1, 0], [0, 1]]
start = time.perf_counter()
print(len(model.sample(200_000, random_state=0)[0]) / (time.perf_counter() - start))
"""
_CSV = "import csv, sys; sum(1 for _ in csv.reader(open(sys.argv[1], newline='')))"


def rate(script: str, *arguments: object) -> str:
    run = measure(sys.executable, "-c", script, *arguments)
    return f"{run.json / 1e6:.2f}" if run.status == 0 else "failed"


def drawing() -> None:
    heading("Drawing in memory", "Trajectories × steps", "Million steps a second")
    for model, policy, count, length in [
        ("tiger", "uniform", 10**6, 10),
        ("switch", "reactive", 10**6, 10),
        ("machine:5", "uniform", 10**6, 10),
        ("golden-mean", "uniform", 1, 2 * 10**6),
    ]:
        row(f"{model}, {policy}", f"{count:,} × {length:,}", rate(_DRAW, model, policy, count, length))
    row("golden-mean in hmmlearn", "1 × 200,000", rate(_HMMLEARN))


def files(path: Path) -> None:
    heading("Rows of grid:3", "sample", "split", "learn", "csv.reader alone")
    for count in (250_000, 2_500_000):
        runs = [
            measure_psrcheck("sample", "grid:3", "--trajectories", count, "--length", 4, "--output", path),
            measure_psrcheck("split", path, "--interest", "3,6,9|*"),
            measure_psrcheck("learn", path),
            measure(sys.executable, "-c", _CSV, path),
        ]
        row(f"{4 * count:,}", *(run.cost if run.status == 0 else "failed" for run in runs))


if __name__ == "__main__":
    drawing()
    with tempfile.TemporaryDirectory() as folder:
        files(Path(folder) / "grid.csv")
