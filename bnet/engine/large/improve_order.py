"""Improving a costly plan before it runs: fewer states, a better order, and slices that fit.

Effort is in proportion to what the plan would cost. It is counted in multiply-adds that would take
as long, never in seconds, so no tie, draw or refusal differs between processes.
"""

from collections.abc import Callable
from functools import lru_cache
from math import inf

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.budget import current_limits, format_bytes
from bnet.engine.large.slicing import sliced_to_fit
from bnet.engine.model import DRAWS, GRADIENT, MAXIMUM, NO_TABLES, WIDEST
from bnet.engine.plan.plan import IMPOSSIBLE, Cost, Plan
from bnet.engine.plan.planner import Planner
from bnet.engine.plan.prune import MAXIMISED, SUMMED, VARIABLES
from bnet.engine.plan.steps import AXES, FORWARD, LEAVES
from bnet.errors import TooLargeError
from bnet.imports import library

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


class Improver:
    """Revises a planner's draft.

    With `may_hurry`, it settles for less while the planner is plain Python, where that can change
    nothing but rounding.
    """

    def __init__(self, planner: Planner, *, may_hurry: bool = False) -> None:
        self.planner, self.draft = planner, planner.draft
        limits = current_limits()
        self._hurries = (
            may_hurry
            and not planner.is_compiled
            and self.draft.task not in (MAXIMUM, DRAWS)  # Ties and draws follow the order.
            and min(limits.operations / 1000, limits.memory / 8) >= _BRIEF  # So may a refusal.
        )

    def effort(self) -> float:
        """What it took to make the draft."""
        draft, variables = self.draft, int(self.draft.pruned.counts[VARIABLES])
        if draft.operations == inf:
            return 50_000.0 * variables
        axes = int(draft.steps.counts[AXES])
        effort = 10_000 + 400.0 * variables + 12.0 * axes * axes / (variables + 1)
        return effort * _PLAIN_PLANNING if self._hurries and draft.operations < _BRIEF else effort

    def plan_for(self, asked: Ints) -> Cost:
        """Draft the same question for other variables, and drop states."""
        self.planner.plan(self.draft.evidence, self.draft.task, asked)
        return self.drop_states()

    def drop_states(self) -> Cost:
        """Enforce arc consistency, if the draft costs several times what that would."""
        draft = self.draft
        no_zeros = not self.planner.has_zeros and draft.evidence.likelihoods is NO_TABLES
        # A gradient keeps every state, since an entry that is zero has a derivative too.
        if no_zeros or draft.task == GRADIENT or draft.operations < 2 * self.effort():
            return draft.cost
        entries = len(draft.model.cpts.values)
        if draft.operations < inf:
            entries = sum(draft.steps.size[: draft.steps.counts[LEAVES]].tolist())
        if draft.operations < 4 * entries:
            return draft.cost
        return self.planner.drop_impossible_states(entries)

    def settle(self, allowance: float = 1.0) -> Plan:
        """The best plan that a share of the most effort finds. It has the draft's arrays."""
        if self.draft.cost == IMPOSSIBLE:
            return self.draft
        most = allowance * _MOST_EFFORT
        self.try_orders(lambda best: min(_SHARE * best.operations, most / 4))
        if _WORTH_ANNEALING < self.draft.operations < _BEYOND_HOPE:
            roles = set(self.draft.pruned.role[self.draft.order()].tolist())
            if not {SUMMED, MAXIMISED} <= roles:  # Annealing would not keep sums before maxima.
                self._anneal(most * 3 / 4)
        return sliced_to_fit(self.planner)

    def try_orders(self, worth: Callable[[Cost], float], first_trial: int = 0) -> None:
        """Restart for as long as the effort is within what the best plan so far is `worth`."""
        each = self.effort()

        def trials(best: Cost) -> float:
            return min(worth(best) / each, len(_SPREADS) if best.operations > _BEYOND_HOPE else inf)

        if trials(self.draft.cost) >= len(_SPREADS):
            restart(self.planner, trials, first_trial)

    def _anneal(self, most_effort: float) -> None:
        """Anneal the best plan so far, for longer each time, while that is in proportion."""
        from bnet.engine.large.annealing import annealed_order

        draft, sweeps, spent = self.draft, _FIRST_SWEEPS, 0.0
        while True:
            spent += sweeps * int(draft.steps.counts[FORWARD] - draft.steps.counts[LEAVES]) * _MOVE
            if spent > min(_SHARE * draft.operations, most_effort):
                return
            best, order = draft.cost, draft.order()
            if self.planner.use_order(annealed_order(draft, sweeps)) >= best:
                self.planner.use_order(order)
            sweeps *= 3


def restart(planner: Planner, trials: Callable[[Cost], float], first_trial: int = 0) -> Cost:
    """Draft the best of some greedy orders, each with a random bias on each variable.

    `trials` says how many are worth trying in all, given the best cost so far.
    """
    draft = planner.draft
    best, order, trial = draft.cost, draft.order(), 0
    variables = len(draft.pruned.role)
    planner.foresee(trials(best))
    while trial < trials(best):
        window, spread = divmod(first_trial + trial, len(_SPREADS))
        cost = planner.reorder(_noise(variables)[spread, window % _WINDOWS :][:variables])
        if cost < best:
            best, order = cost, draft.order()
        trial += 1
    return planner.use_order(order) if best.operations < inf else best


def is_allowed(cost: Cost) -> bool:
    """Whether a cost is within the limits."""
    limits = current_limits()
    return inf > cost.operations <= limits.operations and 8 * cost.entries <= limits.memory


def check_limits(cost: Cost) -> None:
    """Refuse a plan that costs more than the limits allow."""
    if is_allowed(cost):
        return
    limits, need = current_limits(), f"a table of more than 2^{WIDEST} entries"
    if cost.operations < inf:
        need = f"{cost.operations:.2g} operations and {format_bytes(8 * cost.entries)} of memory"
    raise TooLargeError(
        f"The best plan found for this question needs {need}; the limits are "
        f"{limits.operations:.2g} operations and {format_bytes(limits.memory)}. Raise them with "
        "bnet.limits, ask about fewer variables, or get an estimate from bnet.approximate."
    )


@lru_cache(maxsize=4)
def _noise(variables: int) -> Floats:
    """Rows of random factors. Each window on a row is another bias."""
    normal = library("numpy.random").default_rng(0).standard_normal(variables + _WINDOWS)
    factors: Floats = np.exp(np.outer(_SPREADS, normal))
    return factors
