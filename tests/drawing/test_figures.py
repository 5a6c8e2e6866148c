import io
import pickle

import pytest
from PIL import Image

import bnet
from bnet import CPT, BayesianNetwork, GaussianCPD, Style
from bnet.drawing import style
from tests.drawing.rendered import SVG, needs_dot, rendered

pytestmark = needs_dot
ASIA = bnet.example("asia")
SEEN_AND_SET = {"Seen": {"evidence": {"bronc": "yes"}}, "Set": {"interventions": {"bronc": "yes"}}}


def styled(thing=ASIA, evidence=None, layout=None, **fields):
    return rendered(bnet.draw(thing, evidence, layout=layout, style=Style(**fields)))


def centimetres(shown, side):
    return float(shown.root.get(side).removesuffix("pt")) * 2.54 / 72


@pytest.mark.parametrize(
    ("probability", "written"),
    [
        (0.00074, "0.074%"),
        (0.99926, "99.926%"),
        (0.008, "0.8%"),
        (0.00999, "1.0%"),
        (0.5, "50.0%"),
        (1e-12, "1.0e\N{MINUS SIGN}10%"),
        (1 - 1e-12, ">99.9999%"),
    ],
)
def test_a_small_risk_has_two_digits(probability, written):
    assert style.percentage(probability) == written


def test_only_chosen_nodes_have_bars_or_tables_and_findings_are_still_told():
    shown = rendered(bnet.draw(ASIA, {"smoke": "yes"}, beliefs="lung", tables=["asia"]))
    assert shown.lines("lung") == ["lung", "yes", "10.0%", "no", "90.0%"]
    assert shown.lines("smoke") == ["smoke", "= yes"]
    assert shown.lines("bronc") == ["bronc"]
    assert "0.01" in shown.lines("asia")


def test_an_intervention_is_marked_and_tells_nothing_of_its_causes():
    shown = rendered(bnet.draw(ASIA, interventions={"bronc": "yes"}))
    assert shown.lines("smoke")[2] == "50.0%"
    assert {name for name in shown.nodes if style.ORANGE in shown.fills(name)} == {"bronc"}
    dashed = [edge for edge, path in shown.edges.items() if path.get("stroke-dasharray")]
    assert dashed == [("smoke", "bronc")]


def test_what_is_fixed_outside_the_picture_is_named():
    picture = bnet.draw(ASIA, {"xray": "no"}, interventions={"tub": "no"}, around="smoke")
    assert "Not shown: do(tub = no), xray = no" in rendered(picture).lines()


@pytest.mark.parametrize("width", [None, 8])
def test_scenarios_stand_side_by_side(width):
    picture = bnet.draw(ASIA, scenarios=SEEN_AND_SET, beliefs="smoke", style=Style(width=width))
    shown = rendered(picture)
    # P(smoke | bronc) = 0.6 / (0.6 + 0.3)
    assert shown.lines("smoke")[1:6] == ["Seen", "Set", "yes", "66.7%", "50.0%"]
    assert shown.lines("bronc")[1:] == ["Seen: yes", "Set: set to yes"]


def test_scenarios_of_a_gaussian_node_share_an_axis():
    net = BayesianNetwork([CPT("k", [0, 1], [0.5, 0.5]), GaussianCPD("x", [0, 10], 1, ["k"])])
    cases = {"low": {"evidence": {"k": 0}}, "high": {"evidence": {"k": 1}}}
    lines = rendered(bnet.draw(net, scenarios=cases)).lines("x")
    assert lines.count("\N{MINUS SIGN}2.58") == lines.count("12.6") == 2
    assert {"mean 0, sd 1", "mean 10, sd 1"} <= set(lines)


def test_the_legend_can_be_replaced_or_left_out():
    def words(legend):
        shown = styled(evidence={"xray": "yes"}, title="Case", legend=legend)
        inside = {line for name in shown.nodes for line in shown.lines(name)}
        return [line.strip() for line in shown.lines() if line not in inside]

    assert words(True) == ["Case", "observed"]
    assert words(False) == ["Case"]
    assert words("one\ntwo") == ["Case", "one", "two"]
    assert words({"ill": "red"}) == ["Case", "ill"]


def test_a_nodes_colour_beats_its_groups_and_an_observation_beats_both():
    shown = styled(
        evidence={"tub": "no"},
        colours={"lung": "#112233", "ill": "#ffeedd"},
        groups={"ill": ["tub", "lung", "bronc"]},
    )
    assert "#ffeedd" in shown.fills("bronc") - shown.fills("lung")
    assert shown.nodes["lung"].find(f"{SVG}text").get("fill") == style.PAPER
    assert style.SLATE in shown.fills("tub")
    assert "ill" in shown.lines()


def test_tiers_stand_level_and_in_order_even_against_the_edges():
    shown = styled(tiers=[["xray", "smoke"], "asia", ["lung", "either"]])
    level = {name: shown.centre(name)[1] for name in shown.nodes}
    assert level["xray"] == level["smoke"] < level["asia"] < level["lung"] == level["either"]
    assert set(shown.edges) == set(ASIA.dag.edges)


