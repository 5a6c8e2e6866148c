"""Constant folding: the tables of a plan that no finding bears on need be computed only once."""

from dataclasses import replace

import numpy as np

from bnet._jit import Kernel
from bnet.arrays import Ints
from bnet.engine.model import JOINT, MARGINALS, TOTAL, Model, integers, source_scope
from bnet.engine.plan.plan import Plan
from bnet.engine.plan.steps import LEAVES, ONE, TABLES, Steps

# The kinds of step that read a table
_CONSTANT, _VARYING = 1, 2


def with_constants_apart(plan: Plan) -> Plan:
    """A kept plan with a buffer of its own, in which the constant tables outlast a run."""
    is_observed, readers = integers(len(plan.pruned.role)), integers(len(plan.steps.size))
    is_observed[plan.model.owner[plan.evidence.findings]] = 1
    if plan.task not in (TOTAL, JOINT, MARGINALS):
        readers[:] = _VARYING  # Its answer reads any table, so every constant one must last.
    mark = _MARK.for_work(20 * len(readers))
    entries = mark(plan.model, is_observed, readers, int(plan.entries), plan.steps)
    return replace(plan, entries=entries, memory=np.empty(entries))


def _mark_constants(model: Model, is_observed: Ints, readers: Ints, top: int, steps: Steps) -> int:
    """Fill in `is_constant`, move some of those tables above `top`, and return the new top.

    One that only constant steps read is not needed again, and stays among the reused holes.
    """
    steps.is_constant[ONE] = 1
    for table in range(ONE + 1, steps.counts[TABLES]):
        left, right = steps.left[table], steps.right[table]
        if table >= steps.counts[LEAVES]:
            steps.is_constant[table] = steps.is_constant[left] & steps.is_constant[right]
            for operand in (left, right):
                readers[operand] |= _CONSTANT if steps.is_constant[table] else _VARYING
        elif left < len(is_observed):  # It is a CPT, and not a likelihood.
            steps.is_constant[table] = 1
            for variable in source_scope(model, model.cpts, left):
                steps.is_constant[table] &= 1 - is_observed[variable]
    for table in range(ONE + 1, steps.counts[TABLES]):
        if steps.is_constant[table] and readers[table] != _CONSTANT:
            steps.offset[table], top = top, top + steps.size[table]
    return top


_MARK = Kernel(_mark_constants, "constant folding", allocates=False, hot=True, flat=True)
