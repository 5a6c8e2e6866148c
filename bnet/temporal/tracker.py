"""Filtering one reading at a time."""

from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Floats
from bnet.between import Between
from bnet.caching import BoundedCache
from bnet.errors import ImpossibleEvidenceError, ModelError
from bnet.labels import Name, as_names
from bnet.model.inference import over_time as engine
from bnet.model.inference.evidence import Findings, as_findings
from bnet.model.results.distribution import Distribution
from bnet.model.results.mixture import Mixture
from bnet.model.soft_evidence import SOFT
from bnet.temporal.kalman import Kalman, gaussian_groups
from bnet.temporal.readings import Readings
from bnet.temporal.slices import Slices
from bnet.temporal.template import Template

_KEPT_PLANS = 256


class _Now(NamedTuple):
    """All that the latest slice needs: the readings within its reach, and what it was handed."""

    readings: Readings  # The time of all rows but the last is -1, which no node serves.
    known: frozenset[int]  # slots
    ranges: dict[Name, Between]  # of constants, which count once however often they are given
    message: Floats
    roots: list[Floats]  # for each Kalman filter


class Tracker:
    """The beliefs about one sequence, as its readings arrive. See `TemporalNetwork.tracker`."""

    def __init__(self, template: Template) -> None:
        self._template = template
        self._nodes = {name: template.nodes[name] for name in template.reach}
        groups = gaussian_groups(template, self._nodes)
        self._groups = [own for own in groups if not any(t.node.discrete_parents for t in own)]
        linear = {each.node.variable for group in self._groups for each in group}
        self._slices = Slices(template, self._nodes.keys() - linear, template.lines, whole=False)
        self._chains: BoundedCache[object, Any] = BoundedCache(_KEPT_PLANS)
        time = np.full(template.depth + 1, -1)
        codes = np.full((len(time), len(template.lines)), -1, np.int32)
        readings = Readings(template, time, codes, {}, {})
        self._handed_on = np.zeros(1), [np.zeros(())] * len(self._groups)
        self._now, self._log_likelihood = _Now(readings, frozenset(), {}, *self._handed_on), 0.0

    @property
    def slices(self) -> int:
        """How many updates there have been."""
        return int(self._now.readings.time[-1]) + 1

    @property
    def log_likelihood(self) -> float:
        """Of all readings so far."""
        return self._log_likelihood

    def update(self, evidence: Findings | None = None) -> float:
        """Move on one slice, and give the log likelihood of its findings given those before.

        After an error the tracker is as it was.
        """
        findings = as_findings(self._nodes, evidence)
        now = self._next(findings)
        log_total, message = self._run(now, ())
        filters = self._filters(now)
        log_total += sum(kalman.log_likelihoods().item(-1) for kalman in filters)
        if log_total == -np.inf or not all(kalman.is_linear() for kalman in filters):
            cells = ", ".join(f"{name}={finding!r}" for name, finding in findings.items())
            raise ImpossibleEvidenceError(
                f"The evidence is impossible: {cells} cannot hold in slice {self.slices}, given "
                "the slices before it. Check those findings, or the zeros in the tables."
            )
        for kalman in filters:  # Later slices need the values of nodes without noise.
            now.readings.numbers.update(kalman.numbers)
        self._now, self._handed_on = now, (message, [kalman.root() for kalman in filters])
        self._log_likelihood += log_total
        return log_total

    def query(self, variables: Name | list[Name]) -> Distribution | Mixture:
        """The posterior in the latest slice of some discrete variables, or of a Gaussian one."""
        names = as_names(variables)
        if not self.slices:
            raise ModelError(
                "The tracker has no slice yet. Call update() first, even with nothing."
            )
        for kalman in self._filters(self._now):
            if len(names) == 1 and names[0] in kalman.variables:
                mean, std = kalman.beliefs(names[0], smooths=False)[-1:].T
                return Mixture(names[0], np.ones(1), mean, std**2)
        axes = {name: self._template.states(name) for name in names}
        if not 0 < len(axes) == len(names):
            raise ModelError(f"Ask for one or more different variables, not {variables!r}.")
        table = np.exp(self._run(self._now, names)[1])
        return Distribution(axes, table.reshape([len(states) for states in axes.values()]))

    def _next(self, findings: dict[Name, Any]) -> _Now:
        """The readings moved on by one slice. A constant keeps its value."""
        template, time, last = self._template, self.slices, self._now.readings
        rows = [*range(1, len(last.time)), -1]
        numbers = {v: last.cells(v)[rows] for v in self._nodes if v not in template.lines}
        times = np.append(last.time[:-1], time)
        readings = Readings(template, times, last.codes[rows], numbers, {})
        known, ranges = set[int](), dict(self._now.ranges)
        for name, node in self._nodes.items():
            cells, value, states = readings.cells(name), findings.get(name), node.domain.states
            if isinstance(value, Between) and template.role[name] == "constant":
                ranges[name] = value
                value = None if value == self._now.ranges.get(name) else value
            if isinstance(value, SOFT):
                weights, value = value.weights(name, states), None
                readings.soft[name] = np.tile(weights, (len(rows), 1))
            elif value is not None and states:
                value = states.index(value)
            is_held = template.role[name] == "constant" and time > 0
            if not is_held:
                cells[-1] = (-1 if states else np.nan) if value is None else value
            elif value is not None and states and cells[-1] < 0:
                cells[-1] = value
            elif value is not None and value != cells[-1]:
                raise ModelError(
                    f"{name!r} is constant, so it cannot become {findings[name]!r} in slice "
                    f"{time}. Give it in the first update, or move its node to step=."
                )
            if states and is_held:  # One that was free stays in the message.
                known |= self._now.known & {self._slices.slot(name)}
            elif states:
                lags = range(template.reach[name] + 1)
                known |= {self._slices.slot(name, lag) for lag in lags if cells[-1 - lag] >= 0}
        return _Now(readings, frozenset(known), ranges, *self._handed_on)

    def _filters(self, now: _Now) -> list[Kalman]:
        pairs = zip(self._groups, now.roots, strict=True)
        return [Kalman(now.readings, group, before) for group, before in pairs]

    def _run(self, now: _Now, asked: tuple[Name, ...]) -> tuple[float, Floats]:
        """The slice's log total, and the joint of what is `asked` or else its message, as logs."""
        key = min(now.readings.time.item(-1), self._template.depth), now.known, asked
        if (planned := self._chains.get(key)) is None:
            self._chains.keep(key, planned := self._planned(*key))
        chain, tied = planned
        logs, offsets = self._slices.likelihoods(now.readings)
        tables = engine.Tables(now.readings.codes, tied, logs[-1:])
        log_total, message = chain.advanced(tables, now.message)
        return log_total + offsets.item(-1), message

    def _planned(
        self, time: int, known: frozenset[int], asked: tuple[Name, ...]
    ) -> tuple[engine.Chain, Floats]:
        slices, every = self._slices, self._nodes
        incoming = slices.carried(time - 1, known, every, 1)
        outgoing = list(map(slices.slot, asked)) or slices.carried(time, known, every)
        # An observed variable that is asked for is free in this slice alone.
        factors = slices.factors(time, known.difference(map(slices.slot, asked)), every, every)
        kind, tied = engine.Slice(factors, incoming, outgoing, False, False), slices.values()
        return engine.Chain(slices.planner, [kind], np.zeros(1, np.int64), len(tied)), tied

    def __getstate__(self) -> dict[str, Any]:
        (_, *readings), *handed = self._now
        progress = readings, handed, self._handed_on, self._log_likelihood
        return {"nodes": self._template.given, "progress": progress}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Tracker.__init__(self, Template(**state["nodes"]))
        readings, handed, self._handed_on, self._log_likelihood = state["progress"]
        self._now = _Now(Readings(self._template, *readings), *handed)

    def __repr__(self) -> str:
        return f"<Tracker after {self.slices:,} slices>"
