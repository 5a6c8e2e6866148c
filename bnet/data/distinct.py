"""The one pass over a column's cells: which distinct values it has, and where.

Everything after it (labels, sorting, matching declared states) works on the few distinct values.
Text and objects are encoded by their own library, and numbers by `kernels`.
"""

from itertools import filterfalse
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Codes, code_type
from bnet.data import kernels
from bnet.data.column import MISSING, recoded
from bnet.data.spelling import is_blank, is_number
from bnet.imports import library

_BLOCK_CELLS = 2**17


class Distinct(NamedTuple):
    """For each row a position in `values`, or -1 for a null.

    `values` may repeat a value, and hold None for nulls too. `is_declared` marks the levels of a
    categorical type, which have an order and may be unused.
    """

    codes: Codes
    values: list[Any]
    is_declared: bool = False


def only_used(column: Distinct) -> Distinct:
    """The same, with None for the values that no row has, unless they are declared."""
    is_used = np.full(len(column.values) + 1, column.is_declared)
    is_used[column.codes] = True
    pairs = zip(column.values, is_used.tolist(), strict=False)
    return column._replace(values=[value if used else None for value, used in pairs])


def in_native_order(cells: NDArray[Any]) -> NDArray[Any]:
    """An array in this machine's byte order, which is all that pandas and the kernels read."""
    return cells if cells.dtype.isnative else cells.astype(cells.dtype.newbyteorder())


def numbers_among(cells: NDArray[Any]) -> NDArray[Any] | None:
    """An array of objects as floats, if it holds only numbers and gaps.

    Such are a database's decimals, and the columns of an array in which another has text.
    """
    if not is_number(next(filterfalse(is_blank, cells), None)):
        return None
    try:
        codes, values, _ = _factorized(cells)
        if not all(is_number(value) or is_blank(value) for value in values):
            return None
        return np.array([*(v if is_number(v) else np.nan for v in values), np.nan], float)[codes]
    except (TypeError, OverflowError):  # Reading it as labels names such a cell.
        return None


def distinct_in_array(cells: NDArray[Any]) -> Distinct:
    """The distinct values of a NumPy array of any type."""
    cells = in_native_order(cells)
    return distinct_in_neighbours(cells[:, None])[0] or _factorized(cells)


def distinct_in_neighbours(cells: NDArray[Any]) -> list[Distinct | None]:
    """The distinct values of those columns of a 2-D array that can be coded in one quick pass."""
    rows, width = cells.shape
    has_bits = cells.itemsize in (1, 2, 4, 8) and not cells.dtype.hasobject
    if not has_bits or not cells.size:
        return [None] * width
    seen, codes = kernels.nothing_seen(width), np.empty((width, rows), np.int8)
    step = 1 + _BLOCK_CELLS // width
    code = kernels.CODE_KEYS.for_work(cells.size / kernels.CELLS_PER_TURN)
    for start in range(0, rows, step):
        # Contiguous and 64 bits wide, so that the kernel is compiled for one type alone.
        keys = np.ascontiguousarray(cells[start : start + step].view(f"i{cells.itemsize}"), "i8")
        code(keys, start, seen, codes)
        if seen.counts.min() > kernels.MOST_VALUES:
            break
    return [
        Distinct(codes[at], _with_nulls_as_none(cells[seen.first_rows[at, :count], at]))
        if count <= kernels.MOST_VALUES
        else None
        for at, count in enumerate(seen.counts.tolist())
    ]


def distinct_in_arrow(cells: Any) -> Distinct:
    """The distinct values of an Arrow chunked array."""
    import pyarrow as pa

    is_declared = pa.types.is_dictionary(cells.type)
    chunks = cells.chunks if is_declared else [cells.dictionary_encode().combine_chunks()]
    # Arrow cannot join dictionaries that hold nulls, or that together outgrow their type of code.
    places: dict[Any, int] = {}
    parts, levels = [], None
    for chunk in chunks:
        if levels is None or not chunk.dictionary.equals(levels):
            levels = chunk.dictionary
            is_float = pa.types.is_floating(levels.type)  # NumPy spells a float32 as it was typed.
            own = levels.to_numpy(zero_copy_only=False) if is_float else levels.to_pylist()
            lookup = [places.setdefault(v if v == v else None, len(places)) for v in own]
        codes = chunk.indices.cast(pa.from_numpy_dtype(code_type(len(levels))))
        codes = codes.fill_null(MISSING) if codes.null_count else codes
        parts.append(recoded(codes.to_numpy(), [*lookup, MISSING], len(places)))
    codes = parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, np.int8), *parts])
    return Distinct(codes, list(places), is_declared)


def distinct_in_polars(cells: Any) -> Distinct:
    """The distinct values of a Polars series of text or of a categorical type."""
    import polars as pl

    if cells.dtype == pl.Categorical:
        # Its levels are shared between columns, so only those used count.
        codes, numbers, _ = distinct_in_array(cells.to_physical().to_numpy())
        if len(numbers) <= kernels.MOST_VALUES:
            firsts = np.array([(codes == code).argmax() for code in range(len(numbers))], np.uint32)
            return Distinct(codes, cells.gather(firsts).to_list())
        cells = cells.cast(pl.String)
    is_declared = cells.dtype == pl.Enum
    if not is_declared:
        cells = cells.cast(pl.Enum(cells.unique().drop_nulls()))
    values = cells.dtype.categories.to_list()
    codes = cells.to_physical().cast(pl.Int32).fill_null(MISSING).to_numpy()
    return Distinct(codes.astype(code_type(len(values))), values, is_declared)


def _factorized(cells: NDArray[Any]) -> Distinct:
    codes, found = library("pandas").factorize(cells)
    values = list(found)
    if cells.dtype == object and {0, 1}.intersection(values):
        # To pandas True is 1, and whichever comes first stands for both.
        values = [int(value) if isinstance(value, bool | np.bool_) else value for value in values]
        is_flag = np.fromiter(map({bool, np.bool_}.__contains__, map(type, cells)), bool)
        codes[is_flag] = len(values) + cells[is_flag].astype(bool)
        values += [False, True]
        return only_used(Distinct(codes.astype(code_type(len(values))), values))
    return Distinct(codes.astype(code_type(len(values))), values)


def _with_nulls_as_none(cells: NDArray[Any]) -> list[Any]:
    if cells.dtype.kind in "biu":
        return list(cells.tolist())
    codes, values, _ = _factorized(cells)
    return [None if code < 0 else values[code] for code in codes.tolist()]
