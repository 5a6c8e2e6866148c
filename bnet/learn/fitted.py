"""A network that remembers how it was fitted."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from bnet.data.kinds import NodeKind
from bnet.labels import Name
from bnet.model.network import BayesianNetwork
from bnet.model.node import Node
from bnet.model.stack import Stack


class Report(NamedTuple):
    """How a fit went. See the properties of `FittedNetwork`."""

    log_likelihoods: tuple[float, ...] = ()
    objectives: tuple[float, ...] = ()
    converged: bool = True


_REPORT = ("log_likelihoods", "objectives", "converged")


class FittedNetwork(BayesianNetwork):
    """An ordinary `BayesianNetwork`, with a report from `fit` or `update`."""

    _converged = True

    def __init__(
        self, nodes: Iterable[Node | Stack], report: Report | None = None, **options: Any
    ) -> None:
        super().__init__(nodes, **options)
        self._log_likelihoods, self._objectives, self._converged = report or Report()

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
