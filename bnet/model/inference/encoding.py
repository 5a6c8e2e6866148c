"""Where labels become integers: the discrete part of a network, in the engine's terms."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import chain, count, pairwise
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Floats, Ints
from bnet.bins import Bins
from bnet.collector import collector_paused
from bnet.engine.engine import Engine
from bnet.engine.model import NoisyChain, pack_model
from bnet.errors import ModelError, UnknownNameError, listing
from bnet.labels import Label, Name, States, as_names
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
        self.index = dict(zip(self.names, count()))
        self.states = [node.states for node in discrete]
        self.has_bins = Bins in map(type, self.states)
        self.engine = self._engine_for(discrete)

    def state_numbers(self, findings: Mapping[Any, Any]) -> Ints | None:
        """The numbers of some observed states, or None unless each is plainly a declared label."""
        number_of, types = self._state_lookup
        try:
            items = findings.items()
            numbers = np.fromiter(map(number_of, items), np.int64, len(items))
        except (KeyError, TypeError, AttributeError):
            return None
        # True and 1.0 look up the state 1, but need the full rule.
        if types is not None and types[numbers].tolist() != [type(state) for _, state in items]:
            return None
        return numbers

    def number(self, name: Name) -> int:
        """The number of a discrete variable."""
        if name in self.index:
            return self.index[name]
        if name in self.nodes:
            kind = type(self.nodes[name]).__name__
            way = f' Fit it with kinds={{{name!r}: "binned"}}.' * (kind == "GaussianCPD")
            raise ModelError(f"This needs a discrete variable, but {name!r} is a {kind}.{way}")
        raise UnknownNameError.among(name, self.nodes, "a variable of the network")

    def numbers(self, names: Name | Iterable[Name]) -> Ints:
        """The numbers of one or several different discrete variables."""
        return np.array([self.number(name) for name in asked_names(names)], np.int64)

    def scope(self, parents: Iterable[Name]) -> Scope:
        """The numbers of a node's discrete parents."""
        return tuple(map(self.index.__getitem__, parents))

    def decode(self, variables: Ints, states: Ints) -> dict[Name, Label]:
        """The names and labels of some variables in some states."""
        pairs = self._pairs[self.engine.model.first_state[variables] + states]
        return dict(pairs.tolist())

    @cached_property
    @collector_paused
    def marginal_layout(self) -> tuple[list[dict[Name, States]], Callable[[Floats], Any]]:
        """Each variable's axes, and what cuts an array over all states into a part for each."""
        axes = [{name: states} for name, states in zip(self.names, self.states, strict=True)]
        # The two idle cuts make it give a tuple however few the variables are.
        return axes, itemgetter(*self.spans, slice(0), slice(0))

    @cached_property
    def spans(self) -> list[slice]:
        """Where each variable's states lie among all states."""
        first_state = self.engine.model.first_state[: len(self.names) + 1].tolist()
        return [slice(*ends) for ends in pairwise(first_state)]

    @cached_property
    @collector_paused
    def _pairs(self) -> NDArray[Any]:
        """The variable and the label of each state."""
        named = zip(self.names, self.states, strict=True)
        return np.fromiter([(name, state) for name, states in named for state in states], object)

    @cached_property
    def _state_lookup(self) -> tuple[Callable[[Any], int], NDArray[Any] | None]:
        """The number of each of `_pairs`, and the labels' types unless all are text."""
        types = list(map(type, chain.from_iterable(self.states)))
        is_text = all(issubclass(each, str) for each in set(types))
        numbers = dict(zip(self._pairs.tolist(), count()))
        return numbers.__getitem__, None if is_text else np.array(types, object)

    def _engine_for(self, nodes: list[DiscreteNode]) -> Engine:
        number_of = self.index.__getitem__
        chains: dict[int, NoisyChain] = {}
        families: list[tuple[Scope, Floats]] = []
        helpers: list[tuple[Scope, Floats]] = []
        for node in nodes:
            if len(links := node.chain()) == 1:
                parents, rows = links[0]
                families.append((tuple(map(number_of, parents)), rows))
                continue
            first = len(nodes) + len(helpers)
            own = list(range(first, first + len(links) - 1))
            for previous, (parents, rows) in zip([(), *zip(own)], links, strict=True):
                helpers.append((previous + self.scope(parents), rows))
            if hasattr(node, "causes"):
                causes = list(self.scope(node.parents))
                chains[len(families)] = NoisyChain(causes, own, *node.causes())
            families.append(helpers.pop())
        families += helpers
        scopes, tables = [scope for scope, _ in families], [rows for _, rows in families]
        return Engine(pack_model(scopes, tables), chains)


def asked_names(variables: Name | Iterable[Name]) -> tuple[Name, ...]:
    """The variables of a question, each once."""
    if isinstance(variables, Mapping):  # Findings here would be read as their keys alone.
        raise ModelError(
            f"The variables to ask about are a name or a list, not a mapping of "
            f"{listing(variables)}. Pass findings as evidence=."
        )
    names = as_names(variables)
    try:
        is_repeated = len(set(names)) < len(names)
    except TypeError:
        raise ModelError(f"The variables are a name or a flat list, not {variables!r}.") from None
    if is_repeated:
        raise ModelError(f"A variable is asked for twice: {listing(names)}.")
    return names
