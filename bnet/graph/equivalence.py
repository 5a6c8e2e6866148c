"""Markov equivalence, and the partially directed graphs that stand for its classes.

Two DAGs imply the same independencies when they have the same skeleton and v-structures. Their
CPDAG directs the edges on which all such DAGs agree: those of the v-structures, and those that
follow from them by Meek's rules.
"""

from collections import deque
from collections.abc import Iterable
from itertools import chain, combinations
from typing import TYPE_CHECKING

from bnet.errors import ModelError, listing
from bnet.graph.structure import Edge, Structure, checked_edges, shortened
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
        draft = _Draft(self)
        waiting = _Queue(self._nodes)
        while waiting:
            node = waiting.pop()
            for neighbour in list(draft.lines[node]):
                for tail, head in (node, neighbour), (neighbour, node):
                    if draft.is_compelled(tail, head):
                        draft.direct(tail, head)
                        waiting.add([head, *draft.children[head]])
                        break
        lines = [(a, b) for a, b in self._undirected if b in draft.lines[a]]
        return PDAG(draft.arrows(), lines, self._nodes)

    def to_dag(self, *, force: bool = False) -> "DAG":
        """A DAG with these edges and no further v-structure, by Dor and Tarsi's method.

        Tests on noisy data can give a graph that has none. That is a `ModelError`, unless `force`
        allows new v-structures, and reversed edges where there is a cycle.
        """
        from bnet.graph.dag import DAG

        draft = _Draft(self)
        waiting = _Queue(reversed(self._nodes))
        edges: list[Edge] = []
        while draft.adjacent:
            if waiting:
                node = waiting.pop()
                if not draft.can_be_last(node):
                    continue
            elif force:
                node = min(draft.adjacent, key=draft.cost_as_last)
            else:
                raise ModelError(
                    f"The edges among {listing(draft.adjacent)} cannot be directed without a "
                    "cycle or a new v-structure. force=True directs them all the same."
                )
            parents = draft.remove(node)
            edges += [(parent, node) for parent in parents]
            waiting.add(parents)
        index = {node: number for number, node in enumerate(self._nodes)}
        return DAG(sorted(edges, key=lambda edge: (index[edge[1]], index[edge[0]])), self._nodes)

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

    def __repr__(self) -> str:
        return f"<PDAG: {edge_summary(self._nodes, self._directed, self._undirected)}>"


class _Queue:
    """Nodes that wait to be looked at, each at most once at a time."""

    def __init__(self, nodes: Iterable[Name]) -> None:
        self._order = deque(nodes)
        self._members = set(self._order)

    def add(self, nodes: Iterable[Name]) -> None:
        new = [node for node in nodes if node not in self._members]
        self._order += new
        self._members.update(new)

    def pop(self) -> Name:
        self._members.remove(self._order[0])
        return self._order.popleft()

    def __bool__(self) -> bool:
        return bool(self._order)


class _Draft:
    """A partially directed graph being changed. Dictionaries serve as sets with a fixed order."""

    def __init__(self, graph: PDAG) -> None:
        def empty() -> dict[Name, dict[Name, None]]:
            return {node: {} for node in graph.nodes}

        self.parents, self.children, self.lines, self.adjacent = empty(), empty(), empty(), empty()
        for a, b in graph.directed + graph.undirected:
            self.adjacent[a][b] = self.adjacent[b][a] = self.lines[a][b] = self.lines[b][a] = None
        for tail, head in graph.directed:
            self.direct(tail, head)

    def direct(self, tail: Name, head: Name) -> None:
        del self.lines[tail][head], self.lines[head][tail]
        self.children[tail][head] = self.parents[head][tail] = None

    def remove(self, node: Name) -> list[Name]:
        """Take a node out, and return the nodes that it was joined to."""
        neighbours = list(self.adjacent.pop(node))
        for neighbour in neighbours:
            for relation in self.parents, self.children, self.lines, self.adjacent:
                relation[neighbour].pop(node, None)
        return neighbours

    def arrows(self) -> list[Edge]:
        return [(tail, head) for tail, heads in self.children.items() for head in heads]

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
            or any(d not in adjacent[c] for c, d in combinations(self.lines[a].keys() & beside, 2))
            # a -- d -> c -> b, with a and c adjacent, and d and b apart.
            or any(d in self.lines[a] and d not in adjacent[b] for c in beside for d in parents[c])
        )

    def can_be_last(self, node: Name) -> bool:
        """Whether all of a node's edges can point at it without making a new v-structure."""
        return not self.children[node] and all(
            other == neighbour or other in self.adjacent[neighbour]
            for neighbour in self.lines[node]
            for other in self.adjacent[node]
        )

    def cost_as_last(self, node: Name) -> tuple[int, int]:
        """How many edges would be reversed, and how many directed, if all pointed at a node."""
        return len(self.children[node]), len(self.lines[node])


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


def cpdag(graph: Structure) -> PDAG:
    """The graph that directs just the edges on which all equivalent DAGs agree."""
    joined = _joined(graph)
    directed: list[Edge] = []
    undirected: list[Edge] = []
    for parent, child in graph.edges:
        collides = any(p != parent and (p, parent) not in joined for p in graph.parents[child])
        (directed if collides else undirected).append((parent, child))
    return PDAG(directed, undirected, graph.nodes).completed()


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


def _joined(graph: Structure) -> set[Edge]:
    return {*graph.edges, *((child, parent) for parent, child in graph.edges)}


def edge_summary(
    nodes: Iterable[Name], directed: tuple[Edge, ...], undirected: tuple[Edge, ...] = ()
) -> str:
    """A graph on one line, with the middle left out if it is large."""
    joined = set(chain.from_iterable(directed + undirected))
    parts = [f"{a} -> {b}" for a, b in directed] + [f"{a} -- {b}" for a, b in undirected]
    parts += [str(node) for node in nodes if node not in joined]
    return "; ".join(shortened(parts, 60)) or "empty"
