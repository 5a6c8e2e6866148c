"""Effects by regression, where variables are measurements or their strata are thin.

To standardise is to predict each case's outcome at one exposure, and to average over all cases. For
a categorical exposure, each case weighs the inverse of its chance of the exposure that it had. The
estimate is then doubly robust: it is right if either that chance or the outcome is modelled well
(Robins, Sued, Lei-Gomez and Rotnitzky, 2007). Unlike other such estimates, a risk stays in range.
"""

from collections.abc import Collection, Sequence

import numpy as np

from bnet.arrays import Floats
from bnet.causal.cases import Cases
from bnet.causal.regression import OutcomeModel, Regression, Terms
from bnet.labels import Name

RARE = 0.01
"""A chance of an exposure below which its cases are lacking, and weights stop growing."""


class BackDoor:
    """The mean outcome at two states or doses of the exposure, adjusted for all other columns."""

    def __init__(self, cases: Cases, exposure: Name, arms: Sequence[float], is_risk: bool) -> None:
        terms, column = Terms(cases, is_risk), cases.columns[exposure]
        self._arms = [1.0 * (column.values == arm) for arm in arms if column.is_discrete]
        if column.is_discrete:
            own, self._at_arms = self._arms[0][:, None] - 0.5, np.array([[0.5], [-0.5]])
        else:
            own, self._at_arms = np.split(terms.of(column, arms), [-2])
        covariates = terms.covariates(cases.beside(exposure), own)
        self._exposure_models = [Regression(covariates, is_logistic=True) for _ in self._arms]
        # With states, the weights already allow for an effect that varies with the covariates.
        self._model = OutcomeModel(terms, covariates, own, is_risk, not column.is_discrete)
        balanced = self._balanced(cases.weights)
        self.leverages = self._model.regression.leverages(cases.outcomes, balanced)

    def __call__(self, weights: Floats, outcomes: Floats) -> Floats:
        predicted = self._model.predictions(
            outcomes, self._balanced(weights), self._at_arms[:, None]
        )
        return np.asarray(predicted @ weights / weights.sum())

    def _balanced(self, weights: Floats) -> Floats:
        """Weights under which the cases of each state of the exposure resemble all cases."""
        if not self._arms:
            return weights
        (one, other), models = self._arms, self._exposure_models
        first = models[0].fitted(one, weights)
        second = 1 - first if (one != other).all() else models[1].fitted(other, weights)
        return np.asarray(weights * (one / first.clip(RARE) + other / second.clip(RARE)))


class FrontDoor:
    """The same through mediators m, with covariates w, in two steps.

    The formula is sum_{w} P(w) sum_{m} P(m | x, w) [sum_{x'} P(x' | w) E(y | x', m, w)]. The first
    step finds the bracket for each case. Its regression is linear in the terms of x', even for a
    risk, so averaging over x' is putting in their mean given w. The rest of the formula is an
    adjustment for w, with the bracket as the outcome. That is linear too, since brackets outside
    0 to 1 would drive a logistic fit to infinity. A risk is then the nearest one that is possible.
    """

    def __init__(
        self,
        cases: Cases,
        exposure: Name,
        mediators: Collection[Name],
        arms: Sequence[float],
        is_risk: bool,
    ) -> None:
        terms = Terms(cases, is_risk)
        self._own = terms.of(cases.columns[exposure])
        covariates = terms.covariates(cases.beside(exposure), self._own)
        # Where values of a mediator go with one exposure alone, a curve for each would be wild.
        self._model = OutcomeModel(
            terms, covariates, self._own, is_logistic=False, is_effect_free=False
        )
        rest = cases.without(mediators)
        self._exposure_model = Regression(terms.covariates(rest.beside(exposure), self._own), False)
        rest = rest._replace(outcomes=self._brackets(cases.weights, cases.outcomes))
        self._adjustment = BackDoor(rest, exposure, arms, is_risk=False)
        self._range = (0, 1) if is_risk else (-np.inf, np.inf)
        first = self._model.regression.leverages(cases.outcomes, cases.weights)
        self.leverages = np.maximum(first, self._adjustment.leverages)

    def __call__(self, weights: Floats, outcomes: Floats) -> Floats:
        return self._adjustment(weights, self._brackets(weights, outcomes)).clip(*self._range)

    def _brackets(self, weights: Floats, outcomes: Floats) -> Floats:
        typical = [self._exposure_model.fitted(term, weights) for term in self._own.T]
        return self._model.predictions(outcomes, weights, np.transpose(typical))
