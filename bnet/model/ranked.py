"""Tables for ranked nodes, after Fenton and Neil (2005).

Each variable's ordered states are equal parts of the range from 0 to 1, and a parent stands at the
middle of its state's part. The child is normal around their weighted mean, truncated to that range.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import erf, erfc, inf, prod, sqrt
from numbers import Real

import numpy as np

from bnet.arrays import Floats
from bnet.errors import ModelError
from bnet.labels import Name
from bnet.model.node import check_size


def check_ranking(variable: Name, weights: Mapping[Name, float], spread: float) -> None:
    """Refuse weights that give no mean, or a spread that is no standard deviation."""
    is_mapping = isinstance(weights, Mapping)
    if not (is_mapping and all(map(_is_finite, weights.values())) and any(weights.values())):
        raise ModelError(
            f"The weights of {variable!r} must map each parent to a finite number, not all zero, "
            f"but are {weights!r}."
        )
    if not (_is_finite(spread) and spread > 0):
        raise ModelError(
            f"The spread of {variable!r} must be a number above 0, such as 0.1, not {spread!r}."
        )


def ranked_rows(
    variable: Name, count: int, sizes: Sequence[int], weights: Sequence[float], spread: float
) -> Floats:
    """The probabilities of `count` states, for parents with so many states each."""
    check_size(variable, (16 * count + 48) * prod(sizes))
    means, total = np.array([0.5]), sum(map(abs, weights))
    for size, weight in zip(sizes, weights, strict=True):
        from_middle = (np.arange(size) - (size - 1) / 2) / size
        means = np.add.outer(means, weight / total * from_middle).ravel()
    distinct, places = np.unique(means, return_inverse=True)
    rows = np.empty((len(distinct), count))
    for row, mean in zip(rows, distinct.tolist(), strict=True):
        cuts = ((cut / count - mean) / spread / sqrt(2) for cut in range(count + 1))
        row[:] = [_erf_between(low, high) for low, high in pairwise(cuts)]
    rows /= rows.sum(axis=1, keepdims=True)
    return rows[places]


def _erf_between(low: float, high: float) -> float:
    """erf(high) - erf(low), keeping its digits far out in either tail."""
    if high < 0:
        low, high = -high, -low
    return erfc(low) - erfc(high) if low > 1 else erf(high) - erf(low)


def _is_finite(number: object) -> bool:
    return isinstance(number, Real) and abs(float(number)) < inf
