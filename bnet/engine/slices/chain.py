"""A chain of slices, planned once, and the passes over it for any values of its tables.

A pass runs on probabilities first, and again on logarithms if underflow could have hurt. Time is
linear in the slices. Going backwards keeps one message for each.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Floats, Ints
from bnet.budget import check_memory, current_limits
from bnet.engine.run.contract import LOG_MAX, LOG_SUM, SUM
from bnet.engine.slices.plan import WAY_OUT, Slice, SlicePlanner, Step, linked
from bnet.engine.slices.run import FORWARDS, SHARING, SWEEP, TRACING, Work
from bnet.errors import TooLargeError, counted

_SAFE = 1e-150  # No product of two such numbers underflows.
_TURNS_PER_CALL = 5e6
_TURNS_PER_STEP = 20


class Tables(NamedTuple):
    """The numbers that a chain's factors point into."""

    codes: NDArray[np.int32]
    """Slices x variables. Those of the known slots select the parts of tables."""
    tied: Floats
    by_row: Floats
    """For each slice, logarithms of at most 0."""
    forgets: bool = False
    """Whether no later data can favour one entry of a message 1e60 times over another. What
    underflows in a message then never matters."""


class ImpossibleSlice(Exception):
    """The argument is the first slice that has probability zero, given those before it."""


