"""What is added to the data's statistics: pseudo-counts, or an old network's imagined rows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bnet.data.dataset import MOST_WEIGHT, Dataset
from bnet.data.kinds import Domain
from bnet.data.schema import Schema
from bnet.errors import ModelError, UnknownNameError
from bnet.labels import Name, plain
from bnet.learn.parameters.estimators import ESTIMATORS
from bnet.learn.parameters.families import Family
from bnet.learn.parameters.rows import Rows
from bnet.learn.parameters.statistics import Smoothing, Statistics
from bnet.model.network import BayesianNetwork
from bnet.model.node import Node
from bnet.model.stack import Stack

Alpha = float | Mapping[Name, float | None] | None

_GAP = np.full((1, 1), np.nan)


class Prior(NamedTuple):
    """For each variable a count to add to each cell, or its statistics in an `old` network."""

    alphas: Mapping[Name, Any]
    """A number, a table of them, or None until the data has `chosen` one."""
    statistics: Mapping[Name, Statistics]
    old: BayesianNetwork | None = None

    def left_open(self, names: Iterable[Name]) -> list[Name]:
        """Those of some variables whose `alphas` are yet to be chosen."""
        return [name for name in names if self.alphas.get(name, 0) is None]

    def with_alphas(self, alphas: Mapping[Name, Any]) -> "Prior":
        """This prior, with other `alphas` for some variables."""
        return self._replace(alphas={**self.alphas, **alphas})

    def chosen(self, found: Mapping[Name, Statistics]) -> "Prior":
        """This prior, with what was `left_open` chosen to suit some statistics."""
        return self.with_alphas({v: found[v].default_alpha() for v in self.left_open(found)})

    def node(self, found: Statistics, floor: Any = None, last: Node | None = None) -> Node:
        """The most probable node, given some statistics. See `Smoothing` for the other two."""
        name = found.family.variable
        if self.old is None:
            return found.node(Smoothing(self.alphas[name], floor=floor, last=last))
        smoothing = Smoothing(floor=floor, unseen=self.old[name], last=last)
        return (found + self.statistics[name]).node(smoothing)

    def estimate(self, found: Statistics) -> Node | Stack:
        """The `node`, or the stack of several siblings."""
        if len(found.family.variables) == 1:
            return self.node(found)
        return found.stack(Smoothing(self.alphas[found.family.variable]))

    def log_density(self, family: Family, estimate: Any) -> float:
        """What the prior adds to the objective for a family's node or stack."""
        if self.old is None:
            return ESTIMATORS[family.kind].log_prior(estimate, self.alphas[family.variable])
        return self.statistics[family.variable].log_likelihood(estimate)


def pseudo_counts(
    families: Sequence[Family], variables: Sequence[Name], alpha: Alpha, sample_size: float | None
) -> Prior:
    """Lidstone's prior, BDeu if there is an equivalent sample size, or else one left open."""
    if sample_size is not None:
        if isinstance(alpha, Mapping) or alpha not in (None, 1):
            raise ModelError("Pass alpha or equivalent_sample_size, not both.")
        size = checked_amount(sample_size, "equivalent_sample_size")
        return Prior({f.variable: size / (f.combinations * (f.width or 1)) for f in families}, {})
    if not isinstance(alpha, Mapping):
        return Prior(dict.fromkeys(variables, _checked_alpha(alpha)), {})
    for name in alpha.keys() - set(variables):
        raise UnknownNameError.among(name, variables, "a variable of the model")
    return Prior({name: _checked_alpha(alpha.get(name, 1)) for name in variables}, {})


def _checked_alpha(alpha: Any) -> float | None:
    return None if alpha is None else checked_amount(alpha, "alpha")


def imagined_rows(
    families: Sequence[Family], domains: Mapping[Name, Domain], net: BayesianNetwork, rows: float
) -> Prior:
    """The statistics to expect of so many rows from a network: those of one row of gaps."""
    rows = checked_amount(rows, "prior_rows")
    positions = {family.variable: 0 for family in families}
    gaps = Schema(domains, positions=positions, missing="unobserved").read(Dataset(_GAP))
    expected = Rows(gaps, np.array([rows])).expected(families, net).statistics if families else {}
    return Prior({}, {name: each.imagined(net, rows) for name, each in expected.items()}, net)


def checked_amount(amount: Any, what: str) -> float:
    """A number that is not negative, nor so large that sums with it overflow."""
    if not (isinstance(plain(amount), int | float) and 0 <= plain(amount) <= MOST_WEIGHT):
        raise ModelError(
            f"{what} must be a finite number, from 0 to {MOST_WEIGHT:g}, not {amount!r}."
        )
    return float(amount)
