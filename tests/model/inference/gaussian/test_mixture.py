import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal, norm

from bnet import ModelError, UnknownNameError
from bnet.model.results.joint_mixture import JointMixture
from bnet.model.results.mixture import Mixture

WEIGHTS, MEANS, STDS = np.array([0.2, 0.8]), np.array([-1.0, 4.0]), np.array([2.0, 0.5])
TWO = Mixture("x", WEIGHTS, MEANS, STDS**2)
POINT = Mixture("x", np.ones(1), np.array([3.0]), np.zeros(1))


def test_moments_density_and_cdf():
    x = np.linspace(-5, 6, 12).reshape(3, 4)
    assert (TWO.mean, TWO.variance) == pytest.approx((3, 5))
    assert_allclose(TWO.density(x), norm.pdf(x[..., None], MEANS, STDS) @ WEIGHTS)
    assert_allclose(TWO.cdf(x), norm.cdf(x[..., None], MEANS, STDS) @ WEIGHTS)
    assert type(TWO.density(0)) is type(TWO.cdf(0)) is type(TWO.quantile(0.5)) is float


def test_far_tails_keep_their_digits():
    assert_allclose(TWO.probability(low=59), 0.2 * norm.sf(30))
    assert_allclose(TWO.probability(-63, -61), 0.2 * (norm.sf(30) - norm.sf(31)))
    assert_allclose(TWO.log_density(1e4), np.log(0.2) + norm.logpdf(1e4, -1, 2))
    assert TWO.probability() == 1


def test_quantiles_invert_the_cdf():
    levels = np.array([1e-100, 0.01, 0.2, 0.5, 0.99])
    assert_allclose(TWO.cdf(TWO.quantile(levels)), levels, rtol=1e-10)
    assert_allclose(TWO.probability(low=TWO.quantile(1 - 2**-40)), 2**-40, rtol=1e-10)
    assert TWO.quantile([0, 1]).tolist() == [-np.inf, np.inf]
    assert TWO.probability(*TWO.interval(0.9)) == pytest.approx(0.9)


def test_the_median_between_two_far_components():
    apart = Mixture("x", np.array([0.5, 0.5]), np.array([0.0, 60.0]), np.array([1.0, 4.0]))
    assert apart.quantile(0.5) == pytest.approx(20)


def test_a_large_offset_leaves_the_variance_alone():
    assert Mixture("x", WEIGHTS, MEANS + 1e15, STDS**2).variance == pytest.approx(5, rel=1e-12)


def test_equal_components_are_merged():
    split = Mixture("x", np.array([0.4, 0.2, 0.4]), MEANS[[1, 0, 1]], STDS[[1, 0, 1]] ** 2)
    assert split == TWO == pickle.loads(pickle.dumps(TWO))
    assert (split.weights.tolist(), split.stds.tolist()) == ([0.2, 0.8], [2, 0.5])


def test_a_point_mass():
    assert (POINT.std, POINT.interval(), POINT.probability(3, 3)) == (0, (3, 3), 1)
    assert POINT.cdf([2, 3]).tolist() == [0, 1]
    assert POINT.density([2, 3]).tolist() == [0, np.inf]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: TWO.quantile(95), "between 0 and 1"),
        (lambda: TWO.interval(95), "between 0 and 1"),
        (lambda: TWO.probability(2, 1), "backwards"),
        (lambda: TWO.density(np.nan), "not nan"),
        (lambda: TWO.cdf("3"), "not '3'"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ModelError, match=message):
        call()


def test_a_joint_mixture():
    means = np.array([[-1.0, 0.0], [4.0, 5.0]])
    covariances = np.array([[[4, 1], [1, 1]], [[0.25, 0], [0, 1]]])
    joint = JointMixture(("x", "y"), WEIGHTS, means, covariances)
    assert joint["x"] == TWO
    assert_allclose(joint.covariance, [[5, 4.2], [4.2, 5]])
    points = np.array([[0, 1], [3, 3], [4, 6]])
    parts = [
        multivariate_normal.pdf(points, *part) for part in zip(means, covariances, strict=True)
    ]
    assert_allclose(joint.density(points), WEIGHTS @ parts)
    assert joint.density([0, 1]) == pytest.approx((WEIGHTS @ parts)[0])
    with pytest.raises(UnknownNameError):
        joint["z"]


def test_a_singular_joint_has_no_density():
    joint = JointMixture(("x", "y"), np.ones(1), np.zeros((1, 2)), np.diag([1.0, 0.0])[None])
    assert joint.correlation.tolist() == [[1, 0], [0, 1]]
    with pytest.raises(ModelError, match="no density"):
        joint.density([0, 0])
