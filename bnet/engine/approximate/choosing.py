"""Choosing how to sample. Different ways suit different networks, so each gets a pilot run.

Mini-buckets along a good order make the fewest splits. From the leaves upward, they make splits
that do no harm where the evidence is weak: that is likelihood weighting, with a look ahead. And in
a network of rare causes most variables are all but certain, and cost next to nothing to split
wholly, or to draw beforehand. Such a cutset leaves all the room for the few that matter. A
variable's *doubt* is the probability that it is not in its likeliest state.

Tuning can grow sure of one explanation and starve another, while the weights stay even. So the
winner meets defensive proposals, in which no copy's prior is far below its greatest entry.
"""

from math import inf

import numpy as np

from bnet.arrays import Floats
from bnet.budget import current_limits
from bnet.engine.approximate.cutset import Cutset
from bnet.engine.approximate.factors import Factors
from bnet.engine.approximate.mini_buckets import Split, split
from bnet.engine.approximate.particles import Walker
from bnet.engine.approximate.proposal import Proposal, SplitNetwork
from bnet.engine.large.improve_order import restart
from bnet.engine.model import DRAWS, Evidence, integers
from bnet.engine.plan.plan import Plan

_MOST_ENTRIES = 2**22  # of a proposal's mini-buckets, past which tuning outlasts sampling
_CUTSET_ENTRIES = 2**17  # of a plan that runs once for each draw of a cutset
_COPIES = 6  # of mini-buckets in memory at once: both passes, and the tables of two proposals
_MOST_DOUBT = 1.0  # of a whole cutset
_RESTARTS, _RECOVERIES = 12, 60
_PILOT_ISLANDS, _PILOT_SIZE = 8, 1024
_DEAD = -1e100  # stands for the logarithm of the total of an island that has died out
_EVEN = 100  # the effective founders, of 512, at which a cutset's pilot counts as even
_CLOSE = 0.3  # and how far short of the best its logarithm of the total may fall by chance
_HIGH_FLOOR, _LOW_FLOOR = 0.3, 0.1  # of a defensive prior, as a share of its greatest entry
_CHEAP = 1.5  # times the spread of the tuned proposal, that a defensive one may have for no gain
_DEFENSIVE_PILOTS = 4


def best_source(factors: Factors, random: np.random.Generator) -> Walker | Cutset | None:
    """What to draw particles from, or None if the evidence proves impossible."""
    if not factors.free:
        return Walker(factors, Proposal(factors.log_scale, []))
    splitter, pilots = _Splitter(factors), _Pilots(factors, random)
    room = min(current_limits().memory / 8 / _COPIES, _MOST_ENTRIES)
    small = min(room, _CUTSET_ENTRIES)
    beliefs = pilots.tried(splitter.fitted([], room))
    if beliefs is None or pilots.best_score == inf:  # Nothing was split.
        return pilots.best
    if pilots.tried(splitter.in_order([], factors.upward, small, small / 16)) is None:
        return None

    cutset, doubts = None, _doubts(pilots.best_beliefs)
    # Each round knows the doubts better, and the first two are mostly there for that.
    for turn, allowed in enumerate([small, small, room]):
        variables = splitter.cutset(doubts, allowed)
        fits = turn < 2 and splitter.fits(variables, small)
        if not variables or (turn < 2 and not fits):
            continue
        if (beliefs := pilots.tried(splitter.fitted(variables, allowed))) is None:
            return None
        doubts = np.maximum(doubts / 10, _doubts(beliefs))
        if fits:
            cutset = Cutset(factors, splitter.plan(variables), beliefs)
            doubts[variables] = np.maximum(doubts[variables], cutset.doubts)
    return cutset if cutset and _does_well(cutset, pilots.log_total, random) else pilots.defended()


def _doubts(beliefs: list[Floats]) -> Floats:
    return np.array([1 - belief.max() for belief in beliefs])


