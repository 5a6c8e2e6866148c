import numpy as np
import pandas as pd
import pytest

import bnet
from bnet import DAG, learn_structure
from bnet.learn.structure.gaps import Gaps
from tests.learn.structure import frames

COLLIDER = DAG("x -> z <- y")
each_method = pytest.mark.parametrize("method", ["auto", "hill_climb", "pc"])


def coins(seed, rows=20_000):
    rng = np.random.default_rng(seed)
    x, y = rng.random((2, rows)) < 0.5
    z = rng.random(rows) < np.where(x | y, 0.9, 0.1)
    return pd.DataFrame({"x": 1.0 * x, "y": y, "z": z}), rng.random(rows)


def gaps_of(frame):
    data = bnet.Dataset(frame)
    return Gaps([data[name] for name in data.columns])


@each_method
@pytest.mark.parametrize("seed", range(3))
def test_gaps_that_follow_an_effect_do_not_join_its_causes(method, seed):
    frame, luck = coins(seed)
    frame["x"] = frame["x"].mask(frame["z"] & (luck < 0.8))
    assert learn_structure(frame, method) == COLLIDER


@each_method
def test_gaps_that_follow_a_number_do_not_either(method):
    frame = frames.linear(COLLIDER, 20_000, coefficient=1)
    luck = np.random.default_rng(1).random(20_000)
    frame["x"] = frame["x"].mask(luck < 0.9 / (1 + np.exp(-2 * frame["z"])))
    assert learn_structure(frame, method) == COLLIDER


@each_method
def test_a_true_edge_survives_such_gaps(method):
    frame = frames.linear(DAG("x -> z <- y; x -> y"), 5000, coefficient=0.7)
    luck = np.random.default_rng(1).random(5000)
    frame["x"] = frame["x"].mask((frame["z"] > 0) & (luck < 0.8))
    assert len(learn_structure(frame, method).edges) == 3


def test_a_cause_with_many_chance_gaps_is_not_made_an_effect():
    frame, luck = coins(0)
    assert learn_structure(frame.assign(x=frame["x"].mask(luck < 0.6))) == COLLIDER


def test_weights_restore_the_frame_even_where_gaps_come_together():
    frame, luck = coins(0)
    is_blank = frame["z"] & (luck < 0.8)
    gaps = gaps_of(frame.assign(x=frame["x"].mask(is_blank), twin=frame["x"].mask(is_blank)))
    assert gaps.causes == {0: (2,), 3: (2,)}
    weights = gaps.weights([0, 3])
    assert not weights[is_blank].any()
    assert np.average(frame["z"], weights=weights) == pytest.approx(frame["z"].mean())
    assert weights.sum() == pytest.approx(20_000 / (0.3 + 0.7 / 0.2), rel=0.05)
    assert frame["z"][gaps.fair_rows([0])].mean() == pytest.approx(0.7, abs=0.02)


def test_chance_gaps_have_no_causes():
    assert not gaps_of(frames.with_gaps(frames.hybrid(), 0.3)).causes
