import pickle
from contextlib import contextmanager
from itertools import product

import numpy as np
import pytest

import bnet
from bnet import CPT, BayesianNetwork, GaussianCPD, MultinomialCPD
from bnet.engine.approximate import choosing
from bnet.engine.approximate.cutset import Cutset
from bnet.model import approximation
from tests.networks import ON_OFF, fog, grid, lamp, random_network, star

NO_YES = ["no", "yes"]


@pytest.fixture
def sampled(monkeypatch):
    """No question counts as cheap, and elimination has room for little more than the tables."""
    exact_if_cheap = approximation._Run.exact_if_cheap

    def never(run):
        with bnet.limits(operations=1), exact_if_cheap(run):
            yield

    monkeypatch.setattr(approximation._Run, "exact_if_cheap", contextmanager(never))
    monkeypatch.setattr(choosing, "_MOST_ENTRIES", 0)


def joined(marginals, field="table"):
    return np.concatenate([getattr(each, field) for each in marginals.values()])


def distances(net, evidence, samples=8000, seed=0):
    """How many standard errors each probability is off, and which of them are not extreme."""
    found = bnet.approximate(net, None, evidence, samples, seed)
    exact = joined(net.marginals(evidence))
    assert not any(each.is_exact for each in found.values())
    off = abs(joined(found) - exact) / (joined(found, "standard_error") + 1e-12)
    return off, abs(exact - 0.5) < 0.45


def observed(net, variables, seed=0):
    case = net.sample(1, seed=seed).iloc[0]
    return {variable: case[variable] for variable in variables}


def clinic(diseases=30, symptoms=14, causes=8, prior=0.004):
    rng = np.random.default_rng(0)
    nodes = [CPT(f"d{i}", NO_YES, [1 - prior, prior]) for i in range(diseases)]
    for i in range(symptoms):
        parents = [f"d{j}" for j in rng.permutation(diseases)[:causes]]
        effects = {parent: {"yes": [0.8, 0.2]} for parent in parents}
        nodes.append(bnet.NoisyMax(f"s{i}", NO_YES[::-1], effects, [0.001, 0.999]))
    return BayesianNetwork(nodes), {f"s{i}": "yes" for i in range(symptoms)}


def pedigree(generations=5, width=8):
    """Inbred, with Mendel's tables over the count of one allele."""
    passed = np.array([[1, 0], [0.5, 0.5], [0, 1]])
    mendel = [[np.convolve(one, other) for other in passed] for one in passed]
    rng, nodes = np.random.default_rng(0), []
    for generation, at in np.ndindex(generations, width):
        parents = [f"{generation - 1}.{each}" for each in rng.permutation(width)[:2]]
        family = (mendel, parents) if generation else ([0.25, 0.5, 0.25],)
        nodes.append(CPT(f"{generation}.{at}", [0, 1, 2], *family))
    net = BayesianNetwork(nodes)
    return net, observed(net, [f"{generations - 1}.{at}" for at in range(width)])


def rare_cause():
    symptoms = [CPT(f"s{i}", ON_OFF, [[0.9, 0.1], [0.01, 0.99]], ["cause"]) for i in range(6)]
    odds = 1e-7 / (1 - 1e-7) * 90**6
    nodes = [CPT("cause", ON_OFF, [1e-7, 1 - 1e-7]), *symptoms]
    return nodes, {f"s{i}": "on" for i in range(6)}, odds / (1 + odds)


CORNERS = {"7,7": "on", "7,3": "off", "2,7": "on"}


def test_a_rare_cause_is_found_exactly():
    nodes, evidence, expected = rare_cause()
    estimate = bnet.approximate(BayesianNetwork(nodes), "cause", evidence)
    assert estimate["on"] == pytest.approx(expected, rel=1e-12)
    assert (estimate.is_exact, estimate.samples) == (True, 0)
    assert 0 < estimate.standard_error[0] < 1e-12


