"""The compiled parts of a run: its steps, its total and its marginals.

A plan runs on plain probabilities first. No entry exceeds 1, so underflow costs each at most about
1e-308, and a result of at least 1e-250 is right to the last digit. Any other result may be wrong,
and the plan runs again on logarithms. An entry of a posterior is such a result too. It may be a
true zero, though, so it is let pass beside a total above 1e-100, where its share is below 1e-150.
"""

import math

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.engine.model import Model
from bnet.engine.plan.memory import LOG_SCALE
from bnet.engine.plan.prune import PrunedModel
from bnet.engine.plan.steps import FORWARD, RESULT, ROOTS, Steps, table_in
from bnet.engine.run.broadcasting import run_step
from bnet.engine.run.contract import LOG_MAX, LOG_SUM, MAX, SUM, Loops
from bnet.engine.run.semirings import LOGARITHMS, POSSIBILITIES, logarithm

TRUSTED = 1e-250
_AMPLE = 1e-100


def run_steps(
    steps: Steps,
    size: Ints,
    loops: Loops,
    memory: Floats,
    semiring: int,
    first: int,
    end: int,
    part: int,
    parts: int,
) -> None:
    """Compute the tables from `first` up to `end`, or one of several `parts` of a single table."""
    for table in range(first, end):
        if semiring == LOGARITHMS:
            combine = LOG_MAX if steps.maximises[table] else LOG_SUM
        else:
            combine = MAX if steps.maximises[table] or semiring == POSSIBILITIES else SUM
        run_step(steps, table, size, loops, memory, combine, part, parts)
        if semiring == LOGARITHMS and parts == 1:
            # Logarithms near zero keep more digits. Backward steps matter only in proportion.
            peak = _subtract_peak(table_in(memory, steps, table))
            if table < steps.counts[FORWARD]:
                memory[LOG_SCALE] += peak


def read_total(steps: Steps, memory: Floats, semiring: int) -> tuple[float, bool]:
    """The logarithm of the plan's total (or maximum), and whether underflow cannot have hurt."""
    result = table_in(memory, steps, steps.counts[RESULT])
    roots = steps.roots[: steps.counts[ROOTS]]
    if semiring == LOGARITHMS:
        log_total = memory[LOG_SCALE] + log_sum(result)
        for root in roots:
            log_total += memory[steps.offset[root]]
        return log_total, True

    product = 0.0
    for entry in result:
        product += entry
    log_total, least = 0.0, product
    for root in roots:
        factor = memory[steps.offset[root]]
        least = min(least, factor)
        if product < 1e-50:
            log_total, product = log_total + logarithm(product), 1.0
        product *= factor
    return log_total + logarithm(product), least >= TRUSTED and _is_sound(result)


def read_marginals(
    model: Model,
    variables: Ints,
    pruned: PrunedModel,
    steps: Steps,
    memory: Floats,
    semiring: int,
    posteriors: Floats,
) -> bool:
    """Write the posterior of each state of some variables, given evidence that is possible.

    Returns whether underflow cannot have hurt.
    """
    trusted = True
    for variable in variables:
        first = model.first_state[variable]
        for state in range(first, model.first_state[variable + 1]):
            posteriors[state] = 0.0
        if pruned.size[variable] == 1:
            posteriors[first + pruned.live[first]] = 1.0
            continue
        weights = table_in(memory, steps, steps.marginal[variable])
        trusted = trusted and (semiring == LOGARITHMS or _is_sound(weights))
        normalise(weights, semiring)
        for state in range(len(weights)):
            posteriors[first + pruned.live[first + state]] = weights[state]
    return trusted


def _is_sound(weights: Floats) -> bool:
    """Whether the small ones among some probabilities are either right or of no account."""
    least = 1.0
    for weight in weights:
        if weight >= _AMPLE:
            return True
        least = min(least, weight)
    return least >= TRUSTED


def normalise(weights: Floats, semiring: int) -> None:
    """Turn weights into probabilities, in place. If all are zero they stay so."""
    if semiring == LOGARITHMS:
        _subtract_peak(weights)
        for entry in range(len(weights)):
            weights[entry] = math.exp(weights[entry])
    total = 0.0
    for weight in weights:
        total += weight
    for entry in range(len(weights)):
        weights[entry] /= total or 1.0


def log_sum(logarithms: Floats) -> float:
    """The logarithm of the sum of the exponentials."""
    peak, total = _peak(logarithms), 0.0
    for entry in logarithms:
        total += math.exp(entry - peak)
    return peak + logarithm(total)


def _subtract_peak(logarithms: Floats) -> float:
    peak = _peak(logarithms)
    for entry in range(len(logarithms)):
        logarithms[entry] -= peak
    return peak


def _peak(logarithms: Floats) -> float:
    """The largest entry, or 0 if all are minus infinity, so that it can be subtracted."""
    peak = -np.inf
    for entry in logarithms:
        peak = max(peak, entry)
    return peak if peak > -np.inf else 0.0
