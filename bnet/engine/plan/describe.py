"""A plan as a textbook would give it: one line for each elimination, not for each product."""

from collections.abc import Mapping
from math import inf, prod
from typing import NamedTuple

import numpy as np

from bnet.engine.model import WIDEST, Evidence, Model, source_scope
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
    live: Mapping[int, list[int]] = {}  # the states left, where the evidence rules some out


def describe(model: Model, plan: Plan) -> Description:
    """The forward steps of a plan, by elimination."""
    cost = plan.total_cost if plan.operations else plan.cost
    if not 0 < cost.operations < inf:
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
    sizes = np.diff(model.first_state)
    live = {
        variable: plan.live(variable).tolist()
        for variable in plan.variables().tolist()
        if plan.pruned.size[variable] < sizes[variable]
    }
    return Description(lines, cost, list(plan.sliced), live)


def in_order(model: Model, evidence: Evidence, asked: list[int], order: list[int]) -> Description:
    """The lines of eliminating in a given order, and then whatever else the question needs.

    The tables are those of the variables named and observed, and of their ancestors.
    """
    sizes = np.diff(model.first_state).tolist()
    owners = model.owner[evidence.findings]
    states = evidence.findings - model.first_state[owners]
    observed = dict(zip(owners.tolist(), states[:, None].tolist(), strict=True))
    likelihoods = range(len(sizes), len(sizes) + len(evidence.likelihoods.scope_start) - 1)
    scopes: dict[int, list[int]] = {}
    waiting = [*asked, *order, *observed, *likelihoods]
    while waiting:
        if (source := waiting.pop()) not in scopes:
            scopes[source] = source_scope(model, evidence.likelihoods, source).tolist()
            waiting += scopes[source]
    rest = scopes.keys() - {*asked, *order, *observed, *likelihoods}
    order = [*order, *sorted(rest)]

    # Each table waits in the bucket of its first variable to go, or else in the last bucket.
    place = {variable: number for number, variable in enumerate(order)}
    buckets = [Elimination([variable], [], [], [], 0) for variable in order]
    buckets.append(Elimination([], [], [], [], 0))

    def bucket_for(scope: list[int]) -> Elimination:
        bucket = buckets[min((place[each] for each in scope if each in place), default=-1)]
        bucket.scope.extend(each for each in scope if each not in observed)
        return bucket

    for source in sorted(scopes):
        bucket_for(scopes[source]).sources.append(source)
    lines: list[Elimination] = []
    operations = 0
    for bucket in buckets:
        scope = sorted(set(bucket.scope) - set(bucket.eliminated))
        size = prod(sizes[each] for each in scope)
        tables = len(bucket.sources) + len(bucket.earlier)
        if tables == len(bucket.earlier) == 1 and not bucket.eliminated:
            break  # The last result is the answer already.
        operations += tables * size * prod(sizes[each] for each in bucket.eliminated)
        if bucket.eliminated:
            bucket_for(scope).earlier.append(len(lines))
        lines.append(bucket._replace(scope=scope, size=size))
    if operations >= 2**WIDEST:
        return Description([], Cost(inf, inf), [])
    cost = Cost(float(operations), sum(line.size for line in lines))
    return Description(lines, cost, [], observed)
