"""The fit of a categorical child to categorical parents: of one family, or of many alike.

It is a sum over the table's cells less the same sum over the table's rows, so empty cells and rows
never need to be held.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import lgamma, log, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet._jit import Kernel, unsigned
from bnet.arrays import Floats, Ints
from bnet.data.column import Column, is_complete
from bnet.data.counting import count, strata
from bnet.learn.structure.criteria import Dirichlet, Fit, blank_fits, record, toggle
from bnet.stats.bitsets import MOST_STATES, Bitsets, bitsets_of, count_against
from bnet.stats.counts import tally

_MOST_CELLS = 2000  # Past this, a pass over the rows is quicker than intersecting sets.
_N_LOG_N = np.arange(2**12) * np.log(np.arange(2**12).clip(1))


class DiscreteFamilies:
    """Families among the categorical ones of some columns, which are known by their positions."""

    def __init__(self, columns: Sequence[Column], prior: Dirichlet) -> None:
        self._columns = columns
        self._prior = prior
        self._rows = len(columns[0])
        self._has_gaps = any(column.has_gaps for column in columns if column.is_discrete)

    def fit(self, child: int, parents: Sequence[int], weights: Floats | None = None) -> Fit:
        """One family. Memory follows the rows, however large its table is."""
        family = [self._columns[node] for node in (*parents, child)]
        states = len(family[-1].states)
        combinations = prod((len(column.states) for column in family[:-1]), start=1.0)
        if not parents or (combinations * states <= len(family[0]) + 1000 and len(family) < 32):
            table = count(family, weights).reshape(-1, states)
            cells, totals, margin = table.ravel(), table.sum(axis=1), table.sum(axis=0)
        else:
            if self._has_gaps:
                weights = np.where(is_complete(family), 1.0 if weights is None else weights, 0.0)
            parts = family, family[:-1], family[-1:]
            cells, totals, margin = (tally(*strata(part, self._rows), weights) for part in parts)
        fitted, rows = _TABLE_FIT.for_work(len(cells)), margin.sum(keepdims=True)
        value = fitted(cells, totals, states, combinations, self._prior)
        alone = fitted(margin, rows, states, 1.0, self._prior) if self._has_gaps else None
        return Fit(value, combinations * (states - 1), rows[0], alone)

    def toggled_fits(self, child: int, parents: Sequence[int], is_wanted: NDArray[np.bool_]) -> Fit:
        """The fit with each wanted column added to the parents, or removed if it is one of them.

        At the child is the family as it is. The value is NaN where `fit` would be quicker.
        """
        family, fits = np.array([*parents, child], np.int64), blank_fits(is_wanted)
        kernel = _TOGGLED_FITS.for_work(len(is_wanted) * (self._rows / 30 + 500))
        kernel(self._sets, family, is_wanted, self._prior, fits)
        return Fit(fits[0], fits[1], fits[2], fits[3] if self._has_gaps else None)

    def joint_value(self, nodes: Iterable[int]) -> float:
        """The fit's value for one table over these columns. NaN if the table is large."""
        kernel = _JOINT_VALUE.for_work(self._rows / 10 + 2000)
        return kernel(self._sets, np.fromiter(nodes, np.int64), self._prior)

    @cached_property
    def _sets(self) -> Bitsets:
        return bitsets_of([c.values for c in self._columns], [len(c.states) for c in self._columns])


def _table_fit(
    cells: Floats, totals: Floats, states: int, combinations: float, prior: Dirichlet
) -> float:
    """The fit of a table of `combinations` rows by `states`, from its cells and rows' totals."""
    pseudo_count = prior.per_cell + prior.per_table / (combinations * states)
    return _sum_of_terms(cells, pseudo_count) - _sum_of_terms(totals, pseudo_count * states)


def _sum_of_terms(counts: Floats, pseudo_count: float) -> float:
    """The sum of n log n, or with pseudo-counts a that of lgamma(a + n) - lgamma(a)."""
    total = 0.0
    if pseudo_count:
        start = lgamma(pseudo_count)
        for found in counts:
            total += lgamma(pseudo_count + found) - start if found else 0.0
    else:
        for found in counts:
            is_listed = found < len(_N_LOG_N) and int(found) == found
            total += _N_LOG_N[unsigned(int(found))] if is_listed else found * log(found)
    return total


def _toggled_fits(
    sets: Bitsets, family: Ints, is_wanted: NDArray[np.bool_], prior: Dirichlet, fits: Floats
) -> None:
    """Fill in the `blank_fits` where the tables are small. The child is last in `family`."""
    cells, states = _cells(sets, family), sets.sizes[family[-1]]
    if not 0 < cells <= _MOST_CELLS:
        return

    sums = np.empty(_MOST_CELLS + MOST_STATES + 1)
    added, found = np.empty(len(is_wanted), np.int64), 0
    members = np.empty(len(family) + 1, np.int64)
    for node in range(len(is_wanted)):
        size = toggle(family, node, members) if is_wanted[node] else len(family)
        if size < len(family):
            counts = count_against(sets, members[:size], added[:0])
            record(_fit(counts, states, prior, sums), fits, node)
        elif size > len(family) and 0 < cells * sets.sizes[node] <= _MOST_CELLS:
            added[found] = node
            found += 1
    counts, start = count_against(sets, family, added[:found]), 1
    record(_fit(counts[:1], states, prior, sums), fits, family[-1])
    for other in added[:found]:
        record(_fit(counts[start : start + sets.sizes[other]], states, prior, sums), fits, other)
        start += sets.sizes[other]


def _joint_value(sets: Bitsets, nodes: Ints, prior: Dirichlet) -> float:
    if not 0 < _cells(sets, nodes) <= _MOST_CELLS:
        return np.nan
    cells, rows = count_against(sets, nodes, nodes[:0])[0], np.zeros(1)
    for found in cells:
        rows[0] += found
    return _table_fit(cells, rows, len(cells), 1.0, prior)


def _cells(sets: Bitsets, family: Ints) -> float:
    cells = 1.0
    for member in family:
        cells *= sets.sizes[member]
    return cells


def _fit(counts: Floats, states: Any, prior: Dirichlet, sums: Floats) -> Fit:
    """Of a table in which the child's state varies fastest. `sums` is scratch."""
    cells, combinations = counts.ravel(), counts.size // states
    rows, margin = sums[:1], sums[1 : 1 + states]
    totals = sums[1 + states : 1 + states + combinations]
    for place in range(1 + states + combinations):
        sums[place] = 0
    for state in range(states):
        total = 0.0
        for combination in range(combinations):
            found = cells[unsigned(combination * states + state)]
            totals[combination] += found
            total += found
        margin[state] = total
        rows[0] += total
    value = _table_fit(cells, totals, states, float(combinations), prior)
    alone = _table_fit(margin, rows, states, 1.0, prior)
    return Fit(value, combinations * (states - 1.0), rows[0], alone)


_TABLE_FIT = Kernel(_table_fit, "the score of a table", allocates=False, hot=True)
_TOGGLED_FITS = Kernel(_toggled_fits, "the scoring of families", hot=True)
_JOINT_VALUE = Kernel(_joint_value, "the screening of tests", hot=True)
