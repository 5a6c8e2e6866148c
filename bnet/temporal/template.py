"""What is repeated over time: the nodes of a slice, checked, and how they unroll."""

import re
from collections.abc import Container, Iterable, Mapping
from typing import Any, NamedTuple, Self

from bnet.budget import check_memory
from bnet.errors import ModelError, UnknownNameError, checked_count
from bnet.labels import Name, States, checked_name
from bnet.model.cpt import CPT
from bnet.model.described import dag_of
from bnet.model.discrete import DiscreteNode
from bnet.model.gaussian import GaussianCPD
from bnet.model.network import BayesianNetwork
from bnet.model.node import Node
from bnet.model.noisy_max import NoisyMax

MOST_LAG = 1000
_BYTES_PER_NODE = 1000
_KINDS = (CPT, NoisyMax, GaussianCPD)
_PREVIOUS = re.compile(r"(.*)\[t-([1-9][0-9]{0,8})\]", re.DOTALL)


class Previous(str):
    """A variable as it was `lag` slices before. It is the name ``"rain[t-1]"``.

    Examples
    --------
    >>> Previous("rain", 2)
    'rain[t-2]'
    """

    variable: Name
    lag: int

    def __new__(cls, variable: Name, lag: int = 1) -> Self:
        self = super().__new__(cls, f"{checked_name(variable)}[t-{checked_count(lag, 'lag', 1)}]")
        self.variable, self.lag = checked_name(variable), int(lag)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Previous, (self.variable, self.lag)


class Lagged(NamedTuple):
    """A variable, so many slices back."""

    variable: Name
    lag: int = 0

    @classmethod
    def of(cls, name: Name, variables: Mapping[str, Name]) -> Self:
        """What a parent's name stands for, given the variables by their text."""
        if not (found := isinstance(name, str) and _PREVIOUS.fullmatch(name)):
            return cls(name)
        if int(found[2]) > MOST_LAG:
            raise ModelError(f"A lag may be at most {MOST_LAG:,}, unlike that of {name!r}.")
        return cls(variables.get(found[1], found[1]), int(found[2]))

    @property
    def name(self) -> Name:
        """Its name as a parent."""
        return Previous(self.variable, self.lag) if self.lag else self.variable


class Tied(NamedTuple):
    """A node, and the slices that it serves: from `start`, and before `end` if that is given."""

    node: Any  # a CPT, NoisyMax or GaussianCPD
    start: int
    end: int | None

    def serves(self, time: Any) -> Any:
        """Whether it serves a slice, or each of an array of them."""
        return time >= self.start if self.end is None else (time >= self.start) & (time < self.end)


