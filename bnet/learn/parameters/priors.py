"""What is added to the data's statistics: pseudo-counts, or an old network's imagined rows."""

from collections.abc import Mapping, Sequence
from math import ulp
from typing import Any, NamedTuple

import numpy as np

from bnet.data.coded import CodedRows
from bnet.data.column import MISSING
from bnet.data.dataset import MOST_WEIGHT
from bnet.errors import ModelError, UnknownNameError
from bnet.labels import Name, plain
from bnet.learn.parameters.estimation import gaussian_node, table_node
from bnet.learn.parameters.families import Family
from bnet.learn.parameters.moments import FamilyMoments
from bnet.learn.parameters.rows import Rows
from bnet.learn.parameters.statistics import Counts, Statistics
from bnet.model.gaussian import GaussianCPD
from bnet.model.network import BayesianNetwork
from bnet.model.node import Node

Alpha = float | Mapping[Name, float]


class Prior(NamedTuple):
    """For some variables a count to add to each cell, or statistics and the node that gave them."""

    alphas: Mapping[Name, float]
    statistics: Mapping[Name, Statistics]
    old: BayesianNetwork | None = None

    def joined(self, found: Statistics) -> Statistics:
        """Some statistics with the old network's."""
        name = found.family.variable
        return found + self.statistics[name] if name in self.statistics else found

    def node(self, found: Statistics, floor: float | None = None) -> Node:
        """The most probable node, given some statistics. Rows that nothing bears on stay."""
        name = found.family.variable
        old = None if self.old is None else self.old[name]
        if isinstance(found, FamilyMoments):
            return gaussian_node(
                self.joined(found), floor=floor, unseen=None if old is None else old.parameters
            )
        unseen = None if old is None else old.rows
        return table_node(self.joined(found), self.alphas.get(name, 0.0), unseen)

    def log_density(self, node: Any) -> float:
        """What the prior adds to EM's objective for a node."""
        if node.variable in self.statistics:
            return log_likelihood_of(self.statistics[node.variable], node)
        alpha = self.alphas.get(node.variable)
        # A tiny alpha leaves probabilities that round to zero.
        return alpha * float(np.log(np.maximum(node.rows, ulp(0))).sum()) if alpha else 0.0


def log_likelihood_of(found: Statistics, node: Any) -> float:
    """The log likelihood of the rows behind some statistics, under their family's node."""
    return float(
        found.log_likelihood(node.parameters if isinstance(node, GaussianCPD) else node.rows)
    )


def pseudo_counts(
    families: Sequence[Family], variables: Sequence[Name], alpha: Alpha, sample_size: float | None
) -> Prior:
    """Lidstone's prior, or BDeu if there is an equivalent sample size."""
    tables = [family for family in families if family.kind != "gaussian"]
    if sample_size is not None:
        if isinstance(alpha, Mapping) or alpha != 1:
            raise ModelError("Pass alpha or equivalent_sample_size, not both.")
        size = checked_amount(sample_size, "equivalent_sample_size")
        return Prior({f.variable: size / (f.combinations * len(f.states)) for f in tables}, {})
    if not isinstance(alpha, Mapping):
        return Prior(
            dict.fromkeys((f.variable for f in tables), checked_amount(alpha, "alpha")), {}
        )
    for name in alpha.keys() - set(variables):
        raise UnknownNameError.among(name, variables, "a variable of the model")
    return Prior(
        {f.variable: checked_amount(alpha.get(f.variable, 1), "alpha") for f in tables}, {}
    )


def imagined_rows(families: Sequence[Family], net: BayesianNetwork, rows: float) -> Prior:
    """The statistics to expect of so many rows from a network: those of one row of gaps."""
    rows = checked_amount(rows, "prior_rows")
    discrete = tuple(family.variable for family in families if family.kind == "categorical")
    continuous = tuple(family.variable for family in families if family.kind == "gaussian")
    codes, values = np.full((len(discrete), 1), MISSING), np.full((1, len(continuous)), np.nan)
    gaps = Rows(CodedRows(discrete, codes, continuous, values), np.array([rows]))
    others = [family for family in families if family.kind != "multinomial"]
    statistics = gaps.expected(others, net).statistics if others else {}
    for family in families:
        if family.kind == "multinomial":
            node = net[family.variable]
            shares = net.query(node.parents).table.reshape(-1, 1) if node.parents else 1.0
            statistics[node.variable] = Counts(
                family, rows * node.length * shares * node.rows, rows
            )
    return Prior({}, statistics, net)


def checked_amount(amount: Any, what: str) -> float:
    """A number that is not negative, nor so large that sums with it overflow."""
    if not (isinstance(plain(amount), int | float) and 0 <= plain(amount) <= MOST_WEIGHT):
        raise ModelError(
            f"{what} must be a finite number, from 0 to {MOST_WEIGHT:g}, not {amount!r}."
        )
    return float(amount)
