"""Stars and tree-augmented networks in which the class's effect on each feature is weighted.

Features that repeat each other make naive Bayes far too sure. So each feature's node is a blend of
two fitted ones, with and without the class as a parent. As the class is a parent of all, the
features' log likelihoods add up, and one feature's weight can be tried on held-out rows by a sum.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Codes, Floats
from bnet.data.column import Column
from bnet.data.counting import combinations
from bnet.data.kinds import Domain
from bnet.labels import Name
from bnet.learn.parameters.estimators import ESTIMATORS
from bnet.learn.parameters.families import family_of
from bnet.learn.parameters.statistics import Smoothing
from bnet.model.gaussian import GaussianCPD
from bnet.model.network import BayesianNetwork
from bnet.model.node import Node
from bnet.naive_bayes.folds import Cases, Fold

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


def links_from(parents: Iterable[Name]) -> list[Link]:
    """Those to try for a feature that may have one of some parents. The first is naive Bayes's."""
    alone = [Link((), weight) for weight in (*WEIGHTS, 0.0)]
    return alone + [Link((parent,), weight) for parent in parents for weight in WEIGHTS]


def blended_network(links: Mapping[Name, Link], cases: Cases) -> BayesianNetwork:
    """The network with a link for each feature."""
    features = (_nodes(name, [link], cases)[0] for name, link in links.items())
    return BayesianNetwork([_estimated(cases.target, (), cases), *features])


class Votes:
    """For each feature and each of its `links`, the log likelihoods of held-out rows by class."""

    def __init__(self, links: Mapping[Name, Sequence[Link]], folds: Sequence[Fold]) -> None:
        self._links = links
        self._truth = np.concatenate([held.classes.values for _, held in folds])
        self._weights = np.concatenate([held.weights for _, held in folds])
        priors = [np.log(_estimated(train.target, (), train).rows[0]) for train, _ in folds]
        self._prior = np.repeat(priors, [len(held.weights) for _, held in folds], axis=0).T
        self._logs = {
            name: np.concatenate([_log_tables(name, own, fold) for fold in folds], axis=-1)
            for name, own in links.items()
        }

    def best(self, may_have_parents: bool) -> tuple[dict[Name, Link], float]:
        """The links that predict best, by coordinate descent. Their total log loss and cost."""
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
            for name in sorted(allowed, key=repr):
                logs, options = self._logs[name], allowed[name]
                rest = total - logs[chosen[name]]
                losses = log_losses(rest + logs[options], self._truth, self._weights)
                best = int(options[(losses + costs[name][options]).argmin()])
                changes += best != chosen[name]
                chosen[name], total = best, rest + logs[best]
            if changes == before:
                break
        links = {name: self._links[name][at] for name, at in chosen.items()}
        loss = float(log_losses(total, self._truth, self._weights))
        return links, loss + sum(link.cost for link in links.values())


def log_losses(log_joints: Floats, truth: Codes, weights: Floats) -> Any:
    """The total log loss of ... x classes x rows."""
    logs = log_joints - log_joints.max(axis=-2, keepdims=True)
    return (np.log(np.exp(logs).sum(axis=-2)) - logs[..., truth, np.arange(len(truth))]) @ weights


def _estimated(name: Name, parents: Sequence[Name], cases: Cases) -> Any:
    """A node from the rows in which its family is complete, under the default prior."""
    columns = cases.columns
    domains = {each: Domain(columns[each].kind, columns[each].states) for each in (*parents, name)}
    family = family_of(name, parents, domains)
    found = ESTIMATORS[family.kind].of_columns(family, columns, cases.unequal_weights)
    return found.node(Smoothing(found.default_alpha()))


def _nodes(name: Name, links: Sequence[Link], cases: Cases) -> list[Node]:
    """The node of a feature for each of some links."""
    estimator = ESTIMATORS["categorical" if cases.columns[name].is_discrete else "gaussian"]
    fitted = {
        parents: [_estimated(name, each, cases) for each in ((cases.target, *parents), parents)]
        for parents in {link.parents for link in links}
    }
    nodes = []
    for parents, weight in links:
        full, classless = pair = fitted[parents]
        blend = estimator.blended(pair, [weight, 1 - weight]) if 0 < weight < 1 else None
        nodes.append(blend or (full if weight else classless))
    return nodes


def _log_tables(name: Name, links: Sequence[Link], fold: Fold) -> Floats:
    """Links x classes x rows. Where a parent has a gap, the feature goes by the class alone."""
    nodes, held, classes = _nodes(name, links, fold.train), fold.held.columns, fold.held.classes
    tables = np.zeros((len(links), len(classes.states), len(classes)))
    for table, link, node in zip(tables, links, nodes, strict=True):
        if link.weight:
            table[:] = _log_table(node, held)
        for parent in link.parents:
            gaps = ~held[parent].observed()
            table[:, gaps] = tables[links.index(Link((), link.weight))][:, gaps]
    return tables


def _log_table(node: Any, held: Mapping[Name, Column]) -> Floats:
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
