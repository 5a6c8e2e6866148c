"""The scratch space of one question, and the two kernels that plan it and run it.

Small questions take microseconds, so nothing is allocated for them: a workspace is made once and
serves one question after another.
"""

import math
from typing import NamedTuple

import numpy as np

from bnet._jit import Floats, Ints, Kernel, in_views
from bnet.engine.backward import add_backward_steps
from bnet.engine.contract import Loops, new_loops
from bnet.engine.execute import load_leaves, read_marginals, read_total, run_steps
from bnet.engine.leaves import LOGARITHMS, POSSIBILITIES, PROBABILITIES, Gather, new_gather
from bnet.engine.memory import Holes, new_holes, place_tables
from bnet.engine.model import (
    GRADIENT,
    JOINT,
    MARGINALS,
    NO_EVIDENCE,
    TOTAL,
    Model,
    Tables,
    integers,
)
from bnet.engine.order import Graph, Queue, choose_order, new_graph
from bnet.engine.plan import LEAVES, ORDERED, TABLES, Plan, new_plan
from bnet.engine.prune import SOURCES, VARIABLES, Focus, new_focus, prune
from bnet.engine.steps import Buckets, add_forward_steps, new_buckets
from bnet.engine.zeros import drop_impossible_states

# The stage at which planning starts. What the earlier stages left in the workspace stands.
FROM_PRUNING, FROM_ORDERING, FROM_STEPS = range(3)

# A stretch of a run that starts at LOADING loads the leaves; one that ends at READING reads out.
LOADING, READING = 0, 2**62

_KEPT_ENTRIES = 2**22  # a larger buffer is freed after its question

# What plain Python takes, in turns of an inner loop.
_TURNS_PER_VARIABLE, _TURNS_PER_TABLE = 120, 25
_TURNS_PER_OPERATION = {PROBABILITIES: 0.02, POSSIBILITIES: 0.02, LOGARITHMS: 0.3}
_BRIEF = 100_000


class Cost(NamedTuple):
    """A plan's multiply-adds and entries of memory. Both are infinite if no order was found."""

    operations: float
    entries: float


class Planning(NamedTuple):
    """The scratch space that only planning needs."""

    graph: Graph
    queue: Queue
    buckets: Buckets
    holes: Holes


class Workspace:
    """One question at a time: `ask` it, `make_plan`, `reserve` memory, and `run`."""

    def __init__(self, model: Model, extra_tables: int = 0, largest_extra: int = 0) -> None:
        variables = len(model.first_state) - 1
        largest = max(largest_extra, int(np.diff(model.cpts.value_start).max(initial=1)))
        self.model = model
        self.first_state: list[int] = model.first_state.tolist()
        self.has_zeros = not model.always_possible.all()
        self.extra_room = (extra_tables, largest)
        self.focus = new_focus(model, extra_tables)
        self.plan = new_plan(variables, extra_tables)
        self.planning = Planning(
            *new_graph(variables),
            new_buckets(variables, extra_tables),
            new_holes(variables, extra_tables),
        )
        self.gather = new_gather(variables, largest)
        self.loops = new_loops()
        self.memory = np.empty(0)
        self.posteriors = np.zeros(len(model.owner))
        self.numbers = PROBABILITIES
        self._planning_turns: float = variables * _TURNS_PER_VARIABLE
        self._may_plan_long = _planning_turns(variables, len(model.cpts.scope)) > _BRIEF
        self.evidence, self.task, self.asked = NO_EVIDENCE, TOTAL, integers(0)

    def make_plan(self, stage: int = FROM_PRUNING) -> tuple[float, float]:
        """Plan the question in `evidence`, `task` and `asked`, and return the fields of a Cost."""
        evidence, turns = self.evidence, self._planning_turns
        if self._may_plan_long and not _PLAN.is_compiled:
            # Only pruning tells whether this question is large enough to wait for the compiler.
            if stage == FROM_PRUNING:
                question = evidence.findings, evidence.extras, self.task, self.asked
                in_views(prune, self.model, *question, self.focus)
            stage, turns = max(stage, FROM_ORDERING), self._pruned_turns()
        return _PLAN.for_work(turns)(
            self.model,
            evidence.findings,
            evidence.extras,
            self.task,
            self.asked,
            stage,
            self.focus,
            self.planning,
            self.plan,
        )

    def plans_compiled(self) -> bool:
        """Whether the planner runs as machine code."""
        return _PLAN.is_compiled

    def foresee_planning(self, plans: float) -> None:
        """Say that the question will be planned so many times more."""
        if not _PLAN.is_compiled:
            _PLAN.foresee(plans * self._pruned_turns())

    def foresee_running(self, operations: float) -> None:
        """Say that the next stretch is the first of so many multiply-adds."""
        _RUN.foresee(operations * _TURNS_PER_OPERATION[self.numbers])

    def _pruned_turns(self) -> float:
        variables = self.focus.variables[: self.focus.counts[VARIABLES]]
        scope_start = self.model.cpts.scope_start
        families = scope_start[variables + 1] - scope_start[variables]
        return _planning_turns(len(variables), int(families.sum()))

    def drop_impossible_states(self, entries: float) -> int:
        """Shrink the focus, whose tables have about so many entries. See `zeros`."""
        focus = self.focus
        changed_at, checked_at = integers(len(focus.role)), integers(len(focus.sources))
        return _DROP.for_work(entries / 8 + 60 * focus.counts[SOURCES])(
            self.model, self.evidence.extras, focus, self.gather, changed_at, checked_at
        )

    def reserve(self, entries: float) -> None:
        """Make sure of a buffer."""
        if entries > len(self.memory):
            self.memory = np.empty(0)  # The old one goes first, to keep the peak down.
            self.memory = np.empty(int(entries))

    def release(self) -> None:
        """Let go of a large buffer."""
        if len(self.memory) > _KEPT_ENTRIES:
            self.memory = np.empty(0)

    def run(self, operations: float, numbers: int = PROBABILITIES) -> float:
        """Run the whole plan, on logarithms if need be, and return the logarithm of its total."""
        self.numbers = numbers
        log_total, trusted = self.run_stretch(operations, self.loops, LOADING, READING, 0, 1)
        return log_total if trusted else self.run(operations, LOGARITHMS)

    def run_stretch(
        self, operations: float, loops: Loops, first: int, end: int, part: int, parts: int
    ) -> tuple[float, bool]:
        """Compute the tables from `first` up to `end`, or one of several `parts` of one table."""
        turns = operations * _TURNS_PER_OPERATION[self.numbers]
        tables = self.plan.counts.item(TABLES) if end == READING else end
        return _RUN.for_work(turns + _TURNS_PER_TABLE * (tables - first))(
            self.model,
            self.evidence.extras,
            self.task,
            self.asked,
            self.focus,
            self.gather,
            self.plan,
            loops,
            self.memory,
            self.posteriors,
            self.numbers,
            first,
            end,
            part,
            parts,
        )


