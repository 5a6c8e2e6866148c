"""The functions of the given columns from which a regression may choose, each at a price.

A numeric or ordinal column offers itself, powers of its normal score, and a cosine series in its
rank. A nominal one offers indicators. Two or three columns offer products of their simplest terms.
The rougher a term, the more it must explain. Rough terms are offered only beside simpler ones that
were chosen, so simple data costs little time and little power.
"""

from collections import Counter
from itertools import combinations, islice, product
from math import log2, prod, sqrt
from operator import gt
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from bnet.arrays import Floats, Ints
from bnet.data.column import Column
from bnet.independence.continuous import scaled
from bnet.stats.selection import FORCED, Stepwise

Group = tuple[int, ...]  # Columns, by their places
Degrees = tuple[int, ...]  # One for each column of a group

_FIRST_DEGREE, _MOST_DEGREE = 8, 48  # of one column
_FIRST_PRODUCTS, _MOST_TERMS = 50, 400
_CHEAP, _STEP_PRICE = 1.0, 12.0
_MOST_INDICATORS = 40
_MOST_IN_TRIPLES = 6
_TAIL_STRETCH = 1.8  # Waves in the plain rank would be too slow for a bell curve's tails.
_LEAST_PRICE = 4.0


class Ranking(NamedTuple):
    """For each row the place of its value among the distinct ones, and how often each occurs."""

    places: Ints
    counts: Floats
    shares: Floats  # Each row's mid-rank, between 0 and 1

    @classmethod
    def of(cls, values: Floats | Ints, weights: Floats | None) -> "Ranking":
        """The ranking of some values."""
        places = np.unique(values, return_inverse=True)[1]
        counts = np.bincount(places, weights).astype(np.float64)
        return cls(places, counts, ((counts.cumsum() - counts / 2) / counts.sum())[places])

    def indicators(self, most: int, least_count: float = 0) -> Floats:
        """Ones and zeros for the most frequent values. The rarest is always left out."""
        order = np.argsort(-self.counts, kind="stable")[:-1][:most]
        is_kept = self.counts[order] >= least_count
        is_kept[:1] = True
        indicators: Floats = np.equal.outer(order[is_kept], self.places).astype(np.float64)
        return indicators


def waves(scores: Floats, count: int) -> Floats:
    """Waves of 1 to `count` half-periods over normal scores, by Chebyshev's recurrence."""
    lines = np.empty((count + 1, len(scores)))
    places = np.tanh(scores / _TAIL_STRETCH, dtype=np.float32)  # Any smooth curve will do.
    lines[0], lines[1] = 1, np.sin(places * (np.pi / 2))
    twice = 2 * lines[1]
    for k in range(2, count + 1):
        np.multiply(twice, lines[k - 1], out=lines[k])
        lines[k] -= lines[k - 2]
    return lines[1:]


def curves(ranking: Ranking, count: int) -> list[Floats]:
    """At most so many smooth functions of a rank, the simplest first."""
    scores = ndtri(ranking.shares)
    series = list(waves(scores, max(count - 3, 3)))
    square = scores * scores
    lines = [scores, square, *series[:3], square * scores, *series[3:]]
    return lines[: min(count, len(ranking.counts) + 1)]


