import copy
import pickle
from itertools import product

import numpy as np
import pytest

import bnet
from bnet import CPT, BayesianNetwork, ModelError, NoisyMax, TooLargeError

YES_NO = ["yes", "no"]


def wide(count):
    causes = [CPT(f"c{i}", YES_NO, [0.1, 0.9]) for i in range(count)]
    effect = NoisyMax.noisy_or("e", {f"c{i}": 0.5 for i in range(count)}, leak=0.01)
    return BayesianNetwork([*causes, effect])


@pytest.mark.parametrize("seed", range(12))
def test_the_table_equals_enumerating_what_each_cause_produces(seed):
    rng = np.random.default_rng(seed)
    width, sizes = 1 + seed % 4, rng.integers(1, 4, rng.integers(4))
    effects = {f"p{i}": rng.dirichlet(np.ones(width), size) for i, size in enumerate(sizes)}
    leak = rng.dirichlet(np.ones(width))
    known = {parent: range(len(rows)) for parent, rows in effects.items()}
    node = NoisyMax("y", range(width), effects, leak, known, absent=width - 1)
    for states in product(*known.values()):
        sources = [leak, *(rows[s] for rows, s in zip(effects.values(), states, strict=True))]
        expected = np.zeros(width)
        for produced in product(range(width), repeat=len(sources)):
            expected[min(produced)] += np.array(sources)[range(len(sources)), produced].prod()
        np.testing.assert_allclose(node.table[states], expected, rtol=1e-12)
        np.testing.assert_allclose(node[states].table, expected, rtol=1e-12)


def test_noisy_or_gives_the_fever_table_of_russell_and_norvig():
    causes = {"cold": 0.4, "flu": 0.8, "malaria": 0.9}
    node = NoisyMax.noisy_or("fever", causes, parent_states={c: ["no", "yes"] for c in causes})
    np.testing.assert_allclose(node.rows[:, 0], [0, 0.9, 0.8, 0.98, 0.4, 0.94, 0.88, 0.988])


PAIRS = [("yes", "no"), (1, 0), (True, False), ("Present", "Absent"), ("T", "F"), ("ice", "no ice")]
ORDERS = [(pair[0], pair[::step]) for pair in PAIRS for step in (1, -1)]


@pytest.mark.parametrize(("present", "states"), ORDERS)
def test_noisy_or_takes_states_in_either_order(present, states):
    node = NoisyMax.noisy_or("breach", {"storm": 0.2}, leak=0.001, states=states)
    for stormy, weather in ORDERS:
        storm = CPT("storm", weather, [0.1 if each == stormy else 0.9 for each in weather])
        net = BayesianNetwork([storm, node])
        assert net.states("breach") == states
        assert net.query("breach")[present] == pytest.approx(1 - 0.999 * (1 - 0.1 * 0.2))


def test_present_names_the_state_of_the_effect_and_of_parents_like_it():
    node = NoisyMax.noisy_or("lawn", {"path": 0.2}, states=["dry", "wet"], present="wet")
    net = BayesianNetwork([CPT("path", ["wet", "dry"], [0.1, 0.9]), node])
    assert net.query("lawn")["wet"] == pytest.approx(0.02)


@pytest.mark.parametrize("states", [["severe", "yes", "no"], ["left", "right"], [0, 1, 2]])
def test_a_bare_chance_is_refused_where_the_active_state_is_unclear(states):
    with pytest.raises(ModelError, match="each active state"):
        NoisyMax.noisy_or("e", {"c": 0.5}, parent_states={"c": states})


@pytest.mark.parametrize("count", [2, 12], ids=["table", "chain"])
@pytest.mark.parametrize("states", [("none", "mild", "high"), (0, 1, 2)])
def test_graded_states_may_rise_from_the_absent_one(states, count, tmp_path):
    causes = [CPT(f"c{i}", YES_NO, [0.5, 0.5]) for i in range(count)]
    effects = {cause.variable: {"yes": [0.6, 0.3, 0.1]} for cause in causes}
    net = BayesianNetwork([*causes, NoisyMax("e", states, effects)])
    at_most = np.array([0, 0.8, 0.95, 1]) ** count
    bnet.save(net, tmp_path / "net.json")
    for twin in net, pickle.loads(pickle.dumps(net)), bnet.load(tmp_path / "net.json"):
        assert twin == net
        np.testing.assert_allclose(twin.query("e").table, np.diff(at_most))
    assert bnet.sensitivity(net, "e", states[0]).posterior == pytest.approx(at_most[1])


@pytest.mark.parametrize("present", YES_NO)
@pytest.mark.parametrize("suffix", ["json", "xdsl", "bif"])
def test_files_keep_the_direction_whatever_the_labels_say(present, suffix, tmp_path):
    node = NoisyMax.noisy_or("e", {"c": {"yes": 0.2}}, states=["no", "yes"], present=present)
    bnet.save(BayesianNetwork([CPT("c", YES_NO, [0.1, 0.9]), node]), tmp_path / f"net.{suffix}")
    assert bnet.load(tmp_path / f"net.{suffix}").query("e")[present] == pytest.approx(0.02)


