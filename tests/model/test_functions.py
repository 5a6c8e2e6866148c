import copy
import math
import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet import CPT, Bins, Decision, DecisionNetwork, ModelError, Utility

SIZES = {"gain": [0, 10], "Cost": [1, 2]}


@pytest.mark.parametrize(
    "function",
    [
        lambda cost, gain: gain - cost,
        lambda gain, cost, rate=1: gain - rate * cost,
        lambda gain, other: gain - other,
        lambda *both: both[0] - both[1],
        int.__sub__,
    ],
)
def test_arguments_go_by_name_or_else_by_position(function):
    assert Utility.from_function("net", function, SIZES).table.tolist() == [[-1, -2], [9, 8]]
    assert CPT.from_function("net", range(-2, 10), function, SIZES)[10, 1][9] == 1


@pytest.mark.parametrize("function", [lambda cost, other: 0, lambda one: 0, lambda a, b, c: 0])
def test_arguments_that_fit_neither_way_are_refused(function):
    with pytest.raises(ModelError, match="but the parents are 'gain', 'Cost'"):
        Utility.from_function("net", function, SIZES)


@pytest.mark.parametrize(
    "rule",
    [
        lambda seismic: "yes" if seismic == "closed" else "no",
        lambda seismic, test: test if seismic == "closed" else "no",
    ],
)
def test_a_rule_names_what_it_looks_at(rule):
    solution = bnet.example("oil_wildcatter").solve(policy={"test": "yes", "drill": rule})
    # A closed structure has the probability 0.24, and drilling then gains 87.5. The test costs 10.
    assert solution.expected_utility == pytest.approx(0.24 * 87.5 - 10)


def test_a_curve_or_a_threshold_is_averaged_over_each_bin():
    parents = {"x": Bins([0, 1, 3])}
    squares = Utility.from_function("u", lambda x: x * x, parents)
    assert squares.values == pytest.approx([1 / 3, 13 / 3], abs=1e-4)
    high = CPT.from_function("high", [False, True], lambda x: x > 2.5, parents)
    assert high.rows == pytest.approx(np.array([[1, 0], [0.75, 0.25]]))


@pytest.mark.parametrize("is_whole", [False, True])
def test_a_fitted_network_says_where_the_values_lie_in_its_bins(is_whole):
    ages = 18 + np.random.default_rng(0).beta(1, 4, 2000) * 50
    ages, own = ages.round() if is_whole else ages, Bins([18, 30, 50, 70])
    net = bnet.fit("age", pd.DataFrame({"age": ages}), kinds={"age": own}, alpha=0)
    for parents in ["act", "age"], {"act": [0, 1], "age": own}:
        gain = Utility.from_function("gain", lambda act, age: act * (age - 20), parents)
        model = DecisionNetwork.from_network(net, [Decision("act", [0, 1]), gain])
        assert model.solve().expected_utility == pytest.approx(ages.mean() - 20)
    old = CPT.from_function("old", [0, 1], lambda age: [1 - age / 100, age / 100], {"age": own})
    assert net.add_node(old).query("old")[1] == pytest.approx(ages.mean() / 100)


def test_a_node_that_comes_back_from_pandas_keeps_its_bins():
    net = bnet.BayesianNetwork([CPT("x", Bins([0, 1, 3]), [0.5, 0.5])])
    again = net.replace(CPT("x", list(net.states("x")), [0, 1]))
    assert again.query("x").mean == 2


def test_a_negative_code_is_no_count():
    net = bnet.fit("children", {"children": [0, 1, 2] * 9})
    assert net.query("children", {"children": 7})[2] == 1
    with pytest.raises(bnet.UnknownNameError, match="-9 is not a state"):
        net.query("children", {"children": -9})


def test_many_binned_parents_are_averaged_together():
    parents = dict.fromkeys("abcd", Bins([0, 10, 20, 30, 40]))
    one = Utility.from_function("u", lambda a: -1000 * (a > 38), parents)
    assert one.values.mean() == pytest.approx(-50)
    any_high = CPT.from_function("high", [False, True], lambda *each: max(each) > 38, parents)
    assert any_high.rows[:, 1].mean() == pytest.approx(1 - 0.95**4, abs=1 / 307)
    ordered = CPT.from_function("less", [False, True], lambda a, b: a < b, parents)
    assert ordered["0 to 10", "0 to 10", "0 to 10", "0 to 10"][True] == pytest.approx(0.5, abs=0.02)


def test_an_argument_with_a_default_still_takes_its_parent():
    total = Utility.from_function("u", lambda gain, other=0: gain - other, SIZES)
    assert total.table.tolist() == [[-1, -2], [9, 8]]
    with pytest.raises(ModelError, match="but the parents are"):
        Utility.from_function("u", lambda **named: 0, SIZES)


@pytest.mark.parametrize("edges", [[0, 4, 7], [0, 4000, 7999]])
def test_whole_numbers_are_passed_as_such(edges):
    parity = Utility.from_function("u", lambda a: [0, 1][a % 2], {"a": Bins(edges, whole=True)})
    assert parity.values == pytest.approx([0.5, 0.5], abs=0.01)


@pytest.mark.parametrize(
    ("bins", "rule"),
    [
        (Bins([0, 18, np.inf], means=[9, 40]), lambda age: int(age >= 65)),
        (Bins([0, 18, 65]), lambda age: int(50 <= age < 52)),
        (Bins([0, 18, np.inf]), lambda age: int(50 <= age < 65)),
        (Bins([0, 18, np.inf], means=[9, 30]), lambda age: int(50 <= age < 65)),
        (Bins([-np.inf, 0, 18]), lambda age: int(-9 <= age < -7)),
        (Bins([0, 18, np.inf], whole=True), lambda age: int(age > 18)),
        (Bins([0, 18, 65], whole=True, outside="nearest"), lambda age: int(18 <= age < 70)),
    ],
)
def test_a_rule_that_changes_anywhere_in_a_bin_is_refused(bins, rule):
    nodes = [CPT("age", bins, [0.2, 0.8]), Decision("d", [0, 1], "age"), Utility("u", [0, 1], "d")]
    with pytest.raises(ModelError, match="changes within"):
        DecisionNetwork(nodes).solve(policy={"d": rule})


