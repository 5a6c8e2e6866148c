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


class _Windows:
    """Where the gaps of some variables lie among the engine's unknowns.

    A gap is an unknown from its own slice to that of its variable's furthest child. Only the
    `slices` that have any go to the engine. With `is_full`, every value has a place, gap or not.
    """

    def __init__(self, readings: Readings, variables: list[Name], is_full: bool) -> None:
        template, time = readings.template, readings.time
        patchy = [v for v in variables if is_full or np.isnan(readings.cells(v)).any()]
        steps = [name for name in patchy if template.role[name] == "step"]
        staying = [each for each in template.carried if each.variable in patchy]
        slots = [*(Lagged(name, template.reach[name]) for name in steps), *staying]
        slot_of = {each: at for at, each in enumerate(slots)}
        check_memory(len(time) * len(slots), "The gaps of a Kalman filter", _WAY_OUT)
        is_unknown = np.ones((len(slots), len(time)), bool)
        for each in () if is_full else slots:
            is_unknown[slot_of[each]] = np.isnan(readings.cells(*each)) & (time >= each.lag)
        self.slices = np.flatnonzero(is_unknown.any(axis=0))
        is_unknown = is_unknown[:, self.slices]

        self.width = int(is_unknown.sum(axis=0).max(initial=0))
        entries = (self.width + 1) * (len(variables) + 3 * self.width) + 3 * len(slots)
        what = f"A Kalman filter over {len(self.slices):,} slices"
        check_memory(8 * entries * len(self.slices), what, _WAY_OUT)
        places = np.where(is_unknown, self.width - is_unknown[::-1].cumsum(axis=0)[::-1], -1)
        self._places = dict(zip(slots, places, strict=True))
        self.moves = np.full((len(self.slices), self.width), -1)
        goes_on = np.append(time[1:] != 0, False)[self.slices]
        for name, lag in staying:
            now = self.places(Lagged(name, lag))
            then = self.places(Lagged(name, lag + (name in steps)))
            at = np.flatnonzero((now >= 0) & goes_on)
            self.moves[at, now[at]] = then[at + 1]

    def places(self, member: Lagged) -> Ints:
        """Its place in the window of each of `slices`, or -1."""
        return self._places[member] if member in self._places else np.full(len(self.slices), -1)


