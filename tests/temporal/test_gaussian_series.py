"""Gaussian variables over time, against their unrolled networks and closed forms."""

import pickle
from math import prod

import numpy as np
import pytest

import bnet
from bnet import CPT, GaussianCPD, Previous, TemporalNetwork
from bnet.temporal import tied, unrolled
from tests.temporal.models import YES_NO, random_model, umbrella

SLICES = 6
CLOCK = {"by": "sequence", "time": "time"}


def linear_model(seed, inputs=True):
    """With lags up to 3, a constant, a start without noise, and an observed discrete input."""
    random = np.random.default_rng(seed)
    constants, names = ["k"][: random.integers(2)], list("abc")[: random.integers(1, 4)]

    def node(name, parents):
        discrete = ["rain"] * (inputs and name != "k" and random.random() < 0.3)
        shape = prod(2 for _ in discrete)
        slopes = {Previous(*p) if p[1] else p[0]: random.uniform(-1, 1, shape) for p in parents}
        return GaussianCPD(name, *random.uniform(0.3, 2, (2, shape)), discrete, slopes)

    first, step = list(umbrella().first), list(umbrella().step)
    for at, name in enumerate(names):
        options = [(v, 0) for v in constants + names[:at]]
        options += [(v, lag) for v in names for lag in {1, int(random.integers(1, 4))}]
        parents = [options[i] for i in random.permutation(len(options))[: random.integers(1, 4)]]
        step.append(node(name, parents))
        for depth in sorted({0, *(lag for _, lag in parents)})[:-1]:
            known = seed % 5 == 4 and not depth
            own = [each for each in parents if each[1] <= depth]
            first.append(GaussianCPD(name, 1.5, 0) if known else node(name, own))
    return TemporalNetwork(first=first, step=step, constant=[node(v, []) for v in constants])


def with_gaps(frame, seed):
    random = np.random.default_rng(seed)
    for name in sorted(set(frame) & set("abcgk")):
        share = random.choice([0, 1] if name == "k" else [0, 0.4, 0.4, 1])
        frame[name] = frame[name].mask(random.random(len(frame)) < share)
    return frame


def moments(net, name, time, evidence):
    found = net.query(name if name == "k" else f"{name}_{time}", evidence)
    return found.mean, found.std


def check_beliefs(model, frame, names):
    net, whole = model.unroll(SLICES + 2), model.evidence(frame)
    for name in names:
        filtered = [moments(net, name, t, model.evidence(frame[: t + 1])) for t in range(SLICES)]
        smoothed = [moments(net, name, t, whole) for t in range(SLICES + 2)]
        np.testing.assert_allclose(model.filter(frame, name), filtered, atol=1e-9)
        np.testing.assert_allclose(model.smooth(frame, name), smoothed[:SLICES], atol=1e-9)
        np.testing.assert_allclose(model.forecast(frame, name, 2), smoothed[SLICES:], atol=1e-9)


@pytest.mark.parametrize("seed", range(15))
def test_linear_models_equal_their_unrolled_networks(seed):
    model = linear_model(seed)
    frame, net = with_gaps(model.sample(SLICES, seed=seed), seed), model.unroll(SLICES)
    check_beliefs(model, frame, set(model) & set("abck"))
    totals = [net.log_probability(model.evidence(frame[: t + 1])) for t in range(SLICES)]
    np.testing.assert_allclose(model.log_likelihood(frame).cumsum(), totals, atol=1e-9)


@pytest.mark.parametrize("seed", [1, 3, 5, 7, 9, 11])
def test_a_reading_of_hidden_states_has_the_moments_of_a_mixture(seed):
    model = random_model(seed)
    frame = model.sample(SLICES, seed=seed)[["g"]]
    check_beliefs(model, frame.mask(np.arange(SLICES)[:, None] % 3 != 1), ["g"])


