"""Evidence far too improbable for plain doubles. Expected values are closed forms."""

import math

import pytest

from bnet import CPT, BayesianNetwork, Likelihood
from bnet.model.inference.interface import Case
from tests.networks import ON_OFF, star

pytestmark = pytest.mark.usefixtures("tier")


def halves(on, off):
    return {f"f{i}": "on" if i < on else "off" for i in range(on + off)}


def check(net, evidence, p_a, log_probability):
    assert net.query("K", evidence)["a"] == pytest.approx(p_a, abs=1e-10)
    assert net.marginals(evidence)["K"]["a"] == pytest.approx(p_a, abs=1e-10)
    assert net.log_probability(evidence) == pytest.approx(log_probability, abs=1e-9)
    for best in net.map_query("K", evidence), net.map_query(None, evidence):
        assert best["K"] == ("a" if p_a > 0.5 else "b")
    assert net.map_query("K", evidence).probability == pytest.approx(max(p_a, 1 - p_a), abs=1e-10)


def test_many_findings():
    check(star(2000, 0.6, 0.4), halves(1001, 999), 27 / 55, -1427.2033670171)


@pytest.mark.parametrize("direction", [1, -1])
def test_two_opposed_halves_in_any_order(direction):
    evidence = dict(list(halves(200, 200).items())[::direction])
    check(star(400, 0.999, 0.001), evidence, 0.3, -1381.7511558631)


def test_opposed_halves_behind_hidden_copies():
    rows = [[0.999, 0.001], [0.001, 0.999]]
    net = BayesianNetwork(
        [
            CPT("K", ["a", "b"], [0.3, 0.7]),
            *(CPT(copy, ["a", "b"], [[1, 0], [0, 1]], ["K"]) for copy in "LR"),
            *(CPT(f"f{i}", ON_OFF, rows, ["LR"[i // 200]]) for i in range(400)),
        ]
    )
    check(net, halves(200, 200), 0.3, -1381.7511558631)


@pytest.mark.parametrize("weighted", [0, 40, 200])
def test_just_above_total_underflow(weighted):
    large = {f"f{214 + i}": Likelihood({"on": 100, "off": 100}) for i in range(weighted)}
    expected = -739.2368683868 + weighted * math.log(100)
    check(star(214 + weighted, 0.999, 0.001), halves(107, 107) | large, 0.3, expected)


def test_three_nodes_suffice():
    net = BayesianNetwork(
        [
            CPT("K", ["a", "b"], [0.3, 0.7]),
            CPT("f0", ON_OFF, [[1e-200, 1], [2e-200, 1]], ["K"]),
            CPT("f1", ON_OFF, [[1e-200, 1], [3e-200, 1]], ["K"]),
        ]
    )
    check(net, halves(2, 0), 0.3 / 4.5, -919.5299598008)


def test_a_likelihood_may_span_more_than_a_double():
    net = BayesianNetwork([CPT("K", ["a", "b", "c"], [0.25, 0.75, 0])])
    evidence = {"K": Likelihood({"a": 1e-300, "b": 1e-300, "c": 1e300})}
    check(net, evidence, 0.25, math.log(1e-300))


def test_a_log_posterior_keeps_its_digits_where_the_joint_is_subnormal():
    rows = [[1e-24, 1], [6e-33, 1]]
    findings = [CPT(f"f{i}", ON_OFF, rows, ["K"]) for i in range(10)]
    net = BayesianNetwork([CPT("K", ["a", "b"], [0.5, 0.5]), *findings])
    logs = Case.of(net, halves(10, 0)).log_posterior(0)
    assert logs == pytest.approx([0, 10 * math.log(6e-9)], abs=1e-10)


def test_wide_star_without_underflow():
    check(star(2000, 0.999, 0.998), halves(2000, 0), 0.7605517455, -2.9312623433)


@pytest.mark.parametrize("count", [320, 330, 400])
def test_a_state_keeps_its_digits_where_only_its_own_joint_underflows(count):
    side = CPT("side", ON_OFF, [[0.5, 0.5], [0.7, 0.3]], ["K"])
    net, evidence = star(count, 0.25, 0.1).add_node(side), halves(count, 0)
    for posterior in net.query("K", evidence), net.marginals(evidence)["K"]:
        assert posterior["b"] / 0.4**count == pytest.approx(7 / 3, rel=1e-9)
    joint = net.query(["K", "side"], evidence)
    assert joint.given({"K": "b"})["on"] == pytest.approx(0.7, rel=1e-9)
