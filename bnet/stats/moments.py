"""The sufficient statistics of Gaussian columns in each group of rows, and regression on them.

Sums of raw products lose every digit to a large offset, and half of them to nearly collinear
columns. So each group keeps its means, and a triangular *root* of its centred products: the R of
the centred rows' QR decomposition. Two roots add by stacking and decomposing again.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from bnet.arrays import Codes, Floats, Ints
from bnet.stats.least_squares import ROUNDING_OF_SUMS, ROUNDING_OF_VALUES, project
from bnet.threads import one_blas_thread

_Moments = TypeVar("_Moments", bound="Moments")

_PRODUCTS_PER_CALL = 10_000  # What NumPy does in the time that a call to LAPACK takes to start
_UNTHREADED_CELLS = 8192  # OpenBLAS decomposes so few on one thread.


class Regression(NamedTuple):
    """Least squares for each group. `variances` are exactly 0 where the fit is perfect."""

    intercepts: Floats
    coefficients: Floats
    variances: Floats
    ranks: Ints
    """The number of directions in which the predictors vary."""


@dataclass(frozen=True)
class Moments:
    """For each group, the moments of some columns: the predictors, and last the response.

    ``roots[g].T @ roots[g]`` is the weighted sum of centred products. Moments of the same groups
    add with ``+``. Axes before that of the groups hold a stack of unrelated moments.
    """

    weights: Floats
    """(..., groups)"""
    means: Floats
    """(..., groups, columns)"""
    roots: Floats
    """(..., groups, columns, columns)"""

    @property
    def total(self) -> float:
        """The weight of all rows."""
        return float(self.weights.sum())

    def __add__(self: _Moments, other: "Moments") -> _Moments:
        """Chan, Golub and LeVeque's pairwise update, on roots."""
        weights = self.weights + other.weights
        share = _ratio(other.weights, weights)[..., None]
        step = other.means - self.means
        between = np.sqrt(self.weights[..., None] * share) * step
        roots = _triangle(np.concatenate([self.roots, other.roots, between[..., None, :]], axis=-2))
        means = np.where(share > 0.5, other.means - (1 - share) * step, self.means + share * step)
        return replace(self, weights=weights, means=means, roots=roots)

    def __getitem__(self, index: Any) -> "Moments":
        """Some of a stack, or some groups."""
        return Moments(self.weights[index], self.means[index], self.roots[index])

    def reshape(self, *shape: int) -> "Moments":
        """The same moments, with `weights` of another shape."""
        weights, width = self.weights.reshape(shape), self.means.shape[-1]
        means = self.means.reshape(*weights.shape, width)
        return Moments(weights, means, self.roots.reshape(*means.shape, width))

    def regrouped(self, groups: Codes) -> "Moments":
        """The moments of these groups, in this order. The group -1 has no rows."""
        is_known = groups >= 0
        return Moments(
            np.where(is_known, self.weights[..., groups], 0.0),
            np.where(is_known[:, None], self.means[..., groups, :], 0.0),
            np.where(is_known[:, None, None], self.roots[..., groups, :, :], 0.0),
        )

    @np.errstate(over="ignore", invalid="ignore")
    def pooled(self) -> "Moments":
        """The moments of all groups as one. The roots are not finite if a square overflows."""
        totals = self.weights.sum(axis=-1, keepdims=True)
        heaviest = self.weights.argmax(axis=-1)[..., None, None]
        origins = np.take_along_axis(self.means, heaviest, axis=-2)
        means = origins + _ratio(self.weights, totals)[..., None, :] @ (self.means - origins)
        between = np.sqrt(self.weights)[..., None] * (self.means - means)
        within = self.roots.reshape(*totals.shape[:-1], -1, means.shape[-1])
        roots = _triangle(np.concatenate([within, between], axis=-2))
        return Moments(totals, means, roots[..., None, :, :])

    @np.errstate(over="ignore", invalid="ignore")
    def spreads(self) -> Floats:
        """The response's own variance in each group, or 0 if that is only rounding."""
        squares = np.square(self.roots[..., -1]).sum(axis=-1)
        return _ratio(squares * (squares > self._noise()[..., -1] ** 2), self.weights)

    def least_squares(self) -> Regression:
        """The regression of the response on the predictors, each in units of its own spread."""
        if self.means.shape[-1] == 1:
            ranks = np.zeros(self.weights.shape, np.int64)
            return Regression(self.means[..., 0], self.means[..., :0], self.spreads(), ranks)
        predictors, response, noise = self.roots[..., :-1], self.roots[..., -1:], self._noise()
        norms = np.linalg.norm(predictors, axis=-2)
        per_unit = _ratio(1.0 * (norms > noise[..., :-1]), norms)
        predictors = predictors * per_unit[..., None, :]
        found = project(response, predictors, noise[..., -1:], noise[..., :-1] * per_unit)
        slopes, variances = found.slopes[..., 0] * per_unit, found.lengths[..., 0] ** 2
        intercepts = self.means[..., -1] - (slopes * self.means[..., :-1]).sum(axis=-1)
        return Regression(intercepts, slopes, _ratio(variances, self.weights), found.rank)

    def log_likelihood(self, parameters: Floats) -> float:
        """The log density of the responses, given each group's intercept, std and coefficients."""
        intercepts, stds = parameters[..., 0], parameters[..., 1]
        residual = np.concatenate([-parameters[..., 2:], np.ones((*stds.shape, 1))], axis=-1)
        bias = (self.means * residual).sum(axis=-1) - intercepts
        scatter = np.einsum("...ij,...j->...i", self.roots, residual) / stds[..., None]
        per_row = np.log(2 * np.pi) + 2 * np.log(stds) + (bias * (self.weights > 0) / stds) ** 2
        return -0.5 * float(np.vdot(self.weights, per_row) + np.square(scatter).sum())

    def _noise(self) -> Floats:
        """How long each centred column could be through rounding alone."""
        offsets = abs(self.means) * np.sqrt(self.weights)[..., None]
        norms = np.sqrt(np.square(self.roots).sum(axis=-2))
        noise: Floats = ROUNDING_OF_VALUES * offsets + ROUNDING_OF_SUMS * norms
        return noise


