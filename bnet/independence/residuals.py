"""Features of x and y from which all that the given columns predict has been taken out.

1. Each is regressed on `terms` of the given columns. A term that predicts either is used for both
   (double selection), since only what is missed in both can pass for dependence.
2. Curves along the best of the `ridges` join the terms. So do curves of the fitted values, which
   follow a link function.
3. The features are the residual's normal score and cosines of its rank. They are regressed again,
   which takes out a spread or skew that follows the given columns.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.data.column import Column
from bnet.data.counting import strata
from bnet.independence.continuous import scaled
from bnet.independence.products import Sample
from bnet.independence.ridges import Pursuit
from bnet.independence.terms import Given, Pool, is_nominal
from bnet.stats.least_squares import ROUNDING_OF_SUMS
from bnet.stats.ranks import Ranks, waves
from bnet.stats.selection import Selection

MOST_STATES = 32
REPEATED = 5  # cases of one value
_FEATURES = 6
_LEAST_COUNT = 5  # of a state that has a feature of its own
_MOST_TIED = 0.15  # Past this share of one value, a residual's rank mostly tells the fitted value.
_ROWS_PER_STRATUM, _ROWS_PER_ORDINAL_STRATUM = 5, 30
_MOST_ROWS = 2**15  # of one regression
_RANK_BLUR = 3  # in ranks
_CLOSER = 0.99  # How much better scores must fit than values
_SURCHARGE = 2.5  # on terms' prices, for each factor of e in the pairs of features
_FIRST_SURCHARGE = 4.0  # before anything is known to be curved
_LATER_SURCHARGE = 2.0  # until the pool has grown
_ROUNDS = 3  # in which the pool grows
_MOST_FITS = 3  # of one column, whose curves become terms


class Response(NamedTuple):
    """A tested column as lines of numbers. A continuous one has its values and their scores.

    The lines of any other are its features already. `orders` say how curved each feature is.
    """

    lines: Floats
    orders: Ints
    is_continuous: bool

    @property
    def is_scale(self) -> bool:
        """Whether its features are curves of its own ranks, which all bend with its mean."""
        return not self.is_continuous and self.orders[-1] > 1

    @classmethod
    def of(cls, column: Column, ranks: Ranks) -> "Response":
        """The response of a column that is not constant."""
        if is_nominal(column):
            lines = ranks.indicators(MOST_STATES - 1, _LEAST_COUNT)
            return cls(lines, np.ones(len(lines), np.int64), False)
        if column.is_discrete or ranks.counts.max() > max(_MOST_TIED * ranks.counts.sum(), 2):
            lines = features(ranks)[: len(ranks.counts) - 1]
            return cls(lines, np.arange(1, len(lines) + 1), False)
        lines = np.array([scaled([column], len(column))[:, 0], ranks.scores])
        return cls(lines, np.arange(1, _FEATURES + 1), True)


class Residuals(NamedTuple):
    """Of x and of y, the `features` and the `values` in their own scale. `freedom` is in cases."""

    features: list[Floats]
    values: Floats
    freedom: float


def features(ranks: Ranks) -> Floats:
    """The normal score, and then ever faster waves."""
    lines = waves(ranks.scores, _FEATURES)
    lines[0] = ranks.scores
    return lines


def stratified(given: list[Column], rows: int, cases: float) -> tuple[Ints, list[Column]]:
    """Each row's stratum, and the columns that make the strata. The others are pooled."""
    groups, taken = np.zeros(rows, np.int64), list[Column]()
    discrete = [column for column in given if column.is_discrete]
    for column in sorted(discrete, key=lambda each: (each.is_ordinal, -len(each.states))):
        finer, sizes, _ = Ranks.of(strata([*taken, column], rows)[0])
        least = _ROWS_PER_ORDINAL_STRATUM if column.is_ordinal else _ROWS_PER_STRATUM
        is_needed = not column.is_ordinal and (not taken or len(column.states) > MOST_STATES)
        if is_needed or len(sizes) * least <= cases:
            groups, taken = finer, [*taken, column]
    return groups, taken


def residuals(
    pair: list[Response], given: list[Given], groups: Ints, weights: Floats | None
) -> Residuals:
    """The residuals of rows that are sorted by their `groups`.

    Very many rows are halved along a given column, which bounds the memory and refines the fit.
    """
    finest = max((own.ranks for own in given), key=lambda ranks: len(ranks.counts), default=None)
    if len(groups) <= _MOST_ROWS or finest is None or len(finest.counts) < 2:
        starts = np.flatnonzero(np.diff(groups, prepend=-1))
        distinct = _distinct(pair, given, weights)
        return _regressed(Selection(starts, len(groups), weights, distinct), pair, given)
    is_low = finest.scores < 0
    features = [np.empty((len(own.orders), len(groups))) for own in pair]
    values, freedom = np.empty((2, len(groups))), 0.0
    for rows in np.flatnonzero(is_low), np.flatnonzero(~is_low):
        part = None if weights is None else weights[rows]
        half = residuals(
            [own._replace(lines=own.lines[:, rows]) for own in pair],
            [
                Given(column.take(rows), Ranks.of(column.values[rows], part), makes_strata)
                for column, _, makes_strata in given
            ],
            groups[rows],
            part,
        )
        features[0][:, rows], features[1][:, rows] = half.features
        values[:, rows], freedom = half.values, freedom + half.freedom
    return Residuals(features, values, freedom)


