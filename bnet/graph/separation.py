"""d-separation, by one breadth-first search (Shachter's Bayes ball), linear in the graph's size.

A path is open when each collider on it is given or has a given descendant, and no other node on it
is given. Whether a path may go on from a node depends only on the node and on whether it was
entered from a child or from a parent, so the search visits each such state once. State 2v is node
v entered from a child, and 2v + 1 is v entered from a parent. Open paths never leave the ancestors
of the nodes asked about, so neither does the search. The first walk to arrive is a shortest open
path: a walk that came to a node twice could skip the loop and still be open.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bnet._jit import Kernel
from bnet.arrays import Ints
from bnet.graph.structure import Names, Structure
from bnet.labels import Name

_UP, _DOWN = 0, 1
_GIVEN, _TARGET, _OPENS, _RELEVANT = 1, 2, 4, 8
_NOWHERE = -1


def is_separated(graph: Structure, x: Names, y: Names, given: Names) -> bool:
    """Whether `given` blocks every path between `x` and `y`, whose names are not yet checked."""
    # Checking names costs more than searching, so distinct, known strings go straight through.
    sources, targets, observed = _listed(x), _listed(y), _listed(given)
    names = (*sources, *targets, *observed)
    if set(map(type, names)) == {str}:
        distinct = set(names)
        if len(distinct) == len(names) and graph.index.keys() >= distinct:
            return _run(graph, sources, targets, observed)[0] == _NOWHERE
    return _run(graph, *graph.question(x, y, given))[0] == _NOWHERE


def _listed(names: Any) -> Any:
    return names if isinstance(names, (list, tuple, set, frozenset)) else (names,)


def open_path(
    graph: Structure, x: Sequence[Name], y: Sequence[Name], given: Sequence[Name]
) -> list[Name] | None:
    """A shortest open path from `x` to `y`, if there is one."""
    state, came_from = _run(graph, x, y, given)
    if state == _NOWHERE:
        return None
    path = [graph.nodes[state // 2]]
    while came_from[state] != state:
        state = came_from[state]
        path.append(graph.nodes[state // 2])
    return path[::-1]


def first_met(
    graph: Structure,
    x: Sequence[Name],
    y: Sequence[Name],
    given: Sequence[Name],
    fixed: Sequence[Name] = (),
) -> list[Name] | None:
    """The `given` nodes at which open paths from `x` arrive, or None if one arrives at `y`.

    The `fixed` nodes are given too, but not listed.
    """
    state, came_from = _run(graph, x, y, (*given, *fixed))
    if state != _NOWHERE:
        return None
    states = [2 * graph.index[node] for node in given]
    return [
        node
        for node, state in zip(given, states, strict=True)
        if came_from[state + _UP] != _NOWHERE or came_from[state + _DOWN] != _NOWHERE
    ]


def _run(
    graph: Structure, x: Sequence[Name], y: Sequence[Name], given: Sequence[Name]
) -> tuple[int, Ints]:
    starts, links = graph.adjacency
    index = graph.index
    asked = np.array([index[node] for node in (*x, *y, *given)], np.int64)
    search = _SEARCH.for_work(len(graph.nodes) + len(graph.edges))
    came_from = np.empty(len(starts) - 1, np.int64)
    return search(starts, links, asked, len(x), len(x) + len(y), came_from), came_from


def _search(starts: Ints, links: Ints, asked: Ints, x_end: int, y_end: int, came_from: Ints) -> int:
    """The state in which an open path first arrives at y.

    `asked` holds the nodes of x, then those of y, then the given ones. `came_from` is filled with
    the state before each one visited.
    """
    states = len(starts) - 1
    marks = np.zeros(states // 2, np.int64)
    queue = np.empty(states, np.int64)
    for node in asked[x_end:y_end]:
        marks[node] = _TARGET
    for node in asked[y_end:]:
        marks[node] = _GIVEN
    _mark_ancestors(starts, links, asked[y_end:], marks, _RELEVANT | _OPENS, queue)
    _mark_ancestors(starts, links, asked[:y_end], marks, _RELEVANT, queue)

    came_from[:] = _NOWHERE
    for position in range(x_end):
        state = 2 * asked[position] + _UP
        came_from[state] = queue[position] = state
    done, queued = 0, x_end
    while done < queued:
        state = queue[done]
        done += 1
        node = state >> 1
        if marks[node] & _TARGET:
            return int(state)
        for direction in range(2):
            collider = state & 1 == _DOWN and direction == _UP
            passes = marks[node] & _OPENS != 0 if collider else marks[node] & _GIVEN == 0
            if not passes:
                continue
            adjacent = 2 * node + direction
            for link in range(starts[adjacent], starts[adjacent + 1]):
                onward = 2 * links[link] + direction
                if marks[links[link]] & _RELEVANT and came_from[onward] == _NOWHERE:
                    came_from[onward] = state
                    queue[queued] = onward
                    queued += 1
    return _NOWHERE


def _mark_ancestors(
    starts: Ints, links: Ints, nodes: Ints, marks: Ints, mark: int, stack: Ints
) -> None:
    """Add `mark` to these nodes and their ancestors, stopping at those already relevant."""
    height = 0
    for node in nodes:
        if not marks[node] & _RELEVANT:
            marks[node] |= mark
            stack[height] = node
            height += 1
    while height:
        height -= 1
        adjacent = 2 * stack[height] + _UP
        for link in range(starts[adjacent], starts[adjacent + 1]):
            parent = links[link]
            if not marks[parent] & _RELEVANT:
                marks[parent] |= mark
                stack[height] = parent
                height += 1


_SEARCH = Kernel(_search, "d-separation", hot=True)
