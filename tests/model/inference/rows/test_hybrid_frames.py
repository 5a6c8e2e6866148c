"""Scoring frames on networks with Gaussian and count nodes."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array, csr_matrix
from scipy.special import softmax
from scipy.stats import multinomial, norm

import bnet
from bnet import CPT, BayesianNetwork, GaussianCPD, MultinomialCPD
from bnet.data.coded import CodedRows
from tests.model.inference.gaussian.hybrids import (
    discrete_part,
    enumerated,
    gaussian_names,
    random_hybrid,
)
from tests.model.inference.rows.cases import findings, messy_frame

K = CPT("k", ["a", "b"], [0.3, 0.7])
X = GaussianCPD("x", [0, 2], [1, 3], ["k"])
TEXT = MultinomialCPD("text", ["u", "v", "w"], [[0.5, 0.5, 0], [0.2, 0.3, 0.5]], ["k"])
SMALL = BayesianNetwork([K, X, TEXT])


def exact(net, frame, without=None):
    with np.errstate(invalid="ignore", divide="ignore"):
        return [enumerated(net, evidence) for evidence in findings(frame, without)]


@pytest.mark.parametrize("seed", range(12))
def test_answers_match_dense_conditioning(seed, method):
    lone = [GaussianCPD("lone", 1, 2, ["v1"]), GaussianCPD("apart", 1, 2)]
    net = BayesianNetwork([*random_hybrid(seed, continuous=5).nodes, *lone])
    frame = messy_frame(net, 12, seed)
    logs = [row.log_probability for row in exact(net, frame)]
    assert_allclose(net.log_likelihood(frame), logs, atol=1e-9)
    axis = discrete_part(net).variables.index("v1")
    posteriors = [np.einsum(row.weights, range(3), [axis]) for row in exact(net, frame, "v1")]
    assert_allclose(net.predict_proba(frame, "v1", impossible="missing"), posteriors, atol=1e-9)
    at = seed % len(gaussian_names(net))
    target = gaussian_names(net)[at]
    means = [row.mean[at] for row in exact(net, frame, target)]
    assert_allclose(net.predict(frame, target, impossible="missing"), means, atol=1e-9)


def test_a_network_without_discrete_variables(method):
    net = BayesianNetwork([GaussianCPD("x", 0, 1), GaussianCPD("y", 1, 2, coefficients={"x": 3})])
    frame = pd.DataFrame({"y": [4, None, -12]})
    assert_allclose(net.predict(frame, "x"), [9 / 13, 0, -3], atol=1e-12)
    assert_allclose(net.log_likelihood(frame), np.nan_to_num(norm.logpdf(frame.y, 1, 13**0.5)))
    assert len(net.predict(frame[:0], "x")) == 0


def test_a_constant_allows_only_its_value(method):
    net, frame = SMALL.do({"x": 1.5}), pd.DataFrame({"x": [1.5, 2, None]})
    assert net.log_likelihood(frame).tolist() == [0, -np.inf, 0]
    assert net.predict(frame, "x").tolist() == [1.5] * 3
    with pytest.raises(bnet.ImpossibleEvidenceError, match=r"row 1.*x=2\.0"):
        net.predict(frame, "k")


def test_an_outlier_that_says_nothing_does_not_swamp_the_other_features(method):
    net = BayesianNetwork([K, X, GaussianCPD("flat", 0, 1e-6, ["k"])])
    frame = pd.DataFrame({"x": [1, 1, None], "flat": [1e5, 0, 1e5]})
    joint = K.table * norm.pdf(1, [0, 2], [1, 3])
    assert_allclose(net.predict_proba(frame, "k"), [joint / joint.sum()] * 2 + [K.table])
    assert_allclose(net.log_likelihood(frame)[0], -5e21)


def test_observed_switches_keep_a_long_hidden_chain_within_reach():
    switches = [CPT(f"s{i}", ["a", "b"], [0.5, 0.5]) for i in range(40)]
    steps = [
        GaussianCPD(f"x{i}", [0, 1], 1, [f"s{i}"], {f"x{i - 1}": 1} if i else {}) for i in range(40)
    ]
    net = BayesianNetwork(switches + steps)
    frame = net.sample(6, seed=0)[[node.variable for node in switches]]
    frame.iloc[0, 0] = None
    expected = (frame == "b").sum(axis=1) + frame.isna().sum(axis=1) / 2
    assert_allclose(net.predict(frame, "x39"), expected)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_a_column_of_texts(make, method):
    frame = make({"text": [{"u": 1, "v": 2, "w": 0}, None, {"w": 1}], "x": [0.5, 1.0, None]})
    counts = np.array([[1, 2, 0], [0, 0, 0], [0, 0, 1]])
    joint = K.table * [multinomial.pmf(each, each.sum(), TEXT.rows) for each in counts]
    joint[:2] *= norm.pdf([[0.5], [1]], [0, 2], [1, 3])
    assert_allclose(SMALL.predict_proba(frame, "k"), joint / joint.sum(axis=1, keepdims=True))
    assert_allclose(SMALL.log_likelihood(frame), np.log(joint.sum(axis=1)))


def test_bad_texts_name_their_row():
    frame = pd.DataFrame({"text": [{"u": 1}, {"w": 1, "z": 1}], "k": ["a", "a"]})
    with pytest.raises(bnet.DataError, match=r"row 1.*'z' is not a word"):
        SMALL.predict(frame, "x")
    with pytest.raises(bnet.ImpossibleEvidenceError, match=r"row 1.*text=\{'w'"):
        SMALL.predict(frame, "x", unknown="missing")
    with pytest.raises(bnet.DataError, match=r"row 0.*mapping from word to count"):
        SMALL.predict({"text": ["u v"]}, "k")


def test_targets_that_have_no_such_answer():
    with pytest.raises(bnet.ModelError, match="use predict"):
        SMALL.predict_proba({"k": ["a"]}, "x")
    with pytest.raises(bnet.ModelError, match="MultinomialCPD"):
        SMALL.predict({"k": ["a"]}, "text")


def texts(counts):
    return CodedRows((), [], (), [], {"text": counts}, rows=counts.shape[0])


@pytest.mark.parametrize("matrix", [np.array, csr_array, csr_matrix])
def test_count_matrices_of_long_texts(matrix, method, tier):
    rng = np.random.default_rng(0)
    words, counts = rng.dirichlet(np.ones(9), 6), rng.poisson(1, (7, 9)) * 500
    classes = CPT("k", range(6), np.full(6, 1 / 6))
    net = BayesianNetwork([classes, MultinomialCPD("text", range(9), words, ["k"])])
    rows, joint = texts(matrix(counts)), counts @ np.log(words.T)
    assert_allclose(net._scorer.posteriors(rows, "k"), softmax(joint, axis=1), atol=1e-12)
    logs = net._scorer.posteriors(rows, "k", log=True)
    assert_allclose(logs, joint - np.logaddexp.reduce(joint, axis=1, keepdims=True), atol=1e-9)
    for bad in (-counts, counts * np.nan, counts[:, 1:]):
        with pytest.raises(bnet.DataError, match="counts of 'text'"):
            net._scorer.posteriors(texts(matrix(bad)), "k")
