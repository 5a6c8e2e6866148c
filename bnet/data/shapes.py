"""What a column of numbers looks like: whether a Gaussian describes it, and where to cut it if not.

Nothing here depends on the order of the rows or on units, and a row of weight 3 is three rows.
"""

from collections.abc import Iterable
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from bnet.arrays import Codes, Floats, Ints
from bnet.bins import Bins

_FEWEST_CASES = 30  # With fewer, a shape cannot be judged.
_PILE = 0.2  # of the rows
_MOST_SKEWNESS = 1.0
_STANDARD_ERRORS = 2
_FEWEST_BINS, _MOST_BINS = 3, 10


class Sample(NamedTuple):
    """The numbers of a column, without its gaps, and how many `cases` they stand for."""

    values: Floats
    weights: Floats | None
    cases: float
    rows: Ints | slice
    """Where in the column they are."""

    @classmethod
    def of(cls, column: Floats, weights: Floats | None = None) -> "Sample":
        """The sample in a column whose gaps are NaN."""
        rows = np.flatnonzero(column == column) if np.isnan(column.min(initial=0)) else slice(None)
        values, weights = column[rows], None if weights is None else weights[rows]
        return cls(values, weights, cases_in(len(values), weights), rows)

    def is_gaussian(self, groupings: Iterable[Codes]) -> bool:
        """Whether it has no pile, and no long tail that one of some groupings does not explain."""
        return not self.is_piled() and not (
            self.is_long_tailed() and all(map(self.is_long_tailed, groupings))
        )

    def is_piled(self) -> bool:
        """Whether a fifth of the rows, but not all, have the least value, or the greatest."""
        if self.cases < _FEWEST_CASES:
            return False
        ends = self.values.min(), self.values.max()
        return ends[0] < ends[1] and any(self._mean(self.values == end) >= _PILE for end in ends)

    @np.errstate(all="ignore")
    def is_long_tailed(self, groups: Codes | None = None) -> bool:
        """Whether it is clearly skewed or heavy-tailed. Within `groups`, half as much is enough."""
        if self.cases < _FEWEST_CASES:
            return False
        scores = self.values - self._mean(self.values) if groups is None else self._within(groups)
        scores *= 1 / (sqrt(self._mean_product(scores, scores)) or inf)
        squares = scores * scores
        skewness = self._mean_product(squares, scores)
        excess_kurtosis = self._mean_product(squares, squares) - 3
        most = _MOST_SKEWNESS if groups is None else _MOST_SKEWNESS / 2
        # The standard error of the kurtosis is twice that of the skewness.
        margin = _STANDARD_ERRORS * sqrt(6 / self.cases)
        return max(abs(skewness), excess_kurtosis / 2) > most + margin

    def bins(self, number_type: type = float) -> Bins:
        """About the fourth root of the cases in number, of equal weight, and open at both ends.

        A value that would fill a bin by itself gets one of its own.
        """
        if self.weights is None:
            values, weights = np.unique(self.values, return_counts=True)
        else:
            values, places = np.unique(self.values, return_inverse=True)
            weights = np.bincount(places, self.weights)
        count = min(max(round(self.cases**0.25), _FEWEST_BINS), _MOST_BINS)
        is_frequent = (weights >= weights.sum() / count) & (self.cases > len(values))
        edges = [-inf, inf] if len(values) < 2 else _edges(values, weights, is_frequent, count)
        return Bins(map(number_type, edges), outside="nearest")

    def _mean(self, terms: np.ndarray) -> float:
        if self.weights is not None:
            return float((self.weights * terms).sum() / self.weights.sum())
        return float((np.count_nonzero(terms) if terms.dtype == bool else terms.sum()) / len(terms))

    def _mean_product(self, one: Floats, other: Floats) -> float:
        if self.weights is not None:
            return self._mean(one * other)
        return float(np.einsum("i,i", one, other) / len(one))

    def _within(self, groups: Codes) -> Floats:
        """Each value's standard score in its group. The rows that have none are a group."""
        places = groups[self.rows].astype(np.intp) + 1
        weights = 1.0 if self.weights is None else self.weights
        totals = np.bincount(places, self.weights)
        scores = self.values - (np.bincount(places, weights * self.values) / totals)[places]
        squares = np.bincount(places, weights * scores * scores)
        # In a small group, an outlier would hide behind the spread that it causes.
        is_large = totals / totals.sum() * self.cases >= _FEWEST_CASES
        stds = np.sqrt(np.where(is_large, squares / totals, squares.sum() / totals.sum()))
        standard: Floats = scores / np.where(stds > 0, stds, inf)[places]
        return standard


def cases_in(rows: int, weights: Floats | None) -> float:
    """How many cases some rows stand for: each at least one, as weights may be mere shares."""
    return rows if weights is None else float(np.maximum(weights, 1).sum())


def _edges(values: Floats, weights: np.ndarray, is_frequent: np.ndarray, count: int) -> list[float]:
    """For two or more rising values. Those that are not frequent share the other bins evenly."""
    rest = np.where(is_frequent, 0, weights)
    shared = max(count - np.count_nonzero(is_frequent), 1)
    groups = np.floor((rest.cumsum() - rest / 2) / (rest.sum() or 1) * shared + 1e-9)
    is_first = (np.diff(groups) > 0) | is_frequent[1:] | is_frequent[:-1]
    edges = [values.item(0) if is_frequent[0] else -inf]
    for at in (np.flatnonzero(is_first) + 1).tolist():
        below, first = values.item(at - 1), values.item(at)
        # An edge given twice is a bin of one value, and the next bin starts just above it.
        edges.append(
            first if is_frequent[at] else below if is_frequent[at - 1] else _roundest(below, first)
        )
    return [*edges, values.item(-1) if is_frequent[-1] else inf]


def _roundest(below: float, first: float) -> float:
    """The number with the fewest digits that is above one value and not above the next."""
    tried = (
        float(f"{number:.{digits}e}")
        for digits in range(17)
        for number in (first, below / 2 + first / 2)
    )
    return next(number for number in tried if below < number <= first)
