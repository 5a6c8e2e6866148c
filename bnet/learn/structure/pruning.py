"""The removal of edges that only filled gaps support.

Draws repeat whatever chance dependence the real rows have, and so magnify it. The backward phase of
Chickering's greedy equivalence search finds each edge that is needless in some equivalent DAG. Each
is judged with and without on the same rows: those in which its family is complete.
"""

from collections.abc import Iterator
from itertools import combinations
from math import inf
from typing import Any

from bnet.graph.dag import PDAG
from bnet.learn.structure.constraints import Constraints, as_dag, as_graph
from bnet.learn.structure.scorer import Graph, Parents, Scorer, toggled

_MOST_TURNED = 3  # Bounds the subsets of a large clique that are tried.


def pruned(scorer: Scorer, constraints: Constraints, graph: Graph) -> Graph:
    """The graph without its needless edges, which go in the order of their gains."""
    graph = [_supported(scorer, *family, constraints) for family in enumerate(graph)]
    while True:
        price = scorer.criterion.edge_price(sum(map(len, graph)) - 1, len(graph))
        whole = as_dag(graph).cpdag()
        for gain, x, y, turned in sorted(_removals(scorer, whole)):
            if gain >= price + scorer.tolerance:
                return graph
            dag = _without(whole, x, y, turned).to_dag(force=True)
            smaller = constraints.imposed_on(as_graph(dag))
            is_scorable = all(scorer.score(*family) > -inf for family in enumerate(smaller))
            if is_scorable and as_dag(smaller).is_equivalent(dag):
                graph = smaller
                break
        else:
            return graph


def _supported(scorer: Scorer, child: int, parents: Parents, constraints: Constraints) -> Parents:
    """The parents, less as many of the least useful as leave the family too few complete rows."""
    while parents != constraints.required[child] and not scorer.has_rows_for(child, parents):
        fewer = (toggled(parents, p) for p in parents if p not in constraints.required[child])
        parents = max(fewer, key=lambda own: scorer.score(child, own))
    return parents


def _removals(scorer: Scorer, whole: PDAG) -> Iterator[tuple[float, int, int, Parents]]:
    """Each edge from x to y, with its gain once y's edges to some neighbours are `turned` out."""
    parents: dict[Any, set[Any]] = {node: set() for node in whole.nodes}
    undirected: dict[Any, set[Any]] = {node: set() for node in whole.nodes}
    for parent, child in whole.directed:
        parents[child].add(parent)
    for one, other in whole.undirected:
        undirected[one].add(other)
        undirected[other].add(one)
    joined = set(map(frozenset, whole.directed + whole.undirected))
    for y in parents:
        for x in parents[y] | undirected[y]:
            shared = sorted(node for node in undirected[y] if {node, x} in joined)
            for turned in (c for n in range(_MOST_TURNED + 1) for c in combinations(shared, n)):
                kept = set(shared).difference(turned)
                family = tuple(sorted({x, *kept, *parents[y]}))
                is_in_doubt = shared or any(scorer.columns[node].has_gaps for node in (*family, y))
                if is_in_doubt and all({*pair} in joined for pair in combinations(kept, 2)):
                    yield scorer.parent_gain(y, family, x), x, y, turned


def _without(whole: PDAG, x: int, y: int, turned: Parents) -> PDAG:
    outward = [(end, node) for end in (x, y) for node in turned]
    directed = [edge for edge in whole.directed if edge != (x, y)]
    directed += [edge for edge in outward if {edge, edge[::-1]}.intersection(whole.undirected)]
    settled = {frozenset(edge) for edge in [*outward, (x, y)]}
    undirected = [edge for edge in whole.undirected if frozenset(edge) not in settled]
    return PDAG(directed, undirected, whole.nodes)
