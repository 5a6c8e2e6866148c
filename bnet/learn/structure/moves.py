"""A DAG under search: its score, the best move from it, and making that move.

A move adds, removes or reverses one edge, so it changes one family or two. What each change to a
family would gain is worked out when the family is first met, and kept. Only a move that beats the
best so far is tested for a cycle.
"""

from collections.abc import Callable
from functools import cache, partial
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._jit import Kernel
from bnet.arrays import Floats, Ints
from bnet.caching import BoundedCache
from bnet.learn.structure.constraints import Constraints, as_matrix
from bnet.learn.structure.scorer import Graph, Parents, Scorer, toggled
from bnet.threads import stop_if_abandoned

_MOST_KEPT_GAINS = 10**7
_NONE = -1
_FOREVER = 2**24  # In moves


class Move(NamedTuple):
    """Add the edge if it is absent. If it is there, remove it or reverse it."""

    parent: int
    child: int
    reverses: bool


class _Family(NamedTuple):
    """A family's score, and its rows of the `_MoveTable`."""

    score: float
    gains: Floats
    best_gain: float


class _MoveTable(NamedTuple):
    """The graph in arrays, with a row for each child.

    `gains` are those of adding or removing each parent, and `bans` the times until which that is
    tabu. A row of `parents` ends at the first `_NONE`. `queue` and `is_seen` are scratch.
    """

    gains: Floats
    best_gains: Floats
    parents: Ints
    bans: Ints
    queue: Ints
    is_seen: NDArray[np.bool_]


class Candidate:
    """A DAG that keeps to the constraints with which it was last begun."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        size = len(scorer.columns)
        self.nodes, self.all_nodes = range(size), np.arange(size, dtype=np.int64)
        self.tolerance = scorer.tolerance
        self.parents: Graph = [()] * size
        self._edges = 0
        self._price = cache(partial(scorer.criterion.edge_price, nodes=size))
        self._scores = [0.0] * size
        self._children: list[set[int]] = [set() for _ in self.nodes]
        most_kept = _MOST_KEPT_GAINS // max(len(scorer.columns), 1)
        self._known: BoundedCache[tuple[int, Parents], _Family] = BoundedCache(most_kept)
        self._time = 0
        self._barred: Floats | None = None
        self._table = _MoveTable(
            gains=np.zeros((size, size)),
            best_gains=np.zeros(size),
            parents=np.zeros((size, size), np.int64),
            bans=np.zeros((size, size), np.int64),
            queue=np.zeros(size, np.int64),
            is_seen=np.zeros(size, bool),
        )

    def begin(self, constraints: Constraints, start: Graph, tick: Callable[[], object]) -> None:
        """Start from a graph. Constraints may only tighten. `tick` is called for new families."""
        self._constraints, self._tick = constraints, tick
        if any(constraints.required) or self._time:  # Kept gains know nothing of later constraints.
            is_free = constraints.allowed & ~as_matrix(constraints.required)
            self._barred = np.where(is_free, 0, -inf)
        self.lift_bans()
        for child, parents in enumerate(start):
            self.set_parents(child, parents)

    @property
    def score(self) -> float:
        """The score of the whole graph."""
        return sum(self._scores) - self._scorer.criterion.edges_cost(self._edges, len(self.nodes))

    def best_move(self, nodes: Ints, least: float) -> Move | None:
        """The first move into one of `nodes` that gains most, if that is more than `least`."""
        choose = _BEST_MOVE.for_work(len(nodes) * len(self.nodes))
        price, refund = self._price(self._edges), self._price(self._edges - 1)
        parent, child, reverses = choose(
            self._table, nodes, least, self.tolerance, self._time, price, refund
        )
        return None if child == _NONE else Move(int(parent), int(child), reverses)

    def make(self, move: Move) -> None:
        """Make a move that is legal."""
        self._time += 1
        self.toggle(move.parent, move.child)
        if move.reverses:
            self.toggle(move.child, move.parent)

    def ban(self, parent: int, child: int, moves: int = _FOREVER) -> None:
        """Let none of the next so many moves add, remove or reverse this edge."""
        self._table.bans[child, parent] = self._time + moves

    def lift_bans(self) -> None:
        """Let every ban run out."""
        self._time += _FOREVER

    def neighbours(self, node: int) -> set[int]:
        """A node's parents and children."""
        return self._children[node].union(self.parents[node])

    def add_if_legal(self, parent: int, child: int) -> None:
        """Add an edge that is absent, unless the constraints or a cycle rule it out."""
        has_path, table = _HAS_PATH.for_work(len(self.nodes)), self._table
        if table.gains[child, parent] > -inf and not has_path(table, child, parent, _NONE):
            self.toggle(parent, child)

    def prune(self) -> None:
        """Remove the edges that add nothing to the score."""
        for child in self.nodes:
            for parent in self.parents[child]:
                refund = self._price(self._edges - 1)
                if self._table.gains[child, parent] + refund > -self.tolerance:
                    self.toggle(parent, child)

    def clear(self, child: int) -> None:
        """Take away all the parents that a node may lose."""
        self.set_parents(child, self._constraints.required[child])

    def restore(self, parents: Graph) -> None:
        """Go back to an earlier copy of `parents`."""
        for node, own in enumerate(parents):
            if own != self.parents[node]:
                self.set_parents(node, own)

    def toggle(self, parent: int, child: int) -> None:
        """Remove an edge, or add one that makes no cycle."""
        self.set_parents(child, toggled(self.parents[child], parent))

    def set_parents(self, child: int, parents: Parents) -> None:
        """Give a node parents that make no cycle."""
        for parent in self.parents[child]:
            self._children[parent].remove(child)
        for parent in parents:
            self._children[parent].add(child)
        family = self._known.get((child, parents)) or self._score_family(child, parents)
        self._edges += len(parents) - len(self.parents[child])
        self.parents[child], self._scores[child] = parents, family.score
        table = self._table
        table.gains[child], table.best_gains[child] = family.gains, family.best_gain
        if self._barred is not None:
            is_full = len(parents) >= self._constraints.max_parents
            changeable = list(parents) if is_full else slice(None)
            table.gains[child] = -inf
            table.gains[child, changeable] = (family.gains + self._barred[child])[changeable]
        for place, parent in enumerate((*parents, _NONE)):
            table.parents[child, place] = parent

    def _score_family(self, child: int, parents: Parents) -> _Family:
        has_room = len(parents) < self._constraints.max_parents
        is_allowed = self._constraints.allowed[child] & has_room
        gains = self._scorer.toggled_scores(child, parents, is_allowed)
        score, gains[child] = gains.item(child), -inf
        gains -= score
        family = _Family(score, gains, gains.item(gains.argmax()))
        self._known.keep((child, parents), family)
        self._tick()
        stop_if_abandoned()
        return family


