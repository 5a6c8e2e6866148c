"""Grouping rows by their combinations of states, and counting the rows in each group."""

from collections.abc import Iterable, Sequence
from math import prod

import numpy as np
from numpy.typing import NDArray

from bnet._jit import Kernel, compiled_as
from bnet.arrays import Codes, Floats, Ints, combination_codes

_LANES = 4
_ONES = np.ones(_LANES)
_ROWS_PER_TURN = 160  # What NumPy counts in one turn of a plain Python loop.


def stratify(codes: Sequence[Codes], sizes: Sequence[int], rows: int) -> tuple[Codes, int]:
    """For each row a number for its combination of states, and a bound on those numbers.

    The bound is at most the number of rows, however many combinations are possible. Some numbers
    below it may go unused.
    """
    if (bound := prod(sizes)) <= max(rows, 1):
        return combination_codes(codes, sizes, rows), bound
    groups, bound = np.zeros(rows, np.int64), 1
    for states, size in zip(codes, sizes, strict=True):
        if bound * size >= 2**62:
            groups, bound = _renumbered(groups)
        groups, bound = groups * size + states, bound * size
    return _renumbered(groups)


def mark_gaps(groups: Codes, codes: Iterable[Codes]) -> Codes:
    """Set `groups` to -1 in the rows where one of the `codes` is negative, and return it."""
    for states in codes:
        groups |= states >> (8 * states.itemsize - 1)  # The sign bit, in every place
    return groups


def tally(groups: Codes, size: int, weights: Floats | None = None) -> Floats:
    """The number, or total weight, of the rows in each of `size` groups. -1 is in none."""
    if weights is None and size < 2**15 and size * _LANES < len(groups):
        lanes = np.zeros((size + 1, _LANES), np.int64)
        _TALLY.for_work(len(groups) / _ROWS_PER_TURN)(np.ascontiguousarray(groups, np.int16), lanes)
        return lanes[1:] @ _ONES
    shifted = np.add(groups, 1, dtype=np.intp)
    return np.bincount(shifted, weights, size + 1)[1:].astype(np.float64)


def rows_by_group(groups: Codes, least: int = 1) -> list[NDArray[np.intp]]:
    """The rows of each group that has at least so many, in the order of the groups."""
    order = np.argsort(groups, kind="stable")
    bounds = np.flatnonzero(np.diff(groups[order], prepend=-1, append=-1))
    return [order[bounds[i] : bounds[i + 1]] for i in np.flatnonzero(np.diff(bounds) >= least)]


def _renumbered(groups: Codes) -> tuple[Codes, int]:
    found, numbers = np.unique(groups, return_inverse=True)
    return numbers, len(found)


def _tally(groups: NDArray[np.int16], counts: Ints) -> None:
    """Count group g in row g + 1. Neighbours use different lanes, so none waits for another."""
    whole = len(groups) // _LANES
    flat = counts.reshape(-1)
    for step in range(whole):
        for lane in range(_LANES):
            flat[np.uint64((groups[step * _LANES + lane] + 1) * _LANES + lane)] += 1
    for row in range(whole * _LANES, len(groups)):
        counts[groups[row] + 1, 0] += 1


@compiled_as(_tally)
def _tally_at_once(groups: NDArray[np.int16], counts: Ints) -> None:
    counts[:, 0] += np.bincount(groups + 1, minlength=len(counts))


_TALLY = Kernel(_tally_at_once, "the counting of rows", hot=True)
