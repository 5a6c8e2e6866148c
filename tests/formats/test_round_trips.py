import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bnet
from bnet import CPT, BayesianNetwork, FormatError, GaussianCPD, NoisyMax
from tests.formats.texts import NAMED_FORMATS, SAMPLES, read, round_trip, sample, written
from tests.networks import fog, joint_table, random_network


@pytest.mark.parametrize("format", NAMED_FORMATS)
@pytest.mark.parametrize("seed", range(8))
def test_random_networks_survive(format, seed):
    net = random_network(seed, size=12)
    if format == "xdsl":  # GeNIe needs two states.
        for name in [name for name in net if len(net.states(name)) == 1]:
            net = net.add_state(name, "never")
    assert round_trip(net, format) == net


@pytest.mark.parametrize("seed", range(8))
def test_uai_gives_up_names_only_when_told_to(seed):
    net = random_network(seed)
    with pytest.raises(FormatError, match=r"numbered=True.*JSON"):
        written(net, "uai")
    numbered = round_trip(net, "uai", numbered=True)
    assert np.array_equal(joint_table(numbered), joint_table(net))
    assert round_trip(BayesianNetwork(numbered.nodes[::-1]), "uai") == numbered


@pytest.mark.parametrize("format", [*NAMED_FORMATS, "uai", "pickle", "copy"])
def test_every_digit_survives(format):
    square = np.random.default_rng(0).dirichlet(np.ones(40), 40)
    tables = [[1 / 3, 1 / 7, 11 / 21], [1e-12, 1 - 1e-12], [0.123456789012, 0.876543210988]]
    tables += [[5e-324, 1], square[0], square]
    net = BayesianNetwork(
        CPT(f"v{i}", [f"s{j}" for j in range(np.shape(table)[-1])], table, ["v4"] * (i == 5))
        for i, table in enumerate(tables)
    )
    if format in ("pickle", "copy"):
        twin = pickle.loads(pickle.dumps(net)) if format == "pickle" else copy.deepcopy(net)
    else:
        twin = round_trip(net, format, numbered=format == "uai")
    for node, table in zip(twin.nodes, tables, strict=True):
        assert np.array_equal(node.table, table)


def pair(states, name="A"):
    child = CPT("B", ["b0", "b1"], [[0.5, 0.5], [0.125, 0.875]], [name])
    return BayesianNetwork([CPT(name, states, [0.25, 0.75]), child])


@pytest.mark.parametrize("format", NAMED_FORMATS)
@pytest.mark.parametrize(
    ("states", "refusing"),
    [
        (("1", "0"), "xdsl"),
        (("10", "2"), "xdsl"),
        (("(0, 5]", "(5, 10]"), "xdsl"),
        (("<5", ">5"), "xdsl"),
        (("very low", "very high"), "xdsl"),
        (("été", "hiver"), ""),
        (("नमस्ते", "≥5"), ""),
        (("_a", "b"), "xdsl"),
        (("table", "default"), ""),
        (("Asy/Patch", "ok"), "xdsl"),
        (("a//b", "/* %"), "xdsl"),
        (("&amp;", "</OUTCOME>"), "xdsl"),
        (("", " "), "xml xdsl"),
        (('say "hi"', "b"), "bif net xdsl"),
        (("dir\\", "b"), "net xdsl"),
        ((10, 2), "bif xml net xdsl"),
        ((True, False), "bif xml net xdsl"),
    ],
)
def test_states_survive_or_are_refused(format, states, refusing):
    net = pair(states)
    if format in refusing.split():
        with pytest.raises(FormatError, match=r"cannot hold the state .* of 'A'.* JSON"):
            written(net, format)
        return
    for twin in round_trip(net, format), pickle.loads(pickle.dumps(net)), copy.deepcopy(net):
        assert twin == net
        assert twin["A"][()][states[0]] == 0.25


FRAGMENTS = [*"ab1 \"'\\/*%#;,|(){}[]<>&=\n\t\xa0\x85é\ufeff\ufffd", "property", "unknown", "node"]
NAMES = st.lists(st.sampled_from(FRAGMENTS), max_size=3).map("".join)


@pytest.mark.parametrize("format", NAMED_FORMATS)
@given(names=st.lists(NAMES, min_size=6, max_size=6))
def test_whatever_is_written_is_read_back(format, names):
    for name in names:
        titled = BayesianNetwork(fog().nodes, name=name)
        assert round_trip(titled, format) == titled
        for net in pair([name, "z"]), pair(["y", "z"], name):
            try:
                text = written(net, format)
            except FormatError:
                assert format != "json"
            else:
                assert read(text, format) == net


