"""The sufficient statistics of a Gaussian family, and least squares on them.

Sums of raw products lose every digit to a large offset, and half of them to nearly collinear
parents. So each combination keeps its means, and a triangular *root* of its centred products:
the R of the centred rows' QR decomposition. Two roots add by stacking and decomposing again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Floats
from bnet.data.column import Codes
from bnet.errors import DataError
from bnet.labels import Name, States
from bnet.learn.parameters.families import Family

_ROUNDING_OF_VALUES = 2.0**-50  # of a column's mean
_ROUNDING_OF_SUMS = 1e-13  # of its spread
_WHICH: Any = None  # The parent of a `stacked_family` that says which variable. No name is None.


class Regression(NamedTuple):
    """Least squares for each combination. `variances` are exactly 0 where the fit is perfect."""

    intercepts: Floats
    coefficients: Floats
    variances: Floats


@dataclass(frozen=True)
class Moments:
    """For each combination of discrete parents, moments of the continuous parents and the variable.

    The variable is last. ``roots[c].T @ roots[c]`` is the weighted sum of centred products.
    """

    family: Family
    weights: Floats
    means: Floats
    roots: Floats

    @property
    def total(self) -> float:
        """The weight of all rows."""
        return float(self.weights.sum())

    @property
    def variables(self) -> Sequence[Name]:
        """The variable, or all those of a `stacked_family`."""
        return self.family.parent_states.get(_WHICH, (self.family.variable,))

    @property
    def parent_states(self) -> dict[Name, States]:
        """The discrete parents of each of the `variables`."""
        return {p: states for p, states in self.family.parent_states.items() if p is not _WHICH}

    def __add__(self, other: "Moments") -> "Moments":
        weights = self.weights + other.weights
        share = _ratio(other.weights, weights)[:, None]
        step = other.means - self.means
        between = np.sqrt(self.weights[:, None] * share) * step
        roots = _triangle(np.concatenate([self.roots, other.roots, between[:, None]], axis=1))
        means = np.where(share > 0.5, other.means - (1 - share) * step, self.means + share * step)
        return Moments(self.family, weights, means, roots)

    def over(self, family: Family) -> "Moments":
        """The same moments, laid out for parents with other states. New states have no rows."""
        rows = family.rows_in(self.family)
        parts = (self.weights, self.means, self.roots)
        weights, means, roots = (np.concatenate([p, np.zeros_like(p[:1])])[rows] for p in parts)
        return Moments(family, weights, means, roots)

    def split(self, families: Sequence[Family]) -> list["Moments"]:
        """The moments of each of the `variables`, whose own families these are."""
        parts = (self.weights, self.means, self.roots)
        blocks = (part.reshape(len(families), -1, *part.shape[1:]) for part in parts)
        return list(map(Moments, families, *blocks))

    @np.errstate(over="ignore", invalid="ignore")
    def pooled(self) -> "Moments":
        """The moments of all combinations together: a row for each of the `variables`."""
        siblings = len(self.variables)
        width, weights = self.means.shape[1], self.weights.reshape(siblings, -1)
        means, totals = self.means.reshape(siblings, -1, width), weights.sum(axis=1)
        origins = means[np.arange(siblings), weights.argmax(axis=1), None]
        mean = origins + _ratio(weights, totals[:, None])[:, None] @ (means - origins)
        between = np.sqrt(weights)[:, :, None] * (means - mean)
        stacks = np.concatenate([self.roots.reshape(siblings, -1, width), between], axis=1)
        family = self.family._replace(parent_states={_WHICH: tuple(self.variables)})
        roots = _triangle(stacks)
        if not (is_finite := np.isfinite(roots).all(axis=(1, 2))).all():
            raise DataError(
                f"The values of {self.variables[int(is_finite.argmin())]!r} or of its parents are "
                "too large to square. Change their units."
            )
        return Moments(family, totals, mean[:, 0], roots)

    @np.errstate(over="ignore", invalid="ignore")  # `pooled` names the variable.
    def spreads(self) -> Floats:
        """The variable's own variance in each combination, or 0 if that is only rounding."""
        squares = np.square(self.roots[:, :, -1]).sum(axis=1)
        return _ratio(squares * (squares > self._noise()[:, -1] ** 2), self.weights)

    def least_squares(self) -> Regression:
        """The regression of the variable on its continuous parents.

        Parents are compared in units of their own spread. Along a direction in which they vary by
        no more than rounding, the coefficient is 0: collinear parents share their effect.
        """
        if self.means.shape[1] == 1:
            return Regression(self.means[:, 0], self.means[:, :0], self.spreads())
        parents, target, noise = self.roots[:, :, :-1], self.roots[:, :, -1], self._noise()
        norms = np.linalg.norm(parents, axis=1)
        per_unit = _ratio(1.0 * (norms > noise[:, :-1]), norms)
        left, gains, right = np.linalg.svd(parents * per_unit[:, None], full_matrices=False)
        blur = np.linalg.norm(right * (noise[:, :-1] * per_unit)[:, None], axis=2)
        is_real = gains > np.maximum(blur, _ROUNDING_OF_SUMS)
        along = _ratio(np.einsum("cik,ci->ck", left, target) * is_real, gains)
        coefficients = np.einsum("ckj,ck->cj", right, along) * per_unit
        residuals = np.linalg.norm(target - np.einsum("cij,cj->ci", parents, coefficients), axis=1)
        residuals *= residuals > noise[:, -1] + (abs(coefficients) * noise[:, :-1]).sum(axis=1)
        intercepts = self.means[:, -1] - (coefficients * self.means[:, :-1]).sum(axis=1)
        return Regression(intercepts, coefficients, _ratio(residuals**2, self.weights))

    def log_likelihood(self, parameters: Floats) -> float:
        """The log density of the rows, under a `GaussianCPD`'s `parameters`."""
        intercepts, stds = parameters[:, 0], parameters[:, 1]
        residual = np.column_stack([-parameters[:, 2:], np.ones(len(stds))])
        bias = (self.means * residual).sum(axis=1) - intercepts
        scatter = np.einsum("cij,cj->ci", self.roots, residual) / stds[:, None]
        per_row = np.log(2 * np.pi) + 2 * np.log(stds) + (bias * (self.weights > 0) / stds) ** 2
        return -0.5 * float(self.weights @ per_row + np.square(scatter).sum())

    def _noise(self) -> Floats:
        """How long each centred column could be through rounding alone."""
        offsets = abs(self.means) * np.sqrt(self.weights)[:, None]
        norms = np.sqrt(np.square(self.roots).sum(axis=1))
        noise: Floats = _ROUNDING_OF_VALUES * offsets + _ROUNDING_OF_SUMS * norms
        return noise


