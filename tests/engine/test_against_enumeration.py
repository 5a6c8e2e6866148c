"""Every kind of answer, on seeded random networks, against the full joint table."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnet import ImpossibleEvidenceError, Likelihood, NoneOf, OneOf
from bnet.engine import costs, engine
from tests.networks import joint_table, random_network

seeds = st.integers(0, 2**32)
pytestmark = pytest.mark.usefixtures("tier", "route")


@pytest.fixture(params=["light", "heavy", "logarithms"])
def route(request, monkeypatch):
    """Sends small questions down the routes that large and improbable ones take."""
    if request.param == "heavy":
        monkeypatch.setattr(costs, "LIGHT", -1)
    if request.param == "logarithms":
        run = engine.Executor.run
        monkeypatch.setattr(
            engine.Executor, "run", lambda executor, plan, _: run(executor, plan, engine.LOGARITHMS)
        )


class Case:
    """A random network and findings, with the joint table weighted by those findings."""

    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        self.net = net = random_network(seed, size=random.integers(1, 9))
        self.joint = joint_table(net)
        self.evidence, self.observed = {}, []
        for axis, name in enumerate(net.variables):
            if random.random() < 0.35:
                self.evidence[name], weights = self._finding(name, net.states(name))
                shape = [-1 if each == axis else 1 for each in range(len(net))]
                self.joint = self.joint * np.reshape(weights, shape)
        self.total = self.joint.sum()

    def _finding(self, name, states):
        kind, chosen = self.random.integers(6), self.random.random(len(states)) < 0.6
        if kind == 0:
            return OneOf(*np.array(states)[chosen]), chosen
        if kind == 1:
            return NoneOf(*np.array(states)[~chosen]), chosen
        if kind == 2:
            weights = 5 * self.random.random(len(states))
            return Likelihood(dict(zip(states, weights, strict=True))), weights
        self.observed.append(name)
        state = self.random.choice(states).item()
        return state, [each == state for each in states]

    def some_variables(self):
        count = self.random.integers(1, min(len(self.net), 4) + 1)
        return self.random.permutation(self.net.variables)[:count].tolist()

    def posterior(self, names):
        axes = [self.net.variables.index(name) for name in names]
        return np.einsum(self.joint, range(len(self.net)), axes) / self.total

    def position(self, assignment):
        return tuple(self.net.states(name).index(state) for name, state in assignment.items())

    def refuses(self, ask):
        if self.total == 0:
            with pytest.raises(ImpossibleEvidenceError):
                ask()
        return self.total == 0


@given(seeds)
def test_probability(seed):
    case = Case(seed)
    assert case.net.probability(case.evidence) == pytest.approx(case.total, rel=1e-10, abs=0)


@given(seeds)
def test_posteriors_of_one_and_of_several_variables(seed):
    case = Case(seed)
    for names in [*case.net.variables, case.some_variables()]:
        if not case.refuses(lambda names=names: case.net.query(names, case.evidence)):
            expected = case.posterior(np.atleast_1d(names))
            found = case.net.query(names, case.evidence).table
            np.testing.assert_allclose(found, expected, rtol=1e-10, strict=True)


@given(seeds)
def test_marginals(seed):
    case = Case(seed)
    if not case.refuses(lambda: case.net.marginals(case.evidence)):
        found = case.net.marginals(case.evidence)
        assert tuple(found) == case.net.variables
        for name in found:
            np.testing.assert_allclose(found[name].table, case.posterior([name]), rtol=1e-10)


@given(seeds, st.booleans())
def test_most_probable_states(seed, of_all):
    case = Case(seed)
    names = None if of_all else case.some_variables()
    if not case.refuses(lambda: case.net.map_query(names, case.evidence)):
        best = case.net.map_query(names, case.evidence)
        assert list(best) == (names or [v for v in case.net if v not in case.observed])
        expected = case.posterior(best)
        assert expected[case.position(best)] == pytest.approx(expected.max(), rel=1e-10)
        assert best.probability == pytest.approx(expected.max(), rel=1e-10)
        assert np.exp(best.log_joint) == pytest.approx(expected.max() * case.total, rel=1e-10)


@given(seeds)
def test_next_best_assignments(seed):
    case = Case(seed)
    names = case.some_variables()
    if case.total > 0:
        found = case.net._inference.best_assignments(names, case.evidence, 12)
        expected = case.posterior(names)
        ranked = np.sort(expected[expected > 0])[::-1][:12]
        assert len({case.position(each) for each in found}) == len(found)
        assert [each.probability for each in found] == pytest.approx(ranked, rel=1e-9)
        assert [expected[case.position(each)] for each in found] == pytest.approx(ranked, rel=1e-9)


@given(seeds)
def test_an_entry_times_its_derivative_is_its_familys_posterior(seed):
    case = Case(seed)
    inference = case.net._inference
    evidence = inference.evidence(case.evidence)
    _, gradient = inference.engine.log_gradient(evidence, inference.engine.variables)
    if case.total == 0:
        assert gradient is None
    else:
        families = [case.posterior([*node.parents, node.variable]) for node in case.net.nodes]
        found = np.exp(gradient.cpts) * inference.engine.model.cpts.values
        np.testing.assert_allclose(found, np.concatenate(families, axis=None), rtol=1e-10)
