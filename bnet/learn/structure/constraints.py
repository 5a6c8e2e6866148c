"""What the user knows of a structure beforehand, checked and put into numbers."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Floats
from bnet.data.column import Column
from bnet.data.spelling import Spellings
from bnet.errors import ModelError, UnknownNameError, checked_count
from bnet.graph import conversion
from bnet.graph.dag import DAG
from bnet.graph.pdag import PDAG
from bnet.graph.structure import Edge, Names, checked_edges, nearest
from bnet.labels import Name, as_names
from bnet.learn.structure.scorer import Graph, Parents

Edges = str | Iterable[Edge] | DAG
"""Arrow chains as text, (parent, child) pairs, or a DAG."""


class Constraints:
    """The edges that may and must be, among some `names`, which are known by their positions.

    Attributes
    ----------
    allowed
        For each child (first axis), the columns that may be its parents.
    required
        For each child, the parents that it must have.
    max_parents
        The limit, or the number of columns if there is none.
    """

    def __init__(
        self,
        names: Sequence[Name],
        required: Edges = (),
        forbidden: Edges = (),
        tiers: Iterable[Names] = (),
        max_parents: int | None = None,
        allowed: Edges | None = None,
    ) -> None:
        if max_parents is not None:
            max_parents = checked_count(max_parents, "max_parents", 0)
        self.names, size = names, len(names)
        self._spellings = Spellings(names)
        self.max_parents = size if max_parents is None else max_parents
        self.required = self.graph(required)
        self.allowed = self._possible = ~np.eye(size, dtype=bool)

        self._rule_out(self._marked(forbidden), "it is also forbidden")
        ranks = self._ranks(tiers)
        self._rule_out(ranks[:, None] < ranks, "it leads from a later tier to an earlier one")
        if allowed is not None:
            self.allowed &= self._marked(allowed) | as_matrix(self.required)
        is_crowded = np.array([len(own) > self.max_parents for own in self.required], bool)
        self._rule_out(is_crowded[:, None], f"max_parents is {max_parents}")

    def among(self, columns: Sequence[Column]) -> "Constraints":
        """The constraints, with those that the kinds of the columns add."""
        is_discrete = np.array([column.is_discrete for column in columns], bool)
        is_unfit, own = is_discrete[:, None] & ~is_discrete, copy(self)
        own._possible = self._possible & ~is_unfit
        own._rule_out(is_unfit, "a categorical variable cannot have a Gaussian parent")
        return own

    def relaxed(self, keeps_limit: bool) -> "Constraints":
        """Only what the kinds of column demand, and a looser limit. Itself, if no looser."""
        free = copy(self)
        free.allowed, free.required = self._possible, [()] * len(self.names)
        if not keeps_limit:  # Some limit stays, since it is also what bounds the time.
            free.max_parents = min(2 * self.max_parents + 2, len(self.names))
        is_looser = any(self.required) or free.max_parents > self.max_parents
        return free if is_looser or (self.allowed != free.allowed).any() else self

    def leading_from(self, sources: Sequence[Name]) -> "Constraints":
        """The constraints, with no parents for these columns but those before them in the list."""
        own, nodes = copy(self), [self.node(name) for name in sources]
        own.allowed = self.allowed.copy()
        for at, node in enumerate(nodes):
            own.allowed[node] &= np.isin(np.arange(len(self.names)), nodes[:at])
        return own

    def directing(self, graph: Graph) -> PDAG:
        """A graph's CPDAG, with the open edges directed as the constraints demand."""
        own = as_dag(graph).cpdag()
        directed, undirected = list(own.directed), []
        for edge in cast(Sequence[tuple[int, int]], own.undirected):
            ways = [(a, b) for a, b in (edge, edge[::-1]) if self.allowed[b, a]]
            ways = [(a, b) for a, b in ways if a in self.required[b]] or ways
            if len(ways) == 1:
                directed += ways
            else:
                undirected.append(edge)
        if len(undirected) == len(own.undirected):
            return own
        return PDAG(directed, undirected, own.nodes).completed()

    def imposed_on(self, graph: Graph) -> Graph:
        """A graph that obeys the constraints: an equivalent one if possible, else a similar one."""
        oriented = Orientation(self)
        edges: Sequence[Any] = as_dag(graph).edges
        if not all(self.allowed[b, a] and b not in self.required[a] for a, b in edges):
            edges = self.directing(graph).to_dag(force=True).edges
        reversible = []
        for parent, child in edges:
            if oriented.can_have(child, [parent]):
                oriented.add(child, [parent])
            else:
                reversible.append((child, parent))
        for parent, child in reversible:
            oriented.add_either(parent, child)
        return list(oriented.parents.values())

    def node(self, name: Name) -> int:
        """The position of a column."""
        found = self._spellings.exact(name) or self._spellings.matches(name)
        if len(found) != 1:
            raise UnknownNameError.among(name, self.names, "one of the columns")
        return found[0]

    def _numbered(self, edges: Edges) -> list[tuple[int, int]]:
        """Edges as (parent, child) positions. They may form cycles."""
        described = conversion.described(edges)
        if any("latent" in roles for roles in described.roles.values()):
            raise ModelError(
                "Constraints are on edges between columns, so they cannot have '<->' or unobserved "
                'nodes. To forbid both directions, write "a -> b; b -> a".'
            )
        pairs = checked_edges(described.edges)
        return [(self.node(parent), self.node(child)) for parent, child in pairs]

    def graph(self, edges: Edges) -> Graph:
        """Edges as the parents of each node. They must form no cycle."""
        pairs = self._numbered(edges)
        DAG([(self.names[parent], self.names[child]) for parent, child in pairs])
        graph: Graph = [()] * len(self.names)
        for parent, child in sorted(set(pairs)):
            graph[child] += (parent,)
        return graph

    def _rule_out(self, is_barred: NDArray[np.bool_], reason: str) -> None:
        if conflicts := np.argwhere(is_barred & as_matrix(self.required)).tolist():
            child, parent = conflicts[0]
            raise ModelError(
                f"The edge {self.names[parent]!r} -> {self.names[child]!r} is required, but "
                f"{reason}."
            )
        self.allowed = self.allowed & ~is_barred

    def _marked(self, edges: Edges) -> NDArray[np.bool_]:
        is_edge = np.zeros((len(self.names), len(self.names)), bool)
        for parent, child in self._numbered(edges):
            is_edge[child, parent] = True
        return is_edge

    def _ranks(self, tiers: Iterable[Names]) -> Floats:
        """Each column's tier, or NaN, which comes neither before nor after any."""
        if isinstance(tiers, str | set | frozenset | dict) or not isinstance(tiers, Iterable):
            raise ModelError(
                f'tiers must list groups of names in order, as [["a"], ["b", "c"]], not {tiers!r}.'
            )
        ranks = np.full(len(self.names), np.nan)
        for rank, tier in enumerate(tiers):
            for node in map(self.node, as_names(tier)):
                if ranks[node] < rank:
                    raise ModelError(f"{self.names[node]!r} is in two tiers. Keep it in one.")
                ranks[node] = rank
        return ranks


