"""One deadline and one progress callback for every closure and search inside a `with` block."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from psrcheck.errors import InputError, UndecidedError

Progress = Callable[[str], None]


class _Budget(NamedTuple):
    deadline: float | None
    seconds: float | None
    progress: Progress | None


_UNLIMITED = _Budget(None, None, None)
_current: ContextVar[_Budget] = ContextVar("budget", default=_UNLIMITED)


@contextmanager
def budget(
    timeout: float | None = None, progress: Progress | None = None, *, since: float | None = None
) -> Iterator[None]:
    """Bound the searches in the block by `timeout` seconds, and send their progress to `progress`.

    Budgets nest: the earlier deadline holds, and the callback is inherited. An iterator, which enters a
    budget for each item, gives the `time.monotonic()` at which it began as `since`.
    """
    deadline, seconds, inherited = _current.get()
    if timeout is not None:
        if not timeout >= 0:
            raise InputError(f"the timeout is {timeout}; give a number of seconds, 0 or more")
        ends = (time.monotonic() if since is None else since) + timeout
        if deadline is None or ends < deadline:
            deadline, seconds = ends, timeout
    token = _current.set(_Budget(deadline, seconds, progress or inherited))
    try:
        yield
    finally:
        _current.reset(token)


def tick(status: str | None = None) -> None:
    """Raise `UndecidedError` if time is up, and otherwise report `status`. Cheap enough for inner loops."""
    deadline, seconds, progress = _current.get()
    if deadline is not None and time.monotonic() >= deadline:
        raise UndecidedError(f"the time limit of {seconds:g} s was reached")
    if status and progress:
        progress(status)
