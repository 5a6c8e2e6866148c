"""How often the intervals of `bnet.effect` cover the truth in random studies, and its time."""

import numpy as np

import bnet
from tests.benchmarks import harness
from tests.causal.random_studies import KINDS, Study


def is_covered(study, truth, rows, resamples):
    frame, arguments = study.sample(rows)
    found = bnet.effect(
        study.dag, frame, "x", "y", resamples=resamples, seed=study.random, **arguments
    )
    return found.difference.low <= truth <= found.difference.high


def seconds(study, rows):
    frame, arguments = study.sample(rows)
    return harness.best_time(lambda: bnet.effect(study.dag, frame, "x", "y", **arguments), 1)[0]


def main():
    names = ["-".join(kind) for kind in KINDS]
    options = harness.arguments(__doc__, studies=200, rows=[200, 2000], resamples=200, kinds=names)
    titles = (f"Covered, {rows:,} rows" for rows in options.rows)
    harness.print_header("Study", *titles, "Time of the last, default resamples")
    for number, kind in enumerate(KINDS):
        if names[number] not in options.kinds:
            continue
        covered = []
        for each in range(options.studies):
            study = Study(np.random.default_rng([options.seed, number, each]), *kind)
            truth = study.truth()
            covered.append([is_covered(study, truth, n, options.resamples) for n in options.rows])
        shares = (f"{share:.3f}" for share in np.mean(covered, axis=0))
        time = harness.duration(seconds(study, options.rows[-1]))
        harness.print_row(names[number], *shares, time)


if __name__ == "__main__":
    with harness.one_thread():
        main()
