"""Arc consistency: drop the states that some table rules out, whatever its other variables do.

This is the generalised arc consistency of constraint solving, in sweeps. It carries findings
through deterministic tables, so that their variables shrink or become fixed and cut loops as
findings do. A sweep costs about two passes over the live entries of the tables whose variables
have changed.
"""

import numpy as np

from bnet.arrays import Ints
from bnet.engine.model import Model, Tables, source_scope, source_values
from bnet.engine.plan.places import Gather, find_places
from bnet.engine.plan.prune import SOURCES, PrunedModel
from bnet.engine.vectors import fold_marks, mark_above

_MOST_SWEEPS = 12  # stopping early loses speed, never correctness


def drop_impossible_states(
    model: Model,
    likelihoods: Tables,
    pruned: PrunedModel,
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
            count = _mark_possible(model, likelihoods, source, pruned, gather)
            for position in range(len(scope)):
                variable = scope[len(scope) - 1 - position]
                length = pruned.size[variable]
                count //= length
                if not _keep_supported(model, pruned, variable, gather.places, count):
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


def _mark_possible(
    model: Model, likelihoods: Tables, source: int, pruned: PrunedModel, gather: Gather
) -> int:
    """Leave in `places` a 1 for each positive live entry, the scope's last variable outermost."""
    scope = source_scope(model, likelihoods, source)
    values = source_values(model, likelihoods, source)
    count = find_places(model, scope, scope, pruned, gather)
    mark_above(count, gather.places, values, 0.0 if source < len(pruned.role) else -np.inf)
    return count


def _keep_supported(
    model: Model, pruned: PrunedModel, variable: int, marks: Ints, stride: int
) -> bool:
    """Keep the states of the outermost variable that have a mark, and fold its axis away."""
    first, kept = model.first_state[variable], 0
    for state in range(pruned.size[variable]):
        if fold_marks(stride, marks, state * stride):
            pruned.live[first + kept] = pruned.live[first + state]
            kept += 1
    pruned.size[variable] = kept
    return kept > 0
