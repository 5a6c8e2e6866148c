"""Every public function and command once, on a small network and a large one, without a peer."""

import contextlib
import io
import pickle
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import bnet
from bnet import cli
from tests.benchmarks import harness, queries

NETWORKS = {"child": 1000, "andes": 20_000}  # and the rows of data for each


def calls(net, rows, seed, folder):
    random = np.random.default_rng(seed)
    _, evidence = queries.draw_cases(net, 0.15, 1, random)[0]
    free = [name for name in net.dag.topological_order if name not in evidence]
    cause, target = free[len(free) // 4], free[-1]
    state, dag = net.states(target)[0], net.dag
    few = dict(list(evidence.items())[:3])
    loss = {
        "act": dict.fromkeys(net.states(target), 1),
        "wait": dict.fromkeys(net.states(target), 0),
    }
    frame = net.sample(rows, seed=seed)
    gappy = frame.mask(random.random(frame.shape) < 0.1)
    file = str(folder / "net.bif")
    bnet.save(net, file)

    def command(*words):
        with contextlib.redirect_stdout(io.StringIO()):
            cli.main([words[0], file, *words[1:]])

    return {
        "build, and a first query": lambda: bnet.BayesianNetwork(net.nodes).query(target),
        "do, and a first query": lambda: net.do({target: state}).query(cause),
        "pickle and unpickle": lambda: pickle.loads(pickle.dumps(net)),
        "query, joint of two": lambda: net.query([cause, target], evidence),
        "log_probability": lambda: net.log_probability(evidence),
        "map_query, two variables": lambda: net.map_query([cause, target], evidence).probability,
        "plan, printed": lambda: str(net.plan(target, evidence)),
        "marginals, to pandas": lambda: net.marginals(evidence).to_pandas(),
        "approximate, where exact is cheap": lambda: bnet.approximate(
            net, target, few, samples=100_000, seed=0
        ),
        "sample, given evidence": lambda: net.sample(rows, evidence, seed=0),
        "predict": lambda: net.predict(gappy, target),
        "log_likelihood": lambda: net.log_likelihood(gappy),
        "fit": lambda: bnet.fit(dag, frame),
        "fit, a tenth missing": lambda: bnet.fit(net, gappy, tolerance=1e-4),
        "update": lambda: bnet.update(net, frame, prior_rows=100),
        "score": lambda: bnet.score(dag, frame),
        "description_length": lambda: bnet.description_length(dag, frame),
        "learn_structure": lambda: bnet.learn_structure(frame),
        "independence_test": lambda: bnet.independence_test(frame, cause, target, free[:2]),
        "check_dag": lambda: bnet.check_dag(dag, frame),
        "mutual_information": lambda: bnet.mutual_information(net, cause, target),
        "explain": lambda: str(dag.explain(cause, target, list(evidence))),
        "separator": lambda: dag.separator(cause, target),
        "adjustment_set": lambda: dag.adjustment_set(cause, target),
        "implied_independencies": lambda: dag.implied_independencies(),
        "cpdag": lambda: dag.cpdag(),
        "decide": lambda: bnet.decide(net, target, loss, evidence),
        "save as JSON": lambda: bnet.save(net, folder / "net.json"),
        "load JSON": lambda: bnet.load(folder / "net.json"),
        "draw beliefs, DOT": lambda: bnet.draw(net, evidence).source,
        "draw beliefs, SVG": lambda: bnet.draw(net, evidence).save(folder / "net.svg"),
        "bnet info": lambda: command("info"),
        "bnet query": lambda: command("query", target),
        "bnet dsep": lambda: command("dsep", cause, target),
        "bnet convert": lambda: command("convert", str(folder / "net.xml")),
    }


def kinds_of_frame(seed, rows=100_000):
    """The calls that take data, on the same rows of alarm in each kind of frame."""
    net = harness.real_network("alarm")
    target, x, y, *given = np.random.default_rng(seed).permutation(net.variables)[:5].tolist()
    frame = net.sample(rows, seed=seed)
    text = pl.from_pandas(frame.astype("str"))
    frames = {
        "pandas categoricals": frame,
        "pandas strings": frame.astype("str"),
        "Polars enums": text.cast({name: pl.Enum(net.states(name)) for name in net}),
        "Polars strings": text,
        "Arrow strings": text.to_arrow(),
    }
    work = {
        "predict_proba": lambda data: net.predict_proba(data, target),
        "log_likelihood": net.log_likelihood,
        "fit": lambda data: bnet.fit(net.dag, data),
        "learn_structure": bnet.learn_structure,
        "independence_test": lambda data: bnet.independence_test(data, x, y, given),
        "NaiveBayes, fit and predict": lambda data: (
            bnet.NaiveBayes().fit(data, frame[target]).predict_proba(data)
        ),
    }
    harness.print_header(f"{rows:,} rows of alarm", *frames)
    for title, call in work.items():
        times = [harness.best_time(partial(call, data))[0] for data in frames.values()]
        harness.print_row(title, *map(harness.duration, times))


def main():
    seed = harness.arguments(__doc__).seed
    bnet.warmup()
    harness.print_header("call", *(f"{name}, {rows:,} rows" for name, rows in NETWORKS.items()))
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        columns = [
            calls(harness.real_network(name), rows, seed, Path(folder))
            for (name, rows), folder in zip(NETWORKS.items(), (small, large), strict=True)
        ]
        for title in columns[0]:
            times = [harness.best_time(column[title], 2)[0] for column in columns]
            harness.print_row(title, *map(harness.duration, times))
    kinds_of_frame(seed)


if __name__ == "__main__":
    with harness.one_thread():
        main()
