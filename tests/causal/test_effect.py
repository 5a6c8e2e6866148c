"""Effects from frames, against published tables, `do`, and simulated cohorts."""

import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet import CPT, DAG, BayesianNetwork, DataError, ModelError
from tests.causal import cohorts
from tests.causal.random_studies import Study
from tests.graph.reference import random_dag
from tests.networks import joint_table

FRONT_DOOR = "smoke -> tar -> cancer; smoke <-> cancer"
COUNTED = {"weights": "cases", "weights_are": "counts"}


def table(names, counts):
    frame = pd.DataFrame(list(product([1, 0], repeat=len(names))), columns=names)
    return frame.assign(cases=counts)


def test_simpsons_paradox():
    """Table 1.1 of Pearl, Glymour and Jewell's primer. It rounds on the way to its figures."""
    frame = table(["male", "drug", "well"], [81, 6, 234, 36, 192, 71, 55, 25])
    found = bnet.effect("drug <- male -> well <- drug", frame, "drug", "well", **COUNTED)
    assert found.treated.value == pytest.approx((81 / 87 * 357 + 192 / 263 * 343) / 700)
    assert found.control.value == pytest.approx((234 / 270 * 357 + 55 / 80 * 343) / 700)
    assert (found.treated.value, found.control.value) == pytest.approx((0.832, 0.7818), abs=0.003)
    assert found.adjusted == ("male",)
    crude = bnet.effect("drug -> male -> well <- drug", frame, "drug", "well", **COUNTED)
    assert crude.difference.value == pytest.approx((273 - 289) / 350)

    rows = frame.loc[frame.index.repeat(frame["cases"])].sample(frac=1, random_state=0)
    assert bnet.effect("drug <- male -> well <- drug", rows, "drug", "well") == found


def test_the_front_door():
    """The primer's table 3.1."""
    frame = table(["smoke", "tar", "cancer"], [57, 323, 2, 18, 19, 1, 342, 38])
    found = bnet.effect(FRONT_DOOR, frame, "smoke", "cancer", outcome=1, **COUNTED)
    assert (found.treated.value, found.control.value) == pytest.approx((0.5475, 0.5025))
    assert found.adjusted is None
    assert found.difference.low < 0.045 < found.difference.high

    frame.loc[[2, 3], "cases"] = 0
    with pytest.raises(DataError, match="none has smoke=1, tar=0"):
        bnet.effect(FRONT_DOOR, frame, "smoke", "cancer", **COUNTED)


@pytest.mark.parametrize("kinds", [None, {"m": "binned"}])
@pytest.mark.parametrize("is_dose", [False, True])
def test_a_front_door_through_a_measurement(is_dose, kinds):
    hidden, w, *noise = np.random.default_rng(0).normal(size=(5, 8000))
    x = hidden + w + noise[0] if is_dose else 1 * (hidden + w + noise[0] > 0)
    m = 1.5 * x + w + noise[1]
    frame = {"w": w, "x": x, "m": m, "y": 2 * m + 2 * hidden - w + noise[2]}
    dag = "x -> m -> y; x <-> y; w -> {x m y}"
    found = bnet.effect(dag, frame, "x", "y", kinds=kinds, resamples=20)
    assert found.difference.value == pytest.approx(3, abs=0.12)


def test_a_risk_through_a_front_door_is_no_surer_than_a_plain_share():
    """In this study the first regression predicts some risks below 0."""
    study = Study(np.random.default_rng(158), "front", "dose", "risk")
    frame, arguments = study.sample(2000)
    risk, low, high = bnet.effect(study.dag, frame, "x", "y", resamples=100, **arguments).control
    assert high - low > 3 * (risk * (1 - risk) / 2000) ** 0.5


def test_other_formulas_refuse_measurements_even_in_bins():
    frame = dict(zip("wzxy", np.random.default_rng(0).normal(size=(4, 200)), strict=True))
    with pytest.raises(DataError, match="neither an adjustment nor a front door"):
        bnet.effect(NAPKIN, frame, "x", "y", kinds="binned")


def network_on(dag, seed):
    random = np.random.default_rng(seed)
    return BayesianNetwork(
        CPT(node, [0, 1], random.dirichlet([2, 2], 2 ** len(dag.parents(node))), dag.parents(node))
        for node in dag.nodes
    )


def population(net, hidden):
    """Every combination of the observed variables, weighted by its probability."""
    seen = [at for at, name in enumerate(net.variables) if name not in hidden]
    joint = np.einsum(joint_table(net), range(len(net)), seen)
    frame = pd.DataFrame(list(np.ndindex(joint.shape)), columns=[net.variables[at] for at in seen])
    return frame.assign(cases=(1e14 * joint.ravel()).round())


def confounded(seed):
    dag, random = random_dag(seed, size=5 + seed % 2), np.random.default_rng(seed)
    pairs = [random.permutation(dag.nodes)[:2] for _ in range(1 + seed % 4)]
    causes = [(f"u{number}", str(node)) for number, pair in enumerate(pairs) for node in pair]
    return DAG([*dag.edges, *causes], dag.nodes, unobserved={cause for cause, _ in causes})


