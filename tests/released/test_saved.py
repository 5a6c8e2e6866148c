"""What version 0.1.0 saved still opens, whole, and gives the answers that it gave there."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import re
import subprocess
import sys

import joblib
import pytest

import bnet
from bnet import migrate
from tests.released.specimens import (
    CLASSIFIERS,
    FILES,
    classifier_answers,
    frame,
    network_answers,
    networks,
    plain,
    results,
    shelf_answers,
)

EXPECTED = json.loads((FILES / "answers.json").read_text())
NETWORKS = ["discrete", "noisy", "hybrid", "fitted"]


def unpickled(name):
    return pickle.loads((FILES / f"{name}.pickle").read_bytes())


def migrated(name):
    return pickle.loads(migrate.migrated((FILES / f"{name}.pickle").read_bytes()))


def command(old, new):
    arguments = [sys.executable, "-m", "bnet.migrate", old, new]
    return subprocess.run(arguments, capture_output=True, text=True, cwd=FILES.parents[2])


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


@pytest.mark.parametrize("name", ["shelf.joblib", "compressed.joblib"])
def test_the_command_migrates_searches_and_containers_from_joblib(name, tmp_path):
    before, new = (FILES / name).read_bytes(), tmp_path / name
    done = command(FILES / name, new)
    assert (done.returncode, done.stderr) == (0, "")
    assert_alike(shelf_answers(joblib.load(new)), EXPECTED["shelf"])
    assert new.read_bytes()[:1] == before[:1]  # It is compressed if it was.
    assert (FILES / name).read_bytes() == before


def test_the_command_migrates_every_kind_of_result(tmp_path):
    assert command(FILES / "results.pickle.gz", tmp_path / "new").returncode == 0
    kept = pickle.loads(gzip.decompress((tmp_path / "new").read_bytes()))
    printed = {name: repr(each) for name, each in kept.items()}
    printed["test"] = re.sub("No dependence was found.*\n", "", printed["test"])  # 0.1 lacks it.
    assert printed == EXPECTED["results"]
    assert kept["dataset"].kinds["tea"] == "gaussian"
    assert kept["dataset"]["sky"].states == ("fog", "rain", "sun")
    assert kept["array dataset"][1].states == (0, 1, 2)
    for name, fresh in pickle.loads(pickle.dumps(results())).items():
        assert type(kept[name]) is type(fresh)
        assert set(getattr(fresh, "__dict__", ())) - set(dir(kept[name])) <= {"_evidence"}, name
        if name in ("sensitivity", "influence", "marginals"):
            assert repr(kept[name].to_pandas()) == repr(fresh.to_pandas())
    again = pickle.loads(migrate.migrated(pickle.dumps([kept, results()])))
    assert repr(again) == repr([kept, results()])


@pytest.mark.parametrize("compression", [gzip, bz2, lzma])
def test_every_pickle_in_a_file_is_kept_and_a_second_migration_is_harmless(compression):
    both = b"".join((FILES / f"{name}.pickle").read_bytes() for name in ("mixed", "discrete"))
    new = migrate.migrated(migrate.migrated(compression.compress(both)))
    file = io.BytesIO(compression.decompress(new))
    assert_alike(classifier_answers("mixed", pickle.load(file)), EXPECTED["mixed"])
    assert pickle.load(file) == networks()["discrete"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ((FILES / "mixed.pickle").read_bytes()[:900], "not a whole file"),
        ((FILES / "discrete.json").read_bytes(), "bnet.load opens them"),
        (b"", "not a whole file"),
        (b"cmy_program\nModel\n.", "No module named 'my_program'"),
        (None, "No such file"),
    ],
    ids=["cut short", "JSON", "empty", "foreign class", "absent"],
)
def test_a_file_that_cannot_be_migrated_is_explained(content, message, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    if content is not None:
        old.write_bytes(content)
    with pytest.raises(SystemExit, match=message):
        migrate.main([str(old), str(new)])
    assert not new.exists()


def test_the_command_overwrites_nothing(tmp_path):
    old = tmp_path / "old"
    old.write_bytes(before := (FILES / "mixed.pickle").read_bytes())
    done = command(old, old)
    assert done.returncode == 1
    assert "exists already" in done.stderr
    assert old.read_bytes() == before


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifiers_pickle_names_no_other_class_of_ours(name):
    make, features = CLASSIFIERS[name]
    classifier, named = make().fit(features(0), frame(0)["plan"]), set()
    classifier.predict(features(2))

    class Watchful(pickle.Unpickler):
        def find_class(self, module, name):
            named.add((module.partition(".")[0], name))
            return super().find_class(module, name)

    copy = Watchful(io.BytesIO(pickle.dumps(classifier))).load()
    ours = {each for package, each in named if package == "bnet"}
    assert ours - {"Counts"} == {type(classifier).__name__}  # which is public, as a type of states
    assert_alike(classifier_answers(name, copy), EXPECTED[name])


def test_a_classifier_from_a_later_version_is_refused():
    state = bnet.GaussianNB().fit([[1], [2]], [0, 0]).__getstate__()
    state["_fitted"]["version"] += 1
    with pytest.raises(bnet.FormatError, match="later bnet"):
        bnet.GaussianNB().__setstate__(state)
