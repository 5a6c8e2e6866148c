"""Answers from the unrolled network, where a slice would hand on a mixture of Gaussians.

Smoothing is one question for each sequence. Filtering is one for each row, so a sequence is cut
where no Gaussian gap reaches ahead, and a table of beliefs stands in for all before the cut.
"""

from collections.abc import Collection, Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Floats
from bnet.errors import TooLargeError
from bnet.labels import Name
from bnet.model.cpt import CPT
from bnet.model.inference.interface import log_evidence
from bnet.model.network import BayesianNetwork
from bnet.model.node import Node
from bnet.model.soft_evidence import SOFT, Likelihood
from bnet.temporal.readings import Readings
from bnet.temporal.sequences import Sequences, is_seen

_LEAST_STRETCH = 8  # slices between cuts, since each cut takes a new network
_MOST_STRETCH = 1000  # The questions of a stretch cost the square of its length.


def findings(readings: Readings, first: int, end: int) -> dict[Name, Any]:
    """The cells of some slices of one sequence, by the names of its unrolled network."""
    template, found = readings.template, dict[Name, Any]()
    for name in template.reach:
        states, cells = template.nodes[name].domain.states, readings.cells(name)
        for at in range(first, end):
            unrolled = template.name_at(name, readings.time.item(at))
            if is_seen(cells[at]):
                found[unrolled] = states[cells[at]] if states else cells.item(at)
            elif name in readings.soft and (readings.soft[name][at] != 1).any():
                weights = dict(zip(states, readings.soft[name][at], strict=True))
                found[unrolled] = Likelihood(weights)
    return found


class Unrolled:
    """The questions of a `Series`, put to ordinary networks."""

    def __init__(
        self,
        sequences: Sequences,
        readings: Readings,
        asked: Any = None,
        traced: Collection[Name] = (),
    ) -> None:
        self._sequences, self._readings, self._template = sequences, readings, readings.template
        self._asked = asked
        self._relevant = readings.relevant(*traced if asked is None else [asked])

    def log_likelihoods(self) -> Floats:
        """Of each slice, given those before it."""
        logs, before = np.full(self._sequences.slices, -np.inf), 0.0
        for net, seen, at, is_first in self._prefixes():
            before = 0.0 if is_first else before
            if (total := log_evidence(net, seen)) > -np.inf:
                logs[at], before = total - before, total
        return logs

    def beliefs(self, smooths: bool) -> Floats:
        """Slices x states, or slices x (mean, standard deviation)."""
        times, found = self._readings.time.tolist(), list[Any]()
        names = [self._template.name_at(self._asked, time) for time in times]
        if smooths or self._sequences.extra:  # Nothing is observed after a forecast.
            for net, first, end in self._networks():
                marginals = net.marginals(findings(self._readings, first, end))
                found += map(marginals.__getitem__, names[first:end])
        else:
            found = [net.query(names[at], seen) for net, seen, at, _ in self._prefixes()]
        if states := self._template.nodes[self._asked].domain.states:
            return np.reshape([each.table for each in found], (-1, len(states)))
        return np.reshape([(each.mean, each.std) for each in found], (-1, 2))

    def traced(self) -> NDArray[np.int32]:
        """The codes, with the most probable states."""
        template, codes = self._template, self._readings.codes.copy()
        lines = [(name, line) for name, line in template.lines.items() if name in self._relevant]
        for net, first, end in self._networks():
            times = range(end - first)
            names = {(first + t, line): template.name_at(v, t) for t in times for v, line in lines}
            seen = findings(self._readings, first, end)
            best = net.map_query(list(dict.fromkeys(names.values())), seen)
            for place, name in names.items():
                codes[place] = net.states(name).index(best[name])
        return codes

    def _networks(self) -> Iterator[tuple[BayesianNetwork, int, int]]:
        """Each sequence's network, first slice and end."""
        unrolled = cache(self._template.unrolled)
        for first, end in self._sequences.spans():
            yield unrolled(end - first), first, end

    def _prefixes(self) -> Iterator[tuple[BayesianNetwork, dict[Name, Any], int, bool]]:
        """A network, the findings in it up to a slice, that slice, and whether it is its first.

        The slices that follow a stretch with impossible findings are left out.
        """
        for start, cuts in self._cuts():
            past: list[Node] = []
            for first, end in pairwise(cuts):
                times = range(first - start, end - start)
                nodes = (node for t in times for node in self._template.copies(t, self._relevant))
                net, seen = BayesianNetwork([*past, *nodes]), dict[Name, Any]()
                for at in range(first, end):
                    new = findings(self._readings, at, at + 1)
                    seen |= {name: new[name] for name in new if name in net}
                    yield net, seen, at, at == first
                if end == cuts[-1] or log_evidence(net, seen) == -np.inf:
                    break
                past = self._summary(net, seen, end - 1)

    def _cuts(self) -> list[tuple[int, list[int]]]:
        """Each sequence's first slice, and where its stretches start and end."""
        is_clear, found = np.ones(self._sequences.slices, bool), []
        for name, lag in self._carried():
            if name not in self._template.lines:
                is_clear &= is_seen(self._readings.cells(name, lag))
        for first, end in self._sequences.spans():
            cuts, least = [first], max(_LEAST_STRETCH, self._template.depth)
            for at in range(first + 1, end):
                if is_clear[at - 1] and at - cuts[-1] >= least:
                    cuts.append(at)
            if (longest := np.diff([*cuts, end]).max()) > _MOST_STRETCH:
                raise TooLargeError(
                    "While a Gaussian parent and a discrete one are both unobserved, each row "
                    f"depends on all those before it. That is done for {_MOST_STRETCH:,} slices "
                    f"on end, not {longest:,}. Use smooth, or fill in the gaps."
                )
            found.append((first, [*cuts, end]))
        return found

    def _carried(self) -> list[tuple[Name, int]]:
        """The variables and lags in a slice that have children in later ones."""
        return [each for each in self._template.carried if each.variable in self._relevant]

    def _summary(self, net: BayesianNetwork, seen: dict[Name, Any], at: int) -> list[Node]:
        """Nodes that give the carried variables their posterior after a slice."""
        template, time, nodes, free = self._template, self._readings.time.item(at), [], []
        for variable, lag in self._carried():
            name = template.name_at(variable, time - lag)
            if name in seen and not isinstance(seen[name], SOFT):
                nodes.append(net[name].set_to(seen[name]))
            else:
                free.append(name)
        if free:
            joint, root = net.query(free, seen).table, template.spare_name  # type: ignore[union-attr]
            nodes.append(CPT(root, range(joint.size), joint.ravel()))
            for name, codes in zip(free, np.indices(joint.shape), strict=True):
                states = net.states(name)
                nodes.append(CPT(name, states, np.eye(len(states))[codes.ravel()], [root]))
        return nodes
