"""X as scikit-learn's users pass it, where that is not how the rest of bnet takes data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bnet.data.dataset import Dataset, as_dataset
from bnet.data.frames import PandasFrame, may_be_rounded
from bnet.data.matrices import SparseFrame
from bnet.errors import DataError


def as_table(given: Any) -> Dataset:
    """A dataset, in which a list of rows has no names and a mapping of single values is a row."""
    if type(given) is np.ndarray or sparse.issparse(given):
        return Dataset(given)
    if isinstance(given, pd.DataFrame):
        frame = PandasFrame(given)
        if set(map(type, frame.types)) != {pd.SparseDtype}:
            return Dataset(frame)
        if all(each.fill_value == 0 for each in frame.types):
            return Dataset(SparseFrame(given.sparse.to_coo(), tuple(frame.names)))
        given = given.sparse.to_dense()
    elif isinstance(given, list | tuple):
        given = given if given and isinstance(given[0], Mapping) else _as_array(given)
    elif isinstance(given, Mapping):
        given = [dict(given)] if all(map(pd.api.types.is_scalar, given.values())) else given
    elif hasattr(given, "__array__") and not hasattr(given, "columns"):
        given = np.asanyarray(given)
    return as_dataset(given)


def one_row(row: Any) -> Dataset:
    """The table of a mapping, a series, a flat list or array, or a table with one row."""
    if isinstance(row, Mapping | pd.Series):
        row = [dict(row)]
    elif sparse.issparse(row):
        row = row.reshape(1, -1) if row.ndim == 1 else row
    elif not hasattr(row, "columns") and np.ndim(row) == 1:
        row = [row]
    if len(table := as_table(row)) != 1:
        raise DataError(f"This takes one row, not {len(table):,}.")
    return table


def _as_array(rows: Sequence[Any]) -> Any:
    try:
        array = np.array(rows)
    except ValueError:
        raise DataError("The rows of X must all have the same length.") from None
    # NumPy would turn the numbers beside a text into text, and integers beside a float into floats.
    return np.array(rows, object) if array.dtype.kind in "US" or may_be_rounded(array) else array
