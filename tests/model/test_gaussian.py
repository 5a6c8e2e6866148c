import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from bnet import CPT, BayesianNetwork, Between, GaussianCPD, ModelError
from bnet.engine.gaussian.density import Densities

K = CPT("k", ["a", "b"], [0.3, 0.7])
J = CPT("j", [1, 2, 3], [0.2, 0.3, 0.5])
X = GaussianCPD("x", 0, 1)


def in_network(node):
    return BayesianNetwork([K, J, X, node])["y"]


def test_parameters_are_lined_up_by_label():
    y = GaussianCPD("y", {"b": 2, "a": 1}, {"a": 3, "b": 4}, ["x", "k"], {"x": {"b": 6, "a": 5}})
    y = in_network(y)
    assert (y.parents, y.discrete_parents, y.continuous_parents) == (("k", "x"), ("k",), ("x",))
    assert (y.intercepts.tolist(), y.stds.tolist()) == ([1, 2], [3, 4])
    assert y.coefficients.tolist() == [[5], [6]]


def test_numbers_arrays_and_mappings_give_the_same_node():
    means = np.arange(6.0).reshape(2, 3)
    by_label = {(k, j): means[int(k == "b"), j - 1] for j in (3, 1, 2) for k in "ba"}
    forms = [(means, 2), (means.ravel(), np.full((2, 3), 2)), (by_label, 2)]
    assert len({in_network(GaussianCPD("y", *form, ["k", "j"])) for form in forms}) == 1
    assert in_network(GaussianCPD("y", 1, 2, "k")).parameters.tolist() == [[1, 2], [1, 2]]


def test_is_rebuilt_from_its_attributes_and_from_a_pickle():
    y = in_network(GaussianCPD("y", [1, 2], 3, ["k"], {"x": [4, 5]}))
    coefficients = dict(zip(y.continuous_parents, y.coefficients.T, strict=True))
    assert GaussianCPD("y", y.intercepts, y.stds, y.parent_states, coefficients) == y
    assert GaussianCPD("y", y.intercepts, 4, y.parent_states, coefficients) != y
    copy = pickle.loads(pickle.dumps(y))
    assert copy == y
    assert not copy.intercepts.flags.writeable


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0, -1), "standard deviation of 'y'.*not -1"),
        ((0, {"a": 1, "b": 0}, ["k"]), "'y' for k='b'.*tiny"),
        ((0, 0, [], {"x": 1}), "exact function"),
        ((np.nan, 1), "must be finite"),
        (("tall", 1), "must be numbers"),
        (([0, 1], 1), r"shape \(2,\)"),
        (([0, 1], [1, 1, 1], ["k"]), "2, 3 numbers"),
        ((np.zeros((3, 2)), 1, ["k", "j"]), r"need the shape \(2, 3\)"),
        (({"a": 0}, 1, ["k"]), "no row for k='b'"),
        ((0, 1, ["x"]), "needs a coefficient"),
        ((0, 1, [], {"k": 2}), "cannot have a coefficient"),
        ((0, 1, ["x"], [2]), "must be a mapping"),
        ((0, 1, {"x": ["a"]}, {"x": 2}), "both states and a coefficient"),
    ],
)
def test_bad_parameters_are_named(arguments, message):
    with pytest.raises(ModelError, match=message):
        in_network(GaussianCPD("y", *arguments))


def test_a_discrete_child_is_told_to_bin():
    with pytest.raises(ModelError, match="bins"):
        in_network(CPT("y", [0, 1], [0.5, 0.5], ["x"]))


def test_log_likelihood_is_the_normal_density_and_skips_gaps(tier):
    rng = np.random.default_rng(0)
    values, parents = rng.normal(size=1500), rng.normal(size=(1500, 2))
    values[3] = parents[1400, 1] = np.nan
    y = GaussianCPD("y", [1, -1], [0.5, 2], ["k"], {"p": [2, 3], "q": -1})
    means = [1, -1] + parents @ [[2, 3], [-1, -1]]
    expected = np.nan_to_num(norm.logpdf(values[:, None], means, [0.5, 2]))
    assert_allclose(y.log_likelihood(values, parents), expected, rtol=1e-12)
    with pytest.raises(ModelError, match="'p', 'q'"):
        y.log_likelihood(values)


def test_packed_features_add_their_densities(tier):
    rng = np.random.default_rng(1)
    means, stds, values = rng.normal(size=(4, 3)), rng.random((4, 3)), rng.normal(size=(20, 4))
    nodes = [GaussianCPD(at, means[at], stds[at], ["j"]) for at in range(4)]
    expected = norm.logpdf(values[:, :, None], means, stds).sum(axis=1)
    densities = Densities(np.array([node.parameters for node in nodes]))
    assert_allclose(densities.log_likelihood(values), expected, rtol=1e-12)


def test_a_constant_allows_only_its_value():
    logs = GaussianCPD("y", 2, 0).log_likelihood([2, 3, np.nan])
    assert logs.tolist() == [[0], [-np.inf], [0]]


def test_a_number_given_under_two_spellings_or_as_a_range_is_refused():
    net = BayesianNetwork([GaussianCPD("x", 0, 1)])
    with pytest.raises(ModelError, match="'x' twice"):
        net.probability({"X": 1.0, "x": 2.0})
    with pytest.raises(ModelError, match="cut it into"):
        net.probability({"x": Between(0, 1)})
