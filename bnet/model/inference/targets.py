"""What is asked for, as a function of the posterior of a few discrete variables.

That is all that sampling has to estimate. Given its discrete parents, a Gaussian variable or any
other leaf is known exactly.
"""

from collections.abc import Callable, Iterable
from functools import partial
from math import prod
from typing import NamedTuple

from bnet.arrays import Floats
from bnet.errors import ModelError, listing
from bnet.labels import Name
from bnet.model.inference.encoding import asked_names
from bnet.model.inference.evidence import Findings, as_findings
from bnet.model.inference.gaussian import mixtures
from bnet.model.inference.gaussian.posterior import GaussianPosterior
from bnet.model.inference.hybrid import HybridInference, Sorted
from bnet.model.inference.queries import Inference, Posterior
from bnet.model.results.distribution import Distribution, narrowed

_MOST_CELLS = 10**6


class Target(NamedTuple):
    """Some discrete variables, and the answer given the probability of each combination."""

    scope: list[int]
    answer: Callable[[Floats], Posterior]
    is_table: bool = False  # whether the answer is those probabilities themselves


def one_target(
    inference: Inference, variables: Name | Iterable[Name], findings: Findings | None
) -> Target:
    """The target of a query."""
    names, findings = asked_names(variables), as_findings(inference.encoding.nodes, findings)
    if isinstance(inference, HybridInference):
        found = inference.sort(findings)
        if nodes := inference.gaussian_targets(names):
            return _gaussian(inference, _solved(inference, found, nodes), nodes)
        if inference.leaf_target(names):
            return _leaf(inference, found, names[0])
    return _table(inference, inference.joint_variables(names).tolist(), findings)


def all_targets(inference: Inference, findings: Findings | None) -> dict[Name, Target]:
    """Each variable's own target."""
    encoding = inference.encoding
    findings = as_findings(encoding.nodes, findings)
    targets = {
        name: _table(inference, [number], findings) for name, number in encoding.index.items()
    }
    if isinstance(inference, HybridInference):
        found, system = inference.sort(findings), inference.system
        known = found.observed | system.constants
        hidden = [node for node in system.positions.values() if node not in known]
        together = inference.gaussian_plan(found, hidden)
        is_apart = inference.are_cheaper_apart(found, hidden, together)
        shared = _solved(inference, found, [] if is_apart else hidden)
        for name, node in system.positions.items():
            is_own = is_apart and node not in known
            posterior = _solved(inference, found, [node]) if is_own else shared
            targets[name] = _gaussian(inference, posterior, [node])
        targets |= {name: _leaf(inference, found, name) for name in inference.leaves}
    return {name: targets[name] for name in encoding.nodes}


def _table(inference: Inference, scope: list[int], findings: Findings) -> Target:
    encoding, shape = inference.encoding, _shape(inference, scope)
    axes = {encoding.names[each]: encoding.states[each] for each in scope}

    def answer(weights: Floats) -> Distribution:
        return narrowed(Distribution(axes, weights.reshape(shape)), findings)

    return Target(scope, answer, is_table=True)


def _solved(inference: HybridInference, found: Sorted, wanted: list[int]) -> GaussianPosterior:
    return inference.conditioned(found, inference.gaussian_plan(found, wanted)).posterior


def _gaussian(inference: HybridInference, posterior: GaussianPosterior, nodes: list[int]) -> Target:
    scope = inference.mixed_over(posterior.plan, nodes).tolist()
    shape = _shape(inference, scope) or (1,)
    answer = partial(mixtures.posterior_of, posterior, nodes, scope)
    return Target(scope, lambda weights: answer(weights.reshape(shape)))


def _leaf(inference: HybridInference, found: Sorted, name: Name) -> Target:
    leaf, finding = inference.leaves[name], found.leaves.get(name)
    scope = inference.varying_parents(leaf).tolist()
    return Target(scope, lambda weights: leaf.posterior(weights, finding))


def _shape(inference: Inference, scope: list[int]) -> tuple[int, ...]:
    encoding = inference.encoding
    shape = tuple(len(encoding.states[each]) for each in scope)
    if prod(shape) > _MOST_CELLS:
        raise ModelError(
            f"An estimate is over at most {_MOST_CELLS:,} combinations of states, and "
            f"{listing([encoding.names[each] for each in scope])} have more. Ask for each "
            "variable separately, or observe some of these."
        )
    return shape
