"""A discrete chain with a reading at each step: right answers, and work in proportion to length."""

from collections import Counter

import numpy as np
import pytest

import bnet
from bnet import CPT, BayesianNetwork, GaussianCPD, MultinomialCPD, _jit

START, MOVE = np.array([0.6, 0.4]), np.array([[0.9, 0.1], [0.2, 0.8]])
MEANS, STDS = np.array([-1.0, 1.0]), np.array([1.0, 1.5])
SIGNS = np.array([[0.7, 0.3], [0.2, 0.8]])
KINDS = ["gaussian", "gaps", "discrete", "counts"]


def chain(steps, kind):
    """The network, its findings, and their likelihoods: a row for each step, of ones for a gap."""
    rng = np.random.default_rng(0)
    nodes = [CPT(0, [0, 1], START), *(CPT(t, [0, 1], MOVE, [t - 1]) for t in range(1, steps))]
    evidence, likelihoods = {}, np.ones((steps, 2))
    for t in range(steps):
        name, sign, value = f"y{t}", int(rng.integers(2)), rng.normal()
        if kind == "discrete":
            nodes.append(CPT(name, [0, 1], SIGNS, [t]))
            evidence[name], likelihoods[t] = sign, SIGNS[:, sign]
        elif kind == "counts":
            nodes.append(MultinomialCPD(name, [0, 1], SIGNS, [t]))
            evidence[name], likelihoods[t] = {sign: 2}, SIGNS[:, sign] ** 2
        else:
            nodes.append(GaussianCPD(name, MEANS, STDS, [t]))
            if kind == "gaussian" or t % 3:
                densities = np.exp(-(((value - MEANS) / STDS) ** 2) / 2) / STDS / np.sqrt(2 * np.pi)
                evidence[name], likelihoods[t] = value, densities
    return BayesianNetwork(nodes), evidence, likelihoods


def shares(weights):
    return weights / weights.sum(axis=-1, keepdims=True)


def forward_backward(likelihoods):
    """Each step's posterior given all the readings but its own."""
    before, after = [START], [np.ones(2)]
    for early, late in zip(likelihoods[:-1], likelihoods[:0:-1], strict=True):
        before.append(shares((before[-1] * early) @ MOVE))
        after.append(shares(MOVE @ (late * after[-1])))
    return shares(np.array(before) * after[::-1])


@pytest.mark.parametrize("kind", KINDS)
def test_marginals_equal_the_forward_backward_recursion(kind, tier):
    net, evidence, likelihoods = chain(60, kind)
    found, expected = net.marginals(evidence), shares(forward_backward(likelihoods) * likelihoods)
    np.testing.assert_allclose([found[t].table for t in range(60)], expected)
    if kind in ("gaussian", "gaps"):
        means = [evidence.get(f"y{t}", expected[t] @ MEANS) for t in range(60)]
        np.testing.assert_allclose([found[f"y{t}"].mean for t in range(60)], means)


@pytest.mark.parametrize("kind", KINDS)
def test_influence_equals_the_recursion_without_each_reading(kind, tier):
    net, evidence, likelihoods = chain(40, kind)
    found = bnet.influence(net, 20, evidence)
    priors, given_others = forward_backward(np.ones((40, 2))), forward_backward(likelihoods)
    assert set(found) == set(evidence)
    for name, effect in found.items():
        t, others = int(name[1:]), likelihoods.copy()
        others[t] = 1
        conflict = np.log2((priors[t] @ likelihoods[t]) / (given_others[t] @ likelihoods[t]))
        assert effect.without.table == pytest.approx(shares(forward_backward(others) * others)[20])
        assert effect.conflict == pytest.approx(conflict)


QUESTIONS = {
    "marginals": lambda net, evidence: net.marginals(evidence),
    "influence": lambda net, evidence: bnet.influence(net, 5, evidence),
    "query": lambda net, evidence: (net.query(5, evidence), net.query("y6", evidence)),
    "map_query": lambda net, evidence: net.map_query(None, evidence),
    "sample": lambda net, evidence: net.sample(2, evidence, seed=0),
    "value_of_information": lambda net, evidence: bnet.value_of_information(net, 5, evidence),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("question", QUESTIONS)
def test_a_longer_chain_takes_no_more_passes(question, kind, monkeypatch):
    calls, for_work = Counter(), _jit.Kernel.for_work

    def counting(kernel, turns):
        calls[steps] += 1
        return for_work(kernel, turns)

    monkeypatch.setattr(_jit.Kernel, "for_work", counting)
    for steps in (100, 400):
        with _jit.forced("compiled"):
            QUESTIONS[question](*chain(steps, kind)[:2])
    assert 0 < calls[400] < 2 * calls[100]
