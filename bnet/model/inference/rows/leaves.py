"""Evidence on leaves: variables whose likelihood bears on their discrete parents alone.

Siblings of one kind are scored together, as a stack, whether or not the network was given one.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.data.coded import CodedRows
from bnet.engine.batch.words import Selection
from bnet.labels import Name
from bnet.model.gaussian import GaussianCPD
from bnet.model.inference.gaussian.plan import GaussianSystem
from bnet.model.inference.gaussian.posterior import GaussianPosterior
from bnet.model.inference.rows.coded import by_pattern
from bnet.model.stack import CategoricalStack, GaussianStack, Stack

_FAR_OUT = -1e4  # A sum of log densities below this has lost digits that a posterior needs.
_USUAL_LOG_DENSITY = -20


class Leaves:
    """A stack or a single leaf, and how to find its `block` in coded rows."""

    def __init__(self, source: Any, block: Callable[[CodedRows], Any]) -> None:
        self.source, self.block = source, block
        width = len(source.variables) if isinstance(source, Stack) else 1
        self._far_out = _FAR_OUT + _USUAL_LOG_DENSITY * width

    def table(self, block: Any, rows: Selection) -> tuple[Floats, Floats | float]:
        """Some rows' log likelihood: a table of combinations x rows, plus an offset for each."""
        table = self.source.log_table(block, rows)
        if table.min(initial=0) > self._far_out:
            return table, 0.0
        peaks = table.max(axis=0)
        if isinstance(self.source, GaussianStack):
            return table, self._rescore(
                table, block[rows], np.flatnonzero(~(peaks > self._far_out))
            )
        peaks[peaks == -np.inf] = 0
        return table - peaks, peaks

    def _rescore(self, table: Floats, values: Floats, far: Any) -> Floats:
        """Score outliers by the Gaussian eliminator, which moves each peak into the offset."""
        offsets = np.zeros(len(values))
        for pattern in by_pattern(values[far]) if len(far) else ():
            rows = far[pattern]
            seen = np.flatnonzero(~np.isnan(values[rows[0]]))
            solved = GaussianPosterior(self._system.grouped(seen), values[rows][:, seen].T)
            tables, offsets[rows] = solved.evidence_tables()
            table[:, rows] = sum(tables.values())
        return offsets

    @cached_property
    def _system(self) -> GaussianSystem:
        return GaussianSystem(list(self.source), self.source.parent_states)


def stacked_leaves(stack: Stack) -> Leaves:
    """A stack whose block comes whole."""
    return Leaves(stack, lambda data: data.stacked[stack])


def count_leaf(node: Any) -> Leaves:
    """A count node."""
    return Leaves(node, lambda data: data.counts[node.variable])


def discrete_leaves(nodes: list[Any]) -> Leaves:
    """Siblings that are all the discrete variables of the rows."""
    variables, states = [node.variable for node in nodes], [node.states for node in nodes]
    table = np.hstack([node.rows for node in nodes])
    stack = CategoricalStack(variables, states, table, nodes[0].parent_states)
    return Leaves(stack, lambda data: data.codes.T)


def numeric_leaves(nodes: Mapping[int, Any]) -> list[Leaves]:
    """The leaves at some columns of the rows' `values`."""
    siblings: dict[tuple[Name, ...], dict[int, GaussianCPD]] = {}
    for column, node in nodes.items():
        siblings.setdefault(node.parents, {})[column] = node
    return [_gaussian_leaves(list(each.values()), list(each)) for each in siblings.values()]


def _gaussian_leaves(nodes: list[GaussianCPD], columns: list[int]) -> Leaves:
    variables, parameters = [node.variable for node in nodes], [node.parameters for node in nodes]

    def block(data: CodedRows) -> Floats:
        return data.values if len(columns) == len(data.continuous) else data.values[:, columns]

    return Leaves(GaussianStack(variables, parameters, nodes[0].parent_states), block)
