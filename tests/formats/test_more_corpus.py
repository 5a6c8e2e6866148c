"""Other people's files with titles, Gaussian nodes and rarer dialects, and their saved copies."""

import json

import pytest

import bnet
from tests.formats.texts import read, written


def check(model, entry, path):
    assert model.titles.items() >= entry.get("titles", {}).items(), path
    if "expected_utility" in entry:
        assert model.solve().expected_utility == pytest.approx(entry["expected_utility"]), path
        return
    assert len(model) == entry["variables"], path
    if "slices" in entry:
        net = model.unroll(entry["slices"])
        for variable, slices in entry["marginals"].items():
            for time, marginal in slices.items():
                assert net.query(f"{variable}_{time}").table == pytest.approx(marginal), path
        return
    for variable, marginal in entry.get("marginals", {}).items():
        assert model.query(variable).table == pytest.approx(marginal, abs=1e-7), path
    for variable, moments in entry.get("moments", {}).items():
        posterior = model.query(variable)
        assert [posterior.mean, posterior.std] == pytest.approx(moments, rel=1e-9), path


def test_each_file_and_its_saved_copies_give_the_expected_values_and_titles(data_folder):
    corpus = data_folder / "corpus"
    for name, entry in json.loads((corpus / "more" / "expected.json").read_text("utf-8")).items():
        model = bnet.load(corpus / name)
        check(model, entry, name)
        own = "xdsl" if name.endswith(".xdsl") else "bif" if "spaces" in name else "net"
        for format in own, "json":
            twin = read(written(model, format), format)
            check(twin, entry, (name, format))
            assert (twin.titles, twin.comments) == (model.titles, model.comments), name
