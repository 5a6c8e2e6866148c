import numpy as np
import pytest
from scipy.stats import norm

from bnet.stats.leaf_moments import moments_of_leaves
from bnet.stats.least_squares import project
from bnet.stats.moments import moments_of


def sample():
    rng = np.random.default_rng(0)
    return rng.normal(5, 2, (3, 90)), rng.integers(-1, 3, 90), rng.random(90)


def assert_moments(moments, values, weights):
    assert moments.weights == pytest.approx(weights.sum())
    assert moments.means == pytest.approx(np.average(values, axis=1, weights=weights))
    products = weights.sum() * np.atleast_2d(np.cov(values, aweights=weights, bias=True))
    assert moments.roots.T @ moments.roots == pytest.approx(products)


def test_moments_add_up_and_pool():
    values, groups, weights = sample()
    first, second = (
        moments_of(values[:, rows], groups[rows], 3, weights[rows])
        for rows in (slice(40), slice(40, None))
    )
    for group in range(3):
        assert_moments(
            (first + second)[group], values[:, groups == group], weights[groups == group]
        )
    assert_moments((first + second).pooled()[0], values[:, groups >= 0], weights[groups >= 0])


def test_a_stack_of_leaves_skips_each_ones_own_gaps(tier):
    values, groups, weights = sample()
    values[0, ::3] = values[1, ::4] = np.nan
    stack = moments_of_leaves(values, groups, 3, weights)
    regrouped = stack.regrouped(np.array([-1, 2]))
    assert not regrouped.weights[:, 0].any()
    for leaf, own in enumerate(values):
        rows = ~np.isnan(own) & (groups >= 0)
        assert_moments(stack.pooled()[leaf, 0], own[None, rows], weights[rows])
        rows &= groups == 2
        assert_moments(regrouped[leaf, 1], own[None, rows], weights[rows])


def test_regression_and_its_likelihood():
    values, _, _ = sample()
    design = np.column_stack([np.ones(90), *values[:2]])
    expected, squares, *_ = np.linalg.lstsq(design, values[2], rcond=None)
    moments = moments_of(values, np.zeros(90, int), 1)
    intercepts, slopes, variances, ranks = moments.least_squares()
    assert [*intercepts, *slopes[0], *variances, *ranks] == pytest.approx(
        [*expected, *squares / 90, 2]
    )
    parameters = np.array([[expected[0], 1.5, *expected[1:]]])
    density = norm.logpdf(values[2], design @ expected, 1.5).sum()
    assert moments.log_likelihood(parameters) == pytest.approx(density)


def test_collinear_predictors_share_their_effect_and_leave_exactly_nothing():
    x = sample()[0][0, :, None] / 50
    found = project(3 * x, np.hstack([x, x]), 1e-13, np.full(2, 1e-15))
    assert found.slopes.ravel() == pytest.approx([1.5, 1.5])
    assert (found.rank, found.lengths.tolist()) == (1, [0])


@pytest.mark.parametrize("size", [2, 200])
def test_groups_of_any_size_with_collinear_and_constant_columns(size):
    rng = np.random.default_rng(0)
    (x, noise), groups = rng.normal(size=(2, 3000)), rng.geometric(5 / (size + 5), 3000) % size
    values = np.array([x + 1e6, 2 * x, np.ones(3000), 3 * x + 1e-6 * noise])
    moments = moments_of(values, groups, size + 1)
    fitted = moments.least_squares()
    for group in np.unique(groups):
        rows = groups == group
        assert_moments(moments[group], values[:, rows], np.ones(rows.sum()))
        assert fitted.ranks[group] == (rows.sum() > 1)
        if rows.sum() > 10:
            left = np.polyfit(x[rows], 1e-6 * noise[rows], 1, full=True)[1][0]
            assert fitted.variances[group] == pytest.approx(left / rows.sum(), rel=1e-2, abs=0)
    assert not moments.roots[size].any()
