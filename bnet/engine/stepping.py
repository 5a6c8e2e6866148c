"""Running a long plan a stretch at a time: on all cores, with progress, and open to Ctrl-C."""

import threading
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bnet._jit import Floats
from bnet.budget import progress
from bnet.engine.contract import new_loops
from bnet.engine.leaves import LOGARITHMS
from bnet.engine.matrices import multiply_matrices, worth_matrices
from bnet.engine.plan import AXES, LEAVES, TABLES
from bnet.engine.workspace import LOADING, READING, Workspace
from bnet.threads import Workers

_LONG = 2e7  # multiply-adds from which a question gets threads and a progress bar
_SHARED = 2**19  # multiply-adds from which a step is worth sharing between threads
_STRETCH = 2**27  # multiply-adds between returns to Python: under a tenth of a second
_LOG_SLOWDOWN = 16


class Stepper:
    """Runs the plans of one question, which has so many multiply-adds in all."""

    def __init__(self, operations: float) -> None:
        self._operations = operations
        self._is_long = operations >= _LONG
        if self._is_long:
            self._local = threading.local()
            self._workers = Workers()
            self._bar = progress("bnet: eliminating", operations, "ops")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_long:
            self._workers.close()
            self._bar.close()

    def run(self, space: Workspace) -> tuple[float, bool]:
        """Like one whole `Workspace.run_stretch`."""
        work = step_operations(space)
        dense = worth_matrices(space, work)
        alone = dense | (work >= _SHARED) if self._is_long else dense
        stretch = _STRETCH / (_LOG_SLOWDOWN if space.numbers == LOGARITHMS else 1)
        space.foresee_running(self._operations * work[~dense].sum() / (work.sum() + 1))
        for first, end in _stretches(work, alone, stretch):
            operations = work[first:end].sum()
            if not alone[first]:
                space.run_stretch(operations, space.loops, first, end, 0, 1)
            elif dense[first] and not self._is_long:
                multiply_matrices(space, first)
            elif dense[first]:
                self._workers.call(partial(multiply_matrices, space, first))
            else:
                self._share(space, first, operations, stretch)
            if self._is_long:
                self._bar.update(operations)
        return space.run_stretch(0, space.loops, len(work), READING, 0, 1)

    def _share(self, space: Workspace, table: int, operations: float, stretch: float) -> None:
        parts = self._workers.count * int(1 + operations / stretch / self._workers.count)

        def run_part(part: int) -> None:
            if not hasattr(self._local, "loops"):
                self._local.loops = new_loops()
            space.run_stretch(operations / parts, self._local.loops, table, table + 1, part, parts)

        list(self._workers.map(run_part, range(parts)))


def step_operations(space: Workspace) -> Floats:
    """The multiply-adds of each step of the plan in a workspace."""
    plan, tables = space.plan, space.plan.counts[TABLES]
    bits = np.cumsum(np.log2(np.append(1, space.focus.size[plan.axes[: plan.counts[AXES]]])))
    operations: Floats = np.exp2(bits[plan.axes_end[:tables]] - bits[plan.axes_start[:tables]])
    operations[: plan.counts[LEAVES]] = 0
    return operations


def _stretches(work: Floats, alone: NDArray[np.bool_], most: float) -> Iterator[tuple[int, int]]:
    """Some steps by themselves, and those between them together. The first loads the leaves."""
    is_full = np.diff(np.cumsum(work) // most) > 0
    ends = 1 + np.flatnonzero(alone[:-1] | alone[1:] | is_full)
    return pairwise([LOADING, *ends.tolist(), len(work)])
