"""Explanations by integer programming, against enumeration, closed forms and toulbar2."""

import json
from itertools import product

import numpy as np
import pytest

import bnet
from bnet import CPT, BayesianNetwork, Likelihood, NoisyMax, OneOf
from bnet.engine import costs
from bnet.engine.large import integer_program
from bnet.engine.large.integer_program import Program
from tests.networks import ON_OFF, grid, joint_table, random_network
from tests.processes import run


@pytest.fixture
def programs(monkeypatch):
    """Sends every explanation to the solver, and counts what it is asked for."""
    for name, cost in {"LIGHT": -1, "PROGRAM": 1e-9, "PROGRAM_ENTRY": 0}.items():
        monkeypatch.setattr(costs, name, cost)
    asked, next_best = [], Program.next_best

    def counting(program, deadline, _):
        asked.append(1)
        return next_best(program, deadline, np.inf)

    monkeypatch.setattr(Program, "next_best", counting)
    return asked


def check_ranking(net, evidence, weighed, most=3):
    if not weighed.any():
        with pytest.raises(bnet.ImpossibleEvidenceError):
            net.map_query(None, evidence)
        return
    expected = np.sort(weighed[weighed > 0])[::-1][:most]
    found = bnet.top_explanations(net, evidence, most)
    np.testing.assert_allclose([np.exp(each.log_joint) for each in found], expected, rtol=1e-9)
    for each, joint in zip(found, expected, strict=True):
        position = tuple(net.states(v).index({**evidence, **each}[v]) for v in net.variables)
        assert weighed[position] == pytest.approx(joint, rel=1e-9)


def weighed_by(net, weights):
    joint = joint_table(net)
    for name, each in weights.items():
        axes = range(joint.ndim)
        joint = np.einsum(joint, axes, each, [net.variables.index(name)], axes)
    return joint


@pytest.mark.parametrize("seed", range(20))
def test_random_networks_with_every_kind_of_finding(seed, programs):
    net, random = random_network(seed, size=8, zeros=0.3 * (seed % 3)), np.random.default_rng(seed)
    hard, some, soft = random.permutation(net.variables)[:3].tolist()
    weights = {name: np.zeros(len(net.states(name))) for name in (hard, some)}
    weights[hard][-1] = weights[some][:2] = 1
    weights[soft] = 3 * random.random(len(net.states(soft)))
    evidence = {
        hard: net.states(hard)[-1],
        some: OneOf(*net.states(some)[:2]),
        soft: Likelihood(dict(zip(net.states(soft), weights[soft], strict=True))),
    }
    weighed = weighed_by(net, weights)
    check_ranking(net, evidence, weighed)
    assert programs or not weighed.any()


@pytest.mark.parametrize("seed", range(24))
def test_noisy_max_nodes(seed, programs):
    random = np.random.default_rng(seed)
    causes = [CPT(f"c{i}", ["a", "b", "c"], random.dirichlet([1] * 3)) for i in range(5)]

    def row():
        """Often certain, or with a zero."""
        weights = random.random(3) * (random.random(3) < 0.6)
        return weights / weights.sum() if weights.any() else np.eye(3)[2]

    def noisy(name):
        effects = {cause.variable: [row(), row(), [0, 0, 1]] for cause in causes}
        leak = row() if seed % 2 else [0, 0, 1]
        if seed % 3:
            return NoisyMax(name, ["severe", "mild", "none"], effects, leak)
        effects = {cause: np.flip(rows, 1) for cause, rows in effects.items()}
        return NoisyMax(name, ["none", "mild", "severe"], effects, leak[::-1])

    test = CPT("test", ON_OFF, random.dirichlet([0.3, 0.3], 3), ["hidden"])
    net = BayesianNetwork([*causes, noisy("seen"), noisy("hidden"), test])
    state = int(random.integers(3))
    evidence = {"seen": net.states("seen")[state], "test": "on"}
    weighed = weighed_by(net, {"seen": np.eye(3)[state], "test": np.eye(2)[0]})
    check_ranking(net, evidence, weighed)
    assert programs or not weighed.any()


