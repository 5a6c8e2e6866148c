"""Condition Gaussian groups on their evidence, for each combination of their discrete parents.

Each divided by its standard deviation, a group's equations are a least-squares problem in its
hidden nodes. Givens rotations make it triangular, one small dense *front* for each clique
(multifrontal QR). Then the solution is the posterior mean, and the residual and the diagonal give
the evidence's density. No precision or covariance is formed, so no ratio of scales is ever squared.

Rows of data with the same nodes observed are further right-hand sides of the same problem.
"""

from math import log, nan
from typing import NamedTuple

import numpy as np

from bnet._jit import Kernel
from bnet.arrays import Floats, Ints
from bnet.engine.gaussian.arithmetic import absorb, exact_product, exact_sum
from bnet.engine.gaussian.density import LOG_ROOT_TWO_PI
from bnet.engine.gaussian.equations import Equations, parameter_span, set_states
from bnet.engine.gaussian.groups import (
    NONE,
    clique_span,
    clique_width,
    hidden_span,
    member_span,
    scope_span,
)
from bnet.engine.gaussian.plan import GroupPlan, factor_span, number_columns
from bnet.engine.gaussian.stoppable import run_stoppable

# Past this many standard deviations from zero, rounding shows: refine the solution once.
_FAR_FROM_ZERO = 1e4


class Solution(NamedTuple):
    """Results by group, and by hidden node of a wanted group, for each combination in turn.

    The posterior is again linear Gaussian: a node is its mean, plus fresh noise, plus multiples
    of the deviations from their means of the rest of its clique. Its entries in `factors` are
    that noise's standard deviation and those multiples.
    """

    log_tables: Floats
    means: Floats
    factors: Floats


class _Factorisation(NamedTuple):
    """Scratch arrays of the factorisation."""

    states: Ints
    """Of the discrete variables, in the combination at hand."""
    columns: Ints
    """Each node's column in the front at hand."""
    centres: Floats
    """Nodes x rows: an observed node's values, or the best estimate so far of a hidden one's."""
    shifts: Floats
    """What the solve at hand adds to the hidden centres."""
    fronts: Floats
    row: Floats
    errors: Floats


def solve(equations: Equations, plan: GroupPlan, states: Ints, values: Floats) -> Solution:
    """Solve for `values`, nodes x rows. A table holds NaN where doubles cannot hold the answer."""
    size, rows = values.shape
    tables, means, factors, squares, widths = (start.item(-1) for start in plan.layout)
    solution = Solution(np.empty((tables, rows)), np.empty((means, rows)), np.empty(factors))
    work = _Factorisation(
        states=states.copy(),
        columns=np.empty(size, np.int64),
        centres=values.copy(),
        shifts=np.empty((size, rows)),
        fronts=np.empty(squares + widths * rows),
        row=np.empty(size + rows),
        errors=np.empty(rows),
    )
    turns = plan.costs.turns / 3 + 10 * rows * plan.costs.turns_per_row
    run_stoppable(_SOLVE_GROUPS.for_work(turns), equations, plan, work, solution)
    return solution


def _solve_groups(
    equations: Equations, plan: GroupPlan, work: _Factorisation, solution: Solution, stop: Ints
) -> None:
    groups, table_start = plan.groups, plan.layout.table_start
    for group in range(len(groups.hidden_end)):
        members = groups.members[member_span(groups, group)]
        hidden = groups.members[hidden_span(groups, group)]
        scope = groups.scopes[scope_span(groups, group)]
        for combination in range(table_start[group + 1] - table_start[group]):
            set_states(equations, scope, combination, work.states)
            table = solution.log_tables[table_start[group] + combination]
            if len(hidden) == 0:
                _add_observed(equations, members[0], work, table)
                continue
            slot = combination * groups.is_wanted[group]
            for node in hidden:
                work.centres[node] = 0.0
            for _ in range(2):
                table[:] = -LOG_ROOT_TWO_PI * (len(members) - len(hidden))
                largest = 0.0
                for node in hidden:
                    largest = max(largest, _assemble(equations, plan, node, work, table, stop))
                    _keep_pivot(plan, node, slot, work, table, solution)
                    if stop[0]:
                        return
                _substitute(plan, hidden, slot, work, solution)
                if largest < _FAR_FROM_ZERO:
                    break


def _front_span(plan: GroupPlan, node: int, rows: int) -> slice:
    """The place of a triangular block over a node's clique, with right-hand sides beside it."""
    width = clique_width(plan.tree, node)
    start = plan.layout.square_start[node] + plan.layout.width_start[node] * rows
    return slice(start, start + width * (width + rows))


def _add_observed(equations: Equations, node: int, work: _Factorisation, table: Floats) -> None:
    parameters = equations.parameters[parameter_span(equations, node, work.states)]
    log_peak, residuals = -log(parameters[1]) - LOG_ROOT_TWO_PI, work.row[: len(table)]
    _find_residuals(equations, node, parameters, work, residuals)
    for row in range(len(table)):
        table[row] = log_peak - 0.5 * residuals[row] * residuals[row]


