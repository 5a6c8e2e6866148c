import numpy as np
import pytest
from scipy.stats import entropy

import bnet
from tests.diagnosis.reference import posterior, random_case

ASIA = bnet.example("asia")
LOSS = {"treat": [10, 10], "wait": [100, 0]}


@pytest.mark.parametrize("seed", range(50))
def test_values_match_enumeration(seed):
    net, target, evidence = random_case(seed, share=0.25)
    now = posterior(net, evidence, target)
    table = np.random.default_rng(seed).normal(size=(5, len(now)))
    bits = bnet.value_of_information(net, target, evidence)
    saved = bnet.value_of_information(net, target, evidence, loss=dict(enumerate(table)))
    unobserved = {v for v in net if v != target and not isinstance(evidence.get(v), str)}
    assert set(bits) == set(saved) == unobserved
    assert bits.now == bits.perfect == pytest.approx(entropy(now, base=2))
    assert saved.perfect == pytest.approx((table @ now).min() - table.min(axis=0) @ now)
    for name in unobserved:
        outcomes = [row for row in posterior(net, evidence, name, target) if row.any()]
        left = sum(row.sum() * entropy(row, base=2) for row in outcomes)
        risk = sum((table @ row).min() for row in outcomes)
        assert bits[name].value == pytest.approx(entropy(now, base=2) - left)
        assert saved[name].value == pytest.approx((table @ now).min() - risk)
    for found in bits, saved:
        assert (np.diff(found.to_pandas()["value"]) < 1e-9).all()


def test_a_variable_that_tells_nothing_is_worth_exactly_nothing():
    found = bnet.value_of_information(ASIA, "lung", candidates=["asia", "tub"])
    assert [each.value for each in found.values()] == [0, 0]
    assert found.best is None


def test_costs_divide_bits_and_are_subtracted_from_loss():
    costs = {"xray": 20, "smoke": 0.1, "dysp": 0}
    bits = bnet.value_of_information(ASIA, "lung", {"dysp": "yes"}, costs=costs)
    assert list(bits) == ["smoke", "xray"]
    told = bnet.mutual_information(ASIA, "lung", "xray", evidence={"dysp": "yes"})
    assert bits["xray"].score == pytest.approx(told / 20)
    saved = bnet.value_of_information(ASIA, "lung", {"dysp": "yes"}, loss=LOSS, costs=costs)
    assert saved["xray"].value > saved["smoke"].value
    assert saved["xray"].score == saved["xray"].value - 20
    assert saved.best == "smoke"
    assert list(saved.to_pandas()) == ["variable", "value", "cost", "net_value"]


def test_gaussian_variables_can_be_findings_but_not_candidates():
    net = bnet.BayesianNetwork([*ASIA.nodes, bnet.GaussianCPD("marker", [1, -1], 1, ["lung"])])
    found = bnet.value_of_information(net, "lung", {"marker": 0.5})
    same = {"lung": bnet.Likelihood({"yes": np.e, "no": 1})}
    assert found["xray"].value == pytest.approx(
        bnet.mutual_information(ASIA, "lung", "xray", evidence=same)
    )
    assert "so not 'marker'" in str(bnet.value_of_information(net, "lung"))
    with pytest.raises(bnet.ModelError, match="'marker' is a GaussianCPD"):
        bnet.value_of_information(net, "lung", candidates="marker")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"candidates": ["x-ray"]}, "Did you mean 'xray'"),
        ({"costs": {"xray": -1}}, "not negative"),
        ({"costs": [1, 2]}, "is a mapping"),
        ({"costs": {"xray": 1}, "candidates": ["xray", "dysp"]}, "'dysp' has no cost"),
    ],
)
def test_bad_candidates_and_costs_are_refused(options, message):
    with pytest.raises(bnet.BnetError, match=message):
        bnet.value_of_information(ASIA, "lung", **options)


def test_a_decision_network_is_sent_to_the_value_of_knowing():
    with pytest.raises(bnet.ModelError, match=r"solve\(\)\.value_of_knowing"):
        bnet.value_of_information(bnet.example("oil_wildcatter"), "oil")
