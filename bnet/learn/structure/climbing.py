"""Search by score: hill climbing by adding, removing and reversing edges, and tabu search.

A greedy climb soon stops at a local optimum, mostly because an early edge was a tie and points the
wrong way, and extra edges have been added to make up for it. Two things get it further:

- A *walk* is Glover's tabu search. It makes the best move that touches no recently changed edge,
  even without a gain, and returns to the best graph that it saw.
- A *trial* is a step of iterated local search. It reverses one edge, lets both its ends choose
  their parents afresh, and is undone if the score ends lower.

"quick" does neither. "hill_climb" walks only over equal scores, and tries only the edges in
triangles or between nodes of high degree, where a wrong direction leaves its extra edges. "tabu"
then walks downhill too, tries every edge, and also tries rebuilding the neighbourhood of each node.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from math import inf

import numpy as np

from bnet.arrays import Ints
from bnet.budget import progress
from bnet.learn.structure.constraints import Constraints
from bnet.learn.structure.moves import Candidate
from bnet.learn.structure.scorer import Graph, Scorer

_TENURE = 15  # The moves for which a changed edge is left alone
_HIGH_DEGREE = 4
_PATIENCE = 30  # The moves that a walk makes without finding a better graph


class Climb:
    """Searches on the columns of one scorer, which share the families that they have scored."""

    def __init__(self, scorer: Scorer, method: str) -> None:
        self._graph = Candidate(scorer)
        self._method = method

    def __call__(self, constraints: Constraints, start: Graph | None) -> Graph:
        """The parents of each node in the best graph found. `start` keeps to the constraints."""
        graph = self._graph
        with progress("scoring families", None, " families") as bar:
            graph.begin(constraints, start or constraints.required, bar.update)
            _climb(graph, graph.all_nodes)
            if self._method != "quick":
                _improve(graph, is_thorough=False)
            if self._method in ("auto", "tabu"):
                _improve(graph, is_thorough=True)
            graph.prune()
        return list(graph.parents)


def _improve(graph: Candidate, is_thorough: bool) -> None:
    """Walks and trials in turn, until a round of trials finds nothing."""
    while True:
        _walk(graph, least=-inf if is_thorough else -2 * graph.tolerance)
        before = graph.score
        for child in graph.nodes:
            for parent in graph.parents[child]:
                if parent in graph.parents[child] and (
                    is_thorough or _is_suspect(graph, parent, child)
                ):
                    _try_reversing(graph, parent, child)
        for node in graph.nodes if is_thorough else ():
            _try_rebuilding(graph, node)
        _climb(graph, graph.all_nodes)
        if graph.score <= before + graph.tolerance:
            return


def _is_suspect(graph: Candidate, parent: int, child: int) -> bool:
    """Whether an edge is in a triangle, or joins two nodes of high degree."""
    one, other = graph.neighbours(parent), graph.neighbours(child)
    return not one.isdisjoint(other) or min(len(one), len(other)) >= _HIGH_DEGREE


def _climb(graph: Candidate, nodes: Ints) -> None:
    while move := graph.best_move(nodes, 0.0):
        graph.make(move)


def _walk(graph: Candidate, least: float) -> None:
    """Make the best move that is not tabu, as long as it gains more than `least`."""
    best, best_score, patience = list(graph.parents), graph.score, _PATIENCE
    while patience and (move := graph.best_move(graph.all_nodes, least)):
        graph.make(move)
        graph.ban(move.parent, move.child, _TENURE)
        graph.ban(move.child, move.parent, _TENURE)
        patience -= 1
        if graph.score > best_score + graph.tolerance:
            best, best_score, patience = list(graph.parents), graph.score, _PATIENCE
    graph.lift_bans()
    graph.restore(best)
    _climb(graph, graph.all_nodes)


def _try_reversing(graph: Candidate, parent: int, child: int) -> None:
    nearby = graph.neighbours(parent) | graph.neighbours(child)
    with _trial(graph, nearby, tabu={(child, parent)}):
        graph.clear(child)
        _make_root(graph, parent)
        graph.add_if_legal(child, parent)


def _try_rebuilding(graph: Candidate, node: int) -> None:
    """Let a node and its neighbours choose their parents afresh, at first not as it had them."""
    members = {node, *graph.neighbours(node)}
    edges = {(p, child) for child in members for p in graph.parents[child] if node in (p, child)}
    with _trial(graph, members.union(*map(graph.neighbours, members)), tabu=edges):
        for member in sorted(members):
            graph.clear(member)


@contextmanager
def _trial(graph: Candidate, nearby: set[int], tabu: Iterable[tuple[int, int]]) -> Iterator[None]:
    """Climb from what the block does to the graph, and go back if that ends lower."""
    before, score = list(graph.parents), graph.score
    yield
    nodes = np.array(sorted(nearby), np.int64)
    for parent, child in tabu:
        graph.ban(parent, child)
    _climb(graph, nodes)
    graph.lift_bans()
    _climb(graph, nodes)
    if graph.score < score - graph.tolerance:
        graph.restore(before)


def _make_root(graph: Candidate, node: int) -> None:
    """Take away a node's parents. If its ancestors are a plain chain, reverse that instead."""
    chain = [node]
    while len(graph.parents[chain[-1]]) == 1:
        chain += graph.parents[chain[-1]]
    if not graph.parents[chain[-1]]:
        for upper, lower in pairwise(reversed(chain)):
            graph.clear(lower)
            graph.add_if_legal(lower, upper)
    graph.clear(node)
