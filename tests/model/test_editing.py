import operator
import pickle

import numpy as np
import pytest
from scipy.stats import truncnorm

import bnet
from bnet import CPT, BayesianNetwork, Bins, GaussianCPD, ModelError, MultinomialCPD, NoisyMax
from tests.networks import joint_table, random_network

YES_NO = ["yes", "no"]


def clinic():
    """A node of every kind, and all that a network can say about its variables."""
    effects = {"flu": {"yes": [0.5, 0.3, 0.2]}, "season": {"winter": [0, 0.4, 0.6]}}
    nodes = [
        CPT("season", ["winter", "spring", "summer"], [0.5, 0.3, 0.2]),
        CPT("flu", YES_NO, [[0.4, 0.6], [0.2, 0.8], [0.1, 0.9]], ["season"]),
        CPT("age", Bins([0, 18, 65, 120]), [0.2, 0.6, 0.2]),
        NoisyMax("fever", ["high", "mild", "none"], effects, leak=[0.01, 0.04, 0.95]),
        GaussianCPD("weight", [40, 80, 70], [10, 12, 9], ["age"]),
        GaussianCPD("dose", [1, 2, 4], [1, 2, 3], ["season"], {"weight": [0.1, 0.2, 0.5]}),
        MultinomialCPD("note", ["ill", "well"], [[0.9, 0.1], [0.3, 0.7]], ["flu"], length=3),
    ]
    return BayesianNetwork(
        nodes,
        name="Clinic",
        titles={"flu": "流感", "age": "Age"},
        comments={"flu": "By swab"},
        positions={"flu": (1, 2)},
        hidden=["flu"],
    )


def test_renaming_keeps_every_number_and_all_that_is_said(tmp_path):
    old = clinic()
    names = {name: name.upper() for name in old}
    labels = {"flu": {"yes": "no", "no": "yes"}, "fever": {"none": 7}, "age": {"0 to 18": "child"}}
    new = old.rename(names, labels)
    assert new.variables == tuple(names.values())
    assert (new.name, new.titles) == ("Clinic", {"FLU": "流感", "AGE": "Age"})
    assert (new.comments, new.positions) == ({"FLU": "By swab"}, {"FLU": (1, 2)})
    assert new.hidden == {"FLU"}
    assert new["FEVER"].absent == 7
    assert new.query("AGE", {"AGE": 5})["child"] == 1
    before = {"flu": "yes", "fever": "none", "age": 5, "dose": 9.0, "note": {"ill": 2}}
    after = {"FLU": "no", "FEVER": 7, "AGE": "child", "DOSE": 9.0, "NOTE": {"ill": 2}}
    assert new.log_probability(after) == pytest.approx(old.log_probability(before))
    bnet.save(new, tmp_path / "new.json")
    assert bnet.load(tmp_path / "new.json") == new == pickle.loads(pickle.dumps(new))
    assert old == clinic()


def test_a_decision_network_is_renamed_too():
    nodes = [
        CPT("rain", YES_NO, [0.3, 0.7]),
        bnet.Decision("umbrella", ["take", "leave"], ["rain"]),
        bnet.Utility("comfort", [[70, 80], [0, 100]], ["umbrella", "rain"]),
    ]
    old = bnet.DecisionNetwork(nodes, titles={"comfort": "Joy"})
    new = old.rename({name: name[0] for name in old}, {"umbrella": {"take": "carry"}})
    assert (new.variables, new.titles) == (("r", "u", "c"), {"c": "Joy"})
    assert new["c"]["carry", "no"] == 80
    assert new.solve().expected_utility == pytest.approx(0.3 * 70 + 0.7 * 100)


