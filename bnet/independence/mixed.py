"""The conditional Gaussian likelihood ratio, for a Gaussian column and one of any kind.

Each stratum of the categorical columns given has its own linear model of the Gaussian column on the
Gaussian columns given, and the test asks whether the other tested column improves it. A stratum has
one variance: a test of variances too would reject whenever the noise is not exactly normal.
"""

from collections.abc import Sequence
from math import expm1, sqrt

import numpy as np
from scipy.special import betainc, polygamma

from bnet.arrays import Codes, Floats
from bnet.data.column import Column
from bnet.data.counting import strata
from bnet.independence.continuous import scaled
from bnet.independence.result import Cumulants, Outcome, bits_per_row
from bnet.stats.counts import stratify, tally
from bnet.stats.moments import moments_of

_METHOD = "conditional_gaussian"
_UNTESTABLE = "Untestable: no stratum has enough rows in which both columns vary."


def conditional_gaussian_test(x: Column, y: Column, given: Sequence[Column]) -> Outcome:
    """The test on columns without missing cells, of which x or y is Gaussian."""
    if len(x) == 0:
        return Outcome(_METHOD, 0, note=_UNTESTABLE)
    # The response never depends on the order of x and y.
    response, other = sorted([x, y], key=lambda column: (len(column.states), str(column.name)))
    groups = strata([column for column in given if column.is_discrete], len(x))[0]
    predictors = scaled([column for column in given if not column.is_discrete], len(x))
    return _linear_test(response, other, groups, predictors)


def _unexplained(columns: Sequence[Floats], groups: Codes, size: int) -> tuple[Floats, Floats]:
    """In each group: the last column's residual sum of squares, and the coefficients used."""
    moments = moments_of(columns, groups, size)
    fitted = moments.least_squares()
    return fitted.variances * moments.weights, (fitted.ranks + 1.0) * (moments.weights > 0)


def _linear_test(response: Column, other: Column, groups: Codes, predictors: Floats) -> Outcome:
    """The F test of nested regressions in each stratum, combined through their log ratios."""
    total = len(response)
    is_large = np.bincount(groups) >= 3  # A smaller stratum has no row to spare.
    kept = np.flatnonzero(is_large[groups])
    groups, size = (is_large.cumsum() - 1)[groups[kept]], int(is_large.sum())
    response, other = response.take(kept), other.take(kept)
    columns = [*predictors.take(kept, axis=0).T, *scaled([response], len(groups)).T]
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
    effect = sqrt(-expm1(-max(statistic - null.mean, 0) / weights.sum()))
    information = bits_per_row(statistic, float(null.mean), total)
    return Outcome(_METHOD, total, statistic, int(added.sum()), float(p_value), effect, information)
