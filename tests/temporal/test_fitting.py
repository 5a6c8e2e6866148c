"""Tied tables, EM and the search for edges."""

import pickle

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet import CPT, DAG, GaussianCPD, Previous, TemporalNetwork
from bnet.learn.parameters.gaussians import GaussianMoments
from bnet.learn.parameters.tables import StateCounts
from bnet.temporal import tied
from tests.temporal.models import YES_NO, hidden_markov, random_model, umbrella

CLOCK = {"by": "sequence", "time": "time"}


def test_counts_are_pooled_over_time_but_not_across_sequences():
    frame = pd.DataFrame({"id": [1, 1, 1, 1, 2, 2, 2], "x": list("aaba" + "bba")})
    fitted = bnet.fit(DAG([(Previous("x"), "x")]), frame, alpha=0, by="id")
    assert fitted.first[0].rows.tolist() == [[0.5, 0.5]]
    np.testing.assert_allclose(fitted["x"].rows, [[1 / 2, 1 / 2], [2 / 3, 1 / 3]])
    assert fitted.iterations == 0
    assert bnet.fit([(Previous("x"), "x")], frame[["x"]]).dag == fitted.dag
    assert fitted.log_likelihoods[-1] == pytest.approx(np.log(0.5**4 * (2 / 3) ** 2 / 3))
    assert pickle.loads(pickle.dumps(fitted)).log_likelihoods == fitted.log_likelihoods


@pytest.mark.parametrize("gaussian", [False, True])
def test_em_takes_hmmlearn_s_steps(gaussian, monkeypatch):
    for estimator in StateCounts, GaussianMoments:  # so that both start from the same numbers
        monkeypatch.setattr(estimator, "near", lambda node, family, random: node)
    model, peer = hidden_markov(3, 0, gaussian)
    frame = hidden_markov(3, 1, gaussian)[0].sample(40, 5, seed=0).drop(columns="z")
    effort = {"restarts": 1, "max_iterations": 3, "tolerance": 0}
    fitted = bnet.fit(model, frame, alpha=0, hidden="z", **CLOCK, **effort)
    peer.set_params(n_iter=3).fit(np.array(frame["x"].tolist())[:, None], [40] * 5)
    np.testing.assert_allclose(fitted.log_likelihoods[:3], peer.monitor_.history)
    np.testing.assert_allclose(fitted.first[0].rows[0], peer.startprob_, atol=1e-9)
    np.testing.assert_allclose(fitted["z"].rows, peer.transmat_, atol=1e-9)
    if gaussian:
        np.testing.assert_allclose(fitted["x"].intercepts, peer.means_.ravel())
        np.testing.assert_allclose(fitted["x"].stds ** 2, peer.covars_.ravel())
    else:
        np.testing.assert_allclose(fitted["x"].rows, peer.emissionprob_, atol=1e-9)


@pytest.mark.parametrize("seed", [1, 2, 5, 7, 11, 13])
def test_em_with_gaps_equals_em_on_the_unrolled_network(seed, monkeypatch):
    model, random = random_model(seed), np.random.default_rng(seed)
    frame = model.sample(5, 30, seed=0)
    for name in set(model) - {"k"}:
        frame[name] = frame[name].mask(random.random(len(frame)) < 0.3)
    frame = frame[(frame["sequence"] % 2 == 0) | (frame["time"] < 4)]
    options = {"alpha": 1, "max_iterations": 2, "tolerance": 0, **CLOCK}
    fitted = bnet.fit(model, frame, **options)
    assert fitted.log_likelihoods[-1] == pytest.approx(fitted.log_likelihood(frame, **CLOCK).sum())
    monkeypatch.setattr(tied.TiedRows, "_series", None)
    unrolled = bnet.fit(model, frame, **options)
    for one, other in zip(fitted.nodes, unrolled.nodes, strict=True):
        np.testing.assert_allclose(one.stored()["rows"], other.stored()["rows"], atol=1e-9)


