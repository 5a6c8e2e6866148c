"""Solutions against every policy, the whole decision tree, closed forms and Raiffa's figures."""

from collections import defaultdict
from itertools import product

import numpy as np
import pytest

import bnet
from bnet import CPT, Decision, DecisionNetwork, Utility
from bnet.decisions import totals
from tests.decisions.diagrams import (
    best_of_all_policies,
    histories,
    random_diagram,
    stages,
    tree_value,
    worlds,
)

approx = pytest.approx
OIL = bnet.example("oil_wildcatter")


def following(found, solution):
    """The worlds in which every decision follows its policy."""
    for decision, policy in solution.policy.items():
        found = [each for each in found if policy[each[0]] == each[0][decision]]
    return found


def test_no_policy_is_better_and_one_is_as_good(tier):
    compared = 0
    for seed in range(120):
        model = random_diagram(seed, size=5, most_states=2 + seed % 2)
        if (best := best_of_all_policies(model)) is not None:
            solution = model.solve()
            assert solution.expected_utility == approx(best), seed
            assert sum(w * u for _, w, u in following(worlds(model), solution)) == approx(best)
            compared += len(model.decisions) > 1
    assert compared > 30


@pytest.mark.parametrize("seed", range(80))
def test_findings_of_every_kind_against_the_decision_tree(seed):
    model, random = random_diagram(seed, size=7), np.random.default_rng(seed)
    everything = worlds(model)
    world = everything[random.integers(len(everything))][0]
    settled = [name for name in model.decisions if random.random() < 0.3]
    causal = bnet.DAG([e for e in model.dag.edges if e[1] not in model.decisions], model.variables)
    undecided = set(model.decisions) - set(settled)
    evidence, weights = {}, {}
    for name in world:
        is_free = not undecided & {name, *causal.ancestors(name)}
        if name in settled or (is_free and random.random() < 0.25):
            evidence[name] = world[name]
            weights[name] = [state == world[name] for state in model.states(name)]
        elif is_free and random.random() < 0.4:
            weights[name] = [(s == world[name]) + random.integers(3) for s in model.states(name)]
            evidence[name] = bnet.Likelihood(
                dict(zip(model.states(name), weights[name], strict=True))
            )
    found, solution = worlds(model, weights), model.solve(evidence)
    assert solution.expected_utility == approx(tree_value(found, histories(model)))

    expected, followed = defaultdict(float), following(found, solution)
    for _, weight, total in followed:
        expected[round(total, 9)] += weight / sum(each[1] for each in followed)
    assert dict(solution.utility_distribution()) == approx(dict(expected))

    for decision, policy in solution.policy.items():
        known = histories(model)
        later = {
            name: known[name] for name in model.decisions[model.decisions.index(decision) + 1 :]
        }
        assert len(policy) == len({tuple(w[v] for v in policy.observed) for w, _, _ in found})
        seen = found[random.integers(len(found))][0]
        same = [
            (
                w,
                weight,
                total - sum(model[u][tuple(map(w.get, model[u].parents))] for u in policy.left_out),
            )
            for w, weight, total in found
            if all(w[v] == seen[v] for v in known[decision])
        ]
        values = {
            option: tree_value([each for each in same if each[0][decision] == option], later)
            for option in model.states(decision)
        }
        assert dict(policy.options(seen)) == approx(values)
        assert policy[seen] == next(o for o in values if values[o] > max(values.values()) - 1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_knowing_a_variable_and_own_rules_against_the_decision_tree(seed):
    model = random_diagram(seed)
    found, known, solution = worlds(model), histories(model), model.solve()
    assert model.solve(policy=solution.policy).expected_utility == approx(tree_value(found, known))
    for at, decision in enumerate(model.decisions):
        later = set(model.decisions[at:])
        for name in set(found[0][0]) - later - model.dag.descendants(later):
            informed = {d: seen + [name] * (d in later) for d, seen in known.items()}
            gain = tree_value(found, informed) - tree_value(found, known)
            assert solution.value_of_knowing(name, before=decision) == approx(gain)

        def rule(*seen, options=model[decision].states):
            return options[seen.count("s0") % len(options)]

        parents = model[decision].parents
        ruled = [each for each in found if each[0][decision] == rule(*map(each[0].get, parents))]
        own = model.solve(policy={decision: rule})
        assert own.expected_utility == approx(tree_value(ruled, known))


def test_the_oil_wildcatter():
    best = OIL.solve()
    assert dict(OIL.next_action()) == approx({"yes": 22.5, "no": 20})
    assert best.value_of_knowing("oil") == approx(55 - 22.5)
    assert best.network.query("drill")["yes"] == approx(0.24 + 0.35)
    assert repr(best.policy["drill"]).splitlines() == [
        "test  seismic  drill  drill=yes  drill=no",
        "yes   closed   yes         87.5         0",
        "yes   open     yes      32.8571         0",
        "yes   diffuse  no      -30.4878         0",
        "no    unknown  yes           20         0",
        "Utilities left out, as drill cannot change them: 'test_cost'.",
    ]
    assert dict(OIL.next_action({"test": "yes", "seismic": "closed"})) == approx(
        {"yes": 77.5, "no": -10}
    )
    spread = OIL.solve({"test": "no"}).utility_distribution()
    assert (spread.mean, spread.std) == approx(
        (20, (0.5 * 90**2 + 0.3 * 30**2 + 0.2 * 180**2) ** 0.5)
    )


def test_every_form_of_rule():
    seen = product(OIL.states("test"), OIL.states("seismic"))
    cautious = {each: "yes" if each[1] == "closed" else "no" for each in seen}
    coin = CPT("drill", ["yes", "no"], [0.5, 0.5])
    for rule, worth in [(cautious, 11), (lambda *seen: cautious[seen], 11), (coin, 0), ("no", -10)]:
        assert OIL.solve(policy={"test": "yes", "drill": rule}).expected_utility == approx(worth)


def test_a_long_process_equals_value_iteration_and_looks_only_at_the_state():
    model, value = stages(300), np.zeros((3, 3))
    for t in reversed(range(300)):
        value = model[f"state{t}"].table @ (model[f"reward{t}"].table + value).max(axis=1)
    best = model.solve()
    assert best.expected_utility == approx(value, rel=1e-12)
    assert best.policy["act150"].observed == ("state150",)
    assert model.solve(policy=best.policy).expected_utility == approx(value, rel=1e-10)


def test_a_state_that_acting_at_random_would_never_reach():
    nodes = [CPT("alive0", [True, False], [1, 0]), Utility("prize", [1, 0], ["alive400"])]
    for t in range(400):
        rows = [[[0, 1]] * 9 + [[1, 0]], [[0, 1]] * 10]
        nodes.append(Decision(t, range(10), [f"alive{t}"]))
        nodes.append(CPT(f"alive{t + 1}", [True, False], rows, [f"alive{t}", t]))
    best = DecisionNetwork(nodes).solve()
    assert (best.expected_utility, best.policy[399][True]) == (1, 9)


def test_hidden_stages_against_the_decision_tree():
    model = stages(3, observed=False, states=2, options=2, signals=2)
    assert model.solve().expected_utility == approx(tree_value(worlds(model), histories(model)))


@pytest.mark.parametrize("count", [25, 400])
def test_a_policy_too_large_is_refused(count):
    with pytest.raises(
        bnet.TooLargeError, match=f"policy of 'act{count - 1}', over {2 * count - 1}"
    ):
        stages(count, observed=False).solve()


def test_rounding_breaks_no_tie_and_a_huge_penalty_makes_none():
    die, act = CPT("die", range(3), [1 / 3] * 3), Decision("act", ["a", "b", "c"])
    for table, best in [
        ([[0, 0, 0], [0.1, 0.2, -0.3], [-1, 0, 0]], "a"),
        ([[1, 1, 1], [1.000001] * 3, [-1e18] * 3], "b"),
    ]:
        model = DecisionNetwork([die, act, Utility("gain", table, ["act", "die"])])
        assert model.next_action().best == best
        loss = dict(zip(act.states, -np.array(table), strict=True))
        assert bnet.decide(bnet.BayesianNetwork([die]), "die", loss).best == best


def test_many_utilities_and_no_decision():
    coins = [CPT(f"coin{i}", [0, 1], [0.7, 0.3]) for i in range(40)]
    prizes = [Utility(i, [0, 0.1], [f"coin{i}"]) for i in range(40)]
    best = DecisionNetwork(coins + prizes).solve({"coin0": 1, "coin1": bnet.OneOf(0)})
    spread = best.utility_distribution()
    assert best.expected_utility == approx(0.1 + 38 * 0.03)
    assert list(spread) == [k / 10 for k in range(1, 40)]
    assert spread[0.2] == approx(38 * 0.3 * 0.7**37)
    pairs = [
        Utility(f"{i} {j}", [0, 0, 0, 1], [f"coin{i}", f"coin{j}"])
        for i in range(40)
        for j in range(i)
    ]
    assert DecisionNetwork(coins + pairs).solve().expected_utility == approx(780 * 0.09)


def test_running_totals_give_the_same_distribution(monkeypatch):
    best = stages(4, options=2).solve()
    direct = best.utility_distribution()
    monkeypatch.setattr(totals, "_SMALL", 1)
    assert np.array([*best.utility_distribution().items()]) == approx(np.array([*direct.items()]))
    with bnet.limits(memory=1e7), pytest.raises(bnet.TooLargeError, match="total utility"):
        stages(30).solve().utility_distribution()


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: OIL.solve({"seismic": "open"}), "'test' influences 'seismic'"),
        (lambda: OIL.solve({"test": "no", "seismic": "open"}), "cannot hold together"),
        (lambda: OIL.solve({"profit": 50}), "never observed"),
        (lambda: OIL.solve({"test": bnet.OneOf("yes")}), "takes one option"),
        (lambda: OIL.solve({"test": "yes"}, policy={"test": "no"}), "both"),
        (lambda: OIL.solve(policy={"oil": "dry"}), "not a decision"),
        (lambda: OIL.solve(policy={"test": "maybe"}), "'maybe'"),
        (
            lambda: OIL.solve(policy={"test": CPT("test", ["yes", "no"], [[1, 0]] * 3, "oil")}),
            "not known",
        ),
        (lambda: OIL.next_action({"test": "yes"}), "depends on 'seismic'"),
        (lambda: OIL.next_action({"test": "yes", "drill": "no"}), "No decision is left"),
        (lambda: OIL.solve().value_of_knowing("seismic"), "cannot be known before 'test'"),
        (lambda: OIL.solve().value_of_knowing("oil", before="oil"), "open decisions"),
        (lambda: OIL.solve().policy["drill"]["open"], "one state for each"),
        (lambda: OIL.solve().policy["drill"]["no", "open"], "cannot hold together"),
    ],
)
def test_questions_that_make_no_sense(ask, message):
    with pytest.raises(bnet.BnetError, match=message):
        ask()


def test_the_next_action_needs_no_finding_that_is_certain():
    assert dict(OIL.next_action({"test": "no"})) == pytest.approx({"yes": 20, "no": 0})
    age = CPT("age", bnet.Bins([0, 18, 65]), [0.3, 0.7])
    gain = Utility("gain", [[-1, 4], [0, 0]], ["screen", "age"])
    model = DecisionNetwork([age, Decision("screen", ["yes", "no"], ["age"]), gain])
    options = model.next_action({"age": bnet.Between(20, 30)})
    assert dict(options) == pytest.approx({"yes": 4, "no": 0})


@pytest.mark.parametrize("span", [bnet.Between(3, 15), "3..15"])
def test_a_decision_takes_no_range(span):
    dose = Decision("dose", bnet.Bins([0, 10, 40]))
    with pytest.raises(bnet.ModelError, match="takes one option"):
        DecisionNetwork([dose, Utility("gain", [1, 2], ["dose"])]).solve({"dose": span})
