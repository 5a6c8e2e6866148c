import re
from collections import Counter

import numpy as np
import pytest

import bnet
from bnet import DAG, ModelError, UnknownNameError, edge_strength
from bnet.learn.fitted import LearnedDAG
from bnet.learn.structure.strength import EdgeStrength, Link
from tests.learn.structure import frames

TRUTH = DAG("a -> b -> d <- c; alone")
FRAME = frames.linear(TRUTH, 2000, coefficient=0.8)


def by_hand(*links, max_parents=3):
    empty = LearnedDAG([], dict.fromkeys("abc", "categorical"))
    return EdgeStrength(tuple(Link(*link) for link in links), 10, empty, max_parents)


@pytest.mark.parametrize("method", ["auto", "tabu", "pc"])
def test_clear_edges_are_certain_and_an_open_direction_stays_open(method):
    strength = edge_strength(FRAME, method, resamples=20, seed=0)
    assert strength["a", "b"] == strength["b", "a"] == strength["c", "d"] == 1
    assert strength["alone", "d"] < 0.3
    assert strength.dag().is_equivalent(TRUTH)
    table = strength.to_pandas().set_index(["parent", "child"])
    assert table.loc[("c", "d"), "forward"] > 0.7
    assert table["undirected"].max() > 0.7
    assert np.allclose(table[["forward", "backward", "undirected"]].sum(axis=1), table["strength"])


def test_the_share_is_that_of_a_plain_bootstrap():
    frame = frames.linear(DAG("a -> b"), 200, seed=3, coefficient=0.2)
    drawn = np.random.default_rng(0).integers(200, size=(4000, 200))
    gains = [-100 * np.log(1 - np.corrcoef(frame.to_numpy()[r].T)[0, 1] ** 2) for r in drawn]
    expected = np.mean(np.array(gains) > np.log(200) / 2 + np.log(2))
    assert 0.1 < expected < 0.9
    strength = edge_strength(frame, resamples=400, seed=0)
    assert strength["a", "b"] == pytest.approx(expected, abs=0.08)


def test_constraints_decide_directions():
    for parent, child in "ab", "ba":
        strength = edge_strength(FRAME, resamples=5, seed=0, tiers=[parent, child])
        assert (parent, child, 1, 1, 0, 0) in strength.links
        assert (parent, child) in strength.dag().edges


def test_the_averaged_graph_is_fitted_with_the_kinds_of_the_search():
    bins = bnet.Bins([-np.inf, 0, np.inf])
    dag = edge_strength(FRAME, resamples=3, seed=0, kinds={"b": bins}).dag()
    assert bnet.fit(dag, FRAME).states("b") == bins


@pytest.mark.parametrize("threshold", [0, 0.5])
def test_the_averaged_graph_of_pc_can_be_fitted_though_shapes_are_settled_last(threshold):
    frame = frames.linear(DAG("a -> amount <- b"), 1000, coefficient=0.8)
    frame["amount"] = np.exp(frame["amount"])
    dag = edge_strength(frame, "pc", resamples=5, seed=0).dag(threshold)
    assert set(dag.parents("amount")) == {"a", "b"}
    assert dag.kinds == bnet.learn_structure(frame, "pc").kinds
    assert np.isfinite(bnet.fit(dag, frame).log_likelihood(frame)).all()


def test_a_column_that_is_left_out_has_no_links():
    frame = frames.hybrid(rows=300).assign(id=[f"r{row}" for row in range(300)])
    strength = edge_strength(frame, "tan", target="kind", resamples=2, seed=0)
    assert "id" not in {node for link in strength for node in link[:2]}
    assert strength.dag().left_out == ("id",)


def test_a_seed_gives_one_result_on_any_threads():
    frame, found = frames.with_gaps(frames.hybrid(rows=80), 0.05), Counter()
    frame["rare"] = ["seen"] + [None] * 79
    for threads, seed in (1, 0), (3, 0), (1, 1):
        with bnet.limits(threads=threads):
            strength = edge_strength(frame, resamples=6, seed=seed)
        found[strength.links] += 1
    assert list(found.values()) == [2, 1]


def test_the_averaged_graph_breaks_a_cycle_at_its_weakest_edge():
    chain = ("a", "b", 1, 1, 0, 0), ("b", "c", 0.9, 0.9, 0, 0)
    assert by_hand(*chain, ("c", "a", 0.6, 0.6, 0, 0)).dag() == DAG("a -> b -> c")
    assert by_hand(*chain, ("c", "a", 0.6, 0.5, 0.1, 0)).dag() == DAG("a -> b -> c; a -> c")
    assert by_hand(*chain).dag(0.9) == DAG("a -> b; c")
    both = ("a", "c", 1, 1, 0, 0), ("b", "c", 0.9, 0.9, 0, 0)
    assert by_hand(*both, max_parents=1).dag() == DAG("a -> c; b")


def test_the_picture_shows_shares_as_widths():
    links = ("a", "b", 1, 1, 0, 0), ("b", "c", 0.25, 0, 0, 0.25), ("a", "c", 0.1, 0.1, 0, 0)
    sure, weak = (line for line in bnet.draw(by_hand(*links)).source.splitlines() if "->" in line)
    widths = [float(re.search(r"penwidth=([\d.]+)", line)[1]) for line in (sure, weak)]
    assert widths[0] == pytest.approx(4 * widths[1])
    assert all(mark in weak and mark not in sure for mark in ("dashed", "dir=none", "25%"))


def test_bad_input_is_named():
    with pytest.raises(ModelError, match="resamples"):
        edge_strength(FRAME, resamples=0)
    with pytest.raises(UnknownNameError, match="'penalty'"):
        edge_strength(FRAME, penalt=2)
    with pytest.raises(UnknownNameError, match="'z'"):
        by_hand()["a", "z"]
    with pytest.raises(ModelError, match="two nodes"):
        by_hand()["a"]
    with pytest.raises(ModelError, match="threshold"):
        by_hand().dag(50)


@pytest.mark.parametrize("root", "abc")
def test_edges_lead_away_from_the_root_and_the_class(root):
    frame = frames.linear(DAG("a -> b -> c"), 500, coefficient=0.8)
    tree = DAG({"a": "a -> b -> c", "b": "a <- b -> c", "c": "a <- b <- c"}[root])
    assert edge_strength(frame, "chow_liu", root=root, resamples=3, seed=0).dag() == tree
    frame["kind"] = ["odd", "even"] * 250
    strength = edge_strength(frame, "tan", target="kind", root=root, resamples=3, seed=0)
    assert strength.dag() == DAG([*tree.edges, *(("kind", node) for node in "abc")])
    assert all(link.forward == 1 for link in strength)


@pytest.mark.parametrize(("method", "role"), [("tan", "target"), ("chow_liu", "root")])
def test_a_class_or_root_that_is_left_out_is_refused(method, role):
    frame = FRAME.assign(code=[f"p{row}" for row in range(len(FRAME))])
    for learn in bnet.learn_structure, edge_strength:
        with pytest.raises(bnet.DataError, match=f"The {role} 'code' is left out"):
            learn(frame, method, **{role: "code"})


def test_none_is_no_constraint():
    dag = bnet.learn_structure(FRAME, required=None, forbidden=None, tiers=None)
    assert dag.is_equivalent(TRUTH)
