"""Cutset sampling: draw a few nearly certain variables, and the rest exactly given those.

Where the cutset's variables are rare causes, this has an edge on splitting them: a cause that is
drawn explains all its findings at once, where its copies would have to agree by chance. It costs
an elimination for each distinct draw of the cutset, so each draw founds several particles.
"""

from dataclasses import replace

import numpy as np

from bnet.arrays import Floats, Ints, code_type
from bnet.engine.approximate.factors import Factors
from bnet.engine.approximate.particles import Particles
from bnet.engine.plan.plan import Plan
from bnet.engine.run.executor import Executor
from bnet.engine.run.results import read_draws

_FAMILY = 16  # particles for each draw of the cutset,
_LEAST_FOUNDERS = 64  # if that leaves an island so many draws
_SURPRISES = 0.15  # in a draw of the cutset, beyond those that its doubts expect
_STATES_TRIED = 4
_CELLS_AT_ONCE = 2**20


class Cutset:
    """A plan for draws, whose findings are the cutset, and the beliefs about its variables."""

    def __init__(self, factors: Factors, plan: Plan, beliefs: list[Floats]) -> None:
        self._factors, self._plan = factors, plan.kept()
        self.variables: list[int] = plan.model.owner[plan.evidence.findings].tolist()
        self._beliefs = [beliefs[variable] for variable in self.variables]
        self._likeliest = np.array([belief.argmax() for belief in self._beliefs])
        self.doubts = np.maximum(self._doubts_alone(), [1 - each.max() for each in self._beliefs])

    def draw(self, islands: int, size: int, random: np.random.Generator) -> Particles:
        """So many islands of so many particles each."""
        family = min(_FAMILY, 1 + size // _LEAST_FOUNDERS)
        per_island = -(-size // family)
        founders = (np.arange(islands)[:, None] * per_island + np.arange(size) // family).ravel()
        states, log_chances = self._draw_cutset(islands * per_island, random)
        rows_of: dict[bytes, list[int]] = {}
        for row, founder in enumerate(founders.tolist()):
            rows_of.setdefault(states[founder].tobytes(), []).append(row)

        sizes, run, plan = self._factors.sizes, self._executor(), self._plan.kept()
        draws = np.zeros((len(founders), len(sizes)), code_type(sizes.max()))
        logs, chunk = -log_chances[founders], 1 + _CELLS_AT_ONCE // len(sizes)
        run.foresee(len(rows_of) * plan.operations)
        for rows in rows_of.values():
            logs[rows] += (log_total := _run(run, plan, states[founders[rows[0]]]))
            for start in range(0, len(rows) if log_total > -np.inf else 0, chunk):
                some = rows[start : start + chunk]
                draws[some] = read_draws(run, len(some), random)
        drawn = self._factors.in_model(dict(enumerate(np.ascontiguousarray(draws.T))), len(logs))
        return Particles(drawn, logs.reshape(islands, -1), founders)

    def _draw_cutset(self, count: int, random: np.random.Generator) -> tuple[Ints, Floats]:
        """Each variable on its own, a little more often in an unlikely state than is believed."""
        states, logs = np.empty((count, len(self.variables)), np.int64), np.zeros(count)
        doubts = np.minimum(self.doubts + _SURPRISES / len(self.doubts), 0.5)
        for at, belief in enumerate(self._beliefs):
            chances = belief + doubts[at] / len(belief)
            chances[self._likeliest[at]] = 0
            chances *= doubts[at] / chances.sum()
            chances[self._likeliest[at]] = 1 - doubts[at]
            states[:, at] = random.choice(len(chances), count, p=chances)
            logs += np.log(chances)[states[:, at]]
        return states, logs - self._factors.log_scale

    def _doubts_alone(self) -> Floats:
        """The exact doubt of each variable, given the others in their likeliest states.

        Beliefs come from copies that speak one at a time, so they overlook a cause that pays only
        by explaining several findings at once.
        """
        run, plan = self._executor(), self._plan
        run.foresee(len(self.variables) * plan.operations)
        others = np.full(len(self.variables), -np.inf)
        if (log_total := _run(run, plan, self._likeliest)) == -np.inf:
            return np.zeros(len(others))
        for at, belief in enumerate(self._beliefs):
            states = self._likeliest.copy()
            for state in np.argsort(-belief, kind="stable")[1:_STATES_TRIED]:
                states[at] = state
                others[at] = np.logaddexp(others[at], _run(run, plan, states))
        return np.asarray(np.exp(others - np.logaddexp(others, log_total)))

    def _executor(self) -> Executor:
        return Executor(self._plan.model, len(self._factors.tables.values))


def _run(executor: Executor, plan: Plan, states: Ints) -> float:
    """The logarithm of the total with the cutset in some states."""
    evidence = plan.evidence._replace(findings=plan.evidence.findings + states)
    return executor.run(replace(plan, evidence=evidence))
