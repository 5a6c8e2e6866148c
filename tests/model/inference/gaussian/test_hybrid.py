"""Questions about networks with Gaussian and count nodes, through the public interface."""

import pickle
from decimal import Decimal
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multinomial, norm

import bnet
from bnet import CPT, BayesianNetwork, GaussianCPD, MultinomialCPD
from tests.model.inference.gaussian.hybrids import (
    discrete_part,
    enumerated,
    gaussian_names,
    random_evidence,
    random_hybrid,
)

K = CPT("k", ["a", "b"], [0.3, 0.7])
TEXT = MultinomialCPD("text", ["u", "v", "w"], [[0.5, 0.5, 0], [0.2, 0.3, 0.5]], ["k"])
X = GaussianCPD("x", [0, 2], [1, 3], ["k"])
SMALL = BayesianNetwork([K, X, GaussianCPD("y", 1, 2, coefficients={"x": 3}), TEXT])


def case(seed):
    net = random_hybrid(seed, discrete=4)
    evidence = random_evidence(net, seed)
    return net, evidence, enumerated(net, evidence)


def summed(net, exact, variables):
    axes = list(map(discrete_part(net).variables.index, variables))
    return np.einsum(exact.weights, range(exact.weights.ndim), axes)


@pytest.mark.parametrize("seed", range(25))
def test_single_posteriors_and_marginals_match_enumeration(seed, tier):
    net, evidence, exact = case(seed)
    assert net.log_probability(evidence) == pytest.approx(exact.log_probability, abs=1e-9)
    marginals = net.marginals(evidence)
    assert list(marginals) == list(net.variables)
    for variable in discrete_part(net):
        for answer in (net.query(variable, evidence), marginals[variable]):
            assert_allclose(answer.table, summed(net, exact, [variable]), atol=1e-9)
    for at, variable in enumerate(gaussian_names(net)):
        for answer in (net.query(variable, evidence), marginals[variable]):
            expected = exact.mean[at], exact.covariance[at, at]
            assert_allclose((answer.mean, answer.variance), expected, atol=1e-9)
            if variable not in evidence:
                parts = norm.pdf(0.3, exact.means[:, at], exact.covariances[:, at, at] ** 0.5)
                assert_allclose(answer.density(0.3), exact.weights.ravel() @ parts, rtol=1e-9)


@pytest.mark.parametrize("seed", range(25, 50))
def test_joint_posteriors_and_map_match_enumeration(seed, tier):
    net, evidence, exact = case(seed)
    rng = np.random.default_rng(seed)
    chosen = rng.permutation(7)[: rng.integers(2, 8)]
    joint = net.query([gaussian_names(net)[at] for at in chosen], evidence)
    assert_allclose(joint.mean, exact.mean[chosen], atol=1e-9)
    assert_allclose(joint.covariance, exact.covariance[np.ix_(chosen, chosen)], atol=1e-9)
    pair = ["v2", "v0"]
    assert_allclose(net.query(pair, evidence).table, summed(net, exact, pair), atol=1e-9)
    free = [variable for variable in discrete_part(net) if variable not in evidence]
    for asked, variables in [(pair, pair), (None, free)]:
        best, table = net.map_query(asked, evidence), summed(net, exact, variables)
        assert set(best) == set(variables)
        assert_allclose(best.probability, table.max())
        assert_allclose(table[tuple(net.states(v).index(best[v]) for v in variables)], table.max())
        assert_allclose(best.log_joint, np.log(table.max()) + exact.log_probability, atol=1e-9)


def test_soft_evidence_weighs_the_components():
    x = SMALL.query("x", {"k": bnet.Likelihood({"a": 7, "b": 1})})
    assert_allclose(x.weights, [0.75, 0.25])
    assert SMALL.query("x", {"k": bnet.NoneOf("a")}).means.tolist() == [2]