def _best_move(
    table: _MoveTable,
    nodes: Ints,
    least: float,
    tolerance: float,
    time: int,
    price: float,
    refund: float,
) -> tuple[Any, Any, bool]:
    best, to_beat = (_NONE, _NONE, False), least + tolerance
    for child in nodes:
        gains, bans = table.gains[child], table.bans[child]
        for parent in table.parents[child]:
            if parent == _NONE:
                break
            if gains[parent] + refund > to_beat and bans[parent] <= time:
                best, to_beat = (parent, child, False), gains[parent] + refund + tolerance
        # A removal that gains enough to pass for an addition here has been taken above.
        for parent in range(len(gains) if table.best_gains[child] - price > to_beat else 0):
            is_better = gains[parent] - price > to_beat and bans[parent] <= time
            if is_better and not _has_path(table, child, parent, _NONE):
                best, to_beat = (parent, child, False), gains[parent] - price + tolerance
        for parent in table.parents[child]:
            if parent == _NONE:
                break
            gain = gains[parent] + table.gains[parent, child]
            if (
                gain > to_beat
                and bans[parent] <= time
                and not _has_path(table, parent, child, parent)
            ):
                best, to_beat = (parent, child, True), gain + tolerance
    return best


def _has_path(table: _MoveTable, source: Any, target: Any, ignored: Any) -> bool:
    """Whether a path leads from `source` to `target`, other than through its parent `ignored`."""
    table.queue[0], done, found = target, 0, 1
    while done < found and not table.is_seen[source]:
        for parent in table.parents[table.queue[done]]:
            if parent == _NONE:
                break
            if not table.is_seen[parent] and (done or parent != ignored):
                table.queue[found], table.is_seen[parent] = parent, True
                found += 1
        done += 1
    is_reached: bool = table.is_seen[source]
    for place in range(found):
        table.is_seen[table.queue[place]] = False
    return is_reached


_BEST_MOVE = Kernel(_best_move, "the search for a structure", allocates=False, hot=True)
_HAS_PATH = Kernel(_has_path, "the test for cycles", allocates=False, hot=True)