def _planning_turns(variables: int, family_members: int) -> float:
    """Each loop in the graph widens the tables, and ordering them takes longer."""
    loops = max(family_members - 2 * variables, 0)
    return variables * _TURNS_PER_VARIABLE + loops * min(loops, 2000)


def _plan(
    model: Model,
    findings: Ints,
    extras: Tables,
    task: int,
    asked: Ints,
    stage: int,
    focus: Focus,
    planning: Planning,
    plan: Plan,
) -> tuple[float, float]:
    if stage <= FROM_PRUNING:
        prune(model, findings, extras, task, asked, focus)
    if stage <= FROM_ORDERING:
        graph, queue = planning.graph, planning.queue
        plan.counts[ORDERED] = choose_order(model, extras, asked, focus, graph, queue, plan.order)
        if plan.counts[ORDERED] < 0:
            return np.inf, np.inf
    operations = add_forward_steps(model, extras, focus, planning.buckets, plan)
    if task in (MARGINALS, GRADIENT):
        operations += add_backward_steps(task, focus, planning.buckets, plan)
    return operations, place_tables(task, planning.holes, plan)


def _run(
    model: Model,
    extras: Tables,
    task: int,
    asked: Ints,
    focus: Focus,
    gather: Gather,
    plan: Plan,
    loops: Loops,
    memory: Floats,
    posteriors: Floats,
    numbers: int,
    first: int,
    end: int,
    part: int,
    parts: int,
) -> tuple[float, bool]:
    if first == LOADING:
        load_leaves(model, extras, focus, gather, plan, memory, numbers)
    first_step, end_step = max(first, plan.counts[LEAVES]), min(end, plan.counts[TABLES])
    run_steps(plan, focus.size, loops, memory, numbers, first_step, end_step, part, parts)
    if end != READING:
        return math.nan, False

    log_total, trusted = read_total(plan, memory, numbers)
    if log_total > -np.inf and (task == MARGINALS or (task == JOINT and len(asked) == 1)):
        variables = focus.variables[: focus.counts[VARIABLES]] if task == MARGINALS else asked
        read_marginals(model, variables, focus, plan, memory, numbers, posteriors)
    return log_total, trusted


_PLAN = Kernel(_plan, "the planner", allocates=False, hot=True, flat=True)
_RUN = Kernel(_run, "variable elimination", allocates=False, reorders=True, hot=True, flat=True)
_DROP = Kernel(
    drop_impossible_states, "the propagation of zeros", allocates=False, hot=True, flat=True
)
