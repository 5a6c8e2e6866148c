"""The expected moments of each Gaussian family over many rows: the E-step of linked nodes.

A family's expected products are those of its posterior means, row by row, plus its posterior
covariance. Both are rotated into a triangular root, so that nothing is ever squared. A clique's
covariance has a root that follows from that of the next clique, in one pass backwards.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from bnet._jit import Kernel
from bnet.arrays import Floats, Ints
from bnet.engine.gaussian.groups import NONE, Equations
from bnet.engine.gaussian.plan import GroupPlan, clique_span, clique_width, hidden_span
from bnet.engine.gaussian.solve import (
    Solution,
    absorb,
    exact_sum,
    factor_span,
    parameter_span,
    set_states,
)


class Sums(NamedTuple):
    """A block for each row of each node's parameters. Its family is the parents, then the node.

    A block holds a weight, the means, what rounding left out of them, and the root.
    """

    start: Ints
    blocks: Floats


class Posteriors(NamedTuple):
    """Some rows, for which every node is observed or wanted."""

    solution: Solution
    known: Floats
    """Nodes x rows: the values of the nodes that are not hidden."""
    shares: Floats
    """The rows' weights for each combination of each group in turn, and then for the constants."""


class _Workspace(NamedTuple):
    states: Ints
    columns: Ints
    root_start: Ints
    roots: Floats
    """Of the covariance of each hidden node's clique."""
    row: Floats


def new_sums(equations: Equations) -> Sums:
    """The sums over no rows."""
    sizes = np.diff(equations.parameter_start) * (np.diff(equations.parent_start) + 2)
    return Sums(np.append(0, sizes.cumsum()), np.zeros(sizes.sum()))


def sums_of(equations: Equations, sums: Sums, node: int) -> tuple[Floats, Floats, Floats]:
    """A node's weights, means and roots, with one of each for each row of its parameters."""
    width = _family_width(equations, node)
    blocks = sums.blocks[sums.start[node] : sums.start[node + 1]].reshape(-1, (width + 1) ** 2)
    roots = blocks[:, 1 + 2 * width :].reshape(-1, width, width)
    return blocks[:, 0], blocks[:, 1 : 1 + width], roots


def add_rows(
    equations: Equations, plan: GroupPlan, states: Ints, posteriors: Posteriors, sums: Sums
) -> None:
    """Add some rows to the sums."""
    size, rows = posteriors.known.shape
    starts = np.zeros(size + 1, np.int64)
    np.cumsum((plan.tree.end[size:] - plan.tree.start[size:]) ** 2, out=starts[1:])
    columns, roots = np.empty(size, np.int64), np.empty(starts[-1])
    work = _Workspace(states.copy(), columns, starts, roots, np.empty(size))
    turns = plan.costs.turns / 3 + 30 * rows * plan.costs.turns_per_row
    with np.errstate(all="ignore"):
        _ADD_GROUPS.for_work(turns)(equations, plan, posteriors, work, sums)


def _add_groups(
    equations: Equations, plan: GroupPlan, posteriors: Posteriors, work: _Workspace, sums: Sums
) -> None:
    groups, tree, table_start = plan.groups, plan.tree, plan.layout.table_start
    size = len(groups.group_of)
    for node in range(size):
        if groups.group_of[node] == NONE:
            block = _block(equations, node, work.states, sums)
            _add_means(equations, plan, node, table_start[-1], posteriors, work.row, block)
    for group in range(len(groups.hidden_end)):
        scope = groups.scopes[groups.scope_start[group] : groups.scope_start[group + 1]]
        for line in range(table_start[group], table_start[group + 1]):
            weight, slot = 0.0, line - table_start[group]
            for share in posteriors.shares[line]:
                weight += share
            if weight == 0:
                continue
            set_states(equations, scope, slot, work.states)
            for node in groups.members[groups.member_start[group] : groups.member_start[group + 1]]:
                block = _block(equations, node, work.states, sums)
                _add_means(equations, plan, node, line, posteriors, work.row, block)
            for node in groups.members[hidden_span(groups, group)][::-1]:
                factor = posteriors.solution.factors[factor_span(plan, node, slot)]
                _find_root(plan, node, factor, work)
                # A family's hidden members are all in the clique that took in its equation.
                element = tree.first_input[node]
                while element != NONE:
                    if element < size:
                        block = _block(equations, element, work.states, sums)
                        _add_covariance(equations, plan, element, node, weight, work, block)
                    element = tree.next_input[element]


