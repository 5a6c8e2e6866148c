"""Expectation-maximisation (EM), for the families that gaps or hidden variables leave unsettled.

Each iteration takes the statistics that the current network expects and estimates again. That
cannot lower the objective: the log likelihood of the observed cells plus the prior's log density.

The default prior depends on the counts, which gaps would bias. So EM climbs most of the way under a
weak prior, chooses the default one from the counts that it then expects, and finishes under that.
"""

import warnings
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import numpy as np

from bnet.arrays import Floats
from bnet.budget import progress
from bnet.errors import BnetError, DataError, listing
from bnet.labels import Name
from bnet.learn.fitted import FittedNetwork, Report
from bnet.learn.parameters.estimators import ESTIMATORS
from bnet.learn.parameters.families import Family, family_of
from bnet.learn.parameters.gaussians import RELATIVE_FLOOR, GaussianMoments
from bnet.learn.parameters.problem import (
    Problem,
    check_observed,
    in_closed_form,
    unsettled_families,
)
from bnet.learn.parameters.statistics import NUDGE, Smoothing, Statistics
from bnet.model.gaussian import GaussianCPD
from bnet.model.network import BayesianNetwork
from bnet.model.node import Node

_PLAIN_STEPS = 20  # After these, EM is crawling along a ridge, and tries to leap.

# Gains in the objective, for each row.
_TRIAL_TOLERANCE = 1e-5  # Enough to compare restarts, and to choose the default prior.
_CLEAR_LEAD = 1e-3  # To replace a given network's own start, whose hidden states have meaning.
_ROUNDING = 1e-4  # The most that the objective may fall before the last step is not trusted.
_FLOOR_MARGIN = 1e-3  # The floor is set from a part of the rows, and must not bind the whole.


class Effort(NamedTuple):
    """When EM stops, and how often it starts."""

    max_iterations: int
    tolerance: float
    restarts: int
    random: np.random.Generator


def solve(problem: Problem, effort: Effort) -> FittedNetwork:
    """The network that maximises the objective, with its report."""
    unsettled = unsettled_families(problem)
    if not unsettled:
        return in_closed_form(problem)
    fitted = _Em(problem._replace(source=problem.source.kept()), unsettled, effort).best()
    if not fitted.converged and effort.tolerance:
        warnings.warn(
            f"EM had not converged after {fitted.iterations:,} iterations. See .objectives, and "
            "raise max_iterations or tolerance.",
            RuntimeWarning,
            stacklevel=3,
        )
    return fitted


@dataclass
class _Run:
    """A network, the statistics that it expects, and the way that led to it."""

    net: FittedNetwork
    expected: dict[Name, Statistics]
    log_likelihoods: list[float] = field(default_factory=list)
    objectives: list[float] = field(default_factory=list)
    last_gain: float = np.inf
    """In the objective, for each row. If rounding made it negative, the step was not taken."""
    longest_leap: float = 4.0


