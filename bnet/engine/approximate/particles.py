"""Sequential Monte Carlo on a proposal, for a block of independent islands of particles.

Variables are drawn in the reverse of the order of elimination. One that was not split has its
conditional from the proposal. A split one is drawn from the product of its copies' tables, whose
sum is the weight that corrects for the split. When the weights grow uneven, each island is
resampled. An island's total is then an unbiased estimate of the probability of the evidence.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Floats, code_type, combination_codes
from bnet.engine.approximate.factors import Factors
from bnet.engine.approximate.proposal import Conditional, Proposal
from bnet.engine.model import logarithms
from bnet.engine.sampling import Drawn, pick_states, thresholds_of

_UNEVEN = 2.0  # the mean square of weights of mean 1 at which half of the particles are wasted
_SAFE_PRODUCT = 8  # so many copies' tables can be multiplied within the range of a double

_Places = NDArray[np.intp]


class Particles(NamedTuple):
    """Islands of equal size, end to end."""

    drawn: Drawn  # the model's states, of the variables in the factors and of the fixed ones
    log_weights: Floats  # islands x particles
    founders: _Places  # by particle: the one that it descends from, before any resampling

    def log_totals(self) -> Floats:
        """The logarithm of each island's mean weight."""
        totals = np.logaddexp.reduce(self.log_weights, axis=1)
        return np.asarray(totals - np.log(self.log_weights.shape[1]))


class Walker:
    """Draws particles from a proposal, whose tables it takes over."""

    def __init__(self, factors: Factors, proposal: Proposal) -> None:
        self._factors, self._proposal = factors, proposal
        self._sizes: list[int] = factors.sizes.tolist()
        last_use: dict[int, int] = {}
        for turn, (variable, copies) in enumerate(proposal.variables):
            last_use |= dict.fromkeys([variable, *(v for copy in copies for v in copy.given)], turn)
            if len(copies) == 1:
                copies[0].table[:] = thresholds_of(copies[0].table)
        self._finished: list[list[int]] = [[] for _ in proposal.variables]
        for variable, turn in last_use.items():
            self._finished[turn].append(variable)
        self.splits = sum(len(copies) - 1 for _, copies in proposal.variables)

    def draw(self, islands: int, size: int, random: np.random.Generator) -> Particles:
        """So many islands of so many particles each."""
        swarm = _Swarm(islands, size)
        uniform = np.empty(islands * size)
        for (variable, copies), finished in zip(
            self._proposal.variables, self._finished, strict=True
        ):
            random.random(out=uniform)
            if len(copies) == 1:
                states = pick_states(copies[0].table, self._places(copies[0], swarm), uniform)
            else:
                sums = self._weigh(copies, swarm, random)
                states = (uniform * sums[-1] >= sums[:-1]).sum(0, dtype=code_type(len(sums)))
            swarm.active[variable] = states
            swarm.retire(finished)

        own, founders = swarm.lineages()
        logs = logarithms(swarm.weights) + (swarm.log_totals + self._proposal.log_total)[:, None]
        return Particles(self._factors.in_model(own, len(uniform)), logs, founders)

    def _weigh(
        self, copies: list[Conditional], swarm: "_Swarm", random: np.random.Generator
    ) -> Floats:
        """Correct for a split, and give running sums over the states for each particle."""
        terms = copies[0].table.take(self._places(copies[0], swarm), axis=1, mode="clip")
        for count, copy in enumerate(copies[1:], 1):
            if count % _SAFE_PRODUCT == 0:
                swarm.reweigh(peaks := terms.max(axis=0))
                terms /= np.where(peaks > 0, peaks, 1)
            terms *= copy.table.take(self._places(copy, swarm), axis=1, mode="clip")
        for state in range(1, len(terms)):
            terms[state] += terms[state - 1]
        swarm.reweigh(terms[-1])
        if np.square(swarm.weights).mean() > _UNEVEN:
            return terms.take(swarm.resample(random), axis=1)
        return terms

    def _places(self, copy: Conditional, swarm: "_Swarm") -> _Places:
        codes, sizes = [swarm.active[v] for v in copy.given], [self._sizes[v] for v in copy.given]
        return combination_codes(codes, sizes, swarm.weights.size).astype(np.intp)


class _Swarm:
    """Particles on their way. Resampling moves only the variables that are still needed."""

    def __init__(self, islands: int, size: int) -> None:
        self.active: Drawn = {}
        self.weights, self.log_totals = np.ones((islands, size)), np.zeros(islands)
        self._retired: list[Drawn] = [{}]  # before each resampling, and since the last
        self._parents: list[_Places] = []

    def retire(self, variables: list[int]) -> None:
        self._retired[-1].update((each, self.active.pop(each)) for each in variables)

    def reweigh(self, factors: Floats) -> None:
        """An island whose particles are all impossible goes on with a total of zero."""
        self.weights *= factors.reshape(self.weights.shape)
        means = self.weights.mean(axis=1)
        self.log_totals += logarithms(means)
        self.weights[means == 0], means[means == 0] = 1, 1
        self.weights /= means[:, None]

    def resample(self, random: np.random.Generator) -> _Places:
        """Systematic resampling, within each island. It returns each new particle's parent."""
        islands, size = self.weights.shape
        sums = self.weights.cumsum(axis=1)
        ends = np.minimum(sums / sums[:, -1:] * size + random.random((islands, 1)), size)
        children = np.diff(ends.astype(np.intp), prepend=0).ravel()
        parents = np.arange(islands * size).repeat(children)
        self.weights[:] = 1
        self.active = {variable: states.take(parents) for variable, states in self.active.items()}
        self._parents.append(parents)
        self._retired.append({})
        return parents

    def lineages(self) -> tuple[Drawn, _Places]:
        """Each particle's states, traced back through its ancestors, and the first of those."""
        drawn, ancestors = self._retired.pop(), np.arange(self.weights.size)
        while self._parents:
            ancestors = self._parents.pop().take(ancestors)
            drawn |= {v: states.take(ancestors) for v, states in self._retired.pop().items()}
        return drawn, ancestors
