"""A kind of node that bnet has never heard of, defined in one place."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm, poisson

import bnet
from bnet import CPT, BayesianNetwork, Distribution, FormatError, GaussianCPD, ModelError
from bnet.model.numeric import LeafNode, NumericNode


class Poisson(LeafNode):
    cell_type = int

    def __init__(self, variable, rates, parents):
        super().__init__(variable, parents)
        self._keep(np.array(rates, float).reshape(-1, 1))

    def log_likelihood(self, values):
        return poisson.logpmf(values[:, None], self.parameters[:, 0])

    def marginal(self, weights):
        chances = np.exp(self.log_likelihood(np.arange(60))) @ weights
        return Distribution({self.variable: tuple(range(60))}, chances)

    def draws(self, combinations, parent_values, random):
        return random.poisson(self.parameters[combinations, 0])


RAIN, BUSY = np.array([0.3, 0.7]), np.array([[0.2, 0.8], [0.6, 0.4]])
CALLS, CRASHES = np.array([6, 1]), np.array([[5, 3], [2, 0.5]])
NET = BayesianNetwork(
    [
        CPT("rain", ["yes", "no"], RAIN),
        CPT("busy", ["yes", "no"], BUSY, ["rain"]),
        GaussianCPD("wind", [2, 0], 1, ["rain"]),
        Poisson("calls", CALLS, ["rain"]),
        Poisson("crashes", CRASHES, ["rain", "busy"]),
    ]
)
CASES = [{}, {"calls": 4}, {"crashes": 2, "wind": 0.5}, {"calls": 0, "crashes": 7, "wind": 1.0}]


def joint(calls=None, crashes=None, wind=None):
    """P(rain, busy, evidence)."""
    table = RAIN[:, None] * BUSY
    table = table * (1 if calls is None else poisson.pmf(calls, CALLS)[:, None])
    table = table * (1 if crashes is None else poisson.pmf(crashes, CRASHES))
    return table * (1 if wind is None else norm.pdf(wind, [[2], [0]]))


@pytest.mark.parametrize("evidence", CASES)
def test_queries_and_marginals(evidence):
    posterior, marginals = joint(**evidence) / joint(**evidence).sum(), NET.marginals(evidence)
    assert_allclose(NET.query(["rain", "busy"], evidence).table, posterior)
    assert_allclose(NET.probability(evidence), joint(**evidence).sum())
    assert_allclose(marginals["rain"].table, posterior.sum(axis=1))
    for name, rates in {"calls": CALLS[:, None], "crashes": CRASHES}.items():
        for answer in (NET.query(name, evidence), marginals[name]):
            if name in evidence:
                assert (answer.mean, answer.std) == (evidence[name], 0)
            else:
                assert_allclose(answer[3], (posterior * poisson.pmf(3, rates)).sum())


@pytest.mark.parametrize("columns", [["calls", "wind"], ["calls", "crashes", "wind"]])
@pytest.mark.parametrize("copies", [1, 100])
def test_frames(columns, copies):
    frame = {name: [case.get(name) for case in CASES] * copies for name in columns}
    joints = np.array([joint(**{n: case.get(n) for n in columns}) for case in CASES] * copies)
    totals = joints.sum(axis=(1, 2))
    assert_allclose(NET.predict_proba(frame, "rain"), joints.sum(axis=2) / totals[:, None])
    assert_allclose(NET.log_likelihood(frame), np.log(totals), atol=1e-12)


def test_samples():
    frame = NET.sample(20_000, {"calls": 4}, seed=0)
    assert (frame["calls"] == 4).all()
    expected = (joint(calls=4) * CRASHES).sum() / joint(calls=4).sum()
    assert frame["crashes"].mean() == pytest.approx(expected, abs=0.06)


def test_it_prints_and_pickles_and_can_be_impossible():
    assert "calls: parameter 1" in str(NET["calls"])
    assert pickle.loads(pickle.dumps(NET)) == NET
    with pytest.raises(bnet.ImpossibleEvidenceError, match=r"calls=-1\.0 never"):
        NET.predict_proba({"calls": [-1]}, "rain")


def test_what_cannot_handle_it_refuses_by_name(tmp_path):
    frame = NET.sample(50, seed=0)
    for refused in [
        lambda: bnet.fit(NET, frame),
        lambda: bnet.update(NET, frame, 10),
        lambda: bnet.score(NET, frame),
        lambda: bnet.save(NET, tmp_path / "net.json"),
        lambda: bnet.draw(NET, {}),
        lambda: NET.do({"calls": 1}),
        lambda: NET.predict(frame, "calls"),
    ]:
        with pytest.raises((ModelError, FormatError), match=r"'calls'.* a Poisson"):
            refused()
    assert not list(tmp_path.iterdir())


def test_a_node_that_is_neither_discrete_nor_a_leaf_is_refused():
    class Odd(NumericNode):
        log_likelihood = draws = None

    with pytest.raises(ModelError, match="'x', a Odd"):
        BayesianNetwork([Odd("x", ())])
