"""The front: weighted counts of particles, in independent groups whose spread gives the errors."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil, inf, log, prod
from typing import NamedTuple

import numpy as np

from bnet.arrays import Floats
from bnet.engine import costs
from bnet.engine.approximate.choosing import best_source
from bnet.engine.approximate.cutset import Cutset
from bnet.engine.approximate.factors import factors_left
from bnet.engine.model import Evidence, Model
from bnet.engine.sampling import Sampler, block_rows, in_blocks

GROUPS = 32


class Shares(NamedTuple):
    """An estimated posterior over the combinations of some variables' states."""

    groups: Floats  # groups x combinations: the weight in each, of 1 in all
    greatest: float  # the weight of the heaviest founder's descendants, or 0 if nothing can vary

    @property
    def table(self) -> Floats:
        """The probability of each combination."""
        return np.asarray(self.groups.sum(axis=0))

    def errors(self, sums: Floats, scale: Floats | float = 1.0) -> Floats:
        """The standard errors of averages, from each group's weighted sums.

        What few samples met would look certain, so they allow for one more of the greatest weight,
        which moves an average by `scale`.
        """
        deviations = sums - np.outer(self.groups.sum(axis=1), sums.sum(axis=0))
        variances = np.square(deviations).sum(axis=0) * GROUPS / (GROUPS - 1)
        return np.asarray(np.sqrt(variances + np.square(self.greatest * scale)))


class _Tally(NamedTuple):
    """Sums over particles, with weights in units of exp(`log_unit`)."""

    log_unit: float
    cells: Floats  # groups x the combinations of every scope, end to end
    squares: float  # of the weights of each founder's descendants
    greatest: float

    def joined(self, other: "_Tally") -> "_Tally":
        low, high = sorted([self, other], key=lambda tally: tally.log_unit)
        if low.log_unit == -inf:
            return high
        scale = np.exp(low.log_unit - high.log_unit)
        cells, squares = high.cells + scale * low.cells, high.squares + scale**2 * low.squares
        return _Tally(high.log_unit, cells, squares, max(high.greatest, scale * low.greatest))


class Estimator:
    """Estimates the posteriors of some scopes, or with none the probability of the evidence.

    Unless `is_possible`, the evidence has proved impossible and nothing can be drawn.
    """

    def __init__(
        self,
        model: Model,
        evidence: Evidence,
        scopes: Sequence[Sequence[int]],
        random: np.random.Generator,
    ) -> None:
        asked = sorted({variable for scope in scopes for variable in scope})
        self._scopes, self._random = [(), *scopes], random
        counts = np.diff(model.first_state).tolist()
        self._starts = np.cumsum([0, *(prod(counts[v] for v in each) for each in self._scopes)])
        self._sampler = Sampler(model, asked)
        self._tally = _Tally(-inf, np.zeros((GROUPS, self._starts[-1])), 0.0, 0.0)
        self.samples = 0
        factors = factors_left(model, evidence, np.array(asked, np.int64) if asked else None)
        self.is_possible = False
        if factors is not None and (source := best_source(factors, random)) is not None:
            self.is_possible, self._source = True, source
            self._fixed = {variable for variable, live in factors.live.items() if len(live) == 1}
            self._variables = max(len({*factors.free, *self._sampler.order}), 1)
            self.sample_operations = costs.DRAW * self._variables
            if isinstance(source, Cutset):
                self.sample_operations += (costs.WALKED_DRAW - costs.DRAW) * len(factors.free)

    @property
    def effective_samples(self) -> float:
        """How many samples of equal weight the founders are worth."""
        total = self._tally.cells[:, 0].sum()
        return float(total**2 / self._tally.squares) if total else 0.0

    def draw(self, samples: int) -> None:
        """Add at least so many samples, as many to each group, in the largest islands that fit."""
        most = block_rows(self._variables)
        islands = GROUPS * ceil(samples / GROUPS / most)
        size = ceil(samples / islands)

        def tally(block: slice, stream: np.random.Generator) -> _Tally:
            return self._count(range(block.start // size, block.stop // size), size, stream)

        for each in in_blocks(tally, islands * size, most // size * size, self._random):
            self._tally = self._tally.joined(each)
        self.samples += islands * size

    def shares(self) -> list[Shares]:
        """The estimate for each scope."""
        _, cells, _, greatest = self._tally
        total = cells[:, 0].sum()
        return [
            Shares(cells[:, start:end] / total, greatest / total * (not self._fixed >= set(scope)))
            for scope, (start, end) in zip(self._scopes, pairwise(self._starts), strict=True)
        ][1:]

    def log_probability(self) -> tuple[float, float]:
        """The logarithm of the probability of the evidence, and its standard error."""
        log_unit, cells, _, greatest = self._tally
        totals = cells[:, 0]
        spread = totals.std(ddof=1) * GROUPS**0.5
        error = np.hypot(spread, greatest) / totals.sum()
        return log_unit + log(totals.sum() / self.samples), float(error)

    def _count(self, islands: range, size: int, random: np.random.Generator) -> _Tally:
        drawn, logs, founders = self._source.draw(len(islands), size, random)
        log_unit, cells = float(logs.max()), np.zeros_like(self._tally.cells)
        if log_unit == -inf:
            return _Tally(log_unit, cells, 0.0, 0.0)
        weights = np.exp(logs - log_unit).ravel()
        self._sampler.fill(drawn, len(weights), random)
        groups = (np.array(islands) % GROUPS).repeat(size)
        for scope, (start, end) in zip(self._scopes, pairwise(self._starts.tolist()), strict=True):
            places = self._sampler.combinations(scope, drawn, len(weights)) * GROUPS + groups
            counts = np.bincount(places, weights, GROUPS * (end - start))
            cells[:, start:end] = counts.reshape(-1, GROUPS).T
        families = np.bincount(founders, weights)
        return _Tally(log_unit, cells, float(np.square(families).sum()), float(families.max()))
