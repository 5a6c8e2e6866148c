"""No result depends on the order of rows, on rows of weight zero, or on the compiler."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import bnet
from bnet import _jit

DAG = "damage -> code; damage -> x -> y; code -> y"
FORMS = {
    bnet.NaiveBayes: ["damage", "code", "x", "y"],
    bnet.GaussianNB: ["x", "y"],
    bnet.CategoricalNB: ["damage", "code"],
    bnet.BernoulliNB: ["code", "x"],
    bnet.MultinomialNB: ["code", "count"],
}
seeds = pytest.mark.parametrize("seed", range(4))


def cases(seed, gaps=0.0):
    """Rows with a rare state "total" at the end, and a large offset."""
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(40, 300))
    level = rng.integers(2, size=rows)
    x = rng.normal(3 * level)
    frame = pd.DataFrame(
        {
            "damage": [*np.array(["none", "partial"])[level[:-1]], "total"],
            "code": level + rng.integers(3, size=rows),
            "x": x,
            "y": 1e4 + rng.normal(2 * x),
            "count": rng.poisson(3, rows),
        }
    )
    frame = frame.mask(rng.random(frame.shape) < gaps)
    return frame.assign(label=level ^ (rng.random(rows) < 0.2), w=rng.integers(1, 4, rows))


def numbers(net):
    found = [getattr(node, "parameters", getattr(node, "rows", None)) for node in net.nodes]
    return [getattr(node, "states", None) for node in net.nodes], np.concatenate(found, axis=None)


def fitted(frame):
    dag = "damage -> code; damage -> x -> y"
    options = {"weights": "w", "max_iterations": 4, "tolerance": 0}
    net = bnet.fit(dag, frame, **options)
    hidden = bnet.fit("code <- h -> x", frame, hidden="h", restarts=2, **options)
    return [*map(numbers, [net, hidden, bnet.update(net, frame, **options)])]


def classified(frame):
    def network(form, columns):
        return form().fit(frame[columns], frame["label"], frame["w"]).network_

    return [numbers(network(*each)) for each in FORMS.items()]


def searched(frame):
    columns = ["damage", "code", "x", "y"]
    graphs = [
        bnet.learn_structure(frame, method, columns=columns).edges
        for method in ("tabu", "chow_liu", "pc")
    ]
    return [(graphs, [bnet.score(DAG, frame), bnet.score("damage -> code", frame, "bdeu")])]


def assert_alike(found, expected):
    for (labels, values), (their_labels, their_values) in zip(found, expected, strict=True):
        assert labels == their_labels
        np.testing.assert_allclose(values, their_values, rtol=1e-6, atol=1e-9)


@seeds
@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("learn", [fitted, classified, searched])
def test_the_order_of_rows_does_not_matter(learn, gaps, seed):
    frame = cases(seed, gaps)
    assert_alike(learn(frame.sample(frac=1, random_state=seed)), learn(frame))


def with_weightless_rows(frame, seed):
    junk = {
        "damage": ["new", "Total", None],
        "code": [0.5, -7, None],
        "x": [1e20, np.inf, None],
        "y": [-1e300, frame["y"].sum(), 0],
        "count": [-1, np.inf, 0],
        "label": [0, None, 0.5],
        "w": 0,
    }
    return pd.concat([frame, pd.DataFrame(junk)]).sample(frac=1, random_state=seed)


@seeds
@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("learn", [fitted, classified])
@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas])
def test_a_row_of_weight_zero_is_absent(kind, learn, gaps, seed):
    frame = cases(seed, gaps)
    assert_alike(learn(kind(with_weightless_rows(frame, seed))), learn(frame))


def test_it_is_absent_from_partitions_too():
    dd, frame = pytest.importorskip("dask.dataframe"), cases(0)
    parts = dd.from_pandas(with_weightless_rows(frame, 0), npartitions=3)
    found, expected = (numbers(bnet.fit(DAG, each, weights="w")) for each in (parts, frame))
    assert_alike([found], [expected])


def test_errors_count_the_rows_of_weight_zero():
    net = bnet.BayesianNetwork([bnet.CPT("a", ["x", "y"], [1, 0]), bnet.CPT("b", [0], [1])])
    with pytest.raises(bnet.DataError, match="row 2: 'z'"):
        bnet.fit(net, {"a": ["z", "x", "z"], "b": 0}, weights=[0, 1, 1])
    with pytest.raises(bnet.ImpossibleEvidenceError, match="row 2"):
        bnet.fit(net, {"a": ["y", "x", "y"], "b": 0}, weights=[0, 1, 1], fixed="a")


def test_weights_count_as_rows_in_choosing_kinds():
    net = bnet.fit("code", {"code": [0, 1, 2]}, alpha=0, weights=[5, 3, 2])
    assert net["code"].table == pytest.approx([0.5, 0.3, 0.2])


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("learn", [fitted, classified, searched])
def test_the_compiler_does_not_matter(learn, gaps):
    frame = cases(0, gaps)
    frame["code"] = frame["code"].to_numpy().astype(">f8")
    with _jit.forced("plain"):
        expected = learn(frame)
    with _jit.forced("compiled"):
        assert_alike(learn(frame), expected)


def test_weights_whose_index_is_in_another_order_are_refused():
    frame = pd.DataFrame({"x": ["a", "b"], "w": [9, 1]})
    turned = frame.sort_values("w")
    with pytest.raises(bnet.DataError, match="in another order"):
        bnet.fit("x", turned, weights=frame["w"])
    assert bnet.fit("x", turned, 0, weights=turned["w"]).query("x")["a"] == pytest.approx(0.9)
