"""A compiled loop for coding numbers, many times as fast as library calls.

A column of a network's data has a handful of distinct values, so a tiny hash table stays in the
fastest cache and almost never collides. A column with more than `MOST_VALUES` is given up. In the
plain tier every column is, and pandas does the job.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._jit import Kernel, compiled_as
from bnet.arrays import Ints

MOST_VALUES = 127
_SLOT_BITS = 10
_SLOTS = 1 << _SLOT_BITS
_SCRAMBLE = 0x61C8864680B583EB  # 2**64 over the square of the golden ratio: Fibonacci hashing
_CACHED_CELLS = 2**12
CELLS_PER_TURN = 40  # What a library call does in one turn of a plain Python loop.


class Seen(NamedTuple):
    """A hash table for each column. A count above `MOST_VALUES` means that it was given up."""

    keys: Ints
    codes: NDArray[np.int8]
    first_rows: Ints
    counts: Ints


def nothing_seen(columns: int) -> Seen:
    """Empty tables. An empty slot has the code -1, and a key whose home is another slot."""
    keys = np.zeros((columns, _SLOTS), np.int64)
    keys[:, 0] = 1
    first_rows = np.empty((columns, MOST_VALUES), np.int64)
    return Seen(keys, np.full(keys.shape, -1, np.int8), first_rows, np.zeros(columns, np.int64))


def _home(key: Any) -> Any:
    return np.uint64((key ^ key >> 32) * _SCRAMBLE) >> np.uint64(64 - _SLOT_BITS)


def _probe(seen: Seen, column: int, key: Any, row: int) -> Any:
    """The code of a key that is not in its home slot, which is added if new. -1 if it is full."""
    keys, codes, slot = seen.keys[column], seen.codes[column], np.int64(_home(key))
    while codes[slot] >= 0 and keys[slot] != key:
        slot = (slot + 1) % _SLOTS
    if codes[slot] < 0:
        new = seen.counts[column]
        seen.counts[column] += 1
        if new < MOST_VALUES:
            keys[slot], codes[slot], seen.first_rows[column, new] = key, new, row
    return codes[slot]


def _code_keys(block: Ints, start: int, seen: Seen, codes: NDArray[np.int8]) -> None:
    """Code a block of rows whose cells are equal where their 64 bits are."""
    rows, width = block.shape
    step = 1 + _CACHED_CELLS // width
    for first in range(0, rows, step):
        for column in range(width):
            if seen.counts[column] <= MOST_VALUES:
                cells = block[first : first + step, column]
                _code_run(cells, start + first, seen, column, codes[column, start + first :])


def _code_run(cells: Ints, start: int, seen: Seen, column: int, codes: NDArray[np.int8]) -> None:
    keys, known = seen.keys[column], seen.codes[column]
    for row in range(len(cells)):
        key = cells[row]
        slot = _home(key)
        if keys[slot] == key:
            codes[row] = known[slot]
        else:
            codes[row] = _probe(seen, column, key, start + row)
            if codes[row] < 0:
                return


@compiled_as(_code_keys)
def _give_up(block: Ints, start: int, seen: Seen, codes: NDArray[np.int8]) -> None:
    seen.counts[:] = MOST_VALUES + 1


CODE_KEYS = Kernel(_give_up, "the coding of numbers", allocates=False, hot=True)
