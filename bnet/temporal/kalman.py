"""Gaussian variables that a Kalman filter can run apart from the rest of a slice.

Edges join Gaussian variables into *groups*. If the discrete parents of a group are all observed,
it is a linear Gaussian model of its own, and tells nothing about any other variable.
"""

from collections.abc import Collection, Iterator
from functools import cached_property
from math import log, pi

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.budget import check_memory
from bnet.labels import Name
from bnet.model.gaussian import GaussianCPD, beyond_doubles
from bnet.model.inference import over_time as engine
from bnet.stats.moments import Moments, moments_of
from bnet.temporal.readings import Readings
from bnet.temporal.template import Lagged, Template, Tied

_WAY_OUT = "Take fewer rows at a time, or fewer Gaussian variables with gaps"


def gaussian_groups(template: Template, among: Collection[Name]) -> list[list[Tied]]:
    """The nodes of each group, among some variables that include their own ancestors."""
    tied = [each for each in template.tied if isinstance(each.node, GaussianCPD)]
    tied = [each for each in tied if each.node.variable in among]
    group_of = {node.variable: frozenset([node.variable]) for node, _, _ in tied}
    for node, _, _ in tied:
        for parent in node.continuous_parents:
            joined = group_of[node.variable] | group_of[template.parents[parent].variable]
            group_of |= dict.fromkeys(joined, joined)
    groups: dict[frozenset[Name], list[Tied]] = {}
    for each in tied:
        groups.setdefault(group_of[each.node.variable], []).append(each)
    return list(groups.values())


