"""Split the Gaussian nodes of a question into groups, and order each group for elimination.

Every node is an equation, x = intercept + coefficients . parents + noise. An unobserved node
that is not wanted and has nothing observed or wanted below it is barren, and is dropped. The
other equations fall into groups, linked through the hidden nodes that they share. Given its
*switches*, the discrete parents of its members, a group is jointly Gaussian.

Hidden nodes are eliminated fewest neighbours first. The cost is the cliques' total size, which is
linear in the nodes of a chain or a tree.
"""

from heapq import heapify, heappop, heappush
from typing import NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints

BARREN, HIDDEN, WANTED, OBSERVED, CONSTANT = range(5)
NONE = -1


class Equations(NamedTuple):
    """Gaussian nodes. Node i's share of a list `xs` is ``xs[x_start[i] : x_start[i + 1]]``."""

    parent_start: Ints
    parents: Ints
    switch_start: Ints
    switches: Ints
    parameter_start: Ints
    parameters: Floats
    """For each combination of a node's switches: intercept, deviation, coefficients."""
    state_counts: Ints
    """Of every discrete variable."""


class Tree(NamedTuple):
    """The elimination of the hidden nodes.

    An *element* is some equations over a list of hidden nodes. Element i is node i's own equation,
    and element ``size + i`` is node i's clique: i, then its neighbours when it is eliminated, in
    their own order of elimination. That step takes in every element left that mentions i.
    """

    start: Ints
    end: Ints
    nodes: Ints
    taken_by: Ints
    first_input: Ints
    next_input: Ints


class Groups(NamedTuple):
    """The groups. Each lists its hidden members in order of elimination, then its observed ones."""

    group_of: Ints
    member_start: Ints
    hidden_end: Ints
    members: Ints
    scope_start: Ints
    scopes: Ints
    """The switches that are not fixed, in increasing order."""
    is_wanted: Ints


def mark_ancestors(equations: Equations, roles: Ints) -> None:
    """Give the role HIDDEN to each node marked BARREN that is not."""
    waiting = [node for node in range(len(roles)) if roles[node] != BARREN]
    while waiting:
        node = waiting.pop()
        for at in range(equations.parent_start[node], equations.parent_start[node + 1]):
            parent = equations.parents[at]
            if roles[parent] == BARREN:
                roles[parent] = HIDDEN
                waiting.append(parent)


def is_hidden(role: int) -> bool:
    return HIDDEN <= role <= WANTED


def eliminate(equations: Equations, roles: Ints, widest: int, stop: Ints) -> tuple[Tree, Ints, int]:
    """The tree, its order, and NONE or else the node at which a clique grew past `widest`."""
    size = len(roles)
    start, end = np.zeros(2 * size, np.int64), np.zeros(2 * size, np.int64)
    taken_by, next_input = np.full(2 * size, NONE), np.full(2 * size, NONE)
    first_input, seen = np.full(size, NONE), np.full(size, NONE)
    # A mention is a place in `nodes`. Those of one node are chained, latest first.
    nodes, element_of, earlier, latest = [NONE], [NONE], [NONE], np.full(size, NONE)
    # A neighbour counts once for each element that it shares, which is cheap to keep up to date.
    degrees = np.zeros(size, np.int64)

    for node in range(size):
        if roles[node] != BARREN:
            start[node] = len(nodes)
            if is_hidden(roles[node]):
                nodes.append(node)
            for at in range(equations.parent_start[node], equations.parent_start[node + 1]):
                if is_hidden(roles[equations.parents[at]]):
                    nodes.append(equations.parents[at])
            end[node] = len(nodes)
            add_mentions(node, nodes, element_of, earlier, latest, degrees, 0)

    queue = [degrees[node] * size + node for node in range(size) if is_hidden(roles[node])]
    order, done, stopped_at = np.empty(len(queue), np.int64), 0, NONE
    heapify(queue)
    while done < len(order) and stopped_at == NONE:
        degree, node = divmod(heappop(queue), size)
        if first_input[node] != NONE or degree != degrees[node]:
            continue
        order[done] = node
        done += 1
        clique = size + node
        start[clique], seen[node], mention = len(nodes), node, latest[node]
        nodes.append(node)
        while mention != NONE:
            element, mention = element_of[mention], earlier[mention]
            if taken_by[element] == NONE:
                taken_by[element] = node
                next_input[element], first_input[node] = first_input[node], element
                first = start[element] + (element >= size)
                for at in range(first, end[element]):
                    neighbour = nodes[at]
                    degrees[neighbour] -= end[element] - first - 1
                    if seen[neighbour] != node:
                        seen[neighbour] = node
                        nodes.append(neighbour)
        end[clique] = len(nodes)
        add_mentions(clique, nodes, element_of, earlier, latest, degrees, 1)
        for at in range(start[clique] + 1, end[clique]):
            heappush(queue, degrees[nodes[at]] * size + nodes[at])
        if end[clique] - start[clique] > widest or stop[0]:
            stopped_at = node
    tree = Tree(start, end, np.array(nodes), taken_by, first_input, next_input)
    sort_cliques(tree, order[:done], element_of, earlier, latest)
    return tree, order, stopped_at


