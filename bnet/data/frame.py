"""What the reader asks of any table. `frames` and `matrices` have the kinds that users bring."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Codes, Floats, Ints
from bnet.budget import current_limits, format_bytes
from bnet.data.distinct import Distinct, numbers_among, only_used
from bnet.errors import TooLargeError
from bnet.labels import Label, Name, States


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
        self._converted: dict[int, NDArray[Any] | None] = {}

    @abstractmethod
    def numbers(self, position: int) -> NDArray[Any] | None:
        """A column of numbers, with NaN for nulls. None for text, booleans, categories and such."""

    def _as_numbers(self, position: int, objects: Any) -> NDArray[Any] | None:
        """The `numbers` of a column of Python objects, which are slow to convert."""
        if position not in self._converted:
            self._converted[position] = numbers_among(np.asarray(objects))
        return self._converted[position]

    @abstractmethod
    def distinct(self, position: int) -> Distinct:
        """The distinct values of a column of any type."""

    @abstractmethod
    def as_lists(self, positions: Sequence[int]) -> list[list[Any]]:
        """Some columns as Python values, which is the quickest way to read a few rows."""

    def is_ordered(self, position: int) -> bool:
        """Whether a column has a categorical type that is marked as ordered."""
        return False

    def is_reordering(self, series: Any) -> bool:
        """Whether a pandas series has this frame's index, in another order."""
        return False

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

    def original(self) -> Any:
        """What makes this frame again."""
        return self.native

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

    def is_ordered(self, position: int) -> bool:
        return self._whole.is_ordered(position)

    def as_lists(self, positions: Sequence[int]) -> list[list[Any]]:
        rows = self.native.tolist()
        return [[cells[row] for row in rows] for cells in self._whole.as_lists(positions)]

    def matrix(self, positions: Sequence[int]) -> Any:
        matrix = self._whole.matrix(positions)
        return None if matrix is None else matrix[self.native]

    def matrix_type(self) -> np.dtype[Any] | None:
        return self._whole.matrix_type()

    def original(self) -> Any:
        return self

    def row_name(self, row: int) -> str:
        return self._whole.row_name(self.native.item(row))
