"""Loops over a whole table, each with the NumPy call that the plain tier makes in its place."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from bnet._jit import compiled_as, unsigned
from bnet.arrays import Floats, Ints

_Loop = TypeVar("_Loop", bound=Callable[..., Any])

_SHORT = 24  # entries, for which a Python loop beats a NumPy call


def _or_numpy(call: Callable[..., Any]) -> Callable[[_Loop], _Loop]:
    """The loop's first two arguments are a count and an array."""

    def choosing(loop: _Loop) -> _Loop:
        @wraps(loop)
        def plain(count: int, array: Any, *others: Any) -> Any:
            if count < _SHORT:
                return loop(count, array, *others)
            return call(count, np.asarray(array), *others)

        return compiled_as(loop)(cast(_Loop, plain))

    return choosing


@_or_numpy(lambda count, places, start, by: np.add(places[:count], by, places[start:][:count]))
def copy_shifted(count: int, places: Ints, start: int, by: int) -> None:
    """Repeat the first places from `start` on, each moved by so much."""
    for entry in range(count):
        places[unsigned(start + entry)] = places[entry] + by


@_or_numpy(lambda count, table, values, places: np.take(values, places[:count], out=table))
def take(count: int, table: Floats, values: Floats, places: Ints) -> None:
    """Fill a table with the values at some places."""
    for entry in range(count):
        table[entry] = values[unsigned(places[entry])]


@_or_numpy(
    lambda count, places, values, least: np.greater(
        np.take(values, places[:count]), least, places[:count]
    )
)
def mark_above(count: int, places: Ints, values: Floats, least: float) -> None:
    """Replace each place by 1 if its value is above `least`, and else by 0."""
    for entry in range(count):
        places[entry] = values[unsigned(places[entry])] > least


@_or_numpy(
    lambda count, places, words, mask: np.bitwise_and(
        np.take(words, places[:count]), mask, places[:count]
    )
)
def take_bits(count: int, places: Ints, words: Ints, mask: int) -> None:
    """Replace each place by the bits of its word that are in `mask`."""
    for entry in range(count):
        places[entry] = words[unsigned(places[entry])] & mask


def _unite_at_once(count: int, allowed: Ints, given: Ints, live: int, dead: int) -> tuple[int, int]:
    given, own = np.asarray(given)[:count], allowed[:count] & live
    is_live = (given & dead == 0) & (own != 0)
    return int(np.bitwise_or.reduce(own[is_live])), int(np.bitwise_or.reduce(given[is_live]))


@_or_numpy(_unite_at_once)
def unite_live_rows(
    count: int, allowed: Ints, given: Ints, live: int, dead: int
) -> tuple[int, int]:
    """The union of each word, over the rows that allow a `live` bit and are given no `dead` one."""
    all_own = all_given = 0
    for row in range(count):
        own, parents = allowed[row] & live, given[row]
        own = 0 if parents & dead else own
        all_own |= own
        all_given |= parents if own else 0
    return all_own, all_given


def _pack_at_once(count: int, words: Ints, values: Floats, bits: int) -> None:
    words[:] = (np.reshape(values, (len(words), -1))[:, :bits] > 0) @ (1 << np.arange(bits))


@_or_numpy(_pack_at_once)
def pack_bits(count: int, words: Ints, values: Floats, bits: int) -> None:
    """Make a word of each row of the values, with a bit for each of its first ones above zero."""
    width = count // len(words)
    for row in range(len(words)):
        word = 0
        for bit in range(bits):
            word |= int(values[unsigned(row * width + bit)] > 0) << bit
        words[row] = word


def _fold_at_once(count: int, marks: Ints, start: int) -> bool:
    folded = marks[start : start + count]
    marks[:count] |= folded
    return bool(folded.any())


@_or_numpy(_fold_at_once)
def fold_marks(count: int, marks: Ints, start: int) -> bool:
    """Add the marks from `start` on to the first ones, and say whether there were any."""
    found = 0
    for entry in range(count):
        mark = marks[unsigned(start + entry)]
        found |= mark
        marks[entry] |= mark
    return found != 0
