"""All marginals from several pruned plans, where those cost less than one.

A variable's posterior needs only its own ancestors and the evidence's. One plan for everything also
links the parents of every childless variable, which can make it millions of times heavier. So the
childless variables are halved, again and again, for as long as the halves may be cheaper.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from bnet.arrays import Ints
from bnet.budget import current_limits
from bnet.engine import costs
from bnet.engine.large.improve_order import Improver, check_limits
from bnet.engine.plan.plan import Plan
from bnet.engine.plan.prune import ABSENT

_WITHIN_REACH = 100  # times the limit: a better order may yet bring a plan under it


class Group(NamedTuple):
    """Variables whose ancestors share a plan, and the multiply-adds of its first version."""

    asked: Ints
    operations: float


def split_marginals(improver: Improver) -> list[Group]:
    """Groups of variables to ask for, or none if the draft should stand."""
    whole = improver.draft.cost
    if whole.operations < 10 * improver.effort():
        return []
    asked, ends = improver.draft.asked, _childless(improver.draft)
    if len(ends) < 2:
        return []
    # The last variable is often the deepest. If it is hopeless by itself, no halving will help.
    if whole.operations == inf and (last := improver.plan_for(ends[-1:])).operations == inf:
        check_limits(last)
    # Every group repeats the work for the evidence.
    shared = improver.plan_for(ends[:0])
    planning = 2 * improver.effort() + costs.PLAN
    groups = _split(improver, Group(ends, whole.operations), shared.operations, planning)
    if len(groups) > 1:
        return groups
    improver.plan_for(asked)
    return []


def _childless(plan: Plan) -> Ints:
    """The variables of a plan that are nobody's parent, and that the evidence does not bring in."""
    cpts = plan.model.cpts
    ends = plan.pruned.role != ABSENT
    child = np.repeat(np.arange(len(ends)), np.diff(cpts.scope_start))
    ends[cpts.scope[ends[child] & (cpts.scope != child)]] = False
    ends[plan.model.owner[plan.evidence.findings]] = False
    ends[plan.evidence.likelihoods.scope] = False
    return np.flatnonzero(ends)


def _split(improver: Improver, group: Group, shared: float, planning: float) -> list[Group]:
    if len(group.asked) == 1 or group.operations <= 2 * shared + 4 * planning:
        return [group]
    middle = len(group.asked) // 2
    halves = [
        Group(half, improver.plan_for(half).operations)
        for half in (group.asked[:middle], group.asked[middle:])
    ]
    # Halves that gain nothing may have quarters that do, if there is time to look.
    if _total(halves, planning) > group.operations < 4 * len(group.asked) * planning:
        return [group]
    parts: list[Group] = []
    # The costlier half goes first, so that a hopeless one is met before work goes into the other.
    for half in sorted(halves, key=lambda half: -half.operations):
        parts += _split(improver, half, shared, planning)
        if _total(parts, planning) > _WITHIN_REACH * current_limits().operations:
            return [group]
    return parts if _total(parts, planning) < group.operations else [group]


def _total(groups: list[Group], planning: float) -> float:
    return sum(group.operations + planning for group in groups)
