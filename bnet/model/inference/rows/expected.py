"""The engine's share of an E-step: expected counts and Gaussian moments, summed over batches."""

from collections.abc import Iterable

import numpy as np

from bnet.arrays import Floats
from bnet.data.coded import CodedRows
from bnet.engine.batch.engine import RowEngine
from bnet.engine.gaussian.moments import Posteriors, add_rows, new_sums, sums_of
from bnet.engine.model import GRADIENT
from bnet.labels import Name
from bnet.model.inference.encoding import Encoding
from bnet.model.inference.rows.batches import Batch, Job
from bnet.model.inference.rows.evidence import Sources


class ExpectedSums:
    """Sums for the discrete variables in `counted`, and for every linked Gaussian variable.

    Run its `job` on a `Batcher`, and `add` each batch.
    """

    def __init__(
        self,
        encoding: Encoding,
        sources: Sources,
        rows: CodedRows,
        weights: Floats,
        counted: Iterable[Name],
    ) -> None:
        asked = tuple(encoding.index[name] for name in counted)
        self.job = Job(RowEngine(encoding.engine), sources, rows, GRADIENT, asked, weights)
        self._encoding, self._system = encoding, sources.system
        self._counts = np.zeros(len(encoding.engine.model.cpts.values))
        self._moments = self._system and new_sums(self._system.equations)

    def add(self, batch: Batch) -> None:
        """Count the rows of a batch."""
        self._counts += batch.answers.counts
        if self._moments:
            posterior = batch.posterior
            assert posterior is not None
            plan = posterior.plan
            shares = np.concatenate([batch.shares[scope] for scope in (*posterior.scopes, ())])
            found = Posteriors(posterior.solution, posterior.known, shares)
            add_rows(plan.system.equations, plan.arrays, plan.states, found, self._moments)

    def counts(self, variable: Name) -> Floats:
        """A discrete variable's expected counts, with a row for each combination of its parents."""
        at, starts = self._encoding.index[variable], self._encoding.engine.model.cpts.value_start
        return self._counts[starts[at] : starts[at + 1]].reshape(-1, len(self._encoding.states[at]))

    def moments(self, variables: Iterable[Name]) -> dict[Name, tuple[Floats, Floats, Floats]]:
        """The weights, means and scatter matrices of those that are linked Gaussian variables."""
        if not (self._system and self._moments):
            return {}
        equations, at = self._system.equations, self._system.positions
        return {
            each: sums_of(equations, self._moments, at[each]) for each in variables if each in at
        }