def test_a_stored_node_that_names_no_absent_state_has_it_last(tmp_path):
    (tmp_path / "net.json").write_text(
        """{"format": "bnet", "version": 1, "nodes": [
        {"variable": "c", "kind": "table", "states": ["a", "b"], "rows": [[1, 0]]},
        {"variable": "e", "kind": "noisy_max", "states": ["no", "yes"], "parents": ["c"],
         "effects": [[[0.2, 0.8], [0, 1]]], "leak": [0.5, 0.5]}]}"""
    )
    net = bnet.load(tmp_path / "net.json")
    del vars(net["e"])["_is_absent_first"], vars(net["e"])["_bare"]
    assert pickle.loads(pickle.dumps(net)).query("e")["no"] == pytest.approx(1 - 0.8 * 0.5)


def test_effects_follow_each_networks_declared_order():
    node = NoisyMax.noisy_or("e", {"c": {"high": 0.75, "low": 0.25}})
    net = BayesianNetwork([CPT("c", ["none", "low", "high"], [0.2, 0.3, 0.5]), node])
    assert net["e"].effects[0].tolist() == [[0, 1], [0.25, 0.75], [0.75, 0.25]]
    turned = net.replace(CPT("c", ["high", "none", "low"], [0.5, 0.2, 0.3]))
    assert turned["e"].effects[0][:, 0].tolist() == [0.75, 0, 0.25]
    with pytest.raises(ModelError, match="no row for c='huge'"):
        net.replace(CPT("c", ["none", "low", "high", "huge"], [0.25] * 4))


def test_tiny_chances_keep_their_digits():
    node = NoisyMax.noisy_or("e", {"c": 1e-30}, leak=2e-30, parent_states={"c": YES_NO})
    np.testing.assert_allclose(node.rows[:, 0], [3e-30, 2e-30], rtol=1e-14)


def test_a_hundred_parents_need_no_table():
    node = wide(100)["e"]
    assert node[("yes",) * 3 + ("no",) * 97]["no"] == pytest.approx(0.99 / 8)
    assert "c0=yes" in repr(node)
    assert "c0=yes" in node._repr_html_()
    for twin in pickle.loads(pickle.dumps(node)), copy.deepcopy(node):
        assert twin == node
        assert hash(twin) == hash(node)
        assert not twin.leak.flags.writeable
        assert not twin.effects[0].flags.writeable
    assert node != wide(99)["e"]
    with pytest.raises(TooLargeError, match=r"2\^101 entries"):
        _ = node.rows


def test_the_table_obeys_the_memory_limit():
    with bnet.limits(memory=1000), pytest.raises(TooLargeError):
        _ = wide(8)["e"].rows


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: NoisyMax.noisy_or("e", {"c": 1.5}), "c='yes' must lie between 0 and 1"),
        (lambda: NoisyMax.noisy_or("e", {"c": "high"}), "not a number"),
        (lambda: NoisyMax.noisy_or("e", {"c": 0.5}, leak=-1), "In the leak"),
        (lambda: NoisyMax.noisy_or("e", {"c": 0.5}, states="abc"), "list of labels"),
        (lambda: NoisyMax.noisy_or("e", {"c": 0.5}, states=[1, 2, 3]), "two states"),
        (lambda: NoisyMax.noisy_or("e", {"c": {"on": 0.5}}), "'on' is not a state"),
        (lambda: NoisyMax.noisy_or("e", {"c": 0.5}, states=["dry", "wet"]), "present="),
        (lambda: NoisyMax.noisy_or("e", {"c": 0.5}, states=[1, 2]), "present="),
        (lambda: NoisyMax.noisy_or("e", {"c": 0.5}, present="wet"), "'wet' is not a state"),
        (lambda: NoisyMax.noisy_or("e", {"c": 0.5}, present="no"), "each active state"),
        (lambda: NoisyMax("e", ["mild", "none", "severe"], {}), "absent="),
        (lambda: NoisyMax("e", ["low", "medium", "high"], {}), "absent="),
        (lambda: NoisyMax("e", [1, 2, 3], {}), "absent="),
        (lambda: NoisyMax("e", [1, 2, 3], {}, absent=2), "first or last"),
        (lambda: NoisyMax("e", YES_NO, {"c": [[0.5, 0.5]] * 3}), "needs a row for each"),
        (lambda: NoisyMax("e", YES_NO, [[0.5, 0.5]]), "mapping from each parent"),
        (lambda: NoisyMax.noisy_or("e", {"c": 0.5}).rows, "Take it from a network"),
    ],
)
def test_mistakes_are_named(build, message):
    with pytest.raises((ModelError, bnet.UnknownNameError), match=message):
        BayesianNetwork([CPT("c", YES_NO, [0.5, 0.5]), build()])
