"""Marks and attributes that change a graph's meaning are honoured or refused."""

import copy
import pickle
import random
from itertools import combinations

import networkx as nx
import pytest

import bnet
from bnet import DAG, FormatError, ModelError
from tests.graph.reference import all_blocked, all_paths, random_dag, subsets

STUDY = "x [exposure]; y [outcome]; m [adjusted]; "


def test_an_adjusted_node_belongs_to_every_adjustment_set():
    mediator = DAG(STUDY + "x -> m -> y")
    assert not mediator.is_adjustment_set()
    assert mediator.adjustment_set() is None
    assert DAG(STUDY + "x <- m -> y; x -> y").is_adjustment_set()
    collider = DAG(STUDY + "x <- a -> m <- b -> y; x -> y")
    assert collider.adjustment_set() in ({"m", "a"}, {"m", "b"})
    assert collider.explain_adjustment(given="a").given == ("a", "m")
    assert DAG(STUDY + "x -> y; m [latent]").adjustment_set() is None


def check_set(found, valid, smallest):
    if not valid:
        assert found is None
    else:
        assert found in valid
        assert not any(other < found for other in valid)
        assert not smallest or len(found) == min(map(len, valid))


def marked_at_random(seed, role):
    dag = random_dag(seed, size=8, hidden=1)
    x, y, *rest = random.Random(seed).sample(sorted(set(dag.nodes) - dag.unobserved), 7)
    fixed = frozenset(rest[: 1 + seed % 2])
    sets = [fixed | more for more in subsets(set(rest) - fixed)]
    return DAG(dag, roles=dict.fromkeys(fixed, role)), x, y, fixed, sets


@pytest.mark.parametrize("seed", range(60))
def test_independence_under_selection_against_enumeration(seed):
    dag, x, y, fixed, sets = marked_at_random(seed, "selected")
    graph = dag.to_networkx()
    paths = all_paths(graph, [x], [y])
    valid = [z for z in sets if all_blocked(graph, paths, z)]
    assert [z for z in sets if dag.d_separated(x, y, z - fixed)] == valid
    assert [z for z in sets if dag.explain(x, y, z - fixed, most_paths=1).separated] == valid
    minimal = [z for z in valid if not any(other < z for other in valid)]
    assert [z for z in sets if dag.is_minimal_separator(x, y, z - fixed)] == minimal
    for smallest in True, False:
        check_set(dag.separator(x, y, smallest=smallest), valid, smallest)
    claims = {frozenset(claim[:2]): claim.given for claim in dag.implied_independencies()}
    claimed = claims.get(frozenset((x, y)))
    check_set(None if claimed is None else frozenset(claimed), valid, smallest=False)


def test_selection_on_a_collider_joins_its_parents():
    dag = DAG("x -> s <- y; s [selected]")
    assert dag.implied_independencies() == []
    assert not dag.d_separated("x", "y")
    with pytest.raises(ModelError, match="'s' is marked as selected"):
        dag.d_separated("x", "s")
    with pytest.raises(ModelError, match="under selection"):
        DAG("x -> s <- y").is_equivalent(dag)


def test_a_selected_node_needs_no_column():
    frame = {"x": list("aabb" * 20), "y": list("bbaa" * 20), "z": list("abab" * 20)}
    report = bnet.check_dag("x -> s <- y; z; s [selected]", frame, hidden="s")
    assert report[["x", "y", "given", "violated"]].values.tolist() == [
        ["x", "z", (), False],
        ["y", "z", (), False],
    ]


