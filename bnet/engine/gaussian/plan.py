"""Plan a question about Gaussian nodes: their groups, what solving costs, and where results go."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bnet._jit import Kernel
from bnet.arrays import Floats, Ints
from bnet.engine.gaussian.groups import (
    NONE,
    Equations,
    Groups,
    Tree,
    collect_groups,
    eliminate,
    mark_ancestors,
)
from bnet.engine.gaussian.stoppable import run_stoppable

_TURNS_PER_NODE = 600  # Setting up a small front takes as long as this many multiply-adds.
_BEYOND_ANY_MEMORY = 1e18


class Layout(NamedTuple):
    """Where each group's and each hidden node's numbers start. The last entries are the totals.

    A group that is not wanted reuses one slot for all its combinations. A front has its clique's
    width squared, and that width again for each row of data.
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
    tree: Tree
    groups: Groups
    layout: Layout
    costs: Costs
    stopped_at: int
    """NONE, or the node whose clique grew too wide. Then the plan is empty."""


class _Packed(NamedTuple):
    """A plan as the kernel hands it back."""

    entries: Ints
    """The arrays of the tree, the groups and the layout, end to end, if there is room for all."""
    starts: Ints
    figures: Floats
    """The costs, then `stopped_at`."""


_GROUPS_FROM = len(Tree._fields)
_LAYOUT_FROM = _GROUPS_FROM + len(Groups._fields)
_ARRAYS = _LAYOUT_FROM + len(Layout._fields)


def plan_groups(equations: Equations, roles: Ints, states: Ints, widest: int) -> GroupPlan:
    """Plan for these `roles`, which get changed, and `states`: NONE where a variable is free."""
    turns = 20 * (len(roles) + len(equations.parents))
    kernel, room = _find_plan.for_work(turns), 2 * turns + len(equations.switches) + 2**12
    while True:  # A second time only for wide cliques, which cost far more to solve than to plan.
        packed = _Packed(np.empty(room, np.int64), np.zeros(_ARRAYS + 1, np.int64), np.empty(4))
        stop = np.zeros(1, np.int64)
        run_stoppable(stop, kernel, equations, roles, states, widest, packed, stop)
        starts = packed.starts.tolist()
        if starts[-1] <= room:
            break
        room = starts[-1]
    arrays = [packed.entries[start:end] for start, end in pairwise(starts)]
    fixed_turns, turns_per_row, costliest_group, stopped_at = packed.figures.tolist()
    return GroupPlan(
        Tree._make(arrays[:_GROUPS_FROM]),
        Groups._make(arrays[_GROUPS_FROM:_LAYOUT_FROM]),
        Layout._make(arrays[_LAYOUT_FROM:]),
        Costs(fixed_turns, turns_per_row, int(costliest_group)),
        int(stopped_at),
    )


def find_plan(
    equations: Equations, roles: Ints, states: Ints, widest: int, packed: _Packed, stop: Ints
) -> None:
    mark_ancestors(equations, roles)
    tree, order, stopped_at = eliminate(equations, roles, widest, stop)
    if stopped_at != NONE:
        order, roles = order[:0], np.zeros(len(roles), np.int64)
    groups = collect_groups(equations, tree, order, roles, states)
    figures = packed.figures
    figures[0], figures[1], figures[2] = count_costs(equations, tree, groups)
    figures[3] = stopped_at
    for number, array in enumerate(tree[:] + groups[:] + lay_out(equations, tree, groups)[:]):
        start = packed.starts[number]
        packed.starts[number + 1] = start + len(array)
        for at in range(min(len(array), len(packed.entries) - start)):
            packed.entries[start + at] = array[at]


# These return slices, because a function that returns a view has to count references.
def clique_span(tree: Tree, node: int) -> slice:
    element = len(tree.first_input) + node
    return slice(tree.start[element], tree.end[element])


def hidden_span(groups: Groups, group: int) -> slice:
    return slice(groups.member_start[group], groups.hidden_end[group])


