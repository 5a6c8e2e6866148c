import copy
import pickle

import numpy as np
import pandas as pd
import pytest

from bnet import CPT, BayesianNetwork, Bins, DataError, ModelError, NoisyMax, UnknownNameError
from tests.networks import fog

ON_OFF = ["on", "off"]
A = CPT("A", ON_OFF, [0.8, 0.2])
FOG_PARENTS = {"W": ["calm", "gale"], "D": ["lo", "mid", "hi"]}
FOG_ROWS = {
    ("calm", "lo"): [0.1, 0.9],
    ("calm", "mid"): [0.2, 0.8],
    ("calm", "hi"): [0.3, 0.7],
    ("gale", "lo"): [0.4, 0.6],
    ("gale", "mid"): [0.55, 0.45],
    ("gale", "hi"): [0.95, 0.05],
}
FOG_ARRAY = np.array(list(FOG_ROWS.values()))
FOG_FRAME = pd.DataFrame(
    FOG_ARRAY, pd.MultiIndex.from_tuples(FOG_ROWS, names=["W", "D"]), ["y", "n"]
)


@pytest.mark.parametrize("parents", [FOG_PARENTS, list(FOG_PARENTS)])
@pytest.mark.parametrize(
    "table",
    [
        FOG_ROWS,
        dict(reversed(FOG_ROWS.items())),
        {key: {"n": n, "y": y} for key, (y, n) in FOG_ROWS.items()},
        {key: pd.Series({"n": n, "y": y}) for key, (y, n) in FOG_ROWS.items()},
        FOG_ARRAY,
        FOG_ARRAY.reshape(2, 3, 2).tolist(),
        FOG_FRAME.iloc[::-1, ::-1],
        FOG_FRAME.swaplevel(),
    ],
)
def test_every_way_to_write_a_table_gives_the_same_network(table, parents):
    assert fog().replace(CPT("F", ["y", "n"], table, parents)) == fog()


@pytest.mark.parametrize("table", [{"off": 0.2, "on": 0.8}, pd.Series({"off": 0.2, "on": 0.8})])
def test_a_root_is_read_by_label(table):
    assert CPT("A", ON_OFF, table) == A


def test_noisy_effects_are_read_by_label_too():
    effect = pd.DataFrame({"off": [0.25], "on": [0.75]}, ["on"])
    assert NoisyMax("B", ON_OFF, {"A": effect}) == NoisyMax.noisy_or("B", {"A": 0.75}, 0, ON_OFF)


def test_parent_states_in_another_order_are_matched_by_label():
    b = CPT("B", ON_OFF, [[0.2, 0.8], [0.9, 0.1]], {"A": ["off", "on"]})
    net = BayesianNetwork([A, b])
    assert net.query("B")["on"] == pytest.approx(0.8 * 0.9 + 0.2 * 0.2)
    assert net["B"].table.tolist() == [[0.9, 0.1], [0.2, 0.8]]
    assert b.table.tolist() == [[0.2, 0.8], [0.9, 0.1]]


@pytest.mark.parametrize("row", [[0.3333333] * 3, [0.33] * 3, [0.5, 0.495]])
def test_a_rounded_row_is_normalised(row):
    table = CPT("A", range(len(row)), row).table
    np.testing.assert_allclose(table, np.array(row) / sum(row), rtol=1e-15)


def test_a_row_that_is_exact_but_for_its_last_bit_is_kept():
    assert CPT("A", range(10), [0.1] * 9 + [0.1 + 1e-15]).table.tolist()[:9] == [0.1] * 9


