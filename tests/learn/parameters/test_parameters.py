import io
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bnet
from bnet import CPT, DAG, BayesianNetwork, MultinomialCPD, NoisyMax
from tests.networks import fog, lamp, random_network

LEVELS = ["low", "mid", "high"]
CROPS = {"Soil": ["low", "low", "low", "high"], "Crop": ["bad", "bad", "good", "good"]}


def soil_network():
    crop = CPT("Crop", ["bad", "good"], np.full((3, 2), 0.5), ["Soil"])
    return BayesianNetwork([CPT("Soil", LEVELS, [0.2, 0.3, 0.5]), crop], name="farm")


def assert_same_tables(one, other, tolerance=1e-12):
    for variable in one:
        assert one.states(variable) == other.states(variable)
        np.testing.assert_allclose(one[variable].rows, other[variable].rows, atol=tolerance)


def test_maximum_likelihood_of_two_coins():
    rounds = [(2, "HHHT"), (1, "HTHT"), (2, "HHHT"), (2, "HTTH")]
    frame = pd.DataFrame([(c, t) for c, tosses in rounds for t in tosses], columns=["coin", "toss"])
    net = bnet.fit(DAG("coin -> toss"), frame, alpha=0)
    assert net["coin"][()][1] == 1 / 4
    assert (net["toss"][1]["H"], net["toss"][2]["H"]) == pytest.approx((1 / 2, 2 / 3))
    assert (net.iterations, net.converged) == (0, True)
    assert net.kinds == {"coin": "categorical", "toss": "categorical"}
    assert net.log_likelihoods == pytest.approx([net.log_likelihood(frame).sum()])


@pytest.mark.parametrize("declared_on", ["model", "column"])
def test_declared_states_survive(declared_on):
    model, frame = soil_network(), pd.DataFrame(CROPS)
    if declared_on == "column":
        model, frame["Soil"] = model.dag, pd.Categorical(frame["Soil"], LEVELS, ordered=True)
    plain, smoothed = bnet.fit(model, frame, alpha=0), bnet.fit(model, frame, alpha=1)
    assert plain.states("Soil") == tuple(LEVELS)
    assert plain["Soil"].table.tolist() == [0.75, 0, 0.25]
    assert plain["Crop"]["mid"].table.tolist() == [0.5, 0.5]
    assert smoothed["Soil"].table == pytest.approx([4 / 7, 1 / 7, 2 / 7])
    assert smoothed["Crop"].table[:, 0] == pytest.approx([3 / 5, 1 / 2, 1 / 3])


def test_a_misspelt_value_is_an_error_unless_taken_as_missing():
    frame = CROPS | {"Soil": ["low", "low", "low", "hgih"]}
    with pytest.raises(bnet.DataError, match=r"hgih.*'high'"):
        bnet.fit(soil_network(), frame)
    assert bnet.fit(soil_network(), frame, unknown="missing").iterations > 0


def test_a_variable_without_edges_gets_its_shares():
    net = bnet.fit(DAG(nodes=["coin"]), {"coin": list("httt")}, alpha=0)
    assert net["coin"].table.tolist() == [0.25, 0.75]


@pytest.mark.parametrize("order", [["Wind", "Dew", "Fog"], ["Fog", "Dew", "Wind"]])
def test_parents_keep_their_order(order):
    foggy = {"aa": 1, "ab": 3, "ba": 6, "bb": 8}
    rows = [(*key, "y" if at < count else "n") for key, count in foggy.items() for at in range(10)]
    frame = pd.DataFrame(rows, columns=["Wind", "Dew", "Fog"])[order]
    node = bnet.fit("Wind -> Fog; Dew -> Fog", frame, alpha=0)["Fog"]
    assert node.parents == ("Wind", "Dew")
    assert node.table[..., 1].ravel() == pytest.approx([0.1, 0.3, 0.6, 0.8])


def test_text_that_looks_missing_or_numeric_is_a_state():
    states = ["NA", "None", "01", "1", "1.0"]
    net = bnet.fit(DAG(nodes=["x"]), {"x": [*states, None]}, alpha=0)
    assert dict(net["x"][()]) == dict.fromkeys(states, 0.2)


