"""The best graph in which each node has at most one parent besides a class: a Chow-Liu tree.

The score of a tree is a sum over its edges, so Edmonds's maximum branching is exactly the best. It
takes time in the square of the columns. Where each edge is worth the same both ways, that is a
maximum spanning tree, whose edges can lead away from any root.
"""

from math import inf

import networkx as nx
import numpy as np

from bnet.arrays import Floats
from bnet.budget import progress
from bnet.errors import DataError, ModelError, listing
from bnet.labels import Name
from bnet.learn.structure.constraints import Constraints
from bnet.learn.structure.scorer import Graph, Scorer, toggled


def best_tree(
    scorer: Scorer, constraints: Constraints, class_name: Name | None, root_name: Name | None
) -> Graph:
    """The class, if any, is a parent of every other node. The root has no parent but that."""
    target, root = (None if n is None else constraints.node(n) for n in (class_name, root_name))
    if target is not None and not scorer.columns[target].is_discrete:
        raise DataError(
            f"The class {class_name!r} must be categorical. If its numbers are labels, pass "
            f'kinds={{{class_name!r}: "categorical"}}.'
        )
    if root is not None and root == target:
        raise ModelError(f"The root must be one of the features, not the class {class_name!r}.")
    size = len(scorer.columns)
    bases: Graph = [()] * size
    gains = np.full((size, size), -inf)  # Child by parent
    is_required = np.zeros((size, size), bool)
    with progress("scoring pairs", size, " columns") as bar:
        for child in range(size):
            if (
                target is not None
                and constraints.allowed[child, target]
                and constraints.max_parents
            ):
                bases[child] = (target,)
            scorer.check(child, bases[child])
            required = [node for node in constraints.required[child] if node != target]
            has_room = child != target and len(bases[child]) < constraints.max_parents
            if len(required) > (has_room and child != root):
                raise ModelError(
                    f"In this tree {constraints.names[child]!r} cannot have the required parents "
                    f'{listing(constraints.names[node] for node in required)}. Use method="tabu".'
                )
            is_required[child, required] = True
            if has_room and not required:
                candidates = constraints.allowed[child] & (np.arange(size) != target)
                scores = scorer.toggled_scores(child, bases[child], candidates)
                gains[child] = np.where(candidates, scores - scores[child], -inf)
            bar.update()

    gains = np.maximum(np.rint(gains / scorer.tolerance), 0)  # Whole, so that ties are exact.
    gains[is_required] = 2 + gains.max(axis=1).sum()  # A lead of 1 would pass for a tie.
    parents = list(bases)
    edges = sorted(_heaviest_edges(gains, root), key=lambda edge: -gains[edge[::-1]])
    prices = [scorer.criterion.edge_price(sum(map(len, bases)) + at, size) for at in range(size)]
    profits = [gains[e[::-1]] * scorer.tolerance - p for e, p in zip(edges, prices, strict=False)]
    for parent, child in edges[: max(np.cumsum([0, *profits]).argmax(), is_required.sum())]:
        parents[child] = toggled(parents[child], parent)
    return parents


def _heaviest_edges(gains: Floats, root: int | None) -> list[tuple[int, int]]:
    """The (parent, child) edges of the heaviest forest. A gain of 0 is no edge."""
    if (abs(gains - gains.T) > 1).any() or ((gains > 0) != (gains.T > 0)).any():
        if root is not None:
            gains[root] = 0
        return _heaviest_branching(gains)
    forest = nx.Graph(_heaviest_branching(np.minimum(gains, gains.T)))
    roots = [root if root in tree else min(tree) for tree in nx.connected_components(forest)]
    return [edge for each in roots for edge in nx.bfs_edges(forest, each)]


def _heaviest_branching(gains: Floats) -> list[tuple[int, int]]:
    """Chu, Liu and Edmonds: each group of nodes takes its best edge in, and cycles are contracted.

    The source after the last node stands for no parent. networkx has this algorithm too, but takes
    many times as long on a thousand columns.
    """
    size = len(gains)
    sources = np.arange(size + 1)
    # For each group and source: the best edge's gain over the group's choice, and its child.
    start = np.column_stack([np.where(gains > 0, gains, -inf), np.zeros(size)])
    entering = {node: (start[node], np.full(size + 1, node)) for node in range(size)}
    group_of, waiting = sources.copy(), list(range(size))
    chosen: dict[int, tuple[int, int]] = {}
    merged_into: dict[int, int] = {}
    while waiting:
        group = waiting.pop()
        weights, children = entering[group]
        weights[group_of == group] = -inf
        parent = int(weights.argmax())
        weights -= weights[parent]
        chosen[group] = (parent, int(children[parent]))
        cycle = [group]
        while (above := int(group_of[chosen[cycle[-1]][0]])) in chosen and above != group:
            cycle.append(above)
        if above == group:
            merged = size + len(chosen)
            weights, children = map(np.array, zip(*map(entering.pop, cycle), strict=True))
            best = weights.argmax(axis=0)
            entering[merged] = (weights[best, sources], children[best, sources])
            group_of[np.isin(group_of, cycle)] = merged
            merged_into |= dict.fromkeys(cycle, merged)
            waiting.append(merged)

    # An edge into a cycle replaces the choice of each smaller group that holds its child.
    for group in sorted(chosen, reverse=True):
        inner = chosen[group][1] if group in chosen else group
        while inner != group:
            del chosen[inner]
            inner = merged_into[inner]
    return [edge for edge in chosen.values() if edge[0] != size]
