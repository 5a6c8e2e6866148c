"""`bnet.fit` over time: the ordinary estimator and EM, on statistics that are tied."""

from collections.abc import Iterable, Mapping
from typing import Any

from bnet.data.dataset import Dataset, Kinds, as_dataset
from bnet.data.kinds import Domain
from bnet.data.schema import Schema
from bnet.errors import DataError, ModelError, listing
from bnet.graph.dag import DAG
from bnet.labels import Name
from bnet.learn.fitted import FittedNetwork, LearnedDAG, Report
from bnet.learn.kinds import as_learned, binned_for
from bnet.learn.parameters.em import Effort, solve
from bnet.learn.parameters.estimators import check_estimator
from bnet.learn.parameters.families import family_of
from bnet.learn.parameters.fitting import declared_beside_dag, known_names
from bnet.learn.parameters.measuring import measured
from bnet.learn.parameters.priors import Alpha, pseudo_counts
from bnet.learn.parameters.problem import Problem
from bnet.learn.parameters.rows import Reading, read
from bnet.model.described import description
from bnet.model.network import BayesianNetwork, refuse_kinds
from bnet.model.node import Node
from bnet.model.stack import Stack
from bnet.temporal.clock import Clock
from bnet.temporal.network import TemporalNetwork
from bnet.temporal.sequences import Sequences
from bnet.temporal.template import Lagged, Template
from bnet.temporal.tied import TiedRows, blank, renamed

_LEAST_GAIN = 1e-5  # in the log likelihood of all rows together


class FittedTemporalNetwork(TemporalNetwork):
    """An ordinary `TemporalNetwork`, with the report that a `FittedNetwork` has."""

    def __init__(self, *, report: Iterable[Any], **arguments: Any) -> None:
        super().__init__(**arguments)
        self.log_likelihoods, self.objectives, self.converged = report
        self.iterations = len(self.objectives) - 1

    def __getstate__(self) -> dict[str, Any]:
        report = self.log_likelihoods, self.objectives, self.converged
        return super().__getstate__() | {"report": report}


class _Flat(Problem):
    """The problem of `TiedRows`, whose roots are not fitted."""

    def parents(self) -> set[Name]:
        rows: Any = self.source
        with_children = {rows.stands_for[root.variable].variable for root in rows.roots}
        return {name for name, each in rows.stands_for.items() if each.variable in with_children}

    def network(self, parts: Iterable[Node | Stack], report: Report | None = None) -> FittedNetwork:
        rows: Any = self.source
        return FittedNetwork([*rows.roots, *rows.unfitted, *parts], report)


def fit_over_time(
    model: Any,
    frame: Any,
    effort: Effort,
    prior: tuple[Alpha, float | None],
    clock: tuple[Any, ...],
    *,
    hidden: Any,
    fixed: tuple[Name, ...],
    constant: tuple[Name, ...] | None,
    kinds: Kinds,
    columns: Any,
    **options: Any,
) -> FittedTemporalNetwork:
    """What `bnet.fit` gives for a temporal network, or for a DAG with `Previous` parents."""
    given = model if isinstance(model, TemporalNetwork) else None
    if given is not None:
        declared = _declared_by(given, hidden, fixed, constant, kinds)
    elif isinstance(model, BayesianNetwork) or fixed:
        raise ModelError("Over time, fit takes a TemporalNetwork, or a DAG without fixed=.")
    else:
        by_text = {str(name): name for name in model.nodes}
        lagged = {name: Lagged.of(name, by_text) for name in model.nodes}
        if effects := [name for name in model.nodes if lagged[name].lag and model.parents(name)]:
            raise ModelError(f"No edge may lead into an earlier slice, as to {listing(effects)}.")
        found, kinds = declared_beside_dag(model, hidden, kinds)
        declared = {variable: found.get(variable) for variable, _ in lagged.values()}
    data, clock = as_dataset(frame, kinds), Clock(*clock)
    sequences = Sequences(data, clock)
    schema = Schema(declared, columns=clock.others(data, columns, declared), **options)
    reading = Reading(schema, known_names(hidden, declared), None, None)
    if given is None:
        data = _with_kinds(model, lagged, data, reading)
    rows, schema = read(data, reading)
    domains = measured(data, reading, schema.domains, fixed)
    if empty := [v for v, column in rows.data.columns.items() if not column.observed().any()]:
        raise DataError(
            f"No row has a value for {listing(empty)}. Check how the frame was read, or name the "
            "variables that are never observed in hidden=."
        )
    if given is None:
        if constant is None:
            constant = _constants(model, lagged, sequences, schema.positions(data, reading.hidden))
        template = _shaped(model, lagged, domains, known_names(constant, domains))
    else:
        template = given._template
    source = TiedRows(template, sequences, rows.data, domains)
    flat = _solved(source, given is not None, reading.hidden, fixed, prior, effort)
    details = {} if given is None else {**description(given), "slices": given.slices}
    # A hidden table that was held fixed is the user's own knowledge, unless it was fitted before.
    unseen = reading.hidden.difference(fixed).union(given.hidden & {*fixed} if given else ())
    report = flat.log_likelihoods, flat.objectives, flat.converged
    return FittedTemporalNetwork(report=report, hidden=unseen, **source.nodes_of(flat), **details)