def test_a_rare_cause_is_found_in_a_network_too_wide_to_solve():
    nodes, evidence, expected = rare_cause()
    # The cause is tied into the grid by a finding that says nothing.
    tie = CPT("tie", ON_OFF, np.full((2, 2, 2), 0.5), ["cause", "29,29"])
    net, evidence = BayesianNetwork([*nodes, *grid(30).nodes, tie]), evidence | {"tie": "on"}
    with bnet.limits(memory=2**20):
        estimate = bnet.approximate(net, "cause", evidence, 5000)
    assert not estimate.is_exact
    assert estimate["on"] == pytest.approx(expected, abs=1e-3)


def test_about_95_percent_of_answers_lie_within_two_standard_errors(sampled):
    found = []
    for seed in range(40):
        net = random_network(seed, 30, zeros=0.1, states=(2, 3), most_parents=4)
        off, is_middling = distances(net, observed(net, net.variables[:8], seed), seed=seed)
        found.append(off[is_middling])
    assert 0.92 < (np.concatenate(found) < 2).mean() < 0.99
    assert 0.62 < (np.concatenate(found) < 1).mean() < 0.8


@pytest.mark.parametrize("case", [lambda: clinic(prior=0.1), pedigree, lambda: (grid(8), CORNERS)])
def test_split_networks_agree_with_exact_answers(case, sampled):
    net, evidence = case()
    assert distances(net, evidence, 40_000)[0].max() < 4.5
    total = bnet.approximate_log_probability(net, evidence, 40_000)
    assert total.effective_sample_size < total.samples == 40_000
    assert abs(float(total) - net.log_probability(evidence)) < 4 * total.standard_error < 0.4


@pytest.mark.parametrize("seed", [0, 9, 13])
def test_an_explanation_that_tuning_starves_is_found(seed, data_folder, sampled, monkeypatch):
    """On this nearly deterministic grid, the tuned proposal misses 8% of the posterior."""
    net = bnet.load(data_folder / "hard" / "90-24-1e20.uai")
    evidence = bnet.load_evidence(data_folder / "hard" / "90-24-1e20.uai.evid")
    monkeypatch.setattr(choosing, "_MOST_ENTRIES", 800)
    found = bnet.approximate_log_probability(net, evidence, 100_000, seed)
    assert abs(found.value - net.log_probability(evidence)) < 3 * found.standard_error < 0.05


def test_rare_diseases_are_sampled_as_a_cutset(sampled, monkeypatch):
    net, evidence = clinic()
    monkeypatch.setattr(choosing, "_MOST_ENTRIES", 20_000)
    sizes, draw = [], Cutset.draw
    monkeypatch.setattr(Cutset, "draw", lambda *given: sizes.append(given[2]) or draw(*given))
    assert distances(net, evidence, 32_000)[0].max() < 4.5
    assert 1000 in sizes
    total = bnet.approximate_log_probability(net, evidence, 32_000)
    assert abs(total.value - net.log_probability(evidence)) < 4 * total.standard_error < 0.2


def test_without_evidence_the_error_is_binomial(sampled):
    estimates = [bnet.approximate(lamp(), "Coin", samples=40_000, seed=seed) for seed in range(20)]
    assert estimates[0].effective_sample_size == pytest.approx(40_000)
    errors = np.mean([each.standard_error for each in estimates], axis=0)
    assert errors == pytest.approx([(0.21 / 40_000) ** 0.5] * 2, rel=0.1)
    assert "standard error" in str(estimates[0])
    assert str(pickle.loads(pickle.dumps(estimates[0]))) == str(estimates[0])


def test_a_joint_has_its_axes_in_the_order_asked(sampled):
    evidence = {"F": bnet.Likelihood({"y": 9, "n": 1}), "D": bnet.NoneOf("lo")}
    estimate = bnet.approximate(fog(), ["D", "W"], evidence, 50_000)
    exact = fog().query(["D", "W"], evidence)
    assert (abs(estimate.table - exact.table) < 4 * estimate.standard_error).all()


