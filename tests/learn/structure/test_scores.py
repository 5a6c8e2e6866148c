from itertools import combinations
from math import comb, lgamma, log, log2, pi

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet import DAG, DataError, ModelError, UnknownNameError
from bnet.learn.structure.criteria import Criterion
from bnet.learn.structure.scorer import Scorer, toggled
from tests.learn.structure import frames

METHODS = ["bic", "aic", "bdeu", "k2", "log_likelihood"]
SOIL = {"soil": ["dry"] * 3 + ["wet"] * 5, "crop": ["bad", "bad", "ok", "bad"] + ["ok"] * 4}


def test_scores_of_a_small_table_have_their_closed_forms():
    fit = 2 * log(2 / 8) + 2 * log(1 / 8) + 4 * log(4 / 8)

    def dirichlet(counts, each):
        cells = sum(lgamma(count + each) - lgamma(each) for count in counts)
        return cells + lgamma(2 * each) - lgamma(sum(counts) + 2 * each)

    expected = {
        "log_likelihood": fit,
        "aic": fit - 3,
        "bic": fit - 1.5 * log(8),
        "mdl": fit - 1.5 * log(8) - log(2),  # One of two possible arrows
        "k2": dirichlet([3, 5], 1) + dirichlet([2, 1], 1) + dirichlet([1, 4], 1),
        "bdeu": dirichlet([3, 5], 2) + dirichlet([2, 1], 1) + dirichlet([1, 4], 1),
    }
    for method, value in expected.items():
        assert bnet.score("soil -> crop", SOIL, method, equivalent_sample_size=4) == pytest.approx(
            value
        )
    bits = bnet.description_length("soil -> crop", SOIL)
    assert (bits.model, bits.data, bits.parameters) == pytest.approx((5.5, 14, 3))
    assert bits.total == pytest.approx(-expected["mdl"] / log(2))
    assert bnet.score("soil -> crop", SOIL, "mdl", penalty=3) == pytest.approx(
        expected["bic"] - 3 * log(2)
    )


@pytest.mark.filterwarnings("ignore")
def test_scores_match_pgmpy():
    peer = pytest.importorskip("pgmpy.structure_score")

    def total(scorer, dag):
        return sum(scorer.local_score(node, dag.parents(node)) for node in dag.nodes)

    for seed in range(3):
        net, frame = frames.discrete(seed, rows=150)
        states = {name: list(net.states(name)) for name in net.variables}
        scorers = [peer.BIC, peer.AIC, peer.BDeu, peer.K2, peer.LogLikelihood]
        for method, scorer in zip(METHODS, scorers, strict=True):
            expected = total(scorer(frame.astype(object), state_names=states), net.dag)
            if method == "k2":
                # pgmpy adds ln (states - 1)! for each combination of parents that never occurs.
                for node in filter(lambda node: node.parents, net.nodes):
                    unseen = len(node.rows) - len(frame[list(node.parents)].drop_duplicates())
                    expected -= unseen * lgamma(len(node.states))
            assert bnet.score(net, frame, method) == pytest.approx(expected, rel=1e-10)
    frame, dag = frames.hybrid(rows=200)[["x", "y", "z", "w"]], DAG("x -> z <- y; z -> w")
    assert bnet.score(dag, frame) == pytest.approx(total(peer.BICGauss(frame), dag), rel=1e-10)


@pytest.mark.parametrize("seed", range(6))
def test_equivalent_graphs_tie(seed):
    net, frame = frames.discrete(seed)
    numbers = pd.DataFrame(np.random.default_rng(seed).random((50, 6)).cumsum(axis=1))
    numbers.columns = frame.columns
    dag = DAG([(f"v{a}", f"v{b}") for a, b in frames.random_dag(seed, 6, 0.5).edges], net.variables)
    twins = [other for other in frames.changed_by_one_edge(dag) if other.is_equivalent(dag)]
    assert twins
    for twin in twins:
        for method in "mdl", "bic", "aic", "bdeu", "log_likelihood":
            assert bnet.score(twin, frame, method) == pytest.approx(bnet.score(dag, frame, method))
        assert bnet.score(twin, numbers) == pytest.approx(bnet.score(dag, numbers))


def test_hybrid_score_is_that_of_the_fitted_network():
    frame = frames.hybrid()
    fitted = bnet.fit(frames.HYBRID, frame, alpha=0).log_likelihood(frame).sum()
    assert bnet.score(frames.HYBRID, frame, "log_likelihood") == pytest.approx(fitted)
    parameters = 2 + 3 + 3 * 2 + 2 + 4 + 2 * 3  # kind, size, x, y, z, w
    bits = bnet.description_length(frames.HYBRID, frame)
    assert bits.parameters == parameters
    assert bits.edges == pytest.approx(log2(comb(6 * 5, 6)))
    assert (bits.total - bits.edges) * log(2) == pytest.approx(parameters * log(3000) / 2 - fitted)


def test_gaussian_score_follows_units_and_ignores_offsets():
    frame = frames.hybrid()
    moved = frame.assign(x=frame["x"] + 1e9, z=frame["z"] * 1e-30)
    expected = bnet.score(frames.HYBRID, frame) + 3000 * log(1e30)
    assert bnet.score(frames.HYBRID, moved) == pytest.approx(expected, abs=1e-3)


def test_one_row_for_each_combination_earns_nothing():
    values = np.random.default_rng(0).normal(size=50)
    frame = {"id": [f"r{row}" for row in range(50)], "x": values}
    expected = -25 * (log(2 * pi * values.var()) + 1) - 50 * log(50)
    assert bnet.score("id -> x", frame, "log_likelihood") == pytest.approx(expected)


