import pickle
import pickletools

import numpy as np
import pytest

import bnet
from bnet import CPT, BayesianNetwork, GaussianCPD, MultinomialCPD, NoisyMax

ROWS = np.random.default_rng(0).dirichlet(np.ones(3), (2, 2)) * 1.001
PARENTS = [CPT("a", ["no", "yes"], [0.3, 0.7]), CPT("b", [True, False], [0.1, 0.9])]
NODES = [
    CPT("x", [0, 1, 2], ROWS, ["a", "b"]),
    CPT("x", [0, 1, 2], {"yes": ROWS[0, 0], "no": ROWS[0, 1]}, ["a"]),
    GaussianCPD("x", 1, 0),
    GaussianCPD("x", 1, 2, ["a", "b"], {"g": 3}),
    GaussianCPD("x", ROWS[..., 0], ROWS[..., 1].ravel(), ["a", "b"], {"g": 3}),
    GaussianCPD("x", {"yes": 1, "no": 2}, 1, ["a"]),
    MultinomialCPD("x", ["u", "v", "w"], ROWS, ["a", "b"], length=4),
    NoisyMax("x", [0, 1, 2], {"a": {"yes": ROWS[0, 0]}, "b": ROWS[1]}, ROWS[0, 1]),
    NoisyMax.noisy_or("x", {"a": 0.3, "b": 0.6}, leak=0.1),
]


def private_names(pickled):
    words = {word for _, word, _ in pickletools.genops(pickled) if isinstance(word, str)}
    return {word for word in words if word.startswith("_")} - {"_reconstruct", "_frombuffer"}


@pytest.mark.parametrize("node", NODES)
def test_a_node_comes_back_the_same_inside_a_network_and_outside(node):
    others = [*PARENTS, GaussianCPD("g", 0, 1)]
    net, copy = BayesianNetwork([*others, node]), pickle.loads(pickle.dumps(node))
    assert copy == node
    assert BayesianNetwork([*others, copy]) == net == pickle.loads(pickle.dumps(net))
    net.marginals()
    assert not private_names(pickle.dumps(net))


def test_a_fitted_network_keeps_its_report():
    net = bnet.fit("a -> b", {"a": ["u", "v", None], "b": ["u", "v", "v"]})
    assert not private_names(pickle.dumps(net))
    copy = pickle.loads(pickle.dumps(net))
    assert copy == net
    assert (copy.objectives, copy.log_likelihoods) == (net.objectives, net.log_likelihoods)
