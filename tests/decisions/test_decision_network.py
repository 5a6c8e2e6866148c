"""Building decision networks: their nodes, the order of decisions, and what is refused."""

import pickle

import pandas as pd
import pytest

import bnet
from bnet import CPT, Decision, DecisionNetwork, Utility

COIN = CPT("coin", ["h", "t"], [0.5, 0.5])
PEEK, CALL = Decision("peek", ["x"], ["coin"]), Decision("call", ["h", "t"])
WIN = Utility("win", [[1, 0], [0, 1]], ["call", "coin"])


def test_the_order_says_what_is_remembered():
    model = DecisionNetwork([COIN, PEEK, CALL, WIN])
    with pytest.raises(bnet.ModelError, match=r"whether 'call' or 'peek' .* order="):
        model.solve()
    assert model.solve(order=["peek", "call"]).expected_utility == 1
    assert model.solve(order=["call", "peek"]).expected_utility == 0.5
    ordered = DecisionNetwork(model.nodes, order=["peek", "call"])
    assert pickle.loads(pickle.dumps(ordered)).decisions == ("peek", "call")


def test_utilities_in_every_form_are_lined_up_by_label():
    rows = {("t", "t"): 4, ("t", "h"): 3, ("h", "t"): 2, ("h", "h"): 1}
    backwards = {"call": ["t", "h"], "coin": ["t", "h"]}
    for utility in [
        Utility("win", rows, ["call", "coin"]),
        Utility("win", pd.Series(rows), ["call", "coin"]),
        Utility("win", [1, 2, 3, 4], ["call", "coin"]),
        Utility.from_function("win", lambda *key: rows[key], backwards),
    ]:
        model = DecisionNetwork([COIN, CALL, pickle.loads(pickle.dumps(utility))])
        assert model["win"].table.tolist() == [[1, 2], [3, 4]]
        assert model.replace(WIN) == DecisionNetwork([COIN, CALL, WIN]) != model


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Utility("u", [1, float("nan")], ["coin"]), "finite number"),
        (lambda: Utility("u", ["a", "b"], ["coin"]), "finite number"),
        (lambda: Utility("u", [1, 2]), "shape"),
        (lambda: DecisionNetwork([COIN, Utility("u", [1, 2, 3], ["coin"])]), r"needs \(2,\)"),
        (lambda: DecisionNetwork([COIN, Utility("u", {"h": 1}, ["coin"])]), "no row for coin='t'"),
        (lambda: DecisionNetwork([COIN, CALL, WIN, Decision("d", [1], "win")]), "cannot be a par"),
        (lambda: DecisionNetwork([PEEK]), "parent of 'peek' has no node"),
        (lambda: DecisionNetwork([COIN, Utility("coin", 1)]), "two nodes"),
        (lambda: DecisionNetwork([bnet.GaussianCPD("x", 0, 1)]), "Cut it into bins"),
        (lambda: DecisionNetwork([PEEK, CPT("coin", [0], [[1]], "peek")]), "cycle"),
        (lambda: DecisionNetwork([COIN, PEEK, CALL], order=["call"]), "each decision once"),
        (lambda: bnet.example("oil_wildcatter").solve(order=["drill", "test"]), "Swap"),
        (lambda: bnet.BayesianNetwork([CALL]), "build a DecisionNetwork"),
        (lambda: bnet.decide(DecisionNetwork([COIN]), "coin", [[0]]), r"solve\(\)\.network"),
    ],
)
def test_what_is_refused(build, message):
    with pytest.raises(bnet.ModelError, match=message):
        build()


def test_numbers_are_findings_on_binned_variables():
    ages = bnet.Bins([0, 40, 60, 100])
    model = DecisionNetwork(
        [
            CPT("age", ages, [0.5, 0.3, 0.2]),
            Decision("screen", [False, True], ["age"]),
            Utility("gain", [[0, 0, 0], [-1, 2, 6]], ["screen", "age"]),
        ]
    )
    policy = model.solve().policy["screen"]
    assert (policy[37], policy[{"age": 61.5}]) == (False, True)
    assert model.next_action({"age": 45}).expected_utility == 2
    assert model.solve({"age": bnet.Between(40, 100)}).expected_utility == pytest.approx(3.6)
