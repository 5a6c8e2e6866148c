"""Temporal networks in files and pictures."""

import io
import json
import pickle

import numpy as np
import pytest

import bnet
from tests.temporal.models import random_model, umbrella


def again(model, format):
    bnet.save(model, text := io.StringIO(), format)
    return bnet.load(io.StringIO(text.getvalue()), format)


@pytest.mark.parametrize("name", ["rain", "latch", "anchor_order2"])
def test_genie_s_files_give_their_marginals(data_folder, name):
    folder = data_folder / "corpus" / "more"
    expected = json.loads((folder / "expected.json").read_text())[f"more/{name}_temporal.xdsl"]
    model = bnet.load(folder / f"{name}_temporal.xdsl")
    assert (len(model), model.slices) == (expected["variables"], expected["slices"])
    assert model.titles.items() >= expected.get("titles", {}).items()
    unrolled = model.unroll().marginals()
    for variable, by_time in expected["marginals"].items():
        filtered = model.filter({variable: [None] * model.slices}, variable)
        for time, marginal in by_time.items():
            np.testing.assert_allclose(unrolled[f"{variable}_{time}"].table, marginal, atol=1e-9)
            np.testing.assert_allclose(filtered.iloc[int(time)], marginal, atol=1e-9)
    assert again(model, "xdsl") == again(model, "json") == model


@pytest.mark.parametrize("seed", range(20))
def test_round_trips(seed):
    model = random_model(seed)
    assert again(model, "json") == pickle.loads(pickle.dumps(model)) == model
    model = random_model(seed, gaussian=False)
    frame = model.sample(6, seed=0)
    logs = again(model, "xdsl").log_likelihood(frame)
    np.testing.assert_allclose(logs, model.log_likelihood(frame), atol=1e-12)


def test_other_formats_name_the_way_out():
    with pytest.raises(bnet.FormatError, match="unroll"):
        again(umbrella(), "bif")


def test_pictures():
    model = umbrella()
    assert repr(bnet.draw(model)) == "<Picture of 4 nodes and 3 edges>"
    beliefs = model.smooth(model.sample(500, seed=0)[["umbrella"]], "rain")
    assert "over 4 rows" in bnet.draw(beliefs).source
    with pytest.raises(bnet.ModelError, match="each row is a belief"):
        bnet.draw(beliefs * 2)
