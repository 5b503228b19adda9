"""Every question on every public model, each timed as a whole process, beside another release.

python -m benchmarks.real_models [--shared FOLDER] [--files PATTERN...] [--questions PATTERN...]
                                 [--peer CHECKOUT|PYTHON] [--compare PATTERN...] [--cpu SECONDS] [--repeats N]

FOLDER has pomdp/, prism/ and models/, each with its table. The models are the Cassandra files of 60 to 1,100 states,
the rows of prism/ that have a dimension, and the files of models/ that have at most 5,000 states. The questions are
in `settings.py`, and a pattern is matched against the whole of one, as in 'rank*' or 'value --horizon*'.

Times and ratios are in CPU time. The peer is asked `rank`, the questions that MODELS.tsv calls slow, and those of
--compare. Without a peer, a whole run takes about twenty minutes. Release 0.2.0, as a peer, needs stormpy.
"""

import argparse
import csv
import logging
import sys
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import psrcheck
from benchmarks.harness import ROOT, Run, Side, heading, is_chosen, row, sides
from benchmarks.settings import Setting, Subject, all_settings

MOST_STATES = 5_000
RANKS = 5
"""A question with a polynomial method should take at most this many times the peer's `rank`."""
# As published, this file sets `guess` to 4, outside its range. Its expected dimension is that of the overflow.
CORRECTIONS = {"crypt5.prism": ("guess : [0..3]", "guess : [0..4]")}
COMPARED = ("verdict", "dimension", "order", "size", "squared", "variation")


class Model(NamedTuple):
    folder: str
    path: Path
    constants: str = ""
    dimension: int | None = None
    slow: Sequence[str] = ()

    @property
    def name(self) -> str:
        return f"{self.path.name} {self.constants}".strip()


def public_models(shared: Path, scratch: Path) -> Iterator[Model]:
    for table in ("pomdp/EXPECTED.tsv", "prism/EXPECTED.tsv", "models/MODELS.tsv"):
        with open(shared / table, encoding="utf-8") as file:
            entries = list(csv.DictReader(file, delimiter="\t"))
        for entry in entries:
            path = (shared / table).with_name(entry["file"])
            states, dimension = (
                int(x) if (x := entry.get(key, "")).isdigit() else None for key in ("states", "dimension")
            )
            is_wanted = {
                "pomdp": 60 <= (states or 0) <= 1100,
                "prism": dimension is not None,
                "models": (states or 0) <= MOST_STATES,
            }
            if path.name in CORRECTIONS:
                corrected = scratch / f"{path.stem}-corrected{path.suffix}"
                corrected.write_text(path.read_text("utf-8").replace(*CORRECTIONS[path.name]), "utf-8")
                yield Model(path.parent.name, corrected)
            elif is_wanted[path.parent.name]:
                constants, slow = entry.get("constants", "").strip("-"), entry.get("slow", "").split(",")
                yield Model(path.parent.name, path, constants, dimension, slow)


class Cell:
    def __init__(self, setting: Setting, run: Run) -> None:
        self.setting, self.run = setting, run

    @cached_property
    def answer(self) -> dict[str, Any] | None:
        """The JSON's `COMPARED` fields, unless the work was refused, stopped or left undecided."""
        if self.run.status not in (0, 1, 3) or not self.run.output:
            return None
        fields = self.run.json
        if self.setting.line.endswith("--limit 0") and "squared" in fields:
            return {"squared": fields["squared"]}
        return None if self.run.status == 3 else {key: fields[key] for key in COMPARED if key in fields}

    @property
    def is_refused(self) -> bool:
        return self.run.status == 2

    def __str__(self) -> str:
        fault = {2: "refused, ", 3: "**unknown**, "}.get(self.run.status, f"**status {self.run.status}**, ")
        return f"{fault * (self.answer is None)}{self.run.cpu:.2f} s, {self.run.megabytes:.0f} MB"


