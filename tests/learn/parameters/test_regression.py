import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import bnet
from bnet import DAG
from bnet.learn.parameters.estimators import gather
from bnet.learn.parameters.families import Domain, family_of
from bnet.learn.parameters.statistics import Smoothing, added
from bnet.model.discrete import DiscreteNode

PLANE = "a -> y; b -> y"


def plane(rows=400, seed=0):
    a, b, noise = np.random.default_rng(seed).normal(size=(3, rows))
    return pd.DataFrame({"a": a, "b": b + 0.5 * a, "y": 1 + 2 * a - 3 * b + 0.5 * noise})


def least_squares(frame, parents=("a", "b"), weights=None):
    """The intercept, deviation and coefficients, by NumPy."""
    root = np.sqrt(np.ones(len(frame)) if weights is None else weights)
    design = np.column_stack([np.ones(len(frame)), frame[list(parents)]]) * root[:, None]
    solution, squares, *_ = np.linalg.lstsq(design, frame["y"] * root)
    return np.array([solution[0], np.sqrt(squares[0] / (root @ root)), *solution[1:]])


@pytest.mark.parametrize("rows", [400, 140_000])
def test_maximum_likelihood_is_least_squares(rows):
    frame = plane(rows)
    net = bnet.fit(PLANE, frame)
    np.testing.assert_allclose(net["y"].parameters[0], least_squares(frame), rtol=1e-11)
    assert net.kinds == dict.fromkeys("ayb", "gaussian")
    assert net.log_likelihoods == pytest.approx([net.log_likelihood(frame).sum()])


def test_each_combination_has_its_own_weighted_regression():
    rng = np.random.default_rng(1)
    frame = plane().assign(
        k=rng.integers(2, size=400), m=rng.choice(list("pqr"), 400), w=rng.random(400)
    )
    node = bnet.fit("k -> y; a -> y; m -> y; b -> y", frame, weights="w")["y"]
    expected = [
        least_squares(part, weights=part["w"].to_numpy()) for _, part in frame.groupby(["k", "m"])
    ]
    np.testing.assert_allclose(node.parameters, expected, rtol=1e-10)


@pytest.mark.parametrize("scales", [(1e-6, 1e6, 1), (1e6, 1e-6, 1e-6), (1e-6, 1e-6, 1e6)])
def test_units_do_not_matter(scales):
    a, b, y = scales
    fitted = bnet.fit(PLANE, plane() * np.array(scales))["y"].parameters[0]
    np.testing.assert_allclose(fitted / [y, y, y / a, y / b], least_squares(plane()), rtol=1e-10)


def test_large_offsets_cost_no_digits(tier):
    near = (plane() * 1024).round() / 1024  # Adding the offsets is then exact.
    net = bnet.fit(PLANE, near + np.array([1e9, -1e12, 1e10]))
    np.testing.assert_allclose(net["y"].parameters[0, 1:], least_squares(near)[1:], rtol=1e-10)
    assert net["b"].stds[0] == pytest.approx(near["b"].std(ddof=0), rel=1e-12)


def test_small_noise_on_a_large_signal_is_not_floored():
    frame = plane()
    steep = frame.assign(y=frame["y"] + 1e8 * frame["a"])
    assert bnet.fit(PLANE, steep)["y"].stds[0] == pytest.approx(least_squares(frame)[1], rel=1e-6)


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize("third", ["2 * a + 1", "0.1 * a + 0.3 * b", "0 * a + 0.1"])
def test_collinear_parents_predict_as_well_with_small_coefficients(third, offset):
    frame = plane() + offset
    frame["c"] = frame.eval(third)
    node = bnet.fit(f"{PLANE}; c -> y", frame)["y"]
    intercept, std, *slopes = least_squares(plane())
    predicted = node.intercepts + frame[["a", "b", "c"]] @ node.coefficients[0] - offset
    np.testing.assert_allclose(predicted, intercept + plane()[["a", "b"]] @ slopes, atol=1e-5)
    assert node.stds[0] == pytest.approx(std, rel=1e-6)
    assert abs(node.coefficients).max() < 10


def test_nearly_collinear_parents_are_told_apart():
    frame = plane()
    close = frame.assign(b=frame["a"] + 1e-9 * frame["b"])
    slope = bnet.fit(PLANE, close)["y"].coefficients[0, 1]
    assert slope == pytest.approx(1e9 * least_squares(frame)[3], rel=1e-5)


def test_a_perfect_fit_has_a_tiny_deviation_in_its_own_units():
    frame = plane().eval("y = 1e-6 * (a - b)")
    assert bnet.fit(PLANE, frame)["y"].stds[0] == pytest.approx(1e-9**0.5 * frame["y"].std(ddof=0))


def test_a_constant_tells_nothing(tier):
    frame = {"k": list("abbb"), "x": [0.1] * 4}
    net = bnet.fit("k -> x", frame, alpha=0)
    assert net.query("k", {"x": 1e5}).table == pytest.approx([0.25, 0.75])


