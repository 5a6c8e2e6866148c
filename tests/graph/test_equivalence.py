import pickle
import random
from collections import defaultdict
from functools import cache
from itertools import combinations, product

import networkx as nx
import pytest

from bnet import DAG, ModelError
from bnet.graph.pdag import PDAG
from tests.graph.reference import COLLIDER, chain_dag, random_dag, subsets


def orientations(edges, nodes):
    """Every DAG with this skeleton."""
    for directed in product(*([(a, b), (b, a)] for a, b in edges)):
        if nx.is_directed_acyclic_graph(nx.DiGraph(directed)):
            yield DAG(directed, nodes)


def consensus(dags):
    """The edges on which all agree are directed, and the rest are not."""
    agreed = set.intersection(*(set(dag.edges) for dag in dags))
    return PDAG(agreed, set(dags[0].edges) - agreed, dags[0].nodes)


@cache
def classes_on_four_nodes():
    """All DAGs on four nodes, grouped by the independencies that they imply."""
    pairs = list(combinations("abcd", 2))
    questions = [(x, y, z) for x, y in pairs for z in subsets(sorted(set("abcd") - {x, y}))]
    classes = defaultdict(list)
    for skeleton in subsets(pairs):
        for dag in orientations(sorted(skeleton), list("abcd")):
            classes[tuple(dag.d_separated(*question) for question in questions)].append(dag)
    return list(classes.values())


def test_the_cpdag_is_what_equivalent_dags_agree_on():
    classes = classes_on_four_nodes()
    assert (sum(map(len, classes)), len(classes)) == (543, 185)  # The known counts.
    assert len({members[0].cpdag() for members in classes}) == 185
    for members in classes:
        assert {dag.cpdag() for dag in members} == {consensus(members)}
        assert members[0].is_equivalent(members[-1])
        assert members[0].cpdag().to_dag() in members


def test_meeks_rules_draw_every_consequence_of_known_edges():
    for members in classes_on_four_nodes():
        cpdag = members[0].cpdag()
        for dag in members:
            free = [edge for edge in dag.edges if edge not in cpdag.directed]
            for known in combinations(free, 2):
                partial = PDAG([*cpdag.directed, *known], set(free) - set(known), dag.nodes)
                fitting = [other for other in members if set(known) <= set(other.edges)]
                assert partial.completed() == consensus(fitting)


@pytest.mark.parametrize("seed", range(15))
def test_larger_graphs_equal_brute_force_in_any_order(seed):
    sample = random_dag(seed, size=7)
    dag = DAG(sample.edges[:8], sample.nodes)

    def colliders(graph):
        return {(frozenset((a, b)), c) for a, c, b in graph.v_structures()}

    members = [d for d in orientations(dag.edges, dag.nodes) if colliders(d) == colliders(dag)]
    shuffled = DAG(dag.edges, random.Random(seed).sample(dag.nodes, 7))
    assert shuffled.cpdag() == consensus(members)
    assert shuffled.cpdag().to_dag() in members


def test_a_shielded_collider_is_no_v_structure():
    assert COLLIDER.v_structures() == [("a", "c", "b")]
    assert DAG("a -> c <- b <- a").v_structures() == []


@pytest.mark.parametrize(
    ("other", "distance"),
    [("a <- b <- c", 0), ("a -> b; c", 1), ("a -> b <- c", 2), ("a -> b -> c <- a", 1)],
)
def test_distance_counts_pairs_that_the_classes_join_differently(other, distance):
    dag, other = DAG("a -> b -> c"), DAG(other)
    assert dag.distance(other) == other.distance(dag.cpdag()) == distance
    assert dag.is_equivalent(other) == (distance == 0)


def test_distance_needs_a_graph_on_the_same_nodes():
    with pytest.raises(ModelError, match="only one of these has 'b', 'c'"):
        DAG("a -> b").distance(DAG("a -> c"))
    with pytest.raises(ModelError, match="DAG or a CPDAG"):
        DAG("a -> b").distance("a -> b")


@pytest.mark.parametrize("kind", ["directed", "undirected"])
def test_a_ring_has_no_extension_unless_forced(kind):
    edges = [("a", "b"), ("b", "c"), ("c", "d"), ("d", "a")]
    ring = PDAG(**{kind: edges})
    with pytest.raises(ModelError, match="force=True"):
        ring.to_dag()
    assert set(map(frozenset, ring.to_dag(force=True).edges)) == set(map(frozenset, edges))


@pytest.mark.parametrize(
    "edges", [([(1, 2), (2, 1)], []), ([(1, 2)], [(2, 1)]), ([(1, 1)], []), ([], [(1, 1)])]
)
def test_a_pair_has_one_edge_and_a_node_none_to_itself(edges):
    with pytest.raises(ModelError, match="joined"):
        PDAG(*edges)


def test_a_long_chain_is_directed_from_one_collider():
    dag = DAG([*chain_dag(5000).edges, ("side", "x1")])
    cpdag = pickle.loads(pickle.dumps(dag.cpdag()))
    assert cpdag.undirected == ()
    assert cpdag.to_dag() == dag
