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
from bnet.engine.model import Model, integers, source_values
from bnet.engine.plan.plan import Plan
from bnet.engine.plan.prune import DOUBTED, SOURCES
from bnet.engine.vectors import copy_shifted, pack_bits, unite_live_rows

_BITS = 62  # Later states are never chosen.
_MOST_ROWS = 4096  # A table with more, or with more bits, waits until its first parents are fixed.
_TURNS_PER_TABLE = 150

# The entries of Search.counts.
_HEAD, _TAIL, _CHANGES = range(3)

# Where a table stands.
_OUTSIDE, _CONSISTENT, _QUEUED = range(3)


class Search(NamedTuple):
    """A model's zeros, and scratch space. Arrays go by variable, unless they say otherwise."""

    row_start: Ints
    allowed: Ints  # by row of a CPT: the states that it does not rule out. Filled in on first use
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
        variables, rows = len(sizes), np.diff(cpts.value_start) // sizes
        table_of = np.arange(variables).repeat(np.diff(cpts.scope_start))
        return Search(
            row_start=np.append(0, rows.cumsum()),
            allowed=integers(rows.sum()),
            given=integers(rows.sum()),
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
        search.live[table], search.state[table] = (1 << min(_size(model, table), _BITS)) - 1, 0
        if search.allowed[search.row_start[table]] == 0:
            _pack_rows(model, search, table)
        _enqueue(search, table)
    for finding in findings:
        variable = model.owner[finding]
        state = search.state[variable] = finding - model.first_state[variable]
        search.live[variable] = 1 << state if state < _BITS else 0

    is_found = _propagate(model, search)
    for place in range(len(tables) - 1, -1, -1):
        is_found = is_found and _fix(model, search, tables[place])
    for table in tables:
        search.status[table] = _OUTSIDE
    return is_found


def _pack_rows(model: Model, search: Search, table: int) -> None:
    """Fill in a table's `allowed`, and as much of its `given` as `_revise` can use."""
    start, end = search.row_start[table], search.row_start[table + 1]
    values = source_values(model, model.cpts, table)
    pack_bits(len(values), search.allowed[start:end], values, min(_size(model, table), _BITS))
    rows, bits = 1, 0
    for place in range(
        model.cpts.scope_start[table + 1] - 2, model.cpts.scope_start[table] - 1, -1
    ):
        size = _size(model, model.cpts.scope[place])
        if rows * size > _MOST_ROWS or bits + size > _BITS:
            break
        for state in range(size - 1, -1, -1):
            copy_shifted(rows, search.given[start:end], state * rows, 1 << (bits + state))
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
    start = search.row_start[table]
    given, rows = search.given[start:], search.row_start[table + 1] - start
    while first < end and not _has_choice(search, scope[first]):
        rows //= _size(model, scope[first])
        start += rows * search.state[scope[first]]
        first += 1

    dead = bits = 0
    for place in range(first, end):
        size = _size(model, scope[place])
        bits += size
        if rows > _MOST_ROWS or bits > _BITS:
            return True
        dead = dead << size | ((1 << size) - 1 - search.live[scope[place]])

    own, parents = unite_live_rows(rows, search.allowed[start:], given, search.live[table], dead)
    if own == 0:
        return False
    _narrow(search, table, own)
    for place in range(end - 1, first - 1, -1):
        _narrow(search, scope[place], search.live[scope[place]] & parents)
        parents >>= _size(model, scope[place])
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


def _size(model: Model, variable: int) -> int:
    return int(model.first_state[variable + 1] - model.first_state[variable])


_FIND = Kernel(_find, "the search for a possible case", allocates=False, hot=True, flat=True)
