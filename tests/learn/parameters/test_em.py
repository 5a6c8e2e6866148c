import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import norm

import bnet
from bnet import CPT, BayesianNetwork, GaussianCPD, MultinomialCPD
from tests.model.inference.gaussian.hybrids import random_hybrid
from tests.networks import fog, random_network


def with_holes(frame, share, seed=0):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < share)


def latent_classes():
    signs = [
        CPT(f"s{i}", ["+", "-"], [[0.9, 0.1], [0.1 * i, 1 - 0.1 * i]], ["ill"]) for i in range(4)
    ]
    return BayesianNetwork([CPT("ill", ["yes", "no"], [0.3, 0.7]), *signs])


def test_the_likelihood_of_the_observed_cells_is_maximised():
    soil = ["dry", "dry", "dry", "wet", "wet", None, "wet", "wet"]
    crop = ["bad", "bad", "good", "good", None, "good", None, "bad"]

    def loss(logits):
        dry, bad_if_dry, bad_if_wet = expit(logits)
        joint = {("dry", "bad"): dry * bad_if_dry, ("dry", "good"): dry * (1 - bad_if_dry)}
        joint |= {
            ("wet", "bad"): (1 - dry) * bad_if_wet,
            ("wet", "good"): (1 - dry) * (1 - bad_if_wet),
        }
        return -sum(
            np.log(sum(p for (s, c), p in joint.items() if one in (s, None) and other in (c, None)))
            for one, other in zip(soil, crop, strict=True)
        )

    best = minimize(loss, np.zeros(3), tol=1e-10)
    net = bnet.fit("Soil -> Crop", {"Soil": soil, "Crop": crop}, alpha=0)
    found = [net["Soil"].table[0], *net["Crop"].table[:, 0]]
    assert found == pytest.approx(expit(best.x), abs=1e-4)
    assert net.log_likelihoods[-1] == pytest.approx(-best.fun, abs=1e-7)
    assert net.converged


@pytest.mark.parametrize("alpha", [0, 1])
@pytest.mark.parametrize("make", [random_network, lambda seed: random_hybrid(seed, 2, 3)])
@pytest.mark.parametrize("seed", range(4))
def test_every_iteration_raises_the_objective(seed, make, alpha):
    truth = make(seed)
    frame = with_holes(truth.sample(400, seed=seed), 0.3, seed)
    net = bnet.fit(truth, frame, alpha, max_iterations=6, tolerance=0)
    assert net.iterations == 6  # A step that lowered it would have ended the run.
    assert (np.diff(net.objectives) > 0).all()
    assert net.log_likelihoods[-1] == pytest.approx(net.log_likelihood(frame).sum())
    prior = sum(np.log(n.rows).sum() for n in net.nodes if alpha and isinstance(n, CPT))
    assert net.objectives[-1] == pytest.approx(net.log_likelihoods[-1] + prior)


def test_tables_are_recovered_where_dropping_rows_is_biased():
    frame, rng = fog().sample(60_000, seed=0), np.random.default_rng(0)
    for cause in ("W", "D"):
        frame[cause] = frame[cause].mask((frame["F"] == "y") & (rng.random(len(frame)) < 0.5))
    net = bnet.fit(fog(), frame, alpha=0)
    for node in fog().nodes:
        np.testing.assert_allclose(net[node.variable].table, node.table, atol=0.02)
    assert abs(bnet.fit(fog(), frame.dropna(), alpha=0)["F"].table - fog()["F"].table).max() > 0.2


def test_gaps_in_leaves_alone_need_no_iteration():
    frame = fog().sample(500, seed=0)
    frame.loc[:199, "F"] = None
    net = bnet.fit(fog(), frame)
    assert net.iterations == 0
    assert (net["F"], net["W"]) == (
        bnet.fit(fog(), frame[200:])["F"],
        bnet.fit(fog(), frame.ffill().bfill())["W"],
    )
    assert net.log_likelihoods[0] == pytest.approx(net.log_likelihood(frame).sum())


def test_a_weight_is_a_repeated_row():
    frame = with_holes(fog().sample(80, seed=0), 0.3).assign(n=np.arange(80) % 3)
    weighted = bnet.fit(fog(), frame, weights="n")
    repeated = bnet.fit(fog(), frame.loc[frame.index.repeat(frame["n"])])
    np.testing.assert_allclose(weighted["F"].table, repeated["F"].table)


def test_stopping_early_is_reported():
    with pytest.warns(RuntimeWarning, match="not converged after 2") as caught:
        net = bnet.fit(fog(), with_holes(fog().sample(200, seed=0), 0.5), max_iterations=2)
    assert caught[0].filename == __file__
    assert (net.converged, len(net.log_likelihoods)) == (False, 3)


