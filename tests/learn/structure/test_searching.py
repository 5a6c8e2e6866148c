from itertools import combinations, permutations

import numpy as np
import pytest

import bnet
from bnet import DAG, learn_structure
from tests.learn.structure import frames

each_search = pytest.mark.parametrize("method", ["auto", "tabu", "hill_climb"])


@pytest.mark.parametrize("method", ["auto", "tabu"])
def test_true_constraints_do_not_trap_the_search(method):
    truth = DAG(map(tuple, ["ac", "ad", "ae", "bc", "cd", "cf", "de", "df", "ef"]))
    forbidden = map(tuple, ["bd", "be", "bf", "ca", "cb", "ce", "dc", "ea", "ec", "fd", "fe"])
    frame = frames.linear(truth, 20_000, coefficient=0.75)
    assert learn_structure(frame, method, required="e -> f", forbidden=forbidden) == truth


@each_search
@pytest.mark.parametrize("seed", range(8))
def test_constraints_that_an_equivalent_graph_obeys_cost_nothing(method, seed):
    rng = np.random.default_rng(seed)
    data = frames.linear(frames.random_dag(seed, 9, 0.4), 500, seed)
    data = bnet.Dataset(data > 0 if seed % 2 else data)
    free = learn_structure(data, method)
    twin = next((d for d in frames.changed_by_one_edge(free) if d.is_equivalent(free)), free)
    absent = [pair for pair in permutations(range(9), 2) if pair not in twin.edges]
    order = twin.topological_order
    for known in (
        {"required": twin.edges[::3], "forbidden": [e for e in absent if rng.random() < 0.5]},
        {"tiers": [order[:3], order[3:5], order[5:]]},
        {"max_parents": max(len(twin.parents(node)) for node in order)},
        {"allowed": [*twin.edges, *absent[::5]]},
    ):
        dag = learn_structure(data, method, **known)
        assert bnet.score(dag, data, "mdl") >= bnet.score(free, data, "mdl") - 1e-6


@pytest.mark.parametrize("method", ["auto", "tabu", "chow_liu", "pc"])
@pytest.mark.parametrize("seed", range(10))
def test_constraints_against_the_data_hold(method, seed):
    frame = frames.linear(frames.random_dag(seed, 8, 0.5), 500, seed)
    frame = frames.with_gaps(frame, 0.1) if seed > 6 else frame
    required = frames.random_dag(seed + 10, 8).edges[:1]
    allowed = {*frames.random_dag(seed + 50, 8).edges, *frames.random_dag(seed + 99, 8).edges}
    dag = learn_structure(frame, method, required=required, allowed=allowed, max_parents=2)
    assert set(required) < set(dag.edges) <= allowed.union(required)
    assert max(len(dag.parents(node)) for node in dag.nodes) <= 2


@each_search
def test_nothing_allowed_gives_no_edges(method):
    assert not learn_structure(frames.hybrid(rows=200), method, allowed=[]).edges


@each_search
@pytest.mark.parametrize("gaussian", [False, True])
def test_a_start_keeps_what_no_single_edge_reveals(method, gaussian):
    rng = np.random.default_rng(0)
    *causes, noise = rng.random((5, 2000)) < [[0.5]] * 4 + [[0.05]]
    frame = dict(zip("abcd", causes, strict=True)) | {"odd": np.sum([*causes, noise], 0) % 2}
    if gaussian:
        frame["odd"] = frame["odd"] + rng.normal(size=2000) / 4
    truth = DAG([(cause, "odd") for cause in "abcd"])
    assert len(learn_structure(frame, method, start=truth).edges) == 4
    assert not learn_structure(frame, "hill_climb").edges


@each_search
def test_a_start_that_the_rows_or_the_constraints_rule_out_is_mended(method):
    frame = frames.linear(DAG([(0, 1)], range(30)), 25, coefficient=3)
    dag = learn_structure(frame, method, start=combinations(range(30), 2), forbidden=[(0, 1)])
    assert (1, 0) in dag.edges
    assert len(dag.edges) <= 3
