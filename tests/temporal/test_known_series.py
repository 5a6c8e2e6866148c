"""Published numbers, hmmlearn's, closed forms, and what is refused."""

import pickle
from datetime import date
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import multivariate_normal

import bnet
from bnet import CPT, GaussianCPD, Previous, TemporalNetwork
from tests.temporal.models import YES_NO, hidden_markov, umbrella

DAYS = ["yes", "yes", "no", "yes", "yes"]


def test_russell_and_norvig_s_umbrella(tier):
    model, two = umbrella(), {"umbrella": DAYS[:2]}
    assert model.filter(two, "rain")["yes"].round(3).tolist() == [0.818, 0.883]
    assert model.smooth(two, "rain")["yes"].round(3).tolist() == [0.883, 0.883]
    assert model.forecast({"umbrella": ["yes"]}, "rain")["yes"].round(3).tolist() == [0.627]
    assert model.most_probable({"umbrella": DAYS}, "rain")["rain"].tolist() == DAYS
    assert model.most_probable(pl.DataFrame({"umbrella": DAYS}))["rain"].to_list() == DAYS


@pytest.mark.parametrize("gaussian", [False, True])
@pytest.mark.parametrize("states", [2, 9])
def test_hidden_markov_models_equal_hmmlearn_s(tier, states, gaussian, monkeypatch):
    monkeypatch.setattr("bnet.engine.slices.chain._TURNS_PER_CALL", 5000)
    model, peer = hidden_markov(states, states, gaussian)
    frame = model.sample(100, 3, seed=0)[["sequence", "x"]]
    data = np.array(frame["x"].tolist())[:, None], [100] * 3
    assert model.log_likelihood(frame, by="sequence", columns="x").sum() == pytest.approx(
        peer.score(*data)
    )
    np.testing.assert_allclose(model.smooth(frame, "z", by="sequence"), peer.predict_proba(*data))
    path = frame.assign(z=model.most_probable(frame, "z", by="sequence")["z"])
    assert model.log_likelihood(path, by="sequence").sum() == pytest.approx(peer.decode(*data)[0])


def test_a_belief_far_below_the_range_of_doubles_comes_back():
    toss = CPT("toss", ["h", "t"], [[0.99, 0.01], [0.01, 0.99]], ["coin"])
    model = TemporalNetwork(constant=[CPT("coin", YES_NO, [0.3, 0.7])], step=[toss])
    frame = {"toss": ["h"] * 300 + ["t"] * 300}
    np.testing.assert_allclose(model.filter(frame, "coin").iloc[-1], [0.3, 0.7])
    np.testing.assert_allclose(model.smooth(frame, "coin")["yes"], 0.3)
    assert model.log_likelihood(frame).sum() == pytest.approx(300 * np.log(0.0099))


def test_a_kalman_filter():
    model = TemporalNetwork(
        first=[GaussianCPD("x", 0, 1)],
        step=[
            GaussianCPD("x", 0, 0.5, [], {Previous("x"): 1}),
            GaussianCPD("y", 0, 2, [], {"x": 1}),
        ],
    )
    frame, mean, variance = model.sample(30, seed=0)[["y"]], 0, 0.75
    for reading in frame["y"]:
        gain = (variance + 0.25) / (variance + 4.25)
        mean, variance = mean + gain * (reading - mean), 4 * gain
    found = model.unroll(30).query("x_29", model.evidence(frame))
    assert (found.mean, found.std**2) == pytest.approx((mean, variance))
    for ask in model.filter, model.smooth:
        assert ask(frame, "x").iloc[-1].tolist() == pytest.approx([mean, variance**0.5])
    ahead = model.forecast(frame, "y", 2, columns="y").iloc[-1].tolist()
    assert ahead == pytest.approx([mean, (variance + 4.5) ** 0.5])
    covariance = 1 + 0.25 * np.minimum.outer(range(30), range(30)) + 4 * np.eye(30)
    expected = multivariate_normal(cov=covariance).logpdf(frame["y"])
    assert model.log_likelihood(frame, columns="y").sum() == pytest.approx(expected)


@pytest.mark.parametrize("gap", [0.3, None])
def test_a_switching_autoregression_with_and_without_a_gap(gap):
    flow = GaussianCPD("flow", [1, -1], [1, 2], ["rain"], {Previous("flow"): [0.5, 0.9]})
    first = [*umbrella().first, GaussianCPD("flow", 0, 1)]
    model = TemporalNetwork(first=first, step=[umbrella()["rain"], flow])
    frame, net = {"flow": [0.5, 1.5, gap, -2.0]}, model.unroll(4)
    seen, rain = model.evidence(frame), [f"rain_{time}" for time in range(4)]
    np.testing.assert_allclose(
        model.smooth(frame, "rain"), [net.query(v, seen).table for v in rain]
    )
    assert model.log_likelihood(frame).sum() == pytest.approx(net.log_probability(seen))
    best = net.map_query(rain, seen)
    assert model.most_probable(frame)["rain"].tolist() == [best[name] for name in rain]


