"""The variable that a diagnosis is about."""

from typing import NamedTuple

from bnet.arrays import Floats
from bnet.between import within
from bnet.bins import Bins
from bnet.errors import ModelError
from bnet.labels import Name, States
from bnet.model.inference.evidence import Findings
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

    def within(self, findings: Findings) -> "Target":
        """The variable, kept to the number or the range found for it if it is binned."""
        if not isinstance(self.states, Bins):
            return self
        return self._replace(states=within(self.states, findings.get(self.name)))

    def distribution(self, table: Floats) -> Distribution:
        """Probabilities of its states, with their labels."""
        return Distribution({self.name: self.states}, table)
