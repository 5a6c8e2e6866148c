"""From an order of elimination to the forward steps of a plan.

This is bucket elimination. A table waits in the bucket of its first variable to go. A bucket's
tables are multiplied in pairs, small ones first, and a step eliminates every variable that no
other table holds.
"""

from typing import NamedTuple

from bnet._jit.sorting import sort_descending
from bnet.arrays import Ints
from bnet.engine.model import Model, Tables, integers, source_scope
from bnet.engine.plan.prune import KEPT, MAXIMISED, SOURCES, PrunedModel
from bnet.engine.plan.steps import (
    AXES,
    FORWARD,
    LEAVES,
    ONE,
    ORDERED,
    RESULT,
    ROOTS,
    TABLES,
    Steps,
    table_room,
    table_scope,
)

_PARTNERS = 8  # how many of a bucket's tables are tried as the partner of its smallest
_SMALL = 32  # below this size the choice of a partner saves less than it costs


class Buckets(NamedTuple):
    """The bookkeeping of elimination."""

    rank: Ints  # by variable: its place in the order
    holders: Ints  # by variable: how many waiting tables hold it
    smallest: Ints  # by variable: the smallest table that has held it
    first: Ints  # by variable: the first table in its bucket, or -1
    following: Ints  # by table: the next in its bucket
    operands: Ints  # the tables of one bucket, largest first


def new_buckets(variables: int, likelihoods: int) -> Buckets:
    """Room for any plan with up to this many likelihoods."""
    tables = table_room(variables, likelihoods)
    return Buckets(
        rank=integers(variables),
        holders=integers(variables),
        smallest=integers(variables),
        first=integers(variables),
        following=integers(tables),
        operands=integers(variables + likelihoods + 1),
    )


def add_forward_steps(
    model: Model, likelihoods: Tables, pruned: PrunedModel, buckets: Buckets, steps: Steps
) -> float:
    """Fill in the tables of a plan from its order, and return their multiply-adds."""
    order = steps.order[: steps.counts[ORDERED]]
    for rank, variable in enumerate(order):
        buckets.rank[variable] = rank
        buckets.holders[variable] = 0
        buckets.first[variable] = buckets.smallest[variable] = -1
    steps.counts[TABLES] = 1
    steps.counts[AXES] = steps.counts[ROOTS] = 0
    steps.counts[RESULT] = ONE
    steps.size[ONE] = 1

    operations = 0.0
    for source in pruned.sources[: pruned.counts[SOURCES]]:
        leaf = _add_leaf(source, source_scope(model, likelihoods, source), pruned, buckets, steps)
        operations += steps.size[leaf]
        _put_in_bucket(leaf, buckets, steps)
    steps.counts[LEAVES] = steps.counts[TABLES]

    for variable in order:
        if buckets.first[variable] >= 0:
            operations += _empty_bucket(variable, pruned, buckets, steps)
    steps.counts[FORWARD] = steps.counts[TABLES]
    return operations


def _add_leaf(source: int, scope: Ints, pruned: PrunedModel, buckets: Buckets, steps: Steps) -> int:
    leaf = int(steps.counts[TABLES])
    start = end = steps.counts[AXES]
    size = 1
    for variable in scope:
        if pruned.size[variable] > 1:
            place = end
            while place > start and buckets.rank[steps.axes[place - 1]] < buckets.rank[variable]:
                steps.axes[place] = steps.axes[place - 1]
                place -= 1
            steps.axes[place] = variable
            end += 1
            size *= pruned.size[variable]
            buckets.holders[variable] += 1
    steps.left[leaf] = source
    steps.size[leaf] = size
    steps.axes_start[leaf] = steps.scope_start[leaf] = start
    steps.axes_end[leaf] = steps.scope_end[leaf] = steps.counts[AXES] = end
    steps.counts[TABLES] += 1
    return leaf


def _put_in_bucket(table: int, buckets: Buckets, steps: Steps) -> None:
    start, end = steps.scope_start[table], steps.scope_end[table]
    if start == end:
        steps.roots[steps.counts[ROOTS]] = table
        steps.counts[ROOTS] += 1
    else:
        variable = steps.axes[end - 1]
        buckets.following[table] = buckets.first[variable]
        buckets.first[variable] = table


