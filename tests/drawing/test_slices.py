from xml.etree import ElementTree

import bnet
from tests.drawing.rendered import SVG, lines_of, needs_dot
from tests.released.specimens import FILES


@needs_dot
def test_slices_run_from_left_to_right_under_their_titles():
    picture = bnet.draw(bnet.load(FILES / "version2_temporal.json"))
    root = ElementTree.fromstring(picture.render("svg"))
    texts = sorted(root.iter(f"{SVG}text"), key=lambda text: float(text.get("x")))
    headings = ["constant", "t \N{MINUS SIGN} 2", "t \N{MINUS SIGN} 1", "t", "last"]
    assert [text.text for text in texts if text.text in headings] == headings
    assert [text.get("y") for text in texts if text.text == "Wear"] == 3 * [
        next(text.get("y") for text in texts if text.text == "Wear")
    ]
    # One edge within each slice, three into the latest, one to the last node, one from a constant.
    assert repr(picture) == "<Picture of 8 nodes and 8 edges>"
    assert any("only at the start" in line for line in lines_of(root))
