"""A kernel as plain data: the code and constants in memory, and the types of its arguments.

This is all that the compiler is given, and its hash names the result. So the cache cannot hold
code under the name of other code.
"""

import dis
import marshal
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from bnet._jit.tiers import unsigned

COMPILER: CodeType = find_spec("bnet._jit.compiler").loader.get_code("bnet._jit.compiler")  # type: ignore[union-attr]

_COMPILED_PER_SECOND = 3000  # bytes of bytecode


class Function(NamedTuple):
    """A function, apart from its module."""

    code: CodeType
    defaults: tuple[Any, ...] | None
    used: list[tuple[str, str, Any]]  # each global's name, its kind, and what makes it again
    slices: bool  # whether it returns an array


class Source:
    """A kernel with its callees, for arguments of some types."""

    def __init__(self, entry: Any, signature: object, options: dict[str, Any]) -> None:
        found = [getattr(entry, "compiled_form", entry)]
        self._functions = [_taken_apart(function, found) for function in found]
        self._signature, self._options = signature, options
        meaning = [(_meaning(code), *rest) for code, *rest in self._functions]
        text = repr((_meaning(COMPILER), meaning, signature, options))
        self.key = sha256(text.encode()).hexdigest()[:20]
        self.name = f"{entry.__name__.strip('_')}-{self.key}"

    def request(self) -> tuple[Any, ...]:
        """The arguments of `compiler.compile_kernel`."""
        functions = [(marshal.dumps(code), *rest) for code, *rest in self._functions]
        return self.key, functions, self._signature, self._options

    def compile_seconds(self) -> float:
        """About how long the compiler takes."""
        return sum(len(each.code.co_code) for each in self._functions) / _COMPILED_PER_SECOND


def _taken_apart(function: FunctionType, found: list[FunctionType]) -> Function:
    """A function as plain data. Callees that are not yet in `found` are added to it."""
    used: list[tuple[str, str, Any]] = []
    for name in sorted(_global_names(function.__code__) & function.__globals__.keys()):
        value = function.__globals__[name]
        value = getattr(value, "compiled_form", value)
        if value is unsigned:
            used.append((name, "unsigned", None))
        elif isinstance(value, FunctionType):
            found += [value] * (value not in found)
            used.append((name, "function", found.index(value)))
        elif isinstance(value, ModuleType):
            used.append((name, "module", value.__name__))
        elif isinstance(value, type) and issubclass(value, tuple):
            used.append((name, "tuple", value._fields))  # type: ignore[attr-defined]
        elif isinstance(value, np.ndarray):
            used.append((name, "array", (value.shape, value.dtype.str, value.tobytes())))
        else:
            used.append((name, "value", value))
    returned = function.__annotations__.get("return")
    slices = "ndarray" in repr(returned).lower()
    return Function(function.__code__, function.__defaults__, used, slices)


@cache  # This is most of the time that a `Source` takes, and kernels share callees.
def _global_names(code: CodeType) -> frozenset[str]:
    names: set[str] = set()
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            names.add(instruction.argval)
        elif isinstance(instruction.argval, CodeType):
            names |= _global_names(instruction.argval)
    return frozenset(names)


def _meaning(code: CodeType) -> object:
    """What some code does, without where it stands in which file."""
    constants = [_meaning(each) if isinstance(each, CodeType) else each for each in code.co_consts]
    return code.co_code, code.co_argcount, code.co_names, constants
