"""The regressions behind an effect, which are as flexible as the number of cases allows.

A measurement enters as a natural cubic spline, and a category as indicators. The product of two
covariates is added where it clearly predicts either the outcome or the exposure. That is double
selection (Belloni, Chernozhukov and Hansen, 2014): what is left out is weak in both, and the bias
that it leaves is the product of the two.
"""

from collections.abc import Sequence

import numpy as np

from bnet.arrays import Floats
from bnet.budget import check_memory
from bnet.causal.cases import Cases
from bnet.data.column import Column

_CASES_PER_TERM = 5
_FEWEST_KNOTS, _MOST_KNOTS, _MOST_DOSE_KNOTS = 4, 10, 14
_MOST_PRODUCTS = 30
_HEAP = 0.15  # of the cases, which earn the value that they share a term of its own
_MOST_STEPS, _SETTLED = 50, 0.01


class Regression:
    """Weighted least squares or, for events, logistic regression by Newton's method.

    The design's first column is constant. Later fits start from the first one's result.
    """

    def __init__(self, design: Floats, is_logistic: bool) -> None:
        self.design, self._is_logistic = design, is_logistic
        # On standardised terms, 0.01 is enough to keep a perfect separation finite.
        self._ridge = 0.01 if is_logistic else 1e-6
        self._start: Floats | None = None

    def fit(self, targets: Floats, weights: Floats) -> Floats:
        """The slopes."""
        if not self._is_logistic:
            centre = targets.mean()  # Far from 0, the ridge would pull the level into the slopes.
            slopes = self._solve(weights, self.design.T @ (weights * (targets - centre)))
            slopes[0] += centre
            return slopes
        slopes = np.zeros(self.design.shape[1]) if self._start is None else self._start
        for _ in range(_MOST_STEPS):
            chances = self.mean(self.design @ slopes)
            gradient = self.design.T @ (weights * (targets - chances)) - self._ridge * slopes
            step = self._solve(weights * chances * (1 - chances), gradient)
            # A long step may overshoot, where some chances are near 0 or 1.
            slopes = slopes + step / max(1, abs(self.design @ step).max() / 5)
            if step @ gradient < _SETTLED:
                break
        self._start = slopes if self._start is None else self._start
        return slopes

    def mean(self, scores: Floats) -> Floats:
        """What is expected where the terms times their slopes add up to these scores."""
        return np.asarray(0.5 + 0.5 * np.tanh(scores / 2)) if self._is_logistic else scores

    def fitted(self, targets: Floats, weights: Floats) -> Floats:
        """What is expected of each row."""
        return self.mean(self.design @ self.fit(targets, weights))

    def leverages(self, targets: Floats, weights: Floats) -> Floats:
        """How far each row's fitted value follows its own target, from 0 to 1."""
        if self._is_logistic:
            chances = self.fitted(targets, weights)
            weights = weights * chances * (1 - chances)
        inverse = self._solve(weights, np.eye(self.design.shape[1]))
        return np.asarray(weights * np.einsum("ij,ij->i", self.design @ inverse, self.design))

    def _solve(self, weights: Floats, right: Floats) -> Floats:
        scaled = np.sqrt(weights)[:, None] * self.design
        products = scaled.T @ scaled + self._ridge * np.eye(scaled.shape[1])
        return np.asarray(np.linalg.solve(products, right))


