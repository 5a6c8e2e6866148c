"""How a node's numbers follow when its parents, their states or its own states change.

The defaults suit a node with one row for each combination of its discrete parents. Only nodes from
a network are edited, so they know their parents' states. An edited node has no `counts`.
"""

from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.errors import ModelError
from bnet.labels import Name, States, state_index
from bnet.model.node import Node, check_size

Prior = Callable[[Any], Any]
"""A network's `query`, which gives the distribution to average a parent over."""


class Editable(Node):
    """A node that the edits of a network can change. A kind defines `_with_rows` and `_as_row`."""

    def with_parent(self, parent: Name, states: States | None) -> Node:
        """The same distribution with a further parent, which has `states` if it is discrete."""
        if states is None:
            raise ModelError(
                f"{parent!r} is not discrete, so the {type(self).__name__} of {self._variable!r} "
                f"cannot have it as a parent. Cut {parent!r} into bins, or reverse the edge."
            )
        return self._with_discrete_parent(parent, states)

    def without_parent(self, parent: Name, at: Any, prior: Prior) -> Node:
        """This node where a parent has the value `at`, or for None on average over the parent."""
        others = self.parent_states
        states = others.pop(parent)
        source = None if at is None else state_index(parent, states, at)
        return self._with_rows(others, self._gathered(parent, [source], prior))

    def with_parent_states(
        self, parent: Name, states: States, sources: Sequence[int | None], prior: Prior
    ) -> Node:
        """Each of a parent's new `states` gets the rows of an old one, or for None the average."""
        rows = self._gathered(parent, sources, prior)
        return self._with_rows(self._parent_states | {parent: states}, rows)

    def with_states(self, states: States, places: Sequence[int | None]) -> Node:
        """This node with new `states`. Each old one has a place among them, or is ruled out."""
        raise ModelError(f"The states of {self._variable!r} cannot be edited. Replace its node.")

    def with_row(self, index: int, row: Any) -> Node:
        """This node with a user's row for one combination of its discrete parents."""
        rows = self._parameters.copy()
        rows[index] = self._as_row(row, rows[index])
        return self._with_rows(self._parent_states, rows)

    def _with_rows(self, parent_states: Mapping[Name, States], rows: Floats) -> Node:
        """A node of this kind with other discrete parents and parameters."""
        raise NotImplementedError

    def _as_row(self, row: Any, old: Floats) -> Floats:
        """The parameters that a user's row stands for, in place of the `old` ones."""
        raise NotImplementedError

    def _with_discrete_parent(self, parent: Name, states: States) -> Node:
        check_size(self._variable, 2 * self._parameters.nbytes * len(states))
        rows = self._parameters.repeat(len(states), axis=0)
        return self._with_rows(self._parent_states | {parent: states}, rows)

    def _gathered(self, parent: Name, sources: Sequence[int | None], prior: Prior) -> Floats:
        sizes = list(map(len, self._parent_states.values()))
        axis, width = self.discrete_parents.index(parent), self._parameters.shape[1]
        blocks = self._parameters.reshape(prod(sizes[:axis]), sizes[axis], -1, width)
        picked = self._picked(blocks.swapaxes(0, 1), parent, sources, prior)
        return picked.swapaxes(0, 1).reshape(-1, width)

    def _picked(
        self, blocks: Floats, parent: Name, sources: Sequence[int | None], prior: Prior
    ) -> Floats:
        """The block of each source, from rows whose first axis is the parent's state."""
        if None not in sources:
            return blocks.take(np.array(sources), axis=0)
        average = self._average(blocks, prior(parent).table, prior)
        return np.array([average if source is None else blocks[source] for source in sources])

    def _average(self, blocks: Floats, weights: Floats, prior: Prior) -> Floats:
        """The rows that stand for a mixture of the blocks along the first axis."""
        return np.tensordot(weights, blocks, 1)

    def _moved(
        self, places: Sequence[int | None], count: int, describe: Callable[[int], str]
    ) -> Floats:
        """Rows of probabilities over `count` new states, for `with_states`."""
        rows = np.zeros((len(self._parameters), count))
        for column, place in zip(self._parameters.T, places, strict=True):
            if place is not None:
                rows[:, place] += column
        if None in places:
            sums = rows.sum(axis=1, keepdims=True)
            if not sums.all():
                where = describe(int(sums.argmin()))
                raise ModelError(
                    f"{self._variable!r} is certain to be in that state{where and ' for '}{where}. "
                    "Name the state that takes its probability with into=."
                )
            rows /= sums
        return rows
