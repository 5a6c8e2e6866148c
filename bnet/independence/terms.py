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

from bnet.arrays import Floats
from bnet.data.column import Column
from bnet.independence.continuous import scaled
from bnet.independence.ridges import Ridge
from bnet.stats.ranks import Ranks
from bnet.stats.selection import Selection

Group = tuple[int, ...]  # Columns, by their places
Degrees = tuple[int, ...]  # One for each column of a group

_FIRST_DEGREE, _MOST_DEGREE = 8, 48  # of one column
_FIRST_PRODUCTS, _MOST_TERMS = 50, 500
_LEAST_PRICE, _CHEAP, _STEP_PRICE = 4.0, 1.0, 12.0
_MOST_INDICATORS = 40
_MOST_IN_TRIPLES = 6
_FIT_DEGREE = 4  # A curve of a fitted value counts as this many times as rough.
_MANY_CASES = 300


class Given(NamedTuple):
    """A given column and its ranks. One that `makes_strata` has no effect left of its own."""

    column: Column
    ranks: Ranks
    makes_strata: bool


class _Term(NamedTuple):
    group: Group
    degrees: Degrees
    line: Floats


class Pool:
    """The terms of some given columns, offered to a model a few at a time.

    A group of one, two or three columns has a reach: the highest degree of each that is on offer.
    """

    def __init__(self, model: Selection, given: list[Given]) -> None:
        self._model, self._given = model, given
        # A term that is left out shifts the test by its worth over the root of the cases.
        self._least_price = _LEAST_PRICE + max(log2(model.cases / 200), 0)
        self._most = min(round(2 * model.cases ** (1 / 3)), _MOST_DEGREE)
        self._plain: list[list[Floats]] = []
        self._factors: list[list[tuple[int, Floats]]] = []  # each with its degree
        self._ordered: dict[int, Ranks] = {}
        for at, (column, ranks, _) in enumerate(given):
            if is_nominal(column):
                self._plain.append(list(ranks.indicators(_MOST_INDICATORS)))
                self._factors.append([(1, line) for line in self._plain[-1]])
            else:
                values = scaled([column], len(column))[:, 0]
                self._plain.append([values - values[np.abs(ranks.scores).argmin()]])
                self._factors.append([])
                self._ordered[at] = ranks
        self.numbers = [self._plain[at][0] for at in self._ordered]
        """The values of the columns that have an order."""
        self._reaches: dict[Group, Degrees] = {}
        self._offered: dict[int, tuple[Group, Degrees]] = {}  # by place in the model
        self._fits: dict[int, int] = {}  # The degrees of the curves of fitted values, by place
        self._steps: dict[int, int] = {}  # For a column, the place of its latest step

        lines = [line for at, own in enumerate(self._plain) if self._varies((at,)) for line in own]
        model.force(lines)

    def open(self) -> None:
        """Offer the simplest curves and products, beside the plain terms."""
        columns = range(len(self._given))
        pairs = list(islice(filter(self._varies, combinations(columns, 2)), _MOST_TERMS))
        plain = (
            _Term(pair, (1, 1), a * b)
            for pair in pairs
            if not self._ordered.keys().isdisjoint(pair)
            for a, b in product(*(self._plain[at] for at in pair))
        )
        squares = [_Term((at,), (2,), self._plain[at][0] ** 2) for at in self._ordered]
        self._offer([*squares, *islice(plain, _MOST_TERMS // 4)])
        reach = min(max(round(sqrt(_FIRST_PRODUCTS / max(len(pairs), 1))), 1), 4)
        reaches: dict[Group, Degrees] = {(at,): (_FIRST_DEGREE,) for at in self._ordered}
        reaches |= dict.fromkeys(pairs, (reach, reach))
        if len(columns) <= _MOST_IN_TRIPLES:
            reaches |= dict.fromkeys(combinations(columns, 3), (1, 1, 1))
        self._extend({group: own for group, own in reaches.items() if self._varies(group)})

    def add_ridge(self, ridge: Ridge) -> None:
        """Treat a ridge's index as one more column, which enters no products."""
        at = len(self._factors)
        self._factors.append([])
        self._ordered[at] = Ranks.of_computed(ridge.values, self._model.weights)
        self._extend({(at,): (_FIRST_DEGREE,)})
        self._model.offer(ridge.terms, [self._price(_FIT_DEGREE)] * len(ridge.terms))

    def grow(self, left: Floats) -> bool:
        """Offer the neighbours of the chosen terms, and steps where the residuals `left` jump.

        Returns whether there were any new neighbours.
        """
        model, known = self._model, len(self._offered)
        chosen = {at: self._offered[at] for at in model.chosen if at in self._offered}
        uses = Counter(group for group, _ in chosen.values())
        reaches = {group: self._reaches[group] for group, _ in uses.most_common()}
        for at, (group, degrees) in chosen.items():
            # A curve that entered only because it was cheap says nothing of rougher ones.
            if len(group) > 1 or model.chosen[at] > self._price(degrees[0]):
                further = 2 * degrees[0] + 2 if len(group) == 1 else max(degrees) + 2
                reaches[group] = tuple(max(own, min(further, self._most)) for own in reaches[group])
        self._extend(reaches)
        # Many small terms add up, so those of a group that has shown an effect come cheaper.
        for at, (group, degrees) in self._offered.items():
            if uses[group] > 1:
                model.prices[at] = min(model.prices[at], _bargain(prod(degrees)))
        due = [
            at for at in self._ordered if at not in self._steps or self._steps[at] in model.chosen
        ]
        steps = [_step(self._ordered[at], left, model.weights) for at in due]
        self._steps.update(zip(due, model.offer(steps, [_STEP_PRICE] * len(due)), strict=True))
        return len(self._offered) > known

    def add_fits(self, fits: Floats, total: Floats) -> None:
        """Offer curves of fitted values, and their `total` times curves of columns that interact.

        The first follow a link function, and the second refine effects that multiply.
        """
        model, count = self._model, round(1.3 * self._model.freedom**0.25) + 2
        curves = [Ranks.of_computed(fit, model.weights).curves(count) for fit in fits]
        terms = [term for own in curves for term in enumerate(own, 1)]
        prices = [self._price(_FIT_DEGREE * degree) for degree, _ in terms]
        places = model.offer([line for _, line in terms], prices)
        self._fits = {at: degree for at, (degree, _) in zip(places, terms, strict=True)}
        columns = sorted(self._in_products() & self._ordered.keys())
        terms = [term for at in columns for term in self._up_to(at, self._most // 2)]
        model.offer([total * line for _, line in terms], [_bargain(4 * d) for d, _ in terms])
        # What is left of many small terms adds up, and with many cases a needless one is harmless.
        is_bargain = (model.prices > 0) & (model.prices < self._least_price)
        model.prices[is_bargain] *= min(sqrt(_MANY_CASES / model.cases), 1)

    def favour_fits(self, discount: float) -> None:
        """Make the curves of fitted values cheap, even under a surcharge of this size."""
        for at, degree in self._fits.items():
            if self._model.prices[at] < np.inf:
                self._model.prices[at] = self._least_price + log2(degree) - discount

    @property
    def has_products(self) -> bool:
        """Whether a product of columns was chosen."""
        return bool(self._in_products())

    def _price(self, degree: float) -> float:
        """How many residual variances a term must explain. Each doubling of roughness adds one."""
        return self._least_price + log2(degree)

    def _in_products(self) -> set[int]:
        groups = (self._offered[at][0] for at in self._model.chosen if at in self._offered)
        return {at for group in groups if len(group) > 1 for at in group}

    def _varies(self, group: Group) -> bool:
        """Whether a function of these columns can vary within a stratum."""
        return not all(self._given[at].makes_strata for at in group)

    def _up_to(self, at: int, degree: int) -> list[tuple[int, Floats]]:
        """A column's factors of at most this degree."""
        if at in self._ordered and degree > len(self._factors[at]):
            curves = self._ordered[at].curves(max(degree, _FIRST_DEGREE))
            self._factors[at] = list(enumerate(curves, 1))
        return [factor for factor in self._factors[at] if factor[0] <= degree]

    def _extend(self, reaches: dict[Group, Degrees]) -> None:
        """Offer the terms between the groups' present reaches and these."""
        terms: list[_Term] = []
        for group, reach in reaches.items():
            before = self._reaches.get(group, (0,) * len(group))
            self._reaches[group], is_index = reach, group[0] >= len(self._given)
            for parts in product(*map(self._up_to, group, reach)) if reach != before else ():
                degrees, factors = zip(*parts, strict=True)
                if not is_index and len(self._offered) + len(terms) >= _MOST_TERMS:
                    break
                if any(map(gt, degrees, before)):
                    terms.append(_Term(group, degrees, prod(factors[1:], start=factors[0])))
        self._offer(terms)

    def _offer(self, terms: list[_Term]) -> None:
        """A product costs more the more columns there are, since there are more to try."""
        columns = len(self._given)
        prices = [self._price(prod(own) * columns ** (len(own) - 1)) for _, own, _ in terms]
        places = self._model.offer([term.line for term in terms], prices)
        self._offered.update(zip(places, (term[:2] for term in terms), strict=True))


def _bargain(degree: int) -> float:
    return _CHEAP + log2(degree) / 2


def is_nominal(column: Column) -> bool:
    """Whether a column's values have no order."""
    return column.is_discrete and not column.is_ordinal


def _step(ranks: Ranks, left: Floats, weights: Floats | None) -> Floats:
    """The indicator of the rows past the place where the residuals' running sums peak."""
    peaks = np.zeros(len(ranks.counts))
    for line in left:
        weighted = line if weights is None else line * weights
        peaks += np.bincount(ranks.places, weighted).cumsum() ** 2 / (weighted @ line or 1)
    step: Floats = (ranks.places > peaks.argmax()).astype(np.float64)
    return step
