"""The edges that lie on the paths between two sides, found without listing any path.

Take away the edges out of given nodes. Among the ancestors of the given nodes, every path is then
open, and a path that leaves them can only run downwards. So an open path is two routes, one to each
side, that start together and never meet again, where a route may go against an edge only among
those ancestors. By Menger's theorem, two nodes have such routes unless one node lies on all the
routes of both. That node, their bottleneck, is read from a tree of dominators, in at most quadratic
time. The idea is that of Textor and Liskiewicz's search for biasing paths (2011).
"""

from collections.abc import Container, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from bnet.graph.structure import Edge, nearest
from bnet.imports import library
from bnet.labels import Name

if TYPE_CHECKING:
    from bnet.graph.dag import DAG

_X, _Y, _END = ("x",), ("y",), ("end",)  # No node is named by a tuple.


def open_by_edge(
    dag: "DAG", x: Sequence[Name], y: Sequence[Name], given: Sequence[Name]
) -> dict[Edge, bool]:
    """For each edge on a path from `x` to `y`, whether any path through it is open."""
    sides = dict.fromkeys(x, _X) | dict.fromkeys(y, _Y)
    blocking = set(given)
    passable = [edge for edge in dag.edges if edge[0] not in blocking]
    on_any = _on_paths(dag.edges, sides, two_way=dag)
    on_open = _on_paths(passable, sides, two_way=dag.ancestors(given) | blocking)
    return dict.fromkeys(on_any, False) | dict.fromkeys(on_open, True)


def _on_paths(
    edges: Sequence[Edge], sides: Mapping[Name, object], two_way: Container[Name]
) -> list[Edge]:
    """The edges on the paths between the sides whose colliders are all in `two_way`."""
    nx = library("networkx")
    steps = [*edges, *((child, parent) for parent, child in edges if child in two_way)]
    onward = [step for step in steps if step[0] not in sides]  # A route ends at its first side.
    backward = nx.DiGraph()
    backward.add_edges_from((b, a) for a, b in [*onward, *sides.items(), (_X, _END), (_Y, _END)])
    bottleneck = _bottlenecks(nx.immediate_dominators(backward, _END))

    def parts(a: Name, b: Name) -> bool:
        return a in bottleneck and b in bottleneck and bottleneck[a] != bottleneck[b]

    # Where two routes have parted, either may go on down any edge that leads to its side.
    turns = {after for before, after in steps if parts(before, after)}
    past_turn = {*turns, *nearest(backward.pred, turns)}.difference(sides)
    return [
        (parent, child)
        for parent, child in edges
        if parts(parent, child)
        or (parent in past_turn and child in bottleneck and child not in two_way)
    ]


def _bottlenecks(dominator: Mapping[Any, Any]) -> dict[Any, Any]:
    """For each node with a route to the end, the last node that all its routes share."""
    below: dict[Any, list[Any]] = {node: [] for node in (*dominator, _END)}
    for node in dominator.keys() - {_END}:
        below[dominator[node]].append(node)
    return {node: node for node in below[_END]} | nearest(below, below[_END])
