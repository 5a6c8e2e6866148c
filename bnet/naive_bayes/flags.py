"""Bernoulli features, kept together so that a sparse row costs only its entries.

Each is a two-state leaf of the star. Their likelihood is that of a row with every flag off, times
the odds of each flag that is on. That product over a row's entries is the one that scores a text.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Floats
from bnet.data.dataset import Dataset
from bnet.data.matrices import cells_of, first_row, with_cells
from bnet.engine.batch.words import WordLogs
from bnet.errors import ModelError

_BLOCK_CELLS = 2**16


class Flags(NamedTuple):
    """Arrays or CSR matrices of 0 and 1, rows by features. `gaps` is None if there are none."""

    on: Any
    gaps: Any

    def row(self, row: int) -> Any:
        """One row's codes: 0 for off, 1 for on, -1 for a gap."""
        on, gaps = (0 if each is None else first_row(each[row : row + 1]) for each in self)
        return np.subtract(on, gaps, dtype=np.int8)


def flags_in(table: Dataset, positions: Sequence[int], threshold: float | None) -> Flags:
    """Which cells of some columns are above the threshold. Without one, all must be 0 or 1."""
    matrix = table.numbers(positions)
    if not isinstance(matrix, np.ndarray):
        if threshold is not None and threshold < 0:
            raise ModelError("With binarize below 0, every zero of a sparse matrix would be on.")
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
    cells = cells_of(matrix)
    if threshold is None and (is_bad := (cells != 0) & (cells != 1) & (cells == cells)).any():
        why = "With binarize=None, a Bernoulli feature must be 0 or 1"
        raise table.refusal(matrix, is_bad, positions, why)
    has_gaps = cells.dtype.kind == "f" and np.isnan(cells.min(initial=0))
    gaps = with_cells(matrix, np.isnan(cells)) if has_gaps else None
    return Flags(with_cells(matrix, cells > (threshold or 0)), gaps)


class FlagTables:
    """The tables of all Bernoulli features: the probabilities `off` and `on`, classes by flags."""

    def __init__(self, off: Floats, on: Floats) -> None:
        self.off, self.on = off, on

    def log_likelihood(self, flags: Flags) -> Floats:
        """Classes x rows."""
        logs = self._nonzero.of(flags)
        if self._zeros is not None:
            logs[self._zeros.of(flags) > 0.5] = -np.inf
        return logs

    def __reduce__(self) -> tuple[Any, ...]:
        return FlagTables, (self.off, self.on)  # The logarithms are made again on first use.

    @cached_property
    def _nonzero(self) -> "_LogProduct":
        if self._zeros is None:
            return _LogProduct(self.off, self.on)
        return _LogProduct(self.off + (self.off == 0), self.on + (self.on == 0))

    @cached_property
    def _zeros(self) -> "_LogProduct | None":
        """Zeros have no odds, so they are counted apart: each is a factor of e, and adds 1."""
        if self.off.min() > 0 and self.on.min() > 0:
            return None
        return _LogProduct(np.exp(self.off == 0, dtype=float), np.exp(self.on == 0, dtype=float))


class _LogProduct:
    """The logarithm of a product with one of two positive factors for each flag, by class."""

    def __init__(self, off: Floats, on: Floats) -> None:
        self._offs, self._odds = _Factors(off), _Factors(on / off)
        self._all_off = self._offs.logs.sum(axis=1, keepdims=True)

    def of(self, flags: Flags) -> Floats:
        logs = self._odds.of(flags.on)
        logs += self._all_off
        if flags.gaps is not None:
            logs -= self._offs.of(flags.gaps)
        return logs


class _Factors:
    """A factor for each class and flag. `of` adds the logarithms of those that each row marks."""

    def __init__(self, factors: Floats) -> None:
        self._factors = factors

    def of(self, marks: Any) -> Floats:
        rows, width = marks.shape
        if not isinstance(marks, np.ndarray):
            found = self._by_word.of(marks, np.arange(rows))
            assert found is not None
            return found
        found = np.empty((len(self.logs), rows))
        step = 1 + _BLOCK_CELLS // width  # As floats, a block stays in the cache.
        for start in range(0, rows, step):
            block = slice(start, start + step)
            found[:, block] = self.logs @ marks[block].astype(np.float64).T
        return found

    @cached_property
    def logs(self) -> Floats:
        return np.log(self._factors)

    @cached_property
    def _by_word(self) -> WordLogs:
        return WordLogs(self._factors)
