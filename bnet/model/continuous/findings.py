"""Findings on a hybrid network, checked and sorted by the kind of their variable."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from bnet._jit import Floats
from bnet.model.continuous.system import GaussianSystem
from bnet.model.encoding import Encoding
from bnet.model.evidence import Findings, as_findings, sort_findings
from bnet.model.gaussian import checked_value
from bnet.model.multinomial import MultinomialCPD, log_orderings

Scope = tuple[int, ...]


class Sorted(NamedTuple):
    """Observed discrete states, other findings as log tables, and observed Gaussian values."""

    states: dict[int, int]
    log_tables: list[tuple[Sequence[int], Floats]]
    observed: dict[int, float]


def sort_hybrid(encoding: Encoding, system: GaussianSystem, findings: Findings | None) -> Sorted:
    """Sort findings of every kind."""
    found, discrete, positions = Sorted({}, [], {}), {}, system.positions
    for name, value in as_findings(encoding.nodes, findings).items():
        if name in positions:
            found.observed[positions[name]] = checked_value(name, value)
        elif isinstance(node := encoding.nodes.get(name), MultinomialCPD):
            found.log_tables.append((encoding.numbers(node.parents).tolist(), _logs(node, value)))
        else:
            discrete[name] = value
    if discrete:
        states, log_tables = sort_findings(encoding, discrete)
        found.states.update(states)
        found.log_tables.extend(log_tables)
    if any(found.observed.get(node, value) != value for node, value in system.constants.items()):
        found.log_tables.append(((), np.array([-inf])))
    return found


def _logs(node: MultinomialCPD, value: object) -> Floats:
    positions, counts = node.coded(value)
    return np.asarray(node.log_likelihood(counts[None], positions)[0] + log_orderings(counts))
