"""The group algebra on its own, over many rows, against dense conditioning."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bnet.model.inference.gaussian.plan import GaussianSystem
from bnet.model.inference.gaussian.posterior import GaussianPosterior
from tests.model.inference.gaussian.hybrids import (
    dense_posterior,
    discrete_part,
    gaussian_names,
    random_hybrid,
)


def solved_case(seed, rows=3):
    net, rng = random_hybrid(seed, continuous=9), np.random.default_rng(seed)
    names = gaussian_names(net)
    states = {variable: net.states(variable) for variable in discrete_part(net)}
    system = GaussianSystem([net[name] for name in names], states)
    observed = np.flatnonzero(rng.random(len(names)) < 0.4)
    values = rng.normal(size=(len(observed), rows))
    posterior = GaussianPosterior(system.plan(observed, range(len(names)), {0: 0}), values)
    evidence = [{names[at]: v for at, v in zip(observed, row, strict=True)} for row in values.T]
    for codes in product([0], *(range(len(each)) for each in list(states.values())[1:])):
        labels = {v: states[v][code] for v, code in zip(states, codes, strict=True)}
        dense = [dense_posterior(net, labels, row) for row in evidence]
        yield posterior, np.array(codes)[:, None], labels, *map(np.array, zip(*dense, strict=True))


@pytest.mark.parametrize("seed", range(12))
def test_tables_add_up_to_each_rows_density(seed, tier):
    for posterior, codes, _, log_densities, _, _ in solved_case(seed):
        tables, total = posterior.evidence_tables()
        for scope, table in tables.items():
            total = total + table[posterior.combination_of(posterior.scopes.index(scope), codes)[0]]
        assert_allclose(total, log_densities, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_draws_have_the_posteriors_moments(seed):
    *_, (posterior, codes, _, _, means, covariances) = solved_case(seed)
    rng, count, drawn = np.random.default_rng(seed), 40_000, {}
    for group in range(len(posterior.scopes)):
        drawn |= posterior.draws(group, codes.repeat(count, axis=1), count, rng)
    hidden, draws = list(drawn), np.array(list(drawn.values()))
    covariance = covariances[0][np.ix_(hidden, hidden)]
    stds = np.sqrt(covariance.diagonal())
    assert len(hidden) == 9 - len(posterior.plan.observed)
    assert_allclose((draws.mean(axis=1) - means[0, hidden]) / stds, 0, atol=0.025)
    assert_allclose((np.cov(draws) - covariance) / np.outer(stds, stds), 0, atol=0.035)
