import numpy as np
import pandas as pd
import pytest

import bnet
from bnet import DAG, learn_structure
from bnet.data.column import Column
from bnet.learn.structure.gaps import Gaps
from bnet.learn.structure.imputation import Imputation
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


@pytest.mark.parametrize("follows_others", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_search_does_not_go_round_half_blank_columns(seed, follows_others):
    truth = frames.random_dag(seed, 12, 0.25)
    frame, rng = frames.linear(truth, 4000, seed), np.random.default_rng(seed)
    for node in range(4):
        chance = np.where(frame[node + 4] > 0, 0.8, 0.2) if follows_others else 0.5
        frame[node] = frame[node].mask(rng.random(4000) < chance)
    assert set(map(frozenset, learn_structure(frame).edges)) <= set(map(frozenset, truth.edges))


def test_a_column_that_is_nearly_all_gaps_keeps_its_strong_edge():
    frame = frames.linear(DAG("a -> rare; other"), 5000, coefficient=1)
    frame["rare"] = frame["rare"].where(frame.index < 100)
    assert learn_structure(frame).is_equivalent(DAG("a -> rare; other"))


def test_columns_that_never_meet_are_never_in_one_family():
    frame = frames.linear(DAG("early -> both <- late"), 1000, coefficient=1)
    is_early = frame.index < 500
    frame = frame.assign(early=frame["early"].where(is_early), late=frame["late"].mask(is_early))
    dag = learn_structure(frame)
    assert np.isfinite(bnet.score(dag, frame))
    assert dag.markov_blanket("both")


def test_draws_follow_the_posterior_of_a_gap():
    rng = np.random.default_rng(0)
    coin, is_blank = rng.integers(2, size=20_000, dtype=np.int8), np.arange(20_000) % 4
    x = 2 * coin + rng.normal(size=20_000)
    y = x + rng.normal(size=20_000)
    columns = [
        Column("coin", np.where(is_blank == 0, -1, coin), (0, 1)),
        Column("x", np.where(is_blank == 1, np.nan, x)),
        Column("y", y),
    ]
    imputation = Imputation(columns)
    imputation.sweep([(), (0,), (1,)], columns)
    coins, xs, _ = (column.values for column in imputation.columns)
    surprise = (coins - 1 / (1 + np.exp(2 - 2 * x)))[is_blank == 0]
    assert [surprise.mean(), (surprise * x[is_blank == 0]).mean()] == pytest.approx(
        [0, 0], abs=0.03
    )
    residuals = (xs - (2 * coin + y) / 2)[is_blank == 1]
    assert [residuals.mean(), residuals.var()] == pytest.approx([0, 0.5], abs=0.04)
    assert (xs == x)[is_blank != 1].all()


def test_the_order_of_the_rows_does_not_matter():
    cases = bnet.example("asia").sample(600, seed=0)
    cases = cases.mask(np.random.default_rng(0).random(cases.shape) < 0.4)
    shuffled = [cases.sample(frac=1, random_state=seed) for seed in range(6)]
    assert len({learn_structure(frame) for frame in shuffled}) == 1
    one, other = (bnet.edge_strength(frame, resamples=5, seed=0) for frame in shuffled[:2])
    assert one.links == other.links


def test_pc_takes_the_same_fair_sample_from_any_order_of_the_rows():
    rng = np.random.default_rng(0)
    x, y, noise = rng.normal(size=(3, 600))
    frame = pd.DataFrame({"x": x, "y": y + x / 4, "z": 0.75 * x - y + noise / 2})
    frame.loc[(frame["z"] > 0) & (rng.random(600) < 0.9), "x"] = np.nan
    shuffled = (frame.sample(frac=1, random_state=seed) for seed in range(8))
    assert len({learn_structure(each, "pc") for each in shuffled}) == 1
