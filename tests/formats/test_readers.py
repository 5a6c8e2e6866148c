"""What is particular to NET, DNE, XMLBIF, XDSL and UAI."""

from io import StringIO

import numpy as np
import pytest

import bnet
from bnet import FormatError, NoisyMax
from bnet.formats.files import save_evidence
from tests.formats.texts import edited, read, round_trip, sample
from tests.networks import fog

FOG_ROWS = "0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6 0.55 0.45 0.95 0.05"
NESTED_ROWS = sample("dne")[sample("dne").index("probs = //") : sample("dne").index("  // gale")]


def genie_node(tag, definition):
    old = f"<probabilities>{FOG_ROWS}</probabilities></cpt>"
    return edited("xdsl", '<cpt id="F">', f'<{tag} id="F">', old, f"{definition}</{tag}>")


def noisy(strengths):
    rows = "0.5 0.5  0 1  0.75 0.25  0.25 0.75  0 1  0.125 0.875"
    return genie_node(
        "noisymax", f"<strengths>{strengths}</strengths><parameters>{rows}</parameters>"
    )


@pytest.mark.parametrize("format", ["bif", "net", "dne", "xml", "xdsl"])
def test_each_sample_is_the_same_network_in_the_same_layout(format):
    net = read(sample(format), format)
    assert (net, net.variables, net.name) == (fog(), ("W", "D", "F"), "fog")
    assert net.positions == {"W": (10, 20), "D": (110, 20), "F": (60, 120)}


def test_uai_names_are_positions():
    net = read(sample("uai") + "0\n2 0 1\n", "uai")
    assert (net.variables, net.states("1")) == (("0", "1", "2"), ("0", "1", "2"))
    assert net["2"].parents == ("0", "1")
    assert np.array_equal(net["2"].table, fog()["F"].table)


@pytest.mark.parametrize("text", ["2 0 1 2 0", "1\n2\n0 1\n2 0\n", "2 # findings\r0 1\r2 0"])
def test_both_layouts_of_uai_evidence_are_read(text):
    assert bnet.load_evidence(StringIO(text)) == {"0": "1", "2": "0"}


@pytest.mark.parametrize("text", ["", "2 0 1", "2 1 0 1 1 0 0", "2 0 1 0 0", "1 a 0", "1 0 1 2 0"])
def test_unclear_uai_evidence_is_refused(text):
    with pytest.raises(FormatError):
        bnet.load_evidence(StringIO(text))


def test_uai_evidence_is_written(tmp_path):
    for evidence in {}, {"12": "0", "3": "2"}:
        save_evidence(evidence, tmp_path / "a.evid")
        assert bnet.load_evidence(tmp_path / "a.evid") == evidence
    with pytest.raises(FormatError, match="state 'yes' of '3'"):
        save_evidence({"3": "yes"}, tmp_path / "a.evid")


def test_a_hugin_class_without_instances_is_a_network():
    body = sample("net").split("\n", 1)[1]
    assert read(f"class fog {{ inputs = (); {body} }}", "net") == fog()


@pytest.mark.parametrize(
    ("format", "changes", "states"),
    [
        ("net", ['"lo" "mid" "hi");', '"" "" ""); state_values = (1 2 5);'], ("1", "2", "5")),
        (
            "net",
            ['"lo" "mid" "hi");', '"" "" "x"); subtype = interval; state_values = (0 1 2 5);'],
            ("0 to 1", "1 to 2", "x"),
        ),
        ("net", ['"lo" "mid"', r'"a \"b\"" "5% "'], ('a "b"', "5% ", "hi")),
        ("dne", ['statetitles = ("lo", "mid", "hi")', "levels = (1, 2, 5)"], ("1", "2", "5")),
        (
            "dne",
            ['statetitles = ("lo", "mid", "hi")', "discrete = FALSE; levels = (0, 1, 2, 5)"],
            ("0 to 1", "1 to 2", "2 to 5"),
        ),
        (
            "dne",
            ['statetitles = ("lo", "mid", "hi")', "numstates = 3"],
            ("state0", "state1", "state2"),
        ),
        ("dne", ['"lo", "mid", "hi"', ', "a, b", '], ("state0", "a, b", "state2")),
        ("dne", ['"mid"', '"lo"'], ("state0", "state1", "state2")),
        ("dne", ['"mid", "hi")', ', "hi"); levels = (1, 2, 5)'], ("lo", "2", "hi")),
        (
            "bif",
            ["lo", "(0, 5]", "mid", "[5,9)", "hi", "(9, inf)"],
            ("(0, 5]", "[5,9)", "(9, inf)"),
        ),
        ("bif", ["lo", "a|b", "mid", "so so"], ("a|b", "so so", "hi")),
        ("xml", [">lo<", ">été<", "UTF-8", "utf-16"], ("été", "mid", "hi")),
        (
            "xdsl",
            ['"lo"', '""', '"mid"', '""', '"hi" />', '"" /><intervals>-inf 1 2.5 inf</intervals>'],
            ("-inf to 1", "1 to 2.5", "2.5 to inf"),
        ),
    ],
)
def test_states_without_plain_names(format, changes, states):
    net = read(edited(format, *changes), format)
    assert net.states("D") == states
    if format == "xdsl":
        assert round_trip(net, format) == net


