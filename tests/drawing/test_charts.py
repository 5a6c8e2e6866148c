import pickle

import pytest

import bnet
from bnet.drawing import style
from tests.drawing.rendered import needs_dot, rendered
from tests.networks import lamp, star

pytestmark = needs_dot


def bars(result, colour, **options):
    """The lengths of the bars of one colour, with any key's sample last, and the text."""
    shown = rendered(bnet.draw(result, **options))
    return shown.widths(shown.lines()[0], colour), shown.lines()


def test_influence_bars_are_in_proportion_to_the_weights():
    found = bnet.influence(star(2, 0.8, 0.4), "K", {"f0": "on", "f1": "off"}, state="a")
    (positive, _), lines = bars(found, style.BLUE)
    (negative, _), _ = bars(found, style.ORANGE)
    assert negative / positive == pytest.approx(1.585, rel=0.02)
    assert lines.index("f1 = off") < lines.index("f0 = on") < lines.index("+1.00")


def test_an_infinite_weight_has_the_longest_bar():
    found = bnet.influence(lamp(), "Mains", {"Lamp": "on", "Coin": "h"})
    (decisive, sample), lines = bars(found, style.BLUE)
    assert decisive > 10 * sample
    assert "+\N{INFINITY}" in lines


def test_information_bars_are_ranked_and_the_rest_counted():
    found = bnet.value_of_information(bnet.example("asia"), "lung")
    lengths, lines = bars(found, style.BLUE, most_bars=3)
    values = [each.value for each in found.values()][:3]
    assert [each / lengths[0] for each in lengths] == pytest.approx(
        [each / values[0] for each in values], abs=0.01
    )
    assert "and 4 more" in lines


def test_a_tornado_reaches_the_exact_range_on_each_side():
    found = bnet.sensitivity(bnet.example("cancer_test"), "cancer", "yes", {"test": "+"})
    (lowered, *_), lines = bars(found, style.ORANGE, most_bars=1)
    (raised, *_), _ = bars(found, style.BLUE, most_bars=1)
    assert {"P(test=+ | cancer=no)", "0.090", "1.000", "0.209"} <= set(lines)
    assert lowered / raised == pytest.approx((1 - 0.2085) / (0.2085 - 0.0899), rel=0.04)


@pytest.mark.parametrize(
    "result",
    [
        lambda: bnet.influence(lamp(), "Mains", {}),
        lambda: bnet.value_of_information(lamp(), "Mains", candidates=[]),
        lambda: bnet.sensitivity(lamp(), "Mains", "on", {"Mains": "on"}),
    ],
)
def test_an_empty_ranking_says_so(result):
    assert "There is nothing to rank." in rendered(bnet.draw(result())).lines()


def test_any_number_of_bars_may_be_asked_for():
    found = bnet.influence(bnet.example("asia"), "lung", {"xray": "yes", "smoke": "no"})
    assert bnet.draw(found, most_bars=10**30).source == bnet.draw(found, most_bars=2).source


@pytest.mark.parametrize(
    ("ask", "lines"),
    [
        (
            lambda net: bnet.influence(net, "lung", {"xray": "yes"}),
            {"Weight of evidence for Cancer = yes", "Chest film = yes"},
        ),
        (
            lambda net: bnet.value_of_information(net, "lung", candidates=["xray", "dysp"]),
            {"The entropy of Cancer is 0.3073 bits. Observe Chest film next.", "dysp"},
        ),
        (
            lambda net: bnet.sensitivity(net, "lung", "yes"),
            {"P(Cancer=yes) is 0.055.", "P(Cancer=yes | Smoker=no)"},
        ),
        (
            lambda net: net.plan("lung", {"xray": "yes"}),
            {"P(lung | smoke)", "Cancer", "Chest film", "Smoker"},
        ),
    ],
)
def test_results_are_drawn_with_the_titles_of_their_network(ask, lines):
    titles = {"lung": "Cancer", "xray": "Chest film", "smoke": "Smoker"}
    result = ask(bnet.BayesianNetwork(bnet.example("asia").nodes, titles=titles))
    assert lines <= set(rendered(bnet.draw(pickle.loads(pickle.dumps(result)))).lines())
    assert "Cancer" not in repr(result)