class Kalman:
    """The filter of one group. A tracker runs only the last slice, from the root `before` it."""

    def __init__(self, readings: Readings, group: list[Tied], before: Floats | None = None) -> None:
        self._time, self._group, self._before = readings.time, group, before
        self.variables = list(dict.fromkeys(each.node.variable for each in group))
        self.numbers = {name: readings.cells(name) for name in self.variables}
        self._readings, self._is_denied = readings._replace(numbers=self.numbers), False
        for tied in group:
            if (node := tied.node).is_constant:  # Without noise, it is as good as observed.
                value, column = node.intercepts.item(), self.numbers[node.variable]
                is_held = readings.template.role[node.variable] == "constant"
                is_set = tied.serves(self._time) | is_held
                self._is_denied |= (abs(column[is_set] - value) > 0).any()
                self.numbers[node.variable] = np.where(is_set, value, column)

    def is_linear(self) -> bool:
        """Whether all discrete parents are observed, and no finding denies a noiseless node."""
        return not self._is_denied and all(
            (self._readings.of_parent(parent)[tied.serves(self._time)] >= 0).all()
            for tied in self._group
            for parent in tied.node.discrete_parents
        )

    def root(self) -> Floats:
        """What the last slice leaves, which is `before` the next."""
        return np.array(self._forwards[0].roots[-1])

    def log_likelihoods(self) -> Floats:
        """Of each slice's readings, given those before it."""
        return self._checked(self._forwards[1])

    def beliefs(self, name: Name, smooths: bool) -> Floats:
        """Slices x (mean, standard deviation), given the slices so far or all of them."""
        means, covariances = self._forwards[0].moments(smooths)
        variances = np.maximum(covariances.diagonal(axis1=1, axis2=2), 0)
        is_gap = np.isnan(self.numbers[name])
        stds = np.sqrt(np.where(is_gap, self._filled(Lagged(name), variances), 0))
        return self._checked(np.column_stack([self._filled(Lagged(name), means), stds]))

    def drawn(self, random: "np.random.Generator") -> dict[Name, Floats]:
        """Each variable by slice, with its gaps drawn from the posterior."""
        unknowns = self._forwards[0].drawn(random)
        return {name: self._filled(Lagged(name), unknowns) for name in self.variables}

    def expected(self) -> Iterator[tuple[Tied, Moments]]:
        """The expected moments of each node's continuous parents and variable."""
        (means, covariances), windows = self._forwards[0].moments(smooths=True), self._windows
        for tied in self._group:
            members, groups = self._members(tied), self._combinations(tied)
            count = len(tied.node.parameters)
            moments = moments_of([self._filled(each, means) for each in members], groups, count)
            places = np.column_stack([*map(windows.places, members)])
            groups = groups[windows.slices]
            spread = np.zeros(moments.roots.shape)
            for one, own in enumerate(places.T):
                at = np.flatnonzero((own >= 0) & (groups >= 0))
                shared = covariances[at[:, None], own[at, None], places[at]] * (places[at] >= 0)
                np.add.at(spread[:, one], groups[at], shared)
            roots = _roots(self._checked(spread))
            yield tied, moments + Moments(np.zeros(count), moments.means, roots)

    @cached_property
    def _windows(self) -> _Windows:
        return _Windows(self._readings, self.variables, is_full=self._before is not None)

    @cached_property
    def _forwards(self) -> tuple[engine.Triangles, Floats]:
        """The engine's forward pass, and the log likelihoods."""
        windows, count = self._windows, len(self.variables)
        equations = np.zeros((len(windows.slices), count, windows.width + 1))
        rights, logs = np.zeros((count, len(self._time))), np.zeros(len(self._time))
        with np.errstate(over="ignore", invalid="ignore"):
            for tied in (each for each in self._group if not each.node.is_constant):
                line = self.variables.index(tied.node.variable)
                logs += self._write(tied, equations[:, line], rights[line])
            equations[:, :, -1], rights[:, windows.slices] = rights.T[windows.slices], 0
            triangles = engine.triangles(equations, windows.moves, self._before)
            logs[windows.slices] += triangles.log_integrals()
            return triangles, logs - (rights**2).sum(axis=0) / 2

    def _write(self, tied: Tied, lefts: Floats, rights: Floats) -> Floats:
        """Enter (variable - coefficients * parents) / std = intercept / std, with values put in.

        It gives the logarithm of the density's constant factor in each slice.
        """
        groups, slices = self._combinations(tied), self._windows.slices
        right, stds, *slopes = tied.node.parameters.T.take(groups, axis=1)
        is_served, weights = groups >= 0, [*np.negative(slopes), np.ones(len(groups))]
        for member, weight in zip(self._members(tied), weights, strict=True):
            is_gap = np.isnan(values := self._readings.cells(*member))
            right -= weight * np.where(is_gap, 0, values)
            at = np.flatnonzero((is_gap & is_served)[slices])
            lefts[at, self._windows.places(member)[at]] = (weight / stds)[slices[at]]
        np.divide(right, stds, out=rights, where=is_served)
        is_seen = ~np.isnan(self.numbers[tied.node.variable])
        return np.asarray(-(np.log(stds) + is_seen * log(2 * pi) / 2) * is_served)

    def _members(self, tied: Tied) -> list[Lagged]:
        parents = map(self._readings.template.parents.__getitem__, tied.node.continuous_parents)
        return [*parents, Lagged(tied.node.variable)]

    def _combinations(self, tied: Tied) -> Ints:
        """That of a node's discrete parents in each slice that it serves, and -1 in the others."""
        groups = np.zeros(len(self._time), np.int64)
        for parent, states in tied.node.parent_states.items():
            groups = groups * len(states) + self._readings.of_parent(parent)
        return np.where(tied.serves(self._time), groups, -1)

    def _filled(self, member: Lagged, unknowns: Floats) -> Floats:
        """Its numbers, with the gaps taken from the windows."""
        values, slices = np.array(self._readings.cells(*member)), self._windows.slices
        places = self._windows.places(member)
        at = np.flatnonzero((places >= 0) & np.isnan(values[slices]))
        values[slices[at]] = unknowns[at, places[at]]
        return values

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
