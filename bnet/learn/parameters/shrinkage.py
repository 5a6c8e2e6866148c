"""The default prior of a table: each row leans towards what the parents do one at a time.

A row's Dirichlet prior has as its mean the variable's overall distribution, times one factor for
the state of each parent. So a row with little data neither invents a risk, as a uniform mean does,
nor loses a parent's effect, as the overall distribution would. The factors come from iterative
proportional fitting. The prior's strength, one for the table, is that of the greatest marginal
likelihood, and is low where the parents interact. The cost is linear in the cells of the table.
"""

from collections.abc import Iterable
from math import inf, lgamma, log

import numpy as np

from bnet._jit import Kernel
from bnet.arrays import Floats, Ints

_SWEEPS = 8
_FACTOR_ROWS = 2.0  # Added to a factor's observed and expected counts, which draws it towards 1.
_WEAKEST, _DOUBLINGS = 0.5, 14  # The strengths to try, in rows
_EVEN_ROWS = 0.25  # Spread evenly, since the mean was fitted to the very counts that it smooths.
_TINY = 1e-12  # The least factor and mean, so that no product of them underflows


def leaning_counts(counts: Floats, sizes: Iterable[int]) -> Floats:
    """What to add to a table of counts, whose rows are the combinations of parents of `sizes`."""
    varying = np.array([size for size in sizes if size > 1], np.int64)
    if not len(varying):
        return np.ones(counts.shape)
    added = np.empty(counts.shape)
    turns = counts.size * (_SWEEPS * len(varying) * (len(varying) + 2) + 2 * _DOUBLINGS)
    _LEAN.for_work(turns)(np.array(counts, np.float64, order="C"), varying, added)
    return added


def _lean(counts: Floats, sizes: Ints, added: Floats) -> None:
    totals, overall = np.zeros(len(counts)), np.ones(counts.shape[1])
    for row in range(len(counts)):
        for state in range(len(overall)):
            totals[row] += counts[row, state]
            overall[state] += counts[row, state]
    most_states, step = 1, len(counts)
    for size in sizes:
        most_states = max(most_states, size)
    factors = np.ones((len(sizes), most_states, len(overall)))
    mean = np.empty(len(overall))
    for sweep in range(_SWEEPS * len(sizes)):
        parent = sweep % len(sizes)
        step = (step if parent else len(counts)) // sizes[parent]
        observed, expected = np.zeros(factors.shape[1:]), np.zeros(factors.shape[1:])
        for row in range(len(counts)):
            if totals[row]:
                _fill_mean(row, sizes, overall, factors, mean)
                own = row // step % sizes[parent]
                for state in range(len(mean)):
                    observed[own, state] += counts[row, state]
                    expected[own, state] += totals[row] * mean[state] / factors[parent, own, state]
        for own in range(sizes[parent]):
            for state in range(len(mean)):
                ratio = (observed[own, state] + _FACTOR_ROWS) / (
                    expected[own, state] + _FACTOR_ROWS
                )
                factors[parent, own, state] = min(max(ratio, _TINY), 1 / _TINY)
    for row in range(len(counts)):
        _fill_mean(row, sizes, overall, factors, added[row])
    strength = _best_strength(counts, totals, added)
    for row in range(len(counts)):
        for state in range(len(mean)):
            added[row, state] = added[row, state] * strength + _EVEN_ROWS / len(mean)


def _fill_mean(row: int, sizes: Ints, overall: Floats, factors: Floats, mean: Floats) -> None:
    """The prior's mean in one row."""
    total = 0.0
    for state in range(len(mean)):
        mean[state] = overall[state]
        total += mean[state]
    for parent in range(len(sizes) - 1, -1, -1):
        own, scale, total = row % sizes[parent], 1 / total, 0.0
        row //= sizes[parent]
        for state in range(len(mean)):
            mean[state] *= scale * factors[parent, own, state]
            total += mean[state]
    for state in range(len(mean)):
        mean[state] = max(mean[state] / total, _TINY)


def _best_strength(counts: Floats, totals: Floats, means: Floats) -> float:
    """By the Dirichlet-multinomial likelihood of the rows."""
    strength, best, highest = _WEAKEST, _WEAKEST, -inf
    for _ in range(_DOUBLINGS):
        log_likelihood = 0.0
        for row in range(len(counts)):
            if totals[row]:
                log_likelihood -= _log_rising(strength, totals[row])
                for state in range(counts.shape[1]):
                    if counts[row, state]:
                        prior = strength * means[row, state]
                        log_likelihood += _log_rising(prior, counts[row, state])
        # Rows of one case each cannot tell strengths apart, and then the stronger is the safer.
        if log_likelihood >= highest - 1e-9 * abs(highest):
            best, highest = strength, log_likelihood
        strength *= 2
    return best


def _log_rising(prior: float, count: float) -> float:
    """ln(prior (prior + 1) ...) with `count` factors. A fraction is the chance of one more.

    EM spreads a case thinly over many cells. The gamma function would read those fractions as rows
    that all agree with the prior's mean, and call for far too strong a prior.
    """
    whole = count // 1
    return lgamma(prior + whole) - lgamma(prior) + (count - whole) * log(prior + whole)


_LEAN = Kernel(_lean, "the prior of tables")
