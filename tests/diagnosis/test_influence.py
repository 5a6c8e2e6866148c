from math import inf, log2

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet.engine.analysis import retraction
from bnet.model.inference import interface
from tests.diagnosis.reference import random_case, summed
from tests.networks import lamp, star


@pytest.fixture(params=["queries", "derivatives"])
def way(request, monkeypatch):
    monkeypatch.setattr(interface, "_FEW", 0)
    monkeypatch.setattr(retraction, "_is_cheaper", lambda *_: request.param == "derivatives")


def bits_of_odds(table, state):
    with np.errstate(divide="ignore"):
        return np.log2(table[state]) - np.log2(np.delete(table, state).sum())


@pytest.mark.parametrize("seed", range(60))
def test_effects_match_enumeration(seed, way):
    net, target, evidence = random_case(seed, share=0.6)
    found = bnet.influence(net, target, evidence)
    state, everything = net.states(target).index(found.state), summed(net, evidence, target)
    alone = {name: summed(net, {name: evidence[name]}) for name in evidence}
    assert found.conflict == pytest.approx(log2(np.prod([*alone.values()]) / everything.sum()))
    assert set(found) == set(evidence)
    for name, effect in found.items():
        others = summed(net, {k: v for k, v in evidence.items() if k != name}, target)
        after, before = bits_of_odds(everything, state), bits_of_odds(others, state)
        shift = everything[state] / everything.sum() - others[state] / others.sum()
        assert effect.without.table == pytest.approx(others / others.sum())
        assert effect.weight == pytest.approx(0 if after == before else after - before)
        assert effect.shift == pytest.approx(shift)
        assert effect.conflict == pytest.approx(log2(alone[name] * others.sum() / everything.sum()))
    weights = [round(abs(effect.weight), 8) for effect in found.values()]
    assert weights == sorted(weights, reverse=True)


def test_weights_survive_a_posterior_too_small_for_a_double():
    net = star(400, 0.99, 0.01)
    found = bnet.influence(net, "K", dict.fromkeys(net.variables[1:], "on") | {"f7": "off"})
    assert found.state == "a"
    assert found["f0"].weight == pytest.approx(log2(99))
    assert found["f7"].weight == pytest.approx(-log2(99))
    assert max(found, key=lambda name: found[name].conflict) == "f7"


def test_queries_too_keep_a_posterior_too_small_for_a_double():
    net = star(4, 0.5, 1e-150)
    found = bnet.influence(net, "K", dict.fromkeys(net.variables[1:], "on"))
    assert found["f0"].weight == pytest.approx(log2(0.5e150))


def test_a_decisive_finding_has_infinite_weight_and_an_unrelated_one_none():
    found = bnet.influence(lamp(), "Mains", {"Coin": "h", "Lamp": "on"})
    assert found.to_pandas()[["variable", "weight"]].to_numpy().tolist() == [
        ["Lamp", inf],
        ["Coin", 0],
    ]


def test_findings_that_point_opposite_ways_conflict():
    net = star(2, 0.9, 0.1)
    assert bnet.influence(net, "K", {"f0": "on", "f1": "off"}).has_conflict
    assert "do not conflict" in str(bnet.influence(net, "K", {"f0": "on", "f1": "on"}))


def test_gaussian_and_count_findings_weigh_their_likelihood_ratios(way):
    net = bnet.BayesianNetwork(
        [
            *star(1, 0.8, 0.4).nodes,
            bnet.GaussianCPD("x", {"a": 1, "b": -1}, 1, ["K"]),
            bnet.MultinomialCPD("text", ["u", "v"], [[0.5, 0.5], [0.125, 0.875]], ["K"]),
        ]
    )
    found = bnet.influence(net, "K", {"f0": "on", "x": -0.25, "text": {"u": 2}}, state="a")
    weights = {name: effect.weight for name, effect in found.items()}
    assert weights == pytest.approx({"f0": 1, "x": -0.5 / np.log(2), "text": 4})
    with pytest.raises(bnet.ModelError, match="'x' is a GaussianCPD"):
        bnet.influence(net, "x", {"f0": "on"})


def test_gaussian_findings_of_every_shape_are_retracted_as_by_a_query(way):
    net = bnet.BayesianNetwork(
        [
            *star(2, 0.8, 0.4).nodes,
            bnet.GaussianCPD("root", 0, 1),
            bnet.GaussianCPD("constant", 2, 0),
            bnet.GaussianCPD("of two", [[0, 1], [2, -1]], [[1, 2], [3, 1]], ["f1", "K"]),
            bnet.GaussianCPD("of a finding", [[0, 1], [2, -1]], 1, ["K", "f0"]),
            bnet.GaussianCPD("barren", 0, 1, (), {"of two": 1}),
            bnet.GaussianCPD("outlier", [0, 1], [1, 1.01], ["f1"]),
            bnet.GaussianCPD("upper", [1, -1], 1, ["K"]),
            bnet.GaussianCPD("lower", [0, 1], 1, ["f1"], {"upper": 2}),
        ]
    )
    evidence = {"f0": "on", "root": 1, "constant": 2, "of two": 0.3, "of a finding": 1.2}
    evidence |= {"outlier": 60, "upper": 0.5, "lower": 2}
    assert_as_by_queries(net, evidence)


