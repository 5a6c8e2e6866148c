"""Fitting keeps the mean, spread and range of the numbers in each bin."""

from math import inf, nan

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet import CPT, BayesianNetwork, Bins

BINS, DAG = Bins([0, 1, 3, inf]), bnet.DAG([("x", "y")])


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    x = np.sort(random.lognormal(size=500))
    x[::50] = nan
    return pd.DataFrame({"x": x, "y": random.choice(["a", "b"], 500)})


def check(net, frame):
    groups, bins = frame["x"].groupby(pd.cut(frame["x"], BINS.edges, right=False)), net.states("x")
    np.testing.assert_allclose(bins.means, groups.mean())
    np.testing.assert_allclose(bins.stds, groups.std(ddof=0))
    np.testing.assert_allclose(bins.ranges, groups.agg(["min", "max"]))


def test_declared_bins_are_measured_and_measured_anew(frame):
    net = bnet.fit(DAG, frame, kinds={"x": BINS})
    check(net, frame)
    doubled = frame.assign(x=2 * frame["x"])
    check(bnet.fit(net, doubled), doubled)
    check(bnet.fit(net, doubled, fixed="x"), frame)
    check(bnet.fit(DAG, doubled, kinds={"x": net.states("x")}), frame)


def test_weights_count_as_repeated_rows(frame):
    weights = np.arange(500) % 3
    net = bnet.fit(DAG, frame, kinds={"x": BINS}, weights=weights)
    check(net, frame.loc[frame.index.repeat(weights)].reset_index(drop=True))


def test_dask_partitions_are_pooled(frame):
    dd = pytest.importorskip("dask.dataframe")
    check(bnet.fit(DAG, dd.from_pandas(frame, 4), kinds={"x": BINS}), frame)


def test_an_update_weighs_the_old_values_as_prior_rows():
    net = BayesianNetwork([CPT("x", Bins([0, 10, 20, inf]), [0.5, 0.25, 0.25])])
    bins = bnet.update(net, {"x": [8, 30]}, prior_rows=4).states("x")
    assert bins.means.tolist() == pytest.approx([(2 * 5 + 8) / 3, 15, 30])
    assert bins.ranges.tolist() == [[0, 10], [10, 20], [30, 30]]


def test_an_open_end_without_rows_lies_at_its_edge():
    frame = {"x": [1, 2, 6], "y": list("aab")}
    net = bnet.fit(DAG, frame, kinds={"x": Bins([-inf, 0, 9, inf])}, alpha=1)
    assert net.query("x").mean == pytest.approx((-1 + 4 * 3 + 9) / 6)
