"""Filling gaps with draws from a graph's network, given the rest of each row: Gibbs sampling.

Like `fit`, this is right where gaps depend only on what is observed. A sweep draws each column's
gaps given its Markov blanket, so its cost does not grow with the graph's treewidth.
"""

from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.data.column import Column
from bnet.data.counting import combinations, count
from bnet.learn.structure.scorer import ROWS_PER_SLOPE, Graph, Parents
from bnet.stats.moments import moments_of
from bnet.threads import stop_if_abandoned

_MOST_LOGS = 10**6  # In memory at once
_LEAST_VARIANCE = 1e-6  # As a share of the column's own, so that a perfect fit has a density

Density = Callable[[list[Any]], Floats]
"""A child's log density, up to a constant, from the values of its parents and then its own."""


class Imputation:
    """Some `columns` without gaps. At first these hold the values of other rows, at random."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._random = np.random.default_rng(0)
        self.columns = list(columns)
        self._gaps: dict[int, Ints] = {}
        for node, column in enumerate(columns):
            if column.has_gaps:
                self._gaps[node] = rows = np.flatnonzero(~column.observed())
                self._fill(node, self._random.choice(column.values[column.observed()], len(rows)))

    def sweep(self, graph: Graph, source: Sequence[Column]) -> None:
        """Draw the gaps again, from the graph as fitted to the `source`, which may have gaps."""
        blankets: dict[int, dict[Parents, Density]] = {node: {} for node in self._gaps}
        for child, parents in enumerate(graph):
            family = (*parents, child)
            if gappy := blankets.keys() & family:
                fitted = _table if source[child].is_discrete else _regression
                density = fitted([source[node] for node in family])
                for node in gappy:
                    blankets[node][family] = density
        for node, blanket in blankets.items():
            stop_if_abandoned()
            if graph[node] or len(blanket) > 1:
                rows = self._gaps[node]
                parts = np.array_split(rows, len(rows) * len(source[node].states) // _MOST_LOGS + 1)
                self._fill(node, np.concatenate([self._drawn(node, blanket, p) for p in parts]))

    def _drawn(self, node: int, blanket: Mapping[Parents, Density], rows: Ints) -> Any:
        column = self.columns[node]
        if column.is_discrete:
            tried = np.arange(len(column.states))
        else:  # A Gaussian's log density is a parabola, which three points determine.
            tried = column.values.mean() + column.values.std() * np.array([-1, 0, 1])
        logs = np.zeros((len(tried), len(rows)))
        for family, density in blanket.items():
            logs += density(
                [tried[:, None] if at == node else self.columns[at].values[rows] for at in family]
            )
        if column.is_discrete:
            bounds = np.exp(logs - logs.max(axis=0)).cumsum(axis=0)
            return (bounds < self._random.random(len(rows)) * bounds[-1]).sum(axis=0)
        precisions = np.maximum(2 * logs[1] - logs[0] - logs[2], _LEAST_VARIANCE)
        steps = self._random.normal((logs[2] - logs[0]) / 2 / precisions, precisions**-0.5)
        return tried[1] + (tried[2] - tried[1]) * steps

    def _fill(self, node: int, drawn: Any) -> None:
        column = self.columns[node]
        values = column.values.copy()
        values[self._gaps[node]] = drawn
        self.columns[node] = Column(column.name, values, column.states)


def _table(family: Sequence[Column]) -> Density:
    """The prior is one row, spread as the child is."""
    counts = count(family)
    margin = counts.reshape(-1, counts.shape[-1]).sum(axis=0) + 1e-9
    counts += margin / margin.sum()
    logs = np.log(counts / counts.sum(axis=-1, keepdims=True))
    return lambda values: logs[tuple(values)]


def _regression(family: Sequence[Column]) -> Density:
    """A combination of the categorical parents that has few rows takes the pooled regression."""
    discrete = [at for at, column in enumerate(family) if column.is_discrete]
    gaussian = [at for at, column in enumerate(family) if not column.is_discrete]
    shape = [len(family[at].states) for at in discrete]
    groups = combinations([family[at] for at in discrete], len(family[0]))
    moments = moments_of([family[at].values for at in gaussian], groups, prod(shape))
    own, pooled = moments.least_squares(), moments.pooled()
    is_thin = moments.weights < ROWS_PER_SLOPE * len(gaussian)
    if is_thin.any():
        for mine, shared in zip(own, pooled.least_squares(), strict=True):
            mine[is_thin] = shared
    variances = np.maximum(own.variances, _LEAST_VARIANCE * pooled.spreads() or 1)

    def density(values: list[Any]) -> Floats:
        group = np.ravel_multi_index([values[at] for at in discrete], shape) if shape else 0
        residuals = values[-1] - own.intercepts[group]
        for slopes, at in zip(own.coefficients.T, gaussian, strict=False):
            residuals = residuals - slopes[group] * values[at]
        logs: Floats = -(np.log(variances)[group] + residuals**2 / variances[group]) / 2
        return logs

    return density
