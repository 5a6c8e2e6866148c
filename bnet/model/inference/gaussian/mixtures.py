"""Mixtures, from groups solved for one row and the posterior weights of their combinations."""

from collections.abc import Mapping, Sequence

import numpy as np

from bnet.arrays import Floats
from bnet.model.gaussian import beyond_doubles
from bnet.model.inference.gaussian.posterior import GaussianPosterior
from bnet.model.results.joint_mixture import JointMixture
from bnet.model.results.mixture import Mixture

_CERTAIN, _NO_VARIANCE = np.ones(1), np.zeros(1)


def point_mass(solved: GaussianPosterior, node: int) -> Mixture:
    """The posterior of a node that is observed or constant."""
    name = solved.grouped.system.nodes[node].variable
    return Mixture(name, _CERTAIN, solved.known[node].copy(), _NO_VARIANCE)


def mixture(solved: GaussianPosterior, node: int, weights: Floats) -> Mixture:
    """One node's posterior."""
    if not solved.grouped.is_hidden(node):
        return point_mass(solved, node)
    name = solved.grouped.system.nodes[node].variable
    possible = weights.nonzero()[0]
    means, variances = solved.means(node)[possible, 0], solved.covariance([node])[possible, 0, 0]
    _check_range(solved, [node], means, variances)
    return Mixture(name, weights[possible], means, variances)


def mixtures(solved: GaussianPosterior, weights: Mapping[tuple[int, ...], Floats]) -> list[Mixture]:
    """Every node's posterior, where all are wanted, given the weights of each scope."""
    possible = {scope: each.nonzero()[0] for scope, each in weights.items() if not each.all()}
    found = []
    for node, (scope, means, variances) in zip(
        solved.grouped.system.nodes, solved.all_moments(), strict=True
    ):
        if variances is None:
            found.append(Mixture(node.variable, _CERTAIN, means, _NO_VARIANCE))
        elif (kept := possible.get(scope)) is None:
            found.append(Mixture(node.variable, weights[scope], means, variances))
        else:
            found.append(Mixture(node.variable, weights[scope][kept], means[kept], variances[kept]))
    return found


def joint_mixture(
    solved: GaussianPosterior, nodes: list[int], switches: list[int], weights: Floats
) -> JointMixture:
    """The joint posterior of some nodes. `weights` has an axis for each of their `switches`."""
    grouped, possible = solved.grouped, weights.nonzero()
    states, count = dict(zip(switches, possible, strict=False)), len(possible[0])
    means = np.tile(solved.known[nodes, 0], (count, 1))
    covariances = np.zeros((count, len(nodes), len(nodes)))
    columns_of: dict[int, list[int]] = {}
    for column, node in enumerate(nodes):
        if grouped.is_hidden(node):
            columns_of.setdefault(grouped.group_of(node), []).append(column)
    # Given the switches, different groups are independent.
    for group, columns in columns_of.items():
        own, members = solved.combination_of(group, states), [nodes[at] for at in columns]
        for column, node in zip(columns, members, strict=True):
            means[:, column] = solved.means(node)[own, 0]
        covariances[:, np.array(columns)[:, None], columns] = solved.covariance(members)[own]
    _check_range(solved, nodes, means, covariances)
    names = tuple(grouped.system.nodes[node].variable for node in nodes)
    return JointMixture(names, weights[possible], means, covariances)


def _check_range(
    solved: GaussianPosterior, nodes: Sequence[int], means: Floats, variances: Floats
) -> None:
    if not (np.isfinite(means).all() and np.isfinite(variances).all()):
        raise beyond_doubles(solved.grouped.names(nodes))
