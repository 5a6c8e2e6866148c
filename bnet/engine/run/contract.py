"""One step: ``table[i] += left[j] * right[k]`` over every combination of its axes' states.

Axes are mostly short, so nested loops would spend their time on counting. From the inside out, the
axes are dealt to three levels instead:

- the *run*: axes that lie side by side in the same operands, as one loop of vector instructions;
- the *block*: a few hundred combinations, whose offsets are listed once and then looked up;
- the rest, counted like an odometer, summed axes first so that a stretch of output stays in cache.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._jit import unsigned
from bnet.arrays import Floats, Ints
from bnet.engine.model import WIDEST, integers
from bnet.engine.plan.steps import Steps, step_axes

# How a step combines its terms. The last two take logarithms.
SUM, MAX, LOG_SUM, LOG_MAX = range(4)

_SHORTEST_RUN = 8
_LONGEST_RUN = 1024
_ENOUGH_BLOCK = 128
_LARGEST_BLOCK = 2048
_KEPT_AXES = WIDEST  # where the odometer's kept axes start; its summed axes start at 0


class Loops(NamedTuple):
    """Scratch space for the block and the odometer of one thread."""

    table_at: NDArray[np.uint32]
    left_at: NDArray[np.uint32]
    right_at: NDArray[np.uint32]
    length: Ints
    position: Ints
    left_stride: Ints
    right_stride: Ints


def new_loops() -> Loops:
    """Room for any step."""
    table_at, left_at, right_at = np.zeros((3, _LARGEST_BLOCK + 16), np.uint32)
    return Loops(table_at, left_at, right_at, *(integers(2 * WIDEST) for _ in range(4)))


def contract(
    steps: Steps,
    table: int,
    size: Ints,
    loops: Loops,
    memory: Floats,
    combine: int,
    part: int,
    parts: int,
) -> None:
    """Compute a table, or one of several `parts` of it, which threads can do side by side."""
    axes = step_axes(steps, table)
    in_table, in_left, in_right = steps.in_table[table], steps.in_left[table], steps.in_right[table]
    axis, run = _find_run(axes, size, in_table, in_left, in_right, combine)
    pattern = (in_table & 1) << 2 | (in_left & 1) << 1 | in_right & 1
    # The strides of the next axis in the three tables.
    stretch = run if in_table & 1 else 1
    left_stride = run if in_left & 1 else 1
    right_stride = run if in_right & 1 else 1

    block, inner = 1, True
    summed, kept = 0, _KEPT_AXES
    terms = stretches = 1
    while axis < len(axes):
        length = size[axes[axis]]
        by_table = stretch * (in_table >> axis & 1)
        by_left = left_stride * (in_left >> axis & 1)
        by_right = right_stride * (in_right >> axis & 1)
        inner = inner and block * run < _ENOUGH_BLOCK and block * length <= _LARGEST_BLOCK
        if inner and axis < len(axes) - 1:
            block = _grow_block(loops, block, length, by_table, by_left, by_right)
            stretch += by_table * (length - 1)
        elif by_table:
            _set_wheel(loops, kept, length, by_left, by_right)
            kept, stretches = kept + 1, stretches * length
        else:
            _set_wheel(loops, summed, length, by_left, by_right)
            summed, terms = summed + 1, terms * length
        left_stride += by_left * (length - 1)
        right_stride += by_right * (length - 1)
        axis += 1

    left, right = steps.offset[steps.left[table]], steps.offset[steps.right[table]]
    first, last = 0, stretches
    if parts > 1:
        first, last = stretches * part // parts, stretches * (part + 1) // parts
        left, right = _turn_to(loops, kept, first, left, right)
    empty = 0.0 if combine < LOG_SUM else -np.inf
    for done in range(first, last):
        out = steps.offset[table] + done * stretch
        for entry in range(stretch):
            memory[unsigned(out + entry)] = empty
        pairs = terms // 2 if combine == SUM and run == 1 else 0
        for _ in range(pairs):
            next_left, next_right = _turn(loops, 0, summed, left, right)
            _add_two_terms(memory, loops, block, out, left, right, next_left, next_right)
            left, right = _turn(loops, 0, summed, next_left, next_right)
        for _ in range(terms - 2 * pairs):
            if run > 1:
                _combine_runs(memory, loops, block, run, pattern, combine, out, left, right)
            else:
                _combine_block(memory, loops, block, combine, out, left, right)
            left, right = _turn(loops, 0, summed, left, right)
        left, right = _turn(loops, _KEPT_AXES, kept, left, right)


def _find_run(
    axes: Ints, size: Ints, in_table: int, in_left: int, in_right: int, combine: int
) -> tuple[int, int]:
    """How many of the innermost axes make the run, and its length."""
    holders = (in_table & 1) + (in_left & 1) + (in_right & 1)
    # Maxima run along the table with one operand still, which is the common case in large steps.
    if holders < 2 or not (combine == SUM or (combine == MAX and holders == 2 and in_table & 1)):
        return 0, 1
    changes = (in_table ^ in_table << 1) | (in_left ^ in_left << 1) | (in_right ^ in_right << 1)
    axis, run = 1, size[axes[0]]
    while axis < len(axes) and not changes >> axis & 1 and run < _LONGEST_RUN:
        axis, run = axis + 1, run * size[axes[axis]]
    return (axis, run) if run >= _SHORTEST_RUN else (0, 1)


def _grow_block(
    loops: Loops, block: int, length: int, by_table: int, by_left: int, by_right: int
) -> int:
    for entry in range(block * (length - 1)):
        later = unsigned(block + entry)
        loops.table_at[later] = loops.table_at[entry] + by_table
        loops.left_at[later] = loops.left_at[entry] + by_left
        loops.right_at[later] = loops.right_at[entry] + by_right
    return block * length


def _set_wheel(loops: Loops, wheel: int, length: int, by_left: int, by_right: int) -> None:
    loops.length[wheel], loops.position[wheel] = length, 0
    loops.left_stride[wheel], loops.right_stride[wheel] = by_left, by_right


def _turn(loops: Loops, first: int, end: int, left: int, right: int) -> tuple[int, int]:
    """Move some wheels of the odometer on by one, and the two operands' offsets with them."""
    for wheel in range(first, end):
        loops.position[wheel] += 1
        if loops.position[wheel] < loops.length[wheel]:
            return left + loops.left_stride[wheel], right + loops.right_stride[wheel]
        loops.position[wheel] = 0
        left -= loops.left_stride[wheel] * (loops.length[wheel] - 1)
        right -= loops.right_stride[wheel] * (loops.length[wheel] - 1)
    return left, right


