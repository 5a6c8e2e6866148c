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
