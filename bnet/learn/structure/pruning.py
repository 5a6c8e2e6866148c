"""The removal of edges that the rows do not support, after a search that could not tell."""

from math import inf

from bnet.learn.structure.constraints import Constraints
from bnet.learn.structure.scorer import Graph, Parents, Scorer, toggled

_ROWS_PER_PARAMETER = 20


def confirmed(scorer: Scorer, constraints: Constraints, graph: Graph) -> Graph:
    """A graph of filled columns, less the edges that do not pay on their family's complete rows.

    Draws repeat whatever chance dependence the real rows have, and so magnify it.
    """
    graph = list(graph)
    for child, required in enumerate(constraints.required):
        while graph[child] != required and not scorer.has_rows_for(child, graph[child]):
            graph[child] = _less_one(scorer, child, graph[child], required)
    while gains := [
        (scorer.parent_gain(child, parents, parent), child, parent)
        for child, parents in enumerate(graph)
        if any(scorer.columns[node].has_gaps for node in (*parents, child))
        for parent in parents
        if parent not in constraints.required[child]
    ]:
        gain, child, parent = min(gains)
        price = scorer.criterion.edge_price(sum(map(len, graph)) - 1, len(graph))
        if gain >= price + scorer.tolerance:
            break
        graph[child] = toggled(graph[child], parent)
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
