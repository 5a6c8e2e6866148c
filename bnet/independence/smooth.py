"""The test for continuous, ordinal and mixed columns: do the `residuals` of x and y covary?

If x and y are independent given the rest, each product of a feature of x with one of y has mean 0.
This is Shah and Peters's generalised covariance measure, on several features. The products fall
into four families: the trend; bends, such as a U or a changing spread; faster waves; and a trend
that changes with the given columns. Each family's sum of squares is judged by the products' own
covariance, so the noise need not be normal or even. Tippett's rule joins the four p-values, with
most of the level spent on the trend.
"""

from collections.abc import Sequence
from math import copysign, expm1, log1p, log2, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from bnet.arrays import Floats, Ints
from bnet.budget import current_limits, format_bytes
from bnet.data.column import Column
from bnet.errors import TooLargeError
from bnet.independence.residuals import (
    MOST_STATES,
    Residuals,
    Response,
    features,
    residuals,
    stratified,
)
from bnet.independence.result import PRINTED_LEVEL, Cumulants, Outcome
from bnet.independence.terms import Ranking, is_nominal

METHOD = "smooth"
_SHARES = {"trend": 0.64, "bends": 0.16, "waves": 0.08, "changes": 0.12}  # of the level
_FEW_CASES = 50
_MOST_MODIFIERS = 12  # of one column
_MOST_PRODUCTS = 200  # of a trend with the given columns
_LINES_PER_COLUMN, _COPIES = 6, 4  # For the estimate of memory
_REPEATED = 5  # cases of one value
_CELLS_PER_BLOCK = 2**20
_CLEAR = 0.01  # The p-value below which a departure from a line is reported


class _Side(NamedTuple):
    """Uncorrelated features, each with a variance of 1, and how curved each is."""

    lines: Floats
    orders: Ints


class _Sample(NamedTuple):
    """The rows' `weights`, the `cases` that they stand for, and the `freedom` left of those."""

    weights: Floats
    cases: float
    freedom: float


class _Family(NamedTuple):
    """A test of some products. `excess` is the squared correlation that they show beyond chance."""

    statistic: float
    dof: int
    p_value: float
    excess: float


def smooth_test(
    x: Column, y: Column, given: Sequence[Column], weights: Floats | None, describes: bool = False
) -> Outcome:
    """The test on columns without missing cells. Only if it `describes` is the shape found."""
    n = len(x) if weights is None else int(weights.sum())
    if n < 3:
        return Outcome(METHOD, n, note="Untestable: there are too few complete rows.")
    _check_room(x, y, given)
    given = sorted(given, key=lambda column: str(column.name))
    groups, layers = stratified(given, len(x), n)
    if layers:
        # A case alone in its stratum tells nothing.
        rows = np.flatnonzero(np.bincount(groups, weights)[groups] > 1)
        rows = rows[np.argsort(groups[rows], kind="stable")]
        x, y, *given = (column.take(rows) for column in (x, y, *given))
        groups, weights = groups[rows], None if weights is None else weights[rows]
    rankings = [Ranking.of(column.values, weights) for column in (x, y, *given)]
    untestable = Outcome(
        METHOD, n, note="Untestable: a column is constant, or a function of those given."
    )
    if any(_is_settled(own, rankings[2:]) for own in rankings[:2]):
        return untestable
    pair = [Response.of(x, rankings[0]), Response.of(y, rankings[1])]
    count = len(given) if len(layers) < len(given) else 0  # Strata of all leave nothing to fit.
    left = residuals(pair, given[:count], rankings[2 : 2 + count], groups, weights)
    counts = np.ones(len(x)) if weights is None else weights
    sample = _Sample(counts, float(counts.sum()), left.freedom)
    if sample.freedom < 3:
        return Outcome(METHOD, n, note="Untestable: there are too few complete rows.")
    a, b = (_whitened(f, own.orders, sample) for f, own in zip(left.features, pair, strict=True))
    if not all(1 in side.orders for side in (a, b)):
        return untestable

    modifiers = _modifiers(given, rankings[2:], Ranking.of(groups, weights), sample)
    families = _families(a, b, modifiers, sample)
    p_value, trend = _joined(families, sample), families["trend"]
    is_ordered = not (is_nominal(x) or is_nominal(y))
    effect, shape = _effect(a, b, families, sample), ""
    is_clear = trend.p_value < PRINTED_LEVEL and trend.excess > effect**2 / 4
    has_trend = is_clear or p_value == _joined(families, sample, only="trend")
    if is_ordered and has_trend:
        effect = copysign(effect, (a.lines[0] * counts) @ b.lines[0])
    if describes and is_ordered and p_value <= PRINTED_LEVEL:
        shape = "trend" if has_trend else "no trend"
        if has_trend and all(own.is_continuous for own in pair):
            shape = "linear" if _is_linear(left, a, b, modifiers, sample) else "nonlinear trend"
    statistic = sum(family.statistic for family in families.values())
    dof = sum(family.dof for family in families.values())
    information = -log2(max(1 - effect**2, 1e-15)) / 2 + 0.0
    notes = [
        f"Only the {MOST_STATES - 1} most frequent states of {column.name} are told apart."
        for column, own in zip((x, y), rankings, strict=False)
        if is_nominal(column) and len(own.counts) > MOST_STATES
    ]
    return Outcome(METHOD, n, statistic, dof, p_value, effect, information, " ".join(notes), shape)


