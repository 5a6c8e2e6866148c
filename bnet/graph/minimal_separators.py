"""Every minimal d-separator, one after another, with polynomial delay (Takata, 2010).

Among the ancestors of a question, d-separation is separation in the moral graph. A minimal
separator there is the boundary of its *side*: what can still be reached from x. The search takes a
node on the boundary, and either moves it into the side or settles that it stays out. Every branch
that is entered ends in a separator, and no two in the same.
"""

from collections.abc import Container, Hashable, Iterable, Iterator, Sequence

from bnet.graph.structure import Structure, nearest
from bnet.labels import Name


def minimal_separators(
    graph: Structure,
    x: Sequence[Name],
    y: Sequence[Name],
    barred: Container[Name],
    fixed: Sequence[Name],
) -> Iterator[frozenset[Name]]:
    """The sets without barred nodes that separate x from y, and are minimal given the `fixed`."""
    moral = _MoralGraph(graph, x, y, barred, fixed)
    first = moral.side_around(x)
    waiting: list[tuple[set[Hashable], set[Name], set[Name]]] = [(*first, set())] if first else []
    while waiting:
        side, boundary, settled = waiting.pop()
        for node in graph.in_order(boundary - settled):
            larger = moral.side_around([*side, node])
            if larger and larger[0].isdisjoint(settled):
                waiting.append((*larger, settled))
            settled = settled | {node}
        yield frozenset([*boundary, *fixed])


class _MoralGraph:
    """A family meets at a vertex of its own, so that marrying its parents takes linear space."""

    def __init__(
        self,
        graph: Structure,
        x: Sequence[Name],
        y: Sequence[Name],
        barred: Container[Name],
        fixed: Sequence[Name],
    ) -> None:
        self._x, self._y = x, y
        named = {*x, *y, *fixed}
        nodes = {*named, *nearest(graph.parents, named)}
        self._allowed = {node for node in nodes - named if node not in barred}
        self._links: dict[Hashable, list[Hashable]] = {node: [] for node in nodes}
        for child in nodes:
            members = [node for node in (child, *graph.parents[child]) if node not in fixed]
            self._links[child,] = list(members)
            for member in members:
                self._links[member].append((child,))

    def side_around(self, starts: Iterable[Hashable]) -> tuple[set[Hashable], set[Name]] | None:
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
