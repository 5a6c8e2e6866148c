"""The numbers that a distribution over `Bins` stands for."""

from abc import abstractmethod

import numpy as np

from bnet.arrays import Floats
from bnet.bins import Bins
from bnet.labels import Name
from bnet.model.results.real_valued import RealValued


class Histogram(RealValued):
    """The posterior of one binned variable, as a distribution of numbers."""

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

    def _parts(self) -> int:
        return len(self._binned()[1])

    def _between(self, low: Floats, high: Floats) -> Floats:
        variable, bins, table = self._binned()
        shares = np.where(table > 0, bins.spread.shares(low, high), 0)
        return (bins.known(variable, shares) @ table).clip(0, 1)

    def _quantiles(self, probabilities: Floats) -> Floats:
        variable, bins, table = self._binned()
        rising = np.flatnonzero(table)[:: 1 if bins.edges[0] < bins.edges[-1] else -1]
        totals, wanted = table[rising].cumsum(), probabilities[:, 0]
        at = np.searchsorted(totals[:-1], wanted)
        shares = 1 - (totals[at] - wanted) / table[rising[at]]
        return bins.numbers(variable, rising[at], shares)


def means_of(variable: Name, bins: Bins, posteriors: Floats) -> Floats:
    """The mean of a posterior, or of each row of them. A row of NaN has the mean NaN."""
    is_possible = (posteriors > 0).reshape(-1, len(bins)).any(axis=0)
    return posteriors @ bins.known(variable, np.where(is_possible, bins.spread.means, 0))