def test_a_joint_estimate_can_be_summed_and_conditioned(sampled):
    estimate = bnet.approximate(fog(), ["D", "W"], None, 1000)
    assert estimate.marginal("W").table == pytest.approx(estimate.table.sum(axis=0))
    assert estimate.given({"D": "lo"}).table.sum() == pytest.approx(1)


def test_the_error_beside_a_binned_mean_says_what_it_is_of(sampled):
    assert "error of a probability" in bnet.approximate(hybrid(), "age", None, 1000).summary()


def test_too_few_samples_are_refused_without_blaming_the_network(sampled):
    with pytest.raises(bnet.ModelError, match=r"Try 400 samples\.$"):
        bnet.approximate(lamp(), "Coin", samples=50)


def test_an_observed_variable_is_certain(sampled):
    estimate = bnet.approximate(lamp(), "Lamp", {"Lamp": "off"}, 1000)
    assert estimate.table == pytest.approx([0, 1])
    assert estimate.standard_error == pytest.approx([0, 0])


def test_weights_that_underflow_are_kept_in_logarithms(sampled):
    net = star(400, 0.999, 0.001)
    evidence = {f"f{i}": "on" if i < 200 else "off" for i in range(400)}
    assert bnet.approximate(net, "K", evidence, 50_000)["a"] == pytest.approx(0.3, abs=0.01)
    total = bnet.approximate_log_probability(net, evidence, 1000)
    assert total.value == pytest.approx(200 * np.log(0.999 * 0.001))


def test_a_grid_too_wide_to_solve_is_estimated():
    net = grid(30)
    # The same grid, simulated without the library.
    rng, on = np.random.default_rng(0), {}
    for row, column in np.ndindex(30, 30):
        parents = [1 - on[at] for at in [(row - 1, column), (row, column - 1)] if at in on]
        on[row, column] = rng.random(40_000) < net[f"{row},{column}"].table[(*parents, 0)]
    with bnet.limits(memory=2**20):
        estimate = bnet.approximate(net, "28,29", {"29,29": "on"}, samples=20_000)
    assert estimate.effective_sample_size > 10_000  # as likelihood weighting would have it
    expected = on[28, 29][on[29, 29]].mean()
    assert estimate["on"] == pytest.approx(expected, abs=6 * estimate.standard_error[0])


def hybrid():
    age = bnet.Bins([0, 18, 65, 120])
    return BayesianNetwork(
        [
            *grid(8).nodes,
            CPT("age", age, [[0.2, 0.6, 0.2], [0.1, 0.3, 0.6]], ["6,6"]),
            GaussianCPD("x", [0, 2], 1, ["7,6"]),
            GaussianCPD("y", [1, -3], 1, ["6,7"], {"x": 0.5}),
            GaussianCPD("z", [0, 1], 1, ["7,7"], {"x": 1}),
            GaussianCPD("alone", 5, 2),
            MultinomialCPD("text", ["a", "b"], [[0.9, 0.1], [0.3, 0.7]], ["5,7"]),
        ]
    )


def test_every_kind_of_variable_is_estimated_from_every_kind_of_finding(sampled):
    net = hybrid()
    evidence = {"z": 2.5, "text": {"a": 3}, "age": bnet.Between(10, 70), "7,3": "on"}
    found, exact = bnet.approximate(net, None, evidence, 50_000), net.marginals(evidence)
    assert list(found) == list(exact)
    for name in ["x", "y"]:
        for each in [found[name], bnet.approximate(net, name, evidence, 50_000)]:
            assert abs(each.mean - exact[name].mean) < 4 * each.standard_error < 0.06
            assert each.std == pytest.approx(exact[name].std, rel=0.02)
    assert (found["z"].mean, found["z"].standard_error) == (2.5, 0)
    assert found["alone"].mean == 5
    assert found["age"].mean == pytest.approx(exact["age"].mean, rel=0.02)
    assert (abs(found["text"].table - exact["text"].table) < 4 * found["text"].standard_error).all()
    both = bnet.approximate(net, ["y", "x"], evidence, 50_000)
    assert (abs(both.mean - net.query(["y", "x"], evidence).mean) < 4 * both.standard_error).all()
    total = bnet.approximate_log_probability(net, evidence, 50_000)
    assert abs(total.value - net.log_probability(evidence)) < 4 * total.standard_error


