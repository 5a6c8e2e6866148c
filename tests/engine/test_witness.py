"""Findings that are cut off from a question: proved possible by a witness, or by elimination."""

from itertools import combinations, product

import numpy as np
import pytest

import bnet
from bnet import CPT, BayesianNetwork
from bnet.engine import costs
from bnet.engine.model import JOINT
from bnet.engine.plan.planner import Planner
from bnet.engine.plan.witness import Witnesses
from tests.networks import joint_table, random_network

COIN = CPT("coin", ["heads", "tails"], [0.3, 0.7])


@pytest.fixture(autouse=True)
def however_few_the_tables(monkeypatch):
    monkeypatch.setattr(costs, "FEW_DOUBTS", 0)


def is_witnessed(net, findings):
    inference = net._inference
    model, evidence = inference.engine.model, inference.evidence(findings)
    plan = Planner(model).plan(evidence, JOINT, inference.encoding.numbers("coin"), trusts=True)
    return not plan.has_doubts or Witnesses(model).exists_for(plan, evidence.findings)


def check_answer(net, findings, is_possible):
    if is_possible:
        assert net.query("coin", findings)["heads"] == pytest.approx(0.3)
    else:
        with pytest.raises(bnet.ImpossibleEvidenceError):
            net.query("coin", findings)


def colouring(variables, colours, escape=False):
    """Each pair must differ, unless the switch is in its second state."""
    nodes = [CPT(v, range(colours), [1 / colours] * colours) for v in range(variables)]
    for a, b in combinations(range(variables), 2):
        parents = {"switch": [0, 1], a: range(colours), b: range(colours)}

        def holds(switch, one, other):
            return one != other or bool(escape and switch)

        nodes.append(CPT.from_function(f"{a}-{b}", [True, False], holds, parents))
    findings = {node.variable: True for node in nodes[variables:]}
    return BayesianNetwork([COIN, CPT("switch", [0, 1], [0.5, 0.5]), *nodes]), findings


@pytest.mark.parametrize("seed", range(12))
def test_every_value_against_enumeration(seed, tier):
    part = random_network(seed, size=9, zeros=0.65, states=(1, 2, 3, 3))
    net, observed = BayesianNetwork([*part.nodes, COIN]), [3, 6, 7, 8]
    chances = np.einsum(joint_table(part), range(9), observed)
    names, witnessed = [part.variables[at] for at in observed], 0
    for states in product(*map(range, chances.shape)):
        findings = {name: net.states(name)[at] for name, at in zip(names, states, strict=True)}
        witnessed += is_witnessed(net, findings)
        check_answer(net, findings, chances[states] > 0)
    assert witnessed == np.count_nonzero(chances)


@pytest.mark.parametrize(
    ("variables", "colours", "escape"), [(3, 2, 0), (4, 3, 0), (4, 4, 0), (4, 3, 1), (5, 4, 1)]
)
def test_what_arc_consistency_cannot_decide(variables, colours, escape, tier):
    net, findings = colouring(variables, colours, escape)
    check_answer(net, findings, escape or colours >= variables)


def test_a_witness_spares_an_elimination_beyond_the_limits(tier):
    net, findings = colouring(12, 12)
    with bnet.limits(operations=1000):
        check_answer(net, findings, True)


@pytest.mark.parametrize("state", [0, 61, 62, 63, 64, 69])
def test_more_states_than_a_word_has_bits(state, tier):
    copies = [CPT(b, range(70), np.eye(70), [a]) for a, b in ("ab", "bc")]
    net = BayesianNetwork([COIN, CPT("a", range(70), [1 / 70] * 70), *copies])
    for other in (0, 1, 61, 62, 63, 64, 69):
        check_answer(net, {"a": other, "c": state}, other == state)
        check_answer(net, {"b": other, "c": state}, other == state)
    check_answer(net, {"c": state}, True)


@pytest.mark.parametrize("sizes", [[2] * 14, [40, 30], [3, 70, 2]], ids=str)
def test_a_table_too_large_to_revise_at_once(sizes, tier):
    """One combination of the causes gives the effect, and the last cause is seen in a copy."""
    rng, causes = np.random.default_rng(0), [f"cause {at}" for at in range(len(sizes))]
    for only in np.zeros(len(sizes), int), rng.integers(sizes):
        table = np.tile([0.0, 1.0], (*sizes, 1))
        table[tuple(only)] = [1, 0]
        nodes = [CPT(c, range(n), [1 / n] * n) for c, n in zip(causes, sizes, strict=True)]
        copy = CPT("copy", range(sizes[-1]), np.eye(sizes[-1]), causes[-1:])
        net = BayesianNetwork([COIN, *nodes, CPT("effect", ["on", "off"], table, causes), copy])
        for state in range(sizes[-1]):
            check_answer(net, {"effect": "on", "copy": state}, state == only[-1])
        assert is_witnessed(net, {"effect": "off", "copy": 0})
