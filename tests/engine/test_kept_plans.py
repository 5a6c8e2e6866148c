"""Kept plans: they can be run later, and no answer or refusal shows that they were."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest

import bnet
from bnet import CPT, BayesianNetwork, Likelihood
from bnet.engine import costs, kept
from bnet.engine.model import JOINT, TOTAL
from bnet.engine.plan.planner import Planner
from bnet.engine.run.executor import Executor
from bnet.engine.run.results import read_joint
from tests.networks import ON_OFF, grid, joint_table, random_network, star


@pytest.mark.parametrize("seed", range(5))
def test_kept_plans_outlive_later_questions(seed, tier):
    net = random_network(seed, size=7, zeros=0)
    inference, joint = net._inference, joint_table(net)
    engine, last = inference.engine, net.variables[-1]
    evidence = inference.evidence({last: net.states(last)[0]})
    plans = [engine.plan(evidence, JOINT, engine.variables[at : at + 2]) for at in range(5)]
    total = engine.plan(evidence, TOTAL, engine.variables[:0])
    net.marginals()

    executor = Executor(engine.model)
    assert np.exp(executor.run(total)) == pytest.approx(joint[..., 0].sum())
    for at, plan in [*enumerate(plans)] * 2:
        expected = np.einsum(joint[..., 0], range(6), [at, at + 1]) / joint[..., 0].sum()
        np.testing.assert_allclose(read_joint(executor, executor.run(plan)), expected)


@pytest.fixture(params=["light", "stepped"])
def plannings(request, monkeypatch):
    """Has plans kept at once, and counts the questions that are planned all the same."""
    monkeypatch.setattr(costs, "REVIEW", 0)
    monkeypatch.setattr(costs, "FEW_DOUBTS", 0)
    monkeypatch.setattr(costs, "VARIABLE", 10**6)
    if request.param == "stepped":
        for name, least in {"LIGHT": 0, "STEPPED": 0, "MATRIX_STEP": 1, "MATRIX_REUSE": 0}.items():
            monkeypatch.setattr(costs, name, least)
    counted, plan = [], Planner.plan
    monkeypatch.setattr(Planner, "plan", lambda *a, **k: counted.append(1) or plan(*a, **k))
    return counted


@pytest.mark.parametrize("seed", range(8))
def test_every_value_of_a_pattern_against_enumeration(seed, tier, plannings):
    net = random_network(seed, size=8, zeros=0.4 * (seed % 2), states=(3, 2, 3))
    random, joint, axes = np.random.default_rng(seed), joint_table(net), list(range(8))
    target, other, soft, *observed = random.permutation(8)[:6].tolist()
    names, asked = net.variables, 0
    for states in [*product(*(range(joint.shape[axis]) for axis in observed))] * 2:
        evidence, weighed = {}, joint
        for axis, state in zip(observed, states, strict=True):
            evidence[names[axis]] = net.states(names[axis])[state]
            weighed = np.einsum(weighed, axes, np.eye(joint.shape[axis])[state], [axis], axes)
        if seed % 4 > 1:  # Now and then it underflows, so that the plan runs on logarithms.
            weights = random.random(joint.shape[soft]) ** random.choice([1, 300])
            labels = net.states(names[soft])
            evidence[names[soft]] = Likelihood(dict(zip(labels, weights, strict=True)))
            weighed = np.einsum(weighed, axes, weights, [soft], axes)
        assert net.probability(evidence) == pytest.approx(weighed.sum(), rel=1e-9, abs=1e-300)
        asked += 2
        if not weighed.any():
            with pytest.raises(bnet.ImpossibleEvidenceError):
                net.query(names[target], evidence)
            continue
        weighed = weighed / weighed.sum()
        pair = net.query([names[target], names[other]], evidence).table
        np.testing.assert_allclose(pair, np.einsum(weighed, axes, [target, other]), atol=1e-12)
        np.testing.assert_allclose(
            net.query(names[target], evidence).table, pair.sum(1), atol=1e-12
        )
        for axis, found in enumerate(net.marginals(evidence).values()):
            np.testing.assert_allclose(found.table, np.einsum(weighed, axes, [axis]), atol=1e-12)
    if not seed % 2:  # Without zeros, nothing but a review plans again.
        assert len(plannings) < asked


def test_constant_tables_survive_a_run_on_logarithms(tier, plannings):
    rare = [CPT(f"rare{i}", ON_OFF, [[1e-200, 1], [3e-200, 1]], ["b"]) for i in range(2)]
    b = CPT("b", ON_OFF, [[0.9, 0.1], [0.1, 0.9]], ["a"])
    net = BayesianNetwork([CPT("a", ON_OFF, [0.5, 0.5]), b, *rare])
    for state in ["off", "off", "off", "on", "off", "on", "off"]:
        found = net.query("b", {"rare0": state, "rare1": state})["on"]
        assert found == pytest.approx(0.1 if state == "on" else 0.5)


def test_ties_and_draws_do_not_depend_on_the_past(tier, plannings):
    def even():
        return BayesianNetwork(
            CPT(
                node.variable,
                ON_OFF,
                np.resize([0.2, 0.8, 0.8, 0.2], node.rows.shape),
                node.parents,
            )
            for node in grid(4).nodes
        )

    used = even()
    for states in [*product(ON_OFF, repeat=2)] * 3:
        evidence = dict(zip(["3,3", "1,2"], states, strict=True))
        assert dict(used.map_query(None, evidence)) == dict(even().map_query(None, evidence))
        assert used.sample(5, evidence, seed=1).equals(even().sample(5, evidence, seed=1))


def test_a_refusal_does_not_depend_on_the_past(tier):
    net, evidence = grid(8), {"7,7": "on"}
    for _ in range(60):
        net.query("0,0", evidence)
    with bnet.limits(operations=100), pytest.raises(bnet.TooLargeError):
        net.query("0,0", evidence)


def test_threads_share_a_network(plannings):
    net, states = grid(5), ON_OFF * 100
    expected = {state: grid(5).query("0,0", {"4,4": state})["on"] for state in ON_OFF}
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda state: net.query("0,0", {"4,4": state})["on"], states)
    assert list(found) == pytest.approx([expected[state] for state in states])


def test_memory_stays_bounded(plannings, monkeypatch):
    monkeypatch.setattr(kept, "_MOST_ENTRIES", 2**14)
    net = grid(4)
    net.marginals({"0,0": "on"})
    tracemalloc.start()
    for target, observed in product(net.variables, repeat=2):
        for _ in range(3):
            net.query(target, {observed: "on"})
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 5 * 8 * 2**14  # Keeping every plan would take over 2 MB.


def test_a_plan_too_large_to_keep_is_not_tried_again_at_every_use(plannings, monkeypatch):
    monkeypatch.setattr(kept, "_MOST_ENTRIES", 2**12)
    net = star(50, 0.9, 0.2)
    for _ in range(64):
        net.marginals({"f0": "on"})
    assert len(plannings) < 64 + 8
