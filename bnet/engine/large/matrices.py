"""Steps as matrix products, for those that use each entry many times.

The axes in both operands and the table number the matrices. Those that are summed are the inner
dimension, and the rest are rows or columns. Reordering the axes takes a copy of all three tables,
so this pays only when the arithmetic far outweighs their size.
"""

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Floats
from bnet.budget import current_limits
from bnet.engine import costs
from bnet.engine.plan.steps import step_views
from bnet.engine.run.executor import Executor
from bnet.engine.run.semirings import PROBABILITIES
from bnet.threads import stop_if_abandoned

_MOST_COPIED = 2**26  # entries


def worth_matrices(run: Executor, work: Floats) -> NDArray[np.bool_]:
    """Which steps, with so many multiply-adds each, are faster as matrix products."""
    steps, size = run.plan.steps, run.plan.steps.size
    worth = (work >= costs.MATRIX_STEP) & (run.semiring == PROBABILITIES)
    large = np.flatnonzero(worth)
    copied = size[large] + size[steps.left[large]] + size[steps.right[large]]
    spare = current_limits().memory / 8 - len(run.memory) - run.plan.answer_entries()
    table, left, right = steps.in_table[large], steps.in_left[large], steps.in_right[large]
    worth[large] = (
        (work[large] >= costs.MATRIX_REUSE * copied)
        & (copied <= min(spare, _MOST_COPIED))
        & (steps.maximises[large] == 0)
        & ((table ^ left ^ right) == (table & left & right))  # No axis is in one table alone.
    )
    return worth


def multiply_matrices(run: Executor, step: int) -> None:
    """Compute one table."""
    table, left, right = step_views(run.memory, run.plan.steps, step, run.plan.pruned.size)
    in_table, in_left, in_right = (np.array(each.shape) > 1 for each in (table, left, right))
    batch, inner = in_table & in_left & in_right, ~in_table
    rows, columns = ~in_right, ~in_left

    first = _as_matrices(left, batch, rows, inner)
    second = _as_matrices(right, batch, inner, columns)
    product = np.empty((*first.shape[:2], second.shape[2]))
    height = max(1, costs.MATRIX_STRETCH // second.size)
    for start in range(0, first.shape[1], height):
        stop_if_abandoned()
        np.matmul(first[:, start : start + height], second, out=product[:, start : start + height])
    result = _grouped(table, batch, rows, columns)
    result[...] = product.reshape(result.shape)


def _grouped(table: Floats, *groups: NDArray[np.bool_]) -> Floats:
    """A view with the marked axes of each group in turn. The others have length one."""
    others = ~np.logical_or.reduce(groups)
    return table.transpose(np.concatenate([each.nonzero()[0] for each in (*groups, others)]))


def _as_matrices(table: Floats, *groups: NDArray[np.bool_]) -> Floats:
    return _grouped(table, *groups).reshape([np.prod(table.shape, where=each) for each in groups])
