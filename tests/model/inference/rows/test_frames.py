"""Scoring frames on discrete networks."""

import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bnet
from bnet import CPT, BayesianNetwork
from bnet.data.schema import Schema
from tests.model.inference.rows.cases import findings, forced_method, messy_frame
from tests.networks import ON_OFF, chain, gear, grid, joint_table, lamp, random_network, star

MOTHS = {"Moth": ["no", "yes", "no", "yes"], "Lamp": ["off", "on", "off", "on"]}
CLASHING = {"Mains": ["on", "off", "off"], "Lamp": ["on", "on", None]}


def enumerated(net, evidence):
    fits = [[evidence.get(v, state) == state for state in net.states(v)] for v in net]
    joint, where = np.zeros_like(joint_table(net)), np.ix_(*fits)
    joint[where] = joint_table(net)[where]
    return joint


@pytest.mark.parametrize("seed", range(20))
def test_answers_match_enumeration(seed, method, tier):
    net = random_network(seed, zeros=0.12)
    frame, axis = messy_frame(net, 21, seed), seed % len(net)
    target = net.variables[axis]
    totals = [enumerated(net, evidence).sum() for evidence in findings(frame)]
    assert_allclose(np.exp(net.log_likelihood(frame)), totals, rtol=1e-12)

    joints = [enumerated(net, evidence) for evidence in findings(frame, without=target)]
    weights = np.array([np.einsum(joint, range(len(net)), [axis]) for joint in joints])
    with np.errstate(invalid="ignore"):
        expected = weights / weights.sum(axis=1, keepdims=True)
    assert_allclose(net.predict_proba(frame, target, impossible="missing"), expected, atol=1e-12)
    best = np.where(weights.any(axis=1), weights.argmax(axis=1), -1)
    assert_array_equal(net.predict(frame, target, impossible="missing").cat.codes, best)
    logs = net._scorer.posteriors(
        Schema({node.variable: node.domain for node in net.nodes}).read(
            bnet.Dataset(frame), (target,)
        ),
        target,
        log=True,
    )
    assert_allclose(np.exp(logs), expected, atol=1e-12)


@pytest.mark.parametrize("index", [[30, 10, 20, 5], [7, 7, 3, 3]])
def test_rows_stay_in_order_and_keep_their_index(index, method):
    frame = pd.DataFrame(MOTHS, index)
    best, posteriors = lamp().predict(frame, "Mains"), lamp().predict_proba(frame, "Mains")
    assert best.tolist() == ["off", "on", "off", "on"]
    assert list(posteriors) == ON_OFF
    assert_allclose(posteriors["on"], [2 / 7, 1, 2 / 7, 1])
    for answer in (best, posteriors, lamp().log_likelihood(frame)):
        assert answer.index.tolist() == index


def test_a_gap_is_summed_out_and_the_targets_column_is_not_evidence(method):
    frame = pd.DataFrame({"Moth": ["yes"], "Lamp": [None], "Mains": ["not even a state"]})
    assert_allclose(lamp().predict_proba(frame, "Mains")["on"], [0.9565217391])


@pytest.mark.parametrize(
    ("make", "series"), [(pl.DataFrame, pl.Series), (pa.table, pa.ChunkedArray)]
)
def test_answers_are_of_the_frames_own_kind(make, series):
    frame = make(MOTHS)
    posteriors, best = lamp().predict_proba(frame, "Mains"), lamp().predict(frame, "Mains")
    assert type(posteriors) is type(frame)
    assert_allclose(posteriors["on"].to_numpy(), [2 / 7, 1, 2 / 7, 1])
    assert isinstance(best, series)
    assert best.to_numpy().tolist() == ["off", "on", "off", "on"]
    assert_allclose(np.exp(lamp().log_likelihood(frame).to_numpy()), [0.252, 0.432] * 2)


