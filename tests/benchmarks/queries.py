"""Single questions on the real networks, beside pyAgrum's fastest engine for each network.

A case draws one joint sample, observes a fresh random share of the variables and asks for another.
With `--repeats`, so many cases in a row have the same variables, and new values.
pyAgrum runs in a process of its own, so that it can be stopped at its limits of time and memory.
Without evidence, both sides keep what they have worked out.
"""

import multiprocessing
import resource
from functools import partial
from itertools import chain, product
from statistics import geometric_mean

import numpy as np

import bnet
from tests.benchmarks import harness

PEER_SECONDS = 20
PEER_BYTES = 8 * 2**30
PEER_ENGINES = {
    "posterior": ["VariableElimination", "LazyPropagation"],
    "marginals": ["ShaferShenoyInference", "LazyPropagation"],
}


def draw_cases(net, share, count, random, repeats=1):
    """Pairs of a target and evidence. So many in a row ask for and observe the same variables."""
    cases = []
    for case in net.sample(count * repeats, seed=random).to_dict("records"):
        if len(cases) % repeats == 0:
            target, *others = (net.variables[each] for each in random.permutation(len(net)))
            observed = others[: max(2, round(share * len(net)))] if share else []
        cases.append((target, {name: case[name] for name in observed}))
    return cases


def count_cases(net, least):
    """Small networks get more cases, or the processor would learn their branches by heart."""
    return max(least, 200_000 // sum(node.rows.size + 5 for node in net.nodes))


def our_work(net, task):
    net = bnet.BayesianNetwork(net.nodes)
    net.log_probability()  # Like the peer's engine, ours is built before the clock starts.
    if task == "posterior":
        return lambda target, evidence: [net.query(target, evidence).table]
    if task == "marginals":
        return lambda _, evidence: [each.table for each in net.marginals(evidence).values()]
    return lambda _, evidence: net.map_query(None, evidence)


def time_cases(new_work, cases):
    """The time per case, from the best of three passes where one is short, and the answers.

    Each pass starts afresh, so that none gains by what an earlier one has kept.
    """
    times = []
    while len(times) < 3 and sum(times) < 0.5:
        work = new_work()
        seconds, answers = harness.best_time(lambda work=work: [work(*case) for case in cases], 1)
        times.append(seconds)
    return min(times) / len(cases), answers


def peer_finding(net, name, finding):
    if isinstance(finding, str):
        return net.states(name).index(finding)
    return finding.weights(name, net.states(name)).tolist()


def peer_process(net, task, engine_name, cases, pipe):
    import pyagrum as gum

    resource.setrlimit(resource.RLIMIT_AS, (PEER_BYTES, PEER_BYTES))
    gum.setNumberOfThreads(1)
    peer = harness.to_pyagrum(net)
    cases = [(t, {v: peer_finding(net, v, f) for v, f in found.items()}) for t, found in cases]

    def new_work():
        engine, last = getattr(gum, engine_name)(peer), []
        engine.setNumberOfThreads(1)

        def work(target, evidence):
            if last == [target, *evidence]:
                engine.updateEvidence(evidence)
            else:
                last[:] = target, *evidence
                engine.setEvidence(evidence)
                if task == "posterior":
                    engine.setTargets({target})
            engine.makeInference()
            asked = [target] if task == "posterior" else net.variables
            return [engine.posterior(name).toarray() for name in asked]

        return work

    pipe.send("ready")
    try:
        pipe.send(time_cases(new_work, cases))
    except Exception as error:
        if not isinstance(error, MemoryError) and "bad_alloc" not in str(error):
            raise
        pipe.send(None)


def time_peer(net, task, cases):
    """The time per case and the answers of the fastest engine that finishes, or None."""
    best = None
    for engine in PEER_ENGINES[task]:
        seconds = min(PEER_SECONDS, 2 + best[0] * len(cases)) if best else PEER_SECONDS
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("fork").Process(
            target=peer_process, args=(net, task, engine, cases, theirs)
        )
        process.start()
        theirs.close()
        try:
            result = ours.recv() and ours.poll(seconds) and ours.recv()
        except EOFError:
            result = None
        process.kill()
        process.join()
        if result and (best is None or result[0] < best[0]):
            best = result
    return best


def compare(net, task, cases):
    """Our time per case, and the peer's or None."""
    ours, answers = time_cases(partial(our_work, net, task), cases)
    peer = time_peer(net, task, cases)
    if peer:
        found, expected = (np.concatenate([*chain(*each)]) for each in (answers, peer[1]))
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)
    return ours, peer and peer[0]


def report(title, workloads, tasks):
    """Print a row for each (name, network, cases), and the mean ratio of each task."""
    import pyagrum  # noqa: F401 (once, and not in each child process)

    titles = [each for task in tasks for each in (task, "pyAgrum", "ratio")]
    harness.print_header(title, *titles, "explanation")
    ratios = {task: [] for task in tasks}
    for name, net, cases in workloads:
        cells = []
        for task in tasks:
            ours, theirs = compare(net, task, cases)
            cells.append(harness.duration(ours))
            if theirs:
                ratios[task] += [theirs / ours] * (name not in harness.ERRATIC)
                cells += [harness.duration(theirs), f"{theirs / ours:.1f}"]
            else:
                cells += ["no answer", ""]
        explaining, _ = time_cases(partial(our_work, net, "explanation"), cases)
        harness.print_row(name, *cells, harness.duration(explaining))
    means = [f"**{geometric_mean(each):.1f}**" if each else "" for each in ratios.values()]
    harness.print_row("geometric mean", *(c for mean in means for c in ("", "", mean)), "")


def real_workloads(options, percent, repeats):
    for name in options.networks:
        net = harness.real_network(name)
        random = np.random.default_rng([options.seed, percent, *name.encode()])
        count = max(5, count_cases(net, options.cases) // repeats)
        yield name, net, draw_cases(net, percent / 100, count, random, repeats)


def main():
    options = harness.arguments(
        __doc__,
        networks=harness.network_names(),
        percent=[15],
        repeats=[1],
        cases=30,
        tasks=[*PEER_ENGINES],
    )
    bnet.warmup()
    for percent, repeats in product(options.percent, options.repeats):
        title = f"{percent}% observed" + f", {repeats} times each" * (repeats > 1)
        report(title, real_workloads(options, percent, repeats), options.tasks)


if __name__ == "__main__":
    with harness.one_thread():
        main()
