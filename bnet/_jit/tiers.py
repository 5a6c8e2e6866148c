"""What the code of a kernel may use to suit both tiers."""

from collections.abc import Callable
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


def unsigned(index: int) -> int:
    """An index that is not negative. Saying so spares compiled loops the test for wrapping round.

    Add it only to other unsigned values: numba makes a float of a signed plus an unsigned one.
    """
    return index


def compiled_as(loops: _Function) -> Callable[[_Function], _Function]:
    """Mark a function of NumPy calls as the plain tier's form of these `loops`.

    A long loop is slow as plain Python, and a NumPy call is slow in compiled code. Use this for
    the arithmetic alone, so that every decision is written once.
    """

    def mark(function: _Function) -> _Function:
        function.compiled_form = loops  # type: ignore[attr-defined]
        return function

    return mark
