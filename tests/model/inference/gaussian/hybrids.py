"""Seeded random hybrid networks, and their answers by enumeration and dense conditioning."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from bnet import BayesianNetwork, GaussianCPD
from tests.networks import joint_table, random_network


def random_hybrid(seed, discrete=3, continuous=7):
    """Discrete v0, v1, ... and Gaussian x0, x1, ..., in shuffled order."""
    rng = np.random.default_rng(seed)
    base = random_network(seed, discrete, states=(1, 2, 2, 3))
    nodes = list(base.nodes)
    for child in range(continuous):
        switches = [base.variables[at] for at in rng.permutation(discrete)[: rng.integers(3)]]
        shape = [len(base.states(switch)) for switch in switches]
        parents = rng.permutation(child)[: rng.integers(4)]
        coefficients = {f"x{parent}": rng.normal(size=shape) for parent in parents}
        intercept, std = rng.normal(size=shape), rng.uniform(0.5, 2, shape)
        nodes.append(GaussianCPD(f"x{child}", intercept, std, switches, coefficients))
    return BayesianNetwork([nodes[at] for at in rng.permutation(len(nodes))])


def random_evidence(net, seed, share=0.35):
    rng = np.random.default_rng(seed + 1000)
    discrete = discrete_part(net)
    joint = joint_table(discrete)
    drawn = np.unravel_index(rng.choice(joint.size, p=joint.ravel()), joint.shape)
    values = {v: net.states(v)[at] for v, at in zip(discrete.variables, drawn, strict=True)}
    values |= {v: float(rng.normal(0, 2)) for v in gaussian_names(net)}
    return {v: value for v, value in values.items() if rng.random() < share}


def gaussian_names(net):
    return [node.variable for node in net.nodes if isinstance(node, GaussianCPD)]


def discrete_part(net):
    return BayesianNetwork([node for node in net.nodes if not isinstance(node, GaussianCPD)])


def dense_posterior(net, states, evidence):
    """The log density of the Gaussian evidence, and all means and covariances, given `states`."""
    names = gaussian_names(net)
    slopes, intercepts, stds = np.zeros((len(names), len(names))), [], []
    for at, node in enumerate(net[name] for name in names):
        labels = tuple(states[parent] for parent in node.discrete_parents)
        row = list(product(*node.parent_states.values())).index(labels)
        slopes[at, [names.index(p) for p in node.continuous_parents]] = node.coefficients[row]
        intercepts.append(node.intercepts[row])
        stds.append(node.stds[row])
    total = np.linalg.inv(np.eye(len(names)) - slopes)
    mean, covariance = total @ intercepts, (total * stds) @ (total * stds).T
    seen = [at for at, name in enumerate(names) if name in evidence]
    if not seen:
        return 0.0, mean, covariance
    values, block = np.array([evidence[names[at]] for at in seen]), covariance[np.ix_(seen, seen)]
    gain = np.linalg.solve(block, covariance[seen]).T
    log_density = multivariate_normal.logpdf(values, mean[seen], block)
    return log_density, mean + gain @ (values - mean[seen]), covariance - gain @ covariance[seen]


class Enumerated(NamedTuple):
    log_probability: float
    weights: np.ndarray  # one axis for each discrete variable
    means: np.ndarray  # assignments x Gaussian variables
    covariances: np.ndarray

    @property
    def mean(self):
        return self.weights.ravel() @ self.means

    @property
    def covariance(self):
        spread = self.means - self.mean
        outer = spread[:, :, None] * spread[:, None]
        return np.tensordot(self.weights.ravel(), self.covariances + outer, 1)


def enumerated(net, evidence):
    discrete = discrete_part(net)
    joint = joint_table(discrete)
    parts = []
    for prior, labels in zip(joint.flat, product(*map(net.states, discrete)), strict=True):
        states = dict(zip(discrete, labels, strict=True))
        log_density, mean, covariance = dense_posterior(net, states, evidence)
        possible = prior > 0 and all(evidence.get(v, s) == s for v, s in states.items())
        parts.append((np.log(prior) + log_density if possible else -np.inf, mean, covariance))
    logs, means, covariances = map(np.array, zip(*parts, strict=True))
    total = logsumexp(logs)
    return Enumerated(total, np.exp(logs - total).reshape(joint.shape), means, covariances)