def stacked_family(variables: Sequence[Name], parent_states: dict[Name, States]) -> Family:
    """One family for variables that have the same discrete parents and no others.

    Its combinations are those of each variable in turn, so thousands of variables are added up and
    estimated in a few array operations.
    """
    return Family(variables[0], "gaussian", (), {_WHICH: tuple(variables), **parent_states})


def moments_of(
    family: Family, columns: Sequence[Floats], groups: Codes, weights: Floats | None = None
) -> Moments:
    """The moments of some columns, the variable's last, in each combination that `groups` gives.

    A row with a NaN or a negative group is left out.
    """
    size, values = family.combinations, np.array(columns, np.float64)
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
    return Moments(family, totals, means, _roots_by_group(values, groups, size))


def moments_by_share(family: Family, values: Floats, shares: Floats, parameters: Floats) -> Moments:
    """Of a variable without continuous parents, whose rows are shared among the combinations.

    `shares` are combinations x rows. A gap is filled as a `GaussianCPD`'s `parameters` expect.
    """
    gaps, weights = np.isnan(values), shares.sum(axis=1)
    deviations, means = np.where(gaps, parameters[:, :1], values), np.zeros(len(weights))
    for _ in range(2):  # The second pass takes out the rounding of the first.
        step = _ratio(np.einsum("cr,cr->c", shares, deviations), weights)
        deviations -= step[:, None]
        means += step
    squares = np.einsum("cr,cr,cr->c", shares, deviations, deviations)
    squares += (shares @ gaps) * parameters[:, 1] ** 2
    return Moments(family, weights, means[:, None], np.sqrt(squares)[:, None, None])


def _roots_by_group(centred: Floats, groups: Codes, size: int) -> Floats:
    width = len(centred)
    if width == 1:
        with np.errstate(over="ignore"):  # Estimation names the variable.
            return np.sqrt(np.bincount(groups, centred[0] ** 2, size)).reshape(size, 1, 1)
    if size > 1:
        centred = centred.take(np.argsort(groups, kind="stable"), axis=1)
    roots = np.zeros((size, width, width))
    ends = pairwise([0, *np.bincount(groups, minlength=size).cumsum().tolist()])
    for root, (start, end) in zip(roots, ends, strict=True):
        if start < end:
            root[: end - start] = np.linalg.qr(centred[:, start:end].T, mode="r")
    return roots


def _triangle(stacks: Floats) -> Floats:
    """For each stack of rows, a square root of its products."""
    if stacks.shape[2] == 1:
        return np.asarray(np.sqrt(np.square(stacks).sum(axis=1, keepdims=True)))
    return np.asarray(np.linalg.qr(stacks, mode="r"))


def _ratio(above: Floats, below: Floats) -> Floats:
    """The quotient, where anything over 0 is 0."""
    return above / np.where(below > 0, below, np.inf)
