"""Which slices share a plan.

Slices are of one *kind* if they are at the same stage of their sequence and the same slots are
known. Usually a variable with any gap is free throughout, which makes few kinds. Where that would
be costly, each pattern of gaps gets a kind, in which only the gaps are free.
"""

from collections.abc import Collection
from typing import Any

import numpy as np

from bnet.arrays import Ints
from bnet.labels import Name
from bnet.model.inference import over_time as engine
from bnet.temporal.readings import Readings
from bnet.temporal.sequences import Sequences
from bnet.temporal.slices import Slices

_PLANNING = 1e6  # multiply-adds that take as long as planning a kind of slice

# A slice's stage is 8 times its time, up to the template's depth, plus these marks.
_IS_LAST, _IS_AHEAD, _WAS_AHEAD = 1, 2, 4


def kinds_of(
    slices: Slices, sequences: Sequences, readings: Readings, asked: Any, traced: Collection[Name]
) -> tuple[list[engine.Slice], Ints]:
    """The kinds, and that of each slice. What is `asked` is free, and so are `traced` leaves."""
    seen = {name: readings.cells(name) >= 0 for name in slices.discrete}
    noted = {name for name in seen if seen[name].any()}
    leaves = slices.leaves - {asked, *traced}
    known, patchy = set(map(slices.slot, leaves)), dict[int, tuple[Name, int]]()
    for name in filter((noted - leaves - {asked}).__contains__, slices.discrete):
        lags = range(readings.template.reach[name] + 1)
        slots = {slices.slot(name, lag): (name, lag) for lag in lags}
        (known if seen[name].all() else patchy).update(slots)

    stage = _stages(sequences, slices.template.depth)
    is_used = np.bincount(stage) > 0
    kinds = [_kind(slices, each, known, noted, asked) for each in np.flatnonzero(is_used).tolist()]
    if patchy and (cost := _operations(slices.planner, kinds) * len(stage)) >= 20 * _PLANNING:
        is_known = {
            slot: np.roll(seen[name], lag) & (sequences.time >= lag)
            for slot, (name, lag) in patchy.items()
        }
        keys = np.column_stack([stage, np.packbits(list(is_known.values()), axis=0).T])
        _, examples, plan = np.unique(keys, return_index=True, return_inverse=True, axis=0)
        if cost >= len(examples) * _PLANNING:
            kinds = []
            for at in examples.tolist():
                own = known | {slot for slot in patchy if is_known[slot][at]}
                kinds.append(_kind(slices, stage.item(at), own, noted & {asked}, asked))
            return kinds, plan
    return kinds, (is_used.cumsum() - 1)[stage]


def _stages(sequences: Sequences, depth: int) -> Ints:
    stage = np.minimum(sequences.time, depth)
    stage *= 8
    stage[sequences.starts + sequences.lengths - 1] += _IS_LAST
    stage[sequences.ahead] += _IS_AHEAD
    stage[sequences.ahead[:, 1:]] += _WAS_AHEAD
    return stage


def _operations(planner: engine.SlicePlanner, kinds: list[engine.Slice]) -> int:
    """The multiply-adds of the kind with the widest messages."""
    widest = max(kinds, key=lambda kind: planner.size([*{*kind.incoming, *kind.outgoing}]))
    return planner.operations(planner.steps(widest))


def _kind(
    slices: Slices, stage: int, known: set[int], noted: Collection[Name], asked: Any
) -> engine.Slice:
    time, is_last, among = stage // 8, bool(stage & _IS_LAST), slices.relevant
    if asked is not None and stage & _IS_AHEAD:
        among = slices.template.ancestors([asked])  # Nothing more is observed.
    incoming = slices.carried(time - 1, known, among if stage & _WAS_AHEAD else slices.relevant, 1)
    outgoing = [] if is_last else slices.carried(time, known, among)
    if asked is not None:  # The engine reads its beliefs from the first slot of a message.
        outgoing = [*dict.fromkeys([slices.slot(asked), *outgoing])]
        if time:
            before = slices.slot(asked, slices.template.role[asked] == "step")
            incoming = [*dict.fromkeys([before, *incoming])]
    factors = slices.factors(time, known, noted, among)
    return engine.Slice(factors, incoming, outgoing, not time, is_last)
