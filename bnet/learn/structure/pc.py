"""The PC algorithm of Spirtes and Glymour: find the skeleton by tests, then orient its edges.

An edge goes once some set of other nodes makes its ends independent. The result does not depend on
the order of the nodes. Neighbours are fixed for a whole round of tests (Colombo and Maathuis's
PC-stable). Sets are tried in order of their dependence on both ends, which also finds a separator
early. Where colliders conflict, the one with more evidence wins.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from bnet.budget import progress
from bnet.graph.pdag import PDAG
from bnet.learn.structure.constraints import Constraints, Orientation
from bnet.learn.structure.scorer import Graph, Parents, toggled

Pair = tuple[int, int]


class CIResult(NamedTuple):
    """Whether two nodes are independent given others, and if not, how strongly they depend."""

    is_independent: bool
    strength: float = 0.0
    is_tested: bool = True


CITest = Callable[[int, int, Parents], CIResult]


class _Skeleton(NamedTuple):
    """`separators` are by pair, the smaller node first. `strengths` are unconditional."""

    neighbours: list[set[int]]
    separators: dict[Pair, Parents]
    strengths: list[list[float]]

    def pairs(self) -> list[Pair]:
        return [(x, y) for x, others in enumerate(self.neighbours) for y in sorted(others) if x < y]


def pc(ci_test: CITest, constraints: Constraints) -> Graph:
    """The parents of each node in a DAG of the class that the tests point to."""
    skeleton = _skeleton(ci_test, constraints)
    allowed, nodes = constraints.allowed, range(len(constraints.names))
    pairs = [(x, y) for x, y in skeleton.pairs() if allowed[x, y] or allowed[y, x]]
    pairs.sort(key=lambda pair: -skeleton.strengths[pair[0]][pair[1]])

    oriented = Orientation(constraints)
    for x, y in pairs:
        if allowed[x, y] != allowed[y, x]:
            oriented.add_either(x, y)
    for x, middle, y in _colliders(ci_test, skeleton, allowed):
        if oriented.can_have(middle, [x, y]):
            oriented.add(middle, [x, y])
    directed = [(parent, child) for child in nodes for parent in oriented.parents[child]]
    undirected = [
        (x, y)
        for x, y in pairs
        if allowed[x, y] and allowed[y, x] and not oriented.are_adjacent(x, y)
    ]
    extension = set(PDAG(directed, undirected, nodes).completed().to_dag(force=True).edges)

    # Tests that contradict each other can still lead to a cycle, or to too many parents.
    for x, y in undirected:
        oriented.add_either(*((x, y) if (x, y) in extension else (y, x)))
    return list(oriented.parents.values())


def _skeleton(ci_test: CITest, constraints: Constraints) -> _Skeleton:
    nodes = range(len(constraints.names))
    neighbours = [set(nodes) - {node} for node in nodes]
    skeleton = _Skeleton(neighbours, {}, [[0.0] * len(nodes) for _ in nodes])
    may_be_parents = [set(row.nonzero()[0].tolist()) for row in constraints.allowed]
    # Two nodes that are not joined are separated by the parents of one of them.
    for size in range(constraints.max_parents + 1):
        pairs = skeleton.pairs()
        candidates = _candidates(pairs, may_be_parents) if size else {}
        pairs = [pair for pair in pairs if not size or max(map(len, candidates[pair])) >= size]
        has_tested = False
        with progress(f"testing given {size}", len(pairs), " pairs") as bar:
            for x, y in pairs:
                is_required = x in constraints.required[y] or y in constraints.required[x]
                sets = (
                    _conditioning_sets(x, y, candidates[x, y], size, skeleton.strengths)
                    if size
                    else [()]
                )
                for given in () if is_required else sets:
                    result = ci_test(x, y, given)
                    has_tested |= result.is_tested
                    if not size:
                        skeleton.strengths[x][y] = skeleton.strengths[y][x] = result.strength
                    if result.is_independent:
                        neighbours[x].remove(y)
                        neighbours[y].remove(x)
                        skeleton.separators[x, y] = given
                        break
                bar.update()
        if size and not has_tested:
            break
    return skeleton


def _candidates(pairs: list[Pair], may_be_parents: list[set[int]]) -> dict[Pair, list[set[int]]]:
    """For each edge, the possible parents of either end in its biconnected component.

    No other node is on a path between the ends, so a separator has no use for one.
    """
    candidates = {}
    for block in nx.biconnected_component_edges(nx.Graph(pairs)):
        within: dict[int, set[int]] = defaultdict(set)
        for x, y in block:
            within[x].add(y)
            within[y].add(x)
        for x, y in map(sorted, block):
            candidates[x, y] = [(within[end] & may_be_parents[end]) - {x, y} for end in (x, y)]
    return candidates


def _conditioning_sets(
    x: int, y: int, candidates: list[set[int]], size: int, strengths: list[list[float]]
) -> Iterator[Parents]:
    """Each set of this many neighbours of `x`, or of `y`, the most promising first."""
    from_x, from_y = strengths[x], strengths[y]
    ranks = {node: -from_x[node] * from_y[node] for side in candidates for node in side}

    def rank_of(side: list[int]) -> float:
        return sum(map(ranks.__getitem__, side[:size])) + 1e-12 * len(side)

    sides = [sorted(sorted(side), key=ranks.__getitem__) for side in candidates]
    first, second = sorted(sides, key=rank_of)
    yield from (tuple(sorted(given)) for given in combinations(first, size))
    tried = set(first)
    yield from (tuple(sorted(g)) for g in combinations(second, size) if not tried.issuperset(g))


def _colliders(
    ci_test: CITest, skeleton: _Skeleton, allowed: NDArray[np.bool_]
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
                result = ci_test(x, y, toggled(given, middle))
                if not result.is_independent and result.strength > 0:
                    found.append((-result.strength, x, middle, y))
    return [(x, middle, y) for _, x, middle, y in sorted(found)]
