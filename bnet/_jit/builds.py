"""Getting a kernel's machine code in the background: from the cache, or else from the compiler.

The thread that asks only starts a build and looks at it. It takes no lock and imports no numba, so
Ctrl-C there can leave nothing half done.
"""

import _thread
import atexit
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from bnet._jit import cache, compiler, processes
from bnet._jit.source import Source

# Seconds: to import numba, to load a kernel, and for a new process to be ready to compile.
_IMPORTING, _LOADING, _STARTING = 0.35, 0.03, 1.0

_importing, _loading = threading.Lock(), threading.Lock()
_is_exiting = False


class Build:
    """One kernel on its way. It ends with a `function` or with an `error`."""

    def __init__(self, function: Any, signature: object, options: dict[str, Any]) -> None:
        source = Source(function, signature, options)
        self.function: Callable[..., Any] | None = None
        self.error: str | None = None
        self.compiles = not cache.seems_to_hold(source.name)
        self.is_awaited = False
        self._source = source
        self._process = 0  # the one in which it started: a fork does not copy threads
        self._since: float | None = None  # None until it has a core

    @property
    def is_over(self) -> bool:
        """Whether there is nothing to wait for."""
        return self.function is not None or self.error is not None or _is_exiting

    def seconds_left(self) -> float:
        """About how long a wait for it would be."""
        seconds = _LOADING + _IMPORTING * ("numba" not in sys.modules)
        if self.compiles:
            seconds += _STARTING * (not processes.is_running()) + self._source.compile_seconds()
        since = self._since if self._process == os.getpid() else None
        elapsed = 0 if since is None else time.monotonic() - since
        return max(seconds - elapsed, seconds / 4)

    def start(self) -> None:
        """Set it going, unless it is."""
        if self._process != os.getpid() and not self.is_over:
            self._since = time.monotonic()
            try:
                _thread.start_new_thread(self._run, ())
            except RuntimeError as error:
                self.error = str(error)
            self._process = os.getpid()

    def _run(self) -> None:
        try:
            self._load(self._machine_code())
        except BaseException as error:
            self.error = str(error) or type(error).__name__

    def _machine_code(self) -> bytes:
        name = self._source.name
        if not self.compiles and (code := cache.read(name, _machine())):
            return code
        self.compiles, self._since = True, None
        with processes.spare_core(lambda: self.is_awaited):
            self._since = time.monotonic()
            machine, code = processes.compile_apart(self._source)
        cache.write(name, machine, code)
        if machine != _machine():
            raise RuntimeError("numba or NumPy has been upgraded while this process runs")
        return code

    def _load(self, code: bytes) -> None:
        with _loading:
            if not _is_exiting:
                self.function = compiler.load_kernel(code)


def seconds_left(builds: list[Build]) -> float:
    """About how long a wait for all of some builds would be."""
    each = [build.seconds_left() for build in builds]
    return max(*each, sum(each) / processes.MOST)


def _machine() -> str:
    with _importing:
        compiler.import_numba()
    with _loading:
        return "" if _is_exiting else compiler.machine()


@atexit.register
def _leave_llvm() -> None:
    """A thread must not be inside LLVM while the process takes that apart."""
    global _is_exiting
    _is_exiting = True
    with _loading:
        pass


if hasattr(os, "register_at_fork"):
    for _lock in _importing, _loading:
        os.register_at_fork(
            before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
        )
