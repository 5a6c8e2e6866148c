"""Answers from the unrolled network, where a slice would hand on a mixture of Gaussians."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Floats
from bnet.errors import TooLargeError
from bnet.labels import Name
from bnet.model.network import BayesianNetwork
from bnet.model.soft_evidence import Likelihood
from bnet.temporal.sequences import Sequences, is_seen
from bnet.temporal.slices import Readings
from bnet.temporal.template import Template

_MOST_PREFIXES = 1000  # A question for each costs the square of a sequence's length.


class Unrolled:
    """The questions of a `Series`, put to one ordinary network for each sequence in turn."""

    def __init__(
        self, template: Template, sequences: Sequences, readings: Readings, asked: Any = None
    ) -> None:
        self._template, self._sequences, self._asked = template, sequences, asked
        self._readings, self._columns = readings, readings.by_variable(template)

    def findings(self, start: int, length: int) -> dict[Name, Any]:
        """The cells of the first slices of the sequence that starts at a slice."""
        template, found = self._template, dict[Name, Any]()
        for name, column in self._columns.items():
            states = template.nodes[name].domain.states
            for time in np.flatnonzero(is_seen(column[start : start + length])).tolist():
                value = column.item(start + time)
                found[template.name_at(name, time)] = states[value] if states else value
            for time, row in enumerate(self._readings.soft.get(name, ())[start : start + length]):
                if (row != 1).any():
                    weights = dict(zip(states, row, strict=True))
                    found[template.name_at(name, time)] = Likelihood(weights)
        return found

    def log_likelihoods(self) -> Floats:
        """Of each slice, given those before it."""
        totals = np.array([net.log_probability(seen) for net, seen, _ in self._prefixes()])
        before = np.where(self._sequences.time > 0, np.roll(totals, 1), 0)
        return np.asarray(totals - np.where(before > -np.inf, before, 0))

    def beliefs(self, smooths: bool) -> Floats:
        """Slices x states, or slices x (mean, standard deviation)."""
        asked, name_at, found = self._asked, self._template.name_at, list[Any]()
        if smooths or self._sequences.extra:  # Nothing is observed after a forecast.
            for net, start, length in self._networks():
                marginals = net.marginals(self.findings(start, length))
                found += [marginals[name_at(asked, time)] for time in range(length)]
        else:
            found = [net.query(name_at(asked, time), seen) for net, seen, time in self._prefixes()]
        if states := self._template.nodes[asked].domain.states:
            return np.reshape([each.table for each in found], (-1, len(states)))
        return np.reshape([(each.mean, each.std) for each in found], (-1, 2))

    def most_probable(self, variables: set[Name]) -> NDArray[np.int32]:
        """The codes, with the most probable states of some discrete variables."""
        template, codes = self._template, self._readings.codes.copy()
        for net, start, length in self._networks():
            names = {(v, t): template.name_at(v, t) for t in range(length) for v in variables}
            best = net.map_query(
                sorted(set(names.values()), key=repr), self.findings(start, length)
            )
            for (variable, time), name in names.items():
                codes[start + time, template.lines[variable]] = net.states(name).index(best[name])
        return codes

    def _networks(self) -> Iterator[tuple[BayesianNetwork, int, int]]:
        sequences, kept = self._sequences, dict[int, BayesianNetwork]()
        for start, length in zip(
            sequences.starts.tolist(), sequences.lengths.tolist(), strict=True
        ):
            if length not in kept:
                kept[length] = self._template.unrolled(length)
            yield kept[length], start, length

    def _prefixes(self) -> Iterator[tuple[BayesianNetwork, dict[Name, Any], int]]:
        if (longest := self._sequences.lengths.max(initial=0)) > _MOST_PREFIXES:
            raise TooLargeError(
                "Where both a Gaussian parent and a discrete one are unobserved, each row is a "
                f"question of its own. That is done for sequences of up to {_MOST_PREFIXES:,} "
                f"slices, not {longest:,}. Use smooth, or fill in the gaps."
            )
        for net, start, length in self._networks():
            for time in range(length):
                yield net, self.findings(start, time + 1), time
