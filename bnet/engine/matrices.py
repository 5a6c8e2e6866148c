"""Steps as matrix products, for those that use each entry many times.

The axes in both operands and the table number the matrices. Those that are summed are the inner
dimension, and the rest are rows or columns. Reordering the axes takes a copy of all three tables,
so this pays only when the arithmetic far outweighs their size.
"""

from math import prod

import numpy as np
from numpy.typing import NDArray

from bnet._jit import Floats
from bnet.budget import current_limits
from bnet.engine.execute import table_in
from bnet.engine.leaves import PROBABILITIES
from bnet.engine.plan import step_axes
from bnet.engine.slicing import answer_entries
from bnet.engine.workspace import Workspace
from bnet.threads import stop_if_abandoned

_LEAST_WORK = 100_000  # multiply-adds
_LEAST_REUSE = 6  # multiply-adds for each entry of the three tables
_MOST_COPIED = 2**26  # entries
_AT_A_TIME = 2**32  # multiply-adds, which nothing can interrupt


def worth_matrices(space: Workspace, work: Floats) -> NDArray[np.bool_]:
    """Which steps, with so many multiply-adds each, are faster as matrix products."""
    plan = space.plan
    worth = (work >= _LEAST_WORK) & (space.numbers == PROBABILITIES)
    steps = np.flatnonzero(worth)
    copied = plan.size[steps] + plan.size[plan.left[steps]] + plan.size[plan.right[steps]]
    spare = current_limits().memory / 8 - len(space.memory) - answer_entries(space)
    table, left, right = plan.in_table[steps], plan.in_left[steps], plan.in_right[steps]
    worth[steps] = (
        (work[steps] >= _LEAST_REUSE * copied)
        & (copied <= min(spare, _MOST_COPIED))
        & (plan.maximises[steps] == 0)
        & ((table ^ left ^ right) == (table & left & right))  # No axis is in one table alone.
    )
    return worth


def multiply_matrices(space: Workspace, step: int) -> None:
    """Compute one table."""
    plan = space.plan
    lengths = space.focus.size[step_axes(plan, step)].tolist()
    table, left, right = (int(mask[step]) for mask in (plan.in_table, plan.in_left, plan.in_right))

    def axes(mask: int) -> list[int]:
        return [axis for axis in reversed(range(len(lengths))) if mask >> axis & 1]

    def arranged(number: int, mask: int, *groups: list[int]) -> Floats:
        own = axes(mask)
        entries = table_in(space.memory, plan, number).reshape([lengths[axis] for axis in own])
        return entries.transpose([own.index(axis) for group in groups for axis in group])

    def matrices(number: int, mask: int, *groups: list[int]) -> Floats:
        shape = [prod(lengths[axis] for axis in group) for group in groups]
        return arranged(number, mask, *groups).reshape(shape)

    batch, inner = axes(table & left & right), axes(left & ~table)
    rows, columns = axes(table & ~right), axes(table & ~left)
    first = matrices(plan.left[step], left, batch, rows, inner)
    second = matrices(plan.right[step], right, batch, inner, columns)
    product = np.empty((*first.shape[:2], second.shape[2]))
    height = max(1, _AT_A_TIME // second.size)
    for start in range(0, first.shape[1], height):
        stop_if_abandoned()
        np.matmul(first[:, start : start + height], second, out=product[:, start : start + height])
    result = arranged(step, table, batch, rows, columns)
    result[...] = product.reshape(result.shape)
