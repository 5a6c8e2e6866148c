"""The same values give the same model and answers, whichever type holds them."""

import io
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bnet

PRICES = np.random.default_rng(0).lognormal(3, size=200).round(2)
DECIMALS = [*(Decimal(f"{price:.2f}") for price in PRICES), None]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"price": [*PRICES, pd.NA]}, dtype=object),
        pd.DataFrame({"price": [" ", *PRICES]}),
        pd.DataFrame({"price": DECIMALS}),
        pd.DataFrame({"price": DECIMALS}, dtype=pd.ArrowDtype(pa.decimal128(10, 2))),
        pl.DataFrame({"price": DECIMALS}),
        pa.table({"price": DECIMALS}),
    ],
)
def test_objects_and_decimals_are_measurements(frame):
    assert bnet.learn_structure(frame).left_out == ()
    net = bnet.fit("price", frame, alpha=0)
    assert net.kinds["price"] == "binned"
    assert net.query("price").mean == pytest.approx(PRICES.mean())


@pytest.mark.parametrize("estimator", [bnet.NaiveBayes, bnet.NetworkClassifier])
def test_numbers_beside_text_in_an_array_are_features(estimator):
    X = pd.DataFrame({"shop": ["a", "b"] * 100, "price": PRICES}).to_numpy()
    clf = estimator().fit(X, PRICES > 20)
    assert clf.left_out_ == ()
    assert clf.predict([["a", 2.0], ["a", 200.0]]).tolist() == [False, True]


def is_late(states):
    """A network in which "late" is true for the second of two states."""
    cause = bnet.CPT("x", states, [0.5, 0.5])
    return bnet.BayesianNetwork([cause, bnet.CPT("late", [False, True], np.eye(2), ["x"])])


@pytest.mark.parametrize("dtype", ["Float32", "float32[pyarrow]"])
@pytest.mark.parametrize("copies", [1, 20])
def test_a_nullable_float32_on_an_edge_is_in_the_bin_above(dtype, copies):
    frame = pd.DataFrame({"x": [2.2, 2.3] * copies}, dtype=dtype)
    assert is_late(bnet.Bins([0, 2.3, 5])).predict(frame, "late").tolist() == [False, True] * copies


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_times_are_the_same_in_a_csv_file_of_polars(zone):
    times = pd.DataFrame({"x": pd.DatetimeIndex(["2020-01-31", "2020-01-31 10:30"], tz=zone)})
    read = pd.read_csv(io.StringIO(pl.from_pandas(times).write_csv()))
    net = is_late(bnet.Dataset(times)["x"].states)
    assert net.predict(read, "late").tolist() == [False, True]
