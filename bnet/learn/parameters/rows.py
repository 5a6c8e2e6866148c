"""The rows that a network is fitted to, and the three sums that fitting takes over them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.data.coded import CodedRows
from bnet.data.column import Column
from bnet.data.dataset import Dataset, Kinds, as_dataset
from bnet.data.schema import Schema
from bnet.errors import ImpossibleEvidenceError
from bnet.graph.dag import DAG
from bnet.labels import Name
from bnet.learn.fitted import LearnedDAG
from bnet.learn.kinds import Sampler, as_learned, binned_for
from bnet.learn.parameters.estimators import gather
from bnet.learn.parameters.expectation import Expectation
from bnet.learn.parameters.families import Family
from bnet.learn.parameters.statistics import Statistics, added
from bnet.model.inference.interface import log_likelihoods
from bnet.model.inference.rows.frames import impossible_row
from bnet.model.network import BayesianNetwork


class Reading(NamedTuple):
    """How to read a frame for fitting."""

    schema: Schema
    hidden: frozenset[Name]
    weights: Any
    kinds: Kinds
    dag: DAG | None = None
    """The structure, if the kinds are yet to be chosen."""

    def dataset(self, frame: Any) -> Dataset:
        """The rows of a frame that have weight."""
        data = as_dataset(frame, self.kinds).weighted(self.weights)
        if isinstance(self.dag, LearnedDAG):
            return as_learned(self.dag, data, self.schema.positions(data, self.hidden))
        return data


class Sums(NamedTuple):
    """The statistics of some rows, their weight, and their log likelihood if that was asked."""

    statistics: dict[Name, Statistics]
    weight: float
    log_likelihood: float = 0.0

    def plus(self, other: "Sums") -> "Sums":
        """The sums over both sets of rows."""
        statistics = added(self.statistics, other.statistics)
        return Sums(
            statistics, self.weight + other.weight, self.log_likelihood + other.log_likelihood
        )


class Rows:
    """Coded rows in this process's memory. `numbers` are theirs in the frame, if some have gone."""

    def __init__(
        self, data: CodedRows, weights: Floats | None = None, numbers: Ints | None = None
    ) -> None:
        self.data, self.weights, self._numbers = data, weights, numbers
        self._weight = float(data.rows if weights is None else weights.sum())
        self._expectation: Expectation | None = None

    def with_gaps(self) -> set[Name]:
        """The variables that have a missing cell."""
        columns = self.data.columns.items()
        return {name for name, each in columns if isinstance(each, Column) and each.has_gaps}

    def kept(self) -> "Rows":
        """These rows, ready for many passes."""
        return self

    def observed(self, families: Sequence[Family]) -> Sums:
        """Each family's statistics over the rows in which it is complete."""
        return Sums(gather(families, self.data.columns, self.weights), self._weight)

    def expected(self, families: Sequence[Family], net: BayesianNetwork) -> Sums:
        """Each family's statistics, with the gaps filled in as the network expects."""
        if self._expectation is None or self._expectation.families != families:
            self._expectation = Expectation(families, self.data, self.weights)
        statistics, log_likelihood, impossible = self._expectation.step(net)
        if len(impossible):
            raise self._impossible(net, int(impossible[0]))
        return Sums(statistics, self._weight, log_likelihood)

    def scored(self, net: BayesianNetwork) -> Sums:
        """The log likelihood alone."""
        logs = log_likelihoods(net, self.data)
        if logs.min(initial=0) == -np.inf:
            raise self._impossible(net, int(logs.argmin()))
        total = logs.sum() if self.weights is None else self.weights @ logs
        return Sums({}, self._weight, float(total))

    def _impossible(self, net: BayesianNetwork, row: int) -> ImpossibleEvidenceError:
        cause = impossible_row(net, self.data, row)
        number = row if self._numbers is None else self._numbers[row]
        return ImpossibleEvidenceError(f"The nodes in fixed= rule out row {number}. {cause}")

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_expectation": None}


def read(frame: Any, reading: Reading, sampled: Sampler | None = None) -> tuple[Rows, Schema]:
    """The rows of a frame, and the schema that they complete. For `sampled`, see `binned_for`."""
    data, schema = reading.dataset(frame), reading.schema
    positions = schema.positions(data, reading.hidden)
    if reading.dag is not None:
        declared = {name: domain for name, domain in schema.domains.items() if domain}
        data = binned_for(reading.dag, data, positions, declared, sampled)
    schema = schema.inferred(data, positions=positions)
    return Rows(schema.read(data), data.weights, data.kept), schema
