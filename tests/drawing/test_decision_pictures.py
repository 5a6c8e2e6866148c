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
