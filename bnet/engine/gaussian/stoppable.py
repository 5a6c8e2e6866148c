"""Ctrl-C for a compiled kernel that cannot be run a stretch at a time.

A long call goes on in another thread after Ctrl-C. One that could go on for minutes looks now and
then at a flag, which this thread raises when it is interrupted.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

_Result = TypeVar("_Result")


def run_stoppable(kernel: Callable[..., _Result], *arguments: object) -> _Result:
    """Call a kernel with a further argument, `stop`. It returns soon after ``stop[0]`` is set.

    It may overflow in silence.
    """
    stop = np.zeros(1, np.int64)
    try:
        with np.errstate(all="ignore"):
            return kernel(*arguments, stop)
    except BaseException:
        stop[0] = 1
        raise
