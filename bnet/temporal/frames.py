"""The methods of a temporal network, from a user's frame to answers in a frame."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.bins import Bins
from bnet.budget import check_memory
from bnet.data.coded import CodedRows
from bnet.data.dataset import as_dataset
from bnet.data.frames import ColumnarFrame
from bnet.data.pairing import Columns
from bnet.data.schema import Missing, Schema
from bnet.errors import DataError, ModelError, checked_count, listing
from bnet.imports import library
from bnet.labels import Name, States, as_names
from bnet.model.inference.sampling import Seed, generator
from bnet.temporal.clock import Clock
from bnet.temporal.moments import gaussian_beliefs
from bnet.temporal.readings import Readings, readings_of
from bnet.temporal.sampling import fill
from bnet.temporal.sequences import Sequences, is_seen
from bnet.temporal.series import Series
from bnet.temporal.slices import NeedsUnrolling
from bnet.temporal.template import Template
from bnet.temporal.unrolled import Unrolled, findings


class Frames:
    """A frame of sequences for a template. See `TemporalNetwork.filter` for the arguments."""

    def __init__(
        self,
        template: Template,
        hidden: Collection[Name],
        frame: Any,
        extra: int,
        /,
        *,
        by: Name | None = None,
        time: Name | None = None,
        every: Any = None,
        columns: Columns = None,
        unknown: str = "error",
        missing: Missing = None,
    ) -> None:
        self._template, self._hidden = template, hidden
        self._data, clock = as_dataset(frame), Clock(by, time, every)
        self._sequences = Sequences(self._data, clock, extra)
        self._renamed = list(columns.values()) if isinstance(columns, Mapping) else []
        self._schema = Schema(
            {name: node.domain for name, node in template.nodes.items()},
            columns=clock.others(self._data, columns, template.nodes),
            unknown=unknown,
            missing=missing,
            takes_ranges=True,
        )

    def beliefs(self, target: Name, smooths: bool) -> Any:
        """Each row's posterior."""
        states, beliefs = self._by_slice(target, smooths)
        return self._data.frame.table(self._sequences.gathered(beliefs), states)

    def forecast(self, target: Name) -> Any:
        """The posteriors in the extra slices."""
        pd, sequences, by = library("pandas"), self._sequences, self._sequences.clock.by
        if by is None and not len(self._data):
            raise DataError("A forecast needs a row to start from, though its cells may be empty.")
        self._refuse_unknown_times(target)
        index = pd.RangeIndex(1, sequences.extra + 1, name="step")
        if by is not None:
            index = pd.MultiIndex.from_product([sequences.labels, index], names=[by, "step"])
        states, beliefs = self._by_slice(target, smooths=False)
        ahead, frame = beliefs[sequences.ahead.ravel()], self._data.frame
        if not isinstance(frame, ColumnarFrame):
            return pd.DataFrame(ahead, index, list(states))
        if by is None:
            return frame.table(ahead, states)
        if taken := {by, "step"}.intersection(states):
            raise DataError(f"{listing(taken)} would name two columns. Use a pandas frame.")
        nw = library("narwhals")
        table = nw.from_native(frame.table(ahead, states))
        keys = nw.from_dict(index.to_frame().to_dict("list"), backend=table.implementation)
        return nw.concat([keys, table], how="horizontal").to_native()

    def log_likelihood(self) -> Any:
        """Each row's, given those before it."""
        logs = self._series().log_likelihoods()
        return self._data.frame.series(self._sequences.gathered(logs), "log_likelihood")

    def most_probable(self, variables: Name | Iterable[Name] | None) -> Any:
        """The states in each row."""
        lines, frame = self._template.lines, self._data.frame
        names = tuple(lines) if variables is None else as_names(variables)
        states = {name: self._template.states(name) for name in names}
        if not names:
            raise ModelError("most_probable needs a discrete variable. For others, use smooth.")
        codes = self._sequences.gathered(self._series(traced=names).traced())
        columns = {v: frame.labels(codes[:, lines[v]], states[v], v) for v in states}
        if hasattr(first := columns[names[0]], "iloc") or isinstance(first, np.ndarray):
            arrays = {name: getattr(each, "array", each) for name, each in columns.items()}
            return library("pandas").DataFrame(arrays, getattr(first, "index", None))
        nw = library("narwhals")
        wrapped = {
            str(name): nw.from_native(each, series_only=True) for name, each in columns.items()
        }
        return nw.from_dict(wrapped).to_native()

    def sample(self, seed: Seed) -> Any:
        """The rows, with every gap and hidden variable drawn from the posterior."""
        template, random = self._template, generator(seed)
        rows = self._rows(template.with_children)
        readings = readings_of(template, self._sequences, rows)
        series = Series(self._sequences, readings)
        readings = readings._replace(codes=series.traced(random))
        for kalman in series.filters:
            readings.numbers.update(kalman.drawn(random))
        columns = map(readings.cells, template.reach)
        cells = np.column_stack([np.where(is_seen(each), each, np.nan) for each in columns])
        frame = _drawn(template, cells, readings.time, random)
        for name, position in self._schema.binned.items():
            numbers = self._data.frame.numbers(position)
            if numbers is not None and frame[name].dtype.kind == "f":
                numbers = np.where(is_seen(rows.columns[name].values), numbers, np.nan)
                frame[name] = self._kept(name, numbers, frame[name].to_numpy())
        frame = frame.iloc[self._sequences.gathered(np.arange(len(cells)))]
        return frame.set_axis(getattr(self._data.frame.native, "index", range(len(frame))))

    def evidence(self) -> dict[Name, Any]:
        """The cells, by the names of an unrolled network."""
        if len(self._sequences.labels) > 1:
            raise DataError("An unrolled network holds one sequence. Take each in turn.")
        readings = self._readings(self._template.with_children)
        return findings(readings, 0, self._sequences.slices)

    def _by_slice(self, target: Name, smooths: bool) -> tuple[States, Floats]:
        """The columns of a variable's beliefs, and those."""
        template, node = self._template, self._template.node(target)
        if node.domain.is_discrete or target not in template.reach:
            return template.states(target), self._series(target).beliefs(smooths)
        given = self._sequences, self._readings([target])
        try:
            return ("mean", "std"), gaussian_beliefs(*given, target, smooths)
        except NeedsUnrolling:
            return ("mean", "std"), Unrolled(*given, target).beliefs(smooths)

    def _refuse_unknown_times(self, target: Name) -> None:
        """A forecast would average over the past's times, unless each follows from the last."""
        template, time = self._template, self._sequences.clock.time
        if time is not None and time in template.ancestors([template.node(target).variable]):
            parents = template.nodes[time].parents
            if all(template.parents[parent].variable != time for parent in parents):
                raise ModelError(
                    f"{target!r} depends on {time!r}, which a forecast does not advance. Add rows "
                    f"that hold the later values of {time!r}, and use filter."
                )

    def _kept(self, name: Name, numbers: Floats, drawn: Floats) -> Floats:
        """A binned variable by slice: the frame's own numbers, and draws only in its gaps."""
        given = self._sequences.spread(numbers)
        if self._template.role[name] == "constant":
            drawn = np.where(is_seen(whole := self._sequences.greatest(given)), whole, drawn)
        return np.where(is_seen(given), given, drawn)

    def _readings(self, asked: Iterable[Name]) -> Readings:
        return readings_of(self._template, self._sequences, self._rows(asked))

    def _rows(self, asked: Iterable[Name]) -> CodedRows:
        """A variable that is hidden needs no column, nor one asked for if another has one."""
        last = (node.variable for node in self._template.given["last"])
        optional = {*asked, *self._hidden, *last}.difference(self._renamed)
        absent = [name for name in optional if not self._data.spellings.matches(name)]
        rows = self._schema.read(self._data, absent)
        return rows if rows.columns else self._schema.read(self._data, self._hidden)

    def _series(self, asked: Any = None, traced: Collection[Name] = ()) -> Series | Unrolled:
        readings = self._readings(traced if asked is None else [asked])
        try:
            return Series(self._sequences, readings, asked, traced)
        except NeedsUnrolling:
            return Unrolled(self._sequences, readings, asked, traced)


