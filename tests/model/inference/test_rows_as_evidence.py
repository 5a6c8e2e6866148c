"""Evidence is read by the rule for frames."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import bnet
from bnet import CPT, BayesianNetwork, GaussianCPD, Likelihood, NoneOf, OneOf

PATTERN = [0, 0, 0, 1, 1, 1, 1, 1]
ILL = [1, 1, 0, 0, 0, 0, 0, 1]
COLUMNS = {
    "whole floats": np.array([1.0, 0.0]),
    "fractions": np.array([0.5, 1.5]),
    "float32": np.array([0.1, 0.7], np.float32),
    "intervals": pd.cut([1, 9], [0, 5, 10]),
    "dates": pd.to_datetime(["2020-01-31", "2020-02-01"]),
    "durations": pd.to_timedelta([1, 36], "h"),
    "spaces": np.array([" a", "b "]),
    "nullable": pd.array([True, False]),
}


def fitted(values):
    frame = pd.DataFrame({"x": values[PATTERN], "ill": np.array(ILL, float)})
    return bnet.fit("x -> ill", frame, alpha=0, kinds="categorical"), frame


@pytest.mark.parametrize("values", COLUMNS.values(), ids=COLUMNS)
def test_a_row_of_the_training_frame_is_evidence_everywhere(values):
    net, frame = fitted(values)
    row = frame.iloc[0].drop("ill")
    own, other = row["x"], frame.iloc[-1]["x"]
    soft = [OneOf(own), NoneOf(other), Likelihood({own: 1, other: 0})]
    for evidence in [row, *({"x": finding} for finding in soft)]:
        assert net.query("ill", evidence)[1] == pytest.approx(2 / 3)
        assert net.marginals(evidence)["ill"][1] == pytest.approx(2 / 3)
        assert net.probability(evidence) == pytest.approx(3 / 8)
        assert net.map_query("ill", evidence)["ill"] == 1
        assert net.sample(9, evidence, seed=0)["x"].nunique() == 1
        assert bnet.influence(net, "ill", evidence, state=1)["x"].shift == pytest.approx(7 / 24)
        assert bnet.mutual_information(net, "x", "ill", evidence=evidence) == pytest.approx(0)
    assert net.do(row).query("ill")[1] == pytest.approx(2 / 3)


@pytest.mark.parametrize("name", ["float32", "dates", "durations"])
def test_so_is_a_row_of_polars(name):
    net, frame = fitted(COLUMNS[name])
    row = pl.from_pandas(frame[["x"]]).row(0, named=True)
    assert net.query("ill", row)[1] == pytest.approx(2 / 3)


HYBRID = BayesianNetwork(
    [
        CPT("k", [0, 1], [0.3, 0.7]),
        CPT("ill", ["yes", "no"], [[0.9, 0.1], [0.2, 0.8]], ["k"]),
        GaussianCPD("heat", [0, 2], 1, ["k"]),
    ]
)


@pytest.mark.parametrize("gap", [None, np.nan, np.float32("nan"), pd.NA, pd.NaT, " "])
def test_a_gap_is_no_finding(gap):
    net, evidence = HYBRID, {"ill": gap, "heat": gap}
    assert net.query("k", evidence)[0] == pytest.approx(0.3)
    assert net.do(evidence) == net
    assert not list(bnet.influence(net, "k", evidence))
    assert net.sample(50, evidence, seed=0).equals(net.sample(50, seed=0))
    assert bnet.draw(net, evidence).source == bnet.draw(net, {}).source
    with pytest.raises(bnet.UnknownNameError, match="Did you mean 'heat'"):
        net.query("k", {"haet": gap})


@pytest.mark.parametrize(
    "ask",
    [
        lambda net, evidence: net.plan("lung", evidence),
        lambda net, evidence: bnet.approximate(net, "lung", evidence, 2000),
        lambda net, evidence: bnet.top_explanations(net, evidence),
        lambda net, evidence: bnet.sensitivity(net, "lung", "yes", evidence),
        lambda net, evidence: bnet.value_of_information(net, "lung", evidence),
        lambda net, evidence: bnet.decide(net, "lung", [[0, 1], [5, 0]], evidence),
        lambda net, evidence: bnet.draw(net, evidence).source,
    ],
)
def test_every_other_question_reads_evidence_alike(ask):
    net, row = bnet.example("asia"), pd.Series({"Smoke": " YES", "xray": None, "tub": np.nan})
    assert repr(ask(net, row)) == repr(ask(net, {"smoke": "yes"}))


def test_a_request_may_hold_only_text():
    assert HYBRID.query("ill", {"k": "0"})["yes"] == pytest.approx(0.9)
    # Halfway between the means, the reading tells nothing.
    assert HYBRID.query("k", {"Heat ": "1.0", "ill": "YES"})[0] == pytest.approx(27 / 41)


def test_what_is_ambiguous_is_refused():
    net = BayesianNetwork([CPT("id", ["01", "1", 2**53, 2**53 + 1], [0.25] * 4)])
    for value in 1, float(2**53):
        with pytest.raises(bnet.DataError, match="could be any of"):
            net.probability({"id": value})
    with pytest.raises(bnet.ModelError, match="twice"):
        HYBRID.probability({"k": Likelihood({0: 1, "0": 2})})
    with pytest.raises(bnet.ModelError, match="twice"):
        HYBRID.probability({"k": 0, "K": 1})


def test_a_likelihood_beyond_floats_is_refused():
    with pytest.raises(bnet.ModelError, match="divide all by the largest"):
        Likelihood({"yes": 10**400, "no": 1})


def test_reading_evidence_needs_no_pandas():
    script = (
        "import sys, bnet\n"
        "bnet.example('asia').query('lung', {'smoke': 'YES', 'xray': None})\n"
        "assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
