"""The moments of many Gaussian leaves that share their discrete parents, in one pass."""

from collections.abc import Iterator, Sequence

import numpy as np

from bnet._jit import Kernel, compiled_as
from bnet.arrays import Codes, Floats, Ints
from bnet.stats.moments import Moments

_CACHED_CELLS = 2**16
_LEAST_ROWS = 2**10  # that pay for taking a block from each of many columns
_CELLS_PER_TURN = 20  # What NumPy does in one turn of a plain Python loop.
_ORIGIN, _WEIGHT, _MEAN, _SQUARES = range(4)

_Columns = Sequence[Floats] | Floats


def moments_of_leaves(
    columns: _Columns, groups: Codes, size: int, weights: Floats | None = None
) -> Moments:
    """A stack with the `moments_of` each column on its own: leaves x groups.

    The quickest `columns` are the transpose of a row-major array.
    """
    sums = np.zeros((size, 4, len(columns)))
    _ACCUMULATE.foresee(len(groups) * len(columns) / _CELLS_PER_TURN)
    for values, codes, shares in _blocks(columns, groups, weights):
        _ACCUMULATE.for_work(values.size / _CELLS_PER_TURN)(values, codes, shares, sums)
    totals = sums.transpose(1, 2, 0).copy()
    means, roots = totals[_ORIGIN] + totals[_MEAN], np.sqrt(totals[_SQUARES])
    return Moments(totals[_WEIGHT], means[..., None], roots[..., None, None])


def _blocks(
    columns: _Columns, groups: Codes, weights: Floats | None
) -> Iterator[tuple[Floats, Ints, Floats]]:
    """The values, groups and weights of a few rows at a time, each always of the same type."""
    step = max(_CACHED_CELLS // len(columns), _LEAST_ROWS)
    for start in range(0, max(len(groups), 1), step):
        rows = slice(start, start + step)
        if isinstance(columns, np.ndarray):
            by_column = columns[:, rows]
        else:
            by_column = np.array([column[rows] for column in columns])
        values = np.ascontiguousarray(by_column.T, np.float64)
        shares = np.ones(len(values)) if weights is None else weights[rows].copy()
        yield values, groups[rows].astype(np.int64), shares


def _accumulate(values: Floats, groups: Ints, weights: Floats, sums: Floats) -> None:
    """Welford's update, on distances from each group's first value so that offsets cost nothing.

    Every cell is stored to, even for a gap, so that a row runs on vector instructions.
    """
    for row in range(len(values)):
        weight, cells = weights[row], values[row]
        if groups[row] < 0 or weight == 0:
            continue
        own = sums[groups[row]]
        origins, totals, means, squares = own[_ORIGIN], own[_WEIGHT], own[_MEAN], own[_SQUARES]
        for column in range(len(cells)):
            value, before = cells[column], totals[column]
            is_seen = value == value
            origin = origins[column] + (value if is_seen & (before == 0) else 0.0)
            distance = value - origin - means[column]
            distance = distance if is_seen else 0.0
            step = distance * (weight / (before + weight))
            origins[column] = origin
            totals[column] = before + (weight if is_seen else 0.0)
            means[column] += step
            squares[column] += before * distance * step


@compiled_as(_accumulate)
def _accumulate_at_once(values: Floats, groups: Ints, weights: Floats, sums: Floats) -> None:
    """The same for all of a group's rows together, by Chan's formula."""
    for group in np.unique(groups[(groups >= 0) & (weights > 0)]):
        rows = (groups == group) & (weights > 0)
        cells, (origins, totals, means, squares) = values[rows], sums[group]
        is_seen = cells == cells
        shares = is_seen * weights[rows, None]
        added, firsts = shares.sum(axis=0), cells[is_seen.argmax(axis=0), range(cells.shape[1])]
        np.copyto(origins, firsts, where=(totals == 0) & (added > 0))
        distances = np.where(is_seen, cells - origins - means, 0)
        step = (shares / np.where(added > 0, totals + added, 1) * distances).sum(axis=0)
        squares += (shares * (distances - step) ** 2).sum(axis=0) + totals * step**2
        means += step
        totals += added


_ACCUMULATE = Kernel(_accumulate_at_once, "means and variances", allocates=False)
