"""Pictures of decision networks, with Raiffa's figures."""

import bnet
from tests.drawing.rendered import SVG, needs_dot, rendered

OIL = bnet.example("oil_wildcatter")
pytestmark = needs_dot


def test_each_kind_has_its_shape_and_information_is_dashed():
    shown = rendered(bnet.draw(OIL))

    def heights(name):
        corners = shown.nodes[name].find(f"{SVG}polygon").get("points").split()
        return {corner.split(",")[1] for corner in corners}

    assert shown.nodes["oil"].find(f"{SVG}ellipse") is not None
    assert (len(heights("drill")), len(heights("profit"))) == (2, 3)
    dashed = {edge for edge, path in shown.edges.items() if path.get("stroke-dasharray")}
    assert dashed == {("test", "drill"), ("seismic", "drill")}
    assert "image/svg+xml" in OIL._repr_mimebundle_()


def test_expected_utilities():
    shown = rendered(bnet.draw(OIL, beliefs=True))
    assert shown.lines("test")[3:] == ["yes", "100%", "22.5", "no", "0%", "20"]
    assert shown.lines("profit") == ["profit", "32.5"]
    shown = rendered(bnet.draw(OIL, {"test": "yes", "seismic": "closed"}, tables=True))
    assert "Expected utility 77.5" in shown.lines()


def test_a_prior_follows_the_policy_that_is_best_without_evidence():
    # That policy tests, and then P(closed) = 0.5 x 0.1 + 0.3 x 0.3 + 0.2 x 0.5.
    for evidence in {"test": "no"}, {"oil": "dry"}:
        shown = rendered(bnet.draw(OIL, evidence, prior=True))
        assert shown.lines("seismic")[1:4] == ["closed", "0%", "(24.0%)"]
