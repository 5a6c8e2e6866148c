"""Questions whose first plan is costly: settle on better plans, check the limits, and run them."""

from collections.abc import Callable
from math import exp, inf, log
from typing import Any

import numpy as np

from bnet.engine import costs
from bnet.engine.large.improve_order import Improver, check_limits
from bnet.engine.large.slicing import each_slice
from bnet.engine.large.splitting import Group, split_marginals
from bnet.engine.large.stepping import Stepper
from bnet.engine.model import MARGINALS, MAXIMUM
from bnet.engine.plan.plan import IMPOSSIBLE, Cost, Plan
from bnet.engine.plan.planner import Planner
from bnet.engine.plan.prune import ABSENT
from bnet.engine.run.execute import TRUSTED
from bnet.engine.run.executor import Executor
from bnet.engine.run.semirings import LOGARITHMS, POSSIBILITIES

Read = Callable[[Executor, float], Any]
"""Gets the answer out of an executor that has run a plan, given the logarithm of the total."""


def solve_heavy(
    planner: Planner, executor: Executor, read: Read, semiring: int
) -> tuple[float, Any, float]:
    """The logarithm of the total, the answer and its multiply-adds, for a planner's draft."""
    improver = Improver(planner, may_hurry=True)
    improver.drop_states()
    if planner.draft.task == MARGINALS and (groups := split_marginals(improver)):
        plans = _plan_parts(improver, groups)
        operations = sum(plan.operations + costs.PLAN for plan in plans)
        return *_solve_in_parts(plans, executor, read, semiring), operations
    plan = improver.settle()
    if plan.cost != IMPOSSIBLE:
        check_limits(plan.total_cost)
    return *run_heavy(plan, executor, read, semiring), plan.operations


def run_heavy(plan: Plan, executor: Executor, read: Read, semiring: int) -> tuple[float, Any]:
    """The logarithm of the total, and the answer, for a plan that is within the limits."""
    with Stepper(executor, plan.operations) as stepper:
        return _solve(plan, stepper, read, semiring)


def _plan_parts(improver: Improver, groups: list[Group]) -> list[Plan]:
    """A plan for each group. All are within the limits before any runs."""
    plans, operations = [], 0.0
    first_total = sum(group.operations for group in groups) + 1
    for asked, first in groups:
        improver.plan_for(asked)
        plan = improver.settle(first / first_total)
        operations += plan.operations
        check_limits(Cost(operations, plan.entries))
        plans.append(plan.kept())
    return plans


def _solve_in_parts(
    plans: list[Plan], executor: Executor, read: Read, semiring: int
) -> tuple[float, Any]:
    posteriors = np.zeros(len(executor.posteriors))
    with Stepper(executor, sum(plan.operations for plan in plans)) as stepper:
        for plan in plans:
            log_total, found = _solve(plan, stepper, read, semiring)
            if found is None:
                return log_total, None
            np.copyto(posteriors, found, where=(plan.pruned.role != ABSENT)[plan.model.owner])
    return log_total, posteriors


def _solve(plan: Plan, stepper: Stepper, read: Read, semiring: int) -> tuple[float, Any]:
    if plan.cost == IMPOSSIBLE:
        return -inf, None
    log_total, answer, trusted = _run_slices(plan, stepper, read, semiring)
    # Some slices may well be zero, as long as the whole is large enough.
    if trusted or log_total >= log(TRUSTED):
        return log_total, answer
    if log_total == -inf and plan.operations >= costs.STEPPED:
        possible, *_ = _run_slices(plan, stepper, lambda *_: None, POSSIBILITIES)
        if possible == -inf:
            return -inf, None
    return _run_slices(plan, stepper, read, LOGARITHMS)[:2]


def _run_slices(plan: Plan, stepper: Stepper, read: Read, semiring: int) -> tuple[float, Any, bool]:
    answer: Any = None
    log_total, all_trusted = -inf, True
    for one_slice in each_slice(plan):
        log_slice, trusted = stepper.run(one_slice, semiring)
        all_trusted &= trusted
        if log_slice == -inf:
            continue
        found = read(stepper.executor, log_slice)
        if log_total == -inf:
            log_total, answer = log_slice, found
        elif plan.task == MAXIMUM:
            log_total, answer = max(log_total, log_slice), found and answer.merged(found)
        else:
            log_before, log_total = log_total, float(np.logaddexp(log_total, log_slice))
            if found is not None:
                answer *= exp(log_before - log_total)
                found *= exp(log_slice - log_total)
                answer += found
    return log_total, answer, all_trusted
