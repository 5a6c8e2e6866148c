"""Independence tests: time beside the peers, growth, and false-positive rate and power."""

import tracemalloc
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import softmax
from scipy.stats import binom

import bnet
from tests.benchmarks import harness
from tests.benchmarks.harness import best_time, duration, print_header, print_row

LEVEL = 0.05
LEVELS = np.array([LEVEL, 0.01, 0.001, 0.0001])


def speed(rng, tests=100):
    """Each test takes five random columns. Peers start afresh each round, as they cache answers."""
    import pyagrum as gum
    from causallearn.utils.cit import CIT

    frame = harness.real_network("alarm").sample(100_000, seed=int(rng.integers(2**31)))
    names = list(frame.columns)
    picks = [rng.choice(len(names), 5, replace=False).tolist() for _ in range(tests)]
    named = [[names[index] for index in pick] for pick in picks]
    codes = frame.apply(lambda column: column.cat.codes)
    data = bnet.Dataset(frame)
    gum.setNumberOfThreads(1)

    def ours(source, method):
        return [
            bnet.independence_test(source, x, y, given, method=method) for x, y, *given in named
        ]

    def causal_learn():
        test = CIT(codes.to_numpy(), "gsq")  # Coding is not timed.
        return best_time(lambda: [test(x, y, given) for x, y, *given in picks], 1)

    def pyagrum():
        learner = gum.BNLearner(codes)
        learner.setNumberOfThreads(1)
        learner.useNoPrior()
        return best_time(lambda: [learner.G2(x, y, given) for x, y, *given in named], 1)

    results = ours(data, "g")
    causal_seconds, p_values = min(causal_learn() for _ in range(3))
    agrum_seconds, agrum_results = min(pyagrum() for _ in range(3))
    np.testing.assert_allclose([r.p_value for r in results], p_values, rtol=1e-6, atol=1e-12)
    statistics = [statistic for statistic, _ in agrum_results]
    np.testing.assert_allclose([r.statistic for r in results], statistics, rtol=1e-6, atol=1e-6)

    print_header("G test, 100,000 rows of alarm, 3 given", "bnet", "causal-learn", "pyAgrum")
    for title, source, method in [
        ("coded once, asymptotic", data, "g"),
        ("coded once, default method", data, "auto"),
        ("from a categorical frame, default method", frame, "auto"),
        ("from a frame of strings, default method", frame.astype(str), "auto"),
    ]:
        seconds, _ = best_time(lambda source=source, method=method: ours(source, method))
        peers = [
            f"{duration(peer / tests)} ({peer / seconds:.1f}x)"
            for peer in (causal_seconds, agrum_seconds)
        ]
        print_row(title, duration(seconds / tests), *peers)


def growth(rng):
    print_header("rows", "binary columns given", "time", "peak memory")
    for rows, given in [(100_000, 3), (1_000_000, 3), (100_000, 70), (1_000_000, 70)]:
        array = rng.integers(2, size=(given + 2, rows), dtype=np.int8).T
        data = bnet.Dataset(array)

        def test(data=data, given=given):
            return bnet.independence_test(data, 0, 1, range(2, given + 2))

        seconds, _ = best_time(test)
        tracemalloc.start()
        test()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print_row(f"{rows:,}", given, duration(seconds), f"{peak / 1e6:.1f} MB")


def random_margin(rng, levels, given, kind):
    """The cumulative shares of a column's levels in each row."""
    logits = np.zeros((given.shape[1], levels)) + (kind != "even") * rng.normal(0, 1.5, levels)
    for column in given if kind == "dependent" else []:
        logits += rng.normal(0, 1.5 / len(given) ** 0.5, (12, levels))[column]
    return softmax(logits, axis=1).cumsum(axis=1).T[:-1].copy()


def random_size(rng, most):
    return round(np.exp(rng.uniform(np.log(20), np.log(most))))


def random_design(rng):
    """A title, the columns given, and a function that draws independent x and y for them."""
    rows, levels = random_size(rng, 20_000), rng.integers(2, 13, 2 + rng.integers(6)).tolist()
    kind = rng.choice(["even", "uneven", "dependent"][: 2 + (len(levels) > 2)])

    def draw(margin):
        return (rng.random(rows) > margin).sum(axis=0)

    given = np.zeros((0, rows), int)
    for size in levels[2:]:
        given = np.vstack([given, draw(random_margin(rng, size, given, kind))])
    margins = [random_margin(rng, size, given, kind) for size in levels[:2]]
    title = f"{levels[0]} x {levels[1]} given {levels[2:]}, {kind}, {rows:,} rows"
    return title, given, lambda: [draw(margin) for margin in margins]


@cache
def real_table(path):
    """The codes of the columns that have at most 50 values. A blank cell counts as one more."""
    frame = pd.read_csv(path)
    frame = frame.loc[:, frame.nunique().between(2, 50)]
    return frame.apply(lambda column: pd.factorize(column)[0] + 1)