@pytest.mark.parametrize(
    ("states", "table", "parents", "message"),
    [
        (ON_OFF, [-0.2, 1.2], [], "between 0 and 1: -0.2, 1.2"),
        (ON_OFF, [0.5, 0.4], [], "sum to 0.9, not 1"),
        (ON_OFF, [np.nan, 0.5], [], "between 0 and 1"),
        (ON_OFF, [np.inf, -np.inf], [], "between 0 and 1"),
        (ON_OFF, [0, 0], [], "sum to 0,"),
        (ON_OFF, [20, 80], [], "sum to 100,"),
        (ON_OFF, [10**400, 1], [], "must hold 2 numbers"),
        (ON_OFF, ["high", "low"], [], "must hold 2 numbers"),
        (ON_OFF, 0.5, [], r"needs the shape \(2,\)"),
        (ON_OFF, [[0.5, 0.5], [0.1, 0.9]], [], "If it has parents"),
        (["x", "x"], [0.5, 0.5], [], "state 'x' twice"),
        (2, [0.5, 0.5], [], "list of labels, not 2"),
        ("yn", [0.5, 0.5], [], "list of labels"),
        ({"y", "n"}, [0.5, 0.5], [], "list of labels"),
        ([0.5, 1.5], [0.5, 0.5], [], "must be a string, an integer or a boolean"),
        (ON_OFF, {"on": [0.5, 0.5], "off": [0.5, 0.6]}, ["A"], "for A='off' sum to 1.1"),
        (ON_OFF, {"on": [0.5, 0.5], "off": [1]}, ["A"], r"2 numbers.*'off': \[1\]"),
        (ON_OFF, {"on": [0.5, 0.5]}, {"A": ON_OFF}, "no row for A='off'"),
        (ON_OFF, {"on": [1, 0], ("on",): [0, 1]}, ["A"], "one of its rows twice"),
        (ON_OFF, {"on": [0.5, 0.5]}, ["A", "C"], "one state for each of its parents"),
        (ON_OFF, [0.5, 0.5, 0.1, 0.9], ["A"], "one axis for each parent"),
        (ON_OFF, [[0.2, 0.3], [0.8, 0.7]], ["A"], "row 1 sum to 0.5.* transposed"),
        (ON_OFF, [[0.2, 0.3, 0.4], [0.8, 0.7, 0.6]], ["A"], "transpose it"),
        (ON_OFF, FOG_ARRAY.reshape(3, 2, 2), FOG_PARENTS, r"needs the shape \(2, 3, 2\)"),
        (ON_OFF, FOG_ARRAY, ["W", "W"], "lists a parent twice"),
        (ON_OFF, FOG_ARRAY, {"W", "D"}, "need an order"),
        (ON_OFF, pd.Series([0.5, 0.5], ["on", "on"]), [], "label twice"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(states, table, parents, message):
    with pytest.raises(ModelError, match=message):
        CPT("B", states, table, parents)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"On": [1, 0], "off": [0, 1]}, "'On' is not a state of 'A'. Did you mean 'on'"),
        ({"on": [1, 0]}, "no row for A='off'"),
        ([[1, 0]] * 3, r"needs the shape \(2, 2\)"),
    ],
)
def test_a_network_refuses_a_table_that_does_not_fit_the_parent(table, message):
    with pytest.raises(ModelError, match=message):
        BayesianNetwork([A, CPT("B", ON_OFF, table, ["A"])])


def test_a_cycle_is_refused_at_once_or_with_its_last_edge():
    a, b, c = (CPT(child, ON_OFF, np.eye(2), [parent]) for parent, child in ["CA", "AB", "BC"])
    with pytest.raises(ModelError, match="cycle"):
        BayesianNetwork([a, b, c])
    chain = BayesianNetwork([A, b, c])
    with pytest.raises(ModelError, match="cycle"):
        chain.replace(a)


def test_a_row_is_looked_up_by_its_parents_states():
    for key, (y, n) in FOG_ROWS.items():
        assert dict(fog()["F"][key]) == {"y": y, "n": n}
    assert A[()]["on"] == 0.8


@pytest.mark.parametrize("label", ["Yes", "edge", 0, 1, True, None])
def test_an_undeclared_label_is_never_looked_up(label):
    lamp = CPT("Lamp", ["yes", "no"], {"yes": [0.9, 0.1], "no": [0.2, 0.8]}, ["Moth"])
    with pytest.raises(UnknownNameError, match="not a state of 'Moth'"):
        lamp[label]
    with pytest.raises(UnknownNameError, match="not a state of 'Lamp'"):
        lamp["yes"][label]


