"""The conditional Gaussian likelihood ratio, for categorical and Gaussian columns together.

Each stratum of the categorical columns given has its own model of one tested column on the
Gaussian columns given, and the test asks whether the other tested column improves it. For a
Gaussian column the model is linear, with one variance for the stratum: a test of variances too
would reject whenever the noise is not exactly normal. For two categorical columns it is the
logistic model, quadratic in the Gaussian columns, to which Bayes' rule turns Gaussian classes.
"""

from collections.abc import Sequence
from heapq import heapify, heappop, heappush
from math import expm1, sqrt

import numpy as np
from scipy.special import betainc, log_softmax, polygamma

from bnet.arrays import Codes, Floats
from bnet.budget import current_limits
from bnet.data.column import MISSING, Column
from bnet.data.counting import strata
from bnet.errors import TooLargeError
from bnet.independence.continuous import centred, scaled
from bnet.independence.discrete import summary_of
from bnet.independence.null_moments import null_moments
from bnet.independence.result import Cumulants, Outcome, bits_per_row
from bnet.labels import Name
from bnet.stats.counts import rows_by_group, stratify, tally
from bnet.stats.least_squares import ROUNDING_OF_SUMS
from bnet.stats.moments import moments_of

_METHOD = "conditional_gaussian"
_UNTESTABLE = "Untestable: no stratum has enough rows in which both columns vary."
_ROWS_PER_COEFFICIENT = 5
_RIDGE = 1e-6  # Keeps coefficients finite where the classes are separable.


def mixed_test(x: Column, y: Column, given: Sequence[Column]) -> Outcome:
    """The test on columns without missing cells."""
    # The response is Gaussian if either is, and never depends on the order of x and y.
    response, other = sorted([x, y], key=lambda column: (len(column.states), str(column.name)))
    discrete = [column for column in given if column.is_discrete]
    if len(x) == 0:
        return Outcome(_METHOD, 0, note=_UNTESTABLE)
    groups = strata(discrete, len(x))[0]
    predictors = scaled([column for column in given if not column.is_discrete], len(x))
    if response.is_discrete:
        return _logistic_test(response, other, discrete, groups, predictors)
    return _linear_test(response, other, groups, predictors)


def _unexplained(columns: Sequence[Floats], groups: Codes, size: int) -> tuple[Floats, Floats]:
    """In each group: the last column's residual sum of squares, and the coefficients used."""
    moments = moments_of(columns, groups, size)
    fitted = moments.least_squares()
    return fitted.variances * moments.weights, (fitted.ranks + 1.0) * (moments.weights > 0)


def _linear_test(response: Column, other: Column, groups: Codes, predictors: Floats) -> Outcome:
    """The F test of nested regressions in each stratum, combined through their log ratios."""
    total = len(response)
    is_kept = np.bincount(groups)[groups] >= 3  # A smaller stratum has no row to spare.
    found, groups = np.unique(groups[is_kept], return_inverse=True)
    response, other, size = response.take(is_kept), other.take(is_kept), len(found)
    columns = [*predictors[is_kept].T, *scaled([response], len(groups)).T]
    before, fewer = _unexplained(columns, groups, size)
    if other.is_discrete:
        parts, count = stratify([groups, other.values], [size, len(other.states)], len(groups))
        stratum_of = np.zeros(count, np.int64)
        stratum_of[parts] = groups
        after, more = (tally(stratum_of, size, own) for own in _unexplained(columns, parts, count))
    else:
        after, more = _unexplained([*scaled([other], len(groups)).T, *columns], groups, size)
    rows = tally(groups, size)
    is_testable = (before > 0) & (fewer < more) & (more < rows)
    if not is_testable.any():
        return Outcome(_METHOD, total, note=_UNTESTABLE)

    # Under independence each stratum's share left unexplained has a beta distribution.
    sizes, added, spare = rows[is_testable], (more - fewer)[is_testable], (rows - more)[is_testable]
    shares = np.minimum(after[is_testable] / before[is_testable], 1.0)
    # Rounded data can fit a tiny stratum perfectly by chance, which must not count as infinite.
    gains = -np.log(np.maximum(shares, sizes**-4.0))
    weights = spare + added / 2 - 1  # Bartlett's correction of the strata's sizes
    statistic = float(weights @ gains)
    null = Cumulants(
        *(
            weights ** (k + 1) @ np.abs(polygamma(k, (spare + added) / 2) - polygamma(k, spare / 2))
            for k in range(3)
        )
    )
    is_single = len(sizes) == 1
    p_value = betainc(spare[0] / 2, added[0] / 2, shares[0]) if is_single else null.tail(statistic)
    effect = sqrt(-expm1(-(sizes @ gains) / sizes.sum()))
    information = bits_per_row(statistic, float(null.mean), total)
    return Outcome(_METHOD, total, statistic, int(added.sum()), float(p_value), effect, information)


