"""Observed sequences on the engine: a chain of slices, and beside it any Kalman filters."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Floats
from bnet.errors import ImpossibleEvidenceError
from bnet.labels import Name
from bnet.model.inference import over_time as engine
from bnet.temporal.kalman import Kalman, gaussian_groups
from bnet.temporal.kinds import kinds_of
from bnet.temporal.readings import Readings
from bnet.temporal.sequences import Sequences
from bnet.temporal.slices import Slices
from bnet.temporal.template import Template


class Series:
    """Some sequences, planned for one question. It may raise `NeedsUnrolling`.

    Parameters
    ----------
    asked
        The discrete variable whose beliefs are wanted, if any.
    traced
        The variables whose most probable states are wanted.
    counted
        Whether the expected counts of all variables are wanted.
    """

    def __init__(
        self,
        sequences: Sequences,
        readings: Readings,
        asked: Any = None,
        traced: Collection[Name] = (),
        counted: bool = False,
    ) -> None:
        self._sequences, self._readings, template = sequences, readings, readings.template
        named = traced if asked is None else [asked]
        wanted = set(template.reach) if counted else readings.relevant(*named)
        self.filters = _filters(readings, wanted)
        wanted -= {name for each in self.filters for name in each.variables}
        self.slices = slices = Slices(template, wanted, readings.soft, counted or bool(traced))
        self._by_row, self._offsets = slices.likelihoods(readings)
        self._states = 0 if asked is None else len(template.states(asked))
        kinds, plan = kinds_of(slices, sequences, readings, asked, traced)
        self._chain = engine.Chain(slices.planner, kinds, plan, len(slices.values()))

    def log_likelihoods(self) -> Floats:
        """Of each slice, given those before it."""
        logs = sum((each.log_likelihoods() for each in self.filters), self._offsets)
        if not self.slices.relevant:
            return logs
        with self._tables() as tables:
            return self._chain.log_totals(tables) + logs

    def check_possible(self) -> None:
        """Raise the error that names the first impossible row, if there is one."""
        if (logs := self.log_likelihoods()).min(initial=0) == -np.inf:
            raise self._impossible(int(logs.argmin()))

    def beliefs(self, smooths: bool) -> Floats:
        """Slices x states, given the slices so far or all of them."""
        with self._tables() as tables:
            return (self._chain.smoothed if smooths else self._chain.filtered)(tables, self._states)

    def traced(self, random: "np.random.Generator | None" = None) -> NDArray[np.int32]:
        """The codes, with the most probable states or with a draw from the posterior."""
        with self._tables() as tables:
            return self._chain.traced(tables, random)

    def expected(self, template: Template) -> tuple[float, Floats, Floats]:
        """Under other numbers: the log likelihood, and the weights of tied tables and readings."""
        readings = self._readings._replace(template=template)
        self.slices.refill(template)
        self._by_row, self._offsets = self.slices.likelihoods(readings)
        self.filters = _filters(readings, template.reach)
        total = sum(each.log_likelihoods().sum() for each in self.filters) + self._offsets.sum()
        if not self.slices.relevant:
            return float(total), np.empty(0), np.empty(0)
        with self._tables() as tables:
            own, tied, by_row = self._chain.expected(tables)
        return float(total + own), tied, by_row

    @contextmanager
    def _tables(self) -> Iterator[engine.Tables]:
        slices = self.slices
        try:
            yield engine.Tables(
                self._readings.codes, slices.values(), self._by_row, slices.forgets()
            )
        except engine.ImpossibleSlice as impossible:
            raise self._impossible(*impossible.args) from None

    def _impossible(self, at: int) -> ImpossibleEvidenceError:
        template = self._readings.template
        codes = zip(template.lines, self._readings.codes[at].tolist(), strict=True)
        cells = ", ".join(f"{v}={template.states(v)[code]!r}" for v, code in codes if code >= 0)
        return ImpossibleEvidenceError(
            f"The evidence is impossible: {self._sequences.row_name(at)} ({cells}) cannot "
            "follow the rows before it. Check those findings, or the zeros in the tables."
        )


def _filters(readings: Readings, among: Collection[Name]) -> list[Kalman]:
    """One for each linear group of Gaussian variables that has an edge."""
    groups = gaussian_groups(readings.template, among)
    linked = (own for own in groups if any(each.node.continuous_parents for each in own))
    return [kalman for own in linked if (kalman := Kalman(readings, own)).is_linear()]
