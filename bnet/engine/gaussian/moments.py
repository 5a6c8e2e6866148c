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
from bnet.engine.gaussian.arithmetic import absorb, exact_sum
from bnet.engine.gaussian.equations import Equations, family_width, parameter_span, set_states
from bnet.engine.gaussian.groups import (
    NONE,
    clique_span,
    clique_width,
    hidden_span,
    member_span,
    scope_span,
)
from bnet.engine.gaussian.plan import GroupPlan, factor_span, number_columns
from bnet.engine.gaussian.solve import Solution


class RunningMoments(NamedTuple):
    """A block for each node and combination of its discrete parents, over its parents and itself.

    A block holds the weight, the means, their rounding errors, and the triangular root of the
    centred products.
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


class _CliqueRoots(NamedTuple):
    states: Ints
    columns: Ints
    root_start: Ints
    roots: Floats
    """Of the covariance of each hidden node's clique."""
    row: Floats


def new_sums(equations: Equations) -> RunningMoments:
    """The sums over no rows."""
    sizes = np.diff(equations.parameter_start) * (np.diff(equations.parent_start) + 2)
    return RunningMoments(np.append(0, sizes.cumsum()), np.zeros(sizes.sum()))


def sums_of(equations: Equations, sums: RunningMoments, node: int) -> tuple[Floats, Floats, Floats]:
    """A node's weights, means and roots, with one of each for each row of its parameters."""
    width = family_width(equations, node)
    blocks = sums.blocks[sums.start[node] : sums.start[node + 1]].reshape(-1, (width + 1) ** 2)
    roots = blocks[:, 1 + 2 * width :].reshape(-1, width, width)
    return blocks[:, 0], blocks[:, 1 : 1 + width], roots


def add_rows(
    equations: Equations,
    plan: GroupPlan,
    states: Ints,
    posteriors: Posteriors,
    sums: RunningMoments,
) -> None:
    """Add some rows to the sums."""
    size, rows = posteriors.known.shape
    starts = np.zeros(size + 1, np.int64)
    np.cumsum((plan.tree.end[size:] - plan.tree.start[size:]) ** 2, out=starts[1:])
    columns, roots = np.empty(size, np.int64), np.empty(starts[-1])
    work = _CliqueRoots(states.copy(), columns, starts, roots, np.empty(size))
    turns = plan.costs.turns / 3 + 30 * rows * plan.costs.turns_per_row
    with np.errstate(all="ignore"):
        _ADD_GROUPS.for_work(turns)(equations, plan, posteriors, work, sums)


def _add_groups(
    equations: Equations,
    plan: GroupPlan,
    posteriors: Posteriors,
    work: _CliqueRoots,
    sums: RunningMoments,
) -> None:
    groups, tree, table_start = plan.groups, plan.tree, plan.layout.table_start
    size = len(groups.group_of)
    for node in range(size):
        if groups.group_of[node] == NONE:
            block = _block(equations, node, work.states, sums)
            _add_means(equations, plan, node, table_start[-1], posteriors, work.row, block)
    for group in range(len(groups.hidden_end)):
        scope = groups.scopes[scope_span(groups, group)]
        for combination in range(table_start[group], table_start[group + 1]):
            weight, slot = 0.0, combination - table_start[group]
            for share in posteriors.shares[combination]:
                weight += share
            if weight == 0:
                continue
            set_states(equations, scope, slot, work.states)
            for node in groups.members[member_span(groups, group)]:
                block = _block(equations, node, work.states, sums)
                _add_means(equations, plan, node, combination, posteriors, work.row, block)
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
    combination: int,
    posteriors: Posteriors,
    row: Floats,
    block: Floats,
) -> None:
    """Welford's update. The means carry their rounding errors, so that offsets cost no digits."""
    width, shares = family_width(equations, node), posteriors.shares[combination]
    means, errors, gaps = block[1 : 1 + width], block[1 + width : 1 + 2 * width], row[:width]
    root = block[1 + 2 * width :].reshape(width, width)
    slot = combination - plan.layout.table_start[plan.groups.group_of[node]]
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


def _find_root(plan: GroupPlan, node: int, factor: Floats, work: _CliqueRoots) -> None:
    """The root of a clique's covariance, from that of the next, which has its other nodes."""
    clique, root = plan.tree.nodes[clique_span(plan.tree, node)], _clique_root(plan, node, work)
    root[:] = 0.0
    root[0, 0] = factor[0]
    if len(clique) > 1:
        number_columns(plan, clique[1], work.columns)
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
    work: _CliqueRoots,
    block: Floats,
) -> None:
    """Add the covariance of a node's family, from the root of the `host` clique, which holds it."""
    width, known = family_width(equations, node), _clique_root(plan, host, work)
    root, row = block[1 + 2 * width :].reshape(width, width), work.row[:width]
    number_columns(plan, host, work.columns)
    for noise in range(len(known)):
        for column in range(width):
            member = _member(equations, node, column)
            is_hidden = plan.tree.first_input[member] != NONE
            row[column] = sqrt(weight) * known[noise, work.columns[member]] if is_hidden else 0.0
        absorb(root, row, row[:0])


def _member(equations: Equations, node: int, column: int) -> int:
    at = equations.parent_start[node] + column
    return int(equations.parents[at]) if at < equations.parent_start[node + 1] else node


def _block(equations: Equations, node: int, states: Ints, sums: RunningMoments) -> Floats:
    """A block's size is the square of that of a row of parameters."""
    side = family_width(equations, node) + 1
    before = parameter_span(equations, node, states).start - equations.parameter_start[node]
    start = sums.start[node] + before * side
    return sums.blocks[start : start + side * side]


def _clique_root(plan: GroupPlan, node: int, work: _CliqueRoots) -> Floats:
    width = clique_width(plan.tree, node)
    return work.roots[work.root_start[node] : work.root_start[node + 1]].reshape(width, width)


_ADD_GROUPS = Kernel(_add_groups, "the moments of Gaussian families", allocates=False, hot=True)
