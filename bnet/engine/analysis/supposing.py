"""Evidence with something more supposed."""

from collections.abc import Sequence

import numpy as np

from bnet.engine.model import NO_TABLES, Evidence, Model, Tables


def supposing(model: Model, evidence: Evidence, variable: int, states: Sequence[int]) -> Evidence:
    """The evidence, and that a variable is in one of some states."""
    first = model.first_state[variable]
    if len(states) == 1 and variable not in model.owner[evidence.findings].tolist():
        findings = np.concatenate((evidence.findings, [first + states[0]]))
        return Evidence(findings, evidence.likelihoods, evidence.log_scale)
    logs = np.full(model.first_state[variable + 1] - first, -np.inf)
    logs[list(states)] = 0
    table = Tables(np.array([0, 1]), np.array([variable]), np.array([0, len(logs)]), logs)
    return with_likelihoods(evidence, table)


def with_likelihoods(evidence: Evidence, more: Tables) -> Evidence:
    """The evidence with more likelihoods, after those that it has."""
    if (old := evidence.likelihoods) is not NO_TABLES:
        more = Tables(
            np.concatenate((old.scope_start, more.scope_start[1:] + len(old.scope))),
            np.concatenate((old.scope, more.scope)),
            np.concatenate((old.value_start, more.value_start[1:] + len(old.values))),
            np.concatenate((old.values, more.values)),
        )
    return Evidence(evidence.findings, more, evidence.log_scale)
