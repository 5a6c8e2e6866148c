"""The estimators of texts and of flags, whose rows are a matrix that may be sparse and stays so."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, cast

import numpy as np

from bnet._jit import Kernel, compiled_as, unsigned
from bnet.arrays import Codes, Floats, Ints
from bnet.data.counting import combinations
from bnet.data.matrices import cells_of
from bnet.errors import DataError
from bnet.imports import library
from bnet.learn.parameters.families import Family
from bnet.learn.parameters.statistics import Cells, Smoothing
from bnet.learn.parameters.tables import StateCounts
from bnet.model.multinomial import MultinomialCPD
from bnet.model.network import BayesianNetwork
from bnet.model.node import Node
from bnet.model.results.distribution import Distribution
from bnet.model.stack import BernoulliStack, Stack
from bnet.stats.counts import tally

_BLOCK_CELLS = 2**17
_CELLS_PER_TURN = 200  # that SciPy adds in one turn of a plain Python loop
_ROUNDING = 1e-12


@dataclass(frozen=True)
class WordCounts(StateCounts):
    """The count of each word of one variable, and the weight of the `texts` that they came from."""

    texts: float = 0.0

    fits: ClassVar[tuple[type[Node], ...]] = (MultinomialCPD,)
    least_siblings: ClassVar[float] = np.inf
    tells_likelihood: ClassVar[bool] = False  # It lacks the orders of each text's words.

    @classmethod
    def of_columns(cls, family: Family, columns: Cells, weights: Floats | None) -> Self:
        matrix = columns[family.variable]
        groups = combinations([columns[name] for name in family.parent_states], matrix.shape[0])
        texts = np.count_nonzero(groups >= 0) if weights is None else weights[groups >= 0].sum()
        return cls(family, _row_sums(family, matrix, groups, weights), float(texts))

    def __add__(self, other: Any) -> Self:
        return replace(self, table=self.table + other.table, texts=self.texts + other.texts)

    def node(self, smoothing: Smoothing) -> Node:
        family, rows = self.family, self.rows(smoothing)
        length = max(1, round(float(self.table.sum()) / self.texts)) if self.texts else 1
        words, parents = family.states[0], family.parent_states
        return MultinomialCPD(family.variable, words, rows, parents, length=length)

    def default_alpha(self) -> float:
        return 1.0

    def imagined(self, net: BayesianNetwork, rows: float) -> Self:
        # A missing text has no words, but a drawn one has.
        node = cast(MultinomialCPD, net[self.family.variable])
        shares = np.ones((1, 1))
        if node.parents:
            shares = cast(Distribution, net.query(node.parents)).table.reshape(-1, 1)
        return replace(self, table=rows * node.length * shares * node.rows, texts=rows)


@dataclass(frozen=True)
class FlagCounts(StateCounts):
    """Many two-state variables. The table is combinations x (off, on) x variables."""

    @classmethod
    def of_block(cls, family: Family, flags: Any, groups: Codes, weights: Floats | None) -> Self:
        """Count `Flags` as the words of a text. What is neither on nor a gap is off."""
        on, gaps = (m if m is None else _row_sums(family, m, groups, weights) for m in flags)
        return cls(family, off_and_on(tally(groups, family.combinations, weights), on, gaps))

    def stack(self, smoothing: Smoothing, booleans: Any = ()) -> Stack:
        off, on = self.rows(smoothing).swapaxes(0, 1)
        return BernoulliStack(self.family.variables, off, on, self.family.parent_states, booleans)

    def _sums(self, rows: Floats) -> Floats:
        return rows[:, :1] + rows[:, 1:]


def off_and_on(totals: Floats, on: Any, gaps: Floats | None) -> Floats:
    """The table of `FlagCounts`, from the weight of each combination and of its flags and gaps."""
    table = np.stack([on, on], axis=1)
    off = np.subtract(totals[:, None], on, out=table[:, 0])
    if gaps is not None:
        off -= gaps
    off[off < _ROUNDING * totals[:, None]] = 0
    return table


def _row_sums(family: Family, matrix: Any, groups: Codes, weights: Floats | None) -> Floats:
    """The sum of a matrix's rows in each group. A negative group is left out, and so is a NaN."""
    shares = np.where(groups >= 0, 1.0 if weights is None else weights, 0.0)
    places = np.maximum(groups, 0, dtype=np.int64)
    entries = cells_of(matrix)
    if entries.dtype.kind != "u" and not entries.min(initial=0) >= 0:
        if (entries < 0).any():
            raise DataError(f"The counts of {family.variable!r} must not be negative.")
        entries = np.where(np.isnan(entries), 0.0, entries)
    table = np.zeros((family.combinations, matrix.shape[1]))
    if isinstance(matrix, np.ndarray):
        add_block = _ADD_DENSE_ROWS.for_work(entries.size / _CELLS_PER_TURN)
        dtype = entries.dtype if entries.dtype in (np.uint8, np.int64) else np.float64
        step = max(_BLOCK_CELLS // entries.shape[1], 16 * len(table))  # A copy stays in the cache.
        for rows in (slice(start, start + step) for start in range(0, len(entries), step)):
            add_block(np.ascontiguousarray(entries[rows], dtype), places[rows], shares[rows], table)
    else:
        add_rows = _ADD_ROWS.for_work(len(entries))
        add_rows(matrix.indptr, matrix.indices, entries, places, shares, table)
    if not table.max(initial=0) < np.inf:
        raise DataError(f"The counts of {family.variable!r} must be finite.")
    return table


def _add_dense_rows(entries: Floats, groups: Ints, weights: Floats, table: Floats) -> None:
    for row in range(len(groups)):
        sums, cells, weight = table[groups[row]], entries[row], weights[row]
        for word in range(len(cells)):
            sums[word] += weight * cells[word]


@compiled_as(_add_dense_rows)
def _add_product(entries: Floats, groups: Ints, weights: Floats, table: Floats) -> None:
    """The product with the matrix of each row's weight in its group."""
    members = (weights, groups, np.arange(len(groups) + 1))
    table += library("scipy.sparse").csc_array(members, (len(table), len(groups))) @ entries


def _add_rows(
    starts: Ints, words: Ints, entries: Floats, groups: Ints, weights: Floats, table: Floats
) -> None:
    for row in range(len(groups)):
        sums, weight = table[groups[row]], weights[row]
        for at in range(unsigned(starts[row]), unsigned(starts[row + 1])):
            sums[unsigned(words[at])] += weight * entries[at]


_ADD_DENSE_ROWS = Kernel(_add_product, "the counting of words", allocates=False)
_ADD_ROWS = Kernel(_add_rows, "the counting of words", allocates=False)
