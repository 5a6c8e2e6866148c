"""Answers that cover many variables: all marginals, and a most probable assignment."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

from bnet.errors import UnknownNameError
from bnet.imports import library
from bnet.labels import Label, Name
from bnet.printing import TextTable

if TYPE_CHECKING:
    import pandas as pd


class Marginals(dict[Name, Any]):
    """Each variable's posterior, by name."""

    __slots__ = ()

    def to_pandas(self) -> "pd.DataFrame":
        """A frame with the columns variable, state and probability, for the discrete variables."""
        pd = library("pandas")
        rows = [
            (name, *entry)
            for name, posterior in self.items()
            if isinstance(posterior, Mapping)
            for entry in posterior.items()
        ]
        return pd.DataFrame(rows, columns=["variable", "state", "probability"])

    def __missing__(self, name: Name) -> Any:
        raise UnknownNameError.among(name, self, "a variable of the network")

    def __repr__(self) -> str:
        return str(self._text_table())

    def _repr_html_(self) -> str:
        return self._text_table().html()

    def _text_table(self) -> TextTable:
        shown = islice(self.items(), TextTable.MOST_ROWS)
        rows = [[name, posterior.summary()] for name, posterior in shown]
        return TextTable(["variable", "posterior"], rows, len(self))


class Assignment(Mapping[Name, Label]):
    """A state for each of some variables, and how probable they are together."""

    __slots__ = ("_log_evidence", "_log_joint", "_states")

    def __init__(
        self, states: dict[Name, Label], log_joint: float, log_evidence: float | Callable[[], float]
    ) -> None:
        self._states = states
        self._log_joint = log_joint
        self._log_evidence = log_evidence

    @property
    def probability(self) -> float:
        """P(these states | evidence)."""
        return math.exp(self.log_probability)

    @property
    def log_probability(self) -> float:
        """ln P(these states | evidence)."""
        # Two roundings of the same number can differ in the last digit.
        return min(self._log_joint - self._known_log_evidence(), 0.0)

    @property
    def log_joint(self) -> float:
        """ln P(these states, evidence)."""
        return self._log_joint

    def __getitem__(self, name: Name) -> Label:
        if name not in self._states:
            raise UnknownNameError.among(name, self._states, "a variable of this assignment")
        return self._states[name]

    def __contains__(self, name: object) -> bool:
        return name in self._states

    def __iter__(self) -> Iterator[Name]:
        return iter(self._states)

    def __len__(self) -> int:
        return len(self._states)

    def __repr__(self) -> str:
        return f"{self._text_table()}\n{self._caption()}"

    def _repr_html_(self) -> str:
        return f"{self._text_table().html()}<p>{self._caption()}</p>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Assignment, (self._states, self._log_joint, self._known_log_evidence())

    def _known_log_evidence(self) -> float:
        """It takes an elimination of its own, so it waits until someone asks."""
        known = self._log_evidence
        self._log_evidence = known = known() if callable(known) else known
        return known

    def _caption(self) -> str:
        if self.probability > 0:
            return f"probability {self.probability:.6g}"
        return f"probability exp({self.log_probability:.6g})"

    def _text_table(self) -> TextTable:
        shown = list(islice(self._states.items(), TextTable.MOST_ROWS))
        return TextTable(["variable", "state"], shown, len(self))