def test_two_variables_can_swap_names():
    new = clinic().rename({"flu": "season", "season": "flu"})
    assert new["season"].parents == ("flu",)
    assert np.array_equal(new["season"].rows, clinic()["flu"].rows)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"variables": {"flu": "age"}}, "'flu', 'age' cannot share the name 'age'"),
        ({"variables": {"flue": "x"}}, "Did you mean 'flu'"),
        ({"variables": {"flu": 1.5}}, "a string or an integer"),
        ({"variables": ["a"]}, "maps old names to new ones"),
        ({"states": {"flu": {"yes": "no"}}}, "the state 'no' twice"),
        ({"states": {"flu": {"ja": "x"}}}, "not a state of 'flu'"),
        ({"states": {"flu": ["a", "b"]}}, "maps old labels to new ones"),
        ({"states": {"dose": {"a": "b"}}}, "has no states"),
    ],
)
def test_a_bad_renaming_is_refused(arguments, message):
    with pytest.raises((ModelError, bnet.UnknownNameError), match=message):
        clinic().rename(**arguments)


FINDINGS = {"flu": "yes", "fever": "mild", "weight": 60.0, "dose": 9.0, "note": {"ill": 2}}
SEASONS = np.array([0.5, 0.3, 0.2])

EDITS = {
    "add_node": lambda net: net.add_node(CPT("new", YES_NO, [0.5, 0.5])),
    "remove_node": lambda net: net.remove_node("season"),
    "remove_gaussian": lambda net: net.remove_node("weight"),
    "add_edge": lambda net: net.add_edge("age", "note"),
    "remove_edge": lambda net: net.remove_edge("flu", "note"),
    "add_state": lambda net: net.add_state("season", "autumn"),
    "remove_state": lambda net: net.remove_state("fever", "mild"),
    "set_row": lambda net: net.set_row("age", (), [0.1, 0.1, 0.8]),
    "do": lambda net: net.do({"season": {"winter": 1}}, trust_hidden=True),
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_an_edit_gives_a_whole_new_network_that_says_the_same(edit, tmp_path):
    old = clinic()
    new = edit(old)
    assert old == clinic() != new
    for said in "name", "titles", "comments", "positions", "hidden":
        assert getattr(new, said) == getattr(old, said)
    bnet.save(new, tmp_path / "new.json")
    assert bnet.load(tmp_path / "new.json") == new == pickle.loads(pickle.dumps(new))
    assert list(new.sample(2, seed=0)) == list(new.variables)


def test_a_node_comes_and_goes_with_its_title():
    new = clinic().add_node(CPT("off", YES_NO, np.eye(2), ["flu"]), title="Off work")
    assert new.titles["off"] == "Off work"
    assert new.remove_node("off") == clinic()
    rest = new.remove_node("flu")
    assert rest.titles == {"age": "Age", "off": "Off work"}
    assert (rest.comments, rest.positions, rest.hidden) == ({}, {}, set())


@pytest.mark.parametrize("child", ["flu", "fever", "weight", "dose", "note"])
@pytest.mark.parametrize("states", [YES_NO, Bins([0, 1, 2, 3])], ids=["labels", "bins"])
def test_a_new_edge_changes_no_answer_and_can_be_taken_back(child, states):
    old = clinic().add_node(CPT("new", states, np.ones(len(states)) / len(states)))
    new, findings = old.add_edge("new", child), FINDINGS | {"new": states[1]}
    assert "new" in new[child].parents
    assert type(new[child]) is type(old[child])
    assert new.log_probability(findings) == pytest.approx(old.log_probability(findings))
    assert new.remove_edge("new", child, at=states[1]) == old


def test_a_continuous_parent_starts_with_no_effect_and_ends_in_the_noise():
    x, y = GaussianCPD("x", 3, 2), GaussianCPD("y", 1, 8)
    net = BayesianNetwork([x, y]).add_edge("x", "y")
    assert net["y"].to_pandas().to_dict() == {"intercept": 1, "std": 8, "* x": 0}
    net = net.set_row("y", {}, {"* x": 3})
    assert net.remove_edge("x", "y")["y"] == GaussianCPD("y", 10, 10)
    assert net.remove_node("x", at=0)["y"] == y


@pytest.mark.parametrize("seed", range(8))
def test_removing_an_edge_averages_over_the_parent_s_marginal(seed):
    net = random_network(seed)
    for parent, child in net.dag.edges:
        marginal = np.einsum(joint_table(net), range(len(net)), [net.variables.index(parent)])
        table = np.moveaxis(net[child].table, net[child].parents.index(parent), -1)
        assert np.allclose(net.remove_edge(parent, child)[child].table, table @ marginal)
        last = net.remove_edge(parent, child, at=net.states(parent)[-1])
        assert np.array_equal(last[child].table, table[..., -1])


def test_a_noisy_max_loses_a_parent_as_its_full_table_would():
    node = clinic().remove_edge("season", "fever")["fever"]
    assert isinstance(node, NoisyMax)
    assert np.allclose(node.table, SEASONS @ clinic()["fever"].table)


@pytest.mark.parametrize("parents", [["weight"], ["weight", "height"]])
def test_a_gaussian_keeps_its_moments_when_an_independent_parent_goes(parents):
    slopes = dict(zip(parents, [[0.1, 0.2, 0.5], [1, -1, 0]], strict=False))
    old = clinic().add_node(GaussianCPD("height", 100, 5, coefficients={"weight": 0.9}))
    old = old.replace(GaussianCPD("dose", [1, 2, 4], [1, 2, 3], ["season"], slopes))
    before, after = (net.query(["dose", "weight"]) for net in (old, old.remove_node("season")))
    assert np.allclose(after.mean, before.mean)
    assert np.allclose(after.covariance, before.covariance)


def test_a_new_state_is_impossible_and_children_treat_it_as_the_average_or_as_another():
    old = clinic()
    new = old.add_state("season", "autumn", before="spring")
    assert new["season"].table.tolist() == [0.5, 0, 0.3, 0.2]
    assert new["flu"]["autumn"]["yes"] == pytest.approx(0.5 * 0.4 + 0.3 * 0.2 + 0.2 * 0.1)
    assert np.allclose(new["fever"].table[:, 1], SEASONS @ old["fever"].table)
    assert new.log_probability(FINDINGS) == pytest.approx(old.log_probability(FINDINGS))
    assert new.remove_state("season", "autumn") == old
    alike = old.add_state("season", "autumn", like="spring").do({"season": "autumn"})
    expected = old.do({"season": "spring"}).log_probability(FINDINGS)
    assert alike.log_probability(FINDINGS) == pytest.approx(expected)
    graded = old.add_state("fever", "slight", before="none")["fever"]
    assert np.allclose(graded.rows, np.insert(old["fever"].rows, 2, 0, axis=1))


def test_a_removed_state_s_probability_is_shared_out_or_moved():
    old = clinic()
    new = old.remove_state("season", "spring")
    expected = old.query("dose", {"season": bnet.NoneOf("spring"), "fever": "high"})
    assert new.query("dose", {"fever": "high"}).mean == pytest.approx(expected.mean)
    moved = old.remove_state("season", "winter", into="summer")
    assert dict(moved.query("season")) == pytest.approx({"spring": 0.3, "summer": 0.7})
    merged = old.remove_state("fever", "high", into="mild")["fever"]
    assert np.allclose(merged.rows[:, 1], old["fever"].rows[:, 2])


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("state", "into", "expected", "kind"),
    [
        ("high", None, {"mild": 0.21 / 0.25, "none": 0.04 / 0.25}, NoisyMax),
        ("high", "none", {"mild": 0.21, "none": 0.79}, CPT),
        ("mild", None, {"high": 0.75 / 0.79, "none": 0.04 / 0.79}, CPT),
        ("mild", "none", {"high": 0.75, "none": 0.25}, NoisyMax),
    ],
)
def test_a_noisy_max_loses_a_state_as_its_table_would(state, into, expected, kind, step):
    effect = {"high": 0.5, "mild": 0.3, "none": 0.2}  # Twice over: 0.75, 0.21 and 0.04.
    fever = NoisyMax("fever", list(effect)[::step], {"flu": {"yes": effect}}, leak=effect)
    net = BayesianNetwork([CPT("flu", YES_NO, [0.5, 0.5]), fever])
    node = net.remove_state("fever", state, into=into)["fever"]
    assert dict(node["yes"]) == pytest.approx(expected)
    assert type(node) is kind
    assert net.add_state("fever", "odd", before="mild").remove_state("fever", "odd") == net


