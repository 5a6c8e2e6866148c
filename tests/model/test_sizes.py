"""Short descriptions of enormous things are refused at once, and large ones keep to the limit."""

import tracemalloc

import numpy as np
import pytest

import bnet
from bnet import CPT, BayesianNetwork, GaussianCPD, MultinomialCPD, NoisyMax

BITS = {f"p{i}": [0, 1] for i in range(40)}
COINS = [CPT(name, states, [0.5, 0.5]) for name, states in BITS.items()]
LONERS = [CPT(f"one{i}", ["only"], [1]) for i in range(70)]
WIDE = range(100_000)


def text(words=("a", "b"), length=1):
    return BayesianNetwork([MultinomialCPD("text", words, {words[0]: 1}, length=length)])


def noisy(states):
    effects = {name: {1: {0: 1}} for name in BITS}
    return BayesianNetwork([*COINS, NoisyMax("e", states, effects)])


TOO_LARGE = {
    "function of 40 parents": lambda: CPT.from_function("x", [0, 1], max, BITS),
    "function with wide rows": lambda: CPT.from_function("x", WIDE, abs, {"p": WIDE}),
    "sparse rows": lambda: CPT("x", WIDE, {state: {0: 1} for state in WIDE}, ["p"]),
    "states": lambda: CPT("x", range(10**21), {0: 1}),
    "a parent's states": lambda: GaussianCPD("x", 0, 1, {"p": range(10**12)}),
    "words": lambda: text(range(10**12)),
    "Gaussian of 40 parents": lambda: GaussianCPD("x", 0, 1, BITS),
    "the same in a network": lambda: BayesianNetwork([*COINS, GaussianCPD("x", 0, 1, list(BITS))]),
    "noisy effects": lambda: NoisyMax("e", WIDE, {"p": {1: {1: 1}}}, None, {"p": WIDE}),
    "noisy links": lambda: noisy(range(5000)).query("e"),
    "explanations": lambda: bnet.top_explanations(BayesianNetwork(COINS), k=10**21),
    "sampled texts": lambda: text(range(1000), length=1000).sample(10**7),
    "rows of nothing": lambda: BayesianNetwork([]).sample(10**21),
    "rows": lambda: text().sample(10**400),
    "samples": lambda: bnet.approximate(BayesianNetwork(COINS), "p0", samples=10**400),
}


@pytest.mark.parametrize("case", TOO_LARGE)
def test_what_cannot_fit_is_refused(case):
    with bnet.limits(memory=2**30), pytest.raises(bnet.TooLargeError):
        TOO_LARGE[case]()


def test_no_limit_allows_more_than_can_be_addressed():
    with bnet.limits(memory=np.inf), pytest.raises(bnet.TooLargeError):
        BayesianNetwork(COINS).sample(10**21)


def test_a_huge_k_lists_all_explanations_where_they_are_few():
    assert len(bnet.top_explanations(BayesianNetwork([*LONERS, *COINS[:3]]), k=10**21)) == 8


def test_a_text_is_sampled_up_to_the_longest_that_can_be_counted():
    assert text(length=10**15).sample(1)["text"][0] == {"a": 10**15}
    with pytest.raises(bnet.ModelError, match="length of 'text'"):
        text(length=10**21).sample(1)


def test_numbers_beyond_doubles_are_named():
    net = BayesianNetwork(COINS[:2])
    with pytest.raises(bnet.ModelError, match="finite loss"):
        bnet.decide(net, "p0", {"act": [10**400, 0]})
    with pytest.raises(bnet.ModelError, match="cost of 'p1'"):
        bnet.value_of_information(net, "p0", costs={"p1": 10**400})


def test_parents_with_one_state_may_outnumber_an_arrays_axes():
    parents = [node.variable for node in (*LONERS, COINS[0])]
    counts = MultinomialCPD("text", ["a", "b"], [[0.2, 0.8], [0.6, 0.4]], parents)
    net = BayesianNetwork([*LONERS, COINS[0], counts, GaussianCPD("x", [0, 2], 1, parents)])
    evidence = {"text": {"a": 1}}
    assert net.query("text")["a"] == net.marginals()["text"]["a"] == pytest.approx(0.4)
    assert net.query("x", evidence).mean == pytest.approx(1.5)
    assert net.plan("text").operations < 1000
    assert net.sample(3, evidence).shape == (3, 73)
    assert net.predict_proba({"x": [1.0]}, "p0")[1][0] == pytest.approx(0.5)
    assert bnet.influence(net, "p0", evidence)["text"].weight == pytest.approx(np.log2(3))
    with pytest.raises(bnet.ModelError, match="1 to 64 variables"):
        bnet.approximate(net, parents)


def test_the_value_of_information_on_many_states_keeps_to_the_limit():
    count = 1024
    parity = CPT("parity", [0, 1], np.eye(2)[np.arange(count) % 2], ["t"])
    net = BayesianNetwork([CPT("t", range(count), np.full(count, 1 / count)), parity])
    guess = {"even": np.arange(count) % 2, "odd": 1 - np.arange(count) % 2}
    with bnet._jit.forced("compiled"), bnet.limits(memory=2**21):
        saved = bnet.value_of_information(net, "t", loss=guess)
        tracemalloc.start()
        bits = bnet.value_of_information(net, "t")
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert peak < 2**21
    assert (bits["parity"].value, bits.perfect) == pytest.approx((1, 10))
    assert (saved["parity"].value, saved.perfect) == pytest.approx((0.5, 0.5))
