"""The threads that share the work of a question.

Threads live for one question, so a fork inherits none. They are daemons, so they cannot hold up the
exit. Where none can be started, as in an `atexit` handler, the caller does the work itself. A task
runs under the `limits` of the thread that handed it over.

Python takes a signal only between its own instructions, so the caller is what answers Ctrl-C: it
stops waiting, and no further task starts. A running task goes on unheard, until it ends or calls
`stop_if_abandoned`.
"""

import _imp
import atexit
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache, partial
from queue import SimpleQueue
from typing import Any, Generic, Self, TypeVar
from weakref import WeakSet

from bnet.budget import current_limits

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_PATIENCE = 0.1  # seconds; on Windows, a wait without an end takes no signal
_GRACE = 2.0  # seconds, at most, that the exit waits for interrupted tasks

_dismissed: WeakSet[threading.Thread] = WeakSet()
_employer: ContextVar["Workers | None"] = ContextVar("bnet.employer", default=None)
_limiting_blas = threading.Lock()


class Workers:
    """As many threads as the limits allow, started when needed, until the ``with`` block ends.

    Examples
    --------
    >>> with Workers() as workers:
    ...     list(workers.map(abs, [-1, 2, -3]))
    [1, 2, 3]
    """

    def __init__(self) -> None:
        self.count = current_limits().threads
        self._threads: list[threading.Thread] = []
        self._is_closed = False
        self._tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Drop the tasks that have not started, and let the threads end."""
        self._is_closed = True
        self._tasks.put(None)
        _dismissed.update(self._threads)

    def call(self, function: Callable[[], _Result]) -> _Result:
        """Make a long call in another thread, so that this one can take a Ctrl-C."""
        return self._submit(function, 1)()

    def map(
        self, function: Callable[[_Item], _Result], items: Iterable[_Item]
    ) -> Iterator[_Result]:
        """``map`` on all the threads, in order. It never runs far ahead of its reader."""
        pending: deque[Callable[[], _Result]] = deque()
        for item in items:
            if self.count == 1:
                stop_if_abandoned()
                yield function(item)
                continue
            pending.append(self._submit(partial(function, item), len(pending) + 1))
            if len(pending) > 2 * self.count:
                yield pending.popleft()()
        while pending:
            yield pending.popleft()()

    def _submit(self, function: Callable[[], _Result], unfinished: int) -> Callable[[], _Result]:
        """Hand over a task, and return the call that waits for its result."""
        stop_if_abandoned()
        if len(self._threads) < min(unfinished, self.count):
            with suppress(RuntimeError):  # The system has no more threads, or Python is exiting.
                thread = threading.Thread(target=self._serve, name="bnet", daemon=True)
                thread.start()
                self._threads.append(thread)
        if not self._threads:
            return function
        task = _Task(function, self)
        self._tasks.put(task.run)
        return task.result

    def _serve(self) -> None:
        while (run := self._tasks.get()) and not self._is_closed:
            run()
        self._tasks.put(None)  # for the next thread


class _Task(Generic[_Result]):
    def __init__(self, function: Callable[[], _Result], workers: Workers) -> None:
        self._function = function
        self._context = copy_context()
        self._context.run(_employer.set, workers)
        self._error: BaseException | None = None
        # A bare lock, since an exception from a signal handler can leave a Condition held.
        self._unfinished = threading.Lock()
        self._unfinished.acquire()

    def run(self) -> None:
        try:
            self._result = self._context.run(self._function)
        except BaseException as error:
            self._error = error
        finally:
            self._unfinished.release()

    def result(self) -> _Result:
        while not self._unfinished.acquire(timeout=_PATIENCE):
            keep_waiting()
        if self._error is not None:
            raise self._error
        return self._result


def stop_if_abandoned() -> None:
    """End the task that calls this, if nobody waits for it any more."""
    if (employer := _employer.get()) and employer._is_closed:
        raise KeyboardInterrupt


def keep_waiting() -> None:
    """For each turn of a wait for another thread, so that the wait cannot be endless."""
    stop_if_abandoned()
    # Ctrl-C during any import can leave this thread with Python's import lock, which the other
    # thread may need. Releasing a lock that is not held raises.
    with suppress(RuntimeError):
        _imp.release_lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For work made of many small matrix products, at each of which threads wait for one another.

    On busy cores that takes ten times as long. The limit is global, so one caller holds it.
    """
    if not _limiting_blas.acquire(blocking=False):
        yield
        return
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _limiting_blas.release()


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@atexit.register
def _let_dismissed_threads_stop() -> None:
    """OpenBLAS hangs if the process exits while a thread is in one of its matrix products."""
    deadline = time.monotonic() + _GRACE
    for thread in list(_dismissed):
        thread.join(max(deadline - time.monotonic(), 0))
