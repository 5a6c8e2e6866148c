"""Search over orders of the nodes, for Gaussian columns.

Moving a node in the order turns many edges at once, which gets out of the optima in which dense
graphs hold a search over single edges. A bad order can still hide under the many weak edges that
make up for it. So the search anneals: edges start dear, so that the strong ones settle the order,
and get cheaper down to their price. It repeats that for as long as it gains.

Categorical families have no cheap update as regressions do, so they are left to tabu search.
"""

from math import inf

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.budget import progress
from bnet.learn.structure.constraints import Constraints, as_dag, as_matrix
from bnet.learn.structure.reinsertion import MOVE_NODES, TOLERANCE, Ordered, Problem
from bnet.learn.structure.scorer import ROWS_PER_SLOPE, Graph, Scorer
from bnet.stats.stepwise import RIDGE, blank_regression
from bnet.threads import stop_if_abandoned

_FIRST_PRICE = 0.3  # At which a parent must explain about a quarter of the variance that is left
_COOLING = 4
_PATIENCE = 2  # The rounds without a gain, in which nodes drift between equally good places
_TURNS_PER_CALL = 5e6


def search_orders(scorer: Scorer, constraints: Constraints, start: Graph | None) -> Graph:
    """The parents of each node in the best graph found. `start` keeps to the constraints."""
    search = _Search(scorer, constraints, start)
    if start:
        search.settle()
    with progress("annealing", None, " times") as bar:
        before = np.nan
        while search.least_cost != before:
            before, price = search.least_cost, _FIRST_PRICE
            while price > 1.5 * search.price():
                search.move_all(price)
                price /= _COOLING
            search.settle()
            bar.update()
    return [tuple(row.nonzero()[0].tolist()) for row in search.best]


class _Search:
    """An order with its graph, and the `best` graph so far, as a matrix of children by parents."""

    def __init__(self, scorer: Scorer, constraints: Constraints, start: Graph | None) -> None:
        self._criterion, self._random = scorer.criterion, np.random.default_rng(0)
        self._size = size = len(scorer.columns)
        correlations, rows = scorer.correlations() + RIDGE * np.eye(size), scorer.criterion.rows
        most = min(constraints.max_parents, rows // ROWS_PER_SLOPE)
        required = as_matrix(constraints.required)
        self._problem = Problem(correlations, constraints.allowed, required, most, 0.0)

        first = as_dag(start).topological_order if start else _first_order(correlations, rows)
        order, is_parent = np.array(first, np.int64), as_matrix(start or constraints.required)
        ranks = 2 * order.argsort()
        self._graph = Ordered(order, ranks, is_parent, is_parent.copy(), np.zeros(size))
        room = max(most, is_parent.sum(axis=1).max())
        self._scratch = blank_regression(size, room), blank_regression(size, room)
        self.best, self.least_cost = is_parent.copy(), inf

    def price(self) -> float:
        """What the last edge costs, as a logarithm of variances."""
        criterion = self._criterion
        price = criterion.parameter_price + criterion.edge_price(self._edges() - 1, self._size)
        return max(2 * price / criterion.rows, TOLERANCE)

    def settle(self) -> None:
        """Move nodes at the true price until that gains nothing."""
        criterion, least, patience = self._criterion, inf, _PATIENCE
        while patience:
            self.move_all(price := self.price())
            edges, patience = self._edges(), patience - 1
            charge = edges * criterion.parameter_price + criterion.edges_cost(edges, self._size)
            cost = self._graph.costs.sum() - edges * price + 2 * charge / criterion.rows
            if cost < least - TOLERANCE:
                least, patience = cost, _PATIENCE
            if cost < self.least_cost - TOLERANCE:
                self.best, self.least_cost = self._graph.is_parent.copy(), cost

    def move_all(self, price: float) -> None:
        """Move each node once."""
        size, problem = self._size, self._problem._replace(price=price)
        moves = np.column_stack([self._random.permutation(size), self._random.integers(0, 2, size)])
        turns = 20 * size * (2 + self._edges() / size) ** 2  # Of one move
        for first in range(0, size, step := int(_TURNS_PER_CALL / turns) + 1):
            stop_if_abandoned()
            some = moves[first : first + step]
            MOVE_NODES.foresee(10 * size * turns)
            move = MOVE_NODES.for_work(len(some) * turns)
            move(problem, self._graph, *self._scratch, some, not first)

    def _edges(self) -> int:
        return int(np.count_nonzero(self._graph.is_parent))


def _first_order(correlations: Floats, rows: int) -> Ints:
    """Next comes the node that those before it explain best, so neighbours are close."""
    size = len(correlations)
    order, root, left = np.zeros(size, np.int64), np.zeros((size, size)), np.ones(size)
    # With fewer rows than columns, the first nodes would explain all others without this.
    noise = size / rows / 10
    node = int(np.triu(abs(correlations), 1).max(axis=1).round(9).argmax())
    for place in range(size):
        order[place] = node
        shared = correlations[node] - root[:place, node] @ root[:place]
        root[place] = shared / np.sqrt(left[node] + noise)
        left -= root[place] ** 2
        left[node] = inf
        node = int(left.round(9).argmin())
    return order
