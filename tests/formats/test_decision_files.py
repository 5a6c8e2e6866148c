"""Decision networks in files: published ones, round trips, weights, and what is refused."""

import io
import json

import pytest

import bnet
from bnet.formats.writing import has_one_state
from tests.decisions.diagrams import random_diagram

OIL = bnet.example("oil_wildcatter")
WEIGHTED = """<smile><nodes>
<decision id="d"><state id="a"/><state id="b"/></decision>
<utility id="u"><parents>d</parents><utilities>1 2</utilities></utility>
<utility id="v"><parents>d</parents><utilities>30 10</utilities></utility>
<utility id="w"><utilities>1000</utilities></utility>
<mau id="inner"><parents>u v</parents><weights>2 -1</weights></mau>
<mau id="outer"><parents>inner u</parents><weights>0.5 3</weights></mau>
</nodes></smile>"""


def written(model, format):
    bnet.save(model, text := io.StringIO(), format)
    return text.getvalue()


def read(text, format):
    return bnet.load(io.StringIO(text), format)


def test_published_files_give_their_expected_utility_and_survive_saving(data_folder):
    corpus = data_folder / "corpus"
    entries = json.loads((corpus / "more" / "expected.json").read_text("utf-8"))
    entries = {name: entry for name, entry in entries.items() if "expected_utility" in entry}
    assert len(entries) >= 12
    for name, entry in entries.items():
        model = bnet.load(corpus / name)
        best = model.solve()
        assert list(model.decisions) == entry["decision_order"], name
        assert len(model) == entry["chance"] + entry["decision"] + entry["utility"], name
        assert best.expected_utility == pytest.approx(entry["expected_utility"], rel=1e-7), name
        assert best.utility_distribution().mean == pytest.approx(best.expected_utility), name
        for format in "json", "net":
            assert read(written(model, format), format) == model, name


@pytest.mark.parametrize("format", ["json", "xdsl", "net"])
def test_round_trips(format):
    placed = bnet.DecisionNetwork(
        OIL.nodes, name="oil", positions={"drill": (1, 2), "profit": (3, 4)}
    )
    again = read(written(placed, format), format)
    assert (again, again.name, again.positions) == (OIL, "oil", placed.positions)
    models = list(map(random_diagram, range(60)))
    if format == "xdsl":  # GeNIe needs two states.
        models = [model for model in models if not any(map(has_one_state, model.nodes))]
    assert len(models) > 5
    for model in models:
        again = read(written(model, format), format)
        assert again.decisions == model.decisions
        assert again.solve().expected_utility == pytest.approx(model.solve().expected_utility)


def test_json_says_that_it_needs_version_2():
    assert json.loads(written(OIL, "json"))["version"] == 2


def test_nested_weights_multiply():
    assert dict(read(WEIGHTED, "xdsl").next_action()) == {"a": 1000 - 14 + 3, "b": 1000 - 3 + 6}


@pytest.mark.parametrize(
    ("format", "text"),
    [
        (
            "net",
            'utility u {} decision d { states = ("a" "b"); } potential (u | d) { data = (-1 4); }',
        ),
        (
            "dne",
            "bnet n { node d { kind = DECISION; states = (a, b); functable = (a); };"
            "node u { kind = UTILITY; discrete = FALSE; parents = (d); functable = (-1, 4); }; };",
        ),
        (
            "xml",
            '<BIF><NETWORK><VARIABLE TYPE="decision"><NAME>d</NAME><OUTCOME>a</OUTCOME>'
            '<OUTCOME>b</OUTCOME></VARIABLE><VARIABLE TYPE="utility"><NAME>u</NAME></VARIABLE>'
            "<DEFINITION><FOR>u</FOR><GIVEN>d</GIVEN><TABLE>-1 4</TABLE></DEFINITION>"
            "</NETWORK></BIF>",
        ),
    ],
)
def test_a_decision_needs_no_table_and_utilities_are_not_scaled(format, text):
    assert dict(read(text, format).next_action()) == {"a": -1, "b": 4}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<weights>2 -1</weights>", "<expression>u*v</expression>", "line 6: .* weighted sum"),
        ("u v</parents>", "u d</parents>", "line 6: .* weighted sum"),
        ("u v</parents>", "u outer</parents>", "line 6: .* weighted sum"),
        ("2 -1", "2", "line 6: 'inner' needs 2 numbers"),
        ("30 10", "30 nan", "line 4: .* finite"),
        ('"v"><parents>d</parents><utilities>30 10', '"v"><parents>u</parents><utilities>3', "par"),
    ],
)
def test_what_cannot_be_read(old, new, message):
    with pytest.raises(bnet.FormatError, match=message):
        read(WEIGHTED.replace(old, new), "xdsl")


@pytest.mark.parametrize("format", ["bif", "xml", "uai"])
def test_other_formats_drop_nothing(format):
    with pytest.raises(bnet.FormatError, match=r"without decisions\. Save as \.xdsl"):
        written(OIL, format)
