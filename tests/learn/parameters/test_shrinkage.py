"""The default prior of tables, the rule against Gaussian spikes, and the rows behind a node."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import dirichlet_multinomial, norm

import bnet
from bnet import _jit
from bnet.learn.parameters.shrinkage import leaning_counts

COHORT = "age -> x; sex -> x; class -> x; age -> y; sex -> y; class -> y; x -> y"


def cohort(ratio, seed, rows=5000):
    rng = np.random.default_rng(seed)
    age, sex, rank = (rng.integers(levels, size=rows) for levels in (5, 2, 4))
    x = rng.random(rows) < 0.05 + 0.025 * age
    y = rng.random(rows) < (0.01 + 0.005 * age) * np.where(x, ratio, 1)
    return pd.DataFrame({"age": age, "sex": sex, "class": rank, "x": x, "y": y})


def risk_ratio(net):
    treated, control = (net.do({"x": x}).query("y")[True] for x in (True, False))
    return treated / control


@pytest.mark.parametrize("ratio", [1, 2])
def test_a_sparse_table_neither_invents_nor_erases_a_risk(ratio):
    found = [risk_ratio(bnet.fit(COHORT, cohort(ratio, seed))) for seed in range(40)]
    assert np.median(found) == pytest.approx(ratio, rel=0.15)


def test_a_row_without_data_follows_each_parents_own_effect():
    # The odds are 1:4, times 4 for a and times 4 for b. No row has both.
    rows = {"a": [0, 0, 1, 1, 0, 0], "b": [0, 0, 0, 0, 1, 1], "y": [0, 1] * 3}
    weights = [8000, 2000, 5000, 5000, 5000, 5000]
    node = bnet.fit("a -> y <- b", rows, weights=weights)["y"]
    assert node[1, 1][1] == pytest.approx(0.8, abs=0.02)
    assert node.counts.tolist() == [10_000, 10_000, 10_000, 0]


def test_parents_that_interact_are_not_smoothed_away():
    rows = pd.DataFrame({"a": [0, 0, 1, 1] * 25, "b": [0, 1, 0, 1] * 25})
    node = bnet.fit("a -> y <- b", rows.assign(y=rows["a"] ^ rows["b"]))["y"]
    assert node.rows[range(4), [0, 1, 1, 0]].min() > 0.98


@pytest.mark.parametrize("tier", ["plain", "compiled"])
@pytest.mark.parametrize("concentration", [1, 10, 100])
def test_the_strength_has_the_greatest_marginal_likelihood(tier, concentration):
    rng = np.random.default_rng(concentration)
    counts = rng.multinomial(60, rng.dirichlet([concentration] * 3, size=20))
    with _jit.forced(tier):
        prior = leaning_counts(counts, [4, 1, 5]) - 0.25 / 3
    strengths, means = 2.0 ** np.arange(-1, 13), prior / prior.sum(axis=1, keepdims=True)
    logs = [dirichlet_multinomial.logpmf(counts, each * means, 60).sum() for each in strengths]
    assert prior.sum(axis=1) == pytest.approx(strengths[np.argmax(logs)])


def test_gaps_that_depend_on_the_child_do_not_bias_the_prior():
    rng = np.random.default_rng(0)
    x = rng.random(20_000) < 0.5
    y = rng.random(20_000) < np.where(x, 0.8, 0.2)
    frame = pd.DataFrame({"x": np.where(y & (rng.random(20_000) < 0.8), np.nan, x), "y": y})
    net = bnet.fit("x -> y", frame)
    assert net["y"].rows[:, 1] == pytest.approx([0.2, 0.8], abs=0.02)
    assert net.converged
    assert (np.diff(net.objectives) >= 0).all()
    assert net.log_likelihoods[-1] == pytest.approx(net.log_likelihood(frame).sum())
    assert bnet.fit("x -> y", frame, max_iterations=3, tolerance=0).iterations == 3


def test_counts_are_printed_and_survive_pickling_and_reordering():
    rows = {"soil": ["dry", "dry", "dry", "wet"], "crop": ["bad", "bad", "good", "good"]}
    net = pickle.loads(pickle.dumps(bnet.fit("soil -> crop", rows)))
    assert [line.split()[-1] for line in str(net["crop"]).splitlines()] == ["n", "3", "1"]
    turned = net.replace(bnet.CPT("soil", ["wet", "dry"], [0.5, 0.5]))
    assert turned["crop"].counts.tolist() == [1, 3]
    assert turned["soil"].counts is None


def test_many_siblings_get_the_priors_and_counts_that_each_would_alone():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"c{at}": rng.integers(2 + at % 3, size=60) for at in range(40)})
    frame = frame.assign(k=[0, 1, 1] * 20, c7=frame["c7"].mask(frame.index < 3))
    net = bnet.fit([("k", name) for name in frame if name != "k"], frame)
    for name in "c0", "c7", "c39":
        assert net[name].rows == pytest.approx(bnet.fit([("k", name)], frame)[name].rows)
    assert pickle.loads(pickle.dumps(net))["c7"].counts.tolist() == [19, 38]


@pytest.mark.parametrize("unit", [1, 1e-9])
def test_fit_the_classifier_and_the_score_share_one_rule_for_few_rows(unit):
    wide = [-3.5, -2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 3.5]
    frame = pd.DataFrame({"k": ["a"] * 8 + ["b"] * 2, "x": np.array([*wide, 1, 1.001]) * unit})
    own = frame.groupby("k")["x"].var(ddof=0).to_numpy()
    stds = np.sqrt([own[0], 4 / 5 * (own @ [0.8, 0.2])])  # Four of five spare rows are lacking.
    assert bnet.fit("k -> x", frame)["x"].stds == pytest.approx(stds, rel=1e-6, abs=0)
    assert bnet.fit("k -> x", frame, alpha=0)["x"].stds == pytest.approx(own**0.5, rel=1e-6, abs=0)
    clf = bnet.NaiveBayes().fit(frame[["x"]], frame["k"])
    assert clf.network_["x"].stds == pytest.approx(stds, rel=1e-6, abs=0)
    means = frame.groupby("k")["x"].transform("mean")
    logs = norm.logpdf(frame["x"], means, stds.repeat([8, 2])).sum() + np.log([0.8, 0.2]) @ [8, 2]
    assert bnet.score("k -> x", frame, "log_likelihood") == pytest.approx(logs)


def test_em_does_not_shrink_a_rare_combination_into_a_spike():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"k": ["rare"] * 4 + ["usual"] * 200, "x": rng.normal(size=204)})
    frame["y"] = frame["x"] + rng.normal(size=204)
    frame.loc[[2, 3, 10], "x"] = np.nan
    net = bnet.fit("k -> y <- x", frame)
    assert net.converged
    assert net["y"].stds.min() > 0.5


def test_em_leaps_to_the_closed_form_where_plain_steps_crawl():
    # With y seen in 1 row of 100, a plain step covers a hundredth of the way.
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    y = np.where(np.argsort(x).argsort() % 100 == 50, x + rng.normal(size=2000), np.nan)
    frame = pd.DataFrame({"x": x, "y": y, "z": y + rng.normal(0, 100, 2000)})
    start = bnet.BayesianNetwork(
        [
            bnet.GaussianCPD("x", 0, 1),
            bnet.GaussianCPD("y", 5, 1, [], {"x": -3}),
            bnet.GaussianCPD("z", 0, 100, [], {"y": 1}),
        ]
    )
    net = bnet.update(start, frame, prior_rows=0, fixed="z", tolerance=1e-12)
    slope = np.polyfit(x[y == y], y[y == y], 1)[0]
    assert net["y"].coefficients.item() == pytest.approx(slope, abs=1e-3)
    assert net.iterations < 200
    assert (np.diff(net.objectives) >= 0).all()


def test_cases_that_em_spreads_thinly_do_not_call_for_a_strong_prior():
    """A row of less than one case says nothing of how far rows differ from the prior's mean."""
    seen = np.array([[6, 0], [0, 6], [0, 6], [6, 0]], float)
    blank, thin = (np.vstack([seen, np.full((196, 2), share)]) for share in (0, 0.25))
    strengths = [leaning_counts(table, [100, 2]).sum(axis=1) for table in (blank, thin)]
    assert strengths[1] == pytest.approx(strengths[0])
