"""Plans that are reordered, split, sliced and shared between threads, against NumPy's einsum."""

import json
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import bnet
from bnet import CPT, BayesianNetwork, NoisyMax, TooLargeError, _jit, limits
from bnet.engine import costs
from bnet.engine.large.improve_order import Improver
from tests.networks import ON_OFF, grid, joint_table, random_network
from tests.processes import ctrl_c_after


@pytest.fixture(autouse=True)
def compiled():
    with _jit.forced("compiled"):
        yield


def dense_case(seed, zeros):
    """A densely linked network, a finding that is possible, and the joint given the finding."""
    net = random_network(seed, size=18, zeros=zeros, states=(2, 2, 2, 3), most_parents=8)
    joint = joint_table(net)
    axis = net.variables.index("v17")
    state = np.einsum(joint, range(18), [axis]).argmax()
    np.moveaxis(joint, axis, 0)[np.arange(joint.shape[axis]) != state] = 0
    return net, {"v17": net.states("v17")[state]}, joint


def check_every_task(net, evidence, joint):
    def posterior(*names):
        return np.einsum(joint, range(18), [net.variables.index(v) for v in names]) / joint.sum()

    assert net.probability(evidence) == pytest.approx(joint.sum(), rel=1e-10)
    for name, found in net.marginals(evidence).items():
        np.testing.assert_allclose(found.table, posterior(name), rtol=1e-10)
    pair = ["v16", "v2"]
    np.testing.assert_allclose(net.query(pair, evidence).table, posterior(*pair), rtol=1e-10)
    best = net.map_query(None, evidence)
    position = tuple(net.states(v).index({**best, **evidence}[v]) for v in net.variables)
    assert joint[position] == pytest.approx(joint.max(), rel=1e-10)
    assert np.exp(best.log_joint) == pytest.approx(joint.max(), rel=1e-10)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("zeros", [0, 0.5])
@pytest.mark.parametrize("route", ["whole", "sliced", "shared", "matrices"])
def test_dense_networks(seed, zeros, route, monkeypatch):
    net, evidence, joint = dense_case(seed, zeros)
    memory = net.plan(["v16", "v2"], evidence).memory / 4 if route == "sliced" else None
    if route == "matrices":
        monkeypatch.setattr(costs, "STEPPED", 0)
        monkeypatch.setattr(costs, "MATRIX_STEP", 1)
        monkeypatch.setattr(costs, "MATRIX_REUSE", 0)
    if route == "shared":
        monkeypatch.setattr(costs, "STEPPED", 0)
        monkeypatch.setattr(costs, "LONG", 0)
        monkeypatch.setattr(costs, "SHARED_STEP", 200)
        monkeypatch.setattr(costs, "STRETCH", 2000)
    with limits(memory=memory and max(memory, 6000), threads=3):
        check_every_task(net, evidence, joint)


def test_a_quarter_of_the_memory_gives_the_same_answer_inside_the_limit():
    net = grid(16)
    whole = net.plan("15,15")
    expected = net.query("15,15").table
    net = grid(16)
    net.query("0,0")
    with limits(memory=whole.memory / 4):
        assert net.plan("15,15").conditioned
        tracemalloc.start()
        found = net.query("15,15").table
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert not whole.conditioned
    assert peak <= whole.memory / 4
    np.testing.assert_allclose(found, expected, rtol=1e-12)


def test_limits_refuse_and_then_lift():
    net = grid(8)
    net.query("7,7"), net.marginals()  # An answer that is known is refused all the same.
    with limits(operations=100), pytest.raises(TooLargeError, match=r"limits are 1e\+02"):
        net.query("7,7")
    with limits(memory=64), pytest.raises(TooLargeError, match="64 bytes"):
        net.marginals()
    assert net.query("7,7").table.sum() == pytest.approx(1)
    with pytest.raises(bnet.ModelError, match="memory"), limits(memory=0):
        pass


def test_infinite_limits_still_refuse_what_cannot_run():
    with limits(operations=np.inf, memory=np.inf), pytest.raises(TooLargeError, match=r"2\^60"):
        grid(70).query("69,69")
    with limits(operations=np.inf), pytest.raises(TooLargeError, match=r"2\^60"):
        grid(70).query("69,69")
    with limits(operations=np.inf, memory=64), pytest.raises(TooLargeError, match="64 bytes"):
        grid(3).query("2,2")


