"""Timing and peak memory for the benchmark scripts. Each measurement runs in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from typing import Any, NamedTuple


class Run(NamedTuple):
    seconds: float
    megabytes: float
    status: int
    output: str

    @property
    def json(self) -> Any:
        return json.loads(self.output)

    @property
    def cost(self) -> str:
        stopped = "stopped at " if self.status < 0 else ""
        return f"{stopped}{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def measure(*command: object, limit: float = 600) -> Run:
    """Run a command to its end, or kill it after `limit` seconds, which makes its status negative.

    A process inherits its parent's peak memory, so a small, fresh one starts the command and reports on it.
    """
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        starter = [sys.executable, "-I", __file__, str(limit), *map(str, command)]
        report = subprocess.run(starter, stdout=output, stderr=subprocess.PIPE, check=True).stderr
        output.seek(0)
        return Run(*json.loads(report), output.read())


def _start(limit: float, command: list[str]) -> tuple[float, float, int]:
    start = time.perf_counter()
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    timer = threading.Timer(limit, process.kill)
    timer.start()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    timer.cancel()
    process.returncode = os.waitstatus_to_exitcode(status)
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), process.returncode


def measure_psrcheck(*arguments: object, limit: float = 600) -> Run:
    return measure(sys.executable, "-m", "psrcheck", *arguments, limit=limit)


def heading(*columns: str) -> None:
    """Start a Markdown table."""
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    print(json.dumps(_start(float(sys.argv[1]), sys.argv[2:])), file=sys.stderr)