class Chain:
    """Slices of some `kinds`, where `plan` has the kind of each."""

    def __init__(
        self, planner: SlicePlanner, kinds: Sequence[Slice], plan: Ints, tied: int
    ) -> None:
        self._planner, self._plan, self._plans = planner, plan, list[list[Step]]()
        total, self._turns, self._counts = 0, 1, np.bincount(plan, minlength=len(kinds))
        for kind, count in zip(kinds, self._counts, strict=True):
            self._plans.append(steps := planner.steps(kind))
            total += (operations := planner.operations(steps)) * int(count)
            if total > current_limits().operations:
                raise TooLargeError(
                    f"A slice takes {min(operations, 1e300):.3g} multiply-adds, and the limit is "
                    f"{current_limits().operations:.3g} for {counted(len(plan), 'slice')}. "
                    f"{WAY_OUT}, or raise bnet.limits."
                )
            self._turns = max(self._turns, operations + _TURNS_PER_STEP * len(steps))
        self._program = linked(planner, kinds, self._plans, tied)
        self._steps = max(map(len, self._plans), default=0)

    def log_totals(self, tables: Tables) -> Floats:
        """Each slice's log probability, given those before it."""
        return _log_totals(*self._forwards(tables, SUM, 0, keeps=False))

    def filtered(self, tables: Tables, states: int) -> Floats:
        """The belief in the first slot of each slice's outgoing message, given those so far."""
        work, _ = self._forwards(tables, SUM, states, keeps=False)
        return work.beliefs.reshape(len(self._plan), states)

    def smoothed(self, tables: Tables, states: int) -> Floats:
        """The belief in each slice's first slot, given all slices."""
        work, combine = self._forwards(tables, SUM, 0, keeps=True)
        beliefs = np.empty((len(self._plan), states))
        self._share(work._replace(beliefs=beliefs.ravel(), states=states), combine)
        return beliefs

    def expected(self, tables: Tables) -> tuple[float, Floats, Floats]:
        """The log probability of all slices, and the expected uses of `tied` and `by_row`."""
        work, combine = self._forwards(tables, SUM, 0, keeps=True)
        weights, program = self._share(work, combine), self._program
        by_row = weights[program.by_row :].reshape(tables.by_row.shape)
        return float(_log_totals(work, combine).sum()), weights[1 : program.message], by_row

    def traced(self, tables: Tables, random: "np.random.Generator | None") -> NDArray[np.int32]:
        """The codes, with every free slot's most probable state, or with a posterior draw."""
        work, combine = self._forwards(tables, LOG_SUM if random else LOG_MAX, 0, keeps=True)
        terms = np.zeros((self._steps, len(self._plan)), np.int64)
        uniform = random.random(terms.size) if random else work.uniform
        self._sweep(work._replace(terms=terms.ravel(), uniform=uniform), TRACING, combine)
        return self._states(tables.codes, terms)

    def advanced(self, tables: Tables, message: Floats) -> tuple[float, Floats]:
        """For a chain of one slice, the last of the codes: its total and message, as logarithms."""
        work, start = self._work(tables, LOG_SUM, 0, False), self._program.message
        work.memory[start : start + len(message)] = message
        rows = len(tables.codes)
        work = work._replace(plan=np.zeros(rows, np.int64), totals=np.empty(rows), width=0)
        SWEEP.for_work(self._turns)(self._program, work, FORWARDS, LOG_SUM, 0.0, rows - 1, rows)
        return work.totals.item(-1), work.memory[start : start + self._program.size[-1]].copy()

    def _states(self, codes: NDArray[np.int32], terms: Ints) -> NDArray[np.int32]:
        """The codes, with the states that the traced term of each step stands for."""
        found, counts = codes.copy(), self._counts.copy()
        # The usual plan is read in all slices, which is quick, and the others then mend theirs.
        usual = int(counts.argmax()) if len(counts) else 0
        others = np.flatnonzero(self._plan != usual)
        others, counts[usual : usual + 1] = others[self._plan[others].argsort()], 0
        parts: list[Any] = [*enumerate(np.split(others, counts.cumsum())[:-1])]
        for plan, rows in [(usual, slice(None)), *parts] if parts else ():
            steps, found[rows] = self._plans[plan], codes[rows]
            step_of = {slot: at for at, step in enumerate(steps) for slot in step.axes}
            for slot in step_of.keys() & range(codes.shape[1]):
                stride = self._planner.strides(steps[step_of[slot]].axes)[slot]
                size, own = self._planner.sizes[slot], terms[step_of[slot], rows]
                own = own // stride if stride > 1 else own
                found[rows, slot] = own - own // size * size  # NumPy's % is several times slower.
        return found

    def _forwards(self, tables: Tables, combine: int, states: int, keeps: bool) -> tuple[Work, int]:
        if combine == SUM and not tables.forgets:
            _, tied, by_row, _ = tables
            is_tiny = ((tied > 0) & (tied < _SAFE)).any()
            if is_tiny or ((by_row > -np.inf) & (by_row < np.log(_SAFE))).any():
                combine = LOG_SUM
        work = self._work(tables, combine, states, keeps)
        least = _SAFE if combine == SUM and not tables.forgets else 0.0
        if not self._sweep(work, FORWARDS, combine, least):
            del work
            return self._forwards(tables, LOG_SUM, states, keeps)
        if combine != SUM and (keeps or states) and work.totals.min(initial=0) == -np.inf:
            raise ImpossibleSlice(int(work.totals.argmin()))
        return work, combine

    def _share(self, work: Work, combine: int) -> Floats:
        weights = np.zeros(len(work.memory))
        self._sweep(work._replace(weights=weights), SHARING, combine)
        return weights

    def _work(self, tables: Tables, combine: int, states: int, keeps: bool) -> Work:
        program, rows, none = self._program, len(self._plan), np.empty(0)
        kept = int(program.incoming @ self._counts) if keeps else 0
        entries = program.by_row + tables.by_row.size
        needed = 8 * (kept + 2 * entries + rows * (3 + states + keeps * self._steps))
        check_memory(needed, f"A pass over {rows:,} slices", "Take fewer sequences at a time")
        memory = np.empty(entries)
        memory[0], memory[1 : program.message] = 1.0, tables.tied
        own = memory[program.by_row :].reshape(tables.by_row.shape)
        own[:] = tables.by_row
        if combine == SUM:
            # What is left out here is harmless, and would slow every product as a subnormal.
            own[own < np.log(_SAFE)] = -np.inf
            np.exp(own, out=own)
        else:
            with np.errstate(divide="ignore"):
                np.log(memory[: program.message], out=memory[: program.message])
        return Work(
            plan=self._plan,
            codes=tables.codes.ravel(),
            lines=tables.codes.shape[1],
            width=tables.by_row.shape[1],
            memory=memory,
            weights=none,
            totals=np.empty(rows),
            messages=np.empty(kept),
            cursor=np.zeros(1, np.int64),
            beliefs=np.empty(rows * states),
            states=states,
            terms=np.empty(0, np.int64),
            steps=self._steps,
            uniform=none,
            traced=np.zeros(self._steps + 1, np.int64),
        )

    def _sweep(self, work: Work, task: int, combine: int, least: float = 0.0) -> bool:
        rows, stretch = len(self._plan), 1 + int(_TURNS_PER_CALL / self._turns)
        SWEEP.foresee(rows * self._turns)
        for first in range(0, rows, stretch)[:: 1 if task == FORWARDS else -1]:
            end = min(first + stretch, rows)
            sweep = SWEEP.for_work((end - first) * self._turns)
            if not sweep(self._program, work, task, combine, least, first, end):
                return False
        return True


def _log_totals(work: Work, combine: int) -> Floats:
    return np.log(work.totals) if combine == SUM else work.totals
