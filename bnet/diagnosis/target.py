"""The variable that a diagnosis is about."""

from typing import NamedTuple

from bnet.arrays import Floats
from bnet.errors import ModelError
from bnet.labels import Name, States
from bnet.model.inference.interface import encoding_of
from bnet.model.network import BayesianNetwork, checked_network
from bnet.model.results.distribution import Distribution


class Target(NamedTuple):
    """A discrete variable of a network, with its states and its number."""

    net: BayesianNetwork
    name: Name
    states: States
    number: int

    @classmethod
    def of(cls, net: BayesianNetwork, name: Name) -> "Target":
        """A network's variable, checked."""
        encoding = encoding_of(checked_network(net))
        if isinstance(name, list | tuple | set | dict):
            raise ModelError(f"The target is the name of one variable, not {name!r}.")
        number = encoding.number(name)
        return cls(net, name, encoding.states[number], number)

    def distribution(self, table: Floats) -> Distribution:
        """Probabilities of its states, with their labels."""
        return Distribution({self.name: self.states}, table)
