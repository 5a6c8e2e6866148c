"""Answers that cover many variables: all marginals, and a most probable assignment."""

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from bnet.errors import TooLargeError, UnknownNameError
from bnet.imports import library
from bnet.labels import Label, Lookup, Name
from bnet.printing import Tabular, TextTable

if TYPE_CHECKING:
    import pandas as pd


class Marginals(Tabular, dict[Name, Any]):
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

    def _text_table(self) -> TextTable:
        rows = ([name, posterior.summary()] for name, posterior in self.items())
        return TextTable(["variable", "posterior"], rows, len(self))


class Assignment(Tabular, Lookup[Label]):
    """A state for each of some variables, and how probable they are together.

    Both logarithms come without `log_scale`, a term that they share: an outlier's log density
    would round away their difference. `log_evidence` is None if it is too costly to work out.
    """

    def __init__(
        self,
        states: dict[Name, Label],
        log_joint: float,
        log_evidence: float | Callable[[], float] | None,
        log_scale: float = 0.0,
    ) -> None:
        super().__init__(states, "a variable of this assignment")
        self._log_joint, self._log_evidence, self._log_scale = log_joint, log_evidence, log_scale

    @property
    def probability(self) -> float:
        """P(these states | evidence)."""
        return math.exp(self.log_probability)

    @property
    def log_probability(self) -> float:
        """ln P(these states | evidence)."""
        if (log_evidence := self._known_log_evidence()) is None:
            raise TooLargeError(
                "The probability of the evidence needs more than the limits allow, and so does "
                "that of these states given it. Use .log_joint, or ask again under higher limits."
            )
        # Two roundings of the same number can differ in the last digit.
        return min(self._log_joint - log_evidence, 0.0)

    @property
    def log_joint(self) -> float:
        """ln P(these states, evidence)."""
        return self._log_joint + self._log_scale

    def __reduce__(self) -> tuple[Any, ...]:
        log_evidence = self._known_log_evidence()
        return Assignment, (self._rows, self._log_joint, log_evidence, self._log_scale)

    def _known_log_evidence(self) -> float | None:
        """It takes an elimination of its own, so it waits until someone asks."""
        if callable(known := self._log_evidence):
            try:
                self._log_evidence = known = known()
            except TooLargeError:
                return None
        return known

    def _text_table(self) -> TextTable:
        return TextTable(["variable", "state"], self.items(), len(self))

    def _footnotes(self) -> list[str]:
        if self._known_log_evidence() is None:
            return [f"joint probability with the evidence exp({self.log_joint:.6g})"]
        if self.probability > 0:
            return [f"probability {self.probability:.6g}"]
        return [f"probability exp({self.log_probability:.6g})"]
