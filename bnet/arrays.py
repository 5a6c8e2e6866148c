"""The types of arrays that pass between the layers, and how states are coded in them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Codes = NDArray[np.signedinteger[Any]]
"""For each row the position of its state, or the number of its group. Negative if it has none."""


def code_type(count: int) -> type[np.signedinteger[Any]]:
    """The narrowest integer type that holds the numbers up to `count`, and negative ones."""
    if count < 2**15:
        return np.int8 if count < 2**7 else np.int16
    return np.int32 if count < 2**31 else np.int64


def combination_codes(codes: Sequence[Codes], sizes: Sequence[int], rows: int) -> Codes:
    """Each row's place in a flat table over some variables, the last of which changes fastest.

    This is `numpy.ravel_multi_index` in the narrowest integers, which makes it a few vector steps.
    """
    if not len(codes):
        return np.zeros(rows, np.int8)
    places, cells = codes[0].copy(), sizes[0]
    for states, size in zip(codes[1:], sizes[1:], strict=True):
        cells *= size
        places = places.astype(code_type(max(cells, size)), copy=False)
        places *= size
        places += states
    return places