def moments_of(
    columns: Sequence[Floats], groups: Codes, size: int, weights: Floats | None = None
) -> Moments:
    """The moments of some columns in each of `size` groups, by the corrected two-pass algorithm."""
    values = np.array(columns, np.float64)
    is_kept = (groups >= 0) & ~np.isnan(values).any(axis=0)
    if weights is not None:
        is_kept &= weights > 0
    if not is_kept.all():
        values, groups = values[:, is_kept], groups[is_kept]
        weights = None if weights is None else weights[is_kept]
    places = groups.astype(np.intp)
    totals = np.bincount(places, weights, size).astype(np.float64)
    means = np.zeros((size, len(values)))
    for column, mean in zip(values, means.T, strict=True):
        for _ in range(2):  # The second pass takes out the rounding of the first.
            weighted = column if weights is None else column * weights
            step = _ratio(np.bincount(places, weighted, size).astype(np.float64), totals)
            column -= step[places]
            mean += step
    if weights is not None:
        values *= np.sqrt(weights)
    return Moments(totals, means, _roots_by_group(values, groups, size))


def expected_moments(values: Floats, shares: Floats, means: Floats, stds: Floats) -> Moments:
    """The moments of one column whose rows are shared among the groups, as in EM's E-step.

    `shares` are groups x rows. In each group a NaN counts as a normal of that mean and std.
    """
    gaps, weights = np.isnan(values), shares.sum(axis=1)
    deviations, found = np.where(gaps, means[:, None], values), np.zeros(len(weights))
    for _ in range(2):  # The second pass takes out the rounding of the first.
        step = _ratio(np.einsum("gr,gr->g", shares, deviations), weights)
        deviations -= step[:, None]
        found += step
    squares = np.einsum("gr,gr,gr->g", shares, deviations, deviations) + (shares @ gaps) * stds**2
    return Moments(weights, found[:, None], np.sqrt(squares)[:, None, None])


@np.errstate(over="ignore", invalid="ignore")  # The caller names the variable.
def _roots_by_group(centred: Floats, groups: Codes, size: int) -> Floats:
    """Few large groups go to LAPACK in turn. Others go together, by modified Gram-Schmidt."""
    width = len(centred)
    if width == 1:
        return np.sqrt(np.bincount(groups, centred[0] ** 2, size)).reshape(size, 1, 1)
    if size > 1:  # NumPy sorts integers of up to 16 bits in linear time.
        centred = centred.take(groups.astype(np.min_scalar_type(size)).argsort(kind="stable"), 1)
    roots, counts = np.zeros((size, width, width)), np.bincount(groups, minlength=size)
    used, counts = counts.nonzero()[0], counts[counts > 0]
    starts = counts.cumsum() - counts
    if (len(used) - width) * _PRODUCTS_PER_CALL < width * centred.size:
        with one_blas_thread() if centred.size > _UNTHREADED_CELLS else nullcontext():
            for group, start, count in zip(used, starts, counts, strict=True):
                roots[group, :count] = np.linalg.qr(centred[:, start : start + count].T, mode="r")
        return roots
    for at, column in enumerate(centred):
        products = np.add.reduceat(centred[at:] * column, starts, axis=1)
        roots[used, at, at:] = _ratio(products, np.sqrt(products[0])).T
        centred[at + 1 :] -= _ratio(products[1:], products[0]).repeat(counts, axis=1) * column
    return roots


def _triangle(stacks: Floats) -> Floats:
    """For each stack of rows, a square root of its products."""
    if stacks.shape[-1] == 1:
        return np.asarray(np.sqrt(np.square(stacks).sum(axis=-2, keepdims=True)))
    return np.asarray(np.linalg.qr(stacks, mode="r"))


def _ratio(above: Floats, below: Floats) -> Floats:
    """The quotient, where anything over 0 is 0."""
    return above / np.where(below > 0, below, np.inf)
