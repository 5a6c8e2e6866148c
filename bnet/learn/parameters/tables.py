"""The estimator of tables of probabilities: counts, plus the prior's `alpha`, over their sums."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from math import ulp
from typing import Any, ClassVar, Self

import numpy as np

from bnet.arrays import Floats
from bnet.data.counting import count
from bnet.learn.parameters.families import Family, places_in
from bnet.learn.parameters.shrinkage import leaning_counts
from bnet.learn.parameters.statistics import (
    NUDGE,
    Cells,
    Marginals,
    Smoothing,
    Statistics,
    summed_by_block,
)
from bnet.model.cpt import CPT
from bnet.model.node import Node
from bnet.model.noisy_max import NoisyMax
from bnet.model.stack import CategoricalStack, Stack


@dataclass(frozen=True)
class StateCounts(Statistics):
    """The weight of each state of each variable in turn, with a row for each combination."""

    family: Family
    table: Floats

    fits: ClassVar[tuple[type[Node], ...]] = (CPT, NoisyMax)
    least_siblings: ClassVar[float] = 32

    @classmethod
    def of_columns(cls, family: Family, columns: Cells, weights: Floats | None) -> Self:
        parents, size = [columns[parent] for parent in family.parent_states], family.combinations
        # A parent with one state needs no axis, of which an array has only so many.
        axes = [parent for parent in parents if len(parent.states) > 1 or parent.has_gaps]
        tables = [
            summed_by_block(count, [*axes, own], weights, size * len(own.states)).reshape(size, -1)
            for own in map(columns.__getitem__, family.variables)
        ]
        return cls(family, np.concatenate(tables, axis=1) if tables[1:] else tables[0])

    @classmethod
    def of_no_rows(cls, family: Family) -> Self:
        return cls(family, np.zeros((family.combinations, family.width)))

    @property
    def totals(self) -> Floats:
        return np.add.reduceat(np.add.reduce(self.table), self._starts)

    def __add__(self, other: "StateCounts") -> Self:
        return replace(self, table=self.table + other.table)

    def over(self, family: Family) -> Self:
        own, table = self.family, self.table
        if family.parent_states != own.parent_states:
            table = np.concatenate([table, np.zeros_like(table[:1])])[family.rows_in(own)]
        if (family.variables, family.states) != (own.variables, own.states):
            table = np.pad(table, [(0, 0), (0, 1)])[:, places_in(_cells(own), _cells(family))]
        return replace(self, family=family, table=table)

    def node(self, smoothing: Smoothing) -> Node:
        family, rows, counts = self.family, self.rows(smoothing), self.table.sum(axis=1)
        if isinstance(smoothing.last, CPT):
            return smoothing.last._refitted(rows, counts)
        node = CPT(family.variable, family.states[0], rows, family.parent_states)
        return node.with_counts(counts)

    def stack(self, smoothing: Smoothing) -> Stack:
        variables, _, states, parent_states, _ = self.family
        if np.ndim(smoothing.alpha) == 1:
            smoothing = smoothing._replace(alpha=np.repeat(smoothing.alpha, self._sizes))
        stack = CategoricalStack(variables, states, self.rows(smoothing), parent_states)
        stack.counts = np.add.reduceat(self.table, self._starts, axis=1).T
        return stack

    def default_alpha(self) -> float | Floats:
        sizes = list(map(len, self.family.parent_states.values()))
        if len(self.family.variables) == 1:
            return leaning_counts(self.table, sizes)
        tables = np.split(self.table, self._starts[1:], axis=1)
        return np.hstack([leaning_counts(table, sizes) for table in tables])

    def rows(self, smoothing: Smoothing) -> Floats:
        """The probabilities. A row with nothing to go by is uniform, or that of `unseen`."""
        rows = self.table + smoothing.alpha
        sums = self._sums(rows)
        if not sums.all():
            unseen = smoothing.unseen
            rows = np.where(sums > 0, rows, 1.0 if unseen is None else unseen.rows)
            sums = self._sums(rows)
        rows /= sums
        return rows

    def log_likelihood(self, estimate: Any) -> float:
        is_counted = self.table > 0
        with np.errstate(divide="ignore"):
            return float((self.table[is_counted] * np.log(_rows_of(estimate)[is_counted])).sum())

    @classmethod
    def log_prior(cls, estimate: Any, alpha: float | Floats) -> float:
        # A tiny alpha leaves probabilities that round to zero.
        return float((alpha * np.log(np.maximum(_rows_of(estimate), ulp(0)))).sum())

    @classmethod
    def vague(cls, family: Family, marginals: Marginals, weight: float) -> Self:
        shares = np.full(family.width, 1 / family.width)
        if (own := marginals.get(family.variable)) is not None:
            shares = NUDGE * shares + own.table[0] / own.totals
        return cls(family, np.tile(weight * shares, (family.combinations, 1)))

    def scattered(self, random: np.random.Generator) -> Self:
        return replace(self, table=self.table * random.gamma(2, size=self.table.shape))

    @classmethod
    def blended(cls, nodes: Sequence[Any], weights: Sequence[float]) -> Node:
        first = nodes[0]
        logs = [np.log(np.resize(node.rows, first.rows.shape).clip(ulp(0))) for node in nodes]
        mean = np.tensordot(weights, logs, 1)
        family = Family([first.variable], "categorical", [first.domain.states], first.parent_states)
        blend = cls(family, np.exp(mean - mean.max(axis=1, keepdims=True))).node(Smoothing())
        return blend.with_counts(first.counts)

    @classmethod
    def near(cls, node: Any, family: Family, random: np.random.Generator) -> Node:
        noise = random.gamma(2, size=node.rows.shape) / family.width
        return cls(family, node.rows + NUDGE * noise).node(Smoothing())

    def _sums(self, rows: Floats) -> Floats:
        """What each cell is to be divided by."""
        sums: Floats = np.add.reduceat(rows, self._starts, axis=1)
        return sums if sums.shape[1] == 1 else sums.repeat(self._sizes, axis=1)

    @property
    def _sizes(self) -> list[int]:
        return list(map(len, self.family.states))

    @property
    def _starts(self) -> list[int]:
        return [0, *accumulate(map(len, self.family.states[:-1]))]


def _cells(family: Family) -> list[Any]:
    pairs = zip(family.variables, family.states, strict=True)
    return [(variable, state) for variable, states in pairs for state in states]


def _rows_of(estimate: Any) -> Floats:
    rows: Floats = estimate.table if isinstance(estimate, CategoricalStack) else estimate.rows
    return rows
