"""Split the Gaussian nodes of a question into groups, and order each group for elimination.

An unobserved node that is not wanted and has nothing observed or wanted below it is barren, and is
dropped. The other nodes' equations fall into groups, linked through the hidden nodes that they
share. Given the discrete parents of its members, a group is jointly Gaussian.

The order is by minimum degree, on the quotient graph of sparse matrix factorisation. It costs the
cliques' total size, which is linear in the nodes of a chain or a tree.
"""

from heapq import heapify, heappop, heappush
from typing import NamedTuple

import numpy as np

from bnet._jit.sorting import sort_descending
from bnet.arrays import Ints
from bnet.engine.gaussian.equations import Equations

BARREN, HIDDEN, WANTED, OBSERVED, CONSTANT = range(5)
NONE = -1


class Tree(NamedTuple):
    """The elimination tree of the hidden nodes.

    An *element* is a factor: some equations over the hidden nodes ``nodes[start[e] : end[e]]``.
    Element i is node i's own equation. Element ``size + i`` is the clique made by eliminating i:
    i, then its neighbours in their own order of elimination.
    """

    start: Ints
    end: Ints
    nodes: Ints
    taken_by: Ints
    """For each element, the node in whose bucket it is: the first of its nodes to be eliminated."""
    first_input: Ints
    next_input: Ints
    """These two chain the elements in each node's bucket, and end in NONE."""


class Groups(NamedTuple):
    """The groups. Each lists its hidden members in order of elimination, then its observed ones."""

    group_of: Ints
    member_start: Ints
    hidden_end: Ints
    members: Ints
    scope_start: Ints
    scopes: Ints
    """The discrete parents that are not fixed, in increasing order."""
    is_wanted: Ints


class _QuotientGraph(NamedTuple):
    """The elements so far, and for each node those that hold it.

    A *mention* is a place in `nodes`. A node's mentions are chained, from ``latest[node]`` through
    `earlier`. A degree counts a neighbour once for each element shared: an upper bound that is
    cheap to keep up to date.
    """

    nodes: list[int]
    element_of: list[int]
    earlier: list[int]
    latest: Ints
    degrees: Ints


# These return slices, because a function that returns a view has to count references.
def clique_span(tree: Tree, node: int) -> slice:
    element = len(tree.first_input) + node
    return slice(tree.start[element], tree.end[element])


def member_span(groups: Groups, group: int) -> slice:
    return slice(groups.member_start[group], groups.member_start[group + 1])


def hidden_span(groups: Groups, group: int) -> slice:
    return slice(groups.member_start[group], groups.hidden_end[group])


def scope_span(groups: Groups, group: int) -> slice:
    return slice(groups.scope_start[group], groups.scope_start[group + 1])


def clique_width(tree: Tree, node: int) -> int:
    element = len(tree.first_input) + node
    return int(tree.end[element] - tree.start[element])


def mark_ancestors(equations: Equations, roles: Ints) -> None:
    """Give the role HIDDEN to each BARREN ancestor of a node that has another role."""
    waiting = [node for node in range(len(roles)) if roles[node] != BARREN]
    while waiting:
        node = waiting.pop()
        for at in range(equations.parent_start[node], equations.parent_start[node + 1]):
            parent = equations.parents[at]
            if roles[parent] == BARREN:
                roles[parent] = HIDDEN
                waiting.append(parent)


def _is_hidden(role: int) -> bool:
    return HIDDEN <= role <= WANTED


def eliminate(equations: Equations, roles: Ints, widest: int, stop: Ints) -> tuple[Tree, Ints, int]:
    """The tree, its order, and NONE or else the node at which a clique grew past `widest`."""
    size = len(roles)
    start, end = np.zeros(2 * size, np.int64), np.zeros(2 * size, np.int64)
    taken_by, next_input = np.full(2 * size, NONE), np.full(2 * size, NONE)
    first_input, in_clique_of = np.full(size, NONE), np.full(size, NONE)
    degrees = np.zeros(size, np.int64)
    # The lists start with an unused entry, from which numba learns their type.
    graph = _QuotientGraph([NONE], [NONE], [NONE], np.full(size, NONE), degrees)
    tree = Tree(start, end, start[:0], taken_by, first_input, next_input)  # `nodes` is set below.
    _add_equations(equations, roles, tree, graph)

    queue = [degrees[node] * size + node for node in range(size) if _is_hidden(roles[node])]
    order, done, stopped_at = np.empty(len(queue), np.int64), 0, NONE
    heapify(queue)
    while done < len(order) and stopped_at == NONE:
        degree, node = divmod(heappop(queue), size)
        if first_input[node] != NONE or degree != degrees[node]:
            continue  # The entry is stale.
        order[done] = node
        done += 1
        clique = size + node
        _merge_elements(node, tree, graph, in_clique_of)
        start[clique], end[clique] = _close_element(clique, graph)
        for at in range(start[clique] + 1, end[clique]):
            heappush(queue, degrees[graph.nodes[at]] * size + graph.nodes[at])
        if end[clique] - start[clique] > widest or stop[0]:
            stopped_at = node
    nodes = _with_cliques_sorted(tree, graph, order[:done])
    return Tree(start, end, nodes, taken_by, first_input, next_input), order, stopped_at


