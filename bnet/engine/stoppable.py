"""Ctrl-C for a compiled kernel that cannot be run a stretch at a time.

Python takes a signal only between its own instructions. So a long kernel runs in another thread,
and looks now and then at a flag that this one raises when it is interrupted.
"""

from collections.abc import Callable

import numpy as np

from bnet._jit import Ints
from bnet.threads import Workers

_LONG = 1e7  # turns of an inner loop


def run_stoppable(
    turns: float, stop: Ints, kernel: Callable[..., None], *arguments: object
) -> None:
    """Call a kernel that returns soon after ``stop[0]`` is set. It may overflow in silence."""

    def run() -> None:
        with np.errstate(all="ignore"):
            kernel(*arguments)

    if turns < _LONG:
        return run()
    try:
        with Workers() as workers:
            return workers.call(run)
    finally:
        stop[0] = 1
