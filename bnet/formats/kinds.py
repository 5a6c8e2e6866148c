"""The kinds of model that a file may hold."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from bnet.errors import FormatError
from bnet.model.network import BayesianNetwork
from bnet.model.node import Node

if TYPE_CHECKING:
    from bnet.decisions.network import DecisionNetwork

Network: TypeAlias = "BayesianNetwork | DecisionNetwork"

OF_DECISIONS = ("decision", "utility")
"""The `stored_kind`s of the nodes that make a network a decision network."""


def network_of(nodes: Sequence[Node], **details: Any) -> Network:
    """The kind of network that these nodes make."""
    if not any(node.stored_kind in OF_DECISIONS for node in nodes):
        return BayesianNetwork(nodes, **details)
    if details.pop("hidden", None):
        raise FormatError("A decision network is not fitted, so none of its nodes is hidden.")
    from bnet.decisions.network import DecisionNetwork

    return DecisionNetwork(nodes, **details)
