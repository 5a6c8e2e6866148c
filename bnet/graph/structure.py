"""The checked nodes and edges behind a DAG, which every graph algorithm here works on.

Building one takes linear time. Lists of neighbours, by name or by number, are made on first use.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, filterfalse
from math import comb
from typing import Any, Self

import numpy as np

from bnet.arrays import Ints
from bnet.collector import collector_paused
from bnet.errors import ModelError, TooLargeError, UnknownNameError
from bnet.labels import Name, as_names, checked_name, plain

Edge = tuple[Name, Name]
Names = Name | Iterable[Name]
Adjacency = Mapping[Name, Iterable[Name]]

_MOST_PARENT_PAIRS = 5_000_000


class Structure:
    """Nodes and edges without a cycle. An edge given twice counts once."""

    @collector_paused
    def __init__(self, edges: Iterable[Edge], nodes: Iterable[Name]) -> None:
        self.edges = checked_edges(edges)
        ends = chain.from_iterable(self.edges)
        self.nodes = tuple(dict.fromkeys(chain(map(checked_name, nodes), ends)))
        self.order = self._parents_first()

    def _parents_first(self) -> tuple[Name, ...]:
        # Lists by number stay in the processor's cache, where dictionaries by name would not.
        children: list[list[int]] = [[] for _ in self.nodes]
        waiting = [0] * len(self.nodes)
        for parent, child in zip(self._ends[::2], self._ends[1::2], strict=True):
            children[parent].append(child)
            waiting[child] += 1
        order = [node for node, count in enumerate(waiting) if not count]
        for node in order:
            for child in children[node]:
                waiting[child] -= 1
                if not waiting[child]:
                    order.append(child)
        if len(order) < len(self.nodes):
            cycle = self._cycle(dict(zip(self.nodes, waiting, strict=True)))
            shown = " -> ".join(shortened([repr(node) for node in cycle]))
            raise ModelError(f"The graph has a cycle: {shown}. Remove one of these edges.")
        return tuple(map(self.nodes.__getitem__, order))

    def _cycle(self, waiting: Mapping[Name, int]) -> list[Name]:
        """Each node still waiting has a parent still waiting, so climbing must come round."""
        node = next(node for node in self.nodes if waiting[node])
        step_of: dict[Name, int] = {}
        while node not in step_of:
            step_of[node] = len(step_of)
            node = next(parent for parent in self.parents[node] if waiting[parent])
        return [node, *reversed(list(step_of)[step_of[node] :])]

    def without(self, edges: Container[Edge]) -> Self:
        """The graph less some edges, which needs no new checks."""
        graph = object.__new__(type(self))
        graph.nodes, graph.order, graph.index = self.nodes, self.order, self.index
        graph.edges = tuple(filterfalse(edges.__contains__, self.edges))
        return graph

    @cached_property
    def index(self) -> dict[Name, int]:
        """Each node's position in `nodes`."""
        return {node: number for number, node in enumerate(self.nodes)}

    @cached_property
    def parents(self) -> dict[Name, list[Name]]:
        """Each node's parents, in the order of the edges."""
        return _grouped(self.nodes, ((child, parent) for parent, child in self.edges))

    @cached_property
    def children(self) -> dict[Name, list[Name]]:
        """Each node's children, in the order of the edges."""
        return _grouped(self.nodes, self.edges)

    @cached_property
    def adjacency(self) -> tuple[Ints, Ints]:
        """Adjacency lists in CSR form: list 2v is the parents of v, and 2v + 1 its children."""
        ends = np.array(self._ends, np.int64).reshape(-1, 2)
        lists = (2 * ends[:, ::-1] + (0, 1)).ravel()
        sizes = np.bincount(lists + 1, minlength=2 * len(self.nodes) + 1)
        return sizes.cumsum(dtype=np.int64), ends.ravel()[lists.argsort(kind="stable")]

    @cached_property
    def _ends(self) -> list[int]:
        """The numbers of the first edge's parent and child, then of the second's, and so on."""
        return list(map(self.index.__getitem__, chain.from_iterable(self.edges)))

    def node(self, name: object) -> Name:
        """The node of this name. ``True`` is not ``1``, and neither is ``1.0``."""
        node = plain(name)
        if isinstance(node, str | int) and not isinstance(node, bool) and node in self.index:
            return node
        raise UnknownNameError.among(node, self.nodes, "a node of the graph")

    def known(self, names: Names) -> tuple[Name, ...]:
        """One node or several, checked, each once."""
        return tuple(dict.fromkeys(map(self.node, as_names(names))))

    def question(
        self, x: Names, y: Names, given: Names, fixed: Sequence[Name] = (), role: str = ""
    ) -> list[tuple[Name, ...]]:
        """Two sides and what is given, checked. The `fixed` nodes have a role that gives them."""
        x, y, given = map(self.known, (x, y, given))
        seen: set[Name] = set()
        for node in chain(x, y, given):
            if node in seen:
                raise ModelError(
                    f"{node!r} is named twice. The two sides and the given nodes must not overlap."
                )
            seen.add(node)
        if sides := set(fixed).intersection(x + y):
            raise ModelError(
                f"{self.in_order(sides)[0]!r} is marked as {role}, so it is always given and "
                "cannot be a side of the question. Remove the mark to ask about it."
            )
        return [x, y, tuple(dict.fromkeys([*given, *fixed]))]

    def check_parent_pairs(self) -> None:
        """Refuse to list each two parents of each node, if there are too many."""
        pairs = sum(comb(len(parents), 2) for parents in self.parents.values())
        if pairs > _MOST_PARENT_PAIRS:
            raise TooLargeError(
                f"The nodes have {pairs:,} pairs of parents, and at most {_MOST_PARENT_PAIRS:,} "
                "are listed. Ask for one node's with dag.parents(node)."
            )

    def in_order(self, nodes: Iterable[Name]) -> tuple[Name, ...]:
        """These nodes, in the order of `nodes`."""
        return tuple(sorted(nodes, key=self.index.__getitem__))


