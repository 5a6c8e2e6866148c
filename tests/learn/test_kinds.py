"""Kinds and bins chosen from data, the columns left out, and counts beyond those seen."""

import pickle
from math import inf

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import bnet
from bnet.learn.parameters import partitioned


def customers(rows=2000, seed=0):
    rng = np.random.default_rng(seed)
    left = rng.random(rows) < 0.3
    return pd.DataFrame(
        {
            "left": left,
            "height": rng.normal(170 + 5 * left, 8),
            "income": rng.lognormal(10 - left),
            "claim": rng.exponential(500, rows) * (rng.random(rows) < 0.2 + 0.4 * left),
            "calls": rng.poisson(1 + 2 * left).clip(max=6),
        }
    )


def bins_of(values, weights=None):
    return bnet.fit("x", {"x": values}, kinds="binned", weights=weights).states("x")


def test_bins_hold_equal_shares_and_any_new_value():
    values = np.random.default_rng(0).lognormal(size=625)
    bins = bins_of(values)
    assert np.bincount(bins.codes(values)).tolist() == [125] * 5
    assert bins.codes([-1e300, 1e300]).tolist() == [0, 4]
    assert bins.means @ np.full(5, 0.2) == pytest.approx(values.mean())


@pytest.mark.parametrize("frequent", [[0], [40], [99], [0, 1], [0, 40, 99]])
def test_a_frequent_value_has_a_bin_of_its_own_and_none_is_empty(frequent):
    values = np.append(np.arange(100.0), np.repeat(frequent, 500))
    codes = bins_of(values).codes(values)
    assert np.bincount(codes).all()
    for value in frequent:
        assert set(values[codes == codes[value]]) == {value}


def test_a_frequent_float32_is_the_number_that_was_typed():
    bins = bins_of(np.float32([0.7] * 500 + [each / 7 for each in range(200)]))
    assert bins[bins.codes(0.7)] == bins[bins.codes(np.float32(0.7))] == "0.7"


def test_edges_go_by_weight_and_not_by_order_or_unit():
    rng = np.random.default_rng(0)
    values, weights = rng.gamma(1, size=300), rng.integers(4, size=300)
    repeated = rng.permutation(values.repeat(weights))
    assert bins_of(values, weights).edges == bins_of(repeated).edges
    assert (bins_of(values * 3e-9).codes(values * 3e-9) == bins_of(values).codes(values)).all()


@pytest.mark.parametrize("values", [[1.5] * 40, [1.5, 2.5], [0.1, None, 0.3], [-1e308, 1e308]])
def test_any_column_can_be_binned(values):
    assert bnet.fit("x", {"x": values}, kinds="binned")["x"].rows.sum() == pytest.approx(1)


def test_every_learner_bins_piles_and_long_tails_and_nothing_else():
    frame = customers()
    wanted = {"height": "gaussian", "income": "binned", "claim": "binned", "calls": "categorical"}
    clf = bnet.NaiveBayes().fit(frame[list(wanted)], frame["left"])
    star = bnet.fit([("left", name) for name in wanted], frame, alpha={"left": 0})
    assert clf.kinds_ == wanted
    assert clf.predict_proba(frame) == pytest.approx(star.predict_proba(frame, "left").to_numpy())
    for method in "auto", "chow_liu", "pc":
        kinds = bnet.fit(bnet.learn_structure(frame, method), frame).kinds
        assert kinds["claim"] == kinds["income"] == "binned"
    assert bnet.learn_structure(frame).kinds["height"] == "gaussian"


def test_a_tail_that_a_category_explains_stays_gaussian():
    rng = np.random.default_rng(0)
    rare = rng.random(2000) < 0.05
    frame = pd.DataFrame({"rare": rare, "x": rng.normal(20 * rare)})
    assert bnet.learn_structure(frame).kinds["x"] == "gaussian"
    assert bnet.fit("rare -> x", frame).kinds["x"] == "gaussian"
    assert bnet.fit("h -> x", frame, hidden="h").kinds["x"] == "gaussian"
    assert bnet.fit("x", frame).kinds["x"] == "binned"


def test_a_regression_on_a_skewed_predictor_stays_one():
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=500) * (rng.random(500) < 0.7)
    frame = pd.DataFrame({"x": x, "y": 2 * x + rng.normal(size=500)})
    slope = np.polyfit(frame["x"], frame["y"], 1)[0]
    assert bnet.fit("x -> y", frame)["y"].coefficients.item() == pytest.approx(slope)


@pytest.mark.parametrize(
    "constraints",
    [
        {"tiers": [["height"], ["left"]]},
        {"required": "height -> left"},
        {"forbidden": "left -> height"},
        {"tiers": [["height"], ["left"]], "method": "pc"},
    ],
)
def test_a_number_that_must_cause_a_category_is_binned(constraints):
    frame = customers()[["height", "left"]]
    net = bnet.fit(bnet.learn_structure(frame, **constraints), frame)
    assert net.dag.edges == (("height", "left"),)
    short, tall = (net.query("left", {"height": cm})[True] for cm in (150, 195))
    assert short < 0.2 < 0.4 < tall


