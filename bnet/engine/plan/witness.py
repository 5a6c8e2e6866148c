"""A quick proof that findings are possible: a *witness*, one state each that no table rules out.

The tables that findings cut off from a question matter only if they make its evidence impossible.
Eliminating them would tell, but a greedy search mostly does at a fraction of the cost. It fixes
one variable after another, maintaining arc consistency, and takes back only its latest choice. If
it fails, nothing is known.

A set of states is a word with a bit for each. A row of a table is two words, one for its parents'
states and one for the states that it allows, so a table is revised in one pass without a branch.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bnet._jit import Kernel
from bnet.arrays import Ints
from bnet.engine.model import Model, integers, source_scope, state_count
from bnet.engine.plan.plan import Plan
from bnet.engine.plan.prune import DOUBTED, SOURCES
from bnet.engine.plan.supports import BITS, Supports, new_supports, supports_of
from bnet.engine.vectors import copy_shifted, unite_live_rows

_MOST_ROWS = 4096  # A table with more, or with more bits, waits until its first parents are fixed.
_TURNS_PER_TABLE = 150

# The entries of Search.counts.
_HEAD, _TAIL, _CHANGES = range(3)

# Where a table stands.
_OUTSIDE, _CONSISTENT, _QUEUED = range(3)


class Search(NamedTuple):
    """A model's zeros, and scratch space. Arrays go by variable, unless they say otherwise."""

    supports: Supports
    given: Ints  # by row of a CPT: the states of its last parents, the very last in the lowest bits
    holder_start: Ints
    holders: Ints  # the tables that hold each variable
    live: Ints
    state: Ints  # of a variable that has no choice
    status: Ints
    counts: Ints
    queue: Ints  # a ring of tables, whose length is a power of two
    trail: Ints  # pairs of a variable and its live states before a change


class Witnesses:
    """Searches one model, for one thread at a time."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def exists_for(self, plan: Plan, findings: Ints) -> bool:
        """Whether a witness is found for the tables that a plan has left in doubt."""
        pruned = plan.pruned
        tables = pruned.sources[pruned.counts.item(SOURCES) : pruned.counts.item(DOUBTED)]
        find = _FIND.for_work(len(tables) * _TURNS_PER_TABLE)
        return find(self._model, findings, tables, self._search)

    @cached_property
    def _search(self) -> Search:
        cpts, sizes = self._model.cpts, np.diff(self._model.first_state)
        variables, supports = len(sizes), new_supports(self._model)
        table_of = np.arange(variables).repeat(np.diff(cpts.scope_start))
        return Search(
            supports=supports,
            given=integers(len(supports.words)),
            holder_start=np.append(0, np.bincount(cpts.scope).cumsum()),
            holders=table_of[cpts.scope.argsort(kind="stable")],
            live=np.ones(variables, np.int64),
            state=integers(variables),
            status=integers(variables),
            counts=integers(3),
            queue=integers(1 << variables.bit_length()),
            trail=integers(2 * (sizes.sum() + variables)),
        )


def _find(model: Model, findings: Ints, tables: Ints, search: Search) -> bool:
    """With the table of a variable that has no finding come those of all its free parents."""
    search.counts[_HEAD] = search.counts[_TAIL] = search.counts[_CHANGES] = 0
    for table in tables:
        search.live[table], search.state[table] = (1 << min(state_count(model, table), BITS)) - 1, 0
        if search.given[search.supports.row_start[table]] == 0:
            supports_of(model, search.supports, table)
            _pack_given(model, search.given[search.supports.row_start[table] :], table)
        _enqueue(search, table)
    for finding in findings:
        variable = model.owner[finding]
        state = search.state[variable] = finding - model.first_state[variable]
        search.live[variable] = 1 << state if state < BITS else 0

    is_found = _propagate(model, search)
    for place in range(len(tables) - 1, -1, -1):
        is_found = is_found and _fix(model, search, tables[place])
    for table in tables:
        search.status[table] = _OUTSIDE
    return is_found


def _pack_given(model: Model, given: Ints, table: int) -> None:
    """Fill in as many of a table's first rows as `_revise` can use."""
    scope, rows, bits = source_scope(model, model.cpts, table), 1, 0
    for place in range(len(scope) - 2, -1, -1):
        size = state_count(model, scope[place])
        if rows * size > _MOST_ROWS or bits + size > BITS:
            break
        for state in range(size - 1, -1, -1):
            copy_shifted(rows, given, state * rows, 1 << (bits + state))
        rows, bits = rows * size, bits + size


