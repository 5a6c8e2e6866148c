"""A plan is a value: it can be kept, and run later by any executor."""

import numpy as np
import pytest

from bnet.engine.model import JOINT, TOTAL
from bnet.engine.run.executor import Executor
from bnet.engine.run.results import read_joint
from tests.networks import joint_table, random_network


@pytest.mark.parametrize("seed", range(5))
def test_kept_plans_outlive_later_questions(seed, tier):
    net = random_network(seed, size=7, zeros=0)
    inference, joint = net._inference, joint_table(net)
    engine, last = inference.engine, net.variables[-1]
    evidence = inference.evidence({last: net.states(last)[0]})
    plans = [engine.plan(evidence, JOINT, engine.variables[at : at + 2]) for at in range(5)]
    total = engine.plan(evidence, TOTAL, engine.variables[:0])
    net.marginals()

    executor = Executor(engine.model)
    assert np.exp(executor.run(total)) == pytest.approx(joint[..., 0].sum())
    for at, plan in [*enumerate(plans)] * 2:
        expected = np.einsum(joint[..., 0], range(6), [at, at + 1]) / joint[..., 0].sum()
        np.testing.assert_allclose(read_joint(executor, executor.run(plan)), expected)
