"""The compiled loop over slices.

Forwards, each slice's message is scaled to a total of 1. Backwards, a slice is run again from its
kept message, and the posterior of each table is shared among the terms that made it. Only numbers
from 0 to 1 are passed back, and what reaches a tied table is its expected count. The best path
needs no back-pointers: it reads one entry's terms, and reruns only what precedes the last choice.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._jit import Kernel, unsigned
from bnet.arrays import Floats, Ints
from bnet.engine.model import TIE
from bnet.engine.run.contract import LOG_MAX, LOG_SUM, SUM
from bnet.engine.run.execute import log_sum
from bnet.engine.slices.plan import BY_ROW, MESSAGE, Program

FORWARDS, SHARING, TRACING = range(3)
"""The passes. Tracing follows one term of each step back: the best, or one drawn at random."""

LEAST_TOTAL = 1e-60


class Work(NamedTuple):
    """The data of a pass, and what it fills. An array that it does not need may be empty."""

    plan: Ints  # by slice
    codes: NDArray[np.int32]  # slices x `lines`
    lines: int
    width: int  # of a slice's own likelihoods
    memory: Floats
    weights: Floats  # the posterior of each entry of `memory`
    totals: Floats  # by slice
    messages: Floats  # the incoming ones, end to end
    cursor: Ints  # one number: how much of `messages` is yet to be read back
    beliefs: Floats  # slices x `states` of the first slot of the outgoing message
    states: int
    terms: Ints  # `steps` x slices: the traced term of each
    steps: int
    uniform: Floats  # slices x `steps`
    traced: Ints  # the traced entry of each step's table, and last that of the message


def _sweep(
    program: Program, work: Work, task: int, combine: int, least: float, first: int, end: int
) -> bool:
    """Pass over some slices. False if probabilities came too near to underflow."""
    memory, message = work.memory, program.message
    for turn in range(first, end):
        row = turn if task == FORWARDS else first + end - 1 - turn
        plan = unsigned(work.plan[unsigned(row)])
        first_step, end_step = program.first_step[plan], program.first_step[plan + unsigned(1)]
        out, size = program.out[unsigned(end_step - 1)], program.size[unsigned(end_step - 1)]
        incoming = program.incoming[plan]
        if program.is_first[plan]:
            memory[message] = 1.0 if combine == SUM else 0.0
        elif len(work.messages) and task == FORWARDS:
            _copy(work.messages, work.cursor[0], memory, message, incoming)
            work.cursor[0] += incoming
        elif len(work.messages):
            work.cursor[0] -= incoming
            _copy(memory, message, work.messages, work.cursor[0], incoming)
        is_best = task == TRACING and combine == LOG_MAX
        for step in range(first_step, program.last_choice[plan] if is_best else end_step):
            _multiply(program, work, step, row, combine)

        if task == TRACING:
            work.traced[end_step - first_step - 1] = 0 if size == 1 else work.traced[work.steps]
            for step in range(end_step - 1, first_step - 1, -1):
                _trace(program, work, step, step - first_step, row, combine)
        elif task == SHARING:
            if program.is_last[plan]:
                for entry in range(size):
                    work.weights[message + entry] = _ratio(
                        memory[out + entry], work.totals[row], combine
                    )
            _read_belief(work, work.weights, message, size, row, SUM)
            _copy(work.weights, out, work.weights, message, size)
            for place in range(message, out):
                work.weights[unsigned(place)] = 0.0
            for step in range(end_step - 1, first_step - 1, -1):
                _share(program, work, step, row, combine)
        else:
            for place in range(program.out[first_step], out + size if least else 0):
                if 0 < memory[unsigned(place)] < least:
                    return False
            work.totals[row] = _scale(memory, out, size, message, combine)
            if combine == SUM and work.totals[row] < LEAST_TOTAL:
                return False
            _read_belief(work, memory, message, size, row, combine)
    return True


def _place(program: Program, work: Work, operand: int, row: int) -> int:
    """Where the part of a table starts that this slice's codes select."""
    at = unsigned(operand)
    place = program.start[at] + (row * work.width if program.home[at] == BY_ROW else 0)
    for known in range(program.first_known[at], program.first_known[unsigned(operand + 1)]):
        code = work.codes[unsigned(row * work.lines + program.known_slot[unsigned(known)])]
        place += int(code) * program.known_stride[unsigned(known)]
    return unsigned(place)


