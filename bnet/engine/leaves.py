"""Leaves: the live entries of a source table, copied into the plan's order of axes."""

import math
from typing import NamedTuple

import numpy as np

from bnet._jit import Floats, Ints
from bnet.engine.model import Model, Tables, integers, source_scope, source_values
from bnet.engine.prune import Focus
from bnet.engine.vectors import copy_shifted, take

# What the numbers in memory are.
PROBABILITIES = 0
LOGARITHMS = 1  # slower, but nothing underflows
POSSIBILITIES = 2  # 1 for any positive number: enough to tell impossible from improbable


class Gather(NamedTuple):
    """Scratch space for finding entries in a source."""

    stride: Ints  # by variable
    places: Ints


def new_gather(variables: int, largest_table: int) -> Gather:
    """Room for sources with up to this many entries."""
    return Gather(integers(variables), integers(largest_table))


def find_places(model: Model, scope: Ints, axes: Ints, focus: Focus, gather: Gather) -> int:
    """List where a source keeps its live entries, with `axes` from the innermost out."""
    stride, start = 1, 0
    for position in range(len(scope) - 1, -1, -1):
        variable = scope[position]
        first = model.first_state[variable]
        gather.stride[variable] = stride
        start += stride * focus.live[first]
        stride *= model.first_state[variable + 1] - first

    places = gather.places
    places[0] = start
    count = 1
    for variable in axes:
        first = model.first_state[variable]
        for state in range(1, focus.size[variable]):
            shift = (focus.live[first + state] - focus.live[first]) * gather.stride[variable]
            copy_shifted(count, places, state * count, shift)
        count *= focus.size[variable]
    return count


def load_leaf(
    model: Model,
    extras: Tables,
    source: int,
    axes: Ints,
    focus: Focus,
    gather: Gather,
    leaf: Floats,
    numbers: int,
) -> None:
    """Fill a leaf from its source."""
    find_places(model, source_scope(model, extras, source), axes, focus, gather)
    take(len(leaf), leaf, source_values(model, extras, source), gather.places)

    given = PROBABILITIES if source < len(focus.role) else LOGARITHMS
    if numbers != given:
        for entry in range(len(leaf)):
            leaf[entry] = _converted(leaf[entry], given, numbers)


def _converted(value: float, given: int, numbers: int) -> float:
    if numbers == POSSIBILITIES:
        return 1.0 if value > (0.0 if given == PROBABILITIES else -np.inf) else 0.0
    return math.exp(value) if given == LOGARITHMS else logarithm(value)


def logarithm(value: float) -> float:
    """The natural logarithm, which for zero is minus infinity in both tiers."""
    return math.log(value) if value > 0 else -np.inf
