"""The numbers that a distribution over `Bins` stands for."""

from abc import ABC, abstractmethod
from math import inf, sqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bnet.arrays import Floats
from bnet.bins import Bins
from bnet.errors import ModelError
from bnet.labels import Name
from bnet.model.results.mixture import checked_numbers, checked_probability, unwrapped

_BLOCK = 2**18  # points times bins at once


class Histogram(ABC):
    """What the posterior of one binned variable shares with that of a Gaussian one.

    Methods take a number or an array, and return the same.
    """

    __slots__ = ()

    @abstractmethod
    def _binned(self) -> tuple[Name, Bins, Floats]:
        """The variable, its bins and their probabilities."""

    @property
    def mean(self) -> float:
        """The expected value of a binned variable."""
        return float(means_of(*self._binned()))

    @property
    def variance(self) -> float:
        """The variance, within and between the bins."""
        variable, bins, table = self._binned()
        squares = bins.spread.variances + (bins.spread.means - self.mean) ** 2
        return float(table @ bins.known(variable, np.where(table > 0, squares, 0)))

    @property
    def std(self) -> float:
        """The standard deviation."""
        return sqrt(self.variance)

    def probability(self, low: ArrayLike = -inf, high: ArrayLike = inf) -> Any:
        """The probability of lying from `low` to `high`, both included."""
        variable, bins, table = self._binned()
        lows, highs = np.broadcast_arrays(checked_numbers(low), checked_numbers(high))
        if (lows > highs).any():
            at = (lows > highs).argmax()
            raise ModelError(
                f"The interval from {lows.item(at)} to {highs.item(at)} runs backwards."
            )
        ends = np.array([lows, highs]).reshape(2, -1, 1)
        found = []
        for block in np.array_split(ends, 1 + lows.size * len(bins) // _BLOCK, axis=1):
            shares = np.where(table > 0, bins.spread.shares(*block), 0)
            found.append(bins.known(variable, shares) @ table)
        return unwrapped(np.concatenate(found).reshape(lows.shape).clip(0, 1))

    def cdf(self, x: ArrayLike) -> Any:
        """The probability of being at most `x`."""
        return self.probability(-inf, x)

    def quantile(self, probability: ArrayLike) -> Any:
        """The value that the variable stays below with this probability."""
        variable, bins, table = self._binned()
        wanted = checked_numbers(probability)
        for extreme in wanted.min(initial=0), wanted.max(initial=0):
            checked_probability(extreme)
        rising = np.flatnonzero(table)[:: 1 if bins.edges[0] < bins.edges[-1] else -1]
        totals = table[rising].cumsum()
        at = np.searchsorted(totals[:-1], wanted)
        shares = 1 - (totals[at] - wanted) / table[rising[at]]
        return unwrapped(bins.numbers(variable, rising[at], shares))

    def interval(self, probability: float = 0.95) -> tuple[float, float]:
        """The interval that holds this probability, and leaves equal shares on each side."""
        tail = (1 - checked_probability(probability)) / 2
        return self.quantile(tail), self.quantile(1 - tail)


def means_of(variable: Name, bins: Bins, posteriors: Floats) -> Floats:
    """The mean of a posterior, or of each row of them. A row of NaN has the mean NaN."""
    is_possible = (posteriors > 0).reshape(-1, len(bins)).any(axis=0)
    return posteriors @ bins.known(variable, np.where(is_possible, bins.spread.means, 0))
