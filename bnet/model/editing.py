"""The edits of a network. Each gives a new network, and `BayesianNetwork` has each as a method.

An edit decides which nodes it touches. How a node's numbers change is that node's own behaviour.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from bnet.bins import Bins
from bnet.errors import ModelError, listing
from bnet.labels import Label, Name, States, checked_name, checked_states, state_index
from bnet.model.described import description
from bnet.model.node import Node

if TYPE_CHECKING:
    from bnet.model.network import BayesianNetwork


def rename(
    self: "BayesianNetwork",
    variables: Mapping[Any, Name] | None = None,
    states: Mapping[Any, Mapping[Any, Label]] | None = None,
) -> "BayesianNetwork":
    """A new network with other names and labels, and the same numbers.

    Parameters
    ----------
    variables
        A mapping from old names to new ones. All change at once, so two can swap.
    states
        For some variables, by their old names, a mapping from old labels to new ones.

    Examples
    --------
    >>> import bnet
    >>> net = bnet.example("cancer_test").rename({"test": "scan"}, {"test": {"+": "positive"}})
    >>> net.states("scan")
    ('positive', '-')
    """
    names = {name: name for name in self}
    for old, new in _pairs(variables, "variables= maps old names to new ones"):
        names[self[old].variable] = checked_name(new)
    for name, count in Counter(names.values()).items():
        if count > 1:
            alike = listing(old for old in names if names[old] == name)
            raise ModelError(f"The variables {alike} cannot share the name {name!r}.")
    labels = {
        self[variable].variable: _relabelled(variable, self.states(variable), changes)
        for variable, changes in _pairs(states, "states= maps variables to their new labels")
    }
    return _rebuilt(self, (node.renamed(names, labels) for node in self.nodes), names)


def _relabelled(variable: Name, states: States, changes: Mapping[Any, Label]) -> States:
    labels = list(states)
    for old, new in _pairs(changes, f"For {variable!r}, states= maps old labels to new ones"):
        labels[state_index(variable, states, old)] = new
    checked = checked_states(variable, labels)
    if isinstance(states, Bins):
        return states if checked == tuple(states) else states.changed(labels=checked)
    return checked


def _pairs(mapping: Any, meaning: str) -> Iterable[tuple[Any, Any]]:
    if mapping is not None and not hasattr(mapping, "items"):
        raise ModelError(f"{meaning}, so it cannot be {mapping!r}.")
    return () if mapping is None else mapping.items()


def _rebuilt(
    net: "BayesianNetwork", nodes: Iterable[Node], names: Mapping[Name, Name]
) -> "BayesianNetwork":
    """A network of these nodes, with all that `net` says of the variables that have new `names`."""
    said = description(net, among=names)
    title = said.pop("name")
    said = {what: {names[old]: own[old] for old in own} for what, own in said.items()}
    hidden = [names[old] for old in net.hidden if old in names]
    return net._plain(nodes, name=title, hidden=hidden, **said)
