from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from threadpoolctl import threadpool_info

import bnet
from bnet import DataError, TooLargeError, check_dag, independence_test
from tests.benchmarks import designs


def result_of(frame, **options):
    x, y, *given = frame
    return independence_test(frame, x, y, given, **options)


@pytest.mark.parametrize("family", designs.NULL_FAMILIES)
def test_independent_columns_get_even_p_values_and_small_effects(family):
    rng = np.random.default_rng(0)
    results = [result_of(designs.null_design(rng, family)[1](rng, 300)) for _ in range(30)]
    p_values = np.array([result.p_value for result in results])
    assert (p_values < 0.05).sum() <= 6
    assert 0.33 < p_values.mean() < 0.7
    assert np.median([abs(result.effect_size) for result in results]) < 0.1


@pytest.mark.parametrize(
    ("curve", "rows"),
    [(lambda line: 2.0 * (line > 0.3), 2000), (lambda line: np.sin(3 * line), 300)],
)
def test_a_jump_or_a_wave_along_a_sum_of_given_columns_is_no_dependence(curve, rows):
    rng, p_values = np.random.default_rng(0), []
    for z, noise in zip(
        rng.normal(size=(20, 4, rows)), rng.normal(size=(20, 2, rows)), strict=True
    ):
        pair = curve(np.array([0.6, -0.5, 0.4, 0.5]) @ z) + noise / 2
        p_values.append(result_of(designs.frame_of(pair, z)).p_value)
    assert np.less(p_values, 0.05).sum() <= 4


def test_the_threads_of_matrix_products_are_left_as_they_were():
    frame, before = (
        dict(enumerate(np.random.default_rng(0).normal(size=(3, 99)))),
        threadpool_info(),
    )
    with ThreadPoolExecutor(3) as pool:
        assert len({result.p_value for result in pool.map(result_of, [frame] * 30)}) == 1
    assert all(library in threadpool_info() for library in before)


@pytest.mark.parametrize(
    ("effect", "shape", "words"),
    [
        (lambda a, b, z: b - a, "linear", "y falls with x, and a straight line"),
        (lambda a, b, z: b + np.exp(a), "nonlinear trend", "y rises with x, but the dependence is"),
        (lambda a, b, z: b + a * a, "no trend", "but not linearly"),
        (lambda a, b, z: b + np.sin(4 * a), "no trend", "but not linearly"),
        (lambda a, b, z: b * np.exp(a), "no trend", "but not linearly"),
        (lambda a, b, z: b + a * z, "no trend", "but not linearly"),
    ],
)
def test_dependence_of_any_shape_is_found_and_described(effect, shape, words):
    z, a, b = np.random.default_rng(0).normal(size=(3, 1000))
    result = result_of({"x": z * z + a, "y": z * z + effect(a, b, z), "z": z})
    assert result.p_value < 1e-4
    assert result.shape == shape
    assert words in str(result)


