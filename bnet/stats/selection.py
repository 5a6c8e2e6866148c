"""Forward stepwise regression of several responses on one pool of terms.

The terms' inner products are computed once, and each step is one of a pivoted Cholesky
factorisation. So the rows cost one pass for each pair of terms, however many steps are taken.
Arrays have a line for each term or response, and a column for each row of data.
"""

import numpy as np

from bnet.arrays import Floats, Ints

FORCED = -1e300
"""The price of a term that enters whatever it explains."""

_SPARE_TERMS = 100
_COLLINEAR = 1e-8  # The share of a term that those chosen must leave unexplained


class Stepwise:
    """A regression with an intercept for each stratum. The rows are sorted by stratum.

    `starts` are the strata's first rows, and `weights` say how many cases each row stands for.
    """

    def __init__(self, starts: Ints, rows: int, weights: Floats | None) -> None:
        self._starts, self._lengths = starts, np.diff(starts, append=rows)
        self._weights = weights
        self._sizes = self._lengths if weights is None else np.add.reduceat(weights, starts)
        self._freedom = float(self._sizes.sum()) - len(starts)
        self._terms, self._gram = np.empty((0, rows)), np.empty((0, 0))
        self.prices = np.empty(0)
        self.chosen: list[int] = []
        self._whitener: Floats = np.empty((0, 0))  # The chosen terms' inverse Cholesky factor

    @property
    def freedom(self) -> float:
        """The cases, less the coefficients."""
        return self._freedom - len(self.chosen)

    def offer(self, lines: list[Floats], prices: list[float]) -> None:
        """Add terms to the pool. One enters once it explains its price, in residual variances."""
        if not lines:
            return
        start, end = len(self.prices), len(self.prices) + len(lines)
        if end > len(self._terms):  # Room that is never written costs nothing.
            old, self._terms = self._terms, np.empty((2 * end + _SPARE_TERMS, len(lines[0])))
            self._terms[:start] = old[:start]
        terms = np.stack(lines, out=self._terms[start:end])
        before = np.vecdot(self._weighted(terms), terms)
        terms -= self._means(terms)
        gram = np.empty((end, end))
        gram[:start, :start] = self._gram
        gram[start:] = self._weighted(terms) @ self._terms[:end].T
        gram[:start, start:] = gram[start:, :start].T
        varies = gram.diagonal()[start:] > 1e-24 * before
        self._gram, self.prices = gram, np.append(self.prices, np.where(varies, prices, np.inf))

    def restart(self) -> None:
        """Drop the chosen terms, but for those that are forced."""
        self.chosen = [term for term in self.chosen if self.prices[term] == FORCED]
        self._whitener = self._whitener[: len(self.chosen), : len(self.chosen)]

    def residuals(self, responses: Floats) -> Floats:
        """What the strata and the chosen terms leave of the responses.

        Where that may be a tiny part, a second call removes the error of the normal equations.
        """
        left = responses - self._means(responses)
        if self.chosen:
            terms = self._terms[self.chosen]
            left -= (self._weighted(left) @ terms.T @ self._whitener.T @ self._whitener) @ terms
        return left

    def select(self, first: Floats, second: Floats, surcharge: float = 0.0) -> None:
        """Choose further terms, by what they explain of one response in each of two groups.

        At most half of the degrees of freedom are spent.
        """
        gram, prices = self._gram, self.prices + surcharge
        left = np.concatenate([first, second])
        left -= self._means(left)
        weighted = self._weighted(left)
        products, squares = weighted @ self._terms[: len(gram)].T, np.vecdot(weighted, left)
        least_squares, least_length = 1e-12 * squares + 1e-300, _COLLINEAR * gram.diagonal()
        factor, steps = np.zeros(gram.shape), len(self.chosen)
        factor[:steps] = self._whitener @ gram[self.chosen]
        known = products[:, self.chosen] @ self._whitener.T
        products -= known @ factor[:steps]
        squares -= np.square(known).sum(axis=1)
        lengths = gram.diagonal() - np.square(factor[:steps]).sum(axis=0)
        for step in range(steps, min(len(gram), int(self._freedom / 2))):
            gains = np.square(products) / np.maximum(squares, least_squares)[:, None]
            gains = gains[: len(first)].max(axis=0) + gains[len(first) :].max(axis=0)
            lengths[lengths <= least_length] = np.nan
            profits = np.fmax(gains * self.freedom / lengths - prices, -1.0)
            if profits[best := int(profits.argmax())] <= 0:
                break
            length = np.sqrt(lengths[best])
            factor[step] = (gram[best] - factor[:step, best] @ factor[:step]) / length
            explained = products[:, best] / length
            products -= explained[:, None] * factor[step]
            squares -= np.square(explained)
            lengths -= np.square(factor[step])
            self.chosen.append(best)
        if len(self.chosen) > steps:
            root = np.triu(factor[: len(self.chosen), self.chosen])
            self._whitener = np.asarray(np.linalg.inv(root).T, np.float64)

    def _means(self, lines: Floats) -> Floats:
        """Those of each row's stratum."""
        means: Floats = np.add.reduceat(self._weighted(lines), self._starts, axis=1) / self._sizes
        return means if len(self._starts) == 1 else means.repeat(self._lengths, axis=1)

    def _weighted(self, lines: Floats) -> Floats:
        return lines if self._weights is None else lines * self._weights