def _multiply(program: Program, work: Work, step: int, row: int, combine: int) -> None:
    memory, at = work.memory, unsigned(step)
    out, run, runs = (
        unsigned(program.out[at]),
        unsigned(program.run[at]),
        unsigned(program.runs[at]),
    )
    left, right = _place(program, work, 2 * step, row), _place(program, work, 2 * step + 1, row)
    first, end = unsigned(program.first_term[at]), unsigned(program.first_term[unsigned(step + 1)])
    nothing = 0.0 if combine == SUM else -np.inf
    if run == 1 and combine != LOG_SUM:
        for entry in range(runs):
            term, total = first + entry, nothing
            while term < end:
                one = memory[left + program.left_at[term]]
                two = memory[right + program.right_at[term]]
                total = total + one * two if combine == SUM else max(total, one + two)
                term += runs
            memory[out + entry] = total
        return
    for entry in range(run * runs):
        memory[out + entry] = nothing
    for each in range(runs):
        term, to = first + each, out + each * run
        while term < end:
            factor, other = memory[left + program.left_at[term]], right + program.right_at[term]
            _add_run(memory, to, factor, other, run, combine)
            term += runs


def _add_run(memory: Floats, to: int, factor: float, other: int, run: int, combine: int) -> None:
    if combine == SUM:
        for entry in range(run):
            memory[to + entry] += factor * memory[other + entry]
    elif combine == LOG_MAX:
        for entry in range(run):
            value, best = factor + memory[other + entry], memory[to + entry]
            memory[to + entry] = value if value > best else best
    else:
        for entry in range(run):
            memory[to + entry] = _log_add(memory[to + entry], factor + memory[other + entry])


def _share(program: Program, work: Work, step: int, row: int, combine: int) -> None:
    """Share the weight of each entry of a step's table among the operands of its terms."""
    memory, weights, at = work.memory, work.weights, unsigned(step)
    out, run, runs = (
        unsigned(program.out[at]),
        unsigned(program.run[at]),
        unsigned(program.runs[at]),
    )
    left, right = _place(program, work, 2 * step, row), _place(program, work, 2 * step + 1, row)
    first, end = unsigned(program.first_term[at]), unsigned(program.first_term[unsigned(step + 1)])
    if run == 1 and combine == SUM:
        # Beliefs need no counts of the model's own tables.
        counts_left = program.home[2 * step] >= MESSAGE or not work.states
        counts_right = program.home[2 * step + 1] >= MESSAGE or not work.states
        for entry in range(runs):
            term, whole = first + entry, memory[out + entry]
            weight = weights[out + entry] / whole if whole else 0.0
            while term < end:
                one, two = left + program.left_at[term], right + program.right_at[term]
                share = memory[one] * memory[two] * weight
                if counts_left:
                    weights[one] += share
                if counts_right:
                    weights[two] += share
                term += runs
        return
    if combine == SUM:
        for place in range(out, out + run * runs):
            weights[place] = weights[place] / memory[place] if memory[place] else 0.0
    for each in range(runs):
        term, to = first + each, out + each * run
        while term < end:
            one, other = left + program.left_at[term], right + program.right_at[term]
            weights[one] += _share_run(work, to, memory[one], other, run, combine)
            term += runs


