"""The most probable explanation as an integer program, for networks too wide to eliminate.

There is a 0/1 unknown for each live state, and a continuous one for each positive entry of each
table, which gains the entry's logarithm. Constraints make each table agree with its variables: the
local polytope (Wainwright and Jordan). HiGHS, through SciPy, solves that by branch and bound.

A noisy-MAX node has no table. It is in state k with probability ``A - B``, where A is the chance
that no cause gives more than k, and B that all give less. Both are products over the causes. So
``log A`` is a sum of small tables, and ``log(1 - B / A)`` is a concave function of such a sum.
Tangents bound it from above, and are added until they are tight at the solution (Kelley's method).
"""

import time
from collections.abc import Mapping
from functools import partial
from math import expm1, fsum, inf, log
from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.engine.model import NoisyChain
from bnet.engine.plan.plan import LogTable, Plan
from bnet.engine.plan.prune import SUMMED
from bnet.engine.run.results import Maximum, Unproved
from bnet.imports import library
from bnet.processes import call_apart
from bnet.threads import Workers

# The solver stops within an absolute 1e-6 of the optimum, which this makes 1e-10 in logarithms.
_SCALE = 1e4
_TIGHT = 1e-9
_INFEASIBLE = 2  # SciPy's status
# Nothing stops the solver, and it aborts the process if it ends while Python exits. So a thread
# gets only what ends within the exit's wait, and the rest is solved afresh in a child process.
_THREAD_SECONDS = 1.0
_THREAD_COEFFICIENTS = 200_000  # The solver looks at the clock too seldom in a larger program.


class _Noisy(NamedTuple):
    """The term ``log(1 - B / A)`` of a node. `log B / A` is the sum of the `ratios`."""

    child: int
    ratios: list[LogTable]  # each over a parent and the child, but the leak's over the child alone
    column: int


def is_explanation(plan: Plan, chains: Mapping[int, NoisyChain]) -> bool:
    """Whether a maximum sums over nothing but the helpers of noisy-MAX nodes."""
    pruned = plan.pruned
    is_summed = (pruned.role == SUMMED) & (pruned.size > 1)
    for chain in chains.values():
        is_summed[chain.helpers] = False
    return not is_summed.any()


def table_entries(plan: Plan) -> float:
    """About how many unknowns the program for a plan's question has."""
    return sum(float(plan.pruned.size[plan.scope(each)].prod()) for each in plan.sources())


