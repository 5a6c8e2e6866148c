"""Inference and EM over time, against hmmlearn and pyagrum.ktbn, and growth with the steps."""

import logging
from functools import partial

import numpy as np

import bnet
from bnet import CPT, Previous
from tests.benchmarks import harness
from tests.temporal.models import hidden_markov


def compare(title, ours, theirs, repeats):
    own, peer = (harness.best_time(each, repeats)[0] for each in (ours, theirs))
    harness.print_row(title, harness.duration(own), harness.duration(peer), f"{peer / own:.1f}x")


def against_hmmlearn(states, gaussian, options):
    model, peer = hidden_markov(states, options.seed, gaussian)
    frame = model.sample(options.steps, seed=options.seed)[["x"]]
    data = np.array(frame["x"].tolist())[:, None]
    effort = {"restarts": 1, "max_iterations": options.iterations, "tolerance": 0}
    peer.set_params(n_iter=options.iterations)
    tasks = {
        "filter": (lambda: model.filter(frame, "z"), peer.score),  # Its forward pass alone.
        "smooth": (lambda: model.smooth(frame, "z"), peer.predict_proba),
        "decode": (lambda: model.most_probable(frame, "z"), peer.decode),
        "EM": (lambda: bnet.fit(model, frame, alpha=0, hidden="z", **effort), peer.fit),
    }
    for task, (ours, theirs) in tasks.items():
        title = f"{task}, {states} states, {'Gaussian' if gaussian else 'discrete'} readings"
        compare(title, ours, partial(theirs, data), 1 if task == "EM" else options.repeats)


def against_pyagrum(chains, options):
    """Hidden chains of three states, each driven by the one before and with a reading."""
    import pyagrum as gum
    from pyagrum import ktbn

    random, peer = np.random.default_rng(options.seed), ktbn.KTBN(2)
    first, step = [], []

    def node(name, parents, slices):
        rows = random.dirichlet(np.ones(3), 3 ** len(parents))
        for time in slices:
            for parent, lag in reversed(parents):
                peer.addArc(parent, time - lag, name, time)
            peer.cpt(name, time).fillWith(rows.ravel().tolist())
        names = [Previous(parent) if lag else parent for parent, lag in parents]
        return CPT(name, range(3), rows if parents else rows[0], names)

    for at in range(chains):
        for name in f"z{at}", f"x{at}":
            peer.add(gum.RangeVariable(name, "", 0, 2))
        driver = [(f"z{at - 1}", 0)] * bool(at)
        first.append(node(f"z{at}", driver, [0]))
        step += [
            node(f"z{at}", [(f"z{at}", 1), *driver], [1]),
            node(f"x{at}", [(f"z{at}", 0)], [0, 1]),
        ]
    model = bnet.TemporalNetwork(first=first, step=step)
    frame = model.sample(options.slices, seed=options.seed).filter(like="x")
    cells = [(name, time, int(cell)) for name in frame for time, cell in enumerate(frame[name])]

    def theirs():
        inference = ktbn.KTBNInference(peer)
        for cell in cells:
            inference.addObservation(*cell)
        inference.addTarget("z0")
        inference.makeInference(len(frame))
        return [inference.posterior("z0", time).tolist() for time in range(len(frame))]

    np.testing.assert_allclose(model.smooth(frame, "z0"), theirs(), atol=1e-9)
    title = f"smooth {2 * chains} variables, {options.slices:,} slices"
    compare(title, lambda: model.smooth(frame, "z0"), theirs, options.repeats)


def main():
    options = harness.arguments(__doc__, steps=100_000, slices=5000, iterations=10, repeats=3)
    logging.disable(logging.WARNING)
    bnet.warmup(hidden_markov(2, 0, gaussian=True)[0])
    harness.print_header("task", "bnet", "hmmlearn", "speed")
    for gaussian in False, True:
        for states in 4, 32:
            against_hmmlearn(states, gaussian, options)
    harness.print_header("task", "bnet", "pyagrum.ktbn", "speed")
    for chains in 2, 4:
        against_pyagrum(chains, options)
    harness.print_header("steps", "smooth")
    model, _ = hidden_markov(4, options.seed)
    for steps in 10**4, 10**5, 10**6:
        frame = model.sample(steps, seed=options.seed)[["x"]]
        seconds, _ = harness.best_time(partial(model.smooth, frame, "z"), options.repeats)
        harness.print_row(f"{steps:,}", harness.duration(seconds))


if __name__ == "__main__":
    with harness.one_thread():
        main()
