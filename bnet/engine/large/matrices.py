"""Steps as matrix products, for those that use each entry many times.

The axes in both operands and the table number the matrices. Those that are summed are the inner
dimension, and the rest are rows or columns. Reordering the axes takes a copy of all three tables,
so this pays only when the arithmetic far outweighs their size.
"""

from math import prod

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Floats
from bnet.budget import current_limits
from bnet.engine import costs
from bnet.engine.plan.steps import step_axes, table_in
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
    steps = run.plan.steps
    lengths = run.plan.pruned.size[step_axes(steps, step)].tolist()
    table, left, right = (
        int(mask[step]) for mask in (steps.in_table, steps.in_left, steps.in_right)
    )

    def axes(mask: int) -> list[int]:
        return [axis for axis in reversed(range(len(lengths))) if mask >> axis & 1]

    def arranged(number: int, mask: int, *groups: list[int]) -> Floats:
        own = axes(mask)
        entries = table_in(run.memory, steps, number).reshape([lengths[axis] for axis in own])
        return entries.transpose([own.index(axis) for group in groups for axis in group])

    def matrices(number: int, mask: int, *groups: list[int]) -> Floats:
        shape = [prod(lengths[axis] for axis in group) for group in groups]
        return arranged(number, mask, *groups).reshape(shape)

    batch, inner = axes(table & left & right), axes(left & ~table)
    rows, columns = axes(table & ~right), axes(table & ~left)
    first = matrices(steps.left[step], left, batch, rows, inner)
    second = matrices(steps.right[step], right, batch, inner, columns)
    product = np.empty((*first.shape[:2], second.shape[2]))
    height = max(1, costs.MATRIX_STRETCH // second.size)
    for start in range(0, first.shape[1], height):
        stop_if_abandoned()
        np.matmul(first[:, start : start + height], second, out=product[:, start : start + height])
    result = arranged(step, table, batch, rows, columns)
    result[...] = product.reshape(result.shape)