class Terms:
    """Makes the columns of regressions on some cases. Each column has mean 0."""

    def __init__(self, cases: Cases, is_risk: bool) -> None:
        self.cases, self._is_risk = cases, is_risk
        total, events = cases.weights.sum(), cases.weights @ cases.outcomes
        informative = min(events, total - events) if is_risk else total
        self.affordable = informative / _CASES_PER_TERM
        wanted = np.clip(1 + 1.2 * informative**0.2, _FEWEST_KNOTS, _MOST_KNOTS)
        self._knots = int(min(wanted, 2 + total / (_CASES_PER_TERM * len(cases.columns))))
        # A dose's curve is read at two points, where its errors do not average out.
        self._dose_knots = int(np.clip(1 + informative**0.27, self._knots, _MOST_DOSE_KNOTS))

    def of(self, column: Column, doses: Sequence[float] = ()) -> Floats:
        """Indicators of the states, or a spline whose first column is straight.

        There is a row for each case, and then one for each of the `doses` to be compared.
        """
        weights, seen = self.cases.weights, slice(len(column))
        values = np.append(column.values, doses)
        distinct, places = np.unique(column.values, return_inverse=True)
        if column.is_discrete or len(distinct) == 1:
            indicators = values[:, None] == distinct[1:]
            return np.asarray(indicators - np.average(indicators[seen], 0, weights))
        shares = np.bincount(places, weights) / weights.sum()
        count = self._dose_knots if doses else self._knots
        levels = np.linspace(0.5, count - 0.5, count) / count
        knots = np.quantile(distinct, levels, weights=shares.clip(max=_HEAP), method="inverted_cdf")
        basis = _natural_spline(values, np.unique(knots))
        if shares.max() > _HEAP and len(distinct) > count:
            basis = np.column_stack([basis, values == distinct[shares.argmax()]])
        basis -= np.average(basis[seen], 0, weights)
        # Orthonormal columns, so that the ridge treats all alike.
        root = np.linalg.qr(np.sqrt(weights / weights.sum())[:, None] * basis[seen], mode="r")
        return np.asarray(basis @ np.linalg.pinv(root, 1e-10))

    def covariates(self, columns: Sequence[Column], exposure: Floats) -> Floats:
        """A constant, the terms of each column, and the products that matter."""
        cases = self.cases
        rows = len(cases.weights)
        width = sum(len(column.states) or _MOST_KNOTS for column in cases.columns.values())
        check_memory(64 * width * (rows + width), "This regression", "Merge some categories")
        terms = [self.of(column) for column in columns]
        additive = np.column_stack([np.ones(rows), *terms])
        if len(columns) < 2:
            return additive
        # A product pairs an indicator or a straight term with any term of another column.
        owners = np.repeat(range(len(terms)), [own.shape[1] for own in terms])
        is_straight = np.array([column.is_discrete for column in columns])[owners]
        is_straight |= np.diff(owners, prepend=-1) > 0
        is_pair = (owners[:, None] < owners) & (is_straight[:, None] | is_straight)
        each = additive[:, 1:]
        outcome = Regression(np.column_stack([additive, exposure]), self._is_risk)
        scores = np.maximum(
            self.scores(outcome, cases.outcomes, each, each),
            self.scores(Regression(additive, False), exposure[:, 0], each, each),
        )
        left, right = self.clearest(scores, is_pair)
        return np.column_stack([additive, each[:, left] * each[:, right]])

    def scores(self, model: Regression, targets: Floats, left: Floats, right: Floats) -> Floats:
        """For the product of each `left` and each `right` column, its score test in a model."""
        cases = self.cases
        residuals = (cases.weights * (targets - model.fitted(targets, cases.weights)))[:, None]
        variances = (left**2 * residuals**2 / cases.counts[:, None]).T @ right**2
        return np.asarray(abs((left * residuals).T @ right) / np.sqrt(variances + 1e-300))

    def clearest(self, scores: Floats, is_candidate: np.ndarray) -> tuple[np.ndarray, ...]:
        """Where the scores are higher than chance would make any, as far as that is affordable."""
        scores, least = scores * is_candidate, np.sqrt(2 * np.log(max(is_candidate.sum(), 20)))
        best = np.argsort(-scores, axis=None)[: int(min(self.affordable, _MOST_PRODUCTS))]
        return np.unravel_index(best[scores.flat[best] > least], scores.shape)


class OutcomeModel:
    """A regression on the exposure's terms, on covariates, and on products of the two.

    A product is taken where it is clear. If `is_effect_free`, then each covariate may also change
    the slope of the first term, so long as the cases can afford that.
    """

    def __init__(
        self,
        terms: Terms,
        covariates: Floats,
        exposure: Floats,
        is_logistic: bool,
        is_effect_free: bool,
    ) -> None:
        def regression() -> Regression:
            left, right = self._has_product.nonzero()
            products = covariates[:, left] * exposure[:, right]
            return Regression(np.column_stack([covariates, products]), is_logistic)

        self._covariates = covariates
        self._has_product = np.zeros((covariates.shape[1], exposure.shape[1]), bool)
        self._has_product[0] = True
        self._has_product[:, 0] |= is_effect_free and 2 * covariates.shape[1] <= terms.affordable
        scores = terms.scores(regression(), terms.cases.outcomes, covariates, exposure)
        self._has_product[terms.clearest(scores, ~self._has_product)] = True
        self.regression = regression()

    def predictions(self, outcomes: Floats, weights: Floats, exposures: Floats) -> Floats:
        """Each case's expected outcome, were the terms of its exposure these."""
        slopes, width = self.regression.fit(outcomes, weights), self._covariates.shape[1]
        changes = np.zeros(self._has_product.shape)
        changes[self._has_product] = slopes[width:]
        effects = np.einsum("...k,...k", self._covariates @ changes, exposures)
        return self.regression.mean(self._covariates @ slopes[:width] + effects)


def _natural_spline(values: Floats, knots: Floats) -> Floats:
    scale = np.ptp(knots) or np.ptp(values)
    values, knots = (values - knots[0]) / scale, (knots - knots[0]) / scale
    cubes = np.maximum(values[:, None] - knots, 0) ** 3
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([values, slopes[:, :-1] - slopes[:, -1:]])
