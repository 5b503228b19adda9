"""What a search tries to refute: a statement of the papers, or a user's conjecture. Both can be sent to a worker."""

import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import lru_cache, partial
from hashlib import sha256
from inspect import Parameter, signature
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from psrcheck.budget import tick
from psrcheck.errors import InputError, UndecidedError, shown, undeclared
from psrcheck.escapes import visible
from psrcheck.formats.files import read_text
from psrcheck.model.system import System
from psrcheck.questions.summaries._refinements import Refinements
from psrcheck.report.result import Decision, Verdict
from psrcheck.search.examples import PARAMETERS, Drawn
from psrcheck.search.instrumenting import Sources, probed, sources_of
from psrcheck.search.probes import Probe
from psrcheck.search.recording import example_text
from psrcheck.statements.catalogue import STATEMENTS, statement_named
from psrcheck.statements.paper_statement import Usage
from psrcheck.statements.subject import Subject
from psrcheck.statements.theorems import judgement_of
from psrcheck.watching import NO_REWARDS, Unanswered, watching

CONJECTURE_BYTES = 2**20
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
_ANSWERS = (
    'return True, False, (False, "why"), a result of psrcheck, or "not-applicable" for unmet hypotheses'
)
_WENT_ON = (
    "the conjecture went on after a question was undecided, so its failure may rest on that; ask questions in its own "
    'thread, and write "except Exception:" in place of "except:"'
)

Conjecture = Callable[..., object]


class Trial(NamedTuple):
    """The verdict on one system, and the result that it came in, if any. `scope` limits a pass.

    `asked` names the functions that a conjecture called.
    """

    verdict: Verdict
    result: Decision | None = None
    usage: tuple[Usage, ...] = ()
    scope: str | None = None
    why: str | None = None
    asked: frozenset[str] = frozenset()


@dataclass(frozen=True)
class BuiltIn:
    name: str
    parameters: tuple[str, ...] = ()

    def __call__(self, system: System, drawn: Mapping[str, Drawn], probe: Probe | None = None) -> Trial:
        statement = STATEMENTS[self.name]
        result = judgement_of(statement, Subject(system))
        if probe:
            probe.heard(self.name, result)
            for usage in result.usage:
                used, allowed = (int(side) if side % 1 == 0 else side for side in (usage.used, usage.allowed))
                probe.compared((None, usage.quantity), True, used, allowed, is_equality=False)
            if result.vacuous or result.verdict is Verdict.NOT_APPLICABLE:
                probe.saw((None, result.summary()), "unmet")
        if result.vacuous:
            return Trial(Verdict.NOT_APPLICABLE, result)
        return Trial(result.verdict, result, result.usage, statement.scope)


@dataclass
class Function:
    """A conjecture given as a function. `path` is its file, for messages, and `parameters` are those to draw.

    With a probe, a copy that is made from `sources` runs in its place. `undecided` has a hash of each example on which
    a question was undecided. The call was broken off, and may have left a cache half filled, so no later failure on one
    is believed. None at all is once the conjecture `went_on` past such a question, as it may have stored the outcome.
    """

    name: str
    function: Conjecture
    path: str | None
    parameters: tuple[str, ...]
    sources: Sources
    undecided: set[int] = field(default_factory=set)
    went_on: bool = False

    def __call__(self, system: System, drawn: Mapping[str, Drawn], probe: Probe | None = None) -> Trial:
        """Whatever the conjecture makes of an `unknown`, be it a verdict or an exception, is not believed."""
        answer: object = None
        error: BaseException | None = None
        function = partial(probed, self.function, self.sources, probe) if probe else self.function
        with watching(probe.heard if probe else None) as watch:
            try:
                answer = function(system, **drawn)
            except (Exception, SystemExit, Unanswered) as raised:
                error = raised
        self.went_on |= watch.unanswered > isinstance(error, Unanswered)
        if NO_REWARDS in watch.asked and system.reward_table is None:
            raise InputError("the conjecture asks about rewards", NO_REWARDS)
        if watch.is_undecided or isinstance(error, UndecidedError):
            self.undecided.add(hash(example_text(system, drawn)))
            return Trial(Verdict.UNKNOWN)
        if isinstance(error, getattr(sys.modules.get("hypothesis.errors"), "UnsatisfiedAssumption", ())):
            return Trial(Verdict.NOT_APPLICABLE)
        if error is not None:
            hint = "; to state a counterexample, return False" if isinstance(error, AssertionError) else ""
            given = example_text(system, drawn)
            message = f"the conjecture raised {_described(error)}{hint}. It was given this system:\n{given}"
            raise InputError(message, "conjecture", _place(error, self.path)) from error
        why = None
        if isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[1], str):
            answer, why = answer[0], answer[1].strip() or None
        trial = self._read(answer)._replace(why=why, asked=frozenset(watch.asked))
        if trial.verdict is Verdict.FAILS and self.undecided:
            if hash(example_text(system, drawn)) in self.undecided:
                return Trial(Verdict.UNKNOWN)
            if self.went_on:
                raise InputError(_WENT_ON, "conjecture", self.name)
        return trial

    def _read(self, answer: object) -> Trial:
        if isinstance(answer, Decision):
            verdict = Verdict.UNKNOWN if answer.verdict is Verdict.NOT_REFUTED else answer.verdict
            # The `scope` of refinements says how many were asked for, and not how far they were judged.
            scope = getattr(answer, "judged_for" if isinstance(answer, Refinements) else "scope", None)
            return Trial(verdict, answer, scope=scope)
        numpy, sympy = sys.modules.get("numpy"), sys.modules.get("sympy.logic.boolalg")
        if isinstance(answer, bool | getattr(numpy, "bool_", bool) | getattr(sympy, "BooleanAtom", bool)):
            return Trial(Verdict.of(bool(answer)))
        if isinstance(answer, str) and answer in set(Verdict) - {Verdict.NOT_REFUTED}:
            return Trial(Verdict(answer))
        raise InputError(
            f"the conjecture returned {shown(repr(answer))}; {_ANSWERS}", "conjecture", self.name
        )