def _logistic_test(
    response: Column, other: Column, discrete: Sequence[Column], groups: Codes, predictors: Floats
) -> Outcome:
    coefficients = 1 + 2 * predictors.shape[1]
    least = _ROWS_PER_COEFFICIENT * coefficients
    x, y = (np.full(len(response), MISSING) for _ in range(2))
    statistic = 0.0
    for rows in rows_by_group(groups, least):
        x[rows], y[rows] = _pooled(response.values[rows], least), _pooled(other.values[rows], least)
        linear = _whitened(predictors[rows])
        features = _whitened(np.column_stack([linear, linear**2]))
        classes = _indicators(response.name, x[rows], 1)
        extra = _indicators(other.name, y[rows], classes.shape[1])
        if classes.shape[1] > 1 and extra.shape[1] > 1:
            before, chances = _logistic_fit(
                classes, np.column_stack([np.ones(len(rows)), features])
            )
            after, _ = _logistic_fit(classes, np.column_stack([extra, features]))
            # A small-sample correction: the ratio runs high by the coefficients per effective row,
            # and a row with the chance p counts as 4p(1 - p) of one.
            effective = 4 * float((chances * (1 - chances)).sum(axis=0).mean())
            statistic += 2 * max(after - before, 0.0) * effective / (effective + coefficients)
    # The ratio is G where the Gaussian columns tell nothing, and is as sensitive to small counts.
    pair = Column(response.name, x, response.states), Column(other.name, y, other.states)
    summary = summary_of(*pair, discrete)
    if summary.dof == 0:
        return Outcome(_METHOD, len(response), note=_UNTESTABLE)
    used, (null, _) = summary.n, null_moments(summary)
    left_out = len(response) - used
    note = f"{left_out:,} rows in strata too small for a model are left out." if left_out else ""
    effect, information = sqrt(-expm1(-statistic / used)), bits_per_row(statistic, null.mean, used)
    p_value = null.tail(statistic)
    return Outcome(_METHOD, used, statistic, summary.dof, p_value, effect, information, note)


def _whitened(values: Floats) -> Floats:
    """The principal components of scaled columns, each with a variance of 1."""
    vectors, sizes, _ = np.linalg.svd(centred(values), full_matrices=False)
    components: Floats = vectors[:, sizes > ROUNDING_OF_SUMS] * sqrt(len(values))
    return components


def _pooled(codes: Codes, least: int) -> Codes:
    """The codes with the rarest states merged, until each has `least` rows or two are left.

    A model would tell so few rows from the rest by chance, and the ratio would have no set scale.
    """
    states, places, counts = np.unique(codes, return_inverse=True, return_counts=True)
    pools = [(count, [place]) for place, count in enumerate(counts.tolist())]
    heapify(pools)
    while len(pools) > 2 and pools[0][0] < least:
        (count, members), (more, others) = heappop(pools), heappop(pools)
        heappush(pools, (count + more, members + others))
    for _, members in pools:
        states[members] = states[members[0]]
    return states[places]


def _indicators(name: Name, codes: Codes, classes: int) -> Floats:
    """A column of ones and zeros for each state that occurs."""
    states = np.unique(codes)
    size, limits = len(states) * classes, current_limits()
    if (
        32 * size * max(size, len(codes)) > limits.memory
        or 30 * len(codes) * size**2 > limits.operations
    ):
        raise TooLargeError(
            f"{name!r} has {len(states):,} states, too many to test given Gaussian columns "
            "within the limits. Merge some states, or cut the Gaussian columns into bins."
        )
    indicators: Floats = np.equal.outer(codes, states).astype(np.float64)
    return indicators


def _logistic_fit(classes: Floats, features: Floats) -> tuple[float, Floats]:
    """A multinomial logistic regression by Newton's method: log-likelihood and probabilities."""
    free, width = classes.shape[1] - 1, features.shape[1]

    def evaluated(weights: Floats) -> tuple[float, Floats]:
        logs = log_softmax(np.column_stack([np.zeros(len(features)), features @ weights.T]), axis=1)
        return float((classes * logs).sum() - _RIDGE * np.square(weights).sum() / 2), logs

    weights = np.zeros((free, width))
    best, logs = evaluated(weights)
    for _ in range(100):
        chances = np.exp(logs[:, 1:])
        gradient = (classes[:, 1:] - chances).T @ features - _RIDGE * weights
        weighted = (chances[:, :, None] * features[:, None, :]).reshape(len(features), -1)
        curvature = _RIDGE * np.eye(free * width) - weighted.T @ weighted
        for first in range(0, free * width, width):
            block = slice(first, first + width)
            curvature[block, block] += features.T @ weighted[:, block]
        step = np.linalg.solve(curvature, gradient.ravel()).reshape(free, width)
        if (step * gradient).sum() < 1e-7:
            break
        while (tried := evaluated(weights + step))[0] < best:
            step /= 2
        weights, (best, logs) = weights + step, tried
    return best, np.exp(logs)
