"""`CodedRows`: what the reader makes of any data, and what scoring and fitting start from."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np

from bnet.arrays import Codes, Floats
from bnet.between import Between
from bnet.data.column import Column
from bnet.data.kinds import Domain
from bnet.labels import Name


class CodedRows:
    """Rows as integers and floats: in the blocks `codes`, `values` and `counts`, or as `columns`.

    Either view is made when it is first asked for. So a block that came whole costs no object for
    each column, and columns that came one by one are not copied unless their block is needed.

    Parameters
    ----------
    discrete, codes
        Variables, and a line of codes for each: a 2-D array or a list. `MISSING` in a gap.
    continuous, values
        Variables, and their numbers, finite or NaN: rows by variables, or a list of columns.
    counts
        For each count variable, rows by words, as an array or a CSR matrix.
    domains
        Of all these variables, in the order of `columns`. The blocks do without them.
    rows
        How many there are, unless `codes` is an array and tells.
    stacked
        For a stack of a network's leaves, the block of all its variables. Only scoring reads it.
    """

    ranges: Mapping[int, Mapping[Name, Between]] = MappingProxyType({})
    """By row, the cells that hold a range. In `codes` they are gaps."""

    def __init__(
        self,
        discrete: tuple[Name, ...],
        codes: Codes | Sequence[Codes],
        continuous: tuple[Name, ...],
        values: Floats | Sequence[Floats],
        counts: Mapping[Name, Any] | None = None,
        domains: Mapping[Name, Domain] | None = None,
        rows: int = 0,
        stacked: Mapping[Any, Any] | None = None,
    ) -> None:
        self.discrete, self.continuous = discrete, continuous
        self.counts, self.domains = counts or {}, domains or {}
        self.rows: int = codes.shape[1] if isinstance(codes, np.ndarray) else rows
        self._lines, self._numbers, self.stacked = codes, values, stacked or {}

    @classmethod
    def of_blocks(
        cls, rows: int, stacked: Mapping[Any, Any], counts: Mapping[Name, Any] | None = None
    ) -> "CodedRows":
        """Rows that have only `stacked` blocks and `counts`."""
        return cls((), (), (), (), counts, None, rows, stacked)

    @cached_property
    def codes(self) -> Codes:
        """Discrete variables by rows."""
        return np.asarray(self._lines) if self.discrete else np.empty((0, self.rows), np.int8)

    @cached_property
    def values(self) -> Floats:
        """Rows by Gaussian variables."""
        if isinstance(self._numbers, np.ndarray):
            return np.asarray(self._numbers, np.float64)
        return np.array(self._numbers, np.float64).reshape(len(self.continuous), self.rows).T

    @cached_property
    def columns(self) -> dict[Name, Any]:
        """Each variable's `Column`, or its matrix of counts."""
        numbers = self.values.T if isinstance(self._numbers, np.ndarray) else self._numbers
        lines = dict(zip((*self.discrete, *self.continuous), (*self._lines, *numbers), strict=True))
        return {
            name: Column(name, lines[name], domain.states) if name in lines else self.counts[name]
            for name, domain in self.domains.items()
        }
