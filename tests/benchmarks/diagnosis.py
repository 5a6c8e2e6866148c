"""Each diagnosis on real networks, with its table printed, and sensitivity against `marginals`.

The cases are those of the query benchmark. Each first row is checked against plain queries.
"""

from itertools import count
from statistics import mean

import numpy as np

import bnet
from tests.benchmarks import harness
from tests.benchmarks.hybrid import switched_walk
from tests.benchmarks.queries import draw_cases


def sensitivity(net, target, evidence):
    return bnet.sensitivity(net, target, net.states(target)[0], evidence)


TASKS = {
    "influence": bnet.influence,
    "value_of_information": bnet.value_of_information,
    "sensitivity": sensitivity,
    "top_explanations": lambda net, _, evidence: bnet.top_explanations(net, evidence, 5),
}


LIMITS = count(10**11)


def marginals(net, _, evidence):
    """Marginals without evidence are kept from call to call, unless the limits change."""
    if evidence:
        return net.marginals(evidence)
    with bnet.limits(operations=next(LIMITS)):
        return net.marginals()


def check(net, target, evidence):
    for name, effect in list(bnet.influence(net, target, evidence).items())[:1]:
        others = {each: state for each, state in evidence.items() if each != name}
        assert np.allclose(effect.without.table, net.query(target, others).table)
    name, candidate = next(iter(bnet.value_of_information(net, target, evidence).items()))
    assert np.isclose(candidate.value, bnet.mutual_information(net, target, name, (), evidence))
    found = sensitivity(net, target, evidence)
    assert np.isclose(found.posterior, net.query(target, evidence)[found.state])
    best = bnet.top_explanations(net, evidence)[-1]
    assert np.isclose(best.log_joint, net.log_probability({**evidence, **best}))


def seconds(work, net, cases):
    """The best time of each case: of more tries where one is short."""

    def time_of(case):
        first = harness.best_time(lambda: work(net, *case), 1)[0]
        tries = min(20, int(0.02 / first))
        return min(first, harness.best_time(lambda: work(net, *case), tries)[0]) if tries else first

    return [time_of(case) for case in cases]


def linked_readings(rng, steps):
    """Readings of a hidden Gaussian walk, checked against taking one back by hand."""
    nodes, evidence = switched_walk(rng, 2 * steps)
    net = bnet.BayesianNetwork(nodes)
    taken, effects = harness.best_time(lambda: bnet.influence(net, "drift", evidence), 1)
    del evidence["y1"]
    assert np.allclose(effects["y1"].without.table, net.query("drift", evidence).table)
    harness.print_row(f"{steps:,}", harness.duration(taken))


def main():
    networks = ["alarm", "hepar2", "water", "diabetes", "munin"]
    options = harness.arguments(__doc__, networks=networks, shares=[0.0, 0.15, 0.5], cases=8)
    bnet.warmup()
    print("Mean (worst) time of a call and its printed table, on one thread. The last column is")
    print("the time of every entry's derivative and range function, over that of `marginals`.")
    harness.print_header("network", "observed", *TASKS, "sensitivity / marginals")
    for name in options.networks:
        net = harness.real_network(name)
        for share in options.shares:
            cases = draw_cases(net, share, options.cases, np.random.default_rng(options.seed))
            check(net, *cases[0])
            cells = []
            for task in TASKS.values():
                times = seconds(lambda *case, task=task: str(task(*case)), net, cases)
                cells.append(f"{harness.duration(mean(times))} ({harness.duration(max(times))})")
            ratio = sum(seconds(sensitivity, net, cases)) / sum(seconds(marginals, net, cases))
            harness.print_row(name, f"{share:.0%}", *cells, f"{ratio:.2f}")
    harness.print_header("readings of a hidden walk", "influence")
    for steps in 1000, 10_000, 100_000:
        linked_readings(np.random.default_rng(options.seed), steps)


if __name__ == "__main__":
    with harness.one_thread():
        main()