def _check_room(x: Column, y: Column, given: Sequence[Column]) -> None:
    lines = sum(min(len(own.states), MOST_STATES) + _LINES_PER_COLUMN for own in (x, y, *given))
    if (needed := 8 * _COPIES * len(x) * lines) > current_limits().memory:
        raise TooLargeError(
            f"Testing {x.name!r} and {y.name!r} on {len(x):,} rows needs about "
            f"{format_bytes(needed)}. Test a sample of the rows, or raise bnet.limits(memory=...)."
        )


def _is_settled(column: Ranking, given: list[Ranking]) -> bool:
    """Whether a column is constant, or a function of one given column.

    Where the given values seldom repeat, only a function that cuts them into intervals counts.
    """
    for other in given:
        if len(other.counts) < len(column.counts):
            continue
        values = np.zeros(len(other.counts), np.int64)
        values[other.places] = column.places
        is_cut = np.count_nonzero(np.diff(values)) < len(column.counts) < len(values)
        is_repeated = 2 * np.count_nonzero(other.counts >= _REPEATED) > len(values)
        if (is_cut or is_repeated) and (values[other.places] == column.places).all():
            return True
    return len(column.counts) < 2


def _whitened(lines: Floats, orders: Ints, sample: _Sample) -> _Side:
    """Gram and Schmidt's process on centred lines of about unit size, less the redundant ones."""
    gram = (lines * sample.weights) @ lines.T / sample.cases
    mixes, kept = np.eye(len(lines)), []
    for line, mix in enumerate(mixes):
        if (variance := mix @ gram @ mix) > 1e-6 * gram[line, line] + 1e-13:
            mix /= sqrt(variance)
            mixes[line + 1 :] -= np.outer(mixes[line + 1 :] @ gram @ mix, mix)
            kept.append(line)
    return _Side(mixes[kept] @ lines, orders[kept])


def _modifiers(
    given: list[Column], rankings: list[Ranking], groups: Ranking, sample: _Sample
) -> Floats:
    """The functions of the given columns with which a trend may change."""
    parts = [
        ranking.indicators(_MOST_MODIFIERS, 10) if is_nominal(column) else ranking.shares[None]
        for column, ranking in zip(given, rankings, strict=True)
    ]
    is_crossed = len(groups.counts) <= _MOST_MODIFIERS
    lines = np.concatenate([*parts, groups.indicators(_MOST_MODIFIERS * is_crossed)])
    lines = lines[:_MOST_PRODUCTS]
    lines -= (lines @ sample.weights / sample.cases)[:, None]
    return _whitened(lines, np.ones(len(lines), np.int64), sample).lines


