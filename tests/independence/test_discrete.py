import tracemalloc
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

from bnet import (
    DataError,
    Dataset,
    ModelError,
    TooLargeError,
    UnknownNameError,
    check_dag,
    independence_test,
    learn_structure,
    score,
)
from bnet._jit import forced

compiled = pytest.mark.parametrize("tier", ["compiled"], indirect=True)


def frame_of(*tables):
    """A row for each count in the tables, which have x down and y across, one for each z."""
    counts = np.array(tables)
    rows = np.repeat(list(np.ndindex(counts.shape)), counts.ravel(), axis=0)
    return pd.DataFrame(rows, columns=["z", "x", "y"])


def by_scipy(frame, method):
    statistic = dof = 0
    for _, stratum in frame.dropna().groupby("z"):
        table = pd.crosstab(stratum["x"], stratum["y"])
        found = stats.chi2_contingency(table, False, "log-likelihood" if method == "g" else None)
        statistic, dof = statistic + found.statistic, dof + found.dof
    return statistic, dof


SPARSE = (
    [[8, 2, 1], [2, 7, 2], [1, 2, 6]],
    [[5, 1, 0], [1, 4, 0], [0] * 3],
    [[3, 2, 4], [0] * 3, [0] * 3],
)


@pytest.mark.parametrize(
    ("tables", "method", "statistic", "dof", "p_value"),
    [
        (SPARSE, "chi_square", 21.3213131313, 5, 7.042876712e-4),
        (SPARSE, "g", 20.6450576658, 5, 9.451429305e-4),
        ([[[12, 5], [6, 13]]], "chi_square", 5.4613003096, 1, 0.01944217341),
        ([[[12, 5], [6, 13]]], "g", 5.6105977381, 1, 0.01785217230),
        ([[[90, 10], [10, 90]]], "chi_square", 128, 1, 1.122429717e-29),
    ],
)
def test_asymptotic_tests_count_the_freedom_of_each_stratum(
    tier, tables, method, statistic, dof, p_value
):
    result = independence_test(frame_of(*tables), "x", "y", "z", method=method)
    expected = pytest.approx((statistic, dof, p_value), rel=1e-9, abs=0)
    assert (result.statistic, result.dof, result.p_value) == expected
    assert (result.method, result.n) == (method, np.sum(tables))


@pytest.mark.parametrize("method", ["auto", "g", "chi_square", "permutation"])
def test_without_freedom_a_test_is_untestable(tier, method):
    frame = frame_of([[4, 3], [0, 0]], [[0, 0], [2, 5]])
    for rows in frame, frame[:0], frame.assign(x=None):
        result = independence_test(rows, "x", "y", ["z"], method=method)
        assert (result.statistic, result.dof, result.p_value, result.testable) == (0, 0, 1, False)
        assert "Untestable" in str(result)


@pytest.mark.parametrize(
    ("method", "expected"),
    [("chi_square", (0.4040404040, 3, 0.9394065830)), ("g", (0.4047511943, 3, 0.9392592699))],
)
def test_a_combination_that_never_occurs_adds_no_freedom(method, expected):
    frame = frame_of([[5, 5], [5, 5]], [[6, 4], [5, 5]], [[4, 6], [5, 5]])
    frame = frame.assign(z0=frame["z"] // 2, z1=frame["z"] % 2)
    result = independence_test(frame, "x", "y", ["z0", "z1"], method=method)
    assert (result.statistic, result.dof, result.p_value) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("copies", [40, 70])
def test_memory_follows_the_rows_and_not_the_possible_strata(copies):
    frame = frame_of([[12, 5], [6, 13]], [[9, 3], [4, 10]])
    given = {f"z{index}": frame["z"] for index in range(copies)}
    data = Dataset({**frame, **given})
    result = independence_test(data, "x", "y", list(given), method="chi_square")
    expected = pytest.approx((11.0327288810, 2, 0.004020437946), rel=1e-9)
    assert (result.statistic, result.dof, result.p_value) == expected
    tracemalloc.start()
    independence_test(data, "x", "y", list(given), method="chi_square")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000


def test_rows_with_missing_cells_are_left_out():
    frame = frame_of([[10, 10], [10, 10]]).reindex(range(55))
    result = independence_test(frame, "x", "y", method="chi_square")
    assert (result.statistic, result.dof, result.p_value, result.n) == (0, 1, 1, 40)


@pytest.mark.parametrize("method", ["g", "chi_square"])
@pytest.mark.parametrize("sizes", [(3, 4, 2), (12, 3, 3), (4, 40, 30)])
def test_random_tables_with_gaps_match_scipy(tier, method, sizes):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(sizes, size=(200, 3)), columns=["z", "x", "y"])
    frame = frame.mask(rng.random(frame.shape) < 0.1)
    result = independence_test(
        pl.DataFrame(dict(frame)), "x", "y", "z", method=method, kinds="categorical"
    )
    assert (result.statistic, result.dof) == pytest.approx(by_scipy(frame, method))


