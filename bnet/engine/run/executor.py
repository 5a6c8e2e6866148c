"""The executor: it runs one plan after another in the same buffer."""

import math

import numpy as np

from bnet._jit import Kernel
from bnet.arrays import Floats, Ints
from bnet.engine.model import JOINT, MARGINALS, Model, Tables
from bnet.engine.plan.places import Gather, new_gather
from bnet.engine.plan.plan import Plan
from bnet.engine.plan.prune import VARIABLES, PrunedModel
from bnet.engine.plan.steps import LEAVES, TABLES, Steps
from bnet.engine.run.contract import Loops, new_loops
from bnet.engine.run.execute import read_marginals, read_total, run_steps
from bnet.engine.run.load_factors import load_factors
from bnet.engine.run.semirings import LOGARITHMS, POSSIBILITIES, PROBABILITIES

# A stretch of a run that starts at LOADING loads the leaves; one that ends at READING reads out.
LOADING, READING = 0, 2**62

_KEPT_ENTRIES = 2**22  # a larger buffer is freed after its question

# What plain Python takes, in turns of an inner loop.
_TURNS_PER_TABLE = 25
_TURNS_PER_OPERATION = {PROBABILITIES: 0.02, POSSIBILITIES: 0.02, LOGARITHMS: 0.3}


class Executor:
    """Runs plans on a model whose likelihoods have up to so many entries each.

    After a run, `results` reads the answer from its `plan`, `semiring`, `memory` and `posteriors`.
    """

    plan: Plan

    def __init__(self, model: Model, entries: int = 0) -> None:
        self.semiring = PROBABILITIES
        self.memory = self._buffer = np.empty(0)
        self.has_constants = False
        self.posteriors = np.zeros(len(model.owner))
        self.first_state: list[int] = model.first_state.tolist()
        self.gather = new_gather(model, entries)
        self._loops = new_loops()

    def run(self, plan: Plan, semiring: int = PROBABILITIES) -> float:
        """Run a small plan, on logarithms if need be, and return the logarithm of its total."""
        self.start(plan, semiring)
        log_total, trusted = self.run_stretch(plan.operations, LOADING, READING)
        return log_total if trusted else self.run(plan, LOGARITHMS)

    def start(self, plan: Plan, semiring: int) -> None:
        """Take on a plan, to be run a stretch at a time."""
        self.plan, self.semiring = plan, semiring
        if plan.memory is not None and semiring == PROBABILITIES:
            # Marking the constants as made is safe: an interrupted run's plan is thrown away.
            self.memory, self.has_constants = plan.memory, plan.has_constants
            plan.has_constants = True
            return
        if plan.entries > len(self._buffer):
            self.memory = self._buffer = np.empty(0)  # The old one goes first, to lower the peak.
            self._buffer = np.empty(int(plan.entries))
        self.memory, self.has_constants = self._buffer, False

    def foresee(self, operations: float) -> None:
        """Say that the next stretch is the first of so many multiply-adds."""
        _RUN.foresee(operations * _TURNS_PER_OPERATION[self.semiring])

    def run_stretch(
        self,
        operations: float,
        first: int,
        end: int,
        part: int = 0,
        parts: int = 1,
        loops: Loops | None = None,
    ) -> tuple[float, bool]:
        """Compute the tables from `first` up to `end`, or one of several `parts` of one table.

        Each thread needs its own `loops`. A stretch that ends at READING returns the logarithm of
        the total, and whether underflow cannot have hurt.
        """
        plan = self.plan
        tables = (plan.steps.counts.item(TABLES) if end == READING else end) - first
        turns = operations * _TURNS_PER_OPERATION[self.semiring] + tables * _TURNS_PER_TABLE
        return _RUN.for_work(turns)(
            plan.model,
            plan.evidence.findings,
            plan.evidence.likelihoods,
            plan.task,
            plan.asked,
            plan.pruned,
            self.gather,
            plan.steps,
            loops or self._loops,
            self.memory,
            self.posteriors,
            self.semiring,
            self.has_constants,
            first,
            end,
            part,
            parts,
        )

    def release(self) -> None:
        """Let go of a large buffer."""
        if len(self._buffer) > _KEPT_ENTRIES:
            self.memory = self._buffer = np.empty(0)


def _run(
    model: Model,
    findings: Ints,
    likelihoods: Tables,
    task: int,
    asked: Ints,
    pruned: PrunedModel,
    gather: Gather,
    steps: Steps,
    loops: Loops,
    memory: Floats,
    posteriors: Floats,
    semiring: int,
    has_constants: bool,
    first: int,
    end: int,
    part: int,
    parts: int,
) -> tuple[float, bool]:
    if first == LOADING:
        load_factors(
            model, findings, likelihoods, pruned, gather, steps, memory, semiring, has_constants
        )
    for table in range(max(first, steps.counts[LEAVES]), min(end, steps.counts[TABLES])):
        if not (has_constants and steps.is_constant[table]):
            run_steps(steps, pruned.size, loops, memory, semiring, table, table + 1, part, parts)
    if end != READING:
        return math.nan, False

    log_total, trusted = read_total(steps, memory, semiring)
    if log_total > -np.inf and (task == MARGINALS or (task == JOINT and len(asked) == 1)):
        variables = pruned.variables[: pruned.counts[VARIABLES]] if task == MARGINALS else asked
        trusted &= read_marginals(model, variables, pruned, steps, memory, semiring, posteriors)
    return log_total, trusted


_RUN = Kernel(_run, "variable elimination", allocates=False, reorders=True, hot=True, flat=True)
