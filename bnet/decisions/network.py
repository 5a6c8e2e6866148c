"""The decision network, or influence diagram: chance, decision and utility nodes on a DAG."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from bnet.decisions.nodes import Decision, Utility
from bnet.decisions.policy import Options, Policy
from bnet.decisions.solution import Problem, Solution
from bnet.errors import ModelError, UnknownNameError, listing
from bnet.labels import Name, States, as_names
from bnet.model.cpt import CPT, certain
from bnet.model.described import Network, TitledNodes, dag_of, description, renamed_description
from bnet.model.discrete import DiscreteNode
from bnet.model.editing import renamed_nodes
from bnet.model.inference.evidence import Findings, as_findings
from bnet.model.network import BayesianNetwork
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

    Examples
    --------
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

    def __init__(
        self,
        nodes: Iterable[Node],
        *,
        name: str = "",
        positions: Mapping[Name, tuple[float, float]] | None = None,
        titles: Mapping[Name, str] | None = None,
        comments: Mapping[Name, str] | None = None,
        order: Sequence[Name] | None = None,
    ) -> None:
        given = _by_variable(nodes)
        if order is not None:
            given |= _linked(given, as_names(order))
        self._dag = dag_of(given.values())
        self._uniform = BayesianNetwork(
            node.at_random if isinstance(node, Decision) else node
            for node in given.values()
            if not isinstance(node, Utility)
        )
        states = {variable: self._uniform.states(variable) for variable in self._uniform}
        self._nodes = {variable: node.lined_up(states) for variable, node in given.items()}
        self._describe(name, positions, titles, comments)

    @cached_property
    def decisions(self) -> tuple[Name, ...]:
        """The decisions from first to last, or a `ModelError` if the graph does not order them."""
        found: list[Name] = []
        latest: dict[Name, int] = {}  # the last decision among each node and its ancestors
        for variable in self._dag.topological_order:
            node = self._nodes[variable]
            latest[variable] = max(map(latest.__getitem__, node.parents), default=-1)
            if isinstance(node, Decision):
                if latest[variable] < len(found) - 1:
                    raise ModelError(
                        f"The graph does not say whether {found[-1]!r} or {variable!r} is decided "
                        "first. Pass order= with all decisions, or make one a parent of the other."
                    )
                latest[variable] = len(found)
                found.append(variable)
        return tuple(found)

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
            a `CPT` on anything known by then, or a `Policy`.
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
        model = self if order is None else DecisionNetwork(self.nodes, order=order)
        decisions, known = model.decisions, model._moments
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
        unruled = [name for name in decisions if name not in rules]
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
        new = {self[node.variable].variable: node for node in map(_checked, nodes)}
        return DecisionNetwork((self._nodes | new).values(), **description(self))

    def rename(
        self,
        variables: Mapping[Any, Name] | None = None,
        states: Mapping[Any, Mapping[Any, Any]] | None = None,
    ) -> "DecisionNetwork":
        """A new network with other names and labels. See `BayesianNetwork.rename`."""
        nodes, names = renamed_nodes(self, variables, states)
        return DecisionNetwork(nodes, **renamed_description(self, names))

    @cached_property
    def _moments(self) -> dict[Name, int]:
        """When each variable becomes known, for those that ever do."""
        known: dict[Name, int] = {}
        for stage, decision in enumerate(self.decisions):
            for parent in self._nodes[decision].parents:
                known.setdefault(parent, 2 * stage)
            known[decision] = 2 * stage + 1
        return known

    def _rule(self, name: Name, rule: Any) -> DiscreteNode:
        """The chance node that takes a decision as a user's rule says."""
        if not isinstance(decision := self[name], Decision):
            raise ModelError(f"{name!r} is not a decision, so a policy has no rule for it.")
        options, parents = decision.states, {p: self.states(p) for p in decision.parents}
        rule = rule.to_cpt() if isinstance(rule, Policy) else rule
        if isinstance(rule, DiscreteNode):
            if (rule.variable, rule.states) != (name, options):
                raise ModelError(
                    f"The rule for {name!r} must be a node of that name, with the states "
                    f"{listing(options)}."
                )
            return rule
        if isinstance(rule, Mapping):
            return CPT(name, options, {key: {rule[key]: 1} for key in rule}, parents)
        if callable(rule):
            return CPT.from_function(name, options, rule, parents)
        return certain(name, options, decision.finding(rule))

    def __getstate__(self) -> dict[str, Any]:
        return {"nodes": self.nodes, **description(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        DecisionNetwork.__init__(self, **state)

    def _sizes(self) -> dict[str, int]:
        decisions = sum(isinstance(node, Decision) for node in self.nodes)
        chance, utilities = len(self._uniform) - decisions, len(self) - len(self._uniform)
        return {"chance node": chance, "decision": decisions, "utility node": utilities}


def _checked(node: object) -> Node:
    if isinstance(node, DiscreteNode | Decision | Utility):
        return node
    if isinstance(node, Node):
        raise ModelError(
            f"A decision network's chance nodes are discrete, but {node.variable!r} is a "
            f"{type(node).__name__}. Cut it into bins."
        )
    raise ModelError(
        f"A decision network is built from a list of CPT, Decision and Utility nodes, not {node!r}."
    )


def _by_variable(nodes: Iterable[Node]) -> dict[Name, Node]:
    """The nodes, checked against each other."""
    found: dict[Name, Node] = {}
    for node in map(_checked, nodes if isinstance(nodes, Iterable) else [None]):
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


def _linked(nodes: Mapping[Name, Node], order: Sequence[Name]) -> dict[Name, Node]:
    """The decisions that need one more parent for the graph to put them in this order."""
    decisions = {name: node for name, node in nodes.items() if isinstance(node, Decision)}
    if len(order) != len(decisions) or set(order) != set(decisions):
        raise ModelError(f"The order must list each decision once: {listing(decisions)}.")
    place = {name: at for at, name in enumerate(order)}
    latest: dict[Name, int] = {}
    linked: dict[Name, Node] = {}
    for name in dag_of(nodes.values()).topological_order:
        latest[name] = before = max(map(latest.__getitem__, nodes[name].parents), default=-1)
        if decision := decisions.get(name):
            if before > place[name]:
                raise ModelError(
                    f"The order puts {name!r} before {order[before]!r}, from which a path leads "
                    "to it. Swap them."
                )
            if before < place[name] - 1:
                parents = [*decision.parents, order[place[name] - 1]]
                linked[name] = Decision(name, decision.states, parents)
            latest[name] = place[name]
    return linked
