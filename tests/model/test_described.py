import io
import json
import pickle

import pytest

import bnet

TITLES, COMMENTS = {"cancer": "癌症", "test": 'A "lab" <result>'}, {"test": "Two\nlines"}


@pytest.fixture
def net():
    return bnet.BayesianNetwork(bnet.example("cancer_test").nodes, titles=TITLES, comments=COMMENTS)


def through_json(net):
    bnet.save(net, text := io.StringIO(), "json")
    assert json.loads(text.getvalue())["version"] == 2
    return bnet.load(io.StringIO(text.getvalue()), "json")


@pytest.mark.parametrize(
    "change",
    [
        lambda net: net.replace(net["test"]),
        lambda net: net.do({"test": "+"}),
        lambda net: bnet.fit(net, net.sample(50, seed=0)),
        lambda net: pickle.loads(pickle.dumps(net)),
        through_json,
    ],
)
def test_titles_and_comments_are_kept(net, change):
    changed = change(net)
    assert (changed.titles, changed.comments) == (TITLES, COMMENTS)


def test_a_decision_network_keeps_them():
    nodes = bnet.example("oil_wildcatter").nodes
    model = bnet.DecisionNetwork(nodes, titles={"drill": "Drill?"}, comments={"test": "Seismic"})
    copy = pickle.loads(pickle.dumps(model))
    for kept in model.replace(), model.solve().network, through_json(model), copy:
        assert (kept.titles, kept.comments) == ({"drill": "Drill?"}, {"test": "Seismic"})


@pytest.mark.parametrize(
    "ask",
    [
        lambda net: net["癌症"],
        lambda net: net.query("癌症"),
        lambda net: net.query("test", {"癌症": "yes"}),
        lambda net: net.do({"癌症": "yes"}),
        lambda net: net.map_query(["癌症"]),
    ],
)
def test_an_error_suggests_the_variable_with_that_title(net, ask):
    with pytest.raises(bnet.UnknownNameError, match=r"Did you mean 'cancer' \(titled '癌症'\)"):
        ask(net)


def test_a_title_is_text_for_a_variable(net):
    with pytest.raises(bnet.ModelError, match="title of 'test' must be a string"):
        bnet.BayesianNetwork(net.nodes, titles={"test": 1})
    with pytest.raises(bnet.UnknownNameError, match="'tests' is not a variable"):
        bnet.BayesianNetwork(net.nodes, comments={"tests": "x"})


def test_pictures_show_titles_and_tell_equal_ones_apart(net):
    assert "癌症" in bnet.draw(net, beliefs=True).source
    twins = bnet.BayesianNetwork(net.nodes, titles=dict.fromkeys(net, "Same"))
    assert "Same (test)" in bnet.draw(twins).source


@pytest.mark.parametrize("positions", [[(1, 2)], {"a": 3}, {"a": ("left", "top")}])
def test_positions_that_are_no_pairs_of_numbers_are_refused(positions):
    with pytest.raises(bnet.ModelError, match="pairs of numbers"):
        bnet.BayesianNetwork([bnet.CPT("a", [0], [1])], positions=positions)
