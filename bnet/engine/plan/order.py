"""Ordering: eliminate next the variable whose neighbours lack the fewest links, by weight.

Two variables are linked when a table holds both, and eliminating one links all its neighbours. A
missing link weighs the product of its ends' numbers of states. Each variable's total, its *fill*,
is kept up to date link by link, at the cost of walking the shorter of the two ends' lists. So a
hub with 100,000 neighbours costs no more than a chain of that length.
"""

from typing import NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.engine.model import WIDEST, Model, Tables, integers, source_scope
from bnet.engine.plan.prune import KEPT, MAXIMISED, SOURCES, SUMMED, VARIABLES, PrunedModel, is_free

# The entries of Graph.counts.
_ARCS, _SLOTS, _STALE, _READY = range(4)

# Where a variable stands. A stale one has a new fill, which the tournament does not know yet.
_WAITING, _RANKED, _UNRANKED, _CHOSEN, _GONE = range(5)

_LARGEST = 2.0**WIDEST


class Graph(NamedTuple):
    """The links between free variables. Link i is the arcs 2i and 2i + 1, one from each end."""

    counts: Ints
    first_arc: Ints  # by variable; -1 ends a list
    next_arc: Ints
    arc_end: Ints
    links: Ints  # a hash set of pairs
    degree: Ints
    weight: Ints  # by variable: the sum of its neighbours' sizes
    fill: Ints
    neighbours: Ints  # those of the variable that is being eliminated


class Queue(NamedTuple):
    """The variables that may go next: a stack of those without fill, a tournament of the rest."""

    status: Ints
    stale: Ints
    ready: Ints
    score: Floats
    winner: Ints  # node i holds the better of nodes 2i and 2i + 1; the leaves are the variables
    bias: Floats  # by variable: a factor on its score, for trying other orders


