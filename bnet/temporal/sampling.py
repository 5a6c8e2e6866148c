"""Forward sampling over time, which fills the gaps of some slices, parents first."""

from typing import NamedTuple

import numpy as np

from bnet._jit import Kernel
from bnet.arrays import Floats, Ints
from bnet.model.gaussian import GaussianCPD, beyond_doubles
from bnet.temporal.template import Template

_TURNS_PER_CALL = 2e6


class _Links(NamedTuple):
    """The tables of all nodes. A parent's offset counts cells from the start of the slice."""

    start: Ints  # the slices that it serves
    end: Ints
    column: Ints
    opens: Ints  # 1 for a node's first table
    states: Ints  # 0 for a Gaussian node
    table: Ints
    first_parent: Ints
    offset: Ints  # by parent
    stride: Ints  # 0 for a continuous one
    values: Floats


def fill(template: Template, cells: Floats, time: Ints, random: np.random.Generator) -> None:
    """Draw each NaN of slices x variables, as a code or a number. `time` is within sequences."""
    links, width = _links(template, len(time)), cells.shape[1]
    turns = len(links.start) + len(links.offset)
    stretch = 1 + int(_TURNS_PER_CALL / turns)
    _DRAW.foresee(len(time) * turns)
    for first in range(0, len(time), stretch):
        part = time[first : first + stretch]
        size = len(part) * len(links.start)
        normal = random.standard_normal(size * (not links.states.all()))
        draw = _DRAW.for_work(len(part) * turns)
        draw(links, cells.ravel(), width, first, part, random.random(size), normal)
    for name, column in zip(template.reach, cells.T, strict=True):
        if not np.isfinite(column).all():
            raise beyond_doubles(repr(name))


def _links(template: Template, slices: int) -> _Links:
    """A constant is drawn once and then copied."""
    column = {name: at for at, name in enumerate(template.reach)}
    starts = sorted({0, 1, *(each.start for each in template.tied)})
    rows, offsets, strides, tables = [], list[int](), list[int](), list[Floats]()
    entries = 0
    for start, end in zip(starts, [*starts[1:], slices], strict=True):
        held = [name for name in column if start and template.role[name] == "constant"]
        for name in held:  # As a Gaussian without noise, whose parent is the slice before.
            rows.append((start, end, column[name], 1, 0, entries, len(offsets)))
            offsets, strides = [*offsets, column[name] - len(column)], [*strides, 0]
            tables.append(np.array([0.0, 0.0, 1.0]))
            entries += 3
        for node, _, _ in template.slice(start):
            is_gaussian, own = isinstance(node, GaussianCPD), column[node.variable]
            chain = [(node.parents, node.parameters)] if is_gaussian else node.chain()
            for at, (parents, table) in enumerate(chain):
                states = 0 if is_gaussian else table.shape[1]
                rows.append((start, end, own, not at, states, entries, len(offsets)))
                stride = table.size
                # A later table of a chain reads what the one before it drew.
                for parent in [node.variable] * bool(at) + list(parents):
                    variable, lag = template.parents.get(parent, (parent, 0))
                    size = len(template.nodes[variable].domain.states)
                    stride //= size or 1
                    offsets.append(column[variable] - lag * len(column))
                    strides.append(stride if size else 0)
                sums = table.cumsum(axis=1)
                tables.append(table if is_gaussian else sums / sums[:, -1:])
                entries += table.size
    *fields, first_parent = np.array(rows, np.int64).T.copy()
    by_parent = np.array([offsets, strides], np.int64)
    values = np.concatenate(tables, axis=None)
    return _Links._make([*fields, np.append(first_parent, len(offsets)), *by_parent, values])


def _draw(
    links: _Links,
    cells: Floats,
    width: int,
    first: int,
    time: Ints,
    uniform: Floats,
    normal: Floats,
) -> None:
    count, is_gap = len(links.start), False
    for row in range(len(time)):
        here = (first + row) * width
        for link in range(count):
            if not links.start[link] <= time[row] < links.end[link]:
                continue
            cell = here + links.column[link]
            if links.opens[link]:
                is_gap = cells[cell] != cells[cell]
            if not is_gap:
                continue
            at, slopes, value = links.table[link], 0, 0.0
            for parent in range(links.first_parent[link], links.first_parent[link + 1]):
                given = cells[here + links.offset[parent]]
                if links.stride[parent]:
                    at += int(given) * links.stride[parent]
                else:  # The discrete parents come first, so the row is settled.
                    value += given * links.values[at + 2 + slopes]
                    slopes += 1
            if links.states[link]:
                while links.values[at + int(value)] <= uniform[row * count + link]:
                    value += 1
            else:
                value += links.values[at] + links.values[at + 1] * normal[row * count + link]
            cells[cell] = value


_DRAW = Kernel(_draw, "sampling over time", allocates=False, flat=True)
