"""Stepwise regression on a matrix of correlations, by Goodnight's sweep operator: for kernels.

Sweeping a column makes it a predictor, or makes it one no more, in time proportional to the
predictors times the columns. Either would lower the residual variance of the response by
``rows[0, column] ** 2 / variances[column]``, so all candidates are judged without being tried.
"""

from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints

RIDGE = 1e-11
"""To add to the diagonal, so that a column that is a function of others keeps some variance."""

_LEAST_PIVOT = 100 * RIDGE


class Stepwise(NamedTuple):
    """The rows of the swept matrix for some `columns`: the response, then `size[0]` predictors.

    `variances` are its diagonal: residual variances, and below zero for the predictors.
    """

    rows: Floats
    variances: Floats
    columns: Ints
    size: Ints


def blank_regression(columns: int, most_predictors: int) -> Stepwise:
    """Room for a regression, and for one spare row."""
    rows = most_predictors + 2
    places, count = np.zeros(rows, np.int64), np.zeros(1, np.int64)
    return Stepwise(np.zeros((rows, columns)), np.zeros(columns), places, count)


def restart(fit: Stepwise, correlations: Floats, response: Any) -> None:
    """Begin a regression, with no predictors."""
    fit.columns[0], fit.size[0] = response, 0
    for column in range(len(correlations)):
        fit.rows[0, column] = correlations[response, column]
        fit.variances[column] = 1 + RIDGE


def is_redundant(fit: Stepwise, column: Any) -> Any:
    """Whether a column is a predictor, or so nearly a function of them that it cannot join."""
    return fit.variances[column] < _LEAST_PIVOT


def sweep(fit: Stepwise, correlations: Floats, column: Any) -> None:
    """Add a predictor, or remove it."""
    rows, variances, count = fit.rows, fit.variances, fit.size[0]
    row, pivot, sign = rows[count + 1], variances[column], 1.0
    if pivot < 0:
        place = 1
        while fit.columns[place] != column:
            place += 1
        for other in range(len(row)):
            row[other], rows[place, other] = rows[place, other], rows[count, other]
        fit.columns[place] = fit.columns[count]
        fit.size[0], count, sign = count - 1, count - 1, -1.0
    else:
        for other in range(len(row)):
            row[other] = correlations[column, other]
        for place in range(1, count + 1):
            _subtract(row, correlations[column, fit.columns[place]], rows[place])
        for place in range(1, count + 1):
            row[fit.columns[place]] = rows[place, column]
        fit.columns[count + 1], fit.size[0] = column, count + 1

    inverse = 1 / pivot
    for place in range(count + 1):
        slope = rows[place, column] * inverse
        _subtract(rows[place], slope, row)
        rows[place, column] = sign * slope
    for other in range(len(row)):
        # Rounding must not change a sign, which tells the predictors from the rest.
        variance = variances[other] - row[other] * row[other] * inverse
        variances[other] = min(variance, -0.5) if variances[other] < 0 else max(variance, RIDGE)
        row[other] *= inverse
    variances[column] = row[column] = -inverse


def _subtract(row: Floats, factor: float, other: Floats) -> None:
    for column in range(len(row)):
        row[column] -= factor * other[column]