def test_edges_have_widths_in_proportion_and_labels():
    wide, thin = ("smoke", "bronc"), ("smoke", "lung")
    shown = styled(edge_widths={wide: 30, thin: 10}, edge_labels={wide: 1 / 3})
    assert [shown.edges[edge].get("stroke-width") for edge in (wide, thin)] == ["4.5", "1.5"]
    assert "0.333" in shown.lines()


def test_a_style_serves_a_part_of_its_network_and_its_words_stay_text():
    odd = '<b>"&\\N</b>'
    chosen = Style(
        title=odd,
        legend=odd,
        groups={odd: ["smoke", "xray"]},
        colours={"asia": "red"},
        edge_labels={("smoke", "lung"): odd, ("asia", "tub"): "gone"},
    )
    picture = pickle.loads(pickle.dumps(bnet.draw(ASIA, around="smoke", style=chosen)))
    assert rendered(picture).lines().count(odd) == 4


def test_a_chart_takes_a_title_a_legend_and_a_width():
    chart = bnet.influence(ASIA, "lung", {"xray": "yes"})
    shown = styled(chart, title="Why", legend=False, width=8)
    assert shown.lines()[:2] == ["Why", "bits"]
    assert centimetres(shown, "width") == pytest.approx(8, abs=0.05)


def test_a_png_has_its_width_at_300_dots_per_inch():
    png = bnet.draw(ASIA, {}, layout="right", style=Style(width=2.54 * 3)).render("png")
    assert Image.open(io.BytesIO(png)).width == pytest.approx(900, abs=3)


@pytest.mark.parametrize(("evidence", "least_size"), [(None, 6.5), ({}, 5)])
def test_hepar2_is_legible_on_a_page(data_folder, evidence, least_size):
    net = bnet.load(data_folder / "networks" / "hepar2.bif.gz")
    shown = styled(net, evidence, width=17)
    assert len(shown.edges) == len(net.dag.edges)
    assert centimetres(shown, "width") < 17.05
    assert centimetres(shown, "height") < 25.05
    scale = float(shown.root[0].get("transform").removeprefix("scale(").split()[0])
    sizes = [float(each.get("font-size")) for each in shown.root.iter(f"{SVG}text")]
    assert scale * min(sizes) > least_size


def test_a_width_too_small_to_read_gets_a_warning():
    with pytest.warns(UserWarning, match="points high"):
        bnet.draw(ASIA, {}, style=Style(width=2))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"width": "17cm"}, "centimetres"),
        ({"colours": {"lung": '"><'}}, "A colour is"),
        ({"colours": {"lungs": "red"}}, "lung"),
        ({"groups": [["lung"]]}, "mapping"),
        ({"tiers": ["lung", ["tub", "lung"]]}, "only one tier"),
        ({"edge_widths": {("smoke", "lung"): -1}}, "from 0 up"),
        ({"edge_labels": {("lung", "smoke"): "x"}}, "no edge"),
        ({"groups": {"ill": "lung"}, "layout": "star"}, "need the layout"),
    ],
)
def test_a_bad_style_is_refused(fields, message):
    with pytest.raises(bnet.BnetError, match=message):
        styled(**fields)


def test_a_scenario_must_say_what_is_evidence():
    with pytest.raises(bnet.ModelError, match='"evidence"'):
        bnet.draw(ASIA, scenarios={"Smokers": {"smoke": "yes"}})


@pytest.mark.parametrize(
    ("value", "written"),
    [(999.7, "1000"), (0.99971234567, "0.99971"), (1_700_000_001.0, "1,700,000,001")],
)
def test_a_number_keeps_the_digits_that_matter(value, written):
    assert style.number(value) == written


def test_only_certainty_reads_as_certain():
    nearly = [CPT("a", ["y", "n"], [1, 1e-30]), CPT("b", bnet.Bins([0, 1, 2]), [1, 1e-30])]
    shown = rendered(bnet.draw(BayesianNetwork(nearly), beliefs=True))
    assert ">99.9999%" in shown.lines("a")
    assert ">99%" in shown.lines("b")
    die = BayesianNetwork([CPT("die", range(6), [1 / 6] * 6)])
    assert rendered(bnet.draw(die, beliefs=True, most_states=1)).lines()[-1] == "100%"


def test_scenarios_that_read_alike_do_not_pass_for_one():
    words = bnet.MultinomialCPD("text", ["a", "b"], [[0.7, 0.3], [0.1, 0.9]], ["kind"])
    net = BayesianNetwork([CPT("kind", ["spam", "ham"], [0.5, 0.5]), words])
    cases = {word.upper(): {"evidence": {"text": {word: 1}}} for word in "ab"}
    shown = rendered(bnet.draw(net, scenarios=cases, beliefs=["kind"]))
    assert shown.lines("text") == ["text", "A: 1 word", "B: 1 word"]


def test_a_finding_against_an_intervention_is_named_as_such():
    cases = {"Cured": {"interventions": {"bronc": "no"}}}
    with pytest.raises(bnet.ModelError, match="'bronc' is observed with one value and set to"):
        bnet.draw(ASIA, {"bronc": "yes"}, scenarios=cases)
