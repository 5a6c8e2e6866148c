"""The mean, variance and skew of G over all permutations within strata, from the margins alone.

G is a sum over cells, and the count of each cell is hypergeometric, so the mean is a short sum.
For the variance, each cell's term is expanded in the orthonormal polynomials of its count (Hahn's).
Polynomials of different degrees are uncorrelated between any two cells. Those of degree k have the
correlation of the two rows times that of the two columns: 1 for a row with itself, and otherwise
``(-1)**k * w * w'``, where ``w**2 = comb(row, k) / comb(total - row, k)``. Degrees past the fourth
hold about 1% of the variance, and count as the fourth.

The same sums give the mean of G given one cell's count. The third cumulant is the sum over cells of
the covariance of each term with that mean's square, which leaves out only how the variance of G
follows the count. It is right for two-by-two tables, full ones and large sparse ones.

Rows with equal totals are worked out once, so a table of n observations costs at most 2n cells.
"""

from math import log, pi, sqrt
from typing import NamedTuple

import numpy as np

from bnet._jit import Kernel, unsigned
from bnet.arrays import Floats, Ints
from bnet.independence.result import Cumulants
from bnet.independence.tables import Margins, Summary

_DEGREES = 4
# A count whose variance passes a bound in this range is not enumerated.
_LEAST_BOUND, _MOST_BOUND = 10.0, 30.0
_MOST_POINTS = 70  # Five standard deviations and four more, each way
_NORMAL_POINTS, _NORMAL_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_SLOTS = 144  # Cells whose expansions are kept. Those of a larger table are worked out twice.
_CELLS_PER_CALL = 100_000
_LOGS = np.log(np.arange(256).clip(1))
_MEAN, _VARIANCE, _THIRD, _COUNT_VARIANCE = range(4)


class _Side(NamedTuple):
    """The distinct totals on one side of a table, how often each occurs, and the sum of all."""

    totals: Floats
    repeats: Floats
    total: float


class _Scratch(NamedTuple):
    """Room for any one of the tables, so that the kernel allocates nothing."""

    counts: Floats  # Slots x points: the likely counts of the cell in each slot
    chances: Floats  # Their probabilities
    basis: Floats  # Slots x degrees x points: their orthonormal polynomials
    points: Ints  # The number of counts in each slot
    coefficients: Floats  # Three times cells x degrees
    margins: Floats  # The totals and repeats of the rows, those of the columns, and weights


def null_moments(summary: Summary) -> tuple[Cumulants, float]:
    """G's cumulants under independence, and the largest variance of a cell's count."""
    rows, columns = summary.rows, summary.columns
    lines = len(rows.totals) + len(columns.totals)
    cells = min(summary.dof + lines, 2 * summary.n)
    # Quadrature errs in the mean by the inverse square of the variance, and the errors add up.
    bound = min(max(2 * cells**0.25, _LEAST_BOUND), _MOST_BOUND)
    slots = min(cells, _SLOTS)
    counts, chances = np.empty((slots, _MOST_POINTS)), np.empty((slots, _MOST_POINTS))
    basis, points = np.empty((slots, _DEGREES + 1, _MOST_POINTS)), np.empty(slots, np.int64)
    coefficients, margins = np.empty((3, cells, _DEGREES + 1)), np.empty((5, lines))
    scratch = _Scratch(counts, chances, basis, points, coefficients, margins)
    add_tables, sums, table = _ADD_TABLES.for_work(400 * cells), np.zeros(4), 0
    while table < len(rows.starts) - 1:
        table = add_tables(rows, columns, table, bound, scratch, sums)
    mean, variance, third, count_variance = sums.tolist()
    return Cumulants(mean, variance, third), count_variance


