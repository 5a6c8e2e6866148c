"""All marginals by `approximate`: against exact ones and loopy propagation, and seed against seed.

An error is the mean, over the unobserved variables, of the largest error in a state. The shares
within two standard errors are of the probabilities from 0.01 to 0.99, since the others nearly
always are. Under a small limit on memory, slicing often still makes the exact answer cheap, so
each case is also run with that route shut.
"""

import time
from contextlib import contextmanager, suppress
from unittest import mock

import numpy as np
import pyagrum as gum

import bnet
from bnet.engine.model import MARGINALS
from bnet.model import approximation
from tests.benchmarks import harness

LARGE = ["andes", "barley", "diabetes", "link", "mildew", "munin", "munin1", "pathfinder", "pigs"]


@contextmanager
def sampling_only():
    """Have `approximate` sample, however cheap the exact answer is."""

    @contextmanager
    def never(_):
        with bnet.limits(operations=1), suppress(bnet.TooLargeError):
            yield

    with mock.patch.object(approximation._Run, "exact_if_cheap", never):
        yield


def instances(folder):
    for path in sorted(harness.data_folder().glob(f"{folder}/*.uai.evid")):
        model = path.with_suffix("")
        net = bnet.load(model if model.exists() else f"{model}.gz")
        yield model.stem, net, bnet.load_evidence(path)


def leaves_observed(names, seed):
    for name in names:
        net, rng = harness.real_network(name), np.random.default_rng(seed)
        leaves = [variable for variable in net if not net.dag.children(variable)]
        case = net.sample(1, seed=rng).iloc[0]
        chosen = rng.permutation(leaves)[: max(1, round(0.3 * len(leaves)))].tolist()
        yield name, net, {variable: case[variable] for variable in chosen}


def exact_memory(net, evidence):
    """The bytes of the largest plan that `marginals` runs."""
    from bnet.engine.run.executor import Executor

    with mock.patch.object(Executor, "start", autospec=True, side_effect=Executor.start) as start:
        marginals = net.marginals(evidence)
    plans = [call.args[1] for call in start.call_args_list if call.args[1].task == MARGINALS]
    return marginals, 8 * max(plan.entries for plan in plans)


def loopy(net, evidence):
    engine = gum.LoopyBeliefPropagation(harness.to_pyagrum(net))
    engine.setEvidence({str(v): net.states(v).index(state) for v, state in evidence.items()})
    engine.setMaxTime(5)
    engine.makeInference()
    return {variable: engine.posterior(str(variable)).toarray() for variable in net}


def timed(function, *arguments, **keywords):
    """The processor's seconds and the answer, which is None for a refusal."""
    start, answer = time.process_time(), None
    with suppress(bnet.ModelError, gum.GumException):
        answer = function(*arguments, **keywords)
    return time.process_time() - start, answer


def joined(marginals, field="table"):
    return np.concatenate([getattr(each, field) for each in marginals.values()])


def show_errors(cases, seed):
    titles = "network", "memory", "loopy error", "error", "time", "sampled: error", "time"
    harness.print_header(*titles, "within 2", "ln P off by")
    errors, within = [], []
    for name, net, evidence in cases:
        exact, memory = exact_memory(net, evidence)
        log_probability = net.log_probability(evidence)

        def error(tables, exact=exact, evidence=evidence):
            if tables is None:
                return np.nan
            tables = {v: getattr(each, "table", each) for v, each in tables.items()}
            return np.mean([abs(tables[v] - exact[v].table).max() for v in exact.keys() - evidence])

        with bnet.limits(memory=max(memory / 16, 1)):
            seconds, found = timed(bnet.approximate, net, None, evidence, seed=seed)
            sampled_seconds, sampled = seconds, found
            with sampling_only():
                if found is not None and found[net.variables[0]].is_exact:
                    sampled_seconds, sampled = timed(
                        bnet.approximate, net, None, evidence, seed=seed
                    )
                _, total = timed(bnet.approximate_log_probability, net, evidence, 100_000, seed)
        errors.append([error(timed(loopy, net, evidence)[1]), error(found), error(sampled)])
        share = off = "refused"
        if sampled is not None:
            inside = abs(joined(sampled) - joined(exact)) <= 2 * joined(sampled, "standard_error")
            within.append(inside[abs(joined(exact) - 0.5) < 0.49])
            share = f"{within[-1].mean():.0%}"
        if total is not None:
            off = f"{total.value - log_probability:.3f} ± {total.standard_error:.3f}"
        peer, default, forced = (f"{each:.1e}" for each in errors[-1])
        times = harness.duration(seconds), harness.duration(sampled_seconds)
        allowed = bnet.budget.format_bytes(memory / 16)
        harness.print_row(name, allowed, peer, default, times[0], forced, times[1], share, off)
    peer, default, forced = (f"{each:.1e}" for each in np.nanmean(errors, axis=0))
    share = f"{np.concatenate(within).mean():.1%}"
    harness.print_row("mean", "", peer, default, "", forced, "", share, "")


def show_agreement(cases, seed):
    titles = "instance", "time", "samples", "effective", "largest standard error"
    harness.print_header(*titles, "largest difference", "within 2")
    for name, net, evidence in cases:
        runs = [timed(bnet.approximate, net, None, evidence, seed=seed + at) for at in range(2)]
        seconds, (one, other) = zip(*runs, strict=True)
        if one is None or other is None:
            harness.print_row(name, harness.duration(max(seconds)), "refused", "", "", "", "")
            continue
        errors, first = joined(one, "standard_error"), one[net.variables[0]]
        differences = abs(joined(one) - joined(other))
        inside = differences <= 2 * np.hypot(errors, joined(other, "standard_error"))
        harness.print_row(
            name,
            harness.duration(max(seconds)),
            f"{first.samples:,}",
            f"{first.effective_sample_size:,.0f}",
            f"{errors.max():.4f}",
            f"{differences.max():.4f}",
            f"{inside[abs(joined(one) - 0.5) < 0.49].mean():.0%}",
        )


def main():
    options = harness.arguments(__doc__, networks=LARGE, parts=["networks", "hard", "wide"])
    gum.setNumberOfThreads(1)
    bnet.warmup(bnet.example("asia"))
    with harness.one_thread():
        if "networks" in options.parts:
            show_errors(leaves_observed(options.networks, options.seed), options.seed)
        if "hard" in options.parts:
            show_errors(instances("hard"), options.seed)
        if "wide" in options.parts:
            show_agreement(instances("wide"), options.seed)


if __name__ == "__main__":
    main()
