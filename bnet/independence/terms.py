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
from bnet.stats.ranks import Ranks
from bnet.stats.selection import Selection

Group = tuple[int, ...]  # Columns, by their places
Degrees = tuple[int, ...]  # One for each column of a group

_FIRST_DEGREE, _MOST_DEGREE = 8, 48  # of one column
_FIRST_PRODUCTS, _MOST_TERMS = 50, 400
_LEAST_PRICE, _CHEAP, _STEP_PRICE = 4.0, 1.0, 12.0
_MOST_INDICATORS = 40
_MOST_IN_TRIPLES = 6


class Given(NamedTuple):
    """A given column and its ranks. One that `makes_strata` has no effect left of its own."""

    column: Column
    ranks: Ranks
    makes_strata: bool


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
        self._products: set[int] = set()
        self._steps: dict[int, int] = {}  # For a column, the place of its latest step

        lines = [line for at, own in enumerate(self._plain) if self._varies((at,)) for line in own]
        model.force(lines)

    def price(self, degree: float) -> float:
        """How many residual variances a term must explain. Each doubling of roughness adds one."""
        return self._least_price + log2(degree)

    def open(self) -> None:
        """Offer the simplest curves and products, beside the plain terms."""
        columns = range(len(self._given))
        pairs = list(islice(filter(self._varies, combinations(columns, 2)), _MOST_TERMS))
        plain = [
            both
            for pair in pairs
            if not self._ordered.keys().isdisjoint(pair)
            for both in product(*(self._plain[at] for at in pair))
        ][: _MOST_TERMS // 3]
        squares = [line * line for line in self.numbers]
        places = self._model.offer(
            squares + [a * b for a, b in plain],
            [self.price(2)] * len(squares) + [self.price(len(columns))] * len(plain),
        )
        self._products.update(places[len(squares) :])
        reach = min(max(round(sqrt(_FIRST_PRODUCTS / max(len(pairs), 1))), 1), 4)
        reaches: dict[Group, Degrees] = {(at,): (_FIRST_DEGREE,) for at in self._ordered}
        reaches |= dict.fromkeys(pairs, (reach, reach))
        if len(columns) <= _MOST_IN_TRIPLES:
            reaches |= dict.fromkeys(combinations(columns, 3), (1, 1, 1))
        self._extend({group: own for group, own in reaches.items() if self._varies(group)})

    def add_index(self, index: Floats) -> None:
        """Treat a function of the given columns as one more, which enters no products."""
        at = len(self._factors)
        self._factors.append([])
        self._ordered[at] = Ranks.of_computed(index, self._model.weights)
        self._extend({(at,): (_FIRST_DEGREE,)})

    def grow(self, left: Floats) -> bool:
        """Offer the neighbours of the chosen terms, and steps where the residuals `left` jump.

        Returns whether there were any new neighbours.
        """
        model, known = self._model, len(self._offered)
        chosen = {at: self._offered[at] for at in model.chosen if at in self._offered}
        uses = Counter(group for group, _ in chosen.values())
        reaches = {group: self._reaches[group] for group, _ in uses.most_common()}
        for at, (group, degrees) in chosen.items():
            if model.chosen[at] > self.price(prod(degrees)):  # It was no mere bargain.
                further = 2 * degrees[0] + 2 if len(group) == 1 else max(degrees) + 2
                reaches[group] = tuple(max(own, min(further, self._most)) for own in reaches[group])
        self._extend(reaches)
        # Many small terms add up, so those of a group that has shown an effect come cheaper.
        for at, (group, degrees) in self._offered.items():
            if uses[group] > 1:
                model.prices[at] = min(model.prices[at], _CHEAP + log2(prod(degrees)) / 2)
        due = [
            at for at in self._ordered if at not in self._steps or self._steps[at] in model.chosen
        ]
        steps = [_step(self._ordered[at], left, model.weights) for at in due]
        self._steps.update(zip(due, model.offer(steps, [_STEP_PRICE] * len(due)), strict=True))
        return len(self._offered) > known

    @property
    def has_products(self) -> bool:
        """Whether a product of columns was chosen."""
        return not self._products.isdisjoint(self._model.chosen)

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
        terms: list[tuple[Group, Degrees]] = []
        lines, prices = [], []
        for group, reach in reaches.items():
            before = self._reaches.get(group, (0,) * len(group))
            self._reaches[group], is_index = reach, group[0] >= len(self._given)
            for parts in product(*map(self._up_to, group, reach)) if reach != before else ():
                degrees, factors = zip(*parts, strict=True)
                if not is_index and len(self._offered) + len(terms) >= _MOST_TERMS:
                    break
                if any(map(gt, degrees, before)):
                    terms.append((group, degrees))
                    lines.append(prod(factors[1:], start=factors[0]))
                    prices.append(self.price(prod(degrees) * len(self._given) ** (len(group) - 1)))
        offered = dict(zip(self._model.offer(lines, prices), terms, strict=True))
        self._offered |= offered
        self._products.update(at for at, (group, _) in offered.items() if len(group) > 1)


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
