"""Running a `Command`: its parser is built from its function's arguments, and its result is printed."""

import json
import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import Parameter, signature
from pathlib import Path
from typing import Any

import psrcheck
from psrcheck.arguments import classes_in
from psrcheck.budget import budget, enforced_by
from psrcheck.cli import watchdog
from psrcheck.cli.models import READING_OPTIONS, ModelReader
from psrcheck.cli.parser import parsed
from psrcheck.cli.statuses import BAD_INPUT, FAILS, HOLDS, UNKNOWN
from psrcheck.errors import UndecidedError, log_note
from psrcheck.escapes import printable
from psrcheck.formats.outputs import outputs
from psrcheck.model.linear_model import LinearModel
from psrcheck.model.system import System
from psrcheck.proofs.draft import Provable
from psrcheck.questions.command import SHARED_OPTIONS, Command, Option
from psrcheck.report.data import as_data
from psrcheck.report.result import Result, Verdict

_SUPPLIED = ("timeout", "progress", "inputs", "reader", "emit")
_RENDERERS: dict[str, Callable[[Result], str]] = {
    "text": str,
    "csv": lambda result: psrcheck.to_csv(result).removesuffix("\n"),
    "latex": lambda result: psrcheck.to_latex(result).removesuffix("\n"),
    "html": lambda result: psrcheck.to_html(result).removesuffix("\n"),
}
_MODEL = Option(
    "MODEL", "A model's file, - for standard input, or a built-in system such as grid:5.", positional=True
)
_CERTIFICATE = Option(
    "FILE", "Write a proof for `verify`, or for Lean if FILE ends with .lean.", Path, default=None
)
_ALWAYS = {
    "format": Option("", "How to print the result.", tuple(_RENDERERS), default="text"),
    "timeout": Option("SECONDS", "Stop with `unknown` after this long.", float, default=None),
    "as_json": Option("", "Print one JSON object.", bool, flag="--json", default=False),
}


class Invocation:
    """One command, from its arguments to its exit status."""

    def __init__(self, name: str, command: Command) -> None:
        self.name, self.command = name, command
        functions = [command.function, *([command.run] if command.run else [])]
        self.parameters = {
            key: parameter
            for function in functions
            for key, parameter in signature(function).parameters.items()
            if parameter.kind is not Parameter.VAR_KEYWORD and key not in command.hidden
        }
        self.models = [key for key, each in self.parameters.items() if System in classes_in(each.annotation)]
        self.is_provable = issubclass(classes_in(signature(command.function).return_annotation)[0], Provable)

    def options(self) -> dict[str, Option]:
        """Every argument and flag, in the order of the help."""
        known = {**SHARED_OPTIONS, **dict.fromkeys(self.models, _MODEL), **self.command.options}
        own = {
            key: known[key]
            if known[key].default is not Parameter.empty
            else known[key]._replace(default=each.default)
            for key, each in self.parameters.items()
            if key not in _SUPPLIED
        }
        certificate = {"certificate": _CERTIFICATE} if self.is_provable else {}
        reading = READING_OPTIONS if self.models or "reader" in self.parameters else {}
        return {**own, **certificate, **reading, **_ALWAYS}

    def run(self, arguments: list[str]) -> int:
        given = parsed(f"psrcheck {self.name}", self.command.help, self.options(), arguments)
        if given is None:
            return HOLDS
        certificate = given.pop("certificate", None)
        format, timeout, as_json = (given.pop(key) for key in _ALWAYS)
        reader = ModelReader(**{key: given.pop(key, None) for key in READING_OPTIONS})
        with _notes_shown(), outputs(certificate, *map(given.get, self.command.outputs)):
            if certificate:
                from psrcheck.certificates.certificate import require_place_for_certificate

                require_place_for_certificate(certificate)
            began = time.monotonic()
            with searching(timeout):
                given |= self._supplied(given, reader, None if as_json or format != "text" else _emit)
            result, status = self._answer(given, reader, timeout, began, certificate)
            # A result that is too large for its format is bad input, after which no file is written.
            text = _json(result, reader) if as_json else _RENDERERS[format](result)
        print(text)
        return status

    def _supplied(self, given: dict[str, Any], reader: ModelReader, emit: object) -> dict[str, Any]:
        """The models in place of their names, and what else the function asks of the command line."""
        supplied = {
            key: value for key, value in (("reader", reader), ("emit", emit)) if key in self.parameters
        }
        if self.models:
            named = [key for key in self.models if given[key] is not None]
            for key, model in zip(named, reader.load([given[key] for key in named]), strict=True):
                if isinstance(model, LinearModel):
                    model.as_argument(classes_in(self.parameters[key].annotation), self.name)
                supplied[key] = model
        return supplied

    def _answer(
        self,
        given: dict[str, Any],
        reader: ModelReader,
        timeout: float | None,
        began: float,
        certificate: Path | None,
    ) -> tuple[Result, int]:
        """The time since `began`, which went on reading the models, counts towards `timeout`."""
        if self.command.shares_timeout:
            given["timeout"] = timeout
        is_enforced = timeout is not None and not self.command.shares_timeout
        with (
            enforced_by(watchdog.time_limit if is_enforced else None),
            searching(timeout if is_enforced else None),
            budget(timeout if is_enforced else None, since=began),
        ):
            result = (self.command.run or self.command.function)(**given)
            status = self._status(result)
            if certificate and status != BAD_INPUT and not _certified(certificate, result, reader, timeout):
                status = status or UNKNOWN
        return result, status

    def _status(self, result: Result) -> int:
        own = self.command.status(result) if self.command.status else None
        by_verdict: dict[object, int] = {Verdict.FAILS: FAILS, Verdict.UNKNOWN: UNKNOWN}
        return by_verdict.get(getattr(result, "verdict", None), HOLDS) if own is None else own


@contextmanager
def _notes_shown() -> Iterator[None]:
    """Print what `log_note` reports on standard error, however the program around has set up its logging."""
    logger, handler = logging.getLogger("psrcheck"), logging.StreamHandler(sys.stderr)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def _json(result: Result, reader: ModelReader) -> str:
    return json.dumps(as_data(result) | reader.json_fields(), check_circular=False)


def _emit(line: str) -> None:
    print(printable(line), flush=True)


def _certified(path: Path, result: Result, reader: ModelReader, timeout: float | None) -> bool:
    if getattr(result, "verdict", None) is Verdict.UNKNOWN:
        log_note(f"{path}: not written, as nothing was decided")
        return False
    systems = reader.systems if getattr(result, "systems_needed", 0) else []
    try:
        with budget(timeout):
            psrcheck.certify(result, *systems).save(path)
    except UndecidedError:
        log_note(f"{path}: not written, as the time ran out")
        return False
    return True


@contextmanager
def searching(timeout: float | None) -> Iterator[None]:
    """Bound the block by `timeout`, and show its progress on standard error if that is a terminal."""
    if not sys.stderr.isatty():
        with budget(timeout):
            yield
        return
    from tqdm import tqdm

    with tqdm(bar_format="{desc} [{elapsed}]", delay=1, leave=False, miniters=0, dynamic_ncols=True) as line:

        def show(status: str) -> None:
            line.set_description_str(printable(status), refresh=False)
            line.update(0)

        with budget(timeout, show):
            yield
