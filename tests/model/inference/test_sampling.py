import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import bnet
from bnet import CPT, BayesianNetwork, GaussianCPD, MultinomialCPD, NoisyMax
from tests.model.inference.gaussian.hybrids import (
    discrete_part,
    enumerated,
    gaussian_names,
    random_evidence,
    random_hybrid,
)
from tests.networks import chain, gear, joint_table, lamp, random_network, star


def assert_drawn_from(frame, names, table):
    """No cell's count is in a tail of its binomial that one run in a million would reach."""
    counts = np.zeros(table.shape)
    np.add.at(counts, tuple(frame[name].cat.codes for name in names), 1)
    low, high = binom.interval(1 - 1e-6, len(frame), np.clip(table, 0, 1))
    assert ((low <= counts) & (counts <= high)).all()
    assert not counts[table == 0].any()


@pytest.mark.parametrize("seed", range(10))
def test_forward_samples_follow_the_joint_table(seed):
    net = random_network(seed, 4, states=(1, 2, 3, 9, 13))
    assert_drawn_from(net.sample(40_000, seed=seed), net.variables, joint_table(net))


@pytest.mark.parametrize("seed", range(12))
def test_posterior_samples_follow_the_conditioned_joint_table(seed, tier):
    net = random_network(seed, 5)
    table, case = joint_table(net), net.sample(1, seed=seed).iloc[0]
    hard, soft = net.variables[:2]
    weights = np.arange(1.0, len(net.states(soft)) + 1)
    evidence = {
        hard: case[hard],
        soft: bnet.Likelihood(dict(zip(net.states(soft), weights, strict=True))),
    }
    table = np.einsum("a,b,ab...->ab...", np.array(net.states(hard)) == case[hard], weights, table)
    frame = net.sample(1000 if tier == "plain" else 40_000, evidence, seed=seed)
    assert_drawn_from(frame, net.variables, table / table.sum())


def test_evidence_that_underflows_is_sampled_exactly():
    evidence = {f"f{i}": "on" if i < 200 else "off" for i in range(400)}
    frame = star(400, 0.999, 0.001).sample(3000, evidence, seed=0)
    assert_drawn_from(frame, ["K"], np.array([0.3, 0.7]))
    assert set(frame["f399"]) == {"off"}


def test_a_sample_is_the_same_in_both_tiers_and_on_any_threads():
    frames = []
    for tier, threads in [("plain", 1), ("compiled", 3)]:
        with bnet._jit.forced(tier), bnet.limits(threads=threads):
            frames.append(
                [
                    lamp().sample(200, {"Moth": "yes"}, seed=4),
                    random_hybrid(1).sample(70_000, seed=4),
                ]
            )
    for one, other in zip(*frames, strict=True):
        pd.testing.assert_frame_equal(one, other, check_exact=True)


def test_a_seed_gives_the_same_frame_in_every_process():
    code = "from tests.networks import lamp; print(lamp().sample(50, seed=1).to_json())"
    environment = os.environ | {"PYTHONHASHSEED": "17"}
    text = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert text.strip() == lamp().sample(50, seed=1).to_json()
    assert not lamp().sample(50, seed=1).equals(lamp().sample(50, seed=2))


def test_the_global_generator_is_left_alone():
    before = np.random.get_state()
    lamp().sample(50)
    np.testing.assert_equal(np.random.get_state(), before)


def test_blocks_of_a_long_sample_do_not_repeat():
    values = BayesianNetwork([GaussianCPD("x", 0, 1)]).sample(100_000, seed=0)["x"]
    assert values.is_unique


@pytest.mark.parametrize(
    "evidence", [{"Moth": "yess"}, {"Moth": 1}, {"Moth": True}, {"Coin": "edge"}, {"Mouth": "yes"}]
)
def test_unknown_names_are_refused(evidence):
    with pytest.raises(bnet.UnknownNameError):
        lamp().sample(5, evidence)


