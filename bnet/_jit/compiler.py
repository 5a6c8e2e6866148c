"""The one module that knows numba: from a kernel's source to machine code, and back to a function.

It is also the program of the compiling process, which is sent this module's code and never imports
bnet. So it imports nothing of bnet's, and what it compiles is what the asking process has in
memory, whatever has happened to the files since.
"""

import gc
import marshal
import os
import pickle
import sys
import threading
from collections import namedtuple
from collections.abc import Callable
from importlib import import_module
from queue import SimpleQueue
from types import FunctionType
from typing import Any

_HELPER = "helper_"  # how the names of a kernel's callees begin
_UNCOUNTED = "uncounted_"  # and how they go on, in a kernel that creates no array


def import_numba() -> None:
    """Import what loading needs, which takes ten times as long as loading does."""
    # numba imports parts of numpy.random, which deadlocks with a thread that imports the whole.
    for module in "numpy.random", "numba", "numba.core.registry", "numba.core.runtime":
        import_module(module)


def machine() -> str:
    """All that machine code depends on besides its source: the versions and the processor."""
    import llvmlite
    import numba
    import numpy
    from numba.core.registry import cpu_target

    versions = sys.version, numba.__version__, llvmlite.__version__, numpy.__version__
    return repr((versions, cpu_target.target_context.codegen().magic_tuple()))


def compile_kernel(key: str, functions: list[Any], signature: Any, options: Any) -> bytes:
    """The machine code of the first of some functions. See `source` for the arguments."""
    import numba
    from numba.core import serialize

    entry = _rebuild(key, functions, _HELPER + _UNCOUNTED * (not options["_nrt"]))
    options = options | {"fastmath": set(options["fastmath"])}
    kernel = numba.njit(entry, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    kernel.compile(tuple(map(_numba_type, signature)))
    (compiled,) = kernel.overloads.values()

    # To return anything else numba runs Python code, where a signal handler may raise unnoticed.
    returned, types = compiled.signature.return_type, numba.types
    parts = returned.types if isinstance(returned, types.BaseAnonymousTuple) else [returned]
    if not all(isinstance(part, types.Number | types.Boolean | types.NoneType) for part in parts):
        raise TypeError(f"A kernel returns only numbers, and fills its arrays. Not {returned}.")
    return bytes(serialize.dumps(compiled._reduce()))


def load_kernel(code: bytes) -> Callable[..., Any]:
    """The function for some machine code. It does not check the types of its arguments."""
    from numba.core.compiler import CompileResult
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.registry import cpu_target
    from numba.core.runtime import rtsys

    with global_compiler_lock:
        rtsys.initialize(cpu_target.target_context)
        compiled = CompileResult._rebuild(cpu_target.target_context, *pickle.loads(code))
    function: Callable[..., Any] = compiled.entry_point
    return function


def _rebuild(key: str, functions: list[Any], prefix: str) -> FunctionType:
    """Make the functions again, each with just the globals that it uses, and return the first."""
    import numpy as np
    from numba.extending import register_jitable

    rebuilt = []
    for number, (code, defaults, _, slices) in enumerate(functions):
        # numba imports a function's module when it loads the code, so name one that is there.
        function = FunctionType(marshal.loads(code), {"__name__": "marshal"}, None, defaults)
        # Symbols of all kernels share one table once loaded, so each gets a name of its own.
        function.__qualname__ = f"{prefix * bool(number)}{function.__name__}_{key}_{number}"
        rebuilt.append(function)
        # Callees inherit their caller's options, but numba lets a function return a slice only
        # with reference counting on. Arrays that came in uncounted stay so.
        options = {"_nrt": True} if slices else {}
        if number:
            # A call copies every field of every array in a named tuple, so inlining gains a third.
            register_jitable(
                error_model="numpy", forceinline=True, no_cfunc_wrapper=True, **options
            )(function)

    makers: dict[str, Callable[[Any], Any]] = {
        "array": lambda parts: np.ndarray(*parts),
        "function": rebuilt.__getitem__,
        "module": import_module,
        "tuple": _tuple_class,
        "unsigned": lambda _: np.uint64,
        "value": lambda value: value,
    }
    for function, (_, _, used, _) in zip(rebuilt, functions, strict=True):
        function.__globals__.update({name: makers[kind](what) for name, kind, what in used})
    return rebuilt[0]


_tuple_classes: dict[tuple[str, ...], Any] = {}


def _tuple_class(fields: tuple[str, ...]) -> Any:
    if fields not in _tuple_classes:
        _tuple_classes[fields] = namedtuple(f"Fields{len(_tuple_classes)}", fields)
    return _tuple_classes[fields]


def _numba_type(described: Any) -> Any:
    import numba
    import numpy as np

    match described:
        case None:
            return numba.types.none
        case str(number):
            return getattr(numba.types, number)
        case (str(dtype), int(dimensions), str(layout)):
            return numba.types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, layout)
    fields, members = described
    named = _tuple_class(fields) if fields else tuple
    return numba.types.BaseTuple.from_types(list(map(_numba_type, members)), named)


def _optimise_only_whole_kernels() -> None:
    """numba optimises each callee and makes machine code of it, only to inline it after all."""
    from numba.core.codegen import JITCodeLibrary

    def skip_for_helpers(stage: str) -> None:
        usual: Any = getattr(JITCodeLibrary, stage, None)

        def run(library: Any, *arguments: Any) -> None:
            if not library.name.startswith(_HELPER):
                usual(library, *arguments)

        setattr(JITCodeLibrary, stage, run)

    for stage in "_optimize_final_module", "_finalize_specific":
        skip_for_helpers(stage)


def _count_only_where_needed() -> None:
    """A callee that returns a slice would count each of its arrays, for a third of all the time."""
    from numba.core.runtime.context import NRTContext

    def skip_for_uncounted(method: str) -> None:
        usual = getattr(NRTContext, method)

        def emit(context: Any, builder: Any, *arguments: Any) -> None:
            if _HELPER + _UNCOUNTED not in builder.function.name:
                usual(context, builder, *arguments)

        setattr(NRTContext, method, emit)

    for method in "incref", "decref":
        skip_for_uncounted(method)


def _serve() -> None:
    """Answer each request on standard input with (machine, code), or with what went wrong."""
    requests: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)  # The pipe closes when the parent ends, however it does.

    threading.Thread(target=listen, daemon=True).start()
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    gc.disable()
    _optimise_only_whole_kernels()
    _count_only_where_needed()
    while True:
        try:
            reply: object = machine(), compile_kernel(*requests.get())
        except Exception as error:
            reply = f"{type(error).__name__}: {error}"
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    _serve()