def test_a_count_with_a_further_number_is_still_a_count():
    net = bnet.fit("children", {"children": [0, 1, 2] * 9}).add_state("children", 3)
    assert net.set_row("children", (), [0.25] * 4).query("children", {"children": 7})[3] == 1


def test_one_row_is_set_and_the_others_stay():
    old = clinic()
    new = old.set_row("fever", {"season": "spring", "flu": "no"}, {"mild": 1})
    expected = old["fever"].table.copy()
    expected[1, 1] = [0, 1, 0]
    assert np.array_equal(new["fever"].table, expected)
    assert new == old.set_row("fever", ("no", "spring"), [0, 1, 0])
    assert old.set_row("weight", 30, {"std": 5})["weight"].stds.tolist() == [10, 5, 9]
    assert old.set_row("note", "no", {"well": 1})["note"].rows.tolist() == [[0.9, 0.1], [0, 1]]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda net: net.add_node(net["flu"]), "use replace"),
        (lambda net: net.add_node("x"), "a node such as CPT"),
        (lambda net: net.add_edge("season", "flu"), "already"),
        (lambda net: net.add_edge("fever", "season"), "cycle"),
        (lambda net: net.add_edge("age", "age"), "cycle|itself"),
        (lambda net: net.add_edge("weight", "fever"), "not discrete"),
        (lambda net: net.add_edge("note", "dose"), "cannot have children"),
        (lambda net: net.do({"weight": 1}).add_edge("age", "weight"), "a constant"),
        (lambda net: net.remove_edge("flu", "season"), "no edge"),
        (lambda net: net.remove_node("flu", at=bnet.OneOf("yes")), "one value"),
        (lambda net: net.remove_node("weight", at=np.nan), "one value"),
        (lambda net: net.add_state("flu", "no"), "twice"),
        (lambda net: net.add_state("age", "old"), "are bins"),
        (lambda net: net.add_state("dose", "x"), "no states"),
        (lambda net: net.add_state("fever", "x"), "before="),
        (lambda net: net.remove_state("fever", "none", into="mild"), "must stay 'none'"),
        (lambda net: net.remove_state("flu", "no", into="no"), "another state"),
        (lambda net: net.remove_state("flu", "no").remove_state("flu", "yes"), "at least one"),
        (
            lambda net: net.set_row("flu", "summer", [0, 1]).remove_state("flu", "no"),
            "season='summer'.*into=",
        ),
        (lambda net: net.set_row("fever", "yes", [1, 0, 0]), "one state for each"),
        (lambda net: net.set_row("flu", {"age": "winter"}, [1, 0]), "one state for each"),
        (lambda net: net.set_row("flu", "winter", [0.5, 0.6]), "sum to 1.1"),
        (lambda net: net.set_row("dose", "winter", [1, 2, 3]), "maps some of"),
        (lambda net: net.set_row("dose", "winter", {"sd": 1}), "Did you mean 'std'"),
        (lambda net: net.set_row("dose", "winter", {"std": -1}), "must lie between"),
        (lambda net: net.do({"season": {"winter": 0.5}}), "sum to 0.5"),
        (lambda net: net.do({"weight": net["weight"]}), "without parents"),
        (lambda net: net.do({"weight": net.query("weight")}), "mixture of 3"),
        (lambda net: net.do({"flu": {"yes": 1}}), "trust_hidden"),
        (lambda net: BayesianNetwork.uniform("a -> b", {"a": YES_NO}), "states for 'b'"),
        (lambda net: CPT.ranked("x", YES_NO, {"a": 0}, 0.1), "not all zero"),
        (lambda net: CPT.ranked("x", YES_NO, {"a": 1}, 0), "above 0"),
        (lambda net: CPT.ranked("x", YES_NO, {"a": 1}, 1).table, "from a network"),
        (lambda net: net.add_node(CPT.ranked("x", YES_NO, {"dose": 1}, 1)), "CPT.*not discrete"),
    ],
)
def test_a_bad_edit_is_refused(edit, message):
    with pytest.raises((ModelError, bnet.UnknownNameError), match=message):
        edit(clinic())


