"""Markov equivalence: the algorithms behind CPDAGs, on plain lists of edges.

Two DAGs imply the same independencies when they have the same skeleton and v-structures. Their
CPDAG directs the edges on which all such DAGs agree: those of the v-structures, and those that
follow from them by Meek's rules.
"""

from collections import OrderedDict
from collections.abc import Sequence
from itertools import combinations

from bnet.errors import ModelError, listing
from bnet.graph.structure import Edge, Structure
from bnet.labels import Name


def v_structures(graph: Structure) -> list[tuple[Name, Name, Name]]:
    """Each (a, c, b) with a -> c <- b and no edge between a and b."""
    graph.check_parent_pairs()
    joined = _joined(graph)
    return [
        (a, child, b)
        for child, parents in graph.parents.items()
        for a, b in combinations(parents, 2)
        if (a, b) not in joined
    ]


def pattern(graph: Structure) -> tuple[list[Edge], list[Edge]]:
    """The edges that are in a v-structure, and the others."""
    joined = _joined(graph)
    directed: list[Edge] = []
    undirected: list[Edge] = []
    for parent, child in graph.edges:
        collides = any(p != parent and (p, parent) not in joined for p in graph.parents[child])
        (directed if collides else undirected).append((parent, child))
    return directed, undirected


def meek_closure(
    nodes: Sequence[Name], directed: Sequence[Edge], undirected: Sequence[Edge]
) -> tuple[list[Edge], list[Edge]]:
    """The directed and the undirected edges when none of Meek's four rules applies any more."""
    graph = _MixedGraph(nodes, directed, undirected)
    waiting = OrderedDict.fromkeys(nodes)  # A queue that holds each node at most once.
    while waiting:
        node, _ = waiting.popitem(last=False)
        for neighbour in list(graph.undirected[node]):
            for tail, head in (node, neighbour), (neighbour, node):
                if graph.is_compelled(tail, head):
                    graph.direct(tail, head)
                    waiting |= {head: None} | graph.children[head]
                    break
    arrows = [(tail, head) for tail, heads in graph.children.items() for head in heads]
    return arrows, [(a, b) for a, b in undirected if b in graph.undirected[a]]


def consistent_extension(
    nodes: Sequence[Name], directed: Sequence[Edge], undirected: Sequence[Edge], force: bool
) -> list[Edge]:
    """All the edges directed, by Dor and Tarsi's method of removing one sink at a time."""
    graph = _MixedGraph(nodes, directed, undirected)
    waiting = OrderedDict.fromkeys(reversed(nodes))
    edges: list[Edge] = []
    while graph.adjacent:
        if waiting:
            node, _ = waiting.popitem(last=False)
            if not graph.can_be_sink(node):
                continue
        elif force:
            node = min(graph.adjacent, key=graph.cost_as_sink)
        else:
            raise ModelError(
                f"The edges among {listing(graph.adjacent)} cannot be directed without a "
                "cycle or a new v-structure. force=True directs them all the same."
            )
        parents = graph.remove(node)
        edges += [(parent, node) for parent in parents]
        waiting |= dict.fromkeys(parents)
    index = {node: number for number, node in enumerate(nodes)}
    return sorted(edges, key=lambda edge: (index[edge[1]], index[edge[0]]))


def _joined(graph: Structure) -> set[Edge]:
    return {*graph.edges, *((child, parent) for parent, child in graph.edges)}


class _MixedGraph:
    """A partially directed graph being changed. Dictionaries serve as sets with a fixed order."""

    def __init__(
        self, nodes: Sequence[Name], directed: Sequence[Edge], undirected: Sequence[Edge]
    ) -> None:
        self.adjacent: dict[Name, dict[Name, None]] = {node: {} for node in nodes}
        for a, b in (*directed, *undirected):
            self.adjacent[a][b] = self.adjacent[b][a] = None
        self.undirected = {node: dict(others) for node, others in self.adjacent.items()}
        self.parents: dict[Name, dict[Name, None]] = {node: {} for node in nodes}
        self.children: dict[Name, dict[Name, None]] = {node: {} for node in nodes}
        for tail, head in directed:
            self.direct(tail, head)

    def direct(self, tail: Name, head: Name) -> None:
        del self.undirected[tail][head], self.undirected[head][tail]
        self.children[tail][head] = self.parents[head][tail] = None

    def remove(self, node: Name) -> list[Name]:
        """Take a node out, and return the nodes that it was joined to."""
        neighbours = list(self.adjacent.pop(node))
        for neighbour in neighbours:
            for relation in self.parents, self.children, self.undirected, self.adjacent:
                relation[neighbour].pop(node, None)
        return neighbours

    def is_compelled(self, a: Name, b: Name) -> bool:
        """Whether one of Meek's rules turns a -- b into a -> b."""
        parents, adjacent = self.parents, self.adjacent
        if not parents[a] and not parents[b]:
            return False
        beside = adjacent[a].keys() & parents[b].keys()
        return (
            # c -> a, with c and b apart.
            any(c not in adjacent[b] for c in parents[a])
            # a -> c -> b.
            or any(c in self.children[a] for c in beside)
            # a -- c -> b and a -- d -> b, with c and d apart.
            or any(
                d not in adjacent[c] for c, d in combinations(self.undirected[a].keys() & beside, 2)
            )
            # a -- d -> c -> b, with a and c adjacent, and d and b apart.
            or any(
                d in self.undirected[a] and d not in adjacent[b] for c in beside for d in parents[c]
            )
        )

    def can_be_sink(self, node: Name) -> bool:
        """Whether all of a node's edges can point at it without making a new v-structure."""
        return not self.children[node] and all(
            other == neighbour or other in self.adjacent[neighbour]
            for neighbour in self.undirected[node]
            for other in self.adjacent[node]
        )

    def cost_as_sink(self, node: Name) -> tuple[int, int]:
        """How many edges would be reversed, and how many directed, if all pointed at a node."""
        return len(self.children[node]), len(self.undirected[node])
