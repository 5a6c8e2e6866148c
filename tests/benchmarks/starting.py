"""New processes: whole scripts against pyAgrum, serving from cold, and warming up."""

import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np

from tests.benchmarks import harness

SCRIPTS = {
    "bnet": """
import json, sys, bnet
marginals = bnet.load(sys.argv[1]).marginals(json.loads(sys.argv[2]))
print(next(iter(marginals[sys.argv[3]].values())))
""",
    "pyAgrum": """
import json, sys, pyagrum as gum
net = gum.loadBN(sys.argv[1])
engine = gum.LazyPropagation(net)
engine.setEvidence(json.loads(sys.argv[2]))
engine.makeInference()
marginals = {name: engine.posterior(name) for name in net.names()}
print(marginals[sys.argv[3]].tolist()[0])
""",
}

SERVING = """
import sys, time, numpy as np, bnet
from bnet import CPT, GaussianCPD
random = np.random.default_rng(int(sys.argv[2]))
if sys.argv[1] == "hybrid":
    chain = [GaussianCPD(f"x{i + 1}", [0, 1], 1, ["kind"], {f"x{i}": 0.5}) for i in range(8)]
    roots = CPT("kind", ["a", "b"], [0.5, 0.5]), GaussianCPD("x0", 0, 1)
    net = bnet.BayesianNetwork([*roots, *chain])
else:
    net = bnet.load(sys.argv[1])
cases = net.sample(5000, seed=random).to_dict("records")
for number, case in enumerate(cases):
    target, *seen = random.permutation(net.variables)[: 3 + len(net) // 7].tolist()
    evidence, start = {name: case[name] for name in seen}, time.perf_counter()
    net.marginals(evidence) if number % 2 else net.query(target, evidence)
    print(time.perf_counter() - start)
    time.sleep(0.002)
"""


def run(code, *arguments, cache, folder=None):
    """The seconds that a new process took, and what it printed."""
    environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
    start = time.perf_counter()
    printed = subprocess.check_output(
        [sys.executable, "-c", code, *map(str, arguments)], env=environment, cwd=folder, text=True
    )
    return time.perf_counter() - start, printed


def cold(code, *arguments, **options):
    with tempfile.TemporaryDirectory() as cache:
        return run(code, *arguments, cache=cache, **options)


def script_times(file, evidence, target, repeats):
    """bnet's best time and pyAgrum's, taking turns."""
    arguments = file, json.dumps(evidence), target
    runs = [[cold(code, *arguments) for code in SCRIPTS.values()] for _ in range(repeats)]
    ours, theirs = (float(printed) for _, printed in runs[0])
    assert abs(ours - theirs) < 1e-5, (ours, theirs)  # pyAgrum reads single precision.
    return np.min([[seconds for seconds, _ in pair] for pair in runs], axis=0)


def whole_scripts(seed, repeats, folder):
    titles = "bnet", "pyAgrum", "ratio"
    harness.print_header("all marginals, 15% observed", *titles, "none observed", *titles[1:])
    ratios = []
    for name in sorted({*harness.network_names()} - harness.ERRATIC):
        file, net = folder / f"{name}.bif", harness.real_network(name)
        packed = harness.data_folder() / "networks" / f"{name}.bif.gz"
        file.write_bytes(gzip.decompress(packed.read_bytes()))
        case = net.sample(1, seed=seed).iloc[0]
        order = np.random.default_rng(seed).permutation(net.variables).tolist()
        evidence = case[order[1 : 1 + max(2, round(0.15 * len(net)))]].to_dict()
        try:
            times = [script_times(file, each, order[0], repeats) for each in (evidence, {})]
        except subprocess.CalledProcessError:
            harness.print_row(name, "pyAgrum cannot read the file")
            continue
        ratios.append([theirs / ours for ours, theirs in times])
        cells = [[*map(harness.duration, pair), f"{pair[1] / pair[0]:.2f}"] for pair in times]
        harness.print_row(name, *cells[0], *cells[1])
    means = [f"**{geometric_mean(each):.2f}**" for each in zip(*ratios, strict=True)]
    harness.print_row("geometric mean", "", "", means[0], "", "", means[1])


def serving(seed):
    harness.print_header("5,000 requests from cold", "first", "median", "slowest", "last 100")
    networks = harness.data_folder() / "networks"
    for name in "hybrid", "alarm", "andes":
        model = name if name == "hybrid" else networks / f"{name}.bif.gz"
        times = [*map(float, cold(SERVING, model, seed)[1].split())]
        figures = times[0], median(times), max(times), median(times[-100:])
        harness.print_row(name, *map(harness.duration, figures))


def warming(repeats, folder):
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    ten_lines = re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1]
    harness.print_header("new process", "empty cache", "warm cache")
    for title, argument in ("warmup(net), discrete", "bnet.example('asia')"), ("warmup()", ""):
        cache = str(folder / title)
        times = [run(f"import bnet; bnet.warmup({argument})", cache=cache)[0] for _ in range(2)]
        harness.print_row(title, *map(harness.duration, times))
    times = [
        [cold(ten_lines, folder=folder)[0], run(ten_lines, cache=cache, folder=folder)[0]]
        for _ in range(repeats)
    ]
    harness.print_row("the README's ten lines", *map(harness.duration, np.min(times, axis=0)))


def main():
    options = harness.arguments(__doc__, repeats=5, parts=["scripts", "serving", "warming"])
    with tempfile.TemporaryDirectory() as folder:
        if "scripts" in options.parts:
            whole_scripts(options.seed, options.repeats, Path(folder))
        if "serving" in options.parts:
            serving(options.seed)
        if "warming" in options.parts:
            warming(options.repeats, Path(folder))


if __name__ == "__main__":
    main()