def test_marginals_split_where_one_plan_is_hopeless():
    """A child for every pair of 70 roots links them all."""
    priors = np.linspace(0.1, 0.9, 70)
    both = [[1, 0], [0.25, 0.75], [0.25, 0.75], [0.25, 0.75]]
    pairs = [(i, j) for i in range(70) for j in range(i)]
    net = BayesianNetwork(
        [CPT(f"r{i}", ON_OFF, [p, 1 - p]) for i, p in enumerate(priors)]
        + [CPT(f"{i},{j}", ON_OFF, both, [f"r{i}", f"r{j}"]) for i, j in pairs]
    )
    found = net.marginals({"r0": "on"})
    priors[0] = 1
    expected = [0.25 + 0.75 * priors[i] * priors[j] for i, j in pairs]
    np.testing.assert_allclose([found[f"{i},{j}"]["on"] for i, j in pairs], expected, rtol=1e-12)


@pytest.mark.parametrize("place", [1500, 2000])
def test_one_hopeless_marginal_is_met_before_the_easy_ones_are_planned(place, monkeypatch):
    rows = [[0.9, 0.1], [0.2, 0.8]]
    parents = [f"{i % 12},{i % 59}" for i in range(2000)]
    parents.insert(place, "59,59")
    leaves = [CPT(f"leaf{i}", ON_OFF, rows, [parent]) for i, parent in enumerate(parents)]
    plans, plan_for = [], Improver.plan_for
    monkeypatch.setattr(Improver, "plan_for", lambda *each: plans.append(1) or plan_for(*each))
    with pytest.raises(TooLargeError):
        BayesianNetwork([*grid(60).nodes, *leaves]).marginals()
    assert len(plans) < 40


def test_findings_pass_through_deterministic_tables():
    """In a grid of AND gates, one finding at the end fixes everything."""
    gates = {1: [[1, 0], [0, 1]], 2: [[1, 0], [0, 1], [0, 1], [0, 1]], 0: [0.5, 0.5]}
    net = BayesianNetwork(
        CPT(node.variable, ON_OFF, gates[len(node.parents)], node.parents)
        for node in grid(45).nodes
    )
    assert net.query("0,0", {"44,44": "on"})["on"] == 1
    with pytest.raises(bnet.ImpossibleEvidenceError):
        net.marginals({"44,44": "on", "20,20": "off"})


def test_a_noisy_or_with_forty_causes():
    priors, links = np.linspace(0.01, 0.2, 40), np.linspace(0.9, 0.1, 40)
    causes = [CPT(f"c{i}", ON_OFF, [p, 1 - p]) for i, p in enumerate(priors)]
    effects = {f"c{i}": [[link, 1 - link], [0, 1]] for i, link in enumerate(links)}
    net = BayesianNetwork([*causes, NoisyMax("effect", ON_OFF, effects, [0.05, 0.95])])
    absent = 0.95 * np.prod(1 - priors * links)
    assert net.query("effect")["off"] == pytest.approx(absent, rel=1e-12)
    expected = priors * (1 - absent * (1 - links) / (1 - priors * links)) / (1 - absent)
    found = net.marginals({"effect": "on"})
    np.testing.assert_allclose([found[f"c{i}"]["on"] for i in range(40)], expected, rtol=1e-12)


def test_a_chained_noisy_max_equals_its_full_table():
    random = np.random.default_rng(0)
    causes = [CPT(f"c{i}", ["lo", "mid", "hi"], random.dirichlet([1] * 3)) for i in range(6)]
    effects = {cause.variable: random.dirichlet([1] * 3, 3) for cause in causes}
    node = NoisyMax("effect", [2, 1, 0], effects, [0.1, 0.2, 0.7])
    net = BayesianNetwork([*causes, node])
    joint = joint_table(net)[..., 1]
    found = net.query([cause.variable for cause in causes], {"effect": 1})
    np.testing.assert_allclose(found.table, joint / joint.sum(), rtol=1e-12)
    assert np.exp(net.map_query(None, {"effect": 1}).log_joint) == pytest.approx(joint.max())


def test_ctrl_c_stops_a_long_run_and_the_network_still_answers():
    net = grid(21)
    with limits(operations=1e15, memory=2**22), ctrl_c_after(1), pytest.raises(KeyboardInterrupt):
        net.query("20,20")
    assert net.query("1,1")["on"] == pytest.approx(0.519)


def test_every_process_settles_on_the_same_plan():
    code = "from tests.networks import grid; print(grid(11).plan('10,10').steps)"
    plans = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": s}
        )
        for s in "12"
    }
    assert {plan.decode().strip() for plan in plans} == {str(grid(11).plan("10,10").steps)}


def test_the_hard_instances(data_folder):
    paths = sorted(data_folder.glob("hard/*.uai"))
    assert paths
    for path in paths:
        net, evidence = bnet.load(path), bnet.load_evidence(f"{path}.evid")
        expected = json.loads(path.with_suffix(".json").read_text())
        assert net.log_probability(evidence) == pytest.approx(expected["log_probability"], abs=1e-8)
        with limits(memory=4e9):
            found = net.marginals(evidence)
        for name, row in expected["marginals"].items():
            np.testing.assert_allclose(found[name].table, row, rtol=0, atol=1e-8)