def clique_width(tree: Tree, node: int) -> int:
    element = len(tree.first_input) + node
    return int(tree.end[element] - tree.start[element])


def count_combinations(equations: Equations, groups: Groups, group: int) -> float:
    combinations = 1.0
    for switch in groups.scopes[groups.scope_start[group] : groups.scope_start[group + 1]]:
        combinations = min(combinations * equations.state_counts[switch], 1e200)
    return combinations


def lay_out(equations: Equations, tree: Tree, groups: Groups) -> Layout:
    size, count = len(groups.group_of), len(groups.hidden_end)
    table_start = np.zeros(count + 1, np.int64)
    mean_start, factor_start = np.zeros(size + 1, np.int64), np.zeros(size + 1, np.int64)
    for group in range(count):
        combinations = count_combinations(equations, groups, group)
        slots = combinations if groups.is_wanted[group] else 1.0
        table_start[group + 1] = capped(table_start[group] + combinations)
        for node in groups.members[hidden_span(groups, group)]:
            mean_start[node], factor_start[node] = mean_start[size], factor_start[size]
            mean_start[size] = capped(mean_start[size] + slots)
            factor_start[size] = capped(factor_start[size] + slots * clique_width(tree, node))
    square_start, width_start = place_fronts(tree, groups)
    return Layout(table_start, mean_start, factor_start, square_start, width_start)


def capped(count: float) -> int:
    return int(min(count, _BEYOND_ANY_MEMORY))


def place_fronts(tree: Tree, groups: Groups) -> tuple[Ints, Ints]:
    """Give each front a place that an earlier one of about its width has left, or a new one."""
    size = len(groups.group_of)
    square_start, width_start = np.zeros(size + 1, np.int64), np.zeros(size + 1, np.int64)
    vacated, next_vacated = np.full(64, NONE), np.full(size, NONE)
    grades = np.zeros(size, np.int64)
    for group in range(len(groups.hidden_end)):
        for node in groups.members[hidden_span(groups, group)]:
            room = 1
            while room < clique_width(tree, node):
                room, grades[node] = room + room // 2 + 1, grades[node] + 1
            place = vacated[grades[node]] if vacated[grades[node]] != NONE else size
            square_start[node], width_start[node] = square_start[place], width_start[place]
            if place == size:
                square_start[size] += room * room
                width_start[size] += room
            else:
                vacated[grades[node]] = next_vacated[place]
            element = tree.first_input[node]
            while element != NONE:
                if element >= size:
                    grade = grades[element - size]
                    next_vacated[element - size], vacated[grade] = vacated[grade], element - size
                element = tree.next_input[element]
    return square_start, width_start


def count_costs(equations: Equations, tree: Tree, groups: Groups) -> Costs:
    size = len(groups.group_of)
    heights = np.full(2 * size, 1)
    turns = turns_per_row = most = 0.0
    costliest = NONE
    for group in range(len(groups.hidden_end)):
        combinations, before = count_combinations(equations, groups, group), turns
        for node in groups.members[groups.member_start[group] : groups.member_start[group + 1]]:
            width = clique_width(tree, node)
            height, tallest, element = 0, 0, tree.first_input[node]
            while element != NONE:
                height, tallest = height + heights[element], max(tallest, heights[element])
                element = tree.next_input[element]
            heights[size + node] = min(height, width) - 1
            # The tallest input is only copied. Each other row is rotated along the clique.
            rotations = (height - tallest + 1) * width
            terms = equations.parent_start[node + 1] - equations.parent_start[node] + 1
            turns += combinations * (rotations * width + _TURNS_PER_NODE)
            turns_per_row += combinations * (rotations + terms)
        if turns - before > most:
            most, costliest = turns - before, group
    return Costs(turns, turns_per_row, costliest)


_find_plan = Kernel(find_plan, "the grouping of Gaussian nodes", hot=True)
