"""Observed sequences on the engine: which slices share a plan, and the answers by slice."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Floats, Ints
from bnet.data.coded import CodedRows
from bnet.errors import ImpossibleEvidenceError, ModelError
from bnet.labels import Name
from bnet.model.inference import over_time as engine
from bnet.temporal.kalman import Kalman, gaussian_groups
from bnet.temporal.sequences import Sequences, is_seen
from bnet.temporal.slices import Readings, Slices
from bnet.temporal.template import Template

_PLANNING = 1e6  # multiply-adds that take as long as planning a kind of slice

# A slice's stage is 8 times its time, up to the template's depth, plus these marks.
_IS_LAST, _IS_AHEAD, _WAS_AHEAD = 1, 2, 4


def readings_of(template: Template, sequences: Sequences, rows: CodedRows) -> Readings:
    """Coded rows by slice. A constant's value holds for its whole sequence."""
    line, numbers = template.lines, {}
    codes = np.full((sequences.slices, len(line)), -1, np.int32)
    for name, column in rows.columns.items():
        if template.role[name] == "last":
            raise ModelError(
                f"{name!r} is in last=, so it belongs to no slice. Leave its column out, or ask "
                "model.unroll(slices)."
            )
        values = sequences.spread(column.values)
        if template.role[name] == "constant":
            values = sequences.held(name, values)
        if name in line:
            codes[:, line[name]] = values
        else:
            numbers[name] = values
    soft: dict[Name, Floats] = {}
    places = sequences.gathered(np.arange(sequences.slices)) if rows.ranges else []
    for row, ranges in rows.ranges.items():
        for name, between in ranges.items():
            states, at = template.nodes[name].domain.states, places[row]
            if name not in soft:
                soft[name] = np.ones((sequences.slices, len(states)))
            at -= sequences.time[at] if template.role[name] == "constant" else 0
            soft[name][at] = between.weights(name, states)
    return Readings(codes, numbers, soft)


