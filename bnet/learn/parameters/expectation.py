"""The E-step of EM: what each family would count if the gaps in the data were filled in."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.data.coded import CodedRows
from bnet.labels import Name
from bnet.learn.parameters.estimators import ESTIMATORS
from bnet.learn.parameters.families import Family
from bnet.learn.parameters.gaussians import GaussianMoments
from bnet.learn.parameters.statistics import Statistics, added
from bnet.learn.parameters.tables import StateCounts
from bnet.learn.parameters.words import WordCounts
from bnet.model.cpt import CPT
from bnet.model.gaussian import GaussianCPD
from bnet.model.inference.interface import Encoding, ExpectedSums
from bnet.model.inference.rows.batches import Batch, Batcher
from bnet.model.inference.rows.evidence import Sources, log_orderings_by_row
from bnet.model.network import BayesianNetwork
from bnet.model.node import Node
from bnet.model.noisy_max import NoisyMax
from bnet.model.stack import GaussianStack
from bnet.stats.moments import Moments, expected_moments


class Expected(NamedTuple):
    """The result of a step."""

    statistics: dict[Name, Statistics]
    log_likelihood: float
    """The weighted sum over the rows that are possible."""
    impossible: Ints
    """The rows of probability zero, other than those of weight zero. They count for nothing."""


class Expectation:
    """Expected sufficient statistics of some data, planned once for many sets of parameters.

    Parameters
    ----------
    families
        Those to count. A noisy-MAX node among them is counted as a full table.
    data
        With the network's states, for each variable that is not hidden.
    weights
        One for each row, finite and not negative. None means ones.
    """

    def __init__(
        self, families: Sequence[Family], data: CodedRows, weights: Floats | None = None
    ) -> None:
        self.families = families
        self._by_name = {family.variable: family for family in families}
        self._data = data
        self._weights = np.ones(self._data.rows) if weights is None else weights
        self._log_orderings = log_orderings_by_row(self._data)
        self._numbers = np.arange(data.rows)
        self._batcher = Batcher()

    def step(self, net: BayesianNetwork) -> Expected:
        """What a network expects. All those given have the same variables, states and parents."""
        encoding = Encoding({node.variable: self._countable(node) for node in net.nodes})
        gaussians = [node.variable for node in net.nodes if isinstance(node, GaussianCPD)]
        sources = Sources(encoding, self._data, gaussians)
        asked = {f.variable: f for f in self.families if f.variable in encoding.index}
        sums = ExpectedSums(encoding, sources, self._data, self._weights, asked)

        job, log_likelihood = sums.job, 0.0
        found: dict[Name, Statistics] = {}
        impossible = [np.zeros(0, np.int64)]
        for batch, leaves in self._batcher.run(job, lambda b: (b, dict(self._leaves(sources, b)))):
            sums.add(batch)
            found = added(leaves, found)
            weights = self._weights[batch.rows]
            logs = batch.answers.log_totals + self._log_orderings[batch.rows]
            if logs.min() == -np.inf:
                impossible.append(self._numbers[batch.rows][(logs == -np.inf) & (weights > 0)])
                logs[logs == -np.inf] = 0.0
            log_likelihood += float((weights * logs).sum())

        found |= {name: StateCounts(family, sums.counts(name)) for name, family in asked.items()}
        for name, parts in sums.moments(self._by_name).items():
            found[name] = GaussianMoments.of(self._by_name[name], Moments(*parts))
        statistics = {
            f.variable: found.get(f.variable) or ESTIMATORS[f.kind].of_no_rows(f)
            for f in self.families
        }
        return Expected(statistics, log_likelihood, np.sort(np.concatenate(impossible)))

    def _countable(self, node: Node) -> Node:
        if isinstance(node, NoisyMax) and node.variable in self._by_name:
            return CPT(node.variable, node.states, node.table, node.parent_states)
        return node

    def _leaves(self, sources: Sources, batch: Batch) -> Iterator[tuple[Name, Statistics]]:
        """The statistics of the count nodes, and of the Gaussian ones without links."""
        families, (rows, _, shares, _) = self._by_name, batch
        for scope, leaves in sources.leaves:
            source, values = leaves.source, leaves.values(self._data, rows)
            if isinstance(source, GaussianStack):
                for name, own, given in zip(
                    source.variables, values.T, source.parameters, strict=True
                ):
                    if name in families:
                        moments = expected_moments(own, shares[scope], *given.T)
                        yield name, GaussianMoments.of(families[name], moments)
            elif isinstance(source, Node) and (name := source.variable) in families:
                table = np.asarray(shares[scope] @ values)
                yield name, WordCounts(families[name], table, float(self._weights[rows].sum()))
