"""How a search reads a frame: which columns it leaves out, and which numbers it cuts into bins."""

from collections.abc import Callable, Mapping
from itertools import compress

import numpy as np

from bnet.bins import Bins
from bnet.data.column import Column
from bnet.data.dataset import Dataset
from bnet.errors import DataError
from bnet.graph.dag import DAG
from bnet.graph.structure import Names
from bnet.labels import Counts, Name, as_names, checked_name
from bnet.learn.fitted import LearnedDAG
from bnet.learn.kinds import binned_as_causes, binned_by_shape, binned_for
from bnet.learn.structure.constraints import Constraints, as_matrix
from bnet.learn.structure.scorer import Graph, check_columns


class Reading:
    """The chosen columns of a dataset, and the user's constraints on them.

    A search `by_tests` gets measurements uncut, and their kinds are settled once it has a graph.

    Attributes
    ----------
    columns
        In the order of their names and not the frame's, because ties go to the first. One that is
        left out is there as a constant, so that constraints may name it.
    binned
        For a search by tests, the bins of those measurements that must cause a category.
    constraints
        Those that `constrain` gives for the names, and no Gaussian cause of a category.
    left_out
        The identifiers.
    undecided
        The columns that are Gaussian although `kinds` does not say so.
    has_long_tails
        Whether any of those has a tail that nothing may account for.
    """

    def __init__(
        self,
        data: Dataset,
        columns: Names | None,
        constrain: Callable[[list[Name]], Constraints],
        by_tests: bool,
    ) -> None:
        if isinstance(columns, Mapping):
            raise DataError(
                "columns= lists the columns to use. To rename them, rename the frame's."
            )
        chosen = map(data.position, data.columns if columns is None else as_names(columns))
        positions = {checked_name(data.columns[at]): at for at in chosen}
        names = sorted(positions, key=repr)
        wishes = constrain(names)
        required = as_matrix(wishes.required)
        needed = set(compress(names, np.array((required | required.T).any(axis=0))))
        self.left_out = [
            name for name, at in positions.items() if name not in needed and data.is_identifier(at)
        ]
        self._positions = {n: at for n, at in positions.items() if n not in self.left_out}
        self._by_tests = by_tests

        is_kept = np.array([name in self._positions for name in names], bool)
        precedes = (required | wishes.allowed & ~wishes.allowed.T)[np.ix_(is_kept, is_kept)]
        shaped = data if by_tests else binned_by_shape(data, self._positions)
        places = [positions[name] for name in compress(names, is_kept)]
        self._data = binned_as_causes(shaped, places, precedes)
        cut = [self._column(self._data, name) for name in names]
        self.columns = [self._column(data, name) for name in names] if by_tests else cut
        pairs = zip(cut, self.columns, strict=True)
        self.binned = [own for own, uncut in pairs if own.is_discrete and not uncut.is_discrete]
        self.constraints = wishes.among(cut)
        check_columns(self.columns)
        read = data if by_tests else self._data
        self.undecided = {name for name, at in self._positions.items() if read.is_undecided(at)}
        # Among categories, a search by score has binned the tails that none of them explains.
        is_open = by_tests or all(data.kind_at(at) == "gaussian" for at in places)
        tailed = (data.sample(positions[name]).is_long_tailed() for name in self.undecided)
        self.has_long_tails = is_open and any(tailed)

    def dag(self, graph: Graph) -> LearnedDAG:
        """A graph as a DAG over the columns' names, in the frame's order, with their kinds."""
        data, positions, names = self._data, self._positions, self.constraints.names
        place = {name: number for number, name in enumerate(positions)}
        edges = [(names[p], names[child]) for child, parents in enumerate(graph) for p in parents]
        edges = [edge for edge in edges if all(name in place for name in edge)]
        edges.sort(key=lambda edge: (place[edge[1]], place[edge[0]]))
        if self._by_tests:
            data = binned_for(DAG(edges, positions), data, positions, {})
        kinds = {name: _kind(data, at) for name, at in positions.items()}
        return LearnedDAG(edges, kinds, self.left_out)

    def _column(self, data: Dataset, name: Name) -> Column:
        if (at := self._positions.get(name)) is None:
            return Column(name, np.zeros(len(data), np.int8), (0,))
        return data.at(at, data.kind_at(at))


def _kind(data: Dataset, position: int) -> str | Bins:
    column = data.at(position, data.kind_at(position))
    if isinstance(column.states, Bins):
        return column.states
    is_count = column.is_discrete and isinstance(data.marked(position, column.states), Counts)
    return "count" if is_count else column.kind
