"""Every kind of result can be imported from `bnet`, and is pickled as public state alone."""

import pickle
import pickletools
import re

import pytest

import bnet

ASIA = bnet.example("asia")
OIL = bnet.example("oil_wildcatter")
XRAY = {"xray": "yes"}
LINKED = bnet.BayesianNetwork(
    [
        bnet.CPT("c", ["a", "b"], [0.5, 0.5]),
        bnet.GaussianCPD("x", [0, 3], 1, ["c"]),
        bnet.GaussianCPD("y", [1, 2], 2, ["c"]),
    ]
)
WIDE = bnet.BayesianNetwork([bnet.CPT("die", list(range(100)), [0.01] * 100)])
MARKED = "dag { x [exposure, pos='1,2']; y [outcome]; x -> y; x <-> y; alone }".replace("'", '"')

RESULTS = {
    "Distribution": lambda: WIDE.query("die"),
    "Marginals": lambda: LINKED.marginals(),
    "Assignment": lambda: ASIA.map_query(evidence=XRAY),
    "Mixture": lambda: LINKED.query("x"),
    "JointMixture": lambda: LINKED.query(["x", "y"]),
    "Estimate": lambda: bnet.approximate(ASIA, "lung", XRAY, seed=0),
    "MixtureEstimate": lambda: bnet.approximate(LINKED, "x"),
    "JointMixtureEstimate": lambda: bnet.approximate(LINKED, ["x", "y"]),
    "LogProbabilityEstimate": lambda: bnet.approximate_log_probability(ASIA, XRAY),
    "QueryPlan": lambda: ASIA.plan("lung", XRAY),
    "Choice": lambda: bnet.decide(ASIA, "lung", [[0, 1], [9, 0]], XRAY),
    "Solution": lambda: OIL.solve({"oil": bnet.NoneOf("wet")}),
    "Policy": lambda: OIL.solve().policy["drill"],
    "Options": lambda: OIL.next_action(),
    "UtilityDistribution": lambda: OIL.solve().utility_distribution(),
    "DecisionNetwork": lambda: OIL,
    "TemporalNetwork": lambda: bnet.TemporalNetwork(step=ASIA.nodes),
    "FittedTemporalNetwork": lambda: bnet.fit(
        bnet.DAG([(bnet.Previous("x"), "x")]), {"x": list("aab")}
    ),
    "Tracker": lambda: bnet.TemporalNetwork(step=ASIA.nodes).tracker(),
    "Explanations": lambda: bnet.top_explanations(ASIA, XRAY),
    "Influence": lambda: bnet.influence(ASIA, "lung", XRAY),
    "InformationValues": lambda: bnet.value_of_information(ASIA, "lung", costs={"xray": 2}),
    "Change": lambda: bnet.sensitivity(ASIA, "lung", "yes", XRAY).smallest_change(0.6),
    "DAG": lambda: bnet.DAG(MARKED),
    "PDAG": lambda: ASIA.dag.cpdag(),
    "Explanation": lambda: ASIA.dag.explain("tub", "smoke", ["xray"]),
    "AdjustmentCheck": lambda: bnet.DAG(MARKED).explain_adjustment(),
    "Identification": lambda: bnet.DAG("x -> m -> y; x <-> y").identify("x", "y"),
    "Instrument": lambda: bnet.DAG("z -> x -> y; x <-> y").instruments("x", "y")[0],
    "Effect": lambda: bnet.effect("x -> y", {"x": [0, 1] * 9, "y": range(18)}, "x", "y"),
    "Independence": lambda: ASIA.dag.implied_independencies()[0],
    "IndependenceResult": lambda: bnet.independence_test(ASIA.sample(99, seed=0), "smoke", "dysp"),
    "DescriptionLength": lambda: bnet.description_length(ASIA.dag, ASIA.sample(99, seed=0)),
    "EdgeStrength": lambda: bnet.edge_strength(ASIA.sample(99, seed=0), resamples=3, seed=0),
    "Contributions": lambda: (
        bnet.GaussianNB().fit([[0.0], [1], [4], [6]], list("aabb")).contributions([[2.0]])
    ),
    "Picture": lambda: bnet.draw(ASIA),
}


def words_in(pickled):
    return {word for _, word, _ in pickletools.genops(pickled) if isinstance(word, str)}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_is_exported_and_pickled_without_private_names(name):
    result = RESULTS[name]()
    shown = repr(result)  # Printing fills any caches.
    assert type(result) is getattr(bnet, name)
    pickled = pickle.dumps(result)
    assert repr(pickle.loads(pickled)) == shown
    of_others = {"_frombuffer", "_reconstruct", "_engine", "_format", "_renderer", "_formatter"}
    private = {word for word in words_in(pickled) if re.fullmatch(r"_\w+", word)}
    assert private - of_others - {"_encoding"} == set()


def test_a_sensitivity_analysis_is_pickled_as_its_question():
    found = bnet.sensitivity(ASIA, "lung", "yes", XRAY, change=0.2, variables=["lung", "xray"])
    pickled = pickle.dumps(found)
    assert list(pickle.loads(pickled)) == list(found)
    assert not any(word.startswith("bnet.engine") for word in words_in(pickled))


def test_a_pickled_graph_keeps_its_order_marks_and_positions():
    dag = pickle.loads(pickle.dumps(bnet.DAG(MARKED)))
    assert set(dag.nodes) == {"x", "y", "alone", "U(x,y)"}
    assert dag.nodes == bnet.DAG(MARKED).nodes
    assert dag.roles == {"x": ("exposure",), "y": ("outcome",), "U(x,y)": ("latent",)}
    assert dag.positions == {"x": (1, 2)}
    assert dag.d_separated("x", "alone")
