"""The steps of a plan: a flat list of tables, each either loaded from a source or made by one step.

A step multiplies two earlier tables and sums or maximises over some axes:
``table[i] += left[j] * right[k]``. Every table keeps its axes in the order of elimination, the last
to go innermost, so the three of a step always agree on their order and none is ever transposed.
"""

from typing import NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.engine.model import WIDEST, integers

ONE = 0
"""The first table is the number 1: the partner of a table that is summed by itself."""

# The entries of Steps.counts. Tables come in this order: ONE, the leaves, which are loaded, the
# forward steps, which eliminate, and the backward steps. The first three entries are their ends.
LEAVES, FORWARD, TABLES, ORDERED, ROOTS, RESULT, AXES = range(7)


class Steps(NamedTuple):
    """Arrays by table, unless they say otherwise."""

    counts: Ints
    order: Ints  # the free variables, in the order of elimination
    size: Ints
    offset: Ints  # where it lies in memory
    left: Ints  # for a leaf, its source
    right: Ints
    maximises: Ints
    axes_start: Ints  # the variables that its step runs over, innermost first, lie in `axes`
    axes_end: Ints
    scope_start: Ints  # and so do its own variables
    scope_end: Ints
    axes: Ints
    in_table: Ints  # bit i is set if the table has the step's axis i
    in_left: Ints
    in_right: Ints
    adjoint: Ints  # the table of the total's derivative in it, or -1
    is_constant: Ints  # all zeros, except in a plan kept for a pattern. See `constants`
    marginal: Ints  # by variable: a table over it alone, in proportion to its posterior
    roots: Ints  # the tables without axes: one factor of the total for each connected part


def table_room(variables: int, likelihoods: int) -> int:
    """The most tables in a plan: each leaf or variable brings a forward and two backward steps."""
    return 2 + 8 * variables + 4 * likelihoods


def new_steps(variables: int, likelihoods: int) -> Steps:
    """Room for any plan with up to this many likelihoods."""
    tables = table_room(variables, likelihoods)
    return Steps(
        counts=integers(7),
        order=integers(variables),
        size=integers(tables),
        offset=integers(tables),
        left=integers(tables),
        right=integers(tables),
        maximises=integers(tables),
        axes_start=integers(tables),
        axes_end=integers(tables),
        scope_start=integers(tables),
        scope_end=integers(tables),
        axes=integers((5 * variables + 3 * likelihoods + 2) * min(variables, WIDEST) + 2 * WIDEST),
        in_table=integers(tables),
        in_left=integers(tables),
        in_right=integers(tables),
        adjoint=integers(tables),
        is_constant=integers(tables),
        marginal=integers(variables),
        roots=integers(variables + likelihoods + 1),
    )


def step_axes(steps: Steps, table: int) -> Ints:
    """The variables that a table's step runs over, innermost first."""
    return steps.axes[steps.axes_start[table] : steps.axes_end[table]]


def table_scope(steps: Steps, table: int) -> Ints:
    """The variables of a leaf or of a forward step's table, innermost first."""
    return steps.axes[steps.scope_start[table] : steps.scope_end[table]]


def table_in(memory: Floats, steps: Steps, table: int) -> Floats:
    """A table's entries."""
    return memory[steps.offset[table] : steps.offset[table] + steps.size[table]]


def eliminates(steps: Steps, table: int) -> bool:
    """Whether a step sums or maximises over some axis."""
    return bool(steps.in_table[table] != steps.in_left[table] | steps.in_right[table])


def eliminations(steps: Steps) -> Ints:
    """The forward steps that eliminate."""
    forward = slice(steps.counts[LEAVES], steps.counts[FORWARD])
    in_operands = steps.in_left[forward] | steps.in_right[forward]
    return np.flatnonzero(steps.in_table[forward] != in_operands) + int(steps.counts[LEAVES])


def step_views(memory: Floats, steps: Steps, table: int, size: Ints) -> tuple[Floats, ...]:
    """A step's table and its two operands, shaped to broadcast along the step's axes."""
    lengths, entries = [size[variable] for variable in step_axes(steps, table)], np.asarray(memory)

    def view(number: int, held: int) -> Floats:
        shape = [length if held >> axis & 1 else 1 for axis, length in enumerate(lengths)]
        return table_in(entries, steps, number).reshape(shape[::-1])

    return (
        view(table, steps.in_table[table]),
        view(steps.left[table], steps.in_left[table]),
        view(steps.right[table], steps.in_right[table]),
    )


def trimmed(steps: Steps) -> Steps:
    """A copy without the room for larger plans."""
    counts, whole = steps.counts, {"counts": None, "marginal": None}
    ends = whole | {"order": counts[ORDERED], "axes": counts[AXES], "roots": counts[ROOTS]}
    arrays = steps._asdict().items()
    return Steps(*(array[: ends.get(name, counts[TABLES])].copy() for name, array in arrays))
