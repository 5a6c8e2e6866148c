"""Forward stepwise regression of several responses on one pool of terms.

The terms' inner products are computed once, and each step is one of a pivoted Cholesky
factorisation. So the rows cost one pass for each pair of terms, however many steps are taken.
Arrays have a line for each term or response, and a column for each row of data.
"""

from itertools import islice
from math import inf, sqrt

import numpy as np

from bnet.arrays import Floats, Ints

_FORCED = -1e300  # A price
_SPARE_TERMS = 300
_COLLINEAR = 1e-8  # The share of a term that those chosen must leave unexplained
_CANCELLED = 1e-10  # The same, of the squares of the chosen terms' parts in its fit


class Selection:
    """A regression with an intercept for each stratum. The rows are sorted by stratum.

    `starts` are the strata's first rows, and `weights` say how many cases each row stands for.
    `distinct` is how many rows there are, not counting copies, if that is to bound the terms.
    """

    def __init__(
        self, starts: Ints, rows: int, weights: Floats | None, distinct: float = inf
    ) -> None:
        self._starts, self._lengths = starts, np.diff(starts, append=rows)
        self.weights = weights
        self._sizes = self._lengths if weights is None else np.add.reduceat(weights, starts)
        self.cases = float(self._sizes.sum())
        self._most_terms = int((min(self.cases, distinct) - len(starts)) / 2)
        self._terms, self._gram = np.empty((0, rows)), np.empty((0, 0))
        self._responses, self._products = np.empty((0, rows)), np.empty((0, 0))
        self._first_group = 0  # How many of the responses it has
        self._whitener: Floats = np.empty((0, 0))  # The chosen terms' inverse Cholesky factor
        self._forced = 0
        self.prices = np.empty(0)
        self.chosen: dict[int, float] = {}
        """The places of the chosen terms, with what each explained when it entered."""

    @property
    def freedom(self) -> float:
        """The cases, less the coefficients."""
        return self.cases - len(self._starts) - len(self.chosen)

    @property
    def has_chosen(self) -> bool:
        """Whether any term has entered without being forced."""
        return len(self.chosen) > self._forced

    def force(self, lines: list[Floats]) -> None:
        """Begin with some terms that enter whatever they explain, unless they are redundant."""
        if not self.offer(lines, [_FORCED] * len(lines)):
            return
        self.aim(*np.zeros((2, 1, self._terms.shape[1])))
        self.select()
        self._forced = len(self.chosen)

    def offer(self, lines: list[Floats], prices: list[float]) -> range:
        """Add terms, each of which enters once it explains its price, in residual variances.

        Returns their places.
        """
        if not lines:
            return range(0)
        start, end = len(self.prices), len(self.prices) + len(lines)
        if end > len(self._terms):  # Room that is never written costs nothing.
            old, self._terms = self._terms, np.empty((2 * end + _SPARE_TERMS, len(lines[0])))
            self._terms[:start] = old[:start]
        terms = self._terms[start:end]
        np.concatenate(lines, out=terms.reshape(-1))
        means = self._centre(terms)
        gram = np.empty((end, end))
        gram[:start, :start] = self._gram
        gram[start:, :start] = self._weighted(terms) @ self._terms[:start].T
        gram[start:, start:] = self._weighted(terms) @ terms.T
        gram[:start, start:] = gram[start:, :start].T
        varies = gram.diagonal()[start:] > 1e-24 * (np.square(means) @ self._sizes)
        self._gram, self.prices = gram, np.append(self.prices, np.where(varies, prices, np.inf))
        return range(start, end)

    def aim(self, first: Floats, second: Floats) -> None:
        """Set two groups of responses. A term counts for the one in each that it explains best."""
        self._responses, self._first_group = np.concatenate([first, second]), len(first)
        self._centre(self._responses)
        self._products = np.empty((len(self._responses), 0))

    def select(self, surcharge: float = 0.0, *, afresh: bool = False) -> None:
        """Choose further terms, or all anew. At most half of the degrees of freedom are spent."""
        if afresh:
            self.chosen = dict(islice(self.chosen.items(), self._forced))
            self._whitener = self._whitener[: self._forced, : self._forced]
        gram, prices, chosen = self._gram, self.prices + surcharge, list(self.chosen)
        weighted, first = self._weighted(self._responses), self._first_group
        newer = self._terms[self._products.shape[1] : len(gram)]
        self._products = np.concatenate([self._products, weighted @ newer.T], axis=1)

        factor, whitener, steps = np.empty(gram.shape), np.zeros(gram.shape), len(chosen)
        whitener[:steps, :steps] = self._whitener
        factor[:steps] = self._whitener @ gram[chosen]
        known = self._products[:, chosen] @ self._whitener.T
        products = self._products - known @ factor[:steps]
        # The margins keep what rounding leaves of a response, or of a term, from counting.
        totals = np.vecdot(weighted, self._responses)[:, None]
        squares, least = totals - np.vecdot(known, known)[:, None], 1e-12 * totals + 1e-100
        margins = _COLLINEAR / 100 * gram.diagonal() + 1e-100
        lengths = (gram.diagonal() - np.square(factor[:steps]).sum(axis=0)).clip(0) + margins
        prices[chosen], step, sizes = np.inf, steps, gram.diagonal()[chosen]
        while step < min(len(gram), self._most_terms):
            shares = products * products / np.maximum(squares, least)
            if len(shares) > 2:
                shares = np.array([shares[:first].max(axis=0), shares[first:].max(axis=0)])
            gains = (shares[0] + shares[1]) * self.freedom / lengths
            best = int((gains - prices).round(6).argmax())  # Rounding must not break a tie.
            if not gains[best] > prices[best]:
                break
            prices[best] = np.inf
            # Terms that each pass for distinct can be collinear together. Then slopes are huge.
            slopes = factor[:step, best] @ whitener[:step, :step]
            if lengths[best] <= 100 * margins[best] + _CANCELLED * (np.square(slopes) @ sizes):
                continue
            length = sqrt(lengths[best] - margins[best])
            whitener[step, :step], whitener[step, step] = -slopes / length, 1 / length
            sizes = np.append(sizes, gram[best, best])
            line = factor[step] = (gram[best] - factor[:step, best] @ factor[:step]) / length
            explained = products[:, best, None] / length
            products -= explained * line
            squares -= explained * explained
            lengths = np.maximum(lengths - line * line, margins)
            self.chosen[best], step = gains[best], step + 1
        self._whitener = whitener[:step, :step]

    def residuals(self, responses: Floats) -> Floats:
        """What the strata and the chosen terms leave of any responses.

        Where that may be a tiny part, a second call removes the error of the normal equations.
        """
        left = responses.copy()
        self._centre(left)
        if self.chosen:
            terms = self._terms[list(self.chosen)]
            left -= (self._weighted(left) @ terms.T @ self._whitener.T @ self._whitener) @ terms
        return left

    def _centre(self, lines: Floats) -> Floats:
        """Take the mean of each stratum off the lines, in place, and return those means."""
        means: Floats = np.add.reduceat(self._weighted(lines), self._starts, axis=1) / self._sizes
        lines -= means if len(self._starts) == 1 else means.repeat(self._lengths, axis=1)
        return means

    def _weighted(self, lines: Floats) -> Floats:
        return lines if self.weights is None else lines * self.weights
