from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet import CPT, DAG, BayesianNetwork
from bnet.drawing import style
from tests.drawing.rendered import SVG, needs_dot, rendered
from tests.networks import chain, lamp, star

pytestmark = needs_dot
ASIA = bnet.example("asia")


def test_a_network_is_drawn_as_its_structure():
    shown = rendered(bnet.draw(ASIA))
    assert set(shown.edges) == set(ASIA.dag.edges)
    assert sorted(shown.lines()) == sorted(ASIA.variables)


def test_a_markov_blanket_and_chosen_nodes_stand_out():
    shown = rendered(bnet.draw(ASIA, blanket="lung", highlight="dysp"))
    marked = {name for name in shown.nodes if style.PALE_BLUE in shown.fills(name)}
    assert marked == {"smoke", "either", "tub"}
    assert style.BLUE in shown.fills("lung")
    assert shown.nodes["dysp"].find(f"{SVG}path").get("stroke") == style.ORANGE
    assert style.PALE_BLUE in rendered(bnet.draw(ASIA, highlight="dysp")).fills("dysp")


def test_bars_and_percentages_are_the_posteriors_beside_the_priors():
    shown = rendered(bnet.draw(bnet.example("cancer_test"), {"test": "+"}, prior=True))
    assert shown.lines("cancer") == ["cancer", "yes", "20.9%", "(0.8%)", "no", "79.1%", "(99.2%)"]
    yes, no = shown.widths("cancer", style.BLUE)
    assert yes / (yes + no) == pytest.approx(0.2085, abs=0.01)
    assert style.SLATE in shown.fills("test") - shown.fills("cancer")


def test_only_certainty_reads_as_all_or_nothing():
    net = BayesianNetwork([CPT("x", ["a", "b", "c"], [0, 1e-5, 1 - 1e-5])])
    assert rendered(bnet.draw(net, beliefs=True)).lines()[2::2] == ["0%", "0.001%", "99.999%"]
    assert rendered(bnet.draw(net, tables=True)).lines()[-1] == "0.99999"


def test_an_uncertain_finding_is_set_apart_from_an_observation():
    shown = rendered(bnet.draw(lamp(), {"Moth": bnet.Likelihood({"yes": 2, "no": 1})}))
    assert "uncertain finding" in "".join(shown.lines())
    assert shown.fills("Moth") != shown.fills("Coin")
    assert style.SLATE not in shown.fills("Moth")


def test_long_lists_of_states_keep_the_most_probable():
    weights = np.array([1, 1, 30, 1, 1, 50, 1, 15]) / 100
    net = BayesianNetwork([CPT("x", range(8), weights)])
    shown = rendered(bnet.draw(net, {}, most_states=3))
    assert shown.lines() == ["x", "2", "30.0%", "5", "50.0%", "6 others", "20.0%"]
    shown = rendered(bnet.draw(net, {"x": 4}, most_states=np.int64(5)))
    assert shown.lines("x") == ["x", "4", "100%", "7 others", "0%"]


def test_tables_are_shown_and_large_ones_folded():
    shown = rendered(bnet.draw(lamp(), tables=True))
    assert shown.lines("Lamp")[1:] == ["Mains", "on", "off", "on", "0.9", "0.1", "off", "0", "1"]
    wide = CPT("y", range(10), np.full((20, 10), 0.1), ["x"])
    net = BayesianNetwork([CPT("x", range(20), [0.05] * 20), wide])
    assert rendered(bnet.draw(net, tables=True)).lines("y")[-1] == "8 more rows and 2 more columns"


def test_gaussian_count_and_noisy_nodes_have_beliefs_and_tables():
    net = BayesianNetwork(
        [
            CPT("k", ["yes", "no"], [0.5, 0.5]),
            bnet.GaussianCPD("x", [1_000_003, 999_997], 4, ["k"]),
            bnet.GaussianCPD("seen", 0, 1),
            bnet.MultinomialCPD("text", ["u", "v"], [[0.5, 0.5]] * 2, ["k"]),
            bnet.NoisyMax.noisy_or("sign", {"k": 0.8}),
        ]
    )
    shown = rendered(bnet.draw(net, {"seen": 2.5, "text": {"v": 3}}, tables=True))
    assert "mean 1000000, sd 5" in shown.lines("x")
    assert shown.lines("seen")[1] == "= 2.5"
    assert shown.lines("text")[1:3] == ["v", "3"]
    assert "(leak)" in shown.lines("sign")


def test_a_part_has_the_beliefs_of_the_whole():
    shown = rendered(bnet.draw(chain(3000), {"x0": "on"}, around="x3", steps=1))
    assert set(shown.edges) == {("x2", "x3"), ("x3", "x4")}
    assert shown.lines("x2")[1:4] == ["1 more edge", "on", "83.0%"]
    assert {"3 of 3,000 nodes", "Not shown: x0 = on"} <= set(shown.lines())