def test_integer_states_are_labels_and_not_positions():
    noise = CPT("Noise", ["high", "low"], [[0.1, 0.9], [0.4, 0.6], [0.8, 0.2]], {"Gear": [2, 0, 1]})
    assert noise[0]["high"] == noise[np.int64(0)]["high"] == 0.4
    for label in False, 0.0, "0", 3:
        with pytest.raises(UnknownNameError):
            noise[label]


def test_other_mistakes_in_a_look_up_are_named():
    with pytest.raises(UnknownNameError, match="'Mouth'"):
        fog()["Mouth"]
    with pytest.raises(ModelError, match=r"each of its parents \('W', 'D'\)"):
        fog()["F"]["calm"]
    with pytest.raises(ModelError, match=r"no parents, so its one row is named \(\)"):
        A["on"]
    with pytest.raises(ModelError, match="does not know its parents' states"):
        CPT("B", ON_OFF, np.eye(2), ["A"])["on"]
    with pytest.raises(TypeError, match="not iterable"):
        list(A)


def test_a_function_gives_a_state_or_a_row():
    rows = {"on": "off", "off": [0.25, 0.75], "unsure": {"on": 1}}
    node = CPT.from_function("B", ON_OFF, rows.get, {"A": list(rows)})
    assert node.table.tolist() == [[0, 1], [0.25, 0.75], [1, 0]]
    with pytest.raises(UnknownNameError, match="'of' is not a state of 'B'"):
        CPT.from_function("B", ON_OFF, lambda a: "of", {"A": ON_OFF})
    with pytest.raises(ModelError, match="states"):
        CPT.from_function("B", ON_OFF, lambda a: a, {"A": 2})


def test_a_table_cannot_be_changed():
    given = np.array([0.8, 0.2])
    node = CPT("A", ON_OFF, given)
    given[0] = 0
    for twin in node, copy.deepcopy(node), pickle.loads(pickle.dumps(node)):
        assert (twin, hash(twin)) == (A, hash(A))
        with pytest.raises(ValueError, match="read-only"):
            twin.table[0] = 1


def test_equal_tables_have_the_same_labels_and_numbers():
    assert CPT("A", [1, 0], [0.8, 0.2]) != CPT("A", [True, False], [0.8, 0.2])
    assert CPT("A", ON_OFF, [0.2, 0.8]) != A != NoisyMax("A", ON_OFF, {}, [0.8, 0.2])


def test_a_table_prints_a_line_for_each_row():
    assert str(A).splitlines() == ["A=on  A=off", " 0.8    0.2"]
    lines = str(fog()["F"]).splitlines()
    assert [line.split() for line in lines[::6]] == [
        ["W", "D", "F=y", "F=n"],
        ["gale", "hi", "0.95", "0.05"],
    ]


def test_rows_without_labels_are_numbered_as_in_errors_and_cut_short():
    lines = str(CPT("B", ON_OFF, [[0.5, 0.5]] * 100, ["A"])).splitlines()
    assert lines[1].split() == ["1", "0.5", "0.5"]
    assert lines[-1] == "... and 40 more rows"


def test_labels_stay_text_in_a_notebook():
    html = CPT("B", ["<b>", "&"], [0.5, 0.5])._repr_html_()
    assert "B=&lt;b&gt;" in html
    assert "<b>" not in html


def test_a_function_takes_and_gives_numbers_for_bins():
    dose, level = Bins([0, 2, 4, 10]), Bins([0, 5, 10, 30])
    tripled = CPT.from_function("level", level, lambda dose: 3 * dose, {"dose": dose})
    shares = [[5 / 6, 1 / 6, 0], [0, 2 / 3, 1 / 3], [0, 0, 1]]  # of 0 to 6, 6 to 12 and 12 to 30
    assert tripled.table == pytest.approx(np.array(shares), abs=0.005)
    risk = CPT.from_function("harm", [0, 1], lambda dose: [1 - dose / 10, dose / 10], ["dose"])
    net = BayesianNetwork([CPT("dose", dose, [0.5, 0.5, 0]), risk])
    assert net.query("harm")[1] == pytest.approx(0.2)
    with pytest.raises(DataError, match=" is outside the bins of 'level'"):
        CPT.from_function("level", level, lambda dose: 10 * dose, {"dose": Bins([6, 8])})