class Program:
    """The program for a pruned question. Its columns are the unknowns, and it maximises."""

    def __init__(self, plan: Plan, chains: Mapping[int, NoisyChain]) -> None:
        self._plan = plan
        self._gains: list[Floats] = []
        self._bounds: list[tuple[Floats, Floats]] = []
        self._terms: list[tuple[Any, Any, Any]] = []  # rows, columns and coefficients
        self._sides: list[tuple[float, float]] = []
        self._width = 0
        self._is_slow = False

        helpers = {each for chain in chains.values() for each in chain.helpers}
        variables = sorted({*plan.variables().tolist()} - helpers)
        self._states = {v: self._add_columns(np.zeros(plan.pruned.size[v])) for v in variables}
        self._choices = self._width
        for columns in self._states.values():
            self._add_row(columns, 1.0, 1, 1)

        self._factors: list[LogTable] = []
        self._noisy: list[_Noisy] = []
        for source in plan.sources():
            if source in chains:
                self._add_noisy(source, chains[source])
            elif source not in helpers:
                self._add_factor(plan.log_table(source))

    def next_best(self, deadline: float, nodes: float) -> Maximum | None:
        """The best assignment not yet returned, if one is possible. Raises `Unproved`."""
        best = None
        while True:
            result = self._solve(deadline, nodes)
            if result.status == _INFEASIBLE:
                return None
            if result.x is not None:
                choice = {v: int(result.x[columns].argmax()) for v, columns in self._states.items()}
                states = [self._plan.live(v)[choice[v]] for v in self._plan.asked.tolist()]
                found = Maximum(np.array(states, np.int64), self._score(choice))
                if found.log_joint > (best.log_joint if best else -inf):
                    best, chosen = found, choice
            dual = result.get("mip_dual_bound")
            bound = 0.0 if dual is None else min(-dual / _SCALE, 0.0)
            if not result.success:
                raise Unproved(best, bound)
            tightened = [self._add_tangent(noisy, choice, result.x) for noisy in self._noisy]
            if best and (not any(tightened) or best.log_joint >= bound - _TIGHT):
                taken = [columns[chosen[variable]] for variable, columns in self._states.items()]
                self._add_row(np.array(taken), 1.0, -inf, len(taken) - 1)
                return best

    def _add_factor(self, factor: LogTable) -> None:
        self._factors.append(factor)
        is_possible = factor.logs > -inf
        entries = self._add_columns(factor.logs[is_possible])
        if not factor.scope:
            self._add_row(entries, 1.0, 1, 1)
        places = np.atleast_1d(is_possible).nonzero()
        for variable, states in zip(factor.scope, places, strict=False):
            # For each state, its entries add up to its own unknown.
            own, first = self._states[variable], len(self._sides)
            self._terms.append((first + states, entries, np.ones(len(entries))))
            self._terms.append((first + np.arange(len(own)), own, -np.ones(len(own))))
            self._sides += [(0, 0)] * len(own)

    def _add_noisy(self, child: int, chain: NoisyChain) -> None:
        ratios = []
        scopes = [[child], *([parent, child] for parent in chain.parents)]
        for scope, effect, at_most in zip(scopes, chain.effects, chain.at_most, strict=True):
            with np.errstate(divide="ignore", invalid="ignore"):
                self._add_factor(self._plan.restricted(scope, np.log(at_most)))
                shares = np.where(at_most > 0, np.minimum(effect / at_most, 1), 0)
                ratios.append(self._plan.restricted(scope, np.log1p(-shares)))
        (column,) = self._add_columns(np.ones(1), -inf, 0)
        self._noisy.append(_Noisy(child, ratios, column))

    def _add_tangent(self, noisy: _Noisy, choice: dict[int, int], solution: Floats) -> bool:
        """Bound a node's term by its tangent at this choice, unless it is right there already."""
        ratio = fsum(_entry(each, choice) for each in noisy.ratios)
        if solution[noisy.column] <= _log_complement(ratio) + _TIGHT:
            return False
        slope = 1 / expm1(min(-ratio, 700)) if ratio else 0.0
        columns, falls, fixed = [], [], 0.0  # What each parent's states take off the ratio
        for scope, logs in noisy.ratios:
            row = logs[..., choice[noisy.child]] if noisy.child in scope else logs
            if row.ndim:
                columns.append(self._states[scope[0]])
                falls.append(-row)
            else:
                fixed += float(row)
        fall = np.concatenate([[], *falls])
        state = self._states[noisy.child][choice[noisy.child]]
        unknowns = np.concatenate([[noisy.column, state], *columns])
        if not ratio:  # Nothing here can cause this state, so some parent must change.
            self._add_row(unknowns, np.r_[0, 1, -1.0 * (fall > 0)], -inf, 0)
        else:
            # The term is never above 0, so no parent need make up for more than the whole depth.
            depth = -_log_complement(ratio) + slope * (fixed - ratio)
            self._add_row(unknowns, np.r_[1, depth, -np.minimum(slope * fall, depth)], -inf, 0)
        return True

    def _score(self, choice: dict[int, int]) -> float:
        """The logarithm of an assignment's joint, from the tables and not from the solver."""
        ratios = (fsum(_entry(each, choice) for each in noisy.ratios) for noisy in self._noisy)
        logs = [*(_entry(each, choice) for each in self._factors), *map(_log_complement, ratios)]
        return fsum(logs)

    def _add_columns(self, gains: Floats, low: float = 0, high: float = 1) -> Ints:
        self._gains.append(gains)
        self._bounds.append((np.full(len(gains), low), np.full(len(gains), high)))
        self._width += len(gains)
        return np.arange(self._width - len(gains), self._width)

    def _add_row(self, columns: Ints, coefficients: Any, low: float, high: float) -> None:
        rows = np.full(len(columns), len(self._sides))
        self._terms.append((rows, columns, np.broadcast_to(coefficients, len(columns))))
        self._sides.append((low, high))

    def _solve(self, deadline: float, nodes: float) -> Any:
        rows, columns, coefficients = map(np.concatenate, zip(*self._terms, strict=True))
        shape = len(self._sides), self._width
        matrix = library("scipy.sparse").csc_array((coefficients, (rows, columns)), shape)
        solve = partial(
            library("scipy.optimize").milp,
            -_SCALE * np.concatenate(self._gains),
            integrality=np.arange(self._width) < self._choices,
            bounds=tuple(map(np.concatenate, zip(*self._bounds, strict=True))),
            constraints=(matrix, *np.array(self._sides, float).T),
        )
        options = {"mip_rel_gap": 0} | ({"node_limit": int(nodes)} if nodes < inf else {})
        start = time.monotonic()
        seconds = max(deadline - start, 0)
        if not self._is_slow and len(coefficients) <= _THREAD_COEFFICIENTS:
            brief = options | {"time_limit": min(seconds, _THREAD_SECONDS)}
            with Workers() as workers:
                result = workers.call(partial(solve, options=brief))
            # Whatever its status, a run that met the short limit may differ from one that did not.
            if seconds <= _THREAD_SECONDS or time.monotonic() - start < _THREAD_SECONDS:
                return result
            self._is_slow = True
        return call_apart(partial(solve, options=options | {"time_limit": seconds}))


def _entry(factor: LogTable, choice: dict[int, int]) -> float:
    return float(factor.logs[tuple(choice[variable] for variable in factor.scope)])


def _log_complement(log_probability: float) -> float:
    return log(-expm1(log_probability)) if log_probability else -inf
