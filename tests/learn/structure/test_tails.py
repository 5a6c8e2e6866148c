"""Searches among numbers with long tails, against the graphs that made them."""

import numpy as np
import pandas as pd
import pytest

import bnet

CHAIN = bnet.DAG("a -> b -> c -> d")


def chain(noise):
    return pd.DataFrame(noise.cumsum(axis=1), columns=list("abcd"))


@pytest.mark.parametrize("shape", [(500, 100), (50, 120)])
def test_outliers_in_one_row_are_no_dependence(shape):
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(size=shape)).add_prefix("c")
    assert len(bnet.learn_structure(frame).edges) <= 2
    assert len(bnet.learn_structure(frame, kinds="gaussian").edges) > 2


def test_effects_that_multiply():
    frame = np.exp(chain(np.random.default_rng(0).normal(size=(3000, 4))))
    assert bnet.learn_structure(frame).is_equivalent(CHAIN)
    frame.iloc[::20, 1] = np.nan
    assert bnet.learn_structure(frame).is_equivalent(CHAIN)


def test_effects_that_add_skewed_noise():
    frame = chain(np.random.default_rng(0).lognormal(size=(3000, 4)))
    assert bnet.learn_structure(frame).is_equivalent(CHAIN)


def test_each_group_of_related_columns_takes_its_own_scale():
    rng = np.random.default_rng(0)
    added, multiplied = chain(rng.lognormal(size=(3000, 4))), chain(rng.normal(size=(3000, 4)))
    frame = added.join(np.exp(multiplied).rename(columns=str.upper))
    for method in "auto", "pc":
        dag = bnet.learn_structure(frame, method)
        assert dag.is_equivalent(bnet.DAG("a -> b -> c -> d; A -> B -> C -> D"))


@pytest.mark.parametrize("labels", [{}, {"side": ["left", "right"] * 100}])
def test_pc_holds_its_level(labels):
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(0, 2, (200, 40))).assign(**labels)
    # Among some 800 pairs, a test at this level is expected to join 0.08.
    assert len(bnet.learn_structure(frame, "pc", alpha=1e-4).edges) <= 1


def test_pc_holds_its_level_on_amounts_that_are_mostly_zero():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.lognormal(size=(500, 60)) * (rng.random((500, 60)) < 0.02))
    for at in range(20):
        frame[f"flag{at}"] = rng.choice(["no", "yes"], 500, p=[0.97, 0.03])
    # Among 3,160 pairs, a test at this level is expected to join 3.2.
    assert len(bnet.learn_structure(frame, "pc", alpha=1e-3).edges) <= 8


def test_pc_joins_rare_amounts_that_come_together():
    rng = np.random.default_rng(0)
    is_claim = rng.random(1000) < 0.02
    paid, fee = rng.lognormal(size=(2, 1000)) * is_claim
    frame = pd.DataFrame({"paid": paid, "fee": fee, "nothing": 0.0, "age": rng.normal(size=1000)})
    frame.loc[::7, "fee"] = np.nan
    assert [set(edge) for edge in bnet.learn_structure(frame, "pc").edges] == [{"paid", "fee"}]


def test_trees_take_ranks_unless_a_textbook_score_is_named():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.lognormal(0, 2, (200, 40)))
    assert len(bnet.learn_structure(noise, "chow_liu", score="mdl").edges) <= 1
    textbook = bnet.learn_structure(noise, "chow_liu", score="bic")
    assert textbook == bnet.learn_structure(noise, "chow_liu", score="bic", kinds="gaussian")
    frame = np.exp(2 * chain(rng.normal(size=(500, 4))) * [1, -1, 1, -1])
    assert bnet.learn_structure(frame, "chow_liu").is_equivalent(CHAIN)


def test_a_column_that_is_binned_for_its_pile_does_not_explain_tails():
    values = np.random.default_rng(0).lognormal(0, 1.5, (500, 8))
    frame = pd.DataFrame(np.where(np.arange(8) < 4, np.maximum(values - 1, 0), values))
    assert not bnet.learn_structure(frame).edges
