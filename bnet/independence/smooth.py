"""The test for continuous, ordinal and mixed columns: do the `residuals` of x and y covary?

If x and y are independent given the rest, each of the `products` of a feature of x with one of y
has the mean 0. This is Shah and Peters's generalised covariance measure, on several features.
"""

from collections.abc import Sequence
from math import copysign, log2, sqrt

import numpy as np

from bnet.arrays import Floats
from bnet.budget import check_memory
from bnet.data.column import Column
from bnet.independence.products import (
    MOST_PRODUCTS,
    Family,
    Sample,
    Side,
    families_of,
    joined,
    whitened,
)
from bnet.independence.residuals import (
    MOST_STATES,
    REPEATED,
    Residuals,
    Response,
    residuals,
    stratified,
)
from bnet.independence.result import PRINTED_LEVEL, Outcome
from bnet.independence.terms import Given, is_nominal
from bnet.stats.ranks import Ranks
from bnet.threads import one_blas_thread

_METHOD = "smooth"
_TOO_FEW = "Untestable: there are too few complete rows."
_SETTLED = "Untestable: a column is constant, or a function of those given."
_UNREPEATED = "Untestable: {} is read as labels, and none repeats. Pass an order as numbers."
_MOST_MODIFIERS = 12  # of one column
_LINES_PER_COLUMN, _COPIES = 6, 4  # For the estimate of memory
_CLEAR = 0.01  # The p-value below which a departure from a line is reported


@one_blas_thread()
def smooth_test(
    x: Column, y: Column, given: Sequence[Column], weights: Floats | None, describes: bool = False
) -> Outcome:
    """The test on columns without missing cells. Only if it `describes` is the shape found."""
    n = len(x) if weights is None else int(weights.sum())
    if n < 3:
        return Outcome(_METHOD, n, note=_TOO_FEW)
    lines = sum(min(len(own.states), MOST_STATES) + _LINES_PER_COLUMN for own in (x, y, *given))
    what = f"Testing {x.name!r} and {y.name!r} on {len(x):,} rows"
    check_memory(8 * _COPIES * len(x) * lines, what, "Test a sample of the rows")
    given = sorted(given, key=lambda column: str(column.name))
    groups, layers = stratified(given, len(x), n)
    if layers:
        # A case alone in its stratum tells nothing.
        rows = np.flatnonzero(np.bincount(groups, weights)[groups] > 1)
        rows = rows[np.argsort(groups[rows], kind="stable")]
        x, y, *given = (column.take(rows) for column in (x, y, *given))
        groups, weights = groups[rows], None if weights is None else weights[rows]
    names = {column.name for column in layers}
    causes = [Given(own, Ranks.of(own.values, weights), own.name in names) for own in given]
    ranks = [Ranks.of(column.values, weights) for column in (x, y)]
    if any(_is_settled(own, causes) for own in ranks):
        return Outcome(_METHOD, n, note=_SETTLED)
    for column, own in zip((x, y), ranks, strict=True):
        if is_nominal(column) and own.counts.max() == 1:
            return Outcome(_METHOD, n, note=_UNREPEATED.format(column.name))
    pair = [Response.of(x, ranks[0]), Response.of(y, ranks[1])]
    # Strata of all the given columns that vary leave nothing to fit.
    varies = any(not own.makes_strata and len(own.ranks.counts) > 1 for own in causes)
    left = residuals(pair, causes if varies else [], groups, weights)
    sample = Sample.of(weights, len(x), left.freedom)
    if sample.freedom < 3:
        return Outcome(_METHOD, n, note=_TOO_FEW)
    a, b = (whitened(f, own.orders, sample) for f, own in zip(left.features, pair, strict=True))
    if not all(1 in side.orders for side in (a, b)):
        return Outcome(_METHOD, n, note=_SETTLED)

    modifiers = _modifiers(causes, Ranks.of(groups, weights), sample)
    families = families_of(a, b, modifiers, sample)
    p_value, trend = joined(families, sample), families["trend"]
    is_ordered = not (is_nominal(x) or is_nominal(y))
    effect, shape = _effect(a, b, families, sample), ""
    is_clear = trend.p_value < PRINTED_LEVEL and trend.excess > effect**2 / 4
    has_trend = is_clear or p_value == joined(families, sample, only="trend")
    if is_ordered and has_trend:
        effect = copysign(effect, (a.lines[0] * sample.weights) @ b.lines[0])
    if describes and is_ordered and p_value <= PRINTED_LEVEL:
        shape = "trend" if has_trend else "no trend"
        if has_trend and all(own.is_continuous for own in pair):
            shape = "linear" if _is_linear(left, a, b, modifiers, sample) else "nonlinear trend"
    statistic = sum(family.statistic for family in families.values())
    dof = sum(family.dof for family in families.values())
    information = -log2(max(1 - effect**2, 1e-15)) / 2 + 0.0
    notes = [
        f"Only the {MOST_STATES - 1} most frequent states of {column.name} are told apart."
        for column, own in zip((x, y), ranks, strict=True)
        if is_nominal(column) and len(own.counts) > MOST_STATES
    ]
    return Outcome(_METHOD, n, statistic, dof, p_value, effect, information, " ".join(notes), shape)


