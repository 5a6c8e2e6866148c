"""The arithmetic of the likelihoods of a block of rows, as loops and in NumPy.

It is that of `lookups`, but each row has a table of its own: a column of `by_row`, from `first` on.
"""

import math
from typing import Any

import numpy as np

from bnet._jit import compiled_as, unsigned
from bnet.arrays import Floats, Ints
from bnet.engine.batch.lookups import Shifts

_LEAST_LOG = -700  # Below it, a subnormal would slow every product.


def _look_up(
    entries: Floats, width: Any, places: Ints, shifts: Shifts, by_row: Floats, first: int
) -> None:
    for entry in range(len(places)):
        for row in range(len(shifts)):
            line = unsigned(places[entry] + shifts[row])
            entries[unsigned(entry * width + row)] = by_row[line, unsigned(first + row)]


@compiled_as(_look_up)
def look_up(
    entries: Floats, width: Any, places: Ints, shifts: Shifts, by_row: Floats, first: int
) -> None:
    """Fill a leaf, which has room for `width` rows, from each row's own table."""
    leaf = entries.reshape(-1, width)[:, : len(shifts)]
    leaf[:] = by_row[places[:, None] + shifts, first + np.arange(len(shifts))]


def _put_back(
    entries: Floats, width: Any, places: Ints, shifts: Shifts, by_row: Floats, first: int, by: float
) -> None:
    for row in range(len(shifts)):
        for entry in range(len(places)):
            line = unsigned(places[entry] + shifts[row])
            by_row[line, unsigned(first + row)] = by * entries[unsigned(entry * width + row)]


@compiled_as(_put_back)
def put_back(
    entries: Floats, width: Any, places: Ints, shifts: Shifts, by_row: Floats, first: int, by: float
) -> None:
    """Write a leaf's entries, multiplied `by` a weight, to the places that they came from."""
    leaf = entries.reshape(-1, width)[:, : len(shifts)]
    by_row[places[:, None] + shifts, first + np.arange(len(shifts))] = by * leaf


def _find_peaks(logarithms: Floats, peaks: Floats) -> None:
    block = len(peaks)
    for row in range(block):
        peaks[row] = -np.inf
    for at in range(0, len(logarithms), block):
        for row in range(block):
            peaks[row] = max(peaks[row], logarithms[unsigned(at + row)])
    for row in range(block):
        peaks[row] = peaks[row] if peaks[row] > -np.inf else 0.0


@compiled_as(_find_peaks)
def find_peaks(logarithms: Floats, peaks: Floats) -> None:
    """Each row's largest entry, or 0 if all are minus infinity, so that it can be subtracted."""
    logarithms.reshape(-1, len(peaks)).max(axis=0, out=peaks)
    peaks[peaks == -np.inf] = 0.0


def _take_off_peaks(entries: Floats, peaks: Floats, keeps_logs: bool, log_totals: Floats) -> None:
    for row in range(len(log_totals)):
        log_totals[row] += peaks[row]
    for start in range(0, len(entries), len(peaks)):
        for row in range(len(log_totals)):
            at = unsigned(start + row)
            entries[at] -= peaks[row]
            if not keeps_logs:
                entries[at] = math.exp(entries[at]) if entries[at] > _LEAST_LOG else 0.0


@compiled_as(_take_off_peaks)
def take_off_peaks(entries: Floats, peaks: Floats, keeps_logs: bool, log_totals: Floats) -> None:
    """Each row's largest entry becomes 1, and goes into its total instead."""
    leaf = entries.reshape(-1, len(peaks))[:, : len(log_totals)]
    log_totals += peaks[: len(log_totals)]
    leaf -= peaks[: len(log_totals)]
    if not keeps_logs:
        leaf[:] = np.exp(np.where(leaf > _LEAST_LOG, leaf, -np.inf))