def test_the_error_of_a_mean_is_that_of_its_weights(sampled):
    net = BayesianNetwork([CPT("k", ["a", "b"], [0.5, 0.5]), GaussianCPD("x", [0, 2], 9, ["k"])])
    errors = [bnet.approximate(net, "x", None, 10_000, seed).standard_error for seed in range(20)]
    assert np.mean(errors) == pytest.approx(1 / 100, rel=0.1)


def test_sampling_goes_on_until_the_precision_is_reached(sampled):
    estimate = bnet.approximate(grid(8), "4,4", CORNERS, precision=0.0004)
    assert 0.0001 < estimate.standard_error.max() <= 0.0004
    assert abs(estimate["on"] - grid(8).query("4,4", CORNERS)["on"]) < 0.0016
    assert bnet.approximate(grid(8), "4,4", CORNERS, precision=0.01).samples < estimate.samples / 5
    assert bnet.approximate_log_probability(*pedigree(), precision=0.01).standard_error <= 0.01
    with pytest.raises(bnet.TooLargeError, match="less precision"):
        bnet.approximate(grid(8), "4,4", CORNERS, precision=1e-9)


def test_the_answer_depends_on_the_seed_alone(sampled):
    def table(seed, threads):
        with bnet.limits(threads=threads):
            return bnet.approximate(grid(8), "4,4", CORNERS, 100_000, seed).table.tolist()

    assert table(1, 1) == table(1, 4) != table(2, 1)


def parities(bits, checks, seed=0):
    """Fair bits, and the parities of random triples, of which belief propagation learns nothing."""
    rng, table = np.random.default_rng(seed), np.eye(2)[np.indices((2, 2, 2)).sum(axis=0) % 2]
    nodes = [CPT(f"b{i}", [0, 1], [0.5, 0.5]) for i in range(bits)]
    for i in range(checks):
        nodes.append(CPT(f"c{i}", [0, 1], table, [f"b{j}" for j in rng.permutation(bits)[:3]]))
    net = BayesianNetwork(nodes)
    return net, observed(net, [f"c{i}" for i in range(checks)])


@pytest.mark.parametrize(("size", "message"), [((60, 54), "worth only"), ((200, 260), "None of")])
def test_a_sample_that_supports_no_estimate_is_refused(size, message, sampled):
    net, evidence = parities(*size)
    with pytest.raises(bnet.ModelError, match=message):
        bnet.approximate(net, "b0", evidence, 3200)


def test_impossible_evidence_is_named(sampled):
    evidence = {"Mains": "off", "Lamp": "on"}
    with pytest.raises(bnet.ImpossibleEvidenceError, match="Mains='off', Lamp='on'"):
        bnet.approximate(lamp(), "Coin", evidence)
    assert bnet.approximate_log_probability(lamp(), evidence).value == -np.inf


def test_impossibility_that_only_elimination_shows_is_named(sampled):
    differ = [[[0, 1], [1, 0]], [[1, 0], [0, 1]]]
    nodes = [CPT(name, [0, 1], [0.5, 0.5]) for name in "abc"]
    pairs = [pair for pair in product("abc", repeat=2) if pair[0] < pair[1]]
    nodes += [CPT("".join(pair), ON_OFF, differ, pair) for pair in pairs]
    with pytest.raises(bnet.ImpossibleEvidenceError):
        bnet.approximate(BayesianNetwork(nodes), "a", dict.fromkeys(["ab", "ac", "bc"], "on"))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"samples": 1e13}, bnet.TooLargeError, "Draw fewer"),
        ({"samples": 1000, "precision": 0.1}, bnet.ModelError, "not both"),
        *(({"precision": bad}, bnet.ModelError, "above 0") for bad in [0, 5, "0.1", np.nan]),
    ],
)
def test_bad_amounts_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        bnet.approximate(lamp(), "Moth", **options)