def _is_settled(column: Ranks, given: list[Given]) -> bool:
    """Whether a column is constant, or a function of one given column.

    Where the given values seldom repeat, only a function that cuts them into intervals counts.
    """
    for _, other, _ in given:
        if len(other.counts) < len(column.counts) or column.counts.max(initial=0) <= 1:
            continue
        values = np.zeros(len(other.counts), np.int64)
        values[other.places] = column.places
        is_cut = np.count_nonzero(np.diff(values)) < len(column.counts) < len(values)
        is_repeated = 2 * np.count_nonzero(other.counts >= REPEATED) > len(values)
        if (is_cut or is_repeated) and (values[other.places] == column.places).all():
            return True
    return len(column.counts) < 2


def _modifiers(given: list[Given], groups: Ranks, sample: Sample) -> Floats:
    """The functions of the given columns with which a trend may change: about their ranks."""
    parts = [
        ranks.indicators(_MOST_MODIFIERS, 10)
        if is_nominal(column)
        else np.tanh(0.8 * ranks.scores)[None]
        for column, ranks, _ in given
    ]
    is_crossed = len(groups.counts) <= _MOST_MODIFIERS
    lines = np.concatenate([*parts, groups.indicators(_MOST_MODIFIERS * is_crossed)])
    return _plain(lines[:MOST_PRODUCTS], sample).lines


def _plain(lines: Floats, sample: Sample) -> Side:
    """Some lines as features, none of which counts as curved."""
    return whitened(lines - sample.means(lines), np.ones(len(lines), np.int64), sample)


def _effect(a: Side, b: Side, families: dict[str, Family], sample: Sample) -> float:
    """The strongest correlation between a function of x and one of y, less what chance gives."""
    correlations = sample.products(a.lines, b.lines)
    chance = (sqrt(len(a.lines)) + sqrt(len(b.lines))) ** 2 / sample.freedom
    largest = float(np.linalg.norm(correlations, 2)) ** 2
    squares: list[float] = [0.0, (largest - chance) / (1 - chance) if chance < 1 else 0.0]
    trend_rank = min(len(side.orders[side.orders == 1]) for side in (a, b))
    for name, family in families.items():
        if name == "trend" or (name == "changes" and family.p_value < _CLEAR):
            squares.append(family.excess / trend_rank)
    return sqrt(min(max(squares), 1.0))


def _is_linear(left: Residuals, a: Side, b: Side, modifiers: Floats, sample: Sample) -> bool:
    """Whether either column is a multiple of the other, plus noise that shows no more of it."""
    for side, (cause, effect) in (a, left.values), (b, left.values[::-1]):
        weighted = cause * sample.weights
        noise = effect - cause * (weighted @ effect) / (weighted @ cause)
        if np.std(noise) < 1e-9 * np.std(effect):
            return True
        scores = _plain(Ranks.of(noise, sample.weights).scores[None], sample)
        families = families_of(side, scores, modifiers, sample)
        del families["trend"]
        if not families or joined(families, sample) > _CLEAR:
            return True
    return False