class Kalman:
    """The filter of one group, given some readings.

    A variable with gaps is in the engine's window, once for each lag up to its furthest child.
    A tracker runs only the last slice, from the root `before` it, and any variable may have gaps.
    """

    def __init__(self, readings: Readings, group: list[Tied], before: Floats | None = None) -> None:
        template, self._time, self._group, self._before = (
            readings.template,
            readings.time,
            group,
            before,
        )
        self.variables = list(dict.fromkeys(each.node.variable for each in group))
        self.numbers = {name: readings.cells(name) for name in self.variables}
        self._readings, self._is_denied = readings._replace(numbers=self.numbers), False
        for tied in group:
            if (node := tied.node).is_constant:  # Without noise, it is as good as observed.
                value, column = node.intercepts.item(), self.numbers[node.variable]
                is_set = tied.serves(self._time) | (template.role[node.variable] == "constant")
                self._is_denied |= (abs(column[is_set] - value) > 0).any()
                self.numbers[node.variable] = np.where(is_set, value, column)

        patchy = [
            v for v in self.variables if before is not None or np.isnan(self.numbers[v]).any()
        ]
        steps = [name for name in patchy if template.role[name] == "step"]
        staying = [each for each in template.carried if each.variable in patchy]
        window = [*(Lagged(name, template.reach[name]) for name in steps), *staying]
        self._place = {each: at for at, each in enumerate(window)}
        moves = [self._place[Lagged(name, lag + (name in steps))] for name, lag in staying]
        self._moves = np.array(moves, np.int64)

    def is_linear(self) -> bool:
        """Whether all discrete parents are observed, and no finding denies a noiseless node."""
        return not self._is_denied and all(
            (self._readings.of_parent(parent)[tied.serves(self._time)] >= 0).all()
            for tied in self._group
            for parent in tied.node.discrete_parents
        )

    def root(self) -> Floats:
        """What the last slice leaves, which is `before` the next."""
        return np.array(self._triangles.roots[-1])

    def log_likelihoods(self) -> Floats:
        """Of each slice's readings, given those before it."""
        logs = self._triangles.log_integrals()
        for tied in self._group:
            rows, parameters = self._parameters(tied)
            if not tied.node.is_constant:
                is_seen = ~np.isnan(self.numbers[tied.node.variable][rows])
                logs[rows] -= np.log(parameters[:, 1]) + is_seen * log(2 * pi) / 2
        return self._checked(logs)

    def beliefs(self, name: Name, smooths: bool) -> Floats:
        """Slices x (mean, standard deviation), given the slices so far or all of them."""
        values, stds = self.numbers[name], np.zeros(len(self._time))
        if (at := self._place.get(Lagged(name))) is not None:
            means, covariances = self._triangles.moments(smooths)
            values = np.nan_to_num(values) + means[:, at]
            stds = np.sqrt(np.maximum(covariances[:, at, at], 0))
        return self._checked(np.column_stack([values, stds]))

    def drawn(self, random: "np.random.Generator") -> dict[Name, Floats]:
        """Each variable by slice, with its gaps drawn from the posterior."""
        window = self._triangles.drawn(random)
        return {name: self._filled(Lagged(name), window) for name in self.variables}

    def expected(self) -> Iterator[tuple[Tied, Moments]]:
        """The expected moments of each node's continuous parents and variable."""
        means, covariances = self._triangles.moments(smooths=True)
        for tied in self._group:
            members, (rows, groups) = self._members(tied), self._combinations(tied)
            count = len(tied.node.parameters)
            moments = moments_of([self._filled(v, means)[rows] for v in members], groups, count)
            unknown = [at for at, each in enumerate(members) if each in self._place]
            places = [self._place[members[at]] for at in unknown]
            spread = np.zeros(moments.roots.shape)
            for one, row in zip(unknown, places, strict=True):
                for other, column in zip(unknown, places, strict=True):
                    own = covariances[rows, row, column]
                    spread[:, one, other] = np.bincount(groups, own, count)
            roots = _roots(self._checked(spread))
            yield tied, moments + Moments(np.zeros(count), moments.means, roots)

    @cached_property
    def _triangles(self) -> engine.Triangles:
        slices, width = len(self._time), len(self._place) + 1
        what = f"A Kalman filter over {slices:,} slices"
        check_memory(8 * slices * width * (len(self.variables) + 3 * width), what, _WAY_OUT)
        equations = np.zeros((slices, len(self.variables), width))
        with np.errstate(over="ignore", invalid="ignore"):
            for tied in self._group:
                if not tied.node.is_constant:
                    self._write(tied, equations[:, self.variables.index(tied.node.variable)])
        return engine.triangles(equations, self._moves, self._time == 0, self._before)

    def _write(self, tied: Tied, equations: Floats) -> None:
        """(variable - coefficients * parents) / std = intercept / std, with values put in."""
        rows, parameters = self._parameters(tied)
        right, stds, *slopes = parameters.T
        for member, weight in zip(self._members(tied), [*np.negative(slopes), 1], strict=True):
            values = self._readings.cells(*member)[rows]
            right = right - weight * np.nan_to_num(values)
            if member in self._place:
                equations[rows, self._place[member]] = np.isnan(values) * weight / stds
        equations[rows, -1] = right / stds

    def _members(self, tied: Tied) -> list[Lagged]:
        parents = map(self._readings.template.parents.__getitem__, tied.node.continuous_parents)
        return [*parents, Lagged(tied.node.variable)]

    def _combinations(self, tied: Tied) -> tuple[Ints, Ints]:
        """The slices that a node serves, and the combination of its discrete parents in each."""
        rows = np.flatnonzero(tied.serves(self._time))
        groups = np.zeros(len(rows), np.int64)
        for parent, states in tied.node.parent_states.items():
            groups = groups * len(states) + self._readings.of_parent(parent)[rows]
        return rows, groups

    def _parameters(self, tied: Tied) -> tuple[Ints, Floats]:
        rows, groups = self._combinations(tied)
        return rows, tied.node.parameters.take(groups, axis=0)

    def _filled(self, member: Lagged, window: Floats) -> Floats:
        values = self._readings.cells(*member)
        if member not in self._place:
            return values
        return np.where(np.isnan(values), window[:, self._place[member]], values)

    def _checked(self, found: Floats) -> Floats:
        if not np.isfinite(found).all():
            raise beyond_doubles(", ".join(map(repr, self.variables)))
        return found


def _roots(covariances: Floats) -> Floats:
    """For each C, an R with R'R = C. It goes by the correlations, so that units do not matter."""
    stds = np.sqrt(np.maximum(covariances.diagonal(axis1=1, axis2=2), 0))[:, None, :]
    products = stds * stds.swapaxes(1, 2)
    values, vectors = np.linalg.eigh(covariances / np.where(products > 0, products, 1))
    return np.asarray(np.sqrt(np.maximum(values, 0))[:, :, None] * vectors.swapaxes(1, 2) * stds)
