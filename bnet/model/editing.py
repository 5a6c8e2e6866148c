"""The edits of a network. Each gives a new network, and `BayesianNetwork` has each as a method.

An edit decides which nodes it touches. How a node's numbers change is that node's own behaviour.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from bnet.bins import Bins
from bnet.data.kinds import as_counts
from bnet.errors import ModelError, UnknownNameError, listing
from bnet.labels import Counts, Label, Name, States, checked_name, checked_states, state_index
from bnet.model.cpt import CPT
from bnet.model.described import description, renamed_description
from bnet.model.discrete import DiscreteNode
from bnet.model.editable import Editable
from bnet.model.node import Node, check_size, listed_states
from bnet.model.numeric import LeafNode
from bnet.model.row_order import row_index
from bnet.model.soft_evidence import SOFT

if TYPE_CHECKING:
    from bnet.graph.dag import DAG
    from bnet.model.network import BayesianNetwork


def uniform_nodes(dag: "DAG", states: Any) -> Iterator[CPT]:
    """The nodes of `BayesianNetwork.uniform`."""
    if not isinstance(states, Mapping):
        states = dict.fromkeys(dag.nodes, states)
    for name in states:
        if name not in dag:
            raise UnknownNameError.among(name, dag.nodes, "a node of the DAG")
    if missing := [name for name in dag.nodes if name not in states]:
        raise ModelError(f"Give states for {listing(missing)} too.")
    states = {name: listed_states(name, states[name]) for name in dag.nodes}
    for name, own in states.items():
        parents = {parent: states[parent] for parent in dag.parents(name)}
        shape = prod(map(len, parents.values())), len(own)
        check_size(name, 16 * prod(shape))
        yield CPT(name, own, np.full(shape, 1 / len(own)), parents)


def replace(self: "BayesianNetwork", *nodes: Node) -> "BayesianNetwork":
    """A new network, with these nodes in place of those of the same variables."""
    for node in nodes:
        _check_node(node, "Each argument of replace")
    kept = (with_own_states(self[node.variable], node) for node in nodes)
    return _rebuilt(self, _with(self, kept).values())


def with_own_states(old: Node, new: Node) -> Node:
    """A node that lists the labels of the old one's bins or counts is still about numbers.

    A single bin is let go, so that a variable that never varies can be given a second state.
    """
    states, labels = (getattr(node, "states", ()) for node in (old, new))
    is_lost = isinstance(states, Bins | Counts) and not isinstance(labels, Bins | Counts)
    if is_lost and len(states) > 1 and repr(tuple(states)) == repr(tuple(labels)):
        return new._changed(_states=states)
    return new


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
    nodes, names = renamed_nodes(self, variables, states)
    return _rebuilt(self, nodes, names)


def renamed_nodes(net: Any, variables: Any, states: Any) -> tuple[list[Node], dict[Name, Name]]:
    """The nodes for `rename` in any kind of network, and every variable's new name."""
    names, labels = new_names(net, variables, states)
    return [node.renamed(names, labels) for node in net.nodes], names


def new_names(net: Any, variables: Any, states: Any) -> tuple[dict[Name, Name], dict[Name, States]]:
    """From the arguments of `rename`: every variable's new name, and the states that change."""
    names = {name: name for name in net}
    for old, new in _pairs(variables, "variables= maps old names to new ones"):
        names[net[old].variable] = checked_name(new)
    for name, count in Counter(names.values()).items():
        if count > 1:
            alike = listing(old for old in names if names[old] == name)
            raise ModelError(f"The variables {alike} cannot share the name {name!r}.")
    labels = {
        net[variable].variable: _relabelled(variable, net.states(variable), changes)
        for variable, changes in _pairs(states, "states= maps variables to their new labels")
    }
    return names, labels