def test_an_explanation_marks_its_paths_and_junctions():
    dag = DAG("x -> c <- y; c -> d; x <- f -> y; x -> m -> y2 <- y; e -> y")
    shown = rendered(bnet.draw(dag.explain("x", "y", ["d", "f"])))
    colours = {edge: path.get("stroke") for edge, path in shown.edges.items()}
    assert {edge for edge in colours if colours[edge] == style.BLUE} == {("x", "c"), ("y", "c")}
    dashed = {edge for edge, path in shown.edges.items() if path.get("stroke-dasharray")}
    assert dashed == {("f", "x"), ("f", "y"), ("x", "m"), ("m", "y2"), ("y", "y2")}
    assert {name: shown.lines(name)[1:] for name in ["c", "f", "m", "y2"]} == {
        "c": ["collider, opened by d"],
        "f": ["fork, blocks"],
        "m": [],
        "y2": ["collider, blocks"],
    }
    assert {name for name in shown.nodes if style.SLATE in shown.fills(name)} == {"d", "f"}


def test_an_explanation_in_a_large_graph_shows_only_its_paths():
    shown = rendered(bnet.draw(chain(3000).dag.explain("x4", "x6", "x5")))
    assert list(shown.nodes) == ["x4", "x5", "x6"]
    assert shown.lines("x5") == ["x5", "chain, blocks"]


def test_a_hidden_cause_is_one_edge_unless_a_path_runs_through_it():
    dag = DAG("a <-> b")
    assert list(rendered(bnet.draw(dag)).edges) == [("a", "b")]
    assert "fork, open" in rendered(bnet.draw(dag.explain("a", "b"))).lines("U(a,b)")


def test_undirected_edges_of_a_cpdag_have_no_arrowheads():
    svg = bnet.draw(DAG("e -> a -> c <- b").cpdag()).render().decode()
    assert svg.count('class="edge"') == 3
    assert svg.count(f'<polygon fill="{style.LINE}"') == 2


@pytest.mark.parametrize(("features", "drawn"), [(6, 6), (20, 20), (5000, 30)])
def test_a_classifier_has_its_class_in_the_middle(features, drawn):
    classifier = SimpleNamespace(network_=star(features, 0.9, 0.1), target_="K")
    shown = rendered(bnet.draw(classifier))
    assert len(shown.edges) == drawn
    places = np.array([shown.centre(name) for name in shown.nodes if name != "K"])
    assert (places.min(axis=0) < shown.centre("K")).all()
    assert (places.max(axis=0) > shown.centre("K")).all()


def test_a_classifier_that_is_no_star_keeps_the_features_that_tell_and_runs_downwards():
    idle = [bnet.CPT(f"idle{i}", ["on"], [1]) for i in range(40)]
    classifier = SimpleNamespace(network_=BayesianNetwork([*idle, *ASIA.nodes]), target_="lung")
    shown = rendered(bnet.draw(classifier))
    assert {"smoke", "tub", "either"} <= shown.nodes.keys()
    shown = rendered(bnet.draw(SimpleNamespace(network_=ASIA, target_="smoke")))
    assert all(shown.centre(tail)[1] < shown.centre(head)[1] for tail, head in ASIA.dag.edges)


def test_a_fitted_classifier_shows_its_prediction():
    rows = pd.DataFrame({"sky": ["sun", "sun", "rain", "rain"], "heat": [25.1, 30.2, 14.3, 21.4]})
    classifier = bnet.NaiveBayes()
    with pytest.raises(bnet.ModelError, match="Is it fitted"):
        bnet.draw(classifier)
    classifier.fit(rows, ["out", "out", "in", "in"])
    shown = rendered(bnet.draw(classifier, {"sky": "sun"}))
    assert shown.lines(classifier.target_)[1:] == ["in", "25.0%", "out", "75.0%"]


def test_wide_graphs_run_rightwards_and_saved_positions_can_be_kept():
    shown = rendered(bnet.draw(star(40, 0.9, 0.1)))
    assert all(shown.centre(f"f{i}")[0] > shown.centre("K")[0] for i in range(40))
    places = {"Mains": (0, 2), "Lamp": (1, 1), "Moth": (2, 0), "Coin": (3, 3)}
    shown = rendered(bnet.draw(BayesianNetwork(lamp().nodes, positions=places), layout="saved"))
    assert sorted(places, key=shown.centre) == list(places)
    assert sorted(places, key=lambda v: shown.centre(v)[1]) == ["Moth", "Lamp", "Mains", "Coin"]


@pytest.mark.parametrize("name", ["alarm", "hepar2"])
def test_real_networks_are_drawn_whole(data_folder, name):
    net = bnet.load(data_folder / "networks" / f"{name}.bif.gz")
    assert set(rendered(bnet.draw(net, prior=True)).edges) == set(net.dag.edges)
