"""The plan of a slice: from the message that it is handed to the one that it hands on.

The engine's planner orders the elimination. A slice is small and is run very often, so the places
of each step's terms are then listed once, which leaves nothing to count while it runs.

A *slot* is a variable in this slice or an earlier one. Its number is the place of its code, from
the start of this slice's codes. Slots that are never observed may have any other numbers.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import prod
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Ints
from bnet.budget import check_memory
from bnet.engine.engine import Engine
from bnet.engine.model import JOINT, pack_evidence, pack_model, starts_of

Strides = Mapping[int, int]
"""For each slot of a table, how far apart its states lie."""

# Where a table lies. Any other home is the number of the step that makes it.
MESSAGE, TIED, BY_ROW, UNIT = -1, -2, -3, -4

WAY_OUT = "Let fewer unobserved variables reach into later slices, or give them fewer states"
_LEAST_RUN = 8  # entries, from which vector instructions pay
_MOST_ENTRIES = 2**31  # of a table, since places have 32 bits


class Factor(NamedTuple):
    """A table, of which the codes of the `known` slots select a part."""

    home: int
    start: int
    free: Strides
    known: Strides = MappingProxyType({})


class Slice(NamedTuple):
    """A kind of slice. A sequence's first is handed nothing, and its last hands on to nothing."""

    factors: list[Factor]
    incoming: list[int]
    outgoing: list[int]
    is_first: bool
    is_last: bool


class Step(NamedTuple):
    """The product of two tables, over `axes`, summed or maximised down to the slots of `out`."""

    left: Factor
    right: Factor
    out: Strides
    axes: list[int]
    run: int  # the length of the last axis, if only `out` and `right` have it, and both innermost


class SlicePlanner:
    """Plans slices whose slots have these numbers of states."""

    def __init__(self, sizes: Mapping[int, int]) -> None:
        self.sizes = sizes
        self._slots = list(sizes)
        self._number = {slot: number for number, slot in enumerate(sizes)}
        uniform = [np.full((1, size), 1 / size) for size in sizes.values()]
        self._engine = Engine(pack_model([()] * len(sizes), uniform))

    def size(self, slots: Sequence[int] | Strides) -> int:
        """The entries of a table over some slots."""
        return prod(self.sizes[slot] for slot in slots)

    def strides(self, slots: Sequence[int]) -> dict[int, int]:
        """Those of a table in C order."""
        return {slot: self.size(slots[at + 1 :]) for at, slot in enumerate(slots)}

    def steps(self, kind: Slice) -> list[Step]:
        """Bucket elimination, two tables at a time. The last step makes the outgoing message."""
        tables = [Factor(MESSAGE, 0, self.strides(kind.incoming)), *kind.factors]
        steps: list[Step] = []
        for slot in [*self._order(tables, kind.outgoing), None]:
            bucket = [each for each in tables if slot is None or slot in each.free]
            tables = [each for each in tables if not (slot is None or slot in each.free)]
            is_done = slot is None and len(bucket) == 1 and bool(steps)
            if not bucket or (is_done and list(steps[-1].out) == kind.outgoing):
                continue
            bucket.sort(key=lambda each: self.size(each.free))
            left, *others = bucket if bucket[1:] else [Factor(UNIT, 0, {}), *bucket]
            elsewhere = set(kind.outgoing).union(*(each.free for each in tables))
            last_use = {own: at for at, each in enumerate(others, 1) for own in each.free}
            for at, right in enumerate(others, 1):
                joined = {**left.free, **right.free}
                kept = [own for own in joined if own in elsewhere or last_use.get(own, 0) > at]
                is_final = slot is None and at == len(others)
                steps.append(self._step(left, right, kind.outgoing if is_final else kept))
                left = Factor(len(steps) - 1, 0, steps[-1].out)
            tables.append(left)
        return steps

    def operations(self, steps: list[Step]) -> int:
        """The multiply-adds of a slice."""
        return sum(self.size(step.axes) for step in steps)

    def _step(self, left: Factor, right: Factor, kept: list[int]) -> Step:
        axes = [slot for slot in {**left.free, **right.free} if slot not in kept] + kept
        is_run = bool(kept) and right.free.get(kept[-1]) == 1 and kept[-1] not in left.free
        is_run = is_run and self.sizes[kept[-1]] >= _LEAST_RUN
        return Step(left, right, self.strides(kept), axes, self.sizes[kept[-1]] if is_run else 1)

    def _order(self, tables: list[Factor], outgoing: list[int]) -> list[int]:
        scopes = [list(each.free) for each in tables if each.free]
        summed = {slot for scope in scopes for slot in scope}.difference(outgoing)
        if len(summed) < 2 or max(map(self.size, [*scopes, outgoing])) > 2**24:
            return sorted(summed)  # The planner takes whole tables, which would cost too much.
        number, engine = self._number.__getitem__, self._engine
        blanks = [(list(map(number, scope)), np.zeros(self.size(scope))) for scope in scopes]
        asked = np.array(list(map(number, outgoing)), np.int64)
        order = engine.plan(pack_evidence(engine.model, {}, blanks), JOINT, asked).order()
        return [self._slots[each] for each in order if self._slots[each] in summed]


