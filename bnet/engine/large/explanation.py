"""The choice between elimination and an integer program, for a costly most probable explanation.

The choice never depends on the clock, so every process breaks ties alike. Where elimination could
take over, a program is stopped after so many branches. Otherwise only a time limit bounds it.
"""

import time
from collections.abc import Mapping
from math import inf
from typing import Any

from bnet.budget import current_limits
from bnet.engine import costs
from bnet.engine.large.heavy import Read, run_heavy
from bnet.engine.large.improve_order import Improver, check_limits, is_allowed
from bnet.engine.large.integer_program import Program, is_explanation, table_entries
from bnet.engine.model import NoisyChain
from bnet.engine.plan.plan import IMPOSSIBLE, Cost, Plan
from bnet.engine.plan.planner import Planner
from bnet.engine.run.executor import Executor
from bnet.engine.run.results import Ranking, Unproved

_ENTRY_MEMORY = 250  # doubles that the solver takes for each entry of a table
_WITHIN_REACH = 100  # A greedy plan within so many times a program's cost is improved first.


def solve_maximum(
    chains: Mapping[int, NoisyChain],
    most: int,
    planner: Planner,
    executor: Executor,
    read: Read,
    semiring: int,
) -> tuple[float, Any, float]:
    """As `solve_heavy`, for the `most` probable assignments. Raises `Unproved`."""
    improver, draft, whole, price = Improver(planner), planner.draft, None, inf
    if improver.drop_states() == IMPOSSIBLE:
        return -inf, None, 0.0
    is_costly = draft.operations > costs.PROGRAM or not is_allowed(draft.cost)
    if is_costly and is_explanation(draft, chains):
        entries = table_entries(draft)
        price = costs.PROGRAM + most * costs.PROGRAM_ENTRY * entries
        if is_allowed(Cost(price, _ENTRY_MEMORY * entries)):
            whole = draft.kept()  # Slicing will fix some of the draft's variables.

    plan = draft if whole and draft.operations > _WITHIN_REACH * price else improver.settle()
    if whole and (plan.operations > price or not is_allowed(plan.cost)):
        # Against a plan that could run, branching gets a small share of that plan's work.
        nodes = 1 + plan.operations // price if is_allowed(plan.cost) else inf
        try:
            return *_by_program(whole, chains, most, nodes), price
        except Unproved:
            if nodes == inf:
                raise
    check_limits(plan.cost)
    return *run_heavy(plan, executor, read, semiring), plan.operations


def _by_program(
    plan: Plan, chains: Mapping[int, NoisyChain], most: int, nodes: float
) -> tuple[float, Ranking | None]:
    deadline = time.monotonic() + current_limits().operations / costs.PER_SECOND
    program, found = Program(plan, chains), Ranking([], most)
    while len(found.maxima) < most and (best := program.next_best(deadline, nodes)):
        found.maxima.append(best)
    found.maxima.sort(key=lambda each: -each.log_joint)
    return (found.maxima[0].log_joint, found) if found.maxima else (-inf, None)