def test_early_netica_files_leave_out_each_rows_last_number():
    short = "probs = (((0.1), (0.2), (0.3)), ((0.4), (0.55), (0.95)));"
    net = read(edited("dne", NESTED_ROWS, short, "0.3, 0.5", "0.3"), "dne")
    for node in fog().nodes:
        np.testing.assert_allclose(net[node.variable].table, node.table, rtol=1e-14)


@pytest.mark.parametrize(
    ("text", "format"),
    [
        (edited("dne", NESTED_ROWS, "functable = ((n, n, #0), (#1, y, y));"), "dne"),
        (genie_node("deterministic", "<resultingstates>n n y n y y</resultingstates>"), "xdsl"),
    ],
)
def test_deterministic_nodes_become_tables(text, format):
    assert read(text, format)["F"].table[..., 0].tolist() == [[0, 0, 1], [0, 1, 1]]


def test_a_certain_row_of_netica_may_be_the_number_of_its_state():
    rows = "probs = (((#1), (0.2, 0.8), (#0)), ((#0), (#1), (0.95, 0.05)));"
    table = read(edited("dne", NESTED_ROWS, rows), "dne")["F"].table
    assert table[..., 0].tolist() == [[0, 0.2, 1], [1, 0, 0.95]]


@pytest.mark.parametrize(
    ("levels", "chosen"),
    [
        ("0, 10, 20", [0, 0, 1, 1, 1, 1]),
        ("20, 10, 0", [1, 1, 0, 0, 0, 1]),
        ("-INFINITY, 0, 10, INFINITY", [1, 1, 2, 2, 2, 1]),
        ("0, 0, 10, 20", [0, 1, 2, 2, 2, 1]),
    ],
)
def test_the_values_of_a_continuous_function_fall_in_its_intervals(levels, chosen):
    changes = ["states = (y, n)", f"discrete = FALSE; levels = ({levels})", NESTED_ROWS]
    text = edited("dne", *changes, "functable = ((0, 9.5, 10), (1.5e1, 20, #1));")
    assert read(text, "dne")["F"].rows.argmax(axis=1).tolist() == chosen
    with pytest.raises(FormatError, match="line 22: The value NaN is outside"):
        read(text.replace("9.5", "NaN"), "dne")


def test_strengths_tie_a_noisy_nodes_rows_to_its_parents_states():
    node = read(noisy("1 0 2 1 0"), "xdsl")["F"]
    causes = {"W": {"gale": 0.5}, "D": {"hi": 0.75, "mid": 0.25}}
    assert node == NoisyMax.noisy_or("F", causes, 0.125, ["y", "n"], node.parent_states)
    assert node["gale", "hi"]["n"] == 0.5 * 0.25 * 0.875


def test_agrums_own_order_of_tables_is_followed_or_refused():
    first_fastest = "0.1 0.9 0.4 0.6 0.2 0.8 0.55 0.45 0.3 0.7 0.95 0.05"
    text = edited("xdsl", FOG_ROWS, first_fastest, 'name="fog"', 'app="aGrUM 2.2.1"')
    node = read(text, "xdsl")["F"]
    assert node.parents == ("D", "W")
    assert np.array_equal(node.table.swapaxes(0, 1), fog()["F"].table)
    with pytest.raises(FormatError, match=r"line 8: The order of aGrUM 4\.0\.0's"):
        read(text.replace("2.2.1", "4.0.0"), "xdsl")
    with pytest.raises(FormatError, match=r"line 9: .* aGrUM"):
        read(edited("uai", "  # The", "   # F", "1 0\n1 1\n", "1 0   # W\n1 1   # D\n"), "uai")


def test_xmlbif_before_version_3_has_the_child_slowest():
    old = "0.1 0.9 0.2 0.8 0.3 0.7 <!-- gale --> 0.4 0.6 0.55 0.45 0.95 0.05"
    new = "0.1 0.2 0.3 0.4 0.55 0.95 <!- n -> 0.9 0.8 0.7 0.6 0.45 0.05"
    changes = ["<?xml version", "<?XML VERSION", ' VERSION="0.3"', "", old, new]
    text = edited("xml", *changes, "OUTCOME", "VALUE", "DEFINITION", "PROBABILITY")
    assert read(text, "xml") == fog()