def test_the_effect_size_is_cramers_v_in_a_full_table():
    table = 10_000 * np.array([[3, 1, 2], [1, 4, 1]])
    result = independence_test(frame_of(table), "x", "y")
    assert result.effect_size == pytest.approx(stats.contingency.association(table), abs=1e-4)


def test_the_effect_size_of_sparse_noise_is_near_zero():
    frames = np.random.default_rng(0).integers(4, size=(30, 300, 5))
    effects = [independence_test(frame, 0, 1, [2, 3, 4]).effect_size for frame in frames]
    assert np.mean(effects) < 0.12


def test_permutations_agree_with_enumeration(tier):
    frame = frame_of([[2, 0, 0], [0, 1, 0], [0, 1, 1]], [[2, 0, 0], [0, 2, 0], [0, 0, 0]])

    def every_g(x, y):
        tables = (stats.contingency.crosstab(x, order).count for order in permutations(y))
        return [stats.chi2_contingency(t, False, "log-likelihood").statistic for t in tables]

    gs = np.add.outer(*(every_g(part["x"], part["y"]) for _, part in frame.groupby("z")))
    exact = np.mean(gs >= gs[0, 0] - 1e-9)
    result = independence_test(frame, "x", "y", "z", method="permutation", permutations=10_000)
    assert result.p_value == pytest.approx(exact, abs=4 * np.sqrt(exact / 10_000))


def test_permutations_are_seeded_and_never_give_zero():
    frame = frame_of(*SPARSE)[::2]
    first, again, other = (
        independence_test(rows, "x", "y", "z", method="permutation", seed=seed).p_value
        for rows, seed in [(frame, 1), (frame[::-1], 1), (frame, 2)]
    )
    assert first == again != other
    strong = frame_of([[20, 0], [0, 20]])
    assert (
        independence_test(strong, "x", "y", method="permutation", permutations=99).p_value == 0.01
    )


@pytest.mark.parametrize(
    ("tables", "method"),
    [
        ([[[120, 50], [60, 130]]], "g"),
        ([[[60, 5, 1], [6, 70, 0]]], "g_moments"),
        ([[[5, 5], [5, 5]]] * 100, "g_moments"),
        ([[[3, 0], [0, 3]]], "permutation"),
    ],
)
def test_the_default_says_which_method_it_chose(tier, tables, method):
    result = independence_test(frame_of(*tables), "x", "y", "z", kinds="categorical")
    assert result.method == method
    assert ("too small for chi-square" in str(result)) == (method != "g")


@pytest.mark.parametrize("method", ["auto", "permutation"])
@pytest.mark.parametrize("rows", [40, 300])
def test_no_order_of_rows_states_or_columns_and_no_tier_changes_a_result(method, rows):
    rng = np.random.default_rng(0)
    values = rng.integers(5, size=(rows, 3))
    values[::3, 1] = values[::3, 0]
    renamed = rng.permutation(5)[rng.permutation(values)]
    options = {"method": method, "kinds": "categorical", "permutations": 200}
    with forced("plain"):
        first = independence_test(values, 0, 1, 2, **options)
        other = independence_test(renamed, 1, 0, 2, **options)
    with forced("compiled"):
        assert independence_test(values[::-1], 0, 1, 2, **options) == first
    assert other.p_value == pytest.approx(first.p_value, rel=1e-9)
    assert other.information == pytest.approx(first.information, rel=1e-9)


def test_the_default_takes_any_number_of_permutations():
    frame = frame_of([[3, 0], [0, 3]])
    result = independence_test(frame, "x", "y", permutations=10**30)
    assert result.p_value == pytest.approx(0.1, rel=0.4)  # Two of the twenty ways to choose three


