"""Sets that d-separate, and the independencies that a graph implies.

If any set of allowed nodes separates x from y, then the allowed ancestors of x and y do. Keeping
only those that open paths reach from one side, and then from the other, leaves a minimal set (van
der Zander and Liskiewicz, 2020). Nodes that are given in any case bring their own ancestors in.
"""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from bnet.errors import TooLargeError
from bnet.graph.moral import MoralGraph
from bnet.graph.separation import first_met
from bnet.graph.structure import Structure, braced, nearest
from bnet.labels import Name

_MOST_PAIRS = 2_000_000


class Independence(NamedTuple):
    """The statement that `x` is independent of `y` given the nodes in `given`."""

    x: Name
    y: Name
    given: tuple[Name, ...]

    def __str__(self) -> str:
        condition = f" given {braced(self.given)}" if self.given else ""
        return f"{self.x} is independent of {self.y}{condition}"


def separator(
    graph: Structure,
    x: Sequence[Name],
    y: Sequence[Name],
    barred: Container[Name],
    smallest: bool,
    fixed: Sequence[Name] = (),
) -> frozenset[Name] | None:
    """A minimal or a smallest set that separates `x` from `y` when the `fixed` nodes are given too.

    It has no barred node, and includes the fixed ones that are not barred.
    """
    taken = {*x, *y, *fixed}
    ancestors = nearest(graph.parents, [*x, *y, *fixed])
    found = [node for node in ancestors if node not in taken and node not in barred]
    for start, end in (x, y), (y, x):
        met = first_met(graph, start, end, found, fixed)
        if met is None:
            return None
        if not (found := met):
            break
    if smallest and len(found) > 1:
        found = MoralGraph(graph, x, y, barred, fixed).minimum_cut()
    return frozenset(found + [node for node in fixed if node not in barred])


def implied_independencies(
    graph: Structure, unobserved: frozenset[Name], selected: Sequence[Name]
) -> Iterator[Independence]:
    """One statement for each pair of observed nodes that observed nodes can separate."""
    left_out = unobserved.union(selected)
    observed = [node for node in graph.nodes if node not in left_out]
    pairs = len(observed) * (len(observed) - 1) // 2
    if pairs > _MOST_PAIRS:
        raise TooLargeError(
            f"{len(observed):,} observed nodes make {pairs:,} pairs, and at most {_MOST_PAIRS:,} "
            "are listed. Ask for the pairs that matter with dag.separator(x, y)."
        )
    rank = {node: position for position, node in enumerate(graph.order)}
    for position, x in enumerate(observed):
        for y in observed[position + 1 :]:
            early, late = (x, y) if rank[x] < rank[y] else (y, x)
            parents = graph.parents[late]
            if early in parents:
                continue
            # A node's parents separate it from all earlier nodes, which saves a search.
            given = (
                first_met(graph, [early], [late], parents)
                if not selected and unobserved.isdisjoint(parents)
                else separator(graph, [late], [early], unobserved, False, selected)
            )
            if given is not None:
                yield Independence(x, y, graph.in_order(given))
