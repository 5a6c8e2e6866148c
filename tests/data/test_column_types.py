"""Types of column that are easily misread."""

from datetime import timedelta
from math import log

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import bnet
from bnet import CPT, BayesianNetwork, DataError, Dataset
from tests.data.test_dataset import cells

pytestmark = pytest.mark.usefixtures("tier")

LARGE = 2**53
IDS = BayesianNetwork([CPT("id", [LARGE, LARGE + 1], [0.1, 0.9])])


@pytest.mark.parametrize("repeats", [1, 20])
@pytest.mark.parametrize(
    "frame",
    [
        dict,
        lambda columns: [{"id": cell} for cell in columns["id"]],
        lambda columns: pd.DataFrame(columns, dtype="Int64"),
        lambda columns: pl.DataFrame(columns, {"id": pl.Int128}),
        pl.DataFrame,
        pa.table,
        pa.record_batch,
    ],
)
def test_large_integers_beside_gaps_keep_their_digits(frame, repeats):
    data = frame({"id": [LARGE + 1, None, LARGE] * repeats})
    assert np.asarray(IDS.log_likelihood(data))[:3] == pytest.approx([log(0.9), 0, log(0.1)])
    assert bnet.fit("id", data, kinds="categorical").states("id") == (LARGE, LARGE + 1)


def test_a_float_that_may_be_either_integer_is_refused():
    with pytest.raises(DataError, match="could be any of the states"):
        IDS.log_likelihood(pd.DataFrame({"id": [LARGE + 1, None]}))


def test_large_integers_in_lists_of_rows_stay_apart():
    clf = bnet.CategoricalNB().fit([[LARGE, 0.5], [LARGE + 1, 0.5]], [0, 1])
    assert clf.categories_[0] == (LARGE, LARGE + 1)


def chunk(codes, levels):
    return pa.DictionaryArray.from_arrays(pa.array(codes, pa.int8()), levels)


def test_arrow_dictionaries_may_outgrow_their_codes_together():
    levels = [[f"{file}{i}" for i in range(100)] for file in "ab"]
    column = pa.chunked_array([chunk(range(100), own) for own in levels])
    for frame in (
        pa.table({"x": column}),
        pd.DataFrame({"x": pd.arrays.ArrowExtensionArray(column)}),
    ):
        assert cells(Dataset(frame)["x"]) == levels[0] + levels[1]


def test_arrow_dictionaries_may_hold_nulls():
    column = pa.chunked_array([chunk([0, 1], ["b", None]), chunk([1, 0, None], [None, "a"])])
    assert cells(Dataset(pa.table({"x": column}))["x"]) == ["b", None, "a", None, None]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_durations_are_spelt_alike_in_every_kind_of_frame(frame):
    data = Dataset(frame({"x": [timedelta(hours=36), None, timedelta(0), timedelta(0)]}))
    assert cells(data["x"]) == ["1 days 12:00:00", None, "0 days 00:00:00", "0 days 00:00:00"]


def test_a_float32_is_spelt_as_it_was_typed():
    plain = pd.DataFrame({"x": np.array([0.1, 0.7], np.float32)})
    levels = plain.astype("category")
    for frame in plain, levels, pa.table(levels), pl.from_pandas(plain):
        assert Dataset(frame, "categorical")["x"].states == ("0.1", "0.7")


@pytest.mark.parametrize("dtype", [">i4", ">f8"])
def test_a_column_may_be_big_endian(dtype):
    frame = pd.DataFrame({"x": np.array([1, 2, 2, 2], dtype)})
    assert cells(Dataset(frame)["x"]) == [1, 2, 2, 2]


@pytest.mark.parametrize("form", [bnet.MultinomialNB, bnet.BernoulliNB, bnet.GaussianNB])
@pytest.mark.parametrize("matrix", [np.array, sparse.csr_array])
def test_a_matrix_may_hold_long_doubles(form, matrix):
    X, y = np.array([[2.0, 0], [3, 1], [0, 2], [1, 4]]), [0, 0, 1, 1]
    long = matrix(X.astype(np.longdouble))
    found, expected = (form().fit(each, y).predict_proba(each) for each in (long, X))
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize("order", [1, -1])
def test_true_is_not_one_whichever_comes_first(order):
    column = Dataset(pd.DataFrame({"x": [True, 1, None, "a"][::order]}, dtype=object))["x"]
    assert cells(column) == ["True", "1", None, "a"][::order]


def test_a_network_is_fitted_to_a_sparse_matrix():
    matrix = sparse.csr_array([[0, 1], [0, 0], [1, 1], [0, 1]])
    net = bnet.fit(bnet.DAG([(0, 1)]), matrix, alpha=0)
    assert net[1].rows == pytest.approx(np.array([[1 / 3, 2 / 3], [0, 1]]))
    assert net.predict_proba(matrix, 1)[2].tolist() == [0, 1]


@pytest.mark.parametrize("order", [1, -1])
def test_an_accent_is_the_same_however_it_is_stored(order):
    joined, apart = "caf\u00e9", "cafe\u0301"
    net = bnet.fit("x", {"x": [apart, joined, "tea"][::order]}, alpha=0)
    assert net.states("x") == (joined, "tea")
    assert net.probability({"x": apart}) == pytest.approx(2 / 3)


def test_wide_letters_stay_apart_with_a_warning():
    with pytest.warns(UserWarning, match="shape of their letters"):
        assert len(Dataset({"x": ["a", "\uff41"]})["x"].states) == 2


def test_polars_categories_may_be_many():
    texts = [f"s{i}" for i in range(300)] + [None]
    assert cells(Dataset(pl.DataFrame({"x": texts}).cast(pl.Categorical))["x"]) == texts
