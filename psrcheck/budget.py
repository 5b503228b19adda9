"""What ends a search: one deadline for everything inside a `with` block, and meters of work or of memory."""

import gc
import math
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import NamedTuple

from psrcheck.errors import InputError, UndecidedError

Progress = Callable[[str], None]
Enforcer = Callable[[float], AbstractContextManager[None]]


class _Budget(NamedTuple):
    deadline: float | None
    seconds: float | None
    progress: Progress | None


_UNLIMITED = _Budget(None, None, None)
_UNCHANGED = nullcontext()
_current: ContextVar[_Budget] = ContextVar("budget", default=_UNLIMITED)
_enforcer: ContextVar[Enforcer | None] = ContextVar("enforcer", default=None)
_meter: ContextVar[Callable[[], None] | None] = ContextVar("meter", default=None)


def budget(
    timeout: float | None = None, progress: Progress | None = None, *, since: float | None = None
) -> AbstractContextManager[None]:
    """Bound the searches in the block by `timeout` seconds, and send their progress to `progress`.

    Budgets nest: the earlier deadline holds, and the callback is inherited. An iterator, which enters a
    budget for each item, gives the `time.monotonic()` at which it began as `since`.
    """
    return _UNCHANGED if timeout is None and progress is None else _budget(timeout, progress, since)


@contextmanager
def _budget(timeout: float | None, progress: Progress | None, since: float | None) -> Iterator[None]:
    deadline, seconds, inherited = _current.get()
    enforcement: AbstractContextManager[None] = nullcontext()
    if timeout is not None:
        if not timeout >= 0:
            raise InputError(f"the timeout is {timeout}; give a number of seconds, 0 or more")
        ends = (time.monotonic() if since is None else since) + timeout
        if deadline is None and since is None and (enforcer := _enforcer.get()):
            enforcement = enforcer(timeout)
        if deadline is None or ends < deadline:
            deadline, seconds = ends, timeout
    token = _current.set(_Budget(deadline, seconds, progress or inherited))
    try:
        with enforcement:
            yield
    finally:
        _current.reset(token)


@contextmanager
def enforced_by(enforcer: Enforcer | None) -> Iterator[None]:
    """Run each outermost budget of the block inside `enforcer(timeout)`, for work that cannot `tick`."""
    token = _enforcer.set(enforcer)
    try:
        yield
    finally:
        _enforcer.reset(token)


def seconds_left() -> float:
    """The time until the deadline, which is infinite if there is none."""
    deadline = _current.get().deadline
    return math.inf if deadline is None else max(deadline - time.monotonic(), 0)


def out_of_time(seconds: float | None) -> UndecidedError:
    return UndecidedError(f"the time limit of {seconds:g} s was reached")


def tick(status: str | None = None) -> None:
    """Raise `UndecidedError` if time is up, and otherwise report `status`. Cheap enough for inner loops."""
    if (current := _current.get()) is _UNLIMITED:
        return
    deadline, seconds, progress = current
    if deadline is not None and time.monotonic() >= deadline:
        raise out_of_time(seconds)
    if status and progress:
        progress(status)


class OutOfWorkError(UndecidedError):
    """A meter passed its limit."""


class Meter:
    """A limit on work, or on the numbers held. Unlike one on time, it is reached at the same point in every run.

    Its owner chooses the unit. `reason` is what the user is told when it runs out.
    """

    def __init__(self, limit: float = math.inf, reason: str = "") -> None:
        self.limit, self.reason, self.spent = limit, reason, 0

    def charge(self, units: int) -> None:
        """Count more units or, for memory that is let go, fewer. This also ticks."""
        self.spent += units
        tick()
        if self.spent > self.limit:
            raise OutOfWorkError(self.reason)

    def has_room(self, units: int = 0) -> bool:
        return self.spent + units <= self.limit

    def require_room(self, units: int) -> None:
        """For memory that is soon let go again."""
        self.charge(units)
        self.spent -= units

    def scratch(self) -> "Meter":
        """A new meter with the same limit, for a step whose memory is let go when it ends."""
        return Meter(self.limit, self.reason)


@contextmanager
def without_collection() -> Iterator[None]:
    """For building a large model. That leaves few cycles behind, and the search for them takes a third of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def metered(charge: Callable[[], None]) -> Iterator[None]:
    """Call `charge` at each `count_step` in the block, so that a `Meter` pays for code that does not know of it."""
    token = _meter.set(charge)
    try:
        yield
    finally:
        _meter.reset(token)


def count_step(status: str | None = None) -> None:
    """`tick`, and charge the meter for one costly step, such as a pivot or a new vector of a large closure."""
    tick(status)
    if charge := _meter.get():
        charge()
