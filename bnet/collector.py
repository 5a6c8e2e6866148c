"""Making many objects at once, without Python's search for cycles among them."""

import gc
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

_P = ParamSpec("_P")
_R = TypeVar("_R")


def collector_paused(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """For a function that makes no garbage with cycles. The search would take half of its time."""

    @wraps(function)
    def paused(*arguments: _P.args, **options: _P.kwargs) -> _R:
        if not gc.isenabled():
            return function(*arguments, **options)
        try:
            gc.disable()
            return function(*arguments, **options)
        finally:
            gc.enable()

    return paused
