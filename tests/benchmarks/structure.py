"""Learning a structure: time, score and distance from the true graph, beside the peers.

The columns are shuffled, since the order of a file can give away the directions. Distances are
between CPDAGs. A peer is stopped after --limit seconds: raise it to fill every cell.

pyAgrum learns only from a CSV file, and writes one when it is given a frame. Its first time counts
writing and reading that file, of integer codes, which is its quickest. The "loaded" time is of its
search alone, beside ours on a `Dataset`. Its hill climbing is plain; ours also tries turning edges.

FLOP runs at its recommended penalty, without restarts, on random linear Gaussian graphs with slopes
of 0.2 to 1 in either sign. Those times, and the bootstrap's, are CPU times.
"""

import gc
import multiprocessing
import tempfile
import time
from itertools import product
from pathlib import Path
from typing import NamedTuple

import flopsearch
import numpy as np
import pyagrum as gum
from causallearn.search.ConstraintBased.PC import pc

import bnet
from bnet.graph.pdag import PDAG
from tests.benchmarks import harness
from tests.benchmarks.harness import best_time, duration, print_header, print_row

LEVEL = 0.01


class Run(NamedTuple):
    """`seconds` are from the frame, and `search_seconds` from data that is already coded."""

    graph: object
    seconds: float
    search_seconds: float


def codes_of(frame):
    return frame.apply(lambda column: column.cat.codes)


def pyagrum(frame, method, folder):
    codes, file = codes_of(frame), str(Path(folder, "rows.csv"))
    start = time.perf_counter()
    codes.to_csv(file, index=False)  # As pyAgrum does with a frame, but leaving nothing behind.
    learner = gum.BNLearner(file)
    learner.setNumberOfThreads(1)
    if method == "hill_climb":
        learner.useGreedyHillClimbing().useScoreBIC().useNoPrior()
    elif method == "pc":
        learner.usePC().useG2Test().setPCAlpha(LEVEL)
    loaded = time.perf_counter()
    arcs = learner.learnDAG().arcs()
    end = time.perf_counter()
    edges = [tuple(map(learner.nameFromId, arc)) for arc in arcs]
    return Run(bnet.DAG(edges, frame.columns), end - start, end - loaded)


def causal_learn(frame, *_):
    codes, names = codes_of(frame).to_numpy(), frame.columns
    seconds, result = best_time(lambda: pc(codes, LEVEL, "gsq", show_progress=False), 1)
    marks = result.G.graph  # At the row's end of an edge: -1 for a tail, 1 for an arrowhead.
    arrows, lines = (marks == -1) & (marks.T == 1), (marks != 0) & (marks == marks.T)
    return Run(
        PDAG(*(names.to_numpy()[np.argwhere(m)] for m in (arrows, lines)), names), seconds, seconds
    )


def peer(function, frame, method, limit):
    """The best of a few runs in another process, or None if one takes too long."""
    runs = []
    with (
        tempfile.TemporaryDirectory() as folder,
        multiprocessing.get_context("fork").Pool(1) as pool,
    ):
        while len(runs) < 3 and sum(run.seconds for run in runs) < 0.6:
            try:
                runs.append(pool.apply_async(function, (frame, method, folder)).get(limit))
            except multiprocessing.TimeoutError:
                return None
    return Run(runs[0].graph, min(r.seconds for r in runs), min(r.search_seconds for r in runs))


def ours(frame, method):
    data = bnet.Dataset(frame)
    options = {"method": method, "score": "bic" if method == "hill_climb" else None}
    seconds, dag = best_time(lambda: bnet.learn_structure(frame, **options), 3)
    return Run(dag, seconds, best_time(lambda: bnet.learn_structure(data, **options), 3)[0])


def beside(own, other, limit, part="seconds"):
    if other is None:
        return f"over {limit:g} s"
    theirs = getattr(other, part)
    return f"{duration(theirs)} ({theirs / getattr(own, part):.1f}x)"


def distance(run, truth):
    return "" if run is None else run.graph.distance(truth)


def hill_climbing(cases, limit):
    print_header(
        "Hill climbing, BIC", "bnet", "pyAgrum", "bnet, coded", "pyAgrum, loaded",
        "Our BIC less theirs", "Distance, bnet", "Distance, pyAgrum",
    )  # fmt: skip
    for title, frame, truth in cases:
        own, other = ours(frame, "hill_climb"), peer(pyagrum, frame, "hill_climb", limit)
        lead = other and f"{bnet.score(own.graph, frame) - bnet.score(other.graph, frame):+,.0f}"
        print_row(
            title, duration(own.seconds), beside(own, other, limit),
            duration(own.search_seconds), beside(own, other, limit, "search_seconds"),
            lead or "", distance(own, truth), distance(other, truth),
        )  # fmt: skip


