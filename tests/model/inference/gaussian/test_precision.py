"""Awkward numbers, against closed forms and exact fractions."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from bnet import CPT, BayesianNetwork, GaussianCPD, ModelError
from tests.model.inference.gaussian.hybrids import enumerated, gaussian_names, random_hybrid

K = CPT("k", ["a", "b"], [0.3, 0.7])


def linear(variable, std, intercept=0, **coefficients):
    return GaussianCPD(variable, intercept, std, coefficients=coefficients)


def in_fractions(nodes, evidence):
    """Each node's exact posterior mean and variance, and the evidence's log density."""
    names = [node.variable for node in nodes]
    mean, covariance = np.zeros(len(nodes), object), np.zeros((len(nodes), len(nodes)), object)
    for at, node in enumerate(nodes):
        intercept, std, *slopes = map(Fraction, node.parameters[0])
        row = np.zeros(len(nodes), object)
        row[[names.index(parent) for parent in node.parents]] = slopes
        mean[at] = intercept + row @ mean
        covariance[at] = covariance[:, at] = row @ covariance
        covariance[at, at] = row @ covariance[at] + std**2
    log_density = 0
    for name, value in evidence.items():
        at = names.index(name)
        surprise, variance = Fraction(value) - mean[at], covariance[at, at]
        log_density -= (np.log(2 * np.pi * float(variance)) + float(surprise**2 / variance)) / 2
        mean = mean + covariance[at] * surprise / variance
        covariance = covariance - np.outer(covariance[at], covariance[at]) / variance
    return mean.astype(float), covariance.diagonal().astype(float), log_density


def assert_exact(nodes, evidence, tolerance=1e-9):
    net = BayesianNetwork(nodes)
    means, variances, log_density = in_fractions(nodes, evidence)
    marginals = net.marginals(evidence)
    for name, mean, variance in zip(net, means, variances, strict=True):
        for answer in (net.query(name, evidence), marginals[name]):
            assert_allclose(answer.variance, variance, rtol=tolerance)
            assert_allclose(answer.mean, mean, rtol=1e-14, atol=tolerance * variance**0.5)
    assert_allclose(net.log_probability(evidence), log_density, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("seed", range(10))
def test_units_from_a_millionth_to_a_million_change_nothing(seed, tier):
    net, rng = random_hybrid(seed), np.random.default_rng(seed)
    names = gaussian_names(net)
    unit = dict(zip(names, 10.0 ** rng.integers(-6, 7, len(names)), strict=True))

    def rescaled(node):
        own, slopes = (
            unit[node.variable],
            zip(node.continuous_parents, node.coefficients.T, strict=True),
        )
        slopes = {parent: slope * own / unit[parent] for parent, slope in slopes}
        return GaussianCPD(
            node.variable, node.intercepts * own, node.stds * own, node.parent_states, slopes
        )

    evidence = {"x6": 1.5, "x3": -2.0}
    exact, units = enumerated(net, evidence), np.array(list(unit.values()))
    scaled = net.replace(*(rescaled(net[name]) for name in names))
    joint = scaled.query(names, {name: value * unit[name] for name, value in evidence.items()})
    assert_allclose(joint.mean / units, exact.mean, atol=1e-9)
    assert_allclose(joint.covariance / np.outer(units, units), exact.covariance, atol=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_deviations_from_a_millionth_to_a_million_in_one_network(seed, tier):
    rng, nodes, values = np.random.default_rng(seed), [], {}
    for child in range(8):
        slopes = {f"x{p}": rng.normal() for p in rng.permutation(child)[: rng.integers(4)]}
        std = 10.0 ** rng.integers(-6, 7)
        nodes.append(linear(f"x{child}", std, **slopes))
        values[f"x{child}"] = rng.normal(sum(values[p] * slopes[p] for p in slopes), std)
    assert_exact(nodes, {name: values[name] for name in values if rng.random() < 0.4})


def test_large_offsets_cancel(tier):
    nodes = [linear("t", 1e-3, 1.7e9), linear("u", 1e-3, 3e8, t=0.9), linear("v", 2e-3, u=1.1)]
    assert_exact(nodes, {"v": 1.1 * (3e8 + 0.9 * 1.7e9) + 0.004})


@pytest.mark.parametrize("tiny", [1e-6, 1e-12, 1e-100])
def test_collinear_precise_readings(tiny, tier):
    nodes = [linear("a", 1), linear("b", 2), linear("y", tiny, a=1, b=1)]
    assert_exact([*nodes, linear("z", 3 * tiny, a=2, b=2)], {"y": 1, "z": 2 + tiny})


def test_the_difference_of_collinear_parents(tier):
    nodes = [linear("a", 1e6), linear("b", 1e-6, a=1), linear("gap", 1e-6, a=-1, b=1)]
    assert_exact([*nodes, linear("twice", 1e-6, gap=2)], {})
    assert_exact(nodes, {"gap": 3e-6})


def test_a_far_outlier_is_weighed_and_leaves_other_evidence_its_say():
    nodes = [K, GaussianCPD("x", [0, 1], 1, "k"), GaussianCPD("same", 0, 1e-9, "k")]
    net = BayesianNetwork(nodes)
    assert net.query("k", {"x": 1e9}).table.tolist() == [0, 1]
    assert_allclose(net.log_probability({"x": -1e6}), np.log(0.3) + norm.logpdf(1e6))
    assert_allclose(net.query("k", {"x": 0.5, "same": 1e5}).table, K.table)
    assert_allclose(net.map_query("k", {"x": 0.5, "same": 1e5}).probability, 0.7)


@pytest.mark.parametrize("evidence", [{"x": 1e17}, {"x": 1e200}, {"x": 1e9, "y": -1e9}])
def test_outliers_that_rounding_would_decide_are_refused(evidence, tier):
    net = BayesianNetwork([K, *(GaussianCPD(name, [0, 1], 1, "k") for name in "xy")])
    with pytest.raises(ModelError, match="so many standard deviations"):
        net.query("k", evidence)


def chain(size, slope):
    steps = [GaussianCPD(i, 0, 1, coefficients={i - 1: slope}) for i in range(1, size)]
    return BayesianNetwork([GaussianCPD(0, 0, 1), *steps])


def test_a_long_random_walk_is_a_bridge():
    marginals, steps = chain(10_000, 1).marginals({9999: 50}), np.arange(1, 10_001)
    assert_allclose([each.mean for each in marginals.values()], steps / 200, rtol=1e-9)
    variances = [each.variance for each in marginals.values()]
    assert_allclose(variances, steps * (1 - steps / 10_000), rtol=1e-9)


def test_a_long_fading_chain_forgets_its_end():
    net = chain(3000, 0.5)
    assert_allclose(net.log_probability({2999: 2}), norm.logpdf(2, 0, (4 / 3) ** 0.5))
    assert_allclose(net.query(0, {2999: 2}).variance, 1)


@pytest.mark.parametrize("size", [600, 3000])
def test_an_explosive_chain_is_refused(size):
    with pytest.raises(ModelError, match="beyond the range"):
        chain(size, 2).query(size - 1)
    with pytest.raises(ModelError, match="beyond the range"):
        dict(chain(size, 2).marginals())