def assert_as_by_queries(net, evidence):
    found, total = bnet.influence(net, "K", evidence), net.log_probability(evidence)
    for name, value in evidence.items():
        others = {other: each for other, each in evidence.items() if other != name}
        apart = net.log_probability({name: value}) + net.log_probability(others)
        assert found[name].without.table == pytest.approx(net.query("K", others).table)
        assert found[name].conflict == pytest.approx((apart - total) / np.log(2), abs=1e-8)


@pytest.mark.parametrize("seed", range(30))
def test_linked_gaussian_findings_are_retracted_as_by_a_query(seed, way):
    rng, nodes = np.random.default_rng(seed), [*star(2, 0.8, 0.4).nodes]
    for child in range(10):
        switches = rng.permutation(["K", "f0", "f1"])[: rng.integers(3)].tolist()
        intercept, std, *slopes = rng.normal(size=(5, *[2] * len(switches)))
        parents = dict(
            zip(rng.permutation(child)[: rng.integers(4)].tolist(), slopes, strict=False)
        )
        precise = 1e-4 if rng.random() < 0.1 else 1
        nodes.append(bnet.GaussianCPD(child, intercept, np.exp(std) * precise, switches, parents))
    net = bnet.BayesianNetwork(nodes)
    case = net.sample(1, seed=seed).astype(object).iloc[0].drop("K")
    assert_as_by_queries(net, {name: value for name, value in case.items() if rng.random() < 0.6})


def readings_of_a_walk(steps):
    nodes = [*star(1, 0.8, 0.4).nodes, bnet.GaussianCPD(0, 0, 1)]
    nodes += [bnet.GaussianCPD(i, [0.1, -0.1], 1, "K", {i - 1: 1}) for i in range(1, steps)]
    nodes += [bnet.GaussianCPD(f"y{i}", 0, [1, 1.2], "K", {i: 1}) for i in range(steps)]
    return bnet.BayesianNetwork(nodes), {f"y{i}": np.sin(i) for i in range(steps)}


def test_readings_of_a_hidden_walk_need_no_query_each(monkeypatch):
    net, evidence = readings_of_a_walk(40)
    assert_as_by_queries(net, evidence | {"y7": 200.0})
    cases, of = [], interface.Case.of
    monkeypatch.setattr(interface.Case, "of", lambda *both: cases.append(both) or of(*both))
    bnet.influence(net, "K", evidence)
    assert len(cases) == 1


def test_findings_may_fix_more_switches_than_could_be_left_open():
    nodes = [*star(40, 0.8, 0.4).nodes, bnet.GaussianCPD("level", [0, 1], 1, "K")]
    nodes += [bnet.GaussianCPD(i, [0, 1], 1, f"f{i}", {"level": 1}) for i in range(40)]
    evidence = {i: np.sin(i) for i in range(40)} | {
        f"f{i}": ["on", "off"][i % 2] for i in range(40)
    }
    assert_as_by_queries(bnet.BayesianNetwork(nodes), evidence)


@pytest.mark.parametrize(
    "ask",
    [
        lambda net, evidence: bnet.influence(net, "Moth", evidence),
        lambda net, evidence: bnet.value_of_information(net, "Moth", evidence),
        lambda net, evidence: bnet.sensitivity(net, "Moth", "yes", evidence),
        lambda net, evidence: bnet.decide(net, "Moth", np.eye(2), evidence),
        lambda net, evidence: bnet.top_explanations(net, evidence),
    ],
)
def test_every_diagnosis_refuses_what_a_query_refuses(ask):
    with pytest.raises(bnet.ImpossibleEvidenceError, match="Mains='off', Lamp='on'"):
        ask(lamp(), {"Mains": "off", "Lamp": "on"})
    with pytest.raises(bnet.UnknownNameError, match="Did you mean 'Lamp'"):
        ask(lamp(), {"Lump": "on"})
    with pytest.raises(bnet.ModelError, match="Evidence is a mapping"):
        ask(lamp(), ["Lamp"])
    with pytest.raises(bnet.ModelError, match="not a DAG"):
        ask(lamp().dag, {})


def test_a_row_of_a_frame_serves_as_evidence():
    row = pd.Series({"Moth": "yes", "Coin": "h"})
    assert str(bnet.influence(lamp(), "Mains", row)) == str(
        bnet.influence(lamp(), "Mains", dict(row))
    )


def test_a_binned_target_keeps_to_the_range_found_for_it():
    age = bnet.CPT("age", bnet.Bins([0, 20, 60]), [0.5, 0.5])
    net = bnet.BayesianNetwork([age, bnet.CPT("coin", ["h", "t"], [0.5, 0.5])])
    why = bnet.influence(net, "age", {"age": bnet.Between(22, 30), "coin": "h"})
    means = why.posterior.mean, why["coin"].without.mean, why["age"].without.mean
    assert means == pytest.approx((26, 26, 25))
