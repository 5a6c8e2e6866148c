"""An estimated effect."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from bnet.errors import counted
from bnet.graph.structure import braced
from bnet.imports import library
from bnet.labels import Name
from bnet.printing import Tabular, TextTable

_MOST_SHOWN = 5


class Interval(NamedTuple):
    """An estimate, and the ends of its interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, repr=False)
class Effect(Tabular):
    """The risk or mean if everyone were `treated`, and if everyone were a `control`.

    `ratio` is None unless both are surely of one sign. `adjusted` is None if the `formula` is not
    an adjustment. `lacking` says where one of the two exposures hardly occurs, so that the estimate
    there rests on a model. `cases` were used, and `dropped` more had a gap.
    """

    question: str
    treated: Interval
    control: Interval
    difference: Interval
    ratio: Interval | None
    level: float
    adjusted: tuple[Name, ...] | None
    formula: str
    method: str
    lacking: tuple[str, ...]
    cases: float
    dropped: float

    def to_pandas(self) -> Any:
        """A row for each of treated, control, difference and any ratio: value, low and high."""
        rows = self._intervals()
        return library("pandas").DataFrame(list(rows.values()), index=list(rows))

    def _intervals(self) -> dict[str, Interval]:
        names = "treated", "control", "difference", "ratio"
        return {name: found for name in names if (found := getattr(self, name))}

    def _sentences(self) -> list[str]:
        return [self.question]

    def _text_table(self) -> TextTable:
        found = self._intervals().items()
        rows = [[name, *(float(f"{x:.4g}") for x in each)] for name, each in found]
        return TextTable(["", "estimate", f"{100 * self.level:g}% from", "to"], rows)

    def _footnotes(self) -> list[str]:
        how = (
            f"By {self.formula}"
            if self.adjusted is None
            else f"Adjusted for {braced(self.adjusted)}"
        )
        lines = [f"{how}, with {self.method}, on {counted(round(self.cases), 'case')}."]
        if self.dropped:
            lines.append(f"Left out for a gap: {counted(round(self.dropped), 'case')}.")
        lines += self.lacking[:_MOST_SHOWN]
        if len(self.lacking) > _MOST_SHOWN:
            lines.append(f"See .lacking for {len(self.lacking) - _MOST_SHOWN:,} more.")
        return lines
