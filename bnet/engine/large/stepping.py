"""Running a long plan a stretch at a time: on all cores, with progress, and open to Ctrl-C."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Floats
from bnet.budget import progress
from bnet.engine import costs
from bnet.engine.large.matrices import multiply_matrices, worth_matrices
from bnet.engine.plan.plan import Plan
from bnet.engine.plan.steps import AXES, LEAVES, TABLES
from bnet.engine.run.contract import new_loops
from bnet.engine.run.executor import LOADING, READING, Executor
from bnet.engine.run.semirings import LOGARITHMS
from bnet.threads import Workers

_LOG_SLOWDOWN = 16


class Stepper:
    """Has an executor run the plans of one question, which has so many multiply-adds in all."""

    def __init__(self, executor: Executor, operations: float) -> None:
        self.executor = executor
        self._operations = operations
        self._is_long = operations >= costs.LONG
        if self._is_long:
            self._workers = Workers()
            self._bar = progress("bnet: eliminating", operations, "ops")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_long:
            self._workers.close()
            self._bar.close()

    def run(self, plan: Plan, semiring: int) -> tuple[float, bool]:
        """The logarithm of a plan's total, and whether underflow cannot have hurt."""
        executor = self.executor
        executor.start(plan, semiring)
        if self._operations < costs.STEPPED:
            return executor.run_stretch(plan.operations, LOADING, READING)
        work = _step_operations(plan)
        if executor.has_constants:
            work[plan.steps.is_constant > 0] = 0
        dense = worth_matrices(executor, work)
        alone = dense | (work >= costs.SHARED_STEP) if self._is_long else dense
        stretch = costs.STRETCH / (_LOG_SLOWDOWN if semiring == LOGARITHMS else 1)
        executor.foresee(self._operations * work[~dense].sum() / (work.sum() + 1))
        for first, end in _stretches(work, alone, stretch):
            operations = work[first:end].sum()
            if not alone[first]:
                executor.run_stretch(operations, first, end)
            elif dense[first] and not self._is_long:
                multiply_matrices(executor, first)
            elif dense[first]:
                self._workers.call(partial(multiply_matrices, executor, first))
            else:
                self._share(first, operations, stretch)
            if self._is_long:
                self._bar.update(operations)
        return executor.run_stretch(0, len(work), READING)

    def _share(self, table: int, operations: float, stretch: float) -> None:
        parts = self._workers.count * int(1 + operations / stretch / self._workers.count)

        def run_part(part: int) -> None:
            loops = new_loops()
            self.executor.run_stretch(operations / parts, table, table + 1, part, parts, loops)

        list(self._workers.map(run_part, range(parts)))


def _step_operations(plan: Plan) -> Floats:
    """The multiply-adds of each step."""
    steps, tables = plan.steps, plan.steps.counts[TABLES]
    bits = np.cumsum(np.log2(np.append(1, plan.pruned.size[steps.axes[: steps.counts[AXES]]])))
    operations: Floats = np.exp2(bits[steps.axes_end[:tables]] - bits[steps.axes_start[:tables]])
    operations[: steps.counts[LEAVES]] = 0
    return operations


def _stretches(work: Floats, alone: NDArray[np.bool_], most: float) -> Iterator[tuple[int, int]]:
    """Some steps by themselves, and those between them together. The first loads the leaves."""
    is_full = np.diff(np.cumsum(work) // most) > 0
    ends = 1 + np.flatnonzero(alone[:-1] | alone[1:] | is_full)
    return pairwise([LOADING, *ends.tolist(), len(work)])
