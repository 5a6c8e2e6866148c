"""Linear Gaussian queries beside pgmpy, and the growth of Gaussian and hybrid networks."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from bnet import CPT, BayesianNetwork, GaussianCPD, influence, warmup
from tests.benchmarks.harness import (
    arguments,
    best_time,
    duration,
    one_thread,
    print_header,
    print_row,
)


def random_gaussian(rng, size, most_parents):
    nodes = []
    for child in range(size):
        parents = rng.permutation(child)[: rng.integers(1, most_parents + 1)]
        coefficients = {f"x{p}": rng.normal(0, 0.8) / np.sqrt(len(parents)) for p in parents}
        nodes.append(GaussianCPD(f"x{child}", rng.normal(), rng.uniform(0.5, 2), (), coefficients))
    return BayesianNetwork(nodes)


def to_pgmpy(net):
    from pgmpy.factors.continuous import LinearGaussianCPD
    from pgmpy.models import LinearGaussianBayesianNetwork

    peer = LinearGaussianBayesianNetwork(list(net.dag.edges))
    for node in net.nodes:
        beta = [node.intercepts[0], *node.coefficients[0]]
        peer.add_cpds(LinearGaussianCPD(node.variable, beta, node.stds[0], list(node.parents)))
    return peer


def beside_pgmpy(rng, size, most_parents, cases):
    """Each case observes a fresh 15%. pgmpy has one call for both tasks."""
    net = random_gaussian(rng, size, most_parents)
    peer, totals = to_pgmpy(net), np.zeros(3)
    for _ in range(cases):
        target, *observed = rng.permutation(net.variables)[: 1 + size * 15 // 100].tolist()
        evidence = {name: rng.normal() for name in observed}
        totals += one_case(net, peer, target, evidence)
    theirs, one, every = totals / cases
    print_row(
        f"{size:,} nodes, up to {most_parents} parents",
        duration(theirs),
        *(f"{duration(ours)} ({theirs / ours:.1f}x)" for ours in (one, every)),
    )


def one_case(net, peer, target, evidence):
    frame = pd.DataFrame([evidence])
    theirs, (names, means, covariance) = best_time(lambda: peer.predict_probability(frame))
    one, answer = best_time(lambda: moments(net.query(target, evidence)))
    every, answers = best_time(lambda: all_moments(net, evidence))
    expected = np.column_stack([means[0], covariance.diagonal()])
    # pgmpy rounds the joint distribution to eight decimals.
    assert_allclose(answer, expected[names.index(target)], atol=1e-5)
    assert_allclose([answers[name] for name in names], expected, atol=1e-5)
    return theirs, one, every


def moments(posterior):
    return posterior.mean, posterior.variance


def all_moments(net, evidence):
    answers = net.marginals(evidence).items()
    return {name: moments(each) for name, each in answers if hasattr(each, "variance")}


def random_walk(rng, size):
    """Observed only at its end, so that the whole chain is one group."""
    steps = [GaussianCPD(i, 0, 1, (), {i - 1: 1}) for i in range(1, size)]
    return [GaussianCPD(0, 0, 1), *steps], {size - 1: rng.normal()}


def switched_walk(rng, size):
    """A walk with a reading of every step, whose drift one discrete variable chooses."""
    steps = size // 2
    nodes = [CPT("drift", ["down", "flat", "up"], [0.3, 0.4, 0.3]), GaussianCPD(0, 0, 1)]
    nodes += [GaussianCPD(i, [-0.01, 0, 0.01], 1, "drift", {i - 1: 1}) for i in range(1, steps)]
    nodes += [GaussianCPD(f"y{i}", 0, 1, (), {i: 1}) for i in range(steps)]
    return nodes, {f"y{i}": y for i, y in enumerate(rng.normal(size=steps).cumsum().tolist())}


def hidden_markov(rng, size):
    """A discrete chain with a Gaussian reading of every step, and one reading to predict."""
    steps, stay = size // 2, [[0.9, 0.1], [0.1, 0.9]]
    nodes = [CPT("s0", ["a", "b"], [0.5, 0.5])]
    nodes += [CPT(f"s{i}", ["a", "b"], stay, [f"s{i - 1}"]) for i in range(1, steps)]
    nodes += [GaussianCPD(i, [-1, 1], 1, [f"s{i}"]) for i in range(steps)]
    return nodes, {i: rng.normal() for i in range(1, steps)}


def growth(rng, build, size):
    nodes, evidence = build(rng, size)
    net = BayesianNetwork(nodes)
    one, answer = best_time(lambda: moments(net.query(0, evidence)))
    every, answers = best_time(lambda: all_moments(net, evidence))
    assert_allclose(answers[0], answer, rtol=1e-7)
    if build is random_walk:
        assert_allclose(answer, (evidence[size - 1] / size, 1 - 1 / size), rtol=1e-7)
    print_row(
        build.__name__.replace("_", " "),
        f"{size:,}",
        *(f"{duration(each)} ({duration(each / size)} a node)" for each in (one, every)),
    )


def smoothing(rng, steps):
    """With every reading observed, which is checked against taking one back by hand."""
    nodes, evidence = hidden_markov(rng, 2 * steps)
    net, evidence = BayesianNetwork(nodes), evidence | {0: 0.5}
    every, answers = best_time(lambda: net.marginals(evidence))
    why, effects = best_time(lambda: influence(net, "s1", evidence), 1)
    assert_allclose(answers["s1"].table, net.query("s1", evidence).table, rtol=1e-7)
    del evidence[0]
    assert_allclose(effects[0].without.table, net.query("s1", evidence).table, rtol=1e-7)
    print_row(
        f"{steps:,}",
        *(f"{duration(each)} ({duration(each / steps)} a step)" for each in (every, why)),
    )


def main():
    options = arguments(__doc__, cases=30, sizes=[1000, 10_000, 100_000])
    rng = np.random.default_rng(options.seed)
    warmup()
    with one_thread():
        print_header("Linear Gaussian network", "pgmpy", "query", "marginals, each read out")
        for size, most_parents in [(10, 3), (100, 3), (100, 30), (300, 3)]:
            beside_pgmpy(rng, size, most_parents, options.cases)
        print_header("Network", "Nodes", "query", "marginals, each read out")
        for build in (random_walk, switched_walk, hidden_markov):
            for size in options.sizes:
                growth(rng, build, size)
        print_header("Steps, each with a Gaussian reading", "marginals", "influence")
        for size in options.sizes:
            smoothing(rng, size)


if __name__ == "__main__":
    main()