def test_frames_without_rows_or_without_columns(method):
    empty = pd.DataFrame(MOTHS)[:0]
    assert lamp().predict_proba(empty, "Mains").shape == (0, 2)
    assert len(lamp().predict(empty, "Mains")) == len(lamp().log_likelihood(empty)) == 0
    blank = pd.DataFrame(index=range(3))
    assert_allclose(lamp().predict_proba(blank, "Moth")["yes"], [0.46] * 3)
    assert lamp().log_likelihood(blank).tolist() == [0, 0, 0]


def test_an_impossible_row_is_named_even_far_from_the_target(method):
    frame = pd.DataFrame(CLASHING, list("abc"))
    for ask in (lamp().predict_proba, lamp().predict):
        with pytest.raises(bnet.ImpossibleEvidenceError, match=r"row 1 \(index 'b'\).*Mains='off'"):
            ask(frame, "Coin")
    with pytest.raises(bnet.ImpossibleEvidenceError, match="row 1"):
        lamp().predict(frame[:2], "Coin")
    assert lamp().predict(frame, "Coin", impossible="missing").isna().tolist() == [0, 1, 0]
    assert_allclose(lamp().log_likelihood(frame), [np.log(0.72), -np.inf, np.log(0.2)])


@pytest.mark.parametrize(
    ("net", "on", "posterior", "log_probability"),
    [
        (star(2000, 0.6, 0.4), 1001, 27 / 55, -1427.2033670171),
        (star(400, 0.999, 0.001), 200, 0.3, -1381.7511558631),
        (star(214, 0.999, 0.001), 107, 0.3, -739.2368683868),
    ],
)
def test_evidence_that_underflows_beside_evidence_that_does_not(
    net, on, posterior, log_probability, method
):
    size = len(net) - 1
    cells = np.array([["on"] * on + ["off"] * (size - on), [None] * size])
    columns = dict(enumerate(net.variables[1:]))
    assert_allclose(net.predict_proba(cells, "K", columns=columns)[:, 0], [posterior, 0.3])
    assert_allclose(net.log_likelihood(cells, columns=columns), [log_probability, 0], atol=1e-9)


