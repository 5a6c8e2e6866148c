"""Single questions on generated networks, and with every kind of evidence, beside pyAgrum."""

from functools import partial

import numpy as np

import bnet
from tests.benchmarks import harness, queries

# Variables, states, the most parents, and how far back they may lie.
SHAPES = {
    "deep": (1000, 3, 2, 4),
    "wide": (1000, 3, 1, 1000),
    "many states": (40, 40, 2, 3),
    "many parents": (40, 2, 12, 14),
}


def generated(size, states, most_parents, reach, random):
    labels = [f"s{state}" for state in range(states)]
    nodes = []
    for child in range(size):
        # The wide network hangs from its first ten variables.
        earlier = np.arange(max(child - reach, 0), child if reach < size else min(child, 10))
        parents = [f"v{each}" for each in random.permutation(earlier)[:most_parents]]
        rows = random.dirichlet(np.ones(states), states ** len(parents))
        nodes.append(bnet.CPT(f"v{child}", labels, rows, parents))
    return bnet.BayesianNetwork(nodes)


def as_set(states, drawn, random):
    return bnet.OneOf(*(state for state in states if state == drawn or random.random() < 0.5))


def as_likelihood(states, drawn, random):
    return bnet.Likelihood({state: random.random() + (state == drawn) for state in states})


def workloads(random):
    for name, shape in SHAPES.items():
        net = generated(*shape, random)
        for percent in 0, 15, 50:
            yield f"{name}, {percent}%", net, queries.draw_cases(net, percent / 100, 10, random)
    for name in "alarm", "andes":
        net = harness.real_network(name)
        for kind, soften in {"sets": as_set, "likelihoods": as_likelihood}.items():
            cases = [
                (target, {v: soften(net.states(v), state, random) for v, state in found.items()})
                for target, found in queries.draw_cases(net, 0.15, 30, random)
            ]
            yield f"{name}, {kind}", net, cases


def underflowing(random):
    """Evidence too improbable for doubles, beside a fifth as many findings, which are not."""
    net = generated(3000, 3, 1, 3000, random)
    harness.print_header("wide, 3,000 variables", "ln P(evidence)", "posterior", "marginals")
    for percent in 10, 50:
        cases = queries.draw_cases(net, percent / 100, 5, random)
        cases = [("v0", {v: s for v, s in found.items() if int(v[1:]) >= 10}) for _, found in cases]
        times = [
            queries.time_cases(partial(queries.our_work, net, t), cases)[0]
            for t in queries.PEER_ENGINES
        ]
        log_probability = f"{net.log_probability(cases[0][1]):.0f}"
        harness.print_row(f"{percent}% observed", log_probability, *map(harness.duration, times))


def main():
    random = np.random.default_rng(harness.arguments(__doc__).seed)
    bnet.warmup()
    queries.report("network, evidence", workloads(random), list(queries.PEER_ENGINES))
    underflowing(random)


if __name__ == "__main__":
    with harness.one_thread():
        main()
