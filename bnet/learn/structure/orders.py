"""Search over orders of the nodes, for Gaussian columns without gaps.

Given an order, each node takes its parents from those before it, by stepwise regression. A move
takes one node out of the order and puts it back where the score is best, as in BOSS (Andrews and
others). As in FLOP (Wienöbst, Henckel and Weichwald), each regression starts from the parents that
it had, so passing a node mostly costs one look-up. A move turns many edges at once, which gets out
of the optima in which dense graphs hold a search over single edges. Once no move gains, a round in
which edges cost many times their price shakes the order up, and the search settles again.

A categorical family has no such cheap update, and an order search meets many more families than
tabu search does, so it is not used for those.
"""

from collections.abc import Sequence
from math import exp, inf, log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._jit import Kernel
from bnet.arrays import Floats, Ints
from bnet.budget import progress
from bnet.learn.structure.constraints import Constraints, as_dag, as_matrix
from bnet.learn.structure.scorer import ROWS_PER_SLOPE, Parents, Scorer
from bnet.stats.stepwise import RIDGE, Stepwise, blank_regression, is_redundant, restart, sweep
from bnet.threads import stop_if_abandoned

_PATIENCE = 2  # The rounds without a gain, in which nodes drift between equally good places
_MARKUP = 20
_TOLERANCE = 1e-7  # For each row
_TURNS_PER_CALL = 5e6


class _Problem(NamedTuple):
    """Matrices have a row for each child. `price` is that of an edge, as a log of variances."""

    correlations: Floats
    allowed: NDArray[np.bool_]
    required: NDArray[np.bool_]
    most_parents: int
    price: float


class _Graph(NamedTuple):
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


