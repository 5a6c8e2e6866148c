"""Evidence with something more supposed."""

from collections.abc import Sequence

import numpy as np

from bnet.arrays import Floats
from bnet.engine.engine import Engine
from bnet.engine.model import NO_TABLES, Evidence, Model, Tables, logarithms

_SURE = 1e-50  # If the total is TRUSTED, no posterior above this has underflowed.


def log_posterior(
    engine: Engine, evidence: Evidence, target: int, ruled_out: Sequence[int] = ()
) -> Floats | None:
    """The logarithm of a posterior, exact however small. `ruled_out` states are known zeros."""
    if (posterior := engine.marginal(evidence, target)) is None:
        return None
    if posterior.min() > _SURE:
        return np.log(posterior)
    logs = logarithms(posterior)
    if doubtful := sorted({*np.flatnonzero(posterior <= _SURE).tolist()} - {*ruled_out}):
        evidence = evidence._replace(log_scale=0.0)
        total = engine.log_probability(evidence)
        for state in doubtful:
            supposed = supposing(engine.model, evidence, target, [state])
            logs[state] = engine.log_probability(supposed) - total
    return logs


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
