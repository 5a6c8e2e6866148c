"""`PDAG`, a partially directed graph, which mostly stands for a class of equivalent DAGs."""

from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any

from bnet.errors import ModelError, listing
from bnet.graph import equivalence
from bnet.graph.structure import Edge, checked_edges, summary
from bnet.labels import Name, checked_name

if TYPE_CHECKING:
    from bnet.graph.dag import DAG


class PDAG:
    """A partially directed graph, such as a CPDAG. It cannot be changed.

    Parameters
    ----------
    directed, undirected
        Edges, as pairs of nodes. Two nodes have at most one edge between them.
    nodes
        Nodes to list first, or that have no edge.

    Examples
    --------
    >>> PDAG([("a", "b")], [("b", "c")]).completed()
    <PDAG: a -> b; b -> c>
    """

    def __init__(
        self,
        directed: Iterable[Edge] = (),
        undirected: Iterable[Edge] = (),
        nodes: Iterable[Name] = (),
    ) -> None:
        self._directed, lines = checked_edges(directed), checked_edges(undirected)
        self._nodes = tuple(dict.fromkeys(chain(map(checked_name, nodes), *self._directed, *lines)))
        self._undirected = tuple({frozenset(edge): edge for edge in lines}.values())
        # The head of the edge between each pair of nodes, or None if it is undirected.
        self._heads: dict[frozenset[Name], Name | None] = dict.fromkeys(map(frozenset, lines))
        for tail, head in self._directed:
            if self._heads.setdefault(frozenset((tail, head)), head) != head:
                raise ModelError(f"{tail!r} and {head!r} are joined by two different edges.")
        for pair in self._heads:
            if len(pair) == 1:
                raise ModelError(f"{listing(pair)} is joined to itself.")

    @property
    def nodes(self) -> tuple[Name, ...]:
        """The nodes."""
        return self._nodes

    @property
    def directed(self) -> tuple[Edge, ...]:
        """The directed edges, as (parent, child)."""
        return self._directed

    @property
    def undirected(self) -> tuple[Edge, ...]:
        """The undirected edges, each once."""
        return self._undirected

    def completed(self) -> "PDAG":
        """The graph with each edge directed whose reverse would force a cycle or a v-structure.

        These are Meek's four rules, applied until none applies.
        """
        edges = equivalence.meek_closure(self._nodes, self._directed, self._undirected)
        return PDAG(*edges, self._nodes)

    def to_dag(self, *, force: bool = False) -> "DAG":
        """A DAG with these edges and no further v-structure, by Dor and Tarsi's method.

        Tests on noisy data can give a graph that has none. That is a `ModelError`, unless `force`
        allows new v-structures, and reversed edges where there is a cycle.
        """
        from bnet.graph.dag import DAG

        nodes, directed, undirected = self._nodes, self._directed, self._undirected
        return DAG(equivalence.consistent_extension(nodes, directed, undirected, force), nodes)

    def distance(self, other: "PDAG | DAG") -> int:
        """The number of pairs of nodes that are joined differently. A DAG counts as its CPDAG."""
        theirs = class_of(other)
        if unshared := set(self._nodes) ^ set(theirs._nodes):
            raise ModelError(
                "A distance needs graphs on the same nodes, but only one of these has "
                f"{listing(sorted(unshared, key=repr))}."
            )
        return len({pair for pair, _ in self._heads.items() ^ theirs._heads.items()})

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, PDAG):
            return NotImplemented
        return self._heads == other._heads and set(self._nodes) == set(other._nodes)

    def __hash__(self) -> int:
        return hash(frozenset(self._heads.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return PDAG, (self._directed, self._undirected, self._nodes)

    def __repr__(self) -> str:
        return f"<PDAG: {summary(self._nodes, self._directed, self._undirected)}>"


def class_of(graph: "PDAG | DAG") -> PDAG:
    """The CPDAG of a DAG; a partially directed graph as it is."""
    if isinstance(graph, PDAG):
        return graph
    if not hasattr(graph, "cpdag"):
        raise ModelError(
            f"A graph is compared with a DAG or a CPDAG, not with a {type(graph).__name__}. "
            "DAG(...) makes one of a network, text or edges."
        )
    return graph.cpdag()