def test_opposed_evidence_behind_hidden_copies(method):
    copies = [CPT(name, ["a", "b"], np.eye(2), ["K"]) for name in "LR"]
    rows = [[0.999, 0.001], [0.001, 0.999]]
    leaves = [CPT(f"f{i}", ON_OFF, rows, ["LR"[i // 200]]) for i in range(400)]
    net = BayesianNetwork([CPT("K", ["a", "b"], [0.3, 0.7]), *copies, *leaves])
    frame = pd.DataFrame([["on"] * 200 + ["off"] * 200], columns=net.variables[3:])
    assert_allclose(net.predict_proba(frame, "K"), [[0.3, 0.7]])


def test_log_posteriors_do_not_underflow(method):
    net = star(300, 0.999, 0.001)
    data = bnet.Dataset({name: ["on"] for name in net.variables[1:]})
    logs = net._scorer.posteriors(
        Schema({node.variable: node.domain for node in net.nodes}).read(data, ("K",)),
        "K",
        log=True,
    )
    assert_allclose(logs, [[0, np.log(7 / 3) - 300 * np.log(999)]])


def test_a_tie_goes_to_the_first_state(method):
    net = BayesianNetwork([CPT("x", ["b", "a", "c"], [0.1, 0.45 - 1e-14, 0.45 + 1e-14])])
    assert net.predict(pd.DataFrame(index=[0]), "x").tolist() == ["a"]


def test_integer_states_are_names():
    frame = pd.DataFrame({"Gear": [0, 1, 2, None]})
    assert_allclose(gear((2, 0, 1)).predict_proba(frame, "Noise")["high"], [0.4, 0.8, 0.1, 0.33])


def test_a_noisy_max_with_many_parents(method):
    causes = [CPT(f"c{i}", ["no", "yes"], [0.9, 0.1]) for i in range(40)]
    effect = bnet.NoisyMax("e", ["yes", "no"], {c.variable: {"yes": [0.5, 0.5]} for c in causes})
    net = BayesianNetwork([*causes, effect])
    frame = pd.DataFrame({"c0": ["yes", "no", None]})
    expected = 0.95**39 * np.array([0.5, 1, 0.95])
    assert_allclose(net.predict_proba(frame, "e")["no"], expected)


def test_a_sample_that_went_through_csv_gives_the_same_answers(data_folder):
    net = bnet.load(data_folder / "networks" / "alarm.bif.gz")
    frame = net.sample(300, seed=1)
    frame = frame.mask(np.random.default_rng(1).random(frame.shape) < 0.2)
    again = pd.read_csv(io.StringIO(frame.to_csv(index=False)))
    posteriors = net.predict_proba(frame, "LVFAILURE")
    assert_array_equal(net.predict_proba(again, "LVFAILURE"), posteriors)
    assert_array_equal(net.log_likelihood(again), net.log_likelihood(frame))
    singly = [net.query("LVFAILURE", row).table for row in findings(frame, "LVFAILURE")]
    assert_allclose(posteriors, singly, atol=1e-12)


def test_what_reading_a_file_may_have_spoilt_is_an_error():
    net = BayesianNetwork([CPT("rash", ["None", "mild"], [0.8, 0.2]), *lamp().nodes])
    frame = pd.read_csv(io.StringIO("rash,Moth\nNone,yes\nmild,no\n"))
    with pytest.raises(bnet.DataError, match="keep_default_na"):
        net.log_likelihood(frame)
    assert_allclose(np.exp(net.log_likelihood(frame, missing="state")), [0.8 * 0.46, 0.2 * 0.54])
    with pytest.raises(bnet.DataError, match="separator"):
        net.predict(pd.read_csv(io.StringIO("Lamp;Moth\non;yes\n")), "Mains")
    with pytest.raises(bnet.DataError, match="Is 'Mouth' meant to be 'Moth'"):
        net.predict({"Mouth": ["yes"]}, "Mains")
    assert net.predict({"Mouth": ["yes"]}, "Lamp", columns={"Mouth": "Moth"}).tolist() == ["on"]


def test_bad_arguments_and_values():
    net, frame = lamp(), {"Moth": ["maybe"]}
    with pytest.raises(bnet.DataError, match=r"row 0.*maybe"):
        net.predict(frame, "Mains")
    assert_allclose(net.predict_proba(frame, "Mains", unknown="missing"), [[0.8, 0.2]])
    with pytest.raises(bnet.UnknownNameError, match="Mains"):
        net.predict(MOTHS, "Main")
    with pytest.raises(bnet.UnknownNameError, match="impossible="):
        net.predict(MOTHS, "Mains", impossible="skip")
    with pytest.raises(bnet.ModelError, match="one variable"):
        net.predict(MOTHS, ["Mains", "Coin"])


def test_many_batches_on_any_number_of_threads_stay_in_order():
    net = chain(5)
    frame = messy_frame(net, 200, 3)
    order = np.random.default_rng(0).integers(200, size=50_000)
    with forced_method("singly"):
        expected = chain(5).predict_proba(frame, "x2").to_numpy()[order]

    def score(threads):
        with bnet.limits(threads=threads):
            return net.predict_proba(frame.iloc[order], "x2")

    with ThreadPoolExecutor(3) as callers:
        for posteriors in callers.map(score, [1, 2, 3]):
            assert_allclose(posteriors, expected)
    assert pickle.dumps(net) == pickle.dumps(chain(5))


def test_rows_whose_findings_cut_the_loops_of_a_network_too_wide_to_solve():
    net = grid(30)
    frame = net.sample(12, seed=0).drop(columns="15,15")
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.3)
    expected = [net.query("15,15", row).table for row in findings(frame)]
    assert_allclose(net.predict_proba(frame, "15,15"), expected)
    with pytest.raises(bnet.TooLargeError):
        net.predict_proba(pd.DataFrame(index=range(1)), "29,29")
