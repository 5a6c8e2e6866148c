"""Binned variables in pictures."""

from math import inf

import numpy as np
import pytest

import bnet
from bnet import CPT, BayesianNetwork, Between, Bins
from bnet.drawing import style
from tests.drawing.rendered import SVG, needs_dot, rendered

pytestmark = needs_dot


def shown(bins, table, evidence=None, **options):
    net = BayesianNetwork([CPT("x", bins, table)])
    return rendered(bnet.draw(net, evidence, beliefs=True, **options))


@pytest.mark.parametrize("step", [1, -1])
def test_columns_stand_on_one_line_over_rising_edges(step):
    picture = shown(Bins([0, 10, 20, 40][::step]), [0.25, 0.5, 0.25][::step])
    assert picture.lines("x")[1:8] == ["25%", "50%", "25%", "0", "10", "20", "40"]
    assert picture.lines("x")[8].startswith("mean 16.2, sd")
    shapes = picture.nodes["x"].iter(f"{SVG}polygon")
    bars = [each.get("points").split() for each in shapes if each.get("fill") == style.BLUE]
    heights = np.array([[float(corner.split(",")[1]) for corner in bar] for bar in bars])
    assert len(set(heights.max(axis=1))) == 1
    assert np.ptp(heights, axis=1) / np.ptp(heights) == pytest.approx([0.5, 1, 0.5])


def test_findings_are_written_as_they_were_given():
    bins = Bins([0, 10, inf])
    assert shown(bins, [0.5, 0.5], {"x": 37.5}, prior=True).lines("x")[-1] == "= 37.5"
    assert "from 2 to 4" in shown(bins, [0.5, 0.5], {"x": Between(2, 4)}).lines("x")


def test_named_bins_keep_their_names_and_many_bins_share_columns():
    named = shown(Bins([0, 2, 4], ["low", "high"]), [0.5, 0.5]).lines("x")
    assert {"low", "high", "mean 2, sd 1.15"} <= set(named)
    many = shown(Bins(range(1001)), [0.001] * 1000, prior=True)
    assert len(many.widths("x", style.BLUE)) <= 30


def test_a_single_value_is_written_once_under_its_column():
    picture = shown(Bins([0, 0, 1, 5]), [0.5, 0.3, 0.2])
    assert picture.lines("x")[1:-1] == ["50%", "30%", "20%", "0", "1", "5"]
    across = {each.text: float(each.get("x")) for each in picture.root.iter(f"{SVG}text")}
    assert across["50%"] < across["0"] < across["30%"] < across["1"] < across["20%"] < across["5"]