def _add_tables(
    rows: Margins, columns: Margins, table: int, bound: float, scratch: _Scratch, sums: Floats
) -> int:
    """Add to the `sums` those of some tables from this one on. Returns the next table."""
    margins, done = scratch.margins, 0
    while table < len(rows.starts) - 1 and done < _CELLS_PER_CALL:
        height, total = _distinct(rows, table, margins[0], margins[1])
        width, total = _distinct(columns, table, margins[2], margins[3])
        down = _Side(margins[0, :height], margins[1, :height], total)
        across = _Side(margins[2, :width], margins[3, :width], total)
        if down.totals[-1] * across.totals[-1] > bound * total:
            _add_full_table(down, across, sums)
        else:
            _add_table(down, across, bound, scratch, sums)
        sums[_COUNT_VARIANCE] = max(
            sums[_COUNT_VARIANCE], _variance(down.totals[0], across.totals[0], total)
        )
        table, done = table + 1, done + height * width
    return table


def _add_full_table(down: _Side, across: _Side, sums: Floats) -> None:
    """With large counts, G is a chi-square variable times Williams's correction."""
    dof, excess = 1.0, 1 / (6 * down.total)
    for totals, repeats, total in down, across:
        size = inverses = 0.0
        for place in range(len(totals)):
            size += repeats[place]
            inverses += repeats[place] * total / totals[place]
        dof, excess = dof * (size - 1), excess * (inverses - 1)
    scale = 1 + excess / dof
    sums[_MEAN] += dof * scale
    sums[_VARIANCE] += 2 * dof * scale * scale
    sums[_THIRD] += 8 * dof * scale * scale * scale


def _add_table(down: _Side, across: _Side, bound: float, scratch: _Scratch, sums: Floats) -> None:
    """`own` has the coefficients of each cell's term, and `whole` those of G's mean given it."""
    height, width, total = len(down.totals), len(across.totals), down.total
    own, halfway, whole = scratch.coefficients[0], scratch.coefficients[1], scratch.coefficients[2]
    for i, row in enumerate(down.totals):
        for j, column in enumerate(across.totals):
            cell = i * width + j
            _expand(row, column, total, bound, scratch, cell % _SLOTS, own[cell])
    _correlate(own, down, width, scratch.margins[4], halfway)
    _correlate(halfway, across, height, scratch.margins[4], whole)
    for i, row in enumerate(down.totals):
        for j, column in enumerate(across.totals):
            cell, repeats = i * width + j, down.repeats[i] * across.repeats[j]
            slot, terms, shifts = cell % _SLOTS, own[cell], whole[cell]
            if height * width > _SLOTS:
                _expand(row, column, total, bound, scratch, slot, terms)
            sums[_MEAN] += repeats * terms[0]
            for degree in range(1, _DEGREES + 1):
                sums[_VARIANCE] += repeats * terms[degree] * shifts[degree]
            # Slopes that follow the row or the column alone add a constant to G, so they go.
            terms[1] = shifts[1] * (1 - row / total) * (1 - column / total)
            sums[_THIRD] += repeats * _third_moment(terms, shifts, scratch, slot)


def _third_moment(terms: Floats, shifts: Floats, scratch: _Scratch, slot: int) -> float:
    """The mean, over a cell's counts, of one polynomial times the square of another."""
    chances, basis, third = scratch.chances[slot], scratch.basis[slot], 0.0
    for point in range(scratch.points[slot]):
        term = shift = 0.0
        for degree in range(1, _DEGREES + 1):
            term += terms[degree] * basis[degree, point]
            shift += shifts[degree] * basis[degree, point]
        third += chances[point] * term * shift * shift
    return third


def _distinct(margins: Margins, table: int, totals: Floats, repeats: Floats) -> tuple[int, float]:
    """Fill in a `_Side`'s arrays. Returns their length, and its total."""
    size, total = 0, 0.0
    for own in margins.totals[margins.starts[table] : margins.starts[table + 1]]:
        if size == 0 or own != totals[size - 1]:
            totals[size], repeats[size] = own, 0
            size += 1
        repeats[size - 1] += 1
        total += own
    return size, total


