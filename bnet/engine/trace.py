"""Walking a finished plan backwards, to choose states: the best, the next best, or at random.

When the walk reaches a step, every variable of its table has a state. The step's terms for that one
entry are then the weights of the variables that it eliminated.
"""

from typing import NamedTuple

import numpy as np

from bnet._jit import Floats, Ints
from bnet.engine.execute import normalise
from bnet.engine.leaves import LOGARITHMS, logarithm
from bnet.engine.model import TIE, Model
from bnet.engine.plan import FORWARD, LEAVES, Plan, step_axes
from bnet.engine.prune import VARIABLES, Focus


class Walk(NamedTuple):
    """Scratch space for a walk."""

    choice: Ints  # by variable: which of its live states it has
    terms: Floats  # the terms of one entry
    left_at: Ints
    right_at: Ints


def most_terms(plan: Plan, size: Ints, maximised_only: bool) -> int:
    """The most terms in an entry of any step that a walk visits."""
    most = 1
    for table in range(plan.counts[LEAVES], plan.counts[FORWARD]):
        if plan.maximises[table] or not maximised_only:
            operations = 1
            for variable in step_axes(plan, table):
                operations *= size[variable]
            most = max(most, operations // plan.size[table])
    return most


def trace_maximum(
    model: Model,
    focus: Focus,
    plan: Plan,
    memory: Floats,
    numbers: int,
    passed_over: Ints,
    regret: Floats,
    states: Ints,
) -> None:
    """Write the maximising `states`, but at each step pass over so many of its best terms.

    `regret` gets, for each step, the logarithm of the next term over the chosen one: what passing
    over one more would cost, since the steps after it would still do their best.
    """
    walk = _new_walk(focus, most_terms(plan, focus.size, True))
    for table in range(len(regret)):
        regret[table] = -np.inf
    for table in range(plan.counts[FORWARD] - 1, plan.counts[LEAVES] - 1, -1):
        if plan.maximises[table] and _eliminates(plan, table):
            terms = _list_terms(plan, table, focus.size, memory, numbers, walk)
            best, value = 0, 0.0
            for _ in range(passed_over[table] + 1):
                best = _first_best(terms, numbers)
                value, terms[best] = terms[best], -np.inf
            following = terms[_first_best(terms, numbers)]
            regret[table] = (
                following - value if numbers == LOGARITHMS else (logarithm(following / value))
            )
            _choose(plan, table, focus.size, best, walk.choice)
    _write_states(model, focus, walk.choice, states)


def trace_draws(
    model: Model,
    focus: Focus,
    plan: Plan,
    memory: Floats,
    numbers: int,
    uniforms: Floats,
    draws: Ints,
) -> None:
    """Write a draw from the posterior into each row of `draws`.

    `uniforms` has a row for each too, with a random number for each step that eliminates.
    """
    walk = _new_walk(focus, most_terms(plan, focus.size, False))
    for row in range(len(draws)):
        used = 0
        for table in range(plan.counts[FORWARD] - 1, plan.counts[LEAVES] - 1, -1):
            if _eliminates(plan, table):
                terms = _list_terms(plan, table, focus.size, memory, numbers, walk)
                normalise(terms, numbers)
                _choose(plan, table, focus.size, _pick(terms, uniforms[row, used]), walk.choice)
                used += 1
        _write_states(model, focus, walk.choice, draws[row])


def _new_walk(focus: Focus, terms: int) -> Walk:
    choice = np.zeros(len(focus.role), np.int64)
    return Walk(choice, np.zeros(terms), np.zeros(terms, np.int64), np.zeros(terms, np.int64))


def _eliminates(plan: Plan, table: int) -> bool:
    return bool(plan.in_table[table] != plan.in_left[table] | plan.in_right[table])


def _list_terms(
    plan: Plan, table: int, size: Ints, memory: Floats, numbers: int, walk: Walk
) -> Floats:
    """The terms of the chosen entry, with the innermost eliminated axis changing fastest."""
    left, right = plan.offset[plan.left[table]], plan.offset[plan.right[table]]
    left_stride = right_stride = count = 1
    for axis in range(plan.axes_end[table] - plan.axes_start[table]):
        variable = plan.axes[plan.axes_start[table] + axis]
        by_left = left_stride * (plan.in_left[table] >> axis & 1)
        by_right = right_stride * (plan.in_right[table] >> axis & 1)
        if plan.in_table[table] >> axis & 1:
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
        walk.terms[term] = one + other if numbers == LOGARITHMS else one * other
    return walk.terms[:count]


def _first_best(terms: Floats, numbers: int) -> int:
    peak = -np.inf
    for term in terms:
        peak = max(peak, term)
    enough = peak - TIE if numbers == LOGARITHMS else peak * (1 - TIE)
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


def _choose(plan: Plan, table: int, size: Ints, term: int, choice: Ints) -> None:
    for axis in range(plan.axes_end[table] - plan.axes_start[table]):
        if not plan.in_table[table] >> axis & 1:
            variable = plan.axes[plan.axes_start[table] + axis]
            choice[variable] = term % size[variable]
            term //= size[variable]


def _write_states(model: Model, focus: Focus, choice: Ints, states: Ints) -> None:
    for variable in focus.variables[: focus.counts[VARIABLES]]:
        states[variable] = focus.live[model.first_state[variable] + choice[variable]]
