"""Every call on random small models gives what their unrolled networks give."""

import numpy as np
import pandas as pd
import pytest

from bnet.model import noisy_max
from bnet.temporal import kinds
from tests.temporal.models import patchy, random_model

SLICES = 6


@pytest.fixture(params=range(24))
def case(request, monkeypatch):
    seed = request.param
    if seed % 4 < 2:  # a plan for each pattern of gaps, and noisy-MAX nodes as chains
        monkeypatch.setattr(kinds, "_PLANNING", 0)
        monkeypatch.setattr(noisy_max, "_SMALL_TABLE", 0)
    model = random_model(seed)
    return model, patchy(model, SLICES, seed)


def name_at(name, time):
    return name if name == "k" else f"{name}_{time}"


def findings(frame):
    cells = ((name_at(v, t), cell) for v in frame for t, cell in enumerate(frame[v]))
    return {name: cell for name, cell in cells if pd.notna(cell)}


def discrete(model):
    return [name for name in model.variables if name != "g"]


def test_filter_smooth_and_forecast(case):
    model, frame = case
    net = model.unroll(SLICES + 2)
    assert model.evidence(frame) == findings(frame)
    whole = net.marginals(findings(frame))
    so_far = [net.marginals(findings(frame[: t + 1])) for t in range(SLICES)]
    for name in discrete(model):
        smoothed = [whole[name_at(name, t)].table for t in range(SLICES + 2)]
        filtered = [so_far[t][name_at(name, t)].table for t in range(SLICES)]
        np.testing.assert_allclose(model.filter(frame, name), filtered, atol=1e-12)
        np.testing.assert_allclose(model.smooth(frame, name), smoothed[:SLICES], atol=1e-12)
        np.testing.assert_allclose(model.forecast(frame, name, 2), smoothed[SLICES:], atol=1e-12)


def test_log_likelihood_and_tracker(case):
    model, frame = case
    net, tracker = model.unroll(SLICES), model.tracker()
    totals = [net.log_probability(findings(frame[: t + 1])) for t in range(SLICES)]
    np.testing.assert_allclose(model.log_likelihood(frame).cumsum(), totals, atol=1e-11)
    for time, row in enumerate(frame.to_dict("records")):
        tracker.update(row)
        assert tracker.log_likelihood == pytest.approx(totals[time], abs=1e-11)
        names = discrete(model)[::-2]
        joint = net.query([name_at(v, time) for v in names], findings(frame[: time + 1]))
        np.testing.assert_allclose(tracker.query(names).table, joint.table, atol=1e-12)


def test_most_probable(case):
    model, frame = case
    net, seen, found = model.unroll(SLICES), findings(frame), findings(case[0].most_probable(frame))
    assert all(found[name] == state for name, state in seen.items() if name in found)
    free = [name for name in found if name not in seen]
    best = dict(net.map_query(free, seen)) if free else {}
    assert net.log_probability(seen | found) == pytest.approx(net.log_probability(seen | best))


def test_samples_from_the_prior_and_the_posterior(case):
    model, frame = case
    net, count = model.unroll(SLICES), 300
    copies = frame.iloc[np.tile(range(SLICES), count)].assign(id=np.arange(count).repeat(SLICES))
    prior = model.sample(SLICES, count, seed=0)
    posterior = model.sample(copies, by="id", columns=list(frame), seed=0)
    for drawn, evidence in (prior, None), (posterior, findings(frame)):
        for name in discrete(model):
            codes = drawn[name].cat.codes.to_numpy().reshape(count, SLICES)
            for pair in [(0, 1), (3, 5)] if name != "k" else [(0,)]:
                joint = net.query([name_at(name, t) for t in pair], evidence).table
                shares = np.zeros(joint.shape)
                np.add.at(shares, tuple(codes[:, pair].T), 1 / count)
                assert (
                    abs(shares - joint) <= 5 * np.sqrt(joint / count) + 1e-2 * (joint > 0)
                ).all()


def test_shuffled_sequences_of_unequal_lengths_are_answered_as_if_alone(case):
    model, frame = case
    parts = [frame[:n].assign(id=f"p{n}", day=7 * np.arange(n) + n) for n in (SLICES, 1, 3, 2)]
    mixed = pd.concat(parts, ignore_index=True).sample(frac=1, random_state=0)
    reading = {"by": "id", "time": "day", "columns": list(frame)}
    alone = [part[list(frame)] for part in parts]
    for ask in model.filter, model.smooth:
        expected = np.vstack([ask(part, "a") for part in alone])
        np.testing.assert_allclose(ask(mixed, "a", **reading).sort_index(), expected, atol=1e-12)
    expected = np.concatenate([model.log_likelihood(part) for part in alone])
    np.testing.assert_allclose(
        model.log_likelihood(mixed, **reading).sort_index(), expected, atol=1e-12
    )
    ahead = model.forecast(mixed, "a", 2, **reading)
    np.testing.assert_allclose(ahead.loc["p3"], model.forecast(alone[2], "a", 2), atol=1e-12)
