"""Long Gaussian questions, which run in another thread so that Ctrl-C can stop them."""

import signal
import subprocess
import sys

import numpy as np
import pytest

from bnet import CPT, BayesianNetwork, GaussianCPD, _jit, limits
from tests.processes import ctrl_c_after


def switched_walk(switches, steps):
    """Each of the first steps has a drift of 0 or 1, by a coin of its own."""
    nodes = [GaussianCPD("x0", 0, 1), *(CPT(f"s{i}", [0, 1], [0.5, 0.5]) for i in range(switches))]
    for i in range(steps):
        drift, parents = ([0, 1], [f"s{i}"]) if i < switches else (0, [])
        nodes.append(GaussianCPD(f"x{i + 1}", drift, 1, parents, {f"x{i}": 1}))
    return BayesianNetwork(nodes)


def test_answers_come_back_from_the_other_thread(tier, monkeypatch):
    monkeypatch.setattr(_jit, "_LONG", 0)
    net = switched_walk(2, 3)
    for found in (net.query("x3"), net.marginals()["x3"]):
        np.testing.assert_allclose([found.mean, found.variance], [1, 4.5])


def test_ctrl_c_stops_an_hour_of_solving():
    net = switched_walk(22, 5000)
    with _jit.forced("compiled"), limits(operations=1e15):
        assert net.query("x1").mean == pytest.approx(0.5)
        with ctrl_c_after(0.5), pytest.raises(KeyboardInterrupt):
            net.log_probability({"x5000": 0.0})
        assert net.query("x2").mean == pytest.approx(1)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
def test_real_signals_never_crash_a_gaussian_query():
    code = """
import signal, bnet
steps = [bnet.GaussianCPD(i, 0, 1, (), {i - 1: 1}) for i in range(1, 300)]
net = bnet.BayesianNetwork([bnet.GaussianCPD(0, 0, 1), *steps])
signal.signal(signal.SIGALRM, signal.default_int_handler)
with bnet._jit.forced("compiled"):
    net.query(149, {299: 2.0})
    for trial in range(500):
        try:
            signal.setitimer(signal.ITIMER_REAL, 1e-3 + 1e-6 * trial)
            while True:
                net.query(149, {299: 2.0})
        except KeyboardInterrupt:
            pass
    print(net.query(149, {299: 2.0}).mean)
"""
    assert float(subprocess.check_output([sys.executable, "-c", code])) == pytest.approx(1)
