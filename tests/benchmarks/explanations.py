"""The most probable explanation of the competition instances, beside toulbar2.

Each side has one thread and its model in memory. toulbar2 is stopped after `--limit` seconds.
"""

import gzip
import tempfile
from pathlib import Path

import pytoulbar2
import scipy.optimize  # noqa: F401 (Like the peer, the solver is loaded before the clock starts.)

import bnet
from tests.benchmarks import harness


def by_toulbar2(file, evidence, limit):
    """Its seconds and its assignment, or None if it proves nothing in time."""
    with tempfile.TemporaryDirectory() as folder:
        content, plain = file.read_bytes(), Path(folder, "model.uai")
        plain.write_bytes(gzip.decompress(content) if file.suffix == ".gz" else content)
        problem = pytoulbar2.CFN(resolution=7)
        problem.Read(str(plain))
    for variable, state in evidence.items():
        problem.Assign(int(variable), int(state))
    seconds, solution = harness.best_time(lambda: problem.Solve(timeLimit=limit), 1)
    if solution is None or seconds >= limit:
        return None
    return seconds, {str(variable): str(state) for variable, state in enumerate(solution[0])}


def main():
    options, folder = harness.arguments(__doc__, limit=10), harness.data_folder()
    bnet.warmup()
    harness.print_header("instance", "variables", "ln P", "bnet", "toulbar2")
    for file in [*sorted(folder.glob("hard/*.uai")), *sorted(folder.glob("wide/*.uai.gz"))]:
        net = bnet.load(file)
        evidence = bnet.load_evidence(f"{str(file).removesuffix('.gz')}.evid")
        seconds, best = harness.best_time(lambda: net.map_query(None, evidence), 1)  # noqa: B023
        theirs = f"over {options.limit} s"
        if peer := by_toulbar2(file, evidence, options.limit):
            assert abs(net.log_probability(peer[1]) - best.log_joint) < 1e-4
            theirs = harness.duration(peer[0])
        name = file.name.split(".")[0]
        harness.print_row(
            name, len(net), f"{best.log_joint:.4f}", harness.duration(seconds), theirs
        )


if __name__ == "__main__":
    with harness.one_thread():
        main()
