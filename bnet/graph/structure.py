"""The checked nodes and edges behind a DAG, which every graph algorithm here works on.

Building one takes linear time. The integer form that compiled searches need is made on first use.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from math import comb
from typing import Any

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
        self.parents: dict[Name, list[Name]] = {node: [] for node in self.nodes}
        self.children: dict[Name, list[Name]] = {node: [] for node in self.nodes}
        for parent, child in self.edges:
            self.parents[child].append(parent)
            self.children[parent].append(child)
        self.order = self._parents_first()

    def _parents_first(self) -> tuple[Name, ...]:
        waiting = {node: len(parents) for node, parents in self.parents.items()}
        order = [node for node, count in waiting.items() if not count]
        for node in order:
            for child in self.children[node]:
                waiting[child] -= 1
                if not waiting[child]:
                    order.append(child)
        if len(order) < len(self.nodes):
            cycle = " -> ".join(shortened([repr(node) for node in self._cycle(waiting)]))
            raise ModelError(f"The graph has a cycle: {cycle}. Remove one of these edges.")
        return tuple(order)

    def _cycle(self, waiting: Mapping[Name, int]) -> list[Name]:
        """Each node still waiting has a parent still waiting, so climbing must come round."""
        node = next(node for node in self.nodes if waiting[node])
        step_of: dict[Name, int] = {}
        while node not in step_of:
            step_of[node] = len(step_of)
            node = next(parent for parent in self.parents[node] if waiting[parent])
        return [node, *reversed(list(step_of)[step_of[node] :])]

    @cached_property
    def index(self) -> dict[Name, int]:
        """Each node's position in `nodes`."""
        return {node: number for number, node in enumerate(self.nodes)}

    @cached_property
    def adjacency(self) -> tuple[Ints, Ints]:
        """Adjacency lists in CSR form: list 2v is the parents of v, and 2v + 1 its children."""
        lists = [each for node in self.nodes for each in (self.parents[node], self.children[node])]
        starts = np.cumsum([0, *map(len, lists)], dtype=np.int64)
        return starts, np.array([self.index[node] for each in lists for node in each], np.int64)

    def node(self, name: object) -> Name:
        """The node of this name. ``True`` is not ``1``, and neither is ``1.0``."""
        node = plain(name)
        if isinstance(node, str | int) and not isinstance(node, bool) and node in self.parents:
            return node
        raise UnknownNameError.among(node, self.nodes, "a node of the graph")

    def known(self, names: Names) -> tuple[Name, ...]:
        """One node or several, checked, each once."""
        return tuple(dict.fromkeys(map(self.node, as_names(names))))

    def disjoint(self, *groups: Names) -> list[tuple[Name, ...]]:
        """The two sides of a question and what is given, checked to have no node in common."""
        checked = [self.known(group) for group in groups]
        seen: set[Name] = set()
        for node in chain(*checked):
            if node in seen:
                raise ModelError(
                    f"{node!r} is named twice. The two sides and the given nodes must not overlap."
                )
            seen.add(node)
        return checked

    def question(
        self, x: Names, y: Names, given: Names, fixed: Sequence[Name], role: str
    ) -> list[tuple[Name, ...]]:
        """As `disjoint`, and with the `fixed` nodes, which have this role, among the given."""
        x, y, given = checked = self.disjoint(x, y, given)
        if not fixed:
            return checked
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
