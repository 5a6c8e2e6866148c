"""The counts of the categorical features, whose states may differ from one batch to the next."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from operator import add

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.data.column import Column
from bnet.data.dataset import Dataset
from bnet.data.kinds import Domain
from bnet.data.spelling import joined_states
from bnet.errors import DataError, listing
from bnet.labels import Name, States
from bnet.learn.parameters.families import Family, family_of
from bnet.learn.parameters.tables import StateCounts
from bnet.naive_bayes.features import Features, picked
from bnet.naive_bayes.settings import Settings

_BLOCK_CELLS = 2**16


def states_of(counts: StateCounts | None) -> dict[Name, States]:
    """The states of each variable that was counted."""
    return dict(zip(counts.family.variables, counts.family.states, strict=True)) if counts else {}


def counted(
    features: Features, table: Dataset, places: Sequence[int], target: Column
) -> StateCounts | None:
    """The counts of the features that have a value in one table, over the states that it shows."""
    positions = features.of_kind["categorical"]
    table.frame.check_room(at := picked(places, positions))
    dtype = table.frame.matrix_type()
    codes = None if dtype is None or dtype.kind not in "iu" else table.frame.dense(at)
    if codes is not None and not features.bins:
        size = int(codes.max()) + 1
        if codes.min() >= 0 and size * len(target.states) <= len(codes):
            return _of_codes(features.named("categorical"), codes, size, target, table.weights)
    columns = {features.names[own]: features.column(table, own, places[own]) for own in positions}
    if not (states := {name: column.states for name, column in columns.items() if column.states}):
        return None
    columns[target.name] = target
    return StateCounts.of_columns(_family(states, target), columns, table.weights)


def _of_codes(
    names: Sequence[Name], codes: Ints, size: int, target: Column, weights: Floats | None
) -> StateCounts:
    """The counts in an array of whole numbers below `size`, which spares coding each column."""
    (rows, width), classes = codes.shape, len(target.states)
    table, starts = np.zeros(classes * width * size), np.arange(width) * size
    for start in range(0, rows, step := max(_BLOCK_CELLS // width, 4 * classes * size)):
        block = slice(start, start + step)
        cells = np.add(codes[block], starts, dtype=np.intp, order="C", casting="unsafe")
        cells += target.values[block, None] * np.intp(width * size)
        shares = None if weights is None else weights[block].repeat(width)
        table += np.bincount(cells.ravel(), shares, len(table))
    by_class = table.reshape(classes, -1)
    seen = np.flatnonzero(by_class.any(axis=0))
    numbers, bounds = (seen % size).tolist(), [*seen.searchsorted(starts).tolist(), len(seen)]
    states = [tuple(numbers[start:end]) for start, end in pairwise(bounds)]
    family = Family(list(names), "categorical", states, {target.name: target.states})
    return StateCounts(family, by_class.take(seen, axis=1))


def joined(
    batches: tuple[StateCounts | None, StateCounts | None],
    features: Features,
    table: Dataset,
    places: Sequence[int],
    target: Column,
    settings: Settings,
) -> StateCounts | None:
    """The sum of the earlier counts and a table's, over the states of both and the spare ones."""
    spellings = earlier, later = [states_of(batch) for batch in batches]
    states, least = {}, settings.min_categories
    for at in features.of_kind["categorical"]:
        name = features.names[at]
        old, new = earlier.get(name, ()), later.get(name, ())
        spare = () if least is None else _spare_codes(name, old, new, int(least[at]))
        both = new
        if spare or (old and old != new):
            is_ordered = table.distinct(places[at]).is_declared
            both, positions = joined_states(name, old, new, spare, is_ordered)
            respelt = tuple(both[position] for position in positions[: len(old) + len(new)])
            earlier[name], later[name] = respelt[: len(old)], respelt[len(old) :]
        if both:
            states[name] = both if at in features.bins else table.marked(places[at], both)
    if not states:
        return None
    family, parts = _family(states, target), []
    for batch, spelling in zip(batches, spellings, strict=True):
        if batch:
            own = batch.family._replace(states=[spelling[name] for name in batch.family.variables])
            parts.append(replace(batch, family=own).over(family))
    return reduce(add, parts) if parts else StateCounts.of_no_rows(family)


def _spare_codes(name: Name, old: States, new: States, least: int) -> States:
    """The codes that `min_categories` adds."""
    if {*map(type, old + new)} <= {int}:
        return tuple(range(least))
    if len({*old, *new}) < least:
        raise DataError(
            f"min_categories adds the codes 0 to {least - 1}, but {name!r} holds "
            f"{listing(new)}. Declare its categories with pandas.Categorical."
        )
    return ()


def _family(states: dict[Name, States], target: Column) -> Family:
    """Of some siblings, if the largest of their tables fits in memory."""
    widest = max(states, key=lambda name: len(states[name]))
    domains = {widest: Domain.of(states[widest]), target.name: Domain.of(target.states)}
    family = family_of(widest, [target.name], domains)
    return family._replace(variables=list(states), states=list(states.values()))