class Tally:
    """What the cells add up to, against the aims."""

    def __init__(self) -> None:
        self.cells: list[Cell] = []
        self.ratios: dict[str, float] = {}
        self.lists: dict[str, list[str]] = {}

    def note(self, title: str, name: str) -> None:
        self.lists.setdefault(title, []).append(name)

    def add(self, model: Model, ours: Cell, peer: Cell | None, rank: Cell | None) -> None:
        name = f"`{ours.setting}` on {model.name}"
        self.cells.append(ours)
        if ours.answer is None:
            method = "a polynomial" if ours.setting.polynomial else "an exponential"
            self.note("Refused" if ours.is_refused else f"Unanswered, with {method} method", name)
            return
        if ours.setting.question == "rank" and model.dimension not in (None, ours.answer["dimension"]):
            self.note("WRONG: not the expected dimension", name)
        if rank and ours.setting.polynomial and ours.run.cpu > RANKS * rank.run.cpu:
            self.note(f"Over {RANKS} times the peer's `rank`", f"{name} ({ours.run.cpu / rank.run.cpu:.1f})")
        if peer and peer.answer is None:
            self.note("Answered, where the peer gives none", name)
        elif peer:
            self.ratios[name] = peer.run.cpu / ours.run.cpu
            if any(peer.answer.get(key, value) != value for key, value in ours.answer.items()):
                self.note("Not the peer's answer", name)

    def report(self) -> None:
        answered = [cell.run for cell in self.cells if cell.answer is not None]
        print(f"\n{len(answered)} of {len(self.cells)} cells are answered.")
        if answered:
            quick, peak = sum(run.cpu <= 2 for run in answered), max(run.megabytes for run in answered)
            print(
                f"{quick} take at most 2 s, and all at most {max(run.cpu for run in answered):.1f} s and {peak:.0f} MB."
            )
        if self.ratios:
            mean, worst = geometric_mean(self.ratios.values()), min(self.ratios, key=self.ratios.__getitem__)
            print(
                f"The {len(self.ratios)} that both answer are {mean:.2f} times as fast, by the geometric mean."
            )
            print(f"The least ratio is {self.ratios[worst]:.2f}, for {worst}.")
        for title, names in sorted(self.lists.items()):
            print(f"\n{title} ({len(names)}): {'; '.join(names)}")


def matches(setting: Setting, patterns: Sequence[str]) -> bool:
    return any(fnmatch(str(setting), pattern) for pattern in patterns)


def run_all(
    models: Sequence[Model], settings: Sequence[Setting], options: argparse.Namespace, scratch: Path
) -> Tally:
    tally, runners, cpu = Tally(), sides(options.peer), options.cpu
    (rank,) = (setting for setting in all_settings() if setting.question == "rank")
    heading("Model", "Question", *(side.name for side in runners), *["Times as fast"] * (len(runners) - 1))
    for model in models:
        subject = Subject(model.path, model.constants, scratch)

        def ask(side: Side, setting: Setting, subject: Subject = subject) -> Cell:
            line = "-m", "psrcheck", *subject.arguments(setting), "--json"
            runs = (side.run(*line, cpu=cpu) for _ in range(options.repeats))
            return Cell(setting, min(runs, key=lambda run: run.cpu))

        yardstick = ask(runners[1], rank) if runners[1:] else None
        for setting in settings:
            ours = ask(runners[0], setting)
            peer = yardstick if setting is rank else None
            if yardstick and not peer and (str(setting) in model.slow or matches(setting, options.compare)):
                peer = ask(runners[1], setting)
            row(
                model.name,
                f"`{setting}`",
                ours,
                *([peer, f"{peer.run.cpu / ours.run.cpu:.1f}"] if peer else []),
            )
            tally.add(model, ours, peer, yardstick)
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--shared", metavar="FOLDER", type=Path, default=ROOT.parent / "shared")
    parser.add_argument("--files", metavar="PATTERN", nargs="+", help="parts of the models' names, or pomdp/")
    parser.add_argument("--questions", metavar="PATTERN", nargs="+", default=["*"])
    parser.add_argument("--peer", metavar="CHECKOUT|PYTHON", type=Path)
    parser.add_argument("--compare", metavar="PATTERN", nargs="*", default=["*"])
    parser.add_argument("--cpu", metavar="SECONDS", type=int, default=20, help="when a cell is stopped")
    parser.add_argument(
        "--repeats", metavar="N", type=int, default=1, help="the quickest of so many runs counts"
    )
    options = parser.parse_args()
    logging.getLogger("psrcheck").setLevel(logging.ERROR)
    warnings.simplefilter("ignore", psrcheck.RoundingWarning)
    settings = [each for each in all_settings() if matches(each, options.questions)]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        models = [
            each
            for each in public_models(options.shared, scratch)
            if is_chosen(f"{each.folder}/{each.name}", options.files)
        ]
        if not models or not settings:
            parser.error("no model matches --files" if settings else "no question matches --questions")
        tally = run_all(models, settings, options, scratch)
    tally.report()
    return int(any(title.startswith("WRONG") for title in tally.lists))


if __name__ == "__main__":
    sys.exit(main())
