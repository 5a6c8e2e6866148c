import numpy as np
import pytest

import bnet
from bnet import CPT, BayesianNetwork, Bins, FormatError
from tests.formats.texts import round_trip, written


def awkward():
    rows = np.random.default_rng(0).dirichlet([1, 1, 1], 6)
    return BayesianNetwork(
        [
            CPT("a b", [-1, 1], [0.25, 0.75]),
            CPT("a_b", Bins([-np.inf, 2.5, np.inf], points=[2.5]), [0.5, 0.25, 0.25]),
            CPT("癌症", ["<5", ">5", "é"], rows, ["a b", "a_b"]),
            CPT(7, [False, True], [0.5, 0.5]),
            CPT("data", ["table", "default"], [[1, 0], [0.5, 0.5]], [7]),
        ],
        name="燃油",
        titles={"data": 'The "data"'},
    )


@pytest.mark.parametrize("format", ["bif", "xml", "net", "xdsl", "uai", "json"])
def test_the_tables_are_kept(format):
    net = awkward()
    twin = round_trip(net, format, rename=True)
    for old, new in zip(net.nodes, twin.nodes, strict=True):
        assert np.array_equal(old.table, new.table)


@pytest.mark.parametrize("format", ["bif", "xml", "net", "xdsl"])
def test_the_refusal_names_the_option(format):
    with pytest.raises(FormatError, match="rename=True"):
        written(awkward(), format)


@pytest.mark.parametrize("format", ["net", "xdsl"])
def test_old_names_become_titles_and_bins_keep_their_edges(format):
    twin = round_trip(awkward(), format, rename=True)
    assert (twin.titles["a_b_2"], twin.titles["x_7"]) == ("a b", "7")
    assert twin.probability({"a_b": 2.5}) == 0.25
    assert twin.states("a_b") == awkward().states("a_b")


def test_signs_tell_states_apart():
    twin = round_trip(awkward(), "bif", rename=True)
    assert (twin.states("a_b_2"), twin.states("x2")) == (("minus_1", "1"), ("lt_5", "gt_5", "e"))


@pytest.mark.parametrize("states", [["only"], Bins([3, 3])])
def test_other_tools_get_two_states(states):
    net = BayesianNetwork([CPT("a", states, [1]), CPT("b", ["y", "n"], [[0.25, 0.75]], ["a"])])
    with pytest.raises(FormatError, match=r"'a'.* rename=True"):
        written(net, "xdsl")
    for format in "xdsl", "bif", "net":
        twin = round_trip(net, format, rename=True)
        assert (twin["a"].table.tolist(), twin.query("b")["y"]) == ([1, 0], 0.25)


@pytest.mark.parametrize("format", ["net", "xdsl"])
def test_a_decision_network_is_renamed(format):
    model = bnet.DecisionNetwork(
        [
            CPT("it rains", [True, False], [0.3, 0.7]),
            bnet.Decision("take it?", [1, 0], ["it rains"]),
            bnet.Utility("my comfort", [[70, 80], [0, 100]], ["take it?", "it rains"]),
        ]
    )
    twin = round_trip(model, format, rename=True)
    assert twin.solve().expected_utility == pytest.approx(0.3 * 70 + 0.7 * 100)
    assert twin.titles["take_it"] == "take it?"


def test_a_temporal_network_is_renamed():
    model = bnet.TemporalNetwork(
        first=[CPT("it rains", [True, False], [1, 0])],
        step=[CPT("it rains", [True, False], [[0.75, 0.25], [0, 1]], [bnet.Previous("it rains")])],
    )
    twin = round_trip(model, "xdsl", rename=True)
    assert twin.titles == {"it_rains": "it rains"}
    assert twin.unroll(3).query("it_rains_2")["True"] == pytest.approx(0.75**2)


@pytest.mark.parametrize("extension", ["bif", "bifxml", "net"])
def test_pyagrum_reads_the_same_tables(extension, tmp_path):
    gum = pytest.importorskip("pyagrum")
    bnet.save(awkward(), path := tmp_path / f"a.{extension}", rename=True)
    theirs = gum.loadBN(str(path))
    for old, new in zip(awkward().nodes, bnet.load(path).nodes, strict=True):
        table = theirs.cpt(new.variable)
        axes = [table.names[::-1].index(name) for name in (*new.parents, new.variable)]
        assert table.toarray().transpose(axes) == pytest.approx(old.table, abs=1e-6)
