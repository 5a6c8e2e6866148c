"""What one question may cost: memory, arithmetic and cores. Also the progress bar of long work."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from math import inf
from numbers import Real
from typing import Any, NamedTuple

from bnet.errors import ModelError, TooLargeError
from bnet.machine import usable_cores, usable_memory


class Limits(NamedTuple):
    """The bytes, multiply-adds and threads that one question may use."""

    memory: float
    operations: float
    threads: int
    compile: bool = True


_MOST_THREADS = 1024
_DEFAULTS = Limits(memory=max(usable_memory() / 2, 1), operations=1e11, threads=usable_cores())

_limits = ContextVar("bnet.limits", default=_DEFAULTS)
current_limits = _limits.get


@contextmanager
def limits(
    memory: float | None = None,
    operations: float | None = None,
    threads: float | None = None,
    compile: bool | None = None,
) -> Iterator[Limits]:
    """Set what each question asked inside the ``with`` block, by this thread, may cost.

    A question that needs more raises `TooLargeError` before it allocates anything.

    Parameters
    ----------
    memory
        Bytes of tables. By default half of what the machine, a container and ``ulimit`` allow.
    operations
        Multiply-adds. By default 1e11, about a minute.
    threads
        Threads for heavy questions and large frames. By default one for each core that the
        process may use, which is also what infinity, or any number above 1,024, stands for.
    compile
        False never starts the compiler, nor loads what it made. Large work is then slower.

    Examples
    --------
    >>> with limits(memory=2**30, operations=1e10) as allowed:
    ...     allowed.memory
    1073741824
    """
    asked: dict[str, Any] = {"memory": memory, "operations": operations, "threads": threads}
    changes = {name: _checked(name, value) for name, value in asked.items() if value is not None}
    if compile is not None:
        changes["compile"] = bool(compile)
    token = _limits.set(current_limits()._replace(**changes))
    try:
        yield current_limits()
    finally:
        _limits.reset(token)


def _checked(name: str, limit: Any) -> Any:
    is_number = isinstance(limit, Real)
    if not (is_number and limit >= 1):
        raise ModelError(f"The limit on {name} must be a number of at least 1, not {limit!r}.")
    if name == "threads":
        return int(limit) if limit <= _MOST_THREADS else _DEFAULTS.threads
    return limit if limit < 1e300 else inf


def check_memory(needed: float, what: str, way_out: str) -> None:
    """Refuse to build `what` ("A sample of 9 rows") if it needs more bytes than the limit."""
    allowed = min(current_limits().memory, sys.maxsize)
    if needed > allowed:
        raise TooLargeError(
            f"{what} needs {format_bytes(needed)}, but the limit is {format_bytes(allowed)}. "
            f"{way_out}, or raise bnet.limits."
        )


def progress(description: str, total: float | None, unit: str = "it") -> Any:
    """A tqdm bar that appears after two seconds, and only on a terminal or in a notebook."""
    if not ("ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())):
        # Even a disabled tqdm bar starts a thread, and takes a lock that a fork would inherit.
        return _Unwatched()
    from tqdm import tqdm

    return tqdm(desc=description, total=total, unit=unit, unit_scale=True, delay=2, leave=False)


class _Unwatched(ExitStack):
    """A progress bar that shows nothing."""

    def update(self, steps: float = 1) -> None:
        pass


def format_bytes(size: float) -> str:
    """A size in the unit that suits it: ``1.5 GiB``."""
    size = size if size < 1e300 else inf  # An integer may be too large to divide.
    for unit in ("bytes", "KiB", "MiB", "GiB", "TiB", "PiB"):
        if size < 1000 or unit == "PiB":
            break
        size /= 1024
    return f"{size:.3g} {unit}"
