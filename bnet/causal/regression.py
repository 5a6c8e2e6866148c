"""Standardisation by regression, where covariates are numbers or their strata are thin.

The outcome is regressed on the exposure and on a smooth, additive function of the covariates, and
the predictions at each exposure are averaged over all cases. For a categorical exposure, each case
weighs the inverse of its chance of the exposure that it had. The estimate is then doubly robust: it
is right if either that chance or the outcome is modelled well (Robins, Sued, Lei-Gomez and
Rotnitzky, 2007). Unlike other such estimates, a risk stays between 0 and 1.
"""

from collections.abc import Sequence

import numpy as np

from bnet.arrays import Floats
from bnet.budget import check_memory
from bnet.causal.cases import Cases
from bnet.data.column import Column
from bnet.labels import Name

RARE = 0.01
"""A chance of an exposure below which its cases are lacking, and weights stop growing."""

_RIDGE = 0.01  # on standardised features: enough to keep a perfect separation finite
_CASES_PER_TERM = 20  # With fewer, the covariates are not allowed to change a dose's slope.
_MOST_KNOTS, _MOST_STEPS, _SETTLED = 7, 50, 0.01


class Standardiser:
    """The mean outcome at two values of the exposure, which are states or doses."""

    def __init__(self, cases: Cases, exposure: Name, arms: Sequence[float], is_risk: bool) -> None:
        own, total = cases.columns[exposure], cases.weights.sum()
        others = [column for name, column in cases.columns.items() if name != exposure]
        width = sum(len(column.states) or _MOST_KNOTS for column in cases.columns.values())
        width *= 1 if own.is_discrete else 2
        check_memory(32 * width * (len(own) + width), "This regression", "Merge some categories")
        events = cases.weights @ cases.outcomes
        informative = min(events, total - events) if is_risk else total
        knots = int(np.clip(1 + informative**0.25, 3, _MOST_KNOTS))
        features = [_features(column, column.values, cases.weights, knots) for column in others]
        self._covariates = np.column_stack([np.ones(len(own)), *features])

        self._arms: list[Floats] = []
        self._modifiers, doses = self._covariates[:, :0], np.zeros(len(own) + 2)
        if own.is_discrete:
            self._arms = [1.0 * (own.values == arm) for arm in arms]
            effects, self._at_arms = self._arms[0][:, None], np.array([[1.0], [0.0]])
        else:
            at = np.append(own.values, arms)
            effects, self._at_arms = np.split(_features(own, at, cases.weights, knots), [len(own)])
            if informative >= _CASES_PER_TERM * (2 * self._covariates.shape[1] + knots):
                self._modifiers, doses = self._covariates[:, 1:], (at - at.mean()) / at.std()
        self._doses = doses[-2:]
        modified = doses[:-2, None] * self._modifiers
        self._design = np.column_stack([self._covariates, modified, effects])
        self._outcome_model = _Logistic() if is_risk else None
        self._exposure_models = [_Logistic() for _ in self._arms]

    def __call__(self, weights: Floats, outcomes: Floats) -> Floats:
        fitted = weights
        if self._arms:
            pairs = zip(self._arms, self.chances(weights), strict=True)
            fitted = weights * sum(arm / np.maximum(chance, RARE) for arm, chance in pairs)
        if self._outcome_model:
            slopes = self._outcome_model.fit(self._design, outcomes, fitted)
        else:
            centre = outcomes.mean()  # Far from 0, the ridge would pull the level into the slopes.
            right = self._design.T @ (fitted * (outcomes - centre))
            slopes = _weighted_solve(self._design, fitted, right, 1e-9)
            slopes[0] += centre
        widths = self._covariates.shape[1], self._modifiers.shape[1]
        levels, changes, effects = np.split(slopes, np.cumsum(widths))
        predicted = self._covariates @ levels + (self._at_arms @ effects)[:, None]
        predicted += np.outer(self._doses, self._modifiers @ changes)
        return np.average(_logistic(predicted) if self._outcome_model else predicted, 1, weights)

    def chances(self, weights: Floats) -> list[Floats]:
        """For each of the two states of a categorical exposure, each case's chance of it."""
        found: list[Floats] = []
        for arm, model in zip(self._arms, self._exposure_models, strict=True):
            if found and (arm != self._arms[0]).all():
                found.append(1 - found[0])
            else:
                found.append(
                    _logistic(self._covariates @ model.fit(self._covariates, arm, weights))
                )
        return found


class _Logistic:
    """Logistic regression by Newton's method. Later fits start from the first one's result."""

    _start: Floats | None = None

    def fit(self, design: Floats, events: Floats, weights: Floats) -> Floats:
        slopes = np.zeros(design.shape[1]) if self._start is None else self._start
        for _ in range(_MOST_STEPS):
            chances = _logistic(design @ slopes)
            gradient = design.T @ (weights * (events - chances)) - _RIDGE * slopes
            step = _weighted_solve(design, weights * chances * (1 - chances), gradient, _RIDGE)
            gain = float(step @ gradient)
            # A long step may overshoot, where some chances are near 0 or 1.
            slopes = slopes + step / max(1, abs(design @ step).max() / 5)
            if gain < _SETTLED:
                break
        self._start = slopes if self._start is None else self._start
        return slopes


def _weighted_solve(design: Floats, weights: Floats, right: Floats, ridge: float) -> Floats:
    products = design.T @ (weights[:, None] * design) + ridge * np.eye(design.shape[1])
    return np.asarray(np.linalg.solve(products, right))


def _logistic(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def _features(column: Column, values: Floats, weights: Floats, knots: int) -> Floats:
    """Indicators of the states, or a natural cubic spline with knots at quantiles."""
    if column.is_discrete:
        return np.asarray(values[:, None] == np.unique(column.values)[1:], float)
    levels = np.linspace(0.5 / knots, 1 - 0.5 / knots, knots)
    places = np.unique(np.quantile(column.values, levels, weights=weights, method="inverted_cdf"))
    scale = float(np.ptp(places) or np.ptp(column.values) or 1)
    scaled, places = (values - places[0]) / scale, (places - places[0]) / scale
    cubes = np.maximum(scaled[:, None] - places, 0) ** 3
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (places[-1] - places[:-1])
    basis = np.column_stack([scaled, slopes[:, :-1] - slopes[:, -1:]])
    # Orthonormal columns, so that the ridge treats all alike.
    seen = basis[: len(weights)]
    centre = np.average(seen, 0, weights)
    spread = np.atleast_2d(np.cov(seen, rowvar=False, aweights=weights, bias=True))
    variances, axes = np.linalg.eigh(spread)
    is_kept = variances > 1e-12 * variances.max()
    return np.asarray((basis - centre) @ (axes[:, is_kept] / np.sqrt(variances[is_kept])))