def test_numbers_and_ranges_on_a_binned_reading():
    level = CPT("level", bnet.Bins([0, 1, 2, 3]), [[0.1, 0.3, 0.6], [0.7, 0.2, 0.1]], ["rain"])
    model = TemporalNetwork(first=umbrella().first, step=[umbrella()["rain"], level])
    cells, tracker = [2.5, bnet.Between(0.5, 2), None], model.tracker()
    expected = model.unroll(3).query("rain_2", {f"level_{t}": c for t, c in enumerate(cells)}).table
    np.testing.assert_allclose(model.filter({"level": cells}, "rain").iloc[-1], expected)
    for cell in cells:
        tracker.update({"level": cell})
        tracker = pickle.loads(pickle.dumps(tracker))
    np.testing.assert_allclose(tracker.query("rain").table, expected)


@pytest.mark.parametrize(
    "times",
    [
        np.arange(5) * 0.1,
        ["8", "9", "10", "11", "12"],
        pd.date_range("2024-01-31", periods=5, freq="ME"),
        pd.date_range("2024-03-29", periods=5, tz="Europe/Paris"),
        pd.period_range("2024", periods=5, freq="Q"),
        [f"2024-05-0{day}" for day in range(1, 6)],
    ],
)
def test_even_times_of_any_kind(times):
    model, frame = umbrella(), pd.DataFrame({"t": times, "umbrella": DAYS})
    found = model.filter(frame[::-1], "rain", time="t")[::-1]
    np.testing.assert_allclose(found, model.filter({"umbrella": DAYS}, "rain"))


def test_skipped_slices_are_gaps_once_the_step_is_given():
    model, frame = umbrella(), {"t": [0, 7, 21], "umbrella": DAYS[:3]}
    with pytest.raises(bnet.DataError, match=r"uneven: row 1 is at 7 and row 2 at 21.*every="):
        model.filter(frame, "rain", time="t")
    whole = model.filter({"umbrella": ["yes", "yes", None, "no"]}, "rain")
    np.testing.assert_allclose(
        model.filter(frame, "rain", time="t", every=7), whole.iloc[[0, 1, 3]]
    )
    with pytest.raises(bnet.DataError, match=r"repeats a time.*by="):
        model.filter(frame | {"t": [0, 1, 1]}, "rain", time="t")
    with pytest.raises(bnet.DataError, match="no value in row 1"):
        model.filter(frame | {"t": [0, None, 1]}, "rain", time="t")


def test_an_impossible_row_is_named_and_leaves_a_tracker_as_it_was():
    stuck = CPT("x", YES_NO, np.eye(2), [Previous("x")])
    model = TemporalNetwork(first=[CPT("x", YES_NO, [0.5, 0.5])], step=[stuck])
    with pytest.raises(bnet.ImpossibleEvidenceError, match=r"row 2 \(x='no'\)"):
        model.smooth({"x": DAYS}, "x")
    assert model.log_likelihood({"x": DAYS}).tolist() == [np.log(0.5), 0] + [-np.inf] * 3
    tracker = model.tracker()
    tracker.update({"x": "yes"})
    with pytest.raises(bnet.ImpossibleEvidenceError):
        tracker.update({"x": "no"})
    assert (tracker.slices, tracker.update({"x": "yes"})) == (1, 0)


def test_a_tracker_holds_a_constant_to_its_value():
    tracker = TemporalNetwork(constant=umbrella().first, step=[umbrella()["umbrella"]]).tracker()
    tracker.update({"rain": "yes"})
    assert tracker.update({"umbrella": "yes"}) == pytest.approx(np.log(0.9))
    with pytest.raises(bnet.ModelError, match="is constant"):
        tracker.update({"rain": "no"})
    with pytest.raises(bnet.ImpossibleEvidenceError):
        tracker.update({"rain": bnet.NoneOf("yes")})


