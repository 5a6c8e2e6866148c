"""Binned variables: numbers as evidence, and numbers as answers."""

import operator
import pickle
from math import inf, nan

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet import CPT, BayesianNetwork, Between, Bins, DataError, GaussianCPD, ModelError

approx = pytest.approx

AGES = Bins([0, 20, 60, 100])
RISK = [[0.1, 0.9], [0.3, 0.7], [0.8, 0.2]]


def clinic(bins=AGES, *others):
    age, ill = CPT("age", bins, [0.2, 0.5, 0.3]), CPT("ill", ["y", "n"], RISK, ["age"])
    return BayesianNetwork([age, ill, *others])


def alone(bins, table):
    return BayesianNetwork([CPT("x", bins, table)])


@pytest.mark.parametrize(
    "value", [20, 37.5, np.int8(59), np.float32(21.1), "37", " 2e1", "20 to 60", "20 TO 60"]
)
def test_a_number_or_a_label_is_evidence_for_its_bin(value):
    net = clinic()
    assert net.query("ill", {"age": value})["y"] == approx(0.3)
    assert net.marginals({"age": value})["ill"]["y"] == approx(0.3)
    assert net.probability({"age": value}) == approx(0.5)
    assert net.map_query(["age"], {"age": value})["age"] == "20 to 60"
    assert net.do({"age": value}).query("ill")["y"] == approx(0.3)
    for rows in 1, 40:
        assert net.predict_proba({"age": [value] * rows}, "ill")["y"].tolist() == approx(
            [0.3] * rows
        )


@pytest.mark.parametrize("value", [-1, 100.5, inf, 10**400, Between(101, 200), True, "old"])
def test_what_no_bin_holds_is_refused(value):
    with pytest.raises(bnet.BnetError, match=r"(outside the bins|number or a state) of 'age'"):
        clinic().query("ill", {"age": value})
    frame = pd.DataFrame({"age": np.array([5, value], object)})
    with pytest.raises(DataError, match=r"row 1: .*(outside the bins|number or a state) of 'age'"):
        clinic().predict_proba(frame, "ill")
    assert clinic().predict_proba(frame, "ill", unknown="missing")["y"][1] == approx(0.41)


def test_outer_bins_can_take_any_number():
    net = clinic(AGES.changed(outside="nearest"))
    assert net.predict_proba({"age": [-5, 500]}, "ill")["y"].tolist() == approx([0.1, 0.8])
    assert net.query("age", {"age": 500}).mean == net.do({"age": 500}).query("age").mean == 500
    assert net.query("ill", {"age": Between(200)})["y"] == approx(0.8)


def test_a_range_weighs_bins_by_the_share_covered():
    net, evidence = clinic(), {"age": Between(10, 30)}
    assert net.probability(evidence) == approx(0.2 / 2 + 0.5 / 4)
    assert net.query("ill", evidence)["y"] == approx((0.1 * 0.1 + 0.125 * 0.3) / 0.225)
    age = net.query("age", evidence)
    assert age.mean == approx((0.1 * 15 + 0.125 * 25) / 0.225)
    assert age.quantile([0, 1]).tolist() == approx([10, 30])
    assert net.probability({"age": Between(20, 60)}) == approx(0.5)
    assert net.probability({"age": Between(20, 20)}) == approx(0.5)


def test_setting_a_range_spreads_the_variable_evenly_over_it():
    age = clinic().do({"age": Between(10, 50)}).query("age")
    assert age.table.tolist() == approx([0.25, 0.75, 0])
    assert (age.mean, age.variance) == approx((30, 40**2 / 12))
    with pytest.raises(ModelError, match="both its ends"):
        clinic(Bins([0, 20, 60, inf])).do({"age": Between(70)})