def test_counts_are_evidence():
    evidence = {"text": {"v": 2, "u": np.int64(1), "w": 0}, "x": 0.5}
    joint = K.table * multinomial.pmf([1, 2, 0], 3, TEXT.rows) * norm.pdf(0.5, [0, 2], [1, 3])
    assert_allclose(SMALL.probability(evidence), joint.sum())
    assert_allclose(SMALL.probability({**evidence, "k": "b"}), joint[1])
    assert_allclose(SMALL.query("k", evidence).table, joint / joint.sum())
    assert SMALL.map_query(["k"], evidence)["k"] == "a"
    assert SMALL.probability({"text": {}}) == pytest.approx(1)
    for word in (SMALL.query("text", evidence), SMALL.marginals(evidence)["text"]):
        assert_allclose(word.table, joint @ TEXT.rows / joint.sum())


def test_counts_with_several_parents_in_any_order():
    rows = np.random.default_rng(0).dirichlet([1, 1], (3, 2))
    j = CPT("j", [1, 2, 3], [0.2, 0.3, 0.5])
    net = BayesianNetwork([K, j, MultinomialCPD("text", ["u", "v"], rows, ["j", "k"])])
    joint = np.outer(j.table, K.table) * rows[..., 0] ** 2
    assert_allclose(net.query(["j", "k"], {"text": {"u": 2}}).table, joint / joint.sum())
    assert_allclose(net.probability({"text": {"u": 2}, "j": 3}), joint[2].sum())
    assert_allclose(net.query("text", {"k": "b"}).table, j.table @ rows[:, 1])
    assert_allclose(net.marginals()["text"].table, j.table @ (K.table @ rows))


@pytest.mark.parametrize("value", [2, np.float32(2), np.int8(2), Decimal(2), Fraction(2)])
def test_any_kind_of_number_is_a_value(value):
    assert SMALL.query("y", {"x": value}).mean == pytest.approx(7)


def test_impossible_counts():
    evidence = {"text": {"w": 1}, "k": "a", "x": 1}
    assert SMALL.probability(evidence) == 0
    for ask in (SMALL.marginals, lambda e: SMALL.query("y", e), lambda e: SMALL.map_query(None, e)):
        with pytest.raises(bnet.ImpossibleEvidenceError, match="text"):
            ask(evidence)


def test_an_intervention_cuts_the_parents():
    fixed = SMALL.do({"x": 5})
    assert (fixed.query("y").mean, fixed.query("y").std) == pytest.approx((16, 2))
    assert (fixed.query("x").mean, fixed.marginals()["x"].std) == (5, 0)
    assert_allclose(fixed.query("k", {"y": 30}).table, K.table)
    assert_allclose(fixed.probability({"x": 5, "y": 15}), norm.pdf(15, 16, 2))
    assert fixed.probability({"x": 4}) == 0
    with pytest.raises(bnet.ImpossibleEvidenceError, match="x=4"):
        fixed.query("y", {"x": 4})
    assert SMALL.do({"k": "b"}).query("x").means.tolist() == [2]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: SMALL.query("k", {"x": "tall"}), "'x'.*finite number.*'tall'"),
        (lambda: SMALL.query("k", {"x": np.inf}), "finite number"),
        (lambda: SMALL.query("k", {"x": 10**400}), "finite number"),
        (lambda: SMALL.query("k", {"x": 1j}), "finite number"),
        (lambda: SMALL.query("k", {"x": bnet.OneOf(1, 2)}), "finite number"),
        (lambda: SMALL.query("k", {"text": "u v"}), "mapping from word to count"),
        (lambda: SMALL.query("k", {"text": {"u": -1}}), "count of 'u'"),
        (lambda: SMALL.query("k", {"text": {"U": 1}}), "Did you mean 'u'"),
        (lambda: SMALL.query("k", {"xx": 1}), "Did you mean 'x'"),
        (lambda: SMALL.query("Y"), "Did you mean 'y'"),
        (lambda: SMALL.query(["x", "x"]), "twice"),
        (lambda: SMALL.query(["k", "x"]), "separately"),
        (lambda: SMALL.query(["text", "x"]), "separately"),
        (lambda: SMALL.map_query(["x"]), "'x' is a GaussianCPD"),
        (lambda: SMALL.do({"text": {"u": 1}}), "MultinomialCPD"),
        (lambda: SMALL.do({"x": "tall"}), "finite number"),
        (
            lambda: SMALL.replace(GaussianCPD("y", 0, 1, (), {"text": 1})).query("y"),
            "cannot have the parent 'text'",
        ),
    ],
)
def test_errors_name_the_cause(ask, message):
    with pytest.raises(bnet.BnetError, match=message):
        ask()


