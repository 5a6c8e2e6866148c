"""The mean, variance and skew of G over all shuffles within strata, from the margins alone.

G is a sum over cells, and the count of each cell is hypergeometric, so the mean is a short sum.
For the variance, each cell's term is expanded in the orthonormal polynomials of its count (Hahn's).
Polynomials of different degrees are uncorrelated between any two cells. Those of degree k have the
correlation of the two rows times that of the two columns: 1 for a row with itself, and otherwise
``(-1)**k * w * w'``, where ``w**2 = comb(row, k) / comb(total - row, k)``. Degrees past the fourth
hold about 1% of the variance, and count as the fourth.

The same sums give the mean of G given one cell's count. The third cumulant is the sum over cells of
the covariance of each term with that mean's square, which leaves out only how the variance of G
follows the count. It is right for two-by-two tables, full ones and large sparse ones.

Rows with equal totals are worked out once, so a table of n cases costs at most 2n cells.
"""

from math import pi, sqrt
from typing import NamedTuple

import numpy as np

from bnet._jit import Kernel
from bnet.arrays import Floats, Ints
from bnet.independence.result import Cumulants
from bnet.independence.tables import Margins, Summary, g_term

_DEGREES = 4
# A count whose variance passes a bound in this range is not enumerated.
_LEAST_BOUND, _MOST_BOUND = 10.0, 30.0
_MOST_POINTS = 70  # Five standard deviations and four more, each way
_NORMAL_POINTS, _NORMAL_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_SLOTS = 144  # The cells of a larger table are expanded twice.
_CELLS_PER_CALL = 100_000


class _Side(NamedTuple):
    """The different totals on one side of a table, how often each occurs, and the sum of all."""

    totals: Floats
    repeats: Floats
    total: float


class _Cells(NamedTuple):
    """Room for the distributions of some cells' counts. The first axis is the cell's slot."""

    counts: Floats
    chances: Floats
    basis: Floats  # The orthonormal polynomials, by degree and count
    points: Ints  # The number of counts


def null_moments(summary: Summary) -> tuple[Cumulants, float]:
    """G's cumulants under independence, and the largest variance of a cell's count."""
    rows, columns = summary.rows, summary.columns
    cells = min(summary.dof + len(rows.totals) + len(columns.totals), 2 * summary.n)
    # Quadrature errs in the mean by the inverse square of the variance, and the errors add up.
    bound = min(max(2 * cells**0.25, _LEAST_BOUND), _MOST_BOUND)
    add_tables, sums, table = _ADD_TABLES.for_work(400 * cells), np.zeros(4), 0
    while table < len(rows.starts) - 1:
        table = add_tables(rows, columns, table, bound, sums)
    mean, variance, third, spread = sums.tolist()
    return Cumulants(mean, variance, third), spread


def _add_tables(rows: Margins, columns: Margins, table: int, bound: float, sums: Floats) -> int:
    """Add to the `sums` those of some tables from this one on. Returns the next table."""
    room, basis = (
        np.empty((2, _SLOTS, _MOST_POINTS)),
        np.empty((_SLOTS, _DEGREES + 1, _MOST_POINTS)),
    )
    cells, done = _Cells(room[0], room[1], basis, np.empty(_SLOTS, np.int64)), 0
    while table < len(rows.starts) - 1 and done < _CELLS_PER_CALL:
        down, across = _distinct(rows, table), _distinct(columns, table)
        if down.totals[-1] * across.totals[-1] > bound * down.total:
            _add_full_table(down, across, sums)
        else:
            _add_table(down, across, bound, cells, sums)
        table, done = table + 1, done + len(down.totals) * len(across.totals)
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
    sums[0] += dof * scale
    sums[1] += 2 * dof * scale * scale
    sums[2] += 8 * dof * scale * scale * scale
    sums[3] = max(sums[3], _variance(down.totals[0], across.totals[0], down.total))


