"""Counting the rows for each combination of states: what fitting, scores and tests all rest on.

::

    count([*parents, child], weights)   # the full table, one axis for each column
    groups, size = strata(columns)      # a number for each row's combination, of however many
    tally(groups, size, weights)        # the rows in each group

A row with a missing cell in any of the columns is left out.
"""

from collections.abc import Sequence
from math import prod

import numpy as np

from bnet.arrays import Floats
from bnet.budget import current_limits
from bnet.data import kernels
from bnet.data.column import Codes, Column, code_type
from bnet.errors import TooLargeError, listing

_ONES = np.ones(kernels.LANES)
_BYTES_PER_CELL = 24  # Whole counts, their copy as floats, and the caller's first result.


def count(columns: Sequence[Column], weights: Floats | None = None) -> Floats:
    """The number, or total weight, of the rows with each combination of the columns' states.

    Takes one or more categorical columns, and returns a new array with an axis for each.

    Examples
    --------
    >>> from bnet import Dataset
    >>> data = Dataset({"soil": ["dry", "dry", "wet", None], "crop": ["bad", "ok", "ok", "ok"]})
    >>> count([data["soil"], data["crop"]]).tolist()
    [[1.0, 1.0], [0.0, 1.0]]
    """
    shape = [len(column.states) for column in columns]
    size = prod(shape)
    if size * _BYTES_PER_CELL > current_limits().memory or len(shape) > 64:
        raise TooLargeError(
            f"A table over {listing(column.name for column in columns)} has {size:,} cells, which "
            "is more than the memory limit allows. Use fewer parents or fewer states."
        )
    return tally(combinations(columns), size, weights).reshape(shape)


def strata(columns: Sequence[Column]) -> tuple[Codes, int]:
    """For each row a number for its combination of states, or `MISSING`, and a bound on those.

    The bound is at most the number of rows, however many combinations are possible. Some numbers
    below it may go unused. Takes one or more categorical columns.
    """
    rows = len(columns[0])
    if (size := prod(len(column.states) for column in columns)) <= rows:
        return combinations(columns), size
    groups, size = np.zeros(rows, np.int64), 1
    for column in columns:
        if size * len(column.states) >= 2**62:
            groups, size = _renumbered(groups)
        groups = groups * len(column.states) + column.values
        size *= len(column.states)
    groups, size = _renumbered(groups)
    return _with_gaps(groups, columns), size


def tally(groups: Codes, size: int, weights: Floats | None = None) -> Floats:
    """The number, or total weight, of the rows in each of `size` groups. `MISSING` is in none."""
    is_small = size < 2**15 and size * kernels.LANES < len(groups)
    if weights is None and is_small:
        lanes = np.zeros((size + 1, kernels.LANES), np.int64)
        add_up = kernels.TALLY.for_work(len(groups) / kernels.CELLS_PER_TURN / 4)
        add_up(np.ascontiguousarray(groups, np.int16), lanes)
        return lanes[1:] @ _ONES
    shifted = np.add(groups, 1, dtype=np.intp)
    return np.bincount(shifted, weights, size + 1)[1:].astype(np.float64)


def combinations(columns: Sequence[Column]) -> Codes:
    """Each row's place in the flattened table. Narrow integers make this a few vector steps."""
    cells: Codes = columns[0].values.copy()
    size = len(columns[0].states)
    for column in columns[1:]:
        size *= len(column.states)
        cells = cells.astype(code_type(max(size, len(column.states))), copy=False)
        cells *= len(column.states)
        cells += column.values
    return _with_gaps(cells, columns)


def _with_gaps(cells: Codes, columns: Sequence[Column]) -> Codes:
    for column in columns:
        if column.has_gaps:
            cells |= column.values >> (8 * column.values.itemsize - 1)  # All ones where MISSING.
    return cells


def _renumbered(groups: Codes) -> tuple[Codes, int]:
    found, numbers = np.unique(groups, return_inverse=True)
    return numbers, len(found)
