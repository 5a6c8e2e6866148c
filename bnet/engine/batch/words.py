"""The log probabilities of many texts, in one pass over a sparse matrix of counts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet._jit import Kernel, unsigned
from bnet.arrays import Floats, Ints

_LANES = 6  # sums that stay in registers
_Sums = tuple[float, float, float, float, float, float]


class WordLogs:
    """The logarithms of a table of combinations x words, laid out word by word."""

    def __init__(self, probabilities: Floats) -> None:
        self._combinations = len(probabilities)
        # Lanes past the last combination read on into the next word, or this padding.
        self._logs = np.zeros(probabilities.size + _LANES)
        with np.errstate(divide="ignore"):
            np.log(probabilities.T, out=self._logs[:-_LANES].reshape(-1, len(probabilities)))

    def of(self, counts: Any, rows: Ints) -> Floats | None:
        """Combinations x some rows of a CSR matrix, or None if a count is not a valid one."""
        totals = np.empty((self._combinations, len(rows)))
        add = _add_words.for_work(totals.size * len(counts.data) / max(1, len(counts.indptr) - 1))
        is_valid = add(self._logs, counts.indptr, counts.indices, counts.data, rows, totals)
        return totals if is_valid else None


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


_add_words = Kernel(add_words, "the probabilities of texts", allocates=False, reorders=True)
