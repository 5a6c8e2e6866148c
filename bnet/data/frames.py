"""Data frames: how to get at their cells, and how to give results back in the same kind."""

import sys
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Codes, Floats
from bnet.data.distinct import Distinct, distinct_in_array, distinct_in_arrow, distinct_in_polars
from bnet.data.frame import Frame
from bnet.data.matrices import ArrayFrame, SparseFrame
from bnet.data.spelling import EXACT_FLOATS
from bnet.errors import DataError
from bnet.imports import library
from bnet.labels import Label, Name, States, plain


def as_frame(data: Any, *, is_kept: bool = True) -> Frame:
    """The wrapper for a frame, a matrix, or what `pandas.DataFrame` makes a frame of."""
    if isinstance(data, np.ndarray) and data.dtype.names is None:
        return ArrayFrame(data)
    if hasattr(type(data), "tocsr"):
        return SparseFrame(data)
    if isinstance(data, Frame):
        return data
    nw = library("narwhals")
    pd = library("pandas")
    if isinstance(data, pd.DataFrame):
        # The columns of one that is kept are read later, and must not follow the user's changes.
        return PandasFrame(data.copy(deep=False) if is_kept else data)
    if isinstance(data, Mapping | list | tuple | np.ndarray):
        try:
            return PandasFrame(pd.DataFrame(data), data)
        except (TypeError, ValueError) as error:
            raise DataError(f"This {type(data).__name__} does not make a table: {error}") from None
    if (arrow := sys.modules.get("pyarrow")) and isinstance(data, arrow.RecordBatch):
        data = arrow.table(data)
    try:
        frame = nw.from_native(data, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise DataError(f"Rename or drop the columns that share a name. {error}") from None
    if isinstance(frame, nw.DataFrame):
        return ColumnarFrame(frame)
    if hasattr(data, "compute") or hasattr(data, "collect"):
        method = "compute" if hasattr(data, "compute") else "collect"
        raise DataError(f"This needs the data in memory. Call the lazy frame's .{method}() first.")
    raise DataError(
        f"Data must be a pandas, Polars or Arrow frame or a 2-D array, not a {type(data).__name__}."
        " Read a file with pandas.read_csv first."
    )


class PandasFrame(Frame):
    """A pandas frame. Results keep its index. `source` is what it was made of here, if so."""

    _WORTH_A_COPY = 16  # columns, where fewer are quicker fetched one by one

    def __init__(self, frame: Any, source: Any = None) -> None:
        super().__init__(frame, tuple(map(plain, frame.columns.tolist())))
        self._source = source
        self._fetched: dict[int, Any] = {}

    def _series(self, position: int) -> Any:
        if position not in self._fetched:  # On a short frame, fetching is most of the work.
            frame, name = self.native, self.names[position]
            found = frame[name] if frame.columns.is_unique else frame.iloc[:, position]
            self._fetched[position] = found
        return self._fetched[position]

    def numbers(self, position: int) -> NDArray[Any] | None:
        cells = self._series(position)
        dtype = cells.dtype
        if dtype.type in (np.object_, Decimal):
            return self._as_numbers(position, cells)
        if dtype.kind not in "iuf":
            return None
        # Widened, a float32 on the edge of a bin may fall on its other side.
        width = np.float32 if getattr(dtype, "numpy_dtype", None) == np.float32 else float
        is_plain = isinstance(dtype, np.dtype)
        found: NDArray[Any] = (
            cells.to_numpy() if is_plain else cells.to_numpy(width, na_value=np.nan)
        )
        return found

    def is_ordered(self, position: int) -> bool:
        dtype = self._series(position).dtype
        return bool(getattr(getattr(dtype, "pyarrow_dtype", dtype), "ordered", False))

    def is_reordering(self, series: Any) -> bool:
        own = self.native.index
        if self._source is not None or not isinstance(series, library("pandas").Series):
            return False
        is_alike = len(own) == len(series) and not own.equals(series.index)
        return is_alike and bool(series.index.isin(own).all())

    def distinct(self, position: int) -> Distinct:
        import pandas as pd

        cells = self._series(position).array
        if isinstance(cells, pd.Categorical):
            levels = cells.categories  # NumPy spells a float32 as it was typed.
            values = list(levels.to_numpy()) if levels.dtype.kind == "f" else levels.tolist()
            return Distinct(cells.codes, values, is_declared=True)
        if isinstance(cells, pd.arrays.ArrowExtensionArray):
            return distinct_in_arrow(cells.__arrow_array__())
        if isinstance(cells, pd.arrays.NumpyExtensionArray):
            array = np.asarray(cells)
            if self._source is not None and may_be_rounded(array):
                array = pd.DataFrame(self._source, dtype=object).iloc[:, position].to_numpy()
            return distinct_in_array(array)
        codes, values = cells.factorize()
        return Distinct(codes, list(values))

    def as_lists(self, positions: Sequence[int]) -> list[list[Any]]:
        if len(positions) == 1:
            return [self._series(positions[0]).tolist()]
        # Taking a row is quicker, and beside text its cells are not cast to a common type.
        if self.rows == 1 and self.names and isinstance(self.native.iat[0, 0], str):
            row = self.native.iloc[0].tolist()
            return [[plain(row[position])] for position in positions]
        columns = self.native.to_numpy(object).T.tolist()
        return [columns[position] for position in positions]

    def matrix(self, positions: Sequence[int]) -> Any:
        is_narrow = len(positions) < min(len(self.names), self._WORTH_A_COPY)
        if is_narrow or self.matrix_type() is None:
            return None
        return self._part(self._array, positions)

    def matrix_type(self) -> np.dtype[Any] | None:
        kinds = {each.kind if isinstance(each, np.dtype) else "O" for each in self.types}
        is_uniform = kinds == {"b"} or kinds <= {"i", "u", "f"}
        return np.result_type(*self.types) if kinds and is_uniform else None

    @cached_property
    def types(self) -> set[Any]:
        """The columns' dtypes."""
        return set(self.native.dtypes.tolist())

    @cached_property
    def _array(self) -> Any:
        return np.asarray(self.native)

    def original(self) -> Any:
        columns = () if self._source is None else self.native.items()
        is_lossy = any(may_be_rounded(cells.to_numpy()) for _, cells in columns)
        return self._source if is_lossy else self.native

    def table(self, values: Floats, names: Sequence[Label]) -> Any:
        import pandas as pd

        return pd.DataFrame(values, self.native.index, _index_of(*names).view(), copy=False)

    def series(self, values: Floats, name: Name) -> Any:
        import pandas as pd

        return pd.Series(values, self.native.index, name=name, copy=False)

    def labels(self, codes: Codes, states: States, name: Name) -> Any:
        import pandas as pd

        return self.series(pd.Categorical.from_codes(codes, list(states)), name)

    def row_name(self, row: int) -> str:
        label = plain(self.native.index[row])
        return f"row {row}" if str(label) == str(row) else f"row {row} (index {label!r})"


class ColumnarFrame(Frame):
    """A Polars or Arrow frame, or another that narwhals knows. Names in results are strings."""

    def __init__(self, frame: Any) -> None:
        super().__init__(frame.to_native(), tuple(frame.columns))
        self._frame = frame

    def numbers(self, position: int) -> NDArray[Any] | None:
        import narwhals as nw

        cells = self._frame.get_column(self.names[position])
        if cells.dtype == nw.Decimal:  # Arrow's own cast does not give the nearest float.
            return self._as_numbers(position, cells)
        if cells.dtype in (nw.Int128, nw.UInt128):  # NumPy has no such types.
            cells = cells.cast(nw.Float64)
        return cells.to_numpy() if cells.dtype.is_integer() or cells.dtype.is_float() else None

    def is_ordered(self, position: int) -> bool:
        # Only Arrow has the mark. An Enum is how Polars declares any levels, ordered or not.
        cells = self._frame.get_column(self.names[position]).to_native()
        return bool(getattr(getattr(cells, "type", None), "ordered", False))

    def distinct(self, position: int) -> Distinct:
        import narwhals as nw

        cells = self._frame.get_column(self.names[position])
        if cells.dtype.is_nested():
            raise TypeError(f"its type is {cells.dtype}")
        if cells.dtype in (nw.String, nw.Categorical, nw.Enum):
            if cells.implementation.is_polars():
                return distinct_in_polars(cells.to_native())
            if cells.implementation.is_pyarrow():
                return distinct_in_arrow(cells.to_native())
        numbers = self.numbers(position) if cells.dtype.is_integer() else None
        array = cells.to_numpy() if numbers is None else numbers
        # NumPy has no time zones, and no integers with nulls.
        is_zoned = getattr(cells.dtype, "time_zone", None) is not None
        if is_zoned or (cells.dtype.is_integer() and may_be_rounded(array)):
            array = np.array(cells.to_list(), object)
        return distinct_in_array(array)

    def as_lists(self, positions: Sequence[int]) -> list[list[Any]]:
        if len(positions) == 1:
            return [self._frame.get_column(self.names[positions[0]]).to_list()]
        columns = self._frame.to_dict(as_series=False)
        return [columns[self.names[position]] for position in positions]

    def table(self, values: Floats, names: Sequence[Label]) -> Any:
        import narwhals as nw

        texts = list(map(str, names))
        if len(set(texts)) < len(texts):
            texts = list(map(repr, names))
        columns = dict(zip(texts, np.ascontiguousarray(values.T), strict=True))
        return nw.from_dict(columns, backend=self._frame.implementation).to_native()

    def series(self, values: Floats, name: Name) -> Any:
        return self._new_series(values, name).to_native()

    def labels(self, codes: Codes, states: States, name: Name) -> Any:
        labels = states if len(set(map(type, states))) == 1 else map(str, states)
        rows = np.where(codes < 0, len(states), codes.astype(np.int64))
        return self._new_series([*labels, None], name)[rows].to_native()

    def _new_series(self, values: Any, name: Name) -> Any:
        import narwhals as nw

        return nw.new_series(str(name), values, backend=self._frame.implementation)


@lru_cache(maxsize=16, typed=True)
def _index_of(*labels: Label) -> Any:
    """Making an index takes three times as long as making a frame with it."""
    return library("pandas").Index(list(labels))


def may_be_rounded(cells: NDArray[Any]) -> bool:
    """Whether an array holds floats so large that the integers they came from have lost digits."""
    return cells.dtype == np.float64 and bool((abs(cells) >= EXACT_FLOATS).any())
