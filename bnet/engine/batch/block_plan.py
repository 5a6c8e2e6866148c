"""One plan for many rows of evidence.

The row within a block is one more variable, which is never eliminated. So it is the innermost axis
of every table that depends on it, and each step is a long run of vector instructions. The planner
sees only the scopes of the leaves; `block_run` fills them, as products of *factors*:

- A column without gaps is looked up, row by row, in each CPT that holds its variable. That cuts
  loops as a finding does.
- So is a column with gaps whose variable has no children. A gap looks up a 1.
- Any other column is an indicator of its variable's states, all ones in a gap.
- A table of logarithms for each row is a likelihood.
"""

from itertools import accumulate, chain
from math import prod
from typing import NamedTuple

import numpy as np

from bnet.arrays import Ints
from bnet.engine.large.improve_order import restart
from bnet.engine.model import (
    GRADIENT,
    JOINT,
    Evidence,
    Model,
    Tables,
    integers,
    pack_tables,
    riskiest_findings,
    source_scope,
)
from bnet.engine.plan.plan import Cost
from bnet.engine.plan.planner import Planner
from bnet.engine.plan.prune import SOURCES, new_pruned_model, prune
from bnet.engine.plan.steps import FORWARD, LEAVES, ONE, RESULT, TABLES, Steps, step_axes

# The kinds of factor.
CONDITIONAL, INDICATOR, LIKELIHOOD = range(3)

LONGEST_BLOCK = 256
_SHORTEST_BLOCK = 32
_CACHED_ENTRIES = 2**20  # what the processor's cache holds
_OPERATIONS_PER_TRIAL = 50_000  # for each variable: some thirty times what a new order costs
_MOST_TRIALS = 64
_MOST_GAIN = 8  # from those trials
_HOPELESS = 1e12


class RowQuestion(NamedTuple):
    """What is asked of every row, and the shape of the rows' evidence.

    The task is TOTAL, JOINT for the one `asked` variable, or GRADIENT for the posteriors of the
    likelihoods and of the families of the `asked` variables.
    """

    task: int
    asked: tuple[int, ...]
    observed: tuple[int, ...]  # the variable of each line of codes
    has_gaps: tuple[bool, ...]  # by line
    scopes: tuple[tuple[int, ...], ...]  # of the likelihoods


class Factors(NamedTuple):
    """How to fill the leaves. Item i's share of `xs` is ``xs[x_start[i] : x_start[i + 1]]``.

    For a row, entry e of a factor is at its ``places[e]`` plus each of its lookups' code times
    stride: among the model's values for a CPT, and among the lines of all likelihoods for those.
    """

    leaf: Ints  # the plan's table
    width: Ints  # by leaf: the block's length, or 1 if it is the same for all rows
    factor_start: Ints
    kind: Ints
    place_start: Ints
    places: Ints
    lookup_start: Ints
    lookup_line: Ints
    lookup_stride: Ints


class BlockPlan(NamedTuple):
    """A plan, and its cost for one block. Its last table is the adjoint of its result."""

    steps: Steps
    size: Ints
    factors: Factors
    block: int
    cost: Cost


class _Factor(NamedTuple):
    kind: int
    start: int
    strides: dict[int, int]  # by free variable
    lookups: list[tuple[int, int]]  # line and stride


_Leaves = dict[tuple[tuple[int, ...], int], list[_Factor]]
"""By scope, and by a number that keeps each likelihood in a leaf of its own."""


def plan_blocks(model: Model, question: RowQuestion, rows: int, most: float) -> BlockPlan | None:
    """The plan for about so many rows, or None if it takes over `most` multiply-adds for each."""
    row = len(model.first_state) - 1
    leaves: _Leaves = {((row,), -1): []}
    for number, factor in enumerate(_factors(model, question)):
        by_row = (row,) if factor.lookups or factor.kind == LIKELIHOOD else ()
        key = (*sorted(factor.strides), *by_row), number if factor.kind == LIKELIHOOD else -1
        leaves.setdefault(key, []).append(factor)

    # The order is chosen while the row has a single state, and so has no say in it.
    planner = Planner(_skeleton(model), len(leaves))
    evidence = Evidence(integers(0), scopes_only([scope for scope, _ in leaves]))
    kept = question.asked if question.task == JOINT else ()
    plan = planner.plan(evidence, JOINT, np.array([*kept, row], np.int64))
    cost = _best_order(planner, rows, most)
    if cost.operations > min(most, _HOPELESS):
        return None

    block = LONGEST_BLOCK
    while block > _SHORTEST_BLOCK and (block >= 2 * rows or block * cost.entries > _CACHED_ENTRIES):
        block //= 2
    steps, size = plan.steps, plan.pruned.size
    size[row] = block
    task = GRADIENT if question.task == GRADIENT else JOINT
    operations, entries = planner.use_order(np.append(plan.order(), row), task)
    _add_seed(steps, int(entries), block)
    factors = _packed(list(leaves.values()), steps, size)
    return BlockPlan(steps, size, factors, block, Cost(operations, entries + block))


def scopes_only(scopes: list[tuple[int, ...]]) -> Tables:
    """Tables without values, which are enough to plan with."""
    return pack_tables(scopes, [np.empty(0)] * len(scopes))


