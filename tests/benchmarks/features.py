"""Each feature's first call in a new process with an empty cache, and warm, at two sizes.

The inputs are made beforehand, so the first call pays for its own imports but not for pandas'.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

import bnet
from bnet import CPT, GaussianCPD, Previous
from tests.benchmarks.harness import (
    arguments,
    best_time,
    data_folder,
    duration,
    print_header,
    print_row,
)

ROOT = Path(__file__).parents[2]
FIRST_CALL = """
import pickle, sys, time, bnet, pandas
inputs = pickle.load(sys.stdin.buffer)
start = time.perf_counter()
eval(sys.argv[1], {"bnet": bnet}, inputs)
print(time.perf_counter() - start)
"""

CALLS = [
    "bnet.learn_structure(table)",
    "bnet.fit(dag, table)",
    "net.predict_proba(table, 'income', unknown='missing')",
    "bnet.check_dag(dag, table)",
    "bnet.independence_test(table, 'age', 'hours', ['sex', 'education'])",
    "bnet.edge_strength(table, resamples=20, seed=0)",
    "bnet.NaiveBayes().fit(table.drop(columns='income'), table['income'])",
    "bnet.NetworkClassifier().fit(table.drop(columns='income'), table['income'])",
    "bnet.effect('sex <- age -> hours <- sex', table, 'sex', 'hours', **levels, seed=0)",
    "weather.smooth(days, 'rain')",
    "bnet.fit(weather, days, hidden='rain', restarts=1, tolerance=1e-5)",
    "bnet.learn_temporal_structure(days)",
    "drift.smooth(gauges, 'level')",
    "bnet.fit(drift, gauges, hidden='level', restarts=1, tolerance=1e-5)",
    "stages.solve().expected_utility",
    "bnet.draw(net, {'age': 40}).save('net.svg')",
]


def inputs(rows, seed):
    import pandas as pd

    (file,) = data_folder().glob("tables/adult.*")
    table = pd.read_csv(file).sample(rows, random_state=seed)
    table = table.rename(columns=lambda name: "hours" if name.startswith("hours") else name)
    dag, wet = bnet.learn_structure(table), ["yes", "no"]
    weather = bnet.TemporalNetwork(
        first=[CPT("rain", wet, [0.5, 0.5])],
        step=[
            CPT("rain", wet, [[0.9, 0.1], [0.2, 0.8]], [Previous("rain")]),
            CPT("umbrella", wet, [[0.9, 0.1], [0.2, 0.8]], ["rain"]),
        ],
    )
    drift = bnet.TemporalNetwork(
        first=[GaussianCPD("level", 0, 1)],
        step=[
            GaussianCPD("level", 0, 0.5, coefficients={Previous("level"): 0.9}),
            GaussianCPD("gauge", 0, 1, coefficients={"level": 1}),
        ],
    )
    return {
        "table": table,
        "dag": dag,
        "net": bnet.fit(dag, table),
        "levels": dict(zip(["treated", "control"], sorted(set(table["sex"])), strict=True)),
        "weather": weather,
        "days": weather.sample(rows, seed=seed)[["umbrella"]],
        "drift": drift,
        "gauges": drift.sample(rows, seed=seed)[["gauge"]],
        "stages": stages(rows // 100),
    }


def stages(count):
    """A machine whose state is seen before each decision to mend it."""
    states = ["good", "worn"]
    nodes = [CPT("state0", states, [1, 0])]
    for at in range(count):
        both = [f"state{at}", f"mend{at}"]
        nodes += [
            bnet.Decision(both[1], [False, True], both[:1]),
            bnet.Utility(f"gain{at}", [[10, 5], [2, -3]], both),
            CPT(f"state{at + 1}", states, [[0.8, 0.2], [1, 0], [0, 1], [0.9, 0.1]], both),
        ]
    return bnet.DecisionNetwork(nodes)


def first_call(call, given):
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(ROOT)}
        command = [sys.executable, "-c", FIRST_CALL, call]
        return float(subprocess.check_output(command, input=pickle.dumps(given), env=environment))


def main():
    options = arguments(__doc__, rows=[3000, 30_000], only="")
    bnet.warmup()
    sizes = [inputs(rows, options.seed) for rows in options.rows]
    print_header("Call", *(f"{how}, {n:,}" for n in options.rows for how in ("First", "Warm")))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for call in (call for call in CALLS if options.only in call):
            times = []
            for given in sizes:
                times += (
                    first_call(call, given),
                    best_time(partial(eval, call, {"bnet": bnet}, given), 2)[0],
                )
            print_row(f"`{call}`", *map(duration, times))


if __name__ == "__main__":
    main()
