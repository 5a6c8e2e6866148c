"""Binned variables in files."""

import json
from math import inf, nan

import pytest

import bnet
from bnet import CPT, BayesianNetwork, Bins, FormatError
from tests.formats.texts import read, written


def alone(bins):
    return BayesianNetwork([CPT("x", bins, [0.25, 0.75])])


@pytest.mark.parametrize(
    "bins",
    [
        Bins([-inf, 0.1 + 0.2, inf]),
        Bins([9, 5, 0], ["high", "low"], closed="right", outside="nearest"),
        Bins([0, 5, 9], ["0 to 5", "5 to 9"]),
        Bins([0, inf], points=[0], means=[nan, 4]),
        Bins([0, 5, inf]).measured([1, 2, 70]),
    ],
)
def test_json_keeps_everything_in_version_2(bins):
    pain = bnet.NoisyMax("pain", bins, {"x": [[1, 0], [0.2, 0.8]]}, absent=bins[0])
    net = BayesianNetwork([*alone(bins).nodes, pain])
    assert json.loads(written(alone(bins), "json"))["version"] == 2
    twin = read(written(net, "json"), "json")
    assert twin == net
    assert repr(twin.states("x")) == repr(twin.states("pain")) == repr(bins)


@pytest.mark.parametrize(
    "bins",
    [
        {},
        [0, 5, 9],
        {"edges": [0, 5]},
        {"edges": [0, "5", 9]},
        {"edges": [0, None, 9]},
        {"edges": [0, [5], 9]},
        {"edges": [0, 5, 9], "means": [1, "a"]},
        {"edges": [0, 5, 9], "closed": "both"},
        {"edges": [0, 5, 9], "points": [0]},
    ],
)
def test_damaged_bins_in_json_are_refused(bins):
    document = json.loads(written(alone(Bins([0, 5, 9])), "json"))
    document["nodes"][0]["bins"] = bins
    with pytest.raises(FormatError, match="node 1: "):
        read(json.dumps(document), "json")


def netica(fields):
    return read(f"bnet b {{ node x {{ {fields}; probs = (0.25, 0.75); }}; }};", "dne")


@pytest.mark.parametrize(
    ("fields", "states", "at_five"),
    [
        ("levels = (0, 5, INFINITY)", ("0 to 5", "5 to INFINITY"), 0.75),
        ("levels = (9, 5, 0); states = (high, low)", ("high", "low"), 0.25),
        ("levels = (5, 5, 9); states = (base, more)", ("base", "more"), 0.25),
    ],
)
def test_netica_intervals_take_numbers_and_keep_their_labels(fields, states, at_five):
    net = netica(f"discrete = FALSE; {fields}")
    assert net.states("x") == states
    assert net.probability({"x": 5}) == pytest.approx(at_five)
    assert set(net.sample(50, seed=0)["x"]) == set(states)


@pytest.mark.parametrize(
    "fields",
    [
        "discrete = TRUE; levels = (0, 5)",
        'discrete = FALSE; levels = (0, 5, 9); statetitles = ("1", "2")',
    ],
)
def test_values_and_titles_that_are_numbers_stay_labels(fields):
    assert not isinstance(netica(fields).states("x"), Bins)


def test_published_intervals(data_folder):
    liver = bnet.load(data_folder / "corpus" / "xdsl" / "hepar2_intervals.xdsl")
    assert liver.states("age").edges == (0, 30, 50, 65, inf)
    assert liver.query("PBC", {"age": 70}) == liver.query("PBC", {"age": "65 to inf"})
    robot = bnet.load(data_folder / "corpus" / "net" / "robot_interval.net")
    assert sum(isinstance(robot.states(name), Bins) for name in robot) == 4


@pytest.mark.parametrize("format", ["bif", "xmlbif"])
def test_other_formats_keep_the_labels_alone(format):
    twin = read(written(alone(Bins([0, 5, 9])), format), format)
    assert twin.states("x") == ("0 to 5", "5 to 9")
    with pytest.raises(bnet.UnknownNameError):
        twin.probability({"x": 3})


def test_xdsl_refuses_intervals_that_would_hold_other_numbers():
    assert read(written(alone(Bins([0, 5, 9])), "xdsl"), "xdsl").states("x").edges == (0, 5, 9)
    for bins in Bins([0, 5, 9], closed="right"), Bins([0, 6, 9], ["0 to 5", "5 to 9"]):
        with pytest.raises(FormatError, match="state '0 to 5' of 'x'"):
            written(alone(bins), "xdsl")