def has_hedge(dag, x, y):
    """Shpitser and Pearl's witness, by trying every pair of nested sets."""
    from tests.graph.reference import subsets

    seen = [node for node in dag.nodes if node not in dag.unobserved]
    cut = DAG([edge for edge in dag.edges if edge[1] != x], dag.nodes)
    upstream = (cut.ancestors(y) | {y}) - {x}

    def spans(nodes, starts, steps):
        found = set(starts)
        for _ in nodes:
            found |= {other for node in found for other in steps(node) if other in nodes}
        return found == nodes

    def is_forest(nodes, roots):
        def siblings(node):
            return [c for u in dag.parents(node) if u in dag.unobserved for c in dag.children(u)]

        return spans(nodes, sorted(nodes)[:1], siblings) and spans(nodes, roots, dag.parents)

    return any(
        is_forest(part, part) and is_forest(whole, part)
        for whole in subsets(seen)
        if x in whole
        for part in subsets(whole & upstream)[1:]
    )


NAPKIN = DAG("w -> z -> x -> y; w <-> x; w <-> y")


@pytest.mark.parametrize("seed", range(60))
def test_identified_formulas_equal_do(seed):
    dag = confounded(seed) if seed else NAPKIN
    net = network_on(dag, seed)
    frame = population(net, dag.unobserved)
    for x, y in product(frame.columns[:-1], repeat=2):
        if x == y:
            continue
        assert bool(dag.identify(x, y)) != has_hedge(dag, x, y)
        if dag.identify(x, y):
            found = bnet.effect(dag, frame, x, y, **COUNTED, resamples=20)
            expected = [net.do({x: value}).query(y)[1] for value in (1, 0)]
            assert [found.treated.value, found.control.value] == pytest.approx(expected)


def test_formulas_are_readable():
    assert DAG("x <- z -> y <- x").identify("x", "y").formula == "sum_{z} P(z) P(y | x, z)"
    assert DAG("y -> x").identify("x", "y").formula == "P(y)"
    two_steps = DAG("a -> l -> b -> y <- a; l <-> y").identify(["a", "b"], "y")
    assert two_steps.formula == "sum_{l} P(l | a) P(y | a, l, b)"


@pytest.mark.parametrize(
    ("dag", "message"),
    [
        ("x -> y; x <-> y", "Hidden causes join x to y"),
        ("x -> y; x <- income -> y", "no column for 'income'"),
        ("x -> y -> s; s [selected]", "selected by s"),
    ],
)
def test_what_is_not_identified_is_refused(dag, message):
    with pytest.raises(ModelError, match=message):
        bnet.effect(dag, {"x": [0, 1] * 5, "y": range(10)}, "x", "y")


@pytest.mark.parametrize("design", cohorts.DESIGNS)
def test_intervals_cover_the_truth(design):
    """At the level 0.8, where 60 cohorts can tell too narrow from too wide."""
    (treated, control), random, covered = cohorts.truth(design), np.random.default_rng(1), 0
    for _ in range(60):
        frame = cohorts.cohort(design, random, 1200)
        found = bnet.effect(cohorts.DAG, frame, "x", "y", level=0.8, resamples=60, seed=random)
        covered += found.difference.low <= treated - control <= found.difference.high
    assert 39 <= covered <= 55


def test_intervals_for_a_dose_cover_the_truth_in_small_samples():
    """Twenty terms for 100 cases, where intervals at the level 0.8 should err on the wide side."""
    random, covered = np.random.default_rng(0), 0
    for _ in range(100):
        a, b, c, own, noise = random.normal(size=(5, 100))
        frame = {"a": a, "b": b, "c": c, "x": a + own, "y": a + own + b + noise}
        dag = "{a b c} -> {x y}; x -> y"
        found = bnet.effect(dag, frame, "x", "y", level=0.8, resamples=40, seed=random)
        covered += found.difference.low <= 1 <= found.difference.high
    assert 78 <= covered <= 96


def test_confounders_that_act_as_a_pair():
    a, b, *noise = np.random.default_rng(0).normal(size=(4, 3000))
    x = a * b + noise[0]
    frame = {"a": a, "b": b, "x": x, "y": x + 2 * a * b + noise[1]}
    found = bnet.effect("{a b} -> {x y}; x -> y", frame, "x", "y", resamples=20)
    assert found.difference.value == pytest.approx(1, abs=0.15)


def test_many_rows_with_a_rare_exposure_get_the_interval_of_two_means():
    random = np.random.default_rng(0)
    x = random.random(60_000) < 0.01
    y = random.exponential(1 + x)
    found = bnet.effect("x -> y", {"x": 1 * x, "y": y}, "x", "y")
    for arm, own in (found.treated, y[x]), (found.control, y[~x]):
        mean, error = own.mean(), own.std() / len(own) ** 0.5
        expected = mean, mean - 1.96 * error, mean + 1.96 * error
        assert arm == pytest.approx(expected, abs=0.25 * error)


