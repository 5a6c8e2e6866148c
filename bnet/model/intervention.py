"""Interventions, which `BayesianNetwork` has as its method `do`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from bnet.bins import Bins
from bnet.errors import ModelError
from bnet.labels import Name
from bnet.model.cpt import CPT
from bnet.model.discrete import DiscreteNode
from bnet.model.gaussian import GaussianCPD
from bnet.model.inference.evidence import Findings, as_findings
from bnet.model.node import Node
from bnet.model.results.distribution import is_binned
from bnet.model.results.mixture import Mixture
from bnet.model.row_order import by_label

if TYPE_CHECKING:
    from bnet.model.network import BayesianNetwork


def do(
    self: "BayesianNetwork", interventions: Findings | None, *, trust_hidden: bool = False
) -> "BayesianNetwork":
    """A new network in which these variables are cut from their parents and set.

    Each is set to a value or drawn from a distribution: a mapping from its states to their
    probabilities, a posterior, or a node of its own without parents, such as a `GaussianCPD`.

    If data without the `hidden` variables could not tell what follows, that is a `ModelError`,
    unless you `trust_hidden` tables: others would fit as well, and give other answers.

    Examples
    --------
    >>> import bnet
    >>> bnet.example("cancer_test").do({"test": {"+": 0.25, "-": 0.75}}).query("test")["+"]
    0.25
    """
    if interventions is not None and not hasattr(interventions, "items"):
        raise ModelError(f"do takes a mapping from variables to values, not {interventions!r}.")
    nodes: dict[Name, Node] = {}
    for name, value in () if interventions is None else interventions.items():
        for node in _setting(self, name, by_label(value)):
            if nodes.setdefault(node.variable, node) is not node:
                raise ModelError(f"The intervention names {node.variable!r} twice. Keep one.")
    if self.hidden and not trust_hidden:
        from bnet.graph.identification import check_identified

        check_identified(self.dag, self.hidden, list(nodes))
    done = self.replace(*nodes.values())
    # A number narrows the bins that it is set in, so the next intervention starts from these.
    binned = {
        name: old
        for name, old in ({name: self[name] for name in nodes} | {**self._before_do}).items()
        if isinstance(bins := getattr(old, "states", None), Bins)
        and bins == getattr(done[name], "states", None)
    }
    if binned:
        done._before_do = binned
    return done


def _setting(net: "BayesianNetwork", name: Name, value: Any) -> list[Node]:
    """The node of a variable that is set, or no node if the value is a gap."""
    if isinstance(value, Node):
        if value.variable != net[name].variable or value.parents:
            raise ModelError(
                f"To set {name!r}, give a node of that name without parents. For one with "
                "parents, use replace."
            )
        return [value]
    if isinstance(value, Mapping) and isinstance(node := _unset(net, name), DiscreteNode):
        # A posterior's own bins say where its values lie, as within a range that was found.
        bins = value._binned()[1] if is_binned(value) and isinstance(node.states, Bins) else ()
        return [CPT(node.variable, bins if bins == node.states else node.states, value)]
    if isinstance(value, Mixture) and isinstance(node := net[name], GaussianCPD):
        if len(value.weights) > 1:
            raise ModelError(
                f"{name!r} can be drawn from one normal distribution, not from a mixture of "
                f"{len(value.weights)}. Pass GaussianCPD({name!r}, mean, std)."
            )
        return [GaussianCPD(node.variable, value.mean, value.std)]
    findings = as_findings(net, {name: value})
    return [_unset(net, each).set_to(found) for each, found in findings.items()]


def _unset(net: "BayesianNetwork", name: Name) -> Node:
    """A variable's node, with its bins as they were before any intervention."""
    return net._before_do.get(name, net[name])
