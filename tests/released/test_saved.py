"""What version 0.1.0 saved still opens, whole, and gives the answers that it gave there."""

import json
import pickle

import pytest

import bnet
from bnet import migrate
from tests.released.specimens import (
    CLASSIFIERS,
    FILES,
    classifier_answers,
    network_answers,
    networks,
    plain,
)

EXPECTED = json.loads((FILES / "answers.json").read_text())
NETWORKS = ["discrete", "noisy", "hybrid", "fitted"]


def unpickled(name):
    return pickle.loads((FILES / f"{name}.pickle").read_bytes())


def migrated(name):
    with open(FILES / f"{name}.pickle", "rb") as file:
        return pickle.loads(pickle.dumps(migrate.load(file)))


def assert_alike(found, expected, path=()):
    if isinstance(expected, dict | list):
        assert len(found) == len(expected), path
        for key in expected if isinstance(expected, dict) else range(len(expected)):
            assert_alike(found[key], expected[key], (*path, key))
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-9), path
    else:
        assert repr(found) == repr(expected), path


@pytest.mark.parametrize("name", NETWORKS)
def test_networks(name):
    from_json, from_pickle = bnet.load(FILES / f"{name}.json"), unpickled(name)
    assert from_json == from_pickle
    for net in from_json, from_pickle, pickle.loads(pickle.dumps(from_pickle)):
        assert_alike(network_answers(net), EXPECTED[name])
    if name != "fitted":
        assert from_pickle == networks()[name]


def test_the_report_of_a_fit():
    net = unpickled("fitted")
    report = [net.log_likelihoods, net.objectives, net.converged, net.kinds]
    assert_alike(plain(report), EXPECTED["report"])


def test_a_dag_with_its_marks():
    dag = unpickled("dag")
    assert dag.to_dagitty() == bnet.DAG(EXPECTED["dag"]).to_dagitty()
    assert not dag.d_separated("x", "y", ["m"])
    assert dag.adjustment_set() is None  # The confounder is latent.


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classifiers_predict_and_go_on_learning(name):
    assert_alike(classifier_answers(name, migrated(name)), EXPECTED[name])
