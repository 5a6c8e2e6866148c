"""Where labels become integers: the discrete part of a network, in the engine's terms."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.bins import Bins
from bnet.collector import collector_paused
from bnet.engine.engine import Engine
from bnet.engine.model import NoisyChain, pack_model
from bnet.errors import ModelError, UnknownNameError, listing
from bnet.labels import Label, Name, as_names
from bnet.model.discrete import DiscreteNode
from bnet.model.node import Node

Scope = tuple[int, ...]
"""The numbers of the discrete variables of a table, the last changing fastest."""


class Encoding:
    """The numbers of a network's discrete variables and states, and the engine that takes them.

    The variables are numbered in the network's order. The helper variables in their nodes'
    `chain`s are numbered after them, and have no names.
    """

    @collector_paused
    def __init__(self, nodes: Mapping[Name, Node]) -> None:
        self.nodes = nodes
        discrete = [node for node in nodes.values() if isinstance(node, DiscreteNode)]
        self.names = [node.variable for node in discrete]
        self.index = {name: number for number, name in enumerate(self.names)}
        self.states = [node.states for node in discrete]
        self.has_bins = Bins in map(type, self.states)
        self.engine = self._engine_for(discrete)

        first_state = self.engine.model.first_state[: len(discrete) + 1].tolist()
        self.axes = [{node.variable: node.states} for node in discrete]
        self.spans = [slice(*ends) for ends in pairwise(first_state)]
        # The two idle cuts make it give a tuple however few the variables are.
        self.cut = itemgetter(*self.spans, slice(0), slice(0))
        pairs = [(node.variable, state) for node in discrete for state in node.states]
        self._pairs = np.fromiter(pairs, object, len(pairs))
        self._state_number = dict(zip(pairs, range(len(pairs)), strict=True))
        self._types = None
        if not all(isinstance(state, str) for _, state in pairs):
            self._types = np.array([type(state) for _, state in pairs], object)

    def state_numbers(self, findings: Mapping[Any, Any]) -> Ints | None:
        """The numbers of some observed states, or None unless each is plainly a declared label."""
        try:
            items = findings.items()
            numbers = np.fromiter(map(self._state_number.__getitem__, items), np.int64, len(items))
        except (KeyError, TypeError, AttributeError):
            return None
        # True and 1.0 look up the state 1, but need the full rule.
        if self._types is not None and self._types[numbers].tolist() != [type(s) for _, s in items]:
            return None
        return numbers

    def number(self, name: Name) -> int:
        """The number of a discrete variable."""
        if name in self.index:
            return self.index[name]
        if name in self.nodes:
            kind = type(self.nodes[name]).__name__
            raise ModelError(f"This needs a discrete variable, but {name!r} is a {kind}.")
        raise UnknownNameError.among(name, self.nodes, "a variable of the network")

    def numbers(self, names: Name | Iterable[Name]) -> Ints:
        """The numbers of one or several different discrete variables."""
        listed = asked_names(names)
        if len(set(listed)) < len(listed):
            raise ModelError(f"A variable is asked for twice: {listing(listed)}.")
        return np.array([self.number(name) for name in listed], np.int64)

    def scope(self, parents: Iterable[Name]) -> Scope:
        """The numbers of a node's discrete parents."""
        return tuple(map(self.index.__getitem__, parents))

    def decode(self, variables: Ints, states: Ints) -> dict[Name, Label]:
        """The names and labels of some variables in some states."""
        pairs = self._pairs[self.engine.model.first_state[variables] + states]
        return dict(pairs.tolist())

    def _engine_for(self, nodes: list[DiscreteNode]) -> Engine:
        """The engine, given the parents and rows of each variable, helpers included."""
        chains: dict[int, NoisyChain] = {}
        families: list[tuple[list[int], Floats]] = []
        helpers: list[tuple[list[int], Floats]] = []
        for node in nodes:
            first_helper = len(nodes) + len(helpers)
            previous: list[int] = []
            for parents, rows in node.chain():
                helpers.append(([*previous, *map(self.index.__getitem__, parents)], rows))
                previous = [len(nodes) + len(helpers) - 1]
            families.append(helpers.pop())
            if (own := range(first_helper, len(nodes) + len(helpers))) and hasattr(node, "causes"):
                causes = list(self.scope(node.parents))
                chains[len(families) - 1] = NoisyChain(causes, list(own), *node.causes())
        families += helpers
        scopes, tables = [scope for scope, _ in families], [rows for _, rows in families]
        return Engine(pack_model(scopes, tables), chains)


def asked_names(variables: Name | Iterable[Name]) -> tuple[Name, ...]:
    """The variables of a question. Findings in their place would be read as their keys alone."""
    if isinstance(variables, Mapping):
        raise ModelError(
            f"The variables to ask about are a name or a list, not a mapping of "
            f"{listing(variables)}. Pass findings as evidence=."
        )
    return as_names(variables)