def _correlate(parts: Floats, side: _Side, width: int, weights: Floats, result: Floats) -> None:
    """Multiply each degree's coefficients by the correlations between their rows, and transpose."""
    totals, repeats, total = side
    height, sign = len(totals), 1.0
    for degree in range(1, _DEGREES + 1):
        sign = -sign
        for i, row in enumerate(totals):
            odds = (row - degree + 1) / max(total - row - degree + 1, 1.0)
            is_there = degree <= min(row, total - row)
            weights[i] = (weights[i] if degree > 1 else 1.0) * sqrt(odds) if is_there else 0.0
        for j in range(width):
            # Only the largest row can have a huge weight, so it is never added and taken off again.
            largest, rest = weights[0] * parts[j, degree], 0.0
            for i in range(height):
                rest += (
                    (repeats[i] - (i == 0)) * weights[i] * parts[unsigned(i * width + j), degree]
                )
            for i in range(height):
                part = parts[unsigned(i * width + j), degree]
                others = rest + (largest - weights[i] * part)
                result[unsigned(j * height + i), degree] = part + sign * weights[i] * others


def _expand(
    row: float,
    column: float,
    total: float,
    bound: float,
    scratch: _Scratch,
    slot: int,
    found: Floats,
) -> None:
    """Put the cell with these margins in a slot, and the coefficients of its term in `found`."""
    counts, chances, basis = scratch.counts[slot], scratch.chances[slot], scratch.basis[slot]
    points = scratch.points[slot] = _distribute(row, column, total, bound, counts, chances)
    expected, mean = row * column / total, 0.0
    log_expected = log(expected)
    for point in range(points):
        count = counts[point]
        is_listed = count < len(_LOGS) and count == int(count)
        log_ratio = _LOGS[int(count)] - log_expected if is_listed else log(count / expected)
        term = 2 * (count * log_ratio - (count - expected))
        mean += chances[point] * term
        # The last degree holds what the others leave of the term.
        basis[0, point], basis[_DEGREES, point] = 1.0, term
    found[0], centre, norm = mean, expected, 0.0
    for degree in range(1, _DEGREES + 1):
        square = moment = product = 0.0
        for point in range(points):
            last = basis[degree - 1, point]
            basis[_DEGREES, point] -= found[degree - 1] * last
            value = left = basis[_DEGREES, point]
            if degree < _DEGREES:  # Stieltjes's recurrence
                value = (counts[point] - centre) * last - norm * basis[max(degree - 2, 0), point]
                basis[degree, point] = value
            square += chances[point] * value * value
            moment += chances[point] * value * value * counts[point]
            product += chances[point] * value * left
        norm = sqrt(square)
        scale = 1 / norm if degree < points and norm > 0 else 0.0
        found[degree], centre = product * scale, moment * scale * scale
        for point in range(points):
            basis[degree, point] *= scale


def _distribute(
    row: float, column: float, total: float, bound: float, counts: Floats, chances: Floats
) -> int:
    """Fill in a cell's likely counts and their chances, and return their number."""
    expected, variance = row * column / total, _variance(row, column, total)
    deviation = sqrt(variance)
    if variance > bound:
        # Gauss-Hermite quadrature, bent to the count's skew as by Cornish and Fisher.
        bend = (total - 2 * row) * (total - 2 * column) / (6 * total * (total - 2) * deviation)
        deviation /= sqrt(1 + 2 * bend * bend)
        for point, z in enumerate(_NORMAL_POINTS):
            counts[point] = expected + deviation * (z + bend * (z * z - 1))
            chances[point] = _NORMAL_WEIGHTS[point] / sqrt(2 * pi)
        return len(_NORMAL_POINTS)
    reach, rest = 5 * deviation + 4, total - row - column
    least = max(float(int(expected - reach)), -rest, 0.0)
    points, weight, mass = int(min(expected + reach + 1, row, column) - least) + 1, 1.0, 0.0
    for point in range(points):
        count = least + point
        counts[point], chances[point], mass = count, weight, mass + weight
        weight *= (row - count) * (column - count) / ((count + 1) * (rest + count + 1))
    for point in range(points):
        chances[point] *= 1 / mass
    return points


def _variance(row: float, column: float, total: float) -> float:
    return row * column * (total - row) * (total - column) / (total * total * (total - 1))


_ADD_TABLES = Kernel(_add_tables, "the null moments of G", allocates=False, hot=True)
