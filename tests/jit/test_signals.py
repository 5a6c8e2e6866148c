"""Ctrl-C raises KeyboardInterrupt in every call, and the process goes on working."""

import signal
import sys
import time

import pytest

from tests.processes import finish, run, start

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs real signals")


def test_hundreds_of_interrupts_into_every_kind_of_call():
    printed, _ = run("from tests.jit.interrupted import main; main()")
    assert int(printed) > 900


@pytest.mark.parametrize(
    "call",
    [
        "grid(24).predict_proba(grid(24).sample(10**6, seed=0)[[23, 552, 575]], 0)",
        "grid(16).sample(10**7, {255: 'on'})",
        "Kernel(spin, 'spinning').for_work(1e18)(np.ones(1))",
    ],
    ids=["rows of a wide network", "posterior sample", "a new kernel that never ends"],
)
def test_a_call_that_would_take_long_is_stopped(call):
    code = f"""
    import numpy as np, bnet
    from bnet._jit import Kernel
    from tests.jit.interrupted import grid

    def spin(values):
        while values[0] > 0:
            values[0] = 1 + np.sin(values[0]) ** 2

    bnet.warmup(net := bnet.example("asia"))
    try:
        print(flush=True)
        {call}
    except KeyboardInterrupt:
        print(round(net.query("lung", {{"xray": "yes"}})["yes"], 6))
    """
    process = start(code)
    process.stdout.readline()
    time.sleep(4)
    process.send_signal(signal.SIGINT)
    assert finish(process)[0] == "0.488711"