class _Pilots:
    """The best split so far, by the mean of its islands' log totals less twice their spread.

    The mean falls short both when weights are uneven and when a part of the posterior is missed.
    """

    def __init__(self, factors: Factors, random: np.random.Generator) -> None:
        self._factors, self._random = factors, random
        self.best: Walker | None = None
        self.best_score = self.log_total = -inf
        self.best_beliefs: list[Floats] = []
        self._tried: list[tuple[Split, Floats]] = []  # each with its tuned priors

    def tried(self, candidate: Split) -> list[Floats] | None:
        """Give a split its run. Its beliefs come back, or None if the evidence is impossible."""
        network = SplitNetwork(self._factors, candidate)
        if not network.is_possible:
            return None
        beliefs, walker = network.beliefs(), Walker(self._factors, network.proposal())
        self._tried.append((candidate, network.priors))
        score = inf
        if walker.splits:
            logs = self._run(walker)
            score, self.log_total = logs.mean() - 2 * logs.std(), max(self.log_total, logs.mean())
        if score >= self.best_score:
            self.best, self.best_score, self.best_beliefs = walker, score, beliefs
            self._winner = self._tried[-1]
        return beliefs

    def defended(self) -> Walker | None:
        """A defensive proposal, if one costs little or finds more, and otherwise the best.

        A floor makes the weights uneven at every copy, so the fewest copies bear the highest.
        """
        if self.best is None or not self.best.splits:
            return self.best
        tuned = self._run(self.best)
        fewest = min(self._tried, key=lambda each: len(each[0].original))
        for (candidate, priors), floor in (fewest, _HIGH_FLOOR), (self._winner, _LOW_FLOOR):
            network = SplitNetwork(self._factors, candidate, np.maximum(priors, floor))
            if self._is_preferred(walker := Walker(self._factors, network.proposal()), tuned):
                return walker
        return self.best

    def _is_preferred(self, defensive: Walker, tuned: Floats) -> bool:
        logs = np.empty(0)
        for _ in range(_DEFENSIVE_PILOTS):
            logs = np.append(logs, self._run(defensive))
            gain = logs.mean() - tuned.mean()
            error = np.sqrt(logs.var() / len(logs) + tuned.var() / len(tuned))
            if gain > 2 * error or (gain > -2 * error and logs.std() <= _CHEAP * tuned.std()):
                return True
            if gain < -error / 2:
                break
        return False

    def _run(self, walker: Walker) -> Floats:
        logs = walker.draw(_PILOT_ISLANDS, _PILOT_SIZE, self._random).log_totals()
        return np.maximum(logs, _DEAD)


def _does_well(cutset: Cutset, to_match: float, random: np.random.Generator) -> bool:
    pilot = cutset.draw(1, _PILOT_ISLANDS * _PILOT_SIZE, random)
    if (log_total := pilot.log_totals().item()) == -inf:
        return False
    families = np.bincount(pilot.founders, np.exp(pilot.log_weights[0] - log_total))
    is_even = families.sum() ** 2 >= _EVEN * np.square(families).sum()
    return bool(is_even and log_total >= to_match - _CLOSE)


class _Splitter:
    """Asks the engine's planner what is left when a cutset is taken as observed."""

    def __init__(self, factors: Factors) -> None:
        self._factors, self._planner = factors, factors.planner(factors.sizes)
        self._least = 3 * len(factors.tables.values)  # The finest split needs so many entries.

    def plan(self, cutset: list[int]) -> Plan:
        findings = self._planner.draft.model.first_state[cutset]
        return self._planner.plan(Evidence(findings, self._factors.tables), DRAWS, integers(0))

    def fits(self, cutset: list[int], room: float) -> bool:
        return self.plan(cutset).operations <= room + self._least

    def fitted(self, cutset: list[int], room: float) -> Split:
        """The split with this cutset, and with as large mini-buckets as there is room for."""
        order = None
        if (plan := self.plan(cutset)).operations < inf:
            restart(self._planner, lambda _: _RESTARTS)
            order = plan.order().tolist()
        whole = room + self._least
        bound = whole if plan.operations < 4 * whole else whole / 16
        return self.in_order(cutset, order, room, bound)

    def in_order(
        self, cutset: list[int], order: list[int] | None, room: float, bound: float
    ) -> Split:
        """Lower the bound on a mini-bucket until all of them fit."""
        room += self._least
        while (found := split(self._factors, bound, cutset, order)).entries > room and bound >= 1:
            bound *= min(room / found.entries, 0.5)
        return found

    def cutset(self, doubts: Floats, room: float) -> list[int]:
        """The surest variables, and no more of them than it takes for the rest to fit."""
        # A variable in two tables is a mere link between them, which its neighbours can cut.
        candidates = np.flatnonzero(np.bincount(self._factors.tables.scope) > 2)
        candidates = candidates[np.argsort(doubts[candidates].round(12), kind="stable")]
        surest: list[int] = candidates[doubts[candidates].cumsum() <= _MOST_DOUBT].tolist()
        if not self.fits(surest, room):
            return surest
        self._planner.foresee(_RECOVERIES)
        too_few, enough = 0, len(surest)
        while enough - too_few > 1:
            middle = (too_few + enough) // 2
            fits = self.fits(surest[:middle], room)
            too_few, enough = (too_few, middle) if fits else (middle, enough)
        cutset = surest[:enough]
        for variable in cutset[::-1][:_RECOVERIES]:
            if self.fits(fewer := [each for each in cutset if each != variable], room):
                cutset = fewer
        return cutset