def test_two_doses_of_a_measurement():
    random = np.random.default_rng(0)
    z = random.normal(size=20_000)
    x = z + random.normal(size=len(z))
    frame = {"z": z, "x": x, "y": 3 * np.tanh(x / 2) + z**2 + z + random.normal(size=len(z))}
    found = bnet.effect("x <- z -> y <- x", frame, "x", "y", treated=1.5, control=-1, resamples=20)
    assert found.difference.value == pytest.approx(3 * (np.tanh(0.75) + np.tanh(0.5)), abs=0.06)
    with pytest.raises(DataError, match="run from"):
        bnet.effect("x <- z -> y <- x", frame, "x", "y", treated=99)


def test_it_says_where_cases_are_lacking_and_how_many_had_gaps():
    frame = cohorts.cohort("rare_outcome", np.random.default_rng(0), 3000).astype({"y": float})
    frame.loc[frame["age"] == 4, "x"] = 1
    frame.loc[:9, "y"] = np.nan
    found = bnet.effect(cohorts.DAG, frame, "x", "y", resamples=20)
    assert found.lacking[0].startswith("No case with age=4")
    assert (found.cases, found.dropped) == (2990, 10)

    frame["age"] = np.linspace(20, 80, len(frame))
    frame["x"] = frame["age"] + np.random.default_rng(0).logistic(0, 3, len(frame)) > 50
    found = bnet.effect(cohorts.DAG, frame, "x", "y", treated=True, control=False, resamples=20)
    assert "to 80, have under a 1% chance of x=False" in str(found)


def test_no_events_leave_an_interval_like_jeffreyss():
    from scipy.stats import beta

    frame = table(["x", "y"], [0, 50, 10, 40])
    found = bnet.effect("x -> y", frame, "x", "y", **COUNTED, resamples=5000)
    assert found.treated.value == 0
    assert found.treated.high == pytest.approx(beta.ppf(0.975, 0.5, 50.5), rel=0.1)


def test_do_does_not_trust_hidden_tables(tmp_path):
    dag = DAG("x <- u -> y <- m <- x")
    cases = network_on(dag, 0).sample(500, seed=0).drop(columns="u")
    front_door = bnet.fit(dag, cases, hidden=["u"])
    assert front_door.do({"x": 1}).query("y")[1] > 0
    bow = bnet.fit("x <- u -> y <- x", cases[["x", "y"]], hidden=["u"])
    bnet.save(bow, tmp_path / "bow.json")
    for net in (
        bow,
        bnet.load(tmp_path / "bow.json"),
        pickle.loads(pickle.dumps(bow)),
        bow.replace(),
    ):
        for name in "xu":
            with pytest.raises(ModelError, match="trust_hidden=True"):
                net.do({name: net.states(name)[0]})
        assert net.do({"x": 1}, trust_hidden=True).query("x")[1] == 1


def test_an_exposure_without_1_and_0_is_told_how_to_name_its_states():
    frame = {"sex": ["female", "male"] * 20, "mass": np.linspace(3, 5, 40)}
    with pytest.raises(bnet.UnknownNameError, match=r"^Say .* treated= and control=.*'female', 'm"):
        bnet.effect("sex -> mass", frame, "sex", "mass")
    with pytest.raises(bnet.UnknownNameError, match=r"^'mael' is not .* treated= and control="):
        bnet.effect("sex -> mass", frame, "sex", "mass", treated="mael", control="female")


def ward(rows=400):
    rng = np.random.default_rng(0)
    age, weight = rng.normal(size=(2, rows))
    drug = rng.random(rows) < 0.5 + 0.3 * np.tanh(age)
    sugar = rng.normal(5.7 + 0.1 * (age + weight - drug), 0.2).round(1)
    return pd.DataFrame({"age": age, "weight": weight, "drug": drug, "sugar": sugar})


def test_the_order_and_spelling_of_columns_play_no_part():
    dag, frame = "drug <- age -> sugar <- drug; weight -> sugar", ward()
    expected = bnet.effect(dag, frame, "drug", "sugar", resamples=50)
    for names in {"weight": "Weight"}, {"age": "age ", "drug": "DRUG"}:
        assert (
            bnet.effect(dag, frame.rename(columns=names), "drug", "sugar", resamples=50) == expected
        )
    found = bnet.effect(dag, frame.iloc[:, ::-1], "drug", "sugar", resamples=50)
    assert found.difference == expected.difference


def test_a_column_serves_only_the_node_that_it_names_exactly():
    with pytest.raises(ModelError, match="no column for 'Age'"):
        bnet.effect("drug <- Age -> sugar <- drug; Age -> age", ward(), "drug", "sugar")


def test_a_float32_on_the_end_of_a_range_is_in_it():
    frame, high = ward(), bnet.Between(low=5.7)
    narrow = frame.astype({"sugar": "float32"})
    found = bnet.effect("drug -> sugar", narrow, "drug", "sugar", outcome=high, resamples=50)
    assert found.treated.value == pytest.approx((frame["sugar"][frame["drug"]] >= 5.7).mean())
