"""The target's posterior with each finding taken back in turn."""

from collections.abc import Iterable, Mapping
from math import inf
from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.diagnosis.target import Target
from bnet.labels import Name
from bnet.model.inference.interface import Case, Retracted


def retract_each(target: Target, case: Case, log_posterior: Floats) -> dict[Name, Retracted]:
    """For each finding, what is left without it: by fast retraction, or else by a query."""
    net, findings = target.net, case.findings
    ruled_out = np.flatnonzero(log_posterior == -inf).tolist()
    decisive = _decisive(target, findings, list(findings), ruled_out) if ruled_out else set()
    # Zero has no logarithm, so derivatives cannot tell how a state comes back from it.
    found = case.retracted(list(_without(findings, decisive)), target.number, log_posterior)
    total = net.log_probability(findings)
    for name, finding in findings.items():
        if name not in found:
            others, zeros = _without(findings, [name]), () if name in decisive else ruled_out
            logs = Case.of(net, others).log_posterior(target.number, zeros)
            alone = net.log_probability({name: finding})
            found[name] = Retracted(logs, alone + net.log_probability(others) - total, alone)
    return found


def _decisive(
    target: Target, findings: Mapping[Name, Any], suspects: list[Name], ruled_out: list[int]
) -> set[Name]:
    """The suspects without which a ruled-out state is possible, found by bisection."""
    case = Case.of(target.net, _without(findings, suspects))
    if not case.supposing(target.number, ruled_out).is_possible():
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
