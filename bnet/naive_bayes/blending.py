"""Stars and tree-augmented networks in which the class's effect on each feature is weighted.

Features that repeat each other make naive Bayes far too sure. So each feature's node is a blend of
two fitted ones, with and without the class as a parent. As the class is a parent of all, the
features' log likelihoods add up, and one feature's weight can be tried on held-out rows by a sum.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from bnet.arrays import Floats, Ints
from bnet.data.column import Column
from bnet.data.counting import combinations
from bnet.data.kinds import Domain
from bnet.labels import Name
from bnet.learn.parameters.estimators import ESTIMATORS
from bnet.learn.parameters.families import family_of
from bnet.learn.parameters.statistics import Smoothing
from bnet.model.gaussian import GaussianCPD
from bnet.model.node import Node

Columns = Mapping[Name, Column]

WEIGHTS = (1.0, 0.75, 0.5, 0.25)
_SWEEPS = 4
_EDGE_COST = 1.5  # in the total log loss


class Link(NamedTuple):
    """A feature's `parents` other than the class, and the `weight` of the class's effect on it."""

    parents: tuple[Name, ...]
    weight: float

    @property
    def cost(self) -> float:
        """What it must gain on the held-out rows, because the best of many is partly luck."""
        return _EDGE_COST * (self.weight + len(self.parents) / 2)


class Fold(NamedTuple):
    """Some rows to fit to, and others to judge by."""

    train: Columns
    held: Columns


def estimated(name: Name, parents: Sequence[Name], columns: Columns) -> Node:
    """A node from the rows in which its family is complete, under the default prior."""
    domains = {each: Domain(columns[each].kind, columns[each].states) for each in (*parents, name)}
    family = family_of(name, parents, domains)
    found = ESTIMATORS[family.kind].of_columns(family, columns, None)
    return found.node(Smoothing(found.default_alpha()))


def linked(name: Name, links: Sequence[Link], target: Name, columns: Columns) -> list[Node]:
    """The node of a feature for each of some links."""
    fitted = {
        parents: [estimated(name, each, columns) for each in ((target, *parents), parents)]
        for parents in {link.parents for link in links}
    }
    nodes = []
    for parents, weight in links:
        full, classless = pair = fitted[parents]
        estimator = ESTIMATORS["categorical" if columns[name].is_discrete else "gaussian"]
        blend = estimator.blended(pair, [weight, 1 - weight]) if 0 < weight < 1 else None
        nodes.append(blend or (full if weight else classless))
    return nodes


class Evidence:
    """For each feature and each of its `links`, the log likelihoods of held-out rows by class."""

    def __init__(self, links: Mapping[Name, Sequence[Link]], target: Name, folds: Sequence[Fold]):
        self._links = links
        self._truth = np.concatenate([fold.held[target].values for fold in folds])
        priors = [np.log(estimated(target, (), fold.train).rows) for fold in folds]  # type: ignore[attr-defined]
        self._prior = np.repeat(priors, [len(fold.held[target]) for fold in folds], axis=0)[:, 0].T
        self._logs = {
            name: np.concatenate([_log_tables(name, own, target, fold) for fold in folds], axis=-1)
            for name, own in links.items()
        }

    def best(self, may_have_parents: bool) -> tuple[dict[Name, Link], float]:
        """The links that predict best, by coordinate descent. Their mean log loss and cost."""
        allowed = {
            name: np.flatnonzero([may_have_parents or not link.parents for link in links])
            for name, links in self._links.items()
        }
        costs = {name: np.array([link.cost for link in own]) for name, own in self._links.items()}
        chosen = dict.fromkeys(allowed, 0)
        total = self._prior + sum(logs[0] for logs in self._logs.values())
        changes = 0
        for _ in range(_SWEEPS):
            before = changes
            for name, options in allowed.items():
                logs = self._logs[name]
                rest = total - logs[chosen[name]]
                losses = log_losses(rest + logs[options], self._truth) + costs[name][options]
                best = int(options[losses.argmin()])
                changes += best != chosen[name]
                chosen[name], total = best, rest + logs[best]
            if changes == before:
                break
        links = {name: self._links[name][at] for name, at in chosen.items()}
        loss = float(log_losses(total, self._truth)) + sum(link.cost for link in links.values())
        return links, loss / len(self._truth)


def log_losses(log_joints: Floats, truth: Ints) -> Any:
    """The total log loss of ... x classes x rows."""
    own = log_joints[..., truth, np.arange(len(truth))]
    return (logsumexp(log_joints, axis=-2) - own).sum(axis=-1)


def _log_tables(name: Name, links: Sequence[Link], target: Name, fold: Fold) -> Floats:
    """Links x classes x rows. Where a parent has a gap, the feature goes by the class alone."""
    nodes, held = linked(name, links, target, fold.train), fold.held
    tables = np.zeros((len(links), len(held[target].states), len(held[target])))
    for table, link, node in zip(tables, links, nodes, strict=True):
        if link.weight:
            table[:] = _log_table(node, held)
        for parent in link.parents:
            gaps = ~held[parent].observed()
            table[:, gaps] = tables[links.index(Link((), link.weight))][:, gaps]
    return tables


def _log_table(node: Any, held: Columns) -> Floats:
    """Classes x rows, for a node whose first parent is the class."""
    own, (target, *others) = held[node.variable], node.discrete_parents
    classes, rows = len(held[target].states), np.arange(len(own))
    places = combinations([held[parent] for parent in others], len(own))
    if isinstance(node, GaussianCPD):
        given = [held[parent].values for parent in node.continuous_parents]
        logs = node.log_likelihood(own.values, np.transpose(given) if given else None)
        return logs.reshape(len(own), classes, -1)[rows, :, places].T
    logs = np.log(node.rows).reshape(classes, -1, len(own.states))[:, places, own.values]
    return np.where(own.observed(), logs, 0.0)