def test_a_dag_gets_uniform_tables():
    net = BayesianNetwork.uniform(bnet.DAG("a -> c <- b"), {"a": YES_NO, "b": [1], "c": range(4)})
    assert net.dag == bnet.DAG("a -> c <- b")
    assert np.array_equal(net["c"].table, np.full((2, 1, 4), 0.25))
    wide = bnet.DAG([(parent, "child") for parent in range(60)])
    with pytest.raises(bnet.TooLargeError):
        BayesianNetwork.uniform(wide, YES_NO)


def test_doing_a_distribution_mixes_the_interventions():
    asia, shares = bnet.example("asia"), {"yes": 0.3, "no": 0.7}
    each = sum(p * asia.do({"lung": state}).query("dysp").table for state, p in shares.items())
    assert np.allclose(asia.do({"lung": shares}).query("dysp").table, each)
    marginal = asia.query("lung")
    assert asia.do({"lung": marginal}) == asia.do({"lung": marginal.to_pandas()})
    net = clinic().do({"weight": GaussianCPD("weight", 50, 1), "season": "spring"})
    assert net.query("dose").mean == pytest.approx(2 + 0.2 * 50)
    assert clinic().do({"weight": net.query("weight")})["weight"] == GaussianCPD("weight", 50, 1)


def test_a_function_takes_its_parents_states_from_the_network():
    dice = [CPT(name, [1, 2, 3], [1 / 3] * 3) for name in "ab"]
    gap = CPT.from_function("gap", range(-2, 3), operator.sub, ["a", "b"])
    assert "once a network" in repr(gap)
    net = BayesianNetwork([pickle.loads(pickle.dumps(gap)), *dice])
    assert type(net["gap"]) is CPT
    assert net["gap"][1, 3][-2] == 1
    assert net.query("gap").table * 9 == pytest.approx([1, 2, 3, 2, 1])


