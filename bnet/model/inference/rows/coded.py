"""Unstacking and splitting coded rows."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from bnet.arrays import Floats, Ints, code_type
from bnet.data.coded import CodedRows
from bnet.labels import Name
from bnet.stats.counts import rows_by_group, stratify


def unstacked(data: CodedRows) -> CodedRows:
    """The same rows, with the variables of their `stacked` blocks by name."""
    if not data.stacked:
        return data
    discrete, codes, continuous, values = data.discrete, data.codes, data.continuous, data.values
    for stack, block in data.stacked.items():
        if (columns := stack.columns(block)).dtype.kind == "f":
            continuous, values = (*continuous, *stack.variables), np.hstack([values, columns.T])
        else:
            discrete, codes = (*discrete, *stack.variables), np.vstack([codes, columns])
    return CodedRows(discrete, codes, continuous, values, data.counts)


def some_rows(data: CodedRows, some: slice) -> CodedRows:
    """The rows from `some.start` to `some.stop`."""
    counts = {name: matrix[some] for name, matrix in data.counts.items()}
    stacked = {stack: stack.rows_of(block, some) for stack, block in data.stacked.items()}
    codes, values = data.codes[:, some], data.values[some]
    part = CodedRows(data.discrete, codes, data.continuous, values, counts, stacked=stacked)
    held = data.ranges.keys() & range(some.start, some.stop) if data.ranges else ()
    part.ranges = {row - some.start: data.ranges[row] for row in held}
    return part


def with_ranges(data: CodedRows) -> tuple[Name, ...]:
    """The variables that have a range in any row."""
    return tuple(dict.fromkeys(chain.from_iterable(data.ranges.values())))


def by_pattern(values: Floats, columns: Ints | None = None) -> list[Ints]:
    """Split the rows by which of some columns, or of all, are missing."""
    chosen = range(values.shape[1]) if columns is None else columns.tolist()
    gaps = [gap for column in chosen if (gap := np.isnan(values[:, column])).any()]
    if len(values) == 1 or not gaps:
        return [np.arange(len(values))]
    return rows_alike(gaps, [2] * len(gaps))


def rows_alike(columns: Sequence[Any], sizes: Sequence[int]) -> list[Ints]:
    """Split the rows by their codes in some columns. A column's codes are below its size."""
    codes = [np.asarray(each, code_type(size)) for each, size in zip(columns, sizes, strict=True)]
    return rows_by_group(stratify(codes, sizes, len(codes[0]))[0])
