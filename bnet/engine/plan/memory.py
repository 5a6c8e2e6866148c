"""Where each table of a plan lies in one buffer. A large table leaves a hole for later ones."""

from typing import NamedTuple

from bnet.arrays import Ints
from bnet.engine.model import DRAWS, GRADIENT, integers
from bnet.engine.plan.steps import FORWARD, LEAVES, ONE, RESULT, TABLES, Steps, table_room

LOG_SCALE = 1
"""The place in memory, after the table ONE, for what has been divided out of the tables."""

_REUSED = 512  # smaller tables are not worth the bookkeeping
_WORTH_REUSING = 16_384  # nor are plans that fit in the processor's cache anyway
_MOST_HOLES = 64
_HOPELESS = 2.0**62


class Holes(NamedTuple):
    """The free stretches below the top of the buffer, in no order."""

    start: Ints
    end: Ints
    last_use: Ints  # by table: the last step that reads it


def new_holes(variables: int, likelihoods: int) -> Holes:
    """Room for any plan with up to this many likelihoods."""
    last_use = integers(table_room(variables, likelihoods))
    return Holes(integers(_MOST_HOLES), integers(_MOST_HOLES), last_use)


def place_tables(task: int, holes: Holes, steps: Steps) -> float:
    """Set every table's offset, and return how many entries the buffer needs."""
    total = float(LOG_SCALE + 1)
    for table in range(ONE + 1, steps.counts[TABLES]):
        steps.offset[table] = int(min(total, _HOPELESS))
        total += steps.size[table]
    if total < _WORTH_REUSING or total > _HOPELESS or task == DRAWS:
        return total

    _find_last_uses(task, holes.last_use, steps)
    top, count = LOG_SCALE + 1, 0
    for table in range(ONE + 1, steps.counts[TABLES]):
        steps.offset[table], top = _take(holes, count, top, steps.size[table])
        if table >= steps.counts[LEAVES]:
            for operand in (steps.left[table], steps.right[table]):
                if holes.last_use[operand] == table and steps.size[operand] >= _REUSED:
                    start = steps.offset[operand]
                    count = _give_back(holes, count, start, start + steps.size[operand])
    return float(top)


def _find_last_uses(task: int, last_use: Ints, steps: Steps) -> None:
    """Tables that are read after the last step get -1."""
    for table in range(steps.counts[TABLES]):
        last_use[table] = -1
        if table >= steps.counts[LEAVES]:
            last_use[steps.left[table]] = last_use[steps.right[table]] = table
    for table in range(steps.counts[LEAVES], steps.counts[FORWARD]):
        if steps.maximises[table]:
            last_use[steps.left[table]] = last_use[steps.right[table]] = -1
    if task == GRADIENT:
        for leaf in range(ONE + 1, steps.counts[LEAVES]):
            last_use[leaf] = last_use[steps.adjoint[leaf]] = -1
    last_use[steps.counts[RESULT]] = -1


def _take(holes: Holes, count: int, top: int, size: int) -> tuple[int, int]:
    """The offset for a table, in the tightest hole or else at the top, and the new top."""
    best, at_top = -1, -1
    for hole in range(count):
        room = holes.end[hole] - holes.start[hole]
        if room >= size and (best < 0 or room < holes.end[best] - holes.start[best]):
            best = hole
        if holes.end[hole] == top:
            at_top = hole
    if best < 0 and at_top < 0:
        return top, top + size
    if best < 0:
        best = at_top
        top = holes.end[best] = holes.start[best] + size
    holes.start[best] += size
    return holes.start[best] - size, top


def _give_back(holes: Holes, count: int, start: int, end: int) -> int:
    """Add a hole, joined with those that it touches, and return the new count."""
    kept = 0
    for hole in range(count):
        if holes.end[hole] == start:
            start = holes.start[hole]
        elif holes.start[hole] == end:
            end = holes.end[hole]
        elif holes.start[hole] < holes.end[hole]:
            holes.start[kept], holes.end[kept] = holes.start[hole], holes.end[hole]
            kept += 1
    place = kept
    if kept == _MOST_HOLES:
        place = 0
        for hole in range(kept):
            if holes.end[hole] - holes.start[hole] < holes.end[place] - holes.start[place]:
                place = hole
    holes.start[place], holes.end[place] = start, end
    return min(kept + 1, _MOST_HOLES)
