from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet import DAG, learn_structure
from bnet.stats.stepwise import RIDGE, blank_regression, restart, sweep
from tests.learn.structure import frames


def test_sweeps_in_and_out_give_the_residuals_of_least_squares():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 7)) @ rng.normal(size=(7, 7))
    values = (values - values.mean(axis=0)) / values.std(axis=0)
    correlations, fit = values.T @ values / 200 + RIDGE * np.eye(7), blank_regression(7, 6)

    def left(predictors):
        chosen = values[:, sorted(predictors)]
        return np.var(values[:, 0] - chosen @ np.linalg.lstsq(chosen, values[:, 0])[0])

    restart(fit, correlations, 0)
    predictors = set()
    for column in rng.integers(1, 7, 40).tolist():
        foreseen = fit.variances[0] - fit.rows[0, column] ** 2 / fit.variances[column]
        sweep(fit, correlations, column)
        predictors ^= {column}
        assert [foreseen, fit.variances[0]] == pytest.approx([left(predictors)] * 2, rel=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_the_best_of_all_graphs_is_found(seed, tier):
    data = bnet.Dataset(frames.linear(frames.random_dag(seed, 4, 0.7), 300, seed))
    graphs = {
        frozenset(edges)
        for order in permutations(range(4))
        for size in range(7)
        for edges in combinations(combinations(order, 2), size)
    }
    assert len(graphs) == 543
    classes = {DAG(edges, range(4)).cpdag() for edges in graphs}
    best = max(bnet.score(each.to_dag(), data, "mdl") for each in classes)
    assert bnet.score(learn_structure(data), data, "mdl") == pytest.approx(best)


@pytest.mark.parametrize("seed", range(3))
def test_a_dense_graph_is_found(seed):
    truth = frames.random_dag(seed, 30, 0.3)
    data = bnet.Dataset(frames.linear(truth, 20_000, seed))
    assert bnet.score(learn_structure(data), data, "mdl") >= bnet.score(truth, data, "mdl") - 1e-4


@pytest.mark.parametrize("rows", [1, 2, 7, 400])
def test_constants_copies_and_sums_get_no_spare_edges(rows, tier):
    x, y, other = np.random.default_rng(0).normal(size=(3, rows))
    frame = pd.DataFrame({"x": x, "y": y, "other": other + 1e9, "flat": 1.5})
    frame = frame.assign(twice=2 * x, thrice=3e-20 * x, total=x + y)
    dag = learn_structure(frame, kinds="gaussian")
    assert not dag.markov_blanket("flat")
    assert np.isfinite(bnet.fit(dag, frame, kinds="gaussian").log_likelihood(frame)).all()
    if rows > 100:
        assert len(dag.edges) == 4
        assert not dag.markov_blanket("other")
