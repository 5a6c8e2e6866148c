"""Findings on a hybrid network, checked and sorted by the kind of their variable."""

from math import inf
from typing import NamedTuple

import numpy as np

from bnet.engine.gaussian.density import LOG_ROOT_TWO_PI
from bnet.model.gaussian import GaussianCPD, checked_value
from bnet.model.inference.encoding import Encoding
from bnet.model.inference.evidence import Findings, as_findings, sort_findings
from bnet.model.inference.gaussian.plan import GaussianSystem
from bnet.model.inference.queries import LogTable
from bnet.model.multinomial import MultinomialCPD, log_orderings

Scope = tuple[int, ...]


class Sorted(NamedTuple):
    """Observed discrete states, other findings as log tables, and observed Gaussian values."""

    states: dict[int, int]
    log_tables: list[LogTable]
    observed: dict[int, float]


def sort_hybrid(encoding: Encoding, system: GaussianSystem, findings: Findings | None) -> Sorted:
    """Sort findings of every kind."""
    found, discrete, positions = Sorted({}, [], {}), {}, system.positions
    for name, value in as_findings(encoding.nodes, findings).items():
        if name in positions:
            found.observed[positions[name]] = checked_value(name, value)
        elif isinstance(node := encoding.nodes.get(name), MultinomialCPD):
            found.log_tables.append(count_table(encoding, node, value))
        else:
            discrete[name] = value
    if discrete:
        states, log_tables = sort_findings(encoding, discrete)
        found.states.update(states)
        found.log_tables.extend(log_tables)
    if any(found.observed.get(node, value) != value for node, value in system.constants.items()):
        found.log_tables.append(((), np.array([-inf])))
    return found


def count_table(encoding: Encoding, node: MultinomialCPD, value: object) -> LogTable:
    """The probability of some counts, for each combination of the node's parents."""
    positions, counts = node.coded(value)
    logs = node.log_likelihood(counts[None], positions)[0] + log_orderings(counts)
    return [encoding.index[parent] for parent in node.parents], logs


def density_table(encoding: Encoding, node: GaussianCPD, value: float) -> LogTable:
    """The density of a value, for each combination of the node's parents, which are discrete."""
    with np.errstate(over="ignore"):
        misfits = ((value - node.intercepts) / node.stds) ** 2
    logs = -0.5 * misfits - np.log(node.stds) - LOG_ROOT_TWO_PI
    return [encoding.index[parent] for parent in node.parents], logs
