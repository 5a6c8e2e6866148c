"""The backward steps of a plan, which give all marginals and all derivatives.

They follow the chain rule. If ``c = sum(a * b)``, the derivative of the total in ``a``, its
*adjoint*, is ``sum(adjoint of c * b)``: a step over the same axes. A table times its adjoint is in
proportion to the posterior of its variables, so all marginals cost about three eliminations.
"""

from bnet.engine.model import GRADIENT, MARGINALS
from bnet.engine.plan.forward import Buckets
from bnet.engine.plan.prune import PrunedModel
from bnet.engine.plan.steps import FORWARD, LEAVES, ONE, ORDERED, ROOTS, TABLES, Steps, table_scope


def add_backward_steps(task: int, pruned: PrunedModel, buckets: Buckets, steps: Steps) -> float:
    """Add the adjoints that the task needs. Each marginal is read from its smallest table."""
    _mark_wanted(task, buckets, steps)
    for root in steps.roots[: steps.counts[ROOTS]]:
        steps.adjoint[root] = ONE
    operations = 0.0
    for table in range(steps.counts[FORWARD] - 1, ONE, -1):
        if steps.adjoint[table] < 0:
            continue
        if task == MARGINALS:
            for place in range(steps.scope_start[table], steps.scope_end[table]):
                if buckets.smallest[steps.axes[place]] == table:
                    operations += _add_marginal(table, place, pruned, steps)
        if table >= steps.counts[LEAVES]:
            operations += _add_adjoints(table, pruned, steps)
    return operations


def _mark_wanted(task: int, buckets: Buckets, steps: Steps) -> None:
    """Set `adjoint` to 0 for the tables that need one, and to -1 for the rest."""
    steps.adjoint[ONE] = -1
    for table in range(ONE + 1, steps.counts[FORWARD]):
        steps.adjoint[table] = 0 if task == GRADIENT else -1
        for variable in table_scope(steps, table):
            smallest = buckets.smallest[variable]
            if smallest < 0 or steps.size[table] <= steps.size[smallest]:
                buckets.smallest[variable] = table
    for variable in steps.order[: steps.counts[ORDERED]]:
        if buckets.smallest[variable] >= 0:
            steps.adjoint[buckets.smallest[variable]] = 0
    for table in range(steps.counts[LEAVES], steps.counts[FORWARD]):
        if steps.adjoint[steps.left[table]] == 0 or steps.adjoint[steps.right[table]] == 0:
            steps.adjoint[table] = 0


def _add_adjoints(step: int, pruned: PrunedModel, steps: Steps) -> float:
    """Add the wanted adjoints of a step's two operands."""
    operations = 1.0
    for variable in steps.axes[steps.axes_start[step] : steps.axes_end[step]]:
        operations *= pruned.size[variable]
    operand, partner = steps.left[step], steps.right[step]
    in_operand, in_partner = steps.in_left[step], steps.in_right[step]
    added = 0
    for _ in range(2):
        if steps.adjoint[operand] >= 0:
            table = _add_product(steps.adjoint[step], partner, steps.size[operand], steps)
            steps.axes_start[table] = steps.axes_start[step]
            steps.axes_end[table] = steps.axes_end[step]
            steps.in_table[table] = in_operand
            steps.in_left[table], steps.in_right[table] = steps.in_table[step], in_partner
            steps.adjoint[operand] = table
            added += 1
        operand, partner, in_operand, in_partner = partner, operand, in_partner, in_operand
    return added * operations


def _add_marginal(source: int, place: int, pruned: PrunedModel, steps: Steps) -> int:
    """Add a table times its adjoint, summed down to the variable at `place` in its scope."""
    variable = steps.axes[place]
    start, end = steps.scope_start[source], steps.scope_end[source]
    table = _add_product(source, steps.adjoint[source], pruned.size[variable], steps)
    steps.axes_start[table], steps.axes_end[table] = start, end
    steps.in_table[table] = 1 << (place - start)
    steps.in_left[table] = steps.in_right[table] = (1 << (end - start)) - 1
    steps.marginal[variable] = table
    return int(steps.size[source])


def _add_product(left: int, right: int, size: int, steps: Steps) -> int:
    table = int(steps.counts[TABLES])
    steps.counts[TABLES] += 1
    steps.left[table], steps.right[table], steps.size[table] = left, right, size
    steps.maximises[table] = 0
    return table
