import os
import subprocess
import sys
from itertools import pairwise, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import bnet
from bnet import DAG, DataError, ModelError, UnknownNameError, learn_structure
from bnet.learn.structure.trees import _heaviest_edges
from tests.learn.structure import frames

METHODS = {
    "auto": {},
    "tabu": {},
    "hill_climb": {},
    "chow_liu": {},
    "tan": {"target": "kind"},
    "pc": {},
}
each_method = pytest.mark.parametrize("method", METHODS)


def learned(frame, method, **options):
    return learn_structure(frame, method, **METHODS[method], **options)


def best_of_all(frame, choices, method):
    """The best score among the DAGs in which each node has one of its `choices` of parents."""
    data, best = bnet.Dataset(frame), -np.inf
    for chosen in product(*choices.values()):
        edges = [(p, child) for child, own in zip(choices, chosen, strict=True) for p in own]
        try:
            best = max(best, bnet.score(DAG(edges, choices), data, method))
        except ModelError:  # A cycle, or a Gaussian parent of a categorical child
            continue
    return best


@pytest.mark.parametrize("method", ["tabu", "hill_climb"])
@pytest.mark.parametrize("score", ["mdl", "bic", "bdeu", "k2"])
def test_no_single_change_improves_the_result(method, score, tier):
    data = bnet.Dataset(frames.discrete(3)[1])
    dag = learn_structure(data, method, score=score)
    nearby = max(bnet.score(other, data, score) for other in frames.changed_by_one_edge(dag))
    assert dag.edges
    assert nearby <= bnet.score(dag, data, score) + 1e-6


@pytest.mark.parametrize("seed", range(8))
def test_tabu_scores_as_well_as_the_truth_and_as_hill_climbing(seed):
    net, frame = frames.discrete(seed, rows=5000, size=10)
    graphs = learn_structure(frame), learn_structure(frame, "hill_climb"), net.dag
    own, *others = (bnet.score(dag, frame, "mdl") for dag in graphs)
    assert own >= max(others) - 1e-6


@pytest.mark.parametrize(("rows", "columns"), [(50, 10), (50, 300), (200, 60), (5000, 100)])
@pytest.mark.parametrize("kind", ["gaussian", "categorical"])
def test_unrelated_columns_stay_apart(rows, columns, kind):
    noise = np.random.default_rng(0).normal(size=(rows, columns))
    assert len(learn_structure(noise if kind == "gaussian" else noise > 0).edges) <= 2


def test_the_penalty_sets_the_price_of_edges():
    noise = np.random.default_rng(0).normal(size=(100, 20))
    assert learn_structure(noise, penalty=0) == learn_structure(noise, score="bic")
    assert len(learn_structure(noise, penalty=0).edges) > 2
    assert not learn_structure(frames.hybrid(rows=100), penalty=100).edges


def test_a_long_chain_is_found_whichever_way_its_first_edges_point():
    rng = np.random.default_rng(0)
    names = rng.permutation(40).tolist()
    flips = rng.random((3000, 40)) < [0.5, *rng.uniform(0.1, 0.3, 39)]
    frame = pd.DataFrame(flips.cumsum(axis=1) % 2, columns=names)
    chain = DAG(list(pairwise(names)))
    found, true = (bnet.score(dag, frame, "mdl") for dag in (learn_structure(frame), chain))
    assert found >= true - 1e-6


@pytest.mark.parametrize("method", ["tabu", "hill_climb", "pc"])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_a_hybrid_graph_is_recovered(method, gaps):
    frame = frames.with_gaps(frames.hybrid(), gaps)
    assert learn_structure(frame, method).distance(frames.HYBRID) == 0


def test_asia_is_recovered_though_one_node_is_a_function_of_others():
    net = bnet.example("asia")
    assert learn_structure(net.sample(50_000, seed=1)).distance(net.dag) == 0


def test_child_is_recovered(data_folder):
    net = bnet.load(data_folder / "networks" / "child.bif.gz")
    assert learn_structure(net.sample(20_000, seed=5)).distance(net.dag) == 0


@pytest.mark.parametrize("method", ["tabu", "pc"])
def test_gaps_in_nearly_every_row_lose_no_edge_and_add_none(method):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame((rng.random((4000, 12)) < [0.5] + [0.15] * 11).cumsum(axis=1) % 2)
    frame = frames.with_gaps(frame, 0.3)
    assert len(frame.dropna()) < 100
    edges = learn_structure(frame, method).edges
    assert set(map(frozenset, edges)) == {frozenset([node, node + 1]) for node in range(11)}


def test_no_edge_is_kept_for_the_luck_of_the_rows_that_it_loses():
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(400, 8))
    frame = frames.with_gaps(pd.DataFrame(np.c_[causes, causes + rng.normal(size=(400, 8))]), 0.2)
    dag = learn_structure(frame, "hill_climb")
    assert all(node + 8 in dag.markov_blanket(node) for node in range(8))
    for parent, child in dag.edges:
        family = frame[[*dag.parents(child), child]].dropna()
        edges = {(other, child) for other in dag.parents(child)}
        kept, cut = (DAG(own, family.columns) for own in (edges, edges - {(parent, child)}))
        assert bnet.score(kept, family) > bnet.score(cut, family)