def test_hidden_classes_are_found_and_the_seed_decides():
    truth = latent_classes()
    frame = truth.sample(5000, seed=0).drop(columns="ill")
    net = bnet.fit(truth.dag, frame, hidden="ill", restarts=2)
    order = np.argsort(net["ill"].table)
    assert net.states("ill") == (0, 1)
    np.testing.assert_allclose(net["s2"].table[order], truth["s2"].table, atol=0.04)
    assert net == bnet.fit(truth.dag, frame, hidden="ill", restarts=2)
    assert net != bnet.fit(truth.dag, frame, hidden="ill", restarts=2, seed=1)


@pytest.mark.parametrize("seed", range(3))
def test_a_network_keeps_what_its_hidden_states_mean(seed):
    truth = latent_classes()
    net = bnet.fit(truth, truth.sample(3000, seed=seed), hidden=["ill"], seed=seed)
    np.testing.assert_allclose(net["ill"].table, [0.3, 0.7], atol=0.04)


def test_restarts_leave_a_symmetric_network():
    truth = latent_classes()
    flat = truth.replace(
        *(CPT(f"s{i}", ["+", "-"], np.full((2, 2), 0.5), ["ill"]) for i in range(4))
    )
    net = bnet.fit(flat, truth.sample(3000, seed=0), hidden=["ill"])
    np.testing.assert_allclose(np.sort(net["ill"].table), [0.3, 0.7], atol=0.04)


def test_a_gaussian_mixture_is_at_its_maximum():
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.normal(0, 1, 300), rng.normal(5, 2, 700)])

    def loss(p):
        share = expit(p[0])
        return -np.log(
            share * norm.pdf(x, p[1], p[2]) + (1 - share) * norm.pdf(x, p[3], p[4])
        ).sum()

    best = minimize(loss, [-1, 0, 1, 5, 2])
    net = bnet.fit("k -> x", {"x": x}, alpha=0, hidden={"k": ["p", "q"]})
    assert net.log_likelihoods[-1] == pytest.approx(-best.fun, abs=1e-3)
    assert np.sort(net["x"].intercepts) == pytest.approx(best.x[[1, 3]], abs=0.01)


def test_a_hidden_gaussian_factor_explains_three_columns():
    children = [
        GaussianCPD(n, 3, 0.7, coefficients={"f": c})
        for n, c in zip("xyz", (1, -1, 0.8), strict=True)
    ]
    truth = BayesianNetwork([GaussianCPD("f", 0, 1), *children])
    frame = truth.sample(1000, seed=0)[list("xyz")]
    net = bnet.fit(truth.dag, frame, hidden={"f": "gaussian"}, restarts=2)
    # One factor can give any such covariance of three columns.
    np.testing.assert_allclose(net.query(list("xyz")).covariance, frame.cov(ddof=0), atol=2e-3)


@pytest.mark.parametrize(
    ("scale", "offset", "slope"), [(1, 0, 2), (1e-6, 0, 2), (1e6, 1e13, 2), (1, 0, 1e5)]
)
def test_a_parent_with_gaps_gets_the_closed_form(scale, offset, slope):
    """Anderson (1957): the likelihood factors into that of y, and of x on y where x is seen."""
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    y, is_seen = slope * x + noise, noise + x < 0.8
    back, intercept = np.polyfit(y[is_seen], x[is_seen], 1)
    left = np.var(x[is_seen] - back * y[is_seen])
    variance = left + back**2 * y.var()
    frame = pd.DataFrame({"x": np.where(is_seen, x, np.nan) * scale + offset, "y": y})
    net = bnet.fit("x -> y", frame, tolerance=1e-12)
    assert net.converged
    assert (net["x"].intercepts[0] - offset) / scale == pytest.approx(
        intercept + back * y.mean(), abs=1e-4
    )
    assert net["x"].stds[0] / scale == pytest.approx(variance**0.5, rel=1e-4)
    assert net["y"].stds[0] == pytest.approx((y.var() * left / variance) ** 0.5, rel=1e-4)


@pytest.mark.parametrize("blur", [0, 1e-15])
def test_collinear_parents_with_gaps(blur):
    a, b, noise = np.random.default_rng(0).normal(size=(3, 1000))
    frame = pd.DataFrame(
        {"a": a, "c": 2 * a + 1 + blur * b, "b": np.where(a > 1, np.nan, b), "y": a + b + noise}
    )
    node = bnet.fit("a -> y; c -> y; b -> y", frame)["y"]
    assert node.coefficients[0] == pytest.approx([0.5, 0.25, 1], abs=0.08)


