"""The answer of a test, and the tail of a null distribution that is known by its cumulants."""

from dataclasses import dataclass
from math import log, sqrt
from typing import NamedTuple

from scipy.special import gammaincc, ndtr

from bnet.labels import Name

PRINTED_LEVEL = 0.05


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
    shape: str = ""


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
        From 0 to 1, less what chance alone gives: Cramér's V, or the strongest correlation
        between a function of x and one of y. It is negative for a falling trend. The methods
        "partial_correlation" and "fisher_z" give the plain partial correlation.
    information
        An estimate of the conditional mutual information in bits, less what chance alone gives.
    shape
        Of a dependence that "smooth" finds at the level 0.05 between numeric or ordinal columns:
        "linear", "nonlinear trend", "no trend", or just "trend" for ordinal or much tied values.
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
    shape: str = ""

    @property
    def testable(self) -> bool:
        """False if these rows could not have shown a dependence."""
        return self.dof > 0

    def __repr__(self) -> str:
        condition = f" given {', '.join(map(str, self.given))}" if self.given else ""
        return (
            f"Independence of {self.x} and {self.y}{condition}: p = {self.p_value:.3g}\n"
            f"method {self.method}, statistic {self.statistic:.4g}, dof {self.dof:,}, "
            f"n {self.n:,}, effect size {self.effect_size:.3f}\n"
            f"{self._finding(condition) if self.testable else ''}{self.note}"
        ).rstrip()

    def _finding(self, condition: str) -> str:
        is_linear_test = self.method in ("partial_correlation", "fisher_z")
        if self.p_value > PRINTED_LEVEL:
            return (
                f"No {'linear ' * is_linear_test}dependence was found at the level "
                f"{PRINTED_LEVEL}. That does not prove independence: a weak "
                f"{'or curved ' * is_linear_test}one can go unseen.\n"
            )
        moves = f"{self.y} {'falls' if self.effect_size < 0 else 'rises'} with {self.x}"
        how = {
            "linear": f": {moves}, and a straight line describes it",
            "nonlinear trend": f": on the whole {moves}, but the dependence is not linear",
            "trend": f": on the whole {moves}",
            "no trend": ", but not linearly: a rise or fall explains little of it",
        }.get(self.shape, f": {moves}. Only a line was looked for" * is_linear_test)
        return (
            f"At the level {PRINTED_LEVEL}, {self.x} and {self.y} are dependent{condition}{how}.\n"
        )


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