class Template:
    """The nodes of a `TemporalNetwork`, each lined up with its parents' states."""

    def __init__(
        self,
        first: Iterable[Node],
        step: Iterable[Node],
        constant: Iterable[Node],
        last: Iterable[Node],
    ) -> None:
        groups = {"first": first, "step": step, "constant": constant, "last": last}
        given = {role: listed_nodes(role, nodes) for role, nodes in groups.items()}
        self.nodes: dict[Name, Node] = {}
        self.role: dict[Name, str] = {}
        for role in ("constant", "step", "last"):
            for node in given[role]:
                if node.variable in self.nodes:
                    raise ModelError(
                        f"{node.variable!r} has two nodes. Put one for early slices in first=."
                    )
                self.nodes[node.variable], self.role[node.variable] = node, role
        if not given["step"]:
            raise ModelError("A temporal network needs at least one node in step=.")
        self._by_text = {str(variable): variable for variable in self.nodes}
        self.parents: dict[Name, Lagged] = {}
        self.given = {role: tuple(self._checked(n, role) for n in given[role]) for role in given}
        self.nodes = {n.variable: n for r in ("constant", "step", "last") for n in self.given[r]}

        self.tied = [Tied(node, 0, 1) for node in self.given["constant"]]
        early: dict[Name, list[Node]] = {node.variable: [] for node in self.given["step"]}
        for node in sorted(self.given["first"], key=self.lag_of):
            early[node.variable].append(node)
        for node in self.given["step"]:
            self.tied += self._over_time(early[node.variable], node)
        self.depth = max(1, *(each.start for each in self.tied))
        """From this slice on, all slices are alike."""
        self.reach = {name: 0 for name in self.nodes if self.role[name] != "last"}
        """How many slices ahead each variable has children."""
        self._causes: dict[Name, set[Name]] = {name: set() for name in self.reach}
        for node, _, _ in self.tied:
            for variable, lag in map(self.parents.__getitem__, node.parents):
                self.reach[variable] = max(self.reach[variable], lag)
                self._causes[node.variable].add(variable)
        self.carried = [Lagged(node.variable) for node in self.given["constant"]]
        """What a slice hands on, oldest first: all that has children in later slices."""
        for lag in reversed(range(self.depth)):
            self.carried += [Lagged(name, lag) for name in self.reach if lag < self.reach[name]]
        self.with_children = set[Name]().union(*self._causes.values())
        discrete = (name for name in self.reach if isinstance(self.nodes[name], DiscreteNode))
        self.lines = {name: at for at, name in enumerate(discrete)}
        """The place of each discrete variable among a slice's codes."""
        self._slices = {t: self._parents_first(t) for t in {0, 1, *(n.start for n in self.tied)}}
        dag_of(self.given["last"])  # This refuses a cycle.

    @property
    def spare_name(self) -> str:
        """A name that no variable has, even when unrolled."""
        return max(self._by_text, key=len) + "'"

    def node(self, variable: Name) -> Node:
        """A variable's node in a late slice."""
        try:
            return self.nodes[variable]
        except (KeyError, TypeError):
            raise UnknownNameError.among(
                variable, self.nodes, "a variable of the network"
            ) from None

    def states(self, variable: Name) -> States:
        """Those of a variable that can be asked for slice by slice."""
        states = self.node(variable).domain.states
        if variable not in self.lines:
            raise ModelError(
                f"{variable!r} is not a discrete variable of a slice. filter and smooth give the "
                "moments of a Gaussian one. For anything else ask model.unroll(slices), with "
                "model.evidence(frame) as the evidence."
            )
        return states

    def ancestors(self, variables: Iterable[Name]) -> set[Name]:
        """Some variables of a slice, and all that lead to them at any lag."""
        found, waiting = set[Name](), list(variables)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += self._causes[name]
        return found

    def slice(self, time: int) -> list[Tied]:
        """The nodes of a slice, parents first. Constants belong to slice 0."""
        return self._slices[max(start for start in self._slices if start <= time)]

    def lag_of(self, node: Node) -> int:
        """How far back a node looks."""
        return max((self.parents[parent].lag for parent in node.parents), default=0)

    def name_at(self, name: Name, time: int) -> Name:
        """The unrolled name of a variable or a parent, as a slice sees it."""
        variable, lag = self.parents.get(name) or Lagged(name)
        return f"{variable}_{time - lag}" if self.role[variable] == "step" else variable

    def unrolled(self, slices: int, **details: Any) -> BayesianNetwork:
        """The network of so many slices."""
        tables = sum(8 * node.rows.size for node in self.given["step"] if isinstance(node, CPT))
        needed = slices * (tables + _BYTES_PER_NODE * len(self.nodes))
        check_memory(needed, f"A network of {slices:,} slices", "Take shorter sequences")
        nodes = [node for time in range(slices) for node in self.copies(time, self.reach)]
        nodes += [self._copy(node, slices - 1) for node in self.given["last"]]
        return BayesianNetwork(nodes, **details)

    def copies(self, time: int, among: Container[Name]) -> list[Node]:
        """The nodes of some variables in a slice, under their unrolled names."""
        return [self._copy(node, time) for node, _, _ in self.slice(time) if node.variable in among]

    def _copy(self, node: Node, time: int) -> Node:
        return node.renamed({v: self.name_at(v, time) for v in (*node.parents, node.variable)}, {})

    def _checked(self, node: Node, role: str) -> Node:
        name = node.variable
        if Lagged.of(name, {}).lag:
            raise ModelError(f"{name!r} names an earlier slice, so it can only be a parent.")
        if role == "first" and self.role.get(name) != "step":
            raise ModelError(f"{name!r} is in first=, so it needs a node in step= too.")
        if repr(node.domain) != repr(self.nodes[name].domain):
            raise ModelError(f"{name!r} must have the same kind and states in first= and step=.")
        states = {}
        for parent in node.parents:
            variable, lag = self.parents[parent] = Lagged.of(parent, self._by_text)
            source, theirs = self.node(variable), self.role[variable]
            is_allowed = theirs == "constant" or (theirs, role) != ("step", "constant")
            if lag:
                is_allowed = theirs == "step" and role in ("first", "step")
            if not is_allowed or (theirs == "last" != role):
                raise ModelError(
                    f"{name!r}, in {role}=, cannot have the parent {parent!r}, in {theirs}=. Edges "
                    "lead from constant= to step= to last=, and lags lie within step=."
                )
            if isinstance(source, DiscreteNode):
                states[parent] = source.states
        return node.lined_up(states)

    def _over_time(self, early: list[Node], node: Node) -> list[Tied]:
        starts = [*map(self.lag_of, early), max(self.lag_of(node), int(bool(early)))]
        if starts[0]:
            raise ModelError(
                f"{node.variable!r} looks back, so it needs a node in first= that does not."
            )
        if starts != sorted(set(starts)):
            raise ModelError(
                f"The nodes of {node.variable!r} in first= must each look back to a different "
                "depth, and less far than its node in step=."
            )
        return list(map(Tied, [*early, node], starts, [*starts[1:], None]))

    def _parents_first(self, time: int) -> list[Tied]:
        own = {each.node.variable: each for each in self.tied if each.serves(time)}
        order = dag_of(each.node for each in own.values()).topological_order
        return [own[name] for name in order if name in own]


def listed_nodes(role: str, nodes: Iterable[Node]) -> list[Node]:
    """Nodes of the kinds that a temporal network takes."""
    listed = list(nodes) if isinstance(nodes, Iterable) else [None]
    if not all(isinstance(node, _KINDS) for node in listed):
        raise ModelError(f"{role}= is a list of CPT, NoisyMax and GaussianCPD nodes.")
    return listed