def test_the_causes_of_a_binned_variable_are_binned_in_turn():
    kinds = bnet.fit("height -> income -> left", customers()).kinds
    assert kinds["height"] == kinds["income"] == "binned"


def test_kinds_always_win():
    frame = customers()
    dag = bnet.learn_structure(frame, kinds={"claim": "gaussian", "height": "binned"})
    assert (dag.kinds["claim"], type(dag.kinds["height"])) == ("gaussian", bnet.Bins)
    own = bnet.Bins([0, 1000, inf])
    assert bnet.fit(dag, frame, kinds={"income": own}).states("income") == own
    assert bnet.fit("height -> claim", frame, kinds={"height": "gaussian"})["claim"].stds.all()
    with pytest.raises(bnet.ModelError, match="'height': \"binned\""):
        bnet.fit("height -> left", frame, kinds={"height": "gaussian"})
    assert bnet.GaussianNB().fit(frame[["claim"]], frame["left"]).kinds_ == {"claim": "gaussian"}


def test_fit_and_score_read_other_rows_as_the_search_read_its_own():
    dag = pickle.loads(pickle.dumps(bnet.learn_structure(customers())))
    other = customers(100, seed=1).assign(calls=np.arange(100) % 12)
    net = bnet.fit(dag, other.rename(columns={"income": "pay"}), columns={"pay": "income"})
    assert net.states("income") == dag.kinds["income"]
    assert net.states("calls") == tuple(range(12))
    assert bnet.score(dag, other) == pytest.approx(bnet.score(net, other))


def with_identifiers(frame, first=0):
    numbers = first + np.arange(len(frame))
    return frame.assign(
        customer_id=numbers,
        note=[f"call number {each // 3 if each % 5 == 0 else each}" for each in numbers],
        seen=pd.to_datetime(numbers, unit="h"),
    )


@pytest.mark.parametrize("method", ["auto", "pc"])
def test_identifiers_text_and_times_stay_out_of_the_network_and_its_file(method, tmp_path):
    frame, new = with_identifiers(customers(500)), with_identifiers(customers(50, 1), 10_000)
    dag = bnet.learn_structure(frame, method, tiers=[frame.columns[1:], ["left"]])
    net = bnet.fit(dag, frame)
    assert dag.left_out == net.left_out == ("customer_id", "note", "seen")
    assert "left out: 'customer_id'" in repr(net)
    assert net.predict_proba(new, "left").equals(net.predict_proba(customers(50, 1), "left"))
    bnet.save(net, tmp_path / "net.json")
    assert "call number" not in (tmp_path / "net.json").read_text()
    assert "note" in bnet.learn_structure(frame, kinds={"note": "categorical"}).nodes


@pytest.mark.parametrize("estimator", [bnet.NaiveBayes, bnet.NetworkClassifier])
def test_classifiers_leave_identifiers_out(estimator):
    frame = customers(300)
    X, y = frame.drop(columns="left"), frame["left"]
    clf = estimator().fit(with_identifiers(X), y)
    assert clf.left_out_ == ("customer_id", "note", "seen")
    assert b"call number" not in pickle.dumps(clf)
    assert clf.predict_proba(frame.assign(spare=1)) == pytest.approx(
        estimator().fit(X, y).predict_proba(X)
    )


def test_a_count_beyond_those_seen_is_the_nearest(tmp_path):
    frame, new = customers(), np.array([[6], [7], [40], [0]])
    net = bnet.fit("left -> calls", frame)
    bnet.save(net, tmp_path / "net.json")
    found = [
        each.predict_proba({"calls": new[:, 0]}, "left").to_numpy()
        for each in (net, bnet.load(tmp_path / "net.json"), pickle.loads(pickle.dumps(net)))
    ]
    for estimator in bnet.NaiveBayes, bnet.NetworkClassifier:
        found.append(estimator().fit(frame[["calls"]].to_numpy(), frame["left"]).predict_proba(new))
    for table in found:
        assert table == pytest.approx(table[[0, 0, 0, 3]])
        assert table[0, 1] > 0.8
    assert net.query("left", {"calls": 9})[True] == pytest.approx(found[0][0, 1])


@pytest.mark.parametrize("code", [-9, 77, 99, 999.0])
def test_a_code_for_no_answer_is_no_count(code):
    frame, new = customers(), np.array([[code], [3]])
    net = bnet.fit("left -> calls", frame)
    with pytest.raises(bnet.DataError, match=r"row 0.*not a state of 'calls'"):
        net.log_likelihood({"calls": new[:, 0]})
    clf = bnet.NaiveBayes().fit(frame[["calls"]].to_numpy(), frame["left"])
    assert clf.predict_proba(new)[0, 1] == pytest.approx(frame["left"].mean())


