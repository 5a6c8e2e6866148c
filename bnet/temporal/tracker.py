"""Filtering one reading at a time."""

from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.caching import BoundedCache
from bnet.errors import ImpossibleEvidenceError, ModelError
from bnet.labels import Name, as_names
from bnet.model.inference import over_time as engine
from bnet.model.inference.evidence import Findings, as_findings
from bnet.model.results.distribution import Distribution
from bnet.model.results.mixture import Mixture
from bnet.model.soft_evidence import SOFT
from bnet.temporal.kalman import Kalman, gaussian_groups
from bnet.temporal.slices import Readings, Slices
from bnet.temporal.template import Template

_KEPT_PLANS = 256


class _Now(NamedTuple):
    """All that the latest slice needs: the readings within its reach, and what it was handed."""

    time: int
    readings: Readings
    known: frozenset[int]
    message: Floats
    roots: list[Floats]  # for each Kalman filter


class Tracker:
    """The beliefs about one sequence, as its readings arrive. See `TemporalNetwork.tracker`."""

    def __init__(self, template: Template) -> None:
        self._template, self._line = template, template.lines
        self._nodes = {name: template.nodes[name] for name in template.reach}
        groups = gaussian_groups(template, self._nodes)
        self._groups = [own for own in groups if not any(t.node.discrete_parents for t in own)]
        linear = {each.node.variable for group in self._groups for each in group}
        self._slices = Slices(template, self._nodes.keys() - linear, self._line, whole=False)
        self._chains: BoundedCache[object, Any] = BoundedCache(_KEPT_PLANS)
        rows = template.depth + 1
        numbers = {name: np.full(rows, np.nan) for name in self._nodes if name not in self._line}
        readings = Readings(np.full((rows, len(self._line)), -1, np.int32), numbers, {})
        self._now = _Now(-1, readings, frozenset(), np.zeros(1), [np.zeros(())] * len(self._groups))
        self._handed_on, self._log_likelihood = (self._now.message, self._now.roots), 0.0

    @property
    def slices(self) -> int:
        """How many updates there have been."""
        return self._now.time + 1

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
                f"The evidence is impossible: {cells} cannot hold in slice {now.time}, given the "
                "slices before it. Check those findings, or the zeros in the tables."
            )
        for kalman in filters:  # Later slices need the values of nodes without noise.
            now.readings.numbers.update({name: kalman.cells[name] for name in kalman.variables})
        self._now, self._handed_on = now, (message, [kalman.root() for kalman in filters])
        self._log_likelihood += log_total
        return log_total

    def query(self, variables: Name | list[Name]) -> Distribution | Mixture:
        """The posterior in the latest slice of some discrete variables, or of a Gaussian one."""
        names = as_names(variables)
        if self._now.time < 0:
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
        template, (time, (codes, numbers, _), known, _, _) = self._template, self._now
        codes, soft = np.vstack([codes[1:], codes[-1]]), {}
        numbers = {name: np.append(each[1:], each[-1]) for name, each in numbers.items()}
        slots: set[int] = set()
        for name, node in self._nodes.items():
            column: Any = codes[:, self._line[name]] if name in self._line else numbers[name]
            gap, value = -1 if name in self._line else np.nan, findings.get(name)
            if isinstance(value, SOFT):
                soft[name], value = (
                    np.tile(value.weights(name, node.domain.states), (len(codes), 1)),
                    None,
                )
            elif value is not None and name in self._line:
                value = node.domain.states.index(value)
            if template.role[name] != "constant" or time < 0:
                column[-1] = gap if value is None else value
            elif value is not None and name in self._line and column[-1] < 0:
                column[-1] = value
            elif value is not None and value != column[-1]:
                raise ModelError(
                    f"{name!r} is constant, so it cannot become {findings[name]!r} in slice "
                    f"{time + 1}. Give it in the first update, or move its node to step=."
                )
            if name not in self._line:
                continue
            if template.role[name] == "constant" and time >= 0:
                slots |= known & {self._line[name]}  # One that was free stays in the message.
            else:
                lags = range(template.reach[name] + 1)
                slots |= {self._slices.slot(name, lag) for lag in lags if column[-1 - lag] >= 0}
        return _Now(time + 1, Readings(codes, numbers, soft), frozenset(slots), *self._handed_on)

    def _filters(self, now: _Now) -> list[Kalman]:
        template, times = self._template, self._times(now)
        return [
            Kalman(template, group, now.readings.by_variable(template), times, before)
            for group, before in zip(self._groups, now.roots, strict=True)
        ]

    def _times(self, now: _Now) -> Ints:
        """The time of each row of the readings, such that nodes serve only the last."""
        return np.array([-1] * self._template.depth + [now.time])

    def _run(self, now: _Now, asked: tuple[Name, ...]) -> tuple[float, Floats]:
        slices, time = self._slices, min(now.time, self._template.depth)
        if (chain := self._chains.get((time, now.known, asked))) is None:
            outgoing = list(map(slices.slot, asked)) or slices.carried(time, now.known)
            incoming = slices.carried(time - 1, now.known, 1) if time else []
            # An observed variable that is asked for is free in this slice alone.
            known = now.known.difference(map(slices.slot, asked))
            kind = engine.Slice(
                slices.factors(time, known, self._line, self._nodes),
                incoming,
                outgoing,
                False,
                False,
            )
            tied = slices.values()
            chain = engine.Chain(slices.planner, [kind], np.zeros(1, np.int64), len(tied)), tied
            self._chains.keep((time, now.known, asked), chain)
        logs, offsets = slices.likelihoods(now.readings, self._times(now))
        tables = engine.Tables(chain[1], logs[-1:])
        log_total, message = chain[0].advanced(now.readings.codes, tables, now.message)
        return log_total + offsets.item(-1), message

    def __getstate__(self) -> dict[str, Any]:
        time, readings, *handed = self._now
        now = time, tuple(readings), *handed
        return {"nodes": self._template.given, "now": (now, self._handed_on, self._log_likelihood)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Tracker.__init__(self, Template(**state["nodes"]))
        (time, readings, *handed), self._handed_on, self._log_likelihood = state["now"]
        self._now = _Now(time, Readings(*readings), *handed)

    def __repr__(self) -> str:
        return f"<Tracker after {self.slices:,} slices>"