def _families(a: _Side, b: _Side, modifiers: Floats, sample: _Sample) -> dict[str, _Family]:
    """The tests of the families that have any products."""
    orders = np.maximum.outer(a.orders, b.orders)
    roughness = np.multiply.outer(a.orders, b.orders)
    members = {"trend": orders == 1, "bends": orders == 2, "waves": (orders > 2) & (roughness < 9)}
    families = {
        name: _family([a.lines, b.lines], is_member.nonzero(), sample)
        for name, is_member in members.items()
        if is_member.any()
    }
    if count := min(len(modifiers), _MOST_PRODUCTS // members["trend"].sum()):
        picks = members["trend"][:, :, None].repeat(count, axis=2).nonzero()
        families["changes"] = _family([a.lines, b.lines, modifiers], picks, sample)
    return families


def _family(factors: list[Floats], picks: tuple[Ints, ...], sample: _Sample) -> _Family:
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
        squares += (products * sample.weights[rows]) @ products.T
    means = sums / sample.cases
    covariance = squares / sample.cases - np.outer(means, means)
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
    return _Family(statistic, dof, float(p_value), square - mean / (sample.freedom - 1))


def _correlation(a: Floats, b: Floats, sample: _Sample) -> _Family:
    """The same for one product. With even, normal noise it is Student's test."""
    r = float((a * b) @ sample.weights) / sample.cases
    unexplained, freedom = max(1 - r * r, 1e-15), sample.freedom - 1
    influences = a * b - r * (a * a + b * b) / 2
    spread = float(np.square(influences) @ sample.weights) / sample.cases
    variance = max(spread / unexplained, unexplained)
    p_value = 2 * stdtr(freedom, -abs(r) * sqrt(freedom / variance))
    return _Family(freedom * r * r, 1, float(p_value), r * r - unexplained / freedom)


def _joined(families: dict[str, _Family], sample: _Sample, only: str | None = None) -> float:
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


def _effect(a: _Side, b: _Side, families: dict[str, _Family], sample: _Sample) -> float:
    """The strongest correlation between a function of x and one of y, less what chance gives."""
    correlations = (a.lines * sample.weights) @ b.lines.T / sample.cases
    chance = (sqrt(len(a.lines)) + sqrt(len(b.lines))) ** 2 / sample.freedom
    largest = float(np.linalg.norm(correlations, 2)) ** 2
    squares: list[float] = [0.0, (largest - chance) / (1 - chance) if chance < 1 else 0.0]
    trend_rank = min(len(side.orders[side.orders == 1]) for side in (a, b))
    for name, family in families.items():
        if name == "trend" or (name == "changes" and family.p_value < _CLEAR):
            squares.append(family.excess / trend_rank)
    return sqrt(min(max(squares), 1.0))


def _is_linear(left: Residuals, a: _Side, b: _Side, modifiers: Floats, sample: _Sample) -> bool:
    """Whether either column is a multiple of the other, plus noise that shows no more of it."""
    for side, (cause, effect) in (a, left.values), (b, left.values[::-1]):
        weighted = cause * sample.weights
        noise = effect - cause * (weighted @ effect) / (weighted @ cause)
        if np.std(noise) < 1e-9 * np.std(effect):
            return True
        lines = features(Ranking.of(noise, sample.weights))[:1]
        lines -= (lines @ sample.weights / sample.cases)[:, None]
        families = _families(
            side, _whitened(lines, np.ones(1, np.int64), sample), modifiers, sample
        )
        del families["trend"]
        if not families or _joined(families, sample) > _CLEAR:
            return True
    return False
