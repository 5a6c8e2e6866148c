"""What the posteriors of a binned variable and of a Gaussian one have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from math import inf, sqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bnet.arrays import Floats
from bnet.errors import ModelError

_BLOCK = 2**18  # points times parts at once


class RealValued(ABC):
    """The distribution of one number. Methods take a number or an array, and return the same."""

    __slots__ = ()

    @property
    @abstractmethod
    def mean(self) -> float:
        """The expected value."""

    @property
    @abstractmethod
    def variance(self) -> float:
        """The variance."""

    @property
    def std(self) -> float:
        """The standard deviation."""
        return sqrt(self.variance)

    def probability(self, low: ArrayLike = -inf, high: ArrayLike = inf) -> Any:
        """The probability of lying from `low` to `high`, both included."""
        lows, highs = np.broadcast_arrays(checked_numbers(low), checked_numbers(high))
        if (lows > highs).any():
            at = (lows > highs).argmax()
            raise ModelError(
                f"The interval from {lows.item(at)} to {highs.item(at)} runs backwards."
            )
        return self._in_blocks(self._between, lows, highs)

    def cdf(self, x: ArrayLike) -> Any:
        """The probability of being at most `x`."""
        return self.probability(-inf, x)

    def quantile(self, probability: ArrayLike) -> Any:
        """The value that the variable stays below with this probability."""
        return self._in_blocks(self._quantiles, _checked_probabilities(probability))

    def interval(self, probability: float = 0.95) -> tuple[float, float]:
        """The interval that holds this probability, and leaves equal shares on each side."""
        tail = (1 - _checked_probabilities(probability)) / 2
        return self.quantile(tail), self.quantile(1 - tail)

    @abstractmethod
    def _parts(self) -> int:
        """The number of its bins or components."""

    @abstractmethod
    def _between(self, low: Floats, high: Floats) -> Floats:
        """`probability`, for two columns."""

    @abstractmethod
    def _quantiles(self, probabilities: Floats) -> Floats:
        """`quantile`, for a column."""

    def _moments(self) -> str:
        return f"mean {self.mean:.6g}, std {self.std:.4g}"

    def _in_blocks(self, function: Callable[..., Floats], *arrays: Floats) -> Any:
        """Apply a function of columns to arrays of one shape, in bounded memory."""
        columns = [array.reshape(-1, 1) for array in arrays]
        results, step = np.empty(arrays[0].size), _BLOCK // self._parts() + 1
        with np.errstate(over="ignore"):
            for at in range(0, len(results), step):
                results[at : at + step] = function(*(column[at : at + step] for column in columns))
        return unwrapped(results.reshape(arrays[0].shape))


def checked_numbers(numbers: ArrayLike) -> Floats:
    """An argument of a density or a probability, as an array."""
    array = np.asarray(numbers)
    if array.dtype.kind not in "iuf" or np.isnan(array).any():
        raise ModelError(f"Expected a number or an array of numbers, not {numbers!r}.")
    return array.astype(np.float64)


def unwrapped(results: Any) -> Any:
    """An array as it is, or as a float if it has no axes."""
    return results if results.ndim else float(results)


def _checked_probabilities(probabilities: ArrayLike) -> Floats:
    array = checked_numbers(probabilities)
    if (wrong := array[(array < 0) | (array > 1)]).size:
        raise ModelError(f"A probability must lie between 0 and 1, not {wrong[0]}.")
    return array
