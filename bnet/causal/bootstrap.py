"""An estimate and its draws under Rubin's Bayesian bootstrap, which never empties a stratum.

Each draw gives every case a random weight. A fit follows a case of high leverage, and so hides its
noise, which would make intervals too narrow in small samples. So the weight of such a case varies
more, much as the HC3 standard errors of a regression enlarge its residual. It is a gamma variable
of shape (1 - leverage)^4, which gives a plain mean about the variance of Student's t.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from bnet.arrays import Floats
from bnet.budget import progress
from bnet.causal.cases import Cases
from bnet.errors import DataError

_LEAST_SHAPE = 0.1
_SAMPLE = 10_000  # rows, which tell the width of an interval to within a few per cent
_SAMPLE_PER_TERM = 200


class Estimator(Protocol):
    """From the rows' weights and outcomes to the mean outcome in each of two arms."""

    leverages: Floats
    """How far each row's fitted value follows its own outcome, from 0 to 1."""

    def __call__(self, weights: Floats, outcomes: Floats) -> Floats: ...


def bootstrap(
    estimator_for: Callable[[Cases], Estimator],
    cases: Cases,
    resamples: int,
    random: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The two means, and a row of two for each resample."""
    estimator = estimator_for(cases)
    if (terms := estimator.leverages.sum()) > cases.weights.sum() / 2:
        raise DataError(
            f"There are too few cases for an estimate with {terms:.0f} terms, or a few have most "
            "of the weight. Adjust for fewer nodes, or merge some states."
        )
    values = centre = estimator(cases.weights * ~cases.is_prior, cases.outcomes)
    shapes = cases.counts * ((1 - estimator.leverages / cases.counts) ** 4).clip(_LEAST_SHAPE)
    if (chances := _chances_of_sampling(cases, estimator.leverages)).mean() < 0.5:
        # A sample of the rows, each counted for those left out, varies as all of them would: the
        # idea of the bag of little bootstraps (Kleiner, Talwalkar, Sarkar and Jordan, 2014).
        rows = np.flatnonzero(np.diff((chances.cumsum() + random.random()) // 1, prepend=0))
        cases = cases.take(rows)._replace(weights=(cases.weights / chances)[rows])
        estimator, shapes = estimator_for(cases), (shapes / chances)[rows]
        centre = estimator(cases.weights * ~cases.is_prior, cases.outcomes)
    draws = np.empty((resamples, 2))
    with progress("resamples", resamples) as bar:
        for draw in draws:
            weights = cases.weights * random.standard_gamma(shapes) / shapes
            draw[:] = estimator(weights, cases.outcomes)
            bar.update()
    return values, draws + (values - centre)


def _chances_of_sampling(cases: Cases, leverages: Floats) -> Floats:
    """Rows of great weight, of high leverage or with an unusual outcome are likelier to be kept."""
    squares = (cases.outcomes - np.average(cases.outcomes, weights=cases.weights)) ** 2
    claims = cases.weights, leverages, cases.weights * squares, leverages * squares
    shares = np.mean([claim / claim.sum() for claim in claims if claim.any()], axis=0)
    size = max(_SAMPLE, _SAMPLE_PER_TERM * leverages.sum())
    return np.where(cases.is_prior | (len(shares) <= size), 1, np.minimum(size * shares, 1))