def _add_means(
    equations: Equations,
    plan: GroupPlan,
    node: int,
    line: int,
    posteriors: Posteriors,
    row: Floats,
    block: Floats,
) -> None:
    """Welford's update. The means carry their rounding errors, so that offsets cost no digits."""
    width, shares = _family_width(equations, node), posteriors.shares[line]
    means, errors, gaps = block[1 : 1 + width], block[1 + width : 1 + 2 * width], row[:width]
    root = block[1 + 2 * width :].reshape(width, width)
    slot = line - plan.layout.table_start[plan.groups.group_of[node]]
    for at in range(len(shares)):
        if shares[at] == 0:
            continue
        total = block[0] + shares[at]
        old, new = block[0] / total, shares[at] / total
        block[0], scale = total, sqrt(old * shares[at])
        for column in range(width):
            member = _member(equations, node, column)
            value = posteriors.known[member, at]
            if plan.tree.first_input[member] != NONE:
                value = posteriors.solution.means[plan.layout.mean_start[member] + slot, at]
            gap = value - means[column] - errors[column]
            if new > old:
                means[column], errors[column] = exact_sum(value, -old * gap)
            else:
                means[column], errors[column] = exact_sum(means[column], errors[column] + new * gap)
            gaps[column] = scale * gap
        absorb(root, gaps, row[:0])


def _find_root(plan: GroupPlan, node: int, factor: Floats, work: _Workspace) -> None:
    """A node is its own noise, plus multiples of the others, which are all in the next clique."""
    clique, root = plan.tree.nodes[clique_span(plan.tree, node)], _clique_root(plan, node, work)
    root[:] = 0.0
    root[0, 0] = factor[0]
    if len(clique) > 1:
        _number_columns(plan, clique[1], work.columns)
        further, row = _clique_root(plan, clique[1], work), work.row[: len(clique)]
        for noise in range(len(further)):
            row[0] = 0.0
            for column in range(1, len(clique)):
                row[column] = further[noise, work.columns[clique[column]]]
                row[0] += factor[column] * row[column]
            absorb(root, row, row[:0])


def _add_covariance(
    equations: Equations,
    plan: GroupPlan,
    node: int,
    host: int,
    weight: float,
    work: _Workspace,
    block: Floats,
) -> None:
    """Add the covariance of a node's family, from the root of the clique of its `host`."""
    width, known = _family_width(equations, node), _clique_root(plan, host, work)
    root, row = block[1 + 2 * width :].reshape(width, width), work.row[:width]
    _number_columns(plan, host, work.columns)
    for noise in range(len(known)):
        for column in range(width):
            member = _member(equations, node, column)
            is_hidden = plan.tree.first_input[member] != NONE
            row[column] = sqrt(weight) * known[noise, work.columns[member]] if is_hidden else 0.0
        absorb(root, row, row[:0])


def _family_width(equations: Equations, node: int) -> int:
    return int(equations.parent_start[node + 1] - equations.parent_start[node] + 1)


def _member(equations: Equations, node: int, column: int) -> int:
    at = equations.parent_start[node] + column
    return int(equations.parents[at]) if at < equations.parent_start[node + 1] else node


def _block(equations: Equations, node: int, states: Ints, sums: Sums) -> Floats:
    """A block's size is the square of that of a row of parameters."""
    side = _family_width(equations, node) + 1
    before = parameter_span(equations, node, states).start - equations.parameter_start[node]
    start = sums.start[node] + before * side
    return sums.blocks[start : start + side * side]


def _clique_root(plan: GroupPlan, node: int, work: _Workspace) -> Floats:
    width = clique_width(plan.tree, node)
    return work.roots[work.root_start[node] : work.root_start[node + 1]].reshape(width, width)


def _number_columns(plan: GroupPlan, node: int, columns: Ints) -> None:
    clique = plan.tree.nodes[clique_span(plan.tree, node)]
    for column in range(len(clique)):
        columns[clique[column]] = column


_ADD_GROUPS = Kernel(_add_groups, "the moments of Gaussian families", allocates=False, hot=True)