@collector_paused
def _grouped(nodes: Iterable[Name], pairs: Iterable[Edge]) -> dict[Name, list[Name]]:
    groups: dict[Name, list[Name]] = {node: [] for node in nodes}
    for node, member in pairs:
        groups[node].append(member)
    return groups


def checked_edges(edges: Iterable[Any]) -> tuple[Edge, ...]:
    """Pairs of names, each pair once."""
    return tuple(dict.fromkeys(map(_checked_edge, edges)))


def _checked_edge(edge: Any) -> Edge:
    if not isinstance(edge, tuple | list | np.ndarray) or len(edge) != 2:
        raise ModelError(f"An edge must be a pair (parent, child), not {edge!r}.")
    parent, child = edge
    if type(parent) is type(child) and type(child) in (str, int):
        return edge if type(edge) is tuple else (parent, child)
    return checked_name(parent), checked_name(child)


def nearest(adjacency: Adjacency, starts: Iterable[Name]) -> dict[Name, Name]:
    """Each node one or more steps on from `starts`, with the start that is fewest steps away."""
    found: dict[Name, Name] = {}
    queue = [(start, start) for start in starts]
    for node, start in queue:
        for neighbour in adjacency[node]:
            if neighbour not in found:
                found[neighbour] = start
                queue.append((neighbour, start))
    return found


def shortened(words: list[str], most: int = 24) -> list[str]:
    """The words, or the first and last few with a count of those left out between them."""
    if len(words) <= most:
        return words
    kept = most // 3
    return [*words[:kept], f"({len(words) - 2 * kept:,} more)", *words[-kept:]]


def braced(nodes: Sequence[Name]) -> str:
    """Nodes inside a sentence: ``nothing``, ``a`` or ``{a, b}``."""
    words = ", ".join(shortened([str(node) for node in nodes]))
    return "nothing" if not nodes else words if len(nodes) == 1 else f"{{{words}}}"


def summary(
    nodes: Iterable[Name], directed: tuple[Edge, ...], undirected: tuple[Edge, ...] = ()
) -> str:
    """A graph on one line, with the middle left out if it is large."""
    joined = set(chain.from_iterable(directed + undirected))
    parts = [f"{a} -> {b}" for a, b in directed] + [f"{a} -- {b}" for a, b in undirected]
    parts += [str(node) for node in nodes if node not in joined]
    return "; ".join(shortened(parts, 60)) or "empty"