def test_the_heaviest_forest_weighs_as_much_as_that_of_networkx():
    for seed in range(60):
        rng, size = np.random.default_rng(seed), 1 + seed % 13
        gains = rng.integers(-3, 9, (size, size)).clip(0) * (1.0 - np.eye(size))
        gains = gains + gains.T if seed % 3 == 0 else 2 * gains
        graph = nx.from_numpy_array(gains.T, create_using=nx.DiGraph)
        forest = DAG(_heaviest_edges(gains, None), range(size))
        assert all(len(forest.parents(node)) <= 1 for node in forest.nodes)
        weight = sum(gains[child, parent] for parent, child in forest.edges)
        assert weight == nx.maximum_branching(graph).size("weight")


@pytest.mark.parametrize("score", ["log_likelihood", "bic", "mdl"])
@pytest.mark.parametrize("seed", range(3))
def test_chow_liu_is_the_best_of_all_trees(seed, score):
    frame = frames.discrete(seed, size=4)[1] if seed else frames.hybrid().iloc[:300, [0, 1, 2, 5]]
    choices = {node: [[]] + [[p] for p in frame if p != node] for node in frame}
    dag = learn_structure(frame, "chow_liu", score=score)
    assert all(len(dag.parents(node)) <= 1 for node in frame)
    assert bnet.score(dag, frame, score) == pytest.approx(best_of_all(frame, choices, score))


def test_tan_is_the_best_tree_given_the_class():
    frame = frames.hybrid(rows=300).drop(columns="y")
    features = list(frame)[1:]
    choices = {f: [["kind"]] + [["kind", p] for p in features if p != f] for f in features}
    dag = learn_structure(frame, "tan", target="kind")
    assert set(dag.children("kind")) == set(features)
    expected = best_of_all(frame, {"kind": [[]], **choices}, "log_likelihood")
    assert bnet.score(dag, frame, "log_likelihood") == pytest.approx(expected)


@pytest.mark.parametrize("root", ["x", "z", "w"])
def test_a_tree_leads_away_from_its_root(root):
    dag = learn_structure(frames.hybrid(), "chow_liu", root=root, columns=["x", "y", "z", "w"])
    assert dag.descendants(root) == {"x", "y", "z", "w"} - {root}


@pytest.mark.parametrize("edge", [("x", "z"), ("z", "x")])
def test_a_tree_of_one_required_edge_keeps_its_direction(edge):
    dag = learn_structure(frames.hybrid(rows=200), "chow_liu", columns=edge, required=[edge])
    assert dag.edges == (edge,)


@each_method
def test_constraints_hold_even_against_the_data(method):
    dag = learned(
        frames.hybrid(),
        method,
        required=[("w", "y")],
        forbidden="x -> z; z -> x",
        tiers=[["w", "kind"], "z"],
        max_parents=2,
    )
    assert ("w", "y") in dag.edges
    assert {("x", "z"), ("z", "x"), ("z", "w")}.isdisjoint(dag.edges)
    assert ("w", "z") in dag.edges
    assert max(len(dag.parents(node)) for node in dag.nodes) <= 2


@pytest.mark.parametrize("method", ["tabu", "chow_liu", "pc"])
@pytest.mark.parametrize("seed", range(10))
def test_random_constraints_hold(method, seed):
    frame = frames.discrete(seed, rows=2000, size=8)[1].set_axis(range(8), axis=1)
    required = frames.random_dag(seed, 8).edges[:1]
    forbidden = {*frames.random_dag(seed + 50, 8).edges, *frames.random_dag(seed + 99, 8).edges}
    forbidden -= set(required)
    most = 1 + seed % 2
    dag = learn_structure(frame, method, required=required, forbidden=forbidden, max_parents=most)
    assert set(required) <= set(dag.edges)
    assert forbidden.isdisjoint(dag.edges)
    assert max(len(dag.parents(node)) for node in dag.nodes) <= most


@each_method
def test_no_parents_allowed_gives_no_edges(method):
    assert learned(frames.hybrid(rows=200), method, max_parents=0).edges == ()


@each_method
@pytest.mark.parametrize("rows", [1, 2, 7, 400])
def test_awkward_columns_give_a_graph_that_can_be_fitted(method, rows):
    frame = frames.hybrid(rows=rows)
    frame = frame.assign(id=[f"r{row}" for row in range(rows)], flat=1.5, same="s")
    frame = frame.assign(twin=frame["size"], twice=2 * frame["x"])
    dag = learned(frame, method)
    assert dag.left_out == ("id",) * (rows > 100)
    assert dag.nodes == tuple(frame.columns.drop(list(dag.left_out)))
    assert np.isfinite(bnet.fit(dag, frame).log_likelihood(frame)).all()
    if method != "tan" and rows > 100:
        assert not any(dag.markov_blanket(node) for node in ("flat", "same"))
    if method in ("auto", "tabu", "hill_climb") and rows > 100:
        assert "twin" in dag.markov_blanket("size")
        assert "twice" in dag.markov_blanket("x")


