"""Plans stay cheap: against version 0.1.0 on real networks, and against min-fill on random ones."""

import json
from itertools import combinations
from math import prod

import numpy as np
import pytest

from bnet import CPT, BayesianNetwork
from tests.engine.plan_costs import RELEASED, childless, cost, costs, likelihoods

CEILINGS = json.loads(RELEASED.read_text())
ANNEALED = 5e7  # operations, above which the order may have come from annealing, by chance


@pytest.mark.parametrize("name", CEILINGS)
def test_real_networks(name, data_folder):
    for found, ceiling in zip(costs(data_folder / name), CEILINGS[name], strict=True):
        slack = 1.1 if ceiling[0] < ANNEALED else 4
        assert np.all(np.array(found) <= slack * np.array(ceiling)), (found, ceiling)


def min_fill_cliques(net, kept):
    """The sizes of the cliques that the textbook's greedy elimination makes."""
    linked = {variable: set() for variable in net}
    for node in net.nodes:
        for one, other in combinations([*node.parents, node.variable], 2):
            linked[one].add(other)
            linked[other].add(one)
    while len(linked) > 1:
        variable = min(
            linked.keys() - {kept},
            key=lambda v: (sum(b not in linked[a] for a, b in combinations(linked[v], 2)), v),
        )
        neighbours = linked.pop(variable)
        for each in neighbours:
            linked[each] = linked[each] - {variable} | neighbours - {each}
        yield prod(len(net.states(each)) for each in (variable, *neighbours))


@pytest.mark.parametrize("seed", range(12))
def test_random_networks(seed):
    random = np.random.default_rng(seed)
    sizes, nodes = random.integers(2, 5, random.integers(30, 70)).tolist(), []
    for child, size in enumerate(sizes):
        parents = random.permutation(child)[: random.integers(1, 4)].tolist()
        rows = random.dirichlet(np.ones(size), prod(sizes[parent] for parent in parents))
        nodes.append(CPT(child, range(size), rows, parents))
    net = BayesianNetwork(nodes)
    cliques, entries = list(min_fill_cliques(net, 0)), sum(node.rows.size for node in nodes)
    operations, memory = cost(net, 0, likelihoods(net, childless(net)))
    # A bucket takes a few products, and a product needs its operands beside it.
    assert operations <= 3 * (sum(cliques) + entries)
    assert memory <= 8 * 3 * (max(cliques) + entries) + 2**17
