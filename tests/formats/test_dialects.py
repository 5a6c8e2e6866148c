"""Titles, Gaussian nodes, DSC and the rarer corners of the other formats."""

import random
import re
from contextlib import suppress

import pytest

from bnet import CPT, BayesianNetwork, Bins, FormatError, GaussianCPD
from tests.formats.texts import edited, read, round_trip, sample, written

DSC = """belief network "wet"
node a { name : "The cause"; type : discrete [ 2 ] = { "y", "n" }; position = (3, 4); }
node b c { type : discrete [ 2 ] = { "y", "n" }; }
node d { type : discrete [ 2 ] = { "y", "n" }; }
probability ( a ) { 0.25, 0.75; }
probability ( b c ) { 0.5, 0.5; }
probability ( d | a, b c ) { (1, 0) : 0.125, 0.875; (0, 1) : 1, 0; default : 0.5, 0.5; }"""
DNE = r"""bnet n {
node a { states = (y, n); title = "0\E2\80\9330"; comment = "C:\\E2"; }
node b { states = (y, n); parents = (a); probs = ((1, 0), (1, 0)); }
node c { states = (y, n); parents = (b); probs = ((0.25, 0.75), (@imposs, @imposs)); }
node d { states = (y, n); parents = (b); functable = (n, @imposs); } };"""
SPACES = """node a { states = ("y"); } node a b { states = ("y"); } node c { states = ("y"); }
potential (a) { data = (1); } potential (a b) { data = (1); }
potential (c | a b a) { data = (1); }"""


def equation(definition, bounds=""):
    return f"""<smile><nodes><equation id="x"><definition>x=Normal(1,2)</definition></equation>
    <equation id="y"><parents>x</parents><definition {bounds}>y={definition}</definition></equation>
    </nodes></smile>"""


def mixed():
    return BayesianNetwork(
        [
            CPT("k", Bins([0, 1 / 3, float("inf")], ["low", "high"]), [0.5, 0.5]),
            GaussianCPD("x", -1 / 3, 0.1),
            GaussianCPD("c", 2, 0),
            GaussianCPD("y", [1e-9, -2], [3, 1 / 7], ["k"], {"x": [-0.1, 0], "c": 1e20}),
        ]
    )


@pytest.mark.parametrize("format", ["net", "xdsl"])
def test_any_text_is_kept_as_a_title_or_comment(format):
    text = '癌症 <a> & "b" \\n 5% {;}\n\tend'
    net = BayesianNetwork(mixed().nodes[:2], titles={"k": text}, comments={"x": text})
    twin = round_trip(net, format)
    assert (twin, twin.titles, twin.comments) == (net, {"k": text}, {"x": text})


def test_gaussian_nodes_and_bins_come_back_bit_for_bit():
    assert round_trip(mixed(), "net") == mixed()
    with pytest.raises(FormatError, match="'y', a GaussianCPD with discrete parents"):
        written(mixed(), "xdsl")
    net = mixed().replace(GaussianCPD("y", 1e-9, 1 / 7, coefficients={"x": -0.1, "c": 1e20}))
    assert round_trip(net, "xdsl") == net


def test_hugin_gives_the_variance():
    text = "continuous node x {} potential (x) { data = normal (-1, 4); }"
    assert read(text, "net")["x"] == GaussianCPD("x", -1, 2)


@pytest.mark.parametrize(
    "definition",
    ["2-x/2+Normal(0,5)", "Normal(2+(-.5)*x,5)", "-(x*5e-1-1)+Normal(1,3)-2*Normal(0,2)"],
)
def test_a_linear_equation_is_a_gaussian_node(definition):
    node = read(equation(definition, 'lower="-50" upper="inf"'), "xdsl")["y"]
    assert node == GaussianCPD("y", 2, 5, coefficients={"x": -0.5})


@pytest.mark.parametrize(
    "definition",
    ["x*x+Normal(0,1)", "x^2", "2*x", "Sin(x)", "Normal(0,x)", "z", "x/0", "x+", "(" * 5000, ""],
)
def test_a_general_equation_is_refused_by_name(definition):
    with pytest.raises(FormatError, match="line 2: The equation of 'y' is not read"):
        read(equation(definition), "xdsl")


def test_bounds_that_matter_are_refused():
    with pytest.raises(FormatError, match="bounds of the equation of 'y'"):
        read(equation("x+Normal(0,1)", 'lower="0"'), "xdsl")


def test_dsc_rows_go_by_their_numbers():
    net = read(DSC, "dsc")
    assert net["d"].rows[:, 0].tolist() == [0.5, 1, 0.125, 0.5]
    assert (net.name, net.titles, net.positions) == ("wet", {"a": "The cause"}, {"a": (3, 4)})
    for old, new in ("(0, 1)", "(1, 0)"), ("(0, 1)", "(0, 2)"), ("default : 0.5, 0.5;", ""):
        with pytest.raises(FormatError, match="line 7"):
            read(DSC.replace(old, new), "dsc")


def test_netica_may_leave_out_tables_and_impossible_rows():
    net = read(DNE, "dne")
    assert [net.query(name)["y"] for name in "acd"] == [0.5, 0.25, 0]
    assert (net.titles, net.comments) == ({"a": "0\N{EN DASH}30"}, {"a": r"C:\E2"})
    with pytest.raises(FormatError, match=r"'c' .* can occur: b='n'"):
        read(DNE.replace("(1, 0))", "(0, 1))"), "dne")
    with pytest.raises(FormatError, match="'porbs' misspelt"):
        read(DNE.replace("probs", "porbs", 1), "dne")


def test_names_with_spaces_must_split_in_one_way():
    assert read(SPACES, "net")["c"].parents == ("a b", "a")
    with pytest.raises(FormatError, match="in two ways"):
        read('node b { states = ("y"); }' + SPACES, "net")


def test_rounding_below_zero_is_zero():
    assert read(edited("net", "(60 40)", "(1 -1.19e-7)"), "net")["W"].table.min() == 0


def test_uai_has_comment_lines():
    assert read(f"c made in 2016\nc\n{sample('uai')}", "uai") == read(sample("uai"), "uai")


@pytest.mark.parametrize("format", ["dsc", "dne", "net", "xdsl"])
def test_a_mutated_file_loads_or_gives_a_format_error(format):
    texts = {"dsc": DSC, "dne": DNE, "net": written(mixed(), "net") + SPACES}
    text = texts.get(format, equation("2*x+Normal(1,3)", 'lower="-90"'))
    pieces, chance = re.findall(r"\w+|\W", text), random.Random(0)
    for _ in range(300):
        changed = list(pieces)
        changed[chance.randrange(len(pieces))] = chance.choice([*pieces, "", "nan", "1e999"])
        with suppress(FormatError):
            assert isinstance(read("".join(changed), format), BayesianNetwork)
