"""Kernels over the contingency tables of x and y, one table for each stratum.

Tables come as their occupied cells alone, so memory follows the rows.
"""

from math import log
from typing import Any, NamedTuple

import numpy as np

from bnet._jit import Kernel
from bnet._jit.sorting import sort_descending
from bnet.arrays import Floats, Ints


class Margins(NamedTuple):
    """The totals of one side of each table that has a degree of freedom, the largest first."""

    totals: Ints
    starts: Ints


class Summary(NamedTuple):
    """Sums over the tables. `most_chi_square` is what complete dependence would give.

    `mean_chi_square` is its exact mean over all shuffles within strata.
    """

    n: int
    dof: int
    g: float
    chi_square: float
    most_chi_square: float
    mean_chi_square: float
    least_expected: float
    rows: Margins
    columns: Margins


class _Stratum(NamedTuple):
    """The table at hand. Its rows are numbered as they occur, and its columns by y."""

    counts: Floats  # of the cells of all tables
    ys: Ints  # of those cells
    row_firsts: Ints  # where each row's cells begin
    row_totals: Ints
    occurring: Ints  # the columns that have a cell
    column_totals: Ints  # all zero between tables


def summarise(cells: Ints, counts: Floats, height: int, width: int) -> Summary:
    """`cells` are the sorted places ``(stratum * height + x) * width + y`` of the `counts`."""
    room, sums = np.zeros((4, len(cells) + 1), np.int64), np.zeros(7)
    rows, columns = Margins(room[0], room[1]), Margins(room[2], room[3])
    tables = _SUMMARISE.for_work(20 * len(cells))(cells, counts, height, width, rows, columns, sums)
    rows, columns = _first(rows, tables), _first(columns, tables)
    n, dof, g, chi_square, most, mean, least_expected = sums.tolist()
    return Summary(int(n), int(dof), g, chi_square, most, mean, least_expected, rows, columns)


def _first(margins: Margins, tables: int) -> Margins:
    return Margins(margins.totals[: margins.starts[tables]], margins.starts[: tables + 1])


def _summarise(
    cells: Ints,
    counts: Floats,
    height: int,
    width: int,
    rows: Margins,
    columns: Margins,
    sums: Floats,
) -> int:
    """Fill in the margins, and the `sums` in the order of `Summary`. Returns the tables kept."""
    by_row, by_column = np.zeros((2, height + 1), np.int64), np.zeros((2, width), np.int64)
    table = _Stratum(counts, cells % width, by_row[0], by_row[1], by_column[0], by_column[1])
    g = chi_square = most_chi_square = mean_chi_square = 0.0
    least_expected = np.inf
    n = dof = tables = start = 0
    while start < len(cells):
        r, c, total = _read_table(cells, start, height, width, table)
        if r > 1 and c > 1:
            own_g, own_chi_square = _statistics(table, r, total)
            g, chi_square = g + own_g, chi_square + own_chi_square
            dof += (r - 1) * (c - 1)
            most_chi_square += total * (min(r, c) - 1)
            mean_chi_square += (r - 1) * (c - 1) * (total / (total - 1))
            least = _add_margin(rows, tables, np.arange(r), table.row_totals)
            least *= _add_margin(columns, tables, table.occurring[:c], table.column_totals)
            least_expected = min(least_expected, least / total)
            tables += 1
        for y in table.occurring[:c]:
            table.column_totals[y] = 0
        n, start = n + total, table.row_firsts[r]
    sums[0], sums[1], sums[2], sums[3] = n, dof, max(g, 0.0), max(chi_square, 0.0)
    sums[4], sums[5], sums[6] = most_chi_square, mean_chi_square, least_expected
    return tables


def _read_table(
    cells: Ints, cell: int, height: int, width: int, table: _Stratum
) -> tuple[int, int, int]:
    """Take up the table that starts at a cell. Returns its rows, its columns and its total."""
    table_end = (cells[cell] // (height * width) + 1) * height * width
    r = c = total = 0
    row_end = -1
    while cell < len(cells) and cells[cell] < table_end:
        y, count = table.ys[cell], int(table.counts[cell])
        if cells[cell] >= row_end:
            row_end = cells[cell] - y + width
            table.row_firsts[r], table.row_totals[r] = cell, 0
            r += 1
        if table.column_totals[y] == 0:
            table.occurring[c] = y
            c += 1
        table.row_totals[r - 1] += count
        table.column_totals[y] += count
        total += count
        cell += 1
    table.row_firsts[r] = cell
    return r, c, total


def _statistics(table: _Stratum, rows: int, total: int) -> tuple[float, float]:
    """One table's G and Pearson's chi-square."""
    g = chi_square = 0.0
    for row in range(rows):
        for cell in range(table.row_firsts[row], table.row_firsts[row + 1]):
            count = table.counts[cell]
            ratio = count * total / (table.row_totals[row] * table.column_totals[table.ys[cell]])
            g += 2 * count * log(ratio)
            chi_square += count * (ratio - 1)
    return g, chi_square


def _add_margin(margins: Margins, table: int, order: Ints, totals: Ints) -> Any:
    """Sort `order` by falling total, keep those totals, and return the least."""
    sort_descending(order, totals)
    start = margins.starts[table]
    for index in range(len(order)):
        margins.totals[start + index] = totals[order[index]]
    margins.starts[table + 1] = start + len(order)
    return totals[order[-1]]


_SUMMARISE = Kernel(_summarise, "tests of independence", hot=True)
