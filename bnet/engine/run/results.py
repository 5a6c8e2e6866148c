"""Reading each kind of answer out of an executor that has run a plan."""

import heapq
from typing import NamedTuple

import numpy as np

from bnet._jit import Kernel
from bnet.arrays import Floats, Ints
from bnet.engine.model import TIE, Model, Tables, source_scope, source_values
from bnet.engine.plan.places import Gather, find_places
from bnet.engine.plan.prune import PrunedModel
from bnet.engine.plan.steps import (
    LEAVES,
    ONE,
    RESULT,
    TABLES,
    Steps,
    eliminations,
    step_axes,
    table_in,
)
from bnet.engine.run.backtrack import backtrack_draws, backtrack_maximum
from bnet.engine.run.execute import log_sum
from bnet.engine.run.executor import Executor
from bnet.engine.run.semirings import LOGARITHMS, logarithm

_TURNS_PER_STEP = 40
_TURNS_PER_CALL = 1_000_000


class Maximum(NamedTuple):
    """A state for each asked variable, and the logarithm of their joint with the evidence."""

    states: Ints
    log_joint: float


class Unproved(Exception):
    """A search for a maximum was stopped, with the `best` found, if any, and a `bound`."""

    def __init__(self, best: Maximum | None, bound: float) -> None:
        self.best, self.bound = best, bound


class Ranking(NamedTuple):
    """Up to `most` maxima, best first."""

    maxima: list[Maximum]
    most: int

    def merged(self, later: "Ranking") -> "Ranking":
        """The best of two rankings. In a tie, this one wins."""
        ranked = [(-each.log_joint, each) for each in self.maxima]
        ranked += [(TIE - each.log_joint, each) for each in later.maxima]
        ranked.sort(key=lambda pair: pair[0])
        return Ranking([each for _, each in ranked[: self.most]], self.most)


class LogGradient(NamedTuple):
    """The logarithm of d ln P(evidence) / d entry, laid out like the values of the tables.

    An entry times its derivative is the posterior of its combination of states. Pruned tables,
    and entries that disagree with a finding, have minus infinity.
    """

    cpts: Floats
    likelihoods: Floats


def read_marginal(run: Executor, _: float) -> Floats:
    """The posterior of the one asked variable."""
    first_state, variable = run.first_state, run.plan.asked.item()
    return run.posteriors[first_state[variable] : first_state[variable + 1]].copy()


def read_all_marginals(run: Executor, _: float) -> Floats:
    """The posterior of each state, in the model's numbering."""
    return run.posteriors.copy()


def read_joint(run: Executor, log_total: float) -> Floats:
    """The posterior of the asked variables, with an axis for each."""
    if len(run.plan.asked) == 1:
        return read_marginal(run, log_total)
    plan, first_state = run.plan, run.plan.model.first_state
    result = table_in(run.memory, plan.steps, plan.steps.counts[RESULT])
    weights: Floats = result.copy().reshape(plan.pruned.size[plan.asked])
    if run.semiring == LOGARITHMS:
        np.exp(weights - weights.max(), out=weights)
    weights /= weights.sum()
    shape = first_state[plan.asked + 1] - first_state[plan.asked]
    if weights.size == shape.prod():
        return weights
    joint = np.zeros(shape)
    joint[np.ix_(*map(plan.live, plan.asked))] = weights
    return joint


