"""Columns whose values mislead: one value in a class, a small first batch, aggregated rows."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn import naive_bayes as peer
from sklearn.datasets import load_digits, load_iris
from sklearn.model_selection import cross_val_score

import bnet


@pytest.mark.parametrize("unit", [1, 1e-9, 1e9])
def test_a_class_with_one_value_gets_the_variance_of_one_more_row(unit):
    values = np.array([0, 0, 0, 0, 0, 3, 9.0]) * unit
    clf = bnet.NaiveBayes(kinds="gaussian").fit(values[:, None], list("aaabbbb"))
    expected = [values.var() / 4, values[3:].var()]
    np.testing.assert_allclose(clf.network_[0].stds ** 2, expected)


def test_a_mostly_zero_amount_does_not_hand_every_row_to_a_rare_class():
    rng = np.random.default_rng(0)
    y = np.repeat(["common", "rare"], [570, 30])
    amount = np.where(np.arange(600) < 12, rng.random(600) * 100, 0)
    clf = bnet.NaiveBayes().fit({"amount": amount}, y)
    assert clf.predict({"amount": 0.0}).tolist() == ["common"]


def test_blank_pixels_cost_less_accuracy_than_in_scikit_learn():
    X, y = load_digits(return_X_y=True)
    ours, theirs = (cross_val_score(m.GaussianNB(), X, y).mean() for m in (bnet, peer))
    assert ours > theirs + 0.02


def test_weights_count_as_rows_in_choosing_kinds():
    X = pd.DataFrame({"code": [0, 1, 2]})
    assert bnet.NaiveBayes().fit(X, [0, 1, 1], [100, 50, 20]).kinds_ == {"code": "categorical"}
    assert bnet.NaiveBayes().fit(X, [0, 1, 1], [1, 1, 1]).kinds_ == {"code": "gaussian"}


def test_measurements_after_a_first_batch_of_zeros_are_refused():
    first, second, y = {"paid": [0.0] * 4}, {"paid": [0, 1.5, None, 7]}, [0, 1, 0, 1]
    with pytest.raises(bnet.DataError, match=r"has 1\.5.*gaussian"):
        bnet.NaiveBayes().partial_fit(first, y).partial_fit(second, y)
    declared = bnet.NaiveBayes(kinds={"paid": "categorical"})
    assert len(declared.partial_fit(first, y).partial_fit(second, y).network_.states("paid")) == 3


@pytest.mark.parametrize("order", [1, -1])
def test_chunks_of_a_file_may_spell_a_category_differently(order):
    lines = ["01234,TRUE,a", "01234,FALSE,a", "10001,TRUE,b", "01234,TRUE,b"]
    lines += ["9021A,maybe,a", "01234,TRUE,a", "10001,FALSE,b", "10001,FALSE,b"]
    text, clf = "\n".join(["zip,paid,y", *lines[::order]]), bnet.NaiveBayes()
    for chunk in pd.read_csv(io.StringIO(text), chunksize=4):
        clf.partial_fit(chunk[["zip", "paid"]], chunk["y"])
    whole = pd.read_csv(io.StringIO(text))
    assert clf.network_ == bnet.NaiveBayes().fit(whole[["zip", "paid"]], whole["y"]).network_


def test_sparse_columns_that_leave_out_gaps_are_not_zeros():
    X = pd.DataFrame({"a": [1.5, np.nan, 2.5, 4, 7], "b": [np.nan, 1, 3, 2, 2.5]})
    sparse, y = X.astype(pd.SparseDtype(float, np.nan)), [0, 0, 0, 1, 1]
    found, expected = (bnet.GaussianNB().fit(each, y).predict_proba(each) for each in (sparse, X))
    np.testing.assert_allclose(found, expected)


def test_a_row_without_findings_gets_the_prior():
    clf = bnet.NaiveBayes().fit({"sky": ["sun", "sun", "sun", "rain"]}, [0, 0, 0, 1])
    np.testing.assert_allclose(clf.predict_proba({}), [[0.75, 0.25]])


@pytest.mark.parametrize("copies", [1, 200_000 // 150 + 1])
def test_short_and_long_gaussian_tables_give_the_closed_form(copies):
    X, y = load_iris(return_X_y=True)
    clf = pickle.loads(pickle.dumps(bnet.GaussianNB(priors=[0.2, 0.8, 0]).fit(X, y)))
    X[::3, 1], X[5, 0] = np.nan, 1e4
    logs = np.nansum(norm.logpdf(X[:, None], clf.theta_, clf.var_**0.5), axis=2)[:, :2]
    odds = logs[:, 1] - logs[:, 0] + np.log(4)
    found = clf.predict_log_proba(np.tile(X, (copies, 1)))[:150]
    np.testing.assert_allclose(found[:, 1] - found[:, 0], odds)
    assert (found[:, 2] == -np.inf).all()


def test_an_infinite_measurement_is_named():
    clf = bnet.GaussianNB().fit([[1.0], [2], [4], [6]], [0, 0, 1, 1])
    with pytest.raises(bnet.DataError, match="infinite in row 1"):
        clf.predict(np.array([[1], [np.inf]]))