def _add_table(down: _Side, across: _Side, bound: float, cells: _Cells, sums: Floats) -> None:
    height, width, total = len(down.totals), len(across.totals), down.total
    own = np.zeros((height, width, _DEGREES + 1))
    for i, row in enumerate(down.totals):
        for j, column in enumerate(across.totals):
            _expand(row, column, total, bound, cells, (i * width + j) % _SLOTS, own[i, j])
    # These are the coefficients of the mean of all G, given the one cell.
    whole = _correlated(_correlated(own, down), across)
    for i, row in enumerate(down.totals):
        for j, column in enumerate(across.totals):
            repeats, slot = down.repeats[i] * across.repeats[j], (i * width + j) % _SLOTS
            if height * width > _SLOTS:
                _expand(row, column, total, bound, cells, slot, own[i, j])
            sums[0] += repeats * own[i, j, 0]
            for degree in range(1, _DEGREES + 1):
                sums[1] += repeats * own[i, j, degree] * whole[i, j, degree]
            # Slopes that follow the row or the column alone add a constant to G, so they go.
            own[i, j, 1] = whole[i, j, 1] * (1 - row / total) * (1 - column / total)
            third = 0.0
            for point in range(cells.points[slot]):
                term = shift = 0.0
                for degree in range(1, _DEGREES + 1):
                    term += own[i, j, degree] * cells.basis[slot, degree, point]
                    shift += whole[i, j, degree] * cells.basis[slot, degree, point]
                third += cells.chances[slot, point] * term * shift * shift
            sums[2] += repeats * third
    sums[3] = max(sums[3], _variance(down.totals[0], across.totals[0], total))


def _distinct(margins: Margins, table: int) -> _Side:
    start, end = margins.starts[table], margins.starts[table + 1]
    found, size, total = np.zeros((2, end - start)), 0, 0.0
    for place in range(start, end):
        if place == start or margins.totals[place] != margins.totals[place - 1]:
            size += 1
        found[0, size - 1] = margins.totals[place]
        found[1, size - 1] += 1
        total += margins.totals[place]
    return _Side(found[0, :size], found[1, :size], total)


def _correlated(parts: Floats, side: _Side) -> Floats:
    """Each degree's coefficients times the correlations between their rows, transposed."""
    (height, width, _), (totals, repeats, total) = parts.shape, side
    result, weights = np.zeros((width, height, _DEGREES + 1)), np.zeros(height)
    sign = 1.0
    for degree in range(1, _DEGREES + 1):
        sign = -sign
        for i, row in enumerate(totals):
            odds = (row - degree + 1) / max(total - row - degree + 1, 1.0)
            is_there = degree <= min(row, total - row)
            weights[i] = (weights[i] if degree > 1 else 1.0) * sqrt(odds) if is_there else 0.0
        for j in range(width):
            # Only the largest row can have a huge weight, so it is never added and taken off again.
            largest, rest = weights[0] * parts[0, j, degree], 0.0
            for i in range(height):
                rest += (repeats[i] - (i == 0)) * weights[i] * parts[i, j, degree]
            for i in range(height):
                others = rest + (largest - weights[i] * parts[i, j, degree])
                result[j, i, degree] = parts[i, j, degree] + sign * weights[i] * others
    return result


def _expand(
    row: float, column: float, total: float, bound: float, cells: _Cells, slot: int, found: Floats
) -> None:
    """Put the cell with these margins in a slot, and the coefficients of its term in `found`."""
    counts, chances, basis = cells.counts[slot], cells.chances[slot], cells.basis[slot]
    points = cells.points[slot] = _distribute(row, column, total, bound, counts, chances)
    expected, mean = row * column / total, 0.0
    for point in range(points):
        term = 2 * (g_term(counts[point], expected) - (counts[point] - expected))
        mean += chances[point] * term
        # The last degree holds what the others leave of the term.
        basis[0, point], basis[_DEGREES, point] = 1.0, term
    found[0], centre, norm = mean, expected, 0.0
    for degree in range(1, _DEGREES + 1):
        square = moment = product = 0.0
        for point in range(points):
            last = basis[degree - 1, point]
            value = left = basis[_DEGREES, point] = (
                basis[_DEGREES, point] - found[degree - 1] * last
            )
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
        chances[point] /= mass
    return points


def _variance(row: float, column: float, total: float) -> float:
    return row * column * (total - row) * (total - column) / (total * total * (total - 1))


_ADD_TABLES = Kernel(_add_tables, "the null moments of G", hot=True)