@pytest.mark.parametrize("span", [Between(1, 5), Between(0.5, 5.5)])
def test_setting_a_range_of_whole_numbers_gives_each_the_same_chance(span):
    net = alone(Bins([0, 1, 3, 5, 9], points=[3], whole=True), [0.2] * 5).do({"x": span})
    assert net.query("x").table == approx(np.array([0, 2, 1, 1, 1]) / 5)
    assert (net.query("x").mean, net.query("x").variance) == approx((3, 2))
    assert set(net.sample(200, seed=0)["x"]) == {1, 2, 3, 4, 5}
    assert net.do({"x": 2.5}).query("x").mean == 2.5


@pytest.mark.parametrize("first", [25, Between(10, 30)])
@pytest.mark.parametrize(
    ("second", "mean"), [("20 to 60", 33), ({"0 to 20": 0.5, "20 to 60": 0.5}, 19), (50, 50)]
)
def test_a_second_intervention_forgets_the_first(first, second, mean):
    once = clinic(AGES.changed(means=[5, 33, 70])).do({"age": first})
    for net in once, once.do({"ill": "y"}), once.do({"age": 1}), pickle.loads(pickle.dumps(once)):
        assert net.do({"age": second}).query("age").mean == approx(mean)


def test_setting_a_posterior_keeps_its_values_within_their_range():
    found = clinic().query("age", {"age": Between(50, 70)})
    age = clinic().do({"age": found}).query("age")
    assert age.interval(1) == approx((50, 70))
    assert age.mean == approx((0.5 * 55 + 0.3 * 65) / 0.8)


@pytest.mark.parametrize(("age", "mean"), [(33, 33), (Between(20, 30), 25)])
def test_a_joint_posterior_keeps_a_variable_to_its_finding(age, mean):
    joint = clinic().query(["ill", "age"], {"age": age})
    assert (joint.marginal("age").mean, joint.given({"ill": "y"}).mean) == approx((mean, mean))


def test_an_open_bin_of_whole_numbers_holds_only_those():
    bins = Bins([-inf, 0, 2, inf], means=[-3.3, 0.5, 4.3], whole=True)
    net = alone(bins, [0.25, 0.25, 0.5])
    assert set(net.sample(500, seed=0)["x"]) == set(range(-6, 8))
    values = bnet.Utility.from_function("u", operator.index, {"x": bins}).values
    assert values == approx([-3.3, 0.5, 4.3])


def test_ranges_need_bins_and_order():
    with pytest.raises(ModelError, match="needs a binned variable"):
        clinic().query("age", {"ill": Between(0, 1)})
    for ends in (2, 1), (nan, 1), ("1", 2), (inf, inf):
        with pytest.raises(ModelError, match="two numbers"):
            Between(*ends)


@pytest.mark.parametrize("repeats", [1, 10])
def test_cells_may_be_numbers_labels_ranges_and_gaps(repeats):
    net = clinic(AGES, GaussianCPD("pulse", [90, 70, 60], 5, ["age"]))
    cells = [70, "0 to 20", Between(10, 30), "10..30", "Between(10, 30)", None] * repeats
    frame = pd.DataFrame({"age": cells})
    shares = np.array([[0, 0, 1], [1, 0, 0], *[[0.5, 0.25, 0]] * 3, [1, 1, 1]] * repeats)
    joint = shares * [0.2, 0.5, 0.3]
    total = joint.sum(axis=1)
    assert net.log_likelihood(frame).tolist() == approx(np.log(total))
    assert net.predict_proba(frame, "ill")["y"].tolist() == approx(joint @ [0.1, 0.3, 0.8] / total)
    assert net.predict(frame, "pulse").tolist() == approx(joint @ [90, 70, 60] / total)
    with pytest.raises(DataError, match=r"row 2: .* not the range Between\(10, 30\)"):
        bnet.fit(clinic(), frame.assign(ill="y"))


