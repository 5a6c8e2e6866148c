"""Kernels: functions over arrays that run as plain Python until compiling them pays.

Compiling takes seconds and loading the result a third of one, which a small question never earns
back. So a `Kernel` starts plain. Once it has cost as much as loading would, its machine code is
fetched in the background, and calls switch to that when it is there. A call waits for it only if
that is quicker than running plain.

The two tiers must agree, so a kernel keeps to 64-bit arithmetic, never takes ``math.log(0)`` or
divides by zero, and is handed its random numbers. Three rules, enforced here, keep Ctrl-C safe and
prompt. A kernel takes only numbers, arrays and tuples of those. It returns only numbers. And a long
call runs in another thread, since Python takes a signal only between its own instructions.
"""

import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Literal, ParamSpec, TypeVar

import numpy as np

from bnet._jit.tiers import compiled_as as compiled_as
from bnet._jit.tiers import unsigned as unsigned
from bnet.budget import current_limits
from bnet.imports import library
from bnet.threads import Workers, keep_waiting

if TYPE_CHECKING:
    from bnet._jit.builds import Build

Tier = Literal["plain", "compiled"]

_P = ParamSpec("_P")
_R = TypeVar("_R")

_TURN = 3e-7  # the seconds that plain Python takes for a turn of an inner loop
_LONG = 1e7  # turns that compiled code may need a tenth of a second for
_PATIENCE = 0.35  # seconds of plain work in all, before numba is worth importing
_KERNEL_PATIENCE = 0.03  # and of one kernel, before it is worth loading
_POLL = 0.004  # seconds

_forced: Tier | None = None
_awaited_later: ContextVar["list[Build] | None"] = ContextVar("bnet.builds", default=None)
_plain_seconds = 0.0


class _Variant:
    """A kernel for arguments of certain types."""

    def __init__(self, signature: Any) -> None:
        self.signature = signature
        self.plain_seconds = 0.0
        self.build: Build | None = None
        self.has_failed = False


class Kernel(Generic[_P, _R]):
    """An entry point to array code: ``kernel.for_work(turns)(*arguments)``.

    The functions that it calls are compiled with it. It releases the GIL. After Ctrl-C a long
    call may still be writing to its arrays, so the caller must drop them.

    Parameters
    ----------
    function
        An undecorated function in the subset of Python that numba compiles.
    purpose
        What it is for, to finish the sentence "compiling ...".
    allocates
        False promises that it creates no array, which spares all reference counting.
    reorders
        True lets sums be reordered, so that they use vector instructions.
    hot
        True is for kernels that take microseconds. The types of the arguments are looked up on
        the first call only: the caller promises never to vary them.
    flat
        True promises that it only indexes and slices its arrays, each with one axis. Plain Python
        then gets memoryviews, on which it is twice as fast.
    """

    def __init__(
        self,
        function: Callable[_P, _R],
        purpose: str,
        *,
        allocates: bool = True,
        reorders: bool = False,
        hot: bool = False,
        flat: bool = False,
    ) -> None:
        self._function = function
        self._purpose = purpose
        # fastmath=True would also assume away the infinities that logarithms need.
        self._options = {"_nrt": allocates, "fastmath": ("reassoc", "contract") * reorders}
        self._is_hot, self._is_flat = hot, flat
        self._variants: dict[object, _Variant] = {}
        self._hot_function: Callable[_P, _R] | None = None
        self._foreseen = 0.0

    def for_work(self, turns: float) -> Callable[_P, _R]:
        """The function for one call that takes plain Python about so many turns of a loop."""
        if self._hot_function is not None and turns < _LONG and _forced is None:
            return self._hot_function
        return partial(self._call, turns)

    @property
    def is_compiled(self) -> bool:
        """Whether a hot kernel's next call will run machine code."""
        return self._hot_function is not None

    def foresee(self, turns: float) -> None:
        """Say that the next call is the first of several that take so many turns in all."""
        self._foreseen = turns

    def _call(self, turns: float, *arguments: Any) -> _R:
        variant = self._variant_for(arguments)
        function = None if variant.build is None else variant.build.function
        if _forced != "plain" and function is None:
            function = self._fetch(variant, max(turns, self._foreseen) * _TURN)
        self._foreseen = 0.0
        if _forced == "plain" or function is None:
            return self._run_plain(variant, turns, arguments)
        if self._is_hot:
            self._hot_function = function
        call: Callable[[], _R] = partial(function, *arguments)
        if turns < _LONG:
            return call()
        with Workers() as workers:
            return workers.call(call)

    def _variant_for(self, arguments: tuple[Any, ...]) -> _Variant:
        if self._is_hot and self._variants and _forced is None:
            return next(iter(self._variants.values()))
        signature = (*map(_type_of, arguments),)
        if signature not in self._variants:
            if self._is_hot and self._variants.keys() - {signature}:
                raise TypeError(f"The arguments of {self._function.__name__} changed their types.")
            self._variants.setdefault(signature, _Variant(signature))
        return self._variants[signature]

    def _run_plain(self, variant: _Variant, turns: float, arguments: tuple[Any, ...]) -> _R:
        global _plain_seconds
        function: Any = self._function
        start = time.perf_counter()
        result: _R = in_views(function, *arguments) if self._is_flat else function(*arguments)
        seconds = time.perf_counter() - start
        if hasattr(function, "compiled_form"):  # It may have left the work to its caller.
            seconds = max(seconds, turns * _TURN)
        variant.plain_seconds += seconds
        _plain_seconds += seconds
        return result

    def _fetch(self, variant: _Variant, seconds: float) -> Callable[..., Any] | None:
        """Start a build if it is due, and wait for it if plain Python would take more `seconds`."""
        later = _awaited_later.get()
        is_due = _forced or later is not None
        is_due = is_due or (
            variant.plain_seconds > _KERNEL_PATIENCE
            and (_plain_seconds > _PATIENCE or "numba" in sys.modules)
        )
        if variant.has_failed or not (is_due or seconds > _KERNEL_PATIENCE) or not _may_compile():
            return None
        if not is_due and _plain_seconds + seconds < _PATIENCE and "numba" not in sys.modules:
            return None
        if _UNSUPPORTED in repr(variant.signature):
            return None
        if (build := variant.build) is None:
            kernel = self._function, variant.signature, self._options
            build = variant.build = library("bnet._jit.builds").Build(*kernel)
        if is_due or seconds > build.seconds_left():
            build.start()
            if later is None:
                _wait([build], np.inf if _forced else seconds, self._purpose)
            else:
                build.is_awaited = True
                later.append(build)
        if build.error is not None:
            variant.has_failed = True
            _report(build.error, self._purpose)
        return build.function


