"""Compiling happens off the path of small requests, and leaves nothing behind."""

import os
import signal
import sys
import time
from pathlib import Path

import pytest

from tests.processes import finish, run, start

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, signals and /proc")

HYBRID = """
import os, signal, sys, time, bnet
from bnet import _jit
from bnet._jit import builds, processes
from bnet.engine.plan.planner import _PLAN
from bnet.engine.run.executor import _RUN

nodes = [bnet.CPT("k", ["a", "b"], [0.5, 0.5]), bnet.GaussianCPD("x", [-1, 1], 1, ["k"])]

def ask():
    net = bnet.BayesianNetwork(nodes)  # A network that is asked again would keep its plan.
    assert abs(net.query("k", {"x": 0.5})["b"] - 1 / (1 + 2.718281828459045**-1)) < 1e-12
"""


def test_small_requests_never_wait(tmp_path):
    code = """
_jit.time = type("Clock", (), {"perf_counter": time.perf_counter, "sleep": None})
while not (_PLAN.is_compiled and _RUN.is_compiled):
    ask()
ask()
"""
    assert run(HYBRID + code, NUMBA_CACHE_DIR=tmp_path) == ("", "")
    assert list(tmp_path.glob("bnet/plan-*"))


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("ending", ["exit", "kill", "kill after a fork"])
def test_no_compiler_outlives_its_parent(ending, tmp_path):
    code = """
while not processes._children:
    ask()
child = processes._children[0].pid
os.kill(child, signal.SIGSTOP)  # So that it cannot end by finishing its work.
forked = os.fork() if "fork" in sys.argv[1] else -1
if not forked:
    time.sleep(600)
print(child, forked, flush=True)
input()
"""
    parent = start(HYBRID + code, ending, NUMBA_CACHE_DIR=tmp_path)
    child, forked = map(int, parent.stdout.readline().split())
    try:
        if ending == "exit":
            parent.stdin.write("\n")
            assert finish(parent) == ("", "")
        else:
            parent.kill()
            parent.wait()
            os.kill(child, signal.SIGCONT)
        for _ in range(6000):
            if not is_alive(child):
                break
            time.sleep(0.01)
        assert not is_alive(child)
        assert not list(tmp_path.glob("bnet/*"))
    finally:
        if forked > 0:
            os.kill(forked, signal.SIGKILL)


@pytest.fixture(scope="module")
def _warm_cache():
    run("import bnet; bnet.warmup(bnet.example('asia'))")


@pytest.mark.usefixtures("_warm_cache")
@pytest.mark.parametrize("moment", ["'numba' in sys.modules", "builds._loading.locked()"])
class TestWhileLoading:
    def reached(self, moment):
        return f"{HYBRID}\nsys.setswitchinterval(1e-4)\nwhile not {moment}: ask()\n"

    def test_exit(self, moment):
        assert run(self.reached(moment)) == ("", "")

    def test_fork(self, moment):
        code = """
if not (pid := os.fork()):
    with _jit.forced("compiled"):
        ask()
    os._exit(7)
print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
"""
        assert run(self.reached(moment) + code)[0] == "7"


@pytest.mark.usefixtures("_warm_cache")
def test_ctrl_c_while_libraries_are_imported():
    code = """
import _thread, sys, threading, bnet
from bnet import _jit

def interrupt(event, details):
    if event == "import" and details[0] in deep_inside:
        deep_inside.remove(details[0])
        assert threading.get_ident() != threading.main_thread().ident, details[0]
        while not is_caught.acquire(timeout=0.3):  # Python drops one that lands in a finaliser.
            _thread.interrupt_main()

def query():
    with _jit.forced("compiled"):
        return net.query("lung", {"xray": "yes"})["yes"]

net, is_caught = bnet.example("asia"), threading.Semaphore(0)
deep_inside = {
    "numpy.random._generator", "pandas.core.frame", "sklearn.base", "networkx.classes.graph",
    "numba.core.errors",
}
sys.addaudithook(interrupt)
for call in lambda: net.sample(5), lambda: bnet.NaiveBayes, net.dag.to_networkx, query:
    while True:
        try:
            call()
            break
        except KeyboardInterrupt:
            is_caught.release()
cases = net.sample(500, seed=0)
bnet.NaiveBayes().fit(cases.drop(columns="lung"), cases["lung"])
print(len(deep_inside), round(query(), 6))
"""
    assert run(code)[0] == "0 0.488711"


@pytest.mark.usefixtures("_warm_cache")
def test_the_import_lock_that_ctrl_c_can_leave_held_stops_nothing():
    code = """
import _imp, bnet
from bnet import _jit
from bnet._jit import builds

net = bnet.example("asia")
_imp.acquire_lock()
print(len(net.sample(5)))
_imp.acquire_lock()
with _jit.forced("compiled"):
    print(round(net.query("lung", {"xray": "yes"})["yes"], 6))
"""
    assert run(code)[0].split() == ["5", "0.488711"]


SUM = """
import os, sys, threading, time
from bnet import _jit
from bnet._jit import builds

def add(a, b):
    return a + b

kernel = _jit.Kernel(add, "a sum")
"""


def test_a_call_never_waits_for_a_build_that_has_not_started(tmp_path):
    """Another thread's build can lower the estimate at any moment, by importing numba."""
    code = """
estimates = [10.0]
builds.Build.seconds_left = lambda _: estimates.pop() if estimates else 0.1
_jit.time = type("Clock", (), {"perf_counter": time.perf_counter, "sleep": None})
print(kernel.for_work(1 / _jit._TURN)(1, 2))
"""
    assert run(SUM + code, NUMBA_CACHE_DIR=tmp_path)[0] == "3"


def test_a_build_takes_the_last_core_only_when_a_call_waits_for_it(tmp_path):
    code = """
from bnet._jit import processes

class NoneToSpare(threading.Semaphore):
    def acquire(self, timeout):
        has_asked.set()
        return super().acquire(timeout=timeout)

has_asked, processes._spare_cores = threading.Event(), NoneToSpare(0)
_jit._PATIENCE = _jit._KERNEL_PATIENCE = 0
while not has_asked.is_set():
    kernel.for_work(1)(1, 2)
has_asked.clear()
has_asked.wait()
print(processes.is_running())
kernel._run_plain = None
print(kernel.for_work(1e12)(1, 2))
"""
    assert run(SUM + code, NUMBA_CACHE_DIR=tmp_path)[0].split() == ["False", "3"]


def test_a_long_call_waits_for_its_code_while_another_thread_warms_up(tmp_path):
    code = """
has_begun = threading.Event()

def warm_up():
    with _jit.compiling_all("everything"):
        has_begun.set()
        time.sleep(600)

threading.Thread(target=warm_up, daemon=True).start()
has_begun.wait()
kernel._run_plain = None
print(kernel.for_work(1e12)(1, 2))
"""
    assert run(SUM + code, NUMBA_CACHE_DIR=tmp_path)[0] == "3"
