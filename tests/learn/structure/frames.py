"""Seeded frames whose true graphs are known."""

import numpy as np
import pandas as pd

from bnet import DAG
from tests.networks import random_network

HYBRID = DAG("kind -> size; kind -> x -> z <- y; z -> w <- size")


def discrete(seed, rows=600, size=6):
    """A random network with zeros and one-state variables, and a sample of it."""
    net = random_network(seed, size)
    return net, net.sample(rows, seed=seed)


def hybrid(seed=0, rows=3000):
    rng = np.random.default_rng(seed)
    kind = rng.integers(3, size=rows)
    size = (rng.random(rows) < 0.2 + 0.3 * kind).astype(int)
    x, y = kind + rng.normal(size=rows), rng.normal(size=rows)
    z = x - y + rng.normal(size=rows)
    w = 2 * size + (0.5 + size) * z + rng.normal(size=rows)
    labels = {"kind": np.array(list("abc"))[kind], "size": np.array(["s", "l"])[size]}
    return pd.DataFrame({**labels, "x": x, "y": y, "z": z, "w": w})


def linear(dag, rows, seed=0, coefficient=None):
    """Gaussian columns, with slopes of 0.3 to 1 in either sign unless a `coefficient` is given."""
    rng, columns = np.random.default_rng(seed), {}
    for node in dag.topological_order:
        columns[node] = rng.normal(size=rows)
        for parent in dag.parents(node):
            slope = coefficient or rng.uniform(0.3, 1) * rng.choice([-1, 1])
            columns[node] += slope * columns[parent]
    return pd.DataFrame(columns)[list(dag.nodes)]


def with_gaps(frame, share, seed=0):
    return frame.mask(np.random.default_rng(1000 + seed).random(frame.shape) < share)


def random_dag(seed, size, density=0.35):
    """Nodes 0, 1, ..., whose numbers do not tell their order."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(size).tolist()
    pairs = [(a, b) for place, a in enumerate(order) for b in order[place + 1 :]]
    return DAG([pair for pair in pairs if rng.random() < density], range(size))


def changed_by_one_edge(dag):
    """Each DAG that is one addition, removal or reversal away."""
    edges = set(dag.edges)
    for a in dag.nodes:
        for b in dag.nodes:
            if (a, b) in edges:
                rest = DAG(edges - {(a, b)}, dag.nodes)
                yield rest
                if a not in rest.ancestors(b):
                    yield DAG([*rest.edges, (b, a)], dag.nodes)
            elif a != b and b not in dag.ancestors(a):
                yield DAG(edges | {(a, b)}, dag.nodes)
