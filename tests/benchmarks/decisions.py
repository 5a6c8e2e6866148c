"""Solving decision networks, beside pyAgrum: python -m tests.benchmarks.decisions

Each side starts from a model in memory that it has not solved before.
"""

import pickle

import numpy as np
import pyagrum as gum
from pyagrum import influence_diagram

import bnet
from tests.benchmarks import harness
from tests.decisions.diagrams import stages


def to_pyagrum(model):
    peer = influence_diagram.InfluenceDiagram()
    for name in model:
        if name in model.utilities:
            peer.addUtilityNode(gum.LabelizedVariable(name, "", 1))
        else:
            add = peer.addDecisionNode if name in model.decisions else peer.addChanceNode
            add(gum.LabelizedVariable(name, "", len(model.states(name))))
    for node in model.nodes:
        for parent in reversed(node.parents):
            peer.addArc(parent, node.variable)
        if isinstance(node, bnet.Utility):
            peer.utility(node.variable).fillWith(node.values.tolist())
        elif not isinstance(node, bnet.Decision):
            peer.cpt(node.variable).fillWith(np.ravel(node.rows).tolist())
    return peer


def times(model, repeats, must_remember=True):
    """The seconds of pyAgrum and of bnet."""
    peer, order = to_pyagrum(model), list(model.decisions)

    def theirs():
        inference = influence_diagram.ShaferShenoyLIMIDInference(peer)
        if must_remember:
            inference.addNoForgettingAssumption(order)
        inference.makeInference()
        return inference.MEU()["mean"]

    copies = [pickle.loads(pickle.dumps(model)) for _ in range(repeats)]
    their_time, expected = harness.best_time(theirs, repeats)
    our_time, found = harness.best_time(lambda: copies.pop().solve().expected_utility, repeats)
    assert np.isclose(found, expected, rtol=1e-9), (model, found, expected)
    return np.array([their_time, our_time])


def main():
    options = harness.arguments(__doc__, repeats=5)
    seed, repeats = options.seed, options.repeats
    files = sorted(harness.data_folder().glob("corpus/*/*_id.*"))
    bnet.warmup()
    harness.print_header("Model", "pyAgrum", "bnet", "Ratio")
    with harness.one_thread():
        gum.setNumberOfThreads(1)
        rows = {
            f"{len(files)} published files": sum(times(bnet.load(f), repeats) for f in files),
            "6 partly observed stages": times(stages(6, seed, False, options=2), repeats),
            # Memory is of no use here, and pyAgrum does not finish if it is given any.
            "100 observed stages": times(stages(100, seed), repeats, must_remember=False),
        }
    for name, (theirs, ours) in rows.items():
        harness.print_row(name, *map(harness.duration, (theirs, ours)), f"{theirs / ours:.1f}")


if __name__ == "__main__":
    main()
