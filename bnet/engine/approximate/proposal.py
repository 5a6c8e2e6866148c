"""The distribution to draw from: the exact posterior of a split network, tuned to resemble ours.

Each copy's prior stands in for the tables that went to the other copies. Tuning sets it to the
product of what those say about the variable, which is Choi and Darwiche's edge deletion, a
generalised belief propagation. A round is one pass for all marginals, on one plan.
"""

from itertools import groupby
from math import inf
from typing import NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.engine.approximate.factors import Factors
from bnet.engine.approximate.mini_buckets import Split
from bnet.engine.model import DRAWS, MARGINALS, Evidence, integers, logarithms
from bnet.engine.plan.steps import eliminations, step_axes, step_views
from bnet.engine.run.executor import Executor
from bnet.engine.run.semirings import LOGARITHMS

# Averaging with the last round damps oscillation. A mean of logarithms then reaches rare states.
_MEAN_ROUNDS, _LOG_MEAN_ROUNDS = 10, 10
_LEAST_PRIOR = 1e-30  # No state is ruled out on the word of an approximation.


class Conditional(NamedTuple):
    """A copy's posterior given the variables that are eliminated after it, over its prior."""

    given: list[int]
    table: Floats  # states x combinations


class Proposal(NamedTuple):
    """A solved split network. Where the copies agree, its tables multiply to the factors'."""

    log_total: float
    variables: list[tuple[int, list[Conditional]]]  # in the order of drawing, with their copies


class SplitNetwork:
    """A split network, with these priors for its copies or else with tuned ones."""

    def __init__(self, factors: Factors, split: Split, priors: Floats | None = None) -> None:
        self._factors, self._original = factors, split.original
        self._planner = factors.planner(factors.sizes[split.original])
        evidence = Evidence(integers(0), factors.tables._replace(scope=split.scope))
        self._plan = self._planner.plan(evidence, MARGINALS, integers(0))
        self._order = np.arange(len(split.original))
        self._planner.use_order(self._order)
        model = self._plan.model
        self._executor = Executor(model, len(factors.tables.values))
        self._starts, self._owner = model.first_state[:-1], model.owner
        self.priors = model.cpts.values  # each copy's greatest is 1
        if priors is not None:
            self.priors[:] = priors
        self.is_possible = priors is not None or self._tune()

    def beliefs(self) -> list[Floats]:
        """Each variable's posterior, as its last copy has it."""
        by_copy = np.split(self._executor.posteriors.copy(), self._starts[1:])
        by_variable = dict(zip(self._original.tolist(), by_copy, strict=True))
        return [by_variable[variable] for variable in range(len(by_variable))]

    def proposal(self) -> Proposal:
        """Eliminate once more, and read each copy's table out of the step that sums it out."""
        self._planner.use_order(self._order, DRAWS)
        log_total, steps = self._executor.run(self._plan), self._plan.steps
        # A copy's prior waits in its own bucket, so no step sums out more than one, or out of turn.
        copies = zip(self._original.tolist(), eliminations(steps).tolist(), strict=True)
        variables = [
            (variable, [self._conditional(table) for _, table in own])
            for variable, own in groupby(copies, lambda copy: copy[0])
        ]
        return Proposal(log_total + self._factors.log_scale, variables[::-1])

    def _tune(self) -> bool:
        priors, owner, run = self.priors, self._owner, self._executor
        first_state = np.cumsum(self._factors.sizes) - self._factors.sizes
        state: Ints = np.arange(len(owner)) + (first_state[self._original] - self._starts)[owner]
        is_split = np.bincount(state)[state] > 1
        rounds = _MEAN_ROUNDS + _LOG_MEAN_ROUNDS if is_split.any() else 1
        run.foresee(rounds * self._plan.operations)
        shares = self._shares(np.zeros(len(priors)))
        for turn in range(rounds):
            priors[is_split] = (shares / np.maximum.reduceat(shares, self._starts)[owner])[is_split]
            if run.run(self._plan) == -inf:
                return False
            own = np.log(self._shares(logarithms(run.posteriors / priors)))
            others = self._shares(np.asarray(np.bincount(state, own), float)[state] - own)
            is_early = turn < _MEAN_ROUNDS
            shares = (
                (shares + others) / 2 if is_early else self._shares(np.log(shares * others) / 2)
            )
        return True

    def _shares(self, logs: Floats) -> Floats:
        """A distribution for each copy, from logarithms of weights."""
        weights = np.exp(logs - np.maximum.reduceat(logs, self._starts)[self._owner])
        weights /= np.add.reduceat(weights, self._starts)[self._owner]
        return np.asarray(np.maximum(weights, _LEAST_PRIOR))

    def _conditional(self, table: int) -> Conditional:
        steps, size, run = self._plan.steps, self._plan.pruned.size, self._executor
        *given, copy = step_axes(steps, table).tolist()
        _, left, right = step_views(run.memory, steps, table, size)
        if run.semiring == LOGARITHMS:
            terms = (left + right).reshape(size[copy], -1)
            terms = np.exp(terms - np.nan_to_num(terms.max(axis=0)))
        else:
            terms = (left * right).reshape(size[copy], -1)
        totals = terms.sum(axis=0)
        terms /= np.where(totals > 0, totals, 1)
        terms /= self.priors[self._starts[copy] :][: size[copy], None]
        return Conditional(self._original[given[::-1]].tolist(), terms)
