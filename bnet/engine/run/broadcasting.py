"""A step in the plain tier: NumPy broadcasts its three tables along the step's axes."""

from itertools import product
from math import prod
from typing import Any

import numpy as np

from bnet._jit import compiled_as
from bnet.arrays import Floats, Ints
from bnet.engine.plan.steps import Steps, step_views
from bnet.engine.run.contract import LOG_MAX, LOG_SUM, MAX, SUM, Loops, contract

_MOST_TERMS = 2**16  # that are held at once, where the table has axes to loop over
_UFUNCS: dict[int, tuple[Any, Any]] = {
    SUM: (np.multiply, np.add),
    MAX: (np.multiply, np.maximum),
    LOG_SUM: (np.add, np.logaddexp),
    LOG_MAX: (np.add, np.maximum),
}


@compiled_as(contract)
def run_step(
    steps: Steps,
    table: int,
    size: Ints,
    loops: Loops,
    memory: Floats,
    combine: int,
    part: int,
    parts: int,
) -> None:
    """Compute a table, or one of several `parts` of it. Compiled, this is `contract`."""
    out, left, right = step_views(memory, steps, table, size)
    terms = prod(map(max, left.shape, right.shape))
    summed = tuple(axis for axis, length in enumerate(out.shape) if length == 1)
    if parts == 1 and terms <= _MOST_TERMS:
        return _combine(out, left, right, summed, combine)

    looped: dict[int, range] = {}
    for axis, length in enumerate(out.shape):
        pieces = prod(map(len, looped.values()))
        if length > 1 and pieces < max(parts, terms / _MOST_TERMS):
            looped[axis] = range(length)
    for states in list(product(*looped.values()))[part::parts]:
        fixed = dict(zip(looped, states, strict=True))
        _combine(_at(out, fixed), _at(left, fixed), _at(right, fixed), summed, combine)


def _at(table: Floats, fixed: dict[int, int]) -> Floats:
    index: list[Any] = [slice(None)] * table.ndim
    for axis, state in fixed.items():
        if table.shape[axis] > 1:
            index[axis] = slice(state, state + 1)
    return np.asarray(table[tuple(index)])


def _combine(out: Floats, left: Floats, right: Floats, summed: Any, combine: int) -> None:
    terms, reduction = _UFUNCS[combine]
    if summed:
        out[...] = reduction.reduce(terms(left, right), summed, keepdims=True)
    else:
        terms(left, right, out)