def _distinct(pair: list[Response], given: list[Given], weights: Floats | None) -> float:
    """The number of different rows, lest a fit pass through all the rows of a resample.

    There is no bound where rows repeat by chance, or so often that such a fit is a true function.
    """
    if not given or not any(own.is_continuous for own in pair):
        return inf
    rows: int = pair[0].lines.shape[1]
    if weights is None and any(len(own.ranks.counts) == rows for own in given):
        return rows
    lines = [*(own.ranks.scores for own in given), *pair[0].lines, *pair[1].lines]
    # Irrational factors give each different row its own sum, so one line is sorted, and not all.
    distinct = len(np.unique(sum(line / (np.pi + at) for at, line in enumerate(lines))))
    cases = rows if weights is None else weights.sum()
    return distinct if cases < REPEATED * distinct else inf


def _regressed(model: Selection, pair: list[Response], given: list[Given]) -> Residuals:
    pool = Pool(model, given)
    left = _residuals(model, [own.lines for own in pair])
    # Where the fit is nearly exact, its rounding errors are a large part of what is left.
    if any(a[0] @ a[0] < 1e-6 * (b.lines[0] @ b.lines[0]) for a, b in zip(left, pair, strict=True)):
        left = _residuals(model, left)
    scales = _fit(model, pool, pair, left) if given else [1, 1]
    if model.has_chosen:
        left = _residuals(model, left)
    values = np.array([own[0] for own in left])
    for side, own in enumerate(pair):
        if own.is_continuous:
            is_left = np.square(left[side]).mean(axis=1).min() > ROUNDING_OF_SUMS**2
            left[side] = features(Ranks.of_computed(left[side][scales[side]], model.weights))
            left[side] *= is_left
    # The best of many features is explained more by chance.
    surcharge = _SURCHARGE * np.log(len(left[0]) * len(left[1]))
    if any(own.is_scale for own in pair):
        pool.favour_fits(surcharge)
    model.aim(left[0], left[1])
    model.select(surcharge)
    return Residuals(_residuals(model, left), values, model.freedom)


def _fit(model: Selection, pool: Pool, pair: list[Response], straight: list[Floats]) -> list[int]:
    """Choose terms for what `straight` fits leave. Returns the better scale of x and of y."""
    pool.open()
    # The first feature speaks for an ordinal column, and the first few for a nominal one.
    counts = [2 if r.is_continuous else min((r.orders == 1).sum(), _MOST_FITS) for r in pair]
    lines = [own[:count] for own, count in zip(straight, counts, strict=True)]
    model.aim(lines[0], lines[1])
    model.select(_FIRST_SURCHARGE)
    scales, wholes, lefts = [0, 0], [], _residuals(model, lines) if model.has_chosen else [*lines]
    for side, own in enumerate(pair):
        picked = slice(counts[side])
        if own.is_continuous:
            scales[side] = _better_scale(own.lines, lefts[side], model.weights)
            picked = slice(scales[side], scales[side] + 1)
        wholes.append(own.lines[picked])
        lines[side] = lines[side][picked]
    whole, left = np.concatenate(wholes), np.concatenate(lines)
    model.aim(lines[0], lines[1])

    def refit(surcharge: float = 0.0) -> Floats:
        model.select(surcharge, afresh=True)
        return model.residuals(np.concatenate(lines))

    if model.has_chosen:
        left = refit(_LATER_SURCHARGE)
    sample = Sample.of(model.weights, whole.shape[1], model.freedom)
    if len(pool.numbers) > 1:
        pursuit = Pursuit(np.array(pool.numbers), sample)
        if ridge := pursuit.ridge(whole, left, is_likely=pool.has_products):
            pool.add_ridge(ridge)
            left = refit(_LATER_SURCHARGE)
    is_curved = model.has_chosen
    for _ in range(_ROUNDS if is_curved else 0):
        has_grown, left = pool.grow(left), refit()
        if not has_grown:
            break
    needs_link = (own.is_scale or (is_curved and not own.is_continuous) for own in pair)
    if pool.has_products or any(needs_link):
        # In standard units, or a change of one response's unit or origin would alter their sum.
        spreads = np.sqrt(sample.means(np.square(whole - sample.means(whole))))
        total = ((whole - left - sample.means(whole)) / (spreads + 1e-100)).sum(axis=0)
        pool.add_fits(whole - left, total)
        model.select(afresh=True)
    return scales


def _residuals(model: Selection, both: list[Floats]) -> list[Floats]:
    left = model.residuals(np.concatenate(both))
    return [left[: len(both[0])], left[len(both[0]) :]]


def _better_scale(lines: Floats, left: Floats, weights: Floats | None) -> int:
    """Which line is predicted more closely, by a measure that outliers do not sway."""
    middle = lines[:, np.abs(lines[1] - 1e-9).argmin(), None]  # Of two, always the upper
    # Ranks hide noise that is smaller than the gaps between values.
    blur = np.array([[0], [_RANK_BLUR / (len(left[0]) if weights is None else weights.sum())]])
    noises, spreads = (
        np.average(np.sqrt(each), axis=1, weights=weights)
        for each in (abs(left) + blur, abs(lines - middle))
    )
    return int(noises[1] * spreads[0] < _CLOSER * noises[0] * spreads[1])
