import numpy as np
import pytest
from scipy.stats import false_discovery_control

import bnet
from bnet import (
    DAG,
    DataError,
    ModelError,
    TooLargeError,
    UnknownNameError,
    check_dag,
    independence_test,
)
from tests.networks import chain, lamp


@pytest.fixture(scope="module")
def alarm(data_folder):
    net = bnet.load(data_folder / "networks" / "alarm.bif.gz")
    return net, bnet.Dataset(net.sample(10_000, seed=0))


@pytest.mark.parametrize("tier", ["compiled"], indirect=True)
def test_samples_of_alarm_pass(tier, alarm):
    net, data = alarm
    report = check_dag(net, data)
    assert len(report) == 37 * 36 // 2 - 46
    assert not report["violated"].any()


@pytest.mark.parametrize("tier", ["compiled"], indirect=True)
@pytest.mark.parametrize(
    "edge",
    [
        ("LVFAILURE", "HISTORY"),
        ("HR", "CO"),
        # Without these, other pairs depend on each other more than the edge's own ends do.
        ("PVSAT", "SAO2"),
        ("VENTTUBE", "VENTLUNG"),
        ("ERRCAUTER", "HREKG"),
    ],
)
def test_a_strong_edge_that_was_removed_heads_the_list(tier, alarm, edge):
    net, data = alarm
    worst = check_dag(DAG(set(net.dag.edges) - {edge}, net.variables), data).iloc[0]
    assert worst["violated"]
    assert {worst["x"], worst["y"]} == set(edge)


def test_violations_whose_p_values_underflow_are_still_ranked():
    report = check_dag("x0 -> x1; x2 -> x3", chain(4).sample(50_000, seed=0))
    assert (report["p_value"] == 0).all()
    assert [abs(int(x[1]) - int(y[1])) for x, y in zip(report["x"], report["y"], strict=True)] == [
        1,
        2,
        2,
        3,
    ]


def test_p_values_are_those_of_the_single_tests_corrected():
    net = chain(6)
    frame = net.sample(2000, seed=0)
    holm, fdr, none = (check_dag(net, frame, correction=name) for name in ["holm", "fdr", "none"])
    single = [
        independence_test(frame, *claim).p_value for claim in holm[["x", "y", "given"]].values
    ]
    assert list(holm["p_value"]) == single == sorted(single)
    by_definition = [min(1, max((10 - j) * single[j] for j in range(i + 1))) for i in range(10)]
    assert list(holm["adjusted_p_value"]) == pytest.approx(by_definition)
    assert list(fdr["adjusted_p_value"]) == pytest.approx(false_discovery_control(single))
    assert list(none["adjusted_p_value"]) == single


@pytest.mark.parametrize("tier", ["compiled"], indirect=True)
def test_permutations_can_reach_the_corrected_level(tier):
    frame = chain(20).sample(100, seed=0)
    assert check_dag(DAG(nodes=list(frame)), frame, method="permutation")["violated"].any()


def test_hidden_nodes_need_no_column():
    frame = lamp().sample(500, seed=0).drop(columns="Lamp")
    with pytest.raises(DataError, match="no column for 'Lamp'"):
        check_dag(lamp(), frame)
    report = check_dag(lamp(), frame, hidden="Lamp")
    assert sorted(map(sorted, report[["x", "y"]].values)) == [["Coin", "Mains"], ["Coin", "Moth"]]


def test_gaussian_and_categorical_columns_are_checked_together():
    rng = np.random.default_rng(0)
    a = rng.integers(2, size=1000)
    b = rng.normal(a)
    c = rng.normal(b)
    frame = {"a": a, "b": b, "c": c, "d": rng.normal(c + a)}
    assert not check_dag("a -> b -> c -> d; a -> d", frame)["violated"].any()
    worst = check_dag("a -> b -> c -> d", frame).iloc[0]
    assert (worst["x"], worst["y"], worst["violated"]) == ("a", "d", True)


def test_a_complete_dag_implies_nothing():
    report = check_dag("a -> b", {"a": ["x"], "b": ["y"]})
    assert report.empty
    assert not report["violated"].any()


def test_bad_options_are_refused():
    with pytest.raises(UnknownNameError, match="'holm'"):
        check_dag("a; b", {}, correction="sidak")
    with pytest.raises(ModelError, match="between 0 and 1"):
        check_dag("a; b", {}, alpha=5)


@pytest.mark.parametrize("alpha", [1e-12, 1e-320, 5e-324])
def test_a_tiny_level_is_met_by_the_default_and_refused_by_permutations(alpha):
    frame = {"a": [0, 1] * 1000, "b": [0, 1] * 1000, "c": [0, 0, 1, 1] * 500}
    report = check_dag("a; b; c", frame, alpha=alpha)
    assert report["violated"].tolist() == [True, False, False]
    with pytest.raises(TooLargeError, match="Raise alpha"):
        check_dag("a; b; c", frame, alpha=alpha, method="permutation")