@contextmanager
def forced(tier: Tier) -> Iterator[None]:
    """Run every kernel in one tier, whatever its work, and check its arguments: for tests."""
    global _forced
    before, _forced = _forced, tier
    try:
        yield
    finally:
        _forced = before


@contextmanager
def compiling_all(purpose: str) -> Iterator[None]:
    """Build every kernel that the block calls, side by side, and wait for them at its end."""
    builds: list[Build] = []
    token = _awaited_later.set(builds)
    try:
        yield
    finally:
        _awaited_later.reset(token)
    _wait(list(dict.fromkeys(builds)), np.inf, purpose)


def _may_compile() -> bool:
    return current_limits().compile and os.environ.get("NUMBA_DISABLE_JIT", "0") in ("", "0")


def _wait(builds: "list[Build]", seconds: float, purpose: str) -> None:
    """Wait for some builds, unless that would take more than so many seconds."""
    has_spoken = _forced is not None
    while builds := [build for build in builds if not build.is_over]:
        if (left := library("bnet._jit.builds").seconds_left(builds)) >= seconds:
            return
        for build in builds:
            build.is_awaited = True
        if not has_spoken and any(build.compiles for build in builds):
            has_spoken = True
            if sys.stderr is not None:
                print(
                    f"bnet: compiling {purpose} (once; about {max(left, 1):.0f} s)", file=sys.stderr
                )
        keep_waiting()
        time.sleep(_POLL)


def _report(error: str, purpose: str) -> None:
    message = f"bnet could not compile {purpose}, which runs as slow plain Python: {error}"
    if _forced:
        raise RuntimeError(message)
    warnings.warn(message, RuntimeWarning, stacklevel=2)


_UNSUPPORTED = "unsupported"
_NUMBERS = {bool: "boolean", int: "int64", float: "float64"}
_ELEMENTS = {np.dtype(code): np.dtype(code).name for code in "?bhilqBHILQfd"}


def _type_of(value: Any) -> Any:
    """An argument's type, as plain data. Only plain Python takes one that is unsupported."""
    if isinstance(value, np.ndarray):
        flags = value.flags
        element = _ELEMENTS.get(value.dtype, _UNSUPPORTED) if flags.aligned else _UNSUPPORTED
        return element, value.ndim, "C" if flags.c_contiguous else "AF"[flags.f_contiguous]
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), (*map(_type_of, value),)
    if value is None:
        return None
    if (kind := type(value.item() if isinstance(value, np.generic) else value)) not in _NUMBERS:
        raise TypeError(f"A kernel takes numbers, arrays and tuples, not a {kind.__name__}.")
    return _NUMBERS[kind]


def in_views(function: Callable[..., _R], *arguments: Any) -> _R:
    """Call a function as a `flat` kernel is called in the plain tier."""
    return function(*map(_as_views, arguments))


def _as_views(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_as_views, value))
    return value.data if isinstance(value, np.ndarray) else value
