"""How time and memory grow with a network's size."""

import multiprocessing
import os
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

import bnet
from bnet.budget import format_bytes
from tests.benchmarks import harness

SHAPES = {
    "chain": lambda child, _: [child - 1],
    "star": lambda *_: [0],
    "tree": lambda child, random: [int(random.integers(child))],
    "chain under a hub": lambda child, _: sorted({0, child - 1}),
}


def build(shape, size, seed):
    random = np.random.default_rng(seed)
    rows = random.dirichlet([1, 1], (size, 4))
    parents = [[], *(SHAPES[shape](child, random) for child in range(1, size))]
    return bnet.BayesianNetwork(
        bnet.CPT(child, ["on", "off"], rows[child, : 2 ** len(each)], each)
        for child, each in enumerate(parents)
    )


def measure(shape, size, seed):
    """The seconds to build and first ask, then for each question.

    Each repeat observes other variables, so that no size gains by a kept plan.
    """

    def build_and_ask():
        net = build(shape, size, seed)
        net.query(1)
        return net

    seconds, net = harness.best_time(build_and_ask, 2)
    questions = [
        partial(net.query, size - 1),
        net.marginals,
        partial(net.map_query, None),
    ]
    cases = [dict.fromkeys(range(first, size, 10), "on") for first in range(2, 7)]
    times = [
        median(harness.best_time(partial(question, case), 1)[0] for case in cases)
        for question in questions
    ]
    return [seconds, *times]


def resident_growth(shape, size, seed):
    """The bytes that a new process gains by building a network and asking for all marginals."""
    bnet.warmup()
    before = resident()
    answer = (net := build(shape, size, seed)).marginals({3: "on"})
    assert len(answer) == len(net)
    return resident() - before


def resident():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def main():
    options = harness.arguments(__doc__, shapes=list(SHAPES))
    bnet.warmup()
    harness.print_header("network", "build", "query", "marginals", "explanation", "memory")
    for shape in options.shapes:
        for size in 10_000, 100_000:
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                memory = pool.apply(resident_growth, (shape, size, options.seed))
            times = measure(shape, size, options.seed)
            cells = [*map(harness.duration, times), format_bytes(memory)]
            harness.print_row(f"{shape}, {size:,}", *cells)


if __name__ == "__main__":
    main()
