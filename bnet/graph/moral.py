"""The moral graph of a question's ancestors, in which d-separation is plain separation.

So a smallest separator is a minimum cut there (Acid and de Campos, 1996), and a minimal one is the
boundary of its *side*, which is what can still be reached from x.
"""

from collections.abc import Container, Hashable, Iterable, Iterator, Sequence

import numpy as np

from bnet.graph.structure import Structure, nearest
from bnet.imports import library
from bnet.labels import Name


class MoralGraph:
    """For separating `x` from `y` without `barred` nodes, when the `fixed` nodes are given anyway.

    A family meets at a vertex of its own, so that marrying its parents takes linear space.
    """

    def __init__(
        self,
        graph: Structure,
        x: Sequence[Name],
        y: Sequence[Name],
        barred: Container[Name],
        fixed: Sequence[Name],
    ) -> None:
        self._graph, self._x, self._y = graph, x, y
        named = {*x, *y, *fixed}
        nodes = {*named, *nearest(graph.parents, named)}
        self._allowed = {node for node in nodes - named if node not in barred}
        self._links: dict[Hashable, list[Hashable]] = {node: [] for node in nodes}
        for child in nodes:
            members = [node for node in (child, *graph.parents[child]) if node not in fixed]
            self._links[child,] = list(members)
            for member in members:
                self._links[member].append((child,))

    def minimum_cut(self) -> list[Name]:
        """A smallest separator, where there is one."""
        sparse, csgraph = library("scipy.sparse"), library("scipy.sparse.csgraph")
        # An allowed node is an entrance and an exit, joined by the only kind of arc that is cut.
        entrance = {vertex: number for number, vertex in enumerate(self._links)}
        exits: dict[Hashable, int] = {n: at for at, n in enumerate(self._allowed, len(entrance))}
        source, sink = len(entrance) + len(exits), len(entrance) + len(exits) + 1
        tails = [*map(entrance.get, exits), *(source for _ in self._x), *map(entrance.get, self._y)]
        heads = [*exits.values(), *map(entrance.get, self._x), *(sink for _ in self._y)]
        for vertex, others in self._links.items():
            tails += [exits.get(vertex, entrance[vertex])] * len(others)
            heads += map(entrance.get, others)
        capacities = np.full(len(tails), len(exits) + 1, np.int32)
        capacities[: len(exits)] = 1

        arcs = np.array(tails, np.int32), np.array(heads, np.int32)
        network = sparse.csr_array((capacities, arcs), (sink + 1, sink + 1))
        spare = (network - csgraph.maximum_flow(network, source, sink).flow) > 0
        near = set(csgraph.breadth_first_order(spare, source, return_predecessors=False).tolist())
        return [n for n in self._allowed if entrance[n] in near and exits[n] not in near]

    def minimal_separators(self) -> Iterator[set[Name]]:
        """Every minimal separator, one after another, with polynomial delay (Takata, 2010).

        The search takes a node on the boundary, and either moves it into the side or settles that
        it stays out. Every branch that is entered ends in a separator, and no two in the same.
        """
        first = self._side_around(self._x)
        waiting = [(*first, set[Name]())] if first else []
        while waiting:
            side, boundary, settled = waiting.pop()
            for node in self._graph.in_order(boundary - settled):
                larger = self._side_around([*side, node])
                if larger and larger[0].isdisjoint(settled):
                    waiting.append((*larger, settled))
                settled = settled | {node}
            yield boundary

    def _side_around(self, starts: Iterable[Hashable]) -> tuple[set[Hashable], set[Name]] | None:
        """The least side that holds some vertices, and its boundary. None if no side does."""
        inside, around = self._reach(starts, self._allowed)
        if not inside.isdisjoint(self._y):
            return None
        _, boundary = self._reach(self._y, around)
        return self._reach(self._x, boundary)[0], boundary

    def _reach(
        self, starts: Iterable[Hashable], walls: set[Name]
    ) -> tuple[set[Hashable], set[Name]]:
        """What can be reached from some vertices without entering a wall, and the walls met."""
        queue = list(starts)
        reached, met = set(queue), set()
        for vertex in queue:
            for other in self._links[vertex]:
                if other in reached:
                    continue
                if other in walls:
                    met.add(other)
                else:
                    reached.add(other)
                    queue.append(other)
        return reached, walls & met
