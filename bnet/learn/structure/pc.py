"""The PC algorithm: drop each edge whose ends some set separates, then direct what is left.

The result does not depend on the order of the nodes. Neighbours are fixed for a whole round of
tests (the "stable" form), sets are tried in order of how much they tell of both ends, which also
finds a separator early, and where colliders conflict the one with more evidence wins.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from bnet.budget import progress
from bnet.graph.dag import PDAG
from bnet.graph.structure import nearest
from bnet.labels import Name
from bnet.learn.structure.constraints import Constraints
from bnet.learn.structure.scorer import Parents, toggled

Pair = tuple[int, int]


class Verdict(NamedTuple):
    """Whether two nodes are independent given others, and if not, how strongly they depend."""

    is_independent: bool
    strength: float = 0.0
    is_tested: bool = True


Judge = Callable[[int, int, Parents], Verdict]


class _Skeleton(NamedTuple):
    """`separators` are by pair, the smaller node first. `strengths` are given nothing."""

    neighbours: list[set[int]]
    separators: dict[Pair, Parents]
    strengths: list[list[float]]

    def pairs(self) -> list[Pair]:
        return [(x, y) for x, others in enumerate(self.neighbours) for y in sorted(others) if x < y]


def pc(judge: Judge, constraints: Constraints) -> list[Parents]:
    """The parents of each node in a DAG of the class that the verdicts point to."""
    skeleton = _skeleton(judge, constraints)
    allowed, nodes = constraints.allowed, range(len(constraints.names))
    pairs = [(x, y) for x, y in skeleton.pairs() if allowed[x, y] or allowed[y, x]]
    pairs.sort(key=lambda pair: -skeleton.strengths[pair[0]][pair[1]])

    arrows = _Arrows(constraints)
    for x, y in pairs:
        if allowed[x, y] != allowed[y, x]:
            arrows.add_either(x, y)
    for x, middle, y in _colliders(judge, skeleton, allowed):
        if arrows.can_have(middle, [x, y]):
            arrows.add(middle, [x, y])
    directed = [(parent, child) for child in nodes for parent in arrows.parents[child]]
    lines = [(x, y) for x, y in pairs if allowed[x, y] and allowed[y, x] and not arrows.join(x, y)]
    extension = set(PDAG(directed, lines, nodes).completed().to_dag(force=True).edges)

    # CITests that contradict each other can still lead to a cycle, or to too many parents.
    for x, y in lines:
        arrows.add_either(*((x, y) if (x, y) in extension else (y, x)))
    return arrows.parents


def _skeleton(judge: Judge, constraints: Constraints) -> _Skeleton:
    nodes = range(len(constraints.names))
    neighbours = [set(nodes) - {node} for node in nodes]
    skeleton = _Skeleton(neighbours, {}, [[0.0] * len(nodes) for _ in nodes])
    may_be_parents = [set(row.nonzero()[0].tolist()) for row in constraints.allowed]
    # Two nodes that are not joined are separated by the parents of one of them.
    for size in range(constraints.max_parents + 1):
        pairs = skeleton.pairs()
        around = _around(pairs, may_be_parents) if size else {}
        pairs = [pair for pair in pairs if not size or max(map(len, around[pair])) >= size]
        has_tested = False
        with progress(f"testing given {size}", len(pairs), " pairs") as bar:
            for x, y in pairs:
                is_required = x in constraints.required[y] or y in constraints.required[x]
                sets = _sets(x, y, around[x, y], size, skeleton.strengths) if size else [()]
                for given in () if is_required else sets:
                    verdict = judge(x, y, given)
                    has_tested |= verdict.is_tested
                    if not size:
                        skeleton.strengths[x][y] = skeleton.strengths[y][x] = verdict.strength
                    if verdict.is_independent:
                        neighbours[x].remove(y)
                        neighbours[y].remove(x)
                        skeleton.separators[x, y] = given
                        break
                bar.update()
        if size and not has_tested:
            break
    return skeleton


def _around(pairs: list[Pair], may_be_parents: list[set[int]]) -> dict[Pair, list[set[int]]]:
    """For each edge, the possible parents of either end that are on a cycle with the edge.

    No node off those cycles is on a path between the ends, so a separator has no use for one.
    """
    around = {}
    for block in nx.biconnected_component_edges(nx.Graph(pairs)):
        within: dict[int, set[int]] = defaultdict(set)
        for x, y in block:
            within[x].add(y)
            within[y].add(x)
        for x, y in map(sorted, block):
            around[x, y] = [(within[end] & may_be_parents[end]) - {x, y} for end in (x, y)]
    return around


def _sets(
    x: int, y: int, around: list[set[int]], size: int, strengths: list[list[float]]
) -> Iterator[Parents]:
    """Each set of this many neighbours of `x`, or of `y`, the most promising first."""
    from_x, from_y = strengths[x], strengths[y]
    doubts = {node: -from_x[node] * from_y[node] for side in around for node in side}

    def doubt(side: list[int]) -> float:
        return sum(map(doubts.__getitem__, side[:size])) + 1e-12 * len(side)

    sides = [sorted(sorted(side), key=doubts.__getitem__) for side in around]
    first, second = sorted(sides, key=doubt)
    yield from (tuple(sorted(given)) for given in combinations(first, size))
    tried = set(first)
    yield from (tuple(sorted(g)) for g in combinations(second, size) if not tried.issuperset(g))


def _colliders(
    judge: Judge, skeleton: _Skeleton, allowed: NDArray[np.bool_]
) -> list[tuple[int, int, int]]:
    """Each x -> middle <- y, the strongest first.

    That the middle is not in the separator is weak evidence, since a test can miss a faint
    dependence. So adding it to the separator must also make the ends dependent.
    """
    found = []
    for (x, y), given in skeleton.separators.items():
        for middle in skeleton.neighbours[x] & skeleton.neighbours[y]:
            is_open = allowed[x, middle] or allowed[y, middle]
            if middle not in given and is_open:
                verdict = judge(x, y, toggled(given, middle))
                if not verdict.is_independent and verdict.strength > 0:
                    found.append((-verdict.strength, x, middle, y))
    return [(x, middle, y) for _, x, middle, y in sorted(found)]


class _Arrows:
    """Directed edges that keep to the constraints and make no cycle."""

    def __init__(self, constraints: Constraints) -> None:
        self._constraints = constraints
        self.parents = list(constraints.required)
        self._adjacency: dict[Name, Parents] = dict(enumerate(self.parents))

    def join(self, x: int, y: int) -> bool:
        return x in self.parents[y] or y in self.parents[x]

    def can_have(self, child: int, parents: list[int]) -> bool:
        return (
            all(self._constraints.allowed[child, parent] for parent in parents)
            and len({*self.parents[child], *parents}) <= self._constraints.max_parents
            and child not in nearest(self._adjacency, parents)
        )

    def add(self, child: int, parents: list[int]) -> None:
        self._adjacency[child] = self.parents[child] = tuple(
            sorted({*self.parents[child], *parents})
        )

    def add_either(self, parent: int, child: int) -> None:
        """Add the edge, or else its reverse, or else neither."""
        for tail, head in (parent, child), (child, parent):
            if self.can_have(head, [tail]):
                self.add(head, [tail])
                return