def _add_equations(equations: Equations, roles: Ints, tree: Tree, graph: _QuotientGraph) -> None:
    """For each node that is not barren, make an element of the hidden ones in its family."""
    for node in range(len(roles)):
        if roles[node] != BARREN:
            if _is_hidden(roles[node]):
                graph.nodes.append(node)
            for at in range(equations.parent_start[node], equations.parent_start[node + 1]):
                if _is_hidden(roles[equations.parents[at]]):
                    graph.nodes.append(equations.parents[at])
            tree.start[node], tree.end[node] = _close_element(node, graph)


def _merge_elements(node: int, tree: Tree, graph: _QuotientGraph, in_clique_of: Ints) -> None:
    """Move the elements that still hold a node into its bucket, and list their nodes once each."""
    size, mention = len(graph.latest), graph.latest[node]
    graph.nodes.append(node)
    in_clique_of[node] = node
    while mention != NONE:
        element, mention = graph.element_of[mention], graph.earlier[mention]
        if tree.taken_by[element] == NONE:
            tree.taken_by[element] = node
            tree.next_input[element], tree.first_input[node] = tree.first_input[node], element
            first = tree.start[element] + (element >= size)  # A clique's own node is gone.
            for at in range(first, tree.end[element]):
                neighbour = graph.nodes[at]
                graph.degrees[neighbour] -= tree.end[element] - first - 1
                if in_clique_of[neighbour] != node:
                    in_clique_of[neighbour] = node
                    graph.nodes.append(neighbour)


def _close_element(element: int, graph: _QuotientGraph) -> tuple[int, int]:
    """Make an element of the nodes listed since the last one. Returns their span."""
    start, end = len(graph.earlier), len(graph.nodes)
    neighbours = end - start - 1 - (element >= len(graph.latest))
    for mention in range(start, end):
        node = graph.nodes[mention]
        graph.element_of.append(element)
        graph.earlier.append(graph.latest[node])
        graph.latest[node] = mention
        graph.degrees[node] += neighbours
    return start, end


def _with_cliques_sorted(tree: Tree, graph: _QuotientGraph, order: Ints) -> Ints:
    """The graph's `nodes`, after each node in `order` has written itself into its cliques anew."""
    nodes, free = np.array(graph.nodes), tree.start.copy()
    for node in order:
        mention = graph.latest[node]
        while mention != NONE:
            element, mention = graph.element_of[mention], graph.earlier[mention]
            if element >= len(graph.latest):
                nodes[free[element]] = node
                free[element] += 1
    return nodes


def collect_groups(
    equations: Equations, tree: Tree, order: Ints, roles: Ints, states: Ints
) -> Groups:
    """Each root of the elimination forest makes a group. Members are placed by a counting sort."""
    size = len(roles)
    group_of, count = np.full(size, NONE), 0
    hidden = len(order)
    listed = np.empty(size, np.int64)
    total = hidden
    for at in range(hidden):
        listed[at] = order[at]
    for node in range(size):
        if roles[node] == OBSERVED:
            listed[total] = node
            total += 1
    for at in range(total):
        # Hidden nodes go from the last eliminated back, so each finds the one above it placed.
        node = listed[hidden - 1 - at if at < hidden else at]
        above = tree.taken_by[size + node if at < hidden else node]
        group_of[node] = count if above == NONE else group_of[above]
        count += above == NONE

    member_start, is_wanted = np.zeros(count + 1, np.int64), np.zeros(count, np.int64)
    for node in listed[:total]:
        member_start[group_of[node] + 1] += 1
        is_wanted[group_of[node]] |= roles[node] == WANTED
    free, hidden_end = np.empty(count, np.int64), np.empty(count, np.int64)
    for group in range(count):
        member_start[group + 1] += member_start[group]
        free[group] = hidden_end[group] = member_start[group]
    members = np.empty(total, np.int64)
    for at in range(total):
        group = group_of[listed[at]]
        members[free[group]] = listed[at]
        free[group] += 1
        hidden_end[group] += at < hidden
    scope_start, scopes = _collect_scopes(equations, member_start, members, states)
    return Groups(group_of, member_start, hidden_end, members, scope_start, scopes, is_wanted)


def _collect_scopes(
    equations: Equations, member_start: Ints, members: Ints, states: Ints
) -> tuple[Ints, Ints]:
    scope_start = np.zeros(len(member_start), np.int64)
    scopes, used = np.empty(len(equations.discrete_parents), np.int64), 0
    seen, lowest_first = np.full(len(states), NONE), np.empty(len(states), np.int64)
    for group in range(len(member_start) - 1):
        for node in members[member_start[group] : member_start[group + 1]]:
            for at in range(equations.discrete_start[node], equations.discrete_start[node + 1]):
                parent = equations.discrete_parents[at]
                if states[parent] == NONE and seen[parent] != group:
                    seen[parent], scopes[used], lowest_first[parent] = group, parent, -parent
                    used += 1
        sort_descending(scopes[scope_start[group] : used], lowest_first)
        scope_start[group + 1] = used
    return scope_start, scopes[:used]
