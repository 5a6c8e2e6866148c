"""From the rows of a frame to slices: sorted by sequence and time, and end to end."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Ints
from bnet.budget import check_memory
from bnet.data.dataset import Dataset
from bnet.errors import DataError, ModelError
from bnet.labels import Name
from bnet.temporal.clock import Clock

_MANY = 20  # slices in which a column could have changed, and did not, before it is a constant


class Sequences:
    """The slices of a dataset's sequences, each followed by `extra` empty ones."""

    def __init__(self, data: Dataset, clock: Clock, extra: int = 0) -> None:
        self.data, self.clock, self.extra = data, clock, extra
        if data.weights is not None:
            raise ModelError("The rows of a sequence take no weights. Repeat whole sequences.")
        if clock.every is not None and clock.time is None:
            raise ModelError("every= is the step of the column in time=, so it needs that too.")
        if isinstance(clock.by, list):
            raise ModelError(f"by= names one column, not {clock.by!r}. Join several into one.")
        owner, self.labels = clock.owners(data)
        is_in_order = (clock.by is None and clock.time is None) or not len(data)
        lengths = np.full(len(self.labels), len(data) if is_in_order else 0)
        if not is_in_order:
            times = clock.times(data, owner)
            np.maximum.at(lengths, owner, times + 1)
        self.lengths: Ints = lengths + min(extra, 2**40)
        self.slices = int(self.lengths.sum())
        check_memory(64 * self.slices, f"A series of {self.slices:,} slices", "Take longer steps")
        self.starts: Ints = self.lengths.cumsum() - self.lengths
        self._at: Any = slice(len(data)) if is_in_order else self.starts[owner] + times
        """The slice of each row."""
        self.time: Ints = np.arange(self.slices)
        """Of each slice, from 0 in each sequence."""
        if len(self.labels) > 1:
            self.time -= self.starts.repeat(self.lengths)
        steps = np.arange(-extra * bool(self.labels), 0)
        self.ahead: Ints = np.add.outer(self.starts + self.lengths, steps)
        """Sequences x extra slices."""

    def spans(self) -> Iterator[tuple[int, int]]:
        """The first slice of each sequence, and its end."""
        return pairwise([*self.starts.tolist(), self.slices])

    def spread(self, column: NDArray[Any]) -> NDArray[Any]:
        """A column of codes or numbers by slice, with gaps where no row is."""
        found = np.full(self.slices, _gap(column), column.dtype)
        found[self._at] = column
        return found

    def gathered(self, by_slice: NDArray[Any]) -> Any:
        """An array by the frame's rows."""
        return by_slice[self._at]

    def earlier(self, column: NDArray[Any], lag: int) -> NDArray[Any]:
        """A column as it was some slices before, with gaps at the start of each sequence."""
        if not lag:
            return column
        return np.where(self.time < lag, _gap(column), np.roll(column, lag))

    def greatest(self, column: NDArray[Any]) -> Any:
        """A column with each sequence's greatest value in all of its slices."""
        return np.fmax.reduceat(column, self.starts).repeat(self.lengths) if len(column) else column

    def never_changes(self, position: int) -> bool:
        """Whether a column differs between sequences alone, or is recorded only at their starts."""
        if self.clock.by is not None and position == self.data.position(self.clock.by):
            return True
        if len(self.labels) < 2:
            return False
        numbers = self.data.frame.numbers(position)  # Bins would hide small changes.
        cells = self.data.at(position, "categorical").values if numbers is None else numbers * 1.0
        seen = is_seen(column := self.spread(cells))
        whole = self.greatest(column)
        held = seen if seen[self.time > 0].any() else is_seen(whole)
        repeats = held.sum() - is_seen(whole[self.starts]).sum()
        return bool(repeats >= _MANY and np.ptp(column[seen]) and (column == whole)[seen].all())

    def held(self, name: Name, column: NDArray[Any]) -> NDArray[Any]:
        """A constant's column, with each sequence's one value in all of its slices."""
        whole: NDArray[Any] = self.greatest(column)
        if (differs := is_seen(column) & (column != whole)).any():
            mend = "Name the column of sequences in by=" if self.clock.by is None else "Correct it"
            raise DataError(
                f"{name!r} is constant, but changes within the sequence of "
                f"{self.row_name(int(differs.argmax()))}. {mend}, or leave {name!r} out of "
                "constant=."
            )
        return whole

    def row_name(self, at: int) -> str:
        """The last row up to a slice, as a message names it."""
        slices = self.gathered(np.arange(self.slices))
        return self.data.frame.row_name(int(np.where(slices <= at, slices, -1).argmax()))


def is_seen(column: Any) -> Any:
    """Which of some codes or numbers are no gaps."""
    return column >= 0 if column.dtype.kind == "i" else ~np.isnan(column)


def _gap(column: NDArray[Any]) -> float:
    return -1 if column.dtype.kind == "i" else np.nan
