"""Where a source keeps the entries whose states are all live."""

from typing import NamedTuple

import numpy as np

from bnet.arrays import Ints
from bnet.engine.model import Model, integers
from bnet.engine.plan.prune import PrunedModel
from bnet.engine.vectors import copy_shifted


class Gather(NamedTuple):
    """Scratch space for finding entries in a source."""

    stride: Ints  # by variable
    places: Ints


def new_gather(model: Model, entries: int) -> Gather:
    """Room for a model's CPTs, and for likelihoods with up to so many entries."""
    largest = max(entries, np.diff(model.cpts.value_start).max(initial=1))
    return Gather(integers(len(model.first_state) - 1), integers(largest))


def find_places(model: Model, scope: Ints, axes: Ints, pruned: PrunedModel, gather: Gather) -> int:
    """List where a source keeps its live entries, with `axes` from the innermost out."""
    stride, start = 1, 0
    for position in range(len(scope) - 1, -1, -1):
        variable = scope[position]
        first = model.first_state[variable]
        gather.stride[variable] = stride
        start += stride * pruned.live[first]
        stride *= model.first_state[variable + 1] - first

    places = gather.places
    places[0] = start
    count = 1
    for variable in axes:
        first = model.first_state[variable]
        for state in range(1, pruned.size[variable]):
            shift = (pruned.live[first + state] - pruned.live[first]) * gather.stride[variable]
            copy_shifted(count, places, state * count, shift)
        count *= pruned.size[variable]
    return count
