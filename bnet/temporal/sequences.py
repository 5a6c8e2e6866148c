"""From the rows of a frame to slices: sorted by sequence and time, and end to end."""

from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Ints
from bnet.budget import check_memory
from bnet.data.dataset import Dataset
from bnet.data.pairing import Columns
from bnet.data.spelling import as_number, is_blank
from bnet.errors import DataError, ModelError
from bnet.imports import library
from bnet.labels import Name, plain

_SLACK = 1e-3  # of a step, which rounding may account for


class Clock(NamedTuple):
    """The columns that say where a row belongs. See `TemporalNetwork.filter`."""

    by: Name | None = None
    time: Name | None = None
    every: Any = None

    def others(self, data: Dataset, columns: Columns, variables: Collection[Name]) -> Columns:
        """The user's ``columns=``, with these two set aside unless they are variables too."""
        if columns is not None and not isinstance(columns, Mapping):
            return columns
        own = [name for name in (self.by, self.time) if name is not None and name not in variables]
        aside: dict[Any, Any] = {data.columns[data.position(name)]: None for name in own}
        return aside | dict(columns or {}) or None


class Sequences:
    """The slices of a dataset's sequences, each followed by `extra` empty ones."""

    def __init__(self, data: Dataset, clock: Clock, extra: int = 0) -> None:
        self.data, self.clock, self.extra = data, clock, extra
        if data.weights is not None:
            raise ModelError("The rows of a sequence take no weights. Repeat whole sequences.")
        if clock.every is not None and clock.time is None:
            raise ModelError("every= is the step of the column in time=, so it needs that too.")
        owner, self.labels = np.zeros(len(data), np.int8), list[Any]([None] if len(data) else [])
        if clock.by is not None:
            owner, self.labels = _sequence_numbers(data, clock.by)
        self._at: Any = slice(len(data))  # the slice of each row
        if clock.by is None and clock.time is None:
            lengths = np.full(len(self.labels), len(data))
        else:
            times = self._times(owner) if len(data) else np.zeros(0, np.int64)
            lengths = np.zeros(len(self.labels), np.int64)
            np.maximum.at(lengths, owner, times + 1)
        self.lengths: Ints = lengths + min(extra, 2**40)
        self.slices = int(self.lengths.sum())
        check_memory(64 * self.slices, f"A series of {self.slices:,} slices", "Take longer steps")
        self.starts: Ints = self.lengths.cumsum() - self.lengths
        if clock.by is not None or clock.time is not None:
            self._at = self.starts[owner] + times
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

    def held(self, name: Name, column: NDArray[Any]) -> NDArray[Any]:
        """A constant's column, with each sequence's one value in all of its slices."""
        whole: NDArray[Any] = self.greatest(column)
        if (differs := is_seen(column) & (column != whole)).any():
            raise DataError(
                f"{name!r} is constant, but changes within the sequence of "
                f"{self.row_name(int(differs.argmax()))}. Correct it, or move its node to step=."
            )
        return whole

    def row_name(self, at: int) -> str:
        """The last row up to a slice, as a message names it."""
        slices = self.gathered(np.arange(self.slices))
        return self.data.frame.row_name(int(np.where(slices <= at, slices, -1).argmax()))

    def _times(self, owner: NDArray[Any]) -> Ints:
        """Each row's slice within its sequence."""
        error = None
        for stamps, every in _scales(self.data, self.clock):
            order = np.lexsort((stamps, owner))
            is_next = np.diff(owner[order]) == 0
            try:
                steps = self._steps(order, is_next, np.diff(stamps[order]) * is_next, every)
            except DataError as uneven:
                error = error or uneven
                continue
            sums, times = np.append(0, steps.cumsum()), np.empty(len(order), np.int64)
            times[order] = sums - np.maximum.accumulate(sums * np.append(True, ~is_next))
            return times
        assert error is not None
        raise error

    def _steps(self, order: Ints, is_next: Any, gaps: NDArray[Any], every: Any) -> Ints:
        if self.clock.time is None or not is_next.any():
            return np.asarray(is_next, np.int64)
        name = self.data.frame.row_name

        def pair(marks: Any) -> str:
            rows = order[marks.argmax() :][:2].tolist()
            one, other = map(
                self.data.frame.as_lists([self.data.position(time)])[0].__getitem__, rows
            )
            return f"{name(rows[0])} is at {one} and {name(rows[1])} at {other}"

        time = self.clock.time
        if (repeats := is_next & (gaps == 0)).any():
            way_out = "Merge such rows" + ", or name the column of sequences in by=" * (
                self.clock.by is None
            )
            raise DataError(f"The column {time!r} repeats a time: {pair(repeats)}. {way_out}.")
        ratios = gaps / (gaps[is_next].min() if every is None else every)
        steps: Ints = np.rint(np.minimum(ratios, 2**40)).astype(np.int64)
        is_odd = (abs(ratios - steps) > _SLACK) | (steps < 1) | ((steps > 1) & (every is None))
        if (is_odd := is_odd & is_next).any():
            shortest = pair(is_next & (gaps == gaps[is_next].min()))
            cause = f", but {shortest}" if every is None else f", and every={self.clock.every!r}"
            raise DataError(
                f"The steps of {time!r} are uneven: {pair(is_odd)}{cause}. If slices were skipped, "
                "round the times to a step and pass it as every=. To take each row as one slice, "
                "sort the rows and leave out time=."
            )
        return steps


