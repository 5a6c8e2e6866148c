"""The fit of a Gaussian child: one regression for each combination of its categorical parents.

One family is fitted by the least squares of `fit`. A search tries thousands and needs only their
residuals, which it takes from the normal equations by Cholesky's factorisation. That loses digits
where a column is nearly a linear function of others, so such a family is left to the first way.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from math import log, pi, prod, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._jit import Kernel, compiled_as, unsigned
from bnet.arrays import Floats, Ints
from bnet.data.column import Column
from bnet.data.counting import strata
from bnet.errors import DataError
from bnet.learn.parameters.gaussians import lacking_share, least_variances, variance_floors
from bnet.learn.structure.criteria import Fit, blank_fits, record, toggle
from bnet.stats.least_squares import ROUNDING_OF_VALUES
from bnet.stats.moments import Moments, moments_of

_MOST_SUMS = 10**7
_MOST_CANCELLATION = 1e4  # Rounding then stays well below the tolerance of the search.


class _Standardised(NamedTuple):
    """Columns along the first axis: codes, or Gaussian values centred and over their `scales`.

    Gaps are NaN. `sizes` are 0 for Gaussian columns. `products` are summed over all rows.
    """

    values: Floats
    sizes: Ints
    scales: Floats
    products: Floats


class GaussianFamilies:
    """Families of the Gaussian ones among some columns, which are known by their positions."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns = columns
        self._has_gaps = any(column.has_gaps for column in columns)
        self._marginals: dict[int, Moments] = {}

    def fit(self, child: int, parents: Sequence[int], weights: Floats | None = None) -> Fit:
        """One family."""
        discrete = [self._columns[node] for node in parents if self._columns[node].is_discrete]
        gaussian = [node for node in (*parents, child) if not self._columns[node].is_discrete]
        for node in gaussian:
            self._marginal(node)  # Refuses what would overflow.
        moments, alone = self._moments(discrete, gaussian, weights), None
        if self._has_gaps:
            own = replace(moments, means=moments.means[:, -1:], roots=moments.roots[:, :, -1:])
            alone = self._log_likelihood(child, own.pooled())
        parameters = prod((len(column.states) for column in discrete), start=len(gaussian) + 1.0)
        return Fit(self._log_likelihood(child, moments), parameters, moments.total, alone)

    def toggled_fits(self, child: int, parents: Sequence[int], is_wanted: NDArray[np.bool_]) -> Fit:
        """The fit with each wanted column added to the parents, or removed if it is one of them.

        At the child is the family as it is. The value is NaN where it takes `fit`.
        """
        kernel = _TOGGLED_FITS.for_work(len(is_wanted) * (len(self._columns[child]) / 2 + 200))
        fits = blank_fits(is_wanted)
        kernel(self._standardised, np.array([*parents, child], np.int64), is_wanted, fits)
        return Fit(fits[0], fits[1], fits[2], fits[3] if self._has_gaps else None)

    def correlations(self) -> Floats:
        """Of columns that are all Gaussian and have no gaps. A constant's are 0."""
        correlations = self._standardised.products / len(self._columns[0])
        np.fill_diagonal(correlations, 1)
        return correlations

    def _log_likelihood(self, child: int, moments: Moments) -> float:
        rows, own = moments.weights, self._marginal(child)
        # A line through as few points as it has coefficients is perfect, and proves nothing.
        has_spare_rows = rows > moments.means.shape[1]
        residuals = variances = moments.least_squares().variances * has_spare_rows
        if len(rows) > 1:
            overall = moments.pooled().least_squares().variances
            variances = np.maximum(residuals, least_variances(moments, residuals, overall))
        residuals, variances = np.where(has_spare_rows, [residuals, variances], own.spreads())
        variances = np.where(variances > 0, variances, variance_floors(own, own.least_squares()))
        return float(-rows / 2 @ (np.log(2 * pi * variances) + residuals / variances))

    def _marginal(self, node: int) -> Moments:
        if node not in self._marginals:
            with np.errstate(over="ignore", invalid="ignore"):
                self._marginals[node] = self._moments([], [node])
            if not np.isfinite(self._marginals[node].roots).all():
                name = self._columns[node].name
                raise DataError(f"The values of {name!r} are too large to square. Rescale them.")
        return self._marginals[node]

    def _moments(
        self, discrete: Sequence[Column], gaussian: Sequence[int], weights: Floats | None = None
    ) -> Moments:
        values = [self._columns[node].values for node in gaussian]
        return moments_of(values, *strata(discrete, len(values[0])), weights)

    @cached_property
    def _standardised(self) -> _Standardised:
        sizes = np.array([len(column.states) for column in self._columns], np.int64)
        values = np.array([column.values for column in self._columns], np.float64)
        values[(sizes > 0)[:, None] & (values < 0)] = np.nan
        numbers = values[sizes == 0]
        mean = partial(np.nanmean if self._has_gaps else np.mean, axis=1, keepdims=True)
        with np.errstate(over="ignore", invalid="ignore"):
            numbers -= (means := mean(numbers))
            numbers -= mean(numbers)  # The rounding of the first pass
            stds = np.sqrt(mean(numbers**2))
        for node in np.flatnonzero(sizes == 0)[~np.isfinite(stds[:, 0])]:
            self._marginal(node)  # Refuses what would overflow.
        stds *= stds > ROUNDING_OF_VALUES * abs(means)
        scales = np.zeros(len(values))
        values[sizes == 0], scales[sizes == 0] = numbers / np.where(stds, stds, np.inf), stds[:, 0]
        return _Standardised(values, sizes, scales, values @ values.T)