@pytest.mark.parametrize("wrap", [lambda function: function, np.vectorize])
@pytest.mark.parametrize(
    "names",
    [("net gain", "Unit-cost ($)"), (bnet.Previous("net_gain"), bnet.Previous("unit_cost"))],
)
def test_an_argument_finds_a_parent_whose_name_is_no_identifier(names, wrap):
    function = wrap(lambda unit_cost, net_gain: net_gain - unit_cost)
    parents = dict(zip(names, [[10], [1]], strict=True))
    assert Utility.from_function("u", function, parents)[10, 1] == 9


def test_a_name_that_could_be_either_parent_goes_by_position():
    parents = {bnet.Previous("x"): [10], bnet.Previous("x", 2): [1]}
    assert Utility.from_function("u", lambda x, older: x - older, parents)[10, 1] == 9


def test_a_series_is_read_by_its_labels_within_bins():
    row = pd.Series({"y": 0.9, "x": 0.1})
    node = CPT.from_function("c", ["x", "y"], lambda a: row, {"a": Bins([0, 1])})
    assert node.rows[0] == pytest.approx([0.1, 0.9])


@pytest.mark.parametrize(
    "function", [lambda a: [0.5, a], lambda a: {0: 1.5 - 2 * a, 1: 2 * a - 0.5}]
)
def test_wrong_rows_are_refused_though_their_mean_is_right(function):
    with pytest.raises(ModelError, match="The probabilities of 'c'"):
        CPT.from_function("c", [0, 1], function, {"a": Bins([0, 1])})


@pytest.mark.parametrize("states", [[1, 3], Bins([0, 2, 4])])
def test_a_function_may_fill_the_same_array_each_time(states):
    row = np.zeros(2)

    def filled(a):
        row[:] = 1 - a / 4, a / 4
        return row

    node = CPT.from_function("c", [0, 1], filled, {"a": states})
    assert node.rows[:, 1] == pytest.approx([0.25, 0.75])


def test_a_state_may_come_from_numpy_where():
    node = CPT.from_function("c", [0, 1], lambda a: np.where(a > 3, 1, 0), {"a": Bins([0, 4])})
    assert node.rows[0] == pytest.approx([0.75, 0.25])


def test_few_whole_numbers_are_all_tried():
    dice = dict.fromkeys("abc", Bins([1, 6], whole=True))
    total = CPT.from_function("total", range(3, 19), lambda *each: sum(each), dice)
    assert total.rows[0] * 216 == pytest.approx(np.convolve(np.convolve([1] * 6, [1] * 6), [1] * 6))


@pytest.mark.parametrize(("i", "j"), list(combinations(range(5), 2)))
def test_any_two_parents_are_high_together(i, j):
    parents = dict.fromkeys("abcde", Bins([0, 1]))
    both = Utility.from_function("u", lambda *x: min(x[i], x[j]) > 0.9, parents)
    assert both.values[0] == pytest.approx(0.01, abs=0.005)


def test_whole_numbers_may_be_huge():
    parents = {"a": Bins([0, 1e30]).measured([1e25, 3e25]), "b": Bins([0, 1])}
    assert Utility.from_function("u", lambda a, b: a, parents).values[0] == pytest.approx(2e25)


@pytest.mark.parametrize("answer", [None, "3", [1, 2], math.nan, math.inf])
def test_a_utility_that_is_no_number_is_refused_with_its_arguments(answer):
    with pytest.raises(ModelError, match=r"(?s)one finite number, not.*given \(a=2\)"):
        Utility.from_function(
            "u", lambda a: answer if a == 2 else 0, {"a": Bins([0, 5], whole=True)}
        )


def test_a_function_that_raises_is_told_its_arguments():
    with pytest.raises(ZeroDivisionError, match=r"for 'u' was given \(gain=0, Cost=1\)"):
        Utility.from_function("u", lambda gain, cost: cost / gain, SIZES)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda node: pickle.loads(pickle.dumps(node))])
def test_a_copy_of_a_utility_keeps_the_function_that_waits_for_a_network(copied):
    gain = copied(Utility.from_function("gain", abs, ["d"]))
    assert DecisionNetwork([Decision("d", [-3, 2]), gain]).solve().expected_utility == 3


def test_outer_bins_that_take_the_nearest_numbers_stay_whole():
    parents = {"a": Bins([0, 4, 7], whole=True, outside="nearest")}
    assert Utility.from_function("u", lambda a: a % 2 == 0, parents).values == pytest.approx(0.5)


@pytest.mark.parametrize("last", [65, np.inf])
@pytest.mark.parametrize("closed", ["left", "right"])
@pytest.mark.parametrize(
    "rule", [lambda heat: int(heat + 273.15 >= 291.15), lambda heat: int(heat + 273.15 > 291.15)]
)
def test_a_rule_may_round_at_an_edge(rule, closed, last):
    heat = CPT("heat", Bins([0, 18, last], closed=closed), [0.2, 0.8])
    model = DecisionNetwork([heat, Decision("d", [0, 1], "heat"), Utility("u", [0, 1], "d")])
    assert model.solve(policy={"d": rule}).expected_utility == pytest.approx(0.8)
