"""What the results of a diagnosis share: they print as a ranked table and convert to pandas."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from bnet.imports import library
from bnet.labels import Lookup, Name
from bnet.printing import Tabular, TextTable

if TYPE_CHECKING:
    import pandas as pd

_Row = TypeVar("_Row")


class Report(Tabular, ABC):
    """A table, with the most important row first, under a few sentences."""

    titles: Mapping[Name, str] = {}  # the network's, for pictures

    @abstractmethod
    def _header(self) -> Sequence[object]: ...

    @abstractmethod
    def _cells(self) -> Iterable[Sequence[object]]: ...

    @abstractmethod
    def __len__(self) -> int: ...

    def to_pandas(self) -> "pd.DataFrame":
        """The whole table as a frame, with the most important row first."""
        pd = library("pandas")
        return pd.DataFrame(list(self._cells()), columns=self._header())

    def _text_table(self) -> TextTable:
        return TextTable(self._header(), self._cells(), len(self))


class Ranking(Lookup[_Row], Report):
    """A report that is also a mapping to its rows, in the order of their rank."""


def rank(value: float) -> float:
    """A key that sorts the largest first, and under which rounding errors do not break a tie."""
    return -float(f"{value:.10g}")
