"""The E-step against enumeration and dense Gaussian conditioning."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.stats import multinomial

import bnet
from bnet import CPT, BayesianNetwork, Dataset, GaussianCPD, MultinomialCPD
from bnet.data.coded import CodedRows
from bnet.data.schema import Schema
from bnet.learn.parameters.expectation import Expectation
from bnet.learn.parameters.families import family_of
from tests.model.inference.gaussian.hybrids import (
    discrete_part,
    enumerated,
    gaussian_names,
    random_hybrid,
)
from tests.model.inference.rows.cases import findings, forced_method, messy_frame
from tests.networks import joint_table, lamp, random_network, star


@pytest.fixture(params=["blocks", "singly"])
def method(request):
    with forced_method(request.param):
        yield


def coded(net, frame):
    return Schema({name: net[name].domain for name in frame}).read(Dataset(frame))


def families(net):
    domains = {node.variable: node.domain for node in net.nodes}
    return [family_of(node.variable, node.parents, domains) for node in net.nodes]


def family_counts(net, posterior, node):
    axes = [net.variables.index(name) for name in (*node.parents, node.variable)]
    return np.einsum(posterior, range(posterior.ndim), axes).reshape(node.rows.shape)


@pytest.mark.parametrize("seed", range(12))
def test_expected_counts_match_enumeration(seed, method, tier):
    net = random_network(seed, zeros=0.1)
    frame = messy_frame(net, 37, seed)
    weights = np.random.default_rng(seed).choice([0, 0.5, 1, 30], len(frame))
    posterior, log_likelihood, impossible = np.zeros_like(joint_table(net)), 0, []
    for row, evidence in enumerate(findings(frame)):
        fits = [[evidence.get(v, state) == state for state in net.states(v)] for v in net]
        joint, where = np.zeros_like(posterior), np.ix_(*fits)
        joint[where] = joint_table(net)[where]
        if joint.any():
            posterior += weights[row] * joint / joint.sum()
            log_likelihood += weights[row] * np.log(joint.sum())
        elif weights[row]:
            impossible.append(row)

    expected = Expectation(families(net), coded(net, frame), weights).step(net)
    assert expected.impossible.tolist() == impossible
    assert expected.log_likelihood == pytest.approx(log_likelihood, abs=1e-9)
    for node in net.nodes:
        counts = family_counts(net, posterior, node)
        assert_allclose(expected.statistics[node.variable].table, counts, atol=1e-9)


def test_a_plan_serves_parameters_with_other_zeros(method):
    net = lamp()
    frame = pd.DataFrame({"Mains": ["off"] * 6, "Lamp": ["on"] * 6})
    expectation = Expectation(families(net), coded(net, frame))
    assert len(expectation.step(net).impossible) == 6
    other = net.replace(CPT("Lamp", ["on", "off"], [[0.9, 0.1], [0.5, 0.5]], ["Mains"]))
    expected = expectation.step(other)
    assert expected.log_likelihood == pytest.approx(6 * np.log(0.1))
    assert_allclose(expected.statistics["Moth"].table, [[3.6, 2.4], [0, 0]])


def test_rows_that_underflow_count_like_the_others(method):
    net = star(400, 0.999, 0.001)
    opposed, agreed = ["on"] * 200 + ["off"] * 200, ["on"] * 399 + [None]
    frame = pd.DataFrame([opposed, agreed, opposed], columns=net.variables[1:])
    expected = Expectation(families(net), coded(net, frame), np.array([1.0, 5, 2])).step(net)
    assert_allclose(expected.statistics["K"].table, [[5.9, 2.1]])
    assert_allclose(expected.statistics["f399"].table, [[4.995, 0.905], [0, 2.1]])
    agreeing = np.log(0.3) + 399 * np.log(0.999)
    assert expected.log_likelihood == pytest.approx(3 * -1381.7511558631 + 5 * agreeing)


@pytest.mark.parametrize("seed", range(8))
def test_gaussian_moments_match_dense_conditioning(seed, method, tier):
    net = random_hybrid(seed, continuous=5)
    net = BayesianNetwork([*net.nodes, GaussianCPD("lone", 1, 2, ["v1"])])
    frame = messy_frame(net, 14, seed)
    weights = np.random.default_rng(seed).uniform(0.5, 2, len(frame))
    expected = Expectation(families(net), coded(net, frame), weights).step(net)

    with np.errstate(invalid="ignore", divide="ignore"):
        rows = [enumerated(net, evidence) for evidence in findings(frame)]
    rows = [(w, row) for w, row in zip(weights, rows, strict=True) if row.log_probability > -np.inf]
    assert len(rows) + len(expected.impossible) == len(frame)
    assert_allclose(expected.log_likelihood, sum(w * row.log_probability for w, row in rows))
    discrete, names = discrete_part(net), gaussian_names(net)
    assignments = [
        dict(zip(discrete, each, strict=True)) for each in product(*map(net.states, discrete))
    ]
    for node in map(net.__getitem__, names):
        family = [names.index(name) for name in (*node.continuous_parents, node.variable)]
        combinations = list(product(*node.parent_states.values()))
        sums = np.zeros((len(combinations), 1 + len(family), 1 + len(family)))
        for (weight, row), (at, states) in product(rows, enumerate(assignments)):
            mean = np.array([1, *row.means[at, family]])
            second = np.outer(mean, mean) + np.pad(row.covariances[at][family][:, family], (1, 0))
            own = combinations.index(tuple(states[parent] for parent in node.discrete_parents))
            sums[own] += weight * row.weights.flat[at] * second
        moments = expected.statistics[node.variable][0]
        totals = moments.weights[:, None] * moments.means
        assert_allclose(moments.weights, sums[:, 0, 0], atol=1e-9)
        assert_allclose(totals, sums[:, 0, 1:], atol=1e-8)
        squares = moments.roots.mT @ moments.roots + totals[:, :, None] * moments.means[:, None]
        assert_allclose(squares, sums[:, 1:, 1:], atol=1e-7)


def test_parts_add_up_and_a_large_offset_costs_no_digits():
    net = BayesianNetwork([GaussianCPD("x", 1e9, 2), GaussianCPD("y", 0, 1, coefficients={"x": 1})])
    frame = pd.DataFrame({"x": 1e9 + np.array([1, 2, 3, 6]), "y": 1e9 + np.array([0, 2, 4, 6])})
    first, second = (
        Expectation(families(net), coded(net, part)).step(net) for part in (frame[:1], frame[1:])
    )
    moments = (first.statistics["y"] + second.statistics["y"])[0]
    assert_allclose(moments.means - 1e9, [[3, 3]], atol=1e-6)
    assert_allclose(moments.roots.mT @ moments.roots, [[[14, 16], [16, 20]]], rtol=1e-6)


@pytest.mark.parametrize("matrix", [np.array, csr_array])
def test_words_are_shared_among_a_hidden_class(matrix, method):
    words = np.array([[0.5, 0.5, 0], [0.2, 0.3, 0.5]])
    net = BayesianNetwork(
        [CPT("k", ["a", "b"], [0.3, 0.7]), MultinomialCPD("text", list("uvw"), words, ["k"])]
    )
    texts = np.array([[2, 1, 0], [0, 0, 0], [1, 0, 3]])
    joint = np.array([[0.3, 0.7] * multinomial.pmf(text, text.sum(), words) for text in texts])
    rows = CodedRows((), [], (), [], {"text": matrix(texts)}, rows=len(texts))
    expected = Expectation(families(net), rows).step(net)
    assert_allclose(expected.log_likelihood, np.log(joint.sum(axis=1)).sum())
    assert_allclose(expected.statistics["text"].table, (joint.T / joint.sum(axis=1)) @ texts)


@pytest.mark.parametrize("name", ["insurance", "hailfinder", "win95pts"])
@pytest.mark.parametrize("tier", ["compiled"], indirect=True)
def test_plans_that_reuse_memory_count_what_single_rows_count(name, tier, data_folder):
    net, rng = bnet.load(data_folder / "networks" / f"{name}.bif.gz"), np.random.default_rng(0)
    frame = net.sample(70, seed=0).iloc[:, ::2]
    frame = frame.mask((rng.random(frame.shape) < 0.3) & (rng.random(frame.shape[1]) < 0.7))
    results = []
    for way in ("blocks", "singly"):
        with forced_method(way):
            results.append(Expectation(families(net), coded(net, frame)).step(net))
    in_blocks, singly = results
    assert_allclose(in_blocks.log_likelihood, sum(map(net.log_probability, findings(frame))))
    for variable in net:
        assert_allclose(
            in_blocks.statistics[variable].table, singly.statistics[variable].table, atol=1e-10
        )
