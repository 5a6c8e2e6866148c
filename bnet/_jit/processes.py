"""The processes that compile. They are children of this one, and end when it does.

Compiling takes seconds of Python, which in a thread would slow every other, and could crash an
exit or hang a fork. Only background threads come here, so no signal handler can interrupt them.
"""

import atexit
import marshal
import os
import pickle
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from bnet._jit import compiler
from bnet._jit.source import COMPILER, Source
from bnet.budget import current_limits
from bnet.processes import has_python, start_python

_START = "import marshal, sys; exec(marshal.load(sys.stdin.buffer))"
_IDLE_SECONDS = 3  # A process waits so long for another kernel, as it is slow to start.

MOST = min(current_limits().threads, 4)
"""How many may run at once. Each takes a core and about 300 MB."""

_SPARE = min(max(current_limits().threads - 1, 1), MOST)  # while the program needs a core itself
_POLL = 0.02  # seconds

_turns, _spare_cores = threading.Semaphore(MOST), threading.Semaphore(_SPARE)
_children: list[Any] = []
_idle: list[Any] = []
_inherited: list[Any] = []


@contextmanager
def spare_core(is_awaited: Callable[[], bool]) -> Iterator[None]:
    """Wait for a core that the program can spare, or until it has nothing to do but wait."""
    has_core = False
    while not (has_core or is_awaited()):
        has_core = _spare_cores.acquire(timeout=_POLL)
    try:
        yield
    finally:
        if has_core:
            _spare_cores.release()


def compile_apart(source: Source) -> tuple[str, bytes]:
    """The machine that a kernel was compiled for, and its code."""
    if not has_python():
        return compiler.machine(), compiler.compile_kernel(*source.request())
    with _turns:
        try:
            child = _idle.pop()[0]
        except IndexError:
            child = _start()
        try:
            pickle.dump(source.request(), child.stdin)
            child.stdin.flush()
            reply: str | tuple[str, bytes] = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            _end(child)
            raise RuntimeError(f"its process ended with the code {child.returncode}") from None
        _idle.append(rest := (child, object()))
    retire = threading.Thread(target=_retire, args=[rest], daemon=True)
    retire.start()
    if isinstance(reply, str):
        raise RuntimeError(reply)
    return reply


def is_running() -> bool:
    """Whether a process has been started that could take a kernel."""
    return bool(_children)


def _start() -> Any:
    child = start_python(_START)
    _children.append(child)
    child.stdin.write(marshal.dumps(COMPILER))
    return child


def _retire(rest: tuple[Any, object]) -> None:
    time.sleep(_IDLE_SECONDS)
    with suppress(ValueError):  # It has had another kernel since.
        _idle.remove(rest)
        _end(rest[0])


def _end(child: Any) -> None:
    child.kill()
    child.wait()
    _close_pipes(child)
    _children.remove(child)


def _close_pipes(child: Any) -> None:
    """Beneath their buffers, whose locks another thread may hold."""
    child.stdin.raw.close()
    child.stdout.raw.close()


@atexit.register
def _end_all() -> None:
    for child in _children.copy():
        child.kill()


def _disown_all() -> None:
    """A fork must not hold the pipes open, nor free their buffers, which may be locked."""
    global _turns, _spare_cores
    for child in _children:
        _close_pipes(child)
    _inherited.extend(_children)
    _children.clear()
    _idle.clear()
    _turns, _spare_cores = threading.Semaphore(MOST), threading.Semaphore(_SPARE)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
