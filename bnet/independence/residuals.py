"""Features of x and y from which all that the given columns predict has been taken out.

1. Each is regressed on `terms` of the given columns. A term that predicts either is used for both
   (double selection), since only what is missed in both can pass for dependence.
2. Curves of the fitted values join the terms, as in projection pursuit. They follow a link
   function, a step, or a curve along a sum or product of columns.
3. The features are the residual's normal score and cosines of its rank. They are regressed again,
   which takes out a spread or skew that follows the given columns.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from bnet.arrays import Floats, Ints
from bnet.data.column import Column
from bnet.data.counting import strata
from bnet.independence.continuous import scaled
from bnet.independence.terms import Pool, Ranking, curves, is_nominal, waves
from bnet.stats.least_squares import ROUNDING_OF_SUMS
from bnet.stats.selection import Stepwise

MOST_STATES = 32
_FEATURES = 6
_LEAST_COUNT = 5  # of a state that has a feature of its own
_MOST_TIED = 0.15  # Past this share of one value, a residual's rank mostly tells the fitted value.
_ROWS_PER_STRATUM, _ROWS_PER_ORDINAL_STRATUM = 5, 30
_MOST_ROWS = 2**15  # of one regression
_RANK_BLUR = 3  # in ranks
_CLOSER = 0.99  # How much better scores must fit than values
_SURCHARGE = 2.5  # on terms' prices, for each factor of e in the pairs of features
_FIRST_SURCHARGE = 4.0  # before anything is known to be curved
_ROUNDS = 3  # in which the pool grows
_FIT_DEGREE = 4  # A curve of a fitted value counts as this many times as rough.
_MOST_FITS = 3  # of one column, whose curves become terms


class Response(NamedTuple):
    """A tested column as lines of numbers. A continuous one has its values and their scores.

    The lines of any other are its features already. `orders` say how curved each feature is.
    """

    lines: Floats
    orders: Ints
    is_continuous: bool

    @classmethod
    def of(cls, column: Column, ranking: Ranking) -> "Response":
        """The response of a column that is not constant."""
        if is_nominal(column):
            lines = ranking.indicators(MOST_STATES - 1, _LEAST_COUNT)
            return cls(lines, np.ones(len(lines), np.int64), False)
        if column.is_discrete or ranking.counts.max() > max(_MOST_TIED * ranking.counts.sum(), 2):
            lines = features(ranking)[: len(ranking.counts) - 1]
            return cls(lines, np.arange(1, len(lines) + 1), False)
        lines = np.array([scaled([column], len(column))[:, 0], ndtri(ranking.shares)])
        return cls(lines, np.arange(1, _FEATURES + 1), True)


class Residuals(NamedTuple):
    """Of x and of y, the `features` and the `values` in their own scale. `freedom` is in cases."""

    features: list[Floats]
    values: Floats
    freedom: float


def features(ranking: Ranking) -> Floats:
    """The normal score, and then ever faster waves."""
    scores = ndtri(ranking.shares)
    lines = waves(scores, _FEATURES)
    lines[0] = scores
    return lines


def stratified(given: list[Column], rows: int, cases: float) -> tuple[Ints, list[Column]]:
    """Each row's stratum, and the columns that make the strata. The others are pooled."""
    groups, taken = np.zeros(rows, np.int64), list[Column]()
    discrete = [column for column in given if column.is_discrete]
    for column in sorted(discrete, key=lambda each: (each.is_ordinal, -len(each.states))):
        found, finer = np.unique(strata([*taken, column], rows)[0], return_inverse=True)
        least = _ROWS_PER_ORDINAL_STRATUM if column.is_ordinal else _ROWS_PER_STRATUM
        is_needed = not column.is_ordinal and (not taken or len(column.states) > MOST_STATES)
        if is_needed or len(found) * least <= cases:
            groups, taken = finer, [*taken, column]
    return groups, taken


def residuals(
    pair: list[Response],
    given: list[Column],
    rankings: list[Ranking],
    groups: Ints,
    weights: Floats | None,
) -> Residuals:
    """The residuals of rows that are sorted by their `groups`.

    Very many rows are halved along a given column, which bounds the memory and refines the fit.
    """
    finest = max(rankings, key=lambda ranking: len(ranking.counts), default=None)
    if len(groups) <= _MOST_ROWS or finest is None or len(finest.counts) < 2:
        return _regressed(pair, given, rankings, groups, weights)
    is_low = finest.shares < 0.5
    features = [np.empty((len(own.orders), len(groups))) for own in pair]
    values, freedom = np.empty((2, len(groups))), 0.0
    for rows in np.flatnonzero(is_low), np.flatnonzero(~is_low):
        columns = [column.take(rows) for column in given]
        part = None if weights is None else weights[rows]
        half = residuals(
            [own._replace(lines=own.lines[:, rows]) for own in pair],
            columns,
            [Ranking.of(column.values, part) for column in columns],
            groups[rows],
            part,
        )
        features[0][:, rows], features[1][:, rows] = half.features
        values[:, rows], freedom = half.values, freedom + half.freedom
    return Residuals(features, values, freedom)