def test_the_causes_of_a_noisy_or_with_sixty_parents():
    """Two groups of causes that are alike, so that only their numbers need enumerating."""
    groups, leak = [(0.45, 0.02), (0.001, 0.9)], 1e-4  # each with a prior and a strength
    causes = [CPT(f"c{i}", ON_OFF, [groups[i % 2][0], 1 - groups[i % 2][0]]) for i in range(60)]
    strengths = {f"c{i}": groups[i % 2][1] for i in range(60)}
    net = BayesianNetwork([*causes, NoisyMax.noisy_or("effect", strengths, leak=leak)])

    def joint(*counts):
        pairs = list(zip(counts, groups, strict=True))
        prior = np.prod([p**count * (1 - p) ** (30 - count) for count, (p, _) in pairs])
        return prior * (1 - (1 - leak) * np.prod([(1 - s) ** count for count, (_, s) in pairs]))

    counts = max(product(range(31), repeat=2), key=lambda counts: joint(*counts))
    best = net.map_query(None, {"effect": "yes"})
    assert counts[0] > 1
    assert best.log_joint == pytest.approx(np.log(joint(*counts)), abs=1e-9)
    assert sum(state == "on" for state in best.values()) == sum(counts)


def tangled(size):
    random, nodes = np.random.default_rng(0), []
    for child in range(size):
        parents = random.permutation(child)[:4].tolist()
        nodes.append(CPT(child, ON_OFF, random.dirichlet([1, 1], 2 ** len(parents)), parents))
    return BayesianNetwork(nodes)


def test_an_unproved_explanation_comes_with_its_error(monkeypatch):
    solve = Program._solve
    monkeypatch.setattr(Program, "_solve", lambda self, deadline, _: solve(self, deadline, 1))
    net = tangled(110)
    with bnet.limits(memory=2**24), pytest.raises(bnet.UnprovedError, match="not proved") as error:
        net.map_query()
    best = error.value.best
    assert best.log_joint == pytest.approx(net.log_probability(best))
    assert best.log_joint < error.value.log_bound < 0


def test_ties_fall_alike_in_every_process():
    code = """
    import bnet
    from tests.networks import grid
    rows = [[0.7, 0.3], [0.3, 0.7], [0.3, 0.7], [0.7, 0.3]]
    net = bnet.BayesianNetwork(
        bnet.CPT(n.variable, n.states, rows[: len(n.rows)] if n.parents else [0.5, 0.5], n.parents)
        for n in grid(32).nodes
    )
    best = net.map_query()
    print(f"{best.log_joint:.6g}", *best.values())
    """
    printed = {run(code, PYTHONHASHSEED=seed)[0] for seed in (1, 2)}
    assert len(printed) == 1
    assert f"{np.log(0.5) + 1023 * np.log(0.7):.6g}" in printed.pop()


def test_a_child_process_gives_the_same_explanations_and_ties(programs, monkeypatch):
    rows = [[0.7, 0.3], [0.3, 0.7], [0.3, 0.7], [0.7, 0.3]]
    nodes = [
        CPT(n.variable, n.states, rows[: len(n.rows)] if n.parents else [0.5, 0.5], n.parents)
        for n in grid(4).nodes
    ]
    found = []
    for seconds in 60, 0:
        monkeypatch.setattr(integer_program, "_THREAD_SECONDS", seconds)
        found.append([dict(each) for each in bnet.top_explanations(BayesianNetwork(nodes), {}, 2)])
    assert len(programs) == 4
    assert found[0] == found[1]


def test_ctrl_c_ends_a_long_solve():
    code = """
    import _thread, threading, bnet
    from bnet import processes
    from tests.engine.test_integer_program import tangled

    children, start = [], processes.start_python

    def start_and_interrupt(code):
        children.append(start(code))
        threading.Timer(1, _thread.interrupt_main).start()
        return children[-1]

    processes.start_python = start_and_interrupt
    try:
        with bnet.limits(memory=2**26, compile=False):
            tangled(200).map_query()
    except KeyboardInterrupt:
        threads = [each for each in threading.enumerate() if each.name == "bnet"]
        for each in threads:
            each.join(20)
        print([bool(each.poll()) for each in children], any(each.is_alive() for each in threads))
    """
    assert run(code) == ("[True] False", "")


def test_the_wide_instances(data_folder):
    for name, expected in json.loads((data_folder / "wide" / "expected.json").read_text()).items():
        net = bnet.load(data_folder / "wide" / f"{name}.uai.gz")
        evidence = bnet.load_evidence(data_folder / "wide" / f"{name}.uai.evid")
        best = net.map_query(None, evidence)
        assert best.log_joint == pytest.approx(expected["log_joint"], abs=1e-7)
        assert net.log_probability(evidence | dict(best)) == pytest.approx(best.log_joint)
