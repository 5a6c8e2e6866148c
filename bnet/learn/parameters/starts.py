"""Where EM starts. No start has a zero, which EM could never leave, or a perfect fit."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bnet.labels import Name
from bnet.learn.parameters.estimation import estimate, table_node
from bnet.learn.parameters.families import Family
from bnet.learn.parameters.moments import FamilyMoments
from bnet.learn.parameters.statistics import Counts, Statistics
from bnet.model.gaussian import GaussianCPD
from bnet.model.node import Node

Marginals = Mapping[Name, Statistics]
"""The statistics of each observed variable on its own."""

_NUDGE = 0.01


def from_complete_rows(found: Statistics, marginals: Marginals) -> Node:
    """The fit to the rows in which a family is complete, with a few vague ones added."""
    family = found.family
    weight = marginals[family.variable].total / family.combinations
    return estimate(found + _vague(family, marginals, _NUDGE * weight))


def at_random(family: Family, marginals: Marginals, random: np.random.Generator) -> Node:
    """A node whose rows scatter around what the variable does overall."""
    vague = _vague(family, marginals, 1.0)
    if isinstance(vague, Counts):
        return table_node(Counts(family, vague.table * random.gamma(2, size=vague.table.shape)))
    stds = vague.roots.diagonal(axis1=1, axis2=2)
    means = vague.means + stds * random.standard_normal(stds.shape)
    links = np.triu(random.standard_normal(vague.roots.shape), 1) * stds[:, None] / 2
    return estimate(FamilyMoments(vague.weights, means, vague.roots + links, family))


def near(node: Any, family: Family, random: np.random.Generator) -> Node:
    """A node almost as it is given, but without zeros or exact symmetries."""
    if isinstance(node, GaussianCPD):
        return GaussianCPD(node.variable, node.intercepts, 1) if node.is_constant else node
    noise = random.gamma(2, size=node.rows.shape) / len(family.states)
    return table_node(Counts(family, node.rows + _NUDGE * noise))


def _vague(family: Family, marginals: Marginals, weight: float) -> Statistics:
    """For each combination, rows of this weight in which the members are independent."""
    size = family.combinations
    if family.kind != "gaussian":
        shares = np.full(len(family.states), 1 / len(family.states))
        if (own := marginals.get(family.variable)) is not None:
            shares = _NUDGE * shares + own.table[0] / own.total
        return Counts(family, np.tile(weight * shares, (size, 1)))
    members = (*family.continuous_parents, family.variable)
    alone: list[Any] = [
        estimate(marginals[name]) if name in marginals else GaussianCPD(name, 0, 1)
        for name in members
    ]
    means, stds = np.concatenate([node.parameters for node in alone]).T
    roots = np.tile(np.diag(stds) * np.sqrt(weight), (size, 1, 1))
    return FamilyMoments(np.full(size, weight), np.tile(means, (size, 1)), roots, family)
