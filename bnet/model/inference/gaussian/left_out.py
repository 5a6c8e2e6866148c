"""The density of each of many linked Gaussian findings: given all the others, and alone.

A finding's *score* is the derivative in its value of the log density of all the nodes, hidden ones
too. It is linear in those nodes, so it can be one more Gaussian node. Its posterior mean and
variance give the slope and the curvature of the findings' own log density (Fisher's and Louis's
identities), and these fix a Gaussian. So one elimination serves all the findings.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count, islice
from math import prod
from typing import NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints, combination_codes
from bnet.engine import costs
from bnet.engine.gaussian.density import LOG_ROOT_TWO_PI
from bnet.labels import Name, States
from bnet.model.gaussian import GaussianCPD
from bnet.model.inference.encoding import Encoding
from bnet.model.inference.gaussian.plan import GaussianPlan, GaussianSystem
from bnet.model.inference.gaussian.posterior import GaussianPosterior
from bnet.model.inference.queries import LogTable

# A finding with more neighbours, or more combinations of their parents, is left to a query.
_MOST_NEIGHBOURS, _MOST_COMBINATIONS = 64, 4096
# So is one for which rounding errors would grow by more than this factor.
_MOST_LOSS = 1e6


class _Score(NamedTuple):
    """A finding's score over the root of its `precisions`, plus standard noise, as a `node`."""

    node: GaussianCPD
    precisions: Floats
    """Of the finding given all other nodes, for each row of the node."""


def left_out(
    encoding: Encoding, plan: GaussianPlan, values: Floats, names: Iterable[Name]
) -> dict[Name, tuple[LogTable, LogTable]]:
    """Both log densities of each of these findings, where that beats a query each.

    The `plan` is that of all the findings, and `values` are those of the nodes that it observes.
    """
    system, states = plan.system, dict(zip(encoding.names, encoding.states, strict=True))
    spare = (name for name in count() if name not in encoding.nodes)
    scores = {
        name: score
        for name, family in _equations_with(plan, names).items()
        if (score := _score(name, family, states, next(spare)))
    }
    extended = GaussianSystem([*system.nodes, *(score.node for score in scores.values())], states)
    added = np.arange(len(system.nodes), len(extended.nodes))
    together = extended.plan(plan.observed, added, dict(enumerate(plan.states.tolist())))
    apart = system.plan([], [system.positions[name] for name in scores])
    query = plan.operations() + costs.GAUSSIAN_QUESTION + costs.GAUSSIAN_NODE * len(system.nodes)
    if together.operations() + apart.operations() > len(scores) * query:
        return {}

    posterior = GaussianPosterior(together, values)
    densities: dict[Name, tuple[LogTable, LogTable]] = {}
    moments = islice(posterior.all_moments(), len(system.nodes), None)
    priors = list(GaussianPosterior(apart, values[:0]).all_moments())
    for (name, score), (scope, means, variances) in zip(scores.items(), moments, strict=True):
        value = posterior.known.item(system.positions[name])
        prior_scope, prior_means, prior_variances = priors[system.positions[name]]
        assert variances is not None
        assert prior_variances is not None
        shares = 2 - variances  # of the precision, once the hidden nodes are summed out
        is_accurate = (shares + means**2 < _MOST_LOSS * shares * abs(shares)).all()
        if not is_accurate or abs(value) * score.precisions.max() ** 0.5 > _MOST_LOSS:
            continue
        rows = _rows(together, encoding.scope(score.node.discrete_parents), scope)
        given_others = _log_density(means**2 / shares, score.precisions[rows] * shares)
        alone = _log_density((value - prior_means) ** 2 / prior_variances, 1 / prior_variances)
        densities[name] = (scope, given_others), (prior_scope, alone)
    return densities


def _equations_with(plan: GaussianPlan, names: Iterable[Name]) -> dict[Name, list[GaussianCPD]]:
    """For each variable but a constant, its own node and those of its children that matter."""
    nodes = [plan.system.nodes[member] for member in plan.arrays.groups.members.tolist()]
    wanted = set(names)
    equations = {node.variable: [node] for node in nodes if node.variable in wanted}
    for node in nodes:
        for parent in node.continuous_parents:
            if parent in equations:
                equations[parent].append(node)
    return equations


@np.errstate(all="ignore")
def _score(
    finding: Name, family: list[GaussianCPD], states: Mapping[Name, States], name: Name
) -> _Score | None:
    """The score of a finding, from the equations that it is in."""
    discrete = {parent: states[parent] for node in family for parent in node.discrete_parents}
    size = prod(map(len, discrete.values()))
    neighbours = sum(1 + len(node.continuous_parents) for node in family)
    if size > _MOST_COMBINATIONS or neighbours > _MOST_NEIGHBOURS:
        return None
    codes = dict(zip(discrete, _all_states(map(len, discrete.values())), strict=True))
    intercept, precisions, slopes = np.zeros(size), np.zeros(size), dict[Name, Floats]()
    for node in family:
        sizes = [len(states[parent]) for parent in node.discrete_parents]
        rows = combination_codes([codes[parent] for parent in node.discrete_parents], sizes, size)
        # The equation's noise, in standard deviations, as a sum of multiples of its nodes
        offset, std, *coefficients = node.parameters[rows].T
        multiples = {
            p: -own / std for p, own in zip(node.continuous_parents, coefficients, strict=True)
        }
        multiples[node.variable] = 1 / std
        own = multiples[finding]
        intercept, precisions = intercept - own * offset / std, precisions + own * own
        for other, multiple in multiples.items():
            slopes[other] = slopes.get(other, 0) + own * multiple
    root = np.sqrt(precisions)
    intercept, slopes = intercept / root, {other: own / root for other, own in slopes.items()}
    if not np.isfinite([intercept, root, *slopes.values()]).all():
        return None
    return _Score(GaussianCPD(name, intercept, 1, discrete, slopes), precisions)


def _rows(plan: GaussianPlan, parents: Sequence[int], scope: Sequence[int]) -> Ints:
    """The row of a table over some parents, for each combination of a group's scope."""
    sizes = plan.system.equations.state_counts
    free = dict(zip(scope, _all_states(sizes[list(scope)]), strict=True))
    rows = np.zeros(1, np.int64)
    for parent in parents:
        rows = rows * sizes[parent] + free.get(parent, plan.states[parent])
    return rows


def _all_states(sizes: Iterable[int]) -> list[Ints]:
    """Each variable's state in each combination of all."""
    return [states.ravel() for states in np.indices(tuple(sizes))]


def _log_density(squares: Floats, precisions: Floats) -> Floats:
    logs: Floats = (np.log(precisions) - squares) / 2 - LOG_ROOT_TWO_PI
    return logs
