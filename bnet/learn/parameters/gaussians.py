"""The estimator of Gaussian nodes: least squares for each combination of the discrete parents.

The variance is that of maximum likelihood, unless a combination's rows are too few or too alike to
show it. Its density would be a spike, which outvotes all other evidence. So it leans towards the
pooled fit, as `least_variances` says. With ``alpha=0`` it gets only the `variance_floors`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from bnet.arrays import Codes, Floats
from bnet.data.column import Column
from bnet.data.counting import combinations
from bnet.errors import DataError
from bnet.learn.parameters.families import Family, places_in
from bnet.learn.parameters.statistics import (
    Cells,
    Marginals,
    Smoothing,
    Statistics,
    summed_by_block,
)
from bnet.model.gaussian import GaussianCPD
from bnet.model.node import Node
from bnet.model.stack import GaussianStack, Stack
from bnet.stats.leaf_moments import moments_of_leaves
from bnet.stats.moments import Moments, Regression, moments_of

RELATIVE_FLOOR = 1e-9
ENOUGH_SPARE_ROWS = 5
"""With so many more rows than coefficients, a variance is seldom ten times too small."""


@dataclass(frozen=True)
class GaussianMoments(Moments, Statistics):
    """Variables x combinations of discrete parents. The predictors are the continuous parents."""

    family: Family

    fits: ClassVar[tuple[type[Node], ...]] = (GaussianCPD,)
    least_siblings: ClassVar[float] = 2

    @classmethod
    def of(cls, family: Family, moments: Moments) -> Self:
        """Some moments, as those of a family."""
        shaped = moments.reshape(len(family.variables), -1)
        return cls(shaped.weights, shaped.means, shaped.roots, family)

    @classmethod
    def of_block(cls, family: Family, values: Any, groups: Codes, weights: Floats | None) -> Self:
        """Without continuous parents: from an array of rows by variables, or a list of columns."""
        columns = values.T if isinstance(values, np.ndarray) else values
        return cls.of(family, moments_of_leaves(columns, groups, family.combinations, weights))

    @classmethod
    def of_columns(cls, family: Family, columns: Cells, weights: Floats | None) -> Self:
        members, discrete = [columns[name] for name in family.members], len(family.parent_states)

        def grouped(cells: Sequence[Column]) -> tuple[list[Floats], Codes]:
            groups = combinations(cells[:discrete], len(cells[0]))
            return [column.values for column in cells[discrete:]], groups

        def of_rows(cells: Sequence[Column], weights: Floats | None) -> Moments:
            return moments_of(*grouped(cells), family.combinations, weights)

        if family.continuous_parents:
            return cls.of(family, summed_by_block(of_rows, members, weights, 0))
        return cls.of_block(family, *grouped(members), weights)

    @classmethod
    def of_no_rows(cls, family: Family) -> Self:
        size, width = (
            (len(family.variables), family.combinations),
            len(family.continuous_parents) + 1,
        )
        return cls(
            np.zeros(size), np.zeros((*size, width)), np.zeros((*size, width, width)), family
        )

    @property
    def totals(self) -> Floats:
        return np.asarray(self.weights.sum(axis=1))

    def over(self, family: Family) -> Self:
        variables = places_in(self.family.variables, family.variables)[:, None]
        rows = family.rows_in(self.family)
        cells = np.where((variables < 0) | (rows < 0), -1, variables * self.weights.shape[1] + rows)
        return self.of(family, self.reshape(-1).regrouped(cells.ravel()))

    def node(self, smoothing: Smoothing) -> Node:
        family, (intercepts, stds, *slopes) = self.family, self._parameters(smoothing)[0].T
        coefficients = dict(zip(family.continuous_parents, slopes, strict=True))
        node = GaussianCPD(family.variable, intercepts, stds, family.parent_states, coefficients)
        return node.with_counts(self.weights[0])

    def stack(self, smoothing: Smoothing) -> Stack:
        family = self.family
        stack = GaussianStack(family.variables, self._parameters(smoothing), family.parent_states)
        stack.counts = self.weights
        return stack

    def least(self) -> Floats:
        """The `least_variances` of a single variable."""
        overall = self._pooled().least_squares().variances
        least: Floats = least_variances(self, self.least_squares().variances, overall)[0]
        return least

    def floor(self) -> float:
        """The `variance_floors` of a single variable."""
        return variance_floors(self._pooled(), self.least_squares()).item()

    def log_likelihood(self, estimate: Any) -> float:
        return Moments.log_likelihood(self, estimate.parameters.reshape(*self.weights.shape, -1))

    @classmethod
    def vague(cls, family: Family, marginals: Marginals, weight: float) -> Self:
        size, members = family.combinations, (*family.continuous_parents, family.variable)
        alone = [
            marginals[name].node(Smoothing()) if name in marginals else GaussianCPD(name, 0, 1)
            for name in members
        ]
        means, stds = np.concatenate([node.parameters for node in alone]).T
        roots = np.tile(np.diag(stds) * np.sqrt(weight), (size, 1, 1))
        return cls.of(family, Moments(np.full(size, weight), np.tile(means, (size, 1)), roots))

    def scattered(self, random: np.random.Generator) -> Self:
        stds = self.roots.diagonal(axis1=-2, axis2=-1)
        means = self.means + stds * random.standard_normal(stds.shape)
        links = np.triu(random.standard_normal(self.roots.shape), 1) * stds[..., None, :] / 2
        return replace(self, means=means, roots=self.roots + links)

    @classmethod
    def blended(cls, nodes: Sequence[Any], weights: Sequence[float]) -> Node:
        first = nodes[0]
        rows = np.array([np.resize(node.parameters, first.parameters.shape) for node in nodes])
        rows[..., 1] = np.log(rows[..., 1])
        intercepts, logs, *slopes = np.tensordot(weights, rows, 1).T
        coefficients = dict(zip(first.continuous_parents, slopes, strict=True))
        node = GaussianCPD(
            first.variable, intercepts, np.exp(logs), first.parent_states, coefficients
        )
        return node.with_counts(first.counts)

    @classmethod
    def near(cls, node: Any, family: Family, random: np.random.Generator) -> Node:
        start: Node = GaussianCPD(node.variable, node.intercepts, 1) if node.is_constant else node
        return start

    def _parameters(self, smoothing: Smoothing) -> Floats:
        """Variables x combinations x the intercept, the deviation and the coefficients.

        A combination without rows gets the pooled fit. So does all of a variable that never
        varies, which then tells nothing.
        """
        pooled, fitted = self._pooled(), self.least_squares()
        rows, spreads, is_seen = _as_rows(fitted), pooled.spreads(), self.weights > 0
        least: Any = 0.0
        is_few = self.weights.min() < self.means.shape[-1] + ENOUGH_SPARE_ROWS
        if is_few or not (fitted.variances.all() and spreads.all()):
            overall = pooled.least_squares()
            rows = np.where((is_seen & (spreads > 0))[..., None], rows, _as_rows(overall))
            doubts = smoothing.doubts_few_rows
            least = least_variances(self, fitted.variances, overall.variances, doubts)
            leans = np.reshape(smoothing.alpha, (-1, 1)) > 0
            least = np.maximum(leans * least, variance_floors(pooled, fitted))
        least = least if smoothing.floor is None else smoothing.floor
        rows[..., 1] = np.sqrt(np.maximum(rows[..., 1] + smoothing.var_smoothing * spreads, least))
        if smoothing.unseen is not None:
            rows = np.where(is_seen[..., None], rows, smoothing.unseen.parameters)
        return rows

    def _pooled(self) -> Moments:
        pooled = self.pooled()
        if not (is_finite := np.isfinite(pooled.roots).all(axis=(1, 2, 3))).all():
            raise DataError(
                f"The values of {self.family.variables[int(is_finite.argmin())]!r} or of its "
                "parents are too large to square. Change their units."
            )
        return pooled


def least_variances(
    moments: Moments, variances: Floats, overall: Floats, doubts_few_rows: bool = True
) -> Floats:
    """The rule against spikes, for combinations whose own `variances` are those of least squares.

    One that has no residual gets what one more row would bring, at the usual distance from the
    `overall` regression. One with few rows gets its `lacking_share` of the variance within all.
    """
    rows, has_residual = moments.weights, variances > 0
    least: Floats = ~has_residual * overall / (rows + 1)
    if not doubts_few_rows:
        return least
    shares = rows * has_residual
    shares = shares / np.maximum(shares.sum(axis=-1, keepdims=True), np.finfo(float).tiny)
    within = (shares * variances).sum(axis=-1, keepdims=True)
    return np.where(has_residual, within * lacking_share(rows - moments.means.shape[-1]), least)


def lacking_share(spare_rows: Any) -> Any:
    """How far a regression's rows beyond its coefficients fall short of enough, from 0 to 1."""
    return np.minimum(np.maximum(1 - spare_rows / ENOUGH_SPARE_ROWS, 0.0), 1.0)


def variance_floors(pooled: Moments, fitted: Regression) -> Floats:
    """The variance given to a perfect fit, which has no density.

    It is a billionth of the variable's own variance, so that units never matter, and lower where
    that would change a variance that the data does determine.
    """
    spreads, levels = pooled.spreads(), pooled.means[..., -1]
    scales = np.where(spreads > 0, spreads, np.where(spreads > 0, 0, levels) ** 2)
    least = np.where(fitted.variances > 0, fitted.variances, np.inf).min(axis=-1, keepdims=True)
    floors = np.minimum(least, RELATIVE_FLOOR * np.where(scales > 0, scales, 1.0))
    return np.where(pooled.weights > 0, floors, 1.0)


def _as_rows(fitted: Regression) -> Floats:
    """Laid out like a node's parameters, but with variances."""
    parts = [fitted.intercepts[..., None], fitted.variances[..., None], fitted.coefficients]
    return np.concatenate(parts, axis=-1)
