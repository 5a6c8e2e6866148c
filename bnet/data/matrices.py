"""Blocks of numbers, rows by columns, that are either a NumPy array or a CSR matrix."""

from typing import Any

import numpy as np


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
