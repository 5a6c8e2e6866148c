"""NumPy arrays and CSR matrices, rows by columns: as frames, and as blocks of numbers."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.data.distinct import Distinct, distinct_in_array, distinct_in_neighbours, in_native_order
from bnet.data.frame import Frame
from bnet.errors import DataError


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
        cells = self.native[:, position]
        if cells.dtype == object:
            return self._as_numbers(position, cells)
        return cells if cells.dtype.kind in "iuf" else None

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


def cells_of(matrix: Any) -> Any:
    """The cells that a block stores."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def first_row(matrix: Any) -> Any:
    """The first row of a block, with its zeros."""
    return (matrix if isinstance(matrix, np.ndarray) else matrix[:1].toarray())[0]


def with_cells(matrix: Any, cells: Any) -> Any:
    """A block like this one, with others in place of its `cells_of`. Booleans become 0 and 1."""
    cells = cells.view(np.uint8) if cells.dtype == bool else cells
    if isinstance(matrix, np.ndarray):
        return cells
    from scipy.sparse import csr_array

    return csr_array((cells, matrix.indices, matrix.indptr), matrix.shape)


def computable(matrix: Any) -> Any:
    """A block that every kernel takes: no booleans, long doubles or foreign byte order."""
    if matrix.dtype.kind == "b":
        return with_cells(matrix, cells_of(matrix))
    if matrix.dtype.char in "eg" or not matrix.dtype.isnative:
        return with_cells(matrix, cells_of(matrix).astype(np.float64))
    return matrix
