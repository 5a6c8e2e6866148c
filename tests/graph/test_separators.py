from itertools import combinations

import networkx as nx
import pytest

from bnet import DAG, TooLargeError
from tests.graph.reference import (
    COLLIDER,
    ladder,
    random_dag,
    random_questions,
    subsets,
)


def all_separators(dag, graph, x, y):
    free = [node for node in dag.nodes if node not in {*x, *y, *dag.unobserved}]
    return [z for z in subsets(free) if nx.is_d_separator(graph, set(x), set(y), set(z))]


def minimal(sets):
    return [one for one in sets if not any(other < one for other in sets)]


def assert_best_of(valid, smallest, any_minimal):
    if valid:
        assert smallest in valid
        assert len(smallest) == min(map(len, valid))
        assert any_minimal in minimal(valid)
    else:
        assert smallest is any_minimal is None


def test_no_separator_is_not_the_empty_separator():
    assert COLLIDER.separator("a", "c") is None
    assert COLLIDER.separator("a", "b") == set()
    assert not COLLIDER.is_minimal_separator("a", "e", [])


def test_a_minimal_separator_need_not_be_smallest():
    dag = DAG("p -> x; p -> q -> x; q <- r -> y")
    found = [z for z in subsets("pqr") if dag.is_minimal_separator("x", "y", z)]
    assert found == [{"r"}, {"p", "q"}]
    assert dag.separator("x", "y", smallest=False) in found
    assert dag.separator("x", "y") == {"r"}
    assert DAG(dag, unobserved="r").separator("x", "y") == {"p", "q"}


@pytest.mark.parametrize("seed", range(30))
def test_separators_equal_brute_force(seed):
    dag = random_dag(seed, size=8, hidden=seed % 3)
    graph = dag.to_networkx()
    for x, y, _ in random_questions(dag, seed, count=6):
        valid = all_separators(dag, graph, x, y)
        assert_best_of(valid, dag.separator(x, y), dag.separator(x, y, smallest=False))
        for z in subsets(sorted(set(dag.nodes) - {*x, *y, *dag.unobserved})):
            assert dag.is_minimal_separator(x, y, z) == (z in minimal(valid))


def test_the_narrowest_place_is_found_far_from_both_sides():
    dag = DAG("x -> {a b c} -> {d e} -> {f g h} -> y")
    assert dag.separator("x", "y") == {"d", "e"}
    assert len(ladder(1000).separator("a0", "b999")) == 2


@pytest.mark.parametrize("seed", range(15))
def test_each_separable_observed_pair_has_one_minimal_independence(seed):
    dag = random_dag(seed, hidden=seed % 3)
    graph = dag.to_networkx()
    observed = [node for node in dag.nodes if node not in dag.unobserved]
    valid = {(x, y): all_separators(dag, graph, [x], [y]) for x, y in combinations(observed, 2)}
    implied = dag.implied_independencies()
    assert [(each.x, each.y) for each in implied] == [pair for pair in valid if valid[pair]]
    assert all(set(each.given) in minimal(valid[each.x, each.y]) for each in implied)


def test_independencies_print_as_sentences():
    assert list(map(str, DAG("a -> b -> c <- d").implied_independencies())) == [
        "a is independent of c given b",
        "a is independent of d",
        "b is independent of d",
    ]


def test_millions_of_independencies_are_refused():
    with pytest.raises(TooLargeError, match="3,000 observed nodes"):
        DAG(nodes=range(3000)).implied_independencies()
