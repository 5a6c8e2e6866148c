"""The widget in a real notebook, clicked as a user would."""

import pytest

import bnet
from bnet.drawing.style import percentage

expect = pytest.importorskip("playwright.sync_api").expect
pytest.importorskip("notebook")

from tests.exploring.browser import CHROMIUM, PATIENCE, notebook_page, python  # noqa: E402

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
expect.set_options(timeout=250 * PATIENCE)

MARKUP = "<img src=x onerror=alert(1)>"
CELLS = [
    "import bnet\nasia = bnet.example('asia')\nbeliefs = bnet.explore(asia)\nbeliefs",
    "paths = bnet.explore(asia.dag)\npaths",
    f"""bnet.explore(bnet.BayesianNetwork([
        bnet.CPT({MARKUP!r}, ["low", {MARKUP!r}], [0.5, 0.5]),
        bnet.GaussianCPD("height", [0, 2], 1, [{MARKUP!r}]),
        bnet.CPT("fault", ["yes", "no"], [[2e-6, 1 - 2e-6], [0, 1]], [{MARKUP!r}]),
        bnet.CPT("age", bnet.Bins([0, 18, 120]), [0.2, 0.8]),
    ]))""",
]


def expect_bars(widget, net, evidence):
    """Every number, and the length of every bar, is that of `marginals`."""
    for name, belief in net.marginals(evidence).items():
        card = widget.get_by_role("group", name=name, exact=True)
        expect(card.locator(".share")).to_have_text(list(map(percentage, belief.table.tolist())))
        lengths = card.locator(".bar").evaluate_all(
            "bars => bars.map(bar => parseFloat(bar.style.getPropertyValue('--now')) / 100)"
        )
        assert lengths == pytest.approx(belief.table, abs=1e-12)


def state(widget, name, label):
    return widget.get_by_role("group", name=name, exact=True).get_by_title(label, exact=True)


def places(widget):
    return widget.locator(".node").evaluate_all(
        "nodes => nodes.map(node => [node.getBBox().x, node.getBBox().y])"
    )


def use_beliefs(page, widget):
    asia = bnet.example("asia")
    expect_bars(widget, asia, {})
    before = places(widget)
    state(widget, "xray", "yes").click()
    expect_bars(widget, asia, {"xray": "yes"})
    expect(state(widget, "lung", "yes").locator(".change")).to_have_text("▲43.4")
    assert python(page, "print(dict(beliefs.evidence))") == "{'xray': 'yes'}"

    widget.get_by_role("combobox").select_option("Intervene")
    state(widget, "lung", "yes").click()
    expect_bars(widget, asia.do({"lung": "yes"}), {"xray": "yes"})
    widget.get_by_role("combobox").select_option("Observe")
    state(widget, "either", "no").click()
    expect(widget.get_by_role("alert")).to_contain_text("Nothing was changed")
    expect_bars(widget, asia.do({"lung": "yes"}), {"xray": "yes"})
    state(widget, "lung", "yes").click()
    expect_bars(widget, asia, {"xray": "yes"})
    expect(widget.get_by_role("alert", include_hidden=True)).to_be_empty()

    python(page, "beliefs.evidence = {'smoke': 'no'}")
    expect_bars(widget, asia, {"smoke": "no"})
    widget.get_by_role("searchbox").fill("dys")
    for key in ("Enter", "Tab", "Space"):
        page.keyboard.press(key)
    expect_bars(widget, asia, {"smoke": "no", "dysp": "no"})
    page.keyboard.press("?")
    expect(widget.locator(".remark")).to_have_text(str(asia["dysp"]))
    assert places(widget) == before


def use_paths(page, widget):
    for name in ("tub", "smoke"):
        widget.get_by_role("button", name=name, exact=True).click()
    either = widget.get_by_role("button", name="either")
    expect(either).to_contain_text("collider")
    expect(widget.get_by_role("status")).to_contain_text("d-separated")
    widget.get_by_role("button", name="xray").press("Enter")
    expect(either).to_contain_text("collider, open")
    expect(widget.get_by_role("status")).to_contain_text("d-connected given xray")
    assert python(page, "print(paths.ends, paths.given)") == "('tub', 'smoke') ('xray',)"


def use_numbers(page, widget):
    widget.get_by_role("spinbutton", name="height").fill("2")
    page.keyboard.press("Enter")
    # The odds are e² to 1.
    expect(state(widget, MARKUP, MARKUP).locator(".share")).to_have_text("88.1%")
    expect(state(widget, "fault", "yes").locator(".change")).to_have_text("▼÷4.2")
    expect(widget.locator("img")).to_have_count(0)

    age = widget.get_by_role("spinbutton", name="age")
    for typed, answer, role in ("37", "age = 37", "status"), ("999", "999 is outside", "alert"):
        age.fill(typed)
        page.keyboard.press("Enter")
        expect(widget.get_by_role(role)).to_contain_text(answer)
        expect(age).to_have_value("37")


def test_clicks_in_a_notebook(tmp_path):
    with notebook_page(tmp_path, CELLS) as page:
        for number, use in enumerate([use_beliefs, use_paths, use_numbers]):
            use(page, page.locator(".bnet-explorer").nth(number))
