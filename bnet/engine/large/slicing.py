"""Slicing, or conditioning: fix a few variables, and run the plan once for each of their states.

Every table that holds a sliced variable shrinks. Steps that do not hold it are repeated for
nothing, so the variables are chosen for the memory that they save against the work that they add.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from math import inf, log, prod

import numpy as np

from bnet.budget import current_limits
from bnet.engine import costs
from bnet.engine.model import DRAWS, GRADIENT, MAXIMUM
from bnet.engine.plan.plan import Cost, Plan, Sliced
from bnet.engine.plan.planner import Planner
from bnet.engine.plan.prune import MAXIMISED, SUMMED
from bnet.engine.plan.steps import FORWARD, table_scope

# Past 1 GiB, slicing may multiply the work by as many GiB as the plan needs, up to a point: fresh
# memory is slow, and other programs want some too.
_COMFORTABLE = 2**27  # entries
_MOST_OVERHEAD = 6
_CANDIDATES = 12
_LARGEST_TABLES = 64


def sliced_to_fit(planner: Planner) -> Plan:
    """The draft, sliced until it fits. If the limit on operations forbids that, it stays whole."""
    draft, limits = planner.draft, current_limits()
    cost = whole = draft.cost
    room = limits.memory / 8 - draft.answer_entries()
    is_hopeless = whole.operations == inf or whole.operations > limits.operations or room <= 0
    if draft.task in (DRAWS, GRADIENT) or is_hopeless:
        return draft

    sliced: Sliced = {}
    while cost.entries > min(room, _COMFORTABLE):
        variable, smaller = _best_slice(planner, cost, prod(map(len, sliced.values())))
        overhead = inf if cost.entries > room else min(cost.entries / _COMFORTABLE, _MOST_OVERHEAD)
        if variable < 0 or smaller.operations > min(limits.operations, overhead * whole.operations):
            break
        sliced[variable] = draft.live(variable).tolist()
        planner.resize({variable: 1})
        cost = smaller
    if cost.entries > room:
        planner.resize({variable: len(states) for variable, states in sliced.items()})
        return draft
    return replace(draft, operations=cost.operations, sliced=sliced) if sliced else draft


def each_slice(plan: Plan) -> Iterator[Plan]:
    """The plan with its sliced variables fixed, in each combination of their states in turn."""
    if not plan.sliced:
        yield plan
        return
    live, places = plan.pruned.live.copy(), plan.model.first_state[list(plan.sliced)]
    operations = plan.operations / prod(map(len, plan.sliced.values()))
    fixed = replace(plan, pruned=plan.pruned._replace(live=live), operations=operations, sliced={})
    for combination in product(*plan.sliced.values()):
        live[places] = combination
        yield fixed


def _best_slice(planner: Planner, cost: Cost, slices: int) -> tuple[int, Cost]:
    """The variable that saves most memory for the work that it adds, and the cost with it."""
    draft = planner.draft
    best, best_cost, best_gain = -1, Cost(inf, inf), 0.0
    restored: dict[int, int] = {}
    for variable in _candidates(draft):
        states = int(draft.pruned.size[variable])
        operations, entries = planner.resize(restored | {variable: 1})
        restored = {variable: states}
        operations += costs.QUESTION + costs.STEP * int(draft.steps.counts[FORWARD])
        operations *= slices * states
        gain = log(cost.entries / entries) / (0.05 + max(log(operations / cost.operations), 0))
        if gain > best_gain:
            best, best_cost, best_gain = variable, Cost(operations, entries), gain
    planner.resize(restored)
    return best, best_cost


def _candidates(plan: Plan) -> list[int]:
    """The variables that the largest tables hold most. A maximum splits only on its own."""
    steps, weight = plan.steps, np.zeros(len(plan.pruned.role))
    sizes = steps.size[1 : steps.counts[FORWARD]]
    for table in 1 + np.argsort(-sizes, kind="stable")[:_LARGEST_TABLES]:
        weight[table_scope(steps, table)] += steps.size[table]
    weight[plan.pruned.role != (MAXIMISED if plan.task == MAXIMUM else SUMMED)] = 0
    heaviest = np.argsort(-weight, kind="stable")[:_CANDIDATES]
    return [variable for variable in heaviest.tolist() if weight[variable] > 0]
