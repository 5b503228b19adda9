"""The `psrcheck` program: the exit status for every way that one can end."""

import gc
import json
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module

from psrcheck import __version__
from psrcheck.budget import out_of_time
from psrcheck.cli import streams, watchdog
from psrcheck.cli.help import command_modules, help_text
from psrcheck.cli.statuses import BAD_INPUT, CLOSED_PIPE, FAULT, HOLDS, INTERRUPTED, UNKNOWN, warn
from psrcheck.errors import InputError, UndecidedError, require_one_of
from psrcheck.escapes import printable
from psrcheck.formats.outputs import temporary_listeners
from psrcheck.questions import question_modules


def _dispatch(arguments: Sequence[str]) -> int:
    if not arguments or arguments[0] in ("--help", "-h"):
        print(help_text())
        return HOLDS
    if arguments[0] == "--version":
        print(f"psrcheck {__version__}")
        return HOLDS
    name, *rest = arguments
    modules = command_modules()
    require_one_of("command", name, modules)
    from psrcheck.cli.invocation import Invocation

    # Only the module of the command that runs is imported, which keeps start-up short.
    return Invocation(name, import_module(modules[name]).COMMAND).run(rest)


def _unknown(reason: str, arguments: Sequence[str]) -> int:
    as_json = "--json" in arguments
    print(
        json.dumps({"verdict": "unknown", "reason": reason}) if as_json else printable(f"unknown: {reason}")
    )
    return UNKNOWN


def _answer(arguments: Sequence[str]) -> int:
    try:
        return _dispatch(arguments)
    except (UndecidedError, MemoryError) as error:
        return _unknown(str(error) if isinstance(error, UndecidedError) else "memory ran out", arguments)
    except InputError as error:
        status, code, message = BAD_INPUT, error.code, str(error)
    except Exception as error:
        warn(traceback.format_exc().rstrip())
        status, code, message = FAULT, "fault", f"a fault in psrcheck, please report it: {error!r}"
    warn(f"error: {message}")
    if "--json" in arguments:
        print(json.dumps({"error": message, "code": code}))
    return status


def _delivered(answer: Callable[[], int]) -> int:
    """The status of `answer`, provided that all it printed was written."""
    with streams.strict(sys.stdout, sys.stderr):
        try:
            try:
                return answer()
            finally:
                sys.stdout.flush()
                sys.stderr.flush()
        except KeyboardInterrupt:
            return INTERRUPTED
        except streams.WriteFailed as failure:
            if failure.is_closed_pipe:
                return CLOSED_PIPE
            with suppress(streams.WriteFailed):
                warn(f"error: {failure}")
            return BAD_INPUT


def run(arguments: Sequence[str]) -> int:
    """Run one command line in this process, and return its exit status."""
    return _delivered(lambda: _answer(arguments))


def main() -> None:
    arguments = sys.argv[1:]
    sys.set_int_max_str_digits(0)
    is_question = bool(arguments) and arguments[0] in question_modules()
    # A large model is millions of dicts with no cycles, which the collector would scan again and again.
    gc.set_threshold(2_000_000 if is_question else 200_000, 20, 100)
    if is_question:
        # Exact work has no use for NumPy's threads, and starting them doubles the time that it takes to import.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    streams.set_encoding(sys.stdout)
    temporary_listeners.append(watchdog.remove_at_exit)
    try:
        watchdog.watch(lambda seconds: _delivered(lambda: _unknown(str(out_of_time(seconds)), arguments)))
        sys.exit(run(arguments))
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        # Python would search every object for cycles as it exits, which is a tenth of a short command's time.
        gc.freeze()