class OrderSearch:
    """Searches on the columns of one scorer."""

    def __init__(self, scorer: Scorer) -> None:
        self._criterion = scorer.criterion
        self._correlations = scorer.correlations() + RIDGE * np.eye(len(scorer.columns))

    def __call__(self, constraints: Constraints, start: Sequence[Parents] | None) -> list[Parents]:
        """The parents of each node in the best graph found. `start` keeps to the constraints."""
        size, criterion = len(self._correlations), self._criterion
        most = min(constraints.max_parents, criterion.rows // ROWS_PER_SLOPE)
        required = as_matrix(constraints.required)
        problem = _Problem(self._correlations, constraints.allowed, required, most, 0.0)
        order = np.array(
            as_dag(start).topological_order if start else self._first_order(), np.int64
        )
        is_parent = as_matrix(start or constraints.required)
        graph = _Graph(order, 2 * order.argsort(), is_parent, is_parent.copy(), np.zeros(size))
        room = max(most, is_parent.sum(axis=1).max())
        scratch = blank_regression(size, room), blank_regression(size, room)

        random, best, best_cost = np.random.default_rng(0), is_parent, inf

        def move_all(markup: float) -> float:
            """Move each node once, at a multiple of the edges' price. Returns the true cost."""
            edges = int(is_parent.sum())
            price = criterion.parameter_price + criterion.edge_price(edges - 1, size)
            priced = problem._replace(price=2 * markup * price / criterion.rows)
            moves = np.column_stack([random.permutation(size), random.integers(2, size=size)])
            turns = 20 * size * (2 + edges / size) ** 3  # Of one move
            for first in range(0, size, step := int(_TURNS_PER_CALL / turns) + 1):
                stop_if_abandoned()
                some = moves[first : first + step]
                _MOVE_NODES.foresee(10 * size * turns)
                _MOVE_NODES.for_work(len(some) * turns)(priced, graph, *scratch, some, not first)
                bar.update(len(some))
            return self._cost(graph, priced.price)

        with progress("moving nodes", None, " moves") as bar:
            for is_shaken in False, True:
                if is_shaken:
                    move_all(_MARKUP)
                least, patience = inf, _PATIENCE
                while patience:
                    cost, patience = move_all(1), patience - 1
                    if cost < least - _TOLERANCE:
                        least, patience = cost, _PATIENCE
                    if cost < best_cost - _TOLERANCE:
                        best, best_cost = is_parent.copy(), cost
        return [tuple(row.nonzero()[0].tolist()) for row in best]

    def _cost(self, graph: _Graph, price: float) -> float:
        """The graph's cost with its edges at their exact price, which falls as they grow."""
        edges, criterion = int(graph.is_parent.sum()), self._criterion
        charge = edges * criterion.parameter_price + criterion.edges_cost(edges, len(graph.order))
        return float(graph.costs.sum() - edges * price + 2 * charge / criterion.rows)

    def _first_order(self) -> Ints:
        """Next comes the node that those before it explain best, so neighbours are close."""
        size = len(self._correlations)
        order, root, left = np.zeros(size, np.int64), np.zeros((size, size)), np.ones(size)
        # With fewer rows than columns, the first nodes would explain all others without this.
        noise = size / self._criterion.rows / 10
        node = int(np.triu(abs(self._correlations), 1).max(axis=1).round(9).argmax())
        for place in range(size):
            order[place] = node
            shared = self._correlations[node] - root[:place, node] @ root[:place]
            root[place] = shared / np.sqrt(left[node] + noise)
            left -= root[place] ** 2
            left[node] = inf
            node = int(left.round(9).argmin())
        return order


def _move_nodes(
    problem: _Problem, graph: _Graph, own: Stepwise, other: Stepwise, moves: Ints, is_repriced: bool
) -> None:
    """Move each node to its best place. Beside it is 1 if the latest of equal places wins."""
    for node in range(len(graph.order) if is_repriced else 0):
        _refit(problem, graph, own, node, True)
    for move in range(len(moves)):
        node, direction = moves[move, 0], 2 * moves[move, 1] - 1
        home = graph.ranks[node] // 2
        best, least = home, 0.0
        for step in -direction, direction:
            end = len(graph.order) - 1 if step > 0 else 0
            place, change = _walk(problem, graph, own, other, home, end, False)
            if place != home and change < least + _TOLERANCE / 4:
                best, least = place, change
        if best != home:
            _walk(problem, graph, own, other, home, best, True)


def _walk(
    problem: _Problem,
    graph: _Graph,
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
        if change < least + _TOLERANCE / 4:
            best, least = place, min(change, least)
    if keeps:
        _keep(problem, graph, own, node, own_cost)
        for place in range(home, end, step):
            graph.order[place] = graph.order[place + step]
            graph.ranks[graph.order[place]] = 2 * place
        graph.order[end] = node
    graph.ranks[node] = 2 * (end if keeps else home)
    return best, least


def _refit(problem: _Problem, graph: _Graph, fit: Stepwise, child: Any, keeps: Any) -> float:
    _load(problem, graph, fit, child)
    cost = _choose_parents(problem, graph, fit, child)
    if keeps:
        _keep(problem, graph, fit, child, cost)
    return cost


def _load(problem: _Problem, graph: _Graph, fit: Stepwise, child: Any) -> None:
    """Regress a node on those of its parents that are still before it."""
    restart(fit, problem.correlations, child)
    for node in range(len(graph.order)):
        if graph.is_parent[child, node] and graph.ranks[node] < graph.ranks[child]:
            sweep(fit, problem.correlations, node)


def _keep(problem: _Problem, graph: _Graph, fit: Stepwise, child: Any, cost: float) -> None:
    graph.costs[child] = cost
    for node in range(len(graph.order)):
        graph.is_parent[child, node] = fit.variances[node] < 0
        graph.is_wanted[child, node] = _would_gain(problem, fit, child, node)


def _would_gain(problem: _Problem, fit: Stepwise, child: Any, node: Any) -> Any:
    """Whether a further parent would nearly pay: 1 - exp(-x) is at least x / (1 + x)."""
    least = fit.variances[child] * problem.price / (1 + problem.price)
    return fit.rows[0, node] ** 2 > least * fit.variances[node] and problem.allowed[child, node]


def _choose_parents(problem: _Problem, graph: _Graph, fit: Stepwise, child: Any) -> float:
    """Add the best parent while one pays, and else drop the worst. Returns the family's cost."""
    variances, covariances, rank = fit.variances, fit.rows[0], graph.ranks[child]
    for place in range(fit.size[0], 0, -1):
        if graph.ranks[fit.columns[place]] > rank:
            sweep(fit, problem.correlations, fit.columns[place])
    ratio = exp(min(problem.price, 100.0))
    for _ in range(4 * len(variances)):  # Only rounding could make it go round in circles.
        chosen, most = child, variances[child] * (1 - 1 / (ratio + _TOLERANCE / 100))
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


_MOVE_NODES = Kernel(_move_nodes, "the search over orders", allocates=False, hot=True)
