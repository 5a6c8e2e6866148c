"""The default test on continuous, ordinal and mixed columns: level, power, and time beside RCIT."""

import time
from functools import cache

import numpy as np
import pandas as pd
from scipy.stats import binom

import bnet
from tests.benchmarks import designs, harness
from tests.benchmarks.harness import duration, print_header, print_row

LEVEL, MOST_RATE = 0.05, 0.08
# Rows, and the repeats at that size for each repeat asked for.
SIZES = {100: 2, 500: 1.5, 3000: 0.4, 20_000: 0.1}


def p_value(frame, **options):
    x, y, *given = frame
    return bnet.independence_test(frame, x, y, given, **options).p_value


def rcit(frame):
    from causallearn.utils.cit import CIT

    return CIT(np.transpose(list(frame.values())), "rcit")(0, 1, list(frame)[2:])


def print_rates(title, groups):
    """The share of rejections in each group and in all, and whether chance can explain it."""
    found = np.concatenate(groups)
    count = (found <= LEVEL).sum()
    rates = [f"{np.mean(np.less_equal(own, LEVEL)):.3f}" for own in groups]
    is_above = binom.sf(count - 1, len(found), MOST_RATE) < 0.05
    overall = f"{count / len(found):.3f}" + " (above)" * int(is_above)
    print_row(title, *rates, overall, f"{np.mean(found <= 0.001):.4f}")


def level(rng, repeats):
    """Every data set has a design of its own."""
    counts = {rows: max(round(repeats * share), 1) for rows, share in SIZES.items()}
    titles = [f"{rows:,} rows ({count} designs)" for rows, count in counts.items()]
    print_header(f"false positives at {LEVEL}", *titles, "all", "all, at 0.001")
    found = []
    for family in designs.NULL_FAMILIES:
        groups = [
            [p_value(designs.null_design(rng, family)[1](rng, rows)) for _ in range(count)]
            for rows, count in counts.items()
        ]
        print_rates(family, groups)
        found.append(groups)
    print_rates("all", [np.concatenate(own) for own in zip(*found, strict=True)])


@cache
def real_table(path):
    frame = pd.read_csv(path)
    return frame.loc[:, frame.nunique().gt(1) & frame.notna().mean().gt(0.8)]


def shuffled(rng, frame):
    """A numeric column and up to five others, with one of the two tested columns shuffled."""
    first = rng.choice(frame.columns[frame.nunique().gt(10) & (frame.dtypes != "object")])
    others = rng.permutation(frame.columns.drop(first))[: rng.integers(1, 6)]
    rows = round(np.exp(rng.uniform(np.log(100), np.log(min(len(frame), 20_000)))))
    part = frame[[first, *others]].sample(rows, random_state=rng)
    name = part.columns[rng.integers(2)]
    return part.assign(**{name: rng.permutation(part[name])})


def real(rng, repeats):
    print_header(f"shuffled columns ({repeats} designs each)", f"false positives at {LEVEL}")
    found = []
    for path in sorted(harness.data_folder().glob("tables/*.csv.gz")):
        found.append([p_value(shuffled(rng, real_table(path))) <= LEVEL for _ in range(repeats)])
        print_row(path.name.split(".")[0], f"{np.mean(found[-1]):.3f}")
    print_row("all", f"{np.mean(found):.3f}")

    frame = real_table(harness.data_folder() / "tables" / "spam7.csv.gz")
    empty = bnet.DAG(nodes=list(frame))
    frames = (frame.sample(500, random_state=rng).apply(rng.permutation) for _ in range(repeats))
    share = np.mean([bnet.check_dag(empty, each)["violated"].any() for each in frames])
    print(f"\ncheck_dag rejects the empty DAG of 500 shuffled rows of spam7: {share:.3f}")


def strata(rng, repeats):
    """Real effects of the given columns: y is shuffled among people who agree on all of them.

    Few strata of the whole table are so small that rows keep their own y. A sample is tested.
    """
    frame = real_table(harness.data_folder() / "tables" / "adult.csv.gz")
    print_header("1,500 rows of adult, shuffled within strata", f"false positives at {LEVEL}")
    for x, y, *given in [
        ("hours", "capital_gain", "age", "sex"),
        ("income", "hours", "age", "education_num"),
        ("marital", "income", "age", "sex"),
        ("age", "hours", "education_num", "marital", "sex"),
    ]:
        part = frame[[x, y, *given]].sort_values(given)
        groups, found = part.groupby(given).ngroup().to_numpy(), []
        for _ in range(repeats):
            part[y] = part[y].to_numpy()[np.argsort(groups + rng.random(len(part)))]
            found.append(p_value(part.sample(1500, random_state=rng)) <= LEVEL)
        print_row(f"{x}, {y} given {', '.join(given)}", f"{np.mean(found):.3f}")


def power(rng, repeats):
    print_header("power, 100 to 2,000 rows", "default", "t test", "RCIT")
    for family in designs.SHAPES:
        found = []
        for _ in range(repeats * (3 if family == "linear" else 1)):
            rows = round(np.exp(rng.uniform(np.log(100), np.log(2000))))
            frame = designs.dependent_design(rng, family)[1](rng, rows)
            peer = rcit(frame) if len(found) < repeats else np.nan
            found.append([p_value(frame), p_value(frame, method="partial_correlation"), peer])
        rates = (np.mean(own[~np.isnan(own)] <= LEVEL) for own in np.transpose(found))
        print_row(family, *(f"{rate:.2f}" for rate in rates))

    found = []
    for _ in range(repeats):
        items, (a, b) = rng.integers(1, 6, (3, 400)), rng.normal(size=(2, 400))
        frame = designs.frame_of(items.sum(axis=0) / 3 + [a, b + 0.24 * a], items)
        found.append([p_value(frame), p_value(frame, method="partial_correlation")])
    rates = np.mean(np.less_equal(found, LEVEL), axis=0)
    print_row("two Gaussians given three five-point items", *(f"{r:.2f}" for r in rates), "")


def speed(rng, repeats):
    frames = min(repeats, 30)
    for test in p_value, rcit:  # The first calls import libraries.
        test(dict(enumerate(rng.normal(size=(4, 5000)))))
    print_header("5,000 rows, 2 given", "bnet", "RCIT")
    for title, mean in [
        ("linear effects", lambda z: z.sum(axis=0)),
        ("curved effects", lambda z: z[0] ** 2 + np.tanh(z[1])),
        ("interacting effects", lambda z: np.sin(z.sum(axis=0))),
        ("a product of two curves", lambda z: np.sin(2 * z[0]) * np.abs(z[1])),
    ]:
        seconds = np.zeros(2)
        for z, noise in rng.normal(size=(frames, 2, 2, 5000)):
            frame = designs.frame_of(mean(z) + noise, z)
            for side, test in enumerate([p_value, rcit]):
                start = time.process_time()
                test(frame)
                seconds[side] += (time.process_time() - start) / frames
        ours, peer = seconds
        print_row(title, duration(ours), f"{duration(peer)} ({peer / ours:.1f}x)")


def main():
    parts = {part.__name__: part for part in (level, real, power, speed, strata)}
    options = harness.arguments(__doc__, repeats=200, parts=list(parts))
    np.random.seed(options.seed)  # RCIT draws its features from it.
    for name, rng in zip(parts, np.random.default_rng(options.seed).spawn(len(parts)), strict=True):
        if name in options.parts:
            parts[name](rng, options.repeats)


if __name__ == "__main__":
    with harness.one_thread():
        main()
