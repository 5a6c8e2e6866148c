"""Gaps that depend on other columns, and weights that undo them.

The rows in which a family is complete are then no fair sample: if x is often blank where z is true,
they show a dependence between the causes of z. So for each column with gaps, forward selection
finds the columns that predict them. Within each combination of their values, the rows that have the
column then stand in for those that lack it. That is inverse probability weighting.
"""

from collections.abc import Iterable, Sequence
from math import log

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Codes, Floats, Ints
from bnet.data.column import MISSING, Column
from bnet.data.counting import strata
from bnet.learn.structure.criteria import Dirichlet
from bnet.learn.structure.discrete import DiscreteFamilies
from bnet.stats.counts import tally

_MOST_BINS = 20
# Without a limit, a few stray answers to a question that was not asked would outweigh the rest.
_MOST_WEIGHT = 25


class Gaps:
    """The gaps of some columns, which are known by their positions.

    Attributes
    ----------
    causes
        For each column whose gaps depend on others, those others.
    """

    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns = columns
        self.causes: dict[int, tuple[int, ...]] = {}
        self._strata: dict[int, tuple[Codes, int]] = {}
        # Fewer gaps than the root of the rows shift no count by more than chance does.
        gappy = [
            node
            for node, column in enumerate(columns)
            if column.has_gaps and np.count_nonzero(~column.observed()) ** 2 > len(column)
        ]
        if not gappy:
            return
        coarse = [column if column.is_discrete else _in_quantiles(column) for column in columns]
        flags = [Column(node, columns[node].observed().astype(np.int8), (0, 1)) for node in gappy]
        families = DiscreteFamilies([*coarse, *flags], Dirichlet())
        is_column = np.arange(len(coarse) + len(flags)) < len(coarse)
        for flag, node in enumerate(gappy, len(coarse)):
            if causes := _causes(families, flag, is_column, len(columns[0])):
                self.causes[node] = causes
                known = [_with_gaps_as_state(coarse[cause]) for cause in causes]
                self._strata[node] = strata(known, len(columns[0]))

    def are_biased(self, nodes: Iterable[int]) -> bool:
        """Whether the rows in which these columns are complete need `weights`."""
        return not self.causes.keys().isdisjoint(nodes)

    def weights(self, nodes: Sequence[int]) -> Floats:
        """0 for a row with a gap in these columns. The sum is Kish's effective number of rows."""
        weights = np.ones(len(self._columns[0]))
        # Each column is weighted among the rows that the last left, as gaps may come together.
        for node in sorted(self.causes.keys() & nodes):
            groups, size = self._strata[node]
            before = tally(groups, size, weights)
            weights *= self._columns[node].observed()
            after = tally(groups, size, weights)
            weights *= np.minimum(before / np.maximum(after, 1), _MOST_WEIGHT)[groups]
        for node in nodes:
            if self._columns[node].has_gaps:
                weights *= self._columns[node].observed()
        weights *= weights.sum() / max(np.square(weights).sum(), 1)
        return weights

    def fair_rows(self, nodes: Sequence[int]) -> Ints:
        """Rows that have these columns, taken at even steps in proportion to their weights."""
        weights = self.weights(nodes)
        taken = np.floor(weights.cumsum() / (weights.max() or 1) + 0.5)
        return np.flatnonzero(np.diff(taken, prepend=0))


def _causes(
    families: DiscreteFamilies, flag: int, is_column: NDArray[np.bool_], rows: int
) -> tuple[int, ...]:
    """Forward selection by BIC, in which each cause also pays for being named among all pairs."""
    causes: tuple[int, ...] = ()
    price, best = 2 * log(is_column.sum()), 0.0
    while True:
        fits = families.toggled_fits(flag, causes, is_column)
        gains = fits.value - fits.alone - (fits.parameters - 1) * log(rows) / 2
        gains -= price * (len(causes) + 1)
        gains[np.isnan(gains)] = gains[[flag, *causes]] = -np.inf  # NaN is a large table.
        if gains[cause := int(gains.round(6).argmax())] <= best:
            return causes
        causes, best = tuple(sorted((*causes, cause))), gains[cause]


def _in_quantiles(column: Column) -> Column:
    bins, is_observed = min(round(len(column) ** (1 / 3)), _MOST_BINS), column.observed()
    ordered = np.sort(column.values[is_observed])
    edges = np.unique(ordered[np.arange(1, bins) * len(ordered) // bins] if len(ordered) else [])
    codes = np.where(is_observed, edges.searchsorted(column.values), MISSING)
    return Column(column.name, codes.astype(np.int8), tuple(range(len(edges) + 1)))


def _with_gaps_as_state(column: Column) -> Column:
    return Column(column.name, column.values + 1, tuple(range(len(column.states) + 1)))