@pytest.mark.parametrize(
    ("format", "changes", "message"),
    [
        ("net", ["node W", "function W"], "line 2: 'W' .* 'function'"),
        ("net", ["discrete node", "continuous node"], "line 6: 'D' needs 1 of 'normal"),
        ("net", ["(60 40)", "(0 0)"], "line 5: .* sum to 0"),
        ("net", ["(60 40)", "(-60 -40)"], "line 5: .* between 0 and 1"),
        ("net", ["(60 40)", "(60 -40)"], "line 5: .* between 0 and 1"),
        ("net", ["(60 40);", "(60 40)"], "line 5: Expected 'name = value;'"),
        ("net", ["(60 40);", "(60 40); data = (1 1);"], "line 5: .* data twice"),
        ("net", ["data = (60 40)", "model_data = (1 == 1)"], "line 5: .* Expressions"),
        ("net", ["(F | W D)", "(F W | D)"], r"line 7: Expected '\(variable"),
        ("dne", ["NATURE", "DISCONNECTED"], "line 6: 'W' .* 'DISCONNECTED'"),
        ("dne", ["NATURE", "CONSTANT"], "line 6: 'W' .* 'CONSTANT'"),
        ("dne", ["kind = NATURE", "discrete = FALSE"], "line 6: 'W' .* 'continuous'"),
        ("dne", ["node F", "node F (Base)"], "line 19: .* Inheritance"),
        ("dne", ["(W, D);", "(W, D); delays = (0, 1);"], "line 19: .* temporal"),
        ("dne", [NESTED_ROWS, 'equation = "F (W) = W";'], "line 19: .* equation but no table"),
        ("dne", [NESTED_ROWS, "probs = (.1, .9, .2, .8, .3, .7);"], "line 22: .* 12 numbers"),
        ("dne", ["(0.6, 0.4)", "(@undef, @undef)"], "line 10: .*'@undef'. Complete"),
        ("dne", [NESTED_ROWS, "functable = (y, y, y, n, n, *);"], r"line 22: .*'\*'. Complete"),
        ("dne", ["(0.6, 0.4)", "(#0, #1)"], "line 10: .* too many rows"),
        ("dne", ["(0.6, 0.4)", "(#2)"], "line 10: .*'#2' is not a number"),
        ("xdsl", ["</nodes>", '<noisyadder id="U"/></nodes>'], "line 10: 'U' .* change its type"),
        ("xml", ['TYPE="nature"', 'TYPE="other"'], "line 15: 'F' .* 'other'"),
        ("xml", ["<FOR>W</FOR>", ""], "line 17: <definition> needs one <for>"),
        ("xml", ["<FOR>W</FOR>", "<FOR>W</FOR><ENTRY/>"], "line 17: <entry>"),
        ("xml", ["</NETWORK>", "</NETWORK><NETWORK/>"], "needs one <network>"),
        ("xml", ["0.4</TABLE>", "0.4"], "line 17: This is not valid XML"),
        ("xml", ["BIF", "smile"], "line 6: Expected <bif>, but found <smile>"),
        ("xdsl", ["</nodes>", '<list id="U"/></nodes>'], "line 10: 'U' .* 'list'"),
        ("xdsl", ["</nodes>", "</nodes><dynamic/>"], "at least one node in step"),
        ("uai", ["BAYES", "MARKOV"], "line 1: .* 'MARKOV'"),
        ("uai", ["3 0 1 2", "3 2 0 1"], "line 7: .* The child must come last"),
        ("uai", ["0.3 0.5", "0.3"], "line 14: The file ends before"),
        ("uai", ["0.3 0.5", "0.3 0.5\n0.1"], "line 15: Expected the end of the file"),
    ],
)
def test_what_cannot_be_read_is_named_with_its_line(format, changes, message):
    with pytest.raises(FormatError, match=message):
        read(edited(format, *changes), format)


def test_a_state_takes_the_row_that_its_strength_numbers():
    effect = read(noisy("0 1 1 2 0"), "xdsl").nodes[-1].effects[1]
    assert effect[:, 0].tolist() == [0.25, 0, 0.75]


@pytest.mark.parametrize(
    ("strengths", "message"),
    [("0 1 0 0 2", "each of its states once"), ("0 1", "5 strengths")],
)
def test_unclear_strengths_are_refused(strengths, message):
    with pytest.raises(FormatError, match=message):
        read(noisy(strengths), "xdsl")
