"""From sufficient statistics to nodes: smoothing for tables, least squares for Gaussians."""

import numpy as np

from bnet.arrays import Floats
from bnet.learn.parameters.moments import FamilyMoments
from bnet.learn.parameters.statistics import Counts, Statistics
from bnet.model.cpt import CPT
from bnet.model.gaussian import GaussianCPD
from bnet.model.multinomial import MultinomialCPD
from bnet.model.node import Node
from bnet.stats.moments import Moments, Regression

_RELATIVE_FLOOR = 1e-9


def estimate(
    statistics: Statistics, alpha: float | Floats = 0.0, var_smoothing: float = 0.0
) -> Node:
    """The node that some statistics call for.

    Parameters
    ----------
    alpha
        Added to each count: one number, or one for each state or word.
    var_smoothing
        The share of a Gaussian variable's own overall variance that is added to each variance.
    """
    if isinstance(statistics, FamilyMoments):
        return gaussian_node(statistics, var_smoothing)
    return table_node(statistics, alpha)


def table_node(counts: Counts, alpha: float | Floats = 0.0, unseen: Floats | None = None) -> Node:
    """A `CPT` or `MultinomialCPD`. A row with nothing to go by is that of `unseen`, or uniform."""
    family, rows = counts.family, smoothed(counts.table, alpha, unseen)
    if family.kind == "categorical":
        return CPT(family.variable, family.states, rows, family.parent_states)
    length = max(1, round(counts.total / counts.texts)) if counts.texts else 1
    return MultinomialCPD(family.variable, family.states, rows, family.parent_states, length=length)


def smoothed(table: Floats, alpha: float | Floats, unseen: Floats | None = None) -> Floats:
    """The probabilities of `table_node`, from counts with the states or words on axis 1."""
    rows = table + alpha
    totals = rows.sum(axis=1, keepdims=True)
    if not totals.all():
        rows = np.where(totals > 0, rows, 1.0 if unseen is None else unseen)
        totals = rows.sum(axis=1, keepdims=True)
    rows /= totals
    return rows


def gaussian_node(
    moments: FamilyMoments,
    var_smoothing: float = 0.0,
    floor: float | None = None,
    unseen: Floats | None = None,
) -> GaussianCPD:
    """Least squares, with the variance of maximum likelihood but at least the `floor`.

    A combination without rows gets the parameters of `unseen`, or else the fit to all rows
    together. A variable that never varies gets the same parameters everywhere: it tells nothing.
    """
    return gaussian_nodes(moments, var_smoothing, floor, unseen)[0]


def gaussian_nodes(
    moments: FamilyMoments,
    var_smoothing: float = 0.0,
    floor: float | Floats | None = None,
    unseen: Floats | None = None,
) -> list[GaussianCPD]:
    """`gaussian_node` for each of the `variables`. Floors may be variables by combinations."""
    pooled, variables = moments.pooled(), moments.variables
    spreads, fitted = pooled.spreads()[:, None], moments.least_squares()
    is_seen = moments.weights.reshape(len(variables), -1) > 0
    rows = _as_rows(fitted).reshape(*is_seen.shape, -1)
    if (is_pooled := ~is_seen | (spreads == 0)).any():
        rows = np.where(is_pooled[:, :, None], _as_rows(pooled.least_squares())[:, None], rows)
    floors = variance_floors(pooled, fitted)[:, None] if floor is None else floor
    rows[:, :, 1] = np.sqrt(np.maximum(rows[:, :, 1] + var_smoothing * spreads, floors))
    if unseen is not None:
        rows = np.where(is_seen[:, :, None], rows, unseen)
    intercepts, stds, *slopes = rows[0].T
    coefficients = dict(zip(moments.family.continuous_parents, slopes, strict=True))
    first = GaussianCPD(variables[0], intercepts, stds, moments.parent_states, coefficients)
    return [first, *first.siblings(variables[1:], rows[1:])]


def variance_floor(moments: FamilyMoments) -> float:
    """The variance given to a perfect fit, which has no density.

    It is a billionth of the variable's own variance, so that units never matter, and lower where
    that would change a variance that the data does determine.
    """
    return float(variance_floors(moments.pooled(), moments.least_squares())[0])


def variance_floors(pooled: Moments, fitted: Regression) -> Floats:
    """`variance_floor` for each of the `variables`, from what their moments give."""
    spreads, levels = pooled.spreads(), pooled.means[:, -1]
    scales = np.where(spreads > 0, spreads, np.where(spreads > 0, 0, levels) ** 2)
    least = np.where(fitted.variances > 0, fitted.variances, np.inf).reshape(len(scales), -1)
    floors = np.minimum(least.min(axis=1), _RELATIVE_FLOOR * np.where(scales > 0, scales, 1.0))
    return np.where(pooled.weights > 0, floors, 1.0)


def _as_rows(fitted: Regression) -> Floats:
    """Laid out like a node's parameters, but with variances."""
    return np.column_stack([fitted.intercepts, fitted.variances, fitted.coefficients])
