"""A plan as a textbook would give it: one line for each elimination, not for each product."""

from math import prod
from typing import NamedTuple

from bnet.engine.plan.plan import Cost, Plan
from bnet.engine.plan.steps import FORWARD, LEAVES, ONE, RESULT, step_axes


class Elimination(NamedTuple):
    """Multiply some source tables and the results of earlier lines, and eliminate variables."""

    eliminated: list[int]
    sources: list[int]
    earlier: list[int]
    scope: list[int]
    size: int


class Description(NamedTuple):
    """The lines of a plan, its whole cost, and the variables that it loops over to save memory."""

    lines: list[Elimination]
    cost: Cost
    sliced: list[int]


def describe(plan: Plan) -> Description:
    """The forward steps of a plan, by elimination."""
    cost = plan.total_cost if plan.operations else plan.cost
    if not 0 < cost.operations < float("inf"):
        return Description([], cost, [])
    steps = plan.steps
    lines: list[Elimination] = []
    # What each table that waits to be used stands for: (sources, earlier lines).
    factors: dict[int, tuple[list[int], list[int]]] = {
        leaf: ([int(steps.left[leaf])], []) for leaf in range(ONE + 1, steps.counts[LEAVES])
    }
    for table in range(ONE + 1, steps.counts[FORWARD]):
        axes = step_axes(steps, table).tolist()
        scope, eliminated = axes, []
        if table >= steps.counts[LEAVES]:
            operands = [factors.pop(each[table], ([], [])) for each in (steps.left, steps.right)]
            fewer, more = sorted(operands, key=lambda each: len(each[0]) + len(each[1]))
            more[0].extend(fewer[0])
            more[1].extend(fewer[1])
            factors[table] = more
            scope = [each for axis, each in enumerate(axes) if steps.in_table[table] >> axis & 1]
            eliminated = [each for each in axes if each not in scope]
        if eliminated or table == steps.counts[RESULT]:
            sources, earlier = map(sorted, factors[table])
            size = prod(plan.pruned.size[scope].tolist())
            factors[table] = ([], [len(lines)])
            lines.append(Elimination(eliminated[::-1], sources, earlier, scope[::-1], size))
    return Description(lines, cost, list(plan.sliced))