def test_a_tiny_table_gets_its_exact_p_value():
    p_value = independence_test(frame_of([[3, 0], [0, 3]]), "x", "y").p_value
    assert p_value == pytest.approx(stats.fisher_exact([[3, 0], [0, 3]]).pvalue, rel=0.4)


@compiled
def test_two_columns_of_identifiers_show_nothing(tier):
    names = [f"id{row}" for row in range(5000)]
    assert independence_test({"x": names, "y": names}, "x", "y").p_value == 1


@compiled
@pytest.mark.parametrize(
    ("rows", "sizes"),
    [(1000, (81, 4, 4)), (300, (200, 2, 2)), (200, (1, 20, 20)), (1000, (343, 7, 7))],
)
def test_the_default_holds_its_level_and_has_power_on_sparse_strata(tier, rows, sizes):
    rng = np.random.default_rng(0)

    def rejects(copied):
        array = rng.integers(sizes, size=(rows, 3))
        array[:, 2] = np.where(rng.random(rows) < copied, array[:, 1], array[:, 2])
        return independence_test(array, 1, 2, 0, kinds="categorical").p_value <= 0.05

    assert 0.03 <= np.mean([rejects(0) for _ in range(1000)]) <= 0.07
    assert np.mean([rejects(0.7) for _ in range(50)]) > 0.9


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        (("x", "yy"), {}, UnknownNameError, "Did you mean 'y'"),
        (("x", "X"), {}, DataError, "'x' can be only one"),
        (("x", "y", ["y"]), {}, DataError, "'y' can be only one"),
        (("x", "y"), {"method": "chisquare"}, UnknownNameError, "Did you mean 'chi_square'"),
        (("x", "y"), {"permutations": 0}, ModelError, "permutations must be a whole"),
        (("x", "y"), {"method": "permutation", "permutations": 10**30}, TooLargeError, "fewer"),
        (("x", "real"), {"method": "g"}, DataError, "Gaussian: 'real'"),
        (("x", "text"), {"method": "fisher_z"}, DataError, "'text' must hold numbers"),
    ],
)
def test_bad_arguments_are_refused(arguments, options, error, message):
    frame = frame_of(*SPARSE).assign(real=0.5, text="a")
    with pytest.raises(error, match=message):
        independence_test(frame, *arguments, **options)


@compiled
def test_many_levels_in_small_strata_given_a_gaussian_column_hold_the_level(tier):
    rng = np.random.default_rng(0)

    def rejects(copied):
        x, y, z = rng.integers([5, 5, 8], size=(200, 3)).T
        frame = {"x": x, "y": np.where(rng.random(200) < copied, x, y), "z": z}
        frame["w"] = rng.normal(size=200)
        return independence_test(frame, "x", "y", ["z", "w"]).p_value <= 0.05

    assert np.mean([rejects(0) for _ in range(150)]) < 0.1
    assert np.mean([rejects(0.9) for _ in range(20)]) > 0.8


@pytest.mark.parametrize("names", [(0, 2, [[1]]), ([0], 2), (0, np.array([1, 2]))])
def test_a_list_in_place_of_a_name_is_refused(names):
    with pytest.raises(DataError, match="not the name of a column"):
        independence_test(np.eye(3, dtype=bool), *names)


@pytest.mark.parametrize(
    "call",
    [
        lambda frame, option: independence_test(frame, "a", "b", method=option),
        lambda frame, option: check_dag("a; b", frame, method=option),
        lambda frame, option: check_dag("a; b", frame, correction=option),
        lambda frame, option: score("a; b", frame, option),
        lambda frame, option: learn_structure(frame, score=option),
        lambda frame, option: learn_structure(frame, "pc", test=option),
    ],
)
def test_an_array_in_place_of_an_option_is_refused(call):
    with pytest.raises(UnknownNameError, match="is not a"):
        call({"a": list("xyxy"), "b": list("xxyy")}, np.array(["g", "bic"]))


def test_strata_too_small_for_a_regression_are_untestable():
    frame = {"x": [0.5, 1.5, 2.5, 0.1], "y": list("abab"), "z": list("ppqq")}
    assert not independence_test(frame, "x", "y", "z").testable
