"""Files that other people wrote with other tools."""

import json

import numpy as np
import pytest

import bnet
from bnet import FormatError
from tests.formats.texts import NAMED_FORMATS, read, written


def entries(data_folder, folder):
    expected = json.loads((data_folder / "corpus" / "expected.json").read_text("utf-8"))
    chosen = {name: entry for name, entry in expected.items() if name.startswith(f"{folder}/")}
    assert chosen
    return [(data_folder / "corpus" / name, entry) for name, entry in chosen.items()]


@pytest.mark.parametrize("folder", ["bif", "xmlbif", "net", "xdsl", "dne", "uai"])
def test_each_file_gives_its_marginals_or_is_refused_at_a_line(data_folder, folder):
    for path, entry in entries(data_folder, folder):
        if entry.get("refusal") in ("decision and utility nodes", "continuous nodes"):
            continue  # See test_more_corpus.
        if path.name == "dynamic.xdsl":
            continue  # See tests/temporal.
        if "refusal" in entry:
            with pytest.raises(FormatError, match=rf"{path.name}: line \d+: "):
                bnet.load(path)
            continue
        net = bnet.load(path, encoding=entry.get("encoding"))
        assert (len(net), len(net.dag.edges)) == (entry["variables"], entry["edges"]), path
        for variable, marginal in entry["marginals"].items():
            assert dict(net.query(variable)) == pytest.approx(marginal, abs=1e-9), path
        if "evidence" in entry:
            assert bnet.load_evidence(f"{path}.evid") == entry["evidence"]
        for format in NAMED_FORMATS:
            check_conversion(net, format)


def check_conversion(net, format):
    try:
        text = written(net, format)
    except FormatError:
        assert format not in ("bif", "json")  # The others limit their names more.
        return
    twin = read(text, format)
    for node in net.nodes:
        assert twin[node.variable].states == node.states
        assert np.array_equal(twin[node.variable].rows, node.rows)


def test_the_asia_example_is_the_published_one(data_folder):
    assert bnet.example("asia") == bnet.load(data_folder / "networks" / "asia.bif.gz")