def test_ranges_in_many_rows_and_two_columns_are_weighed_as_the_formula_says(monkeypatch):
    monkeypatch.setattr("bnet.model.inference.rows.batches._MOST_ROWS", 64)
    bins, prior, rows = bnet.Bins([0, 1, 2]), [0.3, 0.7], np.array([[0.9, 0.1], [0.4, 0.6]])
    net = bnet.BayesianNetwork(
        [bnet.CPT("k", ["a", "b"], prior), *(bnet.CPT(name, bins, rows, "k") for name in "xy")]
    )
    shares = {"0.5..1.25": [0.5, 0.25], "1.5..": [0, 0.5], "0.2": [1, 0], None: [1, 1]}
    cells = np.random.default_rng(0).choice(np.array(list(shares)), (2, 300)).tolist()
    x, y = (np.array([shares[cell] for cell in column]) @ rows.T for column in cells)
    joint, frame = prior * x * y, dict(zip("xy", cells, strict=True))
    assert net.predict_proba(frame, "k").to_numpy() == approx(joint / joint.sum(1, keepdims=True))
    assert net.log_likelihood(frame).to_numpy() == approx(np.log(joint.sum(axis=1)))


def test_a_row_whose_range_is_impossible_is_named():
    net = clinic().replace(CPT("age", AGES, [0, 0.5, 0.5]))
    with pytest.raises(bnet.ImpossibleEvidenceError, match=r"row 1.*Between\(1, 2\)"):
        net.predict({"age": [30, Between(1, 2)]}, "ill")


def test_a_float32_cell_on_an_edge_is_read_alike_in_few_rows_and_many():
    net = clinic(Bins([0, 0.7, 0.9, 1]))
    for rows in 1, 40:
        frame = pd.DataFrame({"age": np.full(rows, 0.7, np.float32)})
        assert net.predict_proba(frame, "ill")["y"][0] == approx(0.3)


def test_dask_frames():
    dd = pytest.importorskip("dask.dataframe")
    frame = pd.DataFrame({"age": [5, 70, Between(20, 30), 61], "ill": list("yynn")})
    parts, net = dd.from_pandas(frame, 2), clinic()
    assert net.predict_proba(parts, "ill").compute()["y"].tolist() == approx([0.1, 0.8, 0.3, 0.8])
    assert net.predict(parts, "age").compute()[0] == approx((0.2 + 6 + 19.2) / 0.41)


@pytest.mark.parametrize("step", [1, -1])
def test_the_posterior_is_a_histogram(step):
    x = alone(Bins([0, 0, 10, 30][::step]), [0.5, 0.3, 0.2][::step]).query("x")
    assert x.mean == approx(0.3 * 5 + 0.2 * 20)
    assert x.std**2 == approx(0.3 * 100 / 3 + 0.2 * (400 + 400 / 12) - 5.5**2)
    assert x.cdf([-1, 0, 5, 20, 99]).tolist() == approx([0, 0.5, 0.65, 0.9, 1])
    assert (x.probability(0, 0), x.probability(5, 20)) == approx((0.5, 0.25))
    assert x.quantile([0, 0.4, 0.65, 0.9, 1]).tolist() == approx([0, 0, 5, 20, 30])
    assert str(x).splitlines()[-1].startswith("mean 5.5, std")


def test_labels_have_no_mean():
    assert not hasattr(clinic().query("ill"), "mean")
    assert not hasattr(clinic().query(["age", "ill"]), "mean")


def test_an_open_end_refuses_only_what_depends_on_it():
    net = clinic(Bins([0, 20, 60, inf]))
    age = net.query("age")
    assert (age.quantile(0.45), age.probability(60), age.cdf(60)) == approx((40, 0.3, 0.7))
    assert net.query("ill", {"age": Between(70, 80)})["y"] == approx(0.8)
    assert net.query("age", {"age": Between(70, 80)}).mean == approx(75)
    assert net.query("age", {"age": Between(high=20)}).mean == approx(10)
    assert net.sample(2, seed=0)["age"].dtype == "category"
    for question in (
        lambda: age.mean,
        lambda: age.quantile(0.9),
        lambda: age.cdf(70),
        lambda: net.probability({"age": Between(50, 70)}),
        lambda: net.predict({"ill": ["y"]}, "age"),
        lambda: net.sample(100, seed=0, numbers=True),
    ):
        with pytest.raises(ModelError, match="'60 to inf' of 'age' is open-ended"):
            question()
    told = clinic(Bins([0, 20, 60, inf], means=[nan, nan, 75])).query("age")
    assert (told.mean, told.quantile(1)) == approx((2 + 20 + 22.5, 90))


