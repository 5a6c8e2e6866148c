"""The engine's front: one method for each kind of question, on integers and arrays.

Each takes `Evidence` (see `model.pack_evidence`) and variables as an array of int64, and gives
None where the evidence is impossible. Threads can share an engine: each borrows a `_Workspace`.
"""

from collections.abc import Callable, Mapping
from math import inf
from typing import Any, NamedTuple, TypeVar

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.budget import current_limits
from bnet.engine import costs
from bnet.engine.kept import KeptPlans
from bnet.engine.large.heavy import run_heavy, solve_heavy
from bnet.engine.large.improve_order import Improver
from bnet.engine.model import (
    DRAWS,
    GRADIENT,
    JOINT,
    MARGINALS,
    MAXIMUM,
    NO_EVIDENCE,
    NO_TABLES,
    TOTAL,
    Evidence,
    Model,
    NoisyChain,
)
from bnet.engine.plan.plan import Plan
from bnet.engine.plan.planner import Planner
from bnet.engine.plan.prune import VARIABLES
from bnet.engine.plan.witness import Witnesses
from bnet.engine.run.executor import Executor
from bnet.engine.run.results import (
    LogGradient,
    Maximum,
    Ranking,
    read_all_marginals,
    read_draws,
    read_gradient,
    read_joint,
    read_marginal,
    read_maxima,
)
from bnet.engine.run.semirings import LOGARITHMS, PROBABILITIES

_Answer = TypeVar("_Answer")

NO_VARIABLES = np.zeros(0, np.int64)


class _Workspace(NamedTuple):
    """What one thread needs to answer a question."""

    planner: Planner
    executor: Executor
    kept: KeptPlans
    witnesses: Witnesses


