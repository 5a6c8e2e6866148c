"""Long tails in a frame of numbers, where two outliers in one row can pass for a dependence.

Normal scores have no outliers, and straighten relations that multiply. But they bend linear ones
whose noise is skewed. The wrong scale explains less or needs more edges, so a search
tries both.
"""

from collections.abc import Callable, Container, Iterable

import numpy as np

from bnet.data.column import Column
from bnet.data.dataset import Dataset
from bnet.imports import library
from bnet.labels import Name
from bnet.learn.structure.scorer import Graph, Scorer

_SPARE_EDGES = 1.1  # An edge or two of many should not outweigh a linear law that ranks would blur.


def long_tailed(data: Dataset, names: Iterable[Name]) -> set[Name]:
    """The columns whose tails nothing accounts for. Among categories, such ones are binned."""
    positions = {name: data.position(name) for name in names}
    if any(data.kind_at(at) != "gaussian" for at in positions.values()):
        return set()
    return {
        name
        for name, at in positions.items()
        if data.is_undecided(at) and data.sample(at).is_long_tailed()
    }


def on_better_scale(
    search: Callable[[Scorer], Graph], scorer: Scorer, tailed: Container[Name]
) -> Graph:
    """The graph of the ranks, unless that of the numbers gains as much with hardly more edges."""
    columns = [_normal_scores(c) if c.name in tailed else c for c in scorer.columns]
    ranked = Scorer(columns, scorer.criterion)
    of_raw, of_ranks = search(scorer), search(ranked)
    empty = [()] * len(columns)
    gain, ranked_gain = (
        own.total(graph) - own.total(empty) for own, graph in [(scorer, of_raw), (ranked, of_ranks)]
    )
    is_as_sparse = sum(map(len, of_raw)) <= _SPARE_EDGES * sum(map(len, of_ranks))
    return of_raw if is_as_sparse and gain >= ranked_gain else of_ranks


def _normal_scores(column: Column) -> Column:
    """A column with the normal quantile of each value's mid-rank. Gaps and bins stay."""
    if column.is_discrete:
        return column
    library("scipy.special")
    from bnet.stats.ranks import Ranks

    scores, rows = np.array(column.values), column.observed()
    scores[rows] = Ranks.of(scores[rows]).scores
    return Column(column.name, scores)
