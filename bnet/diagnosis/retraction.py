"""The target's posterior with each finding taken back in turn.

One query for each finding does that. With many findings there is a shorter way: enter each as a
table of weights. The probability of the evidence is linear in that table, so the sum of its
derivatives is the probability without the finding, and one pass for each state of the target
serves them all. But such findings no longer cut loops, so the cheaper of the two ways is taken.
A Gaussian finding is such a table unless it is linked to other Gaussian variables.
"""

from collections.abc import Iterable, Mapping, Sequence
from math import inf, log
from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Floats
from bnet.budget import current_limits
from bnet.diagnosis.target import Target, with_tables
from bnet.engine import costs
from bnet.engine.model import GRADIENT, NO_EVIDENCE, TOTAL, Evidence, pack_evidence
from bnet.labels import Name
from bnet.model.inference.queries import LogTable

_SMALLEST = 1e-200  # A posterior below this may have lost digits, or be no true zero.
_FEW = 16  # findings, for which comparing plans costs more than it saves


class Retracted(NamedTuple):
    """What the other findings say."""

    log_posterior: Floats
    log_conflict: float
    """ln P(finding) - ln P(finding | the others)."""
    log_alone: float
    """ln P(finding)."""


def log_posterior(
    target: Target, findings: Mapping[Name, Any], ruled_out: Sequence[int] = ()
) -> Floats:
    """The logarithm of the target's posterior, exact however small, given some known zeros."""
    inference = target.inference
    evidence = inference.evidence(findings)._replace(log_scale=0.0)
    posterior = inference.possible(inference.engine.marginal(evidence, target.number), findings)
    logs = np.log(np.maximum(posterior, _SMALLEST))
    logs[list(ruled_out)] = -inf
    if doubtful := np.flatnonzero((posterior < _SMALLEST) & (logs > -inf)).tolist():
        total = inference.engine.log_probability(evidence)
        for state in doubtful:
            logs[state] = inference.engine.log_probability(target.in_state(evidence, state)) - total
    return logs


def retract_each(
    target: Target, findings: Mapping[Name, Any], posterior: Floats
) -> dict[Name, Retracted]:
    """For each finding, what is left without it. `posterior` is in logarithms."""
    inference = target.inference
    ruled_out = np.flatnonzero(posterior == -inf).tolist()
    decisive = _decisive(target, findings, list(findings), ruled_out) if ruled_out else set()
    # Zero has no logarithm, so derivatives cannot tell how a state comes back from it.
    tables = _without(inference.own_tables(findings), decisive) if len(findings) > _FEW else {}
    found = _by_derivatives(target, findings, tables, posterior) if len(tables) > _FEW else {}
    total = inference.log_probability(findings)
    for name, finding in findings.items():
        if name not in found:
            others = _without(findings, [name])
            logs = log_posterior(target, others, () if name in decisive else ruled_out)
            alone = inference.log_probability({name: finding})
            found[name] = Retracted(logs, alone + inference.log_probability(others) - total, alone)
    return found


def _decisive(
    target: Target, findings: Mapping[Name, Any], suspects: list[Name], ruled_out: list[int]
) -> set[Name]:
    """The suspects that a state is ruled out by. They are few: halving finds them."""
    evidence = target.among(target.inference.evidence(_without(findings, suspects)), ruled_out)
    if target.inference.engine.log_probability(evidence) == -inf:
        return set()
    if len(suspects) <= 1:
        return set(suspects)
    halves = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
    return {name for half in halves for name in _decisive(target, findings, half, ruled_out)}


def _without(findings: Mapping[Name, Any], names: Iterable[Name]) -> dict[Name, Any]:
    others = dict(findings)
    for name in names:
        others.pop(name, None)
    return others


def _by_derivatives(
    target: Target, findings: Mapping[Name, Any], tables: dict[Name, LogTable], posterior: Floats
) -> dict[Name, Retracted]:
    """Retract many findings at once, given their tables, or none if that costs more."""
    inference, engine, names = target.inference, target.inference.engine, list(tables)
    # The engine's tables have been divided by their peaks.
    weights = pack_evidence(engine.model, {}, list(tables.values())).likelihoods
    starts = weights.value_start[:-1]
    peaks = np.maximum.reduceat(np.concatenate([logs for _, logs in tables.values()]), starts)
    rest = inference.evidence(_without(findings, names))
    evidence = with_tables(rest, weights)
    states = np.flatnonzero(posterior > -inf).tolist()
    if not _is_cheaper(target, evidence, inference.evidence(findings), len(names), len(states)):
        return {}

    ratios = np.full((len(names), len(posterior)), -inf)  # ln P(state, the others) - ln P(all)
    for state in states:
        gradient = inference.possible(
            engine.log_gradient(target.in_state(evidence, state))[1], findings
        )
        slopes = gradient.likelihoods[
            len(rest.likelihoods.values) : len(evidence.likelihoods.values)
        ]
        ratios[:, state] = posterior[state] + np.logaddexp.reduceat(slopes, starts)
    totals = np.logaddexp.reduce(ratios, axis=1)

    # The derivatives in tables of ones are the priors of their variables.
    ones = Evidence(NO_EVIDENCE.findings, weights._replace(values=np.zeros(len(weights.values))))
    priors = inference.possible(engine.log_gradient(ones)[1], None).likelihoods
    chances = np.logaddexp.reduceat(priors + weights.values, starts)
    rows = zip(
        ratios - totals[:, None],
        (chances + totals).tolist(),
        (chances + peaks).tolist(),
        strict=True,
    )
    return {
        name: Retracted(*row)
        for name, row, chance in zip(names, rows, chances.tolist(), strict=True)
        if chance > log(_SMALLEST)
    }


def _is_cheaper(
    target: Target, as_tables: Evidence, as_given: Evidence, findings: int, states: int
) -> bool:
    engine, limits = target.inference.engine, current_limits()
    asked = np.array([target.number])
    overhead = costs.QUESTION + costs.FINDING * findings
    together = engine.plan(as_tables, GRADIENT, asked).cost
    apart = engine.plan(as_given, TOTAL, asked).cost
    return (
        together.operations <= limits.operations
        and 8 * together.entries <= limits.memory
        and (states + 1) * (together.operations + overhead)
        < 2 * findings * (apart.operations + overhead)
    )