class Engine:
    """Exact inference on one model. `chains` are its noisy-MAX nodes, by variable."""

    def __init__(self, model: Model, chains: Mapping[int, NoisyChain] | None = None) -> None:
        self.model = model
        self._chains = chains or {}
        self.variables = np.arange(len(model.first_state) - 1)
        self._idle: list[_Workspace] = []
        self._priors: dict[int | None, tuple[tuple[float, float], Floats | None]] = {}

    def log_probability(self, evidence: Evidence) -> float:
        """The logarithm of the probability of the evidence."""
        log_total, _ = self._solve(evidence, TOTAL, NO_VARIABLES, _read_nothing)
        return float(log_total) + evidence.log_scale

    def marginal(self, evidence: Evidence, variable: int) -> Floats | None:
        """One variable's posterior."""
        asked = self.variables[variable : variable + 1]
        if evidence is NO_EVIDENCE:
            return self._prior(variable, JOINT, asked, read_marginal)
        return self._solve(evidence, JOINT, asked, read_marginal)[1]

    def joint(self, evidence: Evidence, variables: Ints) -> Floats | None:
        """The posterior of some distinct variables, with an axis for each."""
        return self._solve(evidence, JOINT, variables, read_joint)[1]

    def marginals(self, evidence: Evidence, variables: Ints | None = None) -> Floats | None:
        """The posterior of each state, in the model's numbering, of these variables or of all."""
        if evidence is NO_EVIDENCE and variables is None:
            return self._prior(None, MARGINALS, self.variables, read_all_marginals)
        asked = self.variables if variables is None else variables
        return self._solve(evidence, MARGINALS, asked, read_all_marginals)[1]

    def maxima(self, evidence: Evidence, variables: Ints, most: int = 1) -> list[Maximum] | None:
        """The most probable assignments of some variables, best first, with the rest summed out.

        Their logarithms leave out `log_scale`. An integer program that runs out of time raises
        `Unproved`.
        """

        def read(run: Executor, log_maximum: float) -> Ranking:
            return read_maxima(run, log_maximum, most)

        def heavy(*arguments: Any) -> tuple[float, Any, float]:
            from bnet.engine.large.explanation import solve_maximum

            return solve_maximum(self._chains, most, *arguments)

        # Only the best is sure not to underflow.
        semiring = PROBABILITIES if most == 1 else LOGARITHMS
        found = self._solve(evidence, MAXIMUM, variables, read, semiring, heavy)[1]
        return found.maxima if found else None

    def draws(self, evidence: Evidence, rows: int, random: "np.random.Generator") -> Ints | None:
        """Posterior draws of the evidence's variables and their ancestors; -1 for the others."""
        return self._solve(
            evidence, DRAWS, NO_VARIABLES, lambda run, _: read_draws(run, rows, random)
        )[1]

    def log_gradient(
        self, evidence: Evidence, variables: Ints = NO_VARIABLES
    ) -> tuple[float, LogGradient | None]:
        """ln P(evidence), and its derivatives in the tables left when `variables` are kept too."""
        log_total, gradient = self._solve(evidence, GRADIENT, variables, read_gradient)
        return log_total + evidence.log_scale, gradient

    def plan(self, evidence: Evidence, task: int, variables: Ints) -> Plan:
        """The plan for a question, whether or not the limits allow it, to look at or to keep."""
        planner, _, _, witnesses = workspace = self._borrow(evidence)
        plan = planner.plan(evidence, task, variables, trusts=True)
        if plan.has_doubts and not witnesses.exists_for(plan, evidence.findings):
            planner.plan(evidence, task, variables)
        improver = Improver(planner)
        improver.drop_states()
        plan = improver.settle().kept()
        self._idle.append(workspace)
        return plan

    def _prior(
        self, key: int | None, task: int, asked: Ints, read: Callable[[Executor, float], Floats]
    ) -> Floats | None:
        """Answers without evidence are few and asked often, so they are kept.

        Under other limits they are worked out afresh, so a refusal never depends on the past.
        """
        memory, operations, _, _ = current_limits()
        kept_under, known = self._priors.get(key, (None, None))
        if kept_under != (memory, operations):
            known = self._solve(NO_EVIDENCE, task, asked, read)[1]
            self._priors[key] = (memory, operations), known
        return None if known is None else known.copy()

    def _solve(
        self,
        evidence: Evidence,
        task: int,
        asked: Ints,
        read: Callable[[Executor, float], _Answer],
        semiring: int = PROBABILITIES,
        heavy: Callable[..., tuple[float, Any, float]] = solve_heavy,
    ) -> tuple[float, _Answer | None]:
        """Take a kept plan or make one, run it, and `read` it. Also gives the log of its total."""
        planner, executor, kept, witnesses = workspace = self._borrow(evidence)
        pattern, limits = kept.pattern(evidence, task, asked), current_limits()
        if pattern is None or (plan := pattern.plan) is None or not pattern.suits(limits):
            plan = planner.plan(evidence, task, asked, True)
        if plan.has_doubts and not witnesses.exists_for(plan, evidence.findings):
            plan = planner.plan(evidence, task, asked)
        plan.evidence, operations, is_afresh = evidence, plan.operations, plan is planner.draft
        # A joint of observed variables has a tiny plan, but its answer has every state.
        entries = plan.total_cost.entries if read is read_joint else plan.entries
        is_light = operations <= costs.LIGHT and operations <= limits.operations
        if is_light and 8 * entries <= limits.memory:
            log_total = executor.run(plan, semiring)
            answer = read(executor, log_total) if log_total > -inf else None
        elif not is_afresh:
            log_total, answer = run_heavy(plan, executor, read, semiring)
        else:
            log_total, answer, operations = heavy(planner, executor, read, semiring)
            executor.release()
        if pattern is not None and pattern.due < inf:
            operations += is_afresh * costs.VARIABLE * (5 + plan.pruned.counts.item(VARIABLES))
            if pattern.is_due_after(operations, is_afresh):
                kept.review(pattern, planner, evidence, task, asked)
        # After an exception the workspace is dropped: a thread may still be writing to it.
        self._idle.append(workspace)
        return log_total, answer

    def _borrow(self, evidence: Evidence) -> _Workspace:
        """A workspace that no other thread has, with room for this evidence."""
        try:
            workspace = self._idle.pop()
        except IndexError:
            model = self.model
            workspace = _Workspace(
                Planner(model), Executor(model), KeptPlans(model), Witnesses(model)
            )
        if (likelihoods := evidence.likelihoods) is not NO_TABLES:
            count, entries = len(likelihoods.value_start) - 1, len(likelihoods.values)
            most_count, most_entries = workspace.planner.room
            if count > most_count or entries > most_entries:
                count, entries = max(2 * count, most_count), max(entries, most_entries)
                planner = Planner(self.model, count, entries)
                return workspace._replace(planner=planner, executor=Executor(self.model, entries))
        return workspace


def _read_nothing(run: Executor, log_total: float) -> None:
    return None
