"""How values lie within their bins, which turns probabilities of bins into answers in numbers.

A bin's values are spread evenly from the least to the mean, and evenly from there to the greatest,
in the shares that give that mean. Whole numbers each take a stretch of length one, and are rounded
back. What an open-ended bin leaves unknown comes out as NaN, for the caller to refuse.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Floats

_POINTS, _WHOLE_POINTS = 100, 499  # in half a bin. A prime falls on odd and even numbers alike.


class Spread:
    """The distribution within each of some bins, from its `bounds` and what else is known of it."""

    def __init__(
        self, bounds: Floats, means: Floats, stds: Floats, ranges: Floats, whole: bool
    ) -> None:
        self.is_whole = whole & (ranges == ranges.round()).all(axis=1)
        ends = np.where(np.isnan(ranges), bounds, ranges)
        is_beyond = np.isnan(ranges) & (ends[:, :1] > ends[:, 1:])  # An outer bin may take more.
        self._ends = np.where(is_beyond, [-np.inf, np.inf], ends).T
        least, greatest = np.where(np.isinf(self._ends), np.nan, self._ends)
        self.means = np.where(np.isnan(means), least / 2 + greatest / 2, means)
        self.is_known = not np.isnan(self.means).any()
        # An open end reaches as far beyond the mean as the other end lies before it.
        with np.errstate(over="ignore"):
            least, greatest = (
                np.where(np.isnan(end), np.where(np.isnan(other), means, 2 * means - other), end)
                for end, other in ((least, greatest), (greatest, least))
            )
        self.least, self.greatest = least, greatest
        stretched = [least - 0.5, np.floor(self.means) + 0.5, greatest + 0.5]
        knots = np.where(self.is_whole, stretched, [least, self.means, greatest])
        self._starts, self._stops = knots[:-1], knots[1:]
        centres = self._starts / 2 + self._stops / 2
        lower = _ratio(centres[1] - self.means, centres[1] - centres[0], 1.0)
        self._shares = np.array([lower, 1 - lower])
        evenly = np.maximum((self._stops - self._starts) ** 2 - self.is_whole, 0) / 12
        variances = (self._shares * (evenly + (centres - self.means) ** 2)).sum(axis=0)
        self.variances = np.where(np.isnan(stds), variances, stds**2)

    def shares(self, low: Any, high: Any) -> Floats:
        """The share of each bin's values from `low` to `high`, which may be columns of numbers."""
        shares = sum(share for share, _, _ in self._pieces(low, high))
        least, greatest = self._ends
        is_covered, is_missed = (
            (low <= least) & (greatest <= high),
            (high <= least) | (greatest <= low),
        )
        unknown = np.select([is_covered, is_missed], [1.0, 0.0], np.nan)
        return np.where(np.isnan(self.means), unknown, shares)

    def part(self, low: float, high: float) -> tuple[Floats, Floats, Floats]:
        """The least, the mean and the greatest of each bin's values from `low` to `high`."""
        shares, starts, stops = np.array(self._pieces(low, high)).transpose(1, 0, 2)
        with np.errstate(invalid="ignore"):
            means = (shares * (starts / 2 + stops / 2)).sum(axis=0) / shares.sum(axis=0)
        least, greatest = starts[0] + self.is_whole / 2, stops[1] - self.is_whole / 2
        return least, means.clip(least, greatest), greatest

    def quantiles(self, codes: NDArray[Any], shares: Floats) -> Floats:
        """For some bins, the values that these shares of their own values stay below."""
        lower = self._shares[0, codes]
        piece = (shares > lower).astype(np.intp)
        along = _ratio(shares - piece * lower, self._shares[piece, codes], 0.0)
        start, stop = self._starts[piece, codes], self._stops[piece, codes]
        values = start + along * (stop - start)
        values = np.where(self.is_whole[codes], np.ceil(values - 0.5) + 0.0, values)
        return np.asarray(values.clip(*self._ends[:, codes]))

    def points(self, code: int) -> list[tuple[float, float]]:
        """Values that stand for a bin, with their shares: all whole numbers, if they are few."""
        if self.least[code] == self.greatest[code]:
            return [(int(self.means[code]) if self.is_whole[code] else self.means.item(code), 1.0)]
        found = []
        for share, start, stop in np.array([self._shares, self._starts, self._stops]).T[code]:
            count = min(_WHOLE_POINTS, round(stop - start)) if self.is_whole[code] else _POINTS
            if share > 0 and count:
                middles = (start + (stop - start) * (np.arange(count) + 0.5) / count).tolist()
                values = map(round, middles) if self.is_whole[code] else middles
                found += [(value, float(share / count)) for value in values]
        return found

    def _pieces(self, low: Any, high: Any) -> list[tuple[Floats, Floats, Floats]]:
        """For each bin's two even pieces: the share from `low` to `high`, and where that lies."""
        low = np.where(self.is_whole, np.ceil(low) - 0.5, low)
        high = np.where(self.is_whole, np.floor(high) + 0.5, high)
        pieces = []
        for share, start, stop in zip(self._shares, self._starts, self._stops, strict=True):
            first, last = np.maximum(start, low), np.minimum(stop, high)
            covered = _ratio(last - first, stop - start, first <= last)
            pieces.append((share * covered, first, last))
        return pieces


def _ratio(part: Floats, whole: Floats, otherwise: Any) -> Floats:
    """``part / whole``, kept from 0 to 1, or `otherwise` where the whole is nothing."""
    with np.errstate(all="ignore"):
        return np.where(whole == 0, otherwise, part / whole).clip(0, 1)