def _declared_by(
    model: TemporalNetwork, hidden: Any, fixed: tuple[Name, ...], constant: Any, kinds: Kinds
) -> dict[Name, Domain | None]:
    refuse_kinds(kinds)
    if isinstance(hidden, Mapping) or constant:
        raise ModelError(
            "A temporal network declares its own states and constants, so it takes no constant=, "
            "and only names in hidden=. To choose them anew, fit its .dag."
        )
    if model.last:
        raise ModelError("Nodes in last= belong to no row, so they cannot be fitted. Remove them.")
    kept = known_names(fixed, dict.fromkeys(model))
    for node in model.nodes:
        if node.variable not in kept:
            check_estimator(node)
    return {variable: model[variable].domain for variable in model}


def _with_kinds(dag: DAG, lagged: dict[Name, Lagged], data: Dataset, reading: Reading) -> Dataset:
    """Bins for a variable in one slice are bins in all, which may call for more."""
    own, domains = reading.schema.positions(data, reading.hidden), reading.schema.domains
    positions = {name: own[v] for name, (v, _) in lagged.items() if v in own}
    hidden = {name: domains[v] for name, (v, _) in lagged.items() if domains[v]}
    data, before = as_learned(dag, data, own), None
    while before != (before := list(map(data.kind_at, own.values()))):
        data = binned_for(dag, data, positions, hidden)
    return data


def _constants(
    dag: DAG, lagged: dict[Name, Lagged], sequences: Sequences, positions: dict[Name, int]
) -> tuple[Name, ...]:
    """Those that the DAG was learned with, or else those that both it and the data allow."""
    if isinstance(dag, LearnedDAG):
        return dag.constant
    found: list[Name] = []
    candidates = positions.keys() - {variable for variable, lag in lagged.values() if lag}
    for name in filter(candidates.__contains__, dag.topological_order):
        if set(dag.parents(name)).issubset(found) and sequences.never_changes(positions[name]):
            found.append(name)
    return tuple(found)


def _shaped(
    dag: DAG, lagged: dict[Name, Lagged], domains: dict[Name, Domain], constant: frozenset[Name]
) -> Template:
    """Blank nodes. An early slice has those of a variable's parents that exist by then."""
    every = domains | {name: domains[variable] for name, (variable, _) in lagged.items()}
    nodes: dict[str, list[Node]] = {"first": [], "step": [], "constant": [], "last": []}
    for name in domains:
        parents = dag.parents(name) if name in lagged else ()
        for depth in sorted({0, *(lagged[parent].lag for parent in parents)})[:-1]:
            existing = [parent for parent in parents if lagged[parent].lag <= depth]
            nodes["first"].append(blank(name, existing, every))
        nodes["constant" if name in constant else "step"].append(blank(name, parents, every))
    return Template(**nodes)


def _solved(
    source: TiedRows,
    is_given: bool,
    hidden: frozenset[Name],
    fixed: tuple[Name, ...],
    smoothing: tuple[Alpha, float | None],
    effort: Effort,
) -> FittedNetwork:
    """The flat network, fitted. Nodes that are fixed or have too few rows stay out of it."""
    own = {name: each.node for name, each in source.tied.items()}
    flat = {name: renamed(node, name) for name, node in own.items()}
    alpha, sample_size = smoothing
    kept = {name: flat[name] for name, node in own.items() if node.variable in fixed}
    kept = kept if alpha == 0 else source.scarce() | kept
    source.unfitted = list(kept.values())
    families = [family_of(n, own[n].parents, source.domains) for n in own if n not in kept]
    if isinstance(alpha, Mapping):
        known_names(list(alpha), {node.variable: None for node in own.values()})
        alpha = {name: alpha.get(node.variable, 1) for name, node in own.items()}
    prior = pseudo_counts(families, list(source.domains), alpha, sample_size)
    unseen = frozenset(name for name, each in source.columns.items() if not each.observed().any())
    given = BayesianNetwork([*source.roots, *flat.values()]) if is_given else None
    effort = effort if hidden else effort._replace(restarts=1)
    # EM shrinks a hidden start onto its few values, but crawls if that is held still. So it is
    # widened afterwards, and the last slow stretch of its shrinking is not waited for.
    shrinking = dict(source.scarce_starts(are_hidden=True)).keys() - kept
    if shrinking and effort.tolerance and smoothing[0] != 0:
        least = _LEAST_GAIN / source.observed([]).weight
        effort = effort._replace(tolerance=max(effort.tolerance, least))
    net = solve(_Flat(source, source.domains, families, unseen, prior, given), effort)
    starts = {} if smoothing[0] == 0 else source.scarce(net)
    if not (widened := [node for name, node in starts.items() if name not in kept]):
        return net
    final = net.replace(*widened)
    logs = *net.log_likelihoods[:-1], source.scored(final).log_likelihood
    return FittedNetwork(final.nodes, Report(logs, net.objectives, net.converged))
