"""Pruning: the part of the network that a question needs. Linear in the size of that part.

Only the asked variables, the evidence and their ancestors matter, because any other table sums to
one. An observed variable keeps a single state, which cuts it out of every table that holds it.
"""

from typing import NamedTuple

from bnet.arrays import Ints
from bnet.engine.model import JOINT, MAXIMUM, Model, Tables, integers, source_scope

# What becomes of a variable. Elimination takes the roles in this order.
ABSENT, SUMMED, MAXIMISED, KEPT = range(4)

# The entries of PrunedModel.counts. The last three are ends in `sources`: of those that bear on
# the answer, of those that the plan has, and of those that might make the evidence impossible.
VARIABLES, CONNECTED, SOURCES, DOUBTED = range(4)


class PrunedModel(NamedTuple):
    """The variables, states and tables that are left. A variable with one state left is fixed."""

    counts: Ints
    variables: Ints
    sources: Ints
    role: Ints  # by variable
    size: Ints  # by variable: how many of its states are left
    live: Ints  # from each variable's first_state on: the positions of those states
    group: Ints  # by variable: a link towards the representative of its connected part
    needed: Ints  # by variable: a mark for the search from risky findings
    pending: Ints  # the stack of that search


def new_pruned_model(model: Model, likelihoods: int) -> PrunedModel:
    """Room for any question with up to this many likelihoods."""
    variables = len(model.first_state) - 1
    return PrunedModel(
        counts=integers(4),
        variables=integers(variables),
        sources=integers(variables + likelihoods),
        role=integers(variables),
        size=integers(variables),
        live=integers(len(model.owner)),
        group=integers(variables),
        needed=integers(variables),
        pending=integers(variables + likelihoods),
    )


def prune(
    model: Model, findings: Ints, likelihoods: Tables, task: int, asked: Ints, pruned: PrunedModel
) -> None:
    """Fill in `pruned` for a question."""
    for variable in range(len(pruned.role)):
        pruned.role[variable] = ABSENT
    count = 0
    for finding in findings:
        variable = model.owner[finding]
        count = _include(model, pruned, variable, SUMMED, count)
        pruned.size[variable] = 1
        pruned.live[model.first_state[variable]] = finding - model.first_state[variable]
    role = KEPT if task == JOINT else MAXIMISED if task == MAXIMUM else SUMMED
    for variable in asked:
        count = _include(model, pruned, variable, role, count)
    for variable in likelihoods.scope:
        count = _include(model, pruned, variable, SUMMED, count)

    done = 0
    while done < count:
        pruned.sources[done] = pruned.variables[done]
        for parent in source_scope(model, likelihoods, pruned.variables[done]):
            count = _include(model, pruned, parent, SUMMED, count)
        done += 1
    likelihood_count = len(likelihoods.scope_start) - 1
    for likelihood in range(likelihood_count):
        pruned.sources[count + likelihood] = len(pruned.role) + likelihood
    pruned.counts[VARIABLES] = count
    count += likelihood_count
    pruned.counts[CONNECTED] = pruned.counts[SOURCES] = pruned.counts[DOUBTED] = count

    if task == JOINT and len(findings) > 0:
        _drop_separated(model, findings, likelihoods, asked, pruned)


def leave_in_doubt(pruned: PrunedModel) -> None:
    """Take out the tables that only prove the evidence possible. None may be a likelihood."""
    pruned.counts[SOURCES] = pruned.counts[CONNECTED]
    for source in pruned.sources[pruned.counts[SOURCES] : pruned.counts[DOUBTED]]:
        if pruned.size[source] > 1:
            pruned.role[source] = ABSENT


def _include(model: Model, pruned: PrunedModel, variable: int, role: int, count: int) -> int:
    if pruned.role[variable] != ABSENT:
        return count
    first = model.first_state[variable]
    pruned.role[variable] = role
    pruned.size[variable] = model.first_state[variable + 1] - first
    for state in range(pruned.size[variable]):
        pruned.live[first + state] = state
    pruned.group[variable] = variable
    pruned.needed[variable] = 0
    pruned.variables[count] = variable
    return count + 1


def _drop_separated(
    model: Model, findings: Ints, likelihoods: Tables, asked: Ints, pruned: PrunedModel
) -> None:
    """Drop the tables that the findings cut off from the asked variables.

    They only scale the posterior, unless they make the evidence impossible. So those stay that
    bear on a risky finding: one that some combination of its parents rules out.
    """
    for source in pruned.sources[: pruned.counts[SOURCES]]:
        _connect(pruned, source_scope(model, likelihoods, source))
    _connect(pruned, asked)
    target = _group_of(pruned, asked)
    _mark_risky(model, findings, likelihoods, pruned)

    kept = doubted = 0
    for source in pruned.sources[: pruned.counts[SOURCES]]:
        group = _group_of(pruned, source_scope(model, likelihoods, source))
        if source >= len(pruned.role) or 0 <= group == target:
            pruned.sources[kept] = source
            kept += 1
        elif pruned.needed[source]:
            pruned.pending[doubted] = source
            doubted += 1
        elif pruned.size[source] > 1:
            # With its table gone, no table that stays can hold a free variable.
            pruned.role[source] = ABSENT
    for place in range(doubted):
        pruned.sources[kept + place] = pruned.pending[place]
    pruned.counts[CONNECTED] = kept
    pruned.counts[SOURCES] = pruned.counts[DOUBTED] = kept + doubted


def _mark_risky(model: Model, findings: Ints, likelihoods: Tables, pruned: PrunedModel) -> None:
    """Mark the risky findings, and the free ancestors of those and of the likelihoods."""
    waiting = 0
    for finding in findings:
        if not model.always_possible[finding]:
            pruned.needed[model.owner[finding]] = 1
            pruned.pending[waiting] = model.owner[finding]
            waiting += 1
    for likelihood in range(len(likelihoods.scope_start) - 1):
        pruned.pending[waiting] = len(pruned.role) + likelihood
        waiting += 1
    while waiting > 0:
        waiting -= 1
        for variable in source_scope(model, likelihoods, pruned.pending[waiting]):
            if pruned.size[variable] > 1 and not pruned.needed[variable]:
                pruned.needed[variable] = 1
                pruned.pending[waiting] = variable
                waiting += 1


def _connect(pruned: PrunedModel, variables: Ints) -> None:
    joined = -1
    for variable in variables:
        if pruned.size[variable] > 1:
            root = _root(pruned.group, variable)
            if joined < 0:
                joined = root
            pruned.group[root] = joined


def _group_of(pruned: PrunedModel, variables: Ints) -> int:
    """The connected part that holds the free ones among some variables, or -1 if none is free."""
    for variable in variables:
        if pruned.size[variable] > 1:
            return _root(pruned.group, variable)
    return -1


def _root(group: Ints, variable: int) -> int:
    while group[variable] != variable:
        group[variable] = group[group[variable]]
        variable = group[variable]
    return variable


def is_free(pruned: PrunedModel, variable: int) -> bool:
    """Whether a variable is left with a choice of states."""
    return bool(pruned.role[variable] != ABSENT and pruned.size[variable] > 1)
