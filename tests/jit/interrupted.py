"""A script: real signals into every kind of public call, which must then give the same answer."""

import io
import os
import signal
import sys
import threading
import time

import numpy as np

import bnet
from bnet import CPT, BayesianNetwork, GaussianCPD
from bnet.errors import BnetError

INTERRUPTS = 40  # for each call


def grid(side):
    random = np.random.default_rng(0)
    nodes = []
    for cell in range(side * side):
        parents = [cell - 1] * bool(cell % side) + [cell - side] * (cell >= side)
        nodes.append(CPT(cell, ["on", "off"], random.dirichlet([1, 1], 2 ** len(parents)), parents))
    return BayesianNetwork(nodes)


def calls():
    asia, square, seen = bnet.example("asia"), grid(14), {195: "on", 100: "off"}
    steps = [GaussianCPD(f"x{i + 1}", 0, 1, [], {f"x{i}": 0.9}) for i in range(300)]
    kind = CPT("kind", ["a", "b"], [0.5, 0.5])
    chain = BayesianNetwork([kind, GaussianCPD("x0", [0, 1], 1, ["kind"]), *steps])
    cases, xray = asia.sample(2000, seed=0), {"xray": "yes"}
    gappy = cases.mask(np.random.default_rng(0).random(cases.shape) < 0.1)
    numbers = chain.sample(300, seed=0).iloc[:, :6]
    counts = np.random.default_rng(0).poisson(1, (2000, 30))
    return {
        "query": lambda: asia.query("lung", xray),
        "marginals": lambda: square.marginals(seen),
        "map_query": lambda: square.map_query(None, seen),
        "Gaussian query": lambda: chain.query("x150", {"x300": 1.0}),
        "Gaussian marginals": lambda: chain.marginals({"x300": 1.0}),
        "Gaussian log_likelihood": lambda: chain.log_likelihood(numbers.iloc[:, 2::2]).sum(),
        "predict_proba": lambda: asia.predict_proba(gappy, "lung").sum(),
        "sample": lambda: asia.sample(3000, xray, seed=0)["lung"].value_counts(),
        "approximate": lambda: bnet.approximate(asia, "lung", xray, seed=0),
        "d_separated": lambda: square.dag.d_separated(0, 195, [100]),
        "explain": lambda: asia.dag.explain("tub", "smoke", ["xray"]),
        "check_dag": lambda: bnet.check_dag(asia.dag, cases),
        "permutation test": lambda: bnet.independence_test(
            cases, "tub", "smoke", ["bronc"], method="permutation", seed=0
        ),
        "fit": lambda: bnet.fit(asia.dag, gappy)["lung"],
        "Gaussian fit": lambda: bnet.fit("kind -> x0 -> x1", numbers)["x1"],
        "learn_structure": lambda: bnet.learn_structure(cases).edges,
        "Gaussian structure": lambda: bnet.learn_structure(numbers).edges,
        "pc": lambda: bnet.learn_structure(cases, "pc").edges,
        "influence": lambda: bnet.influence(asia, "lung", xray),
        "sensitivity": lambda: bnet.sensitivity(asia, "lung", "yes", xray),
        "value_of_information": lambda: bnet.value_of_information(asia, "lung", xray),
        "classifier": lambda: (
            bnet.MultinomialNB().fit(counts, cases["smoke"]).score(counts, cases["smoke"])
        ),
        "save": lambda: bnet.save(square, io.StringIO(), "json"),
        "load": lambda: bnet.example("asia")["lung"],
    }


def main():
    state = {"is_armed": False}

    def interrupt(*_):
        if state["is_armed"]:
            state["is_armed"] = False
            raise KeyboardInterrupt

    def send():
        for pause in np.random.default_rng(0).uniform(0, 0.004, 10**6):
            time.sleep(pause)
            os.kill(os.getpid(), signal.SIGINT)

    bnet.warmup()
    sys.setswitchinterval(1e-4)
    signal.signal(signal.SIGINT, interrupt)
    threading.Thread(target=send, daemon=True).start()
    total = 0
    for name, call in calls().items():
        expected, interrupts = repr(call()), 0
        while interrupts < INTERRUPTS:
            try:
                state["is_armed"] = True
                call()
                state["is_armed"] = False
            except KeyboardInterrupt:
                interrupts += 1
            except BnetError as error:
                sys.exit(f"{name} took Ctrl-C for {error!r}")
        assert repr(call()) == expected, name
        total += interrupts
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    print(total)
