"""Flags: columns of numbers read as on or off. A sparse matrix stays sparse."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bnet.data.dataset import Dataset
from bnet.data.matrices import cells_of, with_cells
from bnet.errors import ModelError


def flags_in(data: Dataset, positions: Sequence[int], threshold: float | None) -> tuple[Any, Any]:
    """Which cells of some columns are above the threshold, and which are gaps, if any are.

    Without a threshold, all must be 0 or 1.
    """
    matrix = data.numbers(positions)
    if not isinstance(matrix, np.ndarray):
        if threshold is not None and threshold < 0:
            raise ModelError("With binarize below 0, every zero of a sparse matrix would be on.")
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
    cells = cells_of(matrix)
    if threshold is None and (is_bad := (cells != 0) & (cells != 1) & (cells == cells)).any():
        why = "With binarize=None, a Bernoulli feature must be 0 or 1"
        raise data.refusal(matrix, is_bad, positions, why)
    has_gaps = cells.dtype.kind == "f" and np.isnan(cells.min(initial=0))
    gaps = with_cells(matrix, np.isnan(cells)) if has_gaps else None
    return with_cells(matrix, cells > (threshold or 0)), gaps
