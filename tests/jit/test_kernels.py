"""The rules for a kernel, and that its two tiers agree."""

from typing import NamedTuple

import numpy as np
import pytest

import bnet
from bnet import _jit
from bnet._jit import Kernel
from bnet.engine import vectors
from bnet.engine.run import broadcasting, contract, execute
from tests.processes import run


class Span(NamedTuple):
    low: float
    high: float


def first(values):
    return values[0]


def doubled(values):
    return 2 * values


def span(values):
    return Span(values[0], values[-1])


@pytest.mark.parametrize("function", [doubled, span])
def test_a_kernel_may_return_only_numbers(function):
    with _jit.forced("compiled"), pytest.raises(RuntimeError, match="returns only numbers"):
        Kernel(function, "a test").for_work(1)(np.ones(2))


def test_a_kernel_may_take_only_numbers_and_arrays(tier):
    with pytest.raises(TypeError, match="not a Generator"):
        Kernel(first, "a test").for_work(1)((np.random.default_rng(0),))


def test_a_hot_kernel_keeps_its_types(tier):
    kernel = Kernel(first, "a test", hot=True)
    assert kernel.for_work(1)(np.arange(3, 6)) == 3
    with pytest.raises(TypeError, match="changed their types"):
        kernel.for_work(1)(np.ones(2))


def test_any_array_gives_the_same_answer(tier):
    kernel, values = Kernel(first, "a test"), np.arange(3.0, 9.0)
    frozen = np.frombuffer(values.tobytes())
    unaligned = np.frombuffer(b"x" + values.tobytes(), offset=1)
    others = [values.astype(dtype) for dtype in (">f8", "longdouble", "float16", "int8")]
    for array in values, values[::2], frozen, unaligned, *others:
        assert kernel.for_work(1)(array) == 3


@pytest.mark.parametrize("seed", range(6))
def test_numpy_steps_agree_with_the_loops_that_are_compiled(seed, monkeypatch):
    """As plain Python the loops also have their bounds checked."""
    random = np.random.default_rng(seed)
    sizes, nodes = random.integers(2, 10, 7), []
    for child, size in enumerate(sizes):
        parents = random.permutation(child)[:2].tolist()
        rows = random.dirichlet(np.ones(size), sizes[parents].prod())
        nodes.append(bnet.CPT(child, range(size), rows, parents))
    rare = bnet.CPT("rare", ["yes", "no"], [[1e-290, 1]] * sizes[3], [3])
    net = bnet.BayesianNetwork([*nodes, rare])
    tiny = {6: 0, "rare": "yes"} if seed % 2 else {6: 0}  # It takes the run to logarithms.

    def answers():
        with _jit.forced("plain"):
            marginals = net.marginals(tiny)
            ranked = [each.log_joint for each in bnet.top_explanations(net, tiny, 3)]
            best = net.map_query(None, tiny).log_joint
        return [*(p for each in marginals.values() for p in each.values()), best, *ranked]

    monkeypatch.setattr(broadcasting, "_MOST_TERMS", 20)
    monkeypatch.setattr(vectors, "_SHORT", 0)
    with_numpy = answers()
    monkeypatch.setattr(execute, "run_step", contract.contract)
    monkeypatch.setattr(vectors, "_SHORT", np.inf)
    np.testing.assert_allclose(with_numpy, answers(), rtol=1e-12)


def test_one_question_on_a_real_network_waits_for_no_compiler(data_folder, tmp_path):
    code = """
    import pathlib, sys, bnet
    from bnet._jit import builds
    builds.Build._run = lambda self: None  # So that the later networks find nothing compiled.
    builds.time = type("Stopped", (), {"monotonic": float})
    bnet._jit.time.sleep = None
    for file in sorted(pathlib.Path(sys.argv[1]).glob("networks/*.bif.gz")):
        net = bnet.load(file)
        case = net.sample(1, seed=0).iloc[0]
        for evidence in None, case.iloc[::7].to_dict():
            net.query(net.variables[-1], evidence), net.marginals(evidence)
            net.map_query(None, evidence or case.iloc[::5].to_dict())
        print(file.name)
    """
    printed, complaints = run(code, data_folder, NUMBA_CACHE_DIR=tmp_path)
    assert (len(printed.split()), complaints) == (17, "")