@pytest.mark.parametrize("seed", range(10))
def test_a_tracker_is_a_kalman_filter(seed):
    model = linear_model(seed, inputs=False)
    frame, tracker = with_gaps(model.sample(SLICES, seed=seed), seed), model.tracker()
    net = model.unroll(SLICES)
    for time, row in enumerate(frame.to_dict("records")):
        tracker.update(row)
        tracker, seen = pickle.loads(pickle.dumps(tracker)), model.evidence(frame[: time + 1])
        assert tracker.log_likelihood == pytest.approx(net.log_probability(seen))
        for name in set(model) & set("abck"):
            found = tracker.query(name)
            assert (found.mean, found.std) == pytest.approx(moments(net, name, time, seen))


@pytest.mark.parametrize("seed", range(4))
def test_posterior_draws(seed):
    model, count = linear_model(seed), 2000
    frame = with_gaps(model.sample(SLICES, seed=seed), seed)
    copies = frame.iloc[np.tile(range(SLICES), count)].assign(id=np.arange(count).repeat(SLICES))
    drawn = model.sample(copies, by="id", seed=0)["a"].to_numpy().reshape(count, SLICES)
    exact = model.unroll(SLICES).query([f"a_{t}" for t in range(SLICES)], model.evidence(frame))
    scale = np.diagonal(exact.covariance).max() + 1e-12
    np.testing.assert_allclose(drawn.mean(axis=0), exact.mean, atol=0.1 * scale**0.5)
    np.testing.assert_allclose(np.cov(drawn.T), exact.covariance, atol=0.15 * scale)


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 5])
def test_em_equals_em_on_the_unrolled_network(seed, monkeypatch):
    model, random = linear_model(seed), np.random.default_rng(seed)
    frame = model.sample(5, 60, seed=0)
    for name in sorted(set(frame) & set("abc")):
        frame[name] = frame[name].mask(random.random(len(frame)) < 0.3)
    frame = frame[(frame["sequence"] % 2 == 0) | (frame["time"] < 4)]
    options = {"alpha": 1, "max_iterations": 2, "tolerance": 0, **CLOCK}
    fitted = bnet.fit(model, frame, **options)
    monkeypatch.setattr(tied.TiedRows, "_series", None)
    other = bnet.fit(model, frame, **options)
    np.testing.assert_allclose(fitted.log_likelihoods, other.log_likelihoods)
    for one, two in zip(fitted.nodes, other.nodes, strict=True):
        np.testing.assert_allclose(one.stored()["rows"], two.stored()["rows"], atol=1e-9)


def test_a_long_series_from_a_vague_start_equals_kalman_s_recursion(tier):
    level = GaussianCPD("x", 0, 1e-4, [], {Previous("x"): 1})
    gauge = GaussianCPD("y", 0, 1e-3, [], {"x": 1})
    model = TemporalNetwork(first=[GaussianCPD("x", 0, 1e12)], step=[level, gauge])
    readings = 5 + np.random.default_rng(0).normal(0, 1e-3, 1500)
    expected = [(readings[0], 1e-6)]
    for reading in readings[1:]:
        mean, variance = expected[-1]
        gain = (variance + 1e-8) / (variance + 1e-8 + 1e-6)
        expected.append((mean + gain * (reading - mean), gain * 1e-6))
    found = model.filter({"y": readings}, "x")
    np.testing.assert_allclose(found ** [1, 2], expected, rtol=1e-9)


def test_what_a_linear_model_refuses():
    doubling = GaussianCPD("x", 0, 1, [], {Previous("x"): 2})
    switch = CPT("on", YES_NO, [1, 0])
    model = TemporalNetwork(first=[GaussianCPD("x", 1, 0)], step=[doubling, switch])
    with pytest.raises(bnet.ModelError, match="beyond the range"):
        model.forecast({"x": [1], "on": [None]}, "x", 5000)
    for row in {"x": 2, "on": "yes"}, {"x": 1, "on": "no"}:
        frame = {name: [cell] for name, cell in row.items()}
        assert model.log_likelihood(frame).tolist() == [-np.inf]
        with pytest.raises(bnet.ImpossibleEvidenceError):
            model.filter(frame, "x")
        with pytest.raises(bnet.ImpossibleEvidenceError):
            model.tracker().update(row)