def switched_chain(size):
    switches = [CPT(f"s{i}", [0, 1], [0.5, 0.5]) for i in range(size)]
    steps = [GaussianCPD(i, [0, 1], 1, f"s{i}", {i - 1: 1} if i else {}) for i in range(size)]
    return BayesianNetwork(switches + steps)


@pytest.mark.parametrize("size", [40, 2000])
def test_a_group_with_too_many_discrete_parents_is_refused(size):
    net = switched_chain(size)
    with pytest.raises(bnet.TooLargeError, match="discrete parents: 's0', 's1'"):
        net.query("s0", {size - 1: 3})
    assert net.query(1).mean == pytest.approx(1)
    assert net.query(size - 1, {f"s{i}": 1 for i in range(size)}).mean == pytest.approx(size)
    assert net.query(6, {5: 5}).mean == pytest.approx(5.5)


def test_marginals_of_many_switched_children_need_no_joint_mixture():
    switches = [CPT(f"s{i}", [0, 1], [0.5, 0.5]) for i in range(50)]
    children = [GaussianCPD(i, [0, i], 1, f"s{i}", {"root": 1}) for i in range(50)]
    marginals = BayesianNetwork([GaussianCPD("root", 0, 1), *switches, *children]).marginals({0: 4})
    assert_allclose([marginals[i].mean for i in range(1, 50)], 2 + np.arange(1, 50) / 2)


def test_marginals_of_leaves_that_tie_every_pair_of_switches():
    switches = [CPT(i, [0, 1], [0.5, 0.5]) for i in range(16)]
    leaves = [GaussianCPD(str(pair), [0, 1, 1, 4], 1, pair) for pair in combinations(range(16), 2)]
    with bnet.limits(memory=100_000):
        marginals = BayesianNetwork(switches + leaves).marginals({0: 1})
    assert_allclose([marginals[name].mean for name in ("(0, 5)", "(3, 5)")], [2.5, 1.5])


def test_a_dense_group_respects_the_limits():
    roots = [GaussianCPD(i, 0, 1) for i in range(60)]
    net = BayesianNetwork([*roots, GaussianCPD("sum", 0, 1, (), dict.fromkeys(range(60), 1))])
    assert net.query(0, {"sum": 61}).mean == pytest.approx(1)
    with bnet.limits(operations=1e4), pytest.raises(bnet.TooLargeError, match="tightly linked"):
        net.query(0, {"sum": 61})


def test_the_plan_shows_the_groups():
    plan = SMALL.plan("k", {"y": 1})
    first = plan.steps[0]
    assert (first.eliminated, first.result, first.size) == (("x",), "L(k)", 2)
    assert set(first.tables) == {"p(x | k)", "p(y | x)"}
    assert "P(k) L(k)" in str(plan)
    assert "L(k)" in str(SMALL.plan("y"))
    assert "P(k)" in str(SMALL.plan("text"))
    assert plan.operations > SMALL.plan("k").operations


def test_networks_and_answers_can_be_pickled():
    answers = [SMALL.query("x", {"y": 1}), SMALL.query(["x", "y"]), dict(SMALL.marginals())]
    assert pickle.loads(pickle.dumps(answers)) == answers
    assert pickle.loads(pickle.dumps(SMALL)).query("x", {"y": 1}) == answers[0]


def test_thousands_of_opposed_leaves_do_not_underflow():
    leaves = [GaussianCPD(i, [-3, 3], 1, "k") for i in range(2000)]
    evidence = dict(enumerate(value for value, _ in product([-3, 3], range(1000))))
    net = BayesianNetwork([K, *leaves])
    assert_allclose(net.query("k", evidence).table, K.table)
    assert_allclose(net.log_probability(evidence), 1000 * (norm.logpdf(0) + norm.logpdf(6)))
