"""Fast retraction: a posterior with each of many findings taken back in turn.

Each finding is entered as a likelihood table. P(evidence) is linear in that table, so the sum of
its derivatives there is the probability of the other findings (Darwiche's differential approach).
One backward pass for each state of the target then serves every finding. But a likelihood does not
cut loops as an observed state does, so this is done only where it beats a query for each finding.
"""

from collections.abc import Sequence
from math import inf, log
from typing import NamedTuple

import numpy as np

from bnet.arrays import Floats
from bnet.budget import current_limits
from bnet.engine import costs
from bnet.engine.analysis.supposing import supposing, with_likelihoods
from bnet.engine.engine import Engine
from bnet.engine.model import GRADIENT, NO_EVIDENCE, TOTAL, Evidence, Tables, pack_evidence

LogTables = Sequence[tuple[Sequence[int], Floats]]

_SMALLEST = 1e-200  # A probability below this may have lost digits, or be no true zero.


class Retracted(NamedTuple):
    """What is left when one finding is taken back."""

    log_posterior: Floats
    """The target's, given the other findings."""
    log_conflict: float
    """ln P(finding) - ln P(finding | the others)."""
    log_alone: float
    """ln P(finding)."""


def retract(
    engine: Engine,
    evidence: Evidence,
    rest: Evidence | None,
    tables: LogTables,
    alone: LogTables,
    target: int,
    posterior: Floats,
) -> dict[int, Retracted]:
    """Take back some findings, by position. Any left out are better done by a query.

    `tables` are their likelihoods given the other findings, and `alone` those given none. The
    `evidence` is possible, and says the same as `rest` and `tables` together. Without a `rest`, the
    tables are divided out of it. The tables and the target's `posterior` are in logarithms.
    """
    likelihoods, peaks = _packed(engine, tables)
    if rest is None:
        inverses, _ = _packed(engine, [(scope, -logs) for scope, logs in tables])
        rest = with_likelihoods(evidence, inverses)
    as_tables = with_likelihoods(rest, likelihoods)
    states = np.flatnonzero(posterior > -inf).tolist()
    if not _is_cheaper(engine, target, as_tables, evidence, len(tables), len(states)):
        return {}

    ratios = np.full((len(tables), len(posterior)), -inf)  # ln P(state, the others) - ln P(all)
    for state in states:
        slopes = _log_slopes(engine, supposing(engine.model, as_tables, target, [state]))
        own = slopes[len(rest.likelihoods.values) : len(as_tables.likelihoods.values)]
        sums = np.logaddexp.reduceat(own, likelihoods.value_start[:-1])
        ratios[:, state] = posterior[state] + sums
    totals = np.logaddexp.reduce(ratios, axis=1)

    # The derivatives in tables of ones are the priors of their variables.
    lone, lone_peaks = (likelihoods, peaks) if alone is tables else _packed(engine, alone)
    ones = lone._replace(values=np.zeros(len(lone.values)))
    priors = _log_slopes(engine, Evidence(NO_EVIDENCE.findings, ones))
    chances = np.logaddexp.reduceat(priors + lone.values, lone.value_start[:-1])
    posteriors, conflicts = ratios - totals[:, None], chances + totals + (lone_peaks - peaks)
    found = map(Retracted, posteriors, conflicts.tolist(), (chances + lone_peaks).tolist())
    return {at: each for at, each in enumerate(found) if chances[at] > log(_SMALLEST)}


def _packed(engine: Engine, tables: LogTables) -> tuple[Tables, Floats]:
    """The tables, each divided by its largest entry, and the logarithms of those entries."""
    packed = pack_evidence(engine.model, {}, tables).likelihoods
    entries = np.concatenate([logs for _, logs in tables])
    return packed, np.maximum.reduceat(entries, packed.value_start[:-1])


def _log_slopes(engine: Engine, evidence: Evidence) -> Floats:
    _, gradient = engine.log_gradient(evidence)
    assert gradient is not None
    return gradient.likelihoods


def _is_cheaper(
    engine: Engine, target: int, as_tables: Evidence, as_given: Evidence, findings: int, states: int
) -> bool:
    limits, asked = current_limits(), np.array([target])
    overhead = costs.QUESTION + costs.FINDING * findings
    together = engine.plan(as_tables, GRADIENT, asked).cost
    apart = engine.plan(as_given, TOTAL, asked).cost
    return (
        together.operations <= limits.operations
        and 8 * together.entries <= limits.memory
        and (states + 1) * (together.operations + overhead)
        < 2 * findings * (apart.operations + overhead)
    )
