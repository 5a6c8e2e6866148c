"""Ctrl-C for a compiled kernel that cannot be run a stretch at a time.

A long call goes on in another thread after Ctrl-C. One that could go on for minutes looks now and
then at a flag, which this thread raises when it is interrupted.
"""

from collections.abc import Callable

import numpy as np

from bnet.arrays import Ints


def run_stoppable(stop: Ints, kernel: Callable[..., None], *arguments: object) -> None:
    """Call a kernel that returns soon after ``stop[0]`` is set. It may overflow in silence."""
    try:
        with np.errstate(all="ignore"):
            kernel(*arguments)
    except BaseException:
        stop[0] = 1
        raise