def _turn_to(loops: Loops, end: int, turns: int, left: int, right: int) -> tuple[int, int]:
    for wheel in range(_KEPT_AXES, end):
        loops.position[wheel] = turns % loops.length[wheel]
        turns //= loops.length[wheel]
        left += loops.left_stride[wheel] * loops.position[wheel]
        right += loops.right_stride[wheel] * loops.position[wheel]
    return left, right


def _combine_block(
    memory: Floats, loops: Loops, block: int, combine: int, out: int, left: int, right: int
) -> None:
    if combine == SUM:
        for entry in range(block):
            i, j, k = _locate(loops, entry, out, left, right)
            memory[i] += memory[j] * memory[k]
    elif combine == MAX:
        for entry in range(block):
            i, j, k = _locate(loops, entry, out, left, right)
            memory[i] = max(memory[i], memory[j] * memory[k])
    else:
        for entry in range(block):
            i, j, k = _locate(loops, entry, out, left, right)
            term = memory[j] + memory[k]
            high, low = max(memory[i], term), min(memory[i], term)
            # Past 40, the smaller term is below the last digit of the larger.
            if combine == LOG_SUM and low > high - 40:
                high += math.log1p(math.exp(low - high))
            memory[i] = high


def _add_two_terms(
    memory: Floats,
    loops: Loops,
    block: int,
    out: int,
    left: int,
    right: int,
    next_left: int,
    next_right: int,
) -> None:
    """Two terms at once share their look-ups, and one write."""
    for entry in range(block):
        i, j, k = _locate(loops, entry, out, left, right)
        _, next_j, next_k = _locate(loops, entry, out, next_left, next_right)
        memory[i] += memory[j] * memory[k] + memory[next_j] * memory[next_k]


def _combine_runs(
    memory: Floats,
    loops: Loops,
    block: int,
    run: int,
    pattern: int,
    combine: int,
    out: int,
    left: int,
    right: int,
) -> None:
    """The bits of `pattern` say which of the table, left and right run along; the other stays."""
    for entry in range(block):
        i, j, k = _locate(loops, entry, out, left, right)
        if pattern == 0b111:
            for step in range(run):
                along = unsigned(step)
                memory[i + along] += memory[j + along] * memory[k + along]
        elif pattern == 0b011:
            total = 0.0
            for step in range(run):
                along = unsigned(step)
                total += memory[j + along] * memory[k + along]
            memory[i] += total
        else:
            moving, factor = (j, memory[k]) if pattern == 0b110 else (k, memory[j])
            if factor != 0 and combine == MAX:
                for step in range(run):
                    along = unsigned(step)
                    memory[i + along] = max(memory[i + along], factor * memory[moving + along])
            elif factor != 0:
                for step in range(run):
                    along = unsigned(step)
                    memory[i + along] += factor * memory[moving + along]


def _locate(loops: Loops, entry: int, out: int, left: int, right: int) -> tuple[int, int, int]:
    return (
        unsigned(out + loops.table_at[entry]),
        unsigned(left + loops.left_at[entry]),
        unsigned(right + loops.right_at[entry]),
    )
