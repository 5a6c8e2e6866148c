"""What Gaussian and count nodes share: a row of parameters per combination of discrete parents."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from itertools import islice, product
from math import prod
from typing import Any, Self

import numpy as np

from bnet.arrays import Floats
from bnet.errors import ModelError, listing
from bnet.labels import Name, States
from bnet.model.node import Node, check_size, frozen, row_order
from bnet.printing import TextTable


class RowNode(Node):
    """A node without states, whose parameters are one array in row order."""

    _discrete_parents: tuple[Name, ...]
    _given_shapes: frozenset[tuple[int, ...]]
    """The shapes that the rows came in, to be checked once the parents' states are known."""

    @property
    def discrete_parents(self) -> tuple[Name, ...]:
        """The parents whose combinations, the last changing fastest, each have a row."""
        return self._discrete_parents

    def lined_up(self, states: Mapping[Name, States]) -> Self:
        self._check_kinds(states)
        declared = {parent: states[parent] for parent in self._discrete_parents}
        rows = self._parameters
        if not self._parent_states:
            rows = self._one_row_each(declared)
        elif repr(declared) != repr(self._parent_states):  # == would take True for 1
            rows = frozen(rows[row_order(self._variable, self._parent_states, declared)])
        return self._changed(_parent_states=declared, _parameters=rows)

    @abstractmethod
    def _check_kinds(self, states: Mapping[Name, States]) -> None:
        """Refuse a parent that the network declares to be of the wrong kind."""

    def _labels(self) -> object:
        return repr((self._variable, self._parents, self._discrete_parents, self._parent_states))

    def _keep(self, rows: Floats) -> None:
        self._parameters = frozen(rows)
        if self._parent_states or not self._discrete_parents:
            self._parameters = self._one_row_each(self._parent_states)

    def _one_row_each(self, parent_states: Mapping[Name, States]) -> Floats:
        full = tuple(map(len, parent_states.values()))
        for shape in self._given_shapes - {full, (prod(full),)}:
            raise ModelError(
                f"The parameters of {self._variable!r} come in the shape {shape}, but its discrete "
                f"parents, {listing(parent_states)}, need the shape {full}."
            )
        if len(self._parameters) == prod(full):
            return self._parameters
        check_size(self._variable, self._parameters.nbytes * prod(full))
        return frozen(self._parameters.repeat(prod(full), axis=0))

    def _row_labels(self) -> tuple[list[Name], Iterator[tuple[Any, ...]]]:
        """The headings that name a printed row, and their values for the first rows."""
        known = self._parent_states or not self._discrete_parents
        labels = self._parent_states if known else {"row": range(len(self._parameters))}
        return list(labels), islice(product(*labels.values()), TextTable.MOST_ROWS)

    def _as_floats(self, numbers: Any, what: str) -> Floats:
        try:
            return np.array(numbers, dtype=np.float64, order="C")
        except (TypeError, ValueError, OverflowError) as error:
            raise ModelError(f"The {what} of {self._variable!r} must be numbers: {error}") from None