def new_graph(variables: int) -> tuple[Graph, Queue]:
    """Room for any graph that can be eliminated: each variable leaves with at most WIDEST links."""
    links = variables * min(variables // 2 + 1, WIDEST) + 1
    graph = Graph(
        counts=integers(4),
        first_arc=integers(variables),
        next_arc=integers(2 * links),
        arc_end=integers(2 * links),
        links=integers(1 << (2 * links + 16 * variables + 16).bit_length()),
        degree=integers(variables),
        weight=integers(variables),
        fill=integers(variables),
        neighbours=integers(WIDEST),
    )
    queue = Queue(
        status=integers(variables),
        stale=integers(variables),
        ready=integers(variables),
        score=np.zeros(2 * variables),
        winner=integers(2 * variables),
        bias=np.ones(variables),
    )
    return graph, queue


def choose_order(
    model: Model,
    likelihoods: Tables,
    asked: Ints,
    pruned: PrunedModel,
    graph: Graph,
    queue: Queue,
    order: Ints,
) -> int:
    """Write the free variables into `order` and return their number, or -1 if it is hopeless.

    The summed variables come first, then the maximised ones, then the kept ones as asked.
    """
    _clear(pruned, graph, queue)
    for source in pruned.sources[: pruned.counts[SOURCES]]:
        if not _link_all(pruned, graph, queue, source_scope(model, likelihoods, source)):
            return -1

    placed = 0
    for role in range(SUMMED, MAXIMISED + 1):
        last = placed + _admit(pruned, graph, queue, role)
        while placed < last:
            order[placed] = _next_variable(graph, queue)
            if not _eliminate(pruned, graph, queue, order[placed]):
                return -1
            placed += 1

    entries = 1.0
    for variable in asked:
        if pruned.role[variable] == KEPT and pruned.size[variable] > 1:
            entries *= pruned.size[variable]
            if entries > _LARGEST:
                return -1
            order[placed] = variable
            placed += 1
    return placed


def _clear(pruned: PrunedModel, graph: Graph, queue: Queue) -> None:
    free = 0
    for variable in pruned.variables[: pruned.counts[VARIABLES]]:
        graph.first_arc[variable] = -1
        graph.degree[variable] = graph.weight[variable] = graph.fill[variable] = 0
        queue.status[variable] = _WAITING
        free += is_free(pruned, variable)
    for node in range(len(queue.score)):
        queue.score[node] = np.inf
    graph.counts[_ARCS] = graph.counts[_STALE] = graph.counts[_READY] = 0
    slots = 16
    while slots < 8 * free:
        slots *= 2
    _rehash(graph, slots)


def _admit(pruned: PrunedModel, graph: Graph, queue: Queue, role: int) -> int:
    """Let the free variables of a role into the queue, and count them."""
    admitted = 0
    for variable in pruned.variables[: pruned.counts[VARIABLES]]:
        if pruned.role[variable] == role and pruned.size[variable] > 1:
            queue.status[variable] = _RANKED
            _mark_stale(graph, queue, variable)
            _mark_if_ready(graph, queue, variable)
            admitted += 1
    return admitted


def _mark_stale(graph: Graph, queue: Queue, variable: int) -> None:
    if queue.status[variable] == _RANKED:
        queue.status[variable] = _UNRANKED
        queue.stale[graph.counts[_STALE]] = variable
        graph.counts[_STALE] += 1


def _mark_if_ready(graph: Graph, queue: Queue, variable: int) -> None:
    """A stale variable without fill can go at once: no order does better by keeping it."""
    if graph.fill[variable] == 0 and queue.status[variable] == _UNRANKED:
        queue.status[variable] = _CHOSEN
        queue.ready[graph.counts[_READY]] = variable
        graph.counts[_READY] += 1


def _next_variable(graph: Graph, queue: Queue) -> int:
    if graph.counts[_READY] > 0:
        graph.counts[_READY] -= 1
        return int(queue.ready[graph.counts[_READY]])
    for variable in queue.stale[: graph.counts[_STALE]]:
        score = np.inf
        if queue.status[variable] == _UNRANKED:
            queue.status[variable] = _RANKED
            score = (graph.fill[variable] + graph.weight[variable] / 1024) * queue.bias[variable]
        _set_score(queue, variable, score)
    graph.counts[_STALE] = 0
    best = int(queue.winner[1])
    _mark_stale(graph, queue, best)
    return best


def _set_score(queue: Queue, variable: int, score: float) -> None:
    node = len(queue.status) + variable
    if queue.score[node] == score:
        return
    queue.score[node] = score
    queue.winner[node] = variable
    while node > 1:
        node //= 2
        better = 2 * node + (queue.score[2 * node + 1] < queue.score[2 * node])
        queue.score[node] = queue.score[better]
        queue.winner[node] = queue.winner[better]


def _eliminate(pruned: PrunedModel, graph: Graph, queue: Queue, variable: int) -> bool:
    """Link a variable's neighbours and remove it. False if its table is hopelessly large."""
    queue.status[variable] = _CHOSEN
    size = pruned.size[variable]
    entries, degree = float(size), 0
    arc = graph.first_arc[variable]
    while arc >= 0:
        if queue.status[graph.arc_end[arc]] != _GONE:
            entries *= pruned.size[graph.arc_end[arc]]
            if entries > _LARGEST:
                return False
            graph.neighbours[degree] = graph.arc_end[arc]
            degree += 1
        arc = graph.next_arc[arc]
    if graph.fill[variable] > 0 and not _link_all(pruned, graph, queue, graph.neighbours[:degree]):
        return False

    queue.status[variable] = _GONE
    for neighbour in graph.neighbours[:degree]:
        graph.degree[neighbour] -= 1
        graph.weight[neighbour] -= size
        # Its fill counted the links missing between its other neighbours and the variable.
        shared = graph.weight[variable] - pruned.size[neighbour]
        graph.fill[neighbour] -= size * (graph.weight[neighbour] - shared)
        _mark_stale(graph, queue, neighbour)
        _mark_if_ready(graph, queue, neighbour)
    return True


def _link_all(pruned: PrunedModel, graph: Graph, queue: Queue, variables: Ints) -> bool:
    """Link each pair of free variables. False if the graph has grown hopelessly dense."""
    for position in range(1, len(variables)):
        one = variables[position]
        if pruned.size[one] > 1:
            for other in variables[:position]:
                if pruned.size[other] > 1 and graph.links[_slot(graph, one, other)] < 0:
                    if graph.counts[_ARCS] == len(graph.arc_end):
                        return False
                    _update_fill(pruned, graph, queue, one, other)
                    _add_link(pruned, graph, one, other)
    return True


def _update_fill(pruned: PrunedModel, graph: Graph, queue: Queue, one: int, other: int) -> None:
    """Account for a new link: common neighbours lose fill, and its two ends gain some."""
    if graph.degree[other] < graph.degree[one]:
        one, other = other, one
    shared = 0
    previous, arc = -1, graph.first_arc[one]
    while arc >= 0:
        neighbour = graph.arc_end[arc]
        if queue.status[neighbour] != _GONE:
            previous = arc
            if graph.links[_slot(graph, neighbour, other)] >= 0:
                shared += pruned.size[neighbour]
                graph.fill[neighbour] -= pruned.size[one] * pruned.size[other]
                _mark_stale(graph, queue, neighbour)
        elif previous < 0:
            graph.first_arc[one] = graph.next_arc[arc]
        else:
            graph.next_arc[previous] = graph.next_arc[arc]
        arc = graph.next_arc[arc]
    graph.fill[one] += pruned.size[other] * (graph.weight[one] - shared)
    graph.fill[other] += pruned.size[one] * (graph.weight[other] - shared)


def _add_link(pruned: PrunedModel, graph: Graph, one: int, other: int) -> None:
    graph.links[_slot(graph, one, other)] = _pair(one, other)
    for _ in range(2):
        arc = graph.counts[_ARCS]
        graph.counts[_ARCS] += 1
        graph.arc_end[arc] = other
        graph.next_arc[arc] = graph.first_arc[one]
        graph.first_arc[one] = arc
        graph.degree[one] += 1
        graph.weight[one] += pruned.size[other]
        one, other = other, one
    if 2 * graph.counts[_ARCS] > graph.counts[_SLOTS] and graph.counts[_SLOTS] < len(graph.links):
        _rehash(graph, 2 * graph.counts[_SLOTS])


def _rehash(graph: Graph, slots: int) -> None:
    """Use only the first `slots` of the hash set, so that small questions clear little."""
    graph.counts[_SLOTS] = slots
    for slot in range(slots):
        graph.links[slot] = -1
    for arc in range(0, graph.counts[_ARCS], 2):
        one, other = graph.arc_end[arc], graph.arc_end[arc + 1]
        graph.links[_slot(graph, one, other)] = _pair(one, other)


def _pair(one: int, other: int) -> int:
    return min(one, other) << 31 | max(one, other)


def _slot(graph: Graph, one: int, other: int) -> int:
    """Where a pair is in the hash set, or the empty slot where it would be."""
    mask = graph.counts[_SLOTS] - 1
    slot = (min(one, other) * 2654435761 + max(one, other) * 2246822519) >> 6 & mask
    while graph.links[slot] >= 0 and graph.links[slot] != _pair(one, other):
        slot = (slot + 1) & mask
    return int(slot)