@pytest.mark.parametrize("rows", [0, 5])
def test_impossible_evidence_is_refused(rows):
    with pytest.raises(bnet.ImpossibleEvidenceError, match="Mains='off', Lamp='on'"):
        lamp().sample(rows, {"Mains": "off", "Lamp": "on"})


@pytest.mark.parametrize(("states", "state", "high"), [((1, 2, 3), 1, 0.1), ((2, 0, 1), 0, 0.4)])
def test_integer_states_are_names(states, state, high):
    frame = gear(states).sample(5000, {"Gear": state}, seed=0)
    assert set(frame["Gear"]) == {state}
    assert tuple(frame["Gear"].cat.categories) == states
    assert_drawn_from(frame, ["Noise"], np.array([high, 1 - high]))


def test_booleans_and_integers_stay_apart():
    net = BayesianNetwork([CPT("a", [True, False], [1, 0]), CPT("b", [1, 0], [1, 0])])
    assert repr(net.sample(1).to_dict("records")) == "[{'a': True, 'b': 1}]"


@pytest.mark.parametrize(
    "arguments", [{"rows": -1}, {"rows": 2.5}, {"rows": "9"}, {"rows": 1, "seed": -1}]
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(bnet.ModelError, match=list(arguments)[-1]):
        lamp().sample(**arguments)


def test_sizes_from_none_to_too_many():
    assert lamp().sample(0).shape == (0, 4)
    assert chain(3000).sample(2).shape == (2, 3000)
    with pytest.raises(bnet.TooLargeError, match="in parts"):
        lamp().sample(1e15)


def test_forty_causes_need_no_table():
    causes = [CPT(f"c{i}", ["yes", "no"], [0.1, 0.9]) for i in range(40)]
    effect = NoisyMax.noisy_or("e", {cause.variable: 0.2 for cause in causes}, leak=0.05)
    net, absent = BayesianNetwork([effect, *causes]), 0.95 * 0.98**40
    assert_drawn_from(net.sample(20_000, seed=0), ["e"], np.array([1 - absent, absent]))
    frame = net.sample(20_000, {"e": "no"}, seed=0)
    assert_drawn_from(frame, ["c7"], np.array([0.08, 0.9]) / 0.98)


@pytest.mark.parametrize("seed", range(12))
def test_hybrid_samples_have_the_exact_moments(seed):
    net, rows = random_hybrid(seed), 40_000
    evidence = random_evidence(net, seed) if seed % 4 else {}
    exact, frame = enumerated(net, evidence), net.sample(rows, evidence, seed=seed)
    assert_drawn_from(frame, discrete_part(net).variables, exact.weights)
    centred = frame[gaussian_names(net)].to_numpy() - exact.mean
    products = centred[:, :, None] * centred[:, None]
    for values, expected in [(centred, 0), (products, exact.covariance)]:
        assert (abs(values.mean(0) - expected) <= 5 * values.std(0) / rows**0.5 + 1e-9).all()


@pytest.mark.parametrize("length", [2, 50])
def test_texts_are_counts_of_words(length):
    text = MultinomialCPD("t", list("abc"), [[0.7, 0.3, 0], [0.1, 0.2, 0.7]], ["k"], length=length)
    net = BayesianNetwork([CPT("k", [0, 1], [0.5, 0.5]), text])
    frame = net.sample(4000, seed=0)
    counts = pd.DataFrame(frame["t"].tolist()).fillna(0)[list("abc")]
    assert (counts.sum(axis=1) == length).all()
    shares = counts.groupby(frame["k"], observed=True).mean() / length
    np.testing.assert_allclose(shares, text.rows, atol=0.03)
    given = net.sample(4000, {"t": {"a": 1}}, seed=0)
    assert given["t"][9] == {"a": 1}
    assert_drawn_from(given, ["k"], np.array([7 / 8, 1 / 8]))


def test_values_that_overflow_are_refused():
    nodes = [GaussianCPD("x", 1e200, 1), GaussianCPD("y", 0, 1, coefficients={"x": 1e200})]
    with pytest.raises(bnet.ModelError, match="'y' are beyond"):
        BayesianNetwork(nodes).sample(3)