def compared(heading, method, peers, cases, limit):
    """Each peer's time and distance, and the mean distances over the cases that it finished."""
    print_header(heading, "bnet", *peers, *(f"Distance, {name}" for name in ["bnet", *peers]))
    finished = {name: [] for name in peers}
    for title, frame, truth in cases:
        own = ours(frame, method)
        others = [peer(function, frame, method, limit) for function in peers.values()]
        times = [beside(own, other, limit) for other in others]
        print_row(
            title, duration(own.seconds), *times, *(distance(r, truth) for r in [own, *others])
        )
        for name, other in zip(peers, others, strict=True):
            finished[name] += [(distance(own, truth), distance(other, truth))] if other else []
    for name, pairs in finished.items():
        if pairs:
            mine, theirs = np.mean(pairs, axis=0)
            print(f"\nMean distance in {len(pairs)} cases: bnet {mine:.1f}, {name} {theirs:.1f}.")


def cpu_time(function, *arguments, **options):
    gc.collect()  # A full collection of the peers' modules takes ten times a small search.
    start = time.process_time()
    result = function(*arguments, **options)
    return time.process_time() - start, result


def linear_case(rng, size, degree, rows=1000):
    """Standardised rows, and their graph."""
    is_edge = np.triu(rng.random((size, size)) < degree / (size - 1), 1)
    slopes = is_edge * rng.uniform(0.2, 1, is_edge.shape) * rng.choice([-1, 1], is_edge.shape)
    order = rng.permutation(size)
    slopes = slopes[order][:, order]
    values = rng.normal(size=(rows, size)) @ np.linalg.inv(np.eye(size) - slopes)
    truth = bnet.DAG(map(tuple, np.argwhere(slopes).tolist()), range(size))
    return (values - values.mean(axis=0)) / values.std(axis=0), truth


def gaussian(rng, graphs):
    print_header("Variables, degree", "bnet", "FLOP", "Distance, bnet", "Distance, FLOP")
    for size, degree in product([100, 200], [2, 6, 10]):
        figures = []
        for values, truth in (linear_case(rng, size, degree) for _ in range(graphs)):
            seconds, dag = cpu_time(bnet.learn_structure, values)
            other_seconds, marks = cpu_time(flopsearch.flop, values, 2.0, restarts=0)
            other = PDAG(*(np.argwhere(marks == mark).tolist() for mark in (1, 2)), range(size))
            figures.append([seconds, other_seconds, dag.distance(truth), other.distance(truth)])
        own, theirs, *distances = np.mean(figures, axis=0)
        times = duration(own), f"{duration(theirs)} ({theirs / own:.1f}x)"
        print_row(f"{size}, {degree}", *times, *(f"{each:.1f}" for each in distances))


def noise(rng, frames=5):
    sizes = [10, 60, 300]
    print_header("Most edges in noise: Gaussian, binary", *(f"{size} columns" for size in sizes))

    def most_edges(tables):
        return max(len(bnet.learn_structure(table).edges) for table in tables)

    for rows in 50, 200, 1000, 5000:
        draws = (rng.normal(size=(frames, rows, size)) for size in sizes)
        print_row(f"{rows:,} rows", *(f"{most_edges(d)}, {most_edges(d > 0)}" for d in draws))


def bootstrap(seed):
    net = harness.real_network("alarm")
    seconds, strength = cpu_time(bnet.edge_strength, net.sample(10_000, seed=seed), seed=seed)
    print(
        f"\n200 resamples of 10,000 rows of alarm: {duration(seconds)}; the averaged DAG is at "
        f"distance {strength.dag().distance(net.dag)}."
    )


def main():
    options = harness.arguments(
        __doc__,
        networks=["child", "insurance", "alarm", "hepar2"],
        rows=[10_000, 100_000],
        methods=["hill_climb", "tabu", "pc", "gaussian", "noise", "bootstrap"],
        graphs=5,
        limit=5.0,
    )
    gum.setNumberOfThreads(1)
    bnet.warmup()
    rng, cases = np.random.default_rng(options.seed), []
    for name in options.networks:
        net = harness.real_network(name)
        for rows in options.rows:
            frame = net.sample(rows, seed=options.seed)
            cases.append((f"{name}, {rows:,} rows", frame[rng.permutation(frame.columns)], net.dag))

    if "hill_climb" in options.methods:
        hill_climbing(cases, 3 * options.limit)
    if "tabu" in options.methods:
        compared("Default methods", "tabu", {"pyAgrum's MIIC": pyagrum}, cases, options.limit)
    if "pc" in options.methods:
        peers = {"pyAgrum": pyagrum, "causal-learn": causal_learn}
        compared(f"PC, G test at {LEVEL}", "pc", peers, cases, options.limit)
    if "gaussian" in options.methods:
        gaussian(rng, options.graphs)
    if "noise" in options.methods:
        noise(rng)
    if "bootstrap" in options.methods:
        bootstrap(options.seed)


if __name__ == "__main__":
    with harness.one_thread():
        main()