def test_a_table_too_large_to_hold_is_scored_from_its_rows():
    frame = pd.DataFrame(np.random.default_rng(0).integers(2, size=(100, 80)))
    complete = DAG(list(combinations(range(80), 2)))
    # No two rows are alike, so the complete graph gives each the probability 1/100.
    assert bnet.score(complete, frame, "log_likelihood") == pytest.approx(-100 * log(100))


def test_a_network_declares_states_that_the_data_lacks():
    net = bnet.BayesianNetwork([bnet.CPT("soil", ["dry", "wet", "icy"], [0.3, 0.3, 0.4])])
    assert bnet.description_length(net, SOIL).parameters == 2
    assert bnet.description_length(net.dag, SOIL).parameters == 1


def test_gaps_are_averaged_over_and_are_not_a_state():
    frame = {name: [*cells, *[None] * 8] for name, cells in SOIL.items()}
    expected = 2 * bnet.score("soil -> crop", SOIL, "log_likelihood")
    assert bnet.score("soil -> crop", frame, "log_likelihood") == pytest.approx(expected)
    assert bnet.description_length("soil -> crop", frame).parameters == 3


@pytest.mark.parametrize("method", ["bic", "bdeu"])
def test_losing_rows_to_an_idle_parent_does_not_pay(method):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        a, idle = rng.integers(2, size=(2, 5000))
        frame = pd.DataFrame({"a": a, "b": a ^ (rng.random(5000) < 0.1), "idle": idle})
        frame = frames.with_gaps(frame, 0.3, seed)
        graphs = ["a -> b; idle", "a -> b <- idle", "a; b; idle"]
        true, *others = (bnet.score(graph, frame, method) for graph in graphs)
        assert true > max(others)


@pytest.mark.parametrize("gaps", [0, 0.15])
@pytest.mark.parametrize("method", METHODS)
def test_all_changes_at_once_equal_each_alone(method, gaps, tier):
    frame = frames.discrete(1, rows=3000, size=12)[1].assign(wide=np.arange(3000) % 50)
    if method not in ("bdeu", "k2"):
        frame = frame.join(frames.hybrid())
    data = bnet.Dataset(frames.with_gaps(frame, gaps), {"wide": "categorical"})
    columns = [data[name] for name in data.columns if len(data[name].states) != 1]
    at_once, alone = (Scorer(columns, Criterion(method, 3000)) for _ in range(2))
    last = len(columns) - 1
    for child, parents in [(0, ()), (3, (1, 2)), (last, ()), (last, (0, last - 1))]:
        allowed = np.array([c.is_discrete or not columns[child].is_discrete for c in columns])
        allowed[child] = False
        scores = at_once.toggled_scores(child, parents, allowed)
        assert scores[child] == pytest.approx(alone.score(child, parents), abs=alone.tolerance)
        scores[child] = -np.inf
        assert np.isfinite(scores).sum() >= allowed.sum() - 1
        assert (scores[~allowed] == -np.inf).all()
        for node in np.flatnonzero(np.isfinite(scores)).tolist():
            expected = alone.score(child, toggled(parents, node))
            assert scores[node] == pytest.approx(expected, abs=alone.tolerance)


@pytest.mark.parametrize("blur", [0, 1e-9, 1e-5, 1e-2, 1])
def test_changes_to_a_nearly_collinear_family_lose_no_digits(blur, tier):
    x, y, noise, other = np.random.default_rng(0).normal(size=(4, 300))
    groups = ["a", "b"] * 147 + ["one", "two", "two", "three", "three", "three"]
    frame = {"x": x + 1e6, "near": x + blur * noise, "y": y, "sum": x + y + blur * other}
    data = bnet.Dataset({**frame, "flat": np.full(300, 0.1), "group": groups})
    scorer = Scorer([data[name] for name in data.columns], Criterion("bic", 300))
    for child, parents in [(1, ()), (3, (0,)), (3, (0, 1)), (3, (0, 2, 5)), (4, (0,))]:
        changes = [parents if node == child else toggled(parents, node) for node in range(6)]
        expected = [scorer.score(child, changed) for changed in changes]
        scores = scorer.toggled_scores(child, parents, np.ones(6, bool))
        assert scores == pytest.approx(expected, abs=scorer.tolerance)


@pytest.mark.parametrize(
    ("dag", "frame", "options", "error", "words"),
    [
        ("soil", SOIL, {"method": "bdue"}, UnknownNameError, "'bdeu'"),
        ("soil", SOIL, {"method": "bdeu", "equivalent_sample_size": 0}, ModelError, "positive"),
        ("soil -> crops", SOIL, {}, DataError, "no column for 'crops'"),
        ("soil <-> crop", SOIL, {}, ModelError, "unobserved"),
        ("x", {"x": [0.5, 1.5]}, {"method": "k2"}, DataError, "Gaussian: 'x'"),
        ("x -> a", {"x": [0.5, 1.5], "a": ["y", "n"]}, {}, ModelError, "gaussian parent 'x'"),
        ("a -> b", {"a": ["y", None], "b": [None, "y"]}, {}, DataError, "No row has both"),
        ("x", {"x": [np.nan] * 3}, {"kinds": "gaussian"}, DataError, "no values in 'x'"),
        ("x", {"x": [1e300, -1e300, 0.5]}, {}, DataError, "too large"),
        ("x", {"x": np.zeros(0)}, {"kinds": "gaussian"}, DataError, "no rows"),
    ],
)
def test_bad_input_is_named(dag, frame, options, error, words):
    with pytest.raises(error, match=words):
        bnet.score(dag, frame, **options)
