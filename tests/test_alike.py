"""Functions in different parts of bnet take the same arguments, and refuse the same mistakes."""

import io

import pandas as pd
import polars as pl
import pytest

import bnet
from bnet import CPT, BayesianNetwork, GaussianCPD, ModelError, MultinomialCPD

ASIA = bnet.example("asia")
HYBRID = BayesianNetwork([*ASIA.nodes, GaussianCPD("age", 50, 10)])
CASES = {variable: ["yes", "no"] * 4 for variable in ASIA}
SEEN = {"xray": "yes", "dysp": "no"}

QUESTIONS = {
    "approximate": lambda net, seen: bnet.approximate(net, "lung", seen, samples=5000),
    "decide": lambda net, seen: bnet.decide(net, "lung", [[0, 1], [1, 0]], seen),
    "influence": lambda net, seen: bnet.influence(net, "lung", seen),
    "mutual_information": lambda net, seen: bnet.mutual_information(net, "lung", "tub", (), seen),
    "sensitivity": lambda net, seen: bnet.sensitivity(net, "lung", "yes", seen),
    "top_explanations": bnet.top_explanations,
    "value_of_information": lambda net, seen: bnet.value_of_information(net, "lung", seen),
}
NEED_A_NETWORK = QUESTIONS | {
    "save": lambda net, _: bnet.save(net, io.StringIO(), "json"),
    "update": lambda net, _: bnet.update(net, CASES),
}
TAKE_FINDINGS = QUESTIONS | {"do": BayesianNetwork.do, "marginals": BayesianNetwork.marginals}


@pytest.mark.parametrize("name", NEED_A_NETWORK)
def test_a_graph_is_not_a_network(name):
    with pytest.raises(ModelError, match="must be a BayesianNetwork, not a DAG"):
        NEED_A_NETWORK[name](ASIA.dag, SEEN)


@pytest.mark.parametrize("net", [ASIA, HYBRID])
@pytest.mark.parametrize("name", TAKE_FINDINGS)
def test_findings_are_a_mapping_or_a_row(name, net):
    ask = TAKE_FINDINGS[name]
    assert str(ask(net, pd.Series(SEEN))) == str(ask(net, SEEN))
    with pytest.raises(ModelError, match="a mapping from variables to"):
        ask(net, ["xray"])


@pytest.mark.parametrize("net", [ASIA, HYBRID])
@pytest.mark.parametrize(
    "ask",
    [BayesianNetwork.query, BayesianNetwork.map_query, BayesianNetwork.plan, bnet.approximate],
)
def test_findings_are_not_taken_for_the_variables_asked(ask, net):
    with pytest.raises(ModelError, match="Pass findings as evidence="):
        ask(net, SEEN)


@pytest.mark.parametrize("read", [bnet.fit, bnet.score, bnet.description_length, bnet.check_dag])
def test_kinds_beside_a_network_are_not_ignored(read):
    with pytest.raises(ModelError, match="takes no kinds="):
        read(ASIA, CASES, kinds="gaussian")


COUNTS = {
    "k": lambda count: bnet.top_explanations(ASIA, k=count),
    "max_parents": lambda count: bnet.learn_structure(CASES, max_parents=count).edges,
    "most_paths": lambda count: ASIA.dag.explain("tub", "dysp", most_paths=count),
    "permutations": lambda count: bnet.independence_test(CASES, "tub", "lung", permutations=count),
    "rows": lambda count: ASIA.sample(count, seed=0),
    "steps": lambda count: bnet.draw(ASIA, around="tub", steps=count).source,
}


@pytest.mark.parametrize("name", COUNTS)
def test_a_count_is_any_whole_number(name):
    assert str(COUNTS[name](2.0)) == str(COUNTS[name](2))
    for wrong in (-1, 1.5, "2", True, float("nan"), float("inf")):
        with pytest.raises(ModelError, match=f"{name} must be a whole number"):
            COUNTS[name](wrong)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: BayesianNetwork(ASIA.dag), "use bnet.fit"),
        (lambda: ASIA.replace([CPT("smoke", ["yes", "no"], [1, 0])]), "not a list"),
        (lambda: ASIA[["lung", "tub"]], "is not a variable"),
        (lambda: ASIA.dag.distance(ASIA), r"DAG\(...\) makes one"),
        (lambda: bnet.limits(memory="1GB").__enter__(), "must be a number"),
        (lambda: bnet.check_dag(ASIA, CASES, alpha="5%"), "between 0 and 1"),
        (lambda: bnet.check_dag("lung; tub", CASES, method="permutation", seed=-1), "A seed is"),
        (lambda: bnet.fit("text", {"text": [{"tea": 2}]}), "'text': \"multinomial\""),
    ],
)
def test_a_likely_mistake_gets_an_error_of_our_own(mistake, message):
    with pytest.raises(bnet.BnetError, match=message):
        mistake()


def test_every_kind_of_node_reads_pandas_by_label():
    # A groupby sorts its labels, and its levels here are in another order than the parents.
    people = pd.DataFrame({"sex": [*"mmff"], "old": [True, False] * 2, "cm": [175, 180, 160, 165]})
    shares = pd.DataFrame({"tea": [0.1, 0.3], "ale": [0.9, 0.7]}, index=["f", "m"])
    net = BayesianNetwork(
        [
            CPT("sex", ["m", "f"], [0.5, 0.5]),
            CPT("old", [True, False], [0.5, 0.5]),
            GaussianCPD("cm", people.groupby(["old", "sex"])["cm"].mean(), 7, ["sex", "old"]),
            CPT("drink", ["ale", "tea"], shares, ["sex"]),
            MultinomialCPD("text", ["ale", "tea"], shares, ["sex"]),
            MultinomialCPD("note", ["ale", "tea"], dict(shares.iterrows()), ["sex"]),
        ]
    )
    assert net["cm"].intercepts.tolist() == [175, 180, 160, 165]
    for variable in ("drink", "text", "note"):
        assert net[variable].rows.tolist() == [[0.7, 0.3], [0.9, 0.1]]


def test_a_frame_without_row_labels_is_not_read_by_position():
    frame = pl.DataFrame({"no": [0.1, 0.3], "yes": [0.9, 0.7]})
    with pytest.raises(ModelError, match="no labels for its rows"):
        CPT("cough", ["yes", "no"], frame, ["smoke"])
    with pytest.raises(ModelError, match="no labels for its rows"):
        bnet.decide(ASIA, "lung", frame)