def _toggled_fits(
    data: _Standardised, family: Ints, is_wanted: NDArray[np.bool_], fits: Floats
) -> None:
    """Fill in the `blank_fits` where the sums suffice. The child is last in `family`."""
    members, gaussian = np.empty(len(family) + 1, np.int64), np.empty(len(family) + 1, np.int64)
    for node in range(len(is_wanted)):
        if not is_wanted[node]:
            continue
        size, width, combinations = toggle(family, node, members), 0, 1.0
        for member in members[:size]:
            gaussian[width] = member
            width += data.sizes[member] == 0
            combinations *= max(data.sizes[member], 1)
        if data.scales[family[-1]] and combinations * (width + 1) ** 2 <= _MOST_SUMS:
            sums = np.zeros((int(combinations), width + 1, width + 1))
            if width < size or not _look_up_products(data, gaussian[:width], sums[0]):
                _add_products(data, members[:size], gaussian[:width], sums)
            _record_fit(sums, data.scales[family[-1]], fits, node)


def _look_up_products(data: _Standardised, gaussian: Ints, sums: Floats) -> bool:
    """As `_add_products`, without categorical parents. False, and no change, if there are gaps."""
    for member in gaussian:
        if np.isnan(data.products[member, member]):
            return False
    sums[0, 0] = data.values.shape[1]
    for one in range(len(gaussian)):
        for other in range(one + 1):
            sums[one + 1, other + 1] = data.products[gaussian[one], gaussian[other]]
    return True


def _add_in_loops(data: _Standardised, members: Ints, gaussian: Ints, sums: Floats) -> None:
    # Floats, so that a gap in any member, even one that is only multiplied by 0, leaves a NaN.
    groups = np.zeros(data.values.shape[1])
    for member in members:
        size, values = data.sizes[member], data.values[member]
        for row in range(len(groups)):
            groups[row] = (
                groups[row] * size + values[row] if size else groups[row] + 0 * values[row]
            )
    for row in range(len(groups)):
        if groups[row] >= 0:
            group = unsigned(int(groups[row]))
            sums[group, 0, 0] += 1
            for one in range(len(gaussian)):
                value = data.values[unsigned(gaussian[one]), row]
                sums[group, one + 1, 0] += value
                for other in range(one + 1):
                    partner = data.values[unsigned(gaussian[other]), row]
                    sums[group, one + 1, other + 1] += value * partner


@compiled_as(_add_in_loops)
def _add_products(data: _Standardised, members: Ints, gaussian: Ints, sums: Floats) -> None:
    """For each combination, the lower triangle of the products of 1 and the Gaussian columns."""
    groups = np.zeros(data.values.shape[1])
    for size, values in zip(data.sizes[members], data.values[members], strict=True):
        groups = groups * size + values if size else groups + 0 * values
    rows = np.flatnonzero(groups >= 0)
    places, columns = (
        groups[rows].astype(np.intp),
        [np.ones(len(rows)), *data.values[gaussian][:, rows]],
    )
    for one, column in enumerate(columns):
        for other in range(one + 1):
            sums[:, one, other] += np.bincount(places, column * columns[other], len(sums))


def _record_fit(sums: Floats, scale: float, fits: Floats, node: int) -> None:
    """Fill a column of `fits`, unless too many digits have cancelled."""
    logs = cancellation = squares = fitted_rows = 0.0
    pooled, counts, variances = np.zeros((2, 2)), sums[:, 0, 0].copy(), np.zeros(len(sums))
    for at in range(len(sums)):
        own = sums[at]
        pooled[0, 0] += own[0, 0]
        pooled[1, 0] += own[-1, 0]
        pooled[1, 1] += own[-1, -1]
        variances[at], own_cancellation = _variance(own)
        cancellation += own_cancellation
        squares += counts[at] * variances[at]
        fitted_rows += counts[at] * (variances[at] > 0)
    for at in range(len(sums)):
        if variances[at]:  # With no spare row the variance is the column's own, 1.
            least = squares / fitted_rows * lacking_share(counts[at] - sums.shape[1] + 1)
            variance = max(variances[at], least)
            logs += counts[at] * (log(variance) + variances[at] / variance - 1)
    rows = pooled[0, 0]
    pooled_variance, pooled_cancellation = _variance(pooled)
    pooled_logs = rows * log(pooled_variance) if pooled_variance else 0.0
    if cancellation + pooled_cancellation <= _MOST_CANCELLATION * rows:
        unit = -rows * (log(scale) + (log(2 * pi) + 1) / 2)
        parameters = float(len(sums) * sums.shape[1])
        record(Fit(unit - logs / 2, parameters, rows, unit - pooled_logs / 2), fits, node)


def _variance(sums: Floats) -> tuple[float, float]:
    """The last column's residual variance, or 0 if no row is spare, and the rows' cancellation.

    Cholesky's factor overwrites `sums`.
    """
    rows, left, cancellation = sums[0, 0], 0.0, 1.0
    if rows < len(sums):
        return 0.0, 0.0
    for one in range(len(sums)):
        for other in range(one + 1):
            left = sums[one, other]
            for earlier in range(other):
                left -= sums[one, earlier] * sums[other, earlier]
            if other < one:
                sums[one, other] = left / sums[other, other]
        if left <= 0:
            return 0.0, np.inf
        cancellation = max(cancellation, sums[one, one] / left)
        sums[one, one] = sqrt(left)
    return left / rows, rows * cancellation


_TOGGLED_FITS = Kernel(_toggled_fits, "the scoring of Gaussian families", hot=True)
