from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import xlogy

from bnet import Dataset, independence_test
from bnet.independence import null_moments
from bnet.independence.discrete import summary_of

compiled = pytest.mark.parametrize("tier", ["compiled"], indirect=True)


def cumulants_of(rows, columns, copies=1):
    """For this many strata with the same margins."""
    x, y = (np.repeat(np.arange(len(totals)), totals) for totals in (rows, columns))
    frame = {
        "x": np.tile(x, copies),
        "y": np.tile(y, copies),
        "z": np.arange(copies).repeat(len(x)),
    }
    data = Dataset(frame, "categorical")
    return null_moments.null_moments(summary_of(data["x"], data["y"], [data["z"]]))[0]


def g_of(tables):
    rows, columns = tables.sum(axis=-1, keepdims=True), tables.sum(axis=-2, keepdims=True)
    expected = rows * columns / rows.sum(axis=-2, keepdims=True)
    return 2 * xlogy(tables, tables / expected).sum(axis=(-1, -2))


def central_moments(values, chances=None):
    mean = np.average(values, weights=chances)
    return [mean, *(np.average((values - mean) ** power, weights=chances) for power in (2, 3))]


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        ([2, 1], [2, 1]),
        ([2, 2, 1, 1], [2, 2, 2]),
        ([3, 2, 2], [3, 2, 1, 1]),
        ([4, 3], [4, 1, 1, 1]),
        ([6, 1], [5, 1, 1]),
        ([1, 1, 1, 1], [2, 2]),
    ],
)
def test_the_mean_and_variance_are_those_of_all_shuffles(tier, rows, columns):
    x, y = (np.eye(len(totals)).repeat(totals, axis=0) for totals in (rows, columns))
    gs = g_of(x.T @ y[list(permutations(range(len(y))))])
    assert cumulants_of(rows, columns)[:2] == pytest.approx(central_moments(gs)[:2], abs=1e-9)


@pytest.mark.parametrize(
    ("row", "column", "total"),
    [(4, 4, 9), (1, 3, 903), (14, 13, 30), (30, 200, 1000), (90, 100, 300), (3, 4, 10**6)],
)
def test_the_cumulants_of_a_two_by_two_table_are_hypergeometric(tier, row, column, total):
    corners = np.arange(min(row, column) + 1)
    tables = np.array([[[k, row - k], [column - k, total - row - column + k]] for k in corners])
    expected = central_moments(g_of(tables), stats.hypergeom.pmf(corners, total, row, column))
    found = cumulants_of([row, total - row], [column, total - column])
    assert found.mean == pytest.approx(expected[0], rel=1e-3)
    assert found == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        ([900, 90, 10], [500, 480, 15, 5]),
        ([20, 20], [4] * 10),
        ([60, 50, 40], [70, 80]),
        (range(1, 15), range(1, 15)),
    ],
)
def test_the_cumulants_of_larger_tables_are_those_of_random_ones(tier, rows, columns):
    gs = g_of(stats.random_table(rows, columns).rvs(40_000, random_state=0))
    mean, variance, _ = central_moments(gs)
    found = cumulants_of(rows, columns)
    assert found.mean == pytest.approx(mean, abs=0.02 * variance**0.5)
    assert found.variance == pytest.approx(variance, rel=0.04)
    assert found.third / found.variance**1.5 == pytest.approx(stats.skew(gs), rel=0.1, abs=0.05)


@pytest.mark.parametrize("tier", ["plain"], indirect=True)
def test_strata_add_up_over_several_calls(tier, monkeypatch):
    monkeypatch.setattr(null_moments, "_CELLS_PER_CALL", 2)
    chance, jump = 1 / 3, 8 * np.log(2)  # Two pairs match, or G is 0.
    expected = 7 * np.array(central_moments(np.array([0, jump]), [1 - chance, chance]))
    assert cumulants_of([2, 2], [2, 2], copies=7) == pytest.approx(expected)


def test_noise_in_sparse_strata_of_five_levels_gets_the_p_value_of_shuffling(tier):
    rng = np.random.default_rng(0)
    values = rng.integers(1, 6, (400, 5))
    result = independence_test(pd.DataFrame(values), 0, 1, [2, 3, 4], kinds="categorical")

    strata = (values[:, 2:] - 1) @ [25, 5, 1]
    x, y = values[np.argsort(strata), :2].T - 1
    strata.sort()

    def varying_part_of_g(y):
        counts = np.bincount(25 * strata + 5 * x + y)
        return 2 * xlogy(counts, counts).sum()

    shuffles = [varying_part_of_g(y[np.argsort(strata + rng.random(400))]) for _ in range(2000)]
    excess = varying_part_of_g(y) - np.array(shuffles)
    assert result.p_value == pytest.approx(np.mean(excess < 1e-9), abs=0.05)
    assert result.information == pytest.approx(excess.mean() / (800 * np.log(2)), abs=0.002)


@compiled
def test_the_far_tail_is_that_of_the_exact_distribution(tier):
    # A stratum of two pairs matches with the chance 1/3, so the matches are binomial.
    for matches in 125, 135, 145:
        y = [0, 0, 1, 1] * matches + [0, 1, 0, 1] * (300 - matches)
        frame = {"x": [0, 0, 1, 1] * 300, "y": y, "z": np.arange(1200) // 4}
        p_value = independence_test(frame, "x", "y", "z", kinds="categorical").p_value
        assert (
            stats.binom.sf(matches, 300, 1 / 3) < p_value < stats.binom.sf(matches - 1, 300, 1 / 3)
        )
