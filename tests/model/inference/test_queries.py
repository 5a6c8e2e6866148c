"""Small questions whose answers were worked out by enumeration in fractions."""

import copy
import math
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import bnet
from bnet import (
    CPT,
    BayesianNetwork,
    ImpossibleEvidenceError,
    Likelihood,
    ModelError,
    NoneOf,
    OneOf,
    UnknownNameError,
)
from tests.networks import ON_OFF, chain, fog, gear, lamp

pytestmark = pytest.mark.usefixtures("tier")


def exactly(value):
    return pytest.approx(value, abs=1e-12)


def test_bayes_rule_map_and_maximum_likelihood():
    net = bnet.example("cancer_test")
    assert net.probability({"test": "+"}) == exactly(0.0376)
    assert net.query("cancer", {"test": "+"})["yes"] == exactly(0.00784 / 0.0376)
    assert net.map_query("cancer", {"test": "+"})["cancer"] == "no"
    uniform = net.replace(CPT("cancer", ["yes", "no"], [0.5, 0.5]))
    assert uniform.map_query("cancer", {"test": "+"})["cancer"] == "yes"


QUESTIONS = [
    lambda net, evidence: net.query("Moth", evidence),
    lambda net, evidence: net.query("Coin", evidence),
    lambda net, evidence: net.query("Lamp", evidence),
    lambda net, evidence: net.query(["Mains", "Coin"], evidence),
    lambda net, evidence: net.marginals(evidence),
    lambda net, evidence: net.map_query("Coin", evidence),
    lambda net, evidence: net.map_query(None, evidence),
]


@pytest.mark.parametrize("ask", QUESTIONS)
@pytest.mark.parametrize("lit", ["on", NoneOf("off"), Likelihood({"on": 2, "off": 0})])
def test_impossible_evidence_anywhere_names_the_conflict(ask, lit):
    evidence = {"Coin": "h", "Mains": "off", "Moth": "no", "Lamp": lit}
    with pytest.raises(ImpossibleEvidenceError, match=r": Mains='off', Lamp=[^=]* cannot hold"):
        ask(lamp(), evidence)
    assert lamp().probability(evidence) == 0
    assert lamp().log_probability(evidence) == -math.inf


def test_impossible_evidence_next_to_the_question():
    net = BayesianNetwork(
        [CPT("Mains", ON_OFF, [1, 0]), CPT("Lamp", ON_OFF, [[0, 1], [0.5, 0.5]], ["Mains"])]
    )
    for ask in net.query, net.map_query:
        with pytest.raises(ImpossibleEvidenceError, match="Lamp='on' never happens"):
            ask("Mains", {"Lamp": "on"})


def test_an_observed_variable_is_a_point_mass():
    assert lamp().query("Lamp", {"Lamp": "off"}).table.tolist() == [0, 1]
    assert lamp().map_query("Lamp", {"Lamp": "off"}) == {"Lamp": "off"}


@pytest.mark.parametrize("ask", QUESTIONS)
@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        ({"Moth": "yess"}, "'yess' is not a state of 'Moth'. Did you mean 'yes'"),
        ({"Moth": 1}, "1 is not a state of 'Moth'"),
        ({"Moth": True}, "True is not a state of 'Moth'"),
        ({"Moth": OneOf(None)}, "'None' is not a state of 'Moth'"),
        ({"Moth": OneOf("yes", "nope")}, "'nope' is not a state"),
        ({"Coin": "edge"}, "'edge' is not a state of 'Coin'. Choose from: 'h', 't'"),
        ({"Mouth": "yes"}, "'Mouth' is not a variable of the network. Did you mean 'Moth'"),
    ],
)
def test_unknown_names_in_evidence(ask, evidence, message):
    with pytest.raises(UnknownNameError, match=message):
        ask(lamp(), evidence)


def test_malformed_questions():
    net = lamp()
    for ask in net.query, net.map_query, net.plan:
        with pytest.raises(UnknownNameError, match="Mouth"):
            ask("Mouth")
        with pytest.raises(ModelError, match="twice"):
            ask(["Moth", "Moth"])
    with pytest.raises(ModelError, match="OneOf"):
        net.query("Mains", {"Moth": ["yes", "no"]})
    with pytest.raises(ModelError, match="mapping"):
        net.query("Mains", ["Moth"])
    with pytest.raises(ModelError, match="Add 'no'"):
        net.query("Mains", {"Moth": Likelihood({"yes": 1})})
    for weight in -1, math.nan, math.inf:
        with pytest.raises(ModelError, match="finite and not negative"):
            Likelihood({"yes": weight})


