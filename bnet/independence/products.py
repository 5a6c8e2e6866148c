"""Tests that the products of two sets of features have the mean 0.

The products fall into four families: the trend; bends, such as a U or a changing spread; faster
waves; and a trend that changes with the given columns. Each family's sum of squares is judged by
the products' own covariance, so the noise need not be normal or even. Tippett's rule joins the four
p-values, with most of the level spent on the trend.
"""

from math import expm1, log1p, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from bnet.arrays import Floats, Ints
from bnet.independence.result import Cumulants

_SHARES = {"trend": 0.64, "bends": 0.16, "waves": 0.08, "changes": 0.12}  # of the level
_FEW_CASES = 50
MOST_PRODUCTS = 200  # of a trend with the given columns
_CELLS_PER_BLOCK = 2**20


class Side(NamedTuple):
    """Uncorrelated features, each with a variance of 1, and how curved each is."""

    lines: Floats
    orders: Ints


class Sample(NamedTuple):
    """The rows' `weights`, the `cases` that they stand for, and the `freedom` left of those."""

    weights: Floats
    cases: float
    freedom: float
    is_weighted: bool

    @classmethod
    def of(cls, weights: Floats | None, rows: int, freedom: float) -> "Sample":
        """Without weights, each row is one case."""
        counts = np.ones(rows) if weights is None else weights
        return cls(counts, float(counts.sum()), freedom, weights is not None)

    def means(self, lines: Floats) -> Floats:
        """The mean of each line, as a column."""
        return (lines @ self.weights / self.cases)[:, None]

    def standardised(self, lines: Floats) -> Floats:
        """The lines less their means, over their standard deviations."""
        lines = lines - self.means(lines)
        return lines / np.sqrt(self.means(lines * lines) + 1e-100)

    def products(self, first: Floats, second: Floats, rows: slice = slice(None)) -> Floats:
        """What some rows add to the mean product of each line of one array with each of another."""
        return (first * self.weights[rows] if self.is_weighted else first) @ second.T / self.cases


class Family(NamedTuple):
    """A test of some products. `excess` is the squared correlation that they show beyond chance."""

    statistic: float
    dof: int
    p_value: float
    excess: float


def whitened(lines: Floats, orders: Ints, sample: Sample) -> Side:
    """Gram and Schmidt's process on centred lines of about unit size, less the redundant ones."""
    gram = sample.products(lines, lines)
    mixes, kept = np.eye(len(lines)), []
    for line, mix in enumerate(mixes):
        if (variance := mix @ gram @ mix) > 1e-6 * gram[line, line] + 1e-13:
            mix /= sqrt(variance)
            mixes[line + 1 :] -= np.outer(mixes[line + 1 :] @ gram @ mix, mix)
            kept.append(line)
    return Side(mixes[kept] @ lines, orders[kept])


def families_of(a: Side, b: Side, modifiers: Floats, sample: Sample) -> dict[str, Family]:
    """The tests of the families that have any products."""
    orders = np.maximum.outer(a.orders, b.orders)
    roughness = np.multiply.outer(a.orders, b.orders)
    members = {"trend": orders == 1, "bends": orders == 2, "waves": (orders > 2) & (roughness < 9)}
    families = {
        name: _family([a.lines, b.lines], is_member.nonzero(), sample)
        for name, is_member in members.items()
        if is_member.any()
    }
    if count := min(len(modifiers), MOST_PRODUCTS // members["trend"].sum()):
        picks = members["trend"][:, :, None].repeat(count, axis=2).nonzero()
        families["changes"] = _family([a.lines, b.lines, modifiers], picks, sample)
    return families


def _family(factors: list[Floats], picks: tuple[Ints, ...], sample: Sample) -> Family:
    """The test that the products of the picked lines of the factors all have the mean 0."""
    dof = len(picks[0])
    if dof == 1 and len(factors) == 2:
        return _correlation(factors[0][picks[0][0]], factors[1][picks[1][0]], sample)
    sums, squares = np.zeros(dof), np.zeros((dof, dof))
    step = _CELLS_PER_BLOCK // dof
    for start in range(0, len(sample.weights), step):
        rows = slice(start, start + step)
        products = factors[0][picks[0], rows]
        for lines, picked in zip(factors[1:], picks[1:], strict=True):
            products *= lines[picked, rows]
        sums += products @ sample.weights[rows]
        squares += sample.products(products, products, rows)
    means = sums / sample.cases
    covariance = squares - np.outer(means, means)
    # Rare values that happen never to meet would make the spread seem far too small. So it is
    # at least what unrelated residuals would give.
    square = float(means @ means)
    covariance += np.eye(dof) * max(max(1 - square / dof, 1e-15) - covariance.trace() / dof, 0)
    statistic, mean = (sample.freedom - 1) * square, float(covariance.trace())
    if dof == 1:
        p_value = 2 * stdtr(sample.freedom - 1, -sqrt(statistic / mean))
    else:
        twice = covariance @ covariance
        p_value = Cumulants(mean, 2 * twice.trace(), 8 * np.vdot(twice, covariance)).tail(statistic)
    return Family(statistic, dof, float(p_value), square - mean / (sample.freedom - 1))


def _correlation(a: Floats, b: Floats, sample: Sample) -> Family:
    """The same for one product. With even, normal noise it is Student's test."""
    r = float((a * b) @ sample.weights) / sample.cases
    unexplained, freedom = max(1 - r * r, 1e-15), sample.freedom - 1
    influences = a * b - r * (a * a + b * b) / 2
    spread = float(np.square(influences) @ sample.weights) / sample.cases
    variance = max(spread / unexplained, unexplained)
    p_value = 2 * stdtr(freedom, -abs(r) * sqrt(freedom / variance))
    return Family(freedom * r * r, 1, float(p_value), r * r - unexplained / freedom)


def joined(families: dict[str, Family], sample: Sample, only: str | None = None) -> float:
    """The least of the p-values, each corrected for its family's share of the level."""
    # Few rows can show little but a trend.
    shares = {name: _SHARES[name] for name in families}
    if "trend" in shares:
        shares["trend"] *= 1 + _FEW_CASES / sample.freedom
    total = sum(shares.values())
    return min(
        -expm1(log1p(-family.p_value) * total / shares[name]) if family.p_value < 1 else 1.0
        for name, family in families.items()
        if only in (None, name)
    )
