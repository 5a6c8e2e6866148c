"""Where each row of a frame belongs: in which sequence, and in which slice of that."""

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Ints
from bnet.data.dataset import Dataset
from bnet.data.pairing import Columns
from bnet.data.spelling import as_number, is_blank
from bnet.errors import DataError, ModelError
from bnet.imports import library
from bnet.labels import Name, plain

_SLACK = 1e-3  # of a step, which rounding may account for
_STEPS = (
    'For dates, a step is one of pandas\' offsets, such as "7D", "MS" (months) or "B" (weekdays)'
)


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

    def owners(self, data: Dataset) -> tuple[NDArray[Any], list[Any]]:
        """The number of each row's sequence, and the label of each sequence."""
        if self.by is None:
            return np.zeros(len(data), np.int8), [None] * bool(len(data))
        codes, values = _values(data, self.by)
        labels = [each.strip() if isinstance(each, str) else each for each in values]
        number = {label: at for at, label in enumerate(dict.fromkeys(labels))}
        return np.array([number[label] for label in labels], np.int64)[codes], list(number)

    def times(self, data: Dataset, owner: NDArray[Any]) -> Ints:
        """Each row's slice within its sequence, on the first scale that makes the steps even."""
        errors = []
        for stamps, every in _scales(data, self):
            order = np.lexsort((stamps, owner))
            is_next = np.diff(owner[order]) == 0
            try:
                steps = self._steps(data, order, is_next, np.diff(stamps[order]) * is_next, every)
            except DataError as uneven:
                errors.append(uneven)
                continue
            sums, times = np.append(0, steps.cumsum()), np.empty(len(order), np.int64)
            times[order] = sums - np.maximum.accumulate(sums * np.append(True, ~is_next))
            return times
        raise errors[0]

    def _steps(self, data: Dataset, order: Ints, is_next: Any, gaps: Any, every: Any) -> Ints:
        """The slices from each row in `order` to the next, if that `is_next` in its sequence."""
        if (time := self.time) is None or not is_next.any():
            return np.asarray(is_next, np.int64)

        def first_pair(marks: Any) -> str:
            one, other = order[marks.argmax() :][:2].tolist()
            (cells,), name = data.frame.as_lists([data.position(time)]), data.frame.row_name
            return f"{name(one)} is at {cells[one]} and {name(other)} at {cells[other]}"

        if (repeats := is_next & (gaps == 0)).any():
            or_else = ", or name the column of sequences in by=" if self.by is None else ""
            raise DataError(
                f"The column {time!r} repeats a time: {first_pair(repeats)}. "
                f"Merge such rows{or_else}."
            )
        shortest = gaps[is_next].min()
        ratios = gaps / (shortest if every is None else every)
        steps: Ints = np.rint(np.minimum(ratios, 2**40)).astype(np.int64)
        is_odd = (abs(ratios - steps) > _SLACK) | (steps < 1) | ((steps > 1) & (every is None))
        if (is_odd := is_odd & is_next).any():
            usual = first_pair(is_next & (gaps == shortest))
            cause = f"but {usual}" if every is None else f"and every={self.every!r}"
            raise DataError(
                f"The steps of {time!r} are uneven: {first_pair(is_odd)}, {cause}. If slices were "
                f"skipped, round the times to a step and pass it as every=. {_STEPS}. To take "
                "each row as one slice, sort the rows and leave out time=."
            )
        return steps


def _values(data: Dataset, name: Name) -> tuple[NDArray[Any], list[Any]]:
    """Each row's place among a column's values, and those by their first rows. It has no gaps."""
    codes, values, _ = data.distinct(data.position(name))
    _refuse_gaps(data, name, np.array([*map(is_blank, values), True])[codes])
    codes, used = library("pandas").factorize(codes)
    return codes, [values[at] for at in used.tolist()]


def _refuse_gaps(data: Dataset, name: Name, gaps: NDArray[Any]) -> None:
    if gaps.any():
        row = data.frame.row_name(int(gaps.argmax()))
        raise DataError(f"The column {name!r} has no value in {row}. Fill it in, or drop the row.")


def _scales(data: Dataset, clock: Clock) -> Iterator[tuple[NDArray[Any], Any]]:
    """The times as numbers, with the step."""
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
            raise ModelError(
                f"For numbers and periods, every= is a positive number, not {every!r}."
            )
        yield numbers.astype(np.float64 if numbers.dtype.kind == "f" else np.int64), every
        return
    pd = library("pandas")
    try:
        if type(values[0]) is datetime and values[0].tzinfo:
            # To Python, times an hour apart are equal if the clocks went back between them.
            (cells,) = data.frame.as_lists([data.position(clock.time)])
            codes, values = pd.Index(cells).factorize()
        stamps = pd.Index(values)
        if stamps.dtype.kind != "m":
            stamps = pd.to_datetime(stamps, format="ISO8601")
    except (ValueError, TypeError):
        raise DataError(
            f"The column {clock.time!r} must hold numbers or dates. Its first value is "
            f"{values[0]!r}. Convert it with pandas.to_datetime."
        ) from None
    for numbers, every in _date_scales(stamps, clock):
        yield np.asarray(numbers, np.int64)[codes], every


def _date_scales(stamps: Any, clock: Clock) -> list[tuple[Any, Any]]:
    """Distinct dates or durations as numbers, with the step. The likeliest scale comes first."""
    pd, is_dates = library("pandas"), stamps.dtype.kind == "M"
    local = stamps.tz_localize(None) if is_dates else stamps
    instants = [stamps.asi8, local.asi8]
    if clock.every is None:
        is_monthly = is_dates and (local.is_month_end.all() or local.day.nunique() == 1)
        months = [_months(local)] if is_monthly and _months(local).is_unique else []
        is_daily = is_dates and local.is_normalized
        return [(each, None) for each in (*months, *instants[is_daily:])]
    try:
        try:
            step = pd.tseries.frequencies.to_offset(clock.every)
        except (ValueError, TypeError):
            step = pd.Timedelta(clock.every)
        marks = pd.date_range("2001-01-01", periods=20, freq=step, unit="us")
        lengths, spans = np.unique(np.diff(marks.asi8)), np.unique(np.diff(_months(marks)))
        is_number = isinstance(plain(clock.every), int | float)
        if is_number or lengths.min() <= 0 or (len(lengths) > 1 and not is_dates):
            raise ValueError
    except (ValueError, TypeError, ZeroDivisionError):
        raise ModelError(f"every= cannot be {clock.every!r} here. {_STEPS}.") from None
    # A step has one length, or spans whole months, or else follows a calendar of its own.
    if len(lengths) == 1:
        length = np.timedelta64(lengths.item(), "us") / np.timedelta64(1, stamps.unit)
        return [(each, length) for each in instants]
    if len(spans) == 1 and spans.item():
        return [(_months(local), spans.item())]
    places = pd.date_range(local.min(), local.max(), freq=step.base).get_indexer(local)
    if places.min() < 0:
        raise DataError(
            f"The column {clock.time!r} holds {local[places.argmin()]}, which is not on the steps "
            f"of every={clock.every!r}. Move or drop that row, or choose another step."
        )
    return [(places, step.n)]


def _months(stamps: Any) -> Any:
    return 12 * stamps.year + stamps.month
