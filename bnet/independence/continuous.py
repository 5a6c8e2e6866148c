"""Partial correlation: the test of Gaussian columns.

Columns are scaled by their magnitude before they are centred, so the rounding in each is about
1e-16 whatever its units and offset, and one tolerance tells what is constant or collinear.
"""

from collections.abc import Sequence
from math import atanh, copysign, inf, log, sqrt

import numpy as np
from scipy.special import ndtr, stdtr

from bnet.arrays import Floats
from bnet.data.column import Column
from bnet.independence.result import Outcome, bits_per_row
from bnet.stats.least_squares import ROUNDING_OF_SUMS, ROUNDING_OF_VALUES, project


def scaled(columns: Sequence[Column], rows: int) -> Floats:
    """Complete Gaussian columns side by side, each with a largest magnitude of 1."""
    values = np.array([column.values for column in columns]).reshape(len(columns), rows)
    magnitudes = np.abs(values).max(axis=1, initial=0, keepdims=True)
    result: Floats = (values / np.where(magnitudes > 0, magnitudes, 1)).T
    return result


def centred(values: Floats, weights: Floats | None = None) -> Floats:
    """Scaled columns less their means, and divided so that none is longer than about 1."""
    shares = np.ones(len(values)) if weights is None else weights
    shares = shares / shares.sum()
    for _ in range(2):  # The second pass takes out the rounding of the first.
        values = values - shares @ values
    return np.asarray(values * np.sqrt(shares)[:, None])


def partial_correlation(values: Floats, rows: int, method: str) -> Outcome:
    """The test of the first two centred columns given the rest, by Student's t or Fisher's z.

    `values` may be any matrix with the same inner products, such as their triangular factor.
    """
    noise = np.full(values.shape[1] - 2, ROUNDING_OF_VALUES)
    _, left, lengths, rank = project(values[:, :2], values[:, 2:], ROUNDING_OF_SUMS, noise)
    dof = rows - int(rank) - (3 if method == "fisher_z" else 2)
    if dof < 1:
        return Outcome(method, rows, note="Untestable: there are too few complete rows.")
    if not lengths.all():
        note = "Untestable: a column is constant, or a linear function of those given."
        return Outcome(method, rows, note=note)
    x, y = (left / lengths).T
    r = min(max(float(x @ y), -1.0), 1.0)
    unexplained = float(np.square(y - r * x).sum())  # 1 - r², without the cancellation
    if abs(r) == 1 or unexplained == 0:
        return Outcome(method, rows, copysign(inf, r), dof, 0.0, r, inf)
    if method == "fisher_z":
        statistic = atanh(r) * sqrt(dof)
        p_value = 2 * ndtr(-abs(statistic))
    else:
        statistic = r * sqrt(dof / unexplained)
        p_value = 2 * stdtr(dof, -abs(statistic))
    information = bits_per_row(-dof * log(unexplained), 1, rows)
    return Outcome(method, rows, statistic, dof, float(p_value), r, information)
