"""The rows of a study, with those that are alike counted together."""

from collections.abc import Container, Sequence
from typing import NamedTuple, Self

import numpy as np

from bnet.arrays import Floats
from bnet.data.column import Column, is_complete
from bnet.errors import DataError
from bnet.labels import Name


class Cases(NamedTuple):
    """Complete rows, each different from the others, in an order that their values decide.

    A row is evidence from `counts` cases, and its `weights` say how much of the population they
    stand for. The two differ only in a survey, where the weights add up to Kish's effective size.
    """

    columns: dict[Name, Column]
    outcomes: Floats  # 1 for the event and 0 for anything else, or the numbers to be averaged
    counts: Floats
    weights: Floats

    @classmethod
    def of(
        cls, columns: Sequence[Column], outcomes: Floats, counts: Floats, survey_weights: Floats
    ) -> Self:
        """Leave out the rows with a gap, and join the rest."""
        rows = np.flatnonzero(is_complete(columns) & ~np.isnan(outcomes))
        if not len(rows):
            raise DataError("No row has the exposure, the response and all that is adjusted for.")
        keys = [survey_weights[rows], outcomes[rows], *(column.values[rows] for column in columns)]
        order = np.lexsort(keys)
        is_new = np.append(True, np.any([np.diff(key[order]) != 0 for key in keys], axis=0))
        firsts = rows[order[is_new]]
        counts = np.bincount(is_new.cumsum() - 1, counts[rows[order]]).astype(float)
        each = survey_weights[firsts] / survey_weights[firsts].max()
        weights = counts * each * ((counts @ each) / (counts @ each**2))
        return cls({c.name: c.take(firsts) for c in columns}, outcomes[firsts], counts, weights)

    @property
    def is_prior(self) -> np.ndarray:
        """For each row, whether it is half a case that `with_prior` added."""
        return np.equal(self.counts, 0.5)

    def with_prior(self, exposure: Name, arms: Sequence[float]) -> Self:
        """Add half a case with the event and half without to each arm, on a typical row of it.

        This is Jeffreys's prior. Without it an arm with no events would have no uncertainty.
        """
        rows = []
        for arm in arms:
            distances = abs(self.columns[exposure].values - float(arm))
            nearest = np.flatnonzero(distances == distances.min())
            totals = self.weights[nearest].cumsum()
            rows += [nearest[totals.searchsorted(totals[-1] / 2)]] * 2
        padded = self.take(np.append(np.arange(len(self.counts)), rows))
        padded.outcomes[-4:] = 0, 1, 0, 1
        padded.counts[-4:] = padded.weights[-4:] = 0.5
        return padded

    def take(self, rows: np.ndarray) -> Self:
        """A copy of some rows."""
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return type(self)(columns, self.outcomes[rows], self.counts[rows], self.weights[rows])

    def without(self, names: Container[Name]) -> Self:
        """The same rows, without some columns."""
        return self._replace(columns={n: c for n, c in self.columns.items() if n not in names})

    def beside(self, name: Name) -> list[Column]:
        """The columns other than one."""
        return [*self.without([name]).columns.values()]
