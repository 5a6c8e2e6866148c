"""Plan a question about Gaussian nodes: their groups, what solving costs, and where results go."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bnet._jit import Kernel
from bnet.arrays import Ints
from bnet.engine.gaussian.equations import Equations, family_width
from bnet.engine.gaussian.groups import (
    NONE,
    Groups,
    Tree,
    clique_span,
    clique_width,
    collect_groups,
    eliminate,
    hidden_span,
    mark_ancestors,
    member_span,
    scope_span,
)
from bnet.engine.gaussian.stoppable import run_stoppable

_TURNS_PER_NODE = 600  # Setting up a small front takes as long as this many multiply-adds.
_BEYOND_ANY_MEMORY = 1e18


class Offsets(NamedTuple):
    """Where each group's and each hidden node's numbers start. The last entries are the totals.

    A *slot* holds a group's means and factors for one combination of its discrete parents. A group
    that is not wanted reuses one slot for all. A front takes its clique's width squared, and that
    width again for each row of data.
    """

    table_start: Ints
    mean_start: Ints
    factor_start: Ints
    square_start: Ints
    width_start: Ints


class Costs(NamedTuple):
    """The multiply-adds of solving every group."""

    turns: float
    turns_per_row: float
    costliest_group: int


class GroupPlan(NamedTuple):
    """All that solving needs but the values observed."""

    tree: Tree
    groups: Groups
    layout: Offsets
    costs: Costs
    stopped_at: int
    """NONE, or the node whose clique grew too wide. Then the plan is empty."""


class _Buffer(NamedTuple):
    """Arrays laid end to end, because a kernel cannot return any. What does not fit is left out."""

    entries: Ints
    starts: Ints


_GROUPS_FROM = len(Tree._fields)
_OFFSETS_FROM = _GROUPS_FROM + len(Groups._fields)
_ARRAYS = _OFFSETS_FROM + len(Offsets._fields)


def plan_groups(equations: Equations, roles: Ints, states: Ints, widest: int) -> GroupPlan:
    """Plan for these `roles`, which get changed, and `states`: NONE where a variable is free."""
    turns = 20 * (len(roles) + len(equations.parents))
    kernel, room = _FIND_PLAN.for_work(turns), turns + len(equations.discrete_parents) + 2**12
    while True:  # A second time only for wide cliques, which cost far more to solve than to plan.
        buffer = _Buffer(np.empty(room, np.int64), np.zeros(_ARRAYS + 1, np.int64))
        numbers = run_stoppable(kernel, equations, roles, states, widest, buffer)
        if (needed := buffer.starts.item(-1)) <= room:
            break
        room = needed
    arrays = [buffer.entries[start:end] for start, end in pairwise(buffer.starts.tolist())]
    tree, groups = Tree(*arrays[:_GROUPS_FROM]), Groups(*arrays[_GROUPS_FROM:_OFFSETS_FROM])
    offsets, costs = Offsets(*arrays[_OFFSETS_FROM:]), Costs(*numbers[:3])
    return GroupPlan(tree, groups, offsets, costs, int(numbers[3]))


def factor_span(plan: GroupPlan, node: int, slot: int) -> slice:
    """The place of a node's entries in a solution's factors."""
    width = clique_width(plan.tree, node)
    start = plan.layout.factor_start[node] + slot * width
    return slice(start, start + width)


def number_columns(plan: GroupPlan, node: int, columns: Ints) -> None:
    """Give each node of a node's clique its position there."""
    clique = plan.tree.nodes[clique_span(plan.tree, node)]
    for column in range(len(clique)):
        columns[clique[column]] = column


def _find_plan(
    equations: Equations, roles: Ints, states: Ints, widest: int, buffer: _Buffer, stop: Ints
) -> tuple[float, float, int, int]:
    """Put a `GroupPlan`'s arrays into the buffer. Returns its costs, and `stopped_at`."""
    mark_ancestors(equations, roles)
    tree, order, stopped_at = eliminate(equations, roles, widest, stop)
    if stopped_at != NONE:
        order, roles = order[:0], np.zeros(len(roles), np.int64)
    groups = collect_groups(equations, tree, order, roles, states)
    offsets, costs = _lay_out(equations, tree, groups), _count_costs(equations, tree, groups)
    for number, array in enumerate(tree[:] + groups[:] + offsets[:]):
        _put(buffer, number, array)
    return costs.turns, costs.turns_per_row, costs.costliest_group, stopped_at


