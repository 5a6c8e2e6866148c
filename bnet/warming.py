"""Compiling ahead of need, by asking a tiny question of each kernel."""

from itertools import product
from math import inf

import numpy as np

from bnet import _jit
from bnet.budget import limits
from bnet.diagnosis.sensitivity import sensitivity
from bnet.engine.batch.words import WordSums
from bnet.engine.large.annealing import annealed_order
from bnet.engine.model import NO_EVIDENCE, TOTAL
from bnet.engine.plan.constants import with_constants_apart
from bnet.engine.plan.planner import Planner
from bnet.engine.plan.witness import Witnesses
from bnet.formats.examples import example
from bnet.imports import library
from bnet.independence.testing import independence_test
from bnet.learn.parameters.families import Family
from bnet.learn.parameters.fitting import fit
from bnet.learn.parameters.words import WordCounts
from bnet.learn.structure.learning import learn_structure
from bnet.learn.structure.scores import score
from bnet.model.cpt import CPT
from bnet.model.gaussian import GaussianCPD
from bnet.model.multinomial import MultinomialCPD
from bnet.model.network import BayesianNetwork, checked_network
from bnet.temporal.network import TemporalNetwork

_ROWS = 300  # enough to be scored in blocks


def warmup(net: BayesianNetwork | TemporalNetwork | None = None) -> None:
    """Compile now, or load from the cache, so that every later call runs at full speed.

    Without this, code runs as plain Python until it has been compiled in the background.

    Parameters
    ----------
    net
        Compile only what this network's own methods need. By default, everything.

    Examples
    --------
    >>> import bnet
    >>> bnet.warmup(bnet.example("asia"))
    """
    is_temporal = isinstance(net, TemporalNetwork)
    nodes = None if net is None else (net if is_temporal else checked_network(net)).nodes
    with limits(memory=inf, operations=inf), _jit.compiling_all("the engine"):
        asia = example("asia")
        _ask(asia)
        if nodes is None or any(isinstance(node, GaussianCPD) for node in nodes):
            _ask_gaussians()
        if nodes is None or any(isinstance(node, MultinomialCPD) for node in nodes):
            _use_sparse_counts()
        if nodes is None or is_temporal:
            coin = TemporalNetwork(step=[CPT("coin", ["h", "t"], [0.5, 0.5])])
            coin.log_likelihood(coin.sample(1, seed=0))
            if nodes is None or any(isinstance(node, GaussianCPD) for node in nodes):
                TemporalNetwork(step=[GaussianCPD("x", 0, 1)]).smooth({"x": [None]}, "x")
        if nodes is None:
            _learn_categories(asia)
            _learn_hybrid()
            asia.dag.d_separated("asia", "smoke")
            sensitivity(asia, "lung", "yes")


def _ask(net: BayesianNetwork) -> None:
    net.map_query()
    net.sample(1, {"xray": "yes"}, seed=0)
    net.predict_proba(net.sample(_ROWS, seed=0), "lung")
    net.predict_proba({"xray": ["yes"]}, "either")

    # Only heavy plans, kept ones and some zeros come by these.
    engine = net._inference.engine
    planner = Planner(engine.model)
    annealed_order(planner.plan(NO_EVIDENCE, TOTAL, engine.variables), sweeps=1)
    with_constants_apart(planner.draft.kept())
    planner.drop_impossible_states(entries=1)
    Witnesses(engine.model).exists_for(planner.draft, NO_EVIDENCE.findings)


def _ask_gaussians() -> None:
    kind = CPT("kind", ["a", "b"], [0.5, 0.5])
    chain = [GaussianCPD("x", [0, 1], 1, ["kind"]), GaussianCPD("y", 0, 1, [], {"x": 1})]
    net = BayesianNetwork([kind, *chain, GaussianCPD("z", [0, 1], 1, ["kind"])])
    net.query("x", {"y": 1})
    net.marginals({"y": 1})
    net.predict_proba(net.sample(_ROWS, seed=0), "kind")


def _learn_categories(net: BayesianNetwork) -> None:
    frame = net.sample(_ROWS, seed=0).astype(str)
    score(net.dag, frame)
    fit(net, frame)
    learn_structure(frame)
    learn_structure(frame, "pc")
    frame["number"] = np.arange(_ROWS) % 2
    independence_test(frame, "smoke", "number", method="permutation", permutations=1)


def _learn_hybrid() -> None:
    pd = library("pandas")
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((_ROWS, 3)), columns=["x", "y", "z"])
    learn_structure(frame)
    frame["kind"] = random.choice(["a", "b"], _ROWS)
    learn_structure(frame)
    frame["text"] = [{"word": 1}] * _ROWS
    fit("z <- kind -> x -> y; kind -> text", frame, kinds={"text": "multinomial"})
    fit("x -> y", {"x": [0.5, 1.5, 3.5, None], "y": [1.5, 0.5, 2.5, 1.0]}, tolerance=1)


def _use_sparse_counts() -> None:
    """Sparse matrices are read as they are, so each usual type is compiled: counts and flags."""
    csr_array = library("scipy.sparse").csr_array
    family, first = Family(["text"], "multinomial", [("word",)], {}), np.zeros(1, np.int64)
    for index, count in product([np.int32, np.int64], [np.int64, np.float64, np.uint8]):
        counts = csr_array((np.ones(1, count), np.zeros(1, index), np.arange(2, dtype=index)))
        for matrix in counts, counts.toarray():
            WordCounts.of_columns(family, {"text": matrix}, None)
        WordSums(np.ones((1, 1))).of_counts(counts, first)
