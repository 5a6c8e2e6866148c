"""Scoring Dask frames."""

import numpy as np
import pandas as pd
import pytest

import bnet
from tests.model.inference.rows.cases import messy_frame
from tests.networks import chain, lamp

dd = pytest.importorskip("dask.dataframe")


def test_two_processes_give_what_pandas_gives():
    distributed = pytest.importorskip("distributed")
    net = chain(5)
    frame = messy_frame(net, 300, 0).astype(object).set_axis(np.arange(300) * 2)
    parts = dd.from_pandas(frame, npartitions=4)
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster),
    ):
        posteriors = net.predict_proba(parts, "x2").compute()
        best, logs = net.predict(parts, "x2").compute(), net.log_likelihood(parts).compute()
    pd.testing.assert_frame_equal(posteriors, net.predict_proba(frame, "x2"))
    pd.testing.assert_series_equal(best, net.predict(frame, "x2"))
    pd.testing.assert_series_equal(logs, net.log_likelihood(frame))


def test_names_are_checked_at_once_and_rows_when_they_are_computed():
    frame = pd.DataFrame({"Mains": ["on", "on", "on", "off"], "Lamp": ["on"] * 4})
    parts = dd.from_pandas(frame, npartitions=2)
    with pytest.raises(bnet.DataError, match="misspelt"):
        lamp().predict(parts.rename(columns={"Lamp": "Lmap"}), "Coin")
    lazy = lamp().predict(parts, "Coin")
    with pytest.raises(bnet.ImpossibleEvidenceError, match=r"Partition 1.*index 3"):
        lazy.compute()
    assert lamp().predict(parts, "Coin", impossible="missing").isna().sum().compute() == 1