def test_a_wide_slice_is_refused_unless_it_is_observed():
    names, moves = [f"x{i}" for i in range(60)], [[0.9, 0.1], [0.1, 0.9]]
    model = TemporalNetwork(
        first=[CPT(name, YES_NO, [0.5, 0.5]) for name in names],
        step=[CPT(name, YES_NO, moves, [Previous(name)]) for name in names]
        + [CPT(f"y{name}", YES_NO, moves, [name]) for name in names],
    )
    with pytest.raises(bnet.TooLargeError, match="fewer unobserved"):
        model.smooth({f"y{name}": DAYS for name in names}, "x0")
    frame = {name: ["yes", "yes", "yes"] for name in names} | {"x1": ["yes", None, "yes"]}
    assert model.forecast(frame, "x0", 2)["yes"].tolist() == pytest.approx([0.9, 0.82])
    expected = 60 * np.log(0.5) + 118 * np.log(0.9) + np.log(0.82)
    assert model.log_likelihood(frame).sum() == pytest.approx(expected)


def test_weights_and_lazy_frames_are_refused():
    model, frame = umbrella(), umbrella().sample(4, seed=0)
    with pytest.raises(bnet.ModelError, match="no weights"):
        bnet.fit(model, frame, weights=[1, 2, 0, 1])
    with pytest.raises(bnet.ModelError, match="no weights"):
        bnet.fit(model, bnet.Dataset(frame).weighted([1, 2, 0, 1]))
    with pytest.raises(bnet.DataError, match="compute"):
        bnet.fit(model, pytest.importorskip("dask.dataframe").from_pandas(frame, 2))


def test_a_slice_is_checked():
    rain, cover = umbrella().step
    for nodes, message in [
        ({"step": [rain]}, "needs a node in first="),
        ({"step": [cover]}, "'rain' is not a variable"),
        ({"step": [rain], "first": [CPT("rain", ["a", "b"], [1, 0])]}, "same kind and states"),
        (
            {"step": [rain], "first": umbrella().first, "constant": [cover]},
            "cannot have the parent",
        ),
    ]:
        with pytest.raises(bnet.BnetError, match=message):
            TemporalNetwork(**nodes)


def test_each_of_many_variables_finds_its_own_early_nodes():
    names, first, step = [f"x{i}" for i in range(300)], [], []
    for i, name in enumerate(names):
        first.append(GaussianCPD(name, i, 1))
        first.append(GaussianCPD(name, -i, 1, coefficients={Previous(name): 1}))
        step.append(GaussianCPD(name, 2 * i, 1, coefficients={Previous(name, 2): 1}))
    net = TemporalNetwork(first=first[::-1], step=step).unroll(3)
    intercepts = [[net[f"{name}_{time}"].intercepts.item() for time in range(3)] for name in names]
    assert intercepts == [[i, -i, 2 * i] for i in range(300)]


def test_unrolling_keeps_titles_and_comments():
    plain = umbrella()
    model = bnet.TemporalNetwork(
        first=plain.first,
        step=plain.step,
        constant=[bnet.CPT("city", ["Oslo", "Rome"], [0.5, 0.5])],
        titles={"rain": "Rain", "city": "City"},
        comments={"umbrella": "Seen at the door."},
    )
    network = model.unroll(2)
    assert network.titles == {"rain_0": "Rain (0)", "rain_1": "Rain (1)", "city": "City"}
    assert network.comments == dict.fromkeys(["umbrella_0", "umbrella_1"], "Seen at the door.")


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_a_posterior_sample_keeps_the_numbers_of_binned_columns(kind):
    bins = bnet.Bins([0, 10, 20])
    model = TemporalNetwork(
        constant=[CPT("age", bins, [0.5, 0.5])],
        step=[CPT("dose", bins, [[0.9, 0.1], [0.2, 0.8]], ["age"])],
    )
    frame = kind({"day": [2, 0, 1], "dose": [3.25, None, 17.5], "age": [None, 12.5, None]})
    drawn = model.sample(frame, time="day", seed=0)
    assert drawn["dose"][[0, 2]].tolist() == [3.25, 17.5]
    assert 0 <= drawn["dose"][1] <= 20
    assert drawn["age"].tolist() == [12.5] * 3


@pytest.mark.parametrize(
    ("start", "freq", "every"),
    [
        ("2024-01-01", "MS", "MS"),
        ("2024-01-31", "ME", pd.DateOffset(months=1)),
        ("2024-01-01", "QS", "3MS"),
        ("2024-01-01", "W-MON", "1W"),
        ("2024-01-04", "B", "B"),
        (pd.Timestamp("2024-03-30", tz="Europe/Paris"), "D", "1 day"),
    ],
)
def test_calendar_steps(start, freq, every):
    model, times = umbrella(), pd.date_range(start, periods=6, freq=freq)
    whole = pd.DataFrame({"t": times, "umbrella": [*DAYS[:4], None, "no"]})
    found = model.filter(whole.dropna(), "rain", time="t", every=every)
    np.testing.assert_allclose(found, model.filter(whole[["umbrella"]], "rain").drop(index=4))
    if freq != "B":
        with pytest.raises(bnet.DataError, match="uneven: row 3 is at"):
            model.filter(whole.dropna(), "rain", time="t")