def add_node(
    self: "BayesianNetwork", node: Node, *, title: str = "", comment: str = ""
) -> "BayesianNetwork":
    """A new network with one more variable, listed last. No other table changes."""
    _check_node(node, "The argument of add_node")
    if node.variable in self:
        raise ModelError(f"The network has a {node.variable!r} already. To change it, use replace.")
    said = description(self)
    said["titles"][node.variable], said["comments"][node.variable] = title, comment
    return self._plain([*self.nodes, node], hidden=self.hidden, **said)


def remove_node(self: "BayesianNetwork", variable: Name, *, at: Any = None) -> "BayesianNetwork":
    """A new network without a variable. Each of its children changes as in `remove_edge`."""
    variable, at = self[variable].variable, _value(self[variable], at)
    children = (node.without_parent(variable, at, self.query) for node in _children(self, variable))
    nodes = _with(self, children)
    del nodes[variable]
    return _rebuilt(self, nodes.values(), {name: name for name in nodes})


def add_edge(self: "BayesianNetwork", parent: Name, child: Name) -> "BayesianNetwork":
    """A new network with one more edge, which has no effect until the child's rows are set.

    Examples
    --------
    >>> import bnet
    >>> bnet.example("asia").add_edge("smoke", "tub")["tub"].parents
    ('asia', 'smoke')
    """
    source, node = self[parent], _editable(self[child])
    if source.variable in node.parents:
        raise ModelError(f"The network has the edge from {parent!r} to {child!r} already.")
    if isinstance(source, LeafNode):
        raise ModelError(f"{parent!r} is a {type(source).__name__}, which cannot have children.")
    states = source.states if isinstance(source, DiscreteNode) else None
    return replace(self, node.with_parent(source.variable, states))


def remove_edge(
    self: "BayesianNetwork", parent: Name, child: Name, *, at: Any = None
) -> "BayesianNetwork":
    """A new network without an edge. The child's rows are averaged over the parent's marginal.

    With `at`, the child instead keeps the rows for that state or value of the parent.

    Examples
    --------
    >>> import bnet
    >>> bnet.example("cancer_test").remove_edge("cancer", "test")["test"].table.round(4)
    array([0.0376, 0.9624])
    """
    source, node = self[parent], _editable(self[child])
    if source.variable not in node.parents:
        raise ModelError(
            f"There is no edge from {parent!r} to {child!r}, whose parents are "
            f"{listing(node.parents)}."
        )
    return replace(self, node.without_parent(source.variable, _value(source, at), self.query))


def add_state(
    self: "BayesianNetwork",
    variable: Name,
    state: Label,
    *,
    before: Label | None = None,
    like: Label | None = None,
) -> "BayesianNetwork":
    """A new network in which a variable has one more state, of probability zero.

    Parameters
    ----------
    before
        The state that it precedes. By default it comes last.
    like
        The state whose rows it gets in the children. By default it gets their average over the
        variable's marginal.
    """
    old = _free_states(self, variable)
    place = len(old) if before is None else _place(self[variable], before)
    states = checked_states(variable, [*old[:place], state, *old[place:]])
    if isinstance(old, Counts):
        states = as_counts(states, is_declared=True)
    sources: list[int | None] = [*range(len(old))]
    sources.insert(place, None if like is None else _place(self[variable], like))
    places = [at + (at >= place) for at in range(len(old))]
    return _with_states(self, self[variable], states, places, sources)


def remove_state(
    self: "BayesianNetwork", variable: Name, state: Label, *, into: Label | None = None
) -> "BayesianNetwork":
    """A new network in which a variable lacks a state, and its children lack the rows for it.

    The state's probability goes `into` another, or by default to all the others in proportion.
    """
    old = _free_states(self, variable)
    place = _place(self[variable], state)
    sources = [at for at in range(len(old)) if at != place]
    states = checked_states(variable, [old[at] for at in sources])
    places: list[int | None] = [*range(len(states))]
    places.insert(place, None)
    if into is not None:
        places[place] = places[_place(self[variable], into)]
        if places[place] is None:
            raise ModelError(f"into= must name another state of {variable!r} than {state!r}.")
    return _with_states(self, self[variable], states, places, sources)


