"""A network that remembers how it was fitted."""

from typing import Any

from bnet.data.kinds import NodeKind
from bnet.labels import Name
from bnet.model.network import BayesianNetwork

_REPORT = ("log_likelihoods", "objectives", "converged")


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
        return {node.variable: node.domain.kind for node in self.nodes}

    def __getstate__(self) -> dict[str, Any]:
        public = {f"_{name}": name for name in _REPORT}
        return {public.get(name, name): value for name, value in super().__getstate__().items()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        private = {name: f"_{name}" for name in _REPORT}
        super().__setstate__({private.get(name, name): value for name, value in state.items()})
