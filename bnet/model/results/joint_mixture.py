"""The joint posterior of several Gaussian variables: a mixture of multivariate normals."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bnet.arrays import Floats
from bnet.engine.gaussian.density import LOG_ROOT_TWO_PI
from bnet.errors import ModelError, UnknownNameError, listing
from bnet.labels import Name
from bnet.model.results.mixture import Mixture, centred
from bnet.model.results.real_valued import checked_numbers, unwrapped
from bnet.printing import Tabular, TextTable

# A variable that the others fix to within this share of its deviation leaves a density that
# rounding in the covariance would decide.
_SINGULAR = 1e-5


class JointMixture(Tabular):
    """A mixture of multivariate normal distributions, with axes in the order asked.

    ``joint[variable]`` is one variable's `Mixture`.

    Examples
    --------
    >>> covariances = np.array([[[4.0, 3.0], [3.0, 9.0]]])
    >>> joint = JointMixture(("x", "y"), np.ones(1), np.array([[1.0, 2.0]]), covariances)
    >>> joint["y"].std, joint.correlation.item(0, 1)
    (3.0, 0.5)
    >>> print(joint)
    variable  mean  std  cov x  cov y
    x            1    2      4      3
    y            2    3      3      9
    """

    def __init__(
        self, variables: tuple[Name, ...], weights: Floats, means: Floats, covariances: Floats
    ) -> None:
        self._variables = variables
        self._weights, self._means, self._covariances = weights, means, covariances

    @property
    def variables(self) -> tuple[Name, ...]:
        """The variables, in the order asked."""
        return self._variables

    @property
    def mean(self) -> Floats:
        """Each variable's expected value."""
        return centred(self._weights, self._means)[0]

    @property
    def covariance(self) -> Floats:
        """The covariance matrix, within and between the components."""
        if len(self._weights) == 1:
            return np.array(self._covariances[0])
        spread = centred(self._weights, self._means)[1] * np.sqrt(self._weights[:, None])
        return np.tensordot(self._weights, self._covariances, 1) + spread.T @ spread

    @property
    def std(self) -> Floats:
        """Each variable's standard deviation."""
        return np.sqrt(self.covariance.diagonal())

    @property
    def correlation(self) -> Floats:
        """The correlation matrix. An observed variable is uncorrelated with the others."""
        stds = self.std
        stds[stds == 0] = 1
        correlation = self.covariance / stds / stds[:, None]
        np.fill_diagonal(correlation, 1)
        return correlation

    @property
    def weights(self) -> Floats:
        """The probability of each component."""
        return self._weights.copy()

    @property
    def means(self) -> Floats:
        """Components x variables."""
        return self._means.copy()

    @property
    def covariances(self) -> Floats:
        """Components x variables x variables."""
        return self._covariances.copy()

    def density(self, x: ArrayLike) -> Any:
        """The density at a point, with a value for each variable, or at each row of an array."""
        return unwrapped(np.exp(self.log_density(x)))

    def log_density(self, x: ArrayLike) -> Any:
        """The logarithm of `density`."""
        points = checked_numbers(x)
        if points.shape[-1:] != (len(self._variables),) or np.isinf(points).any():
            raise ModelError(f"A point needs a finite value for each of {listing(self.variables)}.")
        rows = points.reshape(-1, len(self._variables))
        total = np.full(len(rows), -np.inf)
        for weight, mean, root in zip(self._weights, self._means, self._roots(), strict=True):
            z = np.linalg.solve(root, (rows - mean).T)
            peak = np.log(weight) - (np.log(root.diagonal()) + LOG_ROOT_TWO_PI).sum()
            total = np.logaddexp(total, peak - (z * z).sum(axis=0) / 2)
        return unwrapped(total.reshape(points.shape[:-1]))

    def __getitem__(self, variable: Name) -> Mixture:
        if variable not in self._variables:
            raise UnknownNameError.among(variable, self._variables, "a variable of this answer")
        at = self._variables.index(variable)
        return Mixture(variable, self._weights, self._means[:, at], self._covariances[:, at, at])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, JointMixture) and all(
            map(np.array_equal, vars(self).values(), vars(other).values())
        )

    def __hash__(self) -> int:
        return hash(self._variables)

    def __reduce__(self) -> tuple[Any, ...]:
        return JointMixture, (self._variables, self._weights, self._means, self._covariances)

    def _roots(self) -> Floats:
        stds = np.sqrt(self._covariances.diagonal(axis1=1, axis2=2))
        try:
            roots: Any = np.linalg.cholesky(self._covariances)
        except np.linalg.LinAlgError:
            roots = np.zeros_like(self._covariances)
        if (roots.diagonal(axis1=1, axis2=2) <= _SINGULAR * stds).any():
            raise ModelError(
                f"One of {listing(self._variables)} is observed, or all but fixed by the others, "
                "so their covariance gives no density. Leave it out, or use log_probability."
            )
        return np.asarray(roots)

    def _text_table(self) -> TextTable:
        shown = self._variables if len(self._variables) <= 8 else ()
        lines = zip(self._variables, self.mean, self.std, self.covariance, strict=True)
        return TextTable(
            ["variable", "mean", "std", *(f"cov {name}" for name in shown)],
            [[name, mean, std, *row[: len(shown)]] for name, mean, std, row in lines],
        )
