"""Child processes, for work that a thread could not be made to stop."""

import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, TypeVar

from bnet.threads import Workers

_Result = TypeVar("_Result")

_ANSWER = """
import os, pickle, sys, threading

def watch():
    os.read(0, 1)  # The pipe closes when the parent ends, however it does.
    os._exit(0)

replies = open(os.dup(1), "wb")
os.dup2(2, 1)  # What a library prints must not mix with the reply.
function = pickle.load(sys.stdin.buffer)
threading.Thread(target=watch, daemon=True).start()
try:
    reply = function(), None
except Exception as error:
    reply = None, error
with replies:
    pickle.dump(reply, replies)
"""


def has_python() -> bool:
    """Whether there is a Python to start. There is none where another program embeds it."""
    program = os.path.basename(sys.executable or "")
    return "python" in program.lower() and not getattr(sys, "frozen", False)


def start_python(code: str) -> Any:
    """A child that runs some code with this process's paths, and has pipes to and from it."""
    paths = os.pathsep.join(path for path in sys.path if path and isinstance(path, str))
    return Popen(
        [sys.executable, "-P", "-c", code],
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL,
        env=os.environ | {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"},
        # Ctrl-C at a terminal is not for it, and on Windows it needs no window.
        start_new_session=True,
        creationflags=0x08000000 * (sys.platform == "win32"),
    )


def call_apart(function: Callable[[], _Result]) -> _Result:
    """Make a call in a child that Ctrl-C kills, or in a thread where no child can be started.

    Examples
    --------
    >>> call_apart(partial(abs, -1))
    1
    """
    child = None
    with Workers() as workers:
        try:
            with suppress(OSError):
                child = start_python(_ANSWER) if has_python() else None
            return workers.call(partial(_ask, child, function) if child else function)
        finally:
            if child:
                child.kill()
                child.wait()


def _ask(child: Any, function: Callable[[], _Result]) -> _Result:
    result: _Result
    try:
        with child.stdin, child.stdout:
            pickle.dump(function, child.stdin)
            child.stdin.flush()
            result, error = pickle.load(child.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        child.kill()
        raise RuntimeError(
            f"A child process ended with the code {child.wait()} before it had an answer. "
            "If the system ran out of memory, lower `bnet.limits(memory=...)`."
        ) from None
    if error:
        raise error
    return result
