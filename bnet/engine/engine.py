"""The engine's front: one method for each kind of question, on integers and arrays.

Each takes `Evidence` (see `model.pack_evidence`) and variables as an array of int64, and gives
None where the evidence is impossible. Threads can share an engine: each borrows a workspace.
"""

from collections.abc import Callable
from math import inf
from typing import TypeVar

import numpy as np

from bnet._jit import Floats, Ints
from bnet.budget import current_limits
from bnet.engine.heavy import solve_heavy
from bnet.engine.leaves import LOGARITHMS, PROBABILITIES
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
)
from bnet.engine.outline import Outline, outline_plan
from bnet.engine.readers import (
    LogGradient,
    Maximum,
    Ranking,
    read_draws,
    read_gradient,
    read_joint,
    read_maxima,
)
from bnet.engine.search import drop_states, settle
from bnet.engine.slicing import answer_entries
from bnet.engine.workspace import Cost, Workspace

_Answer = TypeVar("_Answer")

NO_VARIABLES = np.zeros(0, np.int64)

_LIGHT = 30_000  # multiply-adds below which the first plan is run as it is


class Engine:
    """Exact inference on one model."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.variables = np.arange(len(model.first_state) - 1)
        self._idle: list[Workspace] = []
        self._priors: dict[int | None, tuple[tuple[float, float], Floats | None]] = {}

    def log_probability(self, evidence: Evidence) -> float:
        """The logarithm of the probability of the evidence."""
        log_total, _ = self._solve(evidence, TOTAL, NO_VARIABLES, _read_nothing)
        return float(log_total) + evidence.log_scale

    def marginal(self, evidence: Evidence, variable: int) -> Floats | None:
        """One variable's posterior."""
        asked = self.variables[variable : variable + 1]
        if evidence is NO_EVIDENCE:
            return self._prior(variable, JOINT, asked, _read_marginal)
        return self._solve(evidence, JOINT, asked, _read_marginal)[1]

    def joint(self, evidence: Evidence, variables: Ints) -> Floats | None:
        """The posterior of some distinct variables, with an axis for each."""
        return self._solve(evidence, JOINT, variables, _read_joint)[1]

    def marginals(self, evidence: Evidence, variables: Ints | None = None) -> Floats | None:
        """The posterior of each state, in the model's numbering, of these variables or of all."""
        if evidence is NO_EVIDENCE and variables is None:
            return self._prior(None, MARGINALS, self.variables, _read_marginals)
        asked = self.variables if variables is None else variables
        return self._solve(evidence, MARGINALS, asked, _read_marginals)[1]

    def maxima(self, evidence: Evidence, variables: Ints, most: int = 1) -> list[Maximum] | None:
        """The most probable assignments of some variables, best first, with the rest summed out."""

        def read(space: Workspace, log_maximum: float) -> Ranking:
            return read_maxima(space, log_maximum + evidence.log_scale, most)

        # Only the best is sure not to underflow.
        numbers = PROBABILITIES if most == 1 else LOGARITHMS
        found = self._solve(evidence, MAXIMUM, variables, read, numbers)[1]
        return found.maxima if found else None

    def draws(self, evidence: Evidence, rows: int, random: "np.random.Generator") -> Ints | None:
        """Posterior draws of the evidence's variables and their ancestors; -1 for the others."""
        return self._solve(
            evidence, DRAWS, NO_VARIABLES, lambda space, _: read_draws(space, rows, random)
        )[1]

    def log_gradient(
        self, evidence: Evidence, variables: Ints = NO_VARIABLES
    ) -> tuple[float, LogGradient | None]:
        """ln P(evidence), and its derivatives in the tables left when `variables` are kept too."""
        log_total, gradient = self._solve(
            evidence, GRADIENT, variables, lambda space, _: read_gradient(space)
        )
        return log_total + evidence.log_scale, gradient

    def outline(self, evidence: Evidence, task: int, variables: Ints) -> Outline:
        """The plan that a question would run, whether or not the limits allow it."""
        space = self._workspace_for(evidence)
        space.evidence, space.task, space.asked = evidence, task, variables
        outline = outline_plan(space, settle(space, drop_states(space, Cost(*space.make_plan()))))
        self._idle.append(space)
        return outline

    def _prior(
        self, key: int | None, task: int, asked: Ints, read: Callable[[Workspace, float], Floats]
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
        read: Callable[[Workspace, float], _Answer],
        numbers: int = PROBABILITIES,
    ) -> tuple[float, _Answer | None]:
        space = self._workspace_for(evidence)
        space.evidence, space.task, space.asked = evidence, task, asked
        operations, entries = space.make_plan()
        memory, allowed, _, _ = current_limits()
        # A joint of observed variables has a tiny plan, but its answer has every state.
        needed = entries + answer_entries(space) if read is _read_joint else entries
        if operations <= _LIGHT and operations <= allowed and 8 * needed <= memory:
            if entries > len(space.memory):
                space.reserve(entries)
            log_total = space.run(operations, numbers)
            answer = read(space, log_total) if log_total > -inf else None
        else:
            log_total, answer = solve_heavy(space, Cost(operations, entries), read, numbers)
            space.release()
        # After an exception the workspace is dropped: a thread may still be writing to it.
        self._idle.append(space)
        return log_total, answer

    def _workspace_for(self, evidence: Evidence) -> Workspace:
        try:
            space = self._idle.pop()
        except IndexError:
            space = Workspace(self.model)
        if evidence.extras is not NO_TABLES:
            count, entries = len(evidence.extras.value_start) - 1, len(evidence.extras.values)
            most_count, most_entries = space.extra_room
            if count > most_count or entries > most_entries:
                space = Workspace(
                    self.model, max(2 * count, most_count), max(entries, most_entries)
                )
        return space


def _read_nothing(space: Workspace, log_total: float) -> None:
    return None


def _read_marginal(space: Workspace, log_total: float) -> Floats:
    first_state, variable = space.first_state, space.asked.item()
    return space.posteriors[first_state[variable] : first_state[variable + 1]].copy()


def _read_marginals(space: Workspace, log_total: float) -> Floats:
    return space.posteriors.copy()


def _read_joint(space: Workspace, log_total: float) -> Floats:
    if len(space.asked) == 1:
        return _read_marginal(space, log_total)
    return read_joint(space)
