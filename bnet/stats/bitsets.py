"""Counting one table, and its extension by each of many columns, 64 rows at a time.

Each state is a set of rows, one bit for each. The rows in a cell of a table are the intersection
of its states' sets, and their number is a count of bits, which processors do for many states at
once. The rows are sorted, so that a cell's rows lie in few words and the rest can be skipped. Time
still grows with the cells, so this is for small tables. `counts.tally` takes any.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bnet._jit import compiled_as, unsigned
from bnet.arrays import Codes, Floats, Ints

MOST_STATES = 64
_VECTOR = 32  # Words that one turn of a vectorised loop may take
_MOST_WORDS = 256  # In a block of rows, so that the sets of some hundred states stay in the cache.
_STATES = np.arange(MOST_STATES, dtype=np.int8)[:, None]


class Bitsets(NamedTuple):
    """Some columns' sets, twice over. A column's size is 0 if it is Gaussian or has many states.

    `by_state` has the axes block of rows, state and word; a column's states begin at `starts`.
    `by_word` has the axes block, word and state; they begin at `firsts`. It lacks the last state
    of a column without gaps, which has the rows that the other states leave.
    """

    by_state: Ints
    by_word: Ints
    starts: Ints
    firsts: Ints
    sizes: Ints


def bitsets_of(columns: Sequence[Codes], state_counts: Sequence[int]) -> Bitsets:
    """The sets of one or more columns. One with no states is not read."""
    sizes = np.array(state_counts, np.int64)
    sizes[sizes > MOST_STATES] = 0
    starts, rows = sizes.cumsum() - sizes, len(columns[0])
    blocks = -(-rows // (64 * _MOST_WORDS))
    width = _VECTOR * -(-rows // (64 * _VECTOR * blocks))
    octets = np.zeros((sizes.sum(), blocks * width * 8), np.uint8)
    gaps = [int(size > 0 and codes.min() < 0) for codes, size in zip(columns, sizes, strict=True)]
    order = _sorted_rows(columns, (sizes + gaps).tolist())
    counted: list[int] = []
    firsts = [0]
    for codes, start, size, gap in zip(columns, starts.tolist(), sizes.tolist(), gaps, strict=True):
        if size:
            is_in_state = codes.take(order) == _STATES[:size]
            octets[start : start + size, : -(-rows // 8)] = np.packbits(is_in_state, axis=1)
            counted += range(start, start + size - 1 + gap)
        firsts.append(len(counted))
    words = octets.view(np.int64).reshape(len(octets), blocks, width)
    by_state, by_word = words.transpose(1, 0, 2).copy(), words[counted].transpose(1, 2, 0).copy()
    return Bitsets(by_state, by_word, starts, np.array(firsts, np.int64), sizes)


def _sorted_rows(columns: Sequence[Codes], radixes: Sequence[int]) -> Ints:
    """An order that brings alike rows together, by as many columns as a radix sort takes."""
    key, bound = np.zeros(len(columns[0]), np.int16), 1
    for codes, radix in zip(columns, radixes, strict=True):
        if radix:
            if (bound := bound * radix) >= 2**15:
                break
            key *= radix
            key += codes
    return key.argsort(kind="stable")


def count_against(sets: Bitsets, family: Ints, others: Ints) -> Floats:
    """For kernels: the flat table of `family`, then again for each state of each of `others`.

    `others` are in rising order. The columns between them take time as well.
    """
    cells, tables = 1, 1
    for column in family:
        cells *= sets.sizes[column]
    for column in others:
        tables += sets.sizes[column]
    first = sets.firsts[others[0]] if len(others) else 0
    end = sets.firsts[others[-1] + 1] if len(others) else 0
    totals, shared = np.zeros(cells, np.int64), np.zeros((cells, end - first), np.int64)
    _add_up(sets, family, first, totals, shared)

    counts, table = np.empty((tables, cells)), 1
    for cell in range(cells):
        counts[0, cell] = totals[cell]
    for column in others:
        start, last = sets.firsts[column], table + sets.sizes[column] - 1
        for cell in range(cells):
            counts[last, cell] = totals[cell]
        for state in range(sets.firsts[column + 1] - start):
            for cell in range(cells):
                found = shared[cell, unsigned(start - first + state)]
                counts[last, cell] -= found  # Overwritten if the last state is counted too.
                counts[table + state, cell] = found
        table = last + 1
    return counts


def _add_up(sets: Bitsets, family: Ints, first: Any, totals: Ints, shared: Ints) -> None:
    """Count each cell's rows, and those that it shares with the states from `first` on."""
    rows = np.empty((len(totals), sets.by_state.shape[2]), np.int64)
    for block in range(len(sets.by_state)):
        _find_rows(sets, block, family, rows)
        _count_bits(rows, sets.by_word[block], first, totals, shared)


