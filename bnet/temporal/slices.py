"""A template in the engine's terms: its tables end to end, and the factors of each kind of slice.

An observed variable selects a part of the tables that it is in, and costs nothing. So does a
*leaf* with gaps, whose table has a column of ones for them. Any other variable is *free*,
and the messages between slices hold those free ones that have children ahead. A Gaussian reading
is a likelihood over its discrete parents.
"""

from collections.abc import Collection, Iterator, Mapping
from itertools import accumulate, count
from math import prod
from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Floats
from bnet.budget import check_memory
from bnet.errors import ModelError
from bnet.labels import Name
from bnet.model.cpt import CPT
from bnet.model.discrete import DiscreteNode
from bnet.model.gaussian import GaussianCPD
from bnet.model.inference import over_time as engine
from bnet.temporal.readings import Readings
from bnet.temporal.template import Template, Tied


class NeedsUnrolling(ModelError):
    """The messages between slices would not be tables."""


class _Table(NamedTuple):
    """Where one of a node's tables lies, as in an `engine.Factor`, and a tied one's shape."""

    home: int
    start: int
    strides: dict[int, int]
    shape: tuple[int, ...] = ()


class Slices:
    """The tables of a template's variables, as far as they are `relevant` to a question.

    With `whole`, a noisy-MAX node is one table, as maximising and counting need.
    """

    def __init__(
        self, template: Template, relevant: set[Name], soft: Collection[Name], whole: bool
    ) -> None:
        self.template, self.relevant, self._lines = template, relevant, template.lines
        self.tied = [each for each in template.tied if each.node.variable in self.relevant]
        self.discrete = [name for name in self._lines if name in self.relevant]
        self.leaves = set(self.discrete) - template.with_children - set(soft)
        self.sizes = {
            self.slot(name, lag): len(template.nodes[name].domain.states)
            for name in self.discrete
            for lag in range(max(template.reach[name], 1) + 1)
        }
        widths = {name: self.sizes[self.slot(name)] for name in self.discrete if name in soft}
        for node, _, _ in self.tied:
            if isinstance(node, GaussianCPD):
                widths[node.variable] = max(widths.get(node.variable, 0), len(node.parameters))
        ends = list(accumulate(widths.values(), initial=0))
        self._width = ends[-1]
        self.columns = dict(zip(widths, map(slice, ends, ends[1:]), strict=True))
        """Where a Gaussian reading or a soft finding lies among a slice's likelihoods."""

        self._parts: list[Floats] = []
        self._entries, helpers = 0, count(len(self._lines))
        self._tables = [list(self._laid_out(each.node, whole, helpers)) for each in self.tied]
        self._indicators: dict[Name, engine.Factor] = {}
        self.planner = engine.SlicePlanner(self.sizes)

    def slot(self, name: Name, lag: int = 0) -> int:
        """The engine's number for a discrete variable, some slices back."""
        return self._lines[name] - lag * len(self._lines)

    def carried(
        self, time: int, known: Collection[int], among: Collection[Name], back: int = 0
    ) -> list[int]:
        """The slots of the message that leaves a slice, as the one `back` after it sees them."""
        slots = (
            self.slot(name, lag + back * (self.template.role[name] == "step"))
            for name, lag in self.template.carried
            if lag <= time and name in among and name in self._lines
        )
        return [slot for slot in slots if slot not in known]

    def factors(
        self, time: int, known: Collection[int], noted: Collection[Name], among: Collection[Name]
    ) -> list[engine.Factor]:
        """The factors of some variables in a slice. A free one that is `noted` obeys its code."""
        found = [
            engine.Factor(
                home,
                start,
                {slot: stride for slot, stride in strides.items() if slot not in known},
                {slot: stride for slot, stride in strides.items() if slot in known},
            )
            for each, own in zip(self.tied, self._tables, strict=True)
            if each.serves(time) and each.node.variable in among
            for home, start, strides, _ in own
        ]
        for name in filter(among.__contains__, self.discrete):
            if (slot := self.slot(name)) not in known and name in noted:
                found.append(self._indicator(name))
            if name in self.columns:
                axes = ({}, {slot: 1}) if slot in known else ({slot: 1}, {})
                found.append(engine.Factor(engine.BY_ROW, self.columns[name].start, *axes))
        return found

    def values(self) -> Floats:
        """The tied tables of the `factors` given out so far."""
        if len(self._parts) != 1:
            self._parts = [np.concatenate([np.empty(0), *self._parts], axis=None)]
        return self._parts[0].ravel()

    def refill(self, template: Template) -> None:
        """Take the numbers of a template of the same shape. All tables must be `whole`."""
        self.template = template
        self.tied = [each for each in template.tied if each.node.variable in self.relevant]
        for at, (node, _, _) in enumerate(self.tied):
            if isinstance(node, DiscreteNode):
                self.table(at, self.values())[:, -len(node.states) :] = node.rows

    def table(self, at: int, values: Floats) -> Floats:
        """The part of `values` for one of `tied`. A leaf's first column is that of its gaps."""
        (_, start, _, shape), node = self._tables[at][-1], self.tied[at].node
        start -= node.variable in self.leaves
        return values[start : start + prod(shape)].reshape(shape)

    def likelihoods(self, readings: Readings) -> tuple[Floats, Floats]:
        """For each slice, logarithms of at most 0, and what was taken out to make them so."""
        time, rows = readings.time, len(readings.time)
        check_memory(24 * rows * self._width, "The likelihood of the readings", "Take fewer rows")
        logs, offsets = np.zeros((self._width, rows)), np.zeros(rows)
        for each in reversed(self.tied):
            if isinstance(node := each.node, GaussianCPD) and node.variable in readings.numbers:
                values, *parents = _numbers(each, readings)
                table = node.log_likelihood(values, np.column_stack(parents) if parents else None).T
                own = logs[self.columns[node.variable]][: len(table)]
                np.copyto(own, table, where=each.serves(time))
        for name, columns in self.columns.items():
            if name in readings.soft:
                with np.errstate(divide="ignore"):
                    logs[columns] = np.log(readings.soft[name].T)
            peaks = logs[columns].max(axis=0)
            peaks[peaks == -np.inf] = 0
            logs[columns] -= peaks
            offsets += peaks
        return logs.T, offsets

    def forgets(self) -> bool:
        """Whether no later data can favour one entry of a message 1e60 times over another.

        That holds if any state can follow any other often enough, and no reading looks back.
        """
        template, log_least = self.template, 0.0
        for node, _, end in self.tied:
            lagged = (template.parents[parent] for parent in node.discrete_parents)
            looks_back = any(lag or template.role[name] == "constant" for name, lag in lagged)
            if isinstance(node, GaussianCPD):
                if looks_back:
                    return False
            elif template.role[node.variable] == "constant" or not isinstance(node, CPT):
                return False
            elif end != 1 and (looks_back or node.variable not in self.leaves):
                log_least += np.log10(max(node.rows.min(), 1e-300))
        return bool(log_least * template.depth > -60)

    def _laid_out(self, node: Any, whole: bool, helpers: Iterator[int]) -> Iterator[_Table]:
        """A node's tables. Those of a noisy-MAX chain are joined by slots from `helpers`."""
        slots = {p: self.slot(*self.template.parents[p]) for p in node.discrete_parents}
        if isinstance(node, GaussianCPD):
            strides = _strides(list(slots.values()), self.sizes, 1)
            yield _Table(engine.BY_ROW, self.columns[node.variable].start, strides)
            return
        links, before = [(node.parents, node.rows)] if whole else node.chain(), list[int]()
        for at, (parents, rows) in enumerate(links, 1):
            own = self.slot(node.variable) if at == len(links) else next(helpers)
            self.sizes[own] = rows.shape[1]
            if is_leaf := at == len(links) and node.variable in self.leaves:
                rows = np.column_stack([np.ones(len(rows)), rows])
            strides = _strides([*before, *map(slots.get, parents)], self.sizes, rows.shape[1])
            yield _Table(engine.TIED, self._added(rows) + is_leaf, strides | {own: 1}, rows.shape)
            before = [own]

    def _indicator(self, name: Name) -> engine.Factor:
        """A table whose row for each code rules out the other states, and for a gap none."""
        if name not in self._indicators:
            slot, size = self.slot(name), self.sizes[self.slot(name)]
            start = self._added(np.vstack([np.ones(size), np.eye(size)])) + size
            self._indicators[name] = engine.Factor(engine.TIED, start, {slot: 1}, {slot: size})
        return self._indicators[name]

    def _added(self, table: Floats) -> int:
        self._parts.append(np.array(table))
        self._entries += table.size
        return self._entries - table.size


def _numbers(tied: Tied, readings: Readings) -> list[Floats]:
    """A reading in the slices that its node serves, and then its continuous parents."""
    name = tied.node.variable
    found = [np.where(tied.serves(readings.time), readings.cells(name), np.nan)]
    for parent in tied.node.continuous_parents:
        found.append(readings.of_parent(parent))
        if (np.isnan(found[-1]) & ~np.isnan(found[0])).any():
            raise NeedsUnrolling(
                f"{name!r} is observed where its continuous parent {parent!r} is not, which "
                "cannot be run slice by slice. Ask model.unroll(slices), with "
                "model.evidence(frame) as the evidence."
            )
    return found


def _strides(slots: list[Any], sizes: Mapping[int, int], inner: int) -> dict[int, int]:
    return {slot: inner * prod(sizes[s] for s in slots[at + 1 :]) for at, slot in enumerate(slots)}
