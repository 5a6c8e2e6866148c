"""Sufficient statistics: all that fitting needs to know about some rows, for each family.

They add up, so partitions, batches, priors and EM's expectations all meet the same estimator::

    domains = {"y": Domain("categorical", classes), "x": Domain("gaussian"), ...}
    families = [family_of("y", [], domains), family_of("x", ["y"], domains), ...]
    statistics = gather(families, columns, weights)       # {variable: Counts or FamilyMoments}
    total = old["x"].over(new["x"].family) + new["x"]     # `over` allows for states seen since
    node = estimate(total, alpha=1, var_smoothing=1e-9)   # from `bnet.learn.parameters.estimation`

A family's statistics leave out the rows in which one of its cells is missing. That is maximum
likelihood if only leaves have gaps, as in naive Bayes. Otherwise it takes EM.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bnet._jit import Kernel, unsigned
from bnet.arrays import Floats, Ints
from bnet.data.column import Codes
from bnet.data.counting import combinations, count
from bnet.data.matrices import cells_of
from bnet.errors import DataError
from bnet.labels import Name
from bnet.learn.parameters.families import Family, places_in
from bnet.learn.parameters.moments import FamilyMoments
from bnet.stats.leaf_moments import moments_of_leaves
from bnet.stats.moments import moments_of

Cells = Mapping[Name, Any]
"""For each variable a `Column`; for a multinomial one, an array or sparse matrix, rows by words."""

_BLOCK_ROWS = 2**17
_BLOCK_CELLS = 2**17


@dataclass(frozen=True)
class Counts:
    """The weight of each state or word, with a row for each combination of the parents."""

    family: Family
    table: Floats
    texts: float = 0.0
    """The weight of the rows that the words came from."""

    @property
    def total(self) -> float:
        """The weight of all that was counted."""
        return float(self.table.sum())

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.family, self.table + other.table, self.texts + other.texts)

    def over(self, family: Family) -> "Counts":
        """The same counts, laid out for a family with other states. New states count zero."""
        if family == self.family:
            return Counts(family, self.table, self.texts)
        places = np.ix_(family.rows_in(self.family), places_in(self.family.states, family.states))
        return Counts(family, np.pad(self.table, (0, 1))[places], self.texts)

    def log_likelihood(self, rows: Floats) -> float:
        """The log probability of what was counted, under a node's `rows`."""
        is_counted = self.table > 0
        with np.errstate(divide="ignore"):
            return float((self.table[is_counted] * np.log(rows[is_counted])).sum())


Statistics = Any
"""`Counts` or `FamilyMoments`. Two of one family add with ``+``."""


def gather(
    families: Sequence[Family], columns: Cells, weights: Floats | None = None
) -> dict[Name, Statistics]:
    """The statistics of each family, over the rows in which all its cells are observed."""
    found: dict[Name, Statistics] = {}
    leaves: dict[tuple[Name, ...], list[Family]] = {}
    for family in families:
        if family.kind == "multinomial":
            matrix = columns[family.variable]
            groups = _combinations(family, columns, matrix.shape[0])
            found[family.variable] = word_counts(family, matrix, groups, weights)
        elif family.kind == "gaussian" and not family.continuous_parents:
            leaves.setdefault(tuple(family.parent_states), []).append(family)
        else:
            found[family.variable] = _block_by_block(family, columns, weights)
    for siblings in leaves.values():
        names = [family.variable for family in siblings]
        values = [columns[name].values for name in names]
        groups = _combinations(siblings[0], columns, len(values[0]))
        stack = moments_of_leaves(values, groups, siblings[0].combinations, weights)
        each = map(FamilyMoments, stack.weights, stack.means, stack.roots, siblings)
        found |= zip(names, each, strict=True)
    return {family.variable: found[family.variable] for family in families}