def _empty_bucket(variable: int, pruned: PrunedModel, buckets: Buckets, steps: Steps) -> float:
    """Multiply the tables of a bucket, and pass the product on."""
    role = pruned.role[variable]
    operands = buckets.operands
    count, table = 0, buckets.first[variable]
    while table >= 0:
        operands[count] = table
        count, table = count + 1, buckets.following[table]
    if role == KEPT and steps.counts[RESULT] != ONE:
        operands[count] = steps.counts[RESULT]
        count += 1
    sort_descending(operands[:count], steps.size)
    if count == 1 and role != KEPT:
        operands[1] = ONE
        count = 2

    operations = 0.0
    while count > 1:
        if count > 2 and steps.size[operands[0]] > _SMALL:
            _choose_partner(operands[:count], pruned, buckets, steps)
        product = steps.counts[TABLES]
        operations += _add_step(
            operands[count - 2], operands[count - 1], role, pruned, buckets, steps
        )
        count -= 1
        place = count - 1
        while place > 0 and steps.size[operands[place - 1]] < steps.size[product]:
            operands[place] = operands[place - 1]
            place -= 1
        operands[place] = product

    if role == KEPT:
        steps.counts[RESULT] = steps.marginal[variable] = operands[0]
    else:
        _put_in_bucket(operands[0], buckets, steps)
    return operations


def _choose_partner(operands: Ints, pruned: PrunedModel, buckets: Buckets, steps: Steps) -> None:
    """Move next to the last table the one whose product with it is smallest."""
    last = len(operands) - 1
    scope = table_scope(steps, operands[last])
    best, least = last - 1, 0
    for place in range(last - 1, max(last - 1 - _PARTNERS, -1), -1):
        size = steps.size[operands[place]]
        cursor, end = steps.scope_start[operands[place]], steps.scope_end[operands[place]]
        for variable in scope:
            while cursor < end and buckets.rank[steps.axes[cursor]] > buckets.rank[variable]:
                cursor += 1
            if cursor == end or steps.axes[cursor] != variable:
                size *= pruned.size[variable]
        if least == 0 or size < least:
            best, least = place, size
    for place in range(best, last - 1):
        operands[place], operands[place + 1] = operands[place + 1], operands[place]


def _add_step(
    left: int, right: int, role: int, pruned: PrunedModel, buckets: Buckets, steps: Steps
) -> int:
    """Add the product of two tables, without the variables of this role that only they hold."""
    table = steps.counts[TABLES]
    steps.counts[TABLES] += 1
    steps.left[table], steps.right[table] = left, right
    steps.maximises[table] = role == MAXIMISED
    _merge_scopes(table, buckets, steps)

    start = end = steps.axes_end[table]
    in_both = steps.in_left[table] & steps.in_right[table]
    in_table, size, operations = 0, 1, 1
    for axis in range(start - steps.axes_start[table]):
        variable = steps.axes[steps.axes_start[table] + axis]
        operations *= pruned.size[variable]
        buckets.holders[variable] -= in_both >> axis & 1
        if buckets.holders[variable] > 1 or pruned.role[variable] != role or role == KEPT:
            in_table |= 1 << axis
            size *= pruned.size[variable]
            steps.axes[end] = variable
            end += 1
    steps.in_table[table], steps.size[table] = in_table, size
    steps.scope_start[table] = start
    steps.scope_end[table] = steps.counts[AXES] = end
    return operations


def _merge_scopes(table: int, buckets: Buckets, steps: Steps) -> None:
    """A step's axes are those of its two operands, merged in order."""
    one, other = steps.left[table], steps.right[table]
    left, left_end = steps.scope_start[one], steps.scope_end[one]
    right, right_end = steps.scope_start[other], steps.scope_end[other]
    start = steps.counts[AXES]
    in_left = in_right = axis = 0
    while left < left_end or right < right_end:
        left_rank = buckets.rank[steps.axes[left]] if left < left_end else -1
        right_rank = buckets.rank[steps.axes[right]] if right < right_end else -1
        from_left, from_right = int(left_rank >= right_rank), int(right_rank >= left_rank)
        steps.axes[start + axis] = steps.order[max(left_rank, right_rank)]
        in_left |= from_left << axis
        in_right |= from_right << axis
        left, right, axis = left + from_left, right + from_right, axis + 1
    steps.in_left[table], steps.in_right[table] = in_left, in_right
    steps.axes_start[table], steps.axes_end[table] = start, start + axis
