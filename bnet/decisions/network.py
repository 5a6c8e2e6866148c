"""The decision network, or influence diagram: chance, decision and utility nodes on a DAG."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from bnet.decisions.nodes import Decision, Utility
from bnet.decisions.order import decisions_among, linked_in_order, moments
from bnet.decisions.policy import Options
from bnet.decisions.rules import node_of_rule
from bnet.decisions.solution import Problem, Solution, refuse_hidden
from bnet.errors import ModelError, UnknownNameError, listing
from bnet.labels import Name, States, as_names
from bnet.model.described import (
    Network,
    TitledNodes,
    dag_of,
    description,
    renamed_description,
    without_queries,
)
from bnet.model.discrete import DiscreteNode
from bnet.model.editing import renamed_nodes
from bnet.model.inference.evidence import Findings, as_findings
from bnet.model.network import BayesianNetwork, checked_network
from bnet.model.node import Node


class DecisionNetwork(Network):
    """Chance nodes, decisions, and utilities that add up. It cannot be changed.

    Parameters
    ----------
    nodes
        A discrete node such as `CPT`, a `Decision` or a `Utility` for each variable, in any order.
    name, positions, titles, comments
        As for `BayesianNetwork`.
    order
        The decisions from first to last, if the graph does not say. A decision to which no path
        leads from the one before it gets that one as a last parent.
    hidden, trust_hidden
        See `from_network`, which sets `hidden`. Without `trust_hidden`, the loose node of a
        network's hidden variable is refused: what it was a parent of can no longer be checked.

    Examples
    --------
    >>> from bnet import CPT
    >>> model = DecisionNetwork([
    ...     CPT("rain", ["yes", "no"], [0.3, 0.7]),
    ...     Decision("umbrella", ["take", "leave"]),
    ...     Utility("comfort", [[70, 80], [0, 100]], parents=["umbrella", "rain"]),
    ... ])
    >>> model.solve().expected_utility
    77.0
    """

    _KIND = "DecisionNetwork"
    _nodes: dict[Name, Node]
    if not TYPE_CHECKING:
        __getattr__ = without_queries("Ask solve().network, which follows the best policy.")

    def __init__(
        self,
        nodes: Iterable[Node],
        *,
        name: str = "",
        positions: Mapping[Name, tuple[float, float]] | None = None,
        titles: Mapping[Name, str] | None = None,
        comments: Mapping[Name, str] | None = None,
        order: Sequence[Name] | None = None,
        hidden: Iterable[Name] = (),
        trust_hidden: bool = False,
    ) -> None:
        given = _by_variable(nodes)
        if not trust_hidden and (loose := [v for v, node in given.items() if node.is_hidden]):
            raise ModelError(
                f"The tables of {listing(loose)} were fitted without data on them, and may not "
                "tell what a decision does. DecisionNetwork.from_network(net, nodes) checks that. "
                "To rely on these tables, pass trust_hidden=True."
            )
        if order is not None:
            given |= linked_in_order(given, as_names(order))
        self._dag = dag_of(given.values())
        at_random = (
            node.at_random if isinstance(node, Decision) else node for node in given.values()
        )
        self._uniform = BayesianNetwork(
            (node for node in at_random if not isinstance(node, Utility)), hidden=hidden
        )
        states = {variable: self._uniform.states(variable) for variable in self._uniform}
        self._nodes = {variable: node.lined_up(states) for variable, node in given.items()}
        self._nodes |= {variable: self._uniform[variable] for variable in self.hidden}
        self._describe(name, positions, titles, comments)

    @staticmethod
    def from_network(
        net: BayesianNetwork,
        nodes: Iterable[Node],
        *,
        order: Sequence[Name] | None = None,
        trust_hidden: bool = False,
    ) -> "DecisionNetwork":
        """A network with more nodes. One that has a variable's name takes that variable's place.

        If data without the network's `hidden` variables could not tell what follows, that is a
        `ModelError`, as in `do`, unless you `trust_hidden` tables.

        Examples
        --------
        >>> import bnet
        >>> smoke, health = Decision("smoke", ["yes", "no"]), Utility("health", [0, 1], ["lung"])
        >>> DecisionNetwork.from_network(bnet.example("asia"), [smoke, health]).next_action().best
        'no'
        """
        net, added = checked_network(net), _listed(nodes)
        new = {node.variable: node for node in added if node.variable in net}
        hidden = frozenset() if trust_hidden else net.hidden
        if hidden:
            from bnet.graph.identification import check_identified

            refuse_hidden(hidden, (parent for node in added for parent in node.parents))
            check_identified(net.dag, hidden, list(new))
        kept = [node for node in net.nodes if node.variable not in new]
        return DecisionNetwork(
            [*kept, *added], order=order, hidden=hidden, trust_hidden=True, **description(net)
        )

    @property
    def hidden(self) -> frozenset[Name]:
        """The variables that were fitted without any data on them, and are not trusted."""
        return self._uniform.hidden

    @cached_property
    def decisions(self) -> tuple[Name, ...]:
        """The decisions from first to last, or a `ModelError` if the graph does not order them."""
        return decisions_among(map(self._nodes.__getitem__, self._dag.topological_order))

    @property
    def utilities(self) -> tuple[Name, ...]:
        """The utilities' names."""
        return tuple(name for name, node in self._nodes.items() if isinstance(node, Utility))

    def states(self, variable: Name) -> States:
        """A chance variable's states, or a decision's options."""
        if isinstance(self[variable], Utility):
            raise ModelError(f"{variable!r} is a utility, which has no states.")
        return self._uniform.states(variable)

    def solve(
        self,
        evidence: Findings | None = None,
        *,
        policy: Mapping[Any, Any] | None = None,
        order: Sequence[Name] | None = None,
    ) -> Solution:
        """The policies of greatest expected utility. Of options that tie, the first is taken.

        Parameters
        ----------
        evidence
            Findings, which every decision knows, and the option of any decision that is settled.
        policy
            Your own rules for some or all decisions; the others are optimised around them. A rule
            is an option, a mapping or function from the decision's parents' states to an option,
            a `CPT` on anything known by then, or a `Policy`. A function gets numbers for `Bins`
            without labels of their own, and must give one answer within each bin.
        order
            As for the constructor.

        Examples
        --------
        >>> import bnet
        >>> oil = bnet.example("oil_wildcatter")
        >>> round(oil.solve().expected_utility, 6)
        22.5
        >>> round(oil.solve(policy={"test": "no", "drill": "yes"}).expected_utility, 6)
        20.0
        """
        if not isinstance(policy, Mapping | None):
            raise ModelError(f"A policy is a mapping from decisions to rules, not {policy!r}.")
        findings = as_findings(TitledNodes(self._nodes, self._titles), evidence)
        rules = {name: self._rule(name, rule) for name, rule in (policy or {}).items()}
        model = self if order is None else DecisionNetwork(**self.__getstate__(), order=order)
        known = moments(map(model.__getitem__, model.decisions))
        for name, rule in rules.items():
            if name in findings:
                raise ModelError(f"{name!r} is in both the evidence and the policy. Keep one.")
            if unknown := [p for p in rule.parents if known.get(p, known[name]) >= known[name]]:
                raise ModelError(
                    f"The rule for {name!r} uses {listing(unknown)}, which is not known by then. "
                    "Make it a parent of the decision."
                )
        net = self._uniform.replace(*rules.values()) if rules else self._uniform
        utilities = [node for node in self._nodes.values() if isinstance(node, Utility)]
        unruled = [name for name in model.decisions if name not in rules]
        return Solution(Problem(net, unruled, utilities, known, findings, description(self, net)))

    def next_action(
        self, evidence: Findings | None = None, *, order: Sequence[Name] | None = None
    ) -> Options:
        """The expected utility of each option of the first decision that the evidence leaves open.

        Examples
        --------
        >>> import bnet
        >>> bnet.example("oil_wildcatter").next_action({"test": "yes", "seismic": "closed"})
        The best option for drill is yes.
        drill  expected_utility
        yes                77.5
        no                  -10
        """
        return self.solve(evidence, order=order).next_action()

    def replace(self, *nodes: Node) -> "DecisionNetwork":
        """A new network, with these nodes in place of those of the same variables."""
        new = {self[node.variable].variable: node for node in _listed(nodes)}
        refuse_hidden(self.hidden, (parent for node in nodes for parent in node.parents))
        if self.hidden and any(isinstance(self[name], DiscreteNode) for name in new):
            raise ModelError(
                f"With {listing(self.hidden)} hidden, the data may not tell what replacing a "
                "chance node does. Pass the new node to DecisionNetwork.from_network, which checks."
            )
        arguments: dict[str, Any] = self.__getstate__() | {"nodes": (self._nodes | new).values()}
        return DecisionNetwork(**arguments)

    def rename(
        self,
        variables: Mapping[Any, Name] | None = None,
        states: Mapping[Any, Mapping[Any, Any]] | None = None,
    ) -> "DecisionNetwork":
        """A new network with other names and labels. See `BayesianNetwork.rename`."""
        nodes, names = renamed_nodes(self, variables, states)
        hidden, said = [names[old] for old in self.hidden], renamed_description(self, names)
        return DecisionNetwork(nodes, hidden=hidden, trust_hidden=True, **said)

    def _rule(self, name: Name, rule: Any) -> DiscreteNode:
        """The chance node that takes a decision as a user's rule says."""
        if not isinstance(decision := self[name], Decision):
            raise ModelError(f"{name!r} is not a decision, so a policy has no rule for it.")
        return node_of_rule(decision, {p: self.states(p) for p in decision.parents}, rule)

    def __getstate__(self) -> dict[str, Any]:
        """The constructor's arguments."""
        return {
            "nodes": self.nodes,
            "hidden": self.hidden,
            "trust_hidden": True,
            **description(self),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        DecisionNetwork.__init__(self, **state)

    def _sizes(self) -> dict[str, int]:
        decisions = sum(isinstance(node, Decision) for node in self.nodes)
        chance, utilities = len(self._uniform) - decisions, len(self) - len(self._uniform)
        return {"chance node": chance, "decision": decisions, "utility node": utilities}


def _listed(nodes: Iterable[Node]) -> list[Node]:
    """Nodes of the kinds that a decision network takes."""
    if isinstance(nodes, BayesianNetwork):
        raise ModelError("To start from a network, use DecisionNetwork.from_network(net, nodes).")
    is_list = isinstance(nodes, Iterable) and not isinstance(nodes, Node)
    listed: list[Any] = list(nodes) if is_list else [None]
    if not all(isinstance(node, Node) for node in listed):
        raise ModelError("A decision network takes a list of CPT, Decision and Utility nodes.")
    if odd := [n.variable for n in listed if not isinstance(n, DiscreteNode | Decision | Utility)]:
        raise ModelError(
            f"A decision network's chance nodes must be discrete, unlike {listing(odd)}. Cut "
            'numbers into bins, as fit(dag, frame, kinds="binned") does. A variable on which no '
            "decision or utility depends can instead be dropped with net.remove_node(variable)."
        )
    return listed


def _by_variable(nodes: Iterable[Node]) -> dict[Name, Node]:
    """The nodes, checked against each other."""
    found: dict[Name, Node] = {}
    for node in _listed(nodes):
        if node.variable in found:
            raise ModelError(f"The variable {node.variable!r} has two nodes.")
        found[node.variable] = node
    for child, node in found.items():
        for parent in node.parents:
            if parent not in found:
                hint = UnknownNameError.among(parent, found, "a variable of the network")
                raise ModelError(f"A parent of {child!r} has no node: {hint}")
            if isinstance(found[parent], Utility):
                raise ModelError(
                    f"The utility {parent!r} cannot be a parent of {child!r}. Utilities add up by "
                    "themselves; to combine them otherwise, write one on all their parents."
                )
    return found
