"""The move of a search over orders: a node leaves the order and returns where the score is best.

Each node takes its parents from those before it, by stepwise regression. As in FLOP (Wienöbst,
Henckel and Weichwald), a regression starts from the parents that it had, so passing a node mostly
costs one look-up. The move is that of BOSS (Andrews and others).
"""

from math import exp, log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._jit import Kernel
from bnet.arrays import Floats, Ints
from bnet.stats.stepwise import Stepwise, is_redundant, restart, sweep

TOLERANCE = 1e-7
"""Costs that differ by less are equal."""


class Problem(NamedTuple):
    """Matrices have a row for each child. `price` is that of an edge, as a log of variances."""

    correlations: Floats
    allowed: NDArray[np.bool_]
    required: NDArray[np.bool_]
    most_parents: int
    price: float


class Ordered(NamedTuple):
    """An order with each node's family in it.

    `ranks` are twice the places in `order`, which leaves room for a node on the move. A family's
    cost is the log of its residual variance plus the price of its edges. `is_wanted` marks the
    later nodes that would lower it.
    """

    order: Ints
    ranks: Ints
    is_parent: NDArray[np.bool_]
    is_wanted: NDArray[np.bool_]
    costs: Floats


def _move_nodes(
    problem: Problem, graph: Ordered, own: Stepwise, other: Stepwise, moves: Ints, is_repriced: bool
) -> None:
    """Move nodes to their best places. A move is a node, and 1 if a tie goes to the later place."""
    for node in range(len(graph.order) if is_repriced else 0):
        _refit(problem, graph, own, node, True)
    for move in range(len(moves)):
        node, direction = moves[move, 0], 2 * moves[move, 1] - 1
        home = graph.ranks[node] // 2
        best, least = home, 0.0
        for step in -direction, direction:
            end = len(graph.order) - 1 if step > 0 else 0
            place, change = _walk(problem, graph, own, other, home, end, False)
            if place != home and change < least + TOLERANCE / 4:
                best, least = place, change
        if best != home:
            _walk(problem, graph, own, other, home, best, True)


def _walk(
    problem: Problem,
    graph: Ordered,
    own: Stepwise,
    other: Stepwise,
    home: Any,
    end: Any,
    keeps: Any,
) -> tuple[Any, float]:
    """Take the node at `home` past each other up to `end`, and leave it there if it `keeps`.

    Returns the farthest of the best places on the way, and the change in cost there.
    """
    node, step = graph.order[home], 1 if end > home else -1
    _load(problem, graph, own, node)
    best, least, own_cost, others_change = home, 0.0, graph.costs[node], 0.0
    for place in range(home + step, end + step, step):
        passed = graph.order[place]
        if problem.required[node, passed] or problem.required[passed, node]:
            break
        graph.ranks[node] = 2 * place + step
        if step > 0:
            is_own_changed = _would_gain(problem, own, node, passed)
            is_other_changed = graph.is_parent[passed, node]
        else:
            is_own_changed = own.variances[passed] < 0
            is_other_changed = graph.is_wanted[passed, node]
        if is_own_changed:
            own_cost = _choose_parents(problem, graph, own, node)
        if is_other_changed:
            before = graph.costs[passed]
            others_change += _refit(problem, graph, other, passed, keeps) - before
        change = own_cost - graph.costs[node] + others_change
        if change < least + TOLERANCE / 4:
            best, least = place, min(change, least)
    if keeps:
        _keep(problem, graph, own, node, own_cost)
        for place in range(home, end, step):
            graph.order[place] = graph.order[place + step]
            graph.ranks[graph.order[place]] = 2 * place
        graph.order[end] = node
    graph.ranks[node] = 2 * (end if keeps else home)
    return best, least


def _refit(problem: Problem, graph: Ordered, fit: Stepwise, child: Any, keeps: Any) -> float:
    _load(problem, graph, fit, child)
    cost = _choose_parents(problem, graph, fit, child)
    if keeps:
        _keep(problem, graph, fit, child, cost)
    return cost


def _load(problem: Problem, graph: Ordered, fit: Stepwise, child: Any) -> None:
    """Regress a node on those of its parents that are still before it."""
    restart(fit, problem.correlations, child)
    for node in range(len(graph.order)):
        if graph.is_parent[child, node] and graph.ranks[node] < graph.ranks[child]:
            sweep(fit, problem.correlations, node)


def _keep(problem: Problem, graph: Ordered, fit: Stepwise, child: Any, cost: float) -> None:
    graph.costs[child] = cost
    for node in range(len(graph.order)):
        graph.is_parent[child, node] = fit.variances[node] < 0
        graph.is_wanted[child, node] = _would_gain(problem, fit, child, node)


def _would_gain(problem: Problem, fit: Stepwise, child: Any, node: Any) -> Any:
    """Whether a further parent would nearly pay: 1 - exp(-x) is at least x / (1 + x)."""
    least = fit.variances[child] * problem.price / (1 + problem.price)
    return fit.rows[0, node] ** 2 > least * fit.variances[node] and problem.allowed[child, node]


def _choose_parents(problem: Problem, graph: Ordered, fit: Stepwise, child: Any) -> float:
    """Add the best parent while one pays, and else drop the worst. Returns the family's cost."""
    variances, covariances, rank = fit.variances, fit.rows[0], graph.ranks[child]
    for place in range(fit.size[0], 0, -1):
        if graph.ranks[fit.columns[place]] > rank:
            sweep(fit, problem.correlations, fit.columns[place])
    ratio = exp(min(problem.price, 100.0))
    for _ in range(4 * len(variances)):  # Only rounding could make it go round in circles.
        chosen, most = child, variances[child] * (1 - 1 / ratio)
        for node in range(len(variances) if fit.size[0] < problem.most_parents else 0):
            if (
                covariances[node] ** 2 > most * abs(variances[node])
                and graph.ranks[node] < rank
                and problem.allowed[child, node]
                and not is_redundant(fit, node)
            ):
                chosen, most = node, covariances[node] ** 2 / variances[node] * (1 + 1e-9)
        least = variances[child] * (ratio - 1)
        for place in range(1, fit.size[0] + 1 if chosen == child else 0):
            node = fit.columns[place]
            loss = covariances[node] ** 2 / -variances[node]
            if loss < least and not problem.required[child, node]:
                chosen, least = node, loss
        if chosen == child:
            break
        sweep(fit, problem.correlations, chosen)
    cost: float = log(variances[child]) + problem.price * fit.size[0]
    return cost


MOVE_NODES = Kernel(_move_nodes, "the search over orders", allocates=False, hot=True)
