"""Pruning: the part of the network that a question needs. Linear in the size of that part.

Only the asked variables, the evidence and their ancestors matter, because any other table sums to
one. An observed variable keeps a single state, which cuts it out of every table that holds it.
"""

from typing import NamedTuple

from bnet._jit import unsigned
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
    member: Ints  # by source: one of its free variables, or -1


def new_pruned_model(model: Model, likelihoods: int) -> PrunedModel:
    """Room for any question with up to this many likelihoods."""
    variables = len(model.first_state) - 1
    return PrunedModel(
        counts=integers(4),
        variables=integers(variables + 1),
        sources=integers(variables + likelihoods),
        role=integers(variables),
        size=integers(variables),
        live=integers(len(model.owner)),
        group=integers(variables),
        needed=integers(variables),
        pending=integers(variables + likelihoods + 1),
        member=integers(variables + likelihoods),
    )


def prune(
    model: Model, findings: Ints, likelihoods: Tables, task: int, asked: Ints, pruned: PrunedModel
) -> None:
    """Fill in `pruned` for a question."""
    for variable in range(len(pruned.role)):
        pruned.role[variable] = ABSENT
    count = 0
    for finding in findings:
        count = _include(pruned, model.owner[finding], SUMMED, count)
    role = KEPT if task == JOINT else MAXIMISED if task == MAXIMUM else SUMMED
    observed = count
    for variable in asked:
        count = _include(pruned, variable, role, count)
    for variable in likelihoods.scope:
        count = _include(pruned, variable, SUMMED, count)

    done = 0
    while done < count:
        variable = pruned.sources[done] = pruned.variables[done]
        size = model.first_state[variable + 1] - model.first_state[variable]
        pruned.size[variable] = 1 if done < observed else size
        pruned.group[variable], pruned.needed[variable] = variable, 0
        for place in range(
            model.cpts.scope_start[variable], model.cpts.scope_start[variable + 1] - 1
        ):
            count = _include(pruned, model.cpts.scope[place], SUMMED, count)
        done += 1
    likelihood_count = len(likelihoods.scope_start) - 1
    for likelihood in range(likelihood_count):
        pruned.sources[count + likelihood] = len(pruned.role) + likelihood
    pruned.counts[VARIABLES] = count
    count += likelihood_count
    pruned.counts[CONNECTED] = pruned.counts[SOURCES] = pruned.counts[DOUBTED] = count

    if task == JOINT and len(findings) > 0:
        _drop_separated(model, findings, likelihoods, asked, pruned)
    for variable in pruned.variables[: pruned.counts[VARIABLES]]:
        first = model.first_state[variable]
        for state in range(pruned.size[variable]):
            pruned.live[unsigned(first + state)] = state
    for finding in findings:
        first = model.first_state[model.owner[finding]]
        pruned.live[first] = finding - first


def leave_in_doubt(pruned: PrunedModel) -> None:
    """Take out the tables that only prove the evidence possible. None may be a likelihood."""
    pruned.counts[SOURCES] = pruned.counts[CONNECTED]
    for source in pruned.sources[pruned.counts[SOURCES] : pruned.counts[DOUBTED]]:
        if pruned.size[source] > 1:
            pruned.role[source] = ABSENT


def _include(pruned: PrunedModel, variable: int, role: int, count: int) -> int:
    """Add a variable if it is new. It has no branch, which the processor would often misjudge."""
    is_new: bool = pruned.role[variable] == ABSENT
    pruned.role[variable] += role * is_new
    pruned.variables[count] = variable
    return count + is_new


def _drop_separated(
    model: Model, findings: Ints, likelihoods: Tables, asked: Ints, pruned: PrunedModel
) -> None:
    """Drop the tables that the findings cut off from the asked variables.

    They only scale the posterior, unless they make the evidence impossible. So those stay that
    bear on a risky finding: one that some combination of its parents rules out.
    """
    for source in pruned.sources[: pruned.counts[SOURCES]]:
        pruned.member[source] = _connect(pruned, source_scope(model, likelihoods, source))
    target = _connect(pruned, asked)
    _mark_risky(model, findings, likelihoods, pruned)

    kept = doubted = 0
    for source in pruned.sources[: pruned.counts[SOURCES]]:
        member = pruned.member[source]
        if source >= len(pruned.role) or (member >= 0 and _root(pruned.group, member) == target):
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
        is_risky = pruned.needed[model.owner[finding]] = 1 - model.always_possible[finding]
        pruned.pending[waiting] = model.owner[finding]
        waiting += is_risky
    for likelihood in range(len(likelihoods.scope_start) - 1):
        pruned.pending[waiting] = len(pruned.role) + likelihood
        waiting += 1
    while waiting > 0:
        waiting -= 1
        for variable in source_scope(model, likelihoods, pruned.pending[waiting]):
            is_new = (pruned.size[variable] > 1) & (pruned.needed[variable] == 0)
            pruned.needed[variable] |= is_new
            pruned.pending[waiting] = variable
            waiting += is_new


def _connect(pruned: PrunedModel, variables: Ints) -> int:
    """Join the parts of the free ones among some variables. Return the part, or -1 if none is."""
    joined = -1
    for variable in variables:
        if pruned.size[variable] > 1:
            root = _root(pruned.group, variable)
            if joined < 0:
                joined = root
            pruned.group[root] = joined
    return joined


def _root(group: Ints, variable: int) -> int:
    while group[variable] != variable:
        group[variable] = group[group[variable]]
        variable = group[variable]
    return variable


def is_free(pruned: PrunedModel, variable: int) -> bool:
    """Whether a variable is left with a choice of states."""
    return bool(pruned.role[variable] != ABSENT and pruned.size[variable] > 1)