def set_row(self: "BayesianNetwork", variable: Name, given: Any, row: Any) -> "BayesianNetwork":
    """A new network in which one row of a node is different.

    Parameters
    ----------
    given
        A mapping from each discrete parent to its state. Or the parent's state, or a tuple for
        several parents or for none.
    row
        The probabilities, as a list or a mapping from the states. For a `GaussianCPD`, a mapping
        from some of the columns of its `to_pandas`. A `NoisyMax` becomes its full table.

    Examples
    --------
    >>> import bnet
    >>> net = bnet.example("cancer_test").set_row("test", {"cancer": "no"}, [0.1, 0.9])
    >>> net["test"]["no"]["+"]
    0.1
    """
    node = _editable(self[variable])
    parents = node.discrete_parents
    if not isinstance(given, Mapping):
        labels = given if isinstance(given, tuple) else (given,)
    else:
        labels = (*map(given.get, parents), *(name for name in given if name not in parents))
    if len(labels) != len(parents) or any(label is None for label in labels):
        raise ModelError(
            f"A row of {variable!r} is named by one state for each of its discrete parents, "
            f"{listing(parents)}, not by {given!r}."
        )
    states = tuple(map(_value, map(self.__getitem__, parents), labels))
    return replace(self, node.with_row(row_index(variable, node.parent_states, states), row))


def _with_states(
    net: "BayesianNetwork",
    node: Node,
    states: States,
    places: Sequence[int | None],
    sources: Sequence[int | None],
) -> "BayesianNetwork":
    """`places` has the new position of each old state, and `sources` the old one of each new."""
    children = (
        child.with_parent_states(node.variable, states, sources, net.query)
        for child in _children(net, node.variable)
    )
    return replace(net, _editable(node).with_states(states, places), *children)


def _free_states(net: "BayesianNetwork", variable: Name) -> States:
    if isinstance(states := net.states(variable), Bins):
        raise ModelError(
            f"The states of {variable!r} are bins, which adjoin, so one cannot come or go alone. "
            "Replace its node with one that has new Bins, and its children's nodes too."
        )
    return states


def _value(node: Node, value: Any) -> Any:
    """One state or number, read as evidence is. None stays None."""
    finding = node.finding(value)
    if isinstance(finding, SOFT) or (finding is None and value is not None):
        raise ModelError(f"This needs one value of {node.variable!r}, not {value!r}.")
    return finding


def _place(node: Any, state: Label) -> int:
    return state_index(node.variable, node.states, _value(node, state))


def _children(net: "BayesianNetwork", variable: Name) -> list[Editable]:
    return [_editable(node) for node in net.nodes if variable in node.parents]


def _editable(node: Node) -> Editable:
    if not isinstance(node, Editable):
        raise ModelError(
            f"{node.variable!r} is a {type(node).__name__}, which cannot be edited. Give replace "
            "a new node for it."
        )
    return node


def _check_node(node: object, what: str) -> None:
    if not isinstance(node, Node):
        raise ModelError(f"{what} is a node such as CPT, not a {type(node).__name__}.")


def _with(net: "BayesianNetwork", nodes: Iterable[Node]) -> dict[Name, Node]:
    """A network's nodes by variable, with some replaced."""
    replacements = {net[node.variable].variable: node for node in nodes}
    return {node.variable: node for node in net.nodes} | replacements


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
    net: "BayesianNetwork", nodes: Iterable[Node], names: Mapping[Name, Name] | None = None
) -> "BayesianNetwork":
    """A network of these nodes, with all that `net` says of the variables that have new `names`."""
    if names is None:
        return net._plain(nodes, hidden=net.hidden, **description(net))
    hidden = [names[old] for old in net.hidden if old in names]
    return net._plain(nodes, hidden=hidden, **renamed_description(net, names))