class Series:
    """Some sequences, planned for one question.

    Parameters
    ----------
    asked
        The variable whose beliefs are wanted, if any.
    traced
        The variables whose states are wanted, which are then free even if they are leaves.
    counted
        Whether expected counts are wanted. If so, or with `whole`, each node is one table.
    """

    def __init__(
        self,
        template: Template,
        sequences: Sequences,
        readings: Readings,
        asked: Any = None,
        traced: Collection[Name] = (),
        counted: bool = False,
        whole: bool = False,
    ) -> None:
        self.sequences, self.readings, self._asked = sequences, readings, asked
        self._seen = {name: readings.codes[:, at] >= 0 for name, at in template.lines.items()}
        self._noted = {name for name, seen in self._seen.items() if seen.any()}
        named = [*traced] if asked is None else [asked]
        measured = [name for name, values in readings.numbers.items() if is_seen(values).any()]
        wanted = template.ancestors(
            template.reach if counted else [*self._noted, *measured, *readings.soft, *named]
        )
        self.filters = self._filters(template, wanted)
        wanted -= {name for each in self.filters for name in each.variables}
        self.slices = slices = Slices(template, wanted, readings.soft, whole or counted)
        self._tables = self._likelihoods()
        self._folded = slices.leaves.difference(named)
        self._states = 0 if asked is None else slices.sizes[slices.slot(asked)]

        kinds, plan = self._kinds()
        self._chain = engine.Chain(slices.planner, kinds, plan, len(slices.values()))

    def log_likelihoods(self) -> Floats:
        """Of each slice, given those before it."""
        logs = sum((each.log_likelihoods() for each in self.filters), self._tables[1])
        if not self.slices.relevant:
            return logs
        with self._tables_now() as tables:
            return self._chain.log_totals(self.readings.codes, tables) + logs

    def check_possible(self) -> None:
        """Raise the error that names the first impossible row, if there is one."""
        if (logs := self.log_likelihoods()).min(initial=0) == -np.inf:
            raise self._impossible(int(logs.argmin()))

    def beliefs(self, smooths: bool) -> Floats:
        """Slices x states, given the slices so far or all of them."""
        with self._tables_now() as tables:
            if smooths:
                return self._chain.smoothed(self.readings.codes, tables, self._states)
            return self._chain.filtered(self.readings.codes, tables, self._states)

    def traced(self, random: "np.random.Generator | None" = None) -> NDArray[np.int32]:
        """The codes, with the most probable states or with a draw from the posterior."""
        with self._tables_now() as tables:
            return self._chain.traced(self.readings.codes, tables, random)

    def expected(self, template: Template) -> tuple[float, Floats, Floats]:
        """Under other numbers: the log likelihood, and the weights of tied tables and readings."""
        self.slices.refill(template)
        self._tables, self.filters = self._likelihoods(), self._filters(template, template.reach)
        total = sum(float(each.log_likelihoods().sum()) for each in self.filters)
        if not self.slices.relevant:
            return total, np.empty(0), np.empty(0)
        with self._tables_now() as tables:
            own, (tied, by_row, _) = self._chain.expected(self.readings.codes, tables)
        return total + own + float(self._tables[1].sum()), tied, by_row

    def _filters(self, template: Template, among: Collection[Name]) -> list[Kalman]:
        """One for each linear group of Gaussian variables that has an edge."""
        cells, found = self.readings.by_variable(template), []
        for group in gaussian_groups(template, among):
            if any(each.node.continuous_parents for each in group):
                found.append(Kalman(template, group, cells, self.sequences.time))
        return [each for each in found if each.is_linear()]

    def _likelihoods(self) -> tuple[Floats, Floats]:
        return self.slices.likelihoods(self.readings, self.sequences.time)

    @contextmanager
    def _tables_now(self) -> Iterator[Any]:
        try:
            yield engine.Tables(self.slices.values(), self._tables[0], self.slices.forgets())
        except engine.ImpossibleSlice as impossible:
            raise self._impossible(*impossible.args) from None

    def _impossible(self, at: int) -> ImpossibleEvidenceError:
        nodes, codes = self.slices.template.nodes, self.readings.codes[at].tolist()
        seen = ((name, codes[line]) for name, line in self.slices.line.items())
        cells = ", ".join(f"{v}={nodes[v].domain.states[c]!r}" for v, c in seen if c >= 0)
        return ImpossibleEvidenceError(
            f"The evidence is impossible: {self.sequences.row_name(at)} ({cells}) cannot "
            "follow the rows before it. Check those findings, or the zeros in the tables."
        )

    def _kinds(self) -> tuple[list[Any], Ints]:
        """Few plans, in which a variable with any gap is free, or one for each pattern of gaps."""
        slices, sequences = self.slices, self.sequences
        stage, ends = (
            np.minimum(sequences.time, slices.template.depth),
            sequences.starts + sequences.lengths,
        )
        stage *= 8
        stage[ends - 1] += _IS_LAST
        ahead = np.add.outer(ends, np.arange(-sequences.extra, 0))
        stage[ahead] += _IS_AHEAD
        stage[ahead[:, 1:]] += _WAS_AHEAD
        linked = [v for v in slices.discrete if v in self._noted - self._folded - {self._asked}]
        patchy = [name for name in linked if not self._seen[name].all()]
        lags = {v: range(slices.template.reach[v] + 1) for v in linked}
        known = {slices.slot(v, lag) for v in linked if v not in patchy for lag in lags[v]}
        known |= set(map(slices.slot, self._folded))

        is_used = np.bincount(stage) > 0
        stages = np.flatnonzero(is_used).tolist()
        kinds = [self._kind(each, known, self._noted) for each in stages]
        few = kinds, (is_used.cumsum() - 1)[stage]
        if not patchy:
            return few
        usual = max(
            kinds, key=lambda kind: slices.planner.size([*{*kind.incoming, *kind.outgoing}])
        )
        cost = slices.planner.operations(slices.planner.steps(usual)) * sequences.slices
        if cost < 20 * _PLANNING:
            return few
        seen = {
            slices.slot(name, lag): np.roll(self._seen[name], lag) & (sequences.time >= lag)
            for name in patchy
            for lag in lags[name]
        }
        keys = np.column_stack([stage, np.packbits(list(seen.values()), axis=0).T])
        _, rows, plan = np.unique(keys, return_index=True, return_inverse=True, axis=0)
        if cost < len(rows) * _PLANNING:
            return few
        noted = self._noted & {self._asked}
        patterns = ((row, {slot for slot in seen if seen[slot][row]}) for row in rows.tolist())
        return [self._kind(stage.item(row), known | own, noted) for row, own in patterns], plan

    def _kind(self, stage: int, known: set[int], noted: Collection[Any]) -> Any:
        slices, time, is_last = self.slices, stage // 8, stage & _IS_LAST
        incoming = slices.carried(time - 1, known, 1) if time else []
        outgoing, among = [] if is_last else slices.carried(time, known), slices.relevant
        if stage & _IS_AHEAD and self._asked is not None:
            # Nothing more is observed, so only the target's ancestors matter.
            among = slices.template.ancestors([self._asked])
            lines = {slices.line[name] for name in among}
            outgoing = [slot for slot in outgoing if slot % len(slices.line) in lines]
            if stage & _WAS_AHEAD:
                incoming = [slot for slot in incoming if slot % len(slices.line) in lines]
        if self._asked is not None:
            is_constant = slices.template.role[self._asked] == "constant"
            outgoing = _led_by(slices.slot(self._asked), outgoing)
            if time:
                incoming = _led_by(slices.slot(self._asked, not is_constant), incoming)
        factors = slices.factors(time, known, noted, among)
        return engine.Slice(factors, incoming, outgoing, not time, bool(is_last))


def _led_by(slot: int, slots: list[int]) -> list[int]:
    return [slot, *(each for each in slots if each != slot)]
