"""Improving a costly plan before it runs: fewer states, a better order, and slices that fit.

Effort is in proportion to what the plan would cost. It is counted in multiply-adds that would take
as long, never in seconds, so no tie, draw or refusal differs between processes.
"""

from functools import lru_cache
from math import inf
from typing import NamedTuple

import numpy as np

from bnet._jit import Floats, Ints
from bnet.budget import current_limits, format_bytes
from bnet.engine.model import DRAWS, GRADIENT, MAXIMUM, NO_TABLES, WIDEST
from bnet.engine.plan import AXES, FORWARD, LEAVES, ORDERED
from bnet.engine.prune import MAXIMISED, SUMMED, VARIABLES
from bnet.engine.slicing import Sliced, choose_slices
from bnet.engine.workspace import FROM_ORDERING, FROM_STEPS, Cost, Workspace
from bnet.errors import TooLargeError

_SHARE = 0.12  # of a plan's cost, spent on each way of looking for a better one
_MOST_EFFORT = 1.8e9  # about a second: a question that is too large must be refused promptly
_BEYOND_HOPE = 1e18
_BRIEF = 1e8  # multiply-adds, for which NumPy takes under a second
_PLAIN_PLANNING = 20  # how much more the plain tier slows the planner than it slows the steps
_SPREADS = (0.05, 0.15, 0.4)  # of the logarithm of the bias on each variable's score
_WINDOWS = 4096
_WORTH_ANNEALING = 1e8
_FIRST_SWEEPS = 50
_MOVE = 200  # the effort of one move in annealing


class Choice(NamedTuple):
    """A settled plan. Its cost covers all slices, and is zero if the evidence proved impossible."""

    cost: Cost
    sliced: Sliced


IMPOSSIBLE = Cost(0.0, 0.0)


def settle(space: Workspace, cost: Cost, allowance: float = 1.0) -> Choice:
    """Improve the plan in a workspace, in place, with a share of the most effort."""
    if cost == IMPOSSIBLE:
        return Choice(cost, {})
    effort = allowance * _MOST_EFFORT
    cost = restart(space, cost, planning_effort(space, cost), effort / 4)
    if _WORTH_ANNEALING < cost.operations < _BEYOND_HOPE and _is_of_one_kind(space):
        cost = _anneal(space, cost, effort * 3 / 4)
    return Choice(*choose_slices(space, cost))


def check_limits(cost: Cost) -> None:
    """Refuse a plan that costs more than the limits allow."""
    limits = current_limits()
    need = f"a table of more than 2^{WIDEST} entries"
    if cost.operations < inf:
        if cost.operations <= limits.operations and 8 * cost.entries <= limits.memory:
            return
        need = f"{cost.operations:.2g} operations and {format_bytes(8 * cost.entries)} of memory"
    raise TooLargeError(
        f"The best plan found for this question needs {need}; the limits are "
        f"{limits.operations:.2g} operations and {format_bytes(limits.memory)}. Raise them with "
        "bnet.limits, ask about fewer variables, or get an estimate from bnet.approximate."
    )


def drop_states(space: Workspace, cost: Cost) -> Cost:
    """Propagate zeros and plan again, if the plan costs several times what that would."""
    no_zeros = not space.has_zeros and space.evidence.extras is NO_TABLES
    # An entry that is zero has a derivative too.
    if no_zeros or space.task == GRADIENT or cost.operations < 2 * planning_effort(space, cost):
        return cost
    entries = len(space.model.cpts.values)
    if cost.operations < inf:
        entries = sum(space.plan.size[: space.plan.counts[LEAVES]].tolist())
    if cost.operations < 10 * entries:
        return cost
    dropped = space.drop_impossible_states(entries)
    if dropped < 0:
        return IMPOSSIBLE
    return Cost(*space.make_plan(FROM_ORDERING)) if dropped else cost


def planning_effort(space: Workspace, cost: Cost) -> float:
    """What it took to make the plan in a workspace, which has this cost."""
    variables = int(space.focus.counts[VARIABLES])
    if cost.operations == inf:
        return 50_000.0 * variables
    axes = int(space.plan.counts[AXES])
    effort = 10_000 + 400.0 * variables + 12.0 * axes * axes / (variables + 1)
    return effort * _PLAIN_PLANNING if _may_hurry(space, cost) else effort


def _may_hurry(space: Workspace, cost: Cost) -> bool:
    """Whether the planner is plain Python, and settling for less changes nothing but rounding."""
    if space.plans_compiled() or space.task in (MAXIMUM, DRAWS):
        return False  # Ties and draws follow the plan.
    limits = current_limits()
    is_far_from_refusal = limits.operations >= 1000 * _BRIEF and limits.memory >= 8 * _BRIEF
    return cost.operations < _BRIEF and is_far_from_refusal


def current_order(space: Workspace) -> Ints:
    """A copy of the order of elimination in a workspace."""
    return space.plan.order[: space.plan.counts[ORDERED]].copy()


def use_order(space: Workspace, order: Ints) -> Cost:
    """Plan the question in a workspace with this order of elimination."""
    space.plan.order[: len(order)] = order
    space.plan.counts[ORDERED] = len(order)
    return Cost(*space.make_plan(FROM_STEPS))


def restart(space: Workspace, best: Cost, effort: float, most_effort: float) -> Cost:
    """Try the greedy order again, at this effort each, with a random bias on each variable."""
    if min(_SHARE * best.operations, most_effort) < 3 * effort:
        return best
    space.foresee_planning(min(_SHARE * best.operations, most_effort) / effort)
    bias = space.planning.queue.bias
    noise = _noise(len(bias))
    order, trial = current_order(space), 0
    while trial * effort < min(_SHARE * best.operations, most_effort):
        window, spread = divmod(trial, len(_SPREADS))
        if window > 0 and best.operations > _BEYOND_HOPE:
            break
        bias[:] = noise[spread, window % _WINDOWS :][: len(bias)]
        cost = Cost(*space.make_plan(FROM_ORDERING))
        if cost < best:
            best, order = cost, current_order(space)
        trial += 1
    bias[:] = 1
    return use_order(space, order) if best.operations < inf else best


def _anneal(space: Workspace, best: Cost, most_effort: float) -> Cost:
    """Anneal the best plan so far, for longer each time, while that is in proportion."""
    from bnet.engine.annealing import annealed_order

    order = current_order(space)
    sweeps, spent = _FIRST_SWEEPS, 0.0
    while True:
        spent += sweeps * int(space.plan.counts[FORWARD] - space.plan.counts[LEAVES]) * _MOVE
        if spent > min(_SHARE * best.operations, most_effort):
            return best
        annealed = annealed_order(space, sweeps)
        cost = use_order(space, annealed)
        if cost < best:
            best, order = cost, annealed
        else:
            use_order(space, order)
        sweeps *= 3


def _is_of_one_kind(space: Workspace) -> bool:
    """Whether any order will do. Sums must come before maxima."""
    return not {SUMMED, MAXIMISED} <= set(space.focus.role[current_order(space)].tolist())


@lru_cache(maxsize=4)
def _noise(variables: int) -> Floats:
    """Rows of random factors. Each window on a row is another bias."""
    normal = np.random.default_rng(0).standard_normal(variables + _WINDOWS)
    factors: Floats = np.exp(np.outer(_SPREADS, normal))
    return factors
