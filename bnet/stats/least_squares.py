"""Least squares that knows signal from rounding noise, by a truncated SVD."""

from typing import NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints

ROUNDING_OF_VALUES = 2.0**-50  # relative to a column's magnitude
ROUNDING_OF_SUMS = 1e-13  # relative to its spread


class Projection(NamedTuple):
    """Responses split into what the predictors explain and the rest."""

    slopes: Floats
    """(..., predictors, responses)"""
    residuals: Floats
    """(..., rows, responses)"""
    lengths: Floats
    """Of each response's residuals, and exactly 0 if they are only rounding."""
    rank: Ints
    """The number of directions in which the predictors vary."""


def project(
    responses: Floats, predictors: Floats, response_noise: Floats | float, noise: Floats
) -> Projection:
    """Regress centred columns on others, which are no longer than about 1.

    The noises say how long each column could be through rounding alone. Along a direction in which
    the predictors vary by no more, the slope is 0, so collinear ones share their effect. Any rows
    with the same inner products will do, such as a triangular root. Leading axes are a stack.
    """
    left, gains, right = np.linalg.svd(predictors, full_matrices=False)
    noise = noise[..., None]
    is_real = gains[..., None] > np.maximum(np.sqrt(right**2 @ noise**2), ROUNDING_OF_SUMS)
    explained = (left.swapaxes(-1, -2) @ responses) * is_real
    slopes = right.swapaxes(-1, -2) @ (explained / np.maximum(gains[..., None], ROUNDING_OF_SUMS))
    residuals = responses - left @ explained
    lengths = np.sqrt((residuals * residuals).sum(axis=-2))
    lengths *= lengths > response_noise + (abs(slopes) * noise).sum(axis=-2)
    return Projection(slopes, residuals, lengths, is_real.sum(axis=(-2, -1)))
