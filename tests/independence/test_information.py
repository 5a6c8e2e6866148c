import numpy as np
import pytest
from scipy.stats import entropy

from bnet import (
    CPT,
    BayesianNetwork,
    ImpossibleEvidenceError,
    Likelihood,
    ModelError,
    UnknownNameError,
    mutual_information,
)
from tests.networks import chain, joint_table, lamp, random_network


def by_entropies(net, joint, x, y, given):
    def bits(names):
        others = tuple(axis for axis, name in enumerate(net.variables) if name not in names)
        return entropy(joint.sum(axis=others), base=2, axis=None) if names else 0

    return bits(x + given) + bits(y + given) - bits(x + y + given) - bits(given)


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("finding", [None, "hard", "soft"])
def test_it_matches_entropies_of_the_joint_table(seed, finding):
    net = random_network(seed, states=(2, 3), most_parents=4)
    joint, names = joint_table(net), list(net.variables)
    x, y, given, seen = names[: 1 + seed % 2], names[2:3], names[3 : 3 + seed % 3], names[-1]
    states, evidence = net.states(seen), None
    if finding == "hard":
        likeliest = joint.reshape(-1, len(states)).sum(axis=0).argmax()
        evidence, joint = {seen: states[likeliest]}, joint * np.eye(len(states))[likeliest]
    elif finding == "soft":
        weights = [0.9, 0.2, 0.5][: len(states)]
        evidence, joint = (
            {seen: Likelihood(dict(zip(states, weights, strict=True)))},
            joint * weights,
        )
    expected = by_entropies(net, joint, x, y, given)
    assert mutual_information(net, x, y, given, evidence) == pytest.approx(expected, abs=1e-12)


def test_separated_variables_share_exactly_nothing_however_many_are_given():
    net = chain(100)
    assert mutual_information(net, "x0", "x99", [f"x{i}" for i in range(1, 99)]) == 0
    assert mutual_information(net, "x0", "x2", evidence={"x1": "on"}) == 0


def test_an_observed_variable_tells_nothing_more():
    assert mutual_information(lamp(), "Mains", "Lamp", evidence={"Lamp": "off"}) == 0


def test_tiny_probabilities_do_not_underflow():
    rare = CPT("a", [0, 1], [1, 1e-200])
    net = BayesianNetwork([rare, CPT("b", [0, 1], np.eye(2), ["a"])])
    expected = pytest.approx(1e-200 * np.log2(1e200), rel=0.01, abs=0)
    assert mutual_information(net, "a", "b") == expected


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (("Moth", "Coin", (), {"Mains": "off", "Lamp": "on"}), ImpossibleEvidenceError),
        (("Moth", "Coin", (), {"Lamp": "lit"}), UnknownNameError),
        (("Mouth", "Coin"), UnknownNameError),
        (("Moth", "Coin", ["Coin"]), ModelError),
        (("Moth", "Coin", {"Lamp": "on"}), ModelError),
        (([["lamp"]], "lamp"), ModelError),
    ],
)
def test_bad_questions_are_refused(arguments, error):
    with pytest.raises(error):
        mutual_information(lamp(), *arguments)