def sample(template: Template, slices: int, sequences: int | None, seed: Seed) -> Any:
    """Sequences drawn from the prior."""
    slices = checked_count(slices, "slices", 0)
    count = 1 if sequences is None else checked_count(sequences, "sequences", 0)
    rows, width = slices * count, len(template.reach)
    check_memory(16 * rows * (width + 2), f"A sample of {rows:,} slices", "Draw it in parts")
    if sequences is not None and (taken := {"sequence", "time"} & template.nodes.keys()):
        raise ModelError(f"{min(taken)!r} would name two columns. Draw one sequence at a time.")
    time = np.tile(np.arange(slices), count)
    frame = _drawn(template, np.full((rows, width), np.nan), time, generator(seed))
    if sequences is not None:
        frame.insert(0, "time", time)
        frame.insert(0, "sequence", np.arange(count).repeat(slices))
    return frame


def _drawn(template: Template, cells: Floats, time: Any, random: np.random.Generator) -> Any:
    """A frame of some cells, once their gaps are drawn. Bins give numbers as a network's do."""
    fill(template, cells, time, random)
    pd, columns = library("pandas"), {}
    for name, column in zip(template.reach, cells.T, strict=True):
        if not (states := template.nodes[name].domain.states):
            columns[name] = column
        elif isinstance(states, Bins) and not states.is_labelled and states.spread.is_known:
            at = np.arange(len(time)) - time * (template.role[name] == "constant")
            columns[name] = states.numbers(name, column.astype(np.intp), random.random(len(at))[at])
        else:
            columns[name] = pd.Categorical.from_codes(column.astype(np.intp), list(states))
    return pd.DataFrame(columns)