def real_design(rng):
    """The same for some rows and columns of a real table, with y shuffled within strata."""
    paths = sorted(harness.data_folder().glob("tables/*.csv.gz"))
    path = rng.choice([path for path in paths if real_table(path).shape[1] >= 7])
    frame = real_table(path)
    frame = frame.sample(random_size(rng, min(len(frame), 20_000)), random_state=rng)
    frame = frame.sample(2 + rng.integers(6), axis=1, random_state=rng)
    names = list(frame.columns)
    values = frame.sort_values(names[2:]).to_numpy().T
    x, y, given = values[0], values[1], values[2:]
    strata = np.diff(given, prepend=-1).any(axis=0).cumsum()
    title = f"{path.name.split('.')[0]}: {names[0]}, {names[1]} given {names[2:]}, {len(x):,} rows"
    return title, given, lambda: [x, y[np.argsort(strata + rng.random(len(y)))]]


def p_values(rng, given, draw, copied, repeats, methods=("auto",)):
    """A row for each data set and a column for each method. A share of y copies x."""
    found = []
    for _ in range(repeats):
        x, y = draw()
        y = np.where(rng.random(len(y)) < copied, x % (y.max() + 1), y) if copied else y
        data = bnet.Dataset(np.vstack([x, y, given]).astype(np.int8).T, "categorical")
        for method in methods:
            options = {"permutations": 199, "seed": rng} if method == "permutation" else {}
            result = bnet.independence_test(data, 0, 1, data.columns[2:], method=method, **options)
            found.append(result.p_value)
    return np.reshape(found, (repeats, len(methods)))


def categorical(rng, new_design, designs, repeats):
    """Power is at about the weakest dependence that is found half of the time."""
    print_header("design", *(f"false positives at {a}" for a in LEVELS), "power", "by permutation")
    counts, powers = [], []
    for own in rng.spawn(designs):
        title, *design = new_design(own)
        counts.append((p_values(own, *design, 0, repeats) <= LEVELS).sum(axis=0))
        for copied in np.geomspace(0.01, 1, 14):
            if np.median(p_values(own, *design, copied, 5)) <= LEVEL:
                break
        found = p_values(own, *design, copied, repeats // 20, ["auto", "permutation"])
        powers.append((found <= LEVEL).mean(axis=0))
        rates = [f"{count / repeats:.4f}" for count in counts[-1]]
        print_row(title, *rates, *(f"{power:.2f}" for power in powers[-1]))

    print_header("level", "mean rate", "highest rate", "designs significantly above 1.4 x level")
    for level, count in zip(LEVELS, np.transpose(counts), strict=True):
        above = binom.sf(count - 1, repeats, 1.4 * level) < 0.05 / designs
        print_row(level, f"{count.mean() / repeats:.5f}", count.max() / repeats, above.sum())
    print("\nMean power: {:.3f}, and by permutation {:.3f}.".format(*np.mean(powers, axis=0)))


def mixed_design(rng):
    """A title, and a function that draws x and y with slopes of their own in each stratum."""
    rows, strata = random_size(rng, 2000), random_size(rng, 800) // 20
    levels = [int(rng.integers(2, 7)) * (rng.random() < 0.5) for _ in "xy"]  # 0 is Gaussian.
    z, w = rng.integers(strata, size=rows), rng.normal(size=rows)
    slopes, offsets = rng.normal(size=(2, 2, strata, 6))[:, :, z]
    means = offsets + slopes * w[:, None]

    def draw():
        pair = [
            pd.Categorical(rng.gumbel(mean[:, :size]).argmax(axis=1))
            if size
            else rng.normal(mean[:, 0])
            for mean, size in zip(means, levels, strict=True)
        ]
        return dict(enumerate([*pair, w, pd.Categorical(z)][: 3 + (strata > 1)]))

    kinds = " and ".join(f"{size} levels" if size else "Gaussian" for size in levels)
    return f"{kinds}, {strata} strata, {rows:,} rows", draw


def mixed(rng, designs, repeats):
    print_header("design, given a Gaussian column", *(f"false positives at {a}" for a in LEVELS))
    for own in rng.spawn(designs):
        title, draw = mixed_design(own)
        frames = (draw() for _ in range(repeats))
        found = [[bnet.independence_test(each, 0, 1, list(each)[2:]).p_value] for each in frames]
        print_row(title, *(f"{rate:.4f}" for rate in (np.array(found) <= LEVELS).mean(axis=0)))


def main():
    parts = ["speed", "growth", "calibration", "real", "mixed"]
    options = harness.arguments(__doc__, designs=120, repeats=1000, parts=parts)
    rng = np.random.default_rng(options.seed)
    bnet.warmup()
    if "speed" in options.parts:
        speed(rng)
    if "growth" in options.parts:
        growth(rng)
    if "calibration" in options.parts:
        categorical(rng, random_design, options.designs, options.repeats)
    if "real" in options.parts:
        categorical(rng, real_design, options.designs, options.repeats)
    if "mixed" in options.parts:
        mixed(rng, options.designs // 4, options.repeats)


if __name__ == "__main__":
    with harness.one_thread():
        main()
