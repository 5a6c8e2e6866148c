"""What all kinds of network share: their description, and the lookup of their nodes."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from bnet.errors import ModelError, UnknownNameError, counted
from bnet.labels import Name
from bnet.model.node import Node

if TYPE_CHECKING:
    from bnet.graph.dag import DAG

_Network = TypeVar("_Network", bound="Described")


class Described:
    """A network's name, and its variables' positions, titles and comments, which files keep."""

    _name: str
    _positions: Mapping[Name, tuple[float, float]]
    _titles: Mapping[Name, str] = {}
    _comments: Mapping[Name, str] = {}

    @property
    def name(self) -> str:
        """The network's own title, which may be empty."""
        return self._name

    @property
    def positions(self) -> dict[Name, tuple[float, float]]:
        """Where an editor drew the variables, for those that have a place."""
        return dict(self._positions)

    @property
    def titles(self) -> dict[Name, str]:
        """What pictures and editors call the variables, for those that have a title."""
        return dict(self._titles)

    @property
    def comments(self) -> dict[Name, str]:
        """The modeller's notes, for the variables that have any."""
        return dict(self._comments)

    def __getitem__(self, variable: Name) -> Node:
        raise NotImplementedError

    def _describe(
        self,
        name: str,
        positions: Mapping[Name, tuple[float, float]] | None,
        titles: Mapping[Name, str] | None,
        comments: Mapping[Name, str] | None,
    ) -> None:
        self._name = "" if name is None else str(name)
        try:
            places = {each: (float(x), float(y)) for each, (x, y) in (positions or {}).items()}
        except (AttributeError, TypeError, ValueError):
            raise ModelError("positions= maps variables to pairs of numbers, (x, y).") from None
        self._positions = {self[variable].variable: place for variable, place in places.items()}
        self._titles = self._texts(titles, "title")
        self._comments = self._texts(comments, "comment")

    def _texts(self, texts: Mapping[Name, str] | None, what: str) -> dict[Name, str]:
        if texts is None:
            return {}
        if not hasattr(texts, "items"):
            raise ModelError(f"{what}s= is a mapping from variables to text, not {texts!r}.")
        for variable, text in texts.items():
            if not isinstance(text, str):
                raise ModelError(f"The {what} of {variable!r} must be a string, not {text!r}.")
        return {self[variable].variable: str(text) for variable, text in texts.items() if text}


class Network(Described):
    """A network with one node for each variable, in which they are looked up by name."""

    _KIND: ClassVar[str]
    """The name of the public class. Networks of different kinds are never equal."""
    _nodes: Mapping[Name, Node]

    @property
    def variables(self) -> tuple[Name, ...]:
        """The variables' names, in the order that their nodes were given."""
        return tuple(self._nodes)

    @property
    def nodes(self) -> tuple[Node, ...]:
        """The node of each variable."""
        return tuple(self._nodes.values())

    @property
    def dag(self) -> "DAG":
        """The structure."""
        return self._dag

    @cached_property
    def _dag(self) -> "DAG":
        return dag_of(self._nodes.values())

    def _sizes(self) -> dict[str, int]:
        """How many it has of each thing that its `repr` counts."""
        return {"variable": len(self), "edge": len(self._dag.edges)}

    def __getitem__(self, variable: Name) -> Node:
        """The variable's node."""
        try:
            return self._nodes[variable]
        except (KeyError, TypeError):
            raise UnknownNameError.among(variable, self, "a variable of the network") from None

    def __contains__(self, variable: object) -> bool:
        return variable in self._nodes

    def __iter__(self) -> Iterator[Name]:
        return iter(self._nodes)

    def __len__(self) -> int:
        return len(self._nodes)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Network) or self._KIND != other._KIND:
            return False
        return self._nodes == other._nodes

    def __hash__(self) -> int:
        return hash(frozenset(self._nodes))

    def __repr__(self) -> str:
        title = f" {self._name!r}" if self._name else ""
        sizes = ", ".join(counted(size, what) for what, size in self._sizes().items())
        return f"<{self._KIND}{title}: {sizes}>"

    def _repr_mimebundle_(self: Any, **_: Any) -> dict[str, str]:
        from bnet.drawing.notebook import mimebundle

        return mimebundle(self)


def without_queries(advice: str) -> Callable[[Network, str], Any]:
    """A `__getattr__` that says what to call in place of `query`. Hide it from type checkers."""

    def missing(network: Network, name: str) -> Any:
        if name in ("query", "marginals"):
            raise AttributeError(f"A {network._KIND} has no {name}. {advice}")
        return object.__getattribute__(network, name)

    return missing


def dag_of(nodes: Iterable[Node]) -> "DAG":
    """The graph in which each node's variable has that node's parents."""
    from bnet.graph.dag import DAG

    families = {node.variable: node.parents for node in nodes}
    edges = [(parent, child) for child, parents in families.items() for parent in parents]
    return DAG(edges, nodes=families)


def description(network: Described, among: Container[Name] | None = None) -> dict[str, Any]:
    """The arguments that describe another network in the same way, or some of its variables."""
    each: dict[str, dict[Name, Any]] = {
        "positions": network.positions,
        "titles": network.titles,
        "comments": network.comments,
    }
    if among is not None:
        each = {what: {v: own[v] for v in own if v in among} for what, own in each.items()}
    return {"name": network.name, **each}


def renamed_description(network: Described, names: Mapping[Name, Name]) -> dict[str, Any]:
    """The `description` of the variables that have new `names`, under those."""
    said = description(network, among=names)
    return {
        what: own if what == "name" else {names[old]: own[old] for old in own}
        for what, own in said.items()
    }


def retitled(
    network: _Network, titles: Mapping[Name, str], comments: Mapping[Name, str]
) -> _Network:
    """A copy of a network with other titles and comments."""
    twin = copy(network)
    twin._describe(network.name, network.positions, titles, comments)
    return twin


class TitledNodes(dict[Name, Node]):
    """Nodes by variable, with the `titles` that `UnknownNameError.among` looks at."""

    def __init__(self, nodes: Mapping[Name, Node], titles: Mapping[Name, str]) -> None:
        super().__init__(zip(nodes, nodes.values(), strict=True))
        self.titles = titles