def _count_in_loops(rows: Ints, by_word: Ints, first: Any, totals: Ints, shared: Ints) -> None:
    occupied = np.empty(rows.shape[1], np.int64)
    for cell in range(len(totals)):
        total = found = 0
        for word in range(rows.shape[1]):
            total += _popcount(rows[cell, word])
        totals[cell] += total
        for word in range(rows.shape[1] if total and shared.size else 0):
            occupied[unsigned(found)] = word  # Listed first, as a branch would be mispredicted.
            found += int(rows[cell, word] != 0)
        for place in range(found):
            at = unsigned(occupied[place])
            bits = rows[cell, at]
            for state in range(shared.shape[1]):
                shared[cell, state] += _popcount(bits & by_word[at, unsigned(first + state)])


@compiled_as(_count_in_loops)
def _count_bits(rows: Ints, by_word: Ints, first: Any, totals: Ints, shared: Ints) -> None:
    states = by_word[:, first : first + shared.shape[1]].view(np.uint64)
    for cell, bits in enumerate(rows.view(np.uint64)):
        at = bits.nonzero()[0]
        totals[cell] += np.bitwise_count(bits).sum(dtype=np.int64)
        shared[cell] += np.bitwise_count(bits[at, None] & states[at]).sum(axis=0, dtype=np.int64)


def _find_rows(sets: Bitsets, block: int, family: Ints, rows: Ints) -> None:
    """Put each cell's set into a row of `rows`, splitting by one column after another."""
    cells = 1
    rows[0] = -1
    for place in range(len(family) - 1, -1, -1):
        column = family[place]
        for state in range(1, sets.sizes[column]):
            own = sets.by_state[block, sets.starts[column] + state]
            _intersect(rows[:cells], own, rows[state * cells : (state + 1) * cells])
        _keep(rows[:cells], sets.by_state[block, sets.starts[column]])
        cells *= sets.sizes[column]


def _intersect_in_loops(wholes: Ints, own: Ints, parts: Ints) -> None:
    for cell in range(len(wholes)):
        whole, part = wholes[cell], parts[cell]
        for word in range(len(own)):
            part[word] = whole[word] & own[word]


@compiled_as(_intersect_in_loops)
def _intersect(wholes: Ints, own: Ints, parts: Ints) -> None:
    np.bitwise_and(wholes, own, parts)


def _keep_in_loops(rows: Ints, own: Ints) -> None:
    """Apart from `_intersect`, whose loop would not be vectorised in place."""
    for cell in range(len(rows)):
        for word in range(len(own)):
            rows[cell, word] &= own[word]


@compiled_as(_keep_in_loops)
def _keep(rows: Ints, own: Ints) -> None:
    rows &= own


def _popcount(word: Any) -> int:
    """The population count. Compilers know these steps, and make one instruction of them."""
    bits = int(word)
    bits -= bits >> 1 & 0x5555555555555555
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333)
    bits = bits + (bits >> 4) & 0x0F0F0F0F0F0F0F0F
    return bits * 0x0101010101010101 >> 56 & 0xFF