def test_a_large_p_value_is_not_called_proof():
    frame = {"x": np.arange(100) % 10 + 0.5, "y": np.arange(100) // 10 + 0.5}
    assert "does not prove independence" in str(result_of(frame))
    assert "No linear dependence" in str(result_of(frame, method="fisher_z"))


def test_on_gaussian_data_the_effect_is_the_partial_correlation():
    z, a, b = np.random.default_rng(0).normal(size=(3, 20_000))
    result = result_of({"x": z + a, "y": z - 0.6 * a + 0.8 * b, "z": z})
    assert result.effect_size == pytest.approx(-0.6, abs=0.015)
    assert result.information == pytest.approx(-np.log2(0.8), abs=0.02)


def test_most_of_the_t_tests_power_is_kept():
    rng = np.random.default_rng(0)
    frames = [designs.dependent_design(rng, "linear")[1](rng, 200) for _ in range(100)]
    ours, students = (
        sum(result_of(frame, method=method).p_value < 0.05 for frame in frames)
        for method in ("auto", "partial_correlation")
    )
    assert ours >= 0.85 * students


def test_no_order_of_rows_or_columns_and_no_unit_matters():
    rng = np.random.default_rng(0)
    z, w, a, b = rng.normal(size=(4, 300))
    frame = pd.DataFrame({"x": z * w + a, "y": z * w + b, "z": z, "w": w, "k": list("abc") * 100})
    other = frame.assign(x=1e-150 * frame["x"], z=1e150 * z, w=w + 100).sample(300, random_state=0)
    expected = result_of(frame).p_value
    assert result_of(other[["y", "x", "k", "w", "z"]]).p_value == pytest.approx(expected, rel=1e-4)


def test_the_origin_of_a_tested_column_does_not_matter_where_effects_multiply():
    z, w, a, b = np.random.default_rng(0).normal(size=(4, 200))
    mean = np.exp(z / 2 + w / 2) + z * w
    celsius = {"x": mean + a / 3, "y": mean + b / 3, "z": z, "w": w}
    fahrenheit = celsius | {"x": 1.8 * celsius["x"] + 32}
    assert result_of(fahrenheit).p_value == pytest.approx(result_of(celsius).p_value, rel=1e-4)


def test_the_search_for_a_ridge_does_not_magnify_rounding():
    rng = np.random.default_rng(11)
    z = rng.lognormal(0, 1.5, (3, 1000)) * (rng.random((3, 1000)) < 0.4)
    frame = pd.DataFrame(np.vstack([np.sqrt(z.sum(axis=0)) + rng.normal(size=(2, 1000)), z]).T)
    expected = result_of(frame).p_value
    assert result_of((1.8 * frame + 32)[::-1]).p_value == pytest.approx(expected, rel=1e-6)


def test_rows_past_one_regression_are_split_and_joined():
    z, a, b = np.random.default_rng(0).normal(size=(3, 70_000))
    assert result_of({"x": np.sin(3 * z) + a, "y": np.sin(3 * z) + b, "z": z}).p_value > 0.01
    result = result_of({"x": np.sin(3 * z) + a, "y": np.sin(3 * z) + b + 0.05 * a, "z": z})
    assert result.effect_size == pytest.approx(0.05, abs=0.012)
    with bnet.limits(memory=1e7), pytest.raises(TooLargeError, match="Test a sample"):
        result_of({"x": a, "y": b, "z": z})


def test_rare_events_that_never_meet_are_no_evidence():
    rows, z = np.arange(1000), np.random.default_rng(0).normal(size=1000)
    assert result_of({"x": rows < 20, "y": rows >= 980, "z": z}).p_value > 0.2


def test_a_column_that_the_given_ones_settle_shows_nothing():
    rng = np.random.default_rng(0)
    years, w, noise = rng.integers(16, size=2000), *rng.normal(size=(2, 2000))
    school = pd.Categorical(rng.permutation(16)[years])
    assert not result_of({"school": school, "pay": years + noise, "years": years, "w": w}).testable
    a, b = rng.integers(2, size=(2, 2000))
    frame = {"sum": pd.Categorical(a + b), "pay": a + b + noise, "a": a, "b": b, "w": w}
    assert not result_of(frame).testable


def test_two_gaussians_given_three_rating_scales():
    rng = np.random.default_rng(0)
    items, (a, b) = rng.integers(1, 6, (3, 400)), rng.normal(size=(2, 400))
    result = result_of(designs.frame_of(items.sum(axis=0) + np.array([a, b + 0.3 * a]), items))
    assert result.p_value < 1e-4
    assert list(result.kinds.values()) == ["gaussian"] * 2 + ["ordinal"] * 3


def test_an_order_finds_a_trend_that_thin_strata_hide():
    rng = np.random.default_rng(0)
    found = []
    for z, (a, b) in zip(rng.normal(size=(20, 3, 300)), rng.normal(size=(20, 2, 300)), strict=True):
        pair = z.mean(axis=0) + np.array([a, b + 0.3 * a])
        frame = designs.frame_of(map(designs.rating, pair), map(designs.rating, z))
        found.append([result_of(frame, kinds=k).p_value < 0.05 for k in (None, "categorical")])
    ordinal, nominal = np.mean(found, axis=0)
    assert ordinal >= 0.85
    assert nominal < 0.5


def test_a_trend_in_a_table_of_counts_agrees_with_the_linear_by_linear_test():
    table = pd.DataFrame([(x, y) for x in range(3) for y in range(3)], columns=["x", "y"])
    counts = [112, 100, 88, 100, 100, 100, 88, 100, 112]
    r = stats.pearsonr(*np.repeat(table.to_numpy(), counts, axis=0).T)
    result = result_of(table, kinds="ordinal", weights=counts)
    assert r.pvalue < result.p_value < 1.7 * r.pvalue
    assert (result.shape, result.n) == ("trend", 900)
    assert result_of(table, kinds="categorical", weights=counts).p_value > 0.1


@pytest.fixture
def counted():
    rng = np.random.default_rng(0)
    z, a, b = rng.normal(size=(3, 90))
    frame = pd.DataFrame({"u": z * z + a, "v": z * z + b, "z": z, "n": rng.integers(5, size=90)})
    frame[["j", "k", "l"]] = rng.choice(list("abc"), (90, 3))
    frame["id"] = [f"case {row // 2}" for row in range(90)]
    frame["ward"] = [f"ward {row // 3}" for row in range(90)]
    frame.loc[:3, "u"] = np.nan
    return frame.assign(r=designs.rating(a))


@pytest.mark.parametrize(
    ("names", "method"),
    [
        ("u v z", "auto"),
        ("u j z k r", "auto"),
        ("r j k", "auto"),
        ("j k l", "auto"),
        ("j k id ward", "g"),
        ("j k l", "permutation"),
        ("u v z", "fisher_z"),
        ("v z", "partial_correlation"),
    ],
)
def test_weights_are_repeated_rows(counted, names, method):
    frame = counted[names.split()]
    ours = result_of(frame, method=method, weights=counted["n"])
    expected = result_of(frame.loc[frame.index.repeat(counted["n"])], method=method)
    assert (ours.n, ours.dof) == (expected.n, expected.dof)
    assert ours.p_value == pytest.approx(expected.p_value, rel=1e-5)
    assert ours.effect_size == pytest.approx(expected.effect_size, rel=1e-5)


def test_check_dag_takes_weights_and_orders(counted):
    dag = "u <- z -> v; j; r"
    report = check_dag(dag, counted, weights="n")
    expected = check_dag(dag, counted.loc[counted.index.repeat(counted["n"])])
    pd.testing.assert_frame_equal(report, expected, rtol=1e-4)
    assert report.attrs["kinds"]["r"] == "ordinal"


def test_weights_must_be_counts(counted):
    with pytest.raises(DataError, match="whole numbers of cases"):
        independence_test(counted, "j", "k", weights=counted["n"] / 7)
    with pytest.raises(TooLargeError, match="add up to at most"):
        independence_test(counted, "j", "k", weights=counted["n"] * 1e15)
    with pytest.raises(DataError, match="takes no weights"):
        independence_test(counted, "u", "k", weights="n", method="conditional_gaussian")


def test_a_curved_fork_passes_check_dag_and_is_found_by_pc_on_request():
    z, a, b = np.random.default_rng(0).normal(size=(3, 500))
    frame = {"x": z * z + a, "y": z * z + b, "z": z}
    assert not check_dag("x <- z -> y", frame)["violated"].any()
    assert check_dag("x <- z -> y", frame, method="partial_correlation")["violated"].all()
    assert bnet.learn_structure(frame, "pc", test="smooth").is_equivalent(bnet.DAG("x <- z -> y"))


def test_terms_that_are_collinear_only_together_make_no_dependence():
    for seed in range(20):
        rng, rows = np.random.default_rng(seed), 2000
        files = rng.geometric(0.4, rows) * (rng.random(rows) < 0.08)
        size = rng.lognormal(size=rows)
        frame = {"noise": rng.normal(size=rows), "rare": (files > 0) & (rng.random(rows) < 0.3)}
        frame |= {"files": files, "size": size}
        frame["marks"] = np.floor(size * rng.lognormal(0, 1.5, rows))
        assert result_of(frame, kinds={"files": "gaussian"}).p_value > 0.001


def test_labels_that_never_repeat_are_untestable():
    frame = {"day": pd.date_range("2020", periods=200), "sales": np.arange(200) / 7}
    result = result_of(frame)
    assert not result.testable
    assert "day is read as labels" in result.note


def test_a_constant_that_is_given_changes_nothing():
    for seed in range(10):
        x, noise = np.random.default_rng(seed).normal(size=(2, 40))
        frame = {"x": np.exp(x), "y": np.digitize(x + noise, [-1, -0.3, 0.3, 1]) + 1}
        p_value = result_of(frame | {"z": np.full(40, 1.5)}).p_value
        assert p_value == pytest.approx(result_of(frame).p_value)


def test_values_for_the_given_columns_are_refused_rather_than_ignored():
    with pytest.raises(DataError, match="given= lists columns"):
        independence_test({"x": [0, 1], "y": [0, 1], "z": [0, 1]}, "x", "y", {"z": 1})


def test_an_unknown_name_lists_the_columns_once():
    with pytest.raises(bnet.UnknownNameError) as caught:
        independence_test({"rain": [0, 1], "soil": [0, 1]}, "rain", "zzz")
    assert str(caught.value).count("'soil'") == 1


@pytest.mark.parametrize("rows", [60, 100])
def test_the_fit_does_not_pass_through_every_row_of_a_resample(rows):
    rng = np.random.default_rng(0)
    for a, b, c, shared, own in rng.normal(size=(5, 5, rows)):
        frame = pd.DataFrame(
            {"x": a + shared, "y": a * a + shared + own / 2, "a": a, "b": b, "c": c}
        )
        counts = rng.integers(5, size=rows)
        assert result_of(frame, weights=counts).testable
        assert result_of(frame.loc[frame.index.repeat(counts)]).testable
