"""Coded rows with weights, and their split for cross-validation.

Nothing here depends on the order of the rows or columns. Weights that are all whole numbers
stand for so many copies of their rows, which may fall in different folds. With other weights, a row
stays whole.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.data.coded import CodedRows
from bnet.data.column import Column
from bnet.data.kinds import Domain
from bnet.labels import Name

_FOLDS = 5
_MOST_COPIES = 20_000  # Beyond these, and beyond the rows themselves, a sample stands for them.


class Cases(NamedTuple):
    """The columns of the features and of the `target`, and a weight above 0 for each row."""

    columns: Mapping[Name, Column]
    target: Name
    weights: Floats

    @property
    def classes(self) -> Column:
        """The target's column."""
        return self.columns[self.target]

    @property
    def unequal_weights(self) -> Floats | None:
        """The weights, unless all are 1. Rows without any are quicker to count."""
        return None if (self.weights == 1).all() else self.weights

    def coded(self, without: Name | None = None) -> CodedRows:
        """The rows as fitting and scoring take them."""
        columns = {name: column for name, column in self.columns.items() if name != without}
        codes = {name: column.values for name, column in columns.items() if column.is_discrete}
        values = {name: column.values for name, column in columns.items() if name not in codes}
        domains = {name: Domain(column.kind, column.states) for name, column in columns.items()}
        blocks = tuple(codes), list(codes.values()), tuple(values), list(values.values())
        return CodedRows(*blocks, None, domains, len(self.weights))

    def folds(self, most_held: int) -> list["Fold"]:
        """Five folds, stratified by class, which hold out at most so many rows in all."""
        order, copies = self._in_order()
        ends, each_copy = copies.cumsum(), self.weights[order] / copies
        if ends[-1] < 2 * _FOLDS:
            return [Fold(self, self)]
        step, folds = _FOLDS * -(-ends[-1] // most_held), []
        for first in range(_FOLDS):
            # How many of each row's copies are among those numbered first, first + step, ...
            held = np.diff((ends - first + step - 1) // step, prepend=0)
            train = self._some(order, (copies - held) * each_copy)
            folds.append(Fold(train, self._some(order, held * each_copy)))
        return folds

    def unweighted(self) -> Mapping[Name, Column]:
        """Rows of equal weight that stand for these, by systematic sampling."""
        if self.unequal_weights is None:
            return self.columns
        order, copies = self._in_order()
        size, ends = min(copies.sum(), max(len(order), _MOST_COPIES)), self.weights[order].cumsum()
        rows = order[ends.searchsorted((np.arange(size) + 0.5) * (ends[-1] / size))]
        return self._some(rows, np.ones(size)).columns

    def _in_order(self) -> tuple[Ints, Ints]:
        """The rows in order of class and then of value, and how many copies each stands for."""
        values = [self.columns[name].values for name in sorted(self.columns, key=repr)]
        order = np.lexsort([self.weights, *values, self.classes.values])
        are_counts = self.weights.sum() < 2**53 and not (self.weights % 1).any()
        return order, (self.weights[order] if are_counts else np.ones(len(order))).astype(np.int64)

    def _some(self, rows: Ints, weights: Floats) -> "Cases":
        rows, weights = rows[weights > 0], weights[weights > 0]
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return Cases(columns, self.target, weights)


class Fold(NamedTuple):
    """Some rows to fit to, and others to judge by."""

    train: Cases
    held: Cases