def test_one_sequence_does_not_shrink_a_hidden_start_to_a_spike():
    level = GaussianCPD("x", 0, 0.5, [], {Previous("x"): 0.9})
    gauge = GaussianCPD("y", 0, 1, [], {"x": 1})
    model = TemporalNetwork(first=[GaussianCPD("x", 0, 3)], step=[level, gauge])
    frame = model.sample(200, seed=0)[["y"]]
    fitted = bnet.fit(model, frame, hidden="x", restarts=1, tolerance=1e-6)
    beliefs, start = fitted.smooth(frame, "x"), fitted.first[0].parameters[0]
    spread = (beliefs["mean"].var(ddof=0) + (beliefs["std"] ** 2).mean()) ** 0.5
    assert start == pytest.approx([beliefs["mean"].mean(), spread], abs=0.05)
    assert fitted.log_likelihoods[-1] == pytest.approx(fitted.log_likelihood(frame).sum())
    assert bnet.fit(model, frame, hidden="x", restarts=1).iterations < 150
    assert bnet.fit(model, frame, hidden="x", fixed="x", tolerance=1e-3).first == model.first


@pytest.mark.parametrize("seed", range(8))
def test_a_switching_model_is_filtered_in_stretches(seed, monkeypatch):
    monkeypatch.setattr(unrolled, "_LEAST_STRETCH", 1)
    monkeypatch.setattr(unrolled, "_MOST_STRETCH", 6)
    plain, lag = random_model(seed, gaussian=False), 1 + seed % 2
    levels = np.arange(len(plain.states("a")))
    flow = GaussianCPD("flow", levels, 1, ["a"], {Previous("flow", lag): 0.9 - levels / 2})
    first = [*plain.first, GaussianCPD("flow", 0, 1)]
    model = TemporalNetwork(first=first, step=[*plain.step, flow], constant=plain.constant)
    frame = model.sample(13, seed=seed).filter(["flow", "b", "c"]).assign(id=[0] * 10 + [1] * 3)
    frame.loc[[1, 6], "flow"] = frame.loc[[2, 3, 8], frame.columns[-2]] = np.nan
    net, reading = model.unroll(10), {"by": "id", "columns": list(frame)[:-1]}
    rows = [frame[10 * (at > 9) : at + 1] for at in range(13)]
    cases = [(len(each) - 1, model.evidence(each, **reading)) for each in rows]
    totals = model.log_likelihood(frame, **reading).groupby(frame["id"]).cumsum()
    np.testing.assert_allclose(totals, [net.log_probability(seen) for _, seen in cases])
    beliefs = [net.query(f"a_{time}", seen).table for time, seen in cases]
    np.testing.assert_allclose(model.filter(frame, "a", **reading), beliefs, atol=1e-12)
    flows = [moments(net, "flow", time, seen) for time, seen in cases]
    np.testing.assert_allclose(model.filter(frame, "flow", **reading), flows, atol=1e-12)
    with pytest.raises(bnet.TooLargeError, match="Use smooth"):
        model.filter({"flow": [None] * 9 + [1]}, "a", columns="flow")


def test_a_long_lag_costs_only_its_gaps():
    yearly = GaussianCPD("x", 0, 1, [], {Previous("x", 365): 0.5})
    model = TemporalNetwork(first=[GaussianCPD("x", 0, 1)], step=[yearly])
    frame = model.sample(3650, seed=0)
    frame.loc[3286, "x"] = np.nan
    with bnet.limits(memory=2e7):
        found = model.forecast(frame, "x", 2)
    expected = [[frame["x"][3285] / 2, 1], [frame["x"][2921] / 4, 1.25**0.5]]
    np.testing.assert_allclose(found, expected)
