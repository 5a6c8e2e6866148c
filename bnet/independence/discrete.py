"""Tests on categorical columns: G, Pearson's chi-square, and permutation within strata.

By default G is referred to the cheapest distribution that is right for the margins at hand:
chi-square where the tables are well filled, else a shifted gamma distribution with G's own null
cumulants, and permutations where G has too few possible values for a continuous distribution.
"""

from collections.abc import Sequence
from math import prod, sqrt

import numpy as np
from scipy.special import chdtrc

from bnet.arrays import Floats, Ints
from bnet.data.column import Column
from bnet.data.counting import count, strata
from bnet.errors import TooLargeError
from bnet.independence.null_moments import null_moments
from bnet.independence.permutation import PermutationSettings, permutation_p_value
from bnet.independence.result import Cumulants, Outcome, bits_per_row
from bnet.independence.tables import Summary, summarise
from bnet.stats.counts import tally

WELL_FILLED = 5  # The least expected count
_TOLERATED_BIAS = 0.05  # In the mean of G, in standard deviations
# G's distribution is smooth if one count has this variance, or if G itself has that.
_SMOOTH_COUNT, _SMOOTH_G = 2, 60
_CLEARLY_LARGE_P = 0.25
_MOST_ROWS_SHUFFLED = 10**8  # Rows times permutations, where the gamma can stand in
PERMUTATIONS = 2000


def discrete_test(
    x: Column,
    y: Column,
    given: Sequence[Column],
    method: str,
    settings: PermutationSettings,
    weights: Floats | None = None,
) -> Outcome:
    """`method` is "auto", "g", "chi_square" or "permutation"."""
    summary = summary_of(x, y, given, weights)
    if summary.dof == 0:
        note = "Untestable: in no stratum do both columns vary."
        return Outcome("g" if method == "auto" else method, summary.n, note=note)
    statistic = summary.chi_square if method == "chi_square" else summary.g
    null_mean, note = float(summary.dof), ""
    if method in ("g", "chi_square"):
        p_value = float(chdtrc(summary.dof, statistic))
        if summary.least_expected < WELL_FILLED:
            note = "Some expected counts are below 5, so this p-value may be far off."
    else:
        null, count_variance = null_moments(summary)
        null_mean = null.mean
        if method == "auto":
            method, p_value, note = _calibrated(summary, null, count_variance, settings)
        else:
            p_value = permutation_p_value(summary, settings)
    excess = summary.chi_square - summary.mean_chi_square
    room = summary.most_chi_square - summary.mean_chi_square
    effect = sqrt(min(excess / room, 1.0)) if min(excess, room) > 1e-9 else 0.0
    information = bits_per_row(summary.g, null_mean, summary.n)
    return Outcome(method, summary.n, statistic, summary.dof, p_value, effect, information, note)


def summary_of(
    x: Column, y: Column, given: Sequence[Column], weights: Floats | None = None
) -> Summary:
    """The summary of the tables of the complete rows."""
    return summarise(*_occupied_cells(x, y, given, weights), len(x.states), len(y.states))


def _occupied_cells(
    x: Column, y: Column, given: Sequence[Column], weights: Floats | None
) -> tuple[Ints, Floats]:
    columns = [*given, x, y]
    if len(columns) < 32 and prod([len(column.states) for column in columns]) <= 4 * len(x) + 1000:
        table = count(columns, weights).ravel()
        cells = table.nonzero()[0]
        return cells, table[cells]
    groups, size = strata(given, len(x))
    if size * len(x.states) * len(y.states) >= 2**63:
        raise TooLargeError(f"{x.name!r} and {y.name!r} have too many states to be tested.")
    places = (groups.astype(np.int64) * len(x.states) + x.values) * len(y.states) + y.values
    is_complete = (groups >= 0) & x.observed() & y.observed()
    if weights is not None:
        cells, numbers = np.unique(places[is_complete], return_inverse=True)
        return cells, tally(numbers, len(cells), weights[is_complete])
    cells, counts = np.unique(places[is_complete], return_counts=True)
    return cells, counts.astype(np.float64)


def _calibrated(
    summary: Summary, null: Cumulants, count_variance: float, settings: PermutationSettings
) -> tuple[str, float, str]:
    """The method that suits the margins, its p-value, and a note."""
    is_unbiased = abs(null.mean - summary.dof) <= _TOLERATED_BIAS * sqrt(2 * summary.dof)
    if summary.least_expected >= WELL_FILLED and is_unbiased:
        return "g", float(chdtrc(summary.dof, summary.g)), ""
    p_value = null.tail(summary.g)
    is_smooth = count_variance >= _SMOOTH_COUNT or null.variance >= _SMOOTH_G
    affordable = max(PERMUTATIONS, _MOST_ROWS_SHUFFLED // max(summary.n, 100))
    permutations = min(settings.permutations, affordable)
    # Permutations could not resolve a tiny p-value, and would not change what a large one says.
    if is_smooth or not 0.1 / permutations < p_value < _CLEARLY_LARGE_P:
        note = "Counts are too small for chi-square, so G is judged by its own null moments."
        return "g_moments", p_value, note
    p_value = permutation_p_value(summary, settings._replace(permutations=permutations))
    note = "Counts are too small for chi-square, so G is judged by permutations within strata."
    return "permutation", p_value, note
