"""What a user's code asks of psrcheck, and whether it gets an answer.

Only its own calls count. A question may try a method that gives up, and still be decided by another. Watched code is
ended at its first question that stays undecided, so that it cannot store that outcome and take it for an answer later.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec, TypeVar

from psrcheck.errors import InputError, UndecidedError

P = ParamSpec("P")
R = TypeVar("R")
Listener = Callable[[str, object], None]

NO_REWARDS = "no-rewards"
"""The code of the error for a model without rewards, and what is `asked` by one who looks for them."""


class Unanswered(BaseException):
    """It ends the watched code, and no `except Exception` stops it."""


class Watch:
    """`asked` has the names of the functions that were called. A `listener` is told each name and answer.

    `unanswered` counts the searches that ended undecided.
    """

    def __init__(self, listener: Listener | None) -> None:
        self.listener = listener
        self.asked = set[str]()
        self.open: list[object] = []
        self.unanswered = 0

    @property
    def is_undecided(self) -> bool:
        """A search that goes on as it is read may have been decided since it was returned."""
        return any(map(_is_undecided, self.open))


def _is_undecided(outcome: object) -> bool:
    """Whether any part of a result is missing, even if its verdict stands. Most results then have a `reason`."""
    verdict = getattr(outcome, "verdict", None)
    has_reason = verdict != "not-applicable" and getattr(outcome, "reason", None)
    is_cut_short = bool(getattr(outcome, "is_cut_short", has_reason))
    return is_cut_short or verdict == "unknown" or isinstance(outcome, UndecidedError)


_active: list[Watch] = []
_current: ContextVar[tuple[Watch, ...] | None] = ContextVar("watch", default=None)


def _watches() -> tuple[Watch, ...]:
    """A thread that the user's code starts has no context, so it reports to every watch."""
    own = _current.get()
    return tuple(_active) if own is None else own


@contextmanager
def watching(listener: Listener | None = None) -> Iterator[Watch]:
    watch = Watch(listener)
    token = _current.set((watch,))
    _active.append(watch)
    try:
        yield watch
    finally:
        _active.remove(watch)
        _current.reset(token)


def note_asked(name: str) -> None:
    for watch in _watches():
        watch.asked.add(name)


def note_ended(outcome: object) -> None:
    """A search can do no more. If it is undecided, end the watched code that is running in this thread."""
    if _is_undecided(outcome):
        for watch in _watches():
            watch.open.append(outcome)
            watch.unanswered += 1
        if _current.get():
            raise Unanswered


def watched(function: Callable[P, R]) -> Callable[P, R]:
    """Report each call of a public function, with its result or an error that its caller may catch."""

    @wraps(function)
    def call(*arguments: P.args, **options: P.kwargs) -> R:
        if not _active:
            return function(*arguments, **options)
        watches, token = _watches(), _current.set(())
        outcome: object = None
        try:
            outcome = result = function(*arguments, **options)
        except (UndecidedError, InputError) as error:
            outcome = error
            raise
        finally:
            _current.reset(token)
            _report(watches, function.__name__, outcome)
        return result

    return call


def _report(watches: tuple[Watch, ...], name: str, outcome: object) -> None:
    for watch in watches:
        watch.asked.add(name)
        if isinstance(outcome, InputError) and outcome.code == NO_REWARDS:
            watch.asked.add(NO_REWARDS)
        if isinstance(outcome, Iterator):
            watch.open.append(outcome)
        if watch.listener and outcome is not None and _current.get():
            watch.listener(name, outcome)
    if not isinstance(outcome, Iterator):
        note_ended(outcome)