def test_a_hidden_state_is_found_from_a_dag_and_keeps_its_label_over_time():
    truth = TemporalNetwork(
        first=[CPT("z", YES_NO, [0.5, 0.5])],
        step=[
            CPT("z", YES_NO, [[0.9, 0.1], [0.1, 0.9]], [Previous("z")]),
            GaussianCPD("x", [0, 3], 1, ["z"]),
        ],
    )
    frame = truth.sample(20, 30, seed=0).drop(columns="z")
    fitted = bnet.fit(truth.dag, frame, hidden="z", tolerance=1e-5, **CLOCK)
    assert fitted.hidden == {"z"}
    np.testing.assert_allclose(np.sort(fitted["x"].intercepts), [0, 3], atol=0.2)
    np.testing.assert_allclose(fitted["z"].rows.diagonal(), 0.9, atol=0.05)


def test_fixed_nodes_stay():
    model = umbrella()
    frame = model.sample(50, seed=0)[["umbrella"]]
    fitted = bnet.fit(model, frame, hidden="rain", fixed="umbrella", restarts=1, tolerance=1e-3)
    assert fitted["umbrella"] == model["umbrella"]
    assert fitted["rain"] != model["rain"]


def test_an_autoregression_is_least_squares():
    truth = TemporalNetwork(
        first=[GaussianCPD("x", 0, 1)], step=[GaussianCPD("x", 1, 0.5, [], {Previous("x"): 0.8})]
    )
    frame = truth.sample(400, seed=0)
    slope, intercept = np.polyfit(frame["x"][:-1], frame["x"][1:], 1)
    fitted = bnet.fit(truth.dag, frame)
    assert slope == pytest.approx(0.8, abs=0.1)
    np.testing.assert_allclose(fitted["x"].parameters[0, [0, 2]], [intercept, slope])
    assert fitted.first[0].stds[0] > 0.1  # One value is no reason for a spike.


def test_the_search_finds_edges_within_and_between_slices():
    noisy, even = [[0.9, 0.1], [0.1, 0.9]], [0.5, 0.5]
    either = [[0.9, 0.1], [0.6, 0.4], [0.4, 0.6], [0.1, 0.9]]
    truth = TemporalNetwork(
        constant=[CPT("k", YES_NO, even)],
        first=[CPT("a", YES_NO, even), CPT("b", YES_NO, even)],
        step=[
            CPT("a", YES_NO, either, [Previous("a"), "k"]),
            CPT("b", YES_NO, noisy, [Previous("a", 2)]),
            CPT("c", YES_NO, either, ["a", "b"]),
        ],
    )
    frame = truth.sample(30, 100, seed=0)
    dag = bnet.learn_temporal_structure(frame, lags=2, constant="k", **CLOCK)
    assert set(dag.edges) == set(truth.dag.edges)
    fitted = bnet.fit(dag, frame, constant="k", **CLOCK)
    np.testing.assert_allclose(fitted["b"].rows, noisy, atol=0.03)


def panel(sequences):
    """Sex and age never change. Height grows too little to leave its bin."""
    random, who = np.random.default_rng(0), np.arange(sequences).repeat(4)
    age, height = random.normal(50, 10, (2, sequences))[:, who]
    columns = {"sex": np.take(["f", "m"], who % 2), "ill": random.choice(YES_NO, len(who))}
    return pd.DataFrame(
        {"id": who, "age": age, "height": height + np.arange(len(who)) * 1e-6} | columns
    )


def constants(model):
    return {node.variable for node in model.constant}


def test_a_learned_dag_remembers_its_constants():
    frame = panel(6)
    dag = bnet.learn_temporal_structure(frame, by="id", constant="sex")
    assert constants(bnet.fit(pickle.loads(pickle.dumps(dag)), frame, by="id")) == {"sex"}
    assert not bnet.fit(dag, frame, by="id", constant=()).constant
    with pytest.raises(bnet.DataError, match=r"'sex' is constant.*by="):
        bnet.fit(dag, frame, by="id").smooth(frame.drop(columns="id"), "ill")


