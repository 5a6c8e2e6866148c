"""Splitting variables into unlinked copies, so that no table of the elimination passes a bound.

This is Dechter and Rish's mini-bucket elimination on scopes alone, read as Choi, Chavira and
Darwiche's node splitting: where a bucket is too large, each part of it gets its own copy of the
variable. The result is an ordinary question for the engine.
"""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, pairwise
from math import prod
from typing import NamedTuple

import numpy as np

from bnet.arrays import Ints
from bnet.engine.approximate.factors import Factors
from bnet.engine.model import WIDEST

_OPEN_PARTS = 16  # of a bucket, that a table may join: a hub has thousands

_Table = dict[int, list[int]]
"""For each variable of a table that waits: its places in the scopes of the factors behind it."""


class Split(NamedTuple):
    """Copies are numbered in their order of elimination, those of one variable in a row."""

    scope: Ints  # the factors' scopes, end to end, in terms of copies
    original: Ints  # by copy
    entries: float  # of all mini-buckets


def split(
    factors: Factors, bound: float, cutset: Collection[int] = (), order: Iterable[int] | None = None
) -> Split:
    """Split the cutset wholly, and the others where a bucket has more than `bound` entries.

    Without an order for those others, the variable with the smallest bucket goes next.
    """
    buckets, cut = _Buckets(factors), set(cutset)
    scope = np.empty_like(factors.tables.scope)
    original: list[int] = []
    entries = 0.0
    for variable in chain(cutset, buckets.smallest_first(cut) if order is None else order):
        for part in buckets.take_parts(variable, 0 if variable in cut else bound):
            entries += buckets.entries(part)
            scope[part.pop(variable)] = len(original)
            original.append(variable)
            buckets.add(part)
    return Split(scope, np.array(original, np.int64), entries)


class _Buckets:
    """The tables that wait, by each of their variables."""

    def __init__(self, factors: Factors) -> None:
        self._sizes: list[int] = factors.sizes.tolist()
        self._holders: list[dict[int, _Table]] = [{} for _ in self._sizes]
        self._links: list[Counter[int]] = [Counter() for _ in self._sizes]
        scope = factors.tables.scope.tolist()
        for start, end in pairwise(factors.tables.scope_start.tolist()):
            self.add({scope[place]: [place] for place in range(start, end)})

    def entries(self, variables: Iterable[int]) -> int:
        return prod(map(self._sizes.__getitem__, variables))

    def add(self, table: _Table) -> None:
        for variable in table:
            self._holders[variable][id(table)] = table
            self._links[variable].update(table.keys())

    def take_parts(self, variable: int, bound: float) -> list[_Table]:
        """Empty a bucket. Each table, the largest first, joins the part that it enlarges least."""
        parts: list[_Table] = []
        for table in sorted(self._holders[variable].values(), key=self.entries, reverse=True):
            self._remove(table)
            recent = parts[-_OPEN_PARTS:]
            fitting = [
                (growth, at)
                for at, part in enumerate(recent)
                if (growth := self.entries(table.keys() - part.keys())) == 1
                or growth * self.entries(part) <= bound
            ]
            if not fitting:
                parts.append(table)
                continue
            part = recent[min(fitting)[1]]
            for member, places in table.items():
                part.setdefault(member, []).extend(places)
        return parts

    def smallest_first(self, gone: set[int]) -> Iterator[int]:
        """The other variables. Each must be eliminated before the next is asked for."""
        scores = {v: self._score(v) for v in range(len(self._sizes)) if v not in gone}
        waiting = sorted((score, variable) for variable, score in scores.items())
        while waiting:
            score, variable = heapq.heappop(waiting)
            if scores.get(variable) == score:
                del scores[variable]
                neighbours = self._links[variable].keys() - {variable}
                yield variable
                for each in neighbours:
                    scores[each] = self._score(each)
                    heapq.heappush(waiting, (scores[each], each))

    def _score(self, variable: int) -> float:
        links = self._links[variable]
        return self.entries(links) if len(links) <= WIDEST else 2.0**1000 * len(links)

    def _remove(self, table: _Table) -> None:
        for variable in table:
            del self._holders[variable][id(table)]
            links = self._links[variable]
            for other in table:
                links[other] -= 1
                if not links[other]:
                    links.pop(other)