class _Em:
    def __init__(self, problem: Problem, unsettled: list[Family], effort: Effort) -> None:
        self._problem, self._unsettled, self._effort = problem, unsettled, effort
        source, hidden = problem.source, problem.hidden
        alone = [family_of(v, (), problem.domains) for v in problem.domains if v not in hidden]
        self._marginals, weight, _ = source.observed(alone)
        check_observed(problem, self._marginals, weight)
        self._weight = weight or 1.0
        visible = [family for family in problem.families if hidden.isdisjoint(family.members)]
        self._complete = source.observed(visible).statistics
        changing = {family.variable for family in unsettled}
        known = {name: each for name, each in self._complete.items() if name not in changing}
        self._open = problem.prior.left_open(f.variable for f in unsettled)
        weak = {f.variable: 1 / (f.width or 1) for f in unsettled if f.variable in self._open}
        self._prior = problem.prior.chosen(known).with_alphas(weak)
        self._settled = {name: self._prior.node(each) for name, each in known.items()}
        settled = [family for family in problem.families if family.variable not in changing]
        self._settled_density = self._density(settled, self._settled)
        gaussian = (family for family in unsettled if ESTIMATORS[family.kind] is GaussianMoments)
        self._floors = {family.variable: self._floor(family) for family in gaussian}

    def best(self) -> FittedNetwork:
        """The finished run from the best start."""
        effort, problem = self._effort, self._problem
        tables = [name for name in self._open if name not in self._floors]
        # One iteration is kept back for the default prior.
        trial = max(effort.tolerance, _TRIAL_TOLERANCE), effort.max_iterations - bool(tables)
        with progress("EM", None, " iterations") as self._bar:
            best = self._climb(self._start(near_given=problem.given is not None), *trial)
            if problem.hidden:
                to_beat = self._rank(best, _CLEAR_LEAD * (problem.given is not None))
                for _ in range(effort.restarts - 1):
                    run = self._climb(self._start(near_given=False), *trial)
                    if self._rank(run) > to_beat:
                        best, to_beat = run, self._rank(run)
            if tables:
                self._choose_prior(best, tables)
            self._climb(best, effort.tolerance, effort.max_iterations)
        converged = bool(best.last_gain <= effort.tolerance)
        report = Report(tuple(best.log_likelihoods), tuple(best.objectives), converged)
        return problem.network((best.net[family.variable] for family in problem.families), report)

    def _choose_prior(self, run: _Run, names: list[Name]) -> None:
        """Change to the default prior, and shift the earlier objectives to join the later ones."""
        nodes = {family.variable: run.net[family.variable] for family in self._unsettled}
        before = self._density(self._unsettled, nodes)
        self._prior = self._prior.with_alphas({v: run.expected[v].default_alpha() for v in names})
        shift = self._density(self._unsettled, nodes) - before
        run.objectives, run.last_gain = [each + shift for each in run.objectives], np.inf

    def _start(self, near_given: bool) -> _Run:
        """A first network. It has no zero, which EM could never leave, and no perfect fit."""
        problem, random, marginals = self._problem, self._effort.random, self._marginals
        nodes = {}
        for family in self._unsettled:
            name, estimator = family.variable, ESTIMATORS[family.kind]
            if name in self._complete and problem.prior.old is None:
                weight = NUDGE * marginals[name].totals.item() / family.combinations
                padded = self._complete[name] + estimator.vague(family, marginals, weight)
                nodes[name] = padded.node(Smoothing(floor=self._floors.get(name)))
            elif near_given and problem.given is not None:
                nodes[name] = estimator.near(problem.given[name], family, random)
            else:
                drawn = estimator.vague(family, marginals, 1.0).scattered(random)
                nodes[name] = drawn.node(Smoothing())
        return self._evaluated(nodes)

    def _evaluated(self, nodes: dict[Name, Node]) -> _Run:
        """The E-step."""
        problem = self._problem
        net = problem.network((self._settled | nodes).values())
        expected, _, log_likelihood = problem.source.expected(self._unsettled, net)
        density = self._settled_density + self._density(self._unsettled, nodes)
        return _Run(net, expected, [log_likelihood], [log_likelihood + density])

    def _density(self, families: list[Family], nodes: Mapping[Name, Node]) -> float:
        return sum(self._prior.log_density(f, nodes[f.variable]) for f in families)

    def _climb(self, run: _Run, tolerance: float, max_iterations: int) -> _Run:
        recent: deque[FittedNetwork] = deque(maxlen=3)
        while run.last_gain > tolerance and len(run.objectives) <= max_iterations:
            recent.append(run.net)
            step = None
            if len(run.objectives) > _PLAIN_STEPS and len(recent) == 3:
                step = self._leap(run, recent)
                recent.clear()
            step = step or self._step(run)
            run.last_gain = (step.objectives[0] - run.objectives[-1]) / self._weight
            if not run.last_gain > -_ROUNDING:
                raise self._out_of_precision(run.net, step.net)
            if run.last_gain >= 0:
                run.net, run.expected = step.net, step.expected
                run.log_likelihoods += step.log_likelihoods
                run.objectives += step.objectives
            self._bar.update()
        return run

    def _step(self, run: _Run) -> _Run:
        """The M-step, and the E-step of its network."""
        estimate, floors, expected = self._prior.node, self._floors, run.expected.items()
        return self._evaluated({v: estimate(s, floors.get(v), run.net[v]) for v, s in expected})

    def _leap(self, run: _Run, recent: Sequence[FittedNetwork]) -> _Run | None:
        """A step from where three networks in a row are heading, if it gains more than the last.

        This is Varadhan and Roland's SQUAREM. Its length comes from the rate at which the gains
        shrink, which has no units.
        """
        earlier, gain = np.diff(run.objectives[-3:])
        length = 1 / max(1 - np.sqrt(gain / earlier), 1 / run.longest_leap) if earlier else 1.0
        if length < 2:
            return None
        weights = [(1 - length) ** 2, 2 * length * (1 - length), length**2]
        with suppress(BnetError), np.errstate(all="ignore"):  # It may leap out of all bounds.
            nodes = {
                f.variable: ESTIMATORS[f.kind].blended([net[f.variable] for net in recent], weights)
                for f in self._unsettled
            }
            step = self._step(self._evaluated(nodes))
            if step.objectives[0] - run.objectives[-1] > gain:
                run.longest_leap = 4 * length
                return step
        run.longest_leap = max(length / 4, 4.0)
        return None

    def _out_of_precision(self, before: FittedNetwork, after: FittedNetwork) -> DataError:
        shrinkage = {
            name: (_stds(after, name) / _stds(before, name)).min() for name in self._floors
        }
        worst = sorted(shrinkage, key=shrinkage.__getitem__)[:1]
        return DataError(
            f"EM ran out of precision at {listing(worst)}, whose noise is lost in rounding the "
            "values that it is computed from. Subtract the known part of its relation to its "
            "parents, or drop the rows in which they are missing."
        )

    def _rank(self, run: _Run, bonus: float = 0.0) -> tuple[bool, float]:
        """Higher for a better restart. One with a Gaussian that shrank to a point comes last."""
        floors = [(v, floor) for v, floor in self._floors.items() if not np.ndim(floor)]
        is_sound = all((_stds(run.net, v) ** 2 > 2 * floor).all() for v, floor in floors)
        return is_sound, run.objectives[-1] / self._weight + bonus

    def _floor(self, family: Family) -> float | Floats:
        """One floor for all iterations, since one that moved could lower the objective.

        Where the family has complete rows, the rule against spikes goes by those.
        """
        name, problem = family.variable, self._problem
        known: list[Any] = [self._marginals, self._complete, problem.prior.statistics]
        floors = [each[name].floor() for each in known if name in each and each[name].total]
        if name in problem.hidden and problem.given is not None:
            least = float(_stds(problem.given, name).min()) ** 2
            floors.append(least * RELATIVE_FLOOR or RELATIVE_FLOOR)
        floor: float = _FLOOR_MARGIN * min(floors, default=RELATIVE_FLOOR)
        if name in self._complete and self._prior.alphas.get(name):
            return np.maximum(floor, cast(GaussianMoments, self._complete[name]).least())
        return floor


def _stds(net: BayesianNetwork, variable: Name) -> Floats:
    return cast(GaussianCPD, net[variable]).stds
