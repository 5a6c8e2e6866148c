"""Compiling everything at once, by asking a tiny question of each kernel."""

from itertools import product

import numpy as np

from bnet import _jit
from bnet.diagnosis.sensitivity import sensitivity
from bnet.engine.annealing import annealed_order
from bnet.engine.rows_words import WordLogs
from bnet.engine.workspace import Workspace
from bnet.formats.examples import example
from bnet.independence.testing import independence_test
from bnet.learn.families import Family
from bnet.learn.parameters import fit
from bnet.learn.scores import score
from bnet.learn.statistics import word_counts
from bnet.learn.structure import learn_structure
from bnet.model.network import BayesianNetwork

_ROWS = 300  # enough to be scored in blocks


def warmup() -> None:
    """Compile every kernel now, or load it from the cache, so that no later call pauses.

    Without this, a kernel runs as plain Python until there is enough work to pay for compiling.
    Call it when a server starts, or before timing anything.

    Examples
    --------
    >>> import bnet
    >>> bnet.warmup()
    """
    with _jit.forced("compiled"):
        net = example("asia")
        _ask(net)
        _use_data(net)
        _use_hybrid()
        _use_sparse_counts()


def _ask(net: BayesianNetwork) -> None:
    net.map_query()
    net.sample(1, {"xray": "yes"}, seed=0)
    net.dag.d_separated("asia", "smoke")
    sensitivity(net, "lung", "yes")

    # Only heavy plans come by these two.
    space = Workspace(net._inference.engine.model)
    space.asked = net._inference.engine.variables
    space.make_plan()
    annealed_order(space, sweeps=1)
    space.drop_impossible_states(entries=1)


def _use_data(net: BayesianNetwork) -> None:
    frame = net.sample(_ROWS, seed=0).astype(str)
    net.predict_proba(frame, "lung")
    score(net.dag, frame)
    learn_structure(frame)
    learn_structure(frame, "pc")
    frame["number"] = np.arange(_ROWS) % 2
    independence_test(frame, "smoke", "number", method="permutation", permutations=1)


def _use_hybrid() -> None:
    import pandas as pd

    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((_ROWS, 3)), columns=["x", "y", "z"])
    frame["kind"] = random.choice(["a", "b"], _ROWS)
    learn_structure(frame)
    frame["text"] = [{"word": 1}] * _ROWS
    net = fit("z <- kind -> x -> y; kind -> text", frame, kinds={"text": "multinomial"})
    fit("x -> y", {"x": [0.5, 1.5, 3.5, None], "y": [1.5, 0.5, 2.5, 1.0]}, tolerance=1)
    net.query("x", {"y": 1})
    net.marginals({"y": 1})
    net.predict_proba(frame, "kind")


def _use_sparse_counts() -> None:
    """Sparse matrices are read as they are, so each usual type is compiled: counts and flags."""
    from scipy.sparse import csr_array

    family, first = Family("text", "multinomial", ("word",), {}), np.zeros(1, np.int64)
    for index, count in product([np.int32, np.int64], [np.int64, np.float64, np.uint8]):
        counts = csr_array((np.ones(1, count), np.zeros(1, index), np.arange(2, dtype=index)))
        word_counts(family, counts, first, None)
        WordLogs(np.ones((1, 1))).of(counts, first)