def test_integer_and_boolean_states_are_names():
    assert gear().query("Noise", {"Gear": 1})["high"] == exactly(0.1)
    assert gear().query("Noise", {"Gear": np.int32(3)})["high"] == exactly(0.8)
    assert gear((2, 0, 1)).query("Noise", {"Gear": 0})["high"] == exactly(0.4)
    flag = BayesianNetwork(
        [
            CPT("Flag", [True, False], [0.5, 0.5]),
            CPT("Noise", ["high", "low"], [[0.1, 0.9], [0.8, 0.2]], ["Flag"]),
        ]
    )
    assert flag.query("Noise", {"Flag": True})["high"] == exactly(0.1)
    for net, evidence in (gear(), {"Gear": 0}), (gear(), {"Gear": True}), (flag, {"Flag": 2}):
        with pytest.raises(UnknownNameError):
            net.query("Noise", evidence)


def test_identical_tables_are_separate_factors():
    tests = [CPT(name, ["+", "-"], [[0.9, 0.1], [0.05, 0.95]], ["Ill"]) for name in ("T1", "T2")]
    net = BayesianNetwork([CPT("Ill", ["y", "n"], [0.02, 0.98]), *tests])
    assert net.query("Ill", {"T1": "+", "T2": "+"})["y"] == exactly(324 / 373)


def test_an_undirected_loop():
    both = {"A": ON_OFF, "B": ON_OFF}
    net = BayesianNetwork(
        [
            CPT("S", ON_OFF, [0.3, 0.7]),
            CPT("A", ON_OFF, [[0.9, 0.1], [0.1, 0.9]], ["S"]),
            CPT("B", ON_OFF, [[0.8, 0.2], [0.1, 0.9]], ["S"]),
            CPT.from_function("E", ["same", "diff"], lambda a, b: ["same", "diff"][a != b], both),
        ]
    )
    assert net.query("E")["same"] == exactly(0.796)
    assert net.query("S", {"E": "diff"})["on"] == exactly(13 / 34)


def test_map_is_joint():
    stop = CPT("Stop", ["p", "q", "r"], {"n": [0.9, 0.05, 0.05], "s": [0.1, 0.5, 0.4]}, ["Route"])
    net = BayesianNetwork([CPT("Route", ["n", "s"], [0.4, 0.6]), stop])
    both, route = net.map_query(["Route", "Stop"]), net.map_query(["Route"])
    assert (both, both.probability) == ({"Route": "n", "Stop": "p"}, exactly(0.36))
    assert (route, route.probability) == ({"Route": "s"}, exactly(0.6))
    assert net.query(["Route", "Stop"]).most_probable() == ("n", "p")


def test_ties_give_a_consistent_assignment_and_the_first_state():
    net = BayesianNetwork([CPT("L", [0, 1], [0.5, 0.5]), CPT("R", [0, 1], [[0, 1], [1, 0]], ["L"])])
    best = net.map_query()
    assert (best["L"] + best["R"], best.probability) == (1, 0.5)
    nearly = BayesianNetwork([CPT("A", ["x", "y", "z"], [0.2, 0.4 - 1e-14, 0.4 + 1e-14])])
    assert nearly.map_query()["A"] == nearly.query("A").most_probable() == "y"


def test_disconnected_parts_and_partial_assignments():
    net = lamp()
    assert net.query(["Mains", "Coin"], {"Moth": "yes"})["on", "h"] == exactly(33 / 115)
    assert net.probability({"Moth": "yes", "Coin": "h"}) == exactly(0.138)
    assert net.map_query(None, {"Moth": "yes"}) == {"Mains": "on", "Lamp": "on", "Coin": "t"}
    assert net.probability({"Moth": "yes"}) == exactly(0.46)
    assert net.probability({"Moth": "yes", "Mains": "on"}) == exactly(0.44)
    assert net.probability({"Mains": "on", "Moth": "yes"}) == exactly(0.44)
    assert net.probability({}) == 1


@pytest.mark.parametrize("direction", [1, -1])
def test_axes_come_in_the_order_asked(direction):
    net = BayesianNetwork(fog().nodes[::direction])
    assert net.query("F")["y"] == exactly(0.426)
    assert net.query("W", {"F": "y"})["calm"] == exactly(23 / 71)
    assert net.query(["D", "W"], {"F": "y"}).table[2, 0] == exactly(15 / 71)
    assert net.query(["W", "D"], {"F": "y"}).table[0, 2] == exactly(15 / 71)
    assert net.query(["W", "D"], {"F": "y"}).to_pandas()["calm", "hi"] == exactly(15 / 71)


