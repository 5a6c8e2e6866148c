import json

import pytest

import bnet
from bnet import CPT, BayesianNetwork, FormatError, GaussianCPD, MultinomialCPD, NoisyMax
from tests.formats.texts import SAMPLES, edited, read, round_trip, sample, written


def every_kind():
    effects = {"7": {"1": [0.125, 0.375, 0.5], "été": [0.5, 0.5, 0]}, 7: {True: [0.25, 0.25, 0.5]}}
    nodes = [
        CPT(7, [True, False], [0.25, 0.75]),
        CPT("7", [1, "1", "été"], [[0.1, 0.2, 0.7], [1e-12, 0.5, 0.499999999999]], [7]),
        NoisyMax("fever", ["high", "mild", "none"], effects, [0, 0.01, 0.99]),
        GaussianCPD("height", 170, 7),
        GaussianCPD("weight", [-85, -80], [9, 8], [7], {"height": [0.9, 0.95]}),
        MultinomialCPD("text", ["free", 2], [[0.7, 0.3], [0.1, 0.9]], [7], length=5),
    ]
    return BayesianNetwork(nodes, name='Café "one"', positions={7: (10.5, -20)})


def test_a_file_of_version_1_keeps_its_meaning():
    # samples/version1.json must never change: users have files like it.
    net = bnet.load(SAMPLES / "version1.json")
    assert net == every_kind()
    assert (net.name, net.positions) == ('Café "one"', {7: (10.5, -20)})


def test_the_layout_is_one_row_to_a_line():
    assert written(every_kind(), "json") == sample("json")


def test_any_text_and_any_integer_is_a_label():
    labels = ["", " ", "a\r\nb", '"\\', "\0", "\ufffd", "\udc80", "\ufeff", "😀", -(10**30), False]
    net = BayesianNetwork([CPT("\ufffd\n", labels, [1] + [0] * 10)], name="\ud800")
    copy = round_trip(net, "json")
    assert (copy, copy.name) == (net, net.name)


@pytest.mark.parametrize(("name", "text"), [(None, ""), (2024, "2024")])
def test_a_name_that_is_not_text_does_not_spoil_the_file(name, text):
    assert round_trip(BayesianNetwork([], name=name), "json").name == text


def test_a_fitted_network_keeps_its_counts():
    net = bnet.fit(bnet.DAG([("a", "b")]), {"a": list("xxxy"), "b": list("pqpq")})
    assert round_trip(net, "json")["b"].counts.tolist() == [3, 1]


def test_edge_cases_of_each_kind_survive():
    wide = NoisyMax.noisy_or("e", dict.fromkeys(range(80), 0.3))
    for net in [
        BayesianNetwork([]),
        BayesianNetwork([GaussianCPD("constant", 2.5, 0), NoisyMax("root", ["a", "b"], {})]),
        BayesianNetwork([wide, *(CPT(i, ["yes", "no"], [0.5, 0.5]) for i in range(80))]),
    ]:
        assert round_trip(net, "json") == net


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "has version 3"),
        ('"format": "bnet",', "", "not a network of bnet's"),
        ('"length"', '"size"', "node 6: The key 'length' is missing"),
        ('"position"', '"place"', "node 1: The key 'place' is not one of"),
        ('"length": 5', '"length": 5, "length": 6', "a key twice"),
        ("[0.25, 0.75]", '["0.25", 0.75]', "node 1: Expected a list of lists of numbers"),
        ("[0.25, 0.75]", "[NaN, 0.75]", "node 1: .* between 0 and 1"),
        ("[0.25, 0.75]", "[0.25 0.75]", "line 12: This is not valid JSON"),
        ("[0.1, 0.2, 0.7]", "[0.3, 0.7]", "node 2: .* the same length"),
        ('["7", 7]', "[7, 7]", "node 3: Expected different parents"),
        ('["height"]', "[]", "node 5: .* one coefficient each"),
        ('"noisy_max"', '"noisy"', 'node 3: .*"kind" is one of'),
    ],
)
def test_faults_are_named(old, new, message):
    with pytest.raises(FormatError, match=message):
        read(edited("json", old, new), "json")


@pytest.mark.parametrize("value", [None, True, 1.5, 10**400, "x", [], {}, [[]], [None], [{}]])
def test_a_value_of_the_wrong_type_anywhere_is_a_format_error(value):
    document, refused = json.loads(sample("json")), 0
    for entry in [document, *document["nodes"]]:
        for key, original in entry.items():
            entry[key] = value
            try:
                read(json.dumps(document), "json")
            except FormatError:
                refused += 1
            entry[key] = original
    assert refused >= 25
