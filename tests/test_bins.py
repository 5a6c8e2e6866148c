"""Bins: which numbers each holds, and what it keeps of them."""

import pickle
from math import inf, nan

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet import Bins


@pytest.mark.parametrize("closed", ["left", "right"])
@pytest.mark.parametrize(("count", "rows"), [(3, 50), (3, 5000), (200, 5000)])
def test_codes_are_those_of_pandas_cut(closed, count, rows):
    random = np.random.default_rng(0)
    edges = [-inf, *np.sort(random.choice(400, count, replace=False)), inf]
    numbers = np.append(random.integers(-5, 405, rows), [nan, *edges[1:-1]])
    expected = pd.cut(numbers, edges, right=closed == "right").codes
    assert (Bins(edges, closed=closed).codes(numbers) == expected).all()
    falling = np.where(expected < 0, -1, count - expected.astype(int))
    assert (Bins(edges[::-1], closed=closed).codes(numbers) == falling).all()


@pytest.mark.parametrize("closed", ["left", "right"])
def test_a_point_takes_its_value_from_both_neighbours(closed):
    bins = Bins([-5, 5], points=[0], closed=closed)
    assert bins == ("-5 to 0", "0", "0 to 5")
    assert bins == Bins([-5, 0, 0, 5], closed=closed)
    assert bins.codes([-5, -1e-300, 0, 1e-300, 5]).tolist() == [0, 0, 1, 2, 2]


def test_numbers_outside_the_edges():
    numbers = [-1, 11, inf, nan]
    assert Bins([0, 5, 10]).codes(numbers).tolist() == [-2, -2, -2, -1]
    assert Bins([0, 5, 10], outside="nearest").codes(numbers).tolist() == [0, 1, -2, -1]


def test_a_float32_counts_as_it_was_typed():
    assert Bins([0, 0.7, 1], points=[0.9]).codes(np.float32([0.7, 0.9])).tolist() == [1, 2]


def test_measured_bins_keep_weighted_statistics_in_a_pickle():
    bins = Bins([0, 10, 20, inf]).measured([1, 5, nan, 40], np.array([3.0, 1, 9, 2]))
    for each in bins, pickle.loads(pickle.dumps(bins)):
        np.testing.assert_allclose(each.means, [2, nan, 40])
        np.testing.assert_allclose(each.stds, [3**0.5, nan, 0])
        np.testing.assert_allclose(each.ranges, [[1, 5], [nan, nan], [40, 40]])


def test_bins_with_other_edges_differ():
    assert Bins([0, 1], ["a"]) != Bins([0, 2], ["a"])
    assert len(Bins([1, 1 + 1e-15, 1 + 3e-15])) == 2


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        (5, {}, "list of numbers"),
        ([0, nan], {}, "list of numbers"),
        ([1], {}, "two edges"),
        ([0, 2, 1], {}, "rise or fall"),
        ([0, 1, 1, 1], {}, "repeated"),
        ([0, inf, inf], {}, "repeated"),
        ([0, 1], {"points": [2]}, "outside the edges"),
        ([0, 1, 2], {"labels": ["a"]}, "2 different strings"),
        ([0, 1, 2], {"labels": [0, 1]}, "2 different strings"),
        ([0, 10, 20], {"labels": ["1", "2"]}, "'2' reads as a number"),
        ([0, 1], {"means": [2]}, "within the edges"),
        ([0, 1], {"means": [0.5, 0.5]}, "shape"),
        ([0, 1], {"closed": "both"}, "closed="),
    ],
)
def test_bad_bins_are_refused(edges, options, message):
    with pytest.raises(bnet.BnetError, match=message):
        Bins(edges, **options)


def test_declared_bins_code_a_column_for_fitting():
    frame = pd.DataFrame({"age": [3, 18, 40.5, 70], "ill": list("nnyy")})
    dag, bins = bnet.DAG([("age", "ill")]), Bins([0, 18, 65, 120])
    net = bnet.fit(dag, frame, kinds={"age": bins}, alpha=0)
    assert net.kinds["age"] == "binned"
    assert net["age"].states.edges == bins.edges
    assert net["age"].table.tolist() == [0.25, 0.5, 0.25]
    assert net.query("ill", {"age": 64})["y"] == 0.5
    with pytest.raises(bnet.DataError, match=r"row 3: 170 is outside the bins of 'age'"):
        bnet.fit(net, frame.replace(70, 170))
    assert bnet.Dataset(frame, {"age": bins})["age"].values.tolist() == [0, 1, 1, 2]
