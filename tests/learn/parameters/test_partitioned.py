import numpy as np
import pandas as pd
import pytest

import bnet
from bnet import CPT, BayesianNetwork
from tests.model.inference.gaussian.hybrids import random_hybrid
from tests.networks import fog

dd = pytest.importorskip("dask.dataframe")


def assert_alike(one, other):
    assert one.kinds == other.kinds
    for mine, theirs in zip(one.nodes, other.nodes, strict=True):
        numbers = "rows" if isinstance(mine, CPT) else "parameters"
        assert mine.parent_states == theirs.parent_states
        np.testing.assert_allclose(getattr(mine, numbers), getattr(theirs, numbers), atol=1e-9)
    assert one.log_likelihoods == pytest.approx(other.log_likelihoods)


def test_two_processes_fit_what_one_does():
    from distributed import Client, LocalCluster

    truth = random_hybrid(3, 3, 2)
    frame = truth.sample(300, seed=0).assign(w=np.arange(300) % 3 + 0.5)
    holed = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1).assign(w=frame["w"])
    options = {"weights": "w", "max_iterations": 3, "tolerance": 0}
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **local) as cluster, Client(cluster):
        for rows, iterations in [(frame, 0), (holed, 3)]:
            net = bnet.fit(truth.dag, dd.from_pandas(rows, npartitions=3), **options)
            assert_alike(net, bnet.fit(truth.dag, rows, **options))
            assert net.iterations == iterations


def test_kinds_and_states_are_those_of_the_whole_frame():
    rows = np.arange(600)
    frame = pd.DataFrame(
        {
            "late": np.where(rows == 555, "a", "b"),
            "few": rows // 100,
            "many": rows // 40,  # Fifteen numbers, but no partition has more than two.
            "level": pd.Categorical(["z"] * 600, ["z", "unused"]),
            "x": np.where(rows == 350, np.nan, np.sin(rows)),
        }
    )
    dag = "late -> few -> many; level -> x -> many"
    net = bnet.fit(dag, dd.from_pandas(frame, npartitions=10))
    assert_alike(net, bnet.fit(dag, frame))
    assert (net.states("late"), net.kinds["many"]) == (("a", "b"), "gaussian")
    assert net.iterations > 0


def test_an_empty_partition_counts_for_nothing():
    frame = fog().sample(200, seed=0).assign(n=range(200))
    frame.loc[150:170, "W"] = None
    parts = dd.from_pandas(frame, npartitions=4)
    assert_alike(bnet.update(fog(), parts[parts["n"] >= 60]), bnet.update(fog(), frame[60:]))


def test_a_state_called_none_may_be_absent_from_a_partition_with_gaps():
    net = BayesianNetwork([CPT("pain", ["None", "Some"], [0.5, 0.5])])
    frame = dd.from_pandas(pd.DataFrame({"pain": ["None", "None", "Some", None]}), npartitions=2)
    assert bnet.fit(net, frame, alpha=0)["pain"].table == pytest.approx([2 / 3, 1 / 3])
    with pytest.raises(bnet.DataError, match="keep_default_na"):
        bnet.fit(net, frame.partitions[1])


def test_errors_name_the_partition_or_the_way_out():
    frame = dd.from_pandas(fog().sample(4, seed=0).assign(w=[1, 1, 1, -1]), npartitions=2)
    with pytest.raises(bnet.DataError, match=r"Partition 1.*index 3"):
        bnet.fit(fog(), frame, weights="w")
    with pytest.raises(bnet.DataError, match="name of one of its columns"):
        bnet.fit(fog(), frame, weights=[1] * 4)


def test_gaps_that_are_a_state_stay_apart_from_unknown_values():
    net = bnet.BayesianNetwork([bnet.CPT("pain", ["None", "mild"], [0.5, 0.5])])
    frame = dd.from_pandas(pd.DataFrame({"pain": [None, None, None, "mild", "?"]}), npartitions=2)
    fitted = bnet.fit(net, frame, alpha=0, missing="state", unknown="missing")
    assert fitted["pain"].table.tolist() == [0.75, 0.25]
