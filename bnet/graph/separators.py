"""Sets that d-separate, and the independencies that a graph implies.

If any set of allowed nodes separates x from y, then the allowed ancestors of x and y do. Keeping
only those that open paths reach from one side, and then from the other, leaves a minimal set (van
der Zander and Liskiewicz, 2020). Among the ancestors, d-separation is plain separation in the
moral graph, so a smallest set is a minimum cut there (Acid and de Campos, 1996). Nodes that are
given in any case bring their own ancestors in, and are cut from the start.
"""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bnet.errors import TooLargeError
from bnet.graph.separation import first_met
from bnet.graph.structure import Structure, braced, nearest
from bnet.imports import library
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
    ancestors = [node for node in nearest(graph.parents, [*x, *y, *fixed]) if node not in taken]
    found = allowed = [node for node in ancestors if node not in barred]
    for start, end in (x, y), (y, x):
        met = first_met(graph, start, end, found, fixed)
        if met is None:
            return None
        if not (found := met):
            break
    if smallest and len(found) > 1:
        found = _minimum_cut(graph, x, y, ancestors, allowed, fixed)
    return frozenset(found + [node for node in fixed if node not in barred])


def is_minimal(
    graph: Structure,
    x: Sequence[Name],
    y: Sequence[Name],
    given: Sequence[Name],
    fixed: Sequence[Name],
) -> bool:
    """Whether `given` separates `x` from `y`, and no part of it that has the `fixed` nodes does."""
    others = set(graph.nodes).difference(given)
    return separator(graph, x, y, others, False, fixed) == frozenset(given)


def _minimum_cut(
    graph: Structure,
    x: Sequence[Name],
    y: Sequence[Name],
    ancestors: Sequence[Name],
    allowed: Sequence[Name],
    fixed: Sequence[Name],
) -> list[Name]:
    """The fewest allowed nodes that cut `x` from `y` in the moral graph of their ancestors."""
    sparse, csgraph = library("scipy.sparse"), library("scipy.sparse.csgraph")
    # A node is an entrance and an exit, joined by an arc that can be cut if the node is allowed.
    # A family meets at a third vertex, so that marrying its parents takes linear space.
    entrance = {node: 3 * number for number, node in enumerate([*x, *y, *ancestors, *fixed])}
    source, sink, uncut = 3 * len(entrance), 3 * len(entrance) + 1, len(allowed) + 1
    capacity = {(source, entrance[node]): uncut for node in x}
    capacity |= {(entrance[node] + 1, sink): uncut for node in y}
    for node, way_in in entrance.items():
        way_out, family = way_in + 1, way_in + 2
        capacity[way_in, way_out] = uncut
        for member in (node, *graph.parents[node]):
            capacity[entrance[member] + 1, family] = capacity[family, entrance[member]] = uncut
    capacity |= {(entrance[node], entrance[node] + 1): 1 for node in allowed}
    capacity |= {(entrance[node], entrance[node] + 1): 0 for node in fixed}

    tails, heads = np.array(list(capacity), np.int32).T
    network = sparse.csr_array((list(capacity.values()), (tails, heads)), (sink + 1,) * 2, np.int32)
    spare = (network - csgraph.maximum_flow(network, source, sink).flow) > 0
    near = set(csgraph.breadth_first_order(spare, source, return_predecessors=False).tolist())
    return [node for node in allowed if entrance[node] in near and entrance[node] + 1 not in near]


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
