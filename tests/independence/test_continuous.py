import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bnet import independence_test

TEN = pd.DataFrame(
    {
        "X": [3, 1, 4, 1, 5, 9, 2, 6, 5, 3],
        "Y": [2, 2, 5, 1, 4, 8, 4, 5, 7, 2],
        "Z0": range(101, 111),
        "Z1": [1, 0, 0, 1, 1, 0, 1, 0, 0, 1],
    }
)
R = 0.7905001882


@pytest.mark.parametrize("method", ["auto", "partial_correlation"])
@pytest.mark.parametrize("given", [["Z0", "Z1"], ["Z0", "Z1", "Z2"]])
def test_partial_correlation_has_students_t_and_ignores_a_redundant_column(method, given):
    result = independence_test(TEN.assign(Z2=2 * TEN["Z0"] + 1), "X", "Y", given, method=method)
    assert (result.effect_size, result.dof, result.p_value) == pytest.approx((R, 6, 0.01952689414))
    assert result.method == "partial_correlation"


def test_fishers_z():
    result = independence_test(TEN, "X", "Y", ["Z0", "Z1"], method="fisher_z")
    assert (result.statistic, result.p_value) == pytest.approx((2.3987726168, 0.01645012622))


@pytest.mark.parametrize("method", ["auto", "fisher_z"])
@pytest.mark.parametrize("x", [0.1, 0.0, 0.1 * TEN["Z0"] + 0.3 * TEN["Z1"], np.nan])
def test_rounding_noise_is_not_correlated(x, method):
    result = independence_test(TEN.assign(X=x), "X", "Y", ["Z0", "Z1"], method=method)
    assert (result.testable, result.p_value, result.effect_size) == (False, 1, 0)


def test_units_offsets_and_gaps_do_not_matter():
    frame = (TEN * [1e-200, -1e200, 1e-3, 1] + [0, 0, 1e5, 1e9]).reindex(range(12)).fillna({"X": 1})
    result = independence_test(frame, "X", "Y", ["Z0", "Z1"], kinds="gaussian")
    assert (result.effect_size, result.n) == pytest.approx((-R, 10))


def test_a_small_remainder_is_signal_in_many_rows():
    z, a, b = np.random.default_rng(0).normal(size=(3, 50_000))
    frame = {"x": z + 1e-9 * a, "exact": 0.1 * z + 7, "y": a + b, "z": z}
    assert independence_test(frame, "x", "y", "z").effect_size == pytest.approx(0.5**0.5, abs=0.01)
    assert not independence_test(frame, "exact", "y", "z").testable


def test_a_perfect_correlation_has_a_p_value_of_zero():
    result = independence_test(TEN.assign(Y=-2 * TEN["X"]), "X", "Y")
    assert (result.effect_size, result.p_value) == pytest.approx((-1, 0), abs=1e-12)


def test_a_gaussian_and_a_categorical_column_get_the_analysis_of_variance():
    rng = np.random.default_rng(0)
    group = rng.integers(3, size=40)
    frame = pd.DataFrame({"x": rng.normal(0.4 * group), "group": group})
    result = independence_test(frame, "group", "x", method="conditional_gaussian")
    assert result.p_value == pytest.approx(
        stats.f_oneway(*(frame["x"][group == k] for k in range(3))).pvalue
    )
    assert (result.method, result.dof) == ("conditional_gaussian", 2)
    assert result.kinds == {"group": "categorical", "x": "gaussian"}


@pytest.mark.parametrize("method", ["auto", "conditional_gaussian"])
def test_correlations_of_opposite_sign_in_two_strata_do_not_cancel(method):
    rng = np.random.default_rng(0)
    sign, x = rng.choice([-1, 1], 400), rng.normal(size=400)
    frame = {"x": x, "y": rng.normal(sign * x), "sign": sign}
    assert independence_test(frame, "x", "y", method="partial_correlation").p_value > 0.01
    result = independence_test(frame, "x", "y", "sign", method=method)
    assert result.p_value < 1e-20
    assert result.effect_size == pytest.approx(0.5**0.5, abs=0.05)


def test_classes_that_a_gaussian_column_settles_show_nothing_more():
    z = np.random.default_rng(0).normal(size=500)
    assert independence_test({"x": z > 0, "y": z > 0, "z": z}, "x", "y", "z").p_value > 0.5


@pytest.mark.parametrize("binary", [(), ("x",), ("x", "y")])
@pytest.mark.parametrize(("rows", "strata"), [(200, 2), (100, 5)])
def test_mixed_tests_hold_their_level_when_slopes_and_spreads_vary(binary, rows, strata):
    rng = np.random.default_rng(0)
    p_values = []
    for _ in range(150):
        z, w = rng.integers(strata, size=rows), rng.normal(size=rows)
        frame = {"z": z, "w": w}
        for name in "xy":
            mean = (z - 1) * w / 2
            is_binary = name in binary
            frame[name] = mean > rng.logistic(size=rows) if is_binary else rng.normal(mean, z + 1)
        p_values.append(independence_test(frame, "x", "y", ["z", "w"]).p_value)
    assert np.mean(np.less(p_values, 0.05)) < 0.1
    assert 0.4 < np.mean(p_values) < 0.65


def test_ties_in_a_tiny_stratum_are_not_proof():
    frame = {"x": [1.5, 1.5, 2.5, 1.5, 2.5, 1.5], "y": list("aabaab"), "z": list("pppqqq")}
    assert independence_test(frame, "x", "y", "z").p_value > 0.05


@pytest.mark.parametrize("pair", [("a", "u"), ("u", "v"), ("a", "b")])
def test_strata_of_single_rows_are_untestable(pair):
    frame = {"a": list("xyx"), "b": list("xxy"), "id": list("pqr")}
    frame |= {"u": [0.5, 1, 3], "v": [1, 0.5, 2], "w": [3, 1, 0.5]}
    assert not independence_test(frame, *pair, ["id", "w"]).testable
