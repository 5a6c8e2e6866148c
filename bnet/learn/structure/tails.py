"""Long tails, in which two outliers in one row can pass for a dependence.

Normal scores of the ranks have no outliers, and straighten relations that multiply. But they bend
linear ones whose noise is skewed. The wrong scale explains less or needs more edges, so a quick
search tries both, and each group of related columns takes the one that suits it.
"""

from collections.abc import Container, Sequence
from typing import Any

import numpy as np

from bnet.data.column import Column
from bnet.graph.structure import nearest
from bnet.imports import library
from bnet.labels import Name
from bnet.learn.structure.constraints import Constraints, as_dag
from bnet.learn.structure.criteria import Criterion
from bnet.learn.structure.scorer import Graph, Scorer
from bnet.learn.structure.searching import quick_graph

_SPARE_EDGES = 1.1  # An edge or two of many should not outweigh a linear law that ranks would blur.


def on_better_scale(columns: Sequence[Column], undecided: Container[Name]) -> list[Column]:
    """The columns, with normal scores for the `undecided` ones unless their numbers do as well."""
    numbers = [column for column in columns if not column.is_discrete]
    ranks = [_normal_scores(column) if column.name in undecided else column for column in numbers]
    (raw_graph, raw_gains), (graph, gains) = _searched(numbers), _searched(ranks)
    ranked: dict[Name, Column] = {}
    for group in _components(graph):
        edges, raw_edges = (sum(len(own[node]) for node in group) for own in (graph, raw_graph))
        gain, raw_gain = (sum(own[node] for node in group) for own in (gains, raw_gains))
        if not edges or raw_edges > _SPARE_EDGES * edges or raw_gain < gain:
            ranked |= {ranks[node].name: ranks[node] for node in group}
    return [ranked.get(column.name, column) for column in columns]


def _searched(columns: Sequence[Column]) -> tuple[Graph, list[float]]:
    """A graph, and what each node's parents add to the score."""
    scorer = Scorer(columns, Criterion("mdl", len(columns[0])), is_weighted=False)
    graph = quick_graph(scorer, Constraints([column.name for column in columns]))
    return graph, [scorer.score(at, own) - scorer.score(at, ()) for at, own in enumerate(graph)]


def _components(graph: Graph) -> set[frozenset[Any]]:
    dag = as_dag(graph)
    neighbours = {node: [*dag.parents(node), *dag.children(node)] for node in dag.nodes}
    return {frozenset([node, *nearest(neighbours, [node])]) for node in neighbours}


def _normal_scores(column: Column) -> Column:
    """A column with the normal quantile of each value's mid-rank. Gaps stay."""
    library("scipy.special")
    from bnet.stats.ranks import Ranks

    scores, rows = np.array(column.values), column.observed()
    scores[rows] = Ranks.of(scores[rows]).scores
    return Column(column.name, scores)