def read_maxima(run: Executor, log_maximum: float, most: int) -> Ranking:
    """The best assignments, best first, leaving out impossible ones.

    Each is the walk of an earlier one that passes over one more term at one step, at or after
    that walk's own last detour (Lawler's partition). So each is met once, and costs one walk.
    """
    model, pruned, steps = run.plan.model, run.plan.pruned, run.plan.steps
    tables = int(steps.counts[TABLES])
    regret, states = np.empty(tables), np.empty(len(pruned.role), np.int64)
    found: list[Maximum] = []
    waiting = [(-log_maximum, 0, np.zeros(tables, np.int64), tables)]
    while waiting:
        loss, _, passed_over, detour = heapq.heappop(waiting)
        if detour < tables:
            passed_over = passed_over.copy()
            passed_over[detour] += 1
        backtrack = _BACKTRACK_MAXIMUM.for_work(tables * _TURNS_PER_STEP)
        backtrack(model, pruned, steps, run.memory, run.semiring, passed_over, regret, states)
        found.append(Maximum(states[run.plan.asked], -loss))
        if len(found) == most:
            break
        # Rounded, so that ties fall the same way in both tiers.
        losses = loss - np.round(np.minimum(regret[: detour + 1], 0) / TIE) * TIE
        for step in np.argsort(losses, kind="stable")[: most - len(found)].tolist():
            if losses[step] < np.inf:
                serial = len(found) * tables + step
                heapq.heappush(waiting, (float(losses[step]), serial, passed_over, step))
    return Ranking(found, most)


def read_draws(run: Executor, rows: int, random: "np.random.Generator") -> Ints:
    """Draws from the posterior, a row for each. Variables that were pruned have -1."""
    model, pruned, steps = run.plan.model, run.plan.pruned, run.plan.steps
    draws, choices = np.full((rows, len(pruned.role)), -1, np.int64), len(eliminations(steps))
    turns = int(steps.counts[TABLES]) * _TURNS_PER_STEP
    _BACKTRACK_DRAWS.foresee(rows * turns)
    chunk = 1 + _TURNS_PER_CALL // turns
    for start in range(0, rows, chunk):
        some = draws[start : start + chunk]
        uniforms = random.random((len(some), choices))
        backtrack = _BACKTRACK_DRAWS.for_work(len(some) * turns)
        backtrack(model, pruned, steps, run.memory, run.semiring, uniforms, some)
    return draws


def read_gradient(run: Executor, _: float) -> LogGradient:
    """The derivatives in every entry of every table."""
    model, likelihoods, steps = run.plan.model, run.plan.evidence.likelihoods, run.plan.steps
    # The kernel finds its places as it would in the sources, so the derivatives stand in for those.
    model = model._replace(cpts=_blank(model.cpts))
    likelihoods = _blank(likelihoods)
    scatter = _SCATTER_ADJOINTS.for_work(2 * int(steps.size[: steps.counts[LEAVES]].sum()))
    scatter(model, likelihoods, run.plan.pruned, run.gather, steps, run.memory, run.semiring)
    return LogGradient(model.cpts.values, likelihoods.values)


def _blank(tables: Tables) -> Tables:
    return tables._replace(values=np.full(len(tables.values), -np.inf))


def _scatter_adjoints(
    model: Model,
    likelihoods: Tables,
    pruned: PrunedModel,
    gather: Gather,
    steps: Steps,
    memory: Floats,
    semiring: int,
) -> None:
    """Write each leaf's adjoint, over the total, to where the leaf's entries came from."""
    for leaf in range(ONE + 1, steps.counts[LEAVES]):
        source, entries = steps.left[leaf], table_in(memory, steps, leaf)
        adjoint = table_in(memory, steps, steps.adjoint[leaf])
        total = 0.0
        for entry in range(len(entries)):
            if semiring == LOGARITHMS:
                entries[entry] += adjoint[entry]
            else:
                total += entries[entry] * adjoint[entry]
        log_total = log_sum(entries) if semiring == LOGARITHMS else logarithm(total)

        scope = source_scope(model, likelihoods, source)
        values = source_values(model, likelihoods, source)
        find_places(model, scope, step_axes(steps, leaf), pruned, gather)
        for entry in range(len(entries)):
            slope = adjoint[entry] if semiring == LOGARITHMS else logarithm(adjoint[entry])
            values[gather.places[entry]] = slope - log_total


_BACKTRACK_MAXIMUM = Kernel(
    backtrack_maximum, "the search for best explanations", hot=True, flat=True
)
_BACKTRACK_DRAWS = Kernel(backtrack_draws, "posterior sampling", hot=True)
_SCATTER_ADJOINTS = Kernel(_scatter_adjoints, "derivatives", allocates=False, hot=True, flat=True)