def test_nearly_collinear_parents_with_gaps_are_told_apart():
    a, b, d, noise = np.random.default_rng(0).normal(size=(4, 1000))
    frame = pd.DataFrame({"a": a, "c": a + 1e-10 * b, "d": d, "y": b + d + 0.1 * noise})
    frame.loc[::4, "d"] = np.nan
    node = bnet.fit("a -> y; c -> y; d -> y", frame)["y"]
    assert node.coefficients[0] == pytest.approx([-1e10, 1e10, 1], rel=0.02)
    assert node.stds[0] == pytest.approx(0.1, rel=0.1)


@pytest.mark.parametrize("gain", [1e6, 1e9, 1e11])
def test_noise_far_below_the_values_is_resolved(gain, tier):
    a, noise = np.random.default_rng(0).normal(size=(2, 150))
    frame = with_holes(pd.DataFrame({"a": a, "y": gain * a + noise}), 0.2)
    net, both = bnet.fit("a -> y", frame), frame.dropna()
    # Where only one of the two is seen, it gives the other away and says nothing of the noise.
    rest = both["y"] - gain * both["a"]
    residuals = rest - np.polyval(np.polyfit(both["a"], rest, 1), both["a"])
    assert net["y"].stds[0] == pytest.approx(np.std(residuals), rel=1e-3)


def test_a_fixed_noisy_node_with_many_parents_is_never_expanded():
    causes = [CPT(f"c{i}", ["on", "off"], [0.05, 0.95]) for i in range(40)]
    effects = {cause.variable: {"on": [0.8, 0.2], "off": [0, 1]} for cause in causes}
    net = BayesianNetwork([*causes, bnet.NoisyMax("e", ["yes", "no"], effects)])
    frame = net.sample(30, seed=0).assign(c0=["on", "off", None] * 10)
    frame["e"] = np.where((frame.drop(columns="e") == "on").any(axis=1), "yes", "no")
    fitted = bnet.fit(net, frame, fixed="e")
    assert fitted["e"] == net["e"]
    assert fitted.log_likelihoods[-1] == pytest.approx(fitted.log_likelihood(frame).sum())
    updated = bnet.update(net, frame, prior_rows=10, fixed="e")
    assert updated["c1"].table[0] == pytest.approx((0.5 + (frame["c1"] == "on").sum()) / 40)


def test_an_exact_relation_fills_the_gaps_on_either_side():
    a = np.random.default_rng(0).normal(size=300)
    frame = pd.DataFrame({"a": np.where(a > 1, np.nan, a), "y": np.where(a < -1, np.nan, 2 * a)})
    net = bnet.fit("a -> y", frame)
    assert net["a"].parameters[0] == pytest.approx([a.mean(), a.std()], abs=1e-5)


def test_unlabelled_texts_are_used():
    rows = [[0.6, 0.3, 0.1], [0.1, 0.2, 0.7]]
    text = MultinomialCPD("text", list("abc"), rows, ["kind"], length=12)
    truth = BayesianNetwork([CPT("kind", ["x", "y"], [0.4, 0.6]), text])
    frame = truth.sample(1500, seed=0)
    frame.loc[10:, "kind"] = None
    net = bnet.fit(truth, frame)
    np.testing.assert_allclose(net["text"].rows, rows, atol=0.02)
    assert net["text"].length == 12


def test_updating_with_gaps_maximises_the_posterior():
    noise = CPT("b", [0, 1], [[0.9, 0.1], [0.2, 0.8]], ["a"])
    net = BayesianNetwork([CPT("a", [0, 1], [0.5, 0.5]), noise])

    def loss(logits):
        p, q, r = expit(logits)
        joint = np.array([[p * q, p * (1 - q)], [(1 - p) * r, (1 - p) * (1 - r)]])
        return -(5 * noise.rows * np.log(joint)).sum() - 6 * np.log(joint[:, 1].sum())

    updated = bnet.update(net, {"b": [1] * 6}, prior_rows=10, hidden="a")
    found = [updated["a"].table[0], *updated["b"].table[:, 0]]
    assert found == pytest.approx(expit(minimize(loss, np.zeros(3), tol=1e-10).x), abs=1e-4)


def test_a_latent_node_is_never_learnt_from_a_column():
    frame = {"u": list("abc") * 4, "x": list("yyn") * 4}
    with pytest.raises(bnet.ModelError, match=r"marks 'u' as unobserved.*hidden="):
        bnet.fit("u -> x; u [latent]", frame)
    assert bnet.fit("u -> x; u [latent]", frame, hidden="u").states("u") == (0, 1)


@pytest.mark.parametrize("call", [bnet.fit, bnet.score, bnet.description_length])
def test_selected_rows_are_not_taken_for_the_population(call):
    with pytest.raises(bnet.ModelError, match="marks 's' as selected"):
        call("x -> s; s [selected]", {"s": list("yyy"), "x": list("yyn")})
