"""The distribution of the total utility.

It is read from the joint posterior of the utilities' parents. Where that would be large, running
totals become chance nodes, each a child of the one before, until it is small.
"""

from collections.abc import Iterable, Sequence
from itertools import count
from math import ceil, log10, prod
from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.budget import check_memory
from bnet.decisions.nodes import Utility
from bnet.diagnosis.report import Ranking
from bnet.labels import Name
from bnet.model.cpt import CPT
from bnet.model.inference.evidence import Findings
from bnet.model.inference.interface import TIE, Case, encoding_of
from bnet.model.network import BayesianNetwork

_SMALL = 2**20  # entries of a joint
_BYTES_PER_ENTRY = 40  # of a running total's table, with the engine's copies
_BYTES_PER_COMBINATION = 100
_DIGITS = 12


class UtilityDistribution(Ranking[float]):
    """A mapping from each total utility that can occur to its probability, the least first."""

    def __init__(self, probabilities: dict[float, float]) -> None:
        super().__init__(probabilities, "a total utility that can occur")

    @property
    def mean(self) -> float:
        """The expected utility."""
        return sum(total * chance for total, chance in self.items())

    @property
    def std(self) -> float:
        """The standard deviation."""
        deviations = (np.array(list(self)) - self.mean) * np.sqrt(list(self.values()))
        return float(np.hypot.reduce(deviations, initial=0))

    def __reduce__(self) -> tuple[Any, ...]:
        return UtilityDistribution, (dict(self),)

    def _header(self) -> Sequence[object]:
        return ["utility", "probability"]

    def _cells(self) -> Iterable[Sequence[object]]:
        return self.items()


class _Part(NamedTuple):
    """A summand, and the sum of the absolute values that went into it."""

    sizes: dict[Name, int]
    values: Floats
    magnitudes: Floats


def distribution(
    net: BayesianNetwork, utilities: Sequence[Utility], evidence: Findings
) -> UtilityDistribution:
    """The distribution of the utilities' sum, in a network that has their parents."""
    parts = [
        _Part(dict(zip(each.parents, each.table.shape, strict=True)), each.table, abs(each.table))
        for each in utilities
    ]
    nodes, entries = list(net.nodes), 0
    spare_names = (name for name in count() if name not in net)
    while len(parts) > 2 and prod(_sizes(parts).values()) > _SMALL:
        pair = _added(parts[:2])
        levels, values, magnitudes = _levels(pair.values.ravel(), pair.magnitudes.ravel())
        entries += len(levels) * len(values)
        _check(_BYTES_PER_ENTRY * entries)
        name, states = next(spare_names), range(len(values))
        nodes.append(CPT(name, states, levels[:, None] == states, list(pair.sizes)))
        parts[:2] = [_Part({name: len(values)}, values, magnitudes)]
    whole, net = _added(parts), BayesianNetwork(nodes)
    joint = np.ones(1)
    if whole.sizes:
        joint = Case.of(net, evidence).joint(encoding_of(net).numbers(list(whole.sizes))).ravel()
    occur = np.flatnonzero(joint)
    levels, values, magnitudes = _levels(whole.values.flat[occur], whole.magnitudes.flat[occur])
    totals: dict[float, float] = {}
    chances = np.bincount(levels, joint[occur]).tolist()
    for value, magnitude, chance in zip(values.tolist(), magnitudes, chances, strict=True):
        total = round(value, _DIGITS + 1 - ceil(log10(magnitude or 1))) + 0.0
        totals[total] = totals.get(total, 0) + chance
    return UtilityDistribution(totals)


def _sizes(parts: Iterable[_Part]) -> dict[Name, int]:
    return {name: size for part in parts for name, size in part.sizes.items()}


def _added(parts: Sequence[_Part]) -> _Part:
    sizes = _sizes(parts)
    _check(_BYTES_PER_COMBINATION * prod(sizes.values()))
    sums = np.zeros((2, *sizes.values()))
    for part in parts:
        axes = [list(part.sizes).index(name) for name in sizes if name in part.sizes]
        shape = [part.sizes.get(name, 1) for name in sizes]
        sums += [table.transpose(axes).reshape(shape) for table in (part.values, part.magnitudes)]
    return _Part(sizes, sums[0, ...], sums[1, ...])


def _levels(values: Floats, magnitudes: Floats) -> tuple[Ints, Floats, Floats]:
    """Each value's place among those that differ by more than rounding; those, and their sizes."""
    order = np.lexsort((magnitudes, values))
    values, magnitudes = values[order], magnitudes[order]
    is_new = np.append(True, np.diff(values) > TIE * np.minimum(magnitudes[1:], magnitudes[:-1]))
    levels = np.empty_like(order)
    levels[order] = is_new.cumsum() - 1
    return levels, values[is_new], magnitudes[is_new]


def _check(needed: float) -> None:
    way_out = "Round the utilities so that fewer totals differ, draw cases from .network"
    check_memory(needed, "The distribution of the total utility", way_out)