def added(
    first: Mapping[Name, Statistics], second: Mapping[Name, Statistics]
) -> dict[Name, Statistics]:
    """The sum for each variable of the `first`."""
    return {name: each + second[name] if name in second else each for name, each in first.items()}


def word_counts(family: Family, matrix: Any, groups: Codes, weights: Floats | None) -> Counts:
    """The sum of the rows of an array or a CSR matrix in each combination that `groups` gives.

    A sparse matrix stays sparse. A negative group is left out, and so is a NaN.
    """
    shares = np.where(groups >= 0, 1.0 if weights is None else weights, 0.0)
    places = np.maximum(groups, 0, dtype=np.int64)
    is_sparse = not isinstance(matrix, np.ndarray)
    entries = cells_of(matrix)
    if not entries.min(initial=0) >= 0:
        if (entries < 0).any():
            raise DataError(f"The counts of {family.variable!r} must not be negative.")
        entries = np.where(np.isnan(entries), 0.0, entries)
    table = np.zeros((family.combinations, matrix.shape[1]))
    if is_sparse:
        add_rows = _ADD_ROWS.for_work(len(entries))
        add_rows(matrix.indptr, matrix.indices, entries, places, shares, table)
    else:
        _add_dense_rows(entries, places, shares, table)
    if not table.max(initial=0) < np.inf:
        raise DataError(f"The counts of {family.variable!r} must be finite.")
    return Counts(family, table, float(shares.sum()))


def _add_dense_rows(entries: Floats, groups: Ints, weights: Floats, table: Floats) -> None:
    """A product with the matrix of each row's weight in its group. Blocks are cast in the cache."""
    from scipy.sparse import csc_array

    step = max(_BLOCK_CELLS // entries.shape[1], 16 * len(table))
    for start in range(0, len(entries), step):
        rows = slice(start, start + step)
        block = np.ascontiguousarray(entries[rows], np.float64)
        members = (weights[rows], groups[rows], np.arange(len(block) + 1))
        table += csc_array(members, (len(table), len(block))) @ block


def _add_rows(
    starts: Ints, words: Ints, entries: Floats, groups: Ints, weights: Floats, table: Floats
) -> None:
    for row in range(len(groups)):
        sums, weight = table[groups[row]], weights[row]
        for at in range(unsigned(starts[row]), unsigned(starts[row + 1])):
            sums[unsigned(words[at])] += weight * entries[at]


_ADD_ROWS = Kernel(_add_rows, "the counting of words", allocates=False)


def _block_by_block(family: Family, columns: Cells, weights: Floats | None) -> Statistics:
    """Blocks stay in the cache, so a long frame costs no more for each row than a short one."""
    rows = len(columns[family.variable])
    step = max(_BLOCK_ROWS, 16 * family.combinations * len(family.states))
    if rows <= step:
        return _of_rows(family, columns, weights)
    total = None
    for start in range(0, rows, step):
        block = slice(start, start + step)
        cells = {name: columns[name].take(block) for name in family.members}
        part = _of_rows(family, cells, None if weights is None else weights[block])
        total = part if total is None else total + part
    return total


def _of_rows(family: Family, columns: Cells, weights: Floats | None) -> Statistics:
    own = columns[family.variable]
    if family.kind == "gaussian":
        values = [columns[name].values for name in (*family.continuous_parents, family.variable)]
        groups = _combinations(family, columns, len(own))
        return FamilyMoments.of(family, moments_of(values, groups, family.combinations, weights))
    parents = [columns[parent] for parent in family.parent_states]
    # A parent with one state needs no axis, of which an array has only so many.
    axes = [parent for parent in parents if len(parent.states) > 1 or parent.has_gaps]
    return Counts(
        family, count([*axes, own], weights).reshape(family.combinations, len(own.states))
    )


def _combinations(family: Family, columns: Cells, rows: int) -> Codes:
    """Each row's combination of the discrete parents, or `MISSING`."""
    return combinations([columns[parent] for parent in family.parent_states], rows)
