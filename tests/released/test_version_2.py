"""Files of JSON version 2 open whole. Those in `files/` must never change: users have the like."""

import json
from math import inf, nan

import pytest

import bnet
from bnet import CPT, Bins, Decision, GaussianCPD, NoisyMax, Previous, Utility
from bnet.labels import Counts
from tests.formats.texts import read, written
from tests.released.specimens import FILES

YES_NO = ["yes", "no"]


def binned():
    rain = Bins(
        [0, 10, inf],
        points=[0],
        means=[0, 4, 25],
        stds=[0, 2, nan],
        ranges=[[0, 0], [1, 9], [10, 60]],
        whole=True,
    )
    depth = Bins([5, 0, -inf], ["flooded", "dry"], closed="right", outside="nearest")
    effects = {"rain": [[1, 0], [0.75, 0.25], [0.5, 0.5]]}
    return bnet.BayesianNetwork(
        [
            CPT("rain", rain, [0.5, 0.25, 0.25]),
            CPT("depth", depth, [[0, 1], [0.25, 0.75], [0.5, 0.5]], ["rain"]),
            NoisyMax("delay", Bins([0, 5, 45]), effects, [1, 0], absent="0 to 5"),
        ],
        name="ford",
    )


def fitted():
    calls = CPT("calls", Counts([0, 1, 3]), [[0.5, 0.5, 0], [0, 0.25, 0.75]], ["mood"])
    return bnet.BayesianNetwork(
        [
            CPT("mood", ["calm", "cross"], [0.75, 0.25]).with_counts([10.0]),
            calls.with_counts([7.5, 2.5]),
            GaussianCPD(7, [20, 30], [1, 2], ["mood"]).with_counts([6.0, 0.0]),
        ],
        hidden=["mood"],
        titles={"mood": "心情", 7: 'Bill, "net"'},
        comments={"mood": "Never recorded.\nInferred from calls."},
        positions={"calls": (10.5, -20)},
    )


def decisions():
    return bnet.DecisionNetwork(
        [
            CPT("clear", YES_NO, [0.5, 0.5]),
            CPT("frost", YES_NO, [[0.5, 0.5], [0, 1]], ["clear"]),
            Decision("cover", [True, False], ["frost"]),
            Decision("heat", Bins([0, 1, 5]), ["cover"]),
            Utility("crop", [[60, 80], [0, 100]], ["cover", "frost"]),
            Utility("rent", -5),
        ],
        name="orchard",
        hidden=["clear"],
        titles={"crop": "Value of the crop"},
        comments={"cover": "Decided at dusk."},
        positions={"rent": (1, 2)},
    )


def temporal():
    rows = [[1, 0], [0.75, 0.25], [0.5, 0.5], [0, 1]]
    return bnet.TemporalNetwork(
        constant=[CPT("old", YES_NO, [0.25, 0.75])],
        first=[
            CPT("worn", YES_NO, [[0.5, 0.5], [0, 1]], ["old"]),
            CPT("worn", YES_NO, [[1, 0], [0.25, 0.75]], [Previous("worn")]),
            GaussianCPD(7, 20, 1),
        ],
        step=[
            CPT("worn", YES_NO, rows, [Previous("worn"), Previous("worn", 2)]),
            GaussianCPD(7, [12, 10], 1, ["worn"], {Previous(7): 0.5}),
        ],
        last=[CPT("scrapped", YES_NO, [[0.5, 0.5], [0, 1]], ["worn"])],
        name="pump",
        hidden=["worn"],
        titles={"worn": "Wear"},
        comments={7: "Degrees."},
        positions={"worn": (3, 4)},
        slices=2,
    )


def everything(model):
    """Also what == passes over."""
    described = [model.name, model.variables, model.positions, model.titles, model.comments]
    nodes = [
        (node, type(getattr(node, "states", ())), None if node.counts is None else [*node.counts])
        for node in model.nodes
    ]
    return model, described, nodes, getattr(model, "hidden", ()), getattr(model, "slices", None)


def path(name):
    return FILES / f"version2_{name}.json"


@pytest.mark.parametrize("build", [binned, fitted, decisions, temporal])
def test_a_file_opens_whole_and_is_written_again_as_it_was(build):
    file = path(build.__name__)
    assert everything(bnet.load(file)) == everything(build())
    assert json.loads(written(build(), "json")) == json.loads(file.read_text("utf-8"))


def test_the_answers_are_those_worked_by_hand():
    ford, calls = bnet.load(path("binned")), bnet.load(path("fitted"))
    assert ford.query("rain").mean == pytest.approx(4 / 4 + 25 / 4)
    assert ford.query("rain", {"depth": 80})["10 to inf"] == pytest.approx(2 / 3)
    assert ford.query("depth", {"depth": 0})["dry"] == 1
    assert ford.query("delay")["5 to 45"] == pytest.approx(1 / 16 + 1 / 8)
    assert calls.query("mood", {"calls": 4})["cross"] == 1
    assert bnet.load(path("decisions")).solve().expected_utility == pytest.approx(15 + 75 - 5)
    pump = bnet.load(path("temporal")).unroll()
    assert pump.query("scrapped")["yes"] == pytest.approx((1 / 8 + 7 / 8 / 4) / 2)


@pytest.mark.parametrize("counts", [[7.5], [7.5, -1], [7.5, "2"], [[7.5, 2.5]]])
def test_counts_that_do_not_fit_the_rows_are_refused(counts):
    document = json.loads(path("fitted").read_text("utf-8"))
    document["nodes"][1]["n"] = counts
    with pytest.raises(bnet.FormatError, match="node 2"):
        read(json.dumps(document), "json")