@pytest.mark.parametrize("kind", ["skewed", "counts"])
def test_measured_bins_give_back_the_moments_of_their_data(kind):
    random = np.random.default_rng(0)
    values = random.lognormal(size=5000) if kind == "skewed" else random.poisson(2, 5000)
    bins = Bins([-inf, 1, 3, inf]).measured(values)
    net = alone(bins, np.bincount(bins.codes(values)) / len(values))
    x = net.query("x")
    assert (x.mean, x.std) == approx((values.mean(), values.std()))
    assert x.quantile([0, 1]).tolist() == approx([values.min(), values.max()])
    assert net.probability({"x": Between(1000, 2000)}) == (values >= 1000).mean()
    drawn = net.sample(100_000, seed=0)["x"]
    assert drawn.mean() == approx(values.mean(), rel=0.03)
    if kind == "counts":
        assert (drawn % 1 == 0).all()
        assert x.probability(2, 2) == approx((values == 2).mean())


def test_predict_gives_means_unless_the_bins_have_their_own_labels():
    frame, named = {"ill": ["y"]}, clinic(Bins(AGES.edges, ["child", "adult", "senior"]))
    mean = approx([(0.02 * 10 + 0.15 * 40 + 0.24 * 80) / 0.41])
    assert clinic().predict(frame, "age").tolist() == mean
    assert named.predict(frame, "age", numbers=True).tolist() == mean
    assert named.predict(frame, "age").tolist() == ["senior"]
    assert clinic().predict(frame, "age", numbers=False).tolist() == ["60 to 100"]


@pytest.mark.parametrize("closed", ["left", "right"])
def test_a_sample_is_read_back_to_the_same_bins(closed):
    net = clinic(Bins([0, 0, 1e-9, 5], closed=closed))
    numbers, labels = net.sample(5000, seed=1), net.sample(5000, seed=1, numbers=False)
    assert (net.states("age").codes(numbers["age"]) == labels["age"].cat.codes).all()
    assert (bnet.fit(net, numbers)["ill"].rows == bnet.fit(net, labels)["ill"].rows).all()
    assert net.predict_proba(numbers, "ill").equals(net.predict_proba(labels, "ill"))


def test_a_sample_keeps_to_its_evidence():
    assert clinic().sample(3, {"age": 37}, seed=0)["age"].tolist() == [37] * 3
    ages = clinic().sample(20_000, {"age": Between(10, 30)}, seed=0)["age"]
    assert ages.between(10, 30).all()
    assert ages.mean() == approx((0.1 * 15 + 0.125 * 25) / 0.225, rel=0.01)


def test_bins_survive_editing_and_learning():
    net = clinic()
    frame = net.sample(50, seed=0)
    for changed in (
        pickle.loads(pickle.dumps(net)),
        net.replace(CPT("ill", ["y", "n"], dict(zip(AGES, RISK, strict=True)), ["age"])),
        net.do({"age": "0 to 20"}),
        bnet.update(net, frame, prior_rows=10),
        bnet.fit(net, frame),
        bnet.fit(net, frame, fixed="age"),
        bnet.fit(net, frame.mask(frame == frame.iloc[0])),
    ):
        assert (
            changed.states("age").edges == changed["ill"].parent_states["age"].edges == AGES.edges
        )


