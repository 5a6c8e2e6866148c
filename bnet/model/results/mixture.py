"""The posterior of a Gaussian variable: an exact mixture of normal distributions."""

from collections.abc import Callable
from functools import cached_property
from math import inf, sqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bnet.arrays import Floats
from bnet.engine.gaussian.density import LOG_ROOT_TWO_PI
from bnet.errors import ModelError
from bnet.imports import library
from bnet.labels import Name
from bnet.printing import Tabular, TextTable

_BLOCK = 2**20  # points times components at once


class Mixture(Tabular):
    """A mixture of normal distributions. An observed variable has one, of deviation zero.

    Methods take a number or an array, and return the same.

    Examples
    --------
    >>> x = Mixture("x", np.array([0.5, 0.5]), np.array([-3.0, 3.0]), np.array([16.0, 16.0]))
    >>> x.mean, x.std, x.cdf(0), round(x.probability(-1, 1), 4)
    (0.0, 5.0, 0.5, 0.1499)
    >>> print(x)
    x            weight  mean  std
    overall           1     0    5
    component 1     0.5    -3    4
    component 2     0.5     3    4
    """

    def __init__(self, variable: Name, weights: Floats, means: Floats, variances: Floats) -> None:
        self._variable = variable
        self._given = weights, means, variances

    @property
    def variable(self) -> Name:
        """The variable's name."""
        return self._variable

    @property
    def variables(self) -> tuple[Name]:
        """The variable's name, in a tuple, as for other answers."""
        return (self._variable,)

    @property
    def mean(self) -> float:
        """The expected value."""
        weights, means, _ = self._given
        return means.item() if len(weights) == 1 else float(centred(weights, means)[0])

    @property
    def variance(self) -> float:
        """The variance, within and between the components."""
        weights, means, variances = self._given
        if len(weights) == 1:
            return variances.item()
        return float(weights @ (variances + centred(weights, means)[1] ** 2))

    @property
    def std(self) -> float:
        """The standard deviation."""
        return sqrt(self.variance)

    @property
    def weights(self) -> Floats:
        """The probability of each distinct component, from the lowest mean to the highest."""
        return self._components[0].copy()

    @property
    def means(self) -> Floats:
        """Each component's mean."""
        return self._components[1].copy()

    @property
    def stds(self) -> Floats:
        """Each component's standard deviation."""
        return self._components[2].copy()

    def density(self, x: ArrayLike) -> Any:
        """The probability density. That of an observed variable is infinite at its value."""
        return unwrapped(np.exp(self.log_density(x)))

    def log_density(self, x: ArrayLike) -> Any:
        """The logarithm of the density, which stays finite far out in the tails."""
        weights, means, stds = self._components
        if not stds.all():
            return self._at(lambda x: np.where(x[:, 0] == means[0], inf, -inf), x)
        peaks = np.log(weights) - np.log(stds) - LOG_ROOT_TWO_PI
        return self._at(lambda x: np.logaddexp.reduce(peaks - self._z(x) ** 2 / 2, axis=1), x)

    def cdf(self, x: ArrayLike) -> Any:
        """The probability of being at most `x`."""
        return self.probability(-inf, x)

    def probability(self, low: ArrayLike = -inf, high: ArrayLike = inf) -> Any:
        """The probability of lying from `low` to `high`, accurate in both tails."""
        return self._at(self._between, low, high)

    def quantile(self, probability: ArrayLike) -> Any:
        """The value that the variable stays below with this probability."""
        return self._at(lambda column: np.array([*map(self._quantile, column[:, 0])]), probability)

    def interval(self, probability: float = 0.95) -> tuple[float, float]:
        """The interval that holds this probability, and leaves equal shares on each side."""
        tail = (1 - checked_probability(probability)) / 2
        return self.quantile(tail), self.quantile(1 - tail)

    def summary(self) -> str:
        """The mean and the standard deviation, on one line."""
        return f"mean {self.mean:.6g}, std {self.std:.4g}"

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Mixture)
            and self._variable == other._variable
            and np.array_equal(self._components, other._components)
        )

    def __hash__(self) -> int:
        return hash(self._variable)

    def __reduce__(self) -> tuple[Any, ...]:
        return Mixture, (self._variable, *self._given)

    @cached_property
    def _components(self) -> tuple[Floats, Floats, Floats]:
        weights, means, variances = self._given
        distinct, which = np.unique(means + 1j * variances, return_inverse=True)
        return np.bincount(which, weights).astype(np.float64), distinct.real, np.sqrt(distinct.imag)

    def _at(self, function: Callable[..., Floats], *arguments: ArrayLike) -> Any:
        """Apply a function of columns to numbers or arrays, a block at a time."""
        arrays = np.broadcast_arrays(*(checked_numbers(each) for each in arguments))
        columns = [array.reshape(-1, 1) for array in arrays]
        results, step = np.empty(arrays[0].size), _BLOCK // len(self._components[0]) + 1
        with np.errstate(over="ignore"):
            for at in range(0, len(results), step):
                results[at : at + step] = function(*(column[at : at + step] for column in columns))
        return unwrapped(results.reshape(arrays[0].shape))

    def _z(self, x: Floats) -> Floats:
        _, means, stds = self._components
        return (x - means) / stds

    def _between(self, low: Floats, high: Floats) -> Floats:
        ndtr = library("scipy.special").ndtr
        if (low > high).any():
            at = (low > high).argmax()
            raise ModelError(f"The interval from {low.item(at)} to {high.item(at)} runs backwards.")
        weights, means, stds = self._components
        if not stds.all():
            return ((low <= means) & (means <= high)) @ weights
        low, high = self._z(low), self._z(high)
        # Doubles are dense near 0 and not near 1, so the upper tail is mirrored.
        shares = np.where(low > 0, ndtr(-low) - ndtr(-high), ndtr(high) - ndtr(low))
        return np.asarray((shares * weights).sum(axis=1) / weights.sum())

    def _quantile(self, probability: float) -> float:
        special, brentq = library("scipy.special"), library("scipy.optimize").brentq
        weights, means, stds = self._components
        z = special.ndtri(checked_probability(probability))
        bounds = means + stds * z if stds.all() else means
        low, high = float(bounds.min()), float(bounds.max())
        if low == high:
            return low

        def excess(x: float) -> float:
            # Each component is measured from its nearer end, so that a far tail still counts.
            z = (x - means) / stds
            tails = weights @ (special.ndtr(-abs(z)) * np.where(z > 0, -1, 1))
            if probability > 0.5:
                return float(1 - probability - weights[z <= 0].sum() + tails)
            return float(weights[z > 0].sum() - probability + tails)

        if excess(low) >= 0 or excess(high) <= 0:
            return low if excess(low) >= 0 else high
        return float(brentq(excess, low, high, xtol=1e-14 * stds.min(), maxiter=3000))

    def _text_table(self) -> TextTable:
        weights, means, stds = self._components
        if len(weights) == 1:
            return TextTable(["variable", "mean", "std"], [[self._variable, self.mean, self.std]])
        heaviest = np.sort(np.argsort(-weights, kind="stable")[: TextTable.MOST_ROWS - 1])
        rows = [[f"component {at + 1}", weights[at], means[at], stds[at]] for at in heaviest]
        return TextTable(
            [self._variable, "weight", "mean", "std"],
            [["overall", 1.0, self.mean, self.std], *rows],
            total=len(weights) + 1,
        )


def centred(weights: Floats, means: Floats) -> tuple[Floats, Floats]:
    """The overall mean, and each component's distance from it, unharmed by a large offset."""
    origin = means[weights.argmax()]
    shift = weights @ (means - origin)
    return origin + shift, means - origin - shift


def checked_numbers(numbers: ArrayLike) -> Floats:
    """An argument of a density or a probability, as an array."""
    array = np.asarray(numbers)
    if array.dtype.kind not in "iuf" or np.isnan(array).any():
        raise ModelError(f"Expected a number or an array of numbers, not {numbers!r}.")
    return array.astype(np.float64)


def checked_probability(probability: float) -> float:
    """An argument of a quantile or an interval."""
    if not 0 <= probability <= 1:
        raise ModelError(f"A probability must lie between 0 and 1, not {probability}.")
    return probability


def unwrapped(results: Any) -> Any:
    """An array as it is, or as a float if it has no axes."""
    return results if results.ndim else float(results)
