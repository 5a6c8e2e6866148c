"""`NetworkClassifier`: its choice of structure, its network, and scikit-learn's checks."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

import bnet


def patients(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    ill = pd.Series(np.where(rng.random(rows) < 0.4, "ill", "well"), name="state")
    fever = rng.normal(37 + (ill == "ill"), 0.6)
    X = pd.DataFrame(
        {
            "fever": fever,
            "pulse": rng.normal(20 * fever - 670, 5),
            "cough": np.where(rng.random(rows) < np.where(ill == "ill", 0.7, 0.2), "dry", "no"),
            "days": rng.exponential(3, rows) * (rng.random(rows) < 0.2 + 0.5 * (ill == "ill")),
        }
    )
    return X.mask(rng.random(X.shape) < 0.1), ill


@parametrize_with_checks([bnet.NetworkClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("structure", ["star", "tan", "searched"])
def test_the_networks_query_is_the_classifier(structure):
    X, y = patients()
    clf = pickle.loads(pickle.dumps(bnet.NetworkClassifier(structure=structure).fit(X, y)))
    assert (clf.structure_, list(clf.log_losses_)) == (structure, [structure])
    rows = X[:30].to_dict("records")
    posteriors = [clf.network_.query("state", row).table for row in rows]
    assert clf.predict_proba(X[:30]) == pytest.approx(np.array(posteriors))
    assert clf.predict(X[:30]).tolist() == [
        clf.network_.map_query(["state"], row)["state"] for row in rows
    ]


def test_copies_of_a_feature_count_once():
    rng = np.random.default_rng(0)
    y = rng.random(4000) < 0.5
    X = pd.DataFrame(dict.fromkeys("abcdef", y ^ (rng.random(4000) < 0.2)))
    for structure in "star", "tan", "searched":
        clf = bnet.NetworkClassifier(structure=structure).fit(X, y)
        assert clf.predict_proba(X).max() == pytest.approx(0.8, abs=0.04)


def test_the_estimated_loss_is_near_that_on_new_rows_and_beats_naive_bayes():
    (X, y), (new, truth) = patients(3000), patients(3000, seed=1)
    clf = bnet.NetworkClassifier().fit(X, y)
    loss = log_loss(truth, clf.predict_proba(new))
    assert clf.log_losses_[clf.structure_] == min(clf.log_losses_.values())
    assert clf.log_losses_[clf.structure_] == pytest.approx(loss, rel=0.1)
    assert loss < log_loss(truth, bnet.NaiveBayes().fit(X, y).predict_proba(new))


def test_noise_is_no_worse_than_the_base_rate():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2500, 20)), rng.random(2500) < 0.5
    clf = bnet.NetworkClassifier().fit(X[:500], y[:500])
    assert log_loss(y[500:], clf.predict_proba(X[500:])) < 1.03 * np.log(2)


def test_the_order_of_the_rows_plays_no_part():
    X, y = patients()
    first, second = (bnet.NetworkClassifier().fit(X[::step], y[::step]) for step in (1, -1))
    assert first.predict_proba(X) == pytest.approx(second.predict_proba(X))


@pytest.mark.parametrize("structure", ["star", "tan", "searched"])
def test_the_order_of_the_columns_plays_no_part(structure):
    X, y = patients()
    first, second = (
        bnet.NetworkClassifier(structure=structure).fit(X.iloc[:, ::step], y) for step in (1, -1)
    )
    assert first.log_losses_ == pytest.approx(second.log_losses_)
    assert first.predict_proba(X) == pytest.approx(second.predict_proba(X))


def test_untidy_columns():
    X, y = patients(100)
    X = X.assign(empty=np.nan, same=1.5, once=[2.5] + [np.nan] * 99)
    clf = bnet.NetworkClassifier().fit(X, y)
    unseen, gap = (clf.predict_proba(X.assign(cough=value)) for value in ("wet", None))
    assert unseen == pytest.approx(gap)
    with pytest.raises(bnet.DataError, match="use NaiveBayes"):
        bnet.NetworkClassifier(kinds={"days": "bernoulli"}).fit(X, y)
    with pytest.raises(bnet.UnknownNameError, match="'tan'"):
        bnet.NetworkClassifier(structure="tam").fit(X, y)


@pytest.mark.parametrize("structure", ["star", "tan", "searched"])
def test_whole_weights_repeat_rows(structure):
    X, y = patients(300)
    weights = np.random.default_rng(1).integers(4, size=300)
    rows = X.index.repeat(weights)
    weighted = bnet.NetworkClassifier(structure=structure).fit(X, y, weights)
    repeated = bnet.NetworkClassifier(structure=structure).fit(X.loc[rows], y[rows])
    assert weighted.log_losses_ == pytest.approx(repeated.log_losses_)
    assert weighted.predict_proba(X) == pytest.approx(repeated.predict_proba(X))


@pytest.mark.parametrize("scale", [1, 1e-4])
@pytest.mark.parametrize("structure", ["star", "tan", "searched"])
def test_weights_undo_a_biased_sample(structure, scale):
    (X, y), (new, truth) = patients(3000), patients(3000, seed=1)
    kept = (y == "well") | (X.index % 5 == 0)
    weights = scale * np.where(y[kept] == "ill", 2.5, 0.5)
    clf = bnet.NetworkClassifier(structure=structure).fit(X[kept], y[kept], weights)
    assert clf.predict_proba(new)[:, 0].mean() == pytest.approx(0.4, abs=0.03)
    loss = log_loss(truth, clf.predict_proba(new))
    assert clf.log_losses_[structure] == pytest.approx(loss, rel=0.15)


def test_a_heavy_row_is_not_judged_by_itself():
    rng = np.random.default_rng(0)
    X, y = rng.integers(8, size=(2300, 10)), rng.random(2300) < 0.5
    clf = bnet.NetworkClassifier().fit(X[:300], y[:300], rng.uniform(4, 6, 300))
    assert log_loss(y[300:], clf.predict_proba(X[300:])) < 1.1 * np.log(2)


def test_a_row_of_weight_zero_is_absent_with_its_class():
    X, y = patients(100)
    stray = pd.concat([X, X[:1].assign(fever=np.inf)])
    classes = pd.Series([*y, "other"], name=y.name)
    clf = bnet.NetworkClassifier().fit(stray, classes, [1] * 100 + [0])
    assert clf.classes_.tolist() == ["ill", "well"]
    expected = bnet.NetworkClassifier().fit(X, y).predict_proba(X)
    assert clf.predict_proba(X) == pytest.approx(expected)