@pytest.mark.parametrize("spread", [0.02, 0.15, 30])
def test_a_ranked_node_is_a_truncated_normal_around_the_weighted_mean(spread):
    net = BayesianNetwork.uniform("a -> c <- b", {"a": range(5), "b": range(2), "c": range(4)})
    node = net.replace(CPT.ranked("c", range(4), {"a": 3, "b": -1}, spread))["c"]
    for a, b in np.ndindex(5, 2):
        mean = (3 * (a + 0.5) / 5 + 1 - (b + 0.5) / 2) / 4
        normal = truncnorm(-mean / spread, (1 - mean) / spread, mean, spread)
        assert np.allclose(node.table[a, b], np.diff(normal.cdf(np.arange(5) / 4)))
        assert node.table[a, b, 0] == pytest.approx(normal.cdf(0.25), rel=1e-6, abs=0)


def test_a_node_becomes_a_frame_that_builds_it_again():
    net = clinic()
    for name in "season", "flu", "age", "fever":
        node = net[name]
        again = CPT(name, node.states, node.to_pandas(), node.parent_states)
        assert np.array_equal(again.table, node.table)
    assert net["fever"].to_pandas().index.names == ["flu", "season"]
    assert net["dose"].to_pandas().loc["summer", "* weight"] == 0.5
    cost = bnet.Utility("cost", {"yes": -10, "no": 0}, ["test"])
    assert cost.to_pandas().to_dict() == {"yes": -10, "no": 0}
    frame = net["note"].to_pandas()
    frame.loc["no", "ill"] += 1
    assert (frame.loc["no", "ill"], net["note"].rows[1, 0]) == (1.3, 0.3)