def is_seen(column: Any) -> Any:
    """Which of some codes or numbers are no gaps."""
    return column >= 0 if column.dtype.kind == "i" else ~np.isnan(column)


def _gap(column: NDArray[Any]) -> float:
    return -1 if column.dtype.kind == "i" else np.nan


def _values(data: Dataset, name: Name) -> tuple[NDArray[Any], list[Any]]:
    """The values in a column that may have no gaps, and the place among them of each row."""
    codes, values, _ = data.distinct(data.position(name))
    _refuse_gaps(data, name, np.array([*map(is_blank, values), True])[codes])
    used, codes = np.unique(codes, return_inverse=True)
    return codes, [values[at] for at in used.tolist()]


def _refuse_gaps(data: Dataset, name: Name, gaps: NDArray[Any]) -> None:
    if gaps.any():
        row = data.frame.row_name(int(gaps.argmax()))
        raise DataError(f"The column {name!r} has no value in {row}. Fill it in, or drop the row.")


def _sequence_numbers(data: Dataset, by: Name) -> tuple[NDArray[Any], list[Any]]:
    codes, values = _values(data, by)
    labels = [each.strip() if isinstance(each, str) else each for each in values]
    number = {label: at for at, label in enumerate(dict.fromkeys(labels))}
    return np.array([number[label] for label in labels], np.int64)[codes], list(number)


def _scales(data: Dataset, clock: Clock) -> Iterator[tuple[NDArray[Any], Any]]:
    """The times as numbers, with the step. Dates may be even as instants, days or months."""
    if clock.time is None:
        yield np.arange(len(data)), None
        return
    if (numbers := data.frame.numbers(data.position(clock.time))) is None:
        codes, values = _values(data, clock.time)
        if hasattr(values[0], "ordinal"):  # pandas' periods
            values = [each.ordinal for each in values]
        if isinstance(values[0], int | float | str) and None not in map(as_number, values):
            numbers = np.array(list(map(as_number, values)))[codes]
    if numbers is not None:
        _refuse_gaps(data, clock.time, ~np.isfinite(numbers))
        every = plain(clock.every)
        if every is not None and not (isinstance(every, int | float) and 0 < every < np.inf):
            raise ModelError(f"every= must be a positive number for these times, not {every!r}.")
        yield numbers.astype(np.float64 if numbers.dtype.kind == "f" else np.int64), every
        return
    pd = library("pandas")
    try:
        stamps = pd.Index(values)
        if stamps.dtype.kind != "m":
            stamps = pd.to_datetime(stamps, format="ISO8601")
        every = None if clock.every is None else pd.Timedelta(clock.every).value
    except (ValueError, TypeError):
        raise DataError(
            f"The column {clock.time!r} must hold numbers or dates, and every= a step such as "
            f'"1D". Its first value is {values[0]!r}. Convert it with pandas.to_datetime.'
        ) from None
    if every is not None and every < 1000:
        raise ModelError(f'For dates, every= is a step such as "1D", not {clock.every!r}.')
    yield stamps.as_unit("ns").asi8[codes], every
    if stamps.dtype.kind == "M":
        yield stamps.tz_localize(None).as_unit("ns").asi8[codes], every
        if every is None and (stamps.is_month_end.all() or stamps.day.nunique() == 1):
            yield np.asarray(12 * stamps.year + stamps.month, np.int64)[codes], None
