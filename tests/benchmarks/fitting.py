"""Sampling, fitting and EM on alarm beside pyAgrum and pgmpy, and their growth."""

import logging
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pyagrum as gum

import bnet
from bnet import _jit
from tests.benchmarks.harness import (
    arguments,
    best_time,
    duration,
    one_thread,
    print_header,
    print_row,
    real_network,
    to_pyagrum,
)

ITERATIONS = 10


def ours(function, repeats=5):
    """`best_time`, once every kernel that the call uses is compiled."""
    with _jit.forced("compiled"):
        function()
    return best_time(function, repeats)


def report(work, mine, peer, theirs, difference):
    print_row(
        work, duration(mine), peer, duration(theirs), f"{theirs / mine:.0f}x", f"{difference:.1g}"
    )


def by_position(frame):
    """A frame whose states are named by position, as in `to_pyagrum`."""
    return pd.DataFrame({name: frame[name].cat.codes for name in frame})


def with_holes(frame, seed):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < 0.2)


def pyagrum_table(peer, node):
    axes = [node.variable, *reversed(node.parents)]
    return peer.cpt(node.variable).reorganize(axes).toarray()


def pyagrum_learner(frame, template):
    learner = gum.BNLearner(frame, template, ["?"])
    learner.setNumberOfThreads(1)
    learner.useSmoothingPrior(1)
    return learner


def to_pgmpy(net):
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    peer = DiscreteBayesianNetwork(net.dag.edges)
    for node in net.nodes:
        sizes = node.table.shape
        peer.add_cpds(TabularCPD(node.variable, sizes[-1], node.rows.T, node.parents, sizes[:-1]))
    return peer


def compare_sampling(net, rows, seed):
    from pgmpy.sampling import BayesianModelSampling

    mine, frame = ours(lambda: net.sample(rows, seed=seed))
    peer, sampler, codes = to_pyagrum(net), BayesianModelSampling(to_pgmpy(net)), by_position(frame)
    gum.initRandom(seed + 1)
    peers = {
        "pyAgrum": lambda: gum.generateSample(peer, rows, with_labels=False)[0],
        "pgmpy": lambda: sampler.forward_sample(rows, seed=seed, show_progress=False, n_jobs=1),
    }
    for name, draw in peers.items():
        theirs, other = best_time(draw, 1)
        shares = (
            (codes[v].value_counts() - other[v].astype(int).value_counts()) / rows for v in net
        )
        report(
            f"sample, {rows:,} rows", mine, name, theirs, max(abs(each).max() for each in shares)
        )


def compare_fitting(net, frame, label):
    from pgmpy.models import DiscreteBayesianNetwork

    mine, fitted = ours(lambda: bnet.fit(net.dag, frame, alpha=0))
    default, _ = ours(lambda: bnet.fit(net.dag, frame))
    theirs, peer = best_time(lambda: DiscreteBayesianNetwork(net.dag.edges).fit(frame))
    differences = []
    for node in fitted.nodes:
        table = peer.get_cpds(node.variable)
        names = [*node.parents, node.variable]
        values = table.values.transpose([table.variables.index(name) for name in names])
        places = [[table.state_names[v].index(s) for s in fitted.states(v)] for v in names]
        differences.append(abs(values[np.ix_(*places)] - node.table).max())
    report(f"fit, {len(frame):,} rows, {label}", mine, "pgmpy", theirs, max(differences))
    print_row(
        "the same, with the default prior",
        duration(default),
        "",
        "",
        f"{theirs / default:.0f}x",
        "",
    )

    template = gum.BayesNet()
    for variable in net:
        template.add(gum.LabelizedVariable(variable, "", list(net.states(variable))))
    template.addArcs(list(net.dag.edges))
    mine, fitted = ours(lambda: bnet.fit(net, frame, alpha=1))
    theirs, peer = best_time(
        lambda: pyagrum_learner(frame, template).learnParameters(template.dag()), 1
    )
    difference = max(abs(pyagrum_table(peer, node) - node.table).max() for node in fitted.nodes)
    report(f"fit, {len(frame):,} rows, {label}", mine, "pyAgrum", theirs, difference)


def pyagrum_em(net, frame, iterations):
    """The seconds that so many iterations take, without reading the frame, and the result."""
    template = to_pyagrum(net)
    learner = pyagrum_learner(by_position(frame).astype(str).replace("-1", "?"), template)
    learner.useEM(1e-12, 0.0)
    learner.EMsetMaxIter(iterations)
    return best_time(lambda: learner.learnParameters(template.dag()), 1)


def compare_em(net, rows, seed):
    """Our time is a whole `fit` over its iterations. pyAgrum's one iteration makes two passes."""
    frame = with_holes(net.sample(rows, seed=seed), seed)
    theirs = pyagrum_em(net, frame, 1)[0] / 2
    # The two start apart, so answers are compared at the end, on a network that pyAgrum finishes.
    # Where it warns of divergence, it has stopped short of the maximum.
    small = bnet.example("asia")
    few = with_holes(small.sample(200, seed=seed), seed)
    peer = pyagrum_em(small, few, 60)[1]
    difference = max(
        abs(pyagrum_table(peer, n) - n.table).max() for n in bnet.fit(small, few, alpha=1).nodes
    )
    for label, cells in [("categorical", frame), ("strings", frame.astype("str"))]:
        mine, fitted = ours(
            lambda c=cells: bnet.fit(net, c, max_iterations=ITERATIONS, tolerance=0), 3
        )
        work = f"EM iteration, {rows:,} rows, 20% missing, {label}"
        report(work, mine / fitted.iterations, "pyAgrum", theirs, difference)


def peak_memory(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def show_growth(net, rows, seed):
    print_header("Work", "Rows", "Time", "Ten times the rows", "Ratio", "Ratio of peak memory")
    large = net.sample(10 * rows, seed=seed)
    holed = with_holes(large[: rows // 2], seed)
    works = [
        ("sample", rows, lambda n: net.sample(n, seed=seed)),
        ("fit", rows, lambda n: bnet.fit(net, large[:n])),
        (
            "EM, 2 iterations",
            rows // 20,
            lambda n: bnet.fit(net, holed[:n], max_iterations=2, tolerance=0),
        ),
    ]
    for name, size, work in works:
        calls = [lambda n=n, work=work: work(n) for n in (size, 10 * size)]
        few, many = (best_time(call, 4)[0] for call in calls)
        least, most = map(peak_memory, calls)
        print_row(
            name,
            f"{size:,}",
            duration(few),
            duration(many),
            f"{many / few:.1f}",
            f"{most / least:.1f}",
        )


def main():
    options = arguments(__doc__, rows=100_000, em_rows=5000, growth_rows=1_000_000)
    warnings.simplefilter("ignore", FutureWarning)
    logging.disable(logging.WARNING)
    gum.setNumberOfThreads(1)
    bnet.warmup()
    net = real_network("alarm")
    with one_thread():
        print_header("Work on alarm", "bnet", "Peer", "Its time", "Ratio", "Largest difference")
        compare_sampling(net, options.rows, options.seed)
        frame = net.sample(options.rows, seed=options.seed)
        compare_fitting(net, frame, "categorical")
        compare_fitting(net, frame.astype("str"), "strings")
        compare_em(net, options.em_rows, options.seed)
        show_growth(net, options.growth_rows, options.seed)


if __name__ == "__main__":
    main()