def test_constants_are_found_in_many_sequences():
    frame, search = panel(30), bnet.learn_temporal_structure
    frame.loc[::7, "age"] = np.nan
    assert search(frame, by="id", kinds="binned").constant == ("age", "sex")
    assert search(frame, by="id", constant=()).constant == search(panel(6), by="id").constant == ()
    once = frame.assign(age=frame["age"].where(frame.index % 4 == 1))
    assert search(once, by="id").constant == ("sex",)
    assert constants(bnet.fit("age <- sex -> ill <- ill[t-1]", frame, by="id")) == {"age", "sex"}
    assert not bnet.fit("sex[t-1] -> sex; ill -> age", frame, by="id").constant


def test_a_constant_is_found_in_a_few_long_sequences():
    sales = np.tile([-1.5, 1.5], 12) + np.repeat([10, 30], 12)
    cells = {"id": np.repeat([1, 2], 12), "size": np.repeat(["small", "big"], 12), "sales": sales}
    fitted = bnet.fit("size -> sales", cells, by="id", kinds={"sales": "gaussian"})
    assert fitted.forecast(cells, "sales", by="id")["mean"].tolist() == pytest.approx([10, 30])


def test_what_is_recorded_only_at_the_start_holds_for_the_sequence():
    frame, dag = panel(30), "sex -> ill <- ill[t-1]"
    baseline = frame.assign(sex=frame["sex"].mask(frame["id"].duplicated()))
    assert bnet.fit(dag, baseline, by="id") == bnet.fit(dag, frame, by="id", constant="sex")


def test_a_trend_is_not_forecast_from_the_times_of_the_past():
    years = np.arange(2000, 2024)
    frame = pd.DataFrame({"year": years, "sales": 2.0 * years + np.tile([1, -1, -1, 1], 6)})
    fitted = bnet.fit("year -> sales", frame, time="year", kinds="gaussian")
    with pytest.raises(bnet.ModelError, match="'year', which a forecast does not advance"):
        fitted.forecast(frame, "sales", time="year")
    later = pd.concat([frame, pd.DataFrame({"year": [2024]})])
    assert fitted.filter(later, "sales", time="year")["mean"].iloc[-1] == pytest.approx(4048)


def test_text_names_an_earlier_slice_unless_a_column_has_that_name():
    frame, text = pd.DataFrame({"x": list("aabab")}), "x[t-1] -> x"
    assert bnet.fit(text, frame) == bnet.fit([(Previous("x"), "x")], frame)
    shifted = frame.assign(**{"x[t-1]": list("baaba")})
    assert bnet.fit(text, shifted).variables == ("x[t-1]", "x")
    with pytest.raises(bnet.DataError, match="Only fit and learn_temporal_structure"):
        bnet.check_dag(text, frame)


@pytest.mark.parametrize("text", ["rain -> umbrella", "rain[t-1] -> rain -> umbrella"])
def test_a_hidden_variable_stays_hidden_unless_it_has_a_column(text):
    frame, quick = umbrella().sample(30, seed=0), {"tolerance": 1e-2, "restarts": 1}
    fitted = bnet.fit(text, frame, hidden={"rain": YES_NO}, **quick)
    assert bnet.fit(fitted, frame[["umbrella"]], **quick).hidden == {"rain"}
    assert bnet.fit(fitted, frame, columns="umbrella", **quick).hidden == {"rain"}
    assert not bnet.fit(fitted, frame).hidden
    assert not bnet.fit(fitted, frame.rename(columns={"rain": "r"}), columns={"r": "rain"}).hidden
    if isinstance(fitted, bnet.BayesianNetwork):
        assert bnet.update(fitted, frame[["umbrella"]], tolerance=1e-2).hidden == {"rain"}


def test_the_column_of_sequences_is_constant_however_few_they_are():
    cells = {"shop": ["a"] * 3 + ["b"] * 3, "sales": [1.5, 2.5, 3.5, 11.5, 12.5, 13.5]}
    fitted = bnet.fit("shop -> sales", cells, by="shop")
    assert fitted.forecast(cells, "sales", by="shop")["mean"].tolist() == pytest.approx([2.5, 12.5])