def test_lidstone_per_variable_and_bdeu():
    by_variable = bnet.fit(soil_network(), CROPS, {"Soil": 0.5})
    assert by_variable["Soil"].table == pytest.approx(np.array([3.5, 0.5, 1.5]) / 5.5)
    assert by_variable["Crop"]["low"]["bad"] == pytest.approx(3 / 5)
    bdeu = bnet.fit(soil_network(), CROPS, equivalent_sample_size=12)
    assert bdeu["Soil"].table == pytest.approx(np.array([7, 4, 5]) / 16)
    assert bdeu["Crop"]["low"]["bad"] == pytest.approx(4 / 7)


@pytest.mark.parametrize("rows", [200, 140_000])
def test_tables_are_the_shares_that_pandas_counts(rows):
    frame = fog().sample(rows, seed=1)
    counts = frame.groupby(["W", "D", "F"], observed=False).size().to_numpy().reshape(2, 3, 2)
    expected = counts / counts.sum(axis=2, keepdims=True)
    np.testing.assert_allclose(bnet.fit(fog(), frame, alpha=0)["F"].table, expected)


def test_a_weight_is_a_repeated_row():
    frame = lamp().sample(60, seed=0).assign(n=np.arange(60) % 4)
    repeated = bnet.fit(lamp(), frame.loc[frame.index.repeat(frame["n"])])
    for weights in ("n", frame["n"].tolist()):
        weighted = bnet.fit(lamp(), frame, weights=weights)
        assert_same_tables(weighted, repeated)
        assert weighted.log_likelihoods == pytest.approx(repeated.log_likelihoods)


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table, bnet.Dataset])
def test_every_kind_of_frame_gives_the_same_network(make):
    assert bnet.fit("Soil -> Crop", make(CROPS)) == bnet.fit("Soil -> Crop", pd.DataFrame(CROPS))


def test_a_sample_fits_the_same_after_a_trip_through_csv(data_folder):
    net = bnet.load(data_folder / "networks" / "alarm.bif.gz")
    frame = net.sample(300, seed=0)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1)
    again = pd.read_csv(io.StringIO(frame.to_csv(index=False)))
    assert True in set(again["HISTORY"])
    assert bnet.fit(net, again) == bnet.fit(net, frame)


def test_a_state_that_pandas_read_as_missing_is_an_error():
    net = BayesianNetwork([CPT("pain", ["None", "Some"], [0.5, 0.5])])
    frame = pd.read_csv(io.StringIO("pain,n\nNone,1\nNone,1\nNone,1\nSome,1\n"))
    with pytest.raises(bnet.DataError, match="keep_default_na"):
        bnet.fit(net, frame)
    assert bnet.fit(net, frame, alpha=0, missing="state")["pain"].table.tolist() == [0.75, 0.25]


def test_fixed_nodes_stay_and_may_be_too_large_for_a_table():
    causes = [CPT(f"c{i}", ["yes", "no"], [0.1, 0.9]) for i in range(40)]
    net = BayesianNetwork([NoisyMax.noisy_or("e", {c.variable: 0.2 for c in causes}), *causes])
    frame = net.sample(200, seed=0)
    with pytest.raises(bnet.TooLargeError, match="fixed="):
        bnet.fit(net, frame)
    fitted = bnet.fit(net, frame, alpha=0, fixed="e")
    assert fitted["e"] == net["e"]
    assert fitted["c3"][()]["yes"] == pytest.approx((frame["c3"] == "yes").mean())
    assert fitted.log_likelihoods == pytest.approx([fitted.log_likelihood(frame).sum()])


@pytest.mark.parametrize("mains", [["on", "off"], [None, "off"]])
def test_a_row_that_fixed_nodes_rule_out_is_named(mains):
    frame = {"Mains": mains, "Lamp": ["on", "on"], "Moth": ["no", "no"], "Coin": ["h", "t"]}
    with pytest.raises(bnet.ImpossibleEvidenceError, match=r"row 1.*Mains='off', Lamp='on'"):
        bnet.fit(lamp(), frame, fixed=["Lamp"])


