"""The planner: prune, order, make the steps, and place their tables.

Small questions take microseconds, so nothing is allocated for them. A planner is made once, and
drafts one plan after another in the same arrays.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bnet._jit import Kernel, in_views
from bnet.arrays import Floats, Ints
from bnet.engine import costs
from bnet.engine.model import (
    GRADIENT,
    MARGINALS,
    NO_EVIDENCE,
    TOTAL,
    Evidence,
    Model,
    Tables,
    integers,
)
from bnet.engine.plan.arc_consistency import drop_impossible_states
from bnet.engine.plan.backward import add_backward_steps
from bnet.engine.plan.forward import Buckets, add_forward_steps, new_buckets
from bnet.engine.plan.memory import Holes, new_holes, place_tables
from bnet.engine.plan.order import Graph, Queue, choose_order, new_graph
from bnet.engine.plan.places import new_gather
from bnet.engine.plan.plan import IMPOSSIBLE, Cost, Plan
from bnet.engine.plan.prune import (
    CONNECTED,
    DOUBTED,
    SOURCES,
    PrunedModel,
    leave_in_doubt,
    new_pruned_model,
    prune,
)
from bnet.engine.plan.steps import ORDERED, Steps, new_steps
from bnet.engine.plan.supports import Supports, new_supports

# The stage at which planning starts. What the earlier stages left in the draft stands.
_FROM_PRUNING, _FROM_ORDERING, _FROM_STEPS = range(3)

_ALL = 2**62

# What plain Python takes, in turns of an inner loop.
_TURNS_PER_VARIABLE = 120
_BRIEF = 100_000


class Scratch(NamedTuple):
    """The space that only planning needs."""

    graph: Graph
    queue: Queue
    buckets: Buckets
    holes: Holes


class Planner:
    """Plans a question into `draft`, and then revises that. Each revision returns the new cost.

    It has room for questions with up to so many likelihoods, of up to so many entries each.
    """

    def __init__(self, model: Model, likelihoods: int = 0, entries: int = 0) -> None:
        variables = len(model.first_state) - 1
        pruned, steps = new_pruned_model(model, likelihoods), new_steps(variables, likelihoods)
        self.draft = Plan(model, NO_EVIDENCE, TOTAL, integers(0), pruned, steps)
        self.room = likelihoods, entries
        self.has_zeros = not model.always_possible.all()
        self._scratch = Scratch(
            *new_graph(variables),
            new_buckets(variables, likelihoods),
            new_holes(variables, likelihoods),
        )
        self._gather = new_gather(model, entries)
        self._turns: float = variables * _TURNS_PER_VARIABLE
        self._may_take_long = _turns_for(variables, len(model.cpts.scope)) > _BRIEF

    @property
    def is_compiled(self) -> bool:
        """Whether planning runs as machine code."""
        return _PLAN.is_compiled

    def plan(self, evidence: Evidence, task: int, asked: Ints, trusts: bool = False) -> Plan:
        """Draft the first plan for a question, in the greedy order.

        One that `trusts` may leave it to the caller to prove some findings possible: see `witness`.
        """
        draft = self.draft
        draft.evidence, draft.task, draft.asked = evidence, task, asked
        self._replan(_FROM_PRUNING, trusts)
        return draft

    def reorder(self, bias: Floats) -> Cost:
        """Choose the order again, with a factor on each variable's score."""
        self._scratch.queue.bias[:] = bias
        self._replan(_FROM_ORDERING)
        self._scratch.queue.bias[:] = 1
        return self.draft.cost

    def use_order(self, order: Ints, task: int | None = None) -> Cost:
        """Eliminate in this order, perhaps for another task that prunes alike."""
        draft = self.draft
        draft.steps.order[: len(order)], draft.steps.counts[ORDERED] = order, len(order)
        draft.task = draft.task if task is None else task
        self._replan(_FROM_STEPS)
        return draft.cost

    def resize(self, sizes: dict[int, int]) -> Cost:
        """Give some variables so many live states, in the same order. One state fixes them."""
        self.draft.pruned.size[list(sizes)] = list(sizes.values())
        self._replan(_FROM_STEPS)
        return self.draft.cost

    def drop_impossible_states(self, entries: float) -> Cost:
        """Enforce arc consistency on tables with about so many entries, and order what is left."""
        draft, pruned = self.draft, self.draft.pruned
        changed_at, checked_at = integers(len(pruned.role)), integers(len(pruned.sources))
        drop = _DROP.for_work(entries / 8 + 60 * pruned.counts[SOURCES])
        tables = draft.model, draft.evidence.likelihoods, pruned, self._supports
        dropped = drop(*tables, self._gather, changed_at, checked_at)
        if dropped < 0:
            draft.operations, draft.entries = IMPOSSIBLE
        elif dropped:
            self._replan(_FROM_ORDERING)
        return draft.cost

    def foresee(self, plans: float) -> None:
        """Say that the question will be planned so many times more."""
        if not _PLAN.is_compiled:
            _PLAN.foresee(plans * self._pruned_turns())

    @cached_property
    def _supports(self) -> Supports:
        return new_supports(self.draft.model)

    def _replan(self, stage: int, trusts: bool = False) -> None:
        draft, turns = self.draft, self._turns
        model, (findings, likelihoods, _) = draft.model, draft.evidence
        if self._may_take_long and not _PLAN.is_compiled:
            # Only pruning tells whether this question is large enough to wait for the compiler.
            if stage == _FROM_PRUNING:
                in_views(prune, model, findings, likelihoods, draft.task, draft.asked, draft.pruned)
            stage, turns = max(stage, _FROM_ORDERING), self._pruned_turns()
        draft.operations, draft.entries, draft.has_doubts = _PLAN.for_work(turns)(
            model,
            findings,
            likelihoods,
            draft.task,
            draft.asked,
            stage,
            costs.FEW_DOUBTS if trusts else _ALL,
            draft.pruned,
            self._scratch,
            draft.steps,
        )

    def _pruned_turns(self) -> float:
        variables, scope_start = self.draft.variables(), self.draft.model.cpts.scope_start
        families = scope_start[variables + 1] - scope_start[variables]
        return _turns_for(len(variables), int(families.sum()))


