"""Reading each kind of answer out of a workspace whose plan has run."""

import heapq
from typing import NamedTuple

import numpy as np

from bnet._jit import Floats, Ints, Kernel
from bnet.engine.execute import log_sum, table_in
from bnet.engine.leaves import LOGARITHMS, Gather, find_places, logarithm
from bnet.engine.model import TIE, Model, Tables, source_scope, source_values
from bnet.engine.plan import FORWARD, LEAVES, ONE, RESULT, TABLES, Plan, step_axes
from bnet.engine.prune import Focus
from bnet.engine.trace import trace_draws, trace_maximum
from bnet.engine.workspace import Workspace

_TURNS_PER_STEP = 40
_TURNS_PER_CALL = 1_000_000


class Maximum(NamedTuple):
    """A state for each asked variable, and the logarithm of their joint with the evidence."""

    states: Ints
    log_joint: float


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
    extras: Floats


def read_joint(space: Workspace) -> Floats:
    """The posterior of the asked variables, with an axis for each."""
    first_state, focus = space.model.first_state, space.focus
    result = table_in(space.memory, space.plan, space.plan.counts[RESULT])
    weights: Floats = result.copy().reshape(focus.size[space.asked])
    if space.numbers == LOGARITHMS:
        np.exp(weights - weights.max(), out=weights)
    weights /= weights.sum()
    shape = first_state[space.asked + 1] - first_state[space.asked]
    if weights.size == shape.prod():
        return weights
    joint = np.zeros(shape)
    joint[np.ix_(*(focus.live[first_state[v] :][: focus.size[v]] for v in space.asked))] = weights
    return joint


def read_maxima(space: Workspace, log_maximum: float, most: int) -> Ranking:
    """The best assignments, best first, leaving out impossible ones.

    Each is the walk of an earlier one that passes over one more term at one step, at or after
    that walk's own last detour (Lawler's partition). So each is met once, and costs one walk.
    """
    tables = int(space.plan.counts[TABLES])
    regret, states = np.empty(tables), np.empty(len(space.focus.role), np.int64)
    found: list[Maximum] = []
    waiting = [(-log_maximum, 0, np.zeros(tables, np.int64), tables)]
    while waiting:
        loss, _, passed_over, detour = heapq.heappop(waiting)
        if detour < tables:
            passed_over = passed_over.copy()
            passed_over[detour] += 1
        _TRACE_MAXIMUM.for_work(tables * _TURNS_PER_STEP)(
            space.model,
            space.focus,
            space.plan,
            space.memory,
            space.numbers,
            passed_over,
            regret,
            states,
        )
        found.append(Maximum(states[space.asked], -loss))
        if len(found) == most:
            break
        # Rounded, so that ties fall the same way in both tiers.
        losses = loss - np.round(np.minimum(regret[: detour + 1], 0) / TIE) * TIE
        for step in np.argsort(losses, kind="stable")[: most - len(found)].tolist():
            if losses[step] < np.inf:
                serial = len(found) * tables + step
                heapq.heappush(waiting, (float(losses[step]), serial, passed_over, step))
    return Ranking(found, most)


def read_draws(space: Workspace, rows: int, random: "np.random.Generator") -> Ints:
    """Draws from the posterior, a row for each. Variables that were pruned have -1."""
    draws = np.full((rows, len(space.focus.role)), -1, np.int64)
    plan = space.plan
    steps = slice(plan.counts[LEAVES], plan.counts[FORWARD])
    choices = int((plan.in_table[steps] != plan.in_left[steps] | plan.in_right[steps]).sum())
    turns = int(plan.counts[TABLES]) * _TURNS_PER_STEP
    _TRACE_DRAWS.foresee(rows * turns)
    chunk = 1 + _TURNS_PER_CALL // turns
    for start in range(0, rows, chunk):
        some = draws[start : start + chunk]
        uniforms = random.random((len(some), choices))
        _TRACE_DRAWS.for_work(len(some) * turns)(
            space.model, space.focus, plan, space.memory, space.numbers, uniforms, some
        )
    return draws


def read_gradient(space: Workspace) -> LogGradient:
    """The derivatives in every entry of every table."""
    model, extras = space.model, space.evidence.extras
    gradient = LogGradient(*(np.full(len(each.values), -np.inf) for each in (model.cpts, extras)))
    _SCATTER_ADJOINTS.for_work(2 * int(space.plan.size[: space.plan.counts[LEAVES]].sum()))(
        model._replace(cpts=model.cpts._replace(values=gradient.cpts)),
        extras._replace(values=gradient.extras),
        space.focus,
        space.gather,
        space.plan,
        space.memory,
        space.numbers,
    )
    return gradient


def _scatter_adjoints(
    model: Model,
    extras: Tables,
    focus: Focus,
    gather: Gather,
    plan: Plan,
    memory: Floats,
    numbers: int,
) -> None:
    """Write each leaf's adjoint, over the total, to where the leaf's entries came from."""
    for leaf in range(ONE + 1, plan.counts[LEAVES]):
        source = plan.left[leaf]
        entries, adjoint = table_in(memory, plan, leaf), table_in(memory, plan, plan.adjoint[leaf])
        total = 0.0
        for entry in range(len(entries)):
            if numbers == LOGARITHMS:
                entries[entry] += adjoint[entry]
            else:
                total += entries[entry] * adjoint[entry]
        log_total = log_sum(entries) if numbers == LOGARITHMS else logarithm(total)

        scope, values = source_scope(model, extras, source), source_values(model, extras, source)
        find_places(model, scope, step_axes(plan, leaf), focus, gather)
        for entry in range(len(entries)):
            slope = adjoint[entry] if numbers == LOGARITHMS else logarithm(adjoint[entry])
            values[gather.places[entry]] = slope - log_total


_TRACE_MAXIMUM = Kernel(trace_maximum, "the search for best explanations", hot=True, flat=True)
_TRACE_DRAWS = Kernel(trace_draws, "posterior sampling", hot=True)
_SCATTER_ADJOINTS = Kernel(_scatter_adjoints, "derivatives", allocates=False, hot=True, flat=True)