@dataclass(frozen=True)
class InFile:
    """A conjecture in a file. It carries the source, so that a worker needs no copy of the file."""

    path: str
    function: str
    source: str
    folder: str

    @property
    def name(self) -> str:
        return visible(f"{Path(self.path).name}:{self.function}")

    @property
    def parameters(self) -> tuple[str, ...]:
        with redirect_stdout(sys.stderr):
            return _loaded(self).parameters

    def __call__(self, system: System, drawn: Mapping[str, Drawn], probe: Probe | None = None) -> Trial:
        # Standard output is for the result alone.
        with redirect_stdout(sys.stderr):
            return _loaded(self)(system, drawn, probe)


Refutable = BuiltIn | Function | InFile


@lru_cache(maxsize=8)
def _loaded(target: InFile) -> Function:
    """Run the file as Python runs a script, with its folder on the path, but not as `__main__`."""
    module = ModuleType(f"conjecture_{sha256(target.source.encode()).hexdigest()[:12]}")
    module.__file__ = str(Path(target.folder, Path(target.path).name))
    sys.modules[module.__name__] = module
    if target.folder not in sys.path:
        sys.path.append(target.folder)
    try:
        exec(compile(target.source, target.path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        tick()
        message = f"running the file raised {_described(error)}; correct it"
        raise InputError(message, "conjecture", _place(error, target.path)) from error
    tick()  # What the file computed after the deadline may be `unknown`, and must not be kept.
    functions = {name: value for name, value in vars(module).items() if callable(value)}
    if target.function not in functions:
        own = (
            name for name, value in functions.items() if getattr(value, "__module__", None) == module.__name__
        )
        raise undeclared("function", target.function, own, target.path)
    function = functions[target.function]
    sources = tuple((dict(sources_of(function)) | {target.path: target.source}).items())
    return Function(target.name, function, target.path, _drawn_parameters(function, target.name), sources)


def _drawn_parameters(function: Conjecture, name: str) -> tuple[str, ...]:
    """The parameters after the system that have no default. A decorator that takes anything passes them on."""
    try:
        declared = signature(function, follow_wrapped=False).parameters
        if any(parameter.kind in _VARIADIC for parameter in declared.values()):
            declared = signature(function).parameters
    except ValueError:
        return ()
    wanted = [
        each
        for each in list(declared.values())[1:]
        if each.default is each.empty and each.kind not in _VARIADIC
    ]
    for each in wanted:
        if each.name not in PARAMETERS:
            remedy = f"give it a default, or use a name that is drawn: {', '.join(PARAMETERS)}"
            raise InputError(
                f"nothing is drawn for the parameter {shown(each.name)}; {remedy}", "conjecture", name
            )
        if each.kind is Parameter.POSITIONAL_ONLY:
            message = f"the parameter {shown(each.name)} is passed by name; move it after the /"
            raise InputError(message, "conjecture", name)
    return tuple(each.name for each in wanted)


def _described(error: BaseException) -> str:
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return type(error).__name__ + (f": {text}" if text else "")


def _place(error: BaseException, path: str | None) -> str | None:
    """The last line of the user's file that was running."""
    lines: list[Any] = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path
    ]
    if isinstance(error, SyntaxError) and error.filename == path and error.lineno:
        lines.append(error.lineno)
    return f"{path}:{lines[-1]}" if lines else path


def refutable_of(statement: str | Conjecture) -> Refutable:
    """Read an id, `FILE.py:FUNCTION`, or a function."""
    if callable(statement):
        path = getattr(getattr(statement, "__code__", None), "co_filename", None)
        name = getattr(statement, "__name__", "conjecture")
        return Function(name, statement, path, _drawn_parameters(statement, name), sources_of(statement))
    path, _, function = str(statement).rpartition(":")
    if str(statement).lower().endswith(".py"):
        raise InputError(
            f"{shown(statement)} names no function; write it like {statement}:conjecture", "usage"
        )
    if not path:
        found = statement_named(str(statement))
        if not found.refutable:
            raise InputError(
                f"{found.id} says that an example exists, which no system can refute; "
                f"`psrcheck theorems --statement {found.id} --verbose` shows one",
                "usage",
            )
        return BuiltIn(found.id)
    if not path.lower().endswith(".py"):
        raise InputError(
            f"{shown(statement)} is neither a statement's id nor FILE.py:FUNCTION; give one", "usage"
        )
    target = InFile(path, function, read_text(path, limit=CONJECTURE_BYTES), str(Path(path).resolve().parent))
    with redirect_stdout(sys.stderr):
        _loaded(target)
    return target
