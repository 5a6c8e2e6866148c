"""Better orders for the heaviest plans, by simulated annealing on the tree of products.

A move regroups ``(a * b) * c`` as ``(a * c) * b``. It changes one table and two steps, so it costs
only as much as their axes (Kalachev, Panteleev and Yung's local search for tensor networks). The
order in which the final tree loses its variables is an order of elimination, and about as cheap.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._jit import Kernel
from bnet.arrays import Floats, Ints
from bnet.engine.model import WIDEST, integers
from bnet.engine.plan.plan import Plan
from bnet.engine.plan.steps import FORWARD, LEAVES
from bnet.imports import library

_COLDEST = 16.0  # inverse temperatures, for changes in the logarithm of two steps' cost
_HOTTEST = 4.0
_TURNS_PER_MOVE, _TURNS_PER_CALL = 100, 3_000_000

# What a variable is marked as, while a move is weighed.
_IN_RESULT, _IN_LEAVING, _COUNTED = 1, 2, 4


class Tree(NamedTuple):
    """The forward steps of a plan, by table, and scratch space by variable."""

    left: Ints
    right: Ints
    scope: NDArray[np.int32]  # a row for each table
    width: Ints
    bits: Floats  # by table: the logarithm of its step's multiply-adds
    variable_bits: Floats
    marks: Ints
    new_scope: Ints  # of the table that a move would make


def annealed_order(plan: Plan, sweeps: int) -> Ints:
    """Another order for a plan, all of whose eliminations must be of one kind."""
    steps = plan.steps
    leaves, tables = int(steps.counts[LEAVES]), int(steps.counts[FORWARD])
    starts = steps.scope_start[:tables, None]
    tree = Tree(
        left=steps.left[:tables].copy(),
        right=steps.right[:tables].copy(),
        scope=steps.axes.take(starts + np.arange(WIDEST), mode="clip").astype(np.int32),
        width=steps.scope_end[:tables] - starts[:, 0],
        bits=np.zeros(tables),
        variable_bits=np.log(np.maximum(plan.pruned.size, 1)),
        marks=integers(len(plan.pruned.size)),
        new_scope=integers(2 * WIDEST),
    )
    random, turns = library("numpy.random").default_rng(0), _TURNS_PER_MOVE * (tables - leaves)
    _ANNEAL.foresee(sweeps * turns)
    schedule = np.linspace(_HOTTEST, _COLDEST, sweeps, endpoint=False)
    for coldness in np.array_split(schedule, 1 + sweeps * turns // _TURNS_PER_CALL):
        shape = len(coldness), tables - leaves
        choices = random.integers(4, size=shape)
        allowances = random.standard_exponential(shape) / coldness[:, None]
        _ANNEAL.for_work(len(coldness) * turns)(tree, leaves, choices, allowances)
    found = _order_of(tree, leaves)
    # Kept variables are never eliminated, and stay last.
    return np.array([*{**found, **dict.fromkeys(plan.order().tolist())}])


def _order_of(tree: Tree, leaves: int) -> dict[int, None]:
    scopes = [set(row[:width]) for row, width in zip(tree.scope.tolist(), tree.width, strict=True)]
    left, right = tree.left.tolist(), tree.right.tolist()
    waiting = sorted(set(range(leaves, len(left))) - {*left[leaves:], *right[leaves:]})
    backwards: list[int] = []
    while waiting:
        table = waiting.pop()
        backwards += sorted((scopes[left[table]] | scopes[right[table]]) - scopes[table])
        waiting += [operand for operand in (left[table], right[table]) if operand >= leaves]
    return dict.fromkeys(reversed(backwards))


def _anneal(tree: Tree, leaves: int, choices: Ints, allowances: Floats) -> None:
    """For each sweep and step, the arrays say which of four moves to try, and at what loss."""
    for table in range(leaves, len(tree.left)):
        tree.bits[table] = _union_bits(tree, tree.left[table], tree.right[table])
    for sweep in range(len(choices)):
        for table in range(leaves, len(tree.left)):
            choice = choices[sweep, table - leaves]
            inner, outer = tree.left[table], tree.right[table]
            if outer >= leaves and (choice & 1 or inner < leaves):
                inner, outer = outer, inner
            if inner >= leaves:
                if choice & 2:
                    tree.left[inner], tree.right[inner] = tree.right[inner], tree.left[inner]
                _try_move(tree, table, inner, outer, allowances[sweep, table - leaves])


def _try_move(tree: Tree, table: int, inner: int, outer: int, allowed: float) -> None:
    """Swap `outer` with the right operand of `inner`, if the cost grows by at most `allowed`."""
    staying, leaving = tree.left[inner], tree.right[inner]
    _mark(tree, table, _IN_RESULT)
    table_bits = _mark(tree, leaving, _IN_LEAVING)
    inner_bits, width = 0.0, 0
    for operand in (staying, outer):
        for axis in range(tree.width[operand]):
            variable = tree.scope[operand, axis]
            mark = tree.marks[variable]
            tree.marks[variable] |= _COUNTED
            bits = tree.variable_bits[variable]
            inner_bits += bits * (mark < _COUNTED)
            table_bits += bits * (mark == _IN_RESULT)
            tree.new_scope[width] = variable
            width += 0 < mark < _COUNTED
    for operand in (staying, outer, leaving):
        _unmark(tree, operand)

    growth = np.logaddexp(inner_bits, table_bits) - np.logaddexp(tree.bits[inner], tree.bits[table])
    if growth <= allowed and width < WIDEST:
        tree.left[table], tree.right[table], tree.right[inner] = inner, leaving, outer
        tree.bits[inner], tree.bits[table] = inner_bits, table_bits
        tree.width[inner] = width
        for axis in range(width):
            tree.scope[inner, axis] = tree.new_scope[axis]


def _union_bits(tree: Tree, one: int, other: int) -> float:
    bits = _mark(tree, one, _IN_RESULT)
    for axis in range(tree.width[other]):
        variable = tree.scope[other, axis]
        bits += tree.variable_bits[variable] * (tree.marks[variable] == 0)
    _unmark(tree, one)
    return bits


def _mark(tree: Tree, table: int, mark: int) -> float:
    """Add a mark to a table's variables, and return the logarithm of its size."""
    bits = 0.0
    for axis in range(tree.width[table]):
        tree.marks[tree.scope[table, axis]] |= mark
        bits += tree.variable_bits[tree.scope[table, axis]]
    return bits


def _unmark(tree: Tree, table: int) -> None:
    for axis in range(tree.width[table]):
        tree.marks[tree.scope[table, axis]] = 0


_ANNEAL = Kernel(_anneal, "the search for better orders", allocates=False, hot=True)