def test_noisy_max_nodes_and_their_parents_may_be_binned():
    dose, effects = (
        CPT("dose", Bins([0, 5, 10]), [0.5, 0.5]),
        {"dose": {"5 to 10": [0.2, 0.3, 0.5]}},
    )
    net = BayesianNetwork([dose, bnet.NoisyMax("pain", Bins([0, 0, 4, 8]), effects)])
    assert net.query("pain", {"dose": 7}).mean == approx(0.3 * 2 + 0.5 * 6)
    assert net.query("dose", {"pain": 1}).mean == approx(7.5)
    with pytest.raises(ModelError, match="absent="):
        bnet.NoisyMax("pain", AGES, effects)


def test_diagnosis_takes_numbers_and_ranges():
    net = clinic()
    why = bnet.influence(net, "ill", {"age": 70}, state="y")
    assert (why["age"].shown, why["age"].shift) == ("70", approx(0.8 - 0.41))
    ranged = bnet.influence(net, "ill", {"age": Between(60, 70)}, state="y")
    assert ranged["age"].shift == approx(0.8 - 0.41)


@pytest.mark.parametrize("right", [True, False])
def test_a_column_from_pandas_cut_keeps_its_labels_and_ends(right):
    cut = pd.cut([1, 7, 8, 9], [0, 5, 10], right=right)
    frame = pd.DataFrame({"x": cut, "y": list("abbb")})
    net = bnet.fit(bnet.DAG([("x", "y")]), frame, alpha=0)
    assert net.states("x") == tuple(map(str, cut.categories))
    assert net.query("y", {"x": 5})["a"] == float(right)
    assert net.query("y", {"x": cut[0]})["a"] == net.query("y", {"x": str(cut[0])})["a"] == 1
    assert net.predict(frame, "x").tolist() == list(map(str, cut))
    assert net.query("x").mean == approx(6.25)


def bins_of(column):
    return bnet.fit(bnet.DAG([], ["x"]), pd.DataFrame({"x": column})).states("x")


@pytest.mark.parametrize("precision", [3, 17])
@pytest.mark.parametrize("unit", [1e-5 / 7, 1 / 7, float(np.float32(0.1)), 700 / 3])
def test_tied_numbers_at_an_edge_that_pandas_rounded_land_where_pandas_put_them(unit, precision):
    for seed in range(10):
        numbers = unit * np.random.default_rng(seed).integers(3, 30, 201)
        column = pd.qcut(numbers, 4, precision=precision)
        bins = bins_of(column)
        assert (bins.codes(numbers) == column.codes).all()
        assert bins.codes(numbers.max() + unit) == -2


@pytest.mark.parametrize("right", [True, False])
def test_edges_that_were_typed_for_pandas_stay_as_they_are(right):
    for edges in (0, 0.125, 0.25, 0.5), (0.05, 2.5, 7.75):
        assert bins_of(pd.cut([0.2], edges, right=right)).edges == edges


def test_a_range_beyond_all_values_has_no_chance_but_still_says_which_bin():
    net = clinic(Bins([0, 20, 60, inf], ranges=[[0, 20], [20, 60], [60, 90]]))
    beyond = {"age": Between(low=200)}
    assert net.probability({"age": Between(low=87)}) == approx(0.3 * 3 / 30)
    assert net.probability(beyond) == 0
    assert bnet.approximate_log_probability(net, beyond).value == -inf
    assert net.query("ill", beyond)["y"] == approx(0.8)
    # With one finding, nothing can conflict.
    assert bnet.influence(net, "ill", beyond).conflict == 0
    assert clinic().do({"age": 25}).probability({"age": Between(30, 40)}) == 0


def test_the_chance_of_a_part_of_an_open_bin_is_not_that_of_the_whole():
    net = clinic(Bins([0, 20, 60, inf]))
    assert net.probability({"age": Between(low=60)}) == approx(0.3)
    with pytest.raises(ModelError, match="'age' is open-ended"):
        net.probability({"age": Between(70, 80)})
