"""A coded column: the form in which every algorithm meets data."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Codes, code_type
from bnet.bins import Bins
from bnet.labels import Name, States

Kind = Literal["categorical", "gaussian", "binned"]

MISSING = -1
"""The code of a missing cell. As an index it picks the last entry of a table with one to spare."""


class Column:
    """One value for each row, read-only.

    Categorical: `values` are positions in `states`, or `MISSING`, contiguous and in the narrowest
    type that fits (int8 up to 127 states). Gaussian: `values` are float64, finite or NaN, perhaps
    a strided view, and `states` is empty. An ordinal column is a categorical one whose `states` are
    in a meaningful order.
    """

    def __init__(
        self, name: Name, values: NDArray[Any], states: States = (), is_ordinal: bool = False
    ) -> None:
        self.name = name
        self.values = values.view()
        self.values.flags.writeable = False
        self.states = states
        self.is_discrete = values.dtype.kind == "i"
        self.is_ordinal = is_ordinal

    @property
    def kind(self) -> Kind:
        """Either "categorical", "gaussian" or, if its states are `Bins`, "binned"."""
        if isinstance(self.states, Bins):
            return "binned"
        return "categorical" if self.is_discrete else "gaussian"

    @cached_property
    def has_gaps(self) -> bool:
        """Whether any cell is missing."""
        return not self.values.min(initial=0) >= (0 if self.is_discrete else -np.inf)

    def observed(self) -> NDArray[np.bool_]:
        """For each row, whether its cell is there."""
        return self.values >= 0 if self.is_discrete else ~np.isnan(self.values)

    def take(self, rows: Any) -> "Column":
        """The column of some rows, given as a mask, a slice or positions. The states stay."""
        values = np.ascontiguousarray(self.values[rows])
        return Column(self.name, values, self.states, self.is_ordinal)

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"<Column {self.name!r}: {len(self):,} rows, {self.states or self.kind}>"


def is_complete(columns: Sequence[Column]) -> NDArray[np.bool_]:
    """For each row, whether it has a cell in all of some columns."""
    return np.asarray(np.logical_and.reduce([column.observed() for column in columns]))


def sorted_rows(columns: Sequence[Column]) -> list[Column]:
    """The same rows in an order of their own, so that seeded draws do not depend on the user's."""
    order = np.lexsort([column.values for column in columns])
    return [column.take(order) for column in columns]


def recoded(codes: Codes, lookup: list[int], count: int) -> Codes:
    """``lookup[codes]``, in the type for `count` states. The last entry serves `MISSING`."""
    table = np.array(lookup, code_type(count))
    if lookup == [*range(len(lookup) - 1), MISSING]:
        return np.ascontiguousarray(codes, table.dtype)
    if codes.itemsize == table.itemsize == 1:
        # Several times as fast as indexing, which first widens the codes to 64 bits.
        translation = table[:-1].tobytes().ljust(256, table[-1:].tobytes())
        return np.frombuffer(codes.tobytes().translate(translation), np.int8)
    return table.take(codes)
