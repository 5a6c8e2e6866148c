"""The null distribution of G by simulation: random tables with the margins of the observed ones."""

from itertools import chain, pairwise
from math import log
from typing import NamedTuple

import numpy as np

from bnet._jit import Kernel
from bnet.arrays import Floats
from bnet.budget import current_limits, progress
from bnet.errors import TooLargeError
from bnet.independence.tables import Margins, Summary
from bnet.model.inference.sampling import generator

_ENOUGH_EXCEEDANCES = 50
_STEPS_PER_BATCH = 1_000_000
_OPERATIONS_PER_STEP = 10


class PermutationSettings(NamedTuple):
    """How to permute. With `stops_early`, a large p-value is settled by fewer permutations."""

    permutations: int
    seed: int | None
    stops_early: bool


def permutation_p_value(summary: Summary, settings: PermutationSettings) -> float:
    """The share of shuffles that reach G. Stopping early keeps it valid (Besag and Clifford)."""
    rng, (rows, columns) = generator(settings.seed), _in_standard_order(summary)
    draws = int(rows.totals.sum() - rows.totals[rows.starts[:-1]].sum())
    steps = draws + len(columns.totals)
    operations = _OPERATIONS_PER_STEP * steps
    reach = summary.g - 1e-7 * (1 + summary.g)  # Ties count, whatever the order of summation.
    done = reached = 0
    if not settings.stops_early:
        _check_limit(settings.permutations * operations)
    with progress("permuting", settings.permutations) as bar:
        while done < settings.permutations:
            _check_limit(done * operations)
            batch = min(max(done, 250), 1 + _STEPS_PER_BATCH // steps, settings.permutations - done)
            gs = np.zeros(batch)
            _SHUFFLE.for_work(batch * operations)(rows, columns, rng.random(batch * draws), gs)
            hits = np.flatnonzero(gs >= reach)
            if settings.stops_early and reached + len(hits) >= _ENOUGH_EXCEEDANCES:
                last = int(hits[_ENOUGH_EXCEEDANCES - reached - 1])
                return _ENOUGH_EXCEEDANCES / (done + last + 1)
            done, reached = done + batch, reached + len(hits)
            bar.update(batch)
    return (reached + 1) / (done + 1)


def _check_limit(operations: int) -> None:
    if operations > current_limits().operations:
        raise TooLargeError(
            "So many permutations of these rows are past the limit on operations. Ask for fewer "
            'permutations or a larger alpha, use method="auto", or raise '
            "bnet.limits(operations=...)."
        )


def _in_standard_order(summary: Summary) -> list[Margins]:
    """The same tables in an order that no naming of states or order of columns can change.

    The rows of each are the side that takes fewer draws, which has the largest total.
    """
    sides = []
    for margins in summary.rows, summary.columns:
        totals = margins.totals.tolist()
        sides.append([totals[start:end] for start, end in pairwise(margins.starts.tolist())])
    tables = sorted((max(pair), min(pair)) for pair in zip(*sides, strict=True))
    return [
        Margins(
            np.array([*chain(*side)], np.int64), np.cumsum([0, *map(len, side)], dtype=np.int64)
        )
        for side in zip(*tables, strict=True)
    ]


def _shuffle(rows: Margins, columns: Margins, uniforms: Floats, gs: Floats) -> None:
    """Add to each of `gs` the G of tables drawn at random with these margins.

    Each row but the largest draws its y's from a pool, by a partial Fisher-Yates shuffle, and the
    largest takes the rest.
    """
    draw = 0
    for table in range(len(rows.starts) - 1):
        row_totals = rows.totals[rows.starts[table] : rows.starts[table + 1]]
        column_totals = columns.totals[columns.starts[table] : columns.starts[table + 1]]
        total, width = 0, len(column_totals)
        for size in column_totals:
            total += size
        pool, filled = np.zeros(total, np.int64), 0
        for y in range(width):
            for _ in range(column_totals[y]):
                pool[filled] = y
                filled += 1
        drawn, used = np.zeros(width, np.int64), np.zeros(width, np.int64)
        for permutation in range(len(gs)):
            half, start = 0.0, 0
            for size in row_totals[1:]:
                for place in range(start, start + size):
                    other = place + int(uniforms[draw] * (total - place))
                    draw += 1
                    pool[place], pool[other] = pool[other], pool[place]
                    drawn[pool[place]] += 1
                for index in range(min(size, width)):
                    y = index if width <= size else pool[start + index]
                    half += _g_term(drawn[y], size * column_totals[y] / total)
                    used[y] += drawn[y]
                    drawn[y] = 0
                start += size
            for y in range(width):
                half += _g_term(
                    column_totals[y] - used[y], row_totals[0] * column_totals[y] / total
                )
                used[y] = 0
            gs[permutation] += 2 * half


def _g_term(count: int, expected: float) -> float:
    """Half of what one cell adds to G."""
    return count * log(count / expected) if count else 0.0


_SHUFFLE = Kernel(_shuffle, "permutation tests")
