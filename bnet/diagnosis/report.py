"""What the results of a diagnosis share: they print as a ranked table and convert to pandas."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from bnet.errors import UnknownNameError
from bnet.imports import library
from bnet.labels import Name
from bnet.printing import TextTable

if TYPE_CHECKING:
    import pandas as pd

_Row = TypeVar("_Row")


class Report(ABC):
    """A table, with the most important row first, under a few sentences."""

    @abstractmethod
    def _sentences(self) -> list[str]: ...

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

    def __repr__(self) -> str:
        return "\n".join([*self._sentences(), str(self._text_table())])

    def _repr_html_(self) -> str:
        from html import escape

        lines = "<br>".join(map(escape, self._sentences()))
        return f'<p class="tex2jax_ignore mathjax_ignore">{lines}</p>{self._text_table().html()}'

    def _text_table(self) -> TextTable:
        shown = list(islice(self._cells(), TextTable.MOST_ROWS))
        return TextTable(self._header(), shown, len(self))


class Ranking(Report, Mapping[Any, _Row]):
    """A report that is also a mapping to its rows, in the order of their rank."""

    def __init__(self, rows: Mapping[Any, _Row], what: str) -> None:
        self._rows = rows
        self._what = what

    def __getitem__(self, key: Name) -> _Row:
        if key not in self._rows:
            raise UnknownNameError.among(key, self._rows, self._what)
        return self._rows[key]

    def __contains__(self, key: object) -> bool:
        return key in self._rows

    def __iter__(self) -> Iterator[Any]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


def rank(value: float) -> float:
    """A key that sorts the largest first, and under which rounding errors do not break a tie."""
    return -float(f"{value:.10g}")
