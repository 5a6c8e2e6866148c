"""Mixtures, from groups solved for one row and the posterior weights of their combinations."""

from collections.abc import Mapping, Sequence

import numpy as np

from bnet.arrays import Floats
from bnet.model.gaussian import beyond_doubles
from bnet.model.inference.gaussian.posterior import GaussianPosterior
from bnet.model.results.joint_mixture import JointMixture
from bnet.model.results.mixture import Mixture

_CERTAIN, _NO_VARIANCE = np.ones(1), np.zeros(1)


def posterior_of(
    posterior: GaussianPosterior, nodes: list[int], discrete_parents: list[int], weights: Floats
) -> Mixture | JointMixture:
    """The posterior of one or more nodes. `weights` has an axis for each discrete parent."""
    if len(nodes) == 1:
        return _mixture(posterior, nodes[0], weights.ravel())
    return _joint_mixture(posterior, nodes, discrete_parents, weights)


def point_mass(posterior: GaussianPosterior, node: int) -> Mixture:
    """The posterior of a node that is observed or constant."""
    name = posterior.plan.system.nodes[node].variable
    return Mixture(name, _CERTAIN, posterior.known[node].copy(), _NO_VARIANCE)


def mixtures(
    posterior: GaussianPosterior, weights: Mapping[tuple[int, ...], Floats]
) -> list[Mixture]:
    """Every node's posterior, where all are wanted, given the weights of each scope."""
    possible = {scope: each.nonzero()[0] for scope, each in weights.items() if not each.all()}
    found = []
    for node, (scope, means, variances) in zip(
        posterior.plan.system.nodes, posterior.all_moments(), strict=True
    ):
        if variances is None:
            found.append(Mixture(node.variable, _CERTAIN, means, _NO_VARIANCE))
        elif (kept := possible.get(scope)) is None:
            found.append(Mixture(node.variable, weights[scope], means, variances))
        else:
            found.append(Mixture(node.variable, weights[scope][kept], means[kept], variances[kept]))
    return found


def _mixture(posterior: GaussianPosterior, node: int, weights: Floats) -> Mixture:
    if not posterior.plan.is_hidden(node):
        return point_mass(posterior, node)
    name = posterior.plan.system.nodes[node].variable
    possible = weights.nonzero()[0]
    means = posterior.means(node)[possible, 0]
    variances = posterior.covariance([node])[possible, 0, 0]
    _check_range(posterior, [node], means, variances)
    return Mixture(name, weights[possible], means, variances)


def _joint_mixture(
    posterior: GaussianPosterior, nodes: list[int], discrete_parents: list[int], weights: Floats
) -> JointMixture:
    plan, possible = posterior.plan, weights.nonzero()
    states, count = dict(zip(discrete_parents, possible, strict=False)), len(possible[0])
    means = np.tile(posterior.known[nodes, 0], (count, 1))
    covariances = np.zeros((count, len(nodes), len(nodes)))
    columns_of: dict[int, list[int]] = {}
    for column, node in enumerate(nodes):
        if plan.is_hidden(node):
            columns_of.setdefault(plan.group_of(node), []).append(column)
    # Given the discrete parents, different groups are independent.
    for group, columns in columns_of.items():
        own, members = posterior.combination_of(group, states), [nodes[at] for at in columns]
        for column, node in zip(columns, members, strict=True):
            means[:, column] = posterior.means(node)[own, 0]
        covariances[:, np.array(columns)[:, None], columns] = posterior.covariance(members)[own]
    _check_range(posterior, nodes, means, covariances)
    names = tuple(plan.system.nodes[node].variable for node in nodes)
    return JointMixture(names, weights[possible], means, covariances)


def _check_range(
    posterior: GaussianPosterior, nodes: Sequence[int], means: Floats, variances: Floats
) -> None:
    if not (np.isfinite(means).all() and np.isfinite(variances).all()):
        raise beyond_doubles(posterior.plan.names(nodes))