def _fix(model: Model, search: Search, variable: int) -> bool:
    """Leave a variable with the first of its states that survives propagation."""
    while _has_choice(search, variable):
        search.counts[_CHANGES] = 0
        others = search.live[variable] & (search.live[variable] - 1)
        _narrow(search, variable, search.live[variable] - others)
        if not _propagate(model, search):
            for change in range(search.counts[_CHANGES] - 2, -1, -2):
                _set_live(search, search.trail[change], search.trail[change + 1])
            search.counts[_CHANGES] = 0
            _narrow(search, variable, others)
            if not _propagate(model, search):
                return False
    return True


def _propagate(model: Model, search: Search) -> bool:
    """Empty the queue. False if a variable is left without states."""
    is_consistent = True
    while search.counts[_HEAD] < search.counts[_TAIL]:
        table = search.queue[search.counts[_HEAD] & (len(search.queue) - 1)]
        search.counts[_HEAD] += 1
        is_consistent = is_consistent and _revise(model, search, table)
        search.status[table] = _CONSISTENT
    return is_consistent


def _revise(model: Model, search: Search, table: int) -> bool:
    """Keep the states of a table's variables that some live entry above zero has."""
    scope = model.cpts.scope
    first, end = model.cpts.scope_start[table], model.cpts.scope_start[table + 1] - 1
    start = search.supports.row_start[table]
    given, rows = search.given[start:], search.supports.row_start[table + 1] - start
    while first < end and not _has_choice(search, scope[first]):
        rows //= state_count(model, scope[first])
        start += rows * search.state[scope[first]]
        first += 1

    dead = bits = 0
    for place in range(first, end):
        size = state_count(model, scope[place])
        bits += size
        if rows > _MOST_ROWS or bits > BITS:
            return True
        dead = dead << size | ((1 << size) - 1 - search.live[scope[place]])

    allowed = search.supports.words[start:]
    own, parents = unite_live_rows(rows, allowed, given, search.live[table], dead)
    if own == 0:
        return False
    _narrow(search, table, own)
    for place in range(end - 1, first - 1, -1):
        _narrow(search, scope[place], search.live[scope[place]] & parents)
        parents >>= state_count(model, scope[place])
    return True


def _narrow(search: Search, variable: int, live: int) -> None:
    if live == search.live[variable]:
        return
    change = search.counts[_CHANGES]
    search.trail[change], search.trail[change + 1] = variable, search.live[variable]
    search.counts[_CHANGES] += 2
    _set_live(search, variable, live)
    for table in search.holders[search.holder_start[variable] : search.holder_start[variable + 1]]:
        if search.status[table] == _CONSISTENT:
            _enqueue(search, table)


def _set_live(search: Search, variable: int, live: int) -> None:
    search.live[variable] = live
    if not _has_choice(search, variable):
        state = 0
        while live >> state > 1:
            state += 1
        search.state[variable] = state


def _enqueue(search: Search, table: int) -> None:
    search.status[table] = _QUEUED
    search.queue[search.counts[_TAIL] & (len(search.queue) - 1)] = table
    search.counts[_TAIL] += 1


def _has_choice(search: Search, variable: int) -> bool:
    return bool(search.live[variable] & (search.live[variable] - 1))


_FIND = Kernel(_find, "the search for a possible case", allocates=False, hot=True, flat=True)
