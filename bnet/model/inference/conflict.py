"""Explaining impossible evidence: a small set of findings that cannot hold together."""

from collections.abc import Callable
from math import inf
from typing import Any

from bnet.budget import current_limits, limits
from bnet.errors import ImpossibleEvidenceError, TooLargeError
from bnet.model.inference.evidence import Findings

# The search's budget. It counts work and not seconds, so the message is always the same.
_MOST_TRIALS = 120
_MOST_FINDINGS_TRIED = 500_000
_OPERATIONS_PER_TRIAL = 2e7
_SHOWN = 8


def impossible(
    findings: Findings | None, log_probability: Callable[[Findings], float]
) -> ImpossibleEvidenceError:
    """The error for findings of probability zero, which names those in conflict."""
    everything = [] if findings is None else list(findings.items())
    with limits(operations=min(current_limits().operations, _OPERATIONS_PER_TRIAL)):
        conflict = _shrink(everything, log_probability)
    named = ", ".join(f"{name}={finding!r}" for name, finding in conflict[:_SHOWN])
    if len(conflict) > _SHOWN:
        cause = f"{named} and {len(conflict) - _SHOWN:,} more findings cannot all hold"
    else:
        cause = f"{named} {'never happens' if len(conflict) == 1 else 'cannot hold together'}"
    return ImpossibleEvidenceError(
        f"The evidence is impossible: {cause} in this network. "
        "Check those findings, or the zeros in their tables."
    )


def _shrink(findings: list[Any], log_probability: Callable[[Findings], float]) -> list[Any]:
    """Delta debugging: drop ever smaller stretches of findings while the rest is impossible."""
    trials = tried = 0
    stretch = len(findings)
    while stretch > 1:
        stretch, start = (stretch + 1) // 2, 0
        while start < len(findings):
            rest = findings[:start] + findings[start + stretch :]
            trials, tried = trials + 1, tried + len(rest)
            if trials > _MOST_TRIALS or tried > _MOST_FINDINGS_TRIED:
                return findings
            try:
                still_impossible = log_probability(dict(rest)) == -inf
            except TooLargeError:
                still_impossible = False
            if still_impossible:
                findings = rest
            else:
                start += stretch
    return findings