def test_bad_steps_for_dates():
    frame = {"t": pd.date_range("2024-01-04", periods=5), "umbrella": DAYS}
    with pytest.raises(bnet.DataError, match=r"2024-01-06.*not on the steps"):
        umbrella().filter(frame, "rain", time="t", every="B")
    for every in "monthly", 5000, "0D":
        with pytest.raises(bnet.ModelError, match=r"every= cannot be.*MS"):
            umbrella().filter(frame, "rain", time="t", every=every)


def test_polars_frames():
    model, cells = umbrella(), {"id": list("bbaac"), "umbrella": DAYS}
    found = model.forecast(pl.DataFrame(cells), "rain", 2, by="id")
    expected = model.forecast(cells, "rain", 2, by="id").reset_index()
    assert found.to_dict(as_series=False) == expected.to_dict("list")
    assert model.forecast(pl.DataFrame({"umbrella": DAYS}), "rain").columns == ["yes", "no"]
    with pytest.raises(bnet.DataError, match="collect"):
        model.sample(pl.LazyFrame(cells), by="id")


def test_replace():
    model = umbrella()
    sure, start = CPT("umbrella", YES_NO, np.eye(2), ["rain"]), CPT("rain", YES_NO, [1, 0])
    assert model.replace(sure, first=[start]) == TemporalNetwork(
        first=[start], step=[model["rain"], sure]
    )
    assert model.replace(sure).first == model.first
    with pytest.raises(bnet.UnknownNameError, match="snow"):
        model.replace(CPT("snow", YES_NO, [1, 0]))


def random_walk():
    step = GaussianCPD("x", 0, 1, coefficients={Previous("x"): 1})
    return TemporalNetwork(first=[GaussianCPD("x", 0, 1)], step=[step])


@pytest.mark.parametrize("kind", [dict, pl.DataFrame, lambda cells: pl.DataFrame(cells).to_arrow()])
def test_the_hour_that_repeats_in_autumn_is_two_slices(kind):
    hours = pd.date_range("2021-10-31", periods=6, freq="h", tz="UTC").to_pydatetime()
    local = [each.astimezone(ZoneInfo("Europe/Oslo")) for each in hours]
    found = random_walk().filter(kind({"t": local}), "x", time="t")
    np.testing.assert_allclose(np.square(found["std"]), [1, 2, 3, 4, 5, 6])


@pytest.mark.parametrize(("every", "variances"), [(None, [1, 2, 3]), ("D", [1, 32, 60])])
def test_dates_beyond_the_range_of_nanoseconds(every, variances):
    frame = {"t": [date(1659, month, 1) for month in (1, 2, 3)]}
    found = random_walk().filter(frame, "x", time="t", every=every)
    np.testing.assert_allclose(found["std"] ** 2, variances)


def test_several_columns_do_not_name_a_sequence():
    with pytest.raises(bnet.ModelError, match="by= names one column"):
        random_walk().filter({"a": [1], "b": [1], "x": [0.5]}, "x", by=["a", "b"])


def test_a_frame_of_which_no_column_is_read_looks_misspelt():
    model, frame = random_walk(), {"value": [5.0, 7.0]}
    for ask in lambda: model.forecast(frame, "x"), lambda: model.sample(frame):
        with pytest.raises(bnet.DataError, match=r"'value' match no variable.*'x' have no column"):
            ask()
    assert model.forecast(frame, "x", columns={"value": "x"})["mean"].item() == pytest.approx(7)
    assert model.forecast(frame, "x", columns=[])["std"].item() == pytest.approx(np.sqrt(3))


def test_a_tracker_counts_a_constant_s_range_once():
    age = CPT("age", bnet.Bins([20, 40, 60, 80]), [0.5, 0.3, 0.2])
    tracker = TemporalNetwork(constant=[age], step=[CPT("ill", YES_NO, [0.5, 0.5])]).tracker()
    for _ in range(3):
        tracker.update({"age": bnet.Between(30, 60)})
        tracker = pickle.loads(pickle.dumps(tracker))
    np.testing.assert_allclose(tracker.query("age").table, np.array([0.25, 0.3, 0]) / 0.55)
    assert tracker.log_likelihood == pytest.approx(np.log(0.55))