def _find_residuals(
    equations: Equations, node: int, parameters: Floats, work: _Factorisation, residuals: Floats
) -> None:
    """By how many standard deviations the node's predicted value exceeds its centre.

    Rounding errors are carried along (Ogita, Rump and Oishi's dot product), so that large offsets
    cancel exactly.
    """
    errors, first = work.errors, equations.parent_start[node]
    for row in range(len(residuals)):
        residuals[row], errors[row] = exact_sum(parameters[0], -work.centres[node, row])
    for at in range(len(parameters) - 2):
        coefficient, centres = parameters[2 + at], work.centres[equations.parents[first + at]]
        for row in range(len(residuals)):
            term, product_error = exact_product(coefficient, centres[row])
            residuals[row], sum_error = exact_sum(residuals[row], term)
            errors[row] += product_error + sum_error
    for row in range(len(residuals)):
        residuals[row] = (residuals[row] + errors[row]) / parameters[1]


def _assemble(
    equations: Equations,
    plan: GroupPlan,
    node: int,
    work: _Factorisation,
    table: Floats,
    stop: Ints,
) -> float:
    """Rotate the elements of a node's bucket into its front. Returns their largest residual."""
    tree = plan.tree
    size, rows, width, largest = len(tree.first_input), len(table), clique_width(tree, node), 0.0
    number_columns(plan, node, work.columns)
    front = work.fronts[_front_span(plan, node, rows)].reshape(width, width + rows)
    row = work.row[: width + rows]
    front[:] = 0.0
    element = tree.first_input[node]
    while element != NONE and not stop[0]:
        mentioned = tree.nodes[tree.start[element] : tree.end[element]]
        if element < size:
            log_std = _write_equation(equations, element, mentioned, work, row, width)
            for at in range(rows):
                table[at] -= log_std
                largest = max(largest, abs(row[width + at]))
            absorb(front, row, table)
        else:
            left = work.fronts[_front_span(plan, element - size, rows)].reshape(len(mentioned), -1)
            for height in range(1, len(left)):
                if left[height, height] != 0 and not stop[0]:
                    row[:width] = 0.0
                    for column in range(height, len(left)):
                        row[work.columns[mentioned[column]]] = left[height, column]
                    for at in range(rows):
                        row[width + at] = left[height, len(left) + at]
                    absorb(front, row, table)
        element = tree.next_input[element]
    return largest


def _write_equation(
    equations: Equations, node: int, hidden: Ints, work: _Factorisation, row: Floats, width: int
) -> float:
    """Write a node's equation, divided by its std, whose logarithm is returned."""
    parameters = equations.parameters[parameter_span(equations, node, work.states)]
    row[:width] = 0.0
    found, first = 0, equations.parent_start[node]
    if hidden[0] == node:
        row[work.columns[node]] = 1 / parameters[1]
        found = 1
    for at in range(len(parameters) - 2):
        if found < len(hidden) and hidden[found] == equations.parents[first + at]:
            row[work.columns[hidden[found]]] = -parameters[2 + at] / parameters[1]
            found += 1
    _find_residuals(equations, node, parameters, work, row[width:])
    return log(parameters[1])


def _keep_pivot(
    plan: GroupPlan, node: int, slot: int, work: _Factorisation, table: Floats, solution: Solution
) -> None:
    """Solve the first row of a node's front for the node."""
    pivot = work.fronts[_front_span(plan, node, len(table))]
    factor = solution.factors[factor_span(plan, node, slot)]
    width = len(factor)
    lead = pivot[0] if abs(pivot[0]) > 1e-300 else nan
    factor[0], log_lead = 1 / abs(lead), log(abs(lead))
    for column in range(1, width):
        factor[column] = -pivot[column] / lead
    for row in range(len(table)):
        work.shifts[node, row] = pivot[width + row] / lead
        table[row] -= log_lead


def _substitute(
    plan: GroupPlan, hidden: Ints, slot: int, work: _Factorisation, solution: Solution
) -> None:
    """Back substitution, which moves each centre to the posterior mean."""
    for node in hidden[::-1]:
        clique, shifts = plan.tree.nodes[clique_span(plan.tree, node)], work.shifts[node]
        factor = solution.factors[factor_span(plan, node, slot)]
        for column in range(1, len(clique)):
            multiple, others = factor[column], work.shifts[clique[column]]
            for row in range(len(shifts)):
                shifts[row] += multiple * others[row]
        for row in range(len(shifts)):
            work.centres[node, row] += shifts[row]
            solution.means[plan.layout.mean_start[node] + slot, row] = work.centres[node, row]


_SOLVE_GROUPS = Kernel(_solve_groups, "Gaussian conditioning", allocates=False, hot=True)