def test_intervening_is_not_observing():
    assert lamp().query("Mains", {"Lamp": "on"})["on"] == 1
    lit = lamp().do({"Lamp": "on"})
    assert lit.query("Mains", {"Lamp": "on"})["on"] == exactly(0.8)
    assert lit.query("Moth")["yes"] == exactly(0.6)
    assert lit["Lamp"].parents == ()


def test_sets_and_likelihoods_leave_the_variable_in():
    assert gear().query("Gear", {"Gear": OneOf(2, 3)}).table == exactly([0, 0.6, 0.4])
    assert gear().map_query(None, {"Gear": OneOf(3)}) == {"Gear": 3, "Noise": "high"}


def test_queries_leave_nothing_behind():
    net = lamp()
    glimpse = {"Moth": Likelihood({"yes": 0.8, "no": 0.2})}
    assert net.query("Mains", glimpse)["on"] == exactly(106 / 119)
    with pytest.raises(ImpossibleEvidenceError):
        net.query("Moth", {"Mains": "off", "Lamp": "on"})
    earlier = net.query("Mains")
    net.query("Mains").table[:] = 0
    net.marginals()["Mains"].table[:] = 0
    with pytest.raises(ValueError, match="read-only"):
        net["Mains"].table[0] = 0
    replaced = net.replace(CPT("Mains", ON_OFF, [0.5, 0.5]))
    assert replaced.query("Lamp")["on"] == exactly(0.45)
    assert earlier["on"] == net.query("Mains")["on"] == exactly(0.8)
    assert [net.query("Lamp")["on"], net.query("Moth")["yes"]] == exactly([0.72, 0.46])
    assert net.variables == ("Mains", "Lamp", "Moth", "Coin")


def test_copies_answer_alike_and_stay_read_only():
    net = lamp()
    answers = [net.query("Moth"), net.marginals(), net.map_query()]
    for other in pickle.loads(pickle.dumps(net)), copy.deepcopy(net):
        assert other == net
        assert not other["Mains"].table.flags.writeable
        assert other.query("Moth")["yes"] == exactly(0.46)
    assert pickle.loads(pickle.dumps(answers)) == answers


def test_threads_share_a_network():
    net = lamp()
    questions = [
        ("Mains", "on", {"Moth": "yes"}, 22 / 23),
        ("Lamp", "on", {}, 0.72),
        ("Moth", "yes", {"Lamp": "on"}, 0.6),
    ]

    def largest_error(question):
        name, state, evidence, expected = question
        return max(abs(net.query(name, evidence)[state] - expected) for _ in range(200))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(3) as pool:
            assert max(pool.map(largest_error, questions)) < 1e-12
    finally:
        sys.setswitchinterval(interval)


def test_a_plan_reads_like_a_textbook():
    plan = lamp().plan("Mains", {"Moth": "yes"})
    assert str(plan).splitlines()[:-1] == [
        "step  sum out  multiply                            result     size",
        "1     Lamp     P(Lamp | Mains) P(Moth=yes | Lamp)  f1(Mains)  2",
        "2     -        P(Mains) f1(Mains)                  f2(Mains)  2",
    ]
    # Eight entries are loaded; the two products have four and two terms.
    assert plan.operations == 8 + 4 + 2
    assert max(step.size for step in chain(40).plan("x39").steps) == 2


def test_bad_networks():
    coin = CPT("Coin", ["h", "t"], [0.3, 0.7])
    with pytest.raises(ModelError, match="two nodes"):
        BayesianNetwork([coin, coin])
    with pytest.raises(ModelError, match="Did you mean 'Coin'"):
        BayesianNetwork([coin, CPT("Win", ON_OFF, np.eye(2), ["coin"])])
    with pytest.raises(ModelError, match=r"cycle.*a.* -> .*b.* -> .*c|cycle.*c.* -> .*a"):
        BayesianNetwork(CPT(v, ON_OFF, np.eye(2), [p]) for p, v in ("ab", "bc", "ca"))
    with pytest.raises(UnknownNameError):
        lamp().replace(CPT("Die", ON_OFF, [0.5, 0.5]))


def test_an_empty_network():
    net = BayesianNetwork([])
    assert (net.probability({}), net.marginals(), net.map_query()) == (1, {}, {})


def test_a_nested_list_or_a_whole_frame_is_refused_by_name():
    net = bnet.example("asia")
    with pytest.raises(ModelError, match="flat list"):
        net.query([["lung", "tub"]])
    with pytest.raises(ModelError, match="one case, not a frame"):
        net.query("lung", net.sample(1, seed=0))