class Orientation:
    """Directed edges that keep to the constraints and make no cycle."""

    def __init__(self, constraints: Constraints) -> None:
        self._constraints = constraints
        self.parents: dict[Any, Parents] = dict(enumerate(constraints.required))

    def are_adjacent(self, x: int, y: int) -> bool:
        return x in self.parents[y] or y in self.parents[x]

    def can_have(self, child: int, parents: list[int]) -> bool:
        return (
            all(self._constraints.allowed[child, parent] for parent in parents)
            and len({*self.parents[child], *parents}) <= self._constraints.max_parents
            and child not in nearest(self.parents, parents)
        )

    def add(self, child: int, parents: list[int]) -> None:
        self.parents[child] = tuple(sorted({*self.parents[child], *parents}))

    def add_either(self, parent: int, child: int) -> None:
        """Add the edge, or else its reverse, or else neither."""
        for tail, head in (parent, child), (child, parent):
            if self.can_have(head, [tail]):
                self.add(head, [tail])
                return


def as_dag(graph: Graph) -> DAG:
    """The DAG over 0, 1, ... in which each node has these parents."""
    edges = [(parent, child) for child, parents in enumerate(graph) for parent in parents]
    return DAG(edges, range(len(graph)))


def as_graph(dag: DAG) -> Graph:
    """The parents of each node of a DAG over 0, 1, ..."""
    return [tuple(sorted(cast(Parents, dag.parents(node)))) for node in range(len(dag.nodes))]


def as_matrix(graph: Graph) -> NDArray[np.bool_]:
    """For each child, whether each node is its parent."""
    is_parent = np.zeros((len(graph), len(graph)), bool)
    for child, parents in enumerate(graph):
        for parent in parents:
            is_parent[child, parent] = True
    return is_parent
