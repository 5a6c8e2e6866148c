"""Running a plan of `block_plan` on one block of rows after another.

Each block fills the leaves, runs the forward steps and reads a total for each row. For expected
counts the backward steps follow, from each row's weight over its total: a leaf times its adjoint
is then the weighted posterior of its variables, which goes back to where its entries came from.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._jit import Kernel, unsigned
from bnet.arrays import Floats, Ints
from bnet.engine.batch.block_plan import INDICATOR, LIKELIHOOD, Factors
from bnet.engine.batch.likelihoods import find_peaks, look_up, put_back, take_off_peaks
from bnet.engine.batch.lookups import Shifts, add_back, add_shifts, fill, indicate, multiply, weigh
from bnet.engine.plan.memory import LOG_SCALE
from bnet.engine.plan.steps import FORWARD, LEAVES, ONE, RESULT, TABLES, Steps, table_in
from bnet.engine.run.contract import Loops
from bnet.engine.run.execute import TRUSTED, run_steps
from bnet.engine.run.semirings import LOGARITHMS, logarithm


class Rows(NamedTuple):
    """The evidence of some rows, which are the last axis of each array."""

    codes: NDArray[np.int32]  # negative in a gap
    log_tables: Floats  # a line for each entry of each likelihood
    weights: Floats  # empty unless the task is GRADIENT


class RowAnswers(NamedTuple):
    """What a task finds. Arrays that it does not need are empty."""

    log_totals: Floats
    posteriors: Floats  # states x rows
    counts: Floats  # expected, and laid out like the values of the CPTs
    shares: Floats  # weight times posterior, laid out like `Rows.log_tables`


class Scratch(NamedTuple):
    """The space of one thread. Its last three arrays have an entry for each row of a block."""

    memory: Floats
    shifts: Shifts
    peaks: Floats
    sums: Floats


def run_blocks(
    steps: Steps,
    size: Ints,
    factors: Factors,
    values: Floats,
    semiring: int,
    rows: Rows,
    loops: Loops,
    scratch: Scratch,
    answers: RowAnswers,
) -> None:
    """Add to `answers`, which start as zeros. A row that needs logarithms gets the total NaN.

    `values` are the CPTs' entries and then as many ones, which gaps look up. `answers.counts` is
    as long. Both `values` and the posteriors are of the kind that `semiring` says.
    """
    memory, block, weight = scratch.memory, len(scratch.sums), 0.0
    # Typed integers, because literal ones would compile the steps a second time.
    part: Any = np.int64(0)
    parts: Any = np.int64(1)
    for first in range(0, len(answers.log_totals), block):
        count = min(block, len(answers.log_totals) - first)
        log_totals = answers.log_totals[first : first + count]
        memory[ONE] = 0.0 if semiring == LOGARITHMS else 1.0
        memory[LOG_SCALE] = 0.0
        for leaf in range(len(factors.leaf)):
            entries = table_in(memory, steps, factors.leaf[leaf])
            _fill_leaf(factors, leaf, values, semiring, rows, first, scratch, entries, log_totals)

        # Forwards and then backwards, in a loop so that the steps are compiled once.
        for is_backward in range(2 if len(rows.weights) else 1):
            start = steps.counts[FORWARD if is_backward else LEAVES]
            end = steps.counts[TABLES if is_backward else FORWARD]
            run_steps(steps, size, loops, memory, semiring, start, end, part, parts)
            if not is_backward:
                result = table_in(memory, steps, steps.counts[RESULT])
                _read_totals(result, semiring, scratch, log_totals)
                _read_posteriors(result, semiring, scratch, first, count, answers.posteriors)
                weight = _seed(steps, semiring, rows.weights[first : first + count], memory)
        if len(rows.weights) and weight > 0:
            for leaf in range(len(factors.leaf)):
                table = factors.leaf[leaf]
                entries = table_in(memory, steps, table)
                weigh(entries, table_in(memory, steps, steps.adjoint[table]), semiring)
                _add_counts(factors, leaf, entries, weight, rows, first, count, scratch, answers)


def _fill_leaf(
    factors: Factors,
    leaf: int,
    values: Floats,
    semiring: int,
    rows: Rows,
    first: int,
    scratch: Scratch,
    entries: Floats,
    log_totals: Floats,
) -> None:
    """Rows past the end of the last block stay ones."""
    width = factors.width[leaf]
    shifts = scratch.shifts[: min(width, len(log_totals))]
    one, zero = (0.0, -np.inf) if semiring == LOGARITHMS else (1.0, 0.0)
    fill(entries, one)
    for factor in range(factors.factor_start[leaf], factors.factor_start[leaf + 1]):
        places = factors.places[factors.place_start[factor] : factors.place_start[factor + 1]]
        _find_shifts(factors, factor, rows, first, len(values) // 2, shifts)
        if factors.kind[factor] == LIKELIHOOD:
            look_up(entries, width, places, shifts, rows.log_tables, first)
            find_peaks(entries, scratch.peaks)
            take_off_peaks(entries, scratch.peaks, semiring == LOGARITHMS, log_totals)
        elif factors.kind[factor] == INDICATOR:
            indicate(entries, width, shifts, len(values) // 2, zero)
        else:
            multiply(entries, width, places, shifts, values, semiring == LOGARITHMS)


def _find_shifts(
    factors: Factors, factor: int, rows: Rows, first: int, gap: int, shifts: Shifts
) -> None:
    """How far each row's codes move a factor's places. A gap moves them by `gap`."""
    fill(shifts, 0)
    for lookup in range(factors.lookup_start[factor], factors.lookup_start[factor + 1]):
        codes = rows.codes[factors.lookup_line[lookup], first : first + len(shifts)]
        add_shifts(shifts, codes, factors.lookup_stride[lookup], gap)


def _read_totals(result: Floats, semiring: int, scratch: Scratch, log_totals: Floats) -> None:
    """Leave in `sums` each row's sum of the result: on logarithms, once its peak is taken off."""
    peaks, sums, block = scratch.peaks, scratch.sums, len(scratch.sums)
    for row in range(block):
        sums[row] = 0.0
    if semiring == LOGARITHMS:
        find_peaks(result, peaks)
        for at in range(0, len(result), block):
            for row in range(len(log_totals)):
                sums[row] += math.exp(result[unsigned(at + row)] - peaks[row])
        for row in range(len(log_totals)):
            sums[row] = logarithm(sums[row])
            log_totals[row] += scratch.memory[LOG_SCALE] + peaks[row] + sums[row]
    else:
        for at in range(0, len(result), block):
            for row in range(block):
                sums[row] += result[unsigned(at + row)]
        for row in range(len(log_totals)):
            log_totals[row] += math.log(sums[row]) if sums[row] >= TRUSTED else np.nan