def _turns_for(variables: int, family_members: int) -> float:
    """Each loop in the graph widens the tables, and ordering them takes longer."""
    loops = max(family_members - 2 * variables, 0)
    return variables * _TURNS_PER_VARIABLE + loops * min(loops, 2000)


def _plan(
    model: Model,
    findings: Ints,
    likelihoods: Tables,
    task: int,
    asked: Ints,
    stage: int,
    most_proved: int,
    pruned: PrunedModel,
    scratch: Scratch,
    steps: Steps,
) -> tuple[float, float, bool]:
    if stage <= _FROM_PRUNING:
        prune(model, findings, likelihoods, task, asked, pruned)
    if (
        pruned.counts[DOUBTED] - pruned.counts[CONNECTED] > most_proved
        and len(likelihoods.scope_start) == 1
    ):
        leave_in_doubt(pruned)
    has_doubts = pruned.counts[DOUBTED] > pruned.counts[SOURCES]
    if stage <= _FROM_ORDERING:
        steps.counts[ORDERED] = choose_order(
            model, likelihoods, asked, pruned, scratch.graph, scratch.queue, steps.order
        )
        if steps.counts[ORDERED] < 0:
            return np.inf, np.inf, has_doubts
    operations = add_forward_steps(model, likelihoods, pruned, scratch.buckets, steps)
    if task in (MARGINALS, GRADIENT):
        operations += add_backward_steps(task, pruned, scratch.buckets, steps)
    return operations, place_tables(task, scratch.holes, steps), has_doubts


_PLAN = Kernel(_plan, "the planner", allocates=False, hot=True, flat=True)
_DROP = Kernel(drop_impossible_states, "arc consistency", allocates=False, hot=True, flat=True)