def test_a_declared_rating_takes_no_new_number():
    net = bnet.fit("stars", {"stars": [1, 2, 3, 4, 5] * 2}, kinds="ordinal")
    with pytest.raises(bnet.DataError, match="row 0"):
        net.log_likelihood({"stars": [9]})


def test_codes_and_declared_categories_are_not_counts():
    frame = customers().assign(area=[408, 415, 510, 415] * 500)
    dag = bnet.learn_structure(frame, kinds={"calls": "categorical"})
    for name, value in ("calls", 7), ("area", 409):
        with pytest.raises(bnet.DataError, match="row 0"):
            bnet.fit(dag, frame).predict_proba({name: [value]}, "left")


def test_no_error_advises_dropping_a_whole_column():
    net = bnet.example("cancer_test")
    with pytest.raises(bnet.DataError, match="unknown="):
        net.predict_proba({"test": ["+", "pos"]}, "cancer")
    with pytest.raises(bnet.DataError, match=r"row 0.*Recode the column\.$"):
        net.predict_proba({"test": ["pos", None, "neg"]}, "cancer")


def test_a_number_too_far_out_is_named_by_its_row():
    frame = customers(100)[["left", "height"]]
    net, clf = (
        bnet.fit("left -> height", frame),
        bnet.NaiveBayes().fit(frame[["height"]], frame["left"]),
    )
    frame.loc[[33, 70], "height"] = 1e170
    for ask in net.log_likelihood, lambda rows: net.predict(rows, "left"), clf.predict:
        with pytest.raises(bnet.ModelError, match="In row 33: The evidence on 'height'"):
            ask(frame)


STAR = "left -> income; left -> claim; left -> calls; height -> left"


@pytest.mark.parametrize("is_learned", [False, True])
def test_dask_chooses_what_pandas_does(is_learned):
    frame = customers().sort_values("income").assign(n=np.arange(2000) % 3)
    frame.loc[5, "claim"] = np.nan
    dag = bnet.learn_structure(frame.drop(columns="n")) if is_learned else STAR
    whole, parts = (
        bnet.fit(dag, f, weights="n") for f in (frame, dd.from_pandas(frame, 4, sort=False))
    )
    assert parts.kinds == whole.kinds
    for name in "income", "claim", "calls":
        assert (parts.states(name), type(parts.states(name))) == (
            whole.states(name),
            type(whole.states(name)),
        )
        assert parts[name].rows == pytest.approx(whole[name].rows)


def test_large_partitions_are_sampled_for_their_edges(monkeypatch):
    monkeypatch.setattr(partitioned, "_SAMPLED_ROWS", 0)
    frame = customers(20_000)
    net = bnet.fit(STAR, dd.from_pandas(frame, 2))
    assert net.states("claim")[0] == "0"
    shares = np.bincount(net.states("income").codes(frame["income"])) / len(frame)
    assert shares == pytest.approx([0.1] * 10, abs=0.02)


def test_partial_fit_keeps_the_first_bins():
    frame = customers()
    X, y = frame[["income", "claim"]], frame["left"]
    clf = bnet.NaiveBayes().partial_fit(X[:1000], y[:1000])
    kinds = {name: clf.network_.states(name) for name in X}
    clf = pickle.loads(pickle.dumps(clf)).partial_fit(X[1000:], y[1000:])
    assert clf.network_ == bnet.NaiveBayes(kinds=kinds).fit(X, y).network_


def test_risk_rises_with_glucose_when_the_outcome_comes_last(data_folder):
    frame = pd.read_csv(data_folder / "tables" / "pima.csv.gz")
    net = bnet.fit(bnet.learn_structure(frame, tiers=[frame.columns[:-1], ["y"]]), frame)
    for low, high in (70, 90), (170, 200):
        observed = frame["y"][frame["glucose"].between(low, high)].mean()
        assert net.query("y", {"glucose": (low + high) / 2})[1] == pytest.approx(observed, abs=0.15)


def test_a_hidden_class_puts_no_spike_on_a_pile():
    rng = np.random.default_rng(0)
    frame = {"grade": rng.choice([0, 0.5, 1], 400, p=[0.7, 0.2, 0.1]), "x": rng.normal(size=400)}
    net = bnet.fit(bnet.DAG("h -> grade; h -> x"), frame, hidden={"h": 2}, seed=0)
    assert isinstance(net.states("grade"), bnet.Bins)
    assert isinstance(net["x"], bnet.GaussianCPD)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_binned_for_all_columns_bins_the_measurements_alone(library):
    random = np.random.default_rng(0)
    frame = pytest.importorskip(library).DataFrame(
        {
            "id": np.arange(200),
            "soil": random.choice(["wet", "dry"], 200),
            "sown": random.integers(2, size=200),
            "crop": random.normal(size=200),
        }
    )
    net = bnet.fit(bnet.learn_structure(frame, kinds="binned"), frame)
    assert net.kinds == {"soil": "categorical", "sown": "categorical", "crop": "binned"}
