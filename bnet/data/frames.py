"""The kinds of frame: how to get at their cells, and how to give results back in the same kind."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet._jit import Floats, Ints
from bnet.budget import current_limits, format_bytes
from bnet.data.column import Codes
from bnet.data.distinct import (
    Distinct,
    distinct_in_array,
    distinct_in_arrow,
    distinct_in_neighbours,
    distinct_in_polars,
    in_native_order,
    only_used,
)
from bnet.data.spelling import EXACT_FLOATS
from bnet.errors import DataError, TooLargeError
from bnet.labels import Label, Name, States, plain


class Frame(ABC):
    """A user's table, `native`, with the `names` of its columns and its number of `rows`.

    Without names of their own, the `names` are a range. Results are arrays, unless the kind of
    frame has its own.
    """

    is_matrix = False
    """Whether it is one array or sparse matrix of numbers."""
    is_sparse = False

    def __init__(self, native: Any, names: range | tuple[Any, ...]) -> None:
        self.native = native
        self.names = names
        self.rows: int = native.shape[0]

    @abstractmethod
    def numbers(self, position: int) -> NDArray[Any] | None:
        """A column of a numeric type, with NaN for nulls. None for any other type."""

    @abstractmethod
    def distinct(self, position: int) -> Distinct:
        """The distinct values of a column of any type."""

    @abstractmethod
    def as_lists(self, positions: Sequence[int]) -> list[list[Any]]:
        """Some columns as Python values, which is the quickest way to read a few rows."""

    def matrix(self, positions: Sequence[int]) -> Any:
        """Some columns as one array or CSR matrix, if they are stored as such. Otherwise None."""
        return self._part(self.native, positions) if self.is_matrix else None

    def matrix_type(self) -> np.dtype[Any] | None:
        """The type of the `matrix` of all columns, if there is one."""
        return self.native.dtype if self.is_matrix else None

    def dense(self, positions: Sequence[int]) -> Any:
        """The `matrix` of some columns, with its zeros."""
        if not self.is_sparse:
            return self.matrix(positions)
        self.check_room(positions)
        return self.matrix(positions).toarray()

    def check_room(self, positions: Sequence[int]) -> None:
        """Refuse to fill in the zeros of more sparse columns than memory can hold."""
        if self.is_sparse and (needed := 8 * self.rows * len(positions)) > current_limits().memory:
            raise TooLargeError(
                f"As categorical or Gaussian variables, {len(positions):,} sparse columns need "
                f"{format_bytes(needed)}. Multinomial and Bernoulli features stay sparse."
            )

    def _part(self, whole: Any, positions: Sequence[int]) -> Any:
        is_whole = positions == range(len(self.names))
        return whole if is_whole else whole[:, np.asarray(positions, np.intp)]

    def table(self, values: Floats, names: Sequence[Label]) -> Any:
        """A frame of this kind from an array with one row for each row here."""
        return values

    def series(self, values: Floats, name: Name) -> Any:
        """A series of this kind from one number for each row."""
        return values

    def labels(self, codes: Codes, states: States, name: Name) -> Any:
        """A series of this kind from one position in `states`, or `MISSING`, for each row."""
        if len(set(map(type, states))) == 1 and codes.min(initial=0) >= 0:
            return np.array(states)[codes]
        return np.array([*states, None], object)[codes]

    def row_name(self, row: int) -> str:
        """A row as a message names it: ``row 2 (index 'c')``. Positions count from 0."""
        return f"row {row}"


def as_frame(data: Any) -> Frame:
    """The wrapper for a frame, a matrix, or what `pandas.DataFrame` makes a frame of."""
    if isinstance(data, np.ndarray) and data.dtype.names is None:
        return ArrayFrame(data)
    if hasattr(type(data), "tocsr"):
        return SparseFrame(data)
    if isinstance(data, Frame):
        return data
    import narwhals as nw
    import pandas as pd

    if isinstance(data, pd.DataFrame):
        # Columns are read later, and must not follow changes to the user's frame.
        return PandasFrame(data.copy(deep=False))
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


class SomeRows(Frame):
    """A frame as if it had only some of its rows. Errors name them as the whole frame does."""

    def __init__(self, whole: Frame, rows: Ints) -> None:
        super().__init__(rows, whole.names)
        self._whole, self.is_matrix, self.is_sparse = whole, whole.is_matrix, whole.is_sparse

    def numbers(self, position: int) -> NDArray[Any] | None:
        numbers = self._whole.numbers(position)
        return None if numbers is None else numbers[self.native]

    def distinct(self, position: int) -> Distinct:
        whole = self._whole.distinct(position)
        return only_used(whole._replace(codes=whole.codes[self.native]))

    def as_lists(self, positions: Sequence[int]) -> list[list[Any]]:
        rows = self.native.tolist()
        return [[cells[row] for row in rows] for cells in self._whole.as_lists(positions)]

    def matrix(self, positions: Sequence[int]) -> Any:
        matrix = self._whole.matrix(positions)
        return None if matrix is None else matrix[self.native]

    def matrix_type(self) -> np.dtype[Any] | None:
        return self._whole.matrix_type()

    def row_name(self, row: int) -> str:
        return self._whole.row_name(self.native.item(row))


class ArrayFrame(Frame):
    """A 2-D NumPy array, with columns named 0, 1, and so on."""

    _NEIGHBOURS = 64

    def __init__(self, array: NDArray[Any]) -> None:
        if type(array) is not np.ndarray:
            mask = np.ma.getmaskarray(array)
            array = np.where(mask, None, np.asarray(array, object)) if mask.any() else array  # type: ignore[call-overload]
        super().__init__(in_native_order(np.asarray(array)), _numbered(array))
        self.is_matrix = array.dtype.kind in "biuf"
        self._distinct: dict[int, Distinct | None] = {}

    def numbers(self, position: int) -> NDArray[Any] | None:
        return self.native[:, position] if self.native.dtype.kind in "iuf" else None

    def distinct(self, position: int) -> Distinct:
        # The cells of a row share their cache lines, so neighbouring columns come almost free.
        if position not in self._distinct and not self.native.flags.f_contiguous:
            first = position - position % self._NEIGHBOURS
            found = distinct_in_neighbours(self.native[:, first : first + self._NEIGHBOURS])
            self._distinct.update(enumerate(found, first))
        return self._distinct.get(position) or distinct_in_array(self.native[:, position])

    def as_lists(self, positions: Sequence[int]) -> list[list[Any]]:
        return list(self.native.take(np.asarray(positions, np.intp), axis=1).T.tolist())


class SparseFrame(Frame):
    """A SciPy sparse matrix. What it does not store is 0, and no gap."""

    is_matrix = is_sparse = True

    def __init__(self, matrix: Any, names: tuple[Any, ...] | None = None) -> None:
        super().__init__(matrix.tocsr(), names or _numbered(matrix))

    def numbers(self, position: int) -> NDArray[Any] | None:
        return self._column(position) if self.native.dtype.kind in "iuf" else None

    def distinct(self, position: int) -> Distinct:
        return distinct_in_array(self._column(position))

    def as_lists(self, positions: Sequence[int]) -> list[list[Any]]:
        return list(self.dense(positions).T.tolist())

    def _column(self, position: int) -> NDArray[Any]:
        stored = slice(*self._by_column.indptr[position : position + 2])
        cells = np.zeros(self.rows, self.native.dtype)
        np.add.at(cells, self._by_column.indices[stored], self._by_column.data[stored])
        return cells

    @cached_property
    def _by_column(self) -> Any:
        return self.native.tocsc()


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
        if cells.dtype.kind not in "iuf":
            return None
        is_plain = isinstance(cells.dtype, np.dtype)
        found: NDArray[Any] = (
            cells.to_numpy() if is_plain else cells.to_numpy(float, na_value=np.nan)
        )
        return found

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

    def table(self, values: Floats, names: Sequence[Label]) -> Any:
        import pandas as pd

        return pd.DataFrame(values, self.native.index, list(names), copy=False)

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
        if cells.dtype in (nw.Int128, nw.UInt128):  # NumPy has no such types.
            cells = cells.cast(nw.Float64)
        return cells.to_numpy() if cells.dtype.is_integer() or cells.dtype.is_float() else None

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
        array = numbers if (numbers := self.numbers(position)) is not None else cells.to_numpy()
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


def may_be_rounded(cells: NDArray[Any]) -> bool:
    """Whether an array holds floats so large that the integers they came from have lost digits."""
    return cells.dtype == np.float64 and bool((abs(cells) >= EXACT_FLOATS).any())


def _numbered(matrix: Any) -> range:
    """The names of the columns of a matrix, which must be one of real numbers or labels."""
    if matrix.ndim != 2:
        raise DataError(
            f"Data needs rows and columns, not the shape {matrix.shape}. Reshape your data with "
            "X.reshape(-1, 1) for one column, or X.reshape(1, -1) for one row; from a frame, take "
            "X[[column]] or X.iloc[[row]]. Turn texts into counts with scikit-learn's "
            "CountVectorizer."
        )
    if matrix.dtype.kind == "c":
        raise DataError("Complex data not supported: cells must hold real numbers or labels.")
    return range(matrix.shape[1])