def test_identifiers_and_constants_are_told_by_the_values_that_occur():
    frame = frames.hybrid(rows=300)[["kind", "size"]].assign(
        id=[None if row % 3 else f"r{row}" for row in range(300)],
        same=pd.Categorical(["a"] * 300, ["a", "b", "c"]),
    )
    frame["size"] = frame["size"].astype(pd.CategoricalDtype(["s", "l", *map(str, range(200))]))
    for options in {}, {"score": "bdeu"}:
        dag = learn_structure(frame, "chow_liu", **options)
        assert (dag.left_out, dag.markov_blanket("same")) == (("id",), set())
    assert learn_structure(frame, "chow_liu").markov_blanket("size") == {"kind"}


def test_a_constant_parent_leaves_room_for_others():
    dag = learn_structure(frames.hybrid().assign(same="s"), required="same -> z")
    assert set(dag.parents("z")) == {"same", "x", "y"}


def test_a_regression_never_uses_up_its_rows():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(15, 20)))
    dag = learn_structure(frame, "hill_climb")
    assert max(len(dag.parents(node)) for node in dag.nodes) <= 3


def test_a_column_with_three_values_explains_nothing():
    frame = frames.hybrid()
    frame["rare"] = (2 * frame["z"] + 1e-3 * frame["w"]).where(frame.index < 3)
    assert not learn_structure(frame).markov_blanket("rare")


@pytest.mark.parametrize("method", ["tabu", "pc"])
def test_categorical_effects_of_a_gaussian_cause_stay_joined(method):
    x, *noises = np.random.default_rng(0).normal(size=(3, 2000))
    dag = learn_structure({"x": x, "a": x + noises[0] > 1, "b": x + noises[1] > 1}, method)
    assert dag.is_equivalent(DAG("a -> x <- b; a -> b"))


@each_method
def test_the_order_of_the_columns_does_not_matter(method):
    frame = frames.discrete(4, size=9)[1].assign(kind=["a", "b"] * 300)
    assert learned(frame, method) == learned(frame[frame.columns[::-1]], method)


def test_the_result_is_the_same_in_every_process():
    script = (
        "import bnet; frame = bnet.example('asia').sample(800, seed=0);"
        "print([bnet.learn_structure(frame, method, forbidden={('xray', 'tub'), ('dysp', 'lung')})"
        ".edges for method in ('tabu', 'chow_liu', 'pc')])"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert b"smoke" in first
    assert first == second


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"method": "hill_climbing"}, UnknownNameError, "'hill_climb'"),
        ({"method": "tan"}, ModelError, "target="),
        ({"method": "tan", "target": "x"}, DataError, "must be categorical"),
        ({"method": "tan", "target": "kind", "root": "kind"}, ModelError, "not the class"),
        ({"target": "kind"}, ModelError, "for the method 'tan'"),
        ({"method": "pc", "score": "bic"}, ModelError, "score="),
        ({"method": "pc", "alpha": 5}, ModelError, "between 0 and 1"),
        ({"method": "pc", "test": "g"}, DataError, "categorical columns"),
        ({"score": "log_likelihood"}, ModelError, "max_parents"),
        ({"equivalent_sample_size": 3}, ModelError, "bdeu"),
        ({"start": "x -> y -> x"}, ModelError, "cycle"),
        ({"method": "pc", "start": "x -> y"}, ModelError, "start="),
        ({"allowed": "x -> why"}, UnknownNameError, "'why'"),
        ({"penalty": -1}, ModelError, "penalty must be"),
        ({"penalty": 2, "score": "bic"}, ModelError, 'for the score "mdl"'),
        ({"max_parents": -1}, ModelError, "max_parents"),
        ({"max_parents": 1.5}, ModelError, "max_parents"),
        ({"columns": []}, DataError, "no columns"),
        ({"columns": {"x": "y"}}, DataError, "rename"),
        ({"required": "knid -> x"}, UnknownNameError, "Did you mean 'kind'"),
        ({"required": "x -> y -> x"}, ModelError, "cycle"),
        ({"required": "x -> kind", "kinds": {"x": "gaussian"}}, ModelError, "Gaussian parent"),
        ({"required": "x -> y", "forbidden": "x -> y"}, ModelError, "also forbidden"),
        ({"required": "x -> y", "tiers": ["y", "x"]}, ModelError, "later tier"),
        ({"required": "x -> y <- z", "max_parents": 1}, ModelError, "max_parents is 1"),
        ({"method": "chow_liu", "required": "x -> y <- z"}, ModelError, "In this tree 'y'"),
        ({"tiers": [["x"], ["x", "y"]]}, ModelError, "two tiers"),
        ({"forbidden": "x <-> y"}, ModelError, "both directions"),
        ({"tiers": "x"}, ModelError, "in order"),
    ],
)
def test_bad_options_are_named(options, error, words):
    with pytest.raises(error, match=words):
        learn_structure(frames.hybrid(rows=60), **options)
