"""Ranks of weighted values, their normal scores, and smooth functions of those."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from bnet.arrays import Floats, Ints

_TAIL_STRETCH = 1.8  # Waves in the plain rank would be too slow for a bell curve's tails.
_MOST_KEPT_SCORES = 2**16


class Ranks(NamedTuple):
    """For each row the place of its value among the distinct ones, and how often each occurs."""

    places: Ints
    counts: Floats
    scores: Floats
    """The standard normal quantile of each row's mid-rank."""

    @classmethod
    def of(cls, values: NDArray[Any], weights: Floats | None = None) -> "Ranks":
        """The ranks of some numbers, or codes of states, without gaps."""
        if values.dtype.kind == "i":  # Codes are small, so counting beats sorting.
            places = ((np.bincount(values) > 0).cumsum() - 1).take(values)
        else:
            order, places = values.argsort(), np.empty(len(values), np.int64)
            ordered = values.take(order)
            is_new = ordered[1:] != ordered[:-1]
            if weights is None and len(values) <= _MOST_KEPT_SCORES and is_new.all():
                places[order] = np.arange(len(values))
                return cls(places, np.ones(len(values)), _untied_scores(len(values)).take(places))
            places[order] = np.append(0, is_new.cumsum())
        counts = np.bincount(places, weights).astype(np.float64)
        return cls(places, counts, _normal_scores(counts)[places])

    @classmethod
    def of_computed(cls, values: Floats, weights: Floats | None) -> "Ranks":
        """The ranks of computed values, among which rounding breaks no tie."""
        return cls.of(np.rint(values * (1e10 / (np.abs(values).max() or 1))), weights)

    def indicators(self, most: int, least_count: float = 0) -> Floats:
        """Ones and zeros for the most frequent values. The rarest is always left out."""
        order = np.argsort(-self.counts, kind="stable")[:-1][:most]
        is_kept = self.counts[order] >= least_count
        is_kept[:1] = True
        indicators: Floats = np.equal.outer(order[is_kept], self.places).astype(np.float64)
        return indicators

    def curves(self, count: int) -> list[Floats]:
        """At most so many smooth functions of the rank, the simplest first."""
        series = list(waves(self.scores, max(count - 3, 3)))
        square = self.scores * self.scores
        lines = [self.scores, square, *series[:3], square * self.scores, *series[3:]]
        return lines[: min(count, len(self.counts) + 1)]


def waves(scores: Floats, count: int) -> Floats:
    """Waves of 1 to `count` half-periods over standard scores, by Chebyshev's recurrence."""
    lines = np.empty((count + 1, len(scores)))
    places = np.tanh(scores / _TAIL_STRETCH, dtype=np.float32)  # Any smooth curve will do.
    lines[0], lines[1] = 1, np.sin(places * (np.pi / 2))
    twice = 2 * lines[1]
    for k in range(2, count + 1):
        np.multiply(twice, lines[k - 1], out=lines[k])
        lines[k] -= lines[k - 2]
    return lines[1:]


def _normal_scores(counts: Floats) -> Floats:
    scores: Floats = ndtri((counts.cumsum() - counts / 2) / counts.sum())
    return scores


@lru_cache(maxsize=2)
def _untied_scores(rows: int) -> Floats:
    return _normal_scores(np.ones(rows))
