"""What a DAG can be built from, and its networkx form."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from bnet.errors import ModelError, UnknownNameError
from bnet.graph import marks
from bnet.graph.marks import ROLES, Description
from bnet.graph.structure import Structure
from bnet.imports import library
from bnet.labels import Name

if TYPE_CHECKING:
    from bnet.graph.dag import DAG

_PGMPY_ROLES = {"latents": "latent", "exposures": "exposure", "outcomes": "outcome"}


def described(source: Any) -> Description:
    """The contents of a text, a DAG, a network, a networkx graph or a list of edges."""
    source = getattr(source, "dag", source)
    if isinstance(source, str):
        from bnet.graph import dagitty, modelstring

        return modelstring.read(source) if source.lstrip()[:1] == "[" else dagitty.read(source)
    if hasattr(source, "is_directed"):
        return _from_networkx(source)
    if hasattr(source, "to_dagitty") and hasattr(source, "positions"):
        found = Description(source.edges, source.nodes)
        found.roles, found.positions = source.roles, source.positions
        return found
    if not isinstance(source, Iterable) or isinstance(source, Mapping | bytes):
        raise ModelError(
            "A DAG is built from text such as 'a -> b', a list of (parent, child) pairs or a "
            f"networkx.DiGraph, not from a {type(source).__name__}."
        )
    if isinstance(source, set | frozenset):  # Sorted, to give the same order in every process.
        return Description(sorted(source, key=repr))
    return Description(source)


def checked_roles(
    graph: Structure, *sources: Mapping[Name, str | Iterable[str]]
) -> dict[Name, tuple[str, ...]]:
    """All the roles that the sources give to each node, in a fixed order."""
    found: dict[Name, set[str]] = {}
    for source in sources:
        for node, roles in source.items():
            for role in [roles] if isinstance(roles, str) else roles:
                if role not in ROLES:
                    raise UnknownNameError.among(role, ROLES, f"a role that {node!r} can have")
                found.setdefault(graph.node(node), set()).add(role)
    return {node: tuple(sorted(roles, key=ROLES.index)) for node, roles in found.items()}


def to_networkx(dag: "DAG") -> Any:
    """A `networkx.DiGraph`, in which each role is a node attribute set to True."""
    nx = library("networkx")
    graph = nx.DiGraph()
    graph.add_nodes_from(dag.nodes)
    graph.add_edges_from(dag.edges)
    nx.set_node_attributes(graph, {n: dict.fromkeys(roles, True) for n, roles in dag.roles.items()})
    nx.set_node_attributes(graph, dag.positions, "pos")
    return graph


def _from_networkx(graph: Any) -> Description:
    if not graph.is_directed():
        raise ModelError("The networkx graph is undirected. A DAG needs a networkx.DiGraph.")
    found = Description(nodes=graph)
    for node, attributes in graph.nodes(data=True):
        if attributes:
            found.roles[node] = _roles(node, attributes)
        if isinstance(position := attributes.get("pos"), tuple) and len(position) == 2:
            found.positions[node] = _point(node, position)
    bidirected = {}
    for a, b, attributes in graph.in_edges(data=True):
        try:
            arrow = marks.arrow(attributes) if attributes else "->"
        except ModelError as error:
            raise ModelError(f"The edge from {a!r} to {b!r}: {error}") from None
        if arrow == "<->":
            bidirected[frozenset((a, b))] = a, b
        else:
            found.edges.append((a, b) if arrow == "->" else (b, a))
    for a, b in bidirected.values():
        found.add_hidden_cause(a, b)
    return found


def _point(node: Name, position: tuple[Any, Any]) -> tuple[float, float]:
    try:
        return float(position[0]), float(position[1])
    except (TypeError, ValueError, OverflowError):
        raise ModelError(f"The pos of {node!r} must be two numbers, not {position!r}.") from None


def _roles(node: Name, attributes: Mapping[str, Any]) -> list[str]:
    """The roles in a node's attributes, as bnet, DoWhy and pgmpy write them."""
    listed = attributes.get("roles")
    words = listed if isinstance(listed, set | frozenset | list | tuple) else ()
    roles = [role for word, role in _PGMPY_ROLES.items() if word in words]
    roles += [role for role in ROLES if role in words]
    for key in attributes.keys() & marks.PLAIN_WORDS:
        gives = attributes[key] is not None and marks.gives_role(key, attributes[key])
        if gives is None:
            raise ModelError(f"{node!r} has {key}={attributes[key]!r}. Make it True or False.")
        if gives:
            roles.append(marks.ROLE_OF[key])
    return roles
