"""How often the intervals of `bnet.effect` cover the truth, and how long it takes."""

import numpy as np

import bnet
from tests.benchmarks import harness
from tests.causal import cohorts


def main():
    options = harness.arguments(__doc__, cohorts=300, rows=2000, resamples=300)
    harness.print_header("cohort", "difference covered", "ratio covered", "time, default resamples")
    for design in cohorts.DESIGNS:
        (treated, control), covered = cohorts.truth(design), []
        random = np.random.default_rng(options.seed)
        for _ in range(options.cohorts):
            frame = cohorts.cohort(design, random, options.rows)
            found = bnet.effect(
                cohorts.DAG, frame, "x", "y", resamples=options.resamples, seed=random
            )
            pairs = (found.difference, treated - control), (found.ratio, treated / control)
            covered.append([each.low <= true <= each.high for each, true in pairs])
        seconds, _ = harness.best_time(lambda: bnet.effect(cohorts.DAG, frame, "x", "y"))  # noqa: B023
        shares = (f"{share:.3f}" for share in np.mean(covered, axis=0))
        harness.print_row(design.replace("_", " "), *shares, harness.duration(seconds))


if __name__ == "__main__":
    with harness.one_thread():
        main()
