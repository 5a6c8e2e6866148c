"""Posterior covariances of solved Gaussian groups. They do not depend on the values observed."""

from math import sqrt

import numpy as np

from bnet._jit import Kernel
from bnet.arrays import Floats, Ints
from bnet.engine.gaussian.groups import clique_span, hidden_span
from bnet.engine.gaussian.plan import GroupPlan, factor_span
from bnet.engine.gaussian.stoppable import run_stoppable

# A variance this many times smaller than its terms has lost too many digits to be built upon.
_CANCELLATION = 1e4


def covariance_of(plan: GroupPlan, factors: Floats, targets: Ints) -> Floats:
    """The covariance of hidden nodes of one wanted group, as combinations x targets x targets."""
    group, start = plan.groups.group_of[targets[0]], plan.layout.table_start
    hidden = plan.groups.members[hidden_span(plan.groups, group)]
    covariances = np.zeros((start[group + 1] - start[group], len(targets), len(targets)))
    loadings = np.zeros((len(plan.groups.group_of), len(targets)))
    kernel = _JOINT_COVARIANCE.for_work(plan.costs.turns / 30 + len(hidden) * covariances.size)
    run_stoppable(kernel, plan, factors, hidden, targets, loadings, covariances)
    return covariances


def all_covariances(plan: GroupPlan, factors: Floats) -> Floats:
    """Each wanted node's covariance with each node of its clique, laid out like the factors."""
    covariances, scratch = np.zeros(len(factors)), np.zeros((len(plan.groups.group_of), 1))
    kernel = _CLIQUE_COVARIANCES.for_work(plan.costs.turns / 10)
    run_stoppable(kernel, plan, factors, covariances, scratch)
    return covariances


def _joint_covariance(
    plan: GroupPlan,
    factors: Floats,
    hidden: Ints,
    targets: Ints,
    loadings: Floats,
    covariances: Floats,
    stop: Ints,
) -> None:
    """Each target is a weighted sum of independent noises, so no variance needs a subtraction."""
    for slot in range(len(covariances)):
        for node in hidden:
            loadings[node] = 0.0
        for column in range(len(targets)):
            loadings[targets[column], column] = 1.0
        _find_loadings(plan, factors, hidden, slot, loadings)
        for node in hidden:
            if stop[0]:
                return
            own = loadings[node]
            for first in range(len(own)):
                if own[first] != 0:
                    for second in range(len(own)):
                        covariances[slot, first, second] += own[first] * own[second]


def _find_loadings(
    plan: GroupPlan, factors: Floats, hidden: Ints, slot: int, weights: Floats
) -> None:
    """Turn columns of weights on nodes into weights on their standardised noises, in place."""
    for node in hidden:
        clique = plan.tree.nodes[clique_span(plan.tree, node)]
        factor = factors[factor_span(plan, node, slot)]
        for column in range(weights.shape[1]):
            weight = weights[node, column]
            if weight != 0:
                for at in range(1, len(clique)):
                    weights[clique[at], column] += factor[at] * weight
                weights[node, column] = factor[0] * weight


def _clique_covariances(
    plan: GroupPlan, factors: Floats, covariances: Floats, scratch: Floats, stop: Ints
) -> None:
    """A clique's later nodes are in each other's cliques, so one pass backwards does it.

    This is Takahashi's recurrence, which costs no more than the elimination did.
    """
    groups, start = plan.groups, plan.layout.table_start
    for group in range(len(groups.hidden_end)):
        hidden = groups.members[hidden_span(groups, group)]
        for slot in range((start[group + 1] - start[group]) * groups.is_wanted[group]):
            for position in range(len(hidden) - 1, -1, -1):
                if stop[0]:
                    return
                if not _from_clique(plan, factors, hidden[position], slot, covariances):
                    _from_noises(plan, factors, hidden[position:], slot, covariances, scratch)


def _from_clique(
    plan: GroupPlan, factors: Floats, node: int, slot: int, covariances: Floats
) -> bool:
    """Find a node's covariances from those of its clique. Returns whether they are accurate."""
    clique = plan.tree.nodes[clique_span(plan.tree, node)]
    factor = factors[factor_span(plan, node, slot)]
    own = covariances[factor_span(plan, node, slot)]
    largest = 0.0
    for first in range(1, len(clique)):
        further = plan.tree.nodes[clique_span(plan.tree, clique[first])]
        known = covariances[factor_span(plan, clique[first], slot)]
        own[first] += factor[first] * known[0]
        largest = max(largest, abs(factor[first]) * sqrt(known[0]))
        at = 0
        for second in range(first + 1, len(clique)):
            while further[at] != clique[second]:
                at += 1
            own[first] += factor[second] * known[at]
            own[second] += factor[first] * known[at]
    own[0] = factor[0] * factor[0]
    for at in range(1, len(clique)):
        own[0] += factor[at] * own[at]
    return not own[0] * _CANCELLATION < largest * largest


def _from_noises(
    plan: GroupPlan, factors: Floats, hidden: Ints, slot: int, covariances: Floats, scratch: Floats
) -> None:
    """Find the covariances of the first of these nodes from its loadings, without cancellation."""
    for node in hidden:
        scratch[node, 0] = node == hidden[0]
    _find_loadings(plan, factors, hidden, slot, scratch)
    variance = 0.0
    for node in hidden[::-1]:
        clique = plan.tree.nodes[clique_span(plan.tree, node)]
        factor = factors[factor_span(plan, node, slot)]
        variance += scratch[node, 0] * scratch[node, 0]
        scratch[node, 0] *= factor[0]
        for at in range(1, len(clique)):
            scratch[node, 0] += factor[at] * scratch[clique[at], 0]
    clique = plan.tree.nodes[clique_span(plan.tree, hidden[0])]
    own = covariances[factor_span(plan, hidden[0], slot)]
    own[0] = variance
    for at in range(1, len(clique)):
        own[at] = scratch[clique[at], 0]


_JOINT_COVARIANCE = Kernel(_joint_covariance, "Gaussian covariances", allocates=False, hot=True)
_CLIQUE_COVARIANCES = Kernel(_clique_covariances, "Gaussian variances", allocates=False, hot=True)
