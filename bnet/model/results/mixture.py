"""The posterior of a Gaussian variable: an exact mixture of normal distributions."""

from functools import cached_property
from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bnet.arrays import Floats
from bnet.engine.gaussian.density import LOG_ROOT_TWO_PI
from bnet.imports import library
from bnet.labels import Name
from bnet.model.results.real_valued import RealValued, checked_numbers, unwrapped
from bnet.printing import Tabular, TextTable


class Mixture(Tabular, RealValued):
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
        return self._in_blocks(self._log_densities, checked_numbers(x))

    def summary(self) -> str:
        """The mean and the standard deviation, on one line."""
        return self._moments()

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

    def _parts(self) -> int:
        return len(self._components[0])

    def _log_densities(self, x: Floats) -> Floats:
        weights, means, stds = self._components
        if not stds.all():
            return np.where(x[:, 0] == means[0], inf, -inf)
        peaks = np.log(weights) - np.log(stds) - LOG_ROOT_TWO_PI
        return np.asarray(np.logaddexp.reduce(peaks - self._z(x) ** 2 / 2, axis=1))

    def _z(self, x: Floats) -> Floats:
        _, means, stds = self._components
        return (x - means) / stds

    def _between(self, low: Floats, high: Floats) -> Floats:
        ndtr = library("scipy.special").ndtr
        weights, means, stds = self._components
        if not stds.all():
            return ((low <= means) & (means <= high)) @ weights
        low, high = self._z(low), self._z(high)
        # Doubles are dense near 0 and not near 1, so the upper tail is mirrored.
        shares = np.where(low > 0, ndtr(-low) - ndtr(-high), ndtr(high) - ndtr(low))
        return np.asarray((shares * weights).sum(axis=1) / weights.sum())

    def _quantiles(self, probabilities: Floats) -> Floats:
        return np.array([*map(self._quantile, probabilities[:, 0])])

    def _quantile(self, probability: float) -> float:
        special, brentq = library("scipy.special"), library("scipy.optimize").brentq
        weights, means, stds = self._components
        z = special.ndtri(probability)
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
