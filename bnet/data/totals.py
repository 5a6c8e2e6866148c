"""Spotting a spreadsheet's row of totals, which is not a case, wherever sorting has put it.

Only a number that is the sum of the rest of its column is proof. Among many rows and columns one
may be so by chance, so the row must also hold no other numbers than sums, or be captioned "Total".
"""

from collections.abc import Iterable
from math import isclose, isnan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.data.distinct import Distinct

_CAPTIONS = {"total", "totals", "grand total", "sum"}
_FEWEST_ROWS = 10  # With fewer, the signs may well be chance.
_FEWEST_TERMS = 8  # A few rare counts can add up to another by chance too.
_MOST_TOTALS = 10  # More such rows come of columns that are nearly all gaps.
_ROUNDING = 1e-3  # of a sum whose terms were rounded for display


def rows_of_sums(columns: Iterable[NDArray[Any] | None], rows: int) -> list[int]:
    """The rows whose numbers are all sums of their columns. Mostly one column rules all out."""
    if rows < _FEWEST_ROWS:
        return []
    is_sum: Any = True
    is_filled: Any = False
    for numbers in (column for column in columns if column is not None):
        numbers = np.ascontiguousarray(numbers)
        with np.errstate(all="ignore"):
            total = float(numbers.sum(dtype=np.float64))
            half = float(np.nansum(numbers, dtype=np.float64)) / 2 if isnan(total) else total / 2
            low, high = sorted([half * (1 - _ROUNDING), half * (1 + _ROUNDING)])
            if float(numbers.max()) < low or float(numbers.min()) > high:  # Never so with gaps.
                return []
            is_sum = is_sum & ~((numbers < low) | (numbers > high))
        if not is_sum.any():
            return []
        is_filled = is_filled | ((numbers == numbers) & (numbers != 0))
    found: list[int] = np.flatnonzero(is_sum & is_filled).tolist()
    return found if len(found) <= _MOST_TOTALS else []


def captioned_rows(column: Distinct) -> list[int]:
    """The rows that say "Total" or the like, each in words that no other row has."""
    codes, values, _ = column
    texts = ((code, value) for code, value in enumerate(values) if isinstance(value, str))
    captions = (code for code, text in texts if text.strip(" :").casefold() in _CAPTIONS)
    found = (np.flatnonzero(codes == code) for code in captions)
    return [rows.item() for rows in found if len(rows) == 1 and len(codes) >= _FEWEST_ROWS]


def is_total(numbers: NDArray[Any] | None, row: int) -> bool:
    """Whether a row's number is the sum of the others, and far above each of them."""
    if numbers is None:
        return False
    own, others = float(numbers[row]), np.nan_to_num(np.delete(numbers, row).astype(np.float64))
    if np.count_nonzero(others) < _FEWEST_TERMS or not abs(others).max() < abs(own) / 2 < np.inf:
        return False
    # The sign matters: in a centred column, every number is minus the sum of the others.
    return isclose(others.sum(), own, rel_tol=1e-6)