def _regressed(
    pair: list[Response],
    given: list[Column],
    rankings: list[Ranking],
    groups: Ints,
    weights: Floats | None,
) -> Residuals:
    rows = len(groups)
    cases = rows if weights is None else float(weights.sum())
    model = Stepwise(np.flatnonzero(np.diff(groups, prepend=-1)), rows, weights)
    pool = Pool(model, given, rankings, cases)
    model.select(pair[0].lines, pair[1].lines)
    straight = [model.residuals(model.residuals(own.lines)) for own in pair]
    scales = _fit(model, pool, pair, straight, weights) if given else [1, 1]
    left = [model.residuals(own) for own in straight]
    values = np.array([own[0] for own in left])
    for side, own in enumerate(pair):
        if own.is_continuous:
            is_left = left[side].std(axis=1).min() > ROUNDING_OF_SUMS
            left[side] = features(_ranked(left[side][scales[side]], weights)) * is_left
    # The best of many features is explained more by chance.
    model.select(left[0], left[1], _SURCHARGE * np.log(len(left[0]) * len(left[1])))
    return Residuals([model.residuals(own) for own in left], values, model.freedom)


def _fit(
    model: Stepwise,
    pool: Pool,
    pair: list[Response],
    straight: list[Floats],
    weights: Floats | None,
) -> list[int]:
    """Choose terms for what `straight` fits leave. Returns the better scale of x and of y."""
    plain = len(model.chosen)
    pool.open()
    # The first feature speaks for an ordinal column, and the first few for a nominal one.
    counts = [2 if r.is_continuous else min((r.orders == 1).sum(), _MOST_FITS) for r in pair]
    lines = [own[:count] for own, count in zip(straight, counts, strict=True)]
    model.select(lines[0], lines[1], _FIRST_SURCHARGE)
    scales, wholes, ridges = [0, 0], [], []
    for side, own in enumerate(pair):
        picked = slice(counts[side])
        if own.is_continuous:
            scales[side] = _better_scale(own.lines, model.residuals(lines[side]), weights)
            picked = slice(scales[side], scales[side] + 1)
        # A straight fit finds the direction of a ridge better than one that can bend.
        ridges.append(own.lines[int(own.is_continuous)] - straight[side][int(own.is_continuous)])
        wholes.append(own.lines[picked])
        lines[side] = lines[side][picked]
    if len(model.chosen) > plain:
        model.restart()
        model.select(lines[0], lines[1], _FIRST_SURCHARGE / 2)
    if len(model.chosen) == plain:
        return scales
    left = np.concatenate(lines)
    for _ in range(_ROUNDS):
        has_grown = pool.grow(left, weights)
        model.restart()
        model.select(lines[0], lines[1])
        left = model.residuals(np.concatenate(lines))
        if not has_grown:
            break
    fits = list(np.concatenate(wholes) - left)
    if pool.has_products():
        fits += ridges + pool.bends(np.concatenate(lines), weights)
    elif all(own.is_continuous for own in pair):
        return scales
    count = round(1.3 * model.freedom**0.25) + 2
    terms = [curves(_ranked(fit, weights), count) for fit in fits]
    model.offer(
        [line for own in terms for line in own],
        [pool.price(_FIT_DEGREE * degree) for own in terms for degree in range(1, len(own) + 1)],
    )
    model.restart()
    model.select(lines[0], lines[1])
    return scales


def _better_scale(lines: Floats, left: Floats, weights: Floats | None) -> int:
    """Which line is predicted more closely, by a measure that outliers do not sway."""
    middle = lines[:, [np.abs(lines[1]).argmin()]]
    # Ranks hide noise that is smaller than the gaps between values.
    blur = np.array([[0], [_RANK_BLUR / (len(left[0]) if weights is None else weights.sum())]])
    noises, spreads = (
        np.average(np.sqrt(each), axis=1, weights=weights)
        for each in (abs(left) + blur, abs(lines - middle))
    )
    return int(noises[1] * spreads[0] < _CLOSER * noises[0] * spreads[1])


def _ranked(values: Floats, weights: Floats | None) -> Ranking:
    """The ranking of computed values, in which rounding breaks no tie."""
    return Ranking.of(np.rint(values * (1e10 / (np.abs(values).max() or 1))), weights)