def _factors(model: Model, question: RowQuestion) -> list[_Factor]:
    counts = np.diff(model.first_state).tolist()
    lines = {variable: line for line, variable in enumerate(question.observed)}
    needed = _needed_tables(model, question)
    scopes = {v: source_scope(model, model.cpts, v).tolist() for v in needed}
    parents = {*chain(*question.scopes), *chain(*(scope[:-1] for scope in scopes.values()))}
    indicated = {v for v, line in lines.items() if question.has_gaps[line] and v in parents}

    def factor(kind: int, start: int, scope: list[int]) -> _Factor:
        found, stride = _Factor(kind, start, {}, []), 1
        for variable in reversed(scope):
            if variable in lines and variable not in indicated:
                found.lookups.append((lines[variable], stride))
            elif counts[variable] > 1:
                found.strides[variable] = stride
            stride *= counts[variable]
        return found

    sizes = [prod(counts[variable] for variable in scope) for scope in question.scopes]
    likelihoods = zip(accumulate(sizes, initial=0), question.scopes, strict=False)
    return [
        *(factor(CONDITIONAL, model.cpts.value_start.item(v), scopes[v]) for v in scopes),
        *(_Factor(INDICATOR, 0, {v: 1}, [(lines[v], 1)]) for v in indicated if counts[v] > 1),
        *(factor(LIKELIHOOD, start, list(scope)) for start, scope in likelihoods),
    ]


def _needed_tables(model: Model, question: RowQuestion) -> list[int]:
    """The CPTs that pruning leaves, if each column without gaps has its riskiest state."""
    columns = list(zip(question.observed, question.has_gaps, strict=True))
    scopes = [*question.scopes, *((variable,) for variable, has_gaps in columns if has_gaps)]
    whole = np.array([variable for variable, has_gaps in columns if not has_gaps], np.int64)
    pruned, asked = new_pruned_model(model, len(scopes)), np.array(question.asked, np.int64)
    prune(model, riskiest_findings(model, whole), scopes_only(scopes), question.task, asked, pruned)
    sources = pruned.sources[: pruned.counts[SOURCES]]
    return list(sources[sources < len(pruned.role)].tolist())


def _skeleton(model: Model) -> Model:
    """The model's variables and then the row, without any tables."""
    variables = len(model.first_state)
    return Model(
        first_state=np.append(model.first_state, model.first_state[-1] + 1),
        owner=np.append(model.owner, variables - 1),
        always_possible=np.append(model.always_possible, 1),
        cpts=Tables(
            integers(variables + 1), integers(0), np.arange(variables + 1), np.ones(variables)
        ),
    )


def _best_order(planner: Planner, rows: int, most: float) -> Cost:
    """Draft the best of some orders. All the rows share the cost of trying."""
    if planner.draft.operations > min(_MOST_GAIN * most, _HOPELESS):
        return planner.draft.cost
    each = _OPERATIONS_PER_TRIAL * (len(planner.draft.order()) + 20)
    return restart(
        planner, lambda best: min(rows * min(best.operations, most) // each, _MOST_TRIALS)
    )


def _add_seed(steps: Steps, offset: int, block: int) -> None:
    """Add a table with a number for each row, and make it the adjoint of the result.

    The planner starts the backward steps from ONE, as the derivative of a total in itself. Here
    each row's derivative is its weight over its total, which `block_run` writes into this table.
    """
    seed = steps.counts[TABLES]
    steps.offset[seed], steps.size[seed] = offset, block
    steps.adjoint[steps.counts[RESULT]] = seed
    backward = slice(steps.counts[FORWARD], seed)
    steps.left[backward][(steps.left[backward] == ONE) & (steps.in_left[backward] != 0)] = seed


def _packed(leaves: list[list[_Factor]], steps: Steps, size: Ints) -> Factors:
    row = len(size) - 1
    sources = steps.left[: steps.counts[LEAVES]].tolist()
    table_of = {source: table for table, source in enumerate(sources) if table != ONE}
    tables = [table_of[len(size) + likelihood] for likelihood in range(len(leaves))]
    widths, places = [], []
    for table, factors in zip(tables, leaves, strict=True):
        axes = step_axes(steps, table).tolist()
        widths.append(size[row] if row in axes else 1)
        for factor in factors:
            found = np.array([factor.start])
            for variable in reversed(axes):
                if variable != row:
                    shifts = np.arange(size[variable]) * factor.strides[variable]
                    found = (found[:, None] + shifts).ravel()
            places.append(found)
    factors = list(chain(*leaves))
    lookups = np.array([each for factor in factors for each in factor.lookups], np.int64)
    lines, strides = lookups.reshape(-1, 2).T.copy()
    return Factors(
        leaf=np.array(tables, np.int64),
        width=np.array(widths, np.int64),
        factor_start=np.cumsum([0, *map(len, leaves)]),
        kind=np.array([factor.kind for factor in factors], np.int64),
        place_start=np.cumsum([0, *map(len, places)]),
        places=np.concatenate([integers(0), *places]),
        lookup_start=np.cumsum([0, *(len(factor.lookups) for factor in factors)]),
        lookup_line=lines,
        lookup_stride=strides,
    )