def test_a_combination_without_rows_gets_the_overall_fit():
    frame = plane().assign(k=pd.Categorical(["p", "q"] * 200, ["p", "unseen", "q"]))
    node = bnet.fit(f"{PLANE}; k -> y", frame)["y"]
    np.testing.assert_allclose(node.parameters[1], least_squares(frame))


def test_values_too_large_to_square_are_refused():
    with pytest.raises(bnet.DataError, match="units"):
        bnet.fit(DAG(nodes=["x"]), {"x": [1e200, -1e200, 0.5]})


def test_updating_a_regression_equals_fitting_all_rows():
    frame, dag = plane() + 1e6, f"{PLANE}; a -> b"
    updated = bnet.update(bnet.fit(dag, frame[:300]), frame[300:], prior_rows=300)
    for node in bnet.fit(dag, frame).nodes:
        np.testing.assert_allclose(updated[node.variable].parameters, node.parameters, rtol=1e-8)


def star_statistics(frame, counts):
    data = bnet.Dataset(frame[["k", "x", "f"]])
    columns = {name: data[name] for name in data.columns}
    domains = {name: Domain(each.kind, each.states) for name, each in columns.items()}
    domains["t"] = Domain("multinomial", tuple("uvw"))
    families = [family_of(name, ["k"], domains) for name in "xft"]
    return gather(families, columns | {"t": counts}, frame["w"].to_numpy())


@pytest.mark.parametrize("make", [np.array, csr_array])
def test_batches_with_new_states_and_gaps_add_up(make, tier):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"k": rng.choice(list("abc"), 90), "f": rng.choice(["p", "q", None], 90)})
    frame["x"], frame["w"] = (
        np.where(rng.random(90) < 0.2, np.nan, rng.normal(size=90)),
        rng.random(90),
    )
    counts, is_early = (
        rng.poisson(1, (90, 3)),
        ((frame["k"] != "a") & (frame["f"] != "p")).to_numpy(),
    )
    early, late = (
        star_statistics(frame[rows], make(counts[rows])) for rows in (is_early, ~is_early)
    )
    total = added(late, {name: each.over(late[name].family) for name, each in early.items()})
    for row, (_, part) in enumerate(frame.groupby("k")):
        seen = part.dropna(subset="x")
        mean = np.average(seen["x"], weights=seen["w"])
        std = np.average((seen["x"] - mean) ** 2, weights=seen["w"]) ** 0.5
        assert total["x"].node(Smoothing()).parameters[row] == pytest.approx([mean, std])
        assert total["f"].table[row] == pytest.approx(part.groupby("f")["w"].sum().to_numpy())
        assert total["t"].table[row] == pytest.approx(part["w"] @ counts[part.index])


@pytest.mark.parametrize("unit", [1, 1e-9, 1e9])
def test_a_combination_without_a_residual_leans_towards_the_pooled_fit(unit):
    frame = plane().assign(k=["few"] * 2 + ["many"] * 398)
    pooled, many = least_squares(frame)[1], least_squares(frame[2:])[1]
    frame["y"] *= unit
    stds = bnet.fit(f"{PLANE}; k -> y", frame)["y"].stds / unit
    assert stds == pytest.approx([pooled / 3**0.5, many])
    plain = bnet.fit(f"{PLANE}; k -> y", frame, alpha=0)["y"].stds / unit
    assert plain == pytest.approx([1e-9**0.5 * frame["y"].std(ddof=0) / unit, many])


def test_many_siblings_are_fitted_as_each_would_be_alone():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"c{at}": rng.integers(2 + at % 3, size=60) for at in range(70)})
    frame = frame.join(pd.DataFrame(rng.normal(size=(60, 40))).add_prefix("g")).assign(
        k=[0, 1] * 30
    )
    edges = [("k", name) for name in frame if name != "k"] + [("c0", "c1"), ("g0", "g1")]
    net = bnet.fit(DAG(edges), frame, {"c2": 5})
    for name in "c0", "c1", "c2", "c69", "g0", "g1", "g39":
        own = DAG([edge for edge in edges if edge[1] == name])
        assert net[name] == bnet.fit(own, frame, {name: 5 if name == "c2" else 1})[name]
    assert net.log_likelihoods[0] == pytest.approx(net.log_likelihood(frame).sum())


def test_a_node_without_an_estimator_is_refused_by_name():
    class Dial(DiscreteNode):
        rows = _parameters = np.array([[0.5, 0.5]])
        _row = _text_table = None

        def lined_up(self, states):
            return self

    net = bnet.BayesianNetwork([Dial("dial", ["a", "b"], ())])
    with pytest.raises(bnet.ModelError, match="'dial' is a Dial, which cannot be fitted"):
        bnet.fit(net, {"dial": ["a", "b"]})
    assert bnet.fit(net, {"dial": ["a", "b"]}, fixed="dial")["dial"] is net["dial"]
