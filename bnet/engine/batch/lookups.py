"""The arithmetic of looking up a table for a block of rows, as loops and in NumPy.

Row `row` of entry `entry` of a leaf belongs at ``places[entry] + shifts[row]`` of its table.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet._jit import compiled_as, unsigned
from bnet.arrays import Floats, Ints
from bnet.engine.run.execute import normalise
from bnet.engine.run.semirings import LOGARITHMS

Shifts = NDArray[np.uint32]


def _add_shifts(shifts: Shifts, codes: NDArray[np.int32], stride: Any, gap: int) -> None:
    for row in range(len(shifts)):
        shifts[row] += codes[row] * stride if codes[row] >= 0 else gap


@compiled_as(_add_shifts)
def add_shifts(shifts: Shifts, codes: NDArray[np.int32], stride: Any, gap: int) -> None:
    """Move each row by its code times the `stride`, or by `gap` if it has none."""
    shifts += np.where(codes >= 0, codes * stride, gap).astype(np.uint32)


def _multiply(
    entries: Floats, width: Any, places: Ints, shifts: Shifts, values: Floats, are_logs: bool
) -> None:
    for entry in range(len(places)):
        at, place = unsigned(entry * width), unsigned(places[entry])
        if are_logs:
            for row in range(len(shifts)):
                entries[at + unsigned(row)] += values[place + shifts[row]]
        else:
            for row in range(len(shifts)):
                entries[at + unsigned(row)] *= values[place + shifts[row]]


@compiled_as(_multiply)
def multiply(
    entries: Floats, width: Any, places: Ints, shifts: Shifts, values: Floats, are_logs: bool
) -> None:
    """Multiply a leaf, which has room for `width` rows, by the values that it looks up."""
    leaf = entries.reshape(-1, width)[:, : len(shifts)]
    (np.add if are_logs else np.multiply)(leaf, values[places[:, None] + shifts], leaf)


def _indicate(entries: Floats, width: Any, shifts: Shifts, gap: int, zero: float) -> None:
    for entry in range(len(entries) // width):
        at = unsigned(entry * width)
        for row in range(len(shifts)):
            fits = (shifts[row] == entry) | (shifts[row] == gap)
            entries[at + unsigned(row)] = entries[at + unsigned(row)] if fits else zero


@compiled_as(_indicate)
def indicate(entries: Floats, width: Any, shifts: Shifts, gap: int, zero: float) -> None:
    """Leave each row of a leaf over one variable only its own state, or all if it has a gap."""
    leaf = entries.reshape(-1, width)[:, : len(shifts)]
    leaf[(shifts != np.arange(len(leaf))[:, None]) & (shifts != gap)] = zero


def _weigh(entries: Floats, adjoint: Floats, semiring: int) -> None:
    for entry in range(len(entries)):
        if semiring == LOGARITHMS:
            entries[entry] += adjoint[entry]
        else:
            entries[entry] *= adjoint[entry]
    normalise(entries, semiring)


@compiled_as(_weigh)
def weigh(entries: Floats, adjoint: Floats, semiring: int) -> None:
    """Turn a leaf into the posterior of its variables, the row among them."""
    if semiring == LOGARITHMS:
        return _weigh(entries, adjoint, semiring)
    entries *= adjoint
    entries /= entries.sum() or 1.0


def _add_back(
    entries: Floats, width: Any, places: Ints, shifts: Shifts, counts: Floats, weight: float
) -> None:
    for row in range(len(shifts)):
        for entry in range(len(places)):
            place = unsigned(places[entry] + shifts[row])
            counts[place] += weight * entries[unsigned(entry * width + row)]


@compiled_as(_add_back)
def add_back(
    entries: Floats, width: Any, places: Ints, shifts: Shifts, counts: Floats, weight: float
) -> None:
    """Add a leaf's entries, times a weight, to the counts at the places that they came from."""
    leaf = entries.reshape(-1, width)[:, : len(shifts)]
    np.add.at(counts, (places[:, None] + shifts).ravel(), weight * leaf.ravel())


def _fill(entries: NDArray[Any], value: float) -> None:
    for entry in range(len(entries)):
        entries[entry] = value


@compiled_as(_fill)
def fill(entries: NDArray[Any], value: float) -> None:
    """Set every entry."""
    entries.fill(value)