class Pool:
    """The terms of some given columns, offered to a model a few at a time.

    A group of one, two or three columns has a reach: the highest degree of each that is on offer.
    """

    def __init__(
        self, model: Stepwise, given: list[Column], rankings: list[Ranking], cases: float
    ) -> None:
        self._model = model
        # A term that is left out shifts the test by its worth over the root of the cases.
        self._least_price = _LEAST_PRICE + max(log2(cases / 200), 0)
        self._most = min(round(2 * cases ** (1 / 3)), _MOST_DEGREE)
        self._plain: list[list[Floats]] = []
        self._factors: list[list[tuple[int, Floats]]] = []  # each with its degree
        self._rankings = rankings
        for column, ranking in zip(given, rankings, strict=True):
            if is_nominal(column):
                self._plain.append(list(ranking.indicators(_MOST_INDICATORS)))
                self._factors.append([(1, line) for line in self._plain[-1]])
            else:
                values = scaled([column], len(column))[:, 0]
                self._plain.append([values - values[np.abs(ranking.shares - 0.5).argmin()]])
                self._factors.append(list(enumerate(curves(ranking, _FIRST_DEGREE), 1)))
        self._ordered = [at for at, own in enumerate(given) if not is_nominal(own)]
        self._reaches: dict[Group, Degrees] = {}
        self._offered: dict[int, tuple[Group, Degrees]] = {}  # by place in the model
        self._products: set[int] = set()
        self._room = _MOST_TERMS

        lines = [line for own in self._plain for line in own]
        model.offer(lines, [FORCED] * len(lines))

    def price(self, degree: float) -> float:
        """How many residual variances a term must explain. Each doubling of roughness adds one."""
        return self._least_price + log2(degree)

    def open(self) -> None:
        """Offer the simplest curves and products, beside the plain terms."""
        model, given, ordered = self._model, self._plain, self._ordered
        pairs = list(islice(combinations(range(len(given)), 2), _MOST_TERMS))
        model.offer([given[at][0] ** 2 for at in ordered], [self.price(2)] * len(ordered))
        plain = [
            (a, b)
            for group in pairs
            if any(at in ordered for at in group)
            for a, b in product(*(self._plain[at] for at in group))
        ][: _MOST_TERMS // 3]
        self._products.update(range(len(model.prices), len(model.prices) + len(plain)))
        model.offer([a * b for a, b in plain], [self.price(len(given))] * len(plain))
        reach = min(max(round(sqrt(_FIRST_PRODUCTS / max(len(pairs), 1))), 1), 4)
        reaches: dict[Group, Degrees] = {(at,): (_FIRST_DEGREE,) for at in ordered}
        reaches |= dict.fromkeys(pairs, (reach, reach))
        if len(given) <= _MOST_IN_TRIPLES:
            reaches |= dict.fromkeys(combinations(range(len(given)), 3), (1, 1, 1))
        self._extend(reaches)

    def grow(self, left: Floats, weights: Floats | None) -> bool:
        """Offer the neighbours of the chosen terms, and steps where the residuals `left` jump.

        Returns whether there were any new neighbours.
        """
        room = self._room
        reaches: dict[Group, Degrees] = {}
        uses = Counter(self._offered[at][0] for at in self._model.chosen if at in self._offered)
        for at in self._model.chosen:
            if at in self._offered:
                group, degrees = self._offered[at]
                further = 2 * degrees[0] + 2 if len(group) == 1 else max(degrees) + 2
                known = reaches.get(group, self._reaches[group])
                reaches[group] = tuple(max(own, min(further, self._most)) for own in known)
        for at in self._ordered:
            reach = max((own[0] for group, own in reaches.items() if at in group), default=0)
            if reach > len(self._factors[at]):
                self._factors[at] = list(enumerate(curves(self._rankings[at], reach), 1))
        # Many small terms add up, so those of a group that has shown an effect come cheaper.
        self._extend({group: reaches[group] for group, _ in uses.most_common()})
        for at, (group, degrees) in self._offered.items():
            if uses[group] > 1:
                self._model.prices[at] = min(
                    self._model.prices[at], _CHEAP + log2(prod(degrees)) / 2
                )
        steps = [_step(self._rankings[at], left, weights) for at in self._ordered]
        self._model.offer(steps, [_STEP_PRICE] * len(steps))
        return self._room < room

    def has_products(self) -> bool:
        """Whether a product of columns was chosen."""
        return not self._products.isdisjoint(self._model.chosen)

    def bends(self, left: Floats, weights: Floats | None) -> list[Floats]:
        """The sum of columns along which residuals bend most: Li's principal Hessian direction."""
        if len(self._ordered) < 2:
            return []
        root = np.ones(len(left[0])) if weights is None else np.sqrt(weights)
        lines = np.array([self._plain[at][0] for at in self._ordered])
        lines -= np.average(lines, axis=1, weights=weights, keepdims=True)
        variances, axes = np.linalg.eigh((lines * root) @ (lines * root).T)
        lines = (axes / np.sqrt(variances.clip(1e-9 * variances.max() + 1e-100))).T @ lines
        scores = [ndtri(Ranking.of(own, weights).shares) * root**2 for own in left]
        hessians = [(lines * own) @ lines.T for own in scores]
        return [np.linalg.eigh(sum(own @ own for own in hessians))[1][:, -1] @ lines]

    def _extend(self, reaches: dict[Group, Degrees]) -> None:
        lines: list[Floats] = []
        prices = []
        for group, reach in reaches.items():
            before = self._reaches.get(group, (0,) * len(group))
            self._reaches[group] = reach
            sides = [
                [factor for factor in self._factors[at] if factor[0] <= most]
                for at, most in zip(group, reach, strict=True)
            ]
            for parts in product(*sides):
                degrees, factors = zip(*parts, strict=True)
                if not self._room:
                    break
                if any(map(gt, degrees, before)):
                    self._offered[len(self._model.prices) + len(lines)] = group, degrees
                    if len(group) > 1:
                        self._products.add(len(self._model.prices) + len(lines))
                    lines.append(prod(factors[1:], start=factors[0]))
                    prices.append(
                        self.price(prod(degrees) * len(self._factors) ** (len(group) - 1))
                    )
                    self._room -= 1
        self._model.offer(lines, prices)


def is_nominal(column: Column) -> bool:
    """Whether a column's values have no order."""
    return column.is_discrete and not column.is_ordinal


def _step(ranking: Ranking, left: Floats, weights: Floats | None) -> Floats:
    """The indicator of the rows past the place where the residuals' running sums peak."""
    peaks = np.zeros(len(ranking.counts))
    for line in left:
        weighted = line if weights is None else line * weights
        peaks += np.bincount(ranking.places, weighted).cumsum() ** 2 / (weighted @ line or 1)
    step: Floats = (ranking.places > peaks.argmax()).astype(np.float64)
    return step