def _share_run(work: Work, to: int, factor: float, other: int, run: int, combine: int) -> float:
    memory, weights, total = work.memory, work.weights, 0.0
    if combine == SUM:
        for entry in range(run):
            share = factor * memory[other + entry] * weights[to + entry]
            weights[other + entry] += share
            total += share
    else:
        for entry in range(run):
            share = _ratio(factor + memory[other + entry], memory[to + entry], combine)
            weights[other + entry] += share * weights[to + entry]
            total += share * weights[to + entry]
    return total


def _trace(program: Program, work: Work, step: int, own: int, row: int, combine: int) -> None:
    """Choose a term of the step's traced entry. Those of one entry lie evenly spaced."""
    memory, at, wanted = work.memory, unsigned(step), work.traced[unsigned(own)]
    run, apart = program.run[at], program.runs[at]
    first, end = program.first_term[at], program.first_term[unsigned(step + 1)]
    term, entry = first + wanted, 0
    if run > 1:
        term, entry = first + wanted // run, wanted % run
    chosen, best = term, -np.inf
    if term + apart < end:
        left = _place(program, work, 2 * step, row)
        right = _place(program, work, 2 * step + 1, row) + unsigned(entry)
        rest = 0.0 if combine == LOG_MAX else work.uniform[row * work.steps + own]
        while term < end and rest >= 0:
            value = memory[left + program.left_at[unsigned(term)]]
            value += memory[right + program.right_at[unsigned(term)]]
            if combine == LOG_MAX:
                chosen = term if value > best + TIE else chosen
                best = max(best, value)
            elif value > -np.inf:
                chosen = term
                rest -= math.exp(value - memory[program.out[at] + wanted])
            term += apart
    work.terms[unsigned(own * len(work.plan) + row)] = (chosen - first) * run + entry
    _hand_down(program.home[2 * step], work, int(program.left_at[chosen]))
    _hand_down(program.home[2 * step + 1], work, int(program.right_at[chosen]) + entry)


def _hand_down(home: int, work: Work, entry: int) -> None:
    if home >= MESSAGE:
        work.traced[work.steps if home == MESSAGE else home] = entry


def _scale(memory: Floats, out: int, size: int, message: int, combine: int) -> float:
    """Make the next slice's message of a table, and give the table's total."""
    source, to = unsigned(out), unsigned(message)
    if combine == SUM:
        total = 0.0
        for entry in range(unsigned(size)):
            total += memory[source + entry]
        scale = 1 / max(total, LEAST_TOTAL)
        for entry in range(unsigned(size)):
            memory[to + entry] = memory[source + entry] * scale
        return total
    total = -np.inf
    if combine == LOG_MAX:
        for entry in range(unsigned(size)):
            total = max(total, memory[source + entry])
    else:
        total = log_sum(memory[out : out + size])
    for entry in range(unsigned(size)):
        memory[to + entry] = memory[source + entry] - (total if total > -np.inf else 0.0)
    return total


def _read_belief(work: Work, table: Floats, start: int, size: int, row: int, combine: int) -> None:
    each = 1 if size == work.states else size // max(work.states, 1)
    for state in range(work.states):
        total = 0.0
        for place in range(unsigned(start + state * each), unsigned(start + (state + 1) * each)):
            total += table[place] if combine == SUM else math.exp(table[place])
        work.beliefs[unsigned(row * work.states + state)] = total


def _copy(target: Floats, to: int, source: Floats, start: int, size: int) -> None:
    for entry in range(size):
        target[unsigned(to + entry)] = source[unsigned(start + entry)]


def _ratio(part: float, whole: float, combine: int) -> float:
    if combine == SUM:
        return part / whole
    return math.exp(part - whole) if part > -np.inf else 0.0


def _log_add(one: float, other: float) -> float:
    high, low = max(one, other), min(one, other)
    return high + math.log1p(math.exp(low - high)) if low > high - 40 else high


SWEEP = Kernel(_sweep, "inference over time", allocates=False, reorders=True, flat=True)
