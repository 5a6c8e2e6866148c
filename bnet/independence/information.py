"""Independence in the numbers: exact conditional mutual information in a network."""

from collections.abc import Iterable, Mapping
from math import log, prod
from typing import Any, cast

import numpy as np

from bnet.arrays import Floats
from bnet.errors import ModelError
from bnet.labels import Name, as_names, checked_name, plain
from bnet.model.inference.evidence import as_findings
from bnet.model.network import BayesianNetwork, checked_network
from bnet.model.results.distribution import Distribution


def mutual_information(
    net: BayesianNetwork,
    x: Name | Iterable[Name],
    y: Name | Iterable[Name],
    given: Name | Iterable[Name] = (),
    evidence: Mapping[Name, Any] | None = None,
) -> float:
    """The bits that `x` tells of `y` once `given` is known. It is 0 if they are independent.

    Parameters
    ----------
    x, y
        A discrete variable each, or several.
    given
        Variables whose states are known, whichever they are: the result averages over them.
    evidence
        Findings that are known, as in `query`.

    Examples
    --------
    >>> from bnet import CPT
    >>> coin = CPT("coin", ["heads", "tails"], [0.5, 0.5])
    >>> call = CPT("call", ["heads", "tails"], [[1, 0], [0, 1]], parents=["coin"])
    >>> mutual_information(BayesianNetwork([coin, call]), "coin", "call")
    1.0
    """
    checked_network(net)
    evidence = as_findings(net, evidence)
    if isinstance(given, Mapping):
        raise ModelError("given= lists variables. To name their states too, pass evidence=.")
    sides = [tuple(dict.fromkeys(map(checked_name, as_names(names)))) for names in (given, x, y)]
    if not (sides[1] and sides[2]):
        raise ModelError("Mutual information needs at least one variable in each of x and y.")
    is_separated = net.dag.d_separated(sides[1], sides[2], sides[0])  # Refuses overlapping sets.
    if evidence:
        is_separated = _is_separated_by_findings(net, sides, evidence)
    if is_separated:
        net.query(sides[1][0], evidence)  # Refuses evidence that is invalid or impossible.
        return 0.0
    shape = [prod(len(net.states(variable)) for variable in side) for side in sides]
    variables = [variable for side in sides for variable in side]
    joint = cast(Distribution, net.query(variables, evidence)).table
    return _bits(joint.reshape(shape))


def _is_separated_by_findings(
    net: BayesianNetwork, sides: list[tuple[Name, ...]], evidence: Mapping[Name, Any]
) -> bool:
    """Only findings that fix their variables block paths. With others, the numbers decide."""
    given, x, y = sides
    is_hard = all(isinstance(plain(value), str | int) for value in evidence.values())
    return (
        is_hard
        and evidence.keys().isdisjoint(x + y)
        and net.dag.d_separated(x, y, {*given, *evidence})
    )


def _bits(joint: Floats) -> float:
    """I(x; y | z) of a table with the axes z, x, y. In logarithms, as products may underflow."""
    z, x, y = np.nonzero(joint)
    cells = joint[z, x, y]
    y_given_xz = np.log(cells / joint.sum(axis=2)[z, x])
    y_given_z = np.log(joint.sum(axis=1)[z, y] / joint.sum(axis=(1, 2))[z])
    return max(float(cells @ (y_given_xz - y_given_z)) / log(2), 0.0)