def test_words_are_smoothed_over_the_vocabulary():
    texts = [Counter("aab"), Counter("a"), Counter("bccc"), None]
    frame = pd.DataFrame({"kind": ["x", "x", "y", "y"], "text": texts})
    net = bnet.fit("kind -> text", frame, alpha=0.5, kinds={"text": "multinomial"})
    assert net["text"].words == ("a", "b", "c")
    np.testing.assert_allclose(net["text"].rows, np.array([[3.5, 1.5, 0.5], [0.5, 1.5, 3.5]]) / 5.5)
    assert bnet.fit(net, frame, alpha=0.5) == net
    assert net.log_likelihoods == pytest.approx([net.log_likelihood(frame).sum()])


def test_a_fitted_network_is_an_ordinary_one(tmp_path):
    net = bnet.fit(soil_network(), CROPS)
    bnet.save(net, tmp_path / "farm.json")
    assert bnet.load(tmp_path / "farm.json") == net
    assert pickle.loads(pickle.dumps(net)).log_likelihoods == net.log_likelihoods
    assert net.name == "farm"


@pytest.mark.parametrize(
    ("model", "frame", "options", "error", "message"),
    [
        ("Soil -> Corp", CROPS, {}, bnet.DataError, "Is 'Crop' meant to be 'Corp'"),
        ("Soil -> Crop", {"Soil;Crop": ["low;bad"]}, {}, bnet.DataError, "separator"),
        ("Soil -> Crop", CROPS, {"alpha": -1}, bnet.ModelError, "alpha"),
        ("Soil -> Crop", CROPS, {"alpha": {"Sol": 1}}, bnet.UnknownNameError, "Soil"),
        ("Soil -> Crop", CROPS, {"alpha": 2, "equivalent_sample_size": 1}, bnet.ModelError, "both"),
        ("Soil -> Crop", CROPS, {"hidden": ["Sol"]}, bnet.UnknownNameError, "Soil"),
        ("Soil -> Crop", CROPS, {"hidden": ["Soil", "Crop"]}, bnet.ModelError, "nothing to fit"),
        ("Soil -> Crop", CROPS, {"fixed": ["Soil"]}, bnet.ModelError, "fit a network"),
        ("Soil -> Crop", CROPS, {"weights": [0] * 4}, bnet.DataError, "none with weight"),
        (
            "x -> Crop",
            CROPS | {"x": [0.1, 0.2, 0.3, 0.4]},
            {"kinds": {"x": "gaussian"}},
            bnet.ModelError,
            "binned",
        ),
        (soil_network(), CROPS, {"kinds": "gaussian"}, bnet.ModelError, "own kinds"),
        (soil_network(), {"Soil": [], "Crop": []}, {}, bnet.DataError, "no rows"),
        (soil_network(), CROPS | {"Soil": [None] * 4}, {}, bnet.DataError, "'Soil'.*hidden="),
        (soil_network(), CROPS | {"Crop": [None] * 4}, {}, bnet.DataError, "'Crop'.*hidden="),
    ],
)
def test_mistakes_are_named(model, frame, options, error, message):
    with pytest.raises(error, match=message):
        bnet.fit(model, frame, **options)


def test_updating_equals_fitting_all_rows_at_once():
    frame = fog().sample(300, seed=2)
    dag = DAG("W -> D; W -> F; D -> F")  # Complete, so the network holds all that its rows said.
    updated = bnet.update(bnet.fit(dag, frame[:200], alpha=0), frame[200:], prior_rows=200)
    assert_same_tables(updated, bnet.fit(dag, frame, alpha=0))


def test_prior_rows_fall_where_the_network_expects_them():
    net = bnet.update(lamp(), {"Mains": ["off"], "Lamp": ["on"], "Moth": ["no"], "Coin": ["h"]}, 10)
    assert net["Mains"][()]["on"] == pytest.approx(8 / 11)
    assert net["Lamp"]["off"]["on"] == pytest.approx(1 / 3)
    assert net["Moth"]["on"]["yes"] == pytest.approx(7.2 * 0.6 / 8.2)


@pytest.mark.parametrize("seed", range(5))
def test_updating_with_no_rows_changes_nothing(seed):
    net = random_network(seed, zeros=0.5)
    assert_same_tables(bnet.update(net, net.sample(0)), net)


def test_updating_counts_old_texts_by_their_length():
    net = BayesianNetwork([MultinomialCPD("text", ["a", "b"], [0.5, 0.5], length=3)])
    updated = bnet.update(net, {"text": [{"a": 4}]}, prior_rows=2)
    assert updated["text"].rows[0] == pytest.approx([0.7, 0.3])
