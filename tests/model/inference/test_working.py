"""Plans in a chosen order, and the numbers of their steps."""

import pickle
import random

import numpy as np
import pytest

import bnet

ASIA = bnet.example("asia")


def test_a_step_is_the_sum_of_products():
    first, second, *_ = ASIA.plan("dysp", {"xray": "yes"}, order=["asia", "either"]).steps
    assert first.table.variables == ("tub",)
    assert first.table["yes"] == pytest.approx(0.01 * 0.05 + 0.99 * 0.01)
    # With tub, either is certain, which leaves P(xray | either) P(dysp | bronc, either).
    entry = second.table.marginal(["tub", "lung", "bronc", "dysp"])["yes", "no", "no", "yes"]
    assert entry == pytest.approx(0.98 * 0.7)


@pytest.mark.parametrize("seed", range(40))
def test_the_last_step_of_any_order_is_the_joint_with_the_evidence(seed):
    rng = random.Random(seed)
    case = ASIA.sample(1, seed=seed).iloc[0].to_dict()
    target, *others = rng.sample(sorted(case), len(case))
    evidence = {name: case[name] for name in others[: seed % 4]}
    order = others[seed % 4 : rng.randint(3, 7)]
    joint = np.array([ASIA.probability(evidence | {target: state}) for state in ("yes", "no")])
    plan = ASIA.plan(target, evidence, order=order)
    assert [step.eliminated[0] for step in plan.steps[: len(order)]] == order
    assert plan.steps[-1].table.table == pytest.approx(joint)
    for last in ASIA.plan(target, evidence).steps[-1:]:
        if last.table.variables:  # Otherwise the evidence leaves the target one state.
            assert last.table.given({}).table == pytest.approx(joint / joint.sum())


def test_states_that_the_evidence_rules_out_are_in_no_table(data_folder):
    net = bnet.load(data_folder / "networks" / "pathfinder.bif.gz")
    for case in net.sample(10, seed=0).to_dict("records"):
        evidence = dict(list(case.items())[1::25])
        found = net.plan("Fault", evidence).steps[-1].table.given({})
        assert dict(found) == pytest.approx({k: net.query("Fault", evidence)[k] for k in found})


@pytest.mark.parametrize("order", [None, ["c"]])
def test_noisy_nodes_and_likelihoods_have_numbers(order):
    causes = [bnet.CPT(name, ["no", "yes"], [0.5, 0.5]) for name in "abcdef"]
    effect = bnet.NoisyMax.noisy_or("y", dict.fromkeys("abcdef", 0.5), states=["no", "yes"])
    net = bnet.BayesianNetwork([*causes, effect])
    plan = net.plan("a", {"y": "no", "b": bnet.Likelihood({"no": 1, "yes": 3})}, order=order)
    assert plan.steps[-1].table.given({})["yes"] == pytest.approx(1 / 3)


def test_the_hub_of_a_star_is_wide_to_eliminate_first():
    leaves = [bnet.CPT(leaf, [0, 1], [[0.9, 0.1], [0.2, 0.8]], ["hub"]) for leaf in range(80)]
    star = bnet.BayesianNetwork([bnet.CPT("hub", [0, 1], [0.5, 0.5]), *leaves])
    assert star.plan(0, order=[1, 2, 3, "hub"]).width == 1
    assert star.plan(0, order=["hub", 1, 2, 3]).width == 4
    with pytest.raises(bnet.TooLargeError):
        star.plan(0, order=["hub", *range(1, 45)]).steps[0].table  # noqa: B018
    assert star.plan(0, order=["hub", *range(1, 80)]).operations == np.inf


def test_what_is_asked_or_observed_is_not_in_an_order():
    with pytest.raises(bnet.ModelError, match="'xray'"):
        ASIA.plan("lung", {"xray": "yes"}, order=["xray"])


def test_a_pickled_plan_is_equal_and_says_that_it_has_no_numbers():
    plan = ASIA.plan("lung", {"xray": "yes"})
    again = pickle.loads(pickle.dumps(plan))
    assert again == plan
    with pytest.raises(bnet.ModelError, match="pickle"):
        again.steps[0].table  # noqa: B018


def test_a_joint_is_summed_and_conditioned():
    joint = ASIA.query(["smoke", "lung", "either"])
    assert joint.marginal(["lung", "smoke"])["yes", "no"] == pytest.approx(0.5 * 0.01)
    assert joint.given({"smoke": "yes"}).marginal("lung")["yes"] == pytest.approx(0.1)
    with pytest.raises(bnet.ImpossibleEvidenceError):
        joint.given({"lung": "yes", "either": "no"})
    with pytest.raises(bnet.UnknownNameError):
        joint.marginal("xray")


def test_pictures_of_the_working():
    assert repr(bnet.draw(ASIA.dag.moral_graph())) == "<Picture of 8 nodes and 10 edges>"
    plan = ASIA.plan("lung", {"xray": "yes"}, order=["asia", "tub", "smoke", "either"])
    assert repr(bnet.draw(plan)) == "<Picture of 11 nodes and 10 edges>"  # 6 tables and 5 steps


def test_a_moral_graph_is_cropped_by_its_own_edges():
    moral = ASIA.dag.moral_graph()
    # Its parent, its child and its spouse; the child and the spouse are joined too.
    assert repr(bnet.draw(moral, around="lung")) == "<Picture of 4 nodes and 4 edges>"
    assert "Markov blanket of lung" in bnet.draw(moral, blanket="lung").source


@pytest.mark.parametrize("option", ["highlight", "blanket", "around"])
def test_a_plan_refuses_options_that_name_nodes(option):
    with pytest.raises(bnet.ModelError, match="only layout= and style="):
        bnet.draw(ASIA.plan("lung"), **{option: "lung"})
