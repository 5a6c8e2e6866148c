"""Running a script in a new Python process, and interrupting this one."""

import _thread
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from textwrap import dedent

_ROOT = Path(__file__).parent.parent
_PATIENCE = 240  # seconds, which only a hang uses up


def start(code, *arguments, paths=(), **environment):
    """A process that can import bnet and the tests, after some other `paths`."""
    environment = {name: str(value) for name, value in environment.items()}
    environment["PYTHONPATH"] = os.pathsep.join(map(str, [*paths, _ROOT]))
    return subprocess.Popen(
        [sys.executable, "-P", "-c", dedent(code), *map(str, arguments)],
        env=os.environ | environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    """What a process printed on standard output and on standard error. It must end well."""
    try:
        printed, complaints = process.communicate(timeout=_PATIENCE)
    finally:
        process.kill()
    assert process.returncode == 0, f"exit code {process.returncode}\n{printed}\n{complaints}"
    return printed.strip(), complaints.strip()


def run(code, *arguments, **options):
    return finish(start(code, *arguments, **options))


@contextmanager
def ctrl_c_after(seconds):
    """Interrupt this process, unless the block has ended by then."""
    timer = threading.Timer(seconds, _thread.interrupt_main)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
