"""Work on several threads: in a thread that outlives the main one, at exit, forked, interrupted."""

import _thread
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import bnet
from bnet.budget import current_limits
from bnet.engine import costs
from bnet.engine.large import matrices
from bnet.threads import Workers

WORK = """
import atexit, os, threading, bnet
def work():
    from bnet import _jit
    from bnet.engine import costs
    costs.LONG = costs.SHARED_STEP = costs.STEPPED = _jit._LONG = 0
    net, wide = bnet.example("asia"), [bnet.CPT(i, [0, 1], [0.5, 0.5]) for i in range(15)]
    with bnet.limits(threads=2), bnet._jit.forced("plain"):
        scores = net.log_likelihood(net.sample(40_000, seed=0)[["asia"]])
        joint = bnet.BayesianNetwork(wide).query(range(15))
        mean = bnet.BayesianNetwork([bnet.GaussianCPD("x", 3, 1)]).query("x").mean
    print(len(scores), round(1 / joint.table.max()), mean, flush=True)
"""
DONE = "40000 32768 3.0\n"


def run(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=90)
    return done.stdout, done.stderr


@pytest.mark.parametrize(
    "start",
    [
        "threading.Thread(target=lambda: (threading.main_thread().join(), work())).start()",
        "atexit.register(work)",
    ],
    ids=["late thread", "atexit"],
)
def test_work_is_done_after_the_main_thread_has_ended(start):
    assert run(WORK + start) == (DONE, "")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_starts_threads_of_its_own():
    assert run(WORK + "work()\nos.wait() if os.fork() else work()")[0] == 2 * DONE


def test_a_task_that_never_ends_does_not_prevent_the_exit():
    code = """
import _thread, threading
from bnet.engine import costs
from bnet.threads import Workers
try:
    with Workers() as workers:
        workers.call(lambda: (_thread.interrupt_main(), threading.Event().wait()))
except KeyboardInterrupt:
    print("stopped")
"""
    assert run(code) == ("stopped\n", "")


TRIANGLE = """
import numpy as np, bnet
rows = np.random.default_rng(0).dirichlet([1, 1], (size, size))
sides = [bnet.CPT(pair, [0, 1], rows, list(pair)) for pair in ("ab", "bc", "ca")]
corners = [bnet.CPT(name, range(size), np.full(size, 1 / size)) for name in "abc"]
net, evidence = bnet.BayesianNetwork(corners + sides), {"ab": 1, "bc": 1, "ca": 1}
"""


def test_a_matrix_product_is_the_same_a_few_rows_at_a_time(monkeypatch):
    monkeypatch.setattr(costs, "MATRIX_STRETCH", 7 * 200**2)
    monkeypatch.setattr(matrices, "stop_if_abandoned", lambda: pieces.append(1))
    made, pieces = {"size": 200}, []
    exec(TRIANGLE, made)
    expected = np.trace(np.linalg.matrix_power(made["rows"][:, :, 1] / 200, 3))
    assert made["net"].probability(made["evidence"]) == pytest.approx(expected)
    assert len(pieces) == 29


def test_the_process_exits_after_ctrl_c_in_a_matrix_product():
    code = """
import _thread
matmul = np.matmul
np.matmul = lambda *operands, out: (_thread.interrupt_main(), matmul(*operands, out=out))
try:
    net.probability(evidence)
except KeyboardInterrupt:
    print("stopped")
"""
    assert run(f"size = 1600{TRIANGLE}{code}")[0] == "stopped\n"


def test_tasks_run_side_by_side_under_the_callers_limits_and_come_back_in_order():
    together = threading.Barrier(3, timeout=60)

    def task(item):
        together.wait()
        return item, current_limits().memory

    with bnet.limits(memory=123, threads=3), Workers() as workers:
        assert list(workers.map(task, range(30))) == [(item, 123) for item in range(30)]


def test_the_caller_works_alone_where_no_thread_can_start(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't create new thread at interpreter shutdown")

    net = bnet.example("asia")
    expected = net.sample(70_000, seed=0)
    monkeypatch.setattr(threading.Thread, "start", refuse)
    with bnet.limits(threads=2):
        assert net.sample(70_000, seed=0).equals(expected)


def test_a_tasks_error_is_raised_in_the_caller():
    with bnet.limits(threads=2), Workers() as workers, pytest.raises(ZeroDivisionError):
        list(workers.map(lambda item: 1 / item, [2, 1, 0, 3]))


def test_after_ctrl_c_no_task_starts_not_even_a_tasks_own():
    started, released = [], threading.Event()
    both_busy = threading.Barrier(2, _thread.interrupt_main, timeout=60)

    def task(item):
        started.append(item)
        both_busy.wait()
        released.wait(60)
        with Workers() as own:
            own.call(lambda: started.append("inner"))

    with pytest.raises(KeyboardInterrupt), bnet.limits(threads=2), Workers() as workers:
        list(workers.map(task, range(100)))
    released.set()
    for thread in threading.enumerate():
        if thread.name == "bnet":
            thread.join()
    assert sorted(started) == [0, 1]
