"""One lazy, ordered map that runs in this process, in local processes or on a Dask cluster."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from psrcheck.budget import tick
from psrcheck.errors import InputError, UndecidedError, shown

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

MOST_JOBS = 256
CONNECT_SECONDS = 10.0
_POLL_SECONDS = 0.1
_TASKS_PER_WORKER = 4


class _Pool(NamedTuple):
    submit: Callable[[Any, Any], Any]
    """Start a function on a task, and return a future."""
    wait: Callable[[Any], object]
    """Wait briefly for a future."""
    size: Callable[[], int]


@contextmanager
def ordered_map(
    function: Callable[[Task], Outcome], tasks: Iterable[Task], *, jobs: int = 1, scheduler: str | None = None
) -> Iterator[Iterator[Outcome]]:
    """An iterator over `function(task)` in the order of `tasks`, which may be endless.

    The work runs here, in `jobs` fresh processes, or on the Dask cluster at `scheduler`, with a few tasks
    in flight for each worker. Leaving the block, by Ctrl-C too, drops the work in flight. An exception in
    `function` is raised at its task's turn. Waiting honours the budget; work that is lost for good raises
    `UndecidedError`. Function and tasks must pickle, and a task may run twice on a cluster.

    >>> from itertools import count
    >>> with ordered_map(abs, count(-2)) as outcomes:
    ...     list(islice(outcomes, 4))
    [2, 1, 0, 1]
    """
    if not 1 <= jobs <= MOST_JOBS:
        raise InputError(f"the number of jobs is {jobs}; give 1 to {MOST_JOBS}")
    if scheduler is not None and jobs > 1:
        raise InputError("--jobs and --scheduler exclude each other; a cluster has its own workers", "usage")
    if scheduler is None and jobs == 1:
        yield _here(function, tasks)
        return
    with _processes(jobs) if scheduler is None else _cluster(scheduler) as pool:
        yield _in_order(pool, function, iter(tasks))


def _here(function: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome]:
    for task in tasks:
        tick()
        yield function(task)


def _in_order(pool: _Pool, function: Callable[[Task], Outcome], tasks: Iterator[Task]) -> Iterator[Outcome]:
    flying: deque[Any] = deque()
    while True:
        room = _TASKS_PER_WORKER * max(pool.size(), 1) - len(flying)
        flying.extend(pool.submit(function, task) for task in islice(tasks, max(room, 0)))
        if not flying:
            return
        tick()
        while not flying[0].done():
            pool.wait(flying[0])
            tick(None if pool.size() else "waiting for a worker to join the cluster")
        yield flying.popleft().result()


@contextmanager
def _processes(jobs: int) -> Iterator[_Pool]:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor, wait
    from concurrent.futures.process import BrokenProcessPool

    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    executor = ProcessPoolExecutor(jobs, context, initializer=_follow, initargs=(lifeline,))

    def submit(function: Any, task: Any) -> Any:
        with _interrupts_held():
            return executor.submit(function, task)

    try:
        yield _Pool(submit, lambda future: wait([future], _POLL_SECONDS), lambda: jobs)
    except BrokenProcessPool as error:
        raise UndecidedError(
            "a worker process died: it ran out of memory, was killed, or was started by a script that "
            "lacks `if __name__ == '__main__':`"
        ) from error
    finally:
        held.close()
        executor.shutdown()
        lifeline.close()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A process that starts in this block inherits the mask, so Ctrl-C cannot break into its start-up."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _follow(lifeline: Any) -> None:
    """Leave Ctrl-C to the parent, and end this worker as soon as the parent lets go or dies."""

    def watch() -> None:
        try:
            lifeline.poll(None)
        finally:
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[_Pool]:
    from concurrent.futures import CancelledError

    client = _connect(address)
    from distributed import KilledWorker

    def wait_briefly(future: Any) -> None:
        with suppress(TimeoutError):
            future.exception(_POLL_SECONDS)

    def submit(function: Any, task: Any) -> Any:
        # Dask would look inside a bare tuple, list or dict for tasks of its own.
        return client.submit(_Call(function, task), pure=False)

    try:
        yield _Pool(submit, wait_briefly, lambda: sum(client.nthreads().values()))
    except KilledWorker as error:
        raise UndecidedError("one task killed every worker that tried it; give them more memory") from error
    except (CancelledError, OSError) as error:
        if client.status == "running" and client.scheduler_comm and not client.scheduler_comm.closed():
            raise
        raise UndecidedError(f"the connection to the scheduler at {shown(address)} was lost") from error
    finally:
        client.close()


class _Call:
    def __init__(self, function: Callable[[Any], Any], task: object) -> None:
        self.function, self.task = function, task

    def __call__(self) -> Any:
        return self.function(self.task)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('--scheduler needs Dask; run pip install ".[cluster]"', "missing-extra") from error
    remedy = "start one with `dask scheduler` and give the address that it prints, like tcp://HOST:8786"
    if not address.strip():
        raise InputError(f"the address of the scheduler is empty; {remedy}", "scheduler")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"no Dask scheduler answers at {shown(address)}; {remedy}", "scheduler") from error
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError as error:
        client.close()
        raise InputError(
            f"the scheduler at {shown(address)} has no workers; start some with `dask worker ADDRESS`",
            "scheduler",
        ) from error
    return client
