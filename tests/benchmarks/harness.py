"""What every benchmark shares: its arguments, the real networks, a clock and a table."""

import argparse
import os
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import bnet

ERRATIC = {"link", "munin1"}
"""Networks on which pyAgrum can take minutes. Means leave them out."""


def arguments(description, **defaults):
    """Parse `--seed`, and an option for each default. A list takes several values."""
    parser = argparse.ArgumentParser(description=description)
    for name, default in {"seed": 0, **defaults}.items():
        several = isinstance(default, list)
        kind = type(default[0] if several else default)
        parser.add_argument(f"--{name}", type=kind, default=default, nargs="+" if several else None)
    return parser.parse_args()


def data_folder():
    if "BNET_DATA" not in os.environ:
        raise SystemExit("Set BNET_DATA to the folder that holds networks/, hard/ and corpus/.")
    return Path(os.environ["BNET_DATA"])


def network_names():
    return sorted(path.name.split(".")[0] for path in data_folder().glob("networks/*.bif.gz"))


def real_network(name):
    return bnet.load(data_folder() / "networks" / f"{name}.bif.gz")


@contextmanager
def one_thread():
    """Hold bnet, and the BLAS library under NumPy, to one thread."""
    with bnet.limits(threads=1), threadpool_limits(1):
        yield


def best_time(function, repeats=3):
    """The least seconds that a call took, and what it returned."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def duration(seconds):
    for unit, size in [("s", 1), ("ms", 1e-3)]:
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def print_header(*titles):
    """Start a Markdown table."""
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def to_pyagrum(net):
    """The same network in pyAgrum, in double precision, with states named by position."""
    import pyagrum as gum

    peer = gum.BayesNet()
    for node in net.nodes:
        peer.add(gum.RangeVariable(str(node.variable), "", 0, len(node.states) - 1))
    for node in net.nodes:
        # pyAgrum's first variable changes fastest: the child, then parents as they were added.
        for parent in reversed(node.parents):
            peer.addArc(str(parent), str(node.variable))
        peer.cpt(str(node.variable)).fillWith(np.ravel(node.rows).tolist())
    return peer
