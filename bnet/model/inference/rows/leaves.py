"""Evidence on leaves: variables whose likelihood bears on their discrete parents alone.

Siblings of one kind are scored together, as a stack, whether or not the network was given one.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.data.coded import CodedRows
from bnet.engine.batch.words import Selection
from bnet.errors import ModelError
from bnet.labels import Name
from bnet.model.discrete import DiscreteNode
from bnet.model.gaussian import GaussianCPD
from bnet.model.inference.gaussian.plan import GaussianSystem
from bnet.model.inference.gaussian.posterior import GaussianPosterior
from bnet.model.inference.rows.coded import by_pattern
from bnet.model.node import Node
from bnet.model.numeric import LeafNode
from bnet.model.stack import CategoricalStack, GaussianStack, Stack

_FAR_OUT = -1e4  # A sum of log densities below this has lost digits that a posterior needs.
_USUAL_LOG_DENSITY = -20


class Leaves:
    """A stack or a single leaf, and where in coded rows its evidence is.

    That is in their `block` or, if it shares that with others, in some `columns` of it.
    """

    def __init__(
        self,
        source: Stack | LeafNode,
        block: Callable[[CodedRows], Any],
        columns: int | slice | list[int] | None = None,
    ) -> None:
        self.source, self.block, self._columns = source, block, columns
        width = len(source.variables) if isinstance(source, Stack) else 1
        self._far_out = _FAR_OUT + _USUAL_LOG_DENSITY * width

    def values(self, data: CodedRows, rows: Selection) -> Any:
        """The evidence of some rows, unless that is a pair of matrices."""
        values = self.block(data)[rows]
        return values if self._columns is None else values[:, self._columns]

    def table(self, data: CodedRows, rows: Selection) -> tuple[Floats, Floats | float]:
        """Some rows' log likelihood: a table of combinations x rows, plus an offset for each."""
        if self._columns is None:
            table = self.source.log_table(self.block(data), rows)
        else:
            values = self.values(data, rows)
            table = self.source.log_table(values, slice(0, len(values)))
        if table.min(initial=0) > self._far_out:
            return table, 0.0
        peaks = table.max(axis=0)
        if isinstance(self.source, GaussianStack):
            far = np.flatnonzero(~(peaks > self._far_out))
            return table, self._rescore(table, self.values(data, rows), far)
        peaks[peaks == -np.inf] = 0
        return table - peaks, peaks

    def _rescore(self, table: Floats, values: Floats, far: Ints) -> Floats:
        """Score outliers by the Gaussian eliminator, which moves each peak into the offset."""
        offsets = np.zeros(len(values))
        for pattern in by_pattern(values[far]) if len(far) else ():
            rows = far[pattern]
            seen = np.flatnonzero(~np.isnan(values[rows[0]]))
            posterior = GaussianPosterior(self._system.plan(seen), values[rows][:, seen].T)
            tables, offsets[rows] = posterior.evidence_tables()
            table[:, rows] = sum(tables.values())
        return offsets

    @cached_property
    def _system(self) -> GaussianSystem:
        assert isinstance(self.source, GaussianStack)
        nodes = map(self.source.node, range(len(self.source.variables)))
        return GaussianSystem(list(nodes), self.source.parent_states)


def stacked_leaves(stack: Stack) -> Leaves:
    """A stack whose block comes whole."""
    return Leaves(stack, lambda data: data.stacked[stack])


def discrete_leaves(nodes: Sequence[DiscreteNode]) -> Leaves:
    """Siblings that are all the discrete variables of the rows."""
    variables, states = [node.variable for node in nodes], [node.states for node in nodes]
    table = np.hstack([node.rows for node in nodes])
    stack = CategoricalStack(variables, states, table, nodes[0].parent_states)
    return Leaves(stack, lambda data: data.codes.T)


def numeric_leaves(
    nodes: Mapping[Name, Node], columns: Mapping[Name, int], counted: Iterable[Name]
) -> list[Leaves]:
    """The leaves at some `columns` of the rows' `values`, and those that have `counts`."""
    found = []
    siblings: dict[tuple[Name, ...], dict[int, GaussianCPD]] = {}
    for name in (*counted, *columns):
        node, column = nodes[name], columns.get(name)
        if isinstance(node, GaussianCPD):
            siblings.setdefault(node.parents, {})[columns[name]] = node
        elif isinstance(node, LeafNode):
            block = partial(_counts, name) if column is None else _values
            found.append(Leaves(node, block, column))
        else:
            raise ModelError(f"{name!r} is a {type(node).__name__}, so its column needs states.")
    for family in siblings.values():
        members = list(family.values())
        variables, parameters = [n.variable for n in members], [n.parameters for n in members]
        stack = GaussianStack(variables, parameters, members[0].parent_states)
        first, last = min(family), max(family)
        is_run = len(family) == last - first + 1  # A slice of the columns needs no copy.
        found.append(Leaves(stack, _values, slice(first, last + 1) if is_run else list(family)))
    return found


def _values(data: CodedRows) -> Floats:
    return data.values


def _counts(variable: Name, data: CodedRows) -> Any:
    return data.counts[variable]
