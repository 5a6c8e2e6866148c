"""The answer of a test, and the tail of a null distribution that is known by its cumulants."""

from dataclasses import dataclass
from math import log, sqrt
from typing import NamedTuple

from scipy.special import gammaincc, ndtr

from bnet.labels import Name


class Outcome(NamedTuple):
    """The figures of a test, as `IndependenceResult` describes them."""

    method: str
    n: int
    statistic: float = 0.0
    dof: int = 0
    p_value: float = 1.0
    effect_size: float = 0.0
    information: float = 0.0
    note: str = ""


@dataclass(frozen=True, repr=False)
class IndependenceResult:
    """A test of whether `x` and `y` are independent given the columns in `given`.

    Attributes
    ----------
    method
        The method that gave the p-value. `note` says why, if it is not the usual one.
    n
        The rows used. A row with a missing cell in any of the columns is left out.
    statistic, dof, p_value
        With no degree of freedom the test is not `testable`, and the p-value is 1.
    effect_size
        Cramér's V, the partial correlation with its sign, or for mixed columns the correlation
        that has the same likelihood ratio.
    information
        An estimate of the conditional mutual information in bits, less what chance alone gives.
    kinds
        How each column was read.
    """

    x: Name
    y: Name
    given: tuple[Name, ...]
    kinds: dict[Name, str]
    method: str
    n: int
    statistic: float
    dof: int
    p_value: float
    effect_size: float
    information: float
    note: str

    @property
    def testable(self) -> bool:
        """False if these rows could not have shown a dependence."""
        return self.dof > 0

    def __repr__(self) -> str:
        condition = f" given {', '.join(map(str, self.given))}" if self.given else ""
        return (
            f"Independence of {self.x} and {self.y}{condition}: p = {self.p_value:.3g}\n"
            f"method {self.method}, statistic {self.statistic:.4g}, dof {self.dof:,}, "
            f"n {self.n:,}, effect size {self.effect_size:.3f}\n{self.note}"
        ).rstrip()


class Cumulants(NamedTuple):
    """The mean, variance and third central moment of a statistic under independence."""

    mean: float
    variance: float
    third: float

    def tail(self, statistic: float) -> float:
        """The chance of at least this value, by the shifted gamma (Pearson type III) that matches.

        It is the chi-square distribution itself where the cumulants are those of one.
        """
        rounding = 1e-9 * (1 + self.mean)
        if self.variance < rounding and statistic < self.mean + rounding:
            return 1.0
        variance = max(self.variance, 1e-12)
        score = (statistic - self.mean) / sqrt(variance)
        skewness = self.third / variance**1.5
        if skewness < 1e-3:
            return float(ndtr(-score))
        shape = 4 / skewness**2
        return float(gammaincc(shape, max(shape + score * sqrt(shape), 0.0)))


def bits_per_row(ratio: float, null_mean: float, rows: int) -> float:
    """The information that a likelihood-ratio statistic shows beyond its mean under the null."""
    return max(ratio - null_mean, 0.0) / (2 * log(2) * rows)
