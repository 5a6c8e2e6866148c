"""A network's parameters: which table entries sensitivity analysis varies, and their names.

A noisy-MAX node's parameters are its effects and its leak, not its table. So for a network that has
such nodes the analysis runs on an equivalent one, in which each effect is the table of a variable.
"""

from collections.abc import Mapping
from itertools import count
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from bnet.arrays import Ints
from bnet.errors import ModelError, listing
from bnet.labels import Label, Name, States, state_index
from bnet.model.discrete import DiscreteNode
from bnet.model.inference.interface import Encoding, encoding_of, table_entries
from bnet.model.network import BayesianNetwork, checked_network
from bnet.model.node import Node
from bnet.model.noisy_max import NoisyMax
from bnet.model.row_order import row_index


class _Table(NamedTuple):
    variable: Name
    states: States
    parent_states: dict[Name, States]


class Parameters:
    """The entries of a network's discrete nodes, by their places in `table_entries`."""

    def __init__(self, net: BayesianNetwork) -> None:
        self._nodes = {node.variable: node for node in net.nodes}
        nodes: list[Node] = []
        owners: dict[Name, Name] = {}  # of each table that holds parameters
        spare = (name for name in count() if name not in net)
        for node in net.nodes:
            parts = node.unfolded(spare) if isinstance(node, DiscreteNode) else [node]
            nodes += parts
            owners |= {part.variable: node.variable for part in parts[:-1] or parts}
        self.equivalent = BayesianNetwork(nodes) if len(nodes) > len(net) else None

        analysed = self.equivalent or net
        self.values, self._starts = table_entries(analysed)
        self._tables: dict[int, _Table] = {}
        self._numbers: dict[Name, list[int]] = {}
        for number, name in enumerate(encoding_of(analysed).names):
            if name in owners:
                node = analysed[name]
                self._tables[number] = _Table(owners[name], node.domain.states, node.parent_states)
                self._numbers.setdefault(owners[name], []).append(number)

    def of_variable(self, variable: Name) -> Ints:
        """The places of a variable's entries, in the order of its rows."""
        numbers = self._numbers[variable]
        return np.arange(int(self._starts[numbers[0]]), int(self._starts[numbers[-1] + 1]))

    def distinct(self, places: Ints, variables: tuple[Name, ...] | None) -> Ints:
        """The places in these variables' tables. Of a row of two, only the first is kept."""
        states = np.zeros(len(self._starts) - 1, np.int64)
        for variable in self._numbers if variables is None else variables:
            for number in self._numbers[variable]:
                states[number] = len(self._tables[number].states)
        numbers = np.searchsorted(self._starts, places, side="right") - 1
        is_first = (places - self._starts[numbers]) % 2 == 0
        return places.compress((states[numbers] > 2) | ((states[numbers] == 2) & is_first))

    def place(self, variable: Name, state: Label, given: Mapping[Name, Label]) -> int:
        """The place of the entry P(variable = state | given)."""
        if not isinstance(given, Mapping):
            raise ModelError(f"given is a mapping from each parent to its state, not {given!r}.")
        for number in self._numbers[variable]:
            _, states, parent_states = self._tables[number]
            if parent_states.keys() == given.keys():
                row = row_index(variable, parent_states, tuple(given[p] for p in parent_states))
                column = state_index(variable, states, state)
                return int(self._starts[number]) + row * len(states) + column
        node = self._nodes[variable]
        needed = "one of its causes, or none" if isinstance(node, NoisyMax) else "each parent"
        raise ModelError(
            f"An entry of {variable!r} is given a state of {needed} ({listing(node.parents)}), "
            f"not of {listing(given)}."
        )

    def name(self, place: int) -> tuple[Name, Label, dict[Name, Label]]:
        """The variable, the state and the parents' states of an entry."""
        number = int(self._starts.searchsorted(place, side="right")) - 1
        variable, states, parent_states = self._tables[number]
        row, column = divmod(place - int(self._starts[number]), len(states))
        given = dict.fromkeys(parent_states, states[0])
        for parent, labels in reversed(parent_states.items()):
            row, position = divmod(row, len(labels))
            given[parent] = labels[position]
        return variable, states[column], given


_KNOWN: WeakKeyDictionary[Encoding, Parameters] = WeakKeyDictionary()


def parameters_of(net: BayesianNetwork) -> Parameters:
    """A network's parameters, found once and kept for as long as the network lives."""
    encoding = encoding_of(checked_network(net))
    if encoding not in _KNOWN:
        _KNOWN[encoding] = Parameters(net)
    return _KNOWN[encoding]