def _read_posteriors(
    result: Floats, semiring: int, scratch: Scratch, first: int, count: int, posteriors: Floats
) -> None:
    peaks, sums, block = scratch.peaks, scratch.sums, len(scratch.sums)
    for state in range(len(posteriors)):
        for row in range(count):
            entry, at = result[unsigned(state * block + row)], unsigned(first + row)
            if semiring != LOGARITHMS:
                posteriors[state, at] = entry / max(sums[row], TRUSTED)
            else:
                posteriors[state, at] = entry - peaks[row] - sums[row] if entry > -np.inf else entry


def _seed(steps: Steps, semiring: int, weights: Floats, memory: Floats) -> float:
    """Start the backward steps, and return the weight of the rows that take part in them."""
    seeds = table_in(memory, steps, steps.counts[TABLES])
    totals = table_in(memory, steps, steps.counts[RESULT])
    least = -np.inf if semiring == LOGARITHMS else 0.0
    weight = 0.0
    for row in range(len(seeds)):
        seeds[row] = least
    for row in range(len(weights)):
        if totals[row] > least if semiring == LOGARITHMS else totals[row] >= TRUSTED:
            seeds[row] = weights[row]
            weight += weights[row]
    for row in range(len(weights)):
        if seeds[row] > 0 and semiring == LOGARITHMS:
            seeds[row] = math.log(seeds[row]) - totals[row]
        elif seeds[row] > 0:
            seeds[row] = seeds[row] / weight / totals[row]
        else:
            seeds[row] = least
    return weight


def _add_counts(
    factors: Factors,
    leaf: int,
    posterior: Floats,
    weight: float,
    rows: Rows,
    first: int,
    count: int,
    scratch: Scratch,
    answers: RowAnswers,
) -> None:
    width, counts = factors.width[leaf], answers.counts
    shifts = scratch.shifts[: min(width, count)]
    for factor in range(factors.factor_start[leaf], factors.factor_start[leaf + 1]):
        if factors.kind[factor] == INDICATOR:
            continue
        places = factors.places[factors.place_start[factor] : factors.place_start[factor + 1]]
        _find_shifts(factors, factor, rows, first, len(counts) // 2, shifts)
        if factors.kind[factor] == LIKELIHOOD:
            put_back(posterior, width, places, shifts, answers.shares, first, weight)
        else:
            add_back(posterior, width, places, shifts, counts, weight)


RUN_BLOCKS = Kernel(run_blocks, "inference on many rows", allocates=False, reorders=True, hot=True)