class Program(NamedTuple):
    """The plans of several kinds of slice, end to end. An array named `first_*` has an end too.

    Memory holds the number 1, the tied tables, the incoming message, the tables of the steps, and
    then each slice's own likelihoods. The operands of step s are 2s and 2s + 1.
    """

    first_step: Ints  # by plan
    incoming: Ints  # the size of its message
    is_first: Ints
    is_last: Ints
    last_choice: Ints  # its last step that sums or maximises anything out
    out: Ints  # by step
    size: Ints
    run: Ints
    runs: Ints  # in its table, which is how far apart the terms of one run lie
    first_term: Ints
    home: Ints  # by operand
    start: Ints
    first_known: Ints
    known_slot: Ints
    known_stride: Ints
    left_at: NDArray[np.uint32]  # by term: its place in each operand
    right_at: NDArray[np.uint32]
    message: int  # where the incoming message lies
    by_row: int  # and the likelihoods


def linked(
    planner: SlicePlanner, kinds: Sequence[Slice], plans: Sequence[list[Step]], tied: int
) -> Program:
    """The program of some plans, whose tied tables have so many entries in all."""
    every = [step for steps in plans for step in steps]
    terms = [planner.size(step.axes) // step.run for step in every]
    message, incoming = 1 + tied, [planner.size(kind.incoming) for kind in kinds]
    room = message + max([*incoming, *(planner.size(kind.outgoing) for kind in kinds)], default=1)
    by_row = room + max((sum(planner.size(s.out) for s in steps) for steps in plans), default=0)
    needed = 8 * sum(terms) + 16 * by_row if max(tied, by_row) < _MOST_ENTRIES else np.inf
    check_memory(needed, "A slice of this network", WAY_OUT)

    fields: dict[str, list[int]] = defaultdict(list, first_known=[0])
    for steps in plans:
        outs = (room + starts_of(planner.size(step.out) for step in steps)).tolist()
        homes = {MESSAGE: message, TIED: 1, BY_ROW: by_row, UNIT: 0, **dict(enumerate(outs))}
        choices = (at for at, step in enumerate(steps) if len(step.axes) > len(step.out))
        fields["last_choice"].append(len(fields["out"]) + max(choices, default=0))
        fields["out"] += outs[:-1]
        for table in (table for step in steps for table in (step.left, step.right)):
            fields["home"].append(table.home)
            fields["start"].append(homes[table.home] + table.start)
            fields["known_slot"] += table.known.keys()
            fields["known_stride"] += table.known.values()
            fields["first_known"].append(len(fields["known_slot"]))
    fields["size"], fields["run"] = [planner.size(s.out) for s in every], [s.run for s in every]
    fields["runs"], fields["incoming"] = [planner.size(s.out) // s.run for s in every], incoming
    fields["is_first"], fields["is_last"] = [k.is_first for k in kinds], [k.is_last for k in kinds]
    first_term, places = starts_of(terms), np.empty((2, sum(terms)), np.uint32)
    for step, start, end in zip(every, first_term, first_term[1:], strict=False):
        places[:, start:end] = _places(step, planner.sizes)
    arrays = {name: np.array(fields[name], np.int64) for name in Program._fields[:-4]}
    arrays |= {"first_step": starts_of(map(len, plans)), "first_term": first_term}
    return Program._make([*arrays.values(), *places, message, by_row])


def _places(step: Step, sizes: Mapping[int, int]) -> NDArray[np.uint32]:
    places = np.zeros((2, 1), np.uint32)
    for slot in reversed(step.axes[: -1 if step.run > 1 else None]):
        strides = step.left.free.get(slot, 0), step.right.free.get(slot, 0)
        along = np.outer(strides, range(sizes[slot])).astype(np.uint32)
        places = (along[:, :, None] + places[:, None, :]).reshape(2, -1)
    return places
