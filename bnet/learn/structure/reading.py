"""How a search reads a frame: which columns it leaves out, and which numbers it cuts into bins."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from bnet.bins import Bins
from bnet.data.column import Column
from bnet.data.dataset import Dataset
from bnet.errors import DataError
from bnet.graph.dag import DAG
from bnet.graph.structure import Edge, Names
from bnet.labels import Counts, as_names, checked_name
from bnet.learn.fitted import LearnedDAG
from bnet.learn.kinds import binned_as_causes, binned_by_shape, binned_for
from bnet.learn.structure.constraints import Constraints


class Reading:
    """The chosen columns of a dataset, under the `constraints` that a user has given.

    Ties go to the first node, so `columns` are in the order of their names and not the frame's. One
    that is left out is there as a constant, so that constraints may name it. A search `by_tests`
    gets measurements uncut, and their kinds are settled when the graph is known.
    """

    def __init__(
        self, data: Dataset, columns: Names | None, constraints: Mapping[str, Any], by_tests: bool
    ) -> None:
        if isinstance(columns, Mapping):
            raise DataError(
                "columns= lists the columns to use. To rename them, rename the frame's."
            )
        chosen = map(data.position, data.columns if columns is None else as_names(columns))
        positions = {checked_name(data.columns[at]): at for at in chosen}
        names = sorted(positions, key=repr)
        constants = [Column(name, np.zeros(len(data), np.int8), (0,)) for name in names]
        constraints = {name: _repeatable(given) for name, given in constraints.items()}
        wishes = Constraints(constants, **constraints)
        precedes, is_required = wishes.allowed & ~wishes.allowed.T, np.zeros(len(names), bool)
        for child, parents in enumerate(wishes.required):
            for parent in parents:
                precedes[child, parent] = is_required[child] = is_required[parent] = True
        needed = {name for name, is_needed in zip(names, is_required, strict=True) if is_needed}
        self._left_out = [
            n for n, at in positions.items() if n not in needed and data.is_identifier(at)
        ]
        self._positions = {n: at for n, at in positions.items() if n not in self._left_out}
        kept = [number for number, name in enumerate(names) if name in self._positions]

        shaped = data if by_tests else binned_by_shape(data, self._positions)
        places = [positions[names[number]] for number in kept]
        self._data = binned_as_causes(shaped, places, precedes[np.ix_(kept, kept)])
        self._by_tests, cut, uncut = by_tests, list(constants), list(constants)
        for number, at in zip(kept, places, strict=True):
            cut[number], uncut[number] = (d.at(at, d.kind_at(at)) for d in (self._data, data))
        self.columns, self.constraints = uncut if by_tests else cut, Constraints(cut, **constraints)

    def dag(self, edges: Iterable[Edge]) -> LearnedDAG:
        """The DAG of some edges, in the frame's order, with the kinds of its columns."""
        data, positions = self._data, self._positions
        place = {name: number for number, name in enumerate(positions)}
        kept = [edge for edge in edges if all(name in place for name in edge)]
        kept.sort(key=lambda edge: (place[edge[1]], place[edge[0]]))
        if self._by_tests:
            data = binned_for(DAG(kept, positions), data, positions, {})
        return LearnedDAG(kept, {n: _kind(data, at) for n, at in positions.items()}, self._left_out)


def _kind(data: Dataset, position: int) -> str | Bins:
    column = data.at(position, data.kind_at(position))
    if isinstance(column.states, Bins):
        return column.states
    is_count = column.is_discrete and isinstance(data.marked(position, column.states), Counts)
    return "count" if is_count else column.kind


def _repeatable(given: Any) -> Any:
    """An argument that can be read twice, as a generator cannot."""
    return list(map(_repeatable, given)) if isinstance(given, Iterator | list) else given
