"""Walking a finished plan backwards, to choose states: the best, the next best, or at random.

When the walk reaches a step, every variable of its table has a state. The step's terms for that one
entry are then the weights of the variables that it eliminated.
"""

from typing import NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.engine.model import TIE, Model
from bnet.engine.plan.prune import VARIABLES, PrunedModel
from bnet.engine.plan.steps import FORWARD, LEAVES, Steps, eliminates, step_axes
from bnet.engine.run.execute import normalise
from bnet.engine.run.semirings import LOGARITHMS, logarithm


class Walk(NamedTuple):
    """Scratch space for a walk."""

    choice: Ints  # by variable: which of its live states it has
    terms: Floats  # the terms of one entry
    left_at: Ints
    right_at: Ints


def _new_walk(pruned: PrunedModel, steps: Steps, maximised_only: bool) -> Walk:
    """Room for the most terms in an entry of any step that the walk visits."""
    terms = 1
    for table in range(steps.counts[LEAVES], steps.counts[FORWARD]):
        if steps.maximises[table] or not maximised_only:
            operations = 1
            for variable in step_axes(steps, table):
                operations *= pruned.size[variable]
            terms = max(terms, operations // steps.size[table])
    choice = np.zeros(len(pruned.role), np.int64)
    return Walk(choice, np.zeros(terms), np.zeros(terms, np.int64), np.zeros(terms, np.int64))


def backtrack_maximum(
    model: Model,
    pruned: PrunedModel,
    steps: Steps,
    memory: Floats,
    semiring: int,
    passed_over: Ints,
    regret: Floats,
    states: Ints,
) -> None:
    """Write the maximising `states`, but at each step pass over so many of its best terms.

    `regret` gets, for each step, the logarithm of the next term over the chosen one: what passing
    over one more would cost, since the steps after it would still do their best.
    """
    walk = _new_walk(pruned, steps, True)
    for table in range(len(regret)):
        regret[table] = -np.inf
    for table in range(steps.counts[FORWARD] - 1, steps.counts[LEAVES] - 1, -1):
        if steps.maximises[table] and eliminates(steps, table):
            terms = _list_terms(steps, table, pruned.size, memory, semiring, walk)
            best, value = 0, 0.0
            for _ in range(passed_over[table] + 1):
                best = _first_best(terms, semiring)
                value, terms[best] = terms[best], -np.inf
            following = terms[_first_best(terms, semiring)]
            is_log = semiring == LOGARITHMS
            regret[table] = following - value if is_log else logarithm(following / value)
            _choose(steps, table, pruned.size, best, walk.choice)
    _write_states(model, pruned, walk.choice, states)


def backtrack_draws(
    model: Model,
    pruned: PrunedModel,
    steps: Steps,
    memory: Floats,
    semiring: int,
    uniforms: Floats,
    draws: Ints,
) -> None:
    """Write a draw from the posterior into each row of `draws`.

    `uniforms` has a row for each too, with a random number for each step that eliminates.
    """
    walk = _new_walk(pruned, steps, False)
    for row in range(len(draws)):
        used = 0
        for table in range(steps.counts[FORWARD] - 1, steps.counts[LEAVES] - 1, -1):
            if eliminates(steps, table):
                terms = _list_terms(steps, table, pruned.size, memory, semiring, walk)
                normalise(terms, semiring)
                _choose(steps, table, pruned.size, _pick(terms, uniforms[row, used]), walk.choice)
                used += 1
        _write_states(model, pruned, walk.choice, draws[row])


def _list_terms(
    steps: Steps, table: int, size: Ints, memory: Floats, semiring: int, walk: Walk
) -> Floats:
    """The terms of the chosen entry, with the innermost eliminated axis changing fastest."""
    left, right = steps.offset[steps.left[table]], steps.offset[steps.right[table]]
    left_stride = right_stride = count = 1
    for axis in range(steps.axes_end[table] - steps.axes_start[table]):
        variable = steps.axes[steps.axes_start[table] + axis]
        by_left = left_stride * (steps.in_left[table] >> axis & 1)
        by_right = right_stride * (steps.in_right[table] >> axis & 1)
        if steps.in_table[table] >> axis & 1:
            left += by_left * walk.choice[variable]
            right += by_right * walk.choice[variable]
        else:
            for term in range(count * (size[variable] - 1)):
                walk.left_at[count + term] = walk.left_at[term] + by_left
                walk.right_at[count + term] = walk.right_at[term] + by_right
            count *= size[variable]
        left_stride += by_left * (size[variable] - 1)
        right_stride += by_right * (size[variable] - 1)
    for term in range(count):
        one, other = memory[left + walk.left_at[term]], memory[right + walk.right_at[term]]
        walk.terms[term] = one + other if semiring == LOGARITHMS else one * other
    return walk.terms[:count]


def _first_best(terms: Floats, semiring: int) -> int:
    peak = -np.inf
    for term in terms:
        peak = max(peak, term)
    enough = peak - TIE if semiring == LOGARITHMS else peak * (1 - TIE)
    best = 0
    while terms[best] < enough:
        best += 1
    return best


def _pick(probabilities: Floats, uniform: float) -> int:
    """The term in whose share a uniform number falls. Rounding never picks one of zero."""
    picked = 0
    for term in range(len(probabilities)):
        if probabilities[term] > 0 and uniform >= 0:
            picked = term
        uniform -= probabilities[term]
    return picked


def _choose(steps: Steps, table: int, size: Ints, term: int, choice: Ints) -> None:
    for axis in range(steps.axes_end[table] - steps.axes_start[table]):
        if not steps.in_table[table] >> axis & 1:
            variable = steps.axes[steps.axes_start[table] + axis]
            choice[variable] = term % size[variable]
            term //= size[variable]


def _write_states(model: Model, pruned: PrunedModel, choice: Ints, states: Ints) -> None:
    for variable in pruned.variables[: pruned.counts[VARIABLES]]:
        states[variable] = pruned.live[model.first_state[variable] + choice[variable]]
