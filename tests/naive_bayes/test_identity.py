"""The classifier is its network: every row gets the answer of a single query."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import sparse

import bnet

KINDS = ["categorical", "gaussian", "bernoulli", "multinomial"]


def column(kind, rng, y):
    if kind == "categorical":
        return np.array(["red", "green", "blue"], object)[(y + rng.integers(2, size=len(y))) % 3]
    if kind == "gaussian":
        return rng.normal(y, 1 + y) * 10.0 ** rng.integers(-3, 4)
    if kind == "bernoulli":
        return 1.0 * (rng.random(len(y)) < 0.2 + 0.2 * y)
    return rng.poisson(1 + rng.random(4)[y] * 3).astype(float)


def sample(kinds, seed, gaps, rows=30):
    rng = np.random.default_rng(seed)
    y = rng.integers(rng.integers(2, 5), size=rows)
    X = pd.DataFrame({f"x{at}": column(kind, rng, y) for at, kind in enumerate(kinds)})
    return X.mask(rng.random(X.shape) < gaps), y


def evidence(clf, cells):
    found = {}
    for (name, kind), cell in zip(clf.kinds_.items(), cells, strict=True):
        if pd.isna(cell):
            continue
        if kind == "multinomial":
            found.setdefault("counts", {})[name] = cell
        else:
            found[name] = cell if kind == "gaussian" or isinstance(cell, str) else int(cell)
    return found


def assert_is_its_network(clf, X, rows):
    net, target = clf.network_, clf.target_
    answers = (clf.predict(X), clf.predict_proba(X), clf.predict_log_proba(X))
    for cells, label, posterior, logs in zip(rows, *answers, strict=True):
        findings = evidence(clf, cells)
        assert net.map_query([target], findings)[target] == label
        np.testing.assert_allclose(posterior, net.query(target, findings).table, atol=1e-10, rtol=0)
        np.testing.assert_allclose(np.exp(logs), posterior, atol=1e-10, rtol=0)


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from(KINDS), min_size=1, max_size=6),
    st.integers(0, 10_000),
    st.sampled_from([0, 0.3]),
    st.sampled_from([0, 0.5, 1]),
)
@example(["categorical"] * 3, 1, 0.3, 0)
@example(["gaussian"] * 3, 2, 0.3, 0)
@example(["bernoulli"] * 6, 3, 0.3, 0)
@example(["multinomial"] * 3, 4, 0.3, 0)
@example(KINDS * 2, 5, 0.3, 1)
def test_predictions_are_the_networks_answers(tier, kinds, seed, gaps, alpha):
    X, y = sample(kinds, seed, gaps)
    clf = bnet.NaiveBayes(kinds=dict(zip(X, kinds, strict=True)), alpha=alpha).fit(X, y)
    assert_is_its_network(clf, X, X.to_numpy(object))


@pytest.mark.parametrize("alpha", [0, 1])
@pytest.mark.parametrize("kinds", [["bernoulli"] * 8, ["multinomial"] * 4, KINDS[1:] * 2])
def test_sparse_rows_get_the_networks_answers(kinds, alpha):
    X, y = sample(kinds, 0, 0.2, rows=16)
    matrix = sparse.csr_array(X.to_numpy())
    clf = bnet.NaiveBayes(kinds=dict(enumerate(kinds)), alpha=alpha).fit(matrix, y)
    assert_is_its_network(clf, matrix, X.to_numpy(object))


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.float32])
@pytest.mark.parametrize("kind", KINDS)
def test_arrays_get_the_networks_answers(kind, dtype, tier):
    rng = np.random.default_rng(0)
    X, y = rng.choice([0, 1, 3], (12, 4)).astype(dtype), np.arange(12) % 3
    clf = bnet.NaiveBayes(kinds=kind).fit(X, y)
    rows = np.minimum(X, 1) if kind == "bernoulli" else X
    assert_is_its_network(clf, rows, rows.tolist())


def test_codes_that_training_never_saw_are_gaps_in_short_and_long_arrays():
    clf = bnet.CategoricalNB().fit(np.array([[0, 1], [2, 0], [2, 1]]), list("abb"))
    X = np.array([[code, 1] for code in (1, 3, 4, -1, 0.5, 1e30, np.inf, np.nan)])
    expected = clf.network_.query(clf.target_, {1: 1}).table
    for rows in X, X.repeat(200_000 // len(X) + 1, axis=0):
        np.testing.assert_allclose(clf.predict_proba(rows) / expected, 1)


def awkward(seed):
    """Classes of many rows, of one and of none, and features with few values, one, or gaps."""
    X, y = sample(["categorical", "gaussian", "gaussian", "bernoulli"], seed, 0.2)
    y[0], X.loc[0, "x1"] = 7, 2.5
    X["steady"], X["same"], X["zero"] = np.where(y == 0, 1.5, X["x2"]), 0.1, "only"
    X["unseen"] = X["x1"].mask(y == 1)
    X["text"] = [{"tea": row % 3, "ice": 1 + label} for row, label in enumerate(y.tolist())]
    kinds = dict.fromkeys(X, "gaussian") | {"x0": "categorical", "zero": "categorical"}
    return X, y, kinds | {"x3": "bernoulli", "text": "multinomial"}


def assert_same_nodes(first, second):
    assert (first.variables, first.dag) == (second.variables, second.dag)
    for ours, theirs in zip(first.nodes, second.nodes, strict=True):
        assert type(ours) is type(theirs)
        for name in "states", "words", "length", "parent_states":
            assert getattr(ours, name, None) == getattr(theirs, name, None)
        numbers = "parameters" if isinstance(ours, bnet.GaussianCPD) else "rows"
        np.testing.assert_allclose(getattr(ours, numbers), getattr(theirs, numbers), rtol=1e-10)


@pytest.mark.parametrize("batches", [1, 4])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(("alpha", "class_alpha"), [(1, 0), (0, 0), (0.3, 2)])
@pytest.mark.parametrize("seed", range(3))
def test_the_network_is_what_fit_learns(seed, alpha, class_alpha, is_weighted, batches):
    X, y, kinds = awkward(seed)
    weights = (1 + np.arange(len(y))) % 4 * 0.75 if is_weighted else np.ones(len(y))
    classes = [*np.unique(y).tolist(), 9]
    clf = bnet.NaiveBayes(kinds=kinds, alpha=alpha, class_alpha=class_alpha)
    for rows in np.array_split(np.arange(len(y)), batches):
        clf.partial_fit(X.iloc[rows], y[rows], classes, weights[rows])
    learnt = bnet.fit(
        bnet.DAG([("class", name) for name in X]),
        X.assign(**{"class": pd.Categorical(y, classes)}),
        dict.fromkeys(X, alpha) | {"class": class_alpha},
        weights=weights,
        kinds=kinds | {"x3": "categorical"},
    )
    assert_same_nodes(clf.network_, learnt)


@pytest.mark.parametrize("alpha", [0, 1])
def test_a_wide_star_is_the_same_network_bit_for_bit(alpha, tier):
    X, y = sample(["categorical", "gaussian"] * 40, 1, 0.1)
    X.iloc[y == 0, 1] = 3.0
    clf = bnet.NaiveBayes(alpha=alpha, class_alpha=alpha).fit(X, y)
    assert clf.network_ == bnet.fit(clf.network_.dag, X.assign(**{"class": y}), alpha)


def test_boolean_flags_have_boolean_states():
    X = pd.DataFrame({"wet": [True, False, True], "cold": [1, 0, 0]})
    net = bnet.BernoulliNB().fit(X, list("abb")).network_
    assert repr([net.states("wet"), net.states("cold")]) == "[(False, True), (0, 1)]"


def test_the_network_survives_a_file(tmp_path):
    X, y = sample(KINDS, 0, 0.2)
    net = bnet.NaiveBayes(kinds=dict(zip(X, KINDS, strict=True))).fit(X, y).network_
    bnet.save(net, tmp_path / "star.json")
    assert bnet.load(tmp_path / "star.json") == net


def test_a_classifier_is_drawn_as_its_star():
    X, y = sample(KINDS, 0, 0)
    clf = bnet.NaiveBayes(kinds=dict(zip(X, KINDS, strict=True))).fit(X, y)
    picture = bnet.draw(clf)
    assert repr(picture) == "<Picture of 5 nodes and 4 edges>"
    assert all(name in picture.source for name in ("class", "x0", "x1", "x2", "counts"))
    assert bnet.draw(clf, {"x0": "red"}).source != picture.source
