"""The removal of edges that the rows do not support, after a search that could not tell."""

from collections.abc import Iterator
from itertools import combinations
from math import inf
from typing import Any

from bnet.graph.pdag import PDAG
from bnet.learn.structure.constraints import Constraints, as_dag, as_graph
from bnet.learn.structure.scorer import Graph, Parents, Scorer, toggled

_ROWS_PER_PARAMETER = 20
_MOST_TURNED = 3  # Bounds the subsets of a large clique that are tried.


def confirmed(scorer: Scorer, constraints: Constraints, graph: Graph) -> Graph:
    """A graph of filled columns, less the edges that do not pay on their family's complete rows.

    Draws repeat whatever chance dependence the real rows have, and so magnify it. An edge that
    shields a collider also frees the directions around it, so each edge is tried in every
    equivalent DAG: the backward phase of Chickering's greedy equivalence search.
    """
    graph = list(graph)
    for child, required in enumerate(constraints.required):
        while graph[child] != required and not scorer.has_rows_for(child, graph[child]):
            graph[child] = _less_one(scorer, child, graph[child], required)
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


def trimmed(scorer: Scorer, constraints: Constraints, graph: Graph) -> Graph:
    """A graph of PC, in which each family with too many parameters loses parents while that pays.

    A column that is a function of others makes tests impossible, and edges then stay by default.
    """
    graph, most = list(graph), scorer.criterion.rows / _ROWS_PER_PARAMETER
    for child, required in enumerate(constraints.required):
        while len(graph[child]) > max(len(required), 1):
            if scorer.parameters(child, graph[child]) <= most:
                break
            fewer = _less_one(scorer, child, graph[child], required)
            if scorer.score(child, graph[child]) >= scorer.score(child, fewer) > -inf:
                break
            graph[child] = fewer
    return graph


def _less_one(scorer: Scorer, child: int, parents: Parents, required: Parents) -> Parents:
    """The parents without the one that adds least to the score."""
    fewer = (toggled(parents, parent) for parent in parents if parent not in required)
    return max(fewer, key=lambda own: scorer.score(child, own))


def _removals(scorer: Scorer, whole: PDAG) -> Iterator[tuple[float, int, int, Parents]]:
    """Each edge from x to y, with its gain once y's edges to some neighbours are `turned` out."""
    parents: dict[Any, set[Any]] = {node: set() for node in whole.nodes}
    undirected: dict[Any, set[Any]] = {node: set() for node in whole.nodes}
    for parent, child in whole.directed:
        parents[child].add(parent)
    for one, other in whole.undirected:
        undirected[one].add(other)
        undirected[other].add(one)
    joined, columns = set(map(frozenset, whole.directed + whole.undirected)), scorer.columns
    for y in parents:
        for x in parents[y] | undirected[y]:
            shared = sorted(node for node in undirected[y] if {node, x} in joined)
            for turned in (c for n in range(_MOST_TURNED + 1) for c in combinations(shared, n)):
                kept = set(shared).difference(turned)
                family = tuple(sorted({x, *kept, *parents[y]}))
                is_in_doubt = shared or any(columns[node].has_gaps for node in (*family, y))
                is_valid = all({*pair} in joined for pair in combinations(kept, 2))
                is_fit = not columns[y].is_discrete or all(columns[p].is_discrete for p in family)
                if is_in_doubt and is_valid and is_fit:
                    yield scorer.parent_gain(y, family, x), x, y, turned


def _without(whole: PDAG, x: int, y: int, turned: Parents) -> PDAG:
    outward = [(end, node) for end in (x, y) for node in turned]
    directed = [edge for edge in whole.directed if edge != (x, y)]
    directed += [edge for edge in outward if {edge, edge[::-1]}.intersection(whole.undirected)]
    settled = {frozenset(edge) for edge in [*outward, (x, y)]}
    undirected = [edge for edge in whole.undirected if frozenset(edge) not in settled]
    return PDAG(directed, undirected, whole.nodes)
