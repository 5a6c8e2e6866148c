"""XDSL's <equation> nodes, where they are linear Gaussian."""

from collections.abc import Sequence

import numpy as np

from bnet.errors import FormatError
from bnet.formats import linear
from bnet.formats.draft import Draft, Network
from bnet.formats.writing import WAYS_FOR_GAUSSIANS
from bnet.formats.xml_tree import Element, escaped
from bnet.model.gaussian import GaussianCPD
from bnet.model.network import BayesianNetwork

_IDLE_BOUND = 4  # standard deviations from the mean, beyond which a bound cuts off next to nothing


def read(draft: Draft, element: Element, variable: str, parents: Sequence[str]) -> None:
    """Give a variable the node that its <definition> describes."""
    definition = element.one("definition")
    draft.states_of(element.line, parents)
    left, _, formula = definition.text.partition("=")
    try:
        if left.strip() != variable:
            raise ValueError(f"it does not start with '{variable}='")
        if discrete := [parent for parent in parents if not draft.is_continuous(parent)]:
            raise ValueError(f"its parent {discrete[0]!r} is discrete")
        row = linear.parameters(formula, parents)
        if parents and not row[1]:
            raise ValueError("it has no Normal term")
    except ValueError as cause:
        raise draft.not_linear(definition.line, variable, cause) from None
    draft.add_gaussian(definition.line, variable, parents, np.array([row]))


def check_bounds(draft: Draft, network: Network, elements: Sequence[Element]) -> None:
    """Refuse bounds that cut off a part of a variable's distribution: a Gaussian has none."""
    priors = None
    for element in elements:
        if element.tag != "equation" or not isinstance(network, BayesianNetwork):
            continue
        variable, definition = element.attributes["id"], element.one("definition")
        words = [definition.attributes.get(*end) for end in [("lower", "-inf"), ("upper", "inf")]]
        low, high = draft.numbers(definition.line, variable, words, 2)
        if (low, high) == (-np.inf, np.inf):
            continue
        priors = priors or network.marginals()
        mean, reach = priors[variable].mean, _IDLE_BOUND * priors[variable].std
        if not low <= mean - reach <= mean + reach <= high:
            raise draft.error(
                definition.line,
                f"The bounds of the equation of {variable!r}, {low:g} and {high:g}, cut its "
                f"distribution short. Remove them, or widen them beyond {mean - reach:.4g} and "
                f"{mean + reach:.4g}.",
            )


def definition(node: GaussianCPD) -> str:
    """The <definition> of an <equation>."""
    if node.discrete_parents:
        raise FormatError(
            f"This format cannot hold {node.variable!r}, a GaussianCPD with discrete parents. "
            + WAYS_FOR_GAUSSIANS
        )
    intercept, std, *slopes = node.parameters[0].tolist()
    formula = linear.mean(intercept, slopes, node.parents) + f" + Normal(0, {std!r})" * bool(std)
    return f"<definition>{escaped(f'{node.variable}={formula}')}</definition>"