def add_mentions(
    element: int,
    nodes: list[int],
    element_of: list[int],
    earlier: list[int],
    latest: Ints,
    degrees: Ints,
    eliminated: int,
) -> None:
    """Chain the nodes just listed for an element, the first `eliminated` of which are gone."""
    neighbours = len(nodes) - len(earlier) - eliminated - 1
    for mention in range(len(earlier), len(nodes)):
        node = nodes[mention]
        element_of.append(element)
        earlier.append(latest[node])
        latest[node] = mention
        degrees[node] += neighbours


def sort_cliques(
    tree: Tree, order: Ints, element_of: list[int], earlier: list[int], latest: Ints
) -> None:
    """List the cliques anew, each node in turn adding itself to those that mention it."""
    free = tree.start.copy()
    for node in order:
        mention = latest[node]
        while mention != NONE:
            element, mention = element_of[mention], earlier[mention]
            if element >= len(latest):
                tree.nodes[free[element]] = node
                free[element] += 1


def sort(items: Ints) -> None:
    # Shell's sort, since numba takes seconds to compile its own.
    gap = len(items)
    while gap > 1:
        gap = (gap + 1) // 3
        for at in range(gap, len(items)):
            item, to = items[at], at
            while to >= gap and items[to - gap] > item:
                items[to] = items[to - gap]
                to -= gap
            items[to] = item


def collect_groups(
    equations: Equations, tree: Tree, order: Ints, roles: Ints, states: Ints
) -> Groups:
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
        # Hidden nodes go from the last eliminated back, so each finds its heir already placed.
        node = listed[hidden - 1 - at if at < hidden else at]
        heir = tree.taken_by[size + node if at < hidden else node]
        group_of[node] = count if heir == NONE else group_of[heir]
        count += heir == NONE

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
    scope_start, scopes = collect_scopes(equations, member_start, members, states)
    return Groups(group_of, member_start, hidden_end, members, scope_start, scopes, is_wanted)


def collect_scopes(
    equations: Equations, member_start: Ints, members: Ints, states: Ints
) -> tuple[Ints, Ints]:
    scope_start = np.zeros(len(member_start), np.int64)
    scopes, used = np.empty(len(equations.switches), np.int64), 0
    seen = np.full(len(states), NONE)
    for group in range(len(member_start) - 1):
        for node in members[member_start[group] : member_start[group + 1]]:
            for at in range(equations.switch_start[node], equations.switch_start[node + 1]):
                switch = equations.switches[at]
                if states[switch] == NONE and seen[switch] != group:
                    seen[switch], scopes[used] = group, switch
                    used += 1
        sort(scopes[scope_start[group] : used])
        scope_start[group + 1] = used
    return scope_start, scopes[:used]