def test_marks_count_in_equality_and_survive_every_copy():
    dags = [DAG(f"a -> m; m [{mark}]") for mark in ["", "latent", "adjusted", "selected"]]
    assert all(a != b for a, b in combinations(dags, 2))
    for dag in dags:
        twins = [DAG(dag), DAG(dag.to_networkx()), DAG(dag.to_dagitty()), copy.deepcopy(dag)]
        assert {dag, *twins, pickle.loads(pickle.dumps(dag))} == {dag}


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("digraph { a -> b [dir=back] }", "b -> a"),
        ('digraph { a -> b [dir="both"] }', "a <-> b"),
        ("digraph { a -> b [arrowhead=normal, arrowtail=none, dir=both] }", "a -> b"),
        ("digraph { a -> b [dir=both][arrowhead=none] }", "b -> a"),
        ("digraph { a -> b [arrowtail=none, style=dashed, s=2] }", "a -> b"),
        ("digraph { a -> b; Edge [dir=back]; c -> b; c -> d [dir=forward] }", "a -> b -> c -> d"),
        ("digraph { edge [dir=none] edge [dir=forward] a -> b }", "a -> b"),
        ("digraph { { edge [dir=back] b -> a } b -> c }", "a -> b -> c"),
        ("digraph { edge [dir=back] { b -> a } }", "a -> b"),
        ("digraph { subgraph cluster_0 { a b } -> c; subgraph { d } }", "a -> c <- b; d"),
        ('digraph { U [observed="no"]; a [observed="yes"]; U -> a }', "U -> a; U [latent]"),
        ("dag { U [u=1] V [latent=true] }", "U [latent]; V [latent]"),
        ("digraph { a; { node [observed=no] u -> a; v [observed=yes] } w }", "u -> a; u [l]; v; w"),
        ("dag { x [exposure=1] m [a=1] }", "x [exposure]; m [adjusted]"),
        ('digraph { a [target="_blank", latent=false] }', "a"),
        ('digraph { "lo\\\nng" -> b }', "long -> b"),
        ("dag { edge [latent] subgraph -> b }", '"edge" [latent]; "subgraph" -> b'),
    ],
)
def test_attributes_in_text_are_honoured(text, meaning):
    assert (DAG(text), DAG(text).roles) == (DAG(meaning), DAG(meaning).roles)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("digraph { edge [dir=none] A -> B }", "column 29: An edge with dir=none has no direction"),
        ("digraph { a -> b [arrowhead=none] }", "has no direction"),
        ("digraph { a -> b [dir=both, arrowtail=odot] }", "has no direction"),
        ("digraph { a -> b [style=invis] }", "invisible"),
        ("digraph { a -> b [dir=bck] }", "not one of forward"),
        ("dag { a <- b [dir=both] }", "attributes that make it '<->'"),
        ("dag { edge [dir=none] a -> b }", "Only a digraph has defaults"),
        ("dag { node [latent] a }", "Only a digraph has defaults"),
        ("dag { a [u=0] }", "u=0 is ambiguous"),
        ("digraph { a [observed=partly] }", "observed=partly is ambiguous"),
        ('digraph { a -> u [observed="no"] }', "An edge cannot be latent"),
        ("dag { latent=u u -> a }", "A graph cannot be latent"),
        ("digraph { u, v [observed=no] }", "comma before this is ambiguous"),
        ("digraph { subgraph s {a} subgraph s {b} -> c }", "opened twice"),
    ],
)
def test_attributes_that_a_dag_cannot_hold_are_refused(text, message):
    with pytest.raises(FormatError, match=message):
        DAG(text)


def test_attributes_in_networkx_are_honoured_or_refused():
    graph = nx.DiGraph([("b", "a", {"dir": "back"}), ("b", "c", {"dir": '"both"'})])
    graph.add_nodes_from([("u", {"observed": "no"}), ("v", {"roles": {"latents"}})])
    graph.add_nodes_from([("w", {"latent": "False", "s": 3}), ("z", {"unobserved": True})])
    assert DAG(graph) == DAG("a -> b <-> c; w; {u v z} [latent]")
    with pytest.raises(ModelError, match=r"from 1 to 2: .* has no direction"):
        DAG(nx.DiGraph([(1, 2, {"dir": "none"})]))


def test_only_what_dagitty_reads_alike_is_written():
    assert 'pos="0.00001,20000000000000000.0"' in DAG('a [pos="1e-05,2e16"]').to_dagitty()
    for name in "node", "graph", "two\nlines":
        with pytest.raises(FormatError, match="cannot hold"):
            DAG(nodes=name).to_dagitty()
    with pytest.raises(FormatError, match="not a place"):
        DAG('a [pos="nan,1"]').to_dagitty()
