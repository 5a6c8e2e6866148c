"""Arc consistency: drop the states that some table rules out, whatever its other variables do.

This is the generalised arc consistency of constraint solving, in sweeps. It carries findings
through deterministic tables, so that their variables shrink or become fixed and cut loops as
findings do. A sweep costs about two passes over the live rows of the tables whose variables
have changed, or over the live entries where a row is not one word: see `supports`.
"""

import numpy as np

from bnet.arrays import Ints
from bnet.engine.model import Model, Tables, source_scope, source_values, state_count
from bnet.engine.plan.places import Gather, find_places
from bnet.engine.plan.prune import SOURCES, PrunedModel
from bnet.engine.plan.supports import BITS, Supports, supports_of
from bnet.engine.vectors import fold_marks, mark_above, take_bits

_MOST_SWEEPS = 12  # stopping early loses speed, never correctness


def drop_impossible_states(
    model: Model,
    likelihoods: Tables,
    pruned: PrunedModel,
    supports: Supports,
    gather: Gather,
    changed_at: Ints,
    checked_at: Ints,
) -> int:
    """Return how many states were dropped, or -1 if the evidence proves impossible.

    The last two arguments start as zeros. They say when each variable last lost a state and when
    each source was last checked, as the number of states that had been dropped by then. A source
    is checked again only if one of its variables has changed since.
    """
    sources = pruned.counts[SOURCES]
    dropped = 0
    for sweep in range(_MOST_SWEEPS):
        before = dropped
        for turn in range(sources):
            place = turn if sweep % 2 == 0 else sources - 1 - turn
            source = pruned.sources[place]
            scope = source_scope(model, likelihoods, source)
            unchanged = sweep > 0 and _latest(changed_at, scope) <= checked_at[place]
            if unchanged or _is_positive(model, source):
                continue
            has_words = source < len(pruned.role) and state_count(model, source) <= BITS
            axes = len(scope) - has_words
            count = find_places(model, scope[:axes], scope[:axes], pruned, gather)
            if has_words:
                words = supports_of(model, supports, source)
                take_bits(count, gather.places, words, _live_word(model, pruned, source))
            else:
                zero = 0.0 if source < len(pruned.role) else -np.inf
                mark_above(count, gather.places, source_values(model, likelihoods, source), zero)
            # The axes fold away from the outermost in, which leaves the word of the last variable.
            for position in range(axes - 1, axes - 1 - len(scope), -1):
                variable = scope[position]
                length = pruned.size[variable]
                if position >= 0:
                    count //= length
                    _keep_marked(model, pruned, variable, gather.places, count)
                else:
                    _keep_in_word(model, pruned, variable, gather.places[0])
                if pruned.size[variable] == 0:
                    return -1
                if pruned.size[variable] < length:
                    dropped += length - pruned.size[variable]
                    changed_at[variable] = dropped
            checked_at[place] = dropped
        if dropped == before:
            break
    return dropped


def _latest(changed_at: Ints, scope: Ints) -> int:
    latest = 0
    for variable in scope:
        latest = max(latest, changed_at[variable])
    return latest


def _is_positive(model: Model, source: int) -> bool:
    if source >= len(model.first_state) - 1:
        return False
    for state in range(model.first_state[source], model.first_state[source + 1]):
        if not model.always_possible[state]:
            return False
    return True


def _live_word(model: Model, pruned: PrunedModel, variable: int) -> int:
    first, word = model.first_state[variable], 0
    for state in pruned.live[first : first + pruned.size[variable]]:
        word |= 1 << state
    return word


def _keep_in_word(model: Model, pruned: PrunedModel, variable: int, word: int) -> None:
    first, kept = model.first_state[variable], 0
    for state in pruned.live[first : first + pruned.size[variable]]:
        pruned.live[first + kept] = state
        kept += word >> state & 1
    pruned.size[variable] = kept


def _keep_marked(
    model: Model, pruned: PrunedModel, variable: int, marks: Ints, stride: int
) -> None:
    """Keep the states of the outermost variable that have a mark, and fold its axis away."""
    first, kept = model.first_state[variable], 0
    for state in range(pruned.size[variable]):
        pruned.live[first + kept] = pruned.live[first + state]
        kept += fold_marks(stride, marks, state * stride)
    pruned.size[variable] = kept