def _put(buffer: _Buffer, number: int, array: Ints) -> None:
    start = buffer.starts[number]
    buffer.starts[number + 1] = start + len(array)
    for at in range(min(len(array), len(buffer.entries) - start)):
        buffer.entries[start + at] = array[at]


def _count_combinations(equations: Equations, groups: Groups, group: int) -> float:
    combinations = 1.0
    for parent in groups.scopes[scope_span(groups, group)]:
        combinations = min(combinations * equations.state_counts[parent], 1e200)
    return combinations


def _lay_out(equations: Equations, tree: Tree, groups: Groups) -> Offsets:
    size, count = len(groups.group_of), len(groups.hidden_end)
    table_start = np.zeros(count + 1, np.int64)
    mean_start, factor_start = np.zeros(size + 1, np.int64), np.zeros(size + 1, np.int64)
    for group in range(count):
        combinations = _count_combinations(equations, groups, group)
        slots = combinations if groups.is_wanted[group] else 1.0
        table_start[group + 1] = _capped(table_start[group] + combinations)
        for node in groups.members[hidden_span(groups, group)]:
            mean_start[node], factor_start[node] = mean_start[size], factor_start[size]
            mean_start[size] = _capped(mean_start[size] + slots)
            factor_start[size] = _capped(factor_start[size] + slots * clique_width(tree, node))
    square_start, width_start = _place_fronts(tree, groups)
    return Offsets(table_start, mean_start, factor_start, square_start, width_start)


def _capped(count: float) -> int:
    return int(min(count, _BEYOND_ANY_MEMORY))


def _place_fronts(tree: Tree, groups: Groups) -> tuple[Ints, Ints]:
    """The fronts' offsets, by free lists: one that has been merged leaves its place to another.

    Widths are rounded up to size classes, each half as large again as the last.
    """
    size = len(groups.group_of)
    square_start, width_start = np.zeros(size + 1, np.int64), np.zeros(size + 1, np.int64)
    free, next_free = np.full(64, NONE), np.full(size, NONE)
    size_classes = np.zeros(size, np.int64)
    for group in range(len(groups.hidden_end)):
        for node in groups.members[hidden_span(groups, group)]:
            room = 1
            while room < clique_width(tree, node):
                room, size_classes[node] = room + room // 2 + 1, size_classes[node] + 1
            place = free[size_classes[node]] if free[size_classes[node]] != NONE else size
            square_start[node], width_start[node] = square_start[place], width_start[place]
            if place == size:
                square_start[size] += room * room
                width_start[size] += room
            else:
                free[size_classes[node]] = next_free[place]
            element = tree.first_input[node]
            while element != NONE:
                if element >= size:
                    size_class = size_classes[element - size]
                    next_free[element - size], free[size_class] = free[size_class], element - size
                element = tree.next_input[element]
    return square_start, width_start


def _count_costs(equations: Equations, tree: Tree, groups: Groups) -> Costs:
    """An element's height is the number of equations that it hands on."""
    size = len(groups.group_of)
    heights = np.full(2 * size, 1)
    turns = turns_per_row = most = 0.0
    costliest = NONE
    for group in range(len(groups.hidden_end)):
        combinations, before = _count_combinations(equations, groups, group), turns
        for node in groups.members[member_span(groups, group)]:
            width = clique_width(tree, node)
            height, tallest, element = 0, 0, tree.first_input[node]
            while element != NONE:
                height, tallest = height + heights[element], max(tallest, heights[element])
                element = tree.next_input[element]
            heights[size + node] = min(height, width) - 1
            # The tallest input is only copied. Each other row is rotated along the clique.
            rotations = (height - tallest + 1) * width
            terms = family_width(equations, node)
            turns += combinations * (rotations * width + _TURNS_PER_NODE)
            turns_per_row += combinations * (rotations + terms)
        if turns - before > most:
            most, costliest = turns - before, group
    return Costs(turns, turns_per_row, costliest)


_FIND_PLAN = Kernel(_find_plan, "the grouping of Gaussian nodes", hot=True)
