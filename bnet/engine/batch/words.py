"""Sums of a number for each word of a text, such as its log probability, over many texts."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bnet._jit import Kernel, compiled_as, unsigned
from bnet.arrays import Floats, Ints

Selection = slice | Ints
"""Some rows. A slice has a start and a stop."""

_LANES = 6  # sums that stay in registers
_CACHED_CELLS = 2**16
_TERMS_PER_TURN = 8  # that NumPy adds while plain Python takes one turn of a loop
_NO_COUNT = "A count is negative or not finite."
_Sums = tuple[float, float, float, float, float, float]


class WordSums:
    """`terms` is combinations x words. Every answer is combinations x rows."""

    def __init__(self, terms: Floats) -> None:
        self._terms = terms

    @classmethod
    def of_logarithms(cls, probabilities: Floats) -> Self:
        """Sums that are log probabilities."""
        sums = cls(probabilities)
        logs = sums._by_word[:-_LANES]  # In place, since fresh memory costs more than logarithms.
        with np.errstate(divide="ignore"):
            sums._terms = np.log(logs, out=logs).reshape(-1, len(probabilities)).T
        return sums

    def of_counts(self, counts: Any, rows: Selection) -> Floats:
        """For some rows of an array or a CSR matrix. A cell that is no count is a ValueError."""
        if not isinstance(counts, np.ndarray):
            numbers = np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows
            return self._of_entries(counts.indptr, counts.indices, counts.data, numbers)
        counts, (finite, never) = counts[rows], self._split
        sums = np.empty((len(finite), len(counts)))
        for start in range(0, len(counts), step := 1 + _CACHED_CELLS // max(1, counts.shape[1])):
            block, own = counts[start : start + step], sums[:, start : start + step]
            if block.dtype.kind != "u" and not _are_counts(block):
                raise ValueError(_NO_COUNT)
            own[:] = finite @ block.astype(np.float64, copy=False).T
            if never is not None:
                own[never @ block.T > 0] = -np.inf
        return sums

    def of_words(self, words: NDArray[Any]) -> Floats:
        """For an array with the words of a text in each row."""
        starts = np.arange(0, words.size + 1, words.shape[1], dtype=words.dtype)
        ones = np.ones(words.size, np.uint8)
        return self._of_entries(starts, words.ravel(), ones, np.arange(len(words)))

    def _of_entries(self, starts: Any, words: Any, counts: Any, rows: Ints) -> Floats:
        sums = np.empty((len(self._terms), len(rows)))
        terms = sums.size * len(counts) / max(1, len(starts) - 1)
        add = _add_words.for_work(terms / _TERMS_PER_TURN)
        if not add(self._by_word, starts, words, counts, rows, sums):
            raise ValueError(_NO_COUNT)
        return sums

    @cached_property
    def _split(self) -> tuple[Floats, Floats | None]:
        """The terms with 0 in place of -inf, which a count of 0 cannot multiply, and its places."""
        never = self._terms == -np.inf
        return (
            (np.where(never, 0, self._terms), 1.0 * never) if never.any() else (self._terms, None)
        )

    @cached_property
    def _by_word(self) -> Floats:
        # Lanes past the last combination read on into the next word, or this padding.
        terms = np.zeros(self._terms.size + _LANES)
        terms[:-_LANES].reshape(-1, len(self._terms))[:] = self._terms.T
        return terms


def _are_counts(cells: NDArray[Any]) -> bool:
    is_finite = cells.dtype.kind != "f" or cells.max(initial=0) < np.inf
    return bool(is_finite and cells.min(initial=0) >= 0)


def add_words(
    logs: Floats,
    starts: NDArray[Any],
    words: NDArray[Any],
    counts: NDArray[Any],
    rows: Ints,
    totals: Floats,
) -> bool:
    for at in range(len(rows)):
        for first in range(0, len(totals), _LANES):
            sums = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
            for entry in range(unsigned(starts[rows[at]]), unsigned(starts[rows[at] + 1])):
                count = counts[entry]
                if 0 < count < np.inf:
                    place = unsigned(words[entry] * np.int64(len(totals)) + first)
                    sums = _added(sums, np.float64(count), logs, place)
                elif count != 0:
                    return False
            for lane in range(min(_LANES, len(totals) - first)):
                totals[first + lane, at] = sums[lane]
    return True


def _added(sums: _Sums, count: float, logs: Floats, place: int) -> _Sums:
    return (
        sums[0] + count * logs[place],
        sums[1] + count * logs[place + unsigned(1)],
        sums[2] + count * logs[place + unsigned(2)],
        sums[3] + count * logs[place + unsigned(3)],
        sums[4] + count * logs[place + unsigned(4)],
        sums[5] + count * logs[place + unsigned(5)],
    )


@compiled_as(add_words)
def _add_words_at_once(
    logs: Floats,
    starts: NDArray[Any],
    words: NDArray[Any],
    counts: NDArray[Any],
    rows: Ints,
    totals: Floats,
) -> bool:
    lengths = starts[rows + 1] - starts[rows]
    owners = np.arange(len(rows)).repeat(lengths)
    entries = np.arange(len(owners)) + (starts[rows + 1] - lengths.cumsum()).repeat(lengths)
    if not _are_counts(counts[entries]):
        return False
    is_counted = counts[entries] > 0
    owners, entries = owners[is_counted], entries[is_counted]
    counts, places = counts[entries], words[entries] * np.int64(len(totals))
    for combination, total in enumerate(totals):
        total[:] = np.bincount(owners, counts * logs[places + combination], len(rows))
    return True


_add_words = Kernel(
    _add_words_at_once, "the probabilities of texts", allocates=False, reorders=True
)
