"""A network that remembers how it was fitted."""

from bnet.data.kinds import NodeKind
from bnet.labels import Name
from bnet.model.inference.rows.coded import domain_of
from bnet.model.network import BayesianNetwork


class FittedNetwork(BayesianNetwork):
    """An ordinary `BayesianNetwork`, with a report from `fit` or `update`."""

    _log_likelihoods: tuple[float, ...] = ()
    _objectives: tuple[float, ...] = ()
    _converged = True

    @property
    def log_likelihoods(self) -> tuple[float, ...]:
        """Of the data: at EM's start and after each iteration. The last is this network's."""
        return self._log_likelihoods

    @property
    def objectives(self) -> tuple[float, ...]:
        """What was maximised: each of `log_likelihoods` plus the prior's share. It never falls."""
        return self._objectives

    @property
    def iterations(self) -> int:
        """The number of EM iterations, which is 0 if the data needed none."""
        return len(self._objectives) - 1

    @property
    def converged(self) -> bool:
        """Whether the objective had stopped rising."""
        return self._converged

    @property
    def kinds(self) -> dict[Name, NodeKind]:
        """The kind that each variable was taken to be."""
        return {node.variable: domain_of(node).kind for node in self.nodes}
