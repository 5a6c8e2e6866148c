"""Building decision networks: their nodes, the order of decisions, and what is refused."""

import io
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
        (lambda: DecisionNetwork([bnet.GaussianCPD("x", 0, 1)]), "'x'.*kinds=.*remove_node"),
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


def test_functions_take_numbers_for_bins():
    ages = bnet.Bins([0, 40, 60, float("inf")], means=[25, 50, 70])
    parents = {"screen": [False, True], "age": ages}
    gain = Utility.from_function("gain", lambda screen, age: screen * (age - 45), parents)
    assert gain.table.tolist() == [[0, 0, 0], [-20, 5, 25]]
    with pytest.raises(bnet.ModelError, match="open-ended"):
        Utility.from_function("gain", float, {"age": bnet.Bins(ages.edges)})
    named = {"age": bnet.Bins([0, 40, 99], ["young", "old"])}
    assert Utility.from_function("gain", len, named).values.tolist() == [5, 3]

    screen = Decision("screen", [False, True], ["age"])
    gain = Utility("gain", gain.table, gain.parents)
    for bins in ages, bnet.Bins(ages.edges):
        model = DecisionNetwork([CPT("age", bins, [0.5, 0.3, 0.2]), screen, gain])
        for rule, worth in (lambda age: age >= 60, 5), (lambda age: age > 40, 6.5):
            assert model.solve(policy={"screen": rule}).expected_utility == pytest.approx(worth)
        for threshold in 41, 75:
            with pytest.raises(bnet.ModelError, match="changes within"):
                model.solve(policy={"screen": lambda age, at=threshold: age > at})


def smoking(tar):
    """A hidden cause of smoking and cancer. Through tar, the front door, the effect is known."""
    likely, cause = [[0.8, 0.2], [0.3, 0.7]], "tar" if tar else "smoke"
    cancer = CPT(
        "cancer", [0, 1], [[0.9, 0.1], [0.6, 0.4], [0.7, 0.3], [0.2, 0.8]], ["gene", cause]
    )
    nodes = [CPT("gene", [0, 1], [0.5, 0.5]), CPT("smoke", [0, 1], likely, ["gene"]), cancer]
    nodes.append(CPT("tar", [0, 1], likely, ["smoke"]))
    return bnet.BayesianNetwork(nodes, hidden="gene", titles={"smoke": "Smoking"})


SMOKE, HEALTH = Decision("smoke", [0, 1]), Utility("health", [1, 0], ["cancer"])


def test_an_effect_that_the_data_cannot_tell_is_refused():
    net = bnet.fit(
        smoking(False),
        smoking(False).sample(99, seed=0).drop(columns="gene"),
        hidden="gene",
        tolerance=1e-2,
    )
    with pytest.raises(bnet.ModelError, match="cannot tell"):
        DecisionNetwork.from_network(net, [SMOKE, HEALTH])
    loose = [net["gene"], net["cancer"], SMOKE, HEALTH]
    for nodes in loose, net:
        with pytest.raises(bnet.ModelError, match="from_network"):
            DecisionNetwork(nodes)
    expected = net.do({"smoke": 1}, trust_hidden=True).query("cancer")[0]
    for model in [
        DecisionNetwork(loose, trust_hidden=True),
        DecisionNetwork.from_network(net, [SMOKE, HEALTH], trust_hidden=True),
    ]:
        assert model.replace(HEALTH).next_action()[1] == pytest.approx(expected)


def test_an_identified_effect_is_solved_and_the_hidden_variable_stays_guarded():
    model = DecisionNetwork.from_network(smoking(True), [SMOKE, HEALTH])
    assert dict(model.next_action()) == pytest.approx({0: 0.72, 1: 0.52})
    assert model.titles == {"smoke": "Smoking"}
    bnet.save(model, text := io.StringIO(), "json")
    saved = bnet.load(io.StringIO(text.getvalue()), "json")
    for copy in saved, pickle.loads(pickle.dumps(model)), model.replace(HEALTH), model.rename():
        assert copy.hidden == copy.solve(order=["smoke"]).network.hidden == {"gene"}
    for ask in [
        lambda: model.solve().value_of_knowing("gene"),
        lambda: model.solve({"gene": 1}),
        lambda: model.replace(Utility("health", [1, 0], ["gene"])),
        lambda: model.replace(Decision("tar", [0, 1])),
        lambda: DecisionNetwork.from_network(smoking(True), [Decision("act", [0, 1], ["gene"])]),
    ]:
        with pytest.raises(bnet.ModelError, match="from_network"):
            ask()


def test_fit_names_the_way_to_a_decision_network():
    with pytest.raises(bnet.ModelError, match="from_network"):
        bnet.fit(bnet.example("oil_wildcatter"), {"oil": ["dry"]})


@pytest.mark.parametrize("name", ["query", "marginals"])
def test_a_network_without_queries_names_the_way_to_them(name):
    ways = {
        r"solve\(\)\.network": DecisionNetwork([COIN, CALL, WIN]),
        r"filter or smooth.*unroll\(n\)": bnet.TemporalNetwork(step=[COIN]),
    }
    for way, model in ways.items():
        with pytest.raises(AttributeError, match=way):
            getattr(model, name)
        with pytest.raises(AttributeError, match="has no attribute 'other'"):
            _ = model.other
