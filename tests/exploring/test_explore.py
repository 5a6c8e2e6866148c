"""The widgets as Python sees them."""

import json

import pytest

import bnet
from tests.drawing.rendered import needs_dot

pytestmark = needs_dot

pytest.importorskip("anywidget")


def test_impossible_evidence_raises_and_changes_nothing():
    widget = bnet.explore(bnet.example("asia"), {"xray": "yes"})
    view = widget.view
    with pytest.raises(bnet.ImpossibleEvidenceError):
        widget.evidence = {"lung": "yes", "either": "no"}
    assert (widget.evidence, widget.view) == ({"xray": "yes"}, view)


def test_a_variable_is_observed_or_set_but_not_both():
    widget = bnet.explore(bnet.example("asia"), {"lung": "yes"})
    assert widget.marginals["smoke"]["yes"] == pytest.approx(0.1 / 0.11)
    widget.interventions = {"lung": "yes"}
    assert widget.evidence == {}
    assert widget.marginals["smoke"]["yes"] == pytest.approx(0.5)


def test_evidence_cannot_be_changed_in_place_without_effect():
    with pytest.raises(TypeError):
        bnet.explore(bnet.example("asia")).evidence["xray"] = "yes"


@pytest.mark.parametrize("finding", [44, bnet.Between(20, 40), "30 to 60", bnet.NoneOf("0 to 30")])
def test_every_finding_on_bins_can_be_sent(finding):
    net = bnet.BayesianNetwork([bnet.CPT("age", bnet.Bins([0, 30, 60]), [0.5, 0.5])])
    [belief] = json.loads(bnet.explore(net, {"age": finding}).view)["beliefs"]
    assert belief["bars"] == pytest.approx(
        [0.5, 0.5] if isinstance(finding, bnet.Between) else [0, 1]
    )
    assert belief["number"] == (44 if finding == 44 else None)


def test_a_rare_fault_keeps_its_digits_and_its_title():
    nodes = [bnet.CPT("f", ["yes", "no"], [3.2e-9, 1 - 3.2e-9]), bnet.CPT("g", ["on"], [1])]
    widget = bnet.explore(bnet.BayesianNetwork(nodes, titles={"g": "Gauge"}), {"g": "on"})
    view = json.loads(widget.view)
    assert view["beliefs"][0]["texts"] == ["3.2e\N{MINUS SIGN}7%", ">99.9999%"]
    assert (widget.scene["titles"], view["caption"]) == (["f", "Gauge"], "Observed: Gauge = on")


def test_a_state_is_not_certain_while_another_is_possible():
    widget = bnet.explore(bnet.BayesianNetwork([bnet.CPT("f", ["no", "yes"], [1, 1e-30])]))
    assert json.loads(widget.view)["beliefs"][0]["texts"][0] == ">99.9999%"


def test_a_hidden_common_cause_is_shown_as_a_fork():
    widget = bnet.explore(bnet.DAG("dag { x <-> y }"))
    widget.ends = ["x", "y"]
    assert "fork, open" in json.loads(widget.view)["notes"]


def test_wrong_arguments_are_named():
    asia = bnet.example("asia")
    with pytest.raises(bnet.ModelError, match="not a str"):
        bnet.explore("asia")
    with pytest.raises(bnet.ModelError, match="no evidence"):
        bnet.explore(asia.dag, {"xray": "yes"})
    with pytest.raises(bnet.ModelError, match="two ends"):
        bnet.explore(asia.dag).ends = ["tub", "lung", "xray"]


def test_a_decision_network_is_pointed_to_its_solution():
    with pytest.raises(bnet.ModelError, match=r"solve\(\)\.network"):
        bnet.explore(bnet.example("oil_wildcatter"))
