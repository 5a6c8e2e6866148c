"""A DAG and a network that remember how they were learned."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from bnet.bins import Bins
from bnet.data.kinds import NodeKind
from bnet.errors import listing
from bnet.graph.dag import DAG
from bnet.graph.structure import Edge
from bnet.labels import Name
from bnet.model.network import BayesianNetwork
from bnet.model.node import Node
from bnet.model.stack import Stack


class LearnedDAG(DAG):
    """An ordinary `DAG`, with how `learn_structure` read the frame. `fit` reads it the same way."""

    def __init__(
        self,
        edges: Iterable[Edge],
        kinds: Mapping[Name, str | Bins],
        left_out: Iterable[Name] = (),
        constant: Iterable[Name] = (),
    ) -> None:
        super().__init__(edges, list(kinds))
        self._kinds, self._left_out, self._constant = dict(kinds), tuple(left_out), tuple(constant)

    @property
    def kinds(self) -> dict[Name, str | Bins]:
        """The kind of each column, or its `Bins`, as ``kinds=`` takes them."""
        return dict(self._kinds)

    @property
    def left_out(self) -> tuple[Name, ...]:
        """The columns that have no node, because they hold identifiers, free text or times."""
        return self._left_out

    @property
    def constant(self) -> tuple[Name, ...]:
        """The variables that `learn_temporal_structure` took to have one value in each sequence."""
        return self._constant

    def __getstate__(self) -> dict[str, Any]:
        own = {"kinds": self._kinds, "left_out": self._left_out, "constant": self._constant}
        return super().__getstate__() | own

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._kinds, self._left_out = state["kinds"], state["left_out"]
        self._constant = state["constant"]

    def __repr__(self) -> str:
        return _noting(super().__repr__(), self._left_out)


class Report(NamedTuple):
    """How a fit went. See the properties of `FittedNetwork`."""

    log_likelihoods: tuple[float, ...] = ()
    objectives: tuple[float, ...] = ()
    converged: bool = True
    left_out: tuple[Name, ...] = ()


_REPORT = Report._fields


class FittedNetwork(BayesianNetwork):
    """An ordinary `BayesianNetwork`, with a report from `fit` or `update`."""

    _converged = True
    _left_out: tuple[Name, ...] = ()

    def __init__(
        self, nodes: Iterable[Node | Stack], report: Report | None = None, **options: Any
    ) -> None:
        super().__init__(nodes, **options)
        self._log_likelihoods, self._objectives, self._converged, self._left_out = (
            report or Report()
        )

    @property
    def log_likelihoods(self) -> tuple[float, ...]:
        """The data's log likelihood at EM's start and after each iteration. The last is final."""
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
    def left_out(self) -> tuple[Name, ...]:
        """The columns that `learn_structure` left out: identifiers, free text and times."""
        return self._left_out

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

    def __repr__(self) -> str:
        return _noting(super().__repr__(), self._left_out)


def _noting(text: str, left_out: tuple[Name, ...]) -> str:
    return f"{text[:-1]} (left out: {listing(left_out)})>" if left_out else text