@pytest.mark.parametrize("format", NAMED_FORMATS)
def test_the_title_and_the_positions_survive(format):
    net = read(sample("bif"), "bif")
    twin = round_trip(net, format)
    assert (twin.name, twin.positions) == (net.name, net.positions)
    assert round_trip(fog(), format).name == ""


def noisy_network(count, idle=0):
    causes = [CPT(f"c{i}", ["no", "some", "much"], [0.5, 0.3, 0.2]) for i in range(count)]
    effect = [[0, idle, 1 - idle], [0.1, 0.2, 0.7], [0.6, 0.3, 0.1]]
    effects = {cause.variable: effect for cause in causes}
    return BayesianNetwork([NoisyMax("e", ["hi", "lo", "off"], effects, [0, 0.1, 0.9]), *causes])


@pytest.mark.parametrize("count", [0, 2, 40])
def test_xdsl_keeps_a_noisy_nodes_parameters(count):
    assert round_trip(noisy_network(count), "xdsl") == noisy_network(count)


@pytest.mark.parametrize("format", ["bif", "xml", "net", "xdsl"])
def test_elsewhere_a_noisy_node_is_its_full_table_if_that_fits(format):
    net = noisy_network(3, idle=0.5)  # XDSL needs each parent to have a state of no effect.
    assert np.array_equal(round_trip(net, format)["e"].table, net["e"].table)
    with pytest.raises(FormatError, match=r"full table of 'e'.*JSON"):
        written(noisy_network(40, idle=0.5), format)


@pytest.mark.parametrize("format", ["bif", "xml", "net", "xdsl", "uai"])
def test_json_is_offered_for_what_a_format_cannot_hold(format):
    for nodes in [[]] if format in ("net", "xdsl") else [[GaussianCPD("x", 0, 1)], []]:
        with pytest.raises(FormatError, match=r"cannot hold .* JSON"):
            written(BayesianNetwork(nodes), format)


@pytest.mark.parametrize("extension", ["bif", "bifxml", "net"])
def test_pyagrum_reads_what_is_written(extension, tmp_path):
    gum = pytest.importorskip("pyagrum")
    net = peer_network()
    bnet.save(net, path := tmp_path / f"a.{extension}")
    peer = gum.loadBN(str(path))
    for node in net.nodes:
        assert tuple(peer.variable(node.variable).labels()) == node.states
        table = peer.cpt(node.variable).reorganize([node.variable, *node.parents[::-1]])
        np.testing.assert_allclose(table.toarray(), node.table, rtol=1e-6)


@pytest.mark.parametrize("extension", ["bif", "bifxml", "net", "xdsl"])
def test_what_pyagrum_writes_is_read(extension, tmp_path):
    gum = pytest.importorskip("pyagrum")
    if extension == "xdsl" and tuple(map(int, gum.__version__.split(".")[:3])) > (3, 3, 1):
        pytest.skip("the order of this version's tables is not known")
    gum.saveBN(gum.loadBN(str(SAMPLES / "fog.bif")), str(path := tmp_path / f"a.{extension}"))
    net = bnet.load(path)
    in_order = BayesianNetwork([net[variable] for variable in fog().variables])
    np.testing.assert_allclose(joint_table(in_order), joint_table(fog()), rtol=1e-6)


@pytest.mark.parametrize("format", ["BIF", "XMLBIF", "NET", "XDSL"])
def test_pgmpy_reads_what_is_written(format, tmp_path):
    readers = pytest.importorskip("pgmpy.readwrite")
    net = peer_network()
    bnet.save(net, path := tmp_path / f"a.{format}")
    peer = getattr(readers, f"{format}Reader")(str(path)).get_model()
    for node in net.nodes:
        table = peer.get_cpds(node.variable)
        assert tuple(table.state_names[node.variable]) == node.states
        axes = [table.variables.index(name) for name in (*node.parents, node.variable)]
        np.testing.assert_allclose(table.values.transpose(axes), node.table, rtol=1e-12)


def peer_network():
    nodes = [*random_network(3, 9, states=(2, 3, 4)).nodes, CPT("t", ["a", "b"], [1e-12, 1])]
    return BayesianNetwork(nodes, name="A title", positions={"v0": (10, 20), "v1": (30.5, 40)})
